mod real;

use feature_ntk::{Audit, Mask};
use qntk_kernel::Prior;
pub use real::RealAttack;
use serde::Serialize;

use crate::labels::{Levels, Targets, number_classes};
use crate::regime::budget::Budget;
use crate::regime::real::{Networks, Outcome};
use crate::warning::{is_unseen, of_estimate};
use crate::{
    CheckStarts, Context, Error, Estimator, Fill, GivenPrior, Header, Kernel, Labels, Mat, MatRef,
    PredictJob, PredictOptions, PredictReport, Regime, Result, Ridge, Signals, Split, Unchecked,
    Warning, WarningKind, predict, stack,
};

/// With more rows than this, a prediction for every query would take several times as long as the audit.
/// The verdict then rests on one for so many.
const MANY_ROWS: usize = 1024;
const JUDGED_QUERIES: usize = 256;

/// What the attacker lacks, and how the model is trained.
#[derive(Clone, Debug, PartialEq, derive_setters::Setters)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
pub struct AuditOptions {
    /// The columns that the attacker does not know, counted from 0.
    #[setters(skip)]
    pub hide: Vec<usize>,
    /// What the attacker puts in their place. The default is zero.
    pub fill: Fill,
    /// What is added to the kernel's diagonal. The default is 0. [`Ridge::Auto`] takes the one that a
    /// prediction would, or a small one where that is 0 and the kernel is singular.
    #[setters(into)]
    pub ridge: Ridge,
    /// The time of gradient flow. The default is infinity.
    pub time: f64,
    /// How many real networks of a circuit to train and attack too. The default is none.
    #[setters(into)]
    pub check: CheckStarts,
    /// The seed of [`Fill::Resample`], and of the rows that a check holds out. The default is 0.
    pub seed: u64,
}

impl Default for AuditOptions {
    fn default() -> Self {
        Self {
            hide: Vec::new(),
            fill: Fill::default(),
            ridge: Ridge::default(),
            time: f64::INFINITY,
            check: CheckStarts::NONE,
            seed: 0,
        }
    }
}

impl AuditOptions {
    /// The prediction for the same training, with this `ridge`.
    fn prediction(&self, ridge: impl Into<Ridge>) -> PredictOptions {
        PredictOptions::default().with_time(self.time).with_ridge(ridge.into()).with_check(0)
    }

    /// Sets [`hide`](Self::hide).
    #[must_use]
    pub fn with_hide(self, hide: impl IntoIterator<Item = usize>) -> Self {
        Self { hide: hide.into_iter().collect(), ..self }
    }
}

/// An [`Audit`], whose fields it shows as its own, with warnings.
#[derive(Clone, Debug, Serialize, derive_more::Deref)]
#[non_exhaustive]
pub struct AuditReport {
    /// Where the kernel comes from, in the report of [`audit_circuit`].
    #[serde(flatten, serialize_with = "Header::brief")]
    pub header: Option<Header>,
    /// The figures.
    #[deref]
    #[serde(flatten)]
    pub audit: Audit,
    /// Whether real networks are expected to answer the queries as the audited model does.
    pub regime: Regime,
    /// What that verdict rests on, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signals: Option<Signals>,
    /// The same attack on real networks, if it was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<RealAttack>,
    /// Why there is none, if that was left to [`CheckStarts::Auto`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unchecked: Option<Unchecked>,
    /// Reasons to doubt the figures.
    pub warnings: Vec<Warning>,
}

impl AuditReport {
    fn new(mut audit: Audit, labels: &Labels, warnings: Vec<Warning>) -> Self {
        // Two classes are audited as two numbers, but the question is still which class a row has.
        audit.threshold.take_if(|_| matches!(labels, Labels::Classes(_)));
        Self {
            header: None,
            audit,
            regime: Regime::Unknown,
            signals: None,
            check: None,
            unchecked: None,
            warnings,
        }
    }

    /// Adds the verdict on the `prediction` for the queries, and attacks as many real `networks` as are `wanted`.
    fn judge(
        &mut self,
        PredictReport { regime, signals, doubt, flow, .. }: PredictReport,
        networks: Networks<'_>,
        labels: &feature_ntk::Labels,
        wanted: CheckStarts,
    ) -> Result<()> {
        let (flow, budget) = (flow.expect("a circuit has one"), Budget::new(regime, 1));
        let Outcome { found, unchecked } =
            networks.follow(wanted, budget, flow, |followed| RealAttack::new(followed, labels))?;
        let next = match found {
            Some(_) => "Trust the attack on the real networks more",
            None => "They may give away more or less; to attack some, pass the setting `check = 4`",
        };
        self.warnings.extend(
            doubt.map(|doubt| Warning::new(WarningKind::NotLazy, format!("{doubt}. {next}"))),
        );
        (self.regime, self.signals, self.check, self.unchecked) =
            (regime, signals, found, unchecked);
        Ok(())
    }
}

/// Trains on the rows, and asks the model for each row's label with some of its columns hidden.
///
/// The kernel may be an [`Estimator`], one of [`feature_ntk`], or your own.
///
/// # Errors
/// If the labels have several outputs, a hidden column does not exist, or the kernel is singular
/// and there is no ridge.
pub fn audit(
    kernel: &dyn Kernel,
    train: MatRef<'_, f64>,
    labels: &Labels,
    options: &AuditOptions,
) -> Result<AuditReport> {
    audit_within(kernel, train, labels, options, &Context::default())
}

/// The same, with the solve in a `context` of the caller's.
///
/// # Errors
/// As [`audit`].
pub fn audit_within(
    kernel: &dyn Kernel,
    train: MatRef<'_, f64>,
    labels: &Labels,
    options: &AuditOptions,
    context: &Context,
) -> Result<AuditReport> {
    let Attack { numbered, queries, warnings } =
        prepare(train, labels, Some(Levels::SIGNS), options)?;
    if options.check.is_demanded() {
        let cause = "the setting `check` trains a circuit, and this kernel has none; leave it out";
        return Err(Error::Training(cause.into()));
    }
    let prior = kernel.prior(train, queries.as_ref()).map_err(feature_ntk::Error::from)?;
    let ridge = match options.ridge {
        Ridge::Fixed(ridge) => ridge,
        ridge => {
            let given = GivenPrior::new("given", &*prior).with_context(context.clone());
            predict(
                &given,
                Split::new(train, labels, queries.as_ref())?,
                &options.prediction(ridge),
            )?
            .ridge
        }
    };
    let audit = solve(&[(None, &*prior)], &numbered, ridge, options, context)?;
    Ok(AuditReport::new(audit, labels, warnings))
}

/// The audit of some `groups` of outputs. One that names none serves all.
fn solve(
    groups: &[(Option<&[usize]>, &dyn Prior)],
    labels: &feature_ntk::Labels,
    ridge: f64,
    options: &AuditOptions,
    context: &Context,
) -> Result<Audit> {
    let all = Vec::from_iter(0..labels.to_matrix()?.ncols());
    let named =
        Vec::from_iter(groups.iter().map(|&(outputs, prior)| (outputs.unwrap_or(&all), prior)));
    let with = |ridge| match groups {
        _ if options.time.is_finite() => {
            Audit::at_time(&named, labels, ridge, options.time, context)
        }
        [(None, prior)] => Audit::within(*prior, labels, ridge, context),
        _ => Audit::of_groups(&named, labels, ridge, context),
    };
    Ok(match with(ridge) {
        Err(feature_ntk::Error::Singular { suggestion, .. }) if options.ridge == Ridge::Auto => {
            with(suggestion)
        }
        audit => audit,
    }?)
}

/// As [`audit`] on a quantum network, with the verdict and any check by real networks.
///
/// # Errors
/// As [`audit`].
pub fn audit_circuit(
    estimator: &Estimator,
    train: MatRef<'_, f64>,
    labels: &Labels,
    options: &AuditOptions,
) -> Result<AuditReport> {
    let levels = Levels::of(estimator.model());
    let Attack { numbered, queries, mut warnings } = prepare(train, labels, levels, options)?;
    let (targets, split) =
        (&Targets::new(labels, estimator.model())?, Split::new(train, labels, queries.as_ref())?);
    targets.check_outputs(estimator)?;
    let members = |start| real::members(train.nrows(), options.seed, start);
    let networks = Networks { estimator, split, targets, rows_of: Some(&members) };
    networks.check(options.check)?;
    let estimate =
        estimator.clone().anchored_to(train).estimate(stack(train, queries.as_ref())?.as_ref())?;
    let samples = estimate.samples();
    warnings.extend(of_estimate(&estimate, estimator.settings())?);
    let context = estimator.context_beside(&estimate);
    let groups = estimate.clone().into_groups(train.nrows())?;
    let some_queries = (train.nrows() > MANY_ROWS).then(|| {
        let stride = train.nrows().div_ceil(JUDGED_QUERIES);
        Mat::from_fn(train.nrows() / stride, train.ncols(), |row, at| queries[(row * stride, at)])
    });
    let job = match &some_queries {
        Some(some) => PredictJob::new(estimator, Split::new(train, labels, some.as_ref())?),
        None => PredictJob::new(estimator, split).with_estimate(Some(estimate.clone())),
    };
    let predicted = |ridge: Ridge| {
        Ok::<_, Error>(job.run(&options.prediction(ridge))?.prediction.expect_whole())
    };
    let (ridge, chosen) = match options.ridge {
        Ridge::Fixed(ridge) => (ridge, None),
        ridge => predicted(ridge).map(|prediction| (prediction.ridge, Some(prediction)))?,
    };
    let priors =
        groups.iter().map(|it| ((estimate.outputs() > 1).then_some(&it.outputs[..]), &*it.prior));
    let mut audit = solve(&Vec::from_iter(priors), &numbered, ridge, options, &context)?;
    // A bias, or another output, would hide that a kernel is zero.
    let is_hidden = !estimator.model().is_plain() && estimate.precision()?.is_infinite();
    let is_zero = is_hidden || estimate.outputs() == 1 && is_unseen(&*groups[0].prior, samples)?;
    if is_zero && !estimate.has_unknown_error() {
        let cause = Warning::no_hits(samples);
        return Err(Error::Data(format!("there is no kernel to audit: {cause}")));
    }
    let is_unknown = audit.time.is_none() && audit.alignment_stderr.contains(&f64::INFINITY);
    warnings.extend(Warning::about_kernel(
        samples,
        false,
        is_unknown.then_some(gp_mean::Warning::UnseenFeatures),
    ));
    if samples == 1 || estimate.has_unknown_error() {
        audit.alignment_stderr.fill(f64::INFINITY);
        audit.stability_stderr.fill(f64::INFINITY);
    }
    let chosen = chosen.filter(|prediction| prediction.ridge == audit.ridge);
    let prediction = chosen.map_or_else(|| predicted(audit.ridge.into()), Ok);
    let mut report = AuditReport {
        header: Some(Header::of(&estimate)),
        ..AuditReport::new(audit, labels, warnings)
    };
    match prediction {
        Ok(prediction) => report.judge(prediction, networks, &numbered, options.check)?,
        Err(error) if error.is_cancelled() || options.check.is_demanded() => return Err(error),
        Err(error) => {
            let message =
                format!("there is no verdict on whether real networks behave like this: {error}");
            report.warnings.push(Warning::new(WarningKind::VerdictSkipped, message));
        }
    }
    Ok(report)
}

/// An audit whose rows, labels and options have been checked.
struct Attack {
    /// The labels, with classes as numbers.
    numbered: feature_ntk::Labels,
    /// The training rows with their hidden columns filled.
    queries: Mat<f64>,
    warnings: Vec<Warning>,
}

/// Two classes stand at the `levels`, if one output tells them apart.
fn prepare(
    train: MatRef<'_, f64>,
    labels: &Labels,
    levels: Option<Levels>,
    options: &AuditOptions,
) -> Result<Attack> {
    Split::new(train, labels, train.subrows(0, 0))?;
    options.prediction(options.ridge).check()?;
    let targets = Targets::with_levels(labels, levels)?;
    let numbered = match labels {
        Labels::Classes(_) if targets.levels.is_some() => {
            feature_ntk::Labels::Values(targets.matrix.col_as_slice(0).to_vec())
        }
        Labels::Classes(names) => feature_ntk::Labels::Classes(number_classes(names).1),
        Labels::Values(values) if values.ncols() == 1 => {
            feature_ntk::Labels::Values(values.col_as_slice(0).to_vec())
        }
        Labels::Values(values) => {
            return Err(Error::Data(format!(
                "the labels have {} outputs, and an audit takes one; audit each by itself",
                values.ncols()
            )));
        }
    };
    let mask = Mask::new(options.hide.iter().copied(), train.ncols())?;
    let queries = mask.queries(train, options.fill, options.seed)?;
    let conflict = gp_mean::Warning::conflicting_rows(train, targets.matrix.as_ref());
    Ok(Attack { numbered, queries, warnings: conflict.into_iter().map(Warning::from).collect() })
}
