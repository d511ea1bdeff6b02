//! What only a circuit adds to a prediction: the verdict on whether real networks follow it.

use qnn_circuit::bound::Breadth;

use super::fits::Fits;
use super::solved::{Details, Solved};
use crate::labels::Targets;
use crate::matrix::mean;
use crate::regime::budget::Budget;
use crate::regime::real::{Flow, Followed, Networks, Outcome};
use crate::regime::signals::Learnt;
use crate::regime::stationary;
use crate::regime::verdict::{Evidence, Unknown};
use crate::wording::value;
use crate::{Check, Estimate, Estimator, Regime, Result, Signals, Split, Warning, WarningKind};

/// A check that nobody asked for can only make the verdict worse, and only from so many starts on. Fewer
/// say too little of their own noise.
const OVERRULING_STARTS: usize = 4;

/// The circuit behind a kernel.
pub(super) struct CircuitKernel<'a> {
    pub(super) estimator: &'a Estimator,
    pub(super) estimate: &'a Estimate,
    pub(super) breadth: Breadth,
    /// Whether no sample saw the kernel.
    pub(super) is_unseen: bool,
    /// The predictions of the job, which share the budget of a check.
    pub(super) predictions: usize,
    /// That of the start, if an earlier fit has measured it.
    pub(super) instability: Option<f64>,
}

/// Whether real networks follow a prediction.
pub(super) struct Judgement {
    pub(super) regime: Regime,
    pub(super) signals: Signals,
    /// The reasons for a verdict that is not lazy.
    pub(super) doubt: Option<String>,
    pub(super) outcome: Outcome<Check>,
    pub(super) flow: Flow,
}

impl Judgement {
    /// There is none if it is lazy, and any real networks score as was predicted.
    pub(super) fn warning(&self) -> Option<Warning> {
        let Outcome { found, unchecked } = &self.outcome;
        let other_score = found.as_ref().filter(|check| check.disagrees).and_then(|check| {
            let kind = if check.accuracies.is_some() { "accuracy" } else { "rms error" };
            Some(format!("Their {kind} is {} on average. ", value(mean(check.scores()?))))
        });
        let (kind, doubt) = match (&self.doubt, &other_score) {
            (Some(doubt), _) => (WarningKind::NotLazy, doubt.as_str()),
            (None, Some(_)) => (
                WarningKind::OtherScore,
                "real networks come near this prediction, but have another score, which turns on small differences",
            ),
            (None, None) => return None,
        };
        let next = match (found, unchecked) {
            (Some(_), _) => "The job `train`, given the same ridge, gives the real networks".into(),
            (None, Some(unchecked)) => format!("None was trained: {unchecked}"),
            (None, None) => "To compare with real networks, pass the setting `check = 8`".into(),
        };
        Some(Warning::new(kind, format!("{doubt}. {}{next}", other_score.unwrap_or_default())))
    }
}

impl CircuitKernel<'_> {
    /// Whether the verdict reads the coefficients.
    pub(super) fn needs_coefficients(estimator: &Estimator) -> bool {
        estimator.model().has_bias() || stationary::is_possible(estimator.settings())
    }

    /// The signals, and what they lack.
    fn signals(
        &self,
        solved: &Solved<'_>,
        details: &Details<'_>,
        training_loss: f64,
    ) -> Result<(Signals, Option<Unknown>)> {
        let (labels, breadth) = (solved.request.labels, &self.breadth);
        let (before, coefficients) = (solved.initial_mean(), solved.coefficients());
        let biases = coefficients.as_ref().map(|all| all.get(labels.nrows().., ..));
        let (on_training_rows, before) = before.split_at_row(labels.nrows());
        let learnt = Learnt {
            effort: details.effort(biases),
            labels,
            training_loss,
            initial_on_training_rows: on_training_rows,
            before,
            after: solved.mean.as_ref(),
        };
        let mut signals = Signals::new(breadth, learnt);
        let mut unknown = self.is_kernel_unknown().then_some(Unknown::Kernel);
        // This takes a second kernel, so it is left out where it could not change the verdict.
        let seems_lazy = unknown.is_none() && Evidence::expects_lazy(breadth, &signals);
        if seems_lazy && stationary::is_possible(self.estimator.settings()) {
            let coefficients = coefficients.as_ref().expect("such a start asks for them");
            let pull = details.pull(coefficients.get(..labels.nrows(), ..), &solved.training);
            let start = stationary::Start {
                estimator: self.estimator,
                breadth,
                train: solved.request.train,
                groups: solved.request.groups,
                pull: pull.as_ref(),
                context: solved.request.context,
            };
            match self
                .instability
                .map_or_else(|| start.instability(signals.angle), |known| Ok(Some(known)))?
            {
                Some(instability) => signals.add_narrow_start(instability, breadth, learnt),
                None => unknown = Some(Unknown::Start),
            }
        }
        Ok((signals, unknown))
    }

    /// The verdict on a prediction, with any check by real networks.
    pub(super) fn judge(
        &self,
        (split, targets): (Split<'_>, &Targets),
        solved: &Solved<'_>,
        details: &Details<'_>,
        fits: Option<&Fits<'_>>,
        training_loss: f64,
    ) -> Result<Judgement> {
        let (signals, unknown) = self.signals(solved, details, training_loss)?;
        let (labels, has_classes) = (solved.request.labels, targets.classes.is_some());
        let evidence = Evidence {
            breadth: &self.breadth,
            signals: &signals,
            labels,
            has_classes,
            check: None,
            unknown,
        };
        let unaided = evidence.verdict();
        let expected = unaided.0;

        let (wanted, training) = (solved.request.options.check, solved.training);
        let flow = Flow { training, fastest: details.largest, slowest: details.smallest };
        let estimator = &self.estimator.clone().with_context(solved.request.context.clone());
        let networks = Networks { estimator, split, targets, rows_of: None };
        let compare = |followed: &Followed<'_>| {
            Check::new(
                networks,
                followed,
                (training, solved.mean.as_ref()),
                fits,
                expected == Regime::Lazy,
            )
        };
        let outcome =
            networks.follow(wanted, Budget::new(expected, self.predictions), flow, compare)?;
        let measured = Evidence { check: outcome.found.as_ref(), ..evidence }.verdict();
        let has_enough =
            outcome.found.as_ref().is_some_and(|check| check.starts >= OVERRULING_STARTS);
        let overrules = wanted.is_demanded() || has_enough && measured.0 >= expected;
        let (regime, doubt) = if overrules { measured } else { unaided };
        Ok(Judgement { regime, signals, doubt, outcome, flow })
    }

    pub(super) fn is_kernel_unknown(&self) -> bool {
        self.is_unseen || self.estimate.has_unknown_error()
    }
}
