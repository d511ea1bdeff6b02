//! Results with their errors.

use crate::{Error, Evaluation, Simulator};

/// What [`Simulator::estimate`] is to give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// The values.
    Values,
    /// The same at parameters that a [follower](Simulator::follower) has trained, and so more finely
    /// than that works.
    ValuesAfterTraining,
    /// The values and their gradients.
    Gradients,
}

/// A network on some rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimated {
    /// The gradients are empty unless they were wanted.
    pub rows: Vec<Evaluation>,
    /// How far they may lie from the truth.
    pub accuracy: Accuracy,
}

/// The errors of a simulation. Each is 0 only if nothing was dropped, and `None` if it is unknown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Accuracy {
    /// An estimate of the rms error of the values.
    pub error: Option<f64>,
    /// The same for the length of the error of a row's gradient.
    pub gradient_error: Option<f64>,
    /// Whether those that were wanted are within the [precision](crate::Resources::precision).
    pub is_precise: bool,
    /// The most Pauli words that were kept, if any were dropped.
    pub words: Option<usize>,
    /// The most qubits that those words held at a time, or else 0.
    pub width: usize,
}

impl Accuracy {
    /// Nothing was dropped.
    pub const EXACT: Self = Self {
        error: Some(0.0),
        gradient_error: Some(0.0),
        is_precise: true,
        words: None,
        width: 0,
    };

    /// What holds for each of two results.
    #[must_use]
    pub fn covering(self, other: Self) -> Self {
        let larger = |a: Option<f64>, b: Option<f64>| Some(a?.max(b?));
        Self {
            error: larger(self.error, other.error),
            gradient_error: larger(self.gradient_error, other.gradient_error),
            is_precise: self.is_precise && other.is_precise,
            words: self.words.max(other.words),
            width: self.width.max(other.width),
        }
    }

    /// That of a sum of results, each with its factor, however their errors go together.
    pub fn of_sum(terms: impl IntoIterator<Item = (f64, Self)>) -> Self {
        terms.into_iter().fold(Self::EXACT, |sum, (factor, own)| {
            let add = |sum: Option<f64>, own: Option<f64>| Some(sum? + factor.abs() * own?);
            Self {
                error: add(sum.error, own.error),
                gradient_error: add(sum.gradient_error, own.gradient_error),
                ..sum.covering(own)
            }
        })
    }
}

impl Estimated {
    /// By a simulator that drops nothing.
    pub(crate) fn exactly(
        simulator: &(impl Simulator + ?Sized),
        theta: &[f64],
        rows: &[usize],
        wanted: Wanted,
    ) -> Result<Self, Error> {
        let rows = match wanted {
            Wanted::Gradients => simulator.gradients(theta, rows)?,
            Wanted::Values | Wanted::ValuesAfterTraining => simulator
                .values(theta, rows)?
                .into_iter()
                .map(Evaluation::without_gradient)
                .collect(),
        };
        Ok(Self { rows, accuracy: Accuracy::EXACT })
    }
}
