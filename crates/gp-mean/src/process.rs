use qntk_kernel::dense::{check_finite, check_size};
use qntk_kernel::solve::entrywise::scale_rows;
use qntk_kernel::solve::{Eigenbasis, Meter, System};
use qntk_kernel::{Error as KernelError, Mat, MatRef, Prior};

use crate::dual::Dual;
use crate::feature_space::FeatureSpace;
use crate::prediction::checked_variance;
use crate::space::Space;
use crate::{Error, Result, Training, Warning};

/// A mode that lacks only this share of the constant vector is that vector.
const ROUNDING: f64 = 1e-12;

/// A decomposition takes as long as this many flops of a matrix product for each cubed row,
/// as much of it waits for memory on one thread.
pub(crate) const DECOMPOSITION: f64 = 16.0;

/// The Gaussian process of a wide network, with its training kernel decomposed.
///
/// If the prior has features and the training rows outnumber them, the work is done in feature
/// space, and time and memory grow only linearly with the rows.
#[derive(Debug)]
pub struct Process<'a> {
    pub(crate) prior: &'a dyn Prior,
    pub(crate) space: Box<dyn Space + 'a>,
    eigenvalues: Vec<f64>,
    /// The trace of the training kernel, apart from any bias.
    pub(crate) trace: f64,
    /// The size of which the eigenvalues' rounding is a share: λ_max, unless a bias dominates.
    pub(crate) scale: f64,
}

impl<'a> Process<'a> {
    /// Decomposes the training kernel.
    ///
    /// # Errors
    /// If there is no training row, the kernel is not positive semidefinite, or it would not fit
    /// in memory.
    pub fn new(prior: &'a dyn Prior) -> Result<Self> {
        if prior.shape().0 == 0 {
            return Err(Error::NoRows);
        }
        Self::of_system(&System::new(prior, &Meter::default())?)
    }

    /// The same from a `system` that has training rows.
    pub(crate) fn of_system(system: &System<'a>) -> Result<Self> {
        let (basis, trace) = decompose(system)?;
        Self::of_basis(system, basis, trace)
    }

    /// The same from the decomposition of the system's matrix, and the `trace` of that without any bias.
    pub(crate) fn of_basis(system: &System<'a>, basis: Eigenbasis, trace: f64) -> Result<Self> {
        let (prior, scale) = (system.prior, basis.scale);
        let space: Box<dyn Space> = match system.feature_side() {
            Some(features) => Box::new(FeatureSpace::new(system, features, &basis)),
            None => Box::new(Dual::new(system, basis)?),
        };
        let mut eigenvalues = space.values().to_vec();
        eigenvalues.resize(prior.shape().0, 0.0);
        Ok(Self { prior, space, eigenvalues, trace, scale })
    }

    /// The eigenvalues of K(X, X), one for each training row and largest first.
    pub fn eigenvalues(&self) -> &[f64] {
        &self.eigenvalues
    }

    /// The number of eigenvalues that can be told from zero.
    pub fn rank(&self) -> usize {
        self.space.values().len()
    }

    /// λ_max over the smallest eigenvalue that is not zero, or `None` at rank zero.
    pub fn condition_number(&self) -> Option<f64> {
        Some(self.space.values().first()? / self.space.values().last()?)
    }

    /// 2/(λ_max + ridge), below which gradient descent is stable, or `None` if any rate is.
    pub fn max_learning_rate(&self, training: &Training) -> Option<f64> {
        Some(2.0 / (self.eigenvalues[0] + training.ridge())).filter(|rate| rate.is_finite())
    }

    /// The variance of the trained network over its initialisation, on each test row: the diagonal
    /// of (2.21). It is zero if the prior has no covariance.
    ///
    /// # Errors
    /// If the covariance would not fit in memory, or the variance overflows.
    pub fn variance(&self, training: &Training) -> Result<Vec<f64>> {
        checked_variance(self.space.variance(training)?)
    }

    /// The covariance (2.21) between the test rows. `initial` is K₀ on all rows, training rows first.
    ///
    /// # Errors
    /// If `initial` has the wrong shape or is not finite.
    pub fn covariance(&self, initial: MatRef<'_, f64>, training: &Training) -> Result<Mat<f64>> {
        let half = self.evolve(initial, training)?;
        let whole = self.evolve(half.transpose(), training)?;
        Ok(0.5 * (&whole + whole.transpose()))
    }

    /// [`Warning::ConstantKernel`] if the kernel cannot tell the training rows apart.
    ///
    /// # Errors
    /// If the prior's features fail.
    pub fn warning(&self) -> Result<Option<Warning>> {
        let rows = self.eigenvalues.len();
        let constant = match self.rank() {
            0 => true,
            1 if rows > 1 => {
                let along = self.space.project(Mat::ones(rows, 1).as_ref())?[(0, 0)];
                along * along > (1.0 - ROUNDING) * rows as f64
            }
            _ => false,
        };
        Ok(constant.then_some(Warning::ConstantKernel))
    }

    /// F(x) − K(x, X) g(K) F(X): what training on zero labels makes of outputs F on all rows.
    pub(crate) fn evolve(&self, outputs: MatRef<'_, f64>, training: &Training) -> Result<Mat<f64>> {
        let (train, test) = self.prior.shape();
        KernelError::check_shape("training and test rows", train + test, outputs.nrows())?;
        let (train, test) = outputs.split_at_row(train);
        let modes = self.gained(self.space.project(train)?.as_ref(), training);
        let evolved = test - self.space.reach(modes.as_ref())?;
        check_finite("the trained output", evolved.as_ref())?;
        Ok(evolved)
    }

    /// g(Λ) Z.
    pub(crate) fn gained(&self, modes: MatRef<'_, f64>, training: &Training) -> Mat<f64> {
        scale_rows(&training.gains(self.space.values()), modes)
    }
}

/// The decomposition of a system's matrix, and the trace of that without any bias.
pub(crate) fn decompose(system: &System<'_>) -> Result<(Eigenbasis, f64)> {
    let (size, (train, test)) = (system.size(), system.prior.shape());
    check_size(system.feature_side().map_or(train.max(test), |_| size), size)?;
    let matrix = system.matrix()?;
    let (trace, basis) = (matrix.trace, matrix.decompose(system.prior.rounding())?);
    system.meter.add(DECOMPOSITION * (size as f64).powi(3))?;
    Ok((basis, trace))
}
