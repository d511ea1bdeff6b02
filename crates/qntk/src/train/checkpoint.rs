//! A run of training that is saved as it goes.

use std::ops::ControlFlow;

use ntk_estimate::envelope::{self, Fault};
use serde::{Deserialize, Serialize};

use super::TrainOptions;
use super::course::Course;
use super::task::Task;
use super::trainer::Courses;
use crate::wording::count;
use crate::{Error, Estimator, Result};

const MAGIC: &[u8; 8] = b"QNTKTRNG";
const VERSION: u32 = 1;

/// Keeps a long run of [`train`](crate::train_resumably) or [`minimize`](crate::minimize_resumably) from
/// being lost. With the defaults of its methods, nothing is saved.
///
/// Where there is a keeper, a progress callback that cancels the work after its first step gets the report of
/// the weights so far, with a warning of the kind `interrupted`.
pub trait Keeper: Sync {
    /// A checkpoint of the same job, from which it goes on with the same bits. It may have more steps now.
    fn saved(&self) -> Option<&[u8]> {
        None
    }

    /// Whether it is time for a checkpoint. This is asked after every step, perhaps on several threads.
    fn is_due(&self) -> bool {
        false
    }

    /// Gets a checkpoint when one is due, and when the steps end or are cancelled. If it breaks, the
    /// run is interrupted.
    fn keep(&self, _checkpoint: &[u8]) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// All that a run has found and chosen so far.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) job: Job,
    /// Whether truncated tapes are getting a try in place of an exact simulator.
    pub(super) is_shortcut: bool,
    pub(super) ridge: f64,
    pub(super) rate: f64,
    /// How often the rate has been halved.
    pub(super) halvings: usize,
    pub(super) courses: Courses,
}

/// What must be the same for a run to go on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Job {
    fingerprint: [u8; 32],
    /// Each by its name.
    settings: Vec<(String, String)>,
}

impl Job {
    pub(super) fn new(estimator: &Estimator, task: &Task, options: &TrainOptions) -> Result<Self> {
        fn or_default(setting: Option<impl ToString>) -> String {
            setting.map_or("the default".into(), |value| value.to_string())
        }
        let labels = task.labels.col_iter().flat_map(|column| column.iter());
        let numbers = labels.chain(task.weights.iter().flatten()).copied();
        let numbers = Vec::from_iter(numbers.chain([task.train.len() as f64]));
        let given = estimator.settings();
        let settings = [
            ("seed", given.seed.to_string()),
            ("optimizer", options.optimizer.to_string()),
            ("learning_rate", or_default(options.learning_rate)),
            ("loss", options.loss.to_string()),
            ("ridge", options.ridge.to_string()),
            ("starts", task.starts.to_string()),
            ("batch", or_default(task.batch)),
            ("patience", or_default(options.patience)),
            ("simulator", given.simulator.to_string()),
            ("words", or_default(given.words)),
            ("precision", or_default(given.precision)),
        ];
        Ok(Self {
            fingerprint: estimator
                .fingerprint(task.inputs.subrows(0, task.labels.nrows()), &numbers)?,
            settings: settings.map(|(name, value)| (name.into(), value)).into(),
        })
    }

    /// How the job of a `saved` run differs from this one, if it does.
    fn difference(&self, saved: &Self) -> Option<String> {
        let changed = saved.settings.iter().zip(&self.settings).find(|(then, now)| then != now);
        match changed {
            Some(((_, then), (name, now))) => {
                Some(format!("the setting `{name}` was {then}, and is now {now}"))
            }
            None if saved.fingerprint == self.fingerprint => None,
            None => Some("its model, rows, labels or initial weights were others".into()),
        }
    }
}

impl Record {
    pub(super) fn to_bytes(&self) -> Result<Vec<u8>> {
        envelope::seal(MAGIC, VERSION, self)
            .map_err(|cause| Error::Checkpoint(format!("the run cannot be saved: {cause}")))
    }

    /// Reads a checkpoint of this `job`, which is to take so many `steps`.
    pub(super) fn read(bytes: &[u8], job: &Job, steps: usize) -> Result<Self> {
        let opened = envelope::open(MAGIC, VERSION, bytes);
        let record: Self = opened.and_then(|opened| opened.record()).map_err(refusal)?;
        let taken = record.courses.iter().flatten().map(Course::steps).max().unwrap_or(0);
        let cause = match job.difference(&record.job) {
            Some(difference) => {
                format!("the checkpoint is of another run: {difference}; run it as before")
            }
            None if taken > steps => {
                format!(
                    "the checkpoint has taken {} already; ask for at least as many",
                    count(taken, "step")
                )
            }
            None => return Ok(record),
        };
        Err(Error::Checkpoint(format!("{cause}, or name a new file")))
    }
}

fn refusal(fault: Fault) -> Error {
    Error::Checkpoint(match fault {
        Fault::Foreign => {
            "this is no checkpoint of training: it does not start with QNTKTRNG; name a new file"
                .into()
        }
        Fault::Newer(version) => format!(
            "the checkpoint has format version {version}, and this release reads up to version {VERSION}; \
             use a newer qntk"
        ),
        Fault::Damaged(cause) => {
            format!("the checkpoint is damaged: {cause}; delete it to start afresh")
        }
    })
}
