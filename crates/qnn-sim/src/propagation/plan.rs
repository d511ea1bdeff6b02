//! The ways through a circuit, as lists of actions on packed words.
//!
//! - *Finishing qubits* takes whole gates, and replaces a wire by its expectation as soon as it has
//!   no gate left. The words hold a letter for each wire that is awake.
//! - *Cutting gates* takes one whole wire after the other. A joint to a wire that is still to come
//!   leaves a *bond* of four values, which has a slot in the words as a wire has.
//! - *Absorbing Cliffords* finishes qubits too, but in a [frame](super::frame) that has only rotations.
//!
//! For a rotation about G, a word P becomes P, or cos·P + sin·iGP if the two anticommute. Its bond
//! has the Z bit if the word is the one that is multiplied by G. The X bit says whether the letters so
//! far anticommute with G, and so whether that product has gathered a factor i.

use std::collections::BTreeSet;
use std::sync::Arc;

use pauli::Letter;
use pauli::packed::{Axis, PairTable, SlotLetter};
use qnn_circuit::Bound;
use rustc_hash::FxHashMap;

use super::automaton::{Automaton, Rule};
use super::frame::Frame;
use super::map::{Entry, Factor, Map};
use super::numbers::{Number, Numbers};
use super::order;
use super::terms::Terms;
use super::wiring::{Cliffords, Joint, JointKind, Leg, Wiring};

/// How an exact tape is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// Whole gates, in an order that finishes qubits early. It suits ladders, rings and trees.
    FinishingQubits,
    /// One qubit after the other, with a bond for each gate that is cut. It suits brickwork.
    CuttingGates,
    /// The rotations alone, once the observable has absorbed all Clifford gates. It suits rotations
    /// about one axis between rings of CX. It takes no noise and no long projectors.
    AbsorbingCliffords,
}

/// The place of a [`Map`] in its plan.
pub(super) type MapId = u32;

/// The map that adds two coefficients.
pub(super) const SUM: MapId = 0;

/// What happens to all words.
#[derive(Clone, Debug)]
pub(super) enum Action {
    /// The terms put their letters on the slot of a wire. A map [adds](Map::adding) each rule's scale.
    Wake { slot: u32, rules: Vec<(Rule, MapId)> },
    /// A map acts on the letters of a slot.
    Mix { slot: u32, map: MapId },
    /// Each word becomes one other.
    Rename { slots: [u32; 2], table: Arc<PairTable> },
    /// A rotation about several letters, of which the `pivot` is one. Its map turns X and Y.
    Rotate { axis: Axis, pivot: SlotLetter, map: MapId },
    /// Each word is scaled by the map that its letters on these slots choose.
    Scale { slots: Vec<u32>, maps: Vec<MapId> },
    /// A bond opens: each word gets a negative copy with Z on this slot.
    Fork { slot: u32 },
}

#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub(super) strategy: Strategy,
    pub(super) bound: Arc<Bound>,
    pub(super) terms: Arc<Terms>,
    pub(super) numbers: Numbers,
    pub(super) maps: Vec<Map>,
    /// Whether each of them differs from row to row.
    pub(super) maps_by_row: Vec<bool>,
    pub(super) actions: Vec<Action>,
    /// The wires that some term or gate acts on.
    pub(super) wires: usize,
    /// The most slots that are in use at once.
    pub(super) slots: usize,
    /// The number of factors in each [`Tail`](super::automaton::Tail).
    pub(super) tail_lengths: Vec<u32>,
    /// The value is the constant of the terms, plus this times what the actions give.
    pub(super) unit: f64,
}

impl Plan {
    /// The plans of one strategy, the most promising first. Each is made when it is asked for. Only
    /// [`AbsorbingCliffords`](Strategy::AbsorbingCliffords) may have none, and it takes the whole observable.
    pub(super) fn all(
        bound: &Arc<Bound>,
        terms: &Arc<Terms>,
        strategy: Strategy,
    ) -> impl Iterator<Item = Self> {
        let mut numbers = Numbers::new();
        let mut with =
            |cliffords| (Wiring::new(bound, terms, cliffords, &mut numbers), Arc::clone(terms));
        let wired = match strategy {
            Strategy::FinishingQubits => Some(with(Cliffords::Whole)),
            Strategy::CuttingGates => Some(with(Cliffords::AsTurns)),
            Strategy::AbsorbingCliffords => Frame::of(bound)
                .map(|frame| (Wiring::in_frame(bound, &frame, &mut numbers), frame.terms.into())),
        };
        let plans = wired.map(|(wiring, terms)| {
            let orders = if strategy == Strategy::CuttingGates {
                let line = order::line(&wiring);
                vec![line.clone(), line.into_iter().rev().collect()]
            } else {
                order::finishing(&wiring)
            };
            orders.into_iter().map(move |order| {
                let mut builder = Builder::new(bound, &terms, strategy, &wiring, numbers.clone());
                if strategy == Strategy::CuttingGates {
                    builder.take_wires(&order);
                } else {
                    builder.take_joints(&order, Finishing::AtOnce);
                }
                builder.finish()
            })
        });
        plans.into_iter().flatten()
    }

    /// The same with each map in pieces that have no more than one trainable rotation.
    pub(super) fn with_one_rotation_a_map(&self) -> Self {
        let mut plan = Self { actions: Vec::new(), ..self.clone() };
        for action in &self.actions {
            let &Action::Mix { slot, map } = action else {
                plan.actions.push(action.clone());
                continue;
            };
            for piece in self.maps[map as usize].pieces() {
                let map = plan.add(piece);
                plan.actions.push(Action::Mix { slot, map });
            }
        }
        plan
    }

    fn add(&mut self, map: Map) -> MapId {
        self.maps_by_row.push(map.numbers().any(|number| self.numbers.depends_on_row(number)));
        self.maps.push(map);
        self.maps.len() as MapId - 1
    }

    /// On few wires, the plan that keeps all awake until only the product state is left. It holds
    /// the most words, but all that comes before the data is then one [head](super::tape::Head).
    pub(super) fn finishing_last(bound: &Arc<Bound>, terms: &Arc<Terms>) -> Option<Self> {
        /// Each further wire makes what is left for each row four times as dear.
        const MOST_WIRES: usize = 5;

        if bound.qubits() > MOST_WIRES {
            return None;
        }
        let mut numbers = Numbers::new();
        let wiring = Wiring::new(bound, terms, Cliffords::Whole, &mut numbers);
        let mut builder = Builder::new(bound, terms, Strategy::FinishingQubits, &wiring, numbers);
        builder.take_joints(&Vec::from_iter(0..wiring.joints.len()), Finishing::Last);
        Some(builder.finish())
    }
}

/// When a wire meets the product state.
#[derive(Clone, Copy, PartialEq)]
enum Finishing {
    /// After its own last joint.
    AtOnce,
    /// After all joints and all other gates.
    Last,
}

struct Builder<'a> {
    plan: Plan,
    wiring: &'a Wiring,
    /// The slot of each wire that has woken, and those wires in their order.
    slots: Vec<Option<u32>>,
    waking: Vec<usize>,
    free: BTreeSet<u32>,
    /// The map that adds each number.
    adding: FxHashMap<usize, MapId>,
}

impl<'a> Builder<'a> {
    /// The wires without joints come first: if they choose an output, its words can then merge.
    fn new(
        bound: &Arc<Bound>,
        terms: &Arc<Terms>,
        strategy: Strategy,
        wiring: &'a Wiring,
        numbers: Numbers,
    ) -> Self {
        let plan = Plan {
            strategy,
            bound: Arc::clone(bound),
            terms: Arc::clone(terms),
            numbers,
            maps: Vec::new(),
            maps_by_row: Vec::new(),
            actions: Vec::new(),
            wires: wiring.used.len(),
            slots: 0,
            tail_lengths: Vec::new(),

            unit: 1.0,
        };
        let mut builder = Self {
            plan,
            wiring,
            slots: vec![None; wiring.wires.len()],
            waking: Vec::new(),
            free: BTreeSet::new(),
            adding: FxHashMap::default(),
        };
        let sum = builder.map_adding(Number::ONE);
        assert_eq!(sum, SUM);
        for &wire in wiring.used.iter().filter(|&&wire| wiring.wires[wire].stretches.is_empty()) {
            builder.finish_wire(wire);
        }
        builder
    }

    /// Takes whole joints in this order.
    fn take_joints(&mut self, order: &[usize], finishing: Finishing) {
        let Wiring { wires, joints, .. } = self.wiring;
        let mut runs_taken = vec![0; wires.len()];
        let mut joints_left = self.wiring.joints_by_wire();
        let (mut tables, mut postponed) = (FxHashMap::default(), Vec::new());
        for Joint { legs, kind } in order.iter().map(|&joint| &joints[joint]) {
            let mut slots = Vec::new();
            for &Leg { wire, stretch, .. } in legs {
                let slot = self.slot_of(wire);
                if std::mem::replace(&mut runs_taken[wire], stretch + 1) == stretch {
                    self.run(slot, &wires[wire].stretches[stretch].run);
                }
                slots.push(slot);
            }
            match kind {
                JointKind::Clifford(gate) => {
                    let table = tables.entry(gate).or_insert_with(|| Arc::new(gate.preimages()));
                    self.rename([slots[0], slots[1]], table);
                }
                JointKind::Rotation(angle) => {
                    let letters = legs.iter().filter_map(|leg| leg.letter).zip(slots);
                    let letters =
                        letters.map(|(letter, slot)| SlotLetter::new(slot as usize, letter));
                    let letters = Vec::from_iter(letters);
                    let map = self.plan.add(Map::new(vec![Factor::Turn(Letter::Z, angle.clone())]));
                    let (pivot, axis) = (letters[0], Axis::new(letters));
                    self.plan.actions.push(Action::Rotate { axis, pivot, map });
                }
                JointKind::Errors(scales) => self.scale(slots, scales),
            }
            for &Leg { wire, .. } in legs {
                joints_left[wire] -= 1;
                match finishing {
                    _ if joints_left[wire] > 0 => {}
                    Finishing::AtOnce => self.finish_wire(wire),
                    Finishing::Last => {
                        let (slot, run) = (self.slot_of(wire), &wires[wire].last_run);
                        let (gates, state) = run.split_at(run.len() - 1);
                        self.run(slot, gates);
                        postponed.push((slot, state));
                    }
                }
            }
        }
        postponed.into_iter().for_each(|(slot, state)| self.release(slot, state));
    }

    /// Takes whole wires in this order.
    fn take_wires(&mut self, line: &[usize]) {
        let Wiring { wires, joints, .. } = self.wiring;
        let links = Letter::ALL.map(|letter| Arc::new(link(letter)));
        let copy = Arc::new(PairTable::new(|[letter, bond]| (1.0, [letter, letter.times(bond).1])));
        // For each joint, the legs that have been met, each with its bond.
        let mut met: Vec<Vec<(usize, u32)>> = vec![Vec::new(); joints.len()];
        for &wire in line {
            let slot = self.slot_of(wire);
            for stretch in &wires[wire].stretches {
                self.run(slot, &stretch.run);
                let mut order = stretch.joints.clone();
                // Bonds close before others open.
                order.sort_by_key(|&joint| joints[joint].legs.len() - met[joint].len());
                for joint in order {
                    let (Joint { legs, kind }, met) = (&joints[joint], &mut met[joint]);
                    let leg =
                        legs.iter().position(|leg| leg.wire == wire).expect("it is on the wire");
                    let is_last = met.len() + 1 == legs.len();
                    match (kind, legs[leg].letter) {
                        (JointKind::Rotation(angle), Some(letter)) => {
                            let bond = met.first().map_or_else(|| self.fork(), |&(_, bond)| bond);
                            met.push((leg, bond));
                            self.rename([slot, bond], &links[letter as usize]);
                            if is_last {
                                let cos_and_sin = [Number::ONE, Number::ZERO, Number::ZERO];
                                let turn = Factor::Turn(Letter::Z, angle.clone());
                                self.release(bond, &[turn, Factor::Expectation(cos_and_sin)]);
                            }
                        }
                        // Errors need all their letters at once, so each leg leaves a copy of its own.
                        (JointKind::Errors(scales), _) if is_last => {
                            let mut slots = vec![slot; legs.len()];
                            met.iter().for_each(|&(leg, bond)| slots[leg] = bond);
                            self.scale(slots, scales);
                            for &(_, bond) in met.iter() {
                                self.release(bond, &[Factor::Expectation([Number::ONE; 3])]);
                            }
                        }
                        (JointKind::Errors(_), _) => {
                            let bond = self.free_slot();
                            met.push((leg, bond));
                            self.rename([slot, bond], &copy);
                        }
                        (JointKind::Clifford(_) | JointKind::Rotation(_), _) => {
                            unreachable!("gates that are to be cut are rotations about letters")
                        }
                    }
                }
            }
            self.finish_wire(wire);
        }
    }

    fn free_slot(&mut self) -> u32 {
        self.free.pop_first().unwrap_or_else(|| {
            self.plan.slots += 1;
            self.plan.slots as u32 - 1
        })
    }

    fn fork(&mut self) -> u32 {
        let slot = self.free_slot();
        self.plan.actions.push(Action::Fork { slot });
        slot
    }

    /// Wakes the wire if need be. Its rules are known only once all wires have woken.
    fn slot_of(&mut self, wire: usize) -> u32 {
        self.slots[wire].unwrap_or_else(|| {
            let slot = self.free_slot();
            self.slots[wire] = Some(slot);
            self.waking.push(wire);
            self.plan.actions.push(Action::Wake { slot, rules: Vec::new() });
            slot
        })
    }

    fn finish_wire(&mut self, wire: usize) {
        let slot = self.slot_of(wire);
        self.release(slot, &self.wiring.wires[wire].last_run);
    }

    /// Takes a run that leaves only I on a slot, which is then free.
    fn release(&mut self, slot: u32, run: &[Factor]) {
        self.run(slot, run);
        self.free.insert(slot);
    }

    fn run(&mut self, slot: u32, run: &[Factor]) {
        if run.is_empty() {
            return;
        }
        let map = Map::new(run.to_vec());
        match as_renaming(&map) {
            Some(table) => self.rename([slot; 2], &Arc::new(table)),
            None => {
                let map = self.plan.add(map);
                self.plan.actions.push(Action::Mix { slot, map });
            }
        }
    }

    fn rename(&mut self, slots: [u32; 2], table: &Arc<PairTable>) {
        self.plan.actions.push(Action::Rename { slots, table: Arc::clone(table) });
    }

    fn scale(&mut self, slots: Vec<u32>, scales: &[Number]) {
        let maps = scales.iter().map(|&scale| self.map_adding(scale)).collect();
        self.plan.actions.push(Action::Scale { slots, maps });
    }

    fn map_adding(&mut self, number: Number) -> MapId {
        let known = self.adding.get(&number.0).copied();
        let map = known.unwrap_or_else(|| self.plan.add(Map::adding(number)));
        self.adding.insert(number.0, map);
        map
    }

    fn finish(mut self) -> Plan {
        let Automaton { rules, lengths, unit } =
            Automaton::new(&self.plan.terms, self.slots.len(), &self.waking);
        let (mut actions, mut of_each_wire) =
            (std::mem::take(&mut self.plan.actions), rules.into_iter());
        for action in &mut actions {
            if let Action::Wake { rules, .. } = action {
                rules.extend(of_each_wire.next().into_iter().flatten().map(|rule| {
                    let scale = self.plan.numbers.constant(rule.scale);
                    (rule, self.map_adding(scale))
                }));
            }
        }
        Plan { actions, tail_lengths: lengths, unit, ..self.plan }
    }
}

/// What one leg of a cut rotation, with the letter `axis`, makes of a wire's letter and of the bond.
fn link(axis: Letter) -> PairTable {
    PairTable::new(|[letter, bond]| {
        let (is_multiplied, was_odd) = (bond.has_z(), bond.has_x());
        let clashes = !axis.commutes_with(letter);
        let bond = Letter::from_bits(was_odd != clashes, is_multiplied);
        if !is_multiplied {
            return (1.0, [letter, bond]);
        }
        // The bond keeps one factor i, and the rest of the phase is a sign.
        let (phase, product) = axis.times(letter);
        let gathered = phase * pauli::Phase::power(was_odd.into());
        let sign = gathered * pauli::Phase::power(3 * usize::from(bond.has_x()));
        (sign.re(), [product, bond])
    })
}

/// The table of a map that only exchanges letters and signs, as Clifford gates do.
fn as_renaming(map: &Map) -> Option<PairTable> {
    let mut images = [(1.0, Letter::I); 4];
    for (out, &sources) in map.sources.iter().enumerate() {
        let from = (sources.count_ones() == 1).then(|| sources.trailing_zeros() as usize)?;
        let Entry::Unit { is_negative } = map.pattern[out][from] else { return None };
        images[from] = (if is_negative { -1.0 } else { 1.0 }, Letter::from_code(out as u8));
    }
    Some(PairTable::new(|[letter, other]| {
        let (sign, image) = images[usize::from(letter.code())];
        (sign, [image, other])
    }))
}
