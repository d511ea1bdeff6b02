//! One descent from its first step to its last, with its batches and its rule for stopping.

use qnn_train::{Descent, NetworkLoss, Objective, Optimizer, Trails};
use serde::{Deserialize, Serialize};

use super::batches::Batches;
use crate::Result;

/// Without validation rows, the loss has stopped falling once the mean of some steps lies less than
/// this many standard errors below that of the steps before them.
const LEAST_FALL: f64 = 0.5;

/// An optimiser, and how far it goes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    pub(crate) optimizer: Optimizer,
    pub(crate) steps: usize,
    /// L-BFGS ignores it.
    pub(crate) rate: f64,
}

/// What a course goes by. None of it is saved, as the job gives it again.
pub(super) struct Ground<'a> {
    pub(super) start: &'a [f64],
    /// On all training rows.
    pub(super) loss: NetworkLoss<'a>,
    pub(super) on_validation: Option<NetworkLoss<'a>>,
    pub(super) batches: Option<Batches<'a>>,
    pub(super) patience: Option<usize>,
}

/// All that changes on the way. One that is saved and read back goes on with the same bits.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Course {
    pub(super) descent: Descent,
    /// The loss at the start, on all training rows.
    pub(super) first_loss: f64,
    pub(super) validation: Option<Watched>,
    /// Those of the loss, and of that on the validation rows.
    trails: [Trails; 2],
    /// Whether it has converged, overflowed or stopped gaining.
    pub(super) has_ended: bool,
}

/// The loss on the validation rows at the start and after each step, and where it was least.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Watched {
    pub(crate) losses: Vec<f64>,
    pub(crate) best_step: usize,
    pub(super) best_theta: Vec<f64>,
}

impl Watched {
    pub(crate) fn least(&self) -> f64 {
        self.losses[self.best_step]
    }

    fn visit(&mut self, on_validation: &NetworkLoss<'_>, theta: &[f64]) -> Result<()> {
        let loss = on_validation.cost(theta)?;
        if self.losses.is_empty() || loss < self.least() {
            (self.best_step, self.best_theta) = (self.losses.len(), theta.to_vec());
        }
        self.losses.push(loss);
        Ok(())
    }
}

impl Course {
    pub(super) fn begin(ground: &mut Ground<'_>, schedule: Schedule) -> Result<Self> {
        let Ground { start, loss, on_validation, batches, .. } = ground;
        let batch = batches.as_mut().map(|batches| batches.of_step(0)).transpose()?;
        let first = batch.as_deref().map_or_else(|| loss.clone(), |rows| loss.on_batch(rows));
        let descent = Descent::new(schedule.optimizer, schedule.rate, &first, start.to_vec())?;
        let first_loss = if batch.is_some() { loss.cost(start)? } else { descent.point().loss };
        let mut validation = None;
        if let Some(on_validation) = on_validation {
            validation.insert(Watched::default()).visit(on_validation, start)?;
        }
        Ok(Self { descent, first_loss, validation, trails: ground.trails(), has_ended: false })
    }

    pub(super) fn steps(&self) -> usize {
        self.descent.losses().len() - 1
    }

    /// What the ground of its next steps must [go on from](NetworkLoss::going_on_from).
    pub(super) fn trails(&self) -> [Trails; 2] {
        self.trails.clone()
    }

    /// Takes steps while it `goes_on`, which is asked after each, unless it ends.
    pub(super) fn advance(
        &mut self,
        ground: &mut Ground<'_>,
        mut goes_on: impl FnMut(&Self) -> bool,
    ) -> Result<()> {
        let mut batch = ground.batch(self.steps())?;
        loop {
            let next = ground.batch(self.steps() + 1)?;
            let has_moved = match batch.as_deref().zip(next.as_deref()) {
                Some((last, next)) => self
                    .descent
                    .step_on_batches(&ground.loss.on_batch(last), &ground.loss.on_batch(next)),
                None => self.descent.step(&ground.loss),
            }?;
            if let (true, Some(watched), Some(loss)) =
                (has_moved, &mut self.validation, &ground.on_validation)
            {
                watched.visit(loss, &self.descent.point().theta)?;
            }
            self.has_ended =
                !has_moved || ground.patience.is_some_and(|steps| self.has_stalled(steps));
            if !goes_on(self) || self.has_ended {
                self.trails = ground.trails();
                return Ok(());
            }
            batch = next;
        }
    }

    /// Whether the last so many `steps` have gained nothing.
    fn has_stalled(&self, steps: usize) -> bool {
        if let Some(watched) = &self.validation {
            return self.steps() - watched.best_step >= steps;
        }
        let mut windows = self.descent.losses().rchunks_exact(steps);
        let Some((later, earlier)) = windows.next().zip(windows.next()) else { return false };
        let count = steps as f64;
        let [mean, before] = [later, earlier].map(|losses| losses.iter().sum::<f64>() / count);
        let variance = later.iter().map(|loss| (loss - mean).powi(2)).sum::<f64>() / count;
        before - mean <= LEAST_FALL * (variance / count).sqrt()
    }
}

impl Ground<'_> {
    fn batch(&mut self, step: usize) -> Result<Option<Vec<usize>>> {
        self.batches.as_mut().map(|batches| batches.of_step(step)).transpose()
    }

    fn trails(&self) -> [Trails; 2] {
        [
            self.loss.trails(),
            self.on_validation.as_ref().map(NetworkLoss::trails).unwrap_or_default(),
        ]
    }
}
