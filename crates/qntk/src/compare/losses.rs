//! What networks lose on each row that they were not trained on, and the errors of their score.
//!
//! A score is uncertain for two reasons. Its rows are a sample, which their spread shows. And its networks
//! are a sample. What a network's luck does to single rows is part of that spread already, so only
//! what it does to all its rows together is added.

use super::Metric;
use crate::labels::{Targets, accuracy_stderr};
use crate::matrix::{mean, variance};
use crate::{Error, Labels, MatRef, Result};

/// Two scores are told apart from this many standard errors on, if there is one rival.
const TOLD_APART: f64 = 2.0;

/// Two classifiers are taken to disagree on so many more rows, so that a few rows settle nothing.
const ADDED_DISAGREEMENTS: f64 = 2.0;

/// Losses that differ by less than this share of the labels' mean square are equal but for rounding and
/// the optimiser's tolerance.
const NEGLIGIBLE: f64 = 1e-10;

/// For each fold, for each start, the loss of each row that is held out. For classes that is 1 if the row is
/// wrong, and else its mean square error.
#[derive(Clone, Debug)]
pub(super) struct Losses {
    folds: Vec<Vec<Vec<f64>>>,
    /// The mean square of the labels, unless they are classes.
    unit: Option<f64>,
    /// The variance that the luck of one network adds to its mean loss, if that is known beforehand.
    known_luck: Option<f64>,
}

/// See [`Losses::scatter`].
struct Scatter {
    whole: f64,
    shown: f64,
    freedom: f64,
}

/// By how much one score falls behind another.
pub(super) struct Gap {
    pub(super) size: f64,
    pub(super) variance: f64,
    /// The degrees of freedom of that variance.
    pub(super) freedom: f64,
}

/// An accuracy or an rms error. One row leaves its error unknown.
#[derive(Clone, Copy, Debug)]
pub(super) struct Measured {
    pub(super) value: f64,
    pub(super) stderr: Option<f64>,
}

/// The loss of each row, for these `outputs`.
pub(super) fn of_rows(
    targets: &Targets,
    outputs: MatRef<'_, f64>,
    truth: &Labels,
) -> Result<Vec<f64>> {
    let losses = match truth {
        Labels::Classes(names) => {
            let decided = targets.decide(outputs).unwrap_or_default();
            Vec::from_iter(decided.iter().zip(names).map(|(own, name)| f64::from(own != name)))
        }
        Labels::Values(values) => squared_errors(outputs, values.as_ref()),
    };
    if !outputs.is_all_finite() || !losses.iter().all(|loss| (loss * loss).is_finite()) {
        let cause = "its errors overflow; scale the labels down, or take a smaller learning rate if you gave one";
        return Err(Error::Training(cause.into()));
    }
    Ok(losses)
}

/// The mean square error of each row's outputs.
pub(super) fn squared_errors(outputs: MatRef<'_, f64>, truth: MatRef<'_, f64>) -> Vec<f64> {
    (outputs - truth).row_iter().map(|row| row.squared_norm_l2() / row.ncols() as f64).collect()
}

impl Losses {
    /// With no start yet, on so many `folds`.
    pub(super) fn new(folds: usize, targets: &Targets) -> Self {
        let unit = targets.classes.is_none().then(|| targets.rms().powi(2));
        Self { folds: vec![Vec::new(); folds], unit, known_luck: None }
    }

    /// The same for a kernel, whose losses depend on no start.
    pub(super) fn without_luck(self) -> Self {
        Self { known_luck: Some(0.0), ..self }
    }

    /// The losses of one more network like these, on other rows.
    pub(super) fn on_other_rows(&self, losses: Vec<f64>) -> Self {
        let known_luck = Some(self.luck() * (self.folds.len() * self.starts()) as f64);
        Self { folds: vec![vec![losses]], unit: self.unit, known_luck }
    }

    /// Adds the losses of one more start on `each` fold.
    pub(super) fn add_start(&mut self, each: Vec<Vec<f64>>) {
        self.folds.iter_mut().zip(each).for_each(|(starts, losses)| starts.push(losses));
    }

    pub(super) fn starts(&self) -> usize {
        self.folds[0].len()
    }

    /// For each row, its loss from each start.
    fn by_row(&self) -> impl Iterator<Item = Vec<f64>> {
        self.folds.iter().flat_map(|starts| {
            (0..starts[0].len()).map(|row| starts.iter().map(|losses| losses[row]).collect())
        })
    }

    fn row_means(&self) -> Vec<f64> {
        self.by_row().map(|losses| mean(&losses)).collect()
    }

    pub(super) fn mean(&self) -> f64 {
        mean(&self.row_means())
    }

    /// The variance of that mean if the starts were drawn again, and the rows stayed. It takes two starts.
    fn of_starts(&self) -> Option<f64> {
        let of_fold = |starts: &Vec<Vec<f64>>| {
            variance(&Vec::from_iter(starts.iter().map(|losses| mean(losses))))
        };
        let each = self.folds.iter().map(of_fold).collect::<Option<Vec<_>>>()?;
        Some(mean(&each) / (self.folds.len() * self.starts()) as f64)
    }

    /// That variance as far as the starts or else the folds show it, the part of it that the spread of the rows
    /// shows too, and its degrees of freedom.
    fn scatter(&self) -> Scatter {
        let (folds, starts) = (self.folds.len(), self.starts());
        match (self.known_luck, self.of_starts()) {
            (Some(known), _) => Scatter { whole: known, shown: 0.0, freedom: f64::INFINITY },
            (None, Some(whole)) => {
                let each = Vec::from_iter(self.by_row().filter_map(|losses| variance(&losses)));
                let shown = mean(&each) / (each.len() * starts) as f64;
                Scatter { whole, shown, freedom: (folds * (starts - 1)) as f64 }
            }
            // Each fold has its own network, so the folds differ by more than their rows explain.
            (None, None) => {
                let each = Vec::from_iter(self.folds.iter().map(|starts| mean(&starts[0])));
                let [shown, whole] =
                    [self.row_means(), each].map(|own| variance_of_mean(&own).unwrap_or(0.0));
                Scatter { whole, shown, freedom: (folds - 1) as f64 }
            }
        }
    }

    /// The part that the spread of the rows does not show.
    fn luck(&self) -> f64 {
        let Scatter { whole, shown, .. } = self.scatter();
        (whole - shown).max(0.0)
    }

    pub(super) fn score(&self, metric: Metric) -> Measured {
        let rows = self.row_means();
        let (loss, of_rows) = (mean(&rows), variance_of_mean(&rows));
        if metric == Metric::Accuracy {
            // No row may be wrong by chance, and such a score has an error too.
            let least = accuracy_stderr(1.0, rows.len() as f64).powi(2);
            let stderr = of_rows.map(|of_rows| (of_rows + least + self.luck()).sqrt());
            return Measured { value: 1.0 - loss, stderr };
        }
        // The relative error of a root is half that of the mean square, unless that is mostly error.
        let rmse = loss.sqrt();
        let of_root = |stderr: f64| (stderr / (2.0 * rmse)).min(stderr.sqrt());
        Measured { value: rmse, stderr: of_rows.map(|it| of_root((it + self.luck()).sqrt())) }
    }

    /// How far these exceed the `other` losses on the same rows.
    fn gap_to(&self, other: &Self) -> Gap {
        let rows = self.row_means().into_iter().zip(other.row_means());
        let differences = Vec::from_iter(rows.map(|(own, other)| own - other));
        let rows = differences.len() as f64;
        let least = match self.unit {
            None => ADDED_DISAGREEMENTS / rows.powi(2),
            Some(unit) => (NEGLIGIBLE * unit).powi(2),
        };
        let of_rows = variance_of_mean(&differences).unwrap_or(f64::INFINITY);
        let variance = of_rows + least + self.luck() + other.luck();
        // As Welch and Satterthwaite join the degrees of freedom.
        let doubt = |part: f64, freedom: f64| (part / variance).min(1.0).powi(2) / freedom;
        let of_luck = [self, other].map(|own| {
            let Scatter { whole, freedom, .. } = own.scatter();
            doubt(if own.luck() > 0.0 || own.starts() > 1 { whole } else { 0.0 }, freedom)
        });
        let doubts = doubt(of_rows, rows - 1.0) + of_luck.iter().sum::<f64>();
        Gap { size: mean(&differences), variance, freedom: doubts.recip() }
    }

    /// Absolute errors in place of squared ones.
    fn roots(&self) -> Self {
        let mut roots = self.clone();
        roots.folds.iter_mut().flatten().flatten().for_each(|loss| *loss = loss.sqrt());
        Self { unit: self.unit.map(|unit| (unit / NEGLIGIBLE).sqrt()), ..roots }
    }

    /// Whether a paired comparison cannot tell these from the `best`, which has so many `rivals`.
    pub(super) fn is_tied_with(&self, best: &Self, rivals: usize) -> bool {
        // Each further start was another chance to be told apart by luck.
        let chances = rivals * self.starts().max(best.starts());
        let gap = self.gap_to(best);
        // A few large squares can hide that one errs more on nearly every row.
        let absolute = self.unit.map(|_| self.roots().gap_to(&best.roots()));
        let absolute = absolute.filter(|absolute| absolute.size * gap.size > 0.0);
        gap.may_be_chance(chances) && absolute.is_none_or(|it| it.may_be_chance(2 * chances))
    }

    /// The share of that comparison's variance which more starts of these would take away. One start
    /// leaves it unknown.
    pub(super) fn share_of_starts(&self, other: &Self) -> Option<f64> {
        Some(self.of_starts()? / self.gap_to(other).variance)
    }
}

impl Gap {
    /// Whether luck explains it, if it had so many `chances` to arise.
    ///
    /// The best of many equals leads by luck. So the bar rises with them, as the largest of so many normal
    /// draws does. Where the variance is itself rough, the bar becomes about that of Student's t.
    pub(super) fn may_be_chance(&self, chances: usize) -> bool {
        let normal = TOLD_APART.powi(2) + 2.0 * (chances.max(1) as f64).ln();
        let bar = match self.freedom.max(1.0) {
            f64::INFINITY => normal,
            freedom => freedom * (normal / (freedom - 0.5)).exp_m1(),
        };
        self.size * self.size <= bar * self.variance
    }
}

fn variance_of_mean(values: &[f64]) -> Option<f64> {
    Some(variance(values)? / values.len() as f64)
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// Five folds of 30 rows, whose losses are a sum of the row's own, the network's luck, and noise.
    fn drawn(rng: &mut ChaCha8Rng, starts: usize, luck: f64) -> Losses {
        let mut draw = |size: f64| size * rng.random_range(-1.0..1.0);
        let mut fold = |_| {
            let rows = Vec::from_iter((0..30).map(|_| 4.0 + draw(1.0)));
            let start = |_| {
                let own = draw(luck);
                rows.iter().map(|row| row + own + draw(1.0)).collect()
            };
            (0..starts).map(start).collect()
        };
        Losses { folds: (0..5).map(&mut fold).collect(), unit: Some(1.0), known_luck: None }
    }

    #[test]
    fn errors_match_the_spread_over_new_rows_and_new_starts() {
        let rng = &mut ChaCha8Rng::seed_from_u64(1);
        for (starts, luck) in [(1, 0.0), (1, 1.0), (4, 0.0), (4, 1.0)] {
            let scores =
                Vec::from_iter((0..600).map(|_| drawn(rng, starts, luck).score(Metric::Rmse)));
            let real = variance(&Vec::from_iter(scores.iter().map(|score| score.value))).unwrap();
            let claimed = Vec::from_iter(scores.iter().map(|score| score.stderr.unwrap().powi(2)));
            let ratio = (mean(&claimed) / real).sqrt();
            assert!((0.9..1.2).contains(&ratio), "{starts} starts, luck {luck}: {ratio}");
        }
    }

    #[test]
    fn the_best_of_ten_equals_seldom_stands_apart_from_one() {
        let rng = &mut ChaCha8Rng::seed_from_u64(2);
        let mut apart = 0;
        for _ in 0..100 {
            let mut all = Vec::from_iter((0..10).map(|_| drawn(rng, 2, 0.5)));
            all.sort_by(|a, b| a.mean().total_cmp(&b.mean()));
            apart += all.iter().filter(|own| !own.is_tied_with(&all[0], 9)).count();
        }
        assert!(apart < 45, "{apart} of 900");

        // One whose losses are a quarter higher does.
        let (best, mut worse) = (drawn(rng, 2, 0.5), drawn(rng, 2, 0.5));
        worse.folds.iter_mut().flatten().flatten().for_each(|loss| *loss += 1.0);
        assert!(!worse.is_tied_with(&best, 9));
    }
}
