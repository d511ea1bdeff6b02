//! All that an engine is given.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

use clifford_sim::sliced::Simd;
use qnn_circuit::bound::{CliffordView, Step};
use qnn_circuit::distribution::draw_each;
use qnn_circuit::{Bound, Distribution};
use qnn_sim::Resources;
use qntk_kernel::context::{Context, Memory, Progress, Stage};

use crate::Result;

/// The numbers that depend on the input are held by the caller, the bound circuit and an engine.
const COPIES_OF_INPUTS: usize = 3;

/// About the memory of a gate, in the model and in the bound circuit.
const BYTES_A_STEP: usize = 400;

/// What is asked of an engine, whatever the model.
#[derive(Clone, Debug)]
pub struct Request {
    /// The seed of all random draws.
    pub seed: u64,
    /// The number of samples, if that is fixed.
    pub samples: Option<u64>,
    /// For an engine that truncates: the rms error of K that it aims at, over the rms entry.
    pub precision: f64,
    /// The most Pauli words that a real network's propagation keeps, if that is fixed.
    pub words: Option<usize>,
    /// Whether errors must be proven bounds, as for an epsilon.
    pub needs_guarantee: bool,
    /// The memory, the count of work and the progress callback.
    pub context: Context,
    /// The instruction set.
    pub simd: Simd,
    /// Whether the engines on paths are to refuse, so that the plain ones behind them serve.
    pub without_paths: bool,
}

impl Default for Request {
    fn default() -> Self {
        Self {
            seed: 0,
            samples: None,
            precision: 0.01,
            words: None,
            needs_guarantee: false,
            context: Context::default(),
            simd: Simd::detect(),
            without_paths: false,
        }
    }
}

/// A bound model of one observable, its start, and what is asked. Clones share what has been compiled.
#[derive(Clone, Debug)]
pub struct Problem {
    pub(crate) bound: Arc<Bound>,
    /// The distribution of each parameter.
    pub(crate) distributions: Arc<[Distribution]>,
    pub(crate) request: Request,
    /// The method under whose name progress is reported.
    method: Option<&'static str>,
    /// What engines have compiled so far: at most one value of each type.
    compiled: Arc<Mutex<Vec<Arc<dyn Any + Send + Sync>>>>,
}

impl Problem {
    /// A circuit whose parameters start from these `distributions`.
    ///
    /// # Errors
    /// Unless there is one for each parameter.
    pub fn new(
        bound: impl Into<Arc<Bound>>,
        distributions: Vec<Distribution>,
        request: Request,
    ) -> Result<Self> {
        let (bound, distributions): (Arc<Bound>, Arc<[_]>) = (bound.into(), distributions.into());
        qntk_kernel::Error::check_shape("distributions", bound.parameters(), distributions.len())?;
        Ok(Self { bound, distributions, request, method: None, compiled: Arc::default() })
    }

    /// The circuit at its inputs.
    pub fn bound(&self) -> &Arc<Bound> {
        &self.bound
    }

    /// The distribution of each parameter.
    pub fn distributions(&self) -> &[Distribution] {
        &self.distributions
    }

    /// What is asked.
    pub fn request(&self) -> &Request {
        &self.request
    }

    /// What a simulator of its real networks may use. Its caller shares the work among the threads.
    pub fn resources(&self) -> Resources {
        let Request { ref context, simd, words, precision, .. } = self.request;
        Resources {
            context: context.clone(),
            simd,
            uses_threads: false,
            words,
            precision,
            ..Resources::default()
        }
    }

    pub(crate) fn named(&self, method: &'static str) -> Self {
        Self { method: Some(method), ..self.clone() }
    }

    /// The memory that is left beside the circuit and its inputs.
    pub fn memory(&self) -> Memory {
        let bound = &self.bound;
        let angles = bound.steps().iter().filter_map(|step| match step {
            Step::Rotation { angle, .. } => Some(angle),
            _ => step.parameter().map(|(_, scale)| scale),
        });
        let columns = angles.chain((0..bound.qubits()).flat_map(|qubit| bound.bloch(qubit)));
        let numbers: usize = columns.map(|column| size_of_val(column.values())).sum();
        let held = COPIES_OF_INPUTS * numbers + BYTES_A_STEP * bound.steps().len();
        self.request.context.memory().beside(held as u64)
    }

    /// All its bytes, for tables that count with a wide margin of their own.
    pub fn memory_limit(&self) -> u64 {
        self.request.context.memory().limit()
    }

    /// Tells the callback how far work on the kernel has come towards a limit.
    pub(crate) fn report(&self, done: u64, total: u64) -> Result<()> {
        let mut progress = Progress::new(Stage::Kernel, done, total);
        progress.may_end_sooner = true;
        self.report_progress(progress)
    }

    pub(crate) fn report_progress(&self, mut progress: Progress) -> Result<()> {
        progress.method = self.method;
        Ok(self.request.context.report(progress)?)
    }

    /// Whether every parameter starts uniform over whole turns. The other facts are in
    /// [`Bound::facts`].
    pub fn starts_uniform(&self) -> bool {
        self.distributions.iter().all(Distribution::is_full_turn)
    }

    /// Whether there are parameters, and none has any spread.
    pub fn starts_at_one_point(&self) -> bool {
        !self.distributions.is_empty() && self.distributions.iter().all(Distribution::is_point)
    }

    /// At `most` so many of its rows, evenly spread.
    pub fn some_rows(&self, most: usize) -> Vec<usize> {
        let (all, count) = (self.bound.rows(), self.bound.rows().min(most));
        (0..count).map(|place| place * all / count).collect()
    }

    /// The parameters of the start with this `index`.
    pub fn draw(&self, index: u64) -> Vec<f64> {
        draw_each(&self.distributions, self.request.seed, index)
    }

    /// The circuit as an engine for Clifford circuits reads it.
    pub(crate) fn clifford(&self) -> Result<CliffordView<'_>> {
        clifford_view(&self.bound)
    }

    /// The compiled form `T`, which `compile` makes unless some engine has made it already.
    ///
    /// # Errors
    /// Those of `compile`.
    pub fn compiled<T: Any + Send + Sync>(
        &self,
        compile: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let forms = || self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        let known = forms().iter().find_map(|form| Arc::clone(form).downcast().ok());
        if let Some(form) = known {
            return Ok(form);
        }
        let form = Arc::new(compile()?);
        forms().push(Arc::clone(&form) as _);
        Ok(form)
    }
}

/// The checked view of a circuit in the clifford or the product class.
pub(crate) fn clifford_view(bound: &Bound) -> Result<CliffordView<'_>> {
    CliffordView::new(bound).map_err(|obstacle| qnn_circuit::Error::Class(obstacle.clone()).into())
}
