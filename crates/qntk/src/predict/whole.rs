//! All that a prediction has beyond its mean: errors, the loss, baselines and the verdict.

use super::fits::Fits;
use super::groups::LabelGroup;
use super::judgement::{CircuitKernel, Judgement};
use super::probabilities;
use super::solved::{Details, Solved};
use crate::labels::Targets;
use crate::matrix::row_means;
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

impl Whole<'_> {
    /// The report that begins as this one of the mean does.
    pub(super) fn report<H: Describe>(&self, mean: MeanReport<H>) -> Result<PredictReport<H>> {
        let Self { split, targets, solved, ref details, name, ref circuit } = *self;
        let (options, training) = (solved.request.options, solved.training);
        let (fits, mut warnings) = (solved.fits()?, mean.warnings);

        let own = baseline::Own {
            name,
            groups: solved.request.groups,
            fits: fits.as_ref(),
            chosen: solved.best_ridge,
            mean: Some(solved.mean.as_ref()).filter(|_| training.time().is_infinite()),
        };
        let compare =
            || baseline::compare(own, split, targets, solved.request.context, &mut warnings);
        let baselines = options.baselines.then(compare).transpose()?;
        let training_loss = details.loss(&[training.time()])?[0];
        let judge = |of: &CircuitKernel<'_>| {
            of.judge((split, targets), solved, details, fits.as_ref(), training_loss)
        };
        let judgement = circuit.as_ref().map(judge).transpose()?;
        warnings.extend(judgement.iter().filter_map(Judgement::warning));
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
            regime: judgement.as_ref().map_or(Regime::Unknown, |it| it.regime),
            signals: judgement.as_ref().map(|it| it.signals),
            check: judgement.as_ref().and_then(|it| it.outcome.found.clone()),
            unchecked: judgement.as_ref().and_then(|it| it.outcome.unchecked.clone()),
            flow: judgement.as_ref().map(|it| it.flow),
            doubt: judgement.and_then(|it| it.doubt),
            warnings,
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
        let outputs = probabilities::Outputs {
            groups,
            estimate,
            training,
            earlier: solved.request.earlier,
            mean,
            variance,
        };
        outputs.probabilities(solved.request.context, warnings)
    }
}
