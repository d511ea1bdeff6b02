//! The warnings about a run of training.

use super::course::Schedule;
use super::run::{ADAM_RATE, Run, halve, round};
use super::trainer::Trained;
use crate::wording::{count, percent, value};
use crate::{Optimizer, Result, Warning, WarningKind};

/// A rate that is offered in place of an unstable one is first tried for up to this many steps.
const TRIAL_STEPS: usize = 200;

/// A smaller change, relative to the loss, is rounding.
const UNCHANGED: f64 = 1e-12;

impl Run<'_> {
    /// This comes last of all work on a run, as it tells whether any was interrupted.
    pub(crate) fn warnings(&mut self) -> Result<Vec<Warning>> {
        let diverged = self.divergence()?;
        let truncated = Warning::imprecise_simulation(self.finished.accuracy);
        let all = [
            self.interruption(),
            diverged,
            self.stuck(),
            self.at_an_edge(),
            truncated,
            self.misled(),
        ];
        Ok(all.into_iter().flatten().collect())
    }

    fn interruption(&self) -> Option<Warning> {
        let (most, begun, wanted) = (self.steps(), self.starts.len(), self.trainer.task.starts);
        let taken = match self.starts.iter().filter_map(|start| start.fewest_steps).min() {
            Some(fewest) if fewest < most => format!("{fewest} to {most}"),
            _ => most.to_string(),
        };
        let starts =
            if begun < wanted { format!(" in {begun} of {wanted} starts") } else { String::new() };
        let message = format!(
            "the run was stopped after {taken} of {}{starts}, and these are the weights so far; the setting `weights` \
             starts from them, and with the setting `checkpoint` a run goes on just where it was",
            count(self.schedule.steps, "step")
        );
        self.is_interrupted.then(|| Warning::new(WarningKind::Interrupted, message))
    }

    fn divergence(&mut self) -> Result<Option<Warning>> {
        let diverged = self.starts.iter().filter(|start| start.has_diverged).count();
        if diverged == 0 {
            return Ok(None);
        }
        let advice = self.unless_interrupted(Self::stable_rate)?;
        let message = format!(
            "training diverged at the rate {} in {diverged} of {}: the loss rose or jumped about; {}",
            value(self.schedule.rate),
            count(self.starts.len(), "start"),
            advice.as_deref().unwrap_or("take a smaller one")
        );
        Ok(Some(Warning::new(WarningKind::Diverged, message)))
    }

    /// Advice with a rate at which no start diverges.
    fn stable_rate(&self) -> Result<String> {
        let Self { trainer, schedule, .. } = self;
        let likely =
            if schedule.optimizer == Optimizer::Gd { trainer.safe_rate()? } else { ADAM_RATE };
        let trial = Schedule {
            steps: schedule.steps.min(TRIAL_STEPS),
            rate: round(likely.min(schedule.rate / 2.0)),
            ..*schedule
        };
        let (Schedule { steps, rate, .. }, tried) = trainer.run_until_stable(trial, halve)?;
        Ok(match tried.iter().any(|start| start.has_diverged) {
            true => {
                format!("so did every rate down to {rate}; try the setting `optimizer = lbfgs`")
            }
            false => format!(
                "the setting `learning_rate = {rate}` was stable in a trial of {}",
                count(steps, "step")
            ),
        })
    }

    /// A warning if no step changed a loss that is not zero.
    fn stuck(&self) -> Option<Warning> {
        let is_stuck = |Trained { losses, has_diverged, has_moved, .. }: &Trained| {
            let is_first =
                |loss: &f64| !has_moved || (loss - losses[0]).abs() < UNCHANGED * losses[0].abs();
            !has_diverged && losses[0] != 0.0 && losses.iter().all(is_first)
        };
        let message = "training did not change the loss, as its gradient vanishes at the start; start \
                       elsewhere with the setting `init`, or let inspect look for dead parameters";
        // Weights that were given may well be at a minimum.
        let has_tried =
            self.schedule.steps > 0 && !self.is_interrupted && self.trainer.task.weights.is_empty();
        (has_tried && self.starts.iter().all(is_stuck))
            .then(|| Warning::new(WarningKind::NoGradient, message.into()))
    }

    fn at_an_edge(&self) -> Option<Warning> {
        let stopped = self.starts.iter().filter(|start| start.is_at_an_edge).count();
        let optimizer = self.schedule.optimizer;
        let gentler =
            if optimizer == Optimizer::Lbfgs { "" } else { "take a smaller rate or lbfgs, or " };
        let message = format!(
            "in {stopped} of {}, {optimizer} ended at the edge of an angle's domain, where the other parameters \
             may not be at their best; {gentler}write the angle so that it has a value everywhere",
            count(self.starts.len(), "start")
        );
        (stopped > 0).then(|| Warning::new(WarningKind::DomainEdge, message))
    }

    fn misled(&self) -> Option<Warning> {
        let message = format!(
            "training followed truncated tapes, whose last loss was off by {} of its largest size; the figures \
             reported are from a larger tape, but another start, or more words by the setting `words`, may train better",
            percent(self.finished.misjudged)
        );
        self.is_misled().then(|| Warning::new(WarningKind::Truncated, message))
    }
}
