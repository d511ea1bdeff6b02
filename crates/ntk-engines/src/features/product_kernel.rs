//! A product kernel: the entries of an exact kernel from far fewer products than it has features.
//!
//! A uniform rotation turns two letters into one another, so where it acts first on a qubit, words
//! that differ only in those *paired letters* have one weight. Their sum over both letters is then a product
//! with the factor ⟨X⟩⟨X⟩′ + ⟨Z⟩⟨Z⟩′ or the like, and 2ᵏ features on k qubits become one term.

use std::ops::Range;
use std::sync::Arc;

use clifford_sim::sliced::Simd;
use pauli::Letter;
use qnn_circuit::bound::Column;
use qntk_kernel::faer::MatMut;
use qntk_kernel::solve::Shortcut;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::feature::Feature;
use super::merged::Merged;
use super::visible::{AXES, axis};

/// The axes that may be paired letters.
const PAIRS: [[usize; 2]; 3] = [[0, 2], [1, 2], [0, 1]];

/// Weights that differ by this share are one, as they were summed in different orders.
const ROUNDING: f64 = 1e-14;

/// The rows that are worked on side by side.
const LANES: usize = 32;
type Lanes = [f64; LANES];

/// A factor or a step takes about as long as this many flops of a matrix product.
const OPERATIONS_A_STEP: f64 = 6.0;

/// A kernel as a sum of products of factors.
#[derive(Debug)]
pub(crate) struct ProductKernel {
    sites: Arc<[[Column; 3]]>,
    factors: Vec<Factor>,
    /// The terms in an order in which each shares its first factors with the one before.
    steps: Vec<Step>,
    /// The most factors in a term.
    longest: usize,
    /// The term without a factor.
    constant: f64,
}

/// ⟨A⟩⟨A⟩′ on a site, plus the same for any letter that is paired with A.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Factor {
    site: usize,
    axis: usize,
    paired: Option<usize>,
}

/// The product of `depth` factors times one more, and its weight in the sum.
#[derive(Clone, Copy, Debug)]
struct Step {
    depth: usize,
    factor: usize,
    weight: f64,
}

impl ProductKernel {
    /// The kernel of these features, if each is one word and paired letters save at least half the work.
    pub(crate) fn new(merged: &Merged, sites: &Arc<[[Column; 3]]>) -> Option<Self> {
        let pairs = paired_letters(merged, sites.len())?;
        let term = |(feature, &weight): (&Feature, &f64)| {
            let factor = |(site, letter): (usize, Letter)| match (pairs[site], axis(letter)) {
                (Some([_, second]), axis) if axis == second => None,
                (pair, axis) => Some(Factor {
                    site,
                    axis,
                    paired: pair.filter(|pair| pair[0] == axis).map(|pair| pair[1]),
                }),
            };
            Some((feature[0].1.iter().map(factor).collect::<Option<Vec<_>>>()?, weight))
        };
        let mut terms =
            Vec::from_iter(merged.features.iter().zip(&merged.weights).filter_map(term));
        terms.sort_by(|a, b| a.0.cmp(&b.0));
        let mut factors = Vec::from_iter(terms.iter().flat_map(|term| term.0.iter().copied()));
        factors.sort_unstable();
        factors.dedup();

        let (mut steps, mut constant, mut before) = (Vec::<Step>::new(), 0.0, &[][..]);
        for (term, weight) in &terms {
            let shared = term.iter().zip(before).take_while(|(a, b)| a == b).count();
            for (depth, factor) in term.iter().enumerate().skip(shared) {
                steps.push(Step {
                    depth,
                    factor: factors.binary_search(factor).ok()?,
                    weight: 0.0,
                });
            }
            *steps.last_mut().map_or(&mut constant, |step| &mut step.weight) += weight;
            before = term;
        }
        let longest = terms.iter().map(|term| term.0.len()).max()?;
        let product_kernel = Self { sites: Arc::clone(sites), factors, steps, longest, constant };
        (product_kernel.flops() <= merged.features.len() as f64).then_some(product_kernel)
    }

    /// The expectations of a factor's letter and of its partner in a row.
    fn expectations(&self, factor: Factor, row: usize) -> [f64; 2] {
        let site = &self.sites[factor.site];
        [site[factor.axis].get(row), factor.paired.map_or(0.0, |paired| site[paired].get(row))]
    }

    /// K between some rows and one more. `factors` and `products` are room to work in.
    #[inline(always)]
    fn entries(
        &self,
        rows: &[[Lanes; 2]],
        other: &[[f64; 2]],
        factors: &mut [Lanes],
        products: &mut [Lanes],
    ) -> Lanes {
        for ((factor, [first, second]), other) in factors.iter_mut().zip(rows).zip(other) {
            for lane in 0..LANES {
                factor[lane] = first[lane] * other[0] + second[lane] * other[1];
            }
        }
        let mut sum = [self.constant; LANES];
        for step in &self.steps {
            let (mut product, factor) = (products[step.depth], &factors[step.factor]);
            for lane in 0..LANES {
                product[lane] *= factor[lane];
                sum[lane] += step.weight * product[lane];
            }
            products[step.depth + 1] = product;
        }
        sum
    }
}

impl Shortcut for ProductKernel {
    fn flops(&self) -> f64 {
        OPERATIONS_A_STEP * (self.factors.len() + self.steps.len()) as f64
    }

    fn fill(&self, rows: Range<usize>, columns: Range<usize>, block: MatMut<'_, f64>) {
        let of_row =
            |row| Vec::from_iter(self.factors.iter().map(|&factor| self.expectations(factor, row)));
        let (others, simd) = (Vec::from_iter(columns.map(of_row)), Simd::detect());
        block.par_row_chunks_mut(LANES).enumerate().for_each(|(strip, mut block)| {
            let (first, count) = (rows.start + strip * LANES, block.nrows());
            let mut lanes = vec![[[0.0; LANES]; 2]; self.factors.len()];
            for lane in 0..count {
                for ([own, paired], values) in lanes.iter_mut().zip(of_row(first + lane)) {
                    [own[lane], paired[lane]] = values;
                }
            }
            let (mut factors, mut products) =
                (vec![[0.0; LANES]; lanes.len()], vec![[1.0; LANES]; self.longest + 1]);
            for (column, other) in others.iter().enumerate() {
                let entries = simd.run(
                    #[inline(always)]
                    || self.entries(&lanes, other, &mut factors, &mut products),
                );
                (0..count).for_each(|lane| block[(lane, column)] = entries[lane]);
            }
        });
    }
}

/// The paired letters of each of so many `sites`, unless some feature is a sum of words.
fn paired_letters(merged: &Merged, sites: usize) -> Option<Vec<Option<[usize; 2]>>> {
    let mut weights = FxHashMap::default();
    for (feature, &weight) in merged.features.iter().zip(&merged.weights) {
        let [(1.0, word)] = &feature[..] else { return None };
        weights.insert(word, weight);
    }
    let mut candidates = vec![PAIRS.to_vec(); sites];
    for (&word, weight) in &weights {
        for (site, letter) in word.iter() {
            candidates[site].retain(|pair| {
                let Some(place) = pair.iter().position(|&own| own == axis(letter)) else {
                    return true;
                };
                let mut paired = word.clone();
                paired.set(site, AXES[pair[1 - place]]);
                weights
                    .get(&paired)
                    .is_some_and(|other| (other - weight).abs() <= ROUNDING * weight)
            });
        }
    }
    Some(candidates.iter().map(|pairs| pairs.first().copied()).collect())
}
