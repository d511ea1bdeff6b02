//! A tape as a row of sparse matrices, each of which takes all coefficients that are alive to the next ones.

use super::map::{self, Entry, I};
use super::plan::{MapId, Plan};
use super::tape::{Operand, Stage, Tape};

/// An entry of a map's matrix, or its negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Share {
    pub(super) out: usize,
    pub(super) from: usize,
    pub(super) is_negative: bool,
}

impl Share {
    /// Every map leaves I as it is.
    const ONE: Self = Self { out: I, from: I, is_negative: false };
}

/// A coefficient before a stage times one of its [shares](Forms::shares), by their places.
#[derive(Clone, Copy, Debug)]
pub(super) struct Summand {
    pub(super) input: usize,
    pub(super) share: usize,
}

/// One stage, as a linear form for each coefficient that is alive after it.
#[derive(Debug)]
pub(super) struct Forms {
    pub(super) map: MapId,
    pub(super) shares: Vec<Share>,
    pub(super) outputs: Vec<Vec<Summand>>,
}

impl Forms {
    /// Those of each stage. One coefficient is alive before the first, and one after the last.
    pub(super) fn of(tape: &Tape, plan: &Plan) -> Vec<Self> {
        let mut alive = Vec::from_iter(tape.ends.map(|[one, _]| one.register()));
        tape.stages.iter().map(|stage| Self::of_stage(tape, plan, stage, &mut alive)).collect()
    }

    /// `alive` has the register of each coefficient before the stage, and then after it.
    fn of_stage(tape: &Tape, plan: &Plan, stage: &Stage, alive: &mut Vec<usize>) -> Self {
        let mut forms = Self { map: stage.map, shares: Vec::new(), outputs: Vec::new() };
        let (pattern, before) = (plan.maps[stage.map as usize].pattern, std::mem::take(alive));
        let place = |operand: &Operand| {
            before.iter().position(|&it| it == operand.register()).expect("an input is alive")
        };
        let (mut operands, mut is_spent) =
            (&tape.operands[stage.operands.clone()], vec![false; before.len()]);
        for batch in &tape.batches[stage.batches.clone()] {
            for _ in 0..batch.count {
                let [inputs, outputs] = <[usize; 2]>::from(batch.shape())
                    .map(|count| operands.split_off(..count).expect("a batch has its operands"));
                for (out, output) in map::letters(batch.outputs).zip(outputs) {
                    let form = map::letters(batch.inputs)
                        .zip(inputs)
                        .filter(|&(from, _)| pattern[out][from] != Entry::Zero)
                        .map(|(from, input)| {
                            let share = Share { out, from, is_negative: input.is_negative() };
                            forms.summand(place(input), share)
                        });
                    let form = form.collect();
                    forms.outputs.push(form);
                    alive.push(output.register());
                }
                inputs.iter().for_each(|input| is_spent[place(input)] |= input.is_last_use());
            }
        }
        for (input, &register) in before.iter().enumerate().filter(|&(it, _)| !is_spent[it]) {
            let unchanged = forms.summand(input, Share::ONE);
            forms.outputs.push(vec![unchanged]);
            alive.push(register);
        }
        forms
    }

    fn summand(&mut self, input: usize, share: Share) -> Summand {
        let known = self.shares.iter().position(|&it| it == share);
        let share = known.unwrap_or_else(|| {
            self.shares.push(share);
            self.shares.len() - 1
        });
        Summand { input, share }
    }

    /// The stage that takes adjoints the other way. Every coefficient that is alive is in some form.
    pub(super) fn transposed(&self) -> Self {
        let mut outputs: Vec<Vec<Summand>> = Vec::new();
        for (output, form) in self.outputs.iter().enumerate() {
            for &Summand { input, share } in form {
                outputs.resize(outputs.len().max(input + 1), Vec::new());
                outputs[input].push(Summand { input: output, share });
            }
        }
        Self { map: self.map, shares: self.shares.clone(), outputs }
    }

    pub(super) fn summands(&self) -> usize {
        self.outputs.iter().map(Vec::len).sum()
    }
}
