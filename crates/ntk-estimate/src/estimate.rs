use std::ops::Range;

use qnn_circuit::internal::Step;
use qnn_circuit::{Bound, Class};
use qntk_kernel::{Mat, Prior, dense};
use serde::{Deserialize, Serialize};

use crate::bounds::Scale;
use crate::gradients::Batches;
use crate::paths::Expansion;
use crate::{Error, Guarantee, Method, prior};

/// The kernel of a model at some inputs, from any method.
///
/// It holds no matrix where it can do without: those are formed on request, so that a
/// [prior](Self::into_prior) on many rows can stay in feature space.
#[derive(Clone, Debug)]
pub struct Estimate {
    pub(crate) facts: Facts,
    pub(crate) samples: u64,
    pub(crate) mean: Vec<f64>,
    pub(crate) mean_stderr: Vec<f64>,
    pub(crate) guarantee: Option<Guarantee>,
    pub(crate) values: Values,
}

/// What an estimate says about its model and its run. It is part of the checkpoint format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Facts {
    pub(crate) method: Method,
    pub(crate) class: Class,
    pub(crate) seed: u64,
    pub(crate) qubits: usize,
    pub(crate) parameters: usize,
    pub(crate) rows: usize,
    /// Σ over the parameters of (Σ |s|)², which is the paper's L.
    pub(crate) weight: f64,
    /// ‖c‖₁.
    pub(crate) norm: f64,
}

impl Facts {
    pub(crate) fn new(bound: &Bound, method: Method, seed: u64) -> Self {
        let mut scales = vec![0.0; bound.parameters()];
        for step in bound.steps() {
            if let Step::Trainable { parameter, scale, .. } = step {
                scales[*parameter] += scale.largest();
            }
        }
        Self {
            method,
            class: bound.class(),
            seed,
            qubits: bound.qubits(),
            parameters: bound.parameters(),
            rows: bound.rows(),
            weight: scales.iter().map(|scale| scale * scale).sum(),
            norm: bound.observable().one_norm(),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Values {
    Paths(Expansion),
    Batches(Batches),
    Exact(Box<Matrices>),
}

/// A block of the kernel and of the covariance at initialisation, with their standard errors.
///
/// A standard error is zero only where the value is certain.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Matrices {
    /// K(x, x′) = E[∇f(x)·∇f(x′)].
    pub ntk: Mat<f64>,
    /// The standard error of each entry of K.
    pub stderr: Mat<f64>,
    /// K₀(x, x′), the covariance of f(x) and f(x′).
    pub covariance: Mat<f64>,
    /// The standard error of each entry of K₀.
    pub covariance_stderr: Mat<f64>,
}

impl Matrices {
    pub(crate) fn zeros(rows: usize, columns: usize) -> Result<Self, Error> {
        dense::check_size(rows, columns)?;
        let [ntk, stderr, covariance, covariance_stderr] =
            [(); 4].map(|()| Mat::zeros(rows, columns));
        Ok(Self { ntk, stderr, covariance, covariance_stderr })
    }

    fn parts(&self) -> [&Mat<f64>; 4] {
        [&self.ntk, &self.stderr, &self.covariance, &self.covariance_stderr]
    }
}

impl Estimate {
    /// The method that ran, which is never [`Method::Auto`].
    pub fn method(&self) -> Method {
        self.facts.method
    }

    /// The circuit's class at these inputs.
    pub fn class(&self) -> Class {
        self.facts.class
    }

    /// The samples taken, or 0 for the exact method.
    pub fn samples(&self) -> u64 {
        self.samples
    }

    /// The seed.
    pub fn seed(&self) -> u64 {
        self.facts.seed
    }

    /// The model's number of qubits.
    pub fn qubits(&self) -> usize {
        self.facts.qubits
    }

    /// The model's number of parameters.
    pub fn parameters(&self) -> usize {
        self.facts.parameters
    }

    /// The number of inputs.
    pub fn rows(&self) -> usize {
        self.facts.rows
    }

    /// The mean output m(x) at initialisation. Only state vectors have to sample it.
    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// The standard error of each mean.
    pub fn mean_stderr(&self) -> &[f64] {
        &self.mean_stderr
    }

    /// The accuracy that was reached, if the settings had an epsilon.
    pub fn guarantee(&self) -> Option<Guarantee> {
        self.guarantee
    }

    /// What the paper's [bounds](crate::bounds) need to know of the model.
    pub fn scale(&self) -> Scale {
        Scale::new(self.facts.weight, self.facts.norm)
    }

    /// The matrices on all inputs. They are exactly symmetric, and K is positive semidefinite to
    /// rounding, however few the samples.
    ///
    /// # Errors
    /// As [`block`](Self::block).
    pub fn matrices(&self) -> Result<Matrices, Error> {
        self.block(0..self.rows(), 0..self.rows())
    }

    /// The matrices between two ranges of the inputs.
    ///
    /// # Errors
    /// If a range passes the last input, or a matrix would be too large.
    pub fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Matrices, Error> {
        self.check_range(&rows)?;
        self.check_range(&columns)?;
        let block = match &self.values {
            Values::Paths(expansion) => expansion.block(rows, columns)?,
            Values::Batches(batches) => batches.block(rows, columns)?,
            Values::Exact(whole) => {
                let [ntk, stderr, covariance, covariance_stderr] =
                    whole.parts().map(|part| part.get(rows.clone(), columns.clone()).to_owned());
                Matrices { ntk, stderr, covariance, covariance_stderr }
            }
        };
        block
            .parts()
            .iter()
            .try_for_each(|part| dense::check_finite("the kernel", part.as_ref()))?;
        Ok(block)
    }

    /// The network before training, with the first `train_rows` inputs to train on and the others
    /// to test on.
    ///
    /// # Errors
    /// [`Error::Setting`] if there are fewer inputs than that.
    pub fn into_prior(self, train_rows: usize) -> Result<Box<dyn Prior>, Error> {
        self.check_range(&(0..train_rows))?;
        Ok(prior::new(self, train_rows))
    }

    fn check_range(&self, range: &Range<usize>) -> Result<(), Error> {
        if range.start <= range.end && range.end <= self.rows() {
            return Ok(());
        }
        Err(Error::Setting(format!(
            "the rows {range:?} do not lie within the {} inputs",
            self.rows()
        )))
    }
}
