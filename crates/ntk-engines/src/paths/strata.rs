//! Stratification by support: the paths that never leave a [support](super::support) of a few
//! qubits around their term.
//!
//! A long word is seldom seen, so these *inner* paths make up most of the kernel. A dense table
//! sums them exactly, and the sampler counts only the paths that have left. The two parts add up to
//! the same mean, with the variance of the smaller one.

use pauli::{Letter, PauliWord};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::program::{Operation, Program};
use super::support::{Support, nearest};
use super::table::Endings;
use crate::dense_table::{DenseTable, Pairing, Weights};
use crate::features::feature::Key;
use crate::features::visible::{Visible, axis, sole};

/// The qubits of a support. The table of the widest fits in the second-level cache.
const WIDTHS: std::ops::RangeInclusive<usize> = 3..=8;

/// The words that all tables may take through a gate, about a fifth of a second's worth, and those
/// that each operation of a program earns them on top: what a default run spends on it.
const FREE_WORK: usize = 400_000_000;
const WORK_AN_OPERATION: usize = 3000;

/// Inner paths may end in so many different words: those of one group, and those of all.
const ENDINGS_A_GROUP: usize = 1 << 10;
const ENDINGS: usize = 1 << 20;

/// A group whose inner paths are seen with less than this probability gets no support. They are then
/// a small part of it, and if no sampled path is seen they must not pass for the whole.
const LEAST_SHARE: f64 = 1e-3;

/// For each group its support, if it has one, and the sums of its inner paths.
#[derive(Debug)]
pub(super) struct Strata {
    pub(super) supports: Vec<Option<Support>>,
    pub(super) endings: Vec<Endings>,
}

/// What a program does within a support. Equal ones are solved once.
#[derive(PartialEq, Eq, Hash)]
struct Inner {
    /// The letters that each qubit shows.
    visible: Vec<Visible>,
    start: usize,
    changes: Vec<Change>,
}

/// One pass over a [`DenseTable`].
#[derive(PartialEq, Eq, Hash)]
enum Change {
    Split(Pairing, u64),
    Exchange(Pairing),
    Remove(usize),
}

/// A support with its program, and the first bit that each of its qubits has in a key.
struct Part {
    support: Support,
    inner: Inner,
    key_bits: Vec<usize>,
}

impl Strata {
    /// The sums within the widest supports that cost little beside the sampling. They depend on the
    /// programs alone, so that all shards of a run agree on them.
    pub(super) fn new(programs: &[Program]) -> Self {
        let endings = ENDINGS_A_GROUP.min(ENDINGS / programs.len().max(1));
        let choices: Vec<_> = programs.par_iter().map(|program| widest(program, endings)).collect();
        let operations: usize = programs.iter().map(|program| program.operations.len()).sum();
        for width in WIDTHS.rev() {
            let part = |(program, qubits): (&Program, &Vec<usize>)| {
                let qubits = &qubits[..width.min(qubits.len())];
                let is_useful = qubits.len() >= program.start.weight().max(*WIDTHS.start());
                is_useful.then(|| Part::new(program, Support::new(qubits)))
            };
            let parts: Vec<_> = programs.par_iter().zip(&choices).map(part).collect();
            let mut solved: FxHashMap<&Inner, Vec<(usize, Weights)>> =
                parts.iter().flatten().map(|part| (&part.inner, Vec::new())).collect();
            let work: usize = solved.keys().map(|inner| inner.work()).sum();
            if work > FREE_WORK + WORK_AN_OPERATION * operations {
                continue;
            }
            solved.par_iter_mut().for_each(|(inner, words)| *words = inner.solve());
            let finish = |(part, program): (&Option<Part>, &Program)| {
                let part = part.as_ref()?;
                let words = &solved[&part.inner];
                let share: f64 = words.iter().map(|(_, weights)| weights.share).sum();
                let ending = |&(word, weights)| (part.key(word, program.key_bits), weights);
                (share >= LEAST_SHARE)
                    .then(|| (Some(part.support.clone()), words.iter().map(ending).collect()))
            };
            let (supports, endings) =
                parts.iter().zip(programs).map(|both| finish(both).unwrap_or_default()).unzip();
            return Self { supports, endings };
        }
        // With no supports, every path is sampled.
        Self { supports: vec![None; programs.len()], endings: vec![Vec::new(); programs.len()] }
    }
}

/// The qubits of the widest support of a program, nearest first, in which no more than so many
/// `endings` can be seen. It takes at most half of the cone, since `exact` is there for the whole.
fn widest(program: &Program, endings: usize) -> Vec<usize> {
    let mut letters = vec![1; program.qubits];
    for operation in &program.operations {
        match operation {
            Operation::Noise(_) => return Vec::new(),
            Operation::Finish { qubit, visible } => {
                letters[*qubit] += visible.iter().filter(|&&is_visible| is_visible).count();
            }
            _ => {}
        }
    }
    let (mut qubits, mut words) = (nearest(program, (program.qubits / 2).min(*WIDTHS.end())), 1);
    qubits.retain(|&qubit| {
        words *= letters[qubit];
        words <= endings
    });
    qubits
}

/// The place of a letter in a table. Each qubit has its X bit, and above that its Z bit.
fn bits(place: usize, letter: Letter) -> usize {
    usize::from(letter.code()) << (2 * place)
}

fn letter(word: usize, place: usize) -> Letter {
    Letter::from_code((word >> (2 * place)) as u8)
}

/// The pairing by an axis, unless it leaves the support.
fn pairing(support: &Support, axis: &PauliWord) -> Option<Pairing> {
    axis.iter().try_fold(Pairing { test: 0, flip: 0 }, |Pairing { test, flip }, (qubit, letter)| {
        let (place, crossed) =
            (support.place(qubit)?, Letter::from_bits(letter.has_z(), letter.has_x()));
        Some(Pairing { test: test | bits(place, crossed), flip: flip | bits(place, letter) })
    })
}

impl Part {
    fn new(program: &Program, support: Support) -> Self {
        let (mut visible, mut key_bits) =
            (vec![[false; 3]; support.width()], vec![0; support.width()]);
        let (mut changes, mut written) = (Vec::new(), 0);
        let by = |axis: &PauliWord| pairing(&support, axis).filter(|pairing| pairing.flip != 0);
        for operation in &program.operations {
            let fence = support.fence(operation).and_then(|fence| by(&fence));
            changes.extend(fence.map(|fence| Change::Remove(fence.test)));
            match *operation {
                Operation::Cx { control, target } => {
                    if let (Some(control), Some(target)) =
                        (support.place(control), support.place(target))
                    {
                        let carry = |letter, from, to| {
                            Change::Exchange(Pairing {
                                test: bits(from, letter),
                                flip: bits(to, letter),
                            })
                        };
                        changes.extend([
                            carry(Letter::X, control, target),
                            carry(Letter::Z, target, control),
                        ]);
                    }
                }
                Operation::Turn(ref axis) => changes.extend(by(axis).map(Change::Exchange)),
                Operation::Rotation { ref axis, weight } => {
                    changes.extend(by(axis).map(|pairing| Change::Split(pairing, weight)));
                }
                Operation::Flip(_) => written += 1,
                Operation::Noise(_) => unreachable!("a program with noise has no support"),
                Operation::Finish { qubit, visible: shown } => {
                    if let Some(place) = support.place(qubit) {
                        (visible[place], key_bits[place]) = (shown, written);
                    }
                    written += if sole(shown).is_some() { 1 } else { 2 };
                }
            }
        }
        let start = by(&program.start).map_or(0, |start| start.flip);
        Self { support, inner: Inner { visible, start, changes }, key_bits }
    }

    /// The key, of so many `length` bits, that [`Operation::Finish`] gives a visible word.
    fn key(&self, word: usize, length: usize) -> Key {
        let mut key = Key::from_elem(0, length.div_ceil(64));
        let mut set = |bit: usize, is_set: bool| key[bit / 64] |= u64::from(is_set) << (bit % 64);
        for (place, (&visible, &bit)) in self.inner.visible.iter().zip(&self.key_bits).enumerate() {
            let letter = letter(word, place);
            if sole(visible).is_some() {
                set(bit, letter != Letter::I);
            } else {
                set(bit, letter.has_x());
                set(bit + 1, letter.has_z());
            }
        }
        key
    }
}

impl Inner {
    fn work(&self) -> usize {
        self.changes.len() << (2 * self.visible.len())
    }

    /// The visible words in which inner paths end.
    fn solve(&self) -> Vec<(usize, Weights)> {
        let mut table = DenseTable::new(self.visible.len(), [(self.start, 1.0)]);
        for change in &self.changes {
            match *change {
                Change::Split(pairing, weight) => table.split(pairing, weight as f64),
                Change::Exchange(pairing) => table.exchange(pairing),
                Change::Remove(test) => table.remove(test),
            }
        }
        let is_seen = |&(word, weights): &(usize, Weights)| {
            let shows = |(place, visible): (usize, &Visible)| match letter(word, place) {
                Letter::I => true,
                other => visible[axis(other)],
            };
            weights.share > 0.0 && self.visible.iter().enumerate().all(shows)
        };
        table.0.into_iter().enumerate().filter(is_seen).collect()
    }
}
