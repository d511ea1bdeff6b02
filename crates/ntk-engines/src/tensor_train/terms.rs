//! Sorts the terms of the observable by what they add to the mean and to the kernel.

use pauli::{PauliWord, Product};
use qnn_circuit::Bound;

use super::start::Couple;
use crate::turns::{Sorted, Turns};
use crate::{Error, Result};

/// A term with at most this many projectors is written out as words. Every two terms that stay
/// products make a couple, so a sum of many small projectors would otherwise cost its square.
const FEW_PROJECTORS: usize = 4;

/// More couples than this would take more trains than any budget allows.
const MOST_COUPLES: usize = 1 << 20;

#[derive(Debug)]
pub(super) struct Terms {
    /// Every two terms whose product can survive the average over θ, in both orders.
    pub(super) couples: Vec<Couple>,
    /// Whether some of those are of different words, which can cancel.
    pub(super) interfere: bool,
    /// Each term that stays a product, coupled with the identity. Their reading is their mean.
    pub(super) projectors: Vec<Couple>,
    /// For each row, the sum of the words that no rotation turns. They have no part in the couples.
    pub(super) steady: Vec<f64>,
}

impl Terms {
    pub(super) fn new(turns: &Turns, bound: &Bound) -> Result<Self> {
        let observable = bound
            .measured()
            .written_out(FEW_PROJECTORS)
            .map_err(|error| Error::Setting(error.to_string()))?;
        let (words, products) = (observable.words().terms(), observable.products());
        let Sorted { groups, steady } = turns.sort(bound, observable.words());
        let as_products = |group: &Vec<&(f64, PauliWord)>| {
            group.iter().map(|term| (term.0, Product::from(&term.1))).collect()
        };
        let groups: Vec<Vec<_>> = groups.iter().map(as_products).collect();

        let within: usize = groups.iter().map(|group| group.len().pow(2)).sum();
        if within + products.len() * (2 * words.len() + products.len()) > MOST_COUPLES {
            return Err(Error::tensor_train_budget(None));
        }
        let mut couples = Vec::new();
        let mut couple = |first: &[(f64, Product)], second: &[(f64, Product)]| {
            couples
                .extend(first.iter().flat_map(|a| second.iter().map(move |b| Couple::new([a, b]))));
        };
        for group in &groups {
            couple(group, group);
            couple(group, products);
            couple(products, group);
        }
        couple(products, products);
        let identity = (1.0, Product::default());
        Ok(Self {
            interfere: couples.len() > groups.len(),
            couples,
            projectors: products.iter().map(|term| Couple::new([term, &identity])).collect(),
            steady,
        })
    }
}
