//! The distance from a prediction to networks that are really trained.

use serde::Serialize;

use super::real::{Followed, Networks};
use crate::labels::Score;
use crate::matrix::mean;
use crate::predict::fits::Fits;
use crate::train::ensemble::Ensemble;
use crate::train::finish::Finished;
use crate::{Mat, MatRef, Optimizer, Result, Training};

/// Two accuracies disagree if they differ by more than this, and by more than one row.
const OTHER_ACCURACY: f64 = 0.05;

/// Two rms errors do if they differ by more than this share of the smaller, and by this share of the rms label.
const OTHER_ERROR: f64 = 0.2;
const NOTICEABLE_ERROR: f64 = 0.05;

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
    /// The same for each start by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracies: Option<Vec<f64>>,
    /// The root mean square error of their mean, if the test rows have numbers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rmse: Option<f64>,
    /// The same for each start by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rmses: Option<Vec<f64>>,
    /// Whether a real network scores otherwise than was predicted: on average by over 0.05 in accuracy, or
    /// by over a fifth in the error. If the signals say lazy, their mean must do so too.
    pub disagrees: bool,
    /// What simulated the networks.
    pub simulator: &'static str,
    /// An estimate of the rms error of the simulated outputs. It is 0 if nothing was dropped, and `None`
    /// if it is unknown.
    pub simulation_error: Option<f64>,
    /// The most Pauli words that were kept for those outputs, if any were dropped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub words: Option<usize>,
}

impl Check {
    /// Compares the `networks`, which have `followed` a `training`, with the `predicted` mean. The `fits`
    /// cancel some of the chance, if the kernel was decomposed.
    pub(crate) fn new(
        Networks { split, targets, .. }: Networks<'_>,
        Followed { trainer, schedule, starts, finished }: &Followed<'_>,
        (training, predicted): (Training, MatRef<'_, f64>),
        fits: Option<&Fits<'_>>,
        seems_lazy: bool,
    ) -> Result<Self> {
        let Finished { outputs, accuracy, misjudged } = finished;
        let score = targets.score(Ensemble::new(outputs).mean.as_ref(), split.test_labels)?;
        let scores = targets.scores(outputs, split.test_labels)?;

        let distance = |gaps: Vec<Mat<f64>>| Distance::new(&gaps, targets.rms());
        let plain = distance(outputs.iter().map(|real| real - predicted).collect());
        let pair = |fits: &Fits<'_>| {
            let gap = |(start, real): (usize, &Mat<f64>)| {
                Ok(real - fits.trajectory(trainer.initial_outputs(start)?.as_ref(), &training)?)
            };
            outputs.iter().enumerate().map(gap).collect::<Result<_>>().map(distance)
        };
        let paired = fits.filter(|_| starts.len() > 1).map(pair).transpose()?;
        let best = paired.filter(|paired| paired.noise < plain.noise).unwrap_or(plain);

        // Truncation has erred in the outputs, and has led training astray by about what it misjudged.
        let of_truncation = accuracy.error.map(|error| (error / targets.rms()).hypot(*misjudged));
        let noises = best.noise.zip(of_truncation);

        let expected = targets.score(predicted, split.test_labels)?;
        let differs = |real: &Score| disagree(real, &expected, predicted.nrows(), targets.rms());
        let of_one = Score {
            accuracy: scores.accuracies.as_deref().map(mean),
            rmse: scores.rmses.as_deref().map(mean),
        };
        Ok(Self {
            starts: starts.len(),
            optimizer: schedule.optimizer,
            steps: starts[0].steps(),
            distance: plain.of_mean,
            noise: plain.noise,
            gap: noises.map(|(noise, _)| (best.of_mean.powi(2) - noise.powi(2)).max(0.0).sqrt()),
            gap_noise: noises.map(|(noise, of_truncation)| noise.hypot(of_truncation)),
            training_loss: starts.iter().map(|start| start.loss / starts.len() as f64).sum(),
            // A lazy network scatters about the predicted mean, and the prediction says by how much.
            disagrees: accuracy.error.is_some()
                && differs(&of_one)
                && (!seems_lazy || differs(&score)),
            accuracy: score.accuracy,
            accuracies: scores.accuracies,
            rmse: score.rmse,
            rmses: scores.rmses,
            simulator: trainer.learner.simulator(),
            simulation_error: accuracy.error,
            words: accuracy.words,
        })
    }

    /// The score of each start by itself, if the test rows have labels.
    pub(crate) fn scores(&self) -> Option<&[f64]> {
        self.accuracies.as_deref().or(self.rmses.as_deref())
    }
}

/// For two scores on so many `rows`, with labels of this rms `size`.
fn disagree(a: &Score, b: &Score, rows: usize, size: f64) -> bool {
    let in_accuracy = |(a, b): (f64, f64)| {
        (a - b).abs() > OTHER_ACCURACY && ((a - b).abs() * rows as f64).round() > 1.0
    };
    let in_error =
        |(a, b): (f64, f64)| (a - b).abs() > (OTHER_ERROR * a.min(b)).max(NOTICEABLE_ERROR * size);
    a.accuracy.zip(b.accuracy).is_some_and(in_accuracy) || a.rmse.zip(b.rmse).is_some_and(in_error)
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
