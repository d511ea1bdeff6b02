//! The variance v₁ of one plain sample of Algorithm 1, which is the unit of the speed ratio.

use std::array;

use anyhow::{Result, anyhow, ensure};
use qntk::clifford_sim::sliced::{LANES, Lanes, Simd};
use qntk::qnn_circuit::bound::CliffordView;
use qntk::qnn_circuit::simulation::{Sweep, Turns};
use rand::rngs::ChaCha8Rng;
use rand::{Rng, RngExt, SeedableRng};
use rayon::prelude::*;

use crate::lab::KernelOutput;
use crate::statistics::{mean, mean_square, standard_error};
use crate::workload::Workload;

/// v₁ and its standard error: the mean square distance of a plain sample from K, over the entries.
///
/// Each block of samples takes one random entry. The `fast` estimate stands in for K, and it is an
/// error if the plain samples disagree with it.
pub fn variance(workload: &Workload, fast: &KernelOutput, samples: usize) -> Result<(f64, f64)> {
    eprintln!("{}: {samples} plain samples", workload.name);
    let bound = workload.model.bind(&workload.rows())?;
    let view = CliffordView::new(&bound).map_err(|obstacle| anyhow!("{obstacle}"))?;
    let sweep = Sweep::new(&view, Simd::detect());
    let block = |number: usize| {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        rng.set_stream(number as u64);
        let [i, j] = [(); 2].map(|()| rng.random_range(0..bound.rows()));
        let mut plane = |()| Lanes(array::from_fn(|_| rng.next_u64()));
        let points: Vec<Turns> = (0..bound.parameters()).map(|_| [(); 2].map(&mut plane)).collect();
        let misses = entry(&sweep, &points, [i, j])?.map(|sample| sample - fast.ntk[i][j]);
        Ok((mean(misses), mean_square(misses) - fast.stderr[i][j].powi(2)))
    };
    let blocks = (0..samples.div_ceil(LANES)).into_par_iter().map(block);
    let (biases, squares): (Vec<f64>, Vec<f64>) = blocks.collect::<Result<_>>()?;
    let noise = standard_error(&biases).hypot(mean_square(fast.stderr.concat()).sqrt());
    let bias = mean(biases);
    ensure!(bias.abs() <= 6.0 * noise, "plain samples of {} are off by {bias}", workload.name);
    Ok((mean(squares.iter().copied()), standard_error(&squares)))
}

/// The empirical NTK of two rows at the point of each lane.
fn entry(sweep: &Sweep<'_>, points: &[Turns], [i, j]: [usize; 2]) -> Result<[f64; LANES]> {
    let (mut first, mut sums) = (vec![[0.0; LANES]; points.len()], [0.0; LANES]);
    sweep
        .gradients(points, i, Lanes::ALL, &mut |parameter, slopes, _| first[parameter] = *slopes)?;
    sweep.gradients(points, j, Lanes::ALL, &mut |parameter, slopes, hits| {
        hits.ones().for_each(|lane| sums[lane] += first[parameter][lane] * slopes[lane]);
    })?;
    Ok(sums)
}

#[cfg(test)]
mod tests {
    use qntk::Mat;

    use super::*;

    /// With `rx(t)` and Z a sample is sin² t, so 0 or 1 with equal odds.
    #[test]
    fn one_rotation_has_variance_a_quarter_and_a_wrong_kernel_is_refused() {
        let qasm = "OPENQASM 3; input float t; qubit q; rx(t) q;";
        let model = qntk::read_model(qasm, "Z0").unwrap();
        let workload =
            Workload { name: "rx".into(), qasm: qasm.into(), model, inputs: Mat::zeros(1, 0) };
        let fast = |ntk| KernelOutput {
            ntk: vec![vec![ntk]],
            stderr: vec![vec![0.0]],
            covariance: Vec::new(),
        };
        assert_eq!(variance(&workload, &fast(0.5), 1 << 14).unwrap(), (0.25, 0.0));
        assert!(variance(&workload, &fast(0.6), 1 << 14).is_err());
    }
}
