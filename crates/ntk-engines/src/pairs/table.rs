//! Pairs of words, one for each of two inputs, on their way back through the circuit.
//!
//! A rotation by a takes a word P that anticommutes with its axis G to
//!
//! cos a·P + sin a·iGP = Σ± exp(±ia)·(P ∓ i·iGP)/2.
//!
//! So each word carries a *frequency* ω for each parameter, and stands for exp(iωθ) times itself.
//! After a parameter's last rotation, the pair is multiplied by E exp(i(ω + ω′)θ), and its two
//! derivatives add the factor iω·iω′.

use std::collections::{BTreeMap, BTreeSet};

use num_complex::Complex64;
use pauli::{PauliWord, Phase};
use qnn_circuit::bound::{Step, sin_cos};
use qnn_circuit::clifford_sim::turn_preimage;
use smallvec::{SmallVec, smallvec};

use crate::{Error, Problem, Result};

/// A pair has cancelled if its weights are below this share of what was added up in them.
const CANCELLED: f64 = 1e-13;

/// E[f(x)·f(x′)] and E[∇f(x)·∇f(x′)], for two terms.
#[derive(Clone, Copy, Default)]
pub(super) struct Averages {
    pub(super) product: f64,
    pub(super) ntk: f64,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Pair {
    words: [PauliWord; 2],
    /// For the parameters that have rotations left, the bits of both frequencies, unless both are 0.
    frequencies: BTreeMap<usize, [u64; 2]>,
}

/// What a pair adds to the [`Averages`], for each unit of the product of its expectations.
#[derive(Clone, Copy, Default)]
struct PairWeights {
    product: Complex64,
    ntk: Complex64,
    /// The sizes of the parts that the last step added up in each.
    product_parts: f64,
    ntk_parts: f64,
}

/// One summand of what a step makes of a word.
struct Image {
    word: PauliWord,
    factor: Complex64,
    frequency: f64,
}

pub(super) struct Table<'a> {
    problem: &'a Problem,
    rows: [usize; 2],
    /// For each parameter, the index of the step at which the words meet it last.
    last: BTreeMap<usize, usize>,
    pairs: BTreeMap<Pair, PairWeights>,
}

impl<'a> Table<'a> {
    /// The table of two terms, which will go through these `steps`.
    pub(super) fn new(
        problem: &'a Problem,
        [(a, first), (b, second)]: [(f64, PauliWord); 2],
        rows: [usize; 2],
        steps: &BTreeSet<usize>,
    ) -> Self {
        let parameter = |&index: &usize| Some((problem.bound.steps()[index].parameter()?.0, index));
        let mut last = BTreeMap::new();
        last.extend(steps.iter().rev().filter_map(parameter));
        let pair = Pair { words: [first, second], frequencies: BTreeMap::new() };
        let weights = PairWeights { product: (a * b).into(), ..PairWeights::default() };
        Self { problem, rows, last, pairs: BTreeMap::from([(pair, weights)]) }
    }

    pub(super) fn len(&self) -> usize {
        self.pairs.len()
    }

    /// Takes every pair back through the step with this index.
    pub(super) fn apply(&mut self, index: usize) -> Result<()> {
        let parameter = self.problem.bound.steps()[index].parameter().map(|(number, _)| number);
        for (Pair { words, frequencies }, weights) in std::mem::take(&mut self.pairs) {
            let [first, second] = words;
            let firsts = self.images(index, first, self.rows[0])?;
            let seconds = self.images(index, second, self.rows[1])?;
            for (first, second) in firsts.iter().flat_map(|a| seconds.iter().map(move |b| (a, b))) {
                let (mut factor, mut weights) = (first.factor * second.factor, weights);
                let mut frequencies = frequencies.clone();
                if let Some(parameter) = parameter {
                    let before =
                        frequencies.remove(&parameter).unwrap_or_default().map(f64::from_bits);
                    let (left, right) = (before[0] + first.frequency, before[1] + second.frequency);
                    if self.last[&parameter] == index {
                        factor *=
                            self.problem.distributions[parameter].characteristic(left + right);
                        weights.ntk -= left * right * weights.product;
                    } else if left != 0.0 || right != 0.0 {
                        frequencies.insert(parameter, [left.to_bits(), right.to_bits()]);
                    }
                }
                if factor != Complex64::ZERO {
                    let pair =
                        Pair { words: [first.word.clone(), second.word.clone()], frequencies };
                    self.pairs.entry(pair).or_default().add(factor, &weights);
                }
            }
        }
        self.pairs.retain(|_, weights| !weights.has_cancelled());
        Ok(())
    }

    /// The averages, once all steps have been applied.
    pub(super) fn averages(&self) -> Averages {
        let mut averages = Averages::default();
        for (Pair { words, .. }, weights) in &self.pairs {
            let [first, second] =
                [0, 1].map(|side| self.problem.bound.expectation(&words[side], self.rows[side]));
            averages.product += first * second * weights.product.re;
            averages.ntk += first * second * weights.ntk.re;
        }
        averages
    }

    fn images(
        &self,
        index: usize,
        mut word: PauliWord,
        row: usize,
    ) -> Result<SmallVec<[Image; 4]>> {
        let image = |word, factor: Complex64, frequency| Image { word, factor, frequency };
        let (axis, angle, scale) = match &self.problem.bound.steps()[index] {
            Step::Clifford(clifford) => {
                let sign = clifford.preimage(&mut word);
                return Ok(smallvec![image(word, sign.re().into(), 0.0)]);
            }
            Step::Noise(noise) => {
                let images = noise.images(&word).into_iter();
                return Ok(images.map(|(share, word)| image(word, share.into(), 0.0)).collect());
            }
            Step::Rotation { axis, angle } => (axis, angle.get(row), 0.0),
            Step::Trainable { axis, scale, offset, .. } => (axis, *offset, scale.get(row)),
            Step::Formula { .. } => {
                let origin = self.problem.bound.origin(index);
                return Err(Error::Setting(format!("{origin} has an angle that is not affine")));
            }
        };
        if axis.commutes_with(&word) {
            return Ok(smallvec![image(word, Complex64::ONE, 0.0)]);
        }
        let ((sin, cos), mut partner) = (sin_cos(angle), word.clone());
        let sign = Phase::re(turn_preimage(axis, 1, &mut partner));
        if scale == 0.0 {
            return Ok(smallvec![
                image(word, cos.into(), 0.0),
                image(partner, (sign * sin).into(), 0.0)
            ]);
        }
        let both = |direction: f64| {
            let half = Complex64::new(cos, direction * sin) / 2.0;
            let across = -direction * sign * Complex64::I * half;
            [(word.clone(), half), (partner.clone(), across)]
                .map(|(word, factor)| image(word, factor, direction * scale))
        };
        Ok([1.0, -1.0].into_iter().flat_map(both).collect())
    }
}

impl PairWeights {
    fn add(&mut self, factor: Complex64, other: &Self) {
        let (product, ntk) = (factor * other.product, factor * other.ntk);
        (self.product, self.ntk) = (self.product + product, self.ntk + ntk);
        self.product_parts += product.l1_norm();
        self.ntk_parts += ntk.l1_norm();
    }

    fn has_cancelled(&self) -> bool {
        self.product.l1_norm() <= CANCELLED * self.product_parts
            && self.ntk.l1_norm() <= CANCELLED * self.ntk_parts
    }
}
