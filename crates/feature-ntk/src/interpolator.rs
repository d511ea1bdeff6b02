use qntk_kernel::solve::entrywise::{scale_columns, shift_rows};
use qntk_kernel::solve::{Eigenbasis, Meter, Side, System, zero_share};
use qntk_kernel::{Prior, dense};

use crate::{Error, FeatureMap, Mat, MatRef, Result};

/// As a share of λ_max: far above rounding, and still close to an exact fit.
const SUGGESTED_RIDGE: f64 = 1e-6;

/// The interpolator (3.3) closest to the initial parameters, and all that changes when one
/// training row is left out. Every row comes from one factorisation of the Gram matrix.
///
/// With A = K + ridge and r the labels less the initial output, the coefficients are c = A⁻¹r,
/// and
///
/// ```text
/// F(z, zᵢ) = [A⁻¹ k(Z, z)]ᵢ        Sᵢ(zᵢ) = cᵢ / [A⁻¹]ᵢᵢ        Sᵢ(z) = F(z, zᵢ) Sᵢ(zᵢ)
/// ```
///
/// The points z are the test rows of the [`Prior`]. For plain Gram matrices from any source, use
/// [`Blocks`](qntk_kernel::Blocks) as the prior.
#[derive(Clone, Debug)]
pub struct Interpolator {
    inverse: Mat<f64>,
    coefficients: Mat<f64>,
    alignment: Mat<f64>,
    self_stability: Mat<f64>,
    predictions: Mat<f64>,
    smallest_eigenvalue: f64,
}

impl Interpolator {
    /// Fits the labels, which have a row for each training row and a column for each output.
    ///
    /// # Errors
    /// [`Error::Singular`] if K + ridge cannot be told from a singular matrix. Also if there are
    /// no training rows, the shapes disagree, the ridge is negative, or a value is not finite.
    pub fn new(prior: &dyn Prior, labels: MatRef<'_, f64>, ridge: f64) -> Result<Self> {
        let (rows, mean) = (prior.shape().0, prior.mean());
        check_problem(rows, labels, ridge)?;
        let system = System::new(prior, &Meter::default())?.on(Side::Rows);
        let Eigenbasis { values, vectors, rank, scale } =
            system.matrix()?.decompose(prior.rounding())?;
        check_invertible(rank, rows, scale, ridge)?;

        // A⁻¹ = S Sᵀ for S = U (Λ + ridge)^(−½).
        let roots = Vec::from_iter(values.iter().map(|value| (value + ridge).sqrt().recip()));
        let root = scale_columns(vectors.as_ref(), &roots);
        let (reached, root) = (system.reach_at_once(root.as_ref())?, system.leave(root));
        let inverse = dense::gram(root.as_ref())?;
        let alignment = dense::product(reached.as_ref(), root.transpose())?;
        let along = dense::product(root.transpose(), shift_rows(labels, -1.0, mean).as_ref())?;
        let coefficients = dense::product(root.as_ref(), along.as_ref())?;
        let learnt = dense::product(reached.as_ref(), along.as_ref())?;
        let predictions = shift_rows(learnt.as_ref(), 1.0, &mean[rows..]);
        let self_stability =
            Mat::from_fn(rows, labels.ncols(), |i, j| coefficients[(i, j)] / inverse[(i, i)]);
        for matrix in [&inverse, &predictions, &alignment, &self_stability] {
            dense::check_finite("the trained model", matrix.as_ref())?;
        }
        let smallest_eigenvalue = values[rows - 1];
        Ok(Self {
            inverse,
            coefficients,
            alignment,
            self_stability,
            predictions,
            smallest_eigenvalue,
        })
    }

    /// A⁻¹ and c.
    pub(crate) fn solved(&self) -> (MatRef<'_, f64>, MatRef<'_, f64>) {
        (self.inverse.as_ref(), self.coefficients.as_ref())
    }

    /// The smallest eigenvalue of K, before the ridge is added.
    pub fn smallest_eigenvalue(&self) -> f64 {
        self.smallest_eigenvalue
    }

    /// f(z, θ*), as test rows × outputs.
    pub fn predictions(&self) -> MatRef<'_, f64> {
        self.predictions.as_ref()
    }

    /// θ* = θ₀ + Φᵀc of (3.3), as features × outputs. `map` and `train` must be those that gave
    /// the prior.
    ///
    /// # Errors
    /// If the shapes disagree, or the map fails.
    pub fn parameters(&self, map: &dyn FeatureMap, train: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let step = dense::product(map.apply(train)?.transpose(), self.coefficients.as_ref())?;
        let Some(start) = map.initial_parameters()? else { return Ok(step) };
        qntk_kernel::Error::check_shape("initial parameters", step.nrows(), start.len())?;
        Ok(Mat::from_fn(step.nrows(), step.ncols(), |i, j| start[i] + step[(i, j)]))
    }

    /// The generalisation error (3.4): the squared error, summed over the outputs and averaged
    /// over the test rows.
    ///
    /// # Errors
    /// If there are no test rows, or the labels do not match them or are not finite.
    pub fn generalisation_error(&self, labels: MatRef<'_, f64>) -> Result<f64> {
        let (tests, outputs) = self.predictions.shape();
        Error::check_rows("the generalisation error", 1, tests)?;
        qntk_kernel::Error::check_shape("test labels", tests, labels.nrows())?;
        qntk_kernel::Error::check_shape("columns of the test labels", outputs, labels.ncols())?;
        dense::check_finite("the test label matrix", labels)?;
        Ok((&self.predictions - labels).squared_norm_l2() / tests as f64)
    }

    /// The feature alignment F(z, zᵢ) of (4.1), as test rows × training rows.
    pub fn alignment(&self) -> MatRef<'_, f64> {
        self.alignment.as_ref()
    }

    /// Sᵢ(zᵢ) = gᵢ − f(zᵢ, θ*₋ᵢ), as training rows × outputs: by how much the model misses a label
    /// when it is trained without that row.
    ///
    /// With a ridge the model no longer returns gᵢ at zᵢ, so this residual is larger than the
    /// change in its output there. It is the residual that keeps Lemma 4.1 exact.
    pub fn self_stability(&self) -> MatRef<'_, f64> {
        self.self_stability.as_ref()
    }

    /// The stability Sᵢ(z) = f(z, θ*) − f(z, θ*₋ᵢ) of (3.5) for one training row, as test
    /// rows × outputs, by Lemma 4.1.
    ///
    /// # Errors
    /// [`Error::OutOfRange`] if there is no such training row.
    pub fn stability(&self, row: usize) -> Result<Mat<f64>> {
        Error::check_index("training row", row, self.inverse.nrows())?;
        let (tests, outputs) = self.predictions.shape();
        let lemma = |z, output| self.alignment[(z, row)] * self.self_stability[(row, output)];
        Ok(Mat::from_fn(tests, outputs, lemma))
    }

    /// The mean of Sᵢ(zᵢ)² over the training rows. By (3.6) it estimates the generalisation error
    /// with one row fewer, and needs no test labels.
    pub fn leave_one_out_error(&self) -> f64 {
        self.self_stability.squared_norm_l2() / self.inverse.nrows() as f64
    }
}

/// The checks that need no kernel, so that they can run before it does.
pub(crate) fn check_problem(rows: usize, labels: MatRef<'_, f64>, ridge: f64) -> Result<()> {
    Error::check_rows("training", 1, rows)?;
    qntk_kernel::Error::check_shape("labels", rows, labels.nrows())?;
    dense::check_finite("the label matrix", labels)?;
    Ok(qntk_kernel::setting::check_not_negative("ridge", ridge)?)
}

/// Checks that a kernel of this `rank` on so many `rows` has an inverse, once the ridge is added.
pub(crate) fn check_invertible(rank: usize, rows: usize, largest: f64, ridge: f64) -> Result<()> {
    // A ridge that is lost in the rounding of K is no ridge.
    if rank < rows && ridge <= zero_share(rows) * largest {
        let suggestion = if largest == 0.0 { 1.0 } else { SUGGESTED_RIDGE * largest };
        return Err(Error::Singular { rank, rows, suggestion });
    }
    Ok(())
}
