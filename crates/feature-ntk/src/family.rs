use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use crate::{Activation, Error, Kernel, NtkFeatures, RandomFeatures, Result, Start, Weights};

/// One of the paper's two models, for callers that choose it at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[derive(Serialize, Deserialize, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", parse_err_ty = Error, parse_err_fn = unknown_family)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Family {
    /// [`RandomFeatures`].
    Rf,
    /// [`NtkFeatures`].
    Ntk,
}

fn unknown_family(text: &str) -> Error {
    qntk_kernel::setting::unknown::<Family>("family of features", text).into()
}

impl Family {
    /// Reads an [`Activation`] as the paper's figures name it: a bare sum such as `h0+h3` is the
    /// function that the features apply, so φ for random features and φ′ for NTK features.
    ///
    /// # Errors
    /// [`Error::Syntax`], or [`Error::Activation`] for a coefficient that is not finite.
    pub fn activation(self, text: &str) -> Result<Activation> {
        match self {
            Self::Rf => Activation::parse(text, Activation::hermite),
            Self::Ntk => Activation::parse(text, Activation::hermite_derivative),
        }
    }

    /// The kernel of this family.
    ///
    /// # Errors
    /// [`Error::Start`] for random features that do not start from zero.
    pub fn kernel(
        self,
        weights: Weights,
        activation: Activation,
        start: Start,
    ) -> Result<Box<dyn Kernel + Send + Sync>> {
        match (self, start) {
            (Self::Rf, Start::Zero) => Ok(Box::new(RandomFeatures::new(weights, activation))),
            (Self::Rf, _) => Err(Error::Start),
            (Self::Ntk, _) => Ok(Box::new(NtkFeatures::new(weights, activation).with_start(start))),
        }
    }
}
