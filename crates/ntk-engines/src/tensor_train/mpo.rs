//! The circuit as a matrix product operator (MPO) of small tensors: one *leg* for each rotation on
//! each of its wires.
//!
//! A rotation on several wires passes a *message* from leg to leg, along a *link*. For each word
//! of the pair, the message says whether it is being multiplied by the axis, and whether it has
//! anticommuted on an odd number of wires so far. The last leg checks that the two agree. For
//! equal words four messages remain, and fewer where the wires cannot hold every letter.

use pauli::{Letter, Phase};
use smallvec::{SmallVec, smallvec};

use super::pair::{Alphabet, Pair};
use crate::features::visible::expectation;
use crate::turns::{Angle, Errors, Event, Turn, Turns};

/// One way for a pair of letters to go back through a leg.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Move {
    pub(super) from: Pair,
    pub(super) to: Pair,
    /// The messages from the leg before and to the leg after. They are 0 where there is no link.
    pub(super) messages: [u8; 2],
    pub(super) negative: bool,
    /// Whether a trainable rotation splits the path here, which halves its weight and adds to its
    /// degree.
    pub(super) splits: bool,
    /// What noise leaves of its weight.
    pub(super) share: Share,
}

/// A factor, as its bits so that equal moves can be found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Share(u64);

impl Share {
    const ALL: Self = Self(1f64.to_bits());

    pub(super) fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Leg {
    pub(super) wire: usize,
    pub(super) moves: Vec<Move>,
    /// The number of messages that it can send to the next leg.
    pub(super) link: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Gate {
    pub(super) legs: SmallVec<[Leg; 2]>,
    /// That of its rotation, unless it is noise.
    pub(super) angle: Option<Angle>,
}

impl Gate {
    /// The two wires and the size of each link that carries more than one message.
    pub(super) fn links(&self) -> impl Iterator<Item = ([usize; 2], usize)> {
        let links = self.legs.windows(2).map(|legs| ([legs[0].wire, legs[1].wire], legs[0].link));
        links.filter(|(_, size)| *size > 1)
    }
}

/// The gates that matter, latest first, with the moves that can lead from the observable to a word
/// with an expectation.
#[derive(Debug)]
pub(super) struct Mpo {
    pub(super) gates: Vec<Gate>,
    /// The pairs of the observable that can come to that.
    pub(super) alphabets: Vec<Alphabet>,
}

impl Mpo {
    /// The MPO for an observable that holds the pairs of `alphabets`.
    pub(super) fn new(turns: &Turns, alphabets: &[Alphabet]) -> Self {
        let mut possible = alphabets.to_vec();
        let mut gates = Vec::new();
        for event in turns.events() {
            let mut gate = match event {
                Event::Turn(turn) => expand(turn, &possible),
                Event::Errors(errors) => shrink(errors, &possible),
            };
            prune(&mut gate);
            if !is_idle(&gate, &possible) {
                for leg in &gate.legs {
                    possible[leg.wire] = leg.moves.iter().map(|step| step.to).collect();
                }
                gates.push(gate);
            }
        }

        let visible = |(possible, state): (&Alphabet, _)| {
            let shows = |letter| (0..turns.rows).any(|row| expectation(state, letter, row) != 0.0);
            possible.iter().filter(|pair| pair.0.into_iter().all(shows)).collect()
        };
        let mut useful: Vec<Alphabet> = possible.iter().zip(&turns.states).map(visible).collect();
        for gate in gates.iter_mut().rev() {
            for leg in &mut gate.legs {
                leg.moves.retain(|step| useful[leg.wire].contains(step.to));
            }
            prune(gate);
            for leg in &gate.legs {
                useful[leg.wire] = leg.moves.iter().map(|step| step.from).collect();
            }
        }
        Self { gates, alphabets: useful }
    }
}

/// What one leg tells the next about one of the two words.
#[derive(Clone, Copy)]
struct Report {
    multiplied: bool,
    odd: bool,
}

fn pack(reports: [Report; 2]) -> u8 {
    reports
        .iter()
        .fold(0, |bits, word| 4 * bits + 2 * u8::from(word.odd) + u8::from(word.multiplied))
}

fn unpack(bits: u8) -> [Report; 2] {
    [bits >> 2, bits].map(|bits| Report { multiplied: bits & 1 != 0, odd: bits & 2 != 0 })
}

/// All moves of a rotation from the `possible` letters.
fn expand(turn: &Turn, possible: &[Alphabet]) -> Gate {
    let guess = |multiplied: [bool; 2]| {
        pack(multiplied.map(|multiplied| Report { multiplied, odd: false }))
    };
    let mut messages =
        [[false, false], [false, true], [true, false], [true, true]].map(guess).to_vec();
    let mut legs = SmallVec::new();
    for (place, (wire, axis)) in turn.axis.iter().enumerate() {
        let mut moves = Vec::new();
        for from in possible[wire].iter() {
            for &message in &messages {
                let (mut reports, mut to, mut negative) = (unpack(message), from, false);
                for (report, letter) in reports.iter_mut().zip(&mut to.0) {
                    negative ^= pass(report, axis, letter);
                }
                let received = if place == 0 { 0 } else { message };
                let step = Move {
                    from,
                    to,
                    messages: [received, pack(reports)],
                    negative,
                    splits: false,
                    share: Share::ALL,
                };
                let is_last = place + 1 == turn.axis.weight();
                moves.extend(if is_last { close(step, reports, turn.angle) } else { Some(step) });
            }
        }
        messages = moves.iter().map(|step| step.messages[1]).collect();
        messages.sort_unstable();
        messages.dedup();
        legs.push(Leg { wire, moves, link: 0 });
    }
    Gate { legs, angle: Some(turn.angle) }
}

/// All moves of noise. On two wires, the first tells the second what kind of pair it holds. Pairs
/// are of one kind if they give the same factors, so depolarizing noise has few.
fn shrink(errors: &Errors, possible: &[Alphabet]) -> Gate {
    let factor = |pairs: &[Pair]| {
        let of_word = |word: usize| errors.scale(pairs.iter().map(|pair| pair.0[word]));
        of_word(0) * of_word(1)
    };
    let stay = |pair, messages, factor: f64| {
        let share = Share(factor.to_bits());
        let step = Move { from: pair, to: pair, messages, negative: false, splits: false, share };
        (factor != 0.0).then_some(step)
    };
    let leg = |wire, moves| Leg { wire, moves, link: 0 };
    let (first, pairs) = (errors.wires[0], possible[errors.wires[0]].iter());
    let Some(&second) = errors.wires.get(1) else {
        let moves = pairs.filter_map(|pair| stay(pair, [0, 0], factor(&[pair])));
        return Gate { legs: smallvec![leg(first, moves.collect())], angle: None };
    };
    let (mut kinds, mut sending, mut receiving) = (Vec::new(), Vec::new(), Vec::new());
    for pair in pairs {
        let factors = Vec::from_iter(possible[second].iter().map(|other| factor(&[pair, other])));
        let kind = kinds.iter().position(|known| *known == factors).unwrap_or(kinds.len());
        sending.extend(stay(pair, [0, kind as u8], 1.0));
        if kind == kinds.len() {
            let others = possible[second].iter().zip(&factors);
            receiving
                .extend(others.filter_map(|(other, &factor)| stay(other, [kind as u8, 0], factor)));
            kinds.push(factors);
        }
    }
    Gate { legs: smallvec![leg(first, sending), leg(second, receiving)], angle: None }
}

/// Takes one letter past the axis, and says whether its sign changes. A factor of i waits in
/// `report.odd` for the next one.
fn pass(report: &mut Report, axis: Letter, letter: &mut Letter) -> bool {
    let (phase, product) = axis.times(*letter);
    let clashes = phase != Phase::ONE;
    let negative = report.multiplied && clashes && (phase != Phase::I) != report.odd;
    report.odd ^= clashes;
    if report.multiplied {
        *letter = product;
    }
    negative
}

/// Finishes a move of the last leg by Lemma 2, if the rotation allows it.
fn close(step: Move, reports: [Report; 2], angle: Angle) -> Option<Move> {
    let [first, second] = reports;
    let step = Move { messages: [step.messages[0], 0], ..step };
    match angle {
        Angle::Quarters(quarters) => {
            let allowed =
                reports.iter().all(|word| word.multiplied == (word.odd && quarters % 2 == 1));
            // A word that anticommutes gets i·i, −1 or −i·i from one, two or three quarters.
            let negative = step.negative ^ (quarters != 3 && first.odd != second.odd);
            allowed.then_some(Move { negative, ..step })
        }
        // cos θ, sin θ and their product average to zero, and their squares to a half.
        Angle::Uniform { .. } => {
            let alike = first.odd == second.odd && first.multiplied == second.multiplied;
            (alike && (first.odd || !first.multiplied))
                .then_some(Move { splits: first.odd, ..step })
        }
    }
}

/// Drops the moves whose messages no neighbour sends or takes, and numbers the others from 0.
fn prune(gate: &mut Gate) {
    let sent = |leg: &Leg, side: usize| {
        leg.moves.iter().fold(0u16, |set, step| set | 1 << step.messages[side])
    };
    let keep = |leg: &mut Leg, side: usize, set: u16| {
        leg.moves.retain(|step| set >> step.messages[side] & 1 == 1)
    };
    let legs = &mut gate.legs;
    for after in 1..legs.len() {
        let set = sent(&legs[after - 1], 1);
        keep(&mut legs[after], 0, set);
    }
    for after in (1..legs.len()).rev() {
        let set = sent(&legs[after], 0);
        keep(&mut legs[after - 1], 1, set);
        legs[after - 1].link = set.count_ones().max(1) as usize;
        let renumber =
            |message: &mut u8| *message = (set & ((1 << *message) - 1)).count_ones() as u8;
        legs[after - 1].moves.iter_mut().for_each(|step| renumber(&mut step.messages[1]));
        legs[after].moves.iter_mut().for_each(|step| renumber(&mut step.messages[0]));
    }
}

/// Whether a gate leaves every possible pair of words as it is.
fn is_idle(gate: &Gate, possible: &[Alphabet]) -> bool {
    gate.links().next().is_none()
        && gate.legs.iter().all(|leg| {
            leg.moves.len() == possible[leg.wire].len()
                && leg.moves.iter().all(|step| {
                    step.from == step.to
                        && !step.negative
                        && !step.splits
                        && step.share == Share::ALL
                })
        })
}
