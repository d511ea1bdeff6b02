//! The attack on networks that are really trained.

use serde::Serialize;

use crate::regime::real::Followed;
use crate::train::batches::shuffled;
use crate::{Error, Optimizer, Result};

/// Each start holds out one of so many parts of the rows.
const FOLDS: usize = 4;

/// The attack on real networks. Each is trained on three quarters of the rows, and every four starts hold
/// out each row once.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RealAttack {
    /// How many networks were trained for each output.
    pub starts: usize,
    /// As in a prediction's [`Check`](crate::Check).
    pub optimizer: Optimizer,
    /// The steps that it took.
    pub steps: usize,
    /// The share of right answers to the queries of the rows that a network was trained on.
    pub attack_accuracy: f64,
    /// The same for the rows that it was not.
    pub baseline_accuracy: f64,
    /// The first less the second.
    pub leak: f64,
    /// Its standard error over the rows. That errs on the large side from two starts on, where a row is on
    /// both sides. It is `None` if the error of the simulation is unknown.
    pub leak_stderr: Option<f64>,
    /// What simulated the networks.
    pub simulator: &'static str,
    /// An estimate of the rms error of the simulated outputs. It is 0 if nothing was dropped, and `None`
    /// if it is unknown.
    pub simulation_error: Option<f64>,
    /// The most Pauli words that were kept for those outputs, if any were dropped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub words: Option<usize>,
}

/// Which of so many `rows` a start trains on, in their order.
pub(super) fn members(rows: usize, seed: u64, start: usize) -> Result<Vec<usize>> {
    if rows < FOLDS {
        return Err(Error::Training(format!(
            "the setting `check` holds out a quarter of the rows, and so needs at least {FOLDS}; give more"
        )));
    }
    let order = shuffled(&Vec::from_iter(0..rows), seed, start / FOLDS, 0)?.into_iter().enumerate();
    let mut members =
        Vec::from_iter(order.filter(|(place, _)| place % FOLDS != start % FOLDS).map(|it| it.1));
    members.sort_unstable();
    Ok(members)
}

impl RealAttack {
    /// The test rows of the networks that have `followed` the flow are the queries.
    pub(super) fn new(followed: &Followed<'_>, labels: &feature_ntk::Labels) -> Result<Self> {
        let Followed { trainer, schedule, starts, finished } = followed;
        let rows = trainer.task.train.len();
        let [mut trained_on, mut held_out] = [(); 2].map(|()| Answers::new(rows));
        for (start, outputs) in finished.outputs.iter().enumerate() {
            let members = trainer.task.rows_of(start);
            for (row, is_right) in labels.hits(outputs.as_ref())?.into_iter().enumerate() {
                let side = if members.binary_search(&row).is_ok() {
                    &mut trained_on
                } else {
                    &mut held_out
                };
                side.add(row, is_right);
            }
        }
        Ok(Self {
            starts: starts.len(),
            optimizer: schedule.optimizer,
            steps: starts[0].steps(),
            attack_accuracy: trained_on.accuracy(),
            baseline_accuracy: held_out.accuracy(),
            leak: trained_on.accuracy() - held_out.accuracy(),
            leak_stderr: finished
                .accuracy
                .error
                .map(|_| trained_on.stderr().hypot(held_out.stderr())),
            simulator: trainer.learner.simulator(),
            simulation_error: finished.accuracy.error,
            words: finished.accuracy.words,
        })
    }
}

/// The answers to the queries of one side.
struct Answers {
    all: usize,
    right: usize,
    is_asked: Vec<bool>,
}

impl Answers {
    fn new(rows: usize) -> Self {
        Self { all: 0, right: 0, is_asked: vec![false; rows] }
    }

    fn add(&mut self, row: usize, is_right: bool) {
        self.all += 1;
        self.right += usize::from(is_right);
        self.is_asked[row] = true;
    }

    fn accuracy(&self) -> f64 {
        self.right as f64 / self.all as f64
    }

    /// A row counts once, however many networks were asked about it.
    fn stderr(&self) -> f64 {
        let rows = self.is_asked.iter().filter(|&&is_asked| is_asked).count();
        crate::labels::accuracy_stderr(self.accuracy(), rows as f64)
    }
}
