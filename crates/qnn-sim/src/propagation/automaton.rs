//! The observable as an automaton that hands out its letters one wire at a time.
//!
//! A word holds letters only on the wires that are awake. What its term has on the others is the
//! word's *tail*. So a parity or a projector on a thousand qubits is one short word.

use pauli::{Factor, Letter};
use rustc_hash::FxHashMap;

use super::terms::Terms;

/// The factors of a term that are still to come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Tail(pub(super) u32);

impl Tail {
    /// There are none.
    pub(super) const EMPTY: Self = Self(0);
    /// Any of the terms that have not begun.
    pub(super) const NOT_BEGUN: Self = Self(1);
}

/// When a wire wakes, each word with the tail `from` gives one with this letter there.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rule {
    pub(super) from: Tail,
    pub(super) to: Tail,
    pub(super) letter: Letter,
    pub(super) scale: f64,
}

#[derive(Debug)]
pub(super) struct Automaton {
    /// The rules of each wire, in the order of waking.
    pub(super) rules: Vec<Vec<Rule>>,
    /// The number of factors in each tail.
    pub(super) lengths: Vec<u32>,
    /// The rules count in this unit, a power of two near the largest coefficient.
    pub(super) unit: f64,
}

impl Automaton {
    /// For so many `wires`, of which those that are used wake in this order.
    pub(super) fn new(terms: &Terms, wires: usize, waking: &[usize]) -> Self {
        let mut places = vec![0; wires];
        waking.iter().enumerate().for_each(|(place, &wire)| places[wire] = place);
        let largest = terms.iter().map(|(coefficient, _)| coefficient.abs()).fold(0.0, f64::max);
        let unit = largest.max(f64::MIN_POSITIVE).log2().ceil().exp2();
        let mut automaton =
            Self { rules: vec![Vec::new(); waking.len()], lengths: vec![0, 0], unit };
        let (mut known, mut beginnings) = (FxHashMap::default(), Vec::new());
        for (coefficient, term) in terms.iter() {
            let placed = term.factors().iter().map(|&(wire, factor)| (places[wire], factor));
            let mut factors = Vec::from_iter(placed);
            factors.sort_by_key(|&(place, _)| place);
            let mut tail = Tail::EMPTY;
            for &next in factors[1..].iter().rev() {
                tail = *known.entry((next, tail)).or_insert_with(|| {
                    let longer = Tail(automaton.lengths.len() as u32);
                    automaton.lengths.push(automaton.lengths[tail.0 as usize] + 1);
                    automaton.add(next, [longer, tail], 1.0);
                    longer
                });
            }
            automaton.add(factors[0], [Tail::NOT_BEGUN, tail], coefficient / unit);
            beginnings.push(factors[0].0);
        }
        // A rule replaces its words, and those that have not begun must last until the last term has.
        beginnings.sort_unstable();
        beginnings.dedup();
        beginnings.pop();
        for place in beginnings {
            automaton.add((place, Factor::Pauli(Letter::I)), [Tail::NOT_BEGUN; 2], 1.0);
        }
        automaton.rules.iter_mut().for_each(|rules| rules.sort_by_key(|rule| rule.from));
        automaton
    }

    fn add(&mut self, (place, factor): (usize, Factor), [from, to]: [Tail; 2], scale: f64) {
        let rule = |(share, letter)| Rule { from, to, letter, scale: scale * share };
        self.rules[place].extend(factor.letters().map(rule));
    }
}
