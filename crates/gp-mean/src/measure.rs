//! How the labels and the initial output are spread over the eigenvalues. The loss at any time
//! follows from that, and so does the effort of training.

use qntk_kernel::dense::check_finite;
use qntk_kernel::rows;
use serde::{Deserialize, Serialize};

use crate::{Result, Training};

/// What it takes one linearised network to be trained. Where there are several outputs, each has a
/// network of its own, and this is their mean.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Effort {
    /// ‖θ − θ₀‖², averaged over the initialisation. It is αᵀKα for α = g(K)(Y − f₀).
    pub squared_move: f64,
    /// tr(K g(K)): how many directions of the kernel are fitted.
    pub degrees_of_freedom: f64,
    /// The mean square, over the training rows, of the change in the mean output.
    pub squared_change: f64,
}

/// Weights on eigenvalues: exact ones on all modes, or those of a quadrature on a few nodes.
// Saved predictors hold these fields, in this order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Measure {
    /// The eigenvalues, which are positive.
    pub(crate) values: Vec<f64>,
    /// How many modes each stands for.
    pub(crate) counts: Vec<f64>,
    /// The square of Y − m(X) along those modes, summed over the outputs.
    pub(crate) squares: Vec<f64>,
    /// The variance of the initial output along them and, in a last entry, in the null space. There
    /// is one list if it is exact, and else one for each random draw.
    pub(crate) variances: Vec<Vec<f64>>,
    /// The square of Y − m(X) in the null space.
    pub(crate) null_square: f64,
    /// How far the nodes of a quadrature may leave the loss off when training ends.
    pub(crate) unsettled: f64,
    /// The number of training rows.
    pub(crate) rows: usize,
    pub(crate) outputs: usize,
}

impl Measure {
    /// Whether the lists of one that serde has read fit together.
    pub(crate) fn is_valid(&self) -> bool {
        let modes = self.values.len();
        [self.counts.len(), self.squares.len()] == [modes; 2]
            && !self.variances.is_empty()
            && self.variances.iter().all(|draw| draw.len() == modes + 1)
    }

    /// The training loss (2.14) at each of `times`.
    pub(crate) fn loss(&self, training: &Training, times: &[f64]) -> Result<Vec<f64>> {
        let loss = times.iter().map(|&time| Ok(mean(&self.losses(&training.with_time(time)?))));
        let loss = loss.collect::<Result<Vec<f64>>>()?;
        check_finite("the loss", rows(&loss, 1)?)?;
        Ok(loss)
    }

    /// The standard error that the draws and the nodes leave in the loss, unless it is exact.
    pub(crate) fn loss_stderr(&self, training: &Training) -> Option<f64> {
        let losses = self.losses(training);
        let (centre, draws) = (mean(&losses), losses.len() as f64);
        let squares: f64 = losses.iter().map(|loss| (loss - centre).powi(2)).sum();
        (draws > 1.0).then(|| (squares / draws / (draws - 1.0)).sqrt().hypot(self.unsettled))
    }

    /// The loss by each draw.
    fn losses(&self, training: &Training) -> Vec<f64> {
        let left = self.values.iter().map(|&value| training.remainder(value).powi(2));
        let left: Vec<f64> = left.chain([1.0]).collect();
        let labels = self.null_square + weighted(&left, &self.squares);
        let draws = self.variances.iter();
        draws
            .map(|variances| (labels + self.outputs as f64 * weighted(&left, variances)) / 2.0)
            .collect()
    }

    pub(crate) fn effort(&self, training: &Training) -> Effort {
        let mut effort = Effort { squared_move: 0.0, degrees_of_freedom: 0.0, squared_change: 0.0 };
        for (j, gain) in training.gains(&self.values).into_iter().enumerate() {
            let (fitted, square) = (self.values[j] * gain, self.squares[j] / self.outputs as f64);
            let variance = self.variances.iter().map(|draw| draw[j]).sum::<f64>()
                / self.variances.len() as f64;
            effort.squared_move += fitted * gain * (square + variance.max(0.0));
            effort.degrees_of_freedom += fitted * self.counts[j];
            effort.squared_change += fitted * fitted * square / self.rows as f64;
        }
        effort
    }

    /// The smallest eigenvalue, or 0 if there is none.
    pub(crate) fn smallest(&self) -> f64 {
        self.values.iter().copied().reduce(f64::min).unwrap_or(0.0)
    }

    /// The norm of g(K)^½ (Y − m), without the null space.
    pub(crate) fn whitened_norm(&self, training: &Training) -> f64 {
        weighted(&training.gains(&self.values), &self.squares).sqrt()
    }

    /// The share of ‖Y − m‖² that lies in the null space.
    pub(crate) fn unfittable_share(&self) -> f64 {
        let total = self.null_square + self.squares.iter().sum::<f64>();
        if self.null_square > 0.0 { self.null_square / total } else { 0.0 }
    }
}

fn weighted(weights: &[f64], values: &[f64]) -> f64 {
    weights.iter().zip(values).map(|(weight, value)| weight * value).sum()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
