use qntk_kernel::dense::{check_finite, stack};
use qntk_kernel::solve::entrywise::{row_products, shift_rows};
use qntk_kernel::solve::{Meter, System};
use qntk_kernel::{Error as KernelError, Mat, MatRef, Prior};

use crate::linearisation::Linearisation;
use crate::measure::Measure;
use crate::prediction::{Findings, test_mean};
use crate::{Effort, Error, Prediction, Process, Result, Training};

/// What centring leaves of labels or a kernel, scaled to 1, that are constant.
const ROUNDING: f64 = 1e-12;
/// The share of the labels' squared norm that may lie in the null space as rounding.
const UNFITTABLE: f64 = 1e-8;

/// A [`Process`] with labels. It predicts at any time and ridge.
#[derive(Debug)]
pub struct Fit<'a> {
    pub(crate) process: &'a Process<'a>,
    /// Y − m(X).
    pub(crate) residuals: Mat<f64>,
    /// Uᵀ(Y − m(X)).
    pub(crate) modes: Mat<f64>,
}

/// Y − m(X), for labels that suit the prior.
pub(crate) fn residuals(prior: &dyn Prior, labels: MatRef<'_, f64>) -> Result<Mat<f64>> {
    KernelError::check_shape("rows of the labels", prior.shape().0, labels.nrows())?;
    check_finite("the labels", labels)?;
    if labels.ncols() == 0 {
        return Err(Error::NoOutputs);
    }
    Ok(shift_rows(labels, -1.0, prior.mean()))
}

impl Process<'_> {
    /// Attaches labels, one row for each training row and one column for each output. Each output
    /// is a network of its own.
    ///
    /// # Errors
    /// If the labels have the wrong shape or are not finite.
    pub fn fit(&self, labels: MatRef<'_, f64>) -> Result<Fit<'_>> {
        let residuals = residuals(self.prior, labels)?;
        let modes = self.space.project(residuals.as_ref())?;
        Ok(Fit { process: self, residuals, modes })
    }
}

impl Fit<'_> {
    /// The mean (2.22) on the test rows: μ(x) = m(x) + K(x, X) g(K) (Y − m(X)).
    ///
    /// # Errors
    /// If it overflows.
    pub fn mean(&self, training: &Training) -> Result<Mat<f64>> {
        let learnt = self.process.space.reach(self.learnt(training).as_ref())?;
        test_mean(self.process.prior, learnt.as_ref())
    }

    /// The mean, with its standard error, the network's variance and any warnings.
    ///
    /// # Errors
    /// If a result overflows or would not fit in memory.
    pub fn predict(&self, training: &Training) -> Result<Prediction> {
        Prediction::new(self.mean(training)?, training, self.findings(training)?)
    }

    pub(crate) fn findings(&self, training: &Training) -> Result<Findings> {
        let (process, space) = (self.process, &self.process.space);
        let linearisation = Linearisation::new(space.values(), self.modes.as_ref(), training);
        let gain = |vectors: MatRef<'_, f64>| {
            space.lift(process.gained(space.project(vectors)?.as_ref(), training).as_ref())
        };
        Ok(Findings {
            variance: process.variance(training)?,
            constant_kernel: process.warning()?,
            unfittable: self.unfittable_share(),
            sampling: space.sampling_error(&linearisation)?,
            misses_features: System::new(process.prior, &Meter::default())?
                .misses_features(training.effective_ridge(), gain)?,
            condition: process.scale * linearisation.gains.iter().copied().fold(0.0, f64::max),
        })
    }

    /// One linearised network (2.20) on the test rows, from its `initial` outputs on all rows,
    /// training rows first. With a network's empirical kernel as the prior, this is its own flow.
    ///
    /// # Errors
    /// Unless `initial` is finite and has a column for each output.
    pub fn trajectory(&self, initial: MatRef<'_, f64>, training: &Training) -> Result<Mat<f64>> {
        let means = self.process.prior.mean();
        KernelError::check_shape("training and test rows", means.len(), initial.nrows())?;
        KernelError::check_shape("initial outputs", self.modes.ncols(), initial.ncols())?;
        let departure = shift_rows(initial, -1.0, means);
        Ok(self.mean(training)? + self.process.evolve(departure.as_ref(), training)?)
    }

    /// The training loss (2.14) at each of `times`, summed over the outputs and averaged over the
    /// initialisation. The rate and the ridge are those of `training`.
    ///
    /// # Errors
    /// If a time is negative or the loss overflows.
    pub fn loss(&self, training: &Training, times: &[f64]) -> Result<Vec<f64>> {
        self.measure()?.loss(training, times)
    }

    /// How far training goes. The numbers may be infinite.
    ///
    /// # Errors
    /// If the prior's covariance would not fit in memory.
    pub fn effort(&self, training: &Training) -> Result<Effort> {
        Ok(self.measure()?.effort(training))
    }

    /// The coefficients α = g(K)(Y − m(X)), training rows × outputs, without the null space.
    /// A bias follows them as a row of its own, or one for each output among which the rows take turns.
    /// See [`apply_coefficients`](crate::apply_coefficients).
    ///
    /// # Errors
    /// If they overflow.
    pub fn coefficients(&self, training: &Training) -> Result<Mat<f64>> {
        let learnt = self.learnt(training);
        let (space, modes) = (&self.process.space, learnt.as_ref());
        let coefficients = stack(space.lift(modes)?.as_ref(), space.biases(modes)?.as_ref())?;
        check_finite("the coefficients", coefficients.as_ref())?;
        Ok(coefficients)
    }

    /// The coefficients in modes: g(Λ) Uᵀ(Y − m(X)).
    pub(crate) fn learnt(&self, training: &Training) -> Mat<f64> {
        self.process.gained(self.modes.as_ref(), training)
    }

    /// The part of Y − m(X) that lies in the null space, unless that is mere rounding.
    pub(crate) fn unfittable(&self) -> Result<Option<Mat<f64>>> {
        let fitted = || Ok(&self.residuals - self.process.space.lift(self.modes.as_ref())?);
        (self.unfittable_share() > 0.0).then(fitted).transpose()
    }

    /// The centred alignment of the kernel with the labels, ⟨K, YYᵀ⟩/(‖K‖‖YYᵀ‖) after both have
    /// lost their means over the rows. It lies in [0, 1], and is `None` if either is constant.
    ///
    /// # Errors
    /// If the prior's features fail.
    pub fn alignment(&self) -> Result<Option<f64>> {
        let labels = shift_rows(self.residuals.as_ref(), 1.0, self.process.prior.mean());
        if let Some(bias) = self.process.prior.bias() {
            // Centring removes the bias, whose rounding would stay.
            return Process::new(bias.rest())?.fit(labels.as_ref())?.alignment();
        }
        let (rows, outputs) = labels.shape();
        let means: Vec<f64> = labels.col_iter().map(|output| output.sum() / rows as f64).collect();
        let size = labels.norm_max();
        let probes = Mat::from_fn(rows, outputs + 1, |i, j| match means.get(j) {
            Some(mean) => (labels[(i, j)] - mean) / size,
            None => (rows as f64).sqrt().recip(),
        });
        let centred = probes.subcols(0, outputs);
        if self.process.rank() == 0 || size == 0.0 || centred.norm_max() < ROUNDING {
            return Ok(None);
        }
        let along = self.process.space.project(probes.as_ref())?;
        let values = self.process.space.values();
        let sum = |term: &dyn Fn(usize, f64) -> f64| {
            values.iter().enumerate().map(|(j, value)| term(j, value / values[0])).sum::<f64>()
        };
        let overlap = sum(&|j, value| value * along.row(j).subcols(0, outputs).squared_norm_l2());
        let constant = |j: usize| along[(j, outputs)].powi(2);
        let kernel = sum(&|j, value| value * value * (1.0 - 2.0 * constant(j)))
            + sum(&|j, value| value * constant(j)).powi(2);
        let target = qntk_kernel::dense::gram(centred.transpose())?.norm_l2();
        Ok((kernel > ROUNDING).then(|| (overlap / (kernel.sqrt() * target)).min(1.0)))
    }

    pub(crate) fn measure(&self) -> Result<Measure> {
        let space = &self.process.space;
        let ((variances, null), (rows, outputs)) =
            (space.initial_variance()?, self.residuals.shape());
        Ok(Measure {
            values: space.values().to_vec(),
            counts: vec![1.0; variances.len()],
            squares: row_products(self.modes.as_ref(), self.modes.as_ref()),
            variances: vec![[variances, vec![null]].concat()],
            null_square: self.unfittable_share() * self.residuals.squared_norm_l2(),
            unsettled: 0.0,
            rows,
            outputs,
        })
    }

    /// The share of ‖Y − m‖² that lies in the null space, where training cannot reach it.
    fn unfittable_share(&self) -> f64 {
        let share = 1.0 - (self.modes.norm_l2() / self.residuals.norm_l2()).powi(2);
        if share > UNFITTABLE && self.process.rank() < self.residuals.nrows() { share } else { 0.0 }
    }
}
