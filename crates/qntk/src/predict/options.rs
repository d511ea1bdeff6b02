use ntk_estimate::bounds::Scale;

use crate::{CheckStarts, Error, Result, Ridge, Solver, Training};

/// The accuracy for which sample counts are reported, unless another is asked for.
const DEFAULT_EPSILON: f64 = 0.01;

/// How the network is trained, and what else is reported.
#[derive(Clone, Debug, PartialEq, derive_setters::Setters)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
pub struct PredictOptions {
    /// The time of gradient flow. The default is infinity.
    pub time: f64,
    /// The learning rate. The default is 1.
    pub learning_rate: f64,
    /// What is added to the kernel's diagonal. By default it is [`Ridge::Auto`] at infinite time,
    /// and 0 at a finite one.
    #[setters(into)]
    pub ridge: Option<Ridge>,
    /// Whether to compare with classical kernels. The default is `false`.
    pub baselines: bool,
    /// How many networks to really train, to see how far their mean lies from the prediction. The
    /// default is [`CheckStarts::Auto`], which trains none for only the mean or with no test rows.
    #[setters(into)]
    pub check: CheckStarts,
    /// The accuracy for which Theorem 4's count is reported. The default is 0.01.
    pub epsilon: f64,
    /// The probability of failure in that count. The default is 0.05.
    pub delta: f64,
    /// The solver. By default it is chosen by its counted cost.
    pub solver: Solver,
}

impl Default for PredictOptions {
    fn default() -> Self {
        let training = Training::default();
        Self {
            time: training.time(),
            learning_rate: training.learning_rate(),
            ridge: None,
            baselines: false,
            check: CheckStarts::Auto,
            epsilon: DEFAULT_EPSILON,
            delta: crate::Settings::default().delta,
            solver: Solver::Auto,
        }
    }
}

impl PredictOptions {
    /// The ridge as given, or else its default for this time.
    pub(crate) fn ridge(&self) -> Ridge {
        self.ridge.unwrap_or(if self.time.is_infinite() { Ridge::Auto } else { Ridge::Fixed(0.0) })
    }

    /// A refusal of the solve for lack of memory, with the setting that would make it smaller.
    pub(crate) fn with_way_out(&self, mean_only: bool, mut error: Error) -> Error {
        const WITHOUT_RIDGE: &str =
            "without a positive number for the setting `ridge`, the matrices of this solve";
        if let Error::Regression(gp_mean::Error::Kernel(qntk_kernel::Error::Memory {
            what, ..
        })) = &mut error
        {
            *what = match self.ridge() {
                Ridge::Fixed(0.0) if self.time.is_infinite() => WITHOUT_RIDGE,
                _ if mean_only => what,
                _ => "without the setting `mean_only`, the matrices of this solve",
            };
        }
        error
    }

    /// Refuses a solver that was named and cannot do the job, whatever the kernel.
    pub(crate) fn check_solver(&self, mean_only: bool) -> Result<()> {
        let needs = match self.solver {
            Solver::Cg if !mean_only => "the setting `mean_only`",
            Solver::Cg | Solver::Cholesky
                if self.ridge() == Ridge::Fixed(0.0) && self.time.is_infinite() =>
            {
                "a ridge, or a time between 0 and infinity"
            }
            _ => return Ok(()),
        };
        Err(Error::Training(format!(
            "the solver {} needs {needs}; leave the setting `solver` out, to have one chosen",
            self.solver
        )))
    }

    /// Checks every option, so that a long run does not end in a refusal.
    ///
    /// # Errors
    /// If one is outside its range.
    pub fn check(&self) -> Result<()> {
        Scale::new(0.0, 0.0).entry_samples(self.epsilon, self.delta)?;
        if self.check.is_demanded() && !matches!(self.solver, Solver::Auto | Solver::Eigen) {
            return Err(Error::Training(format!(
                "the setting `check` needs the solver eigen, not {}; \
                 leave the setting `solver` out",
                self.solver
            )));
        }
        self.training().map(drop)
    }

    /// The training, with ridge 0 if that is still to be chosen.
    pub(crate) fn training(&self) -> Result<Training> {
        let ridge = if let Ridge::Fixed(ridge) = self.ridge() { ridge } else { 0.0 };
        let training = Training::default().with_time(self.time)?;
        Ok(training.with_learning_rate(self.learning_rate)?.with_ridge(ridge)?)
    }
}
