//! Which columns of the labels are solved together, and with which kernel.

use ntk_estimate::OutputGroup;
use qntk_kernel::Prior;

use crate::{Mat, MatRef};

/// Columns of the labels with one prior.
///
/// A kernel of one output serves all columns, each by itself. Outputs that are *coupled* by their
/// kernel are one long column, with a row for each input and output.
#[derive(Clone, Debug)]
pub(crate) struct LabelGroup<'a> {
    pub(crate) columns: Vec<usize>,
    /// The rows that the prior has for one input.
    pub(crate) coupled: usize,
    pub(crate) prior: &'a dyn Prior,
}

impl<'a> LabelGroup<'a> {
    /// A prior of one output, for so many `columns`.
    pub(crate) fn serving(columns: usize, prior: &'a dyn Prior) -> Self {
        Self { columns: (0..columns).collect(), coupled: 1, prior }
    }

    /// The groups of an estimate's `priors`, whose outputs suit so many `columns`.
    pub(crate) fn all(priors: &'a [OutputGroup], columns: usize) -> Vec<Self> {
        let group = |own: &'a OutputGroup| Self {
            coupled: own.outputs.len(),
            columns: own.outputs.clone(),
            prior: &*own.prior,
        };
        match priors {
            [only] if only.outputs.len() == 1 => vec![Self::serving(columns, &*only.prior)],
            _ => priors.iter().map(group).collect(),
        }
    }

    /// Whether they are those of a kernel of one output.
    pub(crate) fn is_single(groups: &[Self]) -> bool {
        matches!(groups, [Self { coupled: 1, .. }])
    }

    /// Its part of a matrix of inputs × columns, in the shape of the prior.
    pub(crate) fn gather(&self, whole: MatRef<'_, f64>) -> Mat<f64> {
        let coupled = self.coupled;
        Mat::from_fn(whole.nrows() * coupled, self.columns.len() / coupled, |row, column| {
            whole[(row / coupled, self.columns[column * coupled + row % coupled])]
        })
    }

    /// The way back, from the part of each group. A part may have one column for all of its own.
    pub(crate) fn scatter<'m>(
        groups: &[Self],
        parts: impl IntoIterator<Item = MatRef<'m, f64>>,
    ) -> Mat<f64> {
        let columns = groups.iter().map(|group| group.columns.len()).sum();
        let mut whole = Mat::zeros(0, columns);
        for (Self { columns: own, coupled, .. }, part) in groups.iter().zip(parts) {
            whole.resize_with(part.nrows() / coupled, columns, |_, _| 0.0);
            for (place, &column) in own.iter().enumerate() {
                let source = part.col((place / coupled).min(part.ncols() - 1));
                for input in 0..whole.nrows() {
                    whole[(input, column)] = source[input * coupled + place % coupled];
                }
            }
        }
        whole
    }
}
