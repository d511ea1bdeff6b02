//! A prediction from a kernel that no estimator made.

use qntk_kernel::{Context, Prior};

use super::groups::LabelGroup;
use super::solved::Request;
use super::whole::Whole;
use crate::labels::{Levels, Targets};
use crate::{Error, GivenHeader, PredictOptions, PredictReport, Result, Split};

/// Any [`Prior`] on the training and the test rows of a split, for [`predict`](crate::predict).
///
/// Its report has all that a circuit's has, but for the verdict, which is [unknown](crate::Regime::Unknown).
/// Two classes stand at −1 and 1.
///
/// ```
/// use qntk::qntk_kernel::Rbf;
/// use qntk::{GivenPrior, Kernel, Labels, PredictOptions, Split, rows};
///
/// let (train, test) = (rows(&[0.0, 1.0, 2.0], 1)?, rows(&[1.9], 1)?);
/// let labels = Labels::classes(["low", "low", "high"]);
/// let prior = Rbf::new(1.0)?.prior(train, test)?;
/// let options = PredictOptions::default().with_ridge(0.01).with_baselines(true);
/// let report = qntk::predict(&GivenPrior::new("mine", &*prior), Split::new(train, &labels, test)?, &options)?;
/// assert_eq!(report.predicted.unwrap_or_default(), ["high"]);
/// # Ok::<(), qntk::Error>(())
/// ```
#[derive(Clone, Debug, derive_setters::Setters)]
#[setters(prefix = "with_")]
pub struct GivenPrior<'a> {
    #[setters(skip)]
    header: GivenHeader,
    #[setters(skip)]
    prior: &'a dyn Prior,
    /// Sets the memory, the budget and the callback of the solve.
    context: Context,
}

impl<'a> GivenPrior<'a> {
    /// A prior of one output, which the report and its baselines call by this `name`.
    pub fn new(name: &'static str, prior: &'a dyn Prior) -> Self {
        Self { header: GivenHeader { kernel: name }, prior, context: Context::default() }
    }

    pub(super) fn report(
        &self,
        split: Split<'_>,
        options: &PredictOptions,
    ) -> Result<PredictReport<GivenHeader>> {
        options.check()?;
        if options.check.is_demanded() {
            let cause =
                "the setting `check` trains a circuit, and a given prior has none; leave it out";
            return Err(Error::Training(cause.into()));
        }
        let (train, test) = self.prior.shape();
        qntk_kernel::Error::check_shape("training rows of the prior", split.train.nrows(), train)?;
        qntk_kernel::Error::check_shape("test rows of the prior", split.test.nrows(), test)?;
        let targets = &Targets::with_levels(split.labels, Some(Levels::SIGNS))?;
        let labels = targets.matrix.as_ref();
        let groups = &[LabelGroup::serving(labels.ncols(), self.prior)];
        let own_labels = std::slice::from_ref(&targets.matrix);
        let solved =
            &Request::new(groups, own_labels, (split.train, labels), options, &self.context)
                .solve()?;
        let details = solved.details().expect("the request asked for them");
        let found = details.warnings.iter().map(|&warning| warning.into()).collect();
        let mean = solved.report(self.header, split, targets, found)?;
        Whole { split, targets, solved, details, name: self.header.kernel, circuit: None }
            .report(mean)
    }
}
