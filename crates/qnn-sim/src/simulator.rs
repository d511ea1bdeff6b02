use std::fmt::Debug;
use std::sync::Arc;

use clifford_sim::sliced::Simd;
use qnn_circuit::Bound;
use qntk_kernel::Context;

use crate::{Error, Estimated, Trail, Wanted};

/// The values f(θ, x) and the gradients by θ of one bound circuit.
///
/// `rows` name inputs of that circuit, in any order and perhaps more than once. Results come in the
/// same order, and none of their bits depends on the threads.
#[expect(clippy::missing_errors_doc, reason = "all fail if θ or a row does not suit the circuit")]
pub trait Simulator: Debug + Send + Sync {
    /// Prepares a circuit. This must be quick, since every simulator is asked.
    ///
    /// # Errors
    /// What it cannot take. Look at all [facts](Bound::facts), so that nothing is left out unseen.
    fn new(bound: &Arc<Bound>, resources: &Resources) -> Result<Self, Error>
    where
        Self: Sized;

    /// The circuit.
    fn bound(&self) -> &Bound;

    /// Its name, as reports give it.
    fn name(&self) -> &'static str;

    /// What the gradient of one row takes.
    fn cost(&self) -> Cost;

    /// Whether it drops nothing. If it does, only [`estimate`](Self::estimate) tells how much.
    fn is_exact(&self) -> bool {
        true
    }

    /// The value and the gradient of each row.
    fn gradients(&self, theta: &[f64], rows: &[usize]) -> Result<Vec<Evaluation>, Error>;

    /// The values alone. Override it where they are cheaper.
    fn values(&self, theta: &[f64], rows: &[usize]) -> Result<Vec<f64>, Error> {
        Ok(self.gradients(theta, rows)?.into_iter().map(|row| row.value).collect())
    }

    /// The values, and Σ wᵢ ∇f(θ, xᵢ). That is the gradient of any loss whose derivative by f(θ, xᵢ)
    /// is wᵢ. Override it where that is cheaper than a gradient for each row.
    fn weighted_gradient(
        &self,
        theta: &[f64],
        rows: &[usize],
        weight: &Weight<'_>,
    ) -> Result<WeightedGradient, Error> {
        let mut sum =
            WeightedGradient { values: Vec::new(), gradient: vec![0.0; self.bound().weights()] };
        for (place, row) in self.gradients(theta, rows)?.into_iter().enumerate() {
            let weight = weight(place, row.value);
            let weighted =
                Vec::from_iter(row.gradient.iter().map(|derivative| weight * derivative));
            self.bound().add_gradient(&mut sum.gradient, &weighted);
            sum.values.push(row.value);
        }
        Ok(sum)
    }

    /// The results to report, with their errors. A simulator that is not exact must override it, and
    /// then works until it has the [precision](Resources::precision) or its budget ends. It gives
    /// [`Error::OutOfReach`] if it has found next to nothing by then.
    fn estimate(&self, theta: &[f64], rows: &[usize], wanted: Wanted) -> Result<Estimated, Error> {
        Estimated::exactly(self, theta, rows, wanted)
    }

    /// A simulator for one descent on these rows, if that can be quicker than this one. Its results
    /// may depend on the earlier calls, which must come one after the other. It goes on from the `trail`
    /// of another, unless that is the default.
    fn follower(&self, _rows: &[usize], _trail: &Trail) -> Option<Box<dyn Simulator>> {
        None
    }

    /// What it remembers of earlier calls, if it is a follower.
    fn trail(&self) -> Trail {
        Trail::default()
    }
}

/// Gives the weight of a row, from its place among the rows asked for and its value.
pub type Weight<'a> = dyn Fn(usize, f64) -> f64 + Sync + 'a;

/// A network on one row.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    /// f(θ, x).
    pub value: f64,
    /// Its derivative by each parameter.
    pub gradient: Vec<f64>,
}

impl Evaluation {
    pub(crate) fn without_gradient(value: f64) -> Self {
        Self { value, gradient: Vec::new() }
    }
}

/// Adds `more` to a `sum`, entry by entry.
pub(crate) fn add(sum: &mut [f64], more: &[f64]) {
    sum.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

/// The sum of two results on the same rows, of which the second may be empty.
pub(crate) fn add_rows(mut sum: Vec<Evaluation>, more: &[Evaluation]) -> Vec<Evaluation> {
    for (sum, more) in sum.iter_mut().zip(more) {
        sum.value += more.value;
        add(&mut sum.gradient, &more.gradient);
    }
    sum
}

/// What [`Simulator::weighted_gradient`] gives.
#[derive(Clone, Debug, PartialEq)]
pub struct WeightedGradient {
    /// f(θ, x) for each row.
    pub values: Vec<f64>,
    /// The weighted sum of their gradients, followed by the weighted derivatives by any
    /// [open](qnn_circuit::Model::bind_open) inputs of each row.
    pub gradient: Vec<f64>,
}

/// What the gradient of one row takes. The counts are the same on every machine.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    /// Its work, in the [operations](qntk_kernel::context) of a [`Context`].
    pub operations: f64,
    /// Its memory, which the caller checks against the context.
    pub bytes: u64,
    /// What those bytes hold, as a plural for a refusal.
    pub held: &'static str,
    /// Whether one row alone keeps the threads busy, so that a caller should not share them out.
    pub fills_threads: bool,
}

/// What a simulator may use.
#[derive(Clone, Debug)]
pub struct Resources {
    /// Its memory, and who may cancel a long step. The caller counts the work, by the [`Cost`].
    pub context: Context,
    /// The instruction set, by default the best of this processor.
    pub simd: Simd,
    /// Whether it may use the current rayon pool, as it does by default.
    pub uses_threads: bool,
    /// The most Pauli words that propagation keeps at a time, if that is fixed.
    pub words: Option<usize>,
    /// Otherwise they grow until the error is this share of the rms result. The default is 0.01.
    pub precision: f64,
    /// The operations of a row's gradient by an exact simulator that is at hand. Another need not
    /// look for an exact way that would take more.
    pub rival: f64,
    /// About how many gradients of a row will be asked for, if that is known. Preparing should not
    /// take longer than the rival would for those.
    pub gradients: f64,
    /// The most operations that one try at an exact way may take, in any case.
    pub recording: f64,
    /// The rows of each [weighted gradient](Simulator::weighted_gradient), which may share some of the
    /// [`Cost`]. The default is 1, as for a gradient of each row.
    pub rows_at_once: usize,
}

impl Default for Resources {
    fn default() -> Self {
        Self {
            context: Context::default(),
            simd: Simd::detect(),
            uses_threads: true,
            words: None,
            precision: 0.01,
            rival: f64::INFINITY,
            gradients: f64::INFINITY,
            recording: f64::INFINITY,
            rows_at_once: 1,
        }
    }
}
