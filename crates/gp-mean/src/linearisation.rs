//! The first-order change of the mean when the kernel changes.
//!
//! For μ = m(x) + K(x, X) α with α = g(K)(Y − m(X)), the coefficients change, in modes, by
//!
//! δαᵢ = −g(λᵢ) (Σⱼ ρᵢⱼ δKᵢⱼ αⱼ + δmᵢ),  ρᵢⱼ = −g[λᵢ, λⱼ] / (g(λᵢ) g(λⱼ)),
//!
//! where g[·, ·] is the divided difference (the formula of Daleckii and Krein). At infinite time
//! ρ = 1. Otherwise it is smooth and lies between ½ and 1, so a few terms ρ ≈ Σ u vᵀ stand in for
//! it, and δK is needed only in products with a few vectors v ∘ α, the *probes*.

use qntk_kernel::solve::Stream;
use qntk_kernel::solve::entrywise::scale_rows;
use qntk_kernel::{Mat, MatRef};

use crate::{Result, Training};

/// The largest error left in ρ at the nodes.
const TOLERANCE: f64 = 1e-7;
/// The ratio between neighbouring exponents that serve as nodes.
const NODE_RATIO: f64 = 1.1;
/// e^(−40) is lost in rounding.
const SETTLED: f64 = 40.0;
/// Below this exponent the closed form of ρ cancels, and its series to first order is closer.
const BARELY_STARTED: f64 = 1e-5;
/// The most nodes that are spaced evenly by position.
const EVEN_NODES: usize = 32;

pub(crate) struct SamplingError {
    /// The standard error of the mean, test rows × outputs.
    pub(crate) stderr: Mat<f64>,
    /// See [`Linearisation::noise`].
    pub(crate) noise: f64,
}

/// Matrices "by batch" hold the outputs of the first batch, then those of the second, and so on.
#[derive(Clone, Copy)]
pub(crate) struct Batches {
    count: usize,
    outputs: usize,
}

impl Batches {
    /// That layout, unless there is no batch.
    pub(crate) fn new(count: usize, outputs: usize) -> Option<Self> {
        (count > 0).then_some(Self { count, outputs })
    }

    pub(crate) fn columns(self) -> usize {
        self.count * self.outputs
    }

    /// A matrix by batch, from its entry at a row, a batch and an output.
    pub(crate) fn matrix(
        self,
        rows: usize,
        entry: impl Fn(usize, usize, usize) -> f64,
    ) -> Mat<f64> {
        Mat::from_fn(rows, self.columns(), |i, j| entry(i, j / self.outputs, j % self.outputs))
    }

    /// The [`spread`](Self::spread) of the outputs that a `change` of their coefficients gives some `features`.
    /// What the noise `of_mean` does to those rows has a column for each batch.
    pub(crate) fn spread_of_features(
        self,
        features: &Stream<'_>,
        change: MatRef<'_, f64>,
        of_mean: Option<Mat<f64>>,
    ) -> Result<Mat<f64>> {
        let mut stderr = Mat::zeros(features.rows(), self.outputs);
        for block in features.blocks() {
            let (rows, block) = block?;
            let mut changes = features.block_times(block.as_ref(), change)?;
            if let Some(of_mean) = &of_mean {
                qntk_kernel::Error::check_shape(
                    "batches of the mean",
                    self.count,
                    of_mean.ncols(),
                )?;
                changes += self.matrix(rows.len(), |i, batch, _| of_mean[(rows.start + i, batch)]);
            }
            stderr.get_mut(rows, ..).copy_from(self.spread(changes.as_ref()));
        }
        Ok(stderr)
    }

    /// The root of the sum of squares over the batches.
    pub(crate) fn spread(self, changes: MatRef<'_, f64>) -> Mat<f64> {
        Mat::from_fn(changes.nrows(), self.outputs, |i, output| {
            let batches = (output..changes.ncols()).step_by(self.outputs);
            batches.map(|j| changes[(i, j)].powi(2)).sum::<f64>().sqrt()
        })
    }
}

pub(crate) struct Linearisation {
    pub(crate) gains: Vec<f64>,
    pub(crate) outputs: usize,
    /// The vectors u.
    left: Vec<Vec<f64>>,
    /// The probes in modes, term after term. The first term's are α itself.
    pub(crate) probes: Mat<f64>,
    /// The norm of g^½ (Y − m).
    norm: f64,
}

impl Linearisation {
    /// `residuals` are Y − m(X), in modes.
    pub(crate) fn new(values: &[f64], residuals: MatRef<'_, f64>, training: &Training) -> Self {
        let (gains, outputs) = (training.gains(values), residuals.ncols());
        let exponents: Vec<f64> = values.iter().map(|&value| training.exponent(value)).collect();
        let (left, right): (Vec<_>, Vec<_>) = separate(&exponents).into_iter().unzip();
        let probes = Mat::from_fn(values.len(), right.len() * outputs, |j, column| {
            right[column / outputs][j] * gains[j] * residuals[(j, column % outputs)]
        });
        let norm = whitened_norm(&gains, residuals);
        Self { gains, outputs, left, probes, norm }
    }

    /// Σⱼ ρᵢⱼ δKᵢⱼ αⱼ by batch. `deviate` gives δK times one term's probes, in modes and by batch,
    /// from the column at which those probes start.
    pub(crate) fn pull(
        &self,
        batches: Batches,
        deviate: impl Fn(usize) -> Result<Mat<f64>>,
    ) -> Result<Mat<f64>> {
        let mut sum = Mat::zeros(self.gains.len(), batches.columns());
        for (term, left) in self.left.iter().enumerate() {
            sum += scale_rows(left, deviate(term * self.outputs)?.as_ref());
        }
        Ok(sum)
    }

    /// ‖δα‖/‖α‖ in the norm of g(K)⁻¹: the noise of the eigenvalues relative to λ + r, weighted by
    /// their part in the fit. The linearisation is good while it is well below 1.
    pub(crate) fn noise(&self, pull: MatRef<'_, f64>) -> f64 {
        if self.norm > 0.0 { whitened_norm(&self.gains, pull) / self.norm } else { 0.0 }
    }
}

fn whitened_norm(gains: &[f64], modes: MatRef<'_, f64>) -> f64 {
    scale_rows(&gains.iter().map(|gain| gain.sqrt()).collect::<Vec<_>>(), modes).norm_l2()
}

/// ρ for the exponents a = ηt(λ + r) of two modes, with no cancellation where they are close.
fn coupling(a: f64, b: f64) -> f64 {
    let (large, small) = (a.max(b), a.min(b));
    let mean_decay = |x: f64| if x > 0.0 { -(-x).exp_m1() / x } else { 1.0 };
    if small > SETTLED {
        1.0
    } else if large < BARELY_STARTED {
        0.5 + (a + b) / 12.0
    } else {
        (1.0 - (-small).exp() * mean_decay(large - small) / mean_decay(small)) / -(-large).exp_m1()
    }
}

/// Terms (u, v) with ρ ≈ Σ u vᵀ, for exponents that descend. The first is all ones, and the others
/// come from Gaussian elimination, with complete pivoting among a few nodes.
fn separate(exponents: &[f64]) -> Vec<(Vec<f64>, Vec<f64>)> {
    let size = exponents.len();
    let mut nodes: Vec<usize> = Vec::new();
    for (j, exponent) in exponents.iter().enumerate() {
        let apart = nodes.last().is_none_or(|&last| exponents[last] > NODE_RATIO * exponent);
        if apart || j + 1 == size {
            nodes.push(j);
        }
    }
    // Modes that lie close together need nodes between them, to see how ρ bends.
    nodes.extend((0..size).step_by(size / EVEN_NODES + 1));

    let mut terms = vec![(vec![1.0; size], vec![1.0; size])];
    loop {
        let rest = |i: usize, j: usize| {
            coupling(exponents[i], exponents[j])
                - terms.iter().map(|(u, v)| u[i] * v[j]).sum::<f64>()
        };
        let pairs = nodes.iter().flat_map(|&i| nodes.iter().map(move |&j| (i, j, rest(i, j))));
        match pairs.max_by(|(.., a), (.., b)| a.abs().total_cmp(&b.abs())) {
            Some((row, column, pivot)) if pivot.abs() > TOLERANCE => {
                let u = (0..size).map(|i| rest(i, column)).collect();
                let v = (0..size).map(|j| rest(row, j) / pivot).collect();
                terms.push((u, v));
            }
            _ => return terms,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_terms_give_the_coupling_of_every_pair() {
        for (largest, decades) in [(1e6, 14.0), (30.0, 2.0), (2.0, 0.03), (1e-3, 9.0)] {
            let exponents: Vec<f64> =
                (0..500).map(|j| largest * 10_f64.powf(-decades * f64::from(j) / 500.0)).collect();
            let terms = separate(&exponents);
            assert!(terms.len() <= 12, "{} terms", terms.len());
            for (i, j) in (0..500).flat_map(|i| (0..500).map(move |j| (i, j))) {
                let sum: f64 = terms.iter().map(|(u, v)| u[i] * v[j]).sum();
                assert!((sum - coupling(exponents[i], exponents[j])).abs() < 1e-6);
            }
        }
        assert_eq!(separate(&[f64::INFINITY; 3]).len(), 1);
    }
}
