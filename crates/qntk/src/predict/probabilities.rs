//! The share of trained networks that would give each class.
//!
//! Over the initialisation, the trained outputs on one row are Gaussian, with the mean (2.22) and the
//! covariance (2.21). A network gives the class of its largest output.

use std::f64::consts::SQRT_2;

use gp_mean::{Decomposition, Task};
use qntk_kernel::faer::Side;
use qntk_kernel::solve::entrywise::shift_rows;
use qntk_kernel::{Context, dense};
use rayon::prelude::*;

use super::groups::LabelGroup;
use crate::{Estimate, Init, Mat, MatRef, Result, Training, Warning, WarningKind};

/// A Gaussian lies within this many standard deviations, but for two in a billion.
const REACH: f64 = 6.0;

/// The steps of the integral to a standard deviation, which leave an error below 0.001.
const STEPS: f64 = 8.0;

/// A smaller standard deviation, as a share of the outputs' size, is rounding.
const ROUNDING: f64 = 1e-12;

/// The networks that are drawn where outputs are correlated, for a standard error below 0.004.
const DRAWS: usize = 1 << 14;

/// Their covariance takes about this many matrices of all rows × training rows.
const MATRICES: f64 = 8.0;

/// The trained outputs on the test rows.
pub(super) struct Outputs<'a> {
    pub(super) groups: &'a [LabelGroup<'a>],
    /// Coupled outputs have one.
    pub(super) estimate: Option<&'a Estimate>,
    pub(super) training: Training,
    /// One for each group, if an earlier fit has them.
    pub(super) earlier: &'a [Decomposition],
    pub(super) mean: MatRef<'a, f64>,
    pub(super) variance: MatRef<'a, f64>,
}

impl Outputs<'_> {
    /// Test rows × classes. If coupled outputs have too many rows for their covariance, a warning
    /// says so instead.
    pub(super) fn probabilities(
        &self,
        context: &Context,
        warnings: &mut Vec<Warning>,
    ) -> Result<Option<Mat<f64>>> {
        let (rows, classes) = self.mean.shape();
        let coupled =
            Vec::from_iter(self.groups.iter().filter(|group| group.coupled > 1 && rows > 0));
        let entries = |group: &&LabelGroup<'_>| group.prior.mean().len() * group.prior.shape().0;
        let largest = coupled.iter().map(entries).max().unwrap_or(0);
        let room = context.memory().left() / size_of::<f64>() as u64;
        if largest > dense::MAX_ENTRIES || MATRICES * largest as f64 > room as f64 {
            let message = "the class probabilities are left out, as the covariance of coupled \
                           outputs would not fit; raise the setting `memory`, or take fewer rows";
            warnings.push(Warning::new(WarningKind::ProbabilitiesSkipped, message.into()));
            return Ok(None);
        }
        let shares = match &coupled[..] {
            [] => {
                let shares =
                    |row| independent(&row_of(self.mean, row), &row_of(self.variance, row));
                (0..rows).into_par_iter().map(shares).collect()
            }
            coupled => self.by_counting(coupled, context)?,
        };
        Ok(Some(Mat::from_fn(rows, classes, |row, class| shares[row][class])))
    }

    fn by_counting(&self, coupled: &[&LabelGroup<'_>], context: &Context) -> Result<Vec<Vec<f64>>> {
        let (rows, classes) = self.mean.shape();
        let changes = coupled.iter().map(|group| {
            let number = self.groups.iter().position(|other| other.columns == group.columns);
            changes_of_covariance(
                group,
                self.training,
                number.and_then(|number| self.earlier.get(number)),
                context,
            )
        });
        let changes = changes.collect::<Result<Vec<_>>>()?;
        let normal = Init::Normal(1.0).draw(DRAWS * classes, 0, 0)?;
        let shares = |row: usize| {
            let estimate = self.estimate.expect("only an estimate couples outputs");
            let first = (estimate.inputs() - rows + row) * classes;
            let own = first..first + classes;
            let mut covariance = estimate.block(own.clone(), own)?.covariance;
            for (group, changes) in coupled.iter().zip(&changes) {
                for (i, &a) in group.columns.iter().enumerate() {
                    for (j, &b) in group.columns.iter().enumerate() {
                        covariance[(a, b)] += changes[row][(i, j)];
                    }
                }
            }
            (0..classes).for_each(|class| covariance[(class, class)] = self.variance[(row, class)]);
            correlated(&row_of(self.mean, row), covariance.as_ref(), &normal)
        };
        (0..rows).into_par_iter().map(shares).collect()
    }
}

/// Test rows × 2, for one output that gives the second class above this `threshold`.
pub(super) fn of_two_classes(
    mean: MatRef<'_, f64>,
    variance: MatRef<'_, f64>,
    threshold: f64,
) -> Mat<f64> {
    Mat::from_fn(mean.nrows(), 2, |row, class| {
        let deviation = variance[(row, 0)].sqrt().max(f64::MIN_POSITIVE);
        let above = (mean[(row, 0)] - threshold) / deviation;
        libm::erfc([above, -above][class] / SQRT_2) / 2.0
    })
}

fn row_of(matrix: MatRef<'_, f64>, row: usize) -> Vec<f64> {
    matrix.row(row).iter().copied().collect()
}

/// What training adds to K₀ among the outputs of each test input: A K₀ Aᵀ − A K₀(X, x) − K₀(x, X) Aᵀ,
/// where A = K(x, X) g(K) is what the mean learns from each training row.
fn changes_of_covariance(
    group: &LabelGroup<'_>,
    training: Training,
    earlier: Option<&Decomposition>,
    context: &Context,
) -> Result<Vec<Mat<f64>>> {
    let (prior, size) = (group.prior, group.coupled);
    let ((train, test), mean) = (prior.shape(), prior.mean());
    let Some(initial) = prior.covariance()? else {
        return Ok(vec![Mat::zeros(size, size); test / size]);
    };
    let probes = Mat::from_fn(train, train, |i, j| mean[i] + f64::from(i == j));
    let task = Task::new(prior, probes.as_ref(), training).with_mean_only(true);
    let reached = task.with_earlier(earlier).with_context(context).solve()?.mean;
    let influence = shift_rows(reached.as_ref(), -1.0, &mean[train..]);
    let half = 0.5 * dense::product(influence.as_ref(), initial.train.as_ref())? - initial.cross;
    let of_input = |first: usize| {
        let change =
            dense::product(half.subrows(first, size), influence.subrows(first, size).transpose())?;
        Ok(&change + change.transpose())
    };
    (0..test).step_by(size).map(of_input).collect()
}

/// The chance of each of some independent Gaussians to be the largest.
///
/// The largest has the distribution function G = Π Fₐ, and where it lies at t, the odds that it is
/// number a are d ln Fₐ : d ln G. This integrates over t.
fn independent(means: &[f64], variances: &[f64]) -> Vec<f64> {
    let size = means.iter().map(|mean| mean.abs()).fold(f64::MIN_POSITIVE.sqrt(), f64::max);
    let deviations = variances.iter().map(|variance| variance.sqrt().max(ROUNDING * size));
    let outputs = Vec::from_iter(means.iter().copied().zip(deviations));
    let logarithms = |at: f64| {
        let log = |(mean, sd): &(f64, f64)| (libm::erfc((mean - at) / sd / SQRT_2) / 2.0).ln();
        Vec::from_iter(outputs.iter().map(log))
    };
    let narrowest_above = |at: f64| {
        let above = outputs.iter().filter(|(mean, sd)| at < mean + REACH * sd);
        above.map(|(_, sd)| *sd).reduce(f64::min)
    };

    let mut at = outputs.iter().map(|(mean, sd)| mean - REACH * sd).fold(f64::MIN, f64::max);
    let (mut before, mut shares) = (logarithms(at), vec![0.0; means.len()]);
    while let Some(deviation) = narrowest_above(at) {
        at += deviation / STEPS;
        let after = logarithms(at);
        let [low, high] = [&before, &after].map(|logarithms| logarithms.iter().sum::<f64>());
        if high > low {
            let mass = (high.exp() - low.exp()) / (high - low);
            for ((share, after), before) in shares.iter_mut().zip(&after).zip(&before) {
                *share += mass * (after - before);
            }
        }
        before = after;
    }
    let total: f64 = shares.iter().sum();
    shares.iter().map(|share| share / total).collect()
}

/// The same for any covariance, by counting. `normal` holds [`DRAWS`] standard normal vectors.
fn correlated(means: &[f64], covariance: MatRef<'_, f64>, normal: &[f64]) -> Result<Vec<f64>> {
    let classes = means.len();
    let eigen = covariance.self_adjoint_eigen(Side::Lower).map_err(|_| {
        crate::Error::Data("the covariance of the outputs is out of range; scale them to 1".into())
    })?;
    // Sampling noise can leave an eigenvalue below zero.
    let root =
        Mat::from_fn(classes, classes, |i, j| eigen.U()[(i, j)] * eigen.S()[j].max(0.0).sqrt());
    let normal = MatRef::from_column_major_slice(normal, classes, DRAWS);
    let mut shares = vec![0.0; classes];
    for draw in dense::product(root.as_ref(), normal)?.col_iter() {
        shares[crate::labels::largest((0..classes).map(|at| means[at] + draw[at]))] += 1.0;
    }
    Ok(shares.iter().map(|count| count / DRAWS as f64).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn below(value: f64) -> f64 {
        libm::erfc(-value / SQRT_2) / 2.0
    }

    #[test]
    fn two_classes_have_a_closed_form_at_any_ratio_of_variances() {
        for (gap, variances) in
            [(0.3, [0.2, 0.2]), (0.1, [1.0, 1e-6]), (-0.5, [0.0, 0.3]), (2.0, [0.1, 0.5])]
        {
            let expected = below(gap / f64::sqrt(variances[0] + variances[1]));
            let shares = independent(&[5.0 + gap, 5.0], &variances);
            assert!((shares[0] - expected).abs() < 1e-3, "{shares:?}, not {expected}");
        }
        assert_eq!(independent(&[0.0, 1.0, 0.5], &[0.0; 3]), [0.0, 1.0, 0.0]);
        assert_eq!(independent(&[0.0, 0.0], &[0.0; 2]), [0.5, 0.5]);
    }

    #[test]
    fn counting_agrees_with_the_integral_and_feels_a_correlation() {
        let normal = Init::Normal(1.0).draw(DRAWS * 4, 0, 0).unwrap();
        let (means, variances) = ([0.2, 0.0, 0.4, -0.3], [0.1, 0.4, 0.01, 0.9]);
        let diagonal = Mat::from_fn(4, 4, |i, j| f64::from(i == j) * variances[i]);
        let counted = correlated(&means, diagonal.as_ref(), &normal).unwrap();
        for (counted, integral) in counted.iter().zip(independent(&means, &variances)) {
            assert!((counted - integral).abs() < 0.016, "{counted}, not {integral}");
        }
        let opposed = Mat::from_fn(2, 2, |i, j| if i == j { 0.25 } else { -0.25 });
        let shares = correlated(&[1.0, 0.0], opposed.as_ref(), &normal[..2 * DRAWS]).unwrap();
        assert!((shares[0] - below(1.0)).abs() < 0.012, "{shares:?}");
    }
}
