//! A run of `train` or `minimize`, which is saved as it goes and still reports if it is stopped.

use std::ops::ControlFlow;
use std::sync::Arc;

use anyhow::{Result, bail};
use qntk::{Estimator, Keeper, Warning, WarningKind};
use qntk_frontend::{Destination, TrainingKeeper};

use super::signals::{Interrupted, Signals};
use super::{Job, lock};
use crate::{console, input};

/// What is left to say once the results are written. Until then, a signal does not end the process.
pub(crate) struct Ending {
    signals: Arc<Signals>,
    keeper: TrainingKeeper,
    /// The name of the checkpoint.
    file: Option<String>,
}

impl Job<'_> {
    /// Does the `work` of training, from wherever any `checkpoint` stands.
    pub(crate) fn train<T>(
        &self,
        checkpoint: Option<&Destination>,
        work: impl FnOnce(&Estimator, &dyn Keeper) -> qntk::Result<T>,
    ) -> Result<(T, Ending)> {
        let locked = checkpoint.map(lock).transpose()?.map(Arc::new);
        let (path, file) = (
            checkpoint.map(Destination::path),
            checkpoint.map(|it| it.path().display().to_string()),
        );
        let read = |path| input::saved(path, |bytes| anyhow::Ok(bytes.to_vec()));
        let saved = path.filter(|path| path.exists()).map(read).transpose()?;
        if let (Some(file), Some(_)) = (&file, &saved) {
            console::note(format!("{file}: resuming"));
        }
        let ending = Ending {
            signals: Signals::catch()?.into(),
            keeper: TrainingKeeper::new(locked, saved),
            file,
        };

        let (signals, show) = (Arc::clone(&ending.signals), self.watch.callback());
        let callback = move |progress: &_| {
            signals.received().map_or_else(|| show(progress), |_| ControlFlow::Break(()))
        };
        let report =
            self.run(|estimator| work(&estimator.clone().with_progress(callback), &ending.keeper));
        match (report, ending.signals.received()) {
            (Ok(report), _) => Ok((report, ending)),
            (Err(error), Some(signal))
                if error.downcast_ref().is_some_and(qntk::Error::is_cancelled) =>
            {
                bail!(Interrupted { signal, message: "stopped before any step was taken".into() })
            }
            (Err(error), _) => match (error.downcast_ref(), ending.file) {
                (Some(qntk::Error::Checkpoint(_)), Some(file)) => Err(error.context(file)),
                _ => Err(error),
            },
        }
    }
}

impl Ending {
    /// Fails if a save has, or if a signal has left a report with these `warnings` unfinished.
    pub(crate) fn conclude(self, warnings: &[Warning]) -> Result<()> {
        self.keeper.outcome()?;
        let is_unfinished =
            warnings.iter().any(|warning| warning.kind() == WarningKind::Interrupted);
        let Some(signal) = self.signals.received().filter(|_| is_unfinished) else { return Ok(()) };
        let message = match self.file {
            Some(file) => format!("stopped, and saved in {file}; run the same command to go on"),
            None => "stopped; the results are those of the steps so far".into(),
        };
        bail!(Interrupted { signal, message })
    }
}
