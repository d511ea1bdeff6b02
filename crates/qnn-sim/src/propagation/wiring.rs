//! A circuit as wires and the joints between them, latest gate first.
//!
//! Wire q ends in qubit q. A swap is no gate, but crosses two wires.

use std::f64::consts::FRAC_PI_2;

use clifford_sim::{Clifford, Gate};
use pauli::{Letter, PauliWord};
use qnn_circuit::Bound;
use qnn_circuit::bound::{Column, Noise, Step};
use smallvec::SmallVec;

use super::frame::{Frame, MovedRotation};
use super::map::Factor;
use super::numbers::{Angle, Number, Numbers};
use super::terms::Terms;

/// A gate on several wires.
#[derive(Debug)]
pub(super) struct Joint {
    pub(super) legs: SmallVec<[Leg; 2]>,
    pub(super) kind: JointKind,
}

#[derive(Clone, Debug)]
pub(super) enum JointKind {
    Clifford(Gate),
    /// A rotation about the letters of its legs.
    Rotation(Angle),
    /// Pauli errors, with the [factor](qnn_circuit::bound::Transfer::Scales) on each word.
    Errors(Vec<Number>),
}

/// Where a joint meets a wire.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leg {
    pub(super) wire: usize,
    /// The only letter that the gate is made of there.
    pub(super) letter: Option<Letter>,
    pub(super) stretch: usize,
}

/// Joints that commute on a wire, and the gates on that wire alone which a word meets first.
#[derive(Debug)]
pub(super) struct Stretch {
    pub(super) run: Vec<Factor>,
    pub(super) joints: Vec<usize>,
    letter: Option<Letter>,
}

#[derive(Debug, Default)]
pub(super) struct Wire {
    pub(super) stretches: Vec<Stretch>,
    /// The gates that a word meets last, and then the state in which the wire starts.
    pub(super) last_run: Vec<Factor>,
}

/// What becomes of a Clifford gate on two qubits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cliffords {
    Whole,
    /// Its rotations, which can be cut.
    AsTurns,
}

#[derive(Debug)]
pub(super) struct Wiring {
    pub(super) wires: Vec<Wire>,
    pub(super) joints: Vec<Joint>,
    /// The wires that some term or gate acts on.
    pub(super) used: Vec<usize>,
}

impl Wiring {
    /// The steps in the light cones of a circuit that starts from a product state.
    pub(super) fn new(
        bound: &Bound,
        terms: &Terms,
        cliffords: Cliffords,
        numbers: &mut Numbers,
    ) -> Self {
        let mut builder = Builder::new(bound, numbers);
        for (index, step) in bound.seen_steps().rev() {
            match step {
                Step::Clifford(clifford) => builder.clifford(clifford, cliffords),
                Step::Rotation { axis, .. }
                | Step::Trainable { axis, .. }
                | Step::Formula { axis, .. } => {
                    let angle = builder.numbers.of_step(index, step);
                    builder.rotation(axis, angle);
                }
                Step::Noise(noise) => builder.noise(noise),
            }
        }
        builder.finish(bound, terms)
    }

    /// The same circuit in a frame without Clifford gates.
    pub(super) fn in_frame(bound: &Bound, frame: &Frame, numbers: &mut Numbers) -> Self {
        let mut builder = Builder::new(bound, numbers);
        for &MovedRotation { step, ref axis, is_reversed } in frame.rotations.iter().rev() {
            let angle = builder.numbers.of_step(step, &bound.steps()[step]);
            builder.rotation(axis, Angle { is_reversed, ..angle });
        }
        builder.finish(bound, &frame.terms)
    }

    /// The number of joints on each wire.
    pub(super) fn joints_by_wire(&self) -> Vec<usize> {
        let mut counts = vec![0; self.wires.len()];
        for leg in self.joints.iter().flat_map(|joint| &joint.legs) {
            counts[leg.wire] += 1;
        }
        counts
    }
}

struct Builder<'a> {
    wiring: Wiring,
    /// The wire that each qubit is on at this point of the circuit.
    wire_at: Vec<usize>,
    numbers: &'a mut Numbers,
}

impl<'a> Builder<'a> {
    fn new(bound: &Bound, numbers: &'a mut Numbers) -> Self {
        let wires = (0..bound.qubits()).map(|_| Wire::default()).collect();
        let wiring = Wiring { wires, joints: Vec::new(), used: Vec::new() };
        Self { wiring, wire_at: (0..bound.qubits()).collect(), numbers }
    }

    fn clifford(&mut self, clifford: &Clifford, cliffords: Cliffords) {
        match clifford.as_gate() {
            Some((Gate::Swap, &[a, b])) => self.wire_at.swap(a, b),
            Some((gate, qubits @ [_, _])) if cliffords == Cliffords::Whole => {
                let legs = qubits.iter().map(|&qubit| (qubit, clifford.only_letter(qubit)));
                self.joint(legs, JointKind::Clifford(gate));
            }
            _ => {
                for (axis, quarters) in clifford.turns().iter().rev() {
                    let angle =
                        self.numbers.fixed(&Column::constant(f64::from(*quarters) * FRAC_PI_2));
                    self.rotation(axis, angle);
                }
            }
        }
    }

    fn rotation(&mut self, axis: &PauliWord, angle: Angle) {
        if let Some((qubit, letter)) = axis.as_single() {
            self.on_one(qubit, Factor::Turn(letter, angle));
        } else if axis.weight() > 0 {
            let legs = axis.iter().map(|(qubit, letter)| (qubit, Some(letter)));
            self.joint(legs, JointKind::Rotation(angle));
        }
    }

    fn noise(&mut self, noise: &Noise) {
        if let Some(errors) = noise.as_pauli().filter(|errors| errors.qubits.len() > 1) {
            let scales = errors.scales.iter().map(|&scale| self.numbers.constant(scale)).collect();
            let legs = errors.qubits.iter().map(|&qubit| (qubit, None));
            return self.joint(legs, JointKind::Errors(scales));
        }
        let (qubit, mut shares) = (noise.qubits()[0], [[Number::ZERO; 4]; 4]);
        for letter in Letter::ALL {
            for (share, image) in noise.images(&PauliWord::single(qubit, letter)) {
                let [out, from] = [image.letter(qubit), letter].map(|it| usize::from(it.code()));
                shares[out][from] = self.numbers.constant(share);
            }
        }
        self.on_one(qubit, Factor::Channel(Box::new(shares)));
    }

    fn on_one(&mut self, qubit: usize, factor: Factor) {
        self.wiring.wires[self.wire_at[qubit]].last_run.push(factor);
    }

    /// Rotations about a stretch's own letter do not end it, but wait for the next run.
    fn joint(&mut self, legs: impl Iterator<Item = (usize, Option<Letter>)>, kind: JointKind) {
        let Wiring { wires, joints, .. } = &mut self.wiring;
        let place = |(qubit, letter): (usize, Option<Letter>)| {
            let wire = self.wire_at[qubit];
            let Wire { stretches, last_run } = &mut wires[wire];
            let commutes =
                |factor: &_| matches!(factor, Factor::Turn(axis, _) if Some(*axis) == letter);
            let goes_on = letter.is_some()
                && stretches.last().is_some_and(|stretch| stretch.letter == letter)
                && last_run.iter().all(commutes);
            if !goes_on {
                stretches.push(Stretch {
                    run: std::mem::take(last_run),
                    joints: Vec::new(),
                    letter,
                });
            }
            let stretch = stretches.len() - 1;
            stretches[stretch].joints.push(joints.len());
            Leg { wire, letter, stretch }
        };
        let legs = legs.map(place).collect();
        joints.push(Joint { legs, kind });
    }

    fn finish(mut self, bound: &Bound, terms: &Terms) -> Wiring {
        let Wiring { wires, used, .. } = &mut self.wiring;
        let mut is_used = Vec::from_iter(wires.iter().map(|wire| !wire.stretches.is_empty()));
        for (_, term) in terms.iter() {
            term.factors().iter().for_each(|&(wire, _)| is_used[wire] = true);
        }
        for (qubit, &wire) in self.wire_at.iter().enumerate().filter(|(_, wire)| is_used[**wire]) {
            let state = bound.bloch(qubit).each_ref().map(|axis| self.numbers.expectation(axis));
            wires[wire].last_run.push(Factor::Expectation(state));
        }
        used.extend((0..wires.len()).filter(|&wire| is_used[wire]));
        self.wiring
    }
}
