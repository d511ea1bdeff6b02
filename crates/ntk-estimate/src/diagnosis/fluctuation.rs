//! How far the empirical kernel of one network lies from the mean of many.

use rayon::prelude::*;

use crate::Error;
use crate::engine::gradients::ranges::ntk_range;
use crate::engine::statevector;
use crate::problem::Problem;

/// The fluctuation comes from this many draws of θ, on at most this many inputs.
const DRAWS: u64 = 32;
const INPUTS: usize = 8;

/// It is left out if the state vectors would touch more amplitudes than this, a few seconds' worth.
const MAX_AMPLITUDES: f64 = 2e9;

/// A kernel below this share of its bound is made of the squares of rounding errors.
const ROUNDING: f64 = 1e-24;

/// The rms spread over the rms mean, or `None` if the cones are too wide for the time or the memory, or the kernel is zero.
pub(super) fn measure(problem: &Problem) -> Result<Option<f64>, Error> {
    let Ok(network) = statevector::network(problem) else { return Ok(None) };
    let all = problem.bound.rows();
    let rows: Vec<usize> =
        (0..all.min(INPUTS)).map(|place| place * all / all.min(INPUTS)).collect();
    if network.cost() * (rows.len() as u64 * DRAWS) as f64 > MAX_AMPLITUDES {
        return Ok(None);
    }
    let kernel = |draw: u64| {
        let found = network.values_and_gradients(&problem.draw(draw), &rows)?;
        let gradients: Vec<Vec<f64>> = found.into_iter().map(|(_, gradient)| gradient).collect();
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        Ok(gradients.iter().flat_map(|a| gradients.iter().map(|b| dot(a, b))).collect::<Vec<_>>())
    };
    let kernels = || (0..DRAWS).into_par_iter().map(kernel).collect::<Result<Vec<_>, Error>>();
    let kernels = problem.budget().install(network.bytes(), kernels)??;
    let (mut signal, mut noise) = (0.0, 0.0);
    for entry in 0..rows.len().pow(2) {
        let mean = kernels.iter().map(|kernel| kernel[entry]).sum::<f64>() / DRAWS as f64;
        signal += mean * mean;
        noise += kernels.iter().map(|kernel| (kernel[entry] - mean).powi(2)).sum::<f64>()
            / (DRAWS - 1) as f64;
    }
    Ok((signal.sqrt() > ROUNDING * ntk_range(problem)?).then(|| (noise / signal).sqrt()))
}
