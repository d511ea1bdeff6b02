use std::sync::Arc;

use rayon::prelude::*;

use super::batch::{Batch, GradientSum, Needs, Wanted};
use super::lanes::{LANES, Real};
use super::patch::Patch;
use super::plain;
use super::tuned::program::Program;
use super::tuned::{BufferPool, THREADED_WIDTH, Tuning};
use crate::{Bound, Error};

/// Rows are shared among threads in at most this many parts, each with a gradient of its own.
const MAX_PARTS: usize = 64;

/// A part touches at least this many amplitudes, so that it outweighs handing it to a thread.
const LEAST_PART_COST: f64 = 2e6;

/// A smaller tile is taken as one of this size.
const LEAST_TILE_QUBITS: usize = 3;

/// A network of any class at any real θ, simulated by a state vector on each light cone.
///
/// The cost grows as 2 to the width of the widest cone, whatever the number of qubits. Many rows,
/// and wide cones, are shared among the threads of the current rayon pool. No result depends on
/// their number.
#[derive(Clone, Debug)]
pub struct Network {
    bound: Arc<Bound>,
    needs: Needs,
    patches: Vec<Patch>,
    /// One for each patch, or none if the plain state vector is to run.
    programs: Option<Vec<Program>>,
    tuning: Tuning,
    buffers: BufferPool,
}

impl Network {
    /// The most qubits in one light cone. A gradient then takes 0.8 GB, which the network keeps.
    pub const MAX_WIDTH: usize = crate::error::MAX_STATE_WIDTH;

    /// Prepares the light cones of a bound model, with the default [`Tuning`].
    ///
    /// # Errors
    /// [`Error::TooWide`] past [`MAX_WIDTH`](Self::MAX_WIDTH), and [`Error::Instruction`] for
    /// noise other than errors of readout.
    pub fn new(bound: impl Into<Arc<Bound>>) -> Result<Self, Error> {
        Self::tuned(bound, Tuning::default())
    }

    /// The same, to run in another way.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn tuned(bound: impl Into<Arc<Bound>>, tuning: Tuning) -> Result<Self, Error> {
        let bound: Arc<Bound> = bound.into();
        bound.check_fits_state_vectors()?;
        let (needs, patches) = (Needs::new(&bound), Patch::cover(&bound));
        let programs = tuning.tile_qubits.map(|qubits| {
            let program = |patch| Program::new(&bound, patch, qubits.max(LEAST_TILE_QUBITS));
            patches.iter().map(program).collect()
        });
        Ok(Self { bound, needs, patches, programs, tuning, buffers: BufferPool::default() })
    }

    /// The model and its inputs.
    pub fn bound(&self) -> &Bound {
        &self.bound
    }

    /// About how many amplitudes one gradient touches, gate by gate.
    pub fn plain_updates(&self) -> f64 {
        self.patches.iter().map(Patch::cost).sum()
    }

    /// The amplitudes that the tuned state vector updates for one gradient, once gates are fused.
    pub fn updates(&self) -> f64 {
        self.programs.iter().flatten().map(Program::updates).sum()
    }

    /// The steps that one gradient takes, over all its light cones.
    pub fn steps(&self) -> usize {
        self.patches.iter().map(|patch| patch.steps.len()).sum()
    }

    /// The memory that the state vectors of one gradient take.
    pub fn bytes(&self) -> u64 {
        const STATES: u64 = 3;
        (STATES * size_of::<[f64; 2]>() as u64) << self.width()
    }

    /// Whether one row alone keeps the threads busy, so that a caller should not share them out.
    pub fn is_wide(&self) -> bool {
        self.width() >= THREADED_WIDTH
    }

    fn width(&self) -> usize {
        self.patches.iter().map(|patch| patch.qubits.len()).max().unwrap_or(0)
    }

    /// f(θ, x) for the input in a row.
    ///
    /// # Errors
    /// If θ has the wrong length or is not finite, the row does not exist, or an angle is undefined.
    pub fn value(&self, theta: &[f64], row: usize) -> Result<f64, Error> {
        Ok(self.values(theta, &[row])?[0])
    }

    /// f(θ, x) for several rows, which is faster than one at a time.
    ///
    /// # Errors
    /// As [`value`](Self::value).
    pub fn values(&self, theta: &[f64], rows: &[usize]) -> Result<Vec<f64>, Error> {
        let parts = self.in_parts(theta, rows, |_, rows| {
            let mut values = Vec::with_capacity(rows.len());
            self.simulate(theta, rows, Wanted::Values, |batch| {
                values.extend(&batch.values.0[..batch.rows().len()]);
                Ok(())
            })?;
            Ok(values)
        })?;
        Ok(parts.concat())
    }

    /// ∇f(θ, x).
    ///
    /// # Errors
    /// As [`value`](Self::value).
    pub fn gradient(&self, theta: &[f64], row: usize) -> Result<Vec<f64>, Error> {
        Ok(self.value_and_gradient(theta, row)?.1)
    }

    /// Both, for the price of the gradient.
    ///
    /// # Errors
    /// As [`value`](Self::value).
    pub fn value_and_gradient(&self, theta: &[f64], row: usize) -> Result<(f64, Vec<f64>), Error> {
        Ok(self.values_and_gradients(theta, &[row])?.swap_remove(0))
    }

    /// Both for several rows, which is faster than one at a time.
    ///
    /// # Errors
    /// As [`value`](Self::value).
    pub fn values_and_gradients(
        &self,
        theta: &[f64],
        rows: &[usize],
    ) -> Result<Vec<(f64, Vec<f64>)>, Error> {
        let parts = self.in_parts(theta, rows, |_, rows| {
            let mut found = Vec::with_capacity(rows.len());
            self.simulate(theta, rows, Wanted::Gradients, |batch| {
                let mut gradients = vec![Real::ZERO; self.bound.parameters()];
                batch.add_gradients(Real::ONE, &mut gradients)?;
                found.extend((0..batch.rows().len()).map(|lane| {
                    (batch.values.0[lane], gradients.iter().map(|entry| entry.0[lane]).collect())
                }));
                Ok(())
            })?;
            Ok(found)
        })?;
        Ok(parts.into_iter().flatten().collect())
    }

    /// The value of each row, and Σ wᵢ ∇f(θ, xᵢ), where `weight` makes wᵢ from the place i in
    /// `rows` and the value there. That is the gradient of any loss whose derivative by f(θ, xᵢ) is wᵢ.
    ///
    /// # Errors
    /// As [`value`](Self::value).
    pub fn values_and_weighted_gradient(
        &self,
        theta: &[f64],
        rows: &[usize],
        weight: impl Fn(usize, f64) -> f64 + Sync,
    ) -> Result<(Vec<f64>, Vec<f64>), Error> {
        let parts = self.in_parts(theta, rows, |first, rows| {
            let mut values = Vec::with_capacity(rows.len());
            let mut sum = GradientSum::new(&self.bound);
            self.simulate(theta, rows, Wanted::Gradients, |batch| {
                let mut weights = Real::ZERO;
                for lane in 0..batch.rows().len() {
                    weights.0[lane] = weight(first + values.len(), batch.values.0[lane]);
                    values.push(batch.values.0[lane]);
                }
                sum.add(batch, weights)
            })?;
            Ok((values, sum.finish()))
        })?;
        let (mut values, mut gradient) = (Vec::new(), vec![0.0; self.bound.weights()]);
        for (part_values, part_gradient) in parts {
            values.extend(part_values);
            self.bound.add_gradient(&mut gradient, &part_gradient);
        }
        Ok((values, gradient))
    }

    /// The empirical NTK ∇f(x)·∇f(x′) on all rows.
    ///
    /// # Errors
    /// As [`value`](Self::value).
    pub fn empirical_ntk(&self, theta: &[f64]) -> Result<Vec<Vec<f64>>, Error> {
        super::gram::gram(self.bound.rows(), |rows| {
            let found = self.values_and_gradients(theta, rows)?;
            Ok(found.into_iter().map(|(_, gradient)| gradient).collect())
        })
    }

    /// Checks θ and the rows, and does the `work` of each part of them, which also gets the place of its
    /// first row. The parts do not depend on the threads.
    pub(super) fn in_parts<T: Send>(
        &self,
        theta: &[f64],
        rows: &[usize],
        work: impl Fn(usize, &[usize]) -> Result<T, Error> + Send + Sync,
    ) -> Result<Vec<T>, Error> {
        self.bound.check_point(theta, rows)?;
        let worthwhile = (LEAST_PART_COST / self.plain_updates().max(1.0)) as usize;
        let length = rows.len().div_ceil(MAX_PARTS).max(worthwhile).max(1).next_multiple_of(LANES);
        let part = |(number, rows): (usize, &[usize])| work(number * length, rows);
        if self.is_wide() {
            Ok(vec![work(0, rows)?])
        } else if self.tuning.uses_threads && rows.len() > length {
            // Collected first, so that the error of the earliest row is the one reported.
            rows.par_chunks(length).enumerate().map(part).collect::<Vec<_>>().into_iter().collect()
        } else {
            rows.chunks(length).enumerate().map(part).collect()
        }
    }

    /// Runs every patch on the rows, a batch at a time.
    pub(super) fn simulate(
        &self,
        theta: &[f64],
        rows: &[usize],
        wanted: Wanted,
        visit: impl FnMut(&Batch<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.prepare_and_simulate(theta, rows, wanted, |_, _| {}, visit)
    }

    /// The same, where `prepare` gets each batch beforehand, with the place of its first row.
    pub(super) fn prepare_and_simulate(
        &self,
        theta: &[f64],
        rows: &[usize],
        wanted: Wanted,
        prepare: impl Fn(&mut Batch<'_>, usize),
        mut visit: impl FnMut(&Batch<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let identity = self.bound.observable().identity_coefficient();
        let mut batch = Batch::new(&self.bound, &self.needs, theta, wanted)?;
        for (number, rows) in rows.chunks(LANES).enumerate() {
            batch.load(rows)?;
            prepare(&mut batch, number * LANES);
            batch.values += Real::splat(identity);
            match &self.programs {
                Some(programs) => self.buffers.lend(|machine| {
                    for (patch, program) in self.patches.iter().zip(programs) {
                        machine.run(patch, program, self.tuning, &mut batch);
                    }
                }),
                None => self.patches.iter().for_each(|patch| plain::run(patch, &mut batch)),
            }
            visit(&batch)?;
        }
        Ok(())
    }
}
