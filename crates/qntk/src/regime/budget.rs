//! How many real networks a check trains unasked. The work is counted, so every machine does the same.

use std::fmt;
use std::str::FromStr;

use qnn_circuit::Model;
use qnn_circuit::bound::Cutter;
use qnn_sim::Resources;
use qnn_train::{Learner, Shape};
use qntk_kernel::context::core_seconds;
use serde::Serialize;

use super::real::Flow;
use crate::wording::rough;
use crate::{Error, Estimator, Regime, Result, Split};

/// The operations of any check, and of one whose verdict is not lazy: about two and fifteen seconds of two cores.
const QUICK: f64 = 4e8;
const LONG: f64 = 3e9;

/// The most starts that each of those buys.
const QUICK_STARTS: usize = 8;
const LONG_STARTS: usize = 4;

/// A second start tells far less than the first, so several may take only this share of the longer budget.
const FOR_SEVERAL: f64 = 0.5;

/// The work is forecast from at most so many rows and observables.
const PROBED_ROWS: usize = 128;
const PROBED_OBSERVABLES: usize = 16;

/// One try at an exact tape may take this share of the budget.
const A_RECORDING: f64 = 1.0 / 16.0;

/// The operations of an optimiser's own step, and those for each parameter.
const A_STEP: f64 = 500.0;
const A_PARAMETER: f64 = 10.0;

/// The operations of binding an observable, for each gate and for each number of the rows.
const A_GATE: f64 = 200.0;
const AN_INPUT: f64 = 5.0;

/// A step records a truncated tape about this often.
const RECORDINGS_A_STEP: f64 = 0.5;

/// How many real networks check a result. As text it is a number or `auto`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display, derive_more::From)]
#[non_exhaustive]
pub enum CheckStarts {
    /// So many for each output, whatever they take. 0 trains nothing.
    #[from]
    Fixed(usize),
    /// Up to eight if they take about two seconds of two cores. Where the verdict is not lazy, else up
    /// to four in half of fifteen seconds, or one in fifteen. It truncates where exact ones take longer.
    #[display("auto")]
    Auto,
}

impl CheckStarts {
    /// No check.
    pub const NONE: Self = Self::Fixed(0);

    /// Whether a check has been asked for, and must be refused where it cannot be made.
    pub fn is_demanded(self) -> bool {
        matches!(self, Self::Fixed(1..))
    }
}

impl FromStr for CheckStarts {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().parse() {
            Ok(starts) => Ok(Self::Fixed(starts)),
            _ if text.trim().eq_ignore_ascii_case("auto") => Ok(Self::Auto),
            _ => Err(Error::Training(format!(
                "the check `{text}` is neither a number of starts nor `auto`"
            ))),
        }
    }
}

/// Why [`CheckStarts::Auto`] has trained no real network. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Unchecked {
    /// About the seconds of one core that one start would take, by a count of its work. It is `None` if
    /// there is another obstacle.
    pub core_seconds: Option<f64>,
    /// The reason, with the way out.
    pub message: String,
}

impl fmt::Display for Unchecked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Unchecked {
    pub(super) fn too_dear(operations: f64, qualifier: &str) -> Self {
        const MINUTE: f64 = 60.0;
        const HOUR: f64 = 3600.0;

        let seconds = core_seconds(operations);
        let time = match seconds {
            _ if seconds >= 2.0 * HOUR => format!("{} hours", rough(seconds / HOUR)),
            _ if seconds >= 2.0 * MINUTE => format!("{} minutes", rough(seconds / MINUTE)),
            _ => format!("{} seconds", rough(seconds)),
        };
        let message = format!(
            "one start would take {qualifier} {time} of one core; the setting `check = 1` trains it"
        );
        Self { core_seconds: Some(seconds), message }
    }

    pub(super) fn because(cause: impl fmt::Display) -> Self {
        Self { core_seconds: None, message: cause.to_string() }
    }
}

/// The operations that one check may take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    quick: f64,
    pub(super) most: f64,
}

/// The operations of a check.
#[derive(Clone, Copy, Debug)]
pub(super) struct Work {
    /// Before its first start.
    pub(super) set_up: f64,
    pub(super) a_start: f64,
    /// The steps of all networks of a start.
    steps: f64,
    pub(super) is_exact: bool,
}

impl Budget {
    /// For a result with this verdict, which is one of so many `results` of a job.
    pub(crate) fn new(regime: Regime, results: usize) -> Self {
        let most = if regime == Regime::Lazy { QUICK } else { LONG };
        Self { quick: QUICK / results as f64, most: most / results as f64 }
    }

    /// The starts that it buys, unless that is none.
    pub(super) fn starts(self, work: Work) -> Result<usize, Unchecked> {
        let within = |operations: f64| ((operations - work.set_up) / work.a_start) as usize;
        let slowly = within(FOR_SEVERAL * self.most).min(LONG_STARTS).max(within(self.most).min(1));
        match within(self.quick).min(QUICK_STARTS).max(slowly) {
            0 => Err(Unchecked::too_dear(work.set_up + work.a_start, "about")),
            starts => Ok(starts),
        }
    }

    /// The `resources`, with a limit on the search for each of so many `observables`' exact tape.
    pub(super) fn limiting(self, resources: Resources, observables: usize) -> Resources {
        Resources { recording: A_RECORDING * self.most / observables as f64, ..resources }
    }
}

impl Work {
    /// That of following a `flow` for labels of so many `columns`, from a few rows and observables.
    pub(super) fn forecast(
        estimator: &Estimator,
        split: Split<'_>,
        columns: usize,
        flow: Flow,
        resources: &Resources,
    ) -> Result<Self> {
        let (model, rows) = (estimator.model(), split.train.nrows());
        let observables = model.observables().len();
        let probed =
            Vec::from_iter((0..observables).step_by(observables.div_ceil(PROBED_OBSERVABLES)));
        let (part, inputs) = (model.select(&probed), split.train.subrows(0, rows.min(PROBED_ROWS)));
        let learner =
            Learner::new(&part, inputs, probed.len(), estimator.settings().simulator, resources)?;
        let a_row = learner.operations() * observables as f64 / probed.len() as f64;

        let shape = Shape::new(model, columns);
        let (networks, all_rows) =
            ((columns / shape.outputs) as f64, (rows + split.test.nrows()) as f64);
        let steps = networks * flow.likely_steps();
        let a_step = a_row * rows as f64 + A_STEP + A_PARAMETER * shape.parameters() as f64;
        let cutter = Cutter::new(model);
        let bind = |model: &Model, columns: usize| {
            A_GATE * model.circuit().instructions().len() as f64
                + AN_INPUT * all_rows * columns as f64
        };
        let of_observable =
            |&observable: &usize| match cutter.of(&[observable]).filter(|_| observables > 1) {
                Some(part) => bind(&part.model, part.model.features()),
                None => bind(model, split.train.ncols()),
            };
        let binding = probed.iter().map(of_observable).sum::<f64>() / probed.len() as f64;
        Ok(Self {
            set_up: observables as f64 * binding,
            a_start: steps * a_step + networks * a_row * all_rows,
            steps,
            is_exact: learner.is_exact(),
        })
    }

    /// With truncated tapes, which take so many operations to record for one network.
    pub(super) fn with_recordings(self, operations: f64) -> Self {
        Self { a_start: self.a_start + RECORDINGS_A_STEP * self.steps * operations, ..self }
    }
}
