//! The parts of a circuit that get a state vector each.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use pauli::{Factor, PauliWord};

use crate::{Bound, Cone};

/// Terms share a state vector only if their coefficients lie within this factor of the first one's.
/// The rounding of a much larger term would drown the gradient of a small one.
const SIMILAR: f64 = 1e5;

/// A light cone, with every term of a similar size whose own cone lies on the same qubits.
#[derive(Clone, Debug)]
pub(super) struct Patch {
    /// Its qubits, lowest first. A qubit's place here is its *local* number.
    pub(super) qubits: Vec<usize>,
    /// The local numbers of the qubits that start in a row's amplitudes, lowest bit first. A patch
    /// holds all of those or none.
    pub(super) register: Vec<usize>,
    /// The indices of its steps, earliest first.
    pub(super) steps: Vec<usize>,
    /// The indices of its terms among the words.
    pub(super) terms: Vec<usize>,
    /// Its terms with projectors, on the local qubits.
    pub(super) products: Vec<Factors<PauliWord>>,
}

/// A product of short sums of words, which a state passes one after another.
#[derive(Clone, Debug)]
pub(super) struct Factors<Word> {
    pub(super) coefficient: f64,
    pub(super) sums: Vec<Vec<(f64, Word)>>,
}

impl Factors<PauliWord> {
    /// The same with the words in another form.
    pub(super) fn map<Word>(&self, form: impl Fn(&PauliWord) -> Word) -> Factors<Word> {
        let sum = |sum: &Vec<(f64, PauliWord)>| {
            sum.iter().map(|(share, word)| (*share, form(word))).collect()
        };
        Factors { coefficient: self.coefficient, sums: self.sums.iter().map(sum).collect() }
    }
}

impl Patch {
    /// Patches that hold every term but the identity once.
    pub(super) fn cover(bound: &Bound) -> Vec<Self> {
        let cones = bound.cones();
        let mut order: Vec<usize> = (0..cones.len()).collect();
        order.sort_by_key(|&term| Reverse(cones[term].qubits().len()));
        let mut groups: Vec<Vec<usize>> = Vec::new();
        let mut groups_on = vec![Vec::new(); bound.qubits()];
        for term in order {
            let qubits = cones[term].qubits();
            let Some(&first) = qubits.first() else { continue };
            let holds = |group: &usize| {
                let leader = groups[*group][0];
                let ratio = (bound.coefficient(term) / bound.coefficient(leader)).abs();
                ratio.max(ratio.recip()) <= SIMILAR
                    && qubits
                        .iter()
                        .all(|qubit| cones[leader].qubits().binary_search(qubit).is_ok())
            };
            match groups_on[first].iter().copied().find(holds) {
                Some(group) => groups[group].push(term),
                None => {
                    qubits.iter().for_each(|&qubit| groups_on[qubit].push(groups.len()));
                    groups.push(vec![term]);
                }
            }
        }
        let patch = |terms: Vec<usize>| Self::new(bound, cones[terms[0]].qubits().to_vec(), terms);
        groups.into_iter().map(patch).collect()
    }

    /// One patch for all terms, unless it would have more than `most` qubits.
    pub(super) fn around_all(bound: &Bound, most: usize) -> Option<Self> {
        let mut qubits = BTreeSet::new();
        for cone in bound.cones() {
            qubits.extend(cone.qubits());
            if qubits.len() > most {
                return None;
            }
        }
        Some(Self::new(bound, Vec::from_iter(qubits), (0..bound.cones().len()).collect()))
    }

    fn new(bound: &Bound, qubits: Vec<usize>, terms: Vec<usize>) -> Self {
        let register = bound.amplitudes().into_iter().flat_map(|amplitudes| amplitudes.qubits());
        let register = register.filter_map(|qubit| qubits.binary_search(qubit).ok()).collect();
        let steps: BTreeSet<_> =
            terms.iter().map(|&term| &bound.cones()[term]).flat_map(Cone::steps).collect();
        let words = bound.observable().terms().len();
        let (terms, others): (Vec<_>, Vec<_>) = terms.into_iter().partition(|&term| term < words);
        let steps = steps.into_iter().collect();
        let patch = Self { qubits, register, steps, terms, products: Vec::new() };
        let sum = |&(qubit, factor): &(usize, Factor)| {
            let word = |letter| PauliWord::single(patch.local(qubit), letter);
            factor.letters().map(|(share, letter)| (share, word(letter))).collect()
        };
        let factors = |term: usize| {
            let (coefficient, product) = &bound.projectors()[term - words];
            Factors { coefficient: *coefficient, sums: product.factors().iter().map(sum).collect() }
        };
        Self { products: others.into_iter().map(factors).collect(), ..patch }
    }

    /// The local number of one of its qubits.
    pub(super) fn local(&self, qubit: usize) -> usize {
        self.qubits.partition_point(|&other| other < qubit)
    }

    /// A word on its qubits, by their local numbers.
    pub(super) fn localise(&self, word: &PauliWord) -> PauliWord {
        word.renumbered(|qubit| self.local(qubit))
    }

    /// The amplitudes that one value and gradient touch, gate by gate.
    pub(super) fn cost(&self) -> f64 {
        let factors: usize = self.products.iter().map(|product| product.sums.len()).sum();
        (4 * (self.steps.len() + factors) + self.terms.len()) as f64
            * (1u64 << self.qubits.len()) as f64
    }
}
