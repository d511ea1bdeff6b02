//! The means of a tape's coefficients and of their products, on their way through one random stage.

use qnn_circuit::distribution::Moments;

use super::forms::Forms;
use super::lanes::{Block, Lanes};

/// A sum has cancelled if it is below this share of what was added up in it.
const CANCELLED: f64 = 1e-13;

/// The deviation δ of a stage's angle from its centre.
#[derive(Clone, Copy, Debug)]
pub(super) struct Deviation {
    pub(super) parameter: usize,
    pub(super) moments: Moments,
    /// The derivative of the angle by its parameter.
    pub(super) scale: f64,
}

/// For two random numbers a and b: their covariance, and E[∇a·∇b].
#[derive(Clone, Copy)]
pub(super) struct Products {
    pub(super) covariance: Block,
    pub(super) ntk: Block,
}

/// One share of a stage on some rows: its mean, and its entries of U and V.
#[derive(Clone, Copy)]
pub(super) struct RandomShare {
    pub(super) mean: Block,
    pub(super) of_cos: Block,
    pub(super) of_sin: Block,
}

/// For a share on the first rows and one on the second: the mean of their product, and the rest.
#[derive(Clone, Copy)]
struct TwoShares {
    mean: Block,
    products: Products,
}

/// The coefficients that are alive, for a block of pairs.
#[derive(Default)]
pub(super) struct State {
    pub(super) means: [Vec<Block>; 2],
    /// By the coefficient of the first rows, and then by that of the second.
    pub(super) products: Vec<Products>,
    /// All pairs of the shares of the stage that made it.
    pairs: Vec<TwoShares>,
}

impl RandomShare {
    /// Its derivative by δ.
    #[inline(always)]
    pub(super) fn derivative(self, deviation: Deviation) -> Self {
        let mean = Block::splat(deviation.moments.mean_cos) * self.of_sin;
        Self { mean, of_cos: self.of_sin, of_sin: Block::ZERO - self.of_cos }
    }
}

impl TwoShares {
    #[inline(always)]
    fn new([first, second]: [RandomShare; 2], deviation: Option<Deviation>) -> Self {
        let of_means = first.mean * second.mean;
        let Some(Deviation {
            moments: Moments { mean_cos, variance_cos, variance_sin },
            scale,
            ..
        }) = deviation
        else {
            return Self { mean: of_means, products: Products::ZERO };
        };
        let (of_cos, of_sin) = (first.of_cos * second.of_cos, first.of_sin * second.of_sin);
        let covariance = Block::splat(variance_cos) * of_cos + Block::splat(variance_sin) * of_sin;
        // The derivative by δ is V·cos δ − U·sin δ.
        let by_angle = Block::splat(variance_sin) * of_cos
            + Block::splat(variance_cos + mean_cos.powi(2)) * of_sin;
        let ntk = Block::splat(scale.powi(2)) * by_angle;
        Self { mean: of_means + covariance, products: Products { covariance, ntk } }
    }

    /// The products of two summands, from those of their coefficients and the product `of_means` of these.
    #[inline(always)]
    fn times(&self, coefficients: &Products, of_means: Block) -> Products {
        Products {
            covariance: self.mean * coefficients.covariance + self.products.covariance * of_means,
            ntk: self.mean * coefficients.ntk
                + self.products.ntk * (coefficients.covariance + of_means),
        }
    }
}

impl Products {
    const ZERO: Self = Self { covariance: Block::ZERO, ntk: Block::ZERO };
}

impl State {
    /// One coefficient, which is 1 for certain.
    pub(super) fn reset(&mut self) {
        self.means = [vec![Block::splat(1.0)], vec![Block::splat(1.0)]];
        self.products.clear();
        self.products.push(Products::ZERO);
    }

    /// Becomes what a stage with these `shares`, on the first rows and on the second, makes of the state `before`.
    #[inline(always)]
    pub(super) fn follow(
        &mut self,
        before: &Self,
        forms: &Forms,
        shares: &[Vec<RandomShare>; 2],
        deviation: Option<Deviation>,
    ) {
        self.pairs.clear();
        for &first in &shares[0] {
            for &second in &shares[1] {
                self.pairs.push(TwoShares::new([first, second], deviation));
            }
        }
        self.take_means(before, forms, shares);
        self.take_products(before, forms);
    }

    /// Whether any of its products is smaller than the `limit`, and yet not zero.
    pub(super) fn has_any_below(&self, limit: f64) -> bool {
        let is_below = |block: Block, limit: f64| {
            (0..Block::WIDTH).any(|lane| block.get(lane) != 0.0 && block.get(lane).abs() < limit)
        };
        self.means.iter().flatten().any(|&mean| is_below(mean, limit.sqrt()))
            || self
                .products
                .iter()
                .any(|it| is_below(it.covariance, limit) || is_below(it.ntk, limit))
    }

    /// The mean and the variance of the sum of its coefficients times independent `adjoints`. The first
    /// rows must be the second ones.
    #[inline(always)]
    pub(super) fn meet(&self, adjoints: &Self) -> [Block; 2] {
        let (mut mean, mut variance) = (Sum::ZERO, Sum::ZERO);
        let (own, theirs) = (&self.means[0], &adjoints.means[0]);
        for first in 0..own.len() {
            mean.add(own[first] * theirs[first]);
            for second in 0..own.len() {
                let place = first * own.len() + second;
                let (of_own, of_theirs) =
                    (self.products[place].covariance, adjoints.products[place].covariance);
                variance.add(
                    (of_theirs + theirs[first] * theirs[second]) * of_own
                        + of_theirs * own[first] * own[second],
                );
            }
        }
        [mean.unless_cancelled(), variance.unless_cancelled()]
    }

    /// The means that a stage makes of those `before` it.
    #[inline(always)]
    fn take_means(&mut self, before: &Self, forms: &Forms, shares: &[Vec<RandomShare>; 2]) {
        for ((means, before), shares) in self.means.iter_mut().zip(&before.means).zip(shares) {
            means.clear();
            for form in &forms.outputs {
                let mut mean = Sum::ZERO;
                for summand in form {
                    mean.add(shares[summand.share].mean * before[summand.input]);
                }
                means.push(mean.unless_cancelled());
            }
        }
    }

    /// The same for the products.
    #[inline(always)]
    fn take_products(&mut self, before: &Self, forms: &Forms) {
        let ([first_means, second_means], shares) = (&before.means, forms.shares.len());
        self.products.clear();
        for first_form in &forms.outputs {
            for second_form in &forms.outputs {
                let (mut covariance, mut ntk) = (Sum::ZERO, Sum::ZERO);
                for first in first_form {
                    for second in second_form {
                        let products = self.pairs[first.share * shares + second.share].times(
                            &before.products[first.input * second_means.len() + second.input],
                            first_means[first.input] * second_means[second.input],
                        );
                        covariance.add(products.covariance);
                        ntk.add(products.ntk);
                    }
                }
                let (covariance, ntk) = (covariance.unless_cancelled(), ntk.unless_cancelled());
                self.products.push(Products { covariance, ntk });
            }
        }
    }
}

/// A sum, and that of the sizes of its summands.
struct Sum {
    value: Block,
    size: Block,
}

impl Sum {
    const ZERO: Self = Self { value: Block::ZERO, size: Block::ZERO };

    #[inline(always)]
    fn add(&mut self, summand: Block) {
        self.value = self.value + summand;
        self.size = self.size
            + Block::from_fn(
                #[inline(always)]
                |lane| summand.get(lane).abs(),
            );
    }

    /// Rounding must not pass for a kernel where the true one is zero.
    #[inline(always)]
    fn unless_cancelled(&self) -> Block {
        Block::from_fn(
            #[inline(always)]
            |lane| {
                let value = self.value.get(lane);
                if value.abs() > CANCELLED * self.size.get(lane) { value } else { 0.0 }
            },
        )
    }
}
