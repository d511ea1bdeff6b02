//! How far a layer's truncated tapes lie from the truth.

use qnn_sim::Wanted;
use qntk_kernel::MatRef;

use crate::{Learner, Parts, Result};

/// The error is measured at each call that is a power of two, and at each multiple of this.
const RAREST: u64 = 256;

/// So it is once the circuit's weights have moved by this rms angle, or by this share of their own rms.
const FAR: f64 = 0.25;
const FAR_SHARE: f64 = 0.5;

/// And once the rms of the inputs has grown or shrunk by this factor.
const OTHER_SCALE: f64 = 2.0;

/// Each time that is on so many rows, and on so many of the observables in turn.
const ROWS: usize = 8;
const OBSERVABLES: usize = 4;

/// A layer's expectation values, beside those of tapes that were grown until they settled.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Truncation {
    /// An estimate of their rms error, or `None` if that is unknown.
    pub error: Option<f64>,
    /// Their own rms.
    pub size: f64,
    /// Whether the error is within the [precision](qnn_sim::Resources::precision).
    pub is_precise: bool,
}

#[derive(Debug, Default)]
pub(super) struct Watch {
    calls: u64,
    /// How many observables have had their turn.
    turns: usize,
    latest: Option<(Truncation, Place)>,
}

/// Where a layer is called.
#[derive(Debug)]
pub(super) struct Place {
    angles: Vec<f64>,
    input_scale: f64,
}

impl Place {
    pub(super) fn new(parts: Parts<'_>, inputs: MatRef<'_, f64>) -> Self {
        let entries = (inputs.nrows() * inputs.ncols()).max(1) as f64;
        Self { angles: parts.circuit.to_vec(), input_scale: inputs.norm_l2() / entries.sqrt() }
    }

    /// Whether an error that was measured here may say little of the error there.
    fn is_far_from(&self, there: &Self) -> bool {
        let square_size: f64 = self.angles.iter().map(|angle| angle * angle).sum();
        let square_distance: f64 =
            self.angles.iter().zip(&there.angles).map(|(own, other)| (own - other).powi(2)).sum();
        let allowed = (FAR.powi(2) * self.angles.len() as f64).min(FAR_SHARE.powi(2) * square_size);
        let (own, other) = (self.input_scale, there.input_scale);
        square_distance > allowed || own.max(other) > OTHER_SCALE * own.min(other)
    }
}

impl Watch {
    pub(super) fn latest(&self) -> Option<Truncation> {
        self.latest.as_ref().map(|(truncation, _)| *truncation)
    }

    /// Takes what a learner that truncates has `measured` on some rows, of which there is at least one.
    pub(super) fn note(
        &mut self,
        learner: &Learner,
        parts: Parts<'_>,
        rows: &[usize],
        measured: MatRef<'_, f64>,
        place: Place,
        precision: f64,
    ) -> Result<()> {
        let call = self.calls + 1;
        let has_moved = self.latest.as_ref().is_some_and(|(_, then)| then.is_far_from(&place));
        if has_moved || call.is_power_of_two() || call.is_multiple_of(RAREST) {
            self.latest = Some((self.measure(learner, parts, rows, measured, precision)?, place));
        }
        // A call that has failed is not counted, so the next one is checked in its place.
        self.calls = call;
        Ok(())
    }

    fn measure(
        &mut self,
        learner: &Learner,
        parts: Parts<'_>,
        rows: &[usize],
        measured: MatRef<'_, f64>,
        precision: f64,
    ) -> Result<Truncation> {
        let places = Vec::from_iter((0..rows.len()).step_by(rows.len().div_ceil(ROWS)));
        let (rows, point) =
            (Vec::from_iter(places.iter().map(|&at| rows[at])), learner.point(parts));
        let all = learner.simulators().iter().enumerate();
        let truncating = Vec::from_iter(all.filter(|(_, simulator)| !simulator.is_exact()));
        let chosen = OBSERVABLES.min(truncating.len());
        let mean =
            |squares: &mut dyn Iterator<Item = f64>| squares.sum::<f64>() / rows.len() as f64;

        let (mut square_error, mut square_size) = (Some(0.0), 0.0);
        for turn in self.turns..self.turns + chosen {
            let (observable, simulator) = truncating[turn % truncating.len()];
            let settled = simulator.estimate(&point, &rows, Wanted::Values)?;
            let pairs = || {
                settled
                    .rows
                    .iter()
                    .zip(&places)
                    .map(|(row, &at)| (row.value, measured[(at, observable)]))
            };
            let distance = mean(&mut pairs().map(|(settled, own)| (settled - own).powi(2))).sqrt();
            let error = settled.accuracy.error.map(|of_settled| of_settled + distance);
            square_error = square_error.zip(error).map(|(sum, error)| sum + error * error);
            square_size += mean(&mut pairs().map(|(settled, _)| settled * settled));
        }
        self.turns += chosen;
        let rms = |sum: f64| (sum / chosen as f64).sqrt();
        let (error, size) = (square_error.map(rms), rms(square_size));
        Ok(Truncation {
            error,
            size,
            is_precise: error.is_some_and(|error| error <= precision * size),
        })
    }
}
