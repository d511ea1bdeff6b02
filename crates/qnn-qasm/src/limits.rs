//! The most that is read. `docs/internals/openqasm.md` lists the same figures.

use crate::error::{Error, Result};

/// A ceiling on one thing that a text can ask for.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub(crate) most: usize,
    unit: &'static str,
    advice: &'static str,
}

const fn limit(most: usize, unit: &'static str, advice: &'static str) -> Limit {
    Limit { most, unit, advice }
}

const CHECK_EXPANSION: &str = "check the loops, the modifiers and gates that call one another";

pub(crate) const BYTES: Limit =
    limit(128 << 20, "bytes of text", "check that this is the right file");
pub(crate) const STATEMENTS: Limit = limit(4_000_000, "statements", "use a smaller circuit");
pub(crate) const NAME: Limit = limit(255, "bytes in a name", "shorten it");
pub(crate) const NESTING: Limit =
    limit(100, "levels of nested brackets, blocks or gate definitions", "flatten them");
pub(crate) const TOKENS: Limit = limit(
    10_000_000,
    "tokens in one statement and the gate definitions before it",
    "write the gates out at the top level",
);
pub(crate) const QUBITS: Limit = limit(1_000_000, "qubits", "check the sizes of the registers");
pub(crate) const SYMBOLS: Limit =
    limit(2_000_000, "declared names and inputs", "check the sizes of the arrays");
pub(crate) const GATES: Limit = limit(4_000_000, "gates after expansion", CHECK_EXPANSION);
pub(crate) const STEPS: Limit = limit(50_000_000, "steps of expansion", CHECK_EXPANSION);
pub(crate) const ANGLE: Limit =
    limit(100_000, "inputs and operations in one angle", "compute the feature beforehand");
pub(crate) const TERMS: Limit = limit(1_000_000, "terms in an observable", "drop the smallest");
pub(crate) const FACTORS: Limit =
    limit(10_000_000, "factors in an observable", "drop the smallest terms");

impl Limit {
    pub(crate) fn check(self, amount: usize, line: usize) -> Result<()> {
        if amount <= self.most { Ok(()) } else { Err(self.passed(line)) }
    }

    /// The same check for a text that is to be written.
    pub(crate) fn check_written(self, amount: usize) -> Result<()> {
        let Self { most, unit, .. } = self;
        let cause =
            || format!("it has over {most} {unit}, the most that is read; use a smaller one");
        if amount <= most { Ok(()) } else { Err(Error::Unwritable { cause: cause() }) }
    }

    pub(crate) fn passed(self, line: usize) -> Error {
        Error::Limit { line, limit: self.most, unit: self.unit, advice: self.advice }
    }
}

/// What has been used of a limit so far.
pub(crate) struct Budget {
    limit: Limit,
    spent: usize,
}

impl Budget {
    pub(crate) fn new(limit: Limit) -> Self {
        Self { limit, spent: 0 }
    }

    pub(crate) fn spend(&mut self, amount: usize, line: usize) -> Result<()> {
        self.spent = self.spent.saturating_add(amount);
        self.limit.check(self.spent, line)
    }
}
