//! The observable as an automaton that hands out its letters one wire at a time.
//!
//! A word holds letters only on the wires that are awake. What its term has on the others is the
//! word's *tail*. So a parity or a projector on a thousand qubits is one short word.

use pauli::{Factor, Letter, Product};
use qnn_circuit::Bound;
use rustc_hash::FxHashMap;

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

/// The terms with their coefficients, but for the constant.
pub(super) fn of(bound: &Bound) -> impl Iterator<Item = (f64, Product)> {
    let words = bound.observable().terms().iter().filter(|(_, word)| word.weight() > 0);
    let words = words.map(|(coefficient, word)| (*coefficient, word.into()));
    words.chain(bound.projectors().iter().cloned())
}

/// The most that the terms can add which a [sieve](super::sieve) cannot rank beside the others.
///
/// A term with many more letters than another scores next to nothing, and so do the 2ⁿ tiny words of
/// a projector. All tapes would drop them alike, though their expectation may be 1.
pub(super) fn outranked(bound: &Bound) -> f64 {
    const MORE_LETTERS: usize = 8;
    let shortest = of(bound).map(|(_, term)| term.factors().len()).min().unwrap_or(0);
    let has_others = of(bound).nth(1).is_some();
    let is_outranked =
        |term: &Product| term.projectors() > 0 || term.factors().len() > shortest + MORE_LETTERS;
    let outranked = of(bound).filter(|(_, term)| has_others && is_outranked(term));
    outranked.fold(0.0, |sum, (coefficient, _)| sum + coefficient.abs())
}

impl Automaton {
    /// For wires that wake in this order.
    pub(super) fn new(bound: &Bound, waking: &[usize]) -> Self {
        let mut places = vec![0; bound.qubits()];
        waking.iter().enumerate().for_each(|(place, &wire)| places[wire] = place);
        let largest = of(bound).map(|(coefficient, _)| coefficient.abs()).fold(0.0, f64::max);
        let unit = largest.max(f64::MIN_POSITIVE).log2().ceil().exp2();
        let mut automaton =
            Self { rules: vec![Vec::new(); waking.len()], lengths: vec![0, 0], unit };
        let (mut known, mut beginnings) = (FxHashMap::default(), Vec::new());
        for (coefficient, term) in of(bound) {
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
