//! Follows a plan with the words themselves, and writes down what becomes of their coefficients.

use std::collections::hash_map;

use pauli::packed::{Axis, LongWord, SLOTS_A_LIMB, SlotLetter, Word};
use qnn_circuit::bound::Transfer;
use rustc_hash::FxHashMap;

use super::automaton::{Rule, Tail};
use super::draft::Draft;
use super::families::{Families, Family, Key};
use super::map::{I, X, Y, Z};
use super::plan::{Action, MapId, Plan, SUM};
use super::sieve::Sieve;
use super::writer::{Coefficient, Writer};
use crate::Error;

/// The operations that a word takes for an action that passes it by, and for one that changes it.
const A_LOOK: f64 = 0.2;
const A_CHANGE: f64 = 7.0;

/// An action takes this many whatever its words.
const AN_ACTION: f64 = 20.0;

/// Words of any length take this many times as long as those of one or two limbs.
const OF_LONG_WORDS: f64 = 2.0;

/// The caller hears of the work after so many operations.
const A_TICK: f64 = 2e7;

/// Where a recording gives up.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    /// The words at one time. With a sieve, it keeps to them and goes on.
    pub(super) words: usize,
    pub(super) operations: f64,
    pub(super) bytes: u64,
}

/// A draft, and what it took.
#[derive(Debug)]
pub(super) struct Recording {
    pub(super) draft: Draft,
    pub(super) operations: f64,
    /// The sum of the [scores](Sieve) of the words that were dropped, if any were.
    pub(super) dropped: Option<f64>,
    /// With a sieve, the rms of what it gives for the pilots, without the constant.
    pub(super) of_pilots: f64,
}

/// The recording of a plan, unless it passes the `limits`. `tick` may end it.
pub(super) fn record(
    plan: &Plan,
    sieve: Option<Sieve>,
    limits: Limits,
    tick: &dyn Fn() -> Result<(), Error>,
) -> Result<Option<Recording>, Error> {
    match plan.slots.div_ceil(SLOTS_A_LIMB) {
        0 | 1 => Recorder::<u64>::new(plan, sieve).run(limits, tick),
        2 => Recorder::<[u64; 2]>::new(plan, sieve).run(limits, tick),
        _ => Recorder::<LongWord>::new(plan, sieve).run(limits, tick),
    }
}

/// A word with its coefficient. No two have the same key.
#[derive(Clone, Debug)]
struct Term<W> {
    key: Key<W>,
    coefficient: Coefficient,
}

struct Recorder<'a, W> {
    terms: Vec<Term<W>>,
    families: Families<W>,
    /// While a wire wakes, the place of a key among the terms.
    places: FxHashMap<Key<W>, u32>,
    writer: Writer<'a>,
    changes: usize,
}

impl<'a, W: Word> Recorder<'a, W> {
    fn new(plan: &'a Plan, sieve: Option<Sieve>) -> Self {
        let key = Key { word: W::identity(plan.slots), tail: Tail::NOT_BEGUN };

        Self {
            terms: vec![Term { key, coefficient: Coefficient::ONE }],
            families: Families::new(),
            places: FxHashMap::default(),
            writer: Writer::new(plan, sieve),
            changes: 0,
        }
    }

    fn run(
        mut self,
        limits: Limits,
        tick: &dyn Fn() -> Result<(), Error>,
    ) -> Result<Option<Recording>, Error> {
        let (plan, mut operations, mut ticked) = (self.writer.plan, 0.0, 0.0);
        // A word may be a family of its own, and each list may have doubled.
        let a_word = 2 * (size_of::<Term<W>>() + size_of::<Family<W>>()) + plan.slots / 2;
        let slowness = if plan.slots > 2 * SLOTS_A_LIMB { OF_LONG_WORDS } else { 1.0 };
        for action in &plan.actions {
            let looks = self.terms.len();
            self.act(action);
            let changes = std::mem::take(&mut self.changes);
            operations +=
                AN_ACTION + slowness * (A_LOOK * looks as f64 + A_CHANGE * changes as f64);
            let bytes = self.writer.draft.bytes() + (a_word * self.terms.len()) as u64;
            if let Some(sieve) = &mut self.writer.sieve {
                sieve.cull(&mut self.terms, limits.words, |term| {
                    (term.coefficient.pilots, term.key.word.weight(), term.key.tail)
                });
            }
            if self.terms.len() > limits.words
                || operations > limits.operations
                || bytes > limits.bytes
                || self.writer.draft.coefficients > Draft::MOST_COEFFICIENTS / 2
            {
                return Ok(None);
            }
            if operations > ticked + A_TICK {
                ticked = operations;
                tick()?;
            }
        }
        let Writer { mut draft, sieve, .. } = self.writer;
        let result = self.terms.iter().find(|term| term.key.tail == Tail::EMPTY);
        draft.result = result.map(|term| term.coefficient.on_tape);
        let of_pilots = result.map_or(0.0, |term| plan.unit * term.coefficient.pilots.rms());
        Ok(Some(Recording {
            draft,
            operations,
            dropped: sieve.and_then(|sieve| sieve.dropped()),
            of_pilots,
        }))
    }

    fn act(&mut self, action: &Action) {
        match action {
            Action::Wake { rules, .. } if rules.is_empty() => {}
            Action::Wake { slot, rules } => self.wake(*slot, rules),
            Action::Mix { slot, map } => self.mix(*slot, *map),
            Action::Rotate { axis, pivot, map } => self.rotate(axis, *pivot, *map),
            Action::Scale { slots, maps } => self.scale(slots, maps),
            Action::Rename { slots, table } => {
                for Term { key, coefficient } in &mut self.terms {
                    let is_negative = table.apply(*slots, &mut key.word) < 0.0;
                    coefficient.on_tape = coefficient.on_tape.negated_if(is_negative);
                }
            }
            Action::Fork { slot } => {
                let count = self.terms.len();
                self.terms.extend_from_within(..);
                for Term { key, coefficient } in &mut self.terms[count..] {
                    key.word.toggle(SlotLetter { slot: *slot, code: Z as u8 });
                    *coefficient = coefficient.negated_if(true);
                }
            }
        }
    }

    /// Takes the terms that are `chosen` out of the list, in no order.
    #[inline]
    fn take(
        &mut self,
        chosen: impl Fn(&Self, &Key<W>) -> bool,
        mut visit: impl FnMut(&mut Self, Term<W>),
    ) {
        let mut place = 0;
        while let Some(term) = self.terms.get(place) {
            if chosen(self, &term.key) {
                let term = self.terms.swap_remove(place);
                self.changes += 1;
                visit(self, term);
            } else {
                place += 1;
            }
        }
    }

    #[inline(always)]
    fn join(&mut self, key: Key<W>, role: usize, coefficient: Coefficient) {
        self.writer.enlist(self.families.members(key), role, coefficient);
    }

    /// Applies a map to each family. `member` gives the word in a role, and whether it is negative.
    /// `weights` gives the number of letters in each role.
    #[inline]
    fn dissolve(
        &mut self,
        map: MapId,
        member: impl Fn(&W, usize) -> (W, bool),
        weights: impl Fn(&W) -> [u32; 4],
    ) {
        self.writer.begin(map);
        for Family { key, members } in self.families.iter() {
            self.writer.apply(members, weights(&key.word), key.tail, |role, coefficient| {
                let (word, is_negative) = member(&key.word, role);
                let coefficient = coefficient.negated_if(is_negative);
                self.terms.push(Term { key: Key { word, tail: key.tail }, coefficient });
            });
        }
        self.writer.release();
        self.families.clear();
    }

    fn mix(&mut self, slot: u32, map: MapId) {
        self.take(
            |_, key| usize::from(key.word.code(slot)) != I,
            |this, Term { mut key, coefficient }| {
                let code = key.word.code(slot);
                key.word.toggle(SlotLetter { slot, code });
                this.join(key, code.into(), coefficient);
            },
        );
        if self.writer.plan.maps[map as usize].sources[I] != 1 << I {
            self.take(
                |this, key| this.families.contains(key),
                |this, Term { key, coefficient }| this.join(key, I, coefficient),
            );
        }
        let member = |word: &W, role| {
            let mut word = word.clone();
            word.toggle(SlotLetter { slot, code: role as u8 });
            (word, false)
        };
        self.dissolve(map, member, |word| [0, 1, 1, 1].map(|letter| word.weight() + letter));
    }

    /// Of two words that the axis G exchanges, the one with the lower code on the pivot is P. Then P
    /// and −iGP turn as X and Y do about Z.
    fn rotate(&mut self, axis: &Axis, pivot: SlotLetter, map: MapId) {
        let as_y = |word: &W| {
            let (sign, partner) = axis.partner(word).expect("the word anticommutes with the axis");
            (partner, sign > 0.0)
        };
        self.take(
            |_, key| axis.anticommutes(&key.word),
            |this, Term { mut key, coefficient }| {
                let code = key.word.code(pivot.slot);
                if code < code ^ pivot.code {
                    return this.join(key, X, coefficient);
                }
                axis.multiply_if(true, &mut key.word);
                let is_negative = as_y(&key.word).1;
                this.join(key, Y, coefficient.negated_if(is_negative));
            },
        );
        let member = |word: &W, role| if role == X { (word.clone(), false) } else { as_y(word) };
        self.dissolve(map, member, |word| [I, X, Z, Y].map(|role| member(word, role).0.weight()));
    }

    fn scale(&mut self, slots: &[u32], maps: &[MapId]) {
        let map_of = |key: &Key<W>| {
            maps[Transfer::place(slots.iter().map(|&slot| key.word.letter(slot as usize)))]
        };
        let mut taken = Vec::new();
        self.take(|_, key| map_of(key) != SUM, |_, term| taken.push((map_of(&term.key), term)));
        taken.sort_by_key(|&(map, _)| map);
        for (map, Term { key, coefficient }) in taken {
            let scaled = self.writer.add(map, None, coefficient, key.word.weight(), key.tail);
            self.terms.extend(scaled.map(|coefficient| Term { key, coefficient }));
        }
    }

    fn wake(&mut self, slot: u32, rules: &[(Rule, MapId)]) {
        let has_rules =
            |key: &Key<W>| rules.binary_search_by_key(&key.tail, |it| it.0.from).is_ok();
        let mut taken = Vec::new();
        self.take(|_, key| has_rules(key), |_, term| taken.push(term));
        taken.sort_by_key(|term| term.key.tail);
        // Only a word that gets I, as from a projector, can meet one that was there before.
        if rules
            .iter()
            .any(|(rule, _)| usize::from(rule.letter.code()) == I && rule.from != rule.to)
        {
            self.places.extend(self.terms.iter().map(|term| term.key.clone()).zip(0..));
        }
        for &(Rule { from, to, letter, .. }, map) in rules {
            let first = taken.partition_point(|term| term.key.tail < from);
            for Term { key, coefficient } in
                taken[first..].iter().take_while(|it| it.key.tail == from)
            {
                let mut key = Key { word: key.word.clone(), tail: to };
                key.word.toggle(SlotLetter::new(slot as usize, letter));
                self.add_to(key, map, *coefficient);
            }
        }
        self.places.clear();
    }

    /// Adds a multiple of a coefficient to that of a key. All terms that can have it are in `places`.
    fn add_to(&mut self, key: Key<W>, map: MapId, added: Coefficient) {
        self.changes += 1;
        let (weight, tail) = (key.word.weight(), key.tail);
        match self.places.entry(key) {
            hash_map::Entry::Occupied(known) => {
                let coefficient = &mut self.terms[*known.get() as usize].coefficient;
                *coefficient = self
                    .writer
                    .add(map, Some(*coefficient), added, weight, tail)
                    .unwrap_or(*coefficient);
            }
            hash_map::Entry::Vacant(new) => {
                if let Some(coefficient) = self.writer.add(map, None, added, weight, tail) {
                    self.terms.push(Term { key: new.key().clone(), coefficient });
                    new.insert(self.terms.len() as u32 - 1);
                }
            }
        }
    }
}
