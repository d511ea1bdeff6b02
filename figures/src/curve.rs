//! Accuracies against the number of training rows, over trials.

use anyhow::Result;
use feature_ntk::qntk_kernel::Blocks;
use feature_ntk::{Interpolator, Kernel, MatRef};

use crate::task::Trial;

/// The paper's numbers of training rows.
pub(crate) const STEPS: [usize; 7] = [10, 20, 50, 100, 200, 500, 1000];

/// The accuracies of one trained model.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Score {
    pub(crate) rows: usize,
    pub(crate) test: f64,
    pub(crate) attack: f64,
}

impl Score {
    /// From the outputs, on all the probes, of a model trained on the first `rows`.
    pub(crate) fn new(trial: &Trial, rows: usize, outputs: MatRef<'_, f64>) -> Result<Self> {
        let (queries, tests) = outputs.split_at_row(trial.train().nrows());
        let attack = trial.train_labels(rows).accuracy(queries.subrows(0, rows))?;
        Ok(Self { rows, test: trial.test_labels().accuracy(tests)?, attack })
    }
}

/// The mean and the standard deviation over trials.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spread {
    pub(crate) mean: f64,
    pub(crate) deviation: f64,
}

impl Spread {
    pub(crate) fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        let count = values.clone().count() as f64;
        let mean = values.clone().sum::<f64>() / count;
        let squares: f64 = values.map(|value| (value - mean).powi(2)).sum();
        Self { mean, deviation: (squares / (count - 1.0)).sqrt() }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Point {
    pub(crate) rows: usize,
    pub(crate) test: Spread,
    pub(crate) attack: Spread,
}

#[derive(Clone, Debug)]
pub(crate) struct Curve {
    pub(crate) name: String,
    pub(crate) trials: usize,
    pub(crate) points: Vec<Point>,
}

impl Curve {
    /// Runs a trial for each seed. All must score the same numbers of rows.
    pub(crate) fn measure(
        name: impl Into<String>,
        seeds: &[u64],
        trial: impl Fn(u64) -> Result<Vec<Score>>,
    ) -> Result<Self> {
        let trials = seeds.iter().copied().map(trial).collect::<Result<Vec<_>>>()?;
        let point = |(step, first): (usize, &Score)| Point {
            rows: first.rows,
            test: Spread::of(trials.iter().map(|scores| scores[step].test)),
            attack: Spread::of(trials.iter().map(|scores| scores[step].attack)),
        };
        let points = trials[0].iter().enumerate().map(point).collect();
        Ok(Self { name: name.into(), trials: trials.len(), points })
    }
}

/// The scores of the interpolator at each step that the trial has the rows for. The kernel is
/// evaluated once, for the largest.
pub(crate) fn kernel_scores(
    kernel: &dyn Kernel,
    trial: &Trial,
    steps: &[usize],
) -> Result<Vec<Score>> {
    let prior = kernel.prior(trial.train(), trial.probes())?;
    let (gram, cross) = (prior.train()?, prior.cross()?);
    let (train_mean, probe_mean) = prior.mean().split_at(gram.nrows());
    let score = |&rows: &usize| {
        let first =
            Blocks::new(gram.get(..rows, ..rows).to_owned(), cross.get(.., ..rows).to_owned())?
                .with_mean([&train_mean[..rows], probe_mean].concat())?;
        let labels = trial.train_labels(rows).to_matrix()?;
        Score::new(trial, rows, Interpolator::new(&first, labels.as_ref(), 0.0)?.predictions())
    };
    steps.iter().filter(|&&rows| rows <= gram.nrows()).map(score).collect()
}
