//! The gates of a patch, sorted into stages that each take one pass over memory.

use std::collections::VecDeque;

use super::frame::{Frame, Relocation, Wire, Word};
use super::fusion::{Fused, Fusion, Source, Turn};
use crate::Bound;
use crate::sim::lanes::LANE_BITS;
use crate::sim::patch::{Factors, Patch};

/// The most qubits of a tile. The two tiles of the adjoint method then take 256 kB, and stay in the
/// second-level cache.
pub(in crate::sim) const TILE_QUBITS: usize = 11;

/// The widest patch that keeps rows in its lanes. A lone row leaves the other lanes idle there.
const NARROW_QUBITS: usize = 10;

/// The way there is this share of the work of an op, as the way back takes two states.
const FORWARD_SHARE: f64 = 0.3;

/// A gate at the addresses that its qubits have when its time comes.
#[derive(Clone, Debug)]
pub(super) enum Op {
    Run(Wire, Vec<Turn>),
    /// The place of the leading run of this qubit.
    Probe(Wire, usize),
    Cz(Wire, Wire),
    Rotation(Word, Source),
}

/// Gates on so few qubits that each tile goes through all of them by itself.
#[derive(Clone, Debug)]
pub(super) struct Stage {
    pub(super) ops: Vec<Op>,
    /// How many of the first ops no derivative needs undone.
    pub(super) settled: usize,
    /// The way here from the stage before, if there is one.
    pub(super) entry: Option<Passage>,
}

/// The copies between the last frame of one stage and the first of the next.
#[derive(Clone, Debug)]
pub(super) struct Passage {
    pub(super) forwards: Relocation,
    pub(super) backwards: Relocation,
}

/// A patch, ready to run.
#[derive(Clone, Debug)]
pub(in crate::sim) struct Program {
    /// Whether the state is cut into tiles, with amplitudes in the lanes. If not, it is one tile,
    /// with rows in the lanes.
    pub(super) is_tiled: bool,
    pub(super) tile_qubits: usize,
    /// The qubits at the start, from the lowest bit of an address up.
    pub(super) order: Vec<usize>,
    pub(super) leading: Vec<Vec<Turn>>,
    pub(super) stages: Vec<Stage>,
    /// The terms, in the last frame.
    pub(super) terms: Vec<(f64, Word)>,
    pub(super) products: Vec<Factors<Word>>,
}

impl Program {
    /// A patch that is not narrow, or has more than `tile_qubits`, is tiled. They are at least 3.
    pub(in crate::sim) fn new(bound: &Bound, patch: &Patch, tile_qubits: usize) -> Self {
        let width = patch.qubits.len();
        let is_tiled = width > tile_qubits.min(NARROW_QUBITS);
        let tile_qubits = if is_tiled { tile_qubits.min(width - LANE_BITS) } else { width };
        let Fusion { leading, gates, .. } = Fusion::new(bound, patch, tile_qubits.max(2));

        let mut gates = VecDeque::from(gates);
        let mut order: Vec<usize> = (0..width).collect();
        let (mut first_order, mut stages) = (Vec::new(), Vec::new());
        let mut frame = Frame::new(&order, LANE_BITS);
        while stages.is_empty() || !gates.is_empty() {
            let (active, taken) = take_stage(&mut gates, tile_qubits);
            let mut entry = None;
            if is_tiled {
                order = arrange(&order, active);
                let last = std::mem::replace(&mut frame, Frame::new(&order, 0));
                entry = (!stages.is_empty()).then(|| Passage {
                    forwards: Relocation::new(&last, &frame),
                    backwards: Relocation::new(&frame, &last),
                });
            }
            if stages.is_empty() {
                first_order.clone_from(&order);
            }
            let ops = taken.into_iter().filter_map(|gate| place(gate, &mut frame)).collect();
            stages.push(Stage { ops, settled: 0, entry });
        }

        let term = |&term: &usize| {
            let (coefficient, word) = &bound.observable().terms()[term];
            (*coefficient, frame.word(&patch.localise(word)))
        };
        let terms = patch.terms.iter().map(term).collect();
        let products =
            patch.products.iter().map(|product| product.map(|word| frame.word(word))).collect();
        let mut program =
            Self { is_tiled, tile_qubits, order: first_order, leading, stages, terms, products };
        // The derivatives by open amplitudes are found at the very start.
        program.settle(bound, bound.open_columns().is_some() && !patch.register.is_empty());
        program
    }

    /// The amplitudes that one value and gradient take through an op, there and back. An op that is
    /// not undone counts for its share of that, and so does a term.
    pub(in crate::sim) fn updates(&self) -> f64 {
        let undone: usize = self.stages.iter().map(|stage| stage.ops.len() - stage.settled).sum();
        let settled: usize = self.stages.iter().map(|stage| stage.settled).sum();
        let factors: usize = self.products.iter().map(|product| product.sums.len()).sum();
        let forwards = 1 + settled + self.terms.len() + factors;
        (undone as f64 + FORWARD_SHARE * forwards as f64) * (1u64 << self.order.len()) as f64
    }

    /// Drops the probes that find no derivative, and marks the ops ahead of the first that does,
    /// unless the way back `undoes_all`.
    fn settle(&mut self, bound: &Bound, undoes_all: bool) {
        let trains =
            |angle| matches!(angle, Source::Step(step) if bound.steps()[step].is_trainable());
        let has_derivative = |op: &Op| match op {
            Op::Run(_, turns) => turns.iter().any(|turn| trains(turn.angle)),
            Op::Probe(_, qubit) => self.leading[*qubit].iter().any(|turn| trains(turn.angle)),
            Op::Cz(..) => false,
            Op::Rotation(_, angle) => trains(*angle),
        };
        let mut is_found = undoes_all;
        for stage in &mut self.stages {
            stage.ops.retain(|op| !matches!(op, Op::Probe(..)) || has_derivative(op));
            if !is_found {
                stage.settled = stage.ops.iter().take_while(|op| !has_derivative(op)).count();
                is_found = stage.settled < stage.ops.len();
            }
        }
    }
}

/// Takes from the front all gates that can run on at most `room` qubits, and names those qubits.
fn take_stage(gates: &mut VecDeque<Fused>, room: usize) -> (usize, Vec<Fused>) {
    let (mut active, mut blocked) = (0usize, 0usize);
    let (mut taken, mut deferred) = (Vec::new(), Vec::new());
    while let Some(gate) = gates.pop_front() {
        let qubits = gate.qubits();
        if qubits & blocked == 0 && (active | qubits).count_ones() as usize <= room {
            active |= qubits;
            taken.push(gate);
            continue;
        }
        blocked |= qubits;
        deferred.push(gate);
        if active.count_ones() as usize == room && active & !blocked == 0 {
            break;
        }
    }
    deferred.into_iter().rev().for_each(|gate| gates.push_front(gate));
    (active, taken)
}

/// Idle qubits in the lanes, then the `active` ones, and then the rest. Each kind keeps its
/// `previous` order, so that neighbours in memory stay close.
fn arrange(previous: &[usize], active: usize) -> Vec<usize> {
    let (active, idle): (Vec<usize>, Vec<usize>) =
        previous.iter().partition(|&qubit| active >> qubit & 1 == 1);
    [&idle[..LANE_BITS], &active, &idle[LANE_BITS..]].concat()
}

/// The op of a gate, or none if the frame can take the gate.
fn place(gate: Fused, frame: &mut Frame) -> Option<Op> {
    match gate {
        Fused::Run(qubit, turns) => return Some(Op::Run(frame.wire(qubit), turns)),
        Fused::Probe(qubit) => return Some(Op::Probe(frame.wire(qubit), qubit)),
        Fused::Cz([a, b]) => return Some(Op::Cz(frame.wire(a), frame.wire(b))),
        Fused::Rotation(axis, angle) => return Some(Op::Rotation(frame.word(&axis), angle)),
        Fused::Cx([control, target]) => frame.cx(control, target),
        Fused::Swap([a, b]) => frame.swap(a, b),
    }
    None
}
