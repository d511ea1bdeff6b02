//! All that a prediction has beyond its mean: errors, the loss, baselines and the verdict.

use qnn_circuit::bound::Breadth;

use super::fits::Fits;
use super::groups::Group;
use super::probabilities;
use super::solved::{Details, Solved};
use crate::labels::Targets;
use crate::matrix::row_means;
use crate::regime::check::Checker;
use crate::regime::signals::Learnt;
use crate::regime::stationary;
use crate::regime::verdict::{Evidence, Unknown};
use crate::{
    Check, Estimate, Estimator, LossCurve, Mat, MeanReport, PredictReport, PredictionBound, Regime,
    Result, Signals, Split, Warning, baseline,
};

/// The keys that are estimates wherever the loss is one.
const ESTIMATED: [&str; 3] = ["training_loss", "loss", "signals"];

/// A training that was solved with its details.
pub(super) struct Whole<'a> {
    pub(super) estimator: &'a Estimator,
    pub(super) estimate: &'a Estimate,
    pub(super) split: Split<'a>,
    pub(super) targets: &'a Targets,
    pub(super) solved: &'a Solved<'a>,
    pub(super) details: Details<'a>,
    pub(super) breadth: &'a Breadth,
    /// Whether no sample saw the kernel.
    pub(super) is_unseen: bool,
}

impl Whole<'_> {
    /// Whether the verdict reads the coefficients.
    pub(super) fn needs_coefficients(estimator: &Estimator) -> bool {
        estimator.model().has_bias() || stationary::is_possible(estimator.settings())
    }

    /// The report that begins as this one of the mean does.
    pub(super) fn report(&self, mean: MeanReport) -> Result<PredictReport> {
        let Self { split, targets, solved, ref details, .. } = *self;
        let (options, training) = (solved.request.options, solved.training);
        let (fits, mut warnings) = (solved.fits()?, mean.warnings);

        let compare =
            |fits| baseline::compare(fits, solved.best_ridge, split, targets, &mut warnings);
        let baselines = fits.as_ref().filter(|_| options.baselines).map(compare).transpose()?;
        let checker = Checker::new(self.estimator, split, targets, options.check)?;
        let run = |(checker, fits): (Checker<'_>, _)| {
            checker.run(fits, &training, details.smallest, solved.mean.as_ref())
        };
        let check = checker.zip(fits.as_ref()).map(run).transpose()?;
        let training_loss = details.loss(&[training.time()])?[0];
        let (regime, signals) = self.verdict(training_loss, check.as_ref(), &mut warnings)?;
        let probabilities = self.probabilities(&mut warnings)?;

        let mut stderr = targets.for_each_reported(details.stderr.as_ref());
        // One sample shows no noise.
        if self.is_kernel_unknown() || mean.samples == 1 {
            stderr.as_mut().fill(f64::INFINITY);
        }
        let (variance, is_single) = (&details.variance, Group::is_single(solved.request.groups));
        let mut report = PredictReport {
            method: mean.method,
            class: mean.class,
            samples: mean.samples,
            seed: mean.seed,
            qubits: mean.qubits,
            parameters: mean.parameters,
            train_rows: mean.train_rows,
            rank: details.rank,
            solver: mean.solver.expect("details come from a solver"),
            estimated: if details.loss_stderr().is_some() { &ESTIMATED } else { &[] },
            ridge: mean.ridge,
            time: mean.time,
            learning_rate: mean.learning_rate,
            max_learning_rate: Some(2.0 / (details.largest + training.ridge()))
                .filter(|rate| rate.is_finite()),
            mean: mean.mean,
            stderr,
            variance: row_means(if is_single { variance.subcols(0, 1) } else { variance.as_ref() }),
            output_variance: (!is_single).then(|| variance.clone()),
            probabilities,
            classes: mean.classes,
            predicted: mean.predicted,
            accuracy: mean.accuracy,
            rmse: mean.rmse,
            training_loss,
            training_loss_stderr: details.loss_stderr(),
            loss: LossCurve::new(details, &training)?,
            leave_one_out_error: mean.leave_one_out_error,
            baselines,
            guarantee: mean.guarantee,
            bound: None,
            regime,
            signals,
            check,
            warnings,
            noise: details.noise,
            test_labels: mean.test_labels,
            output_names: mean.output_names,
        };
        let (single, range) = (fits.as_ref().and_then(Fits::single), self.estimate.scale().range());
        report.bound = single.and_then(|fit| PredictionBound::new(fit, range, &report, options));
        Ok(report)
    }

    fn verdict(
        &self,
        training_loss: f64,
        check: Option<&Check>,
        warnings: &mut Vec<Warning>,
    ) -> Result<(Regime, Signals)> {
        let (solved, labels, breadth) = (self.solved, self.targets.matrix.as_ref(), self.breadth);
        let (before, coefficients) = (solved.initial_mean(), solved.coefficients());
        let biases = coefficients.as_ref().map(|all| all.get(labels.nrows().., ..));
        let (on_training_rows, before) = before.split_at_row(labels.nrows());
        let learnt = Learnt {
            effort: self.details.effort(biases),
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
            let pull = self.details.pull(coefficients.get(..labels.nrows(), ..), &solved.training);
            let start = stationary::Start {
                estimator: self.estimator,
                breadth,
                train: self.split.train,
                groups: solved.request.groups,
                pull: pull.as_ref(),
                context: solved.request.context,
            };
            match start.instability(signals.angle)? {
                Some(instability) => signals.add_narrow_start(instability, breadth, learnt),
                None => unknown = Some(Unknown::Start),
            }
        }
        let evidence = Evidence { breadth, signals: &signals, labels, check, unknown };
        let (regime, doubt) = evidence.verdict();
        warnings.extend(doubt);
        Ok((regime, signals))
    }

    fn is_kernel_unknown(&self) -> bool {
        self.is_unseen || self.estimate.has_unknown_error()
    }

    fn probabilities(&self, warnings: &mut Vec<Warning>) -> Result<Option<Mat<f64>>> {
        if self.targets.classes.is_none() || self.is_unseen {
            return Ok(None);
        }
        let (solved, variance) = (self.solved, self.details.variance.as_ref());
        let (mean, groups, training) =
            (solved.mean.as_ref(), solved.request.groups, solved.training);
        if let Some(levels) = self.targets.levels {
            return Ok(Some(probabilities::of_two_classes(mean, variance, levels.threshold())));
        }
        let outputs =
            probabilities::Outputs { groups, estimate: self.estimate, training, mean, variance };
        outputs.probabilities(solved.request.context, warnings)
    }
}
