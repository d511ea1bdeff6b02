//! The modes from the matrix K(X, X) itself.

use std::sync::OnceLock;

use qntk_kernel::dense::{check_size, product};
use qntk_kernel::solve::entrywise::{scale_columns, scale_rows};
use qntk_kernel::solve::{Eigenbasis, System, checked_deviations};
use qntk_kernel::{Covariance, Error as KernelError, Mat, MatRef, Prior};

use crate::linearisation::{Batches, Linearisation, SamplingError};
use crate::prediction::trained_variance;
use crate::space::Space;
use crate::tally::Tally;
use crate::{Result, Training};

#[derive(Debug)]
pub(crate) struct Dual<'a> {
    prior: &'a dyn Prior,
    /// Its vectors are on the training rows.
    basis: Eigenbasis,
    /// K(x, X) U.
    cross: Mat<f64>,
    /// Bᵀ U.
    biases: Mat<f64>,
    initial: OnceLock<Option<Initial>>,
}

#[derive(Debug)]
struct Initial {
    /// K₀, with the training rows turned into modes.
    covariance: Covariance,
    /// The trace of K₀(X, X), with its null space.
    trace: f64,
}

impl<'a> Dual<'a> {
    /// From the `basis` of the system's matrix.
    pub(crate) fn new(system: &System<'a>, basis: Eigenbasis) -> Result<Self> {
        let modes = basis.vectors.subcols(0, basis.rank);
        let (cross, biases) = (system.reach_at_once(modes)?, system.biases(modes));
        let basis = Eigenbasis { vectors: system.leave(basis.vectors), ..basis };
        Ok(Self { prior: system.prior, basis, cross, biases, initial: OnceLock::new() })
    }

    fn modes(&self) -> MatRef<'_, f64> {
        self.basis.vectors.subcols(0, self.basis.rank)
    }

    fn initial(&self) -> Result<Option<&Initial>> {
        if let Some(initial) = self.initial.get() {
            return Ok(initial.as_ref());
        }
        let initial = self.prior.covariance()?.map(|mut covariance| -> Result<_> {
            KernelError::check_shape("test variances", self.cross.nrows(), covariance.test.len())?;
            let trace = covariance.train.diagonal().column_vector().sum();
            let half = product(covariance.train.as_ref(), self.modes())?;
            covariance.train = self.project(half.as_ref())?;
            covariance.cross = product(covariance.cross.as_ref(), self.modes())?;
            Ok(Initial { covariance, trace })
        });
        let initial = initial.transpose()?;
        Ok(self.initial.get_or_init(|| initial).as_ref())
    }
}

impl Space for Dual<'_> {
    fn values(&self) -> &[f64] {
        &self.basis.values[..self.basis.rank]
    }

    fn project(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(product(self.modes().transpose(), vectors)?)
    }

    fn lift(&self, modes: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(product(self.modes(), modes)?)
    }

    fn reach(&self, modes: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(product(self.cross.as_ref(), modes)?)
    }

    fn biases(&self, modes: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(product(self.biases.as_ref(), modes)?)
    }

    fn variance(&self, training: &Training) -> Result<Vec<f64>> {
        let Some(initial) = self.initial()? else { return Ok(vec![0.0; self.cross.nrows()]) };
        let influence = scale_columns(self.cross.as_ref(), &training.gains(self.values()));
        trained_variance(&initial.covariance, 0..influence.nrows(), influence.as_ref())
    }

    fn initial_variance(&self) -> Result<(Vec<f64>, f64)> {
        let rank = self.basis.rank;
        let Some(initial) = self.initial()? else { return Ok((vec![0.0; rank], 0.0)) };
        let modes = Vec::from_iter((0..rank).map(|j| initial.covariance.train[(j, j)].max(0.0)));
        let null = (initial.trace - modes.iter().sum::<f64>()).max(0.0);
        Ok((modes, if rank == self.prior.shape().0 { 0.0 } else { null }))
    }

    fn sampling_error(&self, mean: &Linearisation) -> Result<Option<SamplingError>> {
        let (train, test) = self.prior.shape();
        let probes = self.lift(mean.probes.as_ref())?;
        let deviations = checked_deviations(self.prior, probes.as_ref())?;
        let Some(batches) = Batches::new(deviations.len(), mean.outputs) else { return Ok(None) };
        check_size(train.max(test), batches.columns())?;

        let pull = mean.pull(batches, |term| {
            let rows = batches
                .matrix(train, |i, batch, output| deviations[batch].product[(i, term + output)]);
            self.project(rows.as_ref())
        })?;
        let offsets = Mat::from_fn(train, deviations.len(), |i, batch| deviations[batch].mean[i]);
        let offsets = self.project(offsets.as_ref())?;
        let offsets = batches.matrix(pull.nrows(), |j, batch, _| offsets[(j, batch)]);
        let direct = batches.matrix(test, |i, batch, output| {
            deviations[batch].product[(train + i, output)] + deviations[batch].mean[train + i]
        });
        let refit = self.reach(scale_rows(&mean.gains, (&pull + offsets).as_ref()).as_ref())?;
        let stderr = batches.spread((direct - refit).as_ref());
        Ok(Some(SamplingError { stderr, noise: mean.noise(pull.as_ref()) }))
    }

    /// With M = r(K + r)⁻¹ over all eigenvectors, the null space too, row i errs by (My)ᵢ/Mᵢᵢ.
    fn leave_one_out(
        &self,
        residuals: MatRef<'_, f64>,
        _: MatRef<'_, f64>,
        tally: &mut Tally,
    ) -> Result<()> {
        let (vectors, values) = (self.basis.vectors.as_ref(), &self.basis.values);
        let along = product(vectors.transpose(), residuals)?;
        tally.add(vectors, along.as_ref(), None, |j, ridge| ridge / (values[j] + ridge))
    }
}
