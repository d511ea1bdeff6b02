//! How far the empirical kernel of one network lies from the mean of many.

use ntk_engines::ntk_range;
use qnn_sim::Resources;
use rayon::prelude::*;

use crate::Result;
use crate::task::Task;

/// The fluctuation comes from this many draws of θ, on at most this many inputs.
const DRAWS: u64 = 32;
const INPUTS: usize = 8;

/// It is left out if the simulation would take more operations than this, a few seconds' worth.
const MAX_OPERATIONS: f64 = 3e8;

/// A kernel below this share of its bound is made of the squares of rounding errors.
const ROUNDING: f64 = 1e-24;

/// If fewer draws than this hold all of the kernel, as on a plateau, the spread may be far larger
/// than they can show.
const LEAST_EFFECTIVE_DRAWS: f64 = 3.0;

/// The rms spread over the rms mean.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fluctuation {
    pub(super) value: f64,
    /// By the jackknife over the draws.
    pub(super) stderr: f64,
}

/// There is none if no simulator is exact within the time and the memory, or the kernel is zero or
/// rests on rare draws.
pub(super) fn measure(task: &Task) -> Result<Option<Fluctuation>> {
    let (problem, most) = (&task.problem, task.granted(MAX_OPERATIONS));
    let rows = problem.some_rows(INPUTS);
    let gradients = (rows.len() as u64 * DRAWS) as f64;
    let resources = Resources { rival: most / gradients, gradients, ..problem.resources() };
    let Ok(simulator) = qnn_sim::cheapest(problem.bound(), &resources) else { return Ok(None) };
    let cost = simulator.cost();
    let operations = cost.operations * gradients;
    if operations > most
        || problem.memory().check(cost.held, cost.bytes).is_err()
        || !simulator.is_exact()
    {
        return Ok(None);
    }
    resources.context.spend(operations);
    let kernel = |draw: u64| {
        let found = simulator.gradients(&problem.draw(draw), &rows)?;
        let gradients: Vec<Vec<f64>> = found.into_iter().map(|row| row.gradient).collect();
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        Ok(gradients.iter().flat_map(|a| gradients.iter().map(|b| dot(a, b))).collect::<Vec<_>>())
    };
    let kernels =
        || (0..DRAWS).into_par_iter().map(kernel).collect::<Result<Vec<_>, ntk_engines::Error>>();
    let kernels = problem.memory().install(cost.bytes, kernels)??;
    let (signal, noise) = signal_and_noise(kernels.iter());
    if signal <= ROUNDING * ntk_range(problem)? {
        return Ok(None);
    }
    let without = |left_out: usize| {
        let (signal, noise) =
            signal_and_noise(kernels[..left_out].iter().chain(&kernels[left_out + 1..]));
        noise / signal
    };
    let (values, count) = (Vec::from_iter((0..kernels.len()).map(without)), DRAWS as f64);
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    let stderr = (squares * (count - 1.0) / count).sqrt();
    let value = noise / signal;
    let is_known = stderr.is_finite() && count / (1.0 + value * value) >= LEAST_EFFECTIVE_DRAWS;
    Ok(is_known.then_some(Fluctuation { value, stderr }))
}

/// The norms of the mean of some kernels, and of their standard deviation.
fn signal_and_noise<'a>(kernels: impl Iterator<Item = &'a Vec<f64>>) -> (f64, f64) {
    let kernels = Vec::from_iter(kernels);
    let (count, mut signal, mut noise) = (kernels.len() as f64, 0.0, 0.0);
    for entry in 0..kernels[0].len() {
        let mean = kernels.iter().map(|kernel| kernel[entry]).sum::<f64>() / count;
        signal += mean * mean;
        noise += kernels.iter().map(|kernel| (kernel[entry] - mean).powi(2)).sum::<f64>();
    }
    (f64::sqrt(signal), f64::sqrt(noise / (count - 1.0)))
}
