//! All that an engine is given.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

use clifford_sim::sliced::Simd;
use qnn_circuit::Bound;
use qnn_circuit::Distribution;
use qnn_circuit::bound::{CliffordView, Step};
use qnn_circuit::distribution::draw_each;
use qntk_kernel::context::{Context, Memory, Progress, Stage};

use crate::engine::Refusal;
use crate::{Error, Method, Settings};

/// The numbers that depend on the input are held by the caller, the bound circuit and an engine.
const COPIES_OF_INPUTS: usize = 3;

/// About the memory of a gate, in the model and in the bound circuit.
const BYTES_A_STEP: usize = 400;

/// How the work is done, whatever the model.
#[derive(Clone, Debug)]
pub(crate) struct Setup {
    pub(crate) settings: Settings,
    pub(crate) context: Context,
    pub(crate) simd: Simd,
    /// Whether to pass over the engines on paths, so that tests reach the plain ones behind them.
    pub(crate) without_paths: bool,
}

/// A bound model, and how its kernel is to be computed.
#[derive(Debug)]
pub(crate) struct Problem {
    pub(crate) bound: Arc<Bound>,
    pub(crate) setup: Setup,
    /// The distribution of each parameter.
    pub(crate) laws: Vec<Distribution>,
    /// What engines have compiled so far: at most one value of each type.
    compiled: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
}

impl Problem {
    pub(crate) fn new(bound: impl Into<Arc<Bound>>, setup: Setup) -> Result<Self, Error> {
        let bound: Arc<Bound> = bound.into();
        let laws = setup.settings.laws(bound.parameter_names())?;
        Ok(Self { bound, setup, laws, compiled: Mutex::default() })
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.setup.settings
    }

    /// The memory that is left beside the circuit and its inputs.
    pub(crate) fn memory(&self) -> Memory {
        let bound = &self.bound;
        let angles = bound.steps().iter().filter_map(|step| match step {
            Step::Rotation { angle, .. } => Some(angle),
            _ => step.parameter().map(|(_, scale)| scale),
        });
        let columns = angles.chain((0..bound.qubits()).flat_map(|qubit| bound.bloch(qubit)));
        let numbers: usize = columns.map(|column| size_of_val(column.values())).sum();
        let held = COPIES_OF_INPUTS * numbers + BYTES_A_STEP * bound.steps().len();
        self.setup.context.memory().beside(held as u64)
    }

    /// Tells the callback how far a method that takes no samples in steps has come.
    pub(crate) fn report(&self, method: Method, done: u64, total: u64) -> Result<(), Error> {
        let mut progress = Progress::new(Stage::Kernel, done, total);
        (progress.method, progress.may_end_sooner) = (Some(method.name()), true);
        Ok(self.setup.context.report(progress)?)
    }

    /// Whether every parameter starts uniform over whole turns. This fact comes from the settings, and
    /// the others from [`Bound::facts`].
    pub(crate) fn starts_uniform(&self) -> bool {
        self.laws.iter().all(Distribution::is_full_turn)
    }

    /// Whether there are parameters, and none has any spread.
    pub(crate) fn starts_at_one_point(&self) -> bool {
        !self.laws.is_empty() && self.laws.iter().all(Distribution::is_point)
    }

    /// For the engines that take no noise.
    pub(crate) fn refuse_noise(&self) -> Result<(), Refusal> {
        let noise = self.bound.facts().channels.first();
        noise.map_or(Ok(()), |origin| Err(Refusal::Described(format!("noise, such as {origin}"))))
    }

    /// The parameters of the start with this `index`.
    pub(crate) fn draw(&self, index: u64) -> Vec<f64> {
        draw_each(&self.laws, self.settings().seed, index)
    }

    /// The circuit as an engine for Clifford circuits reads it.
    pub(crate) fn clifford(&self) -> Result<CliffordView<'_>, Error> {
        clifford_view(&self.bound)
    }

    /// The compiled form `T`, which `compile` makes unless some engine has made it already.
    pub(crate) fn compiled<T: Any + Send + Sync>(
        &self,
        compile: impl FnOnce() -> Result<T, Error>,
    ) -> Result<Arc<T>, Error> {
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
pub(crate) fn clifford_view(bound: &Bound) -> Result<CliffordView<'_>, Error> {
    CliffordView::new(bound).map_err(|obstacle| qnn_circuit::Error::Class(obstacle.clone()).into())
}
