//! A finished kernel, from any engine.

pub(crate) mod joined;
pub(crate) mod metadata;
mod prior;
pub mod tiling;

use std::any::Any;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use joined::{Joined, OutputGroup};
use metadata::Metadata;
use ntk_engines::{Matrices, Method, Solution};
use qnn_circuit::Class;
use qnn_circuit::bound::Breadth;
use qntk_kernel::Prior;

use crate::bounds::Scale;
use crate::{Draws, Error, Guarantee, Result, precision};

/// Below this power of ten, a kernel's small eigenvalues and its errors leave the range of a double.
pub(crate) const UNDERFLOW: f64 = -280.0;

/// A signature holds the pairs of so many rows.
const SIGNED_ROWS: usize = 4;

/// The kernel of a model at some inputs, from any method.
///
/// It holds no matrix where it can do without: those are formed on request, so that a
/// [prior](Self::into_prior) on many rows can stay in feature space.
///
/// With several [outputs](Self::outputs), means and matrices are indexed by
/// *input × outputs + output*.
#[derive(Clone, Debug)]
pub struct Estimate {
    pub(crate) metadata: Metadata,
    pub(crate) samples: u64,
    pub(crate) guarantee: Option<Guarantee>,
    pub(crate) solution: Arc<dyn Solution>,
    /// Its [precision](Self::precision), once that has been measured.
    pub(crate) precision: OnceLock<f64>,
}

impl Estimate {
    pub(crate) fn new(
        metadata: Metadata,
        samples: u64,
        guarantee: Option<Guarantee>,
        solution: Arc<dyn Solution>,
    ) -> Self {
        Self { metadata, samples, guarantee, solution, precision: OnceLock::new() }
    }

    /// The method that ran, which is never [`Method::Auto`]. Of several [groups](Self::into_groups)
    /// of outputs, it is that of the one with the most samples.
    pub fn method(&self) -> Method {
        self.metadata.method
    }

    /// Where the budget ended before the precision was reached, the method whose samples are the
    /// likeliest to resolve the kernel. It is `None` if no method samples this circuit.
    pub fn method_to_go_on(&self) -> Option<Method> {
        self.metadata.method_to_go_on
    }

    /// The circuit's class at these inputs.
    pub fn class(&self) -> Class {
        self.metadata.class
    }

    /// The samples taken, or 0 for the exact method and the tensor train.
    pub fn samples(&self) -> u64 {
        self.samples
    }

    /// The seed.
    pub fn seed(&self) -> u64 {
        self.metadata.seed
    }

    /// The model's number of qubits.
    pub fn qubits(&self) -> usize {
        self.metadata.qubits
    }

    /// The model's number of parameters.
    pub fn parameters(&self) -> usize {
        self.metadata.parameters
    }

    /// The rows of its matrices: one for each input and output.
    pub fn rows(&self) -> usize {
        self.metadata.rows
    }

    /// The number of inputs.
    pub fn inputs(&self) -> usize {
        self.rows() / self.outputs()
    }

    /// The model's number of [outputs](qnn_circuit::Model::outputs).
    pub fn outputs(&self) -> usize {
        self.joined().map_or(1, |joined| joined.grouping.outputs())
    }

    /// What each group of outputs has settled on.
    pub fn draws(&self) -> Vec<Draws> {
        match &self.metadata.draws[..] {
            [] => vec![
                Draws::new(self.method())
                    .with_samples(Some(self.samples).filter(|&samples| samples > 0));
                self.parts().count()
            ],
            each => each.to_vec(),
        }
    }

    /// A few entries of each group's kernel among the first `inputs`. Two estimates that agree in these
    /// have made the same draws.
    ///
    /// # Errors
    /// As [`block`](Self::block).
    pub fn signature(&self, inputs: usize) -> Result<Vec<Vec<f64>>> {
        let entries = |part: &Arc<dyn Solution>| {
            let rows = SIGNED_ROWS
                .min(part.mean().values.len() / self.inputs() * inputs.min(self.inputs()));
            let block = part.magnified().unwrap_or(Arc::clone(part)).block(0..rows, 0..rows)?.ntk;
            Ok((0..rows).flat_map(|row| block.col_as_slice(row)[row..].to_vec()).collect())
        };
        self.parts().map(entries).collect()
    }

    fn joined(&self) -> Option<&Joined> {
        (&*self.solution as &dyn Any).downcast_ref()
    }

    /// The mean output m(x) at initialisation. Only state vectors have to sample it.
    pub fn mean(&self) -> &[f64] {
        &self.solution.mean().values
    }

    /// The standard error of each mean.
    pub fn mean_stderr(&self) -> &[f64] {
        &self.solution.mean().stderr
    }

    /// The accuracy that was reached, if the settings had an epsilon.
    pub fn guarantee(&self) -> Option<Guarantee> {
        self.guarantee
    }

    /// Whether rare draws carry the kernel of some row, and too few have come to tell its error.
    /// The standard errors of that row are then infinite, and so is the [precision](Self::precision).
    pub fn has_unknown_error(&self) -> bool {
        self.parts().any(|part| part.has_unknown_error())
    }

    /// The most features of a group of outputs, if those are only a random part of what was drawn. The
    /// errors count that.
    pub fn thinned_to(&self) -> Option<usize> {
        self.parts().filter(|part| part.is_thinned()).map(|part| part.features()).max()
    }

    /// The solution of each group of outputs, without the bias.
    fn parts(&self) -> impl Iterator<Item = &Arc<dyn Solution>> {
        let own = std::slice::from_ref(&self.solution);
        self.joined().map_or(own, |joined| &joined.solutions).iter()
    }

    /// The rms error of K over its rms entry. It is infinite if no sample saw anything, or an error
    /// is unknown. Above the [aim](crate::Settings::aim), the budget has ended first.
    /// Of several groups of outputs it is the worst, and a bias does not count.
    ///
    /// # Errors
    /// As [`block`](Self::block).
    pub fn precision(&self) -> Result<f64> {
        if let Some(&known) = self.precision.get() {
            return Ok(known);
        }
        let worse =
            |worst: f64, part: &Arc<_>| precision::measure(&**part).map(|own| own.max(worst));
        let worst = self.parts().try_fold(0.0, worse)?;
        Ok(*self.precision.get_or_init(|| worst))
    }

    /// log₁₀ of about the largest entry of K, if that is too small for a double. The matrices then
    /// hold zeros, or values that have lost their digits. Where nothing tells how small K is, this
    /// is the least that a double holds.
    pub fn underflow(&self) -> Option<f64> {
        self.solution.log10_size().filter(|&size| size < UNDERFLOW)
    }

    /// The estimate of a multiple of the network whose kernel does not [`underflow`](Self::underflow).
    #[must_use]
    pub fn magnified(self) -> Self {
        let solution = self.underflow().and_then(|_| self.solution.magnified());
        Self { solution: solution.unwrap_or(self.solution), ..self }
    }

    /// What the paper's [bounds](crate::bounds) need to know of the model.
    pub fn scale(&self) -> Scale {
        Scale::new(self.metadata.weight, self.metadata.norm)
    }

    /// How widely the model shares its work, unless the estimate was read from a checkpoint's bytes.
    pub fn breadth(&self) -> Option<Breadth> {
        self.metadata.breadth
    }

    /// About the memory that it holds.
    pub fn bytes(&self) -> u64 {
        self.solution.bytes()
    }

    /// The matrices on all inputs. They are exactly symmetric, and K is positive semidefinite to
    /// rounding, however few the samples.
    ///
    /// # Errors
    /// As [`block`](Self::block).
    pub fn matrices(&self) -> Result<Matrices> {
        self.block(0..self.rows(), 0..self.rows())
    }

    /// The matrices between two ranges of the rows.
    ///
    /// # Errors
    /// If a range passes the last input, or a matrix would be too large.
    pub fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Matrices> {
        self.check_range(&rows)?;
        self.check_range(&columns)?;
        Ok(self.solution.block(rows, columns)?.finite()?)
    }

    /// The network before training, with the first `train_rows` inputs to train on and the others
    /// to test on.
    ///
    /// # Errors
    /// [`Error::Setting`] if there are fewer inputs than that, and [`Error::Underflow`].
    pub fn into_prior(self, train_rows: usize) -> Result<Box<dyn Prior>> {
        match self.joined().filter(|joined| joined.solutions.len() > 1) {
            Some(joined) => {
                self.check_can_train(train_rows)?;
                Ok(joined.prior(train_rows)?)
            }
            None => Ok(self.into_groups(train_rows)?.swap_remove(0).prior),
        }
    }

    /// The same in groups of outputs that have no kernel between them, and so can be solved apart.
    ///
    /// # Errors
    /// As [`into_prior`](Self::into_prior).
    pub fn into_groups(self, train_rows: usize) -> Result<Vec<OutputGroup>> {
        self.check_can_train(train_rows)?;
        Ok(match self.joined() {
            Some(joined) => joined.priors(train_rows)?,
            None => {
                vec![OutputGroup { outputs: vec![0], prior: prior::of(self.solution, train_rows) }]
            }
        })
    }

    fn check_can_train(&self, train_rows: usize) -> Result<()> {
        self.check_range(&(0..train_rows.saturating_mul(self.outputs())))?;
        self.underflow().map_or(Ok(()), |log10| Err(Error::Underflow { log10 }))
    }

    fn check_range(&self, range: &Range<usize>) -> Result<()> {
        if range.start <= range.end && range.end <= self.rows() {
            return Ok(());
        }
        Err(Error::Setting(format!(
            "the rows {range:?} do not lie within the {} inputs",
            self.rows()
        )))
    }
}
