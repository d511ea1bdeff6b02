//! All that a prediction has beyond its mean: errors, the loss, baselines and the verdict.

use super::fits::Fits;
use super::groups::LabelGroup;
use super::judgement::CircuitKernel;
use super::probabilities;
use super::solved::{Details, Solved};
use crate::labels::Targets;
use crate::matrix::row_means;
use crate::regime::check::Checker;
use crate::{
    Describe, LossCurve, Mat, MeanReport, PredictReport, PredictionBound, Regime, Result, Split,
    Warning, baseline,
};

/// The keys that are estimates wherever the loss is one.
const ESTIMATED: [&str; 3] = ["training_loss", "loss", "signals"];

/// A training that was solved with its details.
pub(super) struct Whole<'a> {
    pub(super) split: Split<'a>,
    pub(super) targets: &'a Targets,
    pub(super) solved: &'a Solved<'a>,
    pub(super) details: Details<'a>,
    /// What the baselines call the kernel.
    pub(super) name: &'static str,
    /// A given prior has none.
    pub(super) circuit: Option<CircuitKernel<'a>>,
}

impl<'a> Whole<'a> {
    /// The report that begins as this one of the mean does.
    pub(super) fn report<H: Describe>(&self, mean: MeanReport<H>) -> Result<PredictReport<H>> {
        let Self { split, targets, solved, ref details, name, ref circuit } = *self;
        let (options, training) = (solved.request.options, solved.training);
        let (fits, mut warnings) = (solved.fits()?, mean.warnings);

        let compare =
            |fits| baseline::compare(name, fits, solved.best_ridge, split, targets, &mut warnings);
        let baselines = fits.as_ref().filter(|_| options.baselines).map(compare).transpose()?;
        let checker =
            |of: &CircuitKernel<'a>| Checker::new(of.estimator, split, targets, options.check);
        let checker = circuit.as_ref().map(checker).transpose()?.flatten();
        let run = |(checker, fits): (Checker<'_>, _)| {
            checker.run(fits, &training, details.smallest, solved.mean.as_ref())
        };
        let check = checker.zip(fits.as_ref()).map(run).transpose()?;
        let training_loss = details.loss(&[training.time()])?[0];
        let judge = |of: &CircuitKernel<'_>| {
            let has_classes = targets.classes.is_some();
            of.verdict(solved, details, has_classes, training_loss, check.as_ref(), &mut warnings)
        };
        let (regime, signals) = circuit.as_ref().map(judge).transpose()?.unzip();
        let probabilities = self.probabilities(&mut warnings)?;

        let mut stderr = targets.for_each_reported(details.stderr.as_ref());
        // One sample shows no noise.
        if circuit.as_ref().is_some_and(|of| of.is_kernel_unknown() || of.estimate.samples() == 1) {
            stderr.as_mut().fill(f64::INFINITY);
        }
        let (variance, is_single) =
            (&details.variance, LabelGroup::is_single(solved.request.groups));
        let mut report = PredictReport {
            header: mean.header,
            method: mean.header.method(),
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
            regime: regime.unwrap_or(Regime::Unknown),
            signals,
            check,
            warnings,
            noise: details.noise,
            test_labels: mean.test_labels,
            output_names: mean.output_names,
        };
        let single = fits.as_ref().and_then(Fits::single).zip(circuit.as_ref());
        report.bound =
            single.and_then(|(fit, of)| PredictionBound::new(fit, of.estimate, &report, options));
        Ok(report)
    }

    fn probabilities(&self, warnings: &mut Vec<Warning>) -> Result<Option<Mat<f64>>> {
        if self.targets.classes.is_none() || self.circuit.as_ref().is_some_and(|of| of.is_unseen) {
            return Ok(None);
        }
        let (solved, variance) = (self.solved, self.details.variance.as_ref());
        let (mean, groups, training) =
            (solved.mean.as_ref(), solved.request.groups, solved.training);
        if let Some(levels) = self.targets.levels {
            return Ok(Some(probabilities::of_two_classes(mean, variance, levels.threshold())));
        }
        let estimate = self.circuit.as_ref().map(|of| of.estimate);
        let outputs = probabilities::Outputs { groups, estimate, training, mean, variance };
        outputs.probabilities(solved.request.context, warnings)
    }
}
