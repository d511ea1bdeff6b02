use feature_ntk::{Audit, Mask};
use serde::Serialize;

use crate::labels::{Levels, Targets, number_classes};
use crate::warning::{is_unseen, of_estimate};
use crate::{
    Context, Error, Estimator, Fill, Header, Kernel, Labels, Mat, MatRef, Result, Split, Training,
    Warning, stack,
};

/// What the attacker lacks, and how the model is trained.
#[derive(Clone, Debug, Default, PartialEq, derive_setters::Setters)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
pub struct AuditOptions {
    /// The columns that the attacker does not know, counted from 0.
    #[setters(skip)]
    pub hide: Vec<usize>,
    /// What the attacker puts in their place. The default is zero.
    pub fill: Fill,
    /// What is added to the kernel's diagonal. The default is 0.
    pub ridge: f64,
    /// The seed of [`Fill::Resample`]. The default is 0.
    pub seed: u64,
}

impl AuditOptions {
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
    /// Reasons to doubt them.
    pub warnings: Vec<Warning>,
}

impl AuditReport {
    fn new(mut audit: Audit, labels: &Labels, warnings: Vec<Warning>) -> Self {
        // Two classes are audited as two numbers, but the question is still which class a row has.
        audit.threshold.take_if(|_| matches!(labels, Labels::Classes(_)));
        Self { header: None, audit, warnings }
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
    let prior = kernel.prior(train, queries.as_ref()).map_err(feature_ntk::Error::from)?;
    let audit = Audit::within(&*prior, &numbered, options.ridge, context)?;
    Ok(AuditReport::new(audit, labels, warnings))
}

/// As [`audit`] on a quantum network, with a report that names the method and its samples.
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
    Targets::new(labels, estimator.model())?;
    let estimate = estimator.estimate(stack(train, queries.as_ref())?.as_ref())?;
    let samples = estimate.samples();
    warnings.extend(of_estimate(&estimate, estimator.settings())?);
    let context = estimator.context_beside(&estimate);
    let groups = estimate.clone().into_groups(train.nrows())?;
    let mut audit = if estimate.outputs() == 1 {
        Audit::within(&*groups[0].prior, &numbered, options.ridge, &context)?
    } else {
        let groups = Vec::from_iter(groups.iter().map(|group| (&group.outputs[..], &*group.prior)));
        Audit::of_groups(&groups, &numbered, options.ridge, &context)?
    };
    // A bias, or another output, would hide that a kernel is zero.
    let is_hidden = !estimator.model().is_plain() && estimate.precision()?.is_infinite();
    let is_zero = is_hidden || estimate.outputs() == 1 && is_unseen(&*groups[0].prior, samples)?;
    if is_zero && !estimate.has_unknown_error() {
        let cause = Warning::no_hits(samples);
        return Err(Error::Data(format!("there is no kernel to audit: {cause}")));
    }
    let is_unknown = audit.alignment_stderr.contains(&f64::INFINITY);
    warnings.extend(Warning::about_kernel(
        samples,
        false,
        is_unknown.then_some(gp_mean::Warning::UnseenFeatures),
    ));
    if samples == 1 || estimate.has_unknown_error() {
        audit.alignment_stderr.fill(f64::INFINITY);
        audit.stability_stderr.fill(f64::INFINITY);
    }
    Ok(AuditReport {
        header: Some(Header::of(&estimate)),
        ..AuditReport::new(audit, labels, warnings)
    })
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
    Training::default().with_ridge(options.ridge)?;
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
