//! What a program takes from a batch of rows, and what it gives back.

use std::array::from_fn;

use num_complex::Complex64;

use super::fusion::{Source, Turn};
use super::kernel::Kernel;
use super::program::{Op, Program};
use super::spin::{Spin, Torque};
use crate::sim::batch::Batch;
use crate::sim::lanes::{Complex, Half, LANE_BITS, LANES, Real};
use crate::sim::patch::Patch;

/// A batch as one run of a program sees it.
pub(super) struct View<'a, 'b> {
    pub(super) batch: &'a mut Batch<'b>,
    /// The lane of the one row whose amplitudes fill all lanes. With `None`, each row keeps its own.
    pub(super) lane: Option<usize>,
    pub(super) quarter_turns: [Half; 4],
}

impl View<'_, '_> {
    /// A number of the batch, in the lanes of the state.
    #[inline(always)]
    pub(super) fn spread(&self, number: Real) -> Real {
        match self.lane {
            Some(lane) => Real::splat(number.0[lane]),
            None => number,
        }
    }

    /// A sum over the state, in the lanes of the batch.
    #[inline(always)]
    pub(super) fn collect(&self, sum: Real) -> Real {
        let Some(lane) = self.lane else { return sum };
        let mut collected = Real::ZERO;
        collected.0[lane] = sum.sum();
        collected
    }

    #[inline(always)]
    fn half(&self, angle: Source) -> Half {
        match angle {
            Source::Quarters(quarters) => self.quarter_turns[quarters],
            Source::Step(step) => {
                let Half { sin, cos } = self.batch.halves[step];
                Half { sin: self.spread(sin), cos: self.spread(cos) }
            }
        }
    }

    #[inline(always)]
    fn spin(&self, turns: &[Turn]) -> Spin {
        let mut spin = Spin::IDENTITY;
        for turn in turns {
            spin = spin.then(turn.axis, self.half(turn.angle));
        }
        spin
    }

    #[inline(always)]
    pub(super) fn kernel(&self, op: &Op) -> Kernel {
        match *op {
            Op::Run(wire, ref turns) => Kernel::Spin(wire, self.spin(turns)),
            Op::Probe(wire, _) => Kernel::Probe(wire),
            Op::Cz(first, second) => Kernel::Cz(first, second),
            Op::Rotation(word, angle) => Kernel::Rotation(word, self.half(angle)),
        }
    }

    /// Makes the state in front, with the leading runs applied.
    #[inline(always)]
    pub(super) fn prepare(&self, patch: &Patch, program: &Program, state: &mut Vec<Complex>) {
        self.prepare_product(patch, program, state);
        if !patch.register.is_empty() {
            self.encode_amplitudes(patch, program, state);
        }
    }

    /// The same with 1 for each amplitude of the register.
    #[inline(always)]
    fn prepare_product(&self, patch: &Patch, program: &Program, state: &mut Vec<Complex>) {
        let lane_bits = if program.is_tiled { LANE_BITS } else { 0 };
        state.resize(1 << (program.order.len() - lane_bits), Complex::ZERO);
        state[0] = Complex::ONE;
        for (bit, &qubit) in program.order.iter().enumerate() {
            let [zero, one] = self.factor(patch, program, qubit);
            if bit < lane_bits {
                let pick = |zero: Real, one: Real| {
                    Real(from_fn(|lane| [zero, one][lane >> bit & 1].0[lane]))
                };
                state[0] =
                    state[0] * Complex { re: pick(zero.re, one.re), im: pick(zero.im, one.im) };
                continue;
            }
            let (zeros, ones) = state.split_at_mut(1 << (bit - lane_bits));
            for (with_zero, with_one) in zeros.iter_mut().zip(ones) {
                (*with_zero, *with_one) = (*with_zero * zero, *with_zero * one);
            }
        }
    }

    /// What a qubit's |0⟩ and |1⟩ contribute to the product state.
    #[inline(always)]
    fn factor(&self, patch: &Patch, program: &Program, qubit: usize) -> [Complex; 2] {
        if patch.register.contains(&qubit) {
            return [Complex::ONE; 2];
        }
        let mut spinor = self.batch.spinors[patch.qubits[qubit]];
        for amplitude in &mut spinor {
            *amplitude = Complex { re: self.spread(amplitude.re), im: self.spread(amplitude.im) };
        }
        self.spin(&program.leading[qubit]).times(spinor)
    }

    /// For an entry of a state: the batch's lane and the number of the register's basis state that each
    /// of its lanes stands for.
    #[inline(always)]
    fn places(
        &self,
        patch: &Patch,
        program: &Program,
    ) -> impl Fn(usize) -> [(usize, usize); LANES] + use<> {
        // For each bit of an address, the bit of that number which it sets.
        let place = |qubit: &usize| patch.register.iter().position(|other| other == qubit);
        let bits: Vec<usize> =
            program.order.iter().map(|qubit| place(qubit).map_or(0, |place| 1 << place)).collect();
        let number = move |address: usize| -> usize {
            bits.iter().enumerate().map(|(bit, value)| value * (address >> bit & 1)).sum()
        };
        let (only_lane, offsets) = (self.lane, from_fn::<_, LANES, _>(&number));
        move |index| match only_lane {
            Some(lane) => {
                let first = number(index << LANE_BITS);
                offsets.map(|offset| (lane, first + offset))
            }
            None => {
                let number = number(index);
                from_fn(|lane| (lane, number))
            }
        }
    }

    /// Multiplies a state by the rows' own amplitudes.
    #[inline(always)]
    fn encode_amplitudes(&self, patch: &Patch, program: &Program, state: &mut [Complex]) {
        let places = self.places(patch, program);
        for (index, entry) in state.iter_mut().enumerate() {
            let own = places(index).map(|(lane, number)| self.batch.amplitude(lane, number));
            *entry =
                *entry * Complex { re: Real(own.map(|it| it.re)), im: Real(own.map(|it| it.im)) };
        }
    }

    /// Adds the derivatives by those, from the `bra` O|ψ⟩ that has been taken back to the start.
    pub(super) fn add_by_amplitudes(
        &mut self,
        patch: &Patch,
        program: &Program,
        bra: &[Complex],
        spare: &mut Vec<Complex>,
    ) {
        self.prepare_product(patch, program, spare);
        let places = self.places(patch, program);
        for (index, (product, bra)) in spare.iter().zip(bra).enumerate() {
            let Complex { re, im } = product.conj_times(*bra);
            for (at, (lane, number)) in places(index).into_iter().enumerate() {
                self.batch.add_by_amplitude(lane, number, 2.0 * Complex64::new(re.0[at], im.0[at]));
            }
        }
    }

    pub(super) fn add_value(&mut self, value: Real) {
        let value = self.collect(value);
        self.batch.values += value;
    }

    /// Adds the derivatives by the angles of `ops`, from the torques that each tile found for them.
    #[inline(always)]
    pub(super) fn add_derivatives(&mut self, program: &Program, ops: &[Op], torques: &[Torque]) {
        for (place, op) in ops.iter().enumerate() {
            let mut torque = torques[place];
            for tile in torques[place..].iter().step_by(ops.len()).skip(1) {
                for axis in 0..3 {
                    torque.0[axis] += tile.0[axis];
                }
            }
            let turns = match op {
                Op::Run(_, turns) => turns,
                Op::Probe(_, qubit) => &program.leading[*qubit],
                Op::Cz(..) => continue,
                Op::Rotation(_, angle) => {
                    self.add_derivative(*angle, torque.0[0]);
                    continue;
                }
            };
            for turn in turns.iter().rev() {
                self.add_derivative(turn.angle, torque.0[turn.axis]);
                torque = torque.before(turn.axis, self.half(turn.angle));
            }
        }
    }

    #[inline(always)]
    fn add_derivative(&mut self, angle: Source, derivative: Real) {
        if let Source::Step(step) = angle {
            let derivative = self.collect(derivative);
            self.batch.derivatives[step] += derivative;
        }
    }
}
