use qnn_sim::Accuracy;
use qntk_kernel::Prior;
use serde::Serialize;

use crate::wording::{count, percent, power_of_ten, rough};
use crate::{Estimate, Result, Settings};

/// With fewer samples than this, a standard error is itself uncertain by more than 13%.
const FEW_SAMPLES: u64 = 30;

/// From this relative error on, a kernel lies within two standard errors of zero.
const RESOLVED: f64 = 0.5;

/// A reason to doubt a result. It prints as a sentence that names the way out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, derive_more::Display)]
#[display("{message}")]
pub struct Warning {
    kind: WarningKind,
    message: String,
}

/// What a [`Warning`] is about. In JSON it is its [name](Self::name).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, strum::IntoStaticStr)]
#[serde(into = "&'static str")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum WarningKind {
    /// One that reading the model has found.
    #[strum(transparent)]
    Model(qnn_qasm::WarningKind),
    /// One that the solve has found.
    #[strum(transparent)]
    Solve(gp_mean::WarningKind),
    /// No sample saw a gradient.
    NoHits,
    /// There are too few samples for good standard errors.
    FewSamples,
    /// The budget ended first.
    PrecisionNotReached,
    /// The kernel keeps only a random part of its features, and that makes its error larger than was asked for.
    ThinnedFeatures,
    /// Rare draws carry the kernel, and too few have come.
    UnknownError,
    /// The kernel is too small for a double.
    Underflow,
    /// Its rank is below its rows.
    SingularKernel,
    /// Some parameters never move the output.
    DeadParameters,
    /// All gradients are too small to train.
    BarrenPlateau,
    /// The gradient vanishes at this start, but not at others.
    StationaryStart,
    /// Real networks may not follow the prediction.
    NotLazy,
    /// They follow it, but those that were trained have another score.
    OtherScore,
    /// No output of the network comes near some labels.
    LabelsOutOfRange,
    /// A class of the test rows has no training row.
    UnseenClass,
    /// A simulation dropped Pauli words, and that may matter.
    Truncated,
    /// Training was unstable.
    Diverged,
    /// Training has ended where the way down leaves the domain of an angle.
    DomainEdge,
    /// Training was stopped before its end.
    Interrupted,
    /// Training did not change the loss.
    NoGradient,
    /// The RBF baseline would be too large.
    BaselineSkipped,
    /// The class probabilities would not fit in memory.
    ProbabilitiesSkipped,
    /// There is no prediction beside the training.
    ForecastSkipped,
    /// There is no verdict beside the audit.
    VerdictSkipped,
    /// A candidate of a comparison has no score.
    CandidateRefused,
    /// One lacks a start, or a figure beside its score.
    FigureSkipped,
}

impl WarningKind {
    /// Its name for scripts, such as `not-lazy`.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Warning {
    /// Its kind.
    pub fn kind(&self) -> WarningKind {
        self.kind
    }

    pub(crate) fn new(kind: WarningKind, message: String) -> Self {
        Self { kind, message }
    }

    /// The same about the candidate of this `name`.
    #[must_use]
    pub fn about(&self, name: &str) -> Self {
        Self::new(self.kind, format!("{name}: {}", self.message))
    }

    pub(crate) fn no_hits(samples: u64) -> Self {
        let message = format!(
            "no sample saw a gradient, so the kernel is zero or too small for {samples} samples \
             to resolve; unless inspect finds every parameter dead, take more samples"
        );
        Self::new(WarningKind::NoHits, message)
    }

    /// The warning that a truncated simulation has missed its precision, if it has.
    pub(crate) fn imprecise_simulation(accuracy: Accuracy) -> Option<Self> {
        let words = accuracy.words.filter(|_| !accuracy.is_precise)?;
        let outcome = match accuracy.error {
            Some(error) => {
                format!("that misses the precision: the outputs err by about {}", rough(error))
            }
            None => "the outputs have not settled, so their error is unknown".into(),
        };
        let (words, width) = (count(words, "word"), count(accuracy.width, "qubit"));
        let message = format!(
            "Pauli propagation kept only {words} on {width} at a time, and {outcome}; allow more with \
             the setting `words` and the setting `memory`, or use fewer layers"
        );
        Some(Self::new(WarningKind::Truncated, message))
    }

    /// Adds a bias to the ways out, if this warning is about labels that cannot be fitted.
    pub(crate) fn suggest_bias(&mut self) {
        if self.kind == WarningKind::Solve(gp_mean::WarningKind::UnfittableLabels) {
            self.message += ", and so can the setting `bias` if their mean is far from 0";
        }
    }

    /// The warning that an estimate [has an unknown error](Estimate::has_unknown_error), if it has.
    pub(crate) fn unknown_error(estimate: &Estimate) -> Option<Self> {
        let message = format!(
            "the errors of some rows are unknown, and their kernel may be far too small: rare draws \
             of the parameters carry it, and {} met too few of those; take many more samples, or \
             give the setting `precision` instead. If an angle saturates, as tanh does, scale its \
             inputs down or narrow the setting `init`",
            count(estimate.samples(), "sample")
        );
        estimate.has_unknown_error().then(|| Self::new(WarningKind::UnknownError, message))
    }

    /// The warnings about a kernel from so many `samples`, with those that were `found` in it.
    pub(crate) fn about_kernel(
        samples: u64,
        is_zero: bool,
        found: impl IntoIterator<Item = gp_mean::Warning>,
    ) -> Vec<Self> {
        if samples > 0 && is_zero {
            // What was found in such a kernel says nothing about the true one.
            return vec![Self::no_hits(samples)];
        }
        let few = (1..FEW_SAMPLES).contains(&samples).then(|| {
            let message = match samples {
                1 => "the standard errors are unknown, as one sample shows no noise; take more"
                    .into(),
                _ => format!(
                    "standard errors from fewer than {FEW_SAMPLES} samples are rough, and this run \
                 has {samples}; take more"
                ),
            };
            Self::new(WarningKind::FewSamples, message)
        });
        few.into_iter().chain(found.into_iter().map(Self::from)).collect()
    }
}

impl From<gp_mean::Warning> for Warning {
    fn from(warning: gp_mean::Warning) -> Self {
        Self::new(WarningKind::Solve(warning.kind()), warning.to_string())
    }
}

impl From<qnn_qasm::Warning> for Warning {
    fn from(warning: qnn_qasm::Warning) -> Self {
        Self::new(WarningKind::Model(warning.kind), warning.message)
    }
}

/// Warnings that an estimate has an unknown error, has missed the aim of its `settings`, or underflows.
pub(crate) fn of_estimate(estimate: &Estimate, settings: &Settings) -> Result<Vec<Warning>> {
    let mut warnings = Vec::from_iter(Warning::unknown_error(estimate));
    // No budget would resolve an underflow whose size is not known.
    let is_lost = estimate.underflow().is_some() && estimate.precision()?.is_infinite();
    let thinned_to = estimate.thinned_to().filter(|_| !estimate.has_unknown_error());
    if let Some(features) = thinned_to {
        let reached = estimate.precision()?;
        let message = format!(
            "the kernel was thinned to {} at random, and its error is {} with that; to keep more, \
             raise the setting `max_features`",
            count(features, "feature"),
            percent(reached)
        );
        let is_coarse = reached > settings.aim().unwrap_or(0.0);
        warnings.extend(is_coarse.then(|| Warning::new(WarningKind::ThinnedFeatures, message)));
    } else if let Some(aim) = settings.aim().filter(|_| !is_lost) {
        let (reached, samples) = (estimate.precision()?, estimate.samples() as f64);
        let state = match reached {
            _ if estimate.has_unknown_error() => "the kernel's error is unknown".into(),
            RESOLVED.. => "the kernel is below resolution".into(),
            _ => format!("the kernel's error is {}", percent(reached)),
        };
        let advice = match samples * (reached / aim).powi(2) {
            needed if needed > 0.0 && reached < RESOLVED => format!(
                "ask for about {} samples by the method `{}`",
                rough(needed),
                estimate.method()
            ),
            _ if estimate.has_unknown_error() => {
                format!("ask for far more than {} samples", rough(samples))
            }
            _ => estimate.method_to_go_on().map_or("use fewer layers".into(), |method| {
                format!("ask for many samples by the method `{method}`")
            }),
        };
        let message = format!(
            "the budget ended before the precision {aim} was reached, and {state}; to go on, {advice}"
        );
        warnings.extend(
            (reached > aim).then(|| Warning::new(WarningKind::PrecisionNotReached, message)),
        );
    }
    warnings.extend(estimate.underflow().map(|size| {
        let (bound, advice) = match is_lost {
            true => ("at most", "use less noise or fewer gates"),
            false => ("about", "`inspect` gives the logarithms of the gradient variances"),
        };
        let message = format!(
            "the kernel is {bound} {}, too small for floating-point numbers, and reads as zero or \
             with few digits; {advice}",
            power_of_ten(size)
        );
        Warning::new(WarningKind::Underflow, message)
    }));
    Ok(warnings)
}

/// Whether the kernel on the training rows was sampled, and none of its `samples` saw anything.
pub(crate) fn is_unseen(prior: &dyn Prior, samples: u64) -> Result<bool> {
    Ok(samples > 0 && prior.features().is_none() && prior.train()?.norm_max() == 0.0)
}

/// The first few names, and how many more there are.
pub(crate) fn some_of(names: &[&str]) -> String {
    const SHOWN: usize = 5;
    match names.split_at_checked(SHOWN) {
        Some((shown, rest)) if !rest.is_empty() => {
            format!("{} and {} more", shown.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}
