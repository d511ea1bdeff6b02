//! Is the quantum kernel any better than a classical one?

use gp_mean::{LeaveOneOut, Process, rows_without_copies};
use qntk_kernel::dense::MAX_ENTRIES;
use qntk_kernel::{Linear, Rbf};
use serde::Serialize;

use crate::labels::{Levels, Score, Targets};
use crate::predict::fits::Fits;
use crate::predict::groups::LabelGroup;
use crate::predict::ridge;
use crate::{Kernel, Labels, Mat, MatRef, Result, Split, Training, Warning, WarningKind};

/// The most training rows for the RBF kernel, whose solve grows with their cube.
const RBF_ROWS: usize = 4096;
/// The most rows on which its width is chosen.
const TUNING_ROWS: usize = 1024;
/// The values of γ tried, on rows whose mean square distance from their centre is 1.
const GAMMAS: [f64; 6] = [0.0625, 0.125, 0.25, 0.5, 1.0, 2.0];

/// One kernel on the split, at infinite time and with the ridge of least leave-one-out error.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Baseline {
    /// `quantum` or the name of a given prior, and then `linear` or `rbf`.
    pub kernel: &'static str,
    /// The ridge chosen.
    pub ridge: f64,
    /// For `rbf`, the γ of exp(−γ‖x − y‖²), chosen in the same way.
    pub gamma: Option<f64>,
    /// The mean square leave-one-out error on the training rows.
    pub leave_one_out_error: f64,
    /// The kernel's [alignment](gp_mean::Fit::alignment) with the training labels, if it has one output.
    pub label_alignment: Option<f64>,
    /// The accuracy on the test rows, if they have classes as labels.
    pub accuracy: Option<f64>,
    /// The root mean square error on the test rows, if they have numbers as labels.
    pub rmse: Option<f64>,
    /// The standard error of that score, from the test rows being a sample. It needs two of them.
    pub score_stderr: Option<f64>,
}

/// The kernel of this `name` and the classical ones. `chosen` is its ridge, if that is known.
pub(crate) fn compare(
    name: &'static str,
    own: &Fits<'_>,
    chosen: Option<LeaveOneOut>,
    split: Split<'_>,
    targets: &Targets,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Baseline>> {
    let originals = rows_without_copies(split.train, targets.matrix.as_ref());
    let judge = |kernel,
                 fit: &Fits<'_>,
                 targets: &Targets,
                 chosen: Option<LeaveOneOut>|
     -> Result<Baseline> {
        let best =
            chosen.map_or_else(|| ridge::of_fits(fit, targets.matrix.as_ref(), &originals), Ok)?;
        let mean = fit.mean(&Training::default().with_ridge(best.ridge)?)?;
        let score = targets.score(mean.as_ref(), split.test_labels)?;
        Ok(Baseline {
            kernel,
            ridge: best.ridge,
            gamma: None,
            leave_one_out_error: best.error,
            label_alignment: fit.single().map_or(Ok(None), |fit| fit.alignment())?,
            accuracy: score.accuracy,
            rmse: score.rmse,
            score_stderr: score_stderr(&score, mean.as_ref(), split.test_labels),
        })
    };
    let mut baselines = vec![judge(name, own, targets, chosen)?];

    // A classical model starts from 0, which must favour neither of two classes.
    let targets = &Targets::with_levels(split.labels, targets.levels.map(Levels::centred))?;
    let (inputs, unit) = standardise(split)?;
    let (train, test) = inputs.split_at_row(split.train.nrows());
    let classical = |name, kernel: &dyn Kernel| {
        let prior = kernel.prior(train, test)?;
        let groups = [LabelGroup::serving(targets.matrix.ncols(), &*prior)];
        judge(
            name,
            &Fits::new(&groups, [&Process::new(&*prior)?], targets.matrix.as_ref())?,
            targets,
            None,
        )
    };

    baselines.push(classical("linear", &Linear::new(1.0)?)?);
    if train.nrows() <= RBF_ROWS && train.nrows() * test.nrows() <= MAX_ENTRIES {
        let gamma = best_gamma(train, targets.matrix.as_ref(), &originals)?;
        let rbf = classical("rbf", &Rbf::new(gamma)?)?;
        baselines
            .push(Baseline { gamma: Some(gamma / unit / unit).filter(|g| g.is_finite()), ..rbf });
    } else {
        let message = format!(
            "the RBF baseline is left out, as it takes at most {RBF_ROWS} training rows and \
             {MAX_ENTRIES} pairs of a training and a test row; compare on a part of the data"
        );
        warnings.push(Warning::new(WarningKind::BaselineSkipped, message));
    }
    Ok(baselines)
}

fn score_stderr(score: &Score, outputs: MatRef<'_, f64>, truth: Option<&Labels>) -> Option<f64> {
    let rows = Some(outputs.nrows() as f64).filter(|&rows| rows > 1.0)?;
    let Labels::Values(truth) = truth? else {
        return Some(crate::labels::accuracy_stderr(score.accuracy?, rows));
    };
    // The relative error of a root is half that of the mean square.
    let rmse = score.rmse.filter(|&rmse| rmse > 0.0)?;
    let errors = (outputs - truth) / rmse;
    let square = |row: usize| errors.row(row).squared_norm_l2() / errors.ncols() as f64;
    let spread: f64 = (0..errors.nrows()).map(|row| (square(row) - 1.0).powi(2)).sum();
    Some(rmse / 2.0 * (spread / (rows - 1.0) / rows).sqrt())
}

/// All rows about the centre of the training rows, in units of those rows' spread, and that unit.
/// So neither baseline depends on the origin or the units of the data.
fn standardise(split: Split<'_>) -> Result<(Mat<f64>, f64)> {
    let (mut inputs, rows) = (split.inputs()?, split.train.nrows());
    for (column, train) in inputs.col_iter_mut().zip(split.train.col_iter()) {
        let centre =
            train[0] + train.iter().map(|value| value - train[0]).sum::<f64>() / rows as f64;
        column.iter_mut().for_each(|value| *value -= centre);
    }
    let spread = inputs.subrows(0, rows).norm_l2() / (rows as f64).sqrt();
    let unit = if spread.is_normal() { spread } else { 1.0 };
    Ok((inputs / unit, unit))
}

fn best_gamma(train: MatRef<'_, f64>, labels: MatRef<'_, f64>, originals: &[usize]) -> Result<f64> {
    let rows = originals.len().min(TUNING_ROWS);
    let chosen = |row: usize| originals[row * originals.len() / rows];
    let [some, labels] =
        [train, labels].map(|all| Mat::from_fn(rows, all.ncols(), |i, j| all[(chosen(i), j)]));
    let (mut best, mut least_error) = (GAMMAS[0], f64::INFINITY);
    for gamma in GAMMAS {
        let prior = Rbf::new(gamma)?.prior(some.as_ref(), some.subrows(0, 0))?;
        let error = Process::new(&*prior)?.fit(labels.as_ref())?.best_ridge()?.error;
        if error < least_error {
            (best, least_error) = (gamma, error);
        }
    }
    Ok(best)
}
