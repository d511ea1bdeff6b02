//! Is the quantum kernel any better than a classical one?

use gp_mean::{Fit, LeaveOneOut, Process, Task, rows_without_copies};
use qntk_kernel::dense::MAX_ENTRIES;
use qntk_kernel::{Context, Linear, Prior, Rbf};
use serde::Serialize;

use crate::labels::{Levels, Score, Targets};
use crate::matrix::select_rows;
use crate::predict::fits::Fits;
use crate::predict::groups::LabelGroup;
use crate::predict::ridge::{self, Search, Tuned};
use crate::{Kernel, Labels, Mat, MatRef, Result, Split, Training, Warning, WarningKind, stack};

/// The RBF kernel and its solve take about so many bytes for each pair of a row and a training row.
pub(crate) const BYTES_A_PAIR: u64 = 32;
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

/// A kernel, and what is known of it already.
#[derive(Clone, Copy)]
pub(crate) struct Own<'a> {
    pub(crate) name: &'static str,
    pub(crate) groups: &'a [LabelGroup<'a>],
    /// They are there if it has been decomposed.
    pub(crate) fits: Option<&'a Fits<'a>>,
    /// Its ridge, if that has been chosen, and then any mean at infinite time.
    pub(crate) chosen: Option<LeaveOneOut>,
    pub(crate) mean: Option<MatRef<'a, f64>>,
}

/// What all kernels are judged on.
#[derive(Clone, Copy)]
struct Contest<'a> {
    split: Split<'a>,
    originals: &'a [usize],
    context: &'a Context,
    /// Whether the ridges are chosen on a part of the rows. That holds for all kernels or for none, so that their
    /// errors can be compared.
    on_a_part: bool,
}

impl Contest<'_> {
    fn judge(&self, own: Own<'_>, targets: &Targets) -> Result<Baseline> {
        let (labels, Self { originals, context, .. }) = (targets.matrix.as_ref(), *self);
        let search =
            Search { groups: own.groups, labels, originals, context, wants_alignment: true };
        let Tuned { best, alignment } = match own.fits {
            _ if self.on_a_part => search.on_a_part()?,
            Some(fits) => Tuned {
                best: own.chosen.map_or_else(|| ridge::of_fits(fits, labels, originals), Ok)?,
                alignment: fits.single().map_or(Ok(None), Fit::alignment)?,
            },
            None => search.on_originals(0.0)?,
        };
        let training = Training::default().with_ridge(best.ridge)?;
        let mean = match (own.mean.filter(|_| own.chosen == Some(best)), own.fits) {
            (Some(mean), _) => mean.to_owned(),
            (None, Some(fits)) => fits.mean(&training)?,
            (None, None) => mean(own.groups, labels, training, context)?,
        };
        let score = targets.score(mean.as_ref(), self.split.test_labels)?;
        Ok(Baseline {
            kernel: own.name,
            ridge: best.ridge,
            gamma: None,
            leave_one_out_error: best.error,
            label_alignment: alignment,
            accuracy: score.accuracy,
            rmse: score.rmse,
            score_stderr: score_stderr(&score, mean.as_ref(), self.split.test_labels),
        })
    }
}

fn mean(
    groups: &[LabelGroup<'_>],
    labels: MatRef<'_, f64>,
    training: Training,
    context: &Context,
) -> Result<Mat<f64>> {
    let solve = |group: &LabelGroup<'_>| {
        let labels = group.gather(labels);
        let task = Task::new(group.prior, labels.as_ref(), training);
        Ok(task.with_mean_only(true).with_context(context).solve()?.mean)
    };
    let means = groups.iter().map(solve).collect::<Result<Vec<_>>>()?;
    Ok(LabelGroup::scatter(groups, means.iter().map(Mat::as_ref)))
}

/// The mean of a `prior` of one output on its test rows, with the ridge of least leave-one-out error.
pub(crate) fn tuned_mean(
    prior: &dyn Prior,
    train: MatRef<'_, f64>,
    labels: MatRef<'_, f64>,
    context: &Context,
) -> Result<Mat<f64>> {
    let (groups, originals) =
        (&[LabelGroup::serving(labels.ncols(), prior)], &rows_without_copies(train, labels));
    let search = Search { groups, labels, originals, context, wants_alignment: false };
    let is_large = train.nrows() > search.part_inputs();
    let Tuned { best, .. } = if is_large { search.on_a_part() } else { search.on_originals(0.0) }?;
    mean(groups, labels, Training::default().with_ridge(best.ridge)?, context)
}

/// The kernel of a prediction, and the classical ones.
pub(crate) fn compare(
    own: Own<'_>,
    split: Split<'_>,
    targets: &Targets,
    context: &Context,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Baseline>> {
    let (rows, originals) =
        (split.train.nrows(), &rows_without_copies(split.train, targets.matrix.as_ref()));
    let search = Search {
        groups: own.groups,
        labels: targets.matrix.as_ref(),
        originals,
        context,
        wants_alignment: false,
    };
    let contest = Contest {
        split,
        originals,
        context,
        on_a_part: rows > ridge::WHOLE_ROWS || own.fits.is_none() && search.is_large()?,
    };
    let mut baselines = vec![contest.judge(own, targets)?];

    // A classical model starts from 0, which must favour neither of two classes.
    let targets = &Targets::with_levels(split.labels, targets.levels.map(Levels::centred))?;
    let (inputs, unit) = standardise(split.train, split.test)?;
    let (train, test) = inputs.split_at_row(rows);
    let classical = |name, kernel: &dyn Kernel| {
        let prior = kernel.prior(train, test)?;
        let groups = &[LabelGroup::serving(targets.matrix.ncols(), &*prior)];
        let process = (!contest.on_a_part).then(|| Process::new(&*prior)).transpose()?;
        let fits = process
            .as_ref()
            .map(|process| Fits::new(groups, [process], targets.matrix.as_ref()))
            .transpose()?;
        contest.judge(Own { name, groups, fits: fits.as_ref(), chosen: None, mean: None }, targets)
    };
    baselines.push(classical("linear", &Linear::new(1.0)?)?);
    let pairs = rows * inputs.nrows();
    if pairs <= MAX_ENTRIES && BYTES_A_PAIR * pairs as u64 <= context.memory().left() {
        let gamma = best_gamma(train, targets.matrix.as_ref(), originals, TUNING_ROWS)?;
        let rbf = classical("rbf", &Rbf::new(gamma)?)?;
        baselines
            .push(Baseline { gamma: Some(gamma / unit / unit).filter(|g| g.is_finite()), ..rbf });
    } else {
        let message = "the RBF baseline is left out, as its matrix of all rows would not fit; raise the setting \
                       `memory`, or compare on a part of the data";
        warnings.push(Warning::new(WarningKind::BaselineSkipped, message.into()));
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
pub(crate) fn standardise(
    train: MatRef<'_, f64>,
    test: MatRef<'_, f64>,
) -> Result<(Mat<f64>, f64)> {
    let (mut inputs, rows) = (stack(train, test)?, train.nrows());
    for (column, train) in inputs.col_iter_mut().zip(train.col_iter()) {
        let centre =
            train[0] + train.iter().map(|value| value - train[0]).sum::<f64>() / rows as f64;
        column.iter_mut().for_each(|value| *value -= centre);
    }
    let spread = inputs.subrows(0, rows).norm_l2() / (rows as f64).sqrt();
    let unit = if spread.is_normal() { spread } else { 1.0 };
    Ok((inputs / unit, unit))
}

/// The γ of least leave-one-out error, on at `most` so many of the `originals`.
pub(crate) fn best_gamma(
    train: MatRef<'_, f64>,
    labels: MatRef<'_, f64>,
    originals: &[usize],
    most: usize,
) -> Result<f64> {
    let rows = originals.len().min(most);
    let chosen = Vec::from_iter((0..rows).map(|row| originals[row * originals.len() / rows]));
    let [some, labels] = [train, labels].map(|all| select_rows(all, &chosen));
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
