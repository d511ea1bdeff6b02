//! From the steps of a patch to few gates: each run of rotations on one qubit becomes one.

use std::f64::consts::FRAC_PI_2;
use std::sync::LazyLock;

use clifford_sim::{Clifford, Gate};
use pauli::{Letter, PauliWord};

use crate::Bound;
use crate::bind::step::Step;
use crate::sim::lanes::Half;
use crate::sim::patch::Patch;

/// Where the angle of a rotation comes from.
#[derive(Clone, Copy, Debug)]
pub(super) enum Source {
    /// So many quarter turns, from 0 to 3.
    Quarters(usize),
    /// The step of the bound circuit with this index.
    Step(usize),
}

impl Source {
    fn quarters(quarters: impl Into<i32>) -> Self {
        Self::Quarters(quarters.into().rem_euclid(4) as usize)
    }
}

/// The halves of 0 to 3 quarter turns.
pub(super) static QUARTER_TURNS: LazyLock<[Half; 4]> =
    LazyLock::new(|| [0.0, 1.0, 2.0, 3.0].map(|quarters| Half::splat(quarters * FRAC_PI_2)));

/// A rotation of one qubit about X, Y or Z, which are the axes 0, 1 and 2.
#[derive(Clone, Copy, Debug)]
pub(super) struct Turn {
    pub(super) axis: usize,
    pub(super) angle: Source,
}

/// A gate on the qubits of a patch, which are counted from 0.
#[derive(Clone, Debug)]
pub(super) enum Fused {
    /// Turns of one qubit, earliest first.
    Run(usize, Vec<Turn>),
    /// The place of a qubit's [`Fusion::leading`] run.
    Probe(usize),
    Cx([usize; 2]),
    Cz([usize; 2]),
    Swap([usize; 2]),
    Rotation(PauliWord, Source),
}

impl Fused {
    /// Its qubits, as one bit each.
    pub(super) fn qubits(&self) -> usize {
        match self {
            Self::Run(qubit, _) | Self::Probe(qubit) => 1 << qubit,
            Self::Cx([a, b]) | Self::Cz([a, b]) | Self::Swap([a, b]) => 1 << a | 1 << b,
            Self::Rotation(axis, _) => axis.support().map(|qubit| 1 << qubit).sum(),
        }
    }
}

/// The fused circuit of a patch.
pub(super) struct Fusion {
    /// For each qubit, the turns that act on it while it still has a state of its own. They cost
    /// no pass over the amplitudes.
    pub(super) leading: Vec<Vec<Turn>>,
    pub(super) gates: Vec<Fused>,
    /// For each qubit, the turns that follow its last gate so far.
    pending: Vec<Vec<Turn>>,
    entangled: Vec<bool>,
    /// The most qubits of one gate.
    widest: usize,
}

impl Fusion {
    /// No gate of the result has more than `widest` qubits, which is at least 2.
    pub(super) fn new(bound: &Bound, patch: &Patch, widest: usize) -> Self {
        let width = patch.qubits.len();
        let mut fusion = Self {
            leading: vec![Vec::new(); width],
            gates: Vec::new(),
            pending: vec![Vec::new(); width],
            entangled: vec![false; width],
            widest,
        };
        patch.register.iter().for_each(|&qubit| fusion.entangled[qubit] = true);
        for &index in &patch.steps {
            match &bound.steps()[index] {
                Step::Noise(_) => unreachable!("a network refuses noise"),
                Step::Clifford(clifford) => fusion.clifford(clifford, patch),
                Step::Rotation { axis, .. }
                | Step::Trainable { axis, .. }
                | Step::Formula { axis, .. } => {
                    fusion.rotation(patch.localise(axis), Source::Step(index));
                }
            }
        }
        (0..width).for_each(|qubit| fusion.end_run(qubit));
        fusion
    }

    fn clifford(&mut self, clifford: &Clifford, patch: &Patch) {
        let pair = |a: usize, b: usize| [patch.local(a), patch.local(b)];
        match clifford.as_gate() {
            Some((Gate::Cx, &[a, b])) => self.push(Fused::Cx(pair(a, b))),
            Some((Gate::Cz, &[a, b])) => self.push(Fused::Cz(pair(a, b))),
            Some((Gate::Swap, &[a, b])) => self.push(Fused::Swap(pair(a, b))),
            _ => {
                for (axis, quarters) in clifford.turns() {
                    self.rotation(patch.localise(&axis), Source::quarters(quarters));
                }
            }
        }
    }

    fn rotation(&mut self, axis: PauliWord, angle: Source) {
        match axis.weight() {
            0 | 1 => axis.iter().for_each(|(qubit, letter)| self.turn(qubit, letter, angle)),
            weight if weight <= self.widest => self.push(Fused::Rotation(axis, angle)),
            _ => self.ladder(&axis, angle),
        }
    }

    /// A rotation about a long word, as one about Z of a qubit that collects the word's parity.
    fn ladder(&mut self, axis: &PauliWord, angle: Source) {
        let turn_to_z = |fusion: &mut Self, direction: i32| {
            for (qubit, letter) in axis.iter() {
                match letter {
                    Letter::X => fusion.turn(qubit, Letter::Y, Source::quarters(-direction)),
                    Letter::Y => fusion.turn(qubit, Letter::X, Source::quarters(direction)),
                    Letter::I | Letter::Z => {}
                }
            }
        };
        let qubits: Vec<usize> = axis.support().collect();
        let rungs = qubits.windows(2).map(|pair| Fused::Cx([pair[0], pair[1]]));
        turn_to_z(self, 1);
        rungs.clone().for_each(|rung| self.push(rung));
        self.turn(qubits[qubits.len() - 1], Letter::Z, angle);
        rungs.rev().for_each(|rung| self.push(rung));
        turn_to_z(self, -1);
    }

    fn turn(&mut self, qubit: usize, letter: Letter, angle: Source) {
        self.pending[qubit].push(Turn { axis: letter as usize - Letter::X as usize, angle });
    }

    /// Appends a gate on several qubits.
    fn push(&mut self, gate: Fused) {
        let qubits = gate.qubits();
        for qubit in (0..self.pending.len()).filter(|qubit| qubits >> qubit & 1 == 1) {
            self.end_run(qubit);
            self.entangled[qubit] = true;
        }
        self.gates.push(gate);
    }

    fn end_run(&mut self, qubit: usize) {
        let turns = std::mem::take(&mut self.pending[qubit]);
        if turns.is_empty() {
            return;
        }
        if self.entangled[qubit] {
            self.gates.push(Fused::Run(qubit, turns));
        } else {
            self.leading[qubit] = turns;
            self.gates.push(Fused::Probe(qubit));
        }
    }
}
