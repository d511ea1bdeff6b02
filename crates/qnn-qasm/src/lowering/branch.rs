//! `if` on inputs, which scales the angles within it, and on measured bits, which controls its gates.
//!
//! The second is the principle of deferred measurement. It holds since no gate may follow a measurement
//! on the same qubit.

use super::bits::Control;
use super::machine::{Frame, Machine};
use crate::error::{Error, Result};
use crate::syntax::tree::{Expression, Statement};

/// A gate has at most so many measured controls. Each doubles its rotations.
const MOST_CONTROLS: usize = 16;

/// An `if` statement.
#[derive(Clone, Copy)]
pub(super) struct Branch<'s, 'a> {
    pub(super) condition: &'s Expression<'a>,
    pub(super) then: &'s [Statement<'a>],
    pub(super) otherwise: &'s [Statement<'a>],
}

impl<'a> Machine<'a> {
    pub(super) fn branch(&mut self, branch: Branch<'_, 'a>, frame: &mut Frame) -> Result<()> {
        let (Branch { condition, then, otherwise }, depth) = (branch, self.stack.len());
        let value = self.evaluate(condition, frame);
        if let Some(qubit) = self.scope.bits.undecided.take() {
            self.stack.truncate(depth);
            return self.for_each_outcome(qubit, branch, frame);
        }
        let value = value?;
        if value.is_trainable() {
            let advice = "if this `input` is data, name its family with the setting `data`";
            return Err(Error::unsupported(self.line, "an `if` on a trainable parameter", advice));
        }
        let truth = value.truth(self.line)?;
        if let Some(fixed) = truth.as_constant() {
            return self.run_all(if fixed == 0.0 { otherwise } else { then }, frame);
        }
        let outer = self.condition.take();
        for (truth, body) in [(truth.clone(), then), (1.0 - truth, otherwise)] {
            let condition = outer.clone().unwrap_or(1.0.into()) * truth;
            self.spend(condition.tokens().len())?;
            self.condition = Some(condition);
            self.run_all(body, frame)?;
        }
        self.condition = outer;
        Ok(())
    }

    fn for_each_outcome(
        &mut self,
        qubit: usize,
        branch: Branch<'_, 'a>,
        frame: &mut Frame,
    ) -> Result<()> {
        let line = self.line;
        if self.scope.bits.controls.len() == MOST_CONTROLS {
            let feature = format!("a gate that depends on more than {MOST_CONTROLS} measured bits");
            return Err(Error::unsupported(line, feature, "test single bits, as in `if (c[0])`"));
        }
        self.wires.collapse(qubit, line);

        for is_one in [false, true] {
            self.line = line;
            self.scope.bits.controls.push(Control { qubit, is_one });
            self.branch(branch, frame)?;
            self.scope.bits.controls.pop();
        }

        Ok(())
    }

    /// Refuses a statement of this `kind` under an `if` on a measured bit.
    pub(super) fn check_uncontrolled(&self, kind: &str, advice: &'static str) -> Result<()> {
        match self.scope.bits.controls[..] {
            [] => Ok(()),
            _ => Err(Error::unsupported(
                self.line,
                format!("{kind} under an `if` on a measured bit"),
                advice,
            )),
        }
    }
}
