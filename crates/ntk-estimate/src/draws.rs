//! What it takes to find a sampled kernel again.

use ntk_engines::Method;

use crate::Settings;

/// What an estimate of one group of outputs has settled on. With the seed and the training rows that
/// [steered](crate::Estimator::anchored_to) it, that fixes the kernel.
#[derive(Clone, Copy, Debug, PartialEq, derive_setters::Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Draws {
    /// The method, which is never [`Method::Auto`].
    #[setters(skip)]
    pub method: Method,
    /// The samples, if it took any.
    pub samples: Option<u64>,
    /// The most Pauli words of a real network, if any were dropped.
    pub words: Option<usize>,
    /// The precision that a tensor train was converged to, unless that was the default.
    pub precision: Option<f64>,
}

impl Draws {
    /// Those of a `method` that has nothing to settle.
    pub fn new(method: Method) -> Self {
        Self { method, samples: None, words: None, precision: None }
    }

    /// Makes some settings repeat them.
    pub(crate) fn apply_to(self, settings: &mut Settings) {
        (settings.method, settings.samples, settings.precision) =
            (self.method, self.samples, self.precision);
        (settings.words, settings.epsilon) = (self.words.or(settings.words), None);
    }
}
