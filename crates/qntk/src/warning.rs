use std::fmt;

use qntk_kernel::Prior;
use serde::Serialize;

use crate::wording::count;
use crate::{Estimate, Result};

/// With fewer samples than this, a standard error is itself uncertain by more than 13%.
const FEW_SAMPLES: u64 = 30;

/// A reason to doubt a result. It prints as a sentence that names the way out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Warning {
    kind: &'static str,
    message: String,
}

impl Warning {
    /// A name for scripts: one of [`gp_mean::Warning::kind`], or `no-hits`, `few-samples`,
    /// `unseen-class`, `baseline-skipped`, `dead-parameters`, `singular-kernel`,
    /// `precision-not-reached`, `unknown-error`, `underflow`, `barren-plateau`, `stationary-start`,
    /// `not-lazy`, `labels-out-of-range`, `probabilities-skipped`,
    /// `diverged`, `no-gradient` or `forecast-skipped`. A [`Doubt`](qnn_qasm::Doubt) keeps its own.
    pub fn kind(&self) -> &'static str {
        self.kind
    }

    pub(crate) fn new(kind: &'static str, message: String) -> Self {
        Self { kind, message }
    }

    pub(crate) fn no_hits(samples: u64) -> Self {
        let message = format!(
            "no sample saw a gradient, so the kernel is zero or too small for {samples} samples \
             to resolve; unless inspect finds every parameter dead, take more samples"
        );
        Self::new("no-hits", message)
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
        estimate.has_unknown_error().then(|| Self::new("unknown-error", message))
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
            Self::new("few-samples", message)
        });
        few.into_iter().chain(found.into_iter().map(Self::from)).collect()
    }
}

impl From<gp_mean::Warning> for Warning {
    fn from(warning: gp_mean::Warning) -> Self {
        Self::new(warning.kind(), warning.to_string())
    }
}

impl From<qnn_qasm::Doubt> for Warning {
    fn from(doubt: qnn_qasm::Doubt) -> Self {
        Self::new(doubt.kind, doubt.message)
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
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
