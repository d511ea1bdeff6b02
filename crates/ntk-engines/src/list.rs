//! Every engine, under the name of its method. The planner's choices, its refusals and the names
//! that the front ends accept all follow from this list.

use std::sync::Arc;

use qnn_sim::Statevector;
use qntk_kernel::Mat;
use serde::{Deserialize, Serialize};

use crate::averaged_tape::AveragedTape;
use crate::gradients::batches::Source;
use crate::gradients::tally::GradientTally;
use crate::monte_carlo::MonteCarlo;
use crate::paths::engines::{ExactPaths, SampledPaths};
use crate::paths::tally::PathTally;
use crate::propagation::engine::PauliPropagation;
use crate::record::TallyRecord;
use crate::sweep::Rule;
use crate::taped::tally::TruncatedTally;
use crate::{Budget, Engine, Outcome, Problem, Result, Solution, Tally, Variances};

/// Makes [`Method`] from a line for each method, with its engines.
macro_rules! methods {
    ($($(#[$doc:meta])* $Method:ident: [$($engine:expr),*],)*) => {
        /// A way to compute the kernel.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr)]
        #[derive(strum::VariantArray, strum::VariantNames)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case", parse_err_ty = qntk_kernel::Error, parse_err_fn = unknown)]
        #[non_exhaustive]
        pub enum Method {
            /// The cheapest that is right, by a count of operations that is the same on every machine.
            #[default]
            Auto,
            $($(#[$doc])* $Method,)*
        }

        const ENGINES: &[Listed] = &[$($(Listed { method: Method::$Method, engine: &$engine },)*)*];
    };
}

// The first engine of a method that accepts a problem serves it, so they go from the fastest to the
// one that takes the most circuits.
methods! {
    /// Algorithm 1's Monte Carlo average, by Pauli propagation. It takes every circuit on a product
    /// state, and is bit-sliced for the clifford and product classes.
    Sample: [SampledPaths, Rule::OneSweep, PauliPropagation],
    /// No sampling, within a memory budget.
    Exact: [ExactPaths, crate::register::Register, AveragedTape,  crate::pairs::Pairs],
    /// Real θ and a state vector on each light cone. For every class and initialisation.
    Statevector: [MonteCarlo::<Statevector>::ENGINE],
    /// Algorithm 1 as printed, with two simulations for each derivative. For the clifford class.
    ParameterShift: [Rule::ParameterShift],
    /// A tensor train (a matrix product state) along a line of the qubits, for barren plateaus. For
    /// the clifford and product classes.
    Chain: [crate::tensor_train::TensorTrain],
    /// Sequential Monte Carlo on Pauli paths, for plateaus on which no line is narrow. For the same
    /// classes.
    Population: [crate::sequential::SequentialMonteCarlo],
    /// Real θ, and each network's gradients by Pauli propagation on a tape. For every initialisation
    /// and all noise at any width, on a product state.
    Propagation: [crate::taped::Taped],
}

fn unknown(text: &str) -> qntk_kernel::Error {
    qntk_kernel::setting::unknown::<Method>("method", text)
}

impl Method {
    /// Every method, with [`Auto`](Self::Auto) first.
    pub fn all() -> Vec<Self> {
        <Self as strum::VariantArray>::VARIANTS.to_vec()
    }

    /// Its name on the command line, in Python and in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Its engines, best first. [`Auto`](Self::Auto) has none of its own.
    pub fn engines(self) -> impl Iterator<Item = Listed> {
        ENGINES.iter().copied().filter(move |listed| listed.method == self)
    }
}

/// An engine in its place in the list. Work that goes through it is reported under the name of its
/// method, and counted in the problem's context.
#[derive(Clone, Copy, Debug)]
pub struct Listed {
    /// The name under which users ask for it.
    pub method: Method,
    /// The engine.
    pub engine: &'static dyn Engine,
}

#[expect(clippy::missing_errors_doc, reason = "they are those of the engine")]
impl Listed {
    /// See [`Engine::run`].
    pub fn run(self, problem: &Problem, budget: &Budget) -> Result<Outcome> {
        let outcome = self.engine.run(&problem.named(self.method.name()), budget);
        problem.request.context.spend(budget.spent());
        outcome
    }

    /// The problem that its sampler is given.
    pub fn sampled(self, problem: &Problem) -> Result<Problem> {
        if self.engine.sums_pairs() { problem.tallied() } else { Ok(problem.clone()) }
    }

    /// See [`Engine::as_features`]. For a problem that wants none, the result stays as it was `found`.
    pub fn as_features(
        self,
        problem: &Problem,
        found: Arc<dyn Solution>,
        samples: u64,
    ) -> Result<Arc<dyn Solution>> {
        match problem.wants_features() {
            true => self.engine.as_features(&problem.named(self.method.name()), found, samples),
            false => Ok(found),
        }
    }

    /// See [`Engine::gradient_variances`].
    pub fn gradient_variances(
        self,
        problem: &Problem,
        budget: &Budget,
    ) -> Result<Option<Variances>> {
        let found = self.engine.gradient_variances(&problem.named(self.method.name()), budget);
        problem.request.context.spend(budget.spent());
        found
    }

    /// See [`Engine::one_network`]. Its result is exact, whatever the method.
    pub fn one_network(
        self,
        problem: &Problem,
        derivatives: &mut Mat<f64>,
    ) -> Result<Option<Vec<f64>>> {
        self.engine.one_network(&problem.named(Method::Exact.name()), derivatives)
    }
}

/// The tally in a file, unless no run of so many `samples` on so many `rows` can have given it.
pub fn restore_tally(record: TallyRecord<'_>, rows: usize, samples: u64) -> Option<Box<dyn Tally>> {
    let of_pairs = |sums, source| GradientTally::restore(sums, source, rows, samples).map(Box::new);
    Some(match record {
        TallyRecord::Paths(record) => Box::new(PathTally::restore(record, None, rows, samples)?),
        TallyRecord::StratifiedPaths(record, strata) => {
            Box::new(PathTally::restore(record, Some(strata), rows, samples)?)
        }
        TallyRecord::Gradients(record) => of_pairs(record.0, Source::Networks)?,
        TallyRecord::Truncated(record) => Box::new(TruncatedTally::restore(record, rows, samples)?),
        TallyRecord::Walks(record) => of_pairs(record.sums, Source::Walks(record.sample))?,
    })
}
