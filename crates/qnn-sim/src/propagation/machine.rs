//! Replays a tape on one block of rows: forwards for the values, and backwards for the gradients.

use std::convert::identity;
use std::ops::Range;

use clifford_sim::sliced::Simd;

use super::kernels::{Entries, Work};
use super::lanes::Lanes;
use super::map::{Matrix, Turned};
use super::plan::Plan;
use super::shared::Shared;
use super::tape::{Head, Stage, Tape};

/// The memory of one thread. What it holds between replays does not matter.
#[derive(Debug)]
pub(super) struct Machine<L> {
    /// The value of each [number](super::numbers), which the caller sets.
    pub(super) table: Vec<L>,
    /// The derivatives by each parameter, to which a backward pass adds.
    pub(super) gradient: Vec<L>,
    values: Vec<L>,
    adjoints: Vec<L>,
    /// The inputs of the trainable maps of one segment.
    kept: Vec<L>,
    /// The registers before each segment but the last.
    before_segments: Vec<L>,
    turned: Vec<Turned<L>>,
}

impl<L> Default for Machine<L> {
    fn default() -> Self {
        let [table, gradient, values, adjoints, kept, before_segments] =
            [(); 6].map(|()| Vec::new());
        Self { table, gradient, values, adjoints, kept, before_segments, turned: Vec::new() }
    }
}

/// A tape, and how it is run.
#[derive(Clone, Copy)]
pub(super) struct Program<'a> {
    pub(super) plan: &'a Plan,
    pub(super) tape: &'a Tape,
    pub(super) shared: &'a Shared,
    pub(super) simd: Simd,
    /// The segments that it runs: all, those of a head, or the rest.
    pub(super) segments: &'a [Range<usize>],
    /// For the rest: the registers of the head, and their values.
    pub(super) handed: &'a [(usize, f64)],
}

impl Machine<f64> {
    /// Runs the segments of a `head`, and gives what it hands on.
    pub(super) fn forward_head(
        &mut self,
        program: Program<'_>,
        head: &Head,
        gradients_follow: bool,
    ) -> Vec<(usize, f64)> {
        self.forward(program, gradients_follow);
        head.registers.iter().map(|&register| (register, self.values[register])).collect()
    }

    /// Adds the head's part of a gradient, from the `adjoints` of what it handed on.
    pub(super) fn backward_head(&mut self, program: Program<'_>, head: &Head, adjoints: &[f64]) {
        self.adjoints.resize(program.tape.registers, 0.0);
        for (&register, &adjoint) in head.registers.iter().zip(adjoints) {
            self.adjoints[register] = adjoint;
        }
        self.back_through_segments(program);
    }
}

impl<L: Lanes> Machine<L> {
    /// Prepares for a replay with these `shared` numbers and so many `parameters`.
    pub(super) fn reset(&mut self, shared: &Shared, parameters: usize) {
        self.table.clear();
        self.table.extend(shared.numbers.iter().map(|&number| L::splat(number)));
        self.gradient.clear();
        self.gradient.resize(parameters, L::ZERO);
    }

    /// The values. If `gradients_follow`, it keeps what [`backward`](Self::backward) needs.
    pub(super) fn forward(&mut self, program: Program<'_>, gradients_follow: bool) -> L {
        let Program { plan, tape, .. } = program;
        let Some([one, result]) = tape.ends else { return L::splat(plan.terms.constant) };
        self.values.resize(tape.registers, L::ZERO);
        self.values[one.register()] = L::splat(1.0);
        let values = &mut self.values[..];
        L::run(
            program.simd,
            #[inline(always)]
            || {
                for &(register, value) in program.handed {
                    values[register] = L::splat(value);
                }
            },
        );
        self.before_segments.clear();
        for (place, segment) in program.segments.iter().enumerate() {
            let is_last = place + 1 == program.segments.len();
            if gradients_follow && !is_last {
                self.before_segments.extend_from_slice(&self.values);
            }
            self.run_forward(program, segment.clone(), gradients_follow && is_last);
        }
        let value = self.values[result.register()].negated_if(result.0);
        L::splat(plan.terms.constant) + L::splat(plan.unit) * value
    }

    /// Adds each lane's gradient, times its weight, to [`gradient`](Self::gradient).
    pub(super) fn backward(&mut self, program: Program<'_>, weights: L) {
        let Program { plan, tape, .. } = program;
        let Some([_, result]) = tape.ends else { return };
        self.adjoints.resize(tape.registers, L::ZERO);
        self.adjoints[result.register()] = (L::splat(plan.unit) * weights).negated_if(result.0);
        self.back_through_segments(program);
    }

    /// After [`backward`](Self::backward), adds the adjoints of what a head has handed on to their `sums`.
    pub(super) fn add_handed_back(&self, program: Program<'_>, sums: &mut [L]) {
        let adjoints = &self.adjoints[..];
        L::run(
            program.simd,
            #[inline(always)]
            || {
                for (sum, &(register, _)) in sums.iter_mut().zip(program.handed) {
                    *sum = *sum + adjoints[register];
                }
            },
        );
    }

    fn back_through_segments(&mut self, program: Program<'_>) {
        let registers = program.tape.registers;
        for (place, segment) in program.segments.iter().enumerate().rev() {
            if let Some(before) = self.before_segments.chunks_exact(registers).nth(place) {
                self.values.copy_from_slice(before);
                self.run_forward(program, segment.clone(), true);
            }
            self.run_backward(program, segment.clone());
        }
    }

    fn run_forward(&mut self, program: Program<'_>, stages: Range<usize>, keeps_inputs: bool) {
        let Program { plan, tape, shared, simd, .. } = program;
        if keeps_inputs && self.kept.len() < tape.kept {
            self.kept.resize(tape.kept, L::ZERO);
        }
        let Self { table, values, kept, .. } = self;
        L::run(
            simd,
            #[inline(always)]
            || {
                let mut by_row: Matrix<L> = [[L::ZERO; 4]; 4];
                for Stage { map, batches, operands, kept: own } in &tape.stages[stages] {
                    let matrix = if let Some((matrix, _)) = shared.of(*map) {
                        Entries::Shared(matrix)
                    } else {
                        plan.maps[*map as usize].matrix(table, &mut by_row, None);
                        Entries::ByRow(&by_row)
                    };
                    let mut operands = &tape.operands[operands.clone()];
                    let mut kept = if keeps_inputs { &mut kept[own.clone()] } else { &mut [] };
                    for &batch in &tape.batches[batches.clone()] {
                        let ((inputs, outputs), count) = (batch.shape(), batch.count as usize);
                        let operands =
                            operands.split_off(..count * (inputs + outputs)).unwrap_or_default();
                        let kept = kept.split_off_mut(..count * inputs).unwrap_or_default();
                        Work { batch, operands, matrix }.forward(values, kept);
                    }
                }
            },
        );
    }

    fn run_backward(
        &mut self,
        Program { plan, tape, shared, simd, .. }: Program<'_>,
        stages: Range<usize>,
    ) {
        let Self { table, gradient, adjoints, kept, turned, .. } = self;
        L::run(
            simd,
            #[inline(always)]
            || {
                let [mut by_row, mut by_entry]: [Matrix<L>; 2] = [[[L::ZERO; 4]; 4]; 2];
                for Stage { map, batches, operands, kept: own } in tape.stages[stages].iter().rev()
                {
                    let (known, map) = (shared.of(*map), &plan.maps[*map as usize]);
                    let matrix = if let Some((matrix, _)) = known {
                        Entries::Shared(matrix)
                    } else {
                        turned.clear();
                        map.matrix(table, &mut by_row, Some(turned));
                        Entries::ByRow(&by_row)
                    };
                    let (mut operands, mut kept) =
                        (&tape.operands[operands.clone()], &kept[own.clone()]);
                    for &batch in tape.batches[batches.clone()].iter().rev() {
                        let ((inputs, outputs), count) = (batch.shape(), batch.count as usize);
                        let first = operands.len() - count * (inputs + outputs);
                        let operands = operands.split_off(first..).unwrap_or_default();
                        let kept = kept
                            .split_off(kept.len().saturating_sub(count * inputs)..)
                            .unwrap_or_default();
                        Work { batch, operands, matrix }.backward(adjoints, kept, &mut by_entry);
                    }
                    if map.is_trainable {
                        match known {
                            Some((_, turned)) => {
                                map.pull_back(table, &mut by_entry, turned, L::splat, gradient)
                            }
                            None => map.pull_back(table, &mut by_entry, turned, identity, gradient),
                        }
                        by_entry = [[L::ZERO; 4]; 4];
                    }
                }
            },
        );
    }
}
