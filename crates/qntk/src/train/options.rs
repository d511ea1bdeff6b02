use qntk_kernel::setting::{check_not_negative, check_positive};
use serde::Serialize;
use strum::{Display, EnumString, VariantNames};

use crate::{Error, Optimizer, Result, Ridge};

/// What training makes small. It is a sum over the training rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[derive(Serialize, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", parse_err_ty = Error, parse_err_fn = unknown_loss)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Loss {
    /// ½ (f − y)² for each output, as in a prediction.
    #[default]
    Square,
    /// −ln of the probability of a row's class, where outputs that are probabilities count as such.
    /// Others give them by their softmax, or for one output by the logistic function.
    CrossEntropy,
}

fn unknown_loss(text: &str) -> Error {
    qntk_kernel::setting::unknown::<Loss>("loss", text).into()
}

/// How real networks are trained. Their starts come from the estimator's
/// [`Settings`](crate::Settings).
#[derive(Clone, Debug, PartialEq, derive_setters::Setters)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
pub struct TrainOptions {
    /// The default is gradient descent.
    pub optimizer: Optimizer,
    /// The default is the square loss.
    pub loss: Loss,
    /// The default is 200.
    pub steps: usize,
    /// By default gradient descent takes 1, or less where the loss is too steep for that, and Adam
    /// takes 0.05. Either is then halved until training is stable.
    pub learning_rate: Option<f64>,
    /// The r of the term ½ r ‖θ − θ₀‖² that is added to the loss. The default is 0.
    /// [`Ridge::Auto`] takes the one that a prediction would choose.
    #[setters(into)]
    pub ridge: Ridge,
    /// How many times training starts from a new draw of θ. The default is 1.
    pub starts: usize,
    /// Whether to compute the kernel too, and report what it predicts. The default is `false`.
    pub compare: bool,
}

impl Default for TrainOptions {
    fn default() -> Self {
        Self {
            optimizer: Optimizer::default(),
            loss: Loss::default(),
            steps: 200,
            learning_rate: None,
            ridge: Ridge::default(),
            starts: 1,
            compare: false,
        }
    }
}

impl TrainOptions {
    /// Checks every option, so that a long run does not end in a refusal.
    ///
    /// # Errors
    /// If one is outside its range, or does not go with another.
    pub fn check(&self) -> Result<()> {
        if let Some(rate) = self.learning_rate {
            check_positive("learning rate", rate)?;
        }
        if let Ridge::Fixed(ridge) = self.ridge {
            check_not_negative("ridge", ridge)?;
        }
        let cause = if self.starts == 0 {
            "the number of starts is 0, but it must be at least 1"
        } else if self.optimizer == Optimizer::Lbfgs && self.learning_rate.is_some() {
            "lbfgs finds the length of each step itself; leave out the learning rate, or choose gd \
             or adam"
        } else if self.loss != Loss::Square && self.ridge == Ridge::Auto {
            "a ridge can be chosen automatically only for the square loss; give a number"
        } else {
            return Ok(());
        };
        Err(Error::Training(cause.into()))
    }
}
