//! The training kernel as K = U Λ Uᵀ, however U is held.
//!
//! A *mode* is a column of U whose eigenvalue is not zero. The null space never reaches a
//! prediction, since K(x, X) vanishes on it.

use std::fmt::Debug;

use qntk_kernel::{Mat, MatRef};

use crate::linearisation::{Linearisation, SamplingError};
use crate::tally::Tally;
use crate::{Result, Training};

pub(crate) trait Space: Debug + Send + Sync {
    /// The eigenvalues of the modes, largest first.
    fn values(&self) -> &[f64];

    /// Uᵀ Z: from training rows to modes.
    fn project(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>>;

    /// U Z: from modes to training rows.
    fn lift(&self, modes: MatRef<'_, f64>) -> Result<Mat<f64>>;

    /// K(x, X) U Z: from modes to test rows.
    fn reach(&self, modes: MatRef<'_, f64>) -> Result<Mat<f64>>;

    /// Bᵀ U Z: from modes to the bias of each output. Without a bias it has no rows.
    fn biases(&self, modes: MatRef<'_, f64>) -> Result<Mat<f64>>;

    /// The diagonal of (2.21) on the test rows.
    fn variance(&self, training: &Training) -> Result<Vec<f64>>;

    /// uᵀ K₀ u for each mode, and its sum over the null space.
    fn initial_variance(&self) -> Result<(Vec<f64>, f64)>;

    /// What the noise of the kernel does to the mean, or `None` if the kernel is exact.
    fn sampling_error(&self, mean: &Linearisation) -> Result<Option<SamplingError>>;

    /// Adds each training row's leave-one-out error to the tally. `modes` is Uᵀ `residuals`.
    fn leave_one_out(
        &self,
        residuals: MatRef<'_, f64>,
        modes: MatRef<'_, f64>,
        tally: &mut Tally,
    ) -> Result<()>;
}
