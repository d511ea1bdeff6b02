//! What only a circuit adds to a prediction: the verdict on whether real networks follow it.

use qnn_circuit::bound::Breadth;

use super::solved::{Details, Solved};
use crate::regime::signals::Learnt;
use crate::regime::stationary;
use crate::regime::verdict::{Evidence, Unknown};
use crate::{Check, Estimate, Estimator, Regime, Result, Signals, Warning};

/// The circuit behind a kernel.
pub(super) struct CircuitKernel<'a> {
    pub(super) estimator: &'a Estimator,
    pub(super) estimate: &'a Estimate,
    pub(super) breadth: Breadth,
    /// Whether no sample saw the kernel.
    pub(super) is_unseen: bool,
}

impl CircuitKernel<'_> {
    /// Whether the verdict reads the coefficients.
    pub(super) fn needs_coefficients(estimator: &Estimator) -> bool {
        estimator.model().has_bias() || stationary::is_possible(estimator.settings())
    }

    pub(super) fn verdict(
        &self,
        solved: &Solved<'_>,
        details: &Details<'_>,
        has_classes: bool,
        training_loss: f64,
        check: Option<&Check>,
        warnings: &mut Vec<Warning>,
    ) -> Result<(Regime, Signals)> {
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
            match start.instability(signals.angle)? {
                Some(instability) => signals.add_narrow_start(instability, breadth, learnt),
                None => unknown = Some(Unknown::Start),
            }
        }
        let evidence = Evidence { breadth, signals: &signals, labels, has_classes, check, unknown };
        let (regime, warning) = evidence.verdict();
        warnings.extend(warning);
        Ok((regime, signals))
    }

    pub(super) fn is_kernel_unknown(&self) -> bool {
        self.is_unseen || self.estimate.has_unknown_error()
    }
}
