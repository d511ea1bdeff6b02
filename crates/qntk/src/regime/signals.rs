//! What a prediction and the light cones say about how far real training strays from it.

use gp_mean::Effort;
use qnn_circuit::internal::Breadth;
use serde::Serialize;

use super::range::distances;
use crate::matrix::rms;
use crate::{Mat, MatRef};

/// A rotation by the angle a departs from its tangent by about this times a², relative to its effect.
/// This and the next are fitted to the tuning cases of `cargo xtask bench regime`.
const CURVATURE: f64 = 0.2;

/// The kernel of few light cones changes in first order, by about this times a over their number.
const NARROWNESS: f64 = 0.6;

/// The numbers behind a [`Regime`](crate::Regime). They need no simulation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Signals {
    /// The rms angle, in radians, by which training must turn the rotations that do the work.
    pub angle: f64,
    /// The fitted degrees of freedom tr(K g(K)), over the parameters that share the work. Behind a
    /// readout those are the weights of one output.
    pub crowding: f64,
    /// About how many light cones share the work without sharing parameters.
    pub cones: f64,
    /// The rms change that training makes to the mean output, over the rms label.
    pub change: f64,
    /// The predicted output that lies furthest out, as a multiple of the observable's range. No
    /// network gives more than 1.
    pub overreach: f64,
    /// The gap to real training that these suggest: the rms distance of the means, over the rms
    /// label. It is a rule of thumb, and no bound.
    pub expected_gap: f64,
}

/// What the verdict reads of a prediction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outcome<'a> {
    pub(crate) effort: Effort,
    pub(crate) labels: MatRef<'a, f64>,
    /// The mean on the test rows, before and after training.
    pub(crate) before: MatRef<'a, f64>,
    pub(crate) after: MatRef<'a, f64>,
}

impl Signals {
    pub(crate) fn new(breadth: &Breadth, outcome: Outcome<'_>) -> Self {
        let Outcome { effort, labels, before, after } = outcome;
        let change = match after.nrows() {
            0 => effort.squared_change.sqrt(),
            _ => rms((after - before).as_ref()),
        };
        // No real output lies beyond the observable's range, so this much of a gap is certain.
        let distances = distances(breadth, after);
        let beyond = |row, output| (distances[(row, output)] - breadth.reach).max(0.0);
        let excess = rms(Mat::from_fn(after.nrows(), after.ncols(), beyond).as_ref());
        // Behind a readout, one circuit does the work of all outputs.
        let shared = if breadth.readout.is_some() { labels.ncols() as f64 } else { 1.0 };
        // Labels that are all zero give no unit.
        let unit = Some(rms(labels)).filter(|&unit| unit > 0.0).unwrap_or(change);

        let mut signals = Self {
            angle: ratio(shared * effort.squared_move * breadth.squared_scale, breadth.parameters)
                .sqrt(),
            crowding: ratio(
                effort.degrees_of_freedom,
                breadth.readout.unwrap_or(breadth.parameters),
            ),
            cones: ratio(breadth.parameters, breadth.cone),
            change: ratio(change, unit),
            overreach: overreach(breadth, after),
            expected_gap: 0.0,
        };
        // At worst, all that was predicted to be learnt is wrong.
        let bend = signals.bend_by_curvature() + signals.bend_by_narrowness();
        signals.expected_gap = (signals.change * bend / (1.0 + bend)).max(ratio(excess, unit));
        signals
    }

    /// The share of the change that goes wrong since rotations are not linear.
    pub(super) fn bend_by_curvature(&self) -> f64 {
        CURVATURE * self.angle * self.angle
    }

    /// The share that goes wrong since few light cones cannot average each other out.
    pub(super) fn bend_by_narrowness(&self) -> f64 {
        NARROWNESS * ratio(self.angle, self.cones)
    }
}

/// The value that lies furthest from the middle of the observable's range, in units of its reach.
pub(super) fn overreach(breadth: &Breadth, values: MatRef<'_, f64>) -> f64 {
    ratio(distances(breadth, values).norm_max(), breadth.reach)
}

/// A quotient that is always a number. It is 0 if the numerator is, and else at most 10¹⁰⁰.
fn ratio(numerator: f64, denominator: f64) -> f64 {
    const LARGEST: f64 = 1e100;
    if numerator == 0.0 { 0.0 } else { (numerator / denominator).min(LARGEST) }
}
