use qntk_kernel::setting::{check_not_negative, check_positive};
use serde::Serialize;
use strum::{Display, EnumString, VariantNames};

use crate::{Error, Labels, Mat, MatRef, NetworkWeights, Optimizer, Result, Ridge};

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
    /// max(0, 1 − y·f), for labels y of −1 and 1. Each of three or more classes is set against the
    /// rest, and an output p that is the probability of a class counts as f = 2p − 1.
    Hinge,
    /// (1 − y·f)/2, likewise.
    Linear,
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
    /// The rows of each step, which the seed draws. The default is all.
    pub batch: Option<usize>,
    /// Rows and their labels. The weights of the step with the least loss on them are kept.
    #[setters(skip)]
    pub validation: Option<(Mat<f64>, Labels)>,
    /// Training stops once so many steps have not lowered the loss on those rows. The default is 50, or
    /// five passes over the training rows if that is more.
    ///
    /// With no such rows, it stops once the mean loss of so many steps lies less than half a standard
    /// error below that of the steps before them. By default it then takes all steps.
    pub patience: Option<usize>,
    /// Where training starts, in place of a draw. It goes on from each start that they hold.
    #[setters(into)]
    pub weights: Option<NetworkWeights>,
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
            batch: None,
            validation: None,
            patience: None,
            weights: None,
            compare: false,
        }
    }
}

impl TrainOptions {
    /// Sets [`validation`](Self::validation).
    #[must_use]
    pub fn with_validation(self, rows: MatRef<'_, f64>, labels: Labels) -> Self {
        Self { validation: Some((rows.to_owned(), labels)), ..self }
    }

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
        } else if self.batch == Some(0) {
            "a batch of 0 rows trains nothing; give the setting `batch` at least 1"
        } else if self.patience == Some(0) {
            "the setting `patience` is 0, but it must be at least 1"
        } else if self.optimizer == Optimizer::Lbfgs && self.batch.is_some() {
            "the line search of lbfgs needs the same rows in every step; leave out the setting `batch`, \
             or choose gd or adam"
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
