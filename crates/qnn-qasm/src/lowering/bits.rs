//! Classical bits, and what measurements have put into them.

use rustc_hash::FxHashMap;

use super::value::{Kind, Value};

/// What a bit holds.
#[derive(Clone)]
pub(super) enum Content {
    /// The outcome of measuring this qubit.
    Outcome(usize),
    /// An outcome for some inputs only, since it was measured under an `if`.
    Unknown,
    /// The value that it was declared with.
    Value(Value),
}

/// A measured qubit, and the outcome under which the statements at hand run.
#[derive(Clone, Copy)]
pub(super) struct Control {
    pub(super) qubit: usize,
    pub(super) is_one: bool,
}

#[derive(Default)]
pub(super) struct Bits {
    declared: usize,
    /// All others are 0.
    contents: FxHashMap<usize, Content>,
    /// The outcomes that the enclosing `if` statements assume.
    pub(super) controls: Vec<Control>,
    /// The qubit for whose outcome an expression has just asked in vain.
    pub(super) undecided: Option<usize>,
}

impl Bits {
    /// Adds a register, and gives its first bit.
    pub(super) fn declare(&mut self, length: usize) -> usize {
        let first = self.declared;
        self.declared = first.saturating_add(length);
        first
    }

    pub(super) fn fill(&mut self, bit: usize, content: Content) {
        self.contents.insert(bit, content);
    }

    /// The value of a bit, unless that is unknown, or an outcome which is still [undecided](Self::undecided).
    pub(super) fn value(&mut self, bit: usize) -> Option<Value> {
        let is_one = match self.contents.get(&bit) {
            None => false,
            Some(Content::Unknown) => return None,
            Some(Content::Value(value)) => return Some(value.clone()),
            Some(&Content::Outcome(qubit)) => {
                let control = self.controls.iter().find(|control| control.qubit == qubit);
                self.undecided = control.is_none().then_some(qubit);
                control?.is_one
            }
        };
        Some(Value::new(f64::from(is_one), Kind::Bit))
    }
}
