use std::f64::consts::LN_10;

use serde::Serialize;

use super::profile::Profile;
use super::{Candidate, CompareOptions, Decay};
use crate::{Error, Loss, Optimizer, Regime, Result, Ridge, TrainOptions, Warning, WarningKind};

/// Several candidates, ranked.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CompareReport {
    /// What the scores measure.
    pub metric: Metric,
    /// The best comes first, and of equals that with the fewest parameters. Those that were refused come last.
    pub candidates: Vec<CandidateScore>,
    /// Kernel methods on the same folds, if there are labels.
    pub baselines: Vec<BaselineScore>,
    /// How the gradient falls, if there are no labels and the candidates are one ansatz at different sizes.
    pub decay: Option<Decay>,
    /// The number of training rows, or of inputs.
    pub rows: usize,
    /// The number of folds, if there are labels.
    pub folds: Option<usize>,
    /// How the networks were trained, if there are labels.
    pub training: Option<Recipe>,
    /// The seed of the folds.
    pub seed: u64,
    /// The work that was counted, in seconds of one core.
    pub core_seconds: f64,
    /// Reasons to doubt the result. One about a single candidate begins with its name.
    pub warnings: Vec<Warning>,
}

/// What a score measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Metric {
    /// The share of held-out rows whose class one trained network gets right.
    Accuracy,
    /// The root mean square error of one trained network on held-out rows. Less is better.
    Rmse,
    /// The [gradient](CandidateScore::gradient) at the start.
    Gradient,
}

/// Where a score comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// From real networks.
    Trained,
    /// From the kernel.
    Predicted,
}

/// How every candidate is trained.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Recipe {
    /// The optimiser.
    pub optimizer: Optimizer,
    /// The kind of loss.
    pub objective: Loss,
    /// The most steps.
    pub steps: usize,
    /// The learning rate, if one was given.
    pub learning_rate: Option<f64>,
    /// The ridge, unless one was chosen for each candidate.
    pub ridge: Option<f64>,
    /// The rows of each step, unless that is all.
    pub batch: Option<usize>,
}

/// One candidate's row. A figure that is unknown is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CandidateScore {
    /// Its name.
    pub name: String,
    /// Its score on the folds, or its gradient, unless it was refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    /// Why it was refused, if it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The standard error of the score, from the rows and from the starts.
    pub score_stderr: Option<f64>,
    /// Where the score comes from.
    pub basis: Option<Basis>,
    /// The networks that were trained on each fold.
    pub starts: Option<usize>,
    /// Its ridge, as given or as chosen.
    pub ridge: Option<f64>,
    /// Whether a paired comparison cannot tell it from the best. That holds for the best too.
    pub tied_with_best: bool,
    /// The verdict on its prediction for a fold, with the ridge of the training.
    pub regime: Option<Regime>,
    /// The score on the test rows of one network that has learnt from all training rows.
    pub test_score: Option<f64>,
    /// Its standard error.
    pub test_score_stderr: Option<f64>,
    /// The number of qubits.
    pub qubits: Option<usize>,
    /// All its trainable numbers: with those of a readout and a bias, and of each network if there is one for
    /// each output. Without labels, those of the circuit.
    pub parameters: Option<usize>,
    /// See [`Circuit::two_qubit_gates`](crate::Circuit::two_qubit_gates).
    pub two_qubit_gates: Option<usize>,
    /// The mean square derivative at the start, averaged over the circuit's parameters that are not dead.
    pub gradient: Option<f64>,
    /// Its standard error.
    pub gradient_stderr: Option<f64>,
    /// Its logarithm, which also holds one that is too small for a double.
    pub log10_gradient: Option<f64>,
    /// The [shots](crate::InspectReport::shots_per_step) of one step of training at the start.
    pub shots_per_step: Option<f64>,
    /// Its size in the [`Decay`], if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<f64>,
}

/// One kernel method's row. Its ridge is chosen within each fold, and the width of an RBF kernel once for all.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BaselineScore {
    /// `linear` or `rbf` on the rows. Or of an encoding's states: `fidelity`, their squared overlap, or
    /// `projected`, an RBF kernel on the Bloch vectors of their qubits.
    pub kernel: &'static str,
    /// The candidates that have this encoding.
    pub encoding_of: Vec<String>,
    /// As for a candidate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    /// Why it could not be computed, if so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The standard error of the score.
    pub score_stderr: Option<f64>,
    /// Whether a paired comparison cannot tell it from the best candidate.
    pub tied_with_best: bool,
    /// Its score on the test rows.
    pub test_score: Option<f64>,
    /// Its standard error.
    pub test_score_stderr: Option<f64>,
}

impl Recipe {
    pub(super) fn of(options: &CompareOptions) -> Self {
        let TrainOptions { optimizer, loss, steps, learning_rate, ridge, batch, .. } =
            options.training();
        let ridge = if let Ridge::Fixed(ridge) = ridge { Some(ridge) } else { None };
        Self { optimizer, objective: loss, steps, learning_rate, ridge, batch }
    }
}

impl CandidateScore {
    /// What can be read from its circuit.
    pub(super) fn of(candidate: &Candidate) -> Self {
        let model = candidate.estimator().ok().map(crate::Estimator::model);
        Self {
            name: candidate.name.clone(),
            qubits: model.map(crate::Model::qubits),
            parameters: model.map(crate::Model::parameters),
            two_qubit_gates: model.map(|model| model.circuit().two_qubit_gates()),
            ..Self::default()
        }
    }

    /// The row of one that has met an `error`, unless that ends the job.
    pub(super) fn refused(candidate: &Candidate, error: Error) -> Result<Self> {
        match error.is_cancelled() {
            true => Err(error),
            false => Ok(Self { error: Some(error.to_string()), ..Self::of(candidate) }),
        }
    }

    pub(super) fn add_profile(&mut self, profile: &Profile) {
        self.shots_per_step = profile.shots_per_step;
        if let Some(gradient) = profile.gradient {
            let size = gradient.logarithm.exp();
            (self.gradient, self.log10_gradient) = (Some(size), Some(gradient.logarithm / LN_10));
            self.gradient_stderr = Some(size * gradient.relative_error).filter(|it| it.is_finite());
        } else if profile.is_dead {
            (self.gradient, self.gradient_stderr) = (Some(0.0), Some(0.0));
        }
    }

    /// Why it was refused, after its name.
    pub(super) fn reason(&self) -> Option<String> {
        let (error, prefix) = (self.error.as_ref()?, format!("{}: ", self.name));
        Some(format!("{prefix}{}", error.strip_prefix(&prefix).unwrap_or(error)))
    }

    pub(super) fn refusal(&self) -> Option<Warning> {
        Some(Warning::new(WarningKind::CandidateRefused, self.reason()?))
    }
}

impl CompareReport {
    /// The same with the settings that its refusals name in this `spelling`.
    #[must_use]
    pub fn spelled(mut self, spelling: crate::Spelling) -> Self {
        let of_candidates = self.candidates.iter_mut().map(|row| &mut row.error);
        let errors = of_candidates.chain(self.baselines.iter_mut().map(|row| &mut row.error));
        errors.flatten().for_each(|error| *error = spelling.apply(error));
        self
    }
}
