use qntk_kernel::setting::check_positive;

use crate::{Error, Loss, Optimizer, PredictOptions, Result, Ridge, TrainOptions};

/// How the candidates of [`compare`](crate::compare) are trained and scored.
#[derive(Clone, Debug, PartialEq, derive_setters::Setters)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
pub struct CompareOptions {
    /// The default is L-BFGS, or Adam if there is a learning rate or a batch.
    pub optimizer: Option<Optimizer>,
    /// The default is the square loss.
    pub loss: Loss,
    /// The most steps of one network. The default is 200.
    pub steps: usize,
    /// As [`TrainOptions::learning_rate`].
    pub learning_rate: Option<f64>,
    /// As [`TrainOptions::ridge`]. [`Ridge::Auto`] chooses one for each candidate.
    #[setters(into)]
    pub ridge: Ridge,
    /// As [`TrainOptions::batch`].
    pub batch: Option<usize>,
    /// The parts into which the training rows are cut. The default is 5, or one for each row of fewer.
    pub folds: Option<usize>,
    /// The most starts that a candidate gets on each fold. The default is 8.
    pub starts: usize,
    /// The work that the candidates share, in seconds of one core as qntk counts them. The default is 60.
    ///
    /// A candidate that only training can score gets its first start even past this, while all
    /// stay within ten times as much.
    pub budget: f64,
}

impl Default for CompareOptions {
    fn default() -> Self {
        let TrainOptions { loss, steps, learning_rate, ridge, batch, .. } = TrainOptions::default();
        Self {
            optimizer: None,
            loss,
            steps,
            learning_rate,
            ridge,
            batch,
            folds: None,
            starts: 8,
            budget: 60.0,
        }
    }
}

impl CompareOptions {
    /// Checks every option, so that a long run does not end in a refusal.
    ///
    /// # Errors
    /// If one is outside its range, or does not go with another.
    pub fn check(&self) -> Result<()> {
        check_positive("budget", self.budget)?;
        if let Some(folds @ (0 | 1)) = self.folds {
            let cause = format!("the setting `folds` is {folds}, but it must be at least 2");
            return Err(Error::Training(cause));
        }
        self.training().with_starts(self.starts).check()
    }

    /// Those of one network.
    pub(super) fn training(&self) -> TrainOptions {
        let Self { loss, steps, learning_rate, ridge, batch, .. } = *self;
        let needs_a_rate = learning_rate.is_some() || batch.is_some();
        let optimizer =
            self.optimizer.unwrap_or(if needs_a_rate { Optimizer::Adam } else { Optimizer::Lbfgs });
        TrainOptions { optimizer, loss, steps, learning_rate, ridge, batch, ..Default::default() }
    }

    /// The prediction that comes nearest to that training, if its loss has one.
    pub(super) fn prediction(&self) -> Option<PredictOptions> {
        let options = PredictOptions::default().with_ridge(self.ridge).with_check(0);
        (self.loss == Loss::Square).then(|| match (self.optimizer, self.learning_rate) {
            (Some(Optimizer::Gd), Some(rate)) => {
                options.with_time(self.steps as f64).with_learning_rate(rate)
            }
            _ => options,
        })
    }

    /// Whether that prediction can stand for the training. Adam and batches take other paths, and a rate
    /// that is still to be found gives no time.
    pub(super) fn is_predictable(&self) -> bool {
        let has_a_known_end = match self.training().optimizer {
            Optimizer::Lbfgs => self.steps >= Self::default().steps,
            Optimizer::Gd => self.learning_rate.is_some(),
            _ => false,
        };
        has_a_known_end && self.loss == Loss::Square && self.batch.is_none()
    }
}
