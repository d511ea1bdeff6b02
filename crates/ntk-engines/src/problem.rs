//! All that an engine is given.

use std::any::Any;
use std::sync::Arc;

use clifford_sim::sliced::Simd;
use qnn_circuit::bound::{CliffordView, Step};
use qnn_circuit::distribution::draw_each;
use qnn_circuit::{Bound, Distribution};
use qnn_sim::Resources;
use qntk_kernel::context::{Context, Memory, Progress, Stage};

use crate::Result;
use crate::anchor::{Anchor, Layout};
use crate::compiled::Compiled;

/// The numbers that depend on the input are held by the caller, the bound circuit and an engine.
const COPIES_OF_INPUTS: usize = 3;

/// About the memory of a gate, in the model and in the bound circuit.
const BYTES_A_STEP: usize = 400;

/// A kernel that is held as features has sums for the pairs of so many rows, which tell its precision.
const TALLIED_ROWS: usize = 32;

/// The features that a fit keeps unless it is told otherwise: so many values on all training rows, and
/// no fewer than these.
const FEATURE_VALUES: usize = 60_000_000;
const FEWEST_FEATURES: usize = 6144;

/// How a kernel from whole gradients or from walks is held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// As features if the problem is anchored and has many rows, and else as sums.
    #[default]
    Cheapest,
    /// As sums for all pairs of rows, which is what a checkpoint holds.
    Sums,
    /// As features, if the problem is anchored.
    Features,
}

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
    /// The most features of a sampled kernel, if that is fixed.
    pub features: Option<usize>,
    /// The form of the result.
    pub form: Form,
    /// Whether errors must be proven bounds, as for an epsilon.
    pub needs_guarantee: bool,
    /// The memory, the count of work and the progress callback.
    pub context: Context,
    /// The instruction set.
    pub simd: Simd,
    /// Whether the engines on paths and on averaged tapes are to refuse, so that the plain ones behind them serve.
    pub without_paths: bool,
}

impl Default for Request {
    fn default() -> Self {
        Self {
            seed: 0,
            samples: None,
            precision: 0.01,
            words: None,
            features: None,
            form: Form::Cheapest,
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
    pub(crate) anchor: Option<Anchor>,
    /// The method under whose name progress is reported.
    method: Option<&'static str>,
    compiled: Arc<Compiled>,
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
        Ok(Self {
            bound,
            distributions,
            request,
            anchor: None,
            method: None,
            compiled: Arc::default(),
        })
    }

    /// The same for the first rows of a `joint` circuit, with draws that only its training rows and its
    /// witnesses steer.
    ///
    /// # Errors
    /// The same, and if a part of the `layout` is empty or lies past the last row.
    pub fn anchored(
        joint: Bound,
        layout: Layout,
        distributions: Vec<Distribution>,
        request: Request,
    ) -> Result<Self> {
        for part in [&layout.training, &layout.witnesses] {
            qntk_kernel::Error::check_enough("rows in a part of the layout", 1, part.len())?;
            qntk_kernel::Error::check_enough("rows of the layout", part.end, joint.rows())?;
        }
        let anchor = Anchor::new(joint, layout);
        let own = Self::new(anchor.joint.select(&anchor.places)?, distributions, request)?;
        Ok(Self { anchor: Some(anchor), ..own })
    }

    /// The same circuit and rows, with another start or another request.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn with(&self, distributions: Vec<Distribution>, request: Request) -> Result<Self> {
        let anchor =
            self.anchor.clone().map(|anchor| Anchor { compiled: Arc::default(), ..anchor });
        Ok(Self { anchor, ..Self::new(Arc::clone(&self.bound), distributions, request)? })
    }

    /// The same start and request on another binding of the model, with no anchor.
    pub(crate) fn on(&self, bound: impl Into<Arc<Bound>>) -> Self {
        Self { bound: bound.into(), anchor: None, compiled: Arc::default(), ..self.clone() }
    }

    /// Its anchor, if the result is to be held as features. A guarantee needs the sums of all pairs.
    pub(crate) fn anchor_of_features(&self) -> Option<&Anchor> {
        self.anchor.as_ref().filter(|anchor| match self.request.form {
            _ if self.request.needs_guarantee => false,
            Form::Cheapest => anchor.has_many_rows() || self.request.features.is_some(),
            Form::Sums => false,
            Form::Features => true,
        })
    }

    /// Whether the result is to be held as features.
    pub fn wants_features(&self) -> bool {
        self.anchor_of_features().is_some()
    }

    /// The number to which features are thinned, if they are.
    pub(crate) fn most_features(&self) -> Option<usize> {
        let anchor = self.anchor_of_features()?;
        let fitting = (FEATURE_VALUES / anchor.training.len()).max(FEWEST_FEATURES);
        self.request.features.or(anchor.is_large().then_some(fitting))
    }

    /// The problem on the rows whose pairs get sums: all of them, or a few training rows if the
    /// result is to be held as features.
    pub(crate) fn tallied(&self) -> Result<Self> {
        struct Tallied(Problem);

        let Some(anchor) = self.anchor_of_features() else { return Ok(self.clone()) };
        let few = self.compiled(|| {
            let places: Arc<[usize]> = anchor.some_training_rows(TALLIED_ROWS).into();
            let mut few = self.on(anchor.joint.select(&places)?);
            (few.anchor, few.request.form) =
                (Some(Anchor { places, ..anchor.clone() }), Form::Sums);
            Ok(Tallied(few))
        })?;
        Ok(Self { method: self.method, ..few.0.clone() })
    }

    /// The anchor of a problem that is known to have one, as any has that wants features.
    pub(crate) fn anchor(&self) -> &Anchor {
        self.anchor.as_ref().expect("the problem is anchored")
    }

    /// An anchored problem on its [steering rows](Anchor::steering_rows).
    pub(crate) fn steering(&self) -> Result<Self> {
        Ok(self.on(self.anchor().joint.select(&self.anchor().steering_rows().0)?))
    }

    /// An anchored problem on all rows of its layout, or else itself, and the place there of each row.
    pub(crate) fn joint(&self) -> Result<(Self, Arc<[usize]>)> {
        struct Joint(Problem);

        let Some(anchor) = &self.anchor else {
            return Ok((self.clone(), (0..self.bound.rows()).collect()));
        };
        let joint = anchor.compiled.get(|| Ok(Joint(self.on(Arc::clone(&anchor.joint)))))?;
        Ok((Self { method: self.method, ..joint.0.clone() }, Arc::clone(&anchor.places)))
    }

    /// The circuit on the rows by which an engine decides what to draw or to keep.
    pub(crate) fn typical(&self) -> Result<Arc<Bound>> {
        self.anchor
            .as_ref()
            .map_or(Ok(Arc::clone(&self.bound)), |anchor| anchor.typical().map(Arc::new))
    }

    /// The number of rows by which it decides how much to keep.
    pub(crate) fn deciding_rows(&self) -> usize {
        self.anchor.as_ref().map_or(self.bound.rows(), |anchor| anchor.training.len())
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
        let copies = COPIES_OF_INPUTS + usize::from(self.anchor.is_some());
        let held = copies * numbers + BYTES_A_STEP * bound.steps().len();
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
        self.compiled.get(compile)
    }
}

/// The checked view of a circuit in the clifford or the product class.
pub(crate) fn clifford_view(bound: &Bound) -> Result<CliffordView<'_>> {
    CliffordView::new(bound).map_err(|obstacle| qnn_circuit::Error::Class(obstacle.clone()).into())
}
