//! All paths at once: a table from each word to its probability and its mean degree.

use std::hash::BuildHasher;
use std::sync::Arc;

use pauli::{Letter, PauliWord};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::evaluator::Evaluator;
use super::expansion::{Expansion, Moments};
use super::feature::Key;
use super::program::{Operation, Program, sole};
use super::{Paths, axis};
use crate::progress::Monitor;
use crate::{Error, Method};

/// This many tables are built side by side, whatever the number of threads, so that the same
/// circuits fit the budget on every machine.
const SIDE_BY_SIDE: usize = 4;

/// A turn looks each entry up in an index, which costs as much as this many plain operations.
const LOOKUP_WORK: f64 = 8.0;

/// What the exact method may spend.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    /// Operations on entries of a table, each about ten nanoseconds.
    pub(crate) work: f64,
    pub(crate) features: f64,
    pub(crate) bytes: u64,
}

/// Keys, each with its probability and then its weighted degrees.
type Solved = Vec<(Key, Vec<f64>)>;

impl Paths {
    pub(crate) fn exact(&self, budget: Budget, monitor: &Monitor) -> Result<Expansion, Error> {
        let moments = |(key, weights): &(Key, Vec<f64>)| {
            (key.clone(), Moments { share: weights[0], degree: weights[1], ..Moments::default() })
        };
        let solved = self.solve(budget, false, monitor)?;
        let tables = solved.iter().map(|table| table.iter().map(moments).collect()).collect();
        Ok(Expansion::new(self.readout.clone(), tables, None))
    }

    /// E[(∂f)²] for each parameter, averaged over the rows.
    pub(crate) fn gradient_variance(
        &self,
        parameters: usize,
        budget: Budget,
        monitor: &Monitor,
    ) -> Result<Vec<f64>, Error> {
        let (solved, rows) = (self.solve(budget, true, monitor)?, self.readout.rows);
        let part = |group: usize| {
            let mut sums = vec![0.0; self.parameters[group].len()];
            let mut evaluator = Evaluator::new(&self.readout.sites, 0..rows);
            for entries in solved[group].chunks(((1 << 20) / rows).max(1)) {
                let keys = entries.iter().map(|(key, _)| &key[..]);
                let values = evaluator.keys(&self.readout.groups[group], keys);
                for (column, (_, weights)) in values.col_iter().zip(entries) {
                    let square =
                        column.iter().map(|value| value * value).sum::<f64>() / rows as f64;
                    sums.iter_mut()
                        .zip(&weights[1..])
                        .for_each(|(sum, weight)| *sum += square * weight);
                }
            }
            sums
        };
        let parts: Vec<_> = (0..solved.len()).into_par_iter().map(part).collect();
        let mut variances = vec![0.0; parameters];
        for (&parameter, part) in self.parameters.iter().flatten().zip(parts.iter().flatten()) {
            variances[parameter] += part;
        }
        Ok(variances)
    }

    /// The table of each group. Equal programs are solved once.
    fn solve(
        &self,
        budget: Budget,
        by_turn: bool,
        monitor: &Monitor,
    ) -> Result<Vec<Arc<Solved>>, Error> {
        let mut uses: FxHashMap<&Program, usize> = FxHashMap::default();
        let mut distinct = Vec::new();
        for program in &self.programs {
            *uses.entry(program).or_insert_with(|| {
                distinct.push(program);
                0
            }) += 1;
        }
        // The longest is the likeliest to break the budget, and that should show early.
        distinct.sort_by_key(|program| std::cmp::Reverse(program.operations.len()));

        let (mut left, mut solved) = (budget, FxHashMap::default());
        let mut bytes = 0;
        for wave in distinct.chunks(SIDE_BY_SIDE) {
            let report =
                || monitor.report(Method::Exact, solved.len() as u64, distinct.len() as u64, None);
            let (work, room) = (left.work / wave.len() as f64, budget.bytes / SIDE_BY_SIDE as u64);
            let share = Budget { work, bytes: room, ..left };
            let tables =
                wave.par_iter().map(|program| Table::solve(program, by_turn, share, &report));
            for (program, result) in wave.iter().zip(tables.collect::<Vec<_>>()) {
                let (table, work) = result?;
                let features = table.len() * uses[program];
                (left.work, left.features) = (left.work - work, left.features - features as f64);
                bytes += features as u64 * (200 + program.key_bits as u64 / 4);
                if left.work < 0.0 || left.features < 0.0 || bytes > budget.bytes {
                    return Err(Error::ExactBudget { bytes: budget.bytes });
                }
                solved.insert(*program, Arc::new(table));
            }
        }
        Ok(self.programs.iter().map(|program| Arc::clone(&solved[program])).collect())
    }
}

/// The words that paths hold at some point of a program.
///
/// An entry's first words hold its key so far, and the others the X and Z bits of each qubit.
struct Table {
    key_words: usize,
    words: usize,
    bits: Vec<u64>,
    channels: usize,
    weights: Vec<f64>,
}

impl Table {
    /// Returns the final table and the work that it took.
    fn solve(
        program: &Program,
        by_turn: bool,
        budget: Budget,
        report: &(impl Fn() -> Result<(), Error> + Sync),
    ) -> Result<(Solved, f64), Error> {
        let turns = program.operations.iter().filter(|step| matches!(step, Operation::Turn(..)));
        let channels = 1 + if by_turn { turns.count() } else { 1 };
        let key_words = program.key_bits.div_ceil(64);
        let words = key_words + program.qubits.div_ceil(32);
        let mut table =
            Self { key_words, words, bits: vec![0; words], channels, weights: vec![0.0; channels] };
        table.weights[0] = 1.0;
        multiply(&mut table.bits[key_words..], &program.start);

        let (mut work, mut reported, mut key_bit, mut channel) = (0.0, 0.0, 0, 1);
        for operation in &program.operations {
            let size = table.bits.len() + table.weights.len();
            work += size as f64 / 4.0;
            if let Operation::Turn(..) = operation {
                work += LOOKUP_WORK * (table.bits.len() / words) as f64;
            }
            // A turn can double the table, and holds the old one and an index beside it.
            if work > budget.work || size as u64 * 8 * 4 > budget.bytes {
                return Err(Error::ExactBudget { bytes: budget.bytes * SIDE_BY_SIDE as u64 });
            }
            if work > reported + 1e7 {
                reported = work;
                report()?;
            }
            table.apply(operation, &mut key_bit, channel);
            channel += usize::from(by_turn && matches!(operation, Operation::Turn(..)));
        }
        let entries = table.bits.chunks(words).zip(table.weights.chunks(channels));
        Ok((
            entries.map(|(bits, weights)| (bits[..key_words].into(), weights.to_vec())).collect(),
            work,
        ))
    }

    fn apply(&mut self, operation: &Operation, key_bit: &mut usize, channel: usize) {
        let key_words = self.key_words;
        let entries = self.bits.chunks_mut(self.words).map(|entry| entry.split_at_mut(key_words));
        let record =
            |key: &mut [u64], bit: usize, set: bool| key[bit / 64] |= u64::from(set) << (bit % 64);
        match *operation {
            Operation::Cx(control, target) => entries.for_each(|(_, word)| {
                let (x, z) = (letter(word, control).has_x(), letter(word, target).has_z());
                toggle(word, target, Letter::from_bits(x, false));
                toggle(word, control, Letter::from_bits(false, z));
            }),
            Operation::Fixed(ref axis) => entries
                .filter(|(_, word)| anticommutes(word, axis))
                .for_each(|(_, word)| multiply(word, axis)),
            Operation::Turn(ref axis, weight) => self.split(axis, weight as f64, channel),
            Operation::Flip(ref axis) => {
                entries.for_each(|(key, word)| record(key, *key_bit, anticommutes(word, axis)));
                *key_bit += 1;
            }
            Operation::Finish(qubit, visible) => {
                let one_bit = sole(visible).is_some();
                for (key, word) in entries {
                    let letter = letter(word, qubit);
                    record(key, *key_bit, letter.has_x() || one_bit && letter.has_z());
                    if !one_bit {
                        record(key, *key_bit + 1, letter.has_z());
                    }
                }
                *key_bit += if one_bit { 1 } else { 2 };
                self.retain(|word| match letter(word, qubit) {
                    Letter::I => true,
                    other => visible[axis(other)],
                });
            }
        }
    }

    fn retain(&mut self, keep: impl Fn(&[u64]) -> bool) {
        let Self { key_words, words, channels, .. } = *self;
        let mut kept = 0;
        for entry in 0..self.bits.len() / words {
            if keep(&self.bits[entry * words + key_words..][..words - key_words]) {
                self.bits.copy_within(entry * words..(entry + 1) * words, kept * words);
                self.weights.copy_within(entry * channels..(entry + 1) * channels, kept * channels);
                kept += 1;
            }
        }
        self.bits.truncate(kept * words);
        self.weights.truncate(kept * channels);
    }

    /// A word P that anticommutes with the axis G, and the word GP, each get half of what both
    /// had, and the rotation's weight on top.
    fn split(&mut self, axis: &PauliWord, weight: f64, channel: usize) {
        let Self { key_words, words, channels, .. } = *self;
        let entries = self.bits.len() / words;
        let clashing: Vec<usize> = (0..entries)
            .filter(|entry| anticommutes(&self.bits[entry * words + key_words..], axis))
            .collect();

        // An open-addressed index of the entries that clash, as their keys lie in one flat array.
        let mut index = vec![usize::MAX; (2 * clashing.len()).next_power_of_two()];
        let slots = |bits: &[u64], mask: usize| {
            (FxBuildHasher.hash_one(bits) as usize..).map(move |slot| slot & mask)
        };
        for &entry in &clashing {
            let mut slots = slots(&self.bits[entry * words..][..words], index.len() - 1);
            if let Some(slot) = slots.find(|&slot| index[slot] == usize::MAX) {
                index[slot] = entry;
            }
        }

        let mut turned = vec![0; words];
        for &entry in &clashing {
            turned.copy_from_slice(&self.bits[entry * words..][..words]);
            multiply(&mut turned[key_words..], axis);
            let mut known = slots(&turned, index.len() - 1)
                .map(|slot| index[slot])
                .take_while(|&other| other != usize::MAX);
            let other = match known.find(|&other| self.bits[other * words..][..words] == turned) {
                Some(other) if other < entry => continue,
                Some(other) => other,
                None => {
                    self.bits.extend_from_slice(&turned);
                    self.weights.resize(self.weights.len() + channels, 0.0);
                    self.bits.len() / words - 1
                }
            };
            let (first, second) = self.weights.split_at_mut(other * channels);
            let (first, second) =
                (&mut first[entry * channels..][..channels], &mut second[..channels]);
            first.iter_mut().zip(&*second).for_each(|(a, b)| *a = (*a + b) / 2.0);
            first[channel] += weight * first[0];
            second.copy_from_slice(first);
        }
    }
}

fn letter(word: &[u64], qubit: usize) -> Letter {
    let bits = word[qubit / 32] >> (2 * (qubit % 32));
    Letter::from_bits(bits & 1 != 0, bits & 2 != 0)
}

fn toggle(word: &mut [u64], qubit: usize, letter: Letter) {
    word[qubit / 32] ^=
        (u64::from(letter.has_x()) + 2 * u64::from(letter.has_z())) << (2 * (qubit % 32));
}

fn anticommutes(word: &[u64], axis: &PauliWord) -> bool {
    axis.iter().fold(false, |odd, (qubit, other)| odd ^ !other.commutes_with(letter(word, qubit)))
}

fn multiply(word: &mut [u64], axis: &PauliWord) {
    axis.iter().for_each(|(qubit, letter)| toggle(word, qubit, letter));
}
