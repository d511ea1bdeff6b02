use std::fmt;

use qntk_kernel::MatRef;
use serde::{Deserialize, Serialize};

use crate::repeats::first_equal_rows;

/// A reason to doubt a prediction. It prints as a sentence that names the way out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::EnumDiscriminants)]
#[strum_discriminants(name(WarningKind), derive(Hash, strum::IntoStaticStr))]
#[strum_discriminants(strum(serialize_all = "kebab-case"), non_exhaustive)]
#[strum_discriminants(doc = "A [`Warning`] without its figures.")]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Warning {
    /// Part of the labels lies in the null space of the kernel.
    #[non_exhaustive]
    UnfittableLabels {
        /// That part's share of ‖Y − m‖².
        share: f64,
    },
    /// Some training rows repeat an earlier one with a different label.
    #[non_exhaustive]
    ConflictingRows {
        /// How many do.
        count: usize,
        /// The first pair, counted from 0.
        rows: [usize; 2],
    },
    /// The kernel has one value on all pairs of training rows.
    ConstantKernel,
    /// The eigenvalues that carry the fit are not well above the sampling noise.
    #[non_exhaustive]
    NoisySpectrum {
        /// The noise, relative to those eigenvalues with the ridge added.
        noise: f64,
    },
    /// The fit rests on eigenvalues of a sampled kernel that are close to rounding.
    #[non_exhaustive]
    IllConditioned {
        /// The largest eigenvalue times the largest gain g(λ).
        condition: f64,
    },
    /// Features that no sample has hit could move the mean by far more than its noise shows, so its
    /// standard error is unknown.
    UnseenFeatures,
}

impl Warning {
    /// [`Warning::ConflictingRows`] if equal rows of `inputs` have different rows of `labels`.
    pub fn conflicting_rows(inputs: MatRef<'_, f64>, labels: MatRef<'_, f64>) -> Option<Self> {
        let firsts = first_equal_rows(inputs).into_iter().zip(0..labels.nrows());
        let mut conflicts = firsts.filter_map(|(first, row)| {
            (labels.row(first) != labels.row(row)).then_some([first, row])
        });
        let rows = conflicts.next()?;
        Some(Self::ConflictingRows { count: 1 + conflicts.count(), rows })
    }

    /// Its kind.
    pub fn kind(&self) -> WarningKind {
        self.into()
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::UnfittableLabels { share } => write!(
                f,
                "the labels cannot be fitted exactly: {} of their squared norm lies in the null \
                 space of the kernel; a richer encoding or a deeper circuit can fit more of them",
                if share < 1e-3 {
                    "under 0.1%".to_owned()
                } else {
                    format!("{:.1}%", 100.0 * share)
                }
            ),
            Self::ConflictingRows { count, rows: [first, second] } => write!(
                f,
                "training rows {first} and {second} (from 0) are equal but their labels differ \
                 (repeats of this kind: {count}); the fit aims at the average of such labels"
            ),
            Self::ConstantKernel => f.write_str(
                "the kernel ignores the input: it is the same for every pair of rows; check that \
                 the rows differ, that the encoding is more than a phase, and that the data and \
                 the parameters reach the observable",
            ),
            Self::NoisySpectrum { noise } => write!(
                f,
                "eigenvalues that matter are lost in sampling noise, which is {:.0}% of their \
                 size, so the prediction may be off by more than its standard error; take a \
                 larger ridge, or compute the kernel more precisely",
                100.0 * noise
            ),
            Self::IllConditioned { condition } => write!(
                f,
                "the sampled kernel is fitted at the condition number {condition:.0e}, so the \
                 prediction may be off by more than its standard error; take a larger ridge or \
                 a finite time"
            ),
            Self::UnseenFeatures => f.write_str(
                "the standard errors are unknown: the fit leans on features that few samples hit, \
                 and those that none hit could change it as much; take a larger ridge or more \
                 samples",
            ),
        }
    }
}
