//! Kernel methods on the same folds: what a candidate has to beat.

use gp_mean::rows_without_copies;
use qntk_kernel::{Blocks, Linear, Prior, Rbf};
use rayon::prelude::*;

use super::encoding::{Encoding, check_work};
use super::entrant::Entrant;
use super::folds::{Fold, Folds};
use super::ledger::Ledger;
use super::losses::{self, Losses};
use super::{BaselineScore, Metric};
use crate::baseline::{BYTES_A_PAIR, best_gamma, standardise, tuned_mean};
use crate::labels::{Levels, Targets};
use crate::matrix::select_rows;
use crate::{Circuit, Context, Kernel, Labels, Mat, Result, Split, Warning, WarningKind};

/// The width of an RBF kernel is chosen once for all folds, on at most so many training rows.
const TUNING_ROWS: usize = 128;

/// On up to so many rows, the folds are solved side by side.
const SMALL_ROWS: usize = 512;

/// One baseline may take this share of the budget beside it, or so many operations.
const SHARE: f64 = 0.1;
const LEAST_OPERATIONS: f64 = 1e8;

/// The operations of a solve, over the cube of its rows.
const A_SOLVE: f64 = 1e-3;

/// A kernel on the training rows, and on any test rows behind them.
enum OnRows {
    /// With what it takes of each row.
    Function(Box<dyn Kernel + Sync>, Mat<f64>),
    /// Between all rows and the training rows.
    Matrix(Mat<f64>),
}

/// A kind of kernel. The quantum ones take the encoding of a circuit.
#[derive(Clone, Copy)]
enum Method<'a> {
    Linear,
    Rbf,
    Fidelity(&'a Circuit),
    Projected(&'a Circuit),
}

impl Method<'_> {
    fn name(self) -> &'static str {
        match self {
            Self::Linear => "linear",
            Self::Rbf => "rbf",
            Self::Fidelity(_) => "fidelity",
            Self::Projected(_) => "projected",
        }
    }
}

impl OnRows {
    fn prior(&self, kept: &[usize], held_out: &[usize]) -> Result<Box<dyn Prior>> {
        let rows = [kept, held_out];
        Ok(match self {
            Self::Function(kernel, inputs) => {
                let [train, test] = rows.map(|rows| select_rows(inputs.as_ref(), rows));
                kernel.prior(train.as_ref(), test.as_ref())?
            }
            Self::Matrix(all) => {
                let [train, cross] = rows.map(|rows| {
                    Mat::from_fn(rows.len(), kept.len(), |i, j| all[(rows[i], kept[j])])
                });
                Box::new(Blocks::new(train, cross)?)
            }
        })
    }
}

pub(super) struct Contest<'a> {
    split: Split<'a>,
    /// A kernel method starts from 0, which must favour neither of two classes.
    targets: Targets,
    folds: &'a Folds,
    context: Context,
    operations: f64,
}

impl<'a> Contest<'a> {
    pub(super) fn new(split: Split<'a>, folds: &'a Folds, ledger: &Ledger) -> Result<Self> {
        let targets = Targets::with_levels(split.labels, Some(Levels::SIGNS))?;
        let operations = (SHARE * ledger.budget).max(LEAST_OPERATIONS);
        Ok(Self { split, targets, folds, context: ledger.context(), operations })
    }

    /// The classical baselines, and the quantum kernels of each encoding that the `ranked` entrants have.
    pub(super) fn run(
        &self,
        ranked: &[Entrant<'_>],
        metric: Metric,
        warnings: &mut Vec<Warning>,
    ) -> Result<Vec<BaselineScore>> {
        let classical = [Method::Linear, Method::Rbf].map(|method| (method, Vec::new()));
        let quantum = by_encoding(ranked).into_iter().flat_map(|owners| {
            let circuit = owners[0].circuit();
            [Method::Fidelity(circuit), Method::Projected(circuit)].map(|it| (it, owners.clone()))
        });
        let mut rows = Vec::new();
        for (method, owners) in classical.into_iter().chain(quantum) {
            let encoding_of = owners.iter().map(|owner| owner.candidate.name.clone()).collect();
            let row = BaselineScore { kernel: method.name(), encoding_of, ..Default::default() };
            let split = owners.first().map_or(self.split, |owner| owner.split);
            let losses = match unless_cancelled(self.on_folds(split, method))? {
                Ok(losses) => losses,
                Err(error) => {
                    rows.push(BaselineScore { error: Some(error.to_string()), ..row });
                    continue;
                }
            };
            let tested =
                unless_cancelled(self.on_test_rows(split, method))?.unwrap_or_else(|error| {
                    let message =
                        format!("the {} kernel has no score on the test rows: {error}", row.kernel);
                    warnings.push(Warning::new(WarningKind::BaselineSkipped, message));
                    None
                });
            let (own, tested) =
                (losses.score(metric), tested.map(|it| losses.on_other_rows(it).score(metric)));
            rows.push(BaselineScore {
                score: Some(own.value),
                score_stderr: own.stderr,
                tied_with_best: losses.is_tied_with(&ranked[0].losses, ranked.len()),
                test_score: tested.map(|tested| tested.value),
                test_score_stderr: tested.and_then(|tested| tested.stderr),
                ..row
            });
        }
        Ok(rows)
    }

    fn kernel(&self, method: Method<'_>, inputs: Mat<f64>) -> Result<OnRows> {
        let (context, operations) = (&self.context, self.operations);
        let encoding = |circuit, inputs: Mat<f64>| {
            self.check_room(inputs.nrows())?;
            Encoding::of(circuit, inputs)
        };
        match method {
            Method::Linear => {
                Ok(OnRows::Function(Box::new(Linear::new(1.0)?), self.standard(&inputs)?))
            }
            Method::Rbf => self.rbf(&inputs),
            Method::Fidelity(circuit) => encoding(circuit, inputs)?
                .fidelities(self.split.train.nrows(), context, operations)
                .map(OnRows::Matrix),
            Method::Projected(circuit) => {
                self.rbf(&encoding(circuit, inputs)?.bloch_vectors(context, operations)?)
            }
        }
    }

    /// Refuses a kernel that needs a matrix between so many `rows` and the training rows, if that is too large.
    fn check_room(&self, rows: usize) -> Result<()> {
        let (train, solves) = (self.split.train.nrows(), (self.folds.count() + 1) as f64);
        check_work(A_SOLVE * solves * (train as f64).powi(3), self.operations)?;
        let bytes = BYTES_A_PAIR * (train * rows) as u64;
        Ok(self.context.memory().check("the matrices of all rows", bytes)?)
    }

    fn rbf(&self, inputs: &Mat<f64>) -> Result<OnRows> {
        self.check_room(inputs.nrows())?;
        let (inputs, labels) = (self.standard(inputs)?, self.targets.matrix.as_ref());
        let train = inputs.subrows(0, labels.nrows());
        let gamma = best_gamma(train, labels, &rows_without_copies(train, labels), TUNING_ROWS)?;
        Ok(OnRows::Function(Box::new(Rbf::new(gamma)?), inputs))
    }

    fn standard(&self, inputs: &Mat<f64>) -> Result<Mat<f64>> {
        let (train, test) = inputs.split_at_row(self.split.train.nrows());
        Ok(standardise(train, test)?.0)
    }

    /// The `split` has the rows in the form that the `method` takes.
    fn on_folds(&self, split: Split<'_>, method: Method<'_>) -> Result<Losses> {
        let kernel = self.kernel(method, split.train.to_owned())?;
        // A larger solve fills the threads by itself.
        let together = if split.train.nrows() <= SMALL_ROWS { 1 } else { self.folds.count() };
        let each = self.folds.par_iter().with_min_len(together).map(|Fold { kept, held_out }| {
            self.losses(&kernel, [kept, held_out], &split.labels.select(held_out))
        });
        let mut losses = Losses::new(self.folds.count(), &self.targets).without_luck();
        losses.add_start(each.collect::<Result<_>>()?);
        Ok(losses)
    }

    fn on_test_rows(&self, split: Split<'_>, method: Method<'_>) -> Result<Option<Vec<f64>>> {
        let (train, test) = (split.train.nrows(), split.test.nrows());
        let Some(truth) = split.test_labels.filter(|_| test > 0) else { return Ok(None) };
        let [kept, held_out] = [0..train, train..train + test].map(Vec::from_iter);
        self.losses(&self.kernel(method, split.inputs()?)?, [&kept, &held_out], truth).map(Some)
    }

    fn losses(
        &self,
        kernel: &OnRows,
        [kept, held_out]: [&[usize]; 2],
        truth: &Labels,
    ) -> Result<Vec<f64>> {
        let [train, labels] =
            [self.split.train, self.targets.matrix.as_ref()].map(|all| select_rows(all, kept));
        let prior = kernel.prior(kept, held_out)?;
        let mean = tuned_mean(&*prior, train.as_ref(), labels.as_ref(), &self.context)?;
        losses::of_rows(&self.targets, mean.as_ref(), truth)
    }
}

/// An outcome whose failure the comparison survives. It does not survive being cancelled.
fn unless_cancelled<T>(outcome: Result<T>) -> Result<Result<T>> {
    match outcome {
        Err(error) if error.is_cancelled() => Err(error),
        outcome => Ok(outcome),
    }
}

/// The entrants whose encodings make the same states of the training rows. Those that have none stand together.
fn by_encoding<'a, 'b>(entrants: &'a [Entrant<'b>]) -> Vec<Vec<&'a Entrant<'b>>> {
    let mut groups: Vec<(_, Vec<_>)> = Vec::new();
    for entrant in entrants {
        let encoding = Encoding::of(entrant.circuit(), entrant.split.train.to_owned());
        let key = encoding.map(|encoding| encoding.digest()).map_err(|error| error.to_string());
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, group)) => group.push(entrant),
            None => groups.push((key, vec![entrant])),
        }
    }
    groups.into_iter().map(|(_, group)| group).collect()
}
