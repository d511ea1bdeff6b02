//! Kernel methods on the same folds: what a candidate has to beat.

use gp_mean::rows_without_copies;
use qntk_kernel::{Blocks, Linear, Prior, Rbf};
use rayon::prelude::*;

use super::encoding::{Encoding, check_work};
use super::entrant::Entrant;
use super::folds::Folds;
use super::ledger::Ledger;
use super::losses::{self, Losses};
use super::{BaselineScore, Metric};
use crate::baseline::{BYTES_A_PAIR, best_gamma, standardise, tuned_mean};
use crate::labels::{Levels, Targets};
use crate::matrix::select_rows;
use crate::{Context, Kernel, Mat, MatRef, Result, Split};

/// The width of an RBF kernel is chosen once for all folds, on at most so many training rows.
const TUNING_ROWS: usize = 128;

/// On up to so many rows, the folds are solved side by side.
const SMALL_ROWS: usize = 512;

/// One baseline may take this share of the budget beside it, or so many operations.
const SHARE: f64 = 0.1;
const LEAST_OPERATIONS: f64 = 1e8;

/// The operations of a solve, over the cube of its rows.
const A_SOLVE: f64 = 1e-3;

/// Gives a kernel's prior for some training rows and some others, by their numbers.
type Source<'a> = dyn Fn(&[usize], &[usize]) -> Result<Box<dyn Prior>> + Sync + 'a;

/// The losses on the folds, and on any test rows.
type Outcome = Result<(Losses, Option<Losses>)>;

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
    pub(super) fn run(&self, ranked: &[Entrant<'_>], metric: Metric) -> Result<Vec<BaselineScore>> {
        let row = |kernel, encoding_of: &[String], outcome: Outcome| {
            let mut row =
                BaselineScore { kernel, encoding_of: encoding_of.into(), ..Default::default() };
            match outcome {
                Err(error) if error.is_cancelled() => return Err(error),
                Err(error) => row.error = Some(error.to_string()),
                Ok((losses, tested)) => {
                    let (own, tested) = (losses.score(metric), tested.map(|it| it.score(metric)));
                    (row.score, row.score_stderr) = (Some(own.value), own.stderr);
                    row.tied_with_best = losses.is_tied_with(&ranked[0].losses, ranked.len());
                    row.test_score = tested.map(|tested| tested.value);
                    row.test_score_stderr = tested.and_then(|tested| tested.stderr);
                }
            }
            Ok(row)
        };
        let inputs = self.split.inputs()?;
        let mut rows = vec![
            row("linear", &[], self.linear(inputs.as_ref()))?,
            row("rbf", &[], self.rbf(inputs.as_ref()))?,
        ];
        for (encoding, names) in encodings(ranked) {
            let (context, operations) = (&self.context, self.operations);
            let with = |judge: &dyn Fn(&Encoding) -> Outcome| match &encoding {
                Ok(encoding) => self.check_room().and_then(|()| judge(encoding)),
                Err(reason) => Err(crate::Error::Data(reason.clone())),
            };
            let fidelity = with(&|encoding| {
                let all = encoding.fidelities(self.split.train.nrows(), context, operations)?;
                self.of_matrix(all.as_ref())
            });
            let projected =
                with(&|encoding| self.rbf(encoding.bloch_vectors(context, operations)?.as_ref()));
            rows.extend([row("fidelity", &names, fidelity)?, row("projected", &names, projected)?]);
        }
        Ok(rows)
    }

    /// Refuses a kernel that needs a matrix of all pairs, if the rows are too many for that.
    fn check_room(&self) -> Result<()> {
        let (train, test) = (self.split.train.nrows(), self.split.test.nrows());
        let solves = (self.folds.count() + 1) as f64;
        check_work(A_SOLVE * solves * (train as f64).powi(3), self.operations)?;
        let bytes = BYTES_A_PAIR * (train * (train + test)) as u64;
        Ok(self.context.memory().check("the matrices of all rows", bytes)?)
    }

    fn linear(&self, inputs: MatRef<'_, f64>) -> Outcome {
        self.of_kernel(&Linear::new(1.0)?, self.standard(inputs)?.as_ref())
    }

    fn rbf(&self, inputs: MatRef<'_, f64>) -> Outcome {
        self.check_room()?;
        let (inputs, labels) = (self.standard(inputs)?, self.targets.matrix.as_ref());
        let train = inputs.subrows(0, labels.nrows());
        let gamma = best_gamma(train, labels, &rows_without_copies(train, labels), TUNING_ROWS)?;
        self.of_kernel(&Rbf::new(gamma)?, inputs.as_ref())
    }

    fn standard(&self, inputs: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let (train, test) = inputs.split_at_row(self.split.train.nrows());
        Ok(standardise(train, test)?.0)
    }

    fn of_kernel(&self, kernel: &(impl Kernel + Sync), inputs: MatRef<'_, f64>) -> Outcome {
        self.judge(&|kept, held_out| {
            let [train, test] = [kept, held_out].map(|rows| select_rows(inputs, rows));
            Ok(kernel.prior(train.as_ref(), test.as_ref())?)
        })
    }

    /// A kernel between `all` rows and the training rows.
    fn of_matrix(&self, all: MatRef<'_, f64>) -> Outcome {
        self.judge(&|kept, held_out| {
            let block = |rows: &[usize]| {
                Mat::from_fn(rows.len(), kept.len(), |i, j| all[(rows[i], kept[j])])
            };
            Ok(Box::new(Blocks::new(block(kept), block(held_out))?))
        })
    }

    fn judge(&self, source: &Source<'_>) -> Outcome {
        let of_rows = |kept: &[usize], held_out: &[usize], truth| {
            let train = select_rows(self.split.train, kept);
            let labels = select_rows(self.targets.matrix.as_ref(), kept);
            let prior = source(kept, held_out)?;
            let mean = tuned_mean(&*prior, train.as_ref(), labels.as_ref(), &self.context)?;
            losses::of_rows(&self.targets, mean.as_ref(), &truth)
        };
        // A larger solve fills the threads by itself.
        let together = if self.split.train.nrows() <= SMALL_ROWS { 1 } else { self.folds.count() };
        let each = self.folds.par_iter().with_min_len(together).map(|fold| {
            of_rows(&fold.kept, &fold.held_out, self.split.labels.select(&fold.held_out))
        });
        let mut losses = Losses::new(self.folds.count(), &self.targets).without_luck();
        losses.extend(each.collect::<Result<_>>()?);

        let (train, test) = (self.split.train.nrows(), self.split.test.nrows());
        let [kept, held_out] = [0..train, train..train + test].map(Vec::from_iter);
        let truth = self.split.test_labels.filter(|_| test > 0);
        let tested = truth.map(|truth| of_rows(&kept, &held_out, truth.clone())).transpose()?;
        let tested = tested.map(|tested| losses.on_other_rows(tested));
        Ok((losses, tested))
    }
}

/// Each different encoding, or the reason why there is none, with the names of those who have it.
fn encodings(entrants: &[Entrant<'_>]) -> Vec<(Result<Encoding, String>, Vec<String>)> {
    let (mut keys, mut all) = (Vec::new(), Vec::new());
    for entrant in entrants {
        let encoding = entrant
            .split
            .inputs()
            .and_then(|rows| Encoding::of(entrant.circuit(), rows))
            .map_err(|it| it.to_string());
        let key = encoding.as_ref().map(Encoding::digest).map_err(String::clone);
        let place = keys.iter().position(|known| *known == key).unwrap_or_else(|| {
            keys.push(key);
            all.push((encoding, Vec::new()));
            all.len() - 1
        });
        all[place].1.push(entrant.candidate.name.clone());
    }
    all
}
