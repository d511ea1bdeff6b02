//! The weights of all words on a few qubits, in one array. The bits of a word are its place there.

use serde::{Deserialize, Serialize};

/// A word's probability, and its mean degree times that.
// Checkpoints hold these fields, in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Weights {
    pub(crate) share: f64,
    pub(crate) degree: f64,
}

/// Pairs of words: each with an odd number of the bits `test`, and that word with the bits `flip`
/// flipped. For an axis G they are a word P that anticommutes with it, and GP.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Pairing {
    pub(crate) test: usize,
    pub(crate) flip: usize,
}

#[derive(Debug)]
pub(crate) struct DenseTable(pub(crate) Vec<Weights>);

impl DenseTable {
    /// A table that holds these words with these probabilities.
    pub(crate) fn new(qubits: usize, words: impl IntoIterator<Item = (usize, f64)>) -> Self {
        let mut table = vec![Weights::default(); 1 << (2 * qubits)];
        words.into_iter().for_each(|(word, share)| table[word].share = share);
        Self(table)
    }

    /// A trainable rotation: each of a pair gets half of what both had, and the `weight` on top.
    pub(crate) fn split(&mut self, pairing: Pairing, weight: f64) {
        self.for_each_pair(pairing, |first, second| {
            let share = (first.share + second.share) / 2.0;
            let degree = (first.degree + second.degree) / 2.0 + weight * share;
            (*first, *second) = (Weights { share, degree }, Weights { share, degree });
        });
    }

    /// A Clifford that makes each of a pair the other.
    pub(crate) fn exchange(&mut self, pairing: Pairing) {
        self.for_each_pair(pairing, std::mem::swap);
    }

    /// Drops the words with an odd number of the bits `test`.
    pub(crate) fn remove(&mut self, test: usize) {
        let run = 1 << test.trailing_zeros();
        for (word, weights) in (0..).step_by(run).zip(self.0.chunks_mut(run)) {
            if is_odd(word & test) {
                weights.fill(Weights::default());
            }
        }
    }

    /// Words that differ only below the pairing's lowest bit lie in one run, and go together.
    #[inline]
    fn for_each_pair(
        &mut self,
        Pairing { test, flip }: Pairing,
        change: impl Fn(&mut Weights, &mut Weights),
    ) {
        let (run, highest) = (1 << (test | flip).trailing_zeros(), 1 << flip.ilog2());
        for (start, block) in (0..).step_by(2 * highest).zip(self.0.chunks_mut(2 * highest)) {
            let (lower, upper) = block.split_at_mut(highest);
            for word in (0..highest).step_by(run).filter(|word| is_odd((start + word) & test)) {
                let partners = &mut upper[word ^ flip ^ highest..][..run];
                for (first, second) in lower[word..][..run].iter_mut().zip(partners) {
                    change(first, second);
                }
            }
        }
    }
}

#[inline]
fn is_odd(bits: usize) -> bool {
    bits.count_ones() % 2 == 1
}
