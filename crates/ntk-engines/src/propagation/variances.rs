//! Gradient variances from walks.
//!
//! A hit adds its mean square to the parameter that it is marked for, or else to each that has
//! added to its degree. The hits on the mean branches are the mean derivative, which is part of
//! the mean square but not of the variance.

use std::collections::BTreeMap;

use super::walker::{Hit, Mark};

/// What one sample says of each parameter's derivative.
pub(super) struct Derivatives<'a> {
    /// The share of the rows that each distinct input stands for.
    shares: &'a [f64],
    /// The mean squares, less those of the mean derivatives that are known for certain.
    pub(super) squares: Vec<f64>,
    /// The squares of those.
    certain: Vec<f64>,
    /// For each input, an estimate of the mean derivatives that depend on a drawn θ.
    means: BTreeMap<usize, Vec<f64>>,
}

impl<'a> Derivatives<'a> {
    pub(super) fn new(parameters: usize, shares: &'a [f64]) -> Self {
        let [squares, certain] = [(); 2].map(|()| vec![0.0; parameters]);
        Self { shares, squares, certain, means: BTreeMap::new() }
    }

    pub(super) fn add(&mut self, hit: &Hit<'_>) {
        let (course, values) = (hit.course, hit.values.as_flattened());
        let square =
            course.weight * hit.scale * hit.scale * mean_product(self.shares, values, values);
        match course.mark {
            Mark::None => {
                for passage in hit.trail.of(course) {
                    self.squares[passage.parameter] += passage.degree * square;
                }
            }
            Mark::Carried { parameter, .. } | Mark::Taken { parameter }
                if course.is_on_mean && !course.has_drawn =>
            {
                self.certain[parameter] += square;
            }
            Mark::Carried { parameter, .. } | Mark::Taken { parameter } => {
                self.squares[parameter] += square;
                if course.is_on_mean {
                    let means = self.means.entry(parameter).or_insert(vec![0.0; self.shares.len()]);
                    for (mean, value) in means.iter_mut().zip(values) {
                        *mean += course.weight * hit.scale * value;
                    }
                }
            }
        }
    }

    /// An unbiased estimate of each mean square.
    pub(super) fn mean_squares(&self) -> impl Iterator<Item = f64> {
        self.squares.iter().zip(&self.certain).map(|(square, certain)| square + certain)
    }

    /// An unbiased estimate of each variance, from this sample and an independent one. The product
    /// of their mean derivatives stands for the square of the true ones.
    pub(super) fn variances(&self, other: &Self) -> Vec<f64> {
        let pairs = self.squares.iter().zip(&other.squares);
        let mut variances: Vec<f64> = pairs.map(|(first, second)| (first + second) / 2.0).collect();
        for (&parameter, first) in &self.means {
            if let Some(second) = other.means.get(&parameter) {
                variances[parameter] -= mean_product(self.shares, first, second);
            }
        }
        variances
    }
}

fn mean_product(shares: &[f64], first: &[f64], second: &[f64]) -> f64 {
    shares.iter().zip(first).zip(second).map(|((share, a), b)| share * a * b).sum()
}
