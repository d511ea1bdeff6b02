//! The distance from a prediction to networks that are really trained.

use qnn_sim::Accuracy;
use qnn_train::Learner;
use serde::Serialize;

use crate::labels::Targets;
use crate::predict::fits::Fits;
use crate::train::trainer::{Ensemble, Finished, Schedule, Trained, Trainer};
use crate::{Error, Estimator, Loss, Mat, MatRef, Optimizer, Result, Split, Training};

/// Gradient flow is followed in at least this many steps, which err by 1% at most.
const LEAST_STEPS: f64 = 30.0;

/// And in at most this many.
const MOST_STEPS: f64 = 1e5;

/// The steps of L-BFGS that stand for training to convergence.
const CONVERGENCE_STEPS: usize = 300;

/// After this many lifetimes of its slowest mode, a linearised network has converged.
const LIFETIMES: f64 = 10.0;

/// A verdict turns on gaps of a tenth and more, so truncated outputs need be no finer than this.
const SIMULATION_PRECISION: f64 = 0.03;

/// Real training beside a prediction. Each distance is a root mean square over the test rows and
/// outputs, divided by that of the training labels.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// How many networks were trained for each output.
    pub starts: usize,
    /// Gradient descent for a finite time, and L-BFGS for training to convergence.
    pub optimizer: Optimizer,
    /// The steps that it took.
    pub steps: usize,
    /// From the predicted mean to the mean of the real networks.
    pub distance: f64,
    /// The distance that chance alone would give so few starts. One start leaves it unknown.
    pub noise: Option<f64>,
    /// An estimate of the distance that endless starts would give, from two starts or more.
    ///
    /// Each network is compared with the linearised one from the same start, where that cancels
    /// some of the chance. What is left of the chance is then taken off.
    pub gap: Option<f64>,
    /// The uncertainty of `gap`, with that of any truncation. If that is unknown, so are both.
    pub gap_noise: Option<f64>,
    /// The loss of the real networks, averaged over the starts.
    pub training_loss: f64,
    /// The accuracy of their mean, if the test rows have classes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<f64>,
    /// The root mean square error of their mean, if the test rows have numbers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rmse: Option<f64>,
    /// What simulated the networks.
    pub simulator: &'static str,
    /// An estimate of the rms error of the simulated outputs. It is 0 if nothing was dropped, and `None`
    /// if it is unknown.
    pub simulation_error: Option<f64>,
    /// The most Pauli words that were kept for those outputs, if any were dropped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub words: Option<usize>,
}

/// The real networks of a check, before they are trained.
#[derive(Debug)]
pub(crate) struct Checker<'a> {
    trainer: Trainer<'a>,
    split: Split<'a>,
    targets: &'a Targets,
}

impl<'a> Checker<'a> {
    /// There is none for no `starts`. All that can be refused before the kernel is known is refused
    /// here.
    pub(crate) fn new(
        estimator: &'a Estimator,
        split: Split<'a>,
        targets: &'a Targets,
        starts: usize,
    ) -> Result<Option<Self>> {
        if starts == 0 {
            return Ok(None);
        }
        let refuse = |cause: &str| Error::Training(format!("the setting `check` {cause}"));
        if split.test.nrows() == 0 {
            return Err(refuse("compares outputs on test rows, and there are none; give some"));
        }
        if targets.rms() == 0.0 {
            return Err(refuse("measures against the size of the labels, and all are zero"));
        }
        let (settings, inputs) = (estimator.settings(), split.inputs()?);
        let (mut resources, outputs) =
            (settings.resources(estimator.context())?, targets.matrix.ncols());
        resources.precision = SIMULATION_PRECISION;
        let learner = Learner::new(
            estimator.model(),
            inputs.as_ref(),
            outputs,
            settings.simulator,
            &resources,
        )?;
        let trainer = Trainer::new(estimator, learner, split, targets, Loss::Square, starts)?;
        match trainer.initial_accuracy() {
            Ok(Accuracy { error: None, words: Some(words), width, .. })
            | Err(Error::Simulator(qnn_sim::Error::OutOfReach { width, words, .. })) => {
                Err(refuse(&format!(
                    "cannot follow this network: Pauli propagation holds {width} qubits at a time, and its \
                     outputs have not settled at {words} words; allow more with the setting `words`, or \
                     leave it out, as the verdict needs no check"
                )))
            }
            other => other.map(|_| Some(Self { trainer, split, targets })),
        }
    }

    /// `slowest` is the least eigenvalue of the kernel that is not zero.
    pub(crate) fn run(
        mut self,
        fit: &Fits<'_>,
        training: &Training,
        slowest: f64,
        predicted: MatRef<'_, f64>,
    ) -> Result<Check> {
        self.trainer.ridge = training.ridge();
        let (schedule, mut starts) = self.train(training, slowest)?;
        let Finished { outputs, accuracy, misjudged } = self.trainer.finish(&mut starts)?;
        let real = Ensemble::new(&outputs).mean;
        let score = self.targets.score(real.as_ref(), self.split.test_labels)?;

        let plain: Vec<Mat<f64>> = outputs.iter().map(|real| real - predicted).collect();
        let pair = |(start, real): (usize, &Mat<f64>)| {
            Ok(real - fit.trajectory(self.trainer.initial_outputs(start)?.as_ref(), training)?)
        };
        let paired = outputs.iter().enumerate().map(pair).collect::<Result<Vec<_>>>()?;
        let [plain, paired] = [plain, paired].map(|gaps| Distance::new(&gaps, self.targets.rms()));
        let best = if paired.noise < plain.noise { paired } else { plain };

        // Truncation has erred in the outputs, and has led training astray by about what it misjudged.
        let of_truncation =
            accuracy.error.map(|error| (error / self.targets.rms()).hypot(misjudged));
        let noises = best.noise.zip(of_truncation);

        let last = starts[0].losses.len() - 1;
        let share_of_loss = |start: &Trained| start.losses[last] / starts.len() as f64;
        Ok(Check {
            starts: starts.len(),
            optimizer: schedule.optimizer,
            steps: last,
            distance: plain.of_mean,
            noise: plain.noise,
            gap: noises.map(|(noise, _)| (best.of_mean.powi(2) - noise.powi(2)).max(0.0).sqrt()),
            gap_noise: noises.map(|(noise, of_truncation)| noise.hypot(of_truncation)),
            training_loss: starts.iter().map(share_of_loss).sum(),
            accuracy: score.accuracy,
            rmse: score.rmse,
            simulator: self.trainer.learner().simulator(),
            simulation_error: accuracy.error,
            words: accuracy.words,
        })
    }

    /// Follows the gradient flow of the prediction.
    fn train(&self, training: &Training, slowest: f64) -> Result<(Schedule, Vec<Trained>)> {
        let flow = training.time() * training.learning_rate();
        let steps = if flow.is_finite() { (flow / self.trainer.safe_rate()?).ceil() } else { flow };
        let has_converged = flow * (slowest + training.ridge()) >= LIFETIMES;
        if flow.is_infinite() || has_converged && steps > CONVERGENCE_STEPS as f64 {
            let schedule =
                Schedule { optimizer: Optimizer::Lbfgs, steps: CONVERGENCE_STEPS, rate: 0.0 };
            return Ok((schedule, self.trainer.run(schedule)?));
        }
        let schedule = |steps: f64| {
            let schedule =
                Schedule { optimizer: Optimizer::Gd, steps: steps as usize, rate: flow / steps };
            (steps <= MOST_STEPS).then_some(schedule)
        };
        // The kernel may grow on the way, and then needs shorter steps than at the start.
        let finer = |unstable: Schedule| schedule(2.0 * unstable.steps as f64);
        let run = schedule(steps.max(LEAST_STEPS))
            .map(|first| self.trainer.run_until_stable(first, finer));
        let is_stable =
            |(_, starts): &(Schedule, Vec<Trained>)| !starts.iter().any(|start| start.has_diverged);
        run.transpose()?.filter(is_stable).ok_or_else(|| {
            Error::Training(format!(
                "the setting `check` would need more than {MOST_STEPS} steps to follow this time; \
                 take a shorter one, or an infinite one with a ridge"
            ))
        })
    }
}

/// The size of a mean of differences, one for each start, in units of the labels.
#[derive(Clone, Copy)]
struct Distance {
    of_mean: f64,
    /// The standard error of that mean.
    noise: Option<f64>,
}

impl Distance {
    fn new(differences: &[Mat<f64>], unit: f64) -> Self {
        let Ensemble { mean, variance } = Ensemble::new(differences);
        let noise = variance.map(|variance| {
            (variance.iter().sum::<f64>() / (variance.len() * differences.len()) as f64).sqrt()
                / unit
        });
        Self { of_mean: crate::matrix::rms(mean.as_ref()) / unit, noise }
    }
}
