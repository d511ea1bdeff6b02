//! Applies maps to the coefficients of words: on the draft, and on the pilots of any sieve.

use super::automaton::Tail;
use super::draft::{Draft, Signed};
use super::map::{self, Entry, I, X};
use super::plan::{MapId, Plan, SUM};
use super::sieve::{Pilots, Sieve};

#[derive(Clone, Copy, Debug)]
pub(super) struct Coefficient {
    pub(super) on_tape: Signed,
    /// Its values without the sign of `on_tape`. They are of no use without a sieve.
    pub(super) pilots: Pilots,
}

impl Coefficient {
    pub(super) const ONE: Self = Self { on_tape: Signed::ONE, pilots: Pilots::ONE };

    #[inline]
    pub(super) fn negated_if(self, condition: bool) -> Self {
        Self { on_tape: self.on_tape.negated_if(condition), ..self }
    }
}

/// The coefficients of up to four words that one map mixes, each in the role of a letter.
#[derive(Clone, Copy, Debug)]
pub(super) struct Members {
    given: u8,
    on_tape: [Signed; 4],
    /// Where the writer holds the pilots of each.
    held: [u32; 4],
}

impl Members {
    pub(super) const NONE: Self = Self { given: 0, on_tape: [Signed::ONE; 4], held: [0; 4] };
}

pub(super) struct Writer<'a> {
    pub(super) plan: &'a Plan,
    pub(super) draft: Draft,
    pub(super) sieve: Option<Sieve>,
    map: MapId,
    /// Zeros, and then the pilots of all members with their signs.
    held: Vec<Pilots>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(plan: &'a Plan, sieve: Option<Sieve>) -> Self {
        Self { plan, draft: Draft::new(), sieve, map: SUM, held: vec![Pilots::ZERO] }
    }

    /// Makes a coefficient one of some `members`.
    #[inline(always)]
    pub(super) fn enlist(&mut self, members: &mut Members, role: usize, coefficient: Coefficient) {
        members.given |= 1 << role;
        members.on_tape[role] = coefficient.on_tape;
        if self.sieve.is_some() {
            members.held[role] = self.held.len() as u32;
            self.held.push(coefficient.pilots.negated_if(coefficient.on_tape.is_negative()));
        }
    }

    /// Forgets all members.
    pub(super) fn release(&mut self) {
        self.held.truncate(1);
    }

    /// Lets [`apply`](Self::apply) take this map, in a stage of its own.
    pub(super) fn begin(&mut self, map: MapId) {
        self.draft.begin(map);
        self.choose(map);
    }

    fn choose(&mut self, map: MapId) {
        self.map = map;
        if let Some(sieve) = &mut self.sieve {
            sieve.choose(map, self.plan);
        }
    }

    /// Any `sum` so far, plus the multiple of a coefficient that a map [adds](map::Map::adding), for a
    /// word with so many letters and this tail. There is none if that is zero or dropped.
    pub(super) fn add(
        &mut self,
        map: MapId,
        sum: Option<Coefficient>,
        added: Coefficient,
        weight: u32,
        tail: Tail,
    ) -> Option<Coefficient> {
        let (mut members, mut result) = (Members::NONE, None);
        self.enlist(&mut members, X, added);
        sum.into_iter().for_each(|sum| self.enlist(&mut members, I, sum));
        self.draft.go_on_with(map, &members.on_tape);
        self.choose(map);
        self.apply(&members, [weight; 4], tail, |_, sum| result = Some(sum));
        self.release();
        result
    }

    /// Gives `keep` each coefficient that the map makes of some members, unless the sieve drops it. The
    /// word in each role has one of the `weights`. What is ±1 times a member needs no place on the tape.
    #[inline(always)]
    pub(super) fn apply(
        &mut self,
        members: &Members,
        weights: [u32; 4],
        tail: Tail,
        mut keep: impl FnMut(usize, Coefficient),
    ) {
        let (map, mut outputs, mut count) = (&self.plan.maps[self.map as usize], 0, 0);
        let inputs = members.held.map(|place| &self.held[place as usize]);
        for role in map::letters(map.images[usize::from(members.given % 16)]) {
            let mut pilots = Pilots::ZERO;
            if let Some(sieve) = &mut self.sieve {
                pilots = sieve.mix(role, inputs);
                if !sieve.admits(pilots, weights[role], tail) {
                    continue;
                }
            }
            let sources = map.sources[role] & members.given;
            let first = sources.trailing_zeros() as usize % 4;
            let on_tape = match map.pattern[role][first] {
                Entry::Unit { is_negative } if sources == 1 << first => {
                    members.on_tape[first].negated_if(is_negative)
                }
                _ => {
                    (outputs, count) = (outputs | 1 << role, count + 1);
                    self.draft.next_output(count - 1)
                }
            };
            keep(role, Coefficient { on_tape, pilots: pilots.negated_if(on_tape.is_negative()) });
        }
        if outputs != 0 {
            self.draft.apply(members.on_tape, members.given, outputs);
        }
    }
}
