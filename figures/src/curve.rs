//! Accuracies against the number of training rows, over trials.

use anyhow::Result;
use feature_ntk::qntk_kernel::Blocks;
use feature_ntk::{Interpolator, Kernel, Mat, MatRef};

use crate::task::Trial;

/// The paper's numbers of training rows.
pub(crate) const STEPS: [usize; 7] = [10, 20, 50, 100, 200, 500, 1000];

/// The accuracies of one trained model.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Score {
    pub(crate) rows: usize,
    pub(crate) test: f64,
    pub(crate) attack: f64,
    /// The attack by someone who first subtracts each output's mean over all the queries. That
    /// needs no label, and undoes a shift that the masking gives to all queries alike.
    pub(crate) centred_attack: f64,
}

impl Score {
    /// From the outputs, on all the probes, of a model trained on the first `rows`.
    pub(crate) fn new(trial: &Trial, rows: usize, outputs: MatRef<'_, f64>) -> Result<Self> {
        let (queries, tests) = outputs.split_at_row(trial.train().nrows());
        let (queries, labels) = (queries.subrows(0, rows), trial.train_labels(rows));
        let means = Vec::from_iter(queries.col_iter().map(|output| output.sum() / rows as f64));
        let centred =
            Mat::from_fn(rows, means.len(), |row, output| queries[(row, output)] - means[output]);
        Ok(Self {
            rows,
            test: trial.test_labels().accuracy(tests)?,
            attack: labels.accuracy(queries)?,
            centred_attack: labels.accuracy(centred.as_ref())?,
        })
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
    pub(crate) centred_attack: Spread,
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
            centred_attack: Spread::of(trials.iter().map(|scores| scores[step].centred_attack)),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_centred_attack_sees_through_a_shift_of_all_queries() {
        let labels = [1.0, -1.0, 1.0, -1.0, 1.0];
        let trial = Trial::signed(&Mat::zeros(5, 1), &Mat::zeros(4, 1), &labels);
        let outputs = [5.1, 4.9, 5.1, 4.9, 1.0];
        let score = Score::new(&trial, 4, Mat::from_fn(5, 1, |row, _| outputs[row]).as_ref());
        let Score { test, attack, centred_attack, .. } = score.unwrap();
        assert_eq!([test, attack, centred_attack], [1.0, 0.5, 1.0]);
    }
}
