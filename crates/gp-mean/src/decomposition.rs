//! What a solve has found of the training kernel, so that new test rows need no other.
//!
//! Saved predictors hold these types, so their fields, the order of those and the order of variants are a format.

use qntk_kernel::solve::{Eigenbasis, Side, System};
use qntk_kernel::{Error as KernelError, Mat};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::measure::Measure;

/// The eigenvectors or the Cholesky factor of a [`Task`](crate::Task) with its details. It serves any task
/// with the same training kernel, labels and training, whatever the test rows.
#[derive(Clone, derive_more::Debug, Serialize, Deserialize)]
pub struct Decomposition {
    /// Whether the matrix was that of the features, and not that of the rows.
    on_features: bool,
    size: usize,
    #[debug(skip)]
    pub(crate) kind: Kind,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Kind {
    Eigen(Modes),
    Cholesky { factor: Vec<f64>, spectrum: Spectrum },
}

/// An [`Eigenbasis`], and the trace of the kernel without any bias.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Modes {
    values: Vec<f64>,
    /// Column after column.
    vectors: Vec<f64>,
    rank: usize,
    scale: f64,
    pub(crate) trace: f64,
}

/// What a Cholesky solve finds of the spectrum.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Spectrum {
    pub(crate) measure: Measure,
    pub(crate) rank: usize,
    pub(crate) largest: f64,
    /// The size of which the eigenvalues' rounding is a share.
    pub(crate) scale: f64,
    pub(crate) misses_features: bool,
}

impl Decomposition {
    pub(crate) fn new(system: &System<'_>, kind: Kind) -> Self {
        Self { on_features: system.feature_side().is_some(), size: system.size(), kind }
    }

    /// The `system` on the side that was decomposed, unless it has no such side of that size.
    pub(crate) fn side_of<'a>(&self, system: System<'a>) -> Option<System<'a>> {
        let system = system.on(if self.on_features { Side::Features } else { Side::Rows });
        (system.feature_side().is_some() == self.on_features && system.size() == self.size)
            .then_some(system)
    }

    /// About its memory.
    pub fn bytes(&self) -> u64 {
        size_of_val(match &self.kind {
            Kind::Eigen(modes) => &modes.vectors[..],
            Kind::Cholesky { factor, .. } => &factor[..],
        }) as u64
    }

    /// Whether a solve can have given one that serde has read.
    pub fn is_valid(&self) -> bool {
        let are_finite = |numbers: &[f64]| numbers.iter().all(|number| number.is_finite());
        let Some(square) = self.size.checked_mul(self.size.saturating_add(1)) else { return false };
        match &self.kind {
            Kind::Eigen(Modes { values, vectors, rank, scale, trace }) => {
                [values.len(), vectors.len()] == [self.size, square - self.size]
                    && *rank <= self.size
                    && [&values[..], vectors, &[*scale, *trace]].into_iter().all(are_finite)
            }
            Kind::Cholesky { factor, spectrum } => {
                factor.len() == square / 2
                    && spectrum.measure.is_valid()
                    && [&factor[..], &[spectrum.largest, spectrum.scale]]
                        .into_iter()
                        .all(are_finite)
            }
        }
    }
}

impl Modes {
    pub(crate) fn new(
        Eigenbasis { values, vectors, rank, scale }: &Eigenbasis,
        trace: f64,
    ) -> Self {
        let vectors = (0..vectors.ncols()).flat_map(|j| vectors.col_as_slice(j)).copied().collect();
        Self { values: values.clone(), vectors, rank: *rank, scale: *scale, trace }
    }

    pub(crate) fn basis(&self) -> Result<Eigenbasis> {
        let size = self.values.len();
        KernelError::check_shape("entries of the eigenvectors", size * size, self.vectors.len())?;
        let vectors = Mat::from_fn(size, size, |i, j| self.vectors[j * size + i]);
        Ok(Eigenbasis { values: self.values.clone(), vectors, rank: self.rank, scale: self.scale })
    }
}
