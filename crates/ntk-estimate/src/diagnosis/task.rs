//! The diagnosis of one observable.

use std::f64::consts::LOG10_2;

use ntk_engines::{Listed, Method};
use qntk_kernel::context::Stage;

use super::{Diagnosis, fluctuation, layers, stationary};
use crate::Result;
use crate::planner::variances;
use crate::task::Task;

/// The diagnosis of a task whose kernel comes `by` this engine, or from one network. Its first
/// `own` parameters are the circuit's, and any others stand for a readout.
pub(crate) fn diagnose(by: Option<Listed>, task: &Task, own: usize) -> Result<Diagnosis> {
    task.announce(Stage::Variances)?;
    let (bound, (variances, variance_method)) = (task.bound(), variances::find(by, task)?);
    let (squares, squares_stderr) = variances.squares();
    let plain = |(parameter, value): (usize, &f64)| variances.plain(parameter, *value);
    let log10 = |(parameter, value): (usize, &f64)| {
        (*value > 0.0).then(|| value.log10() + LOG10_2 * variances.exponent(parameter))
    };
    // An error that underflows must not read as certainty.
    let error = |entry: (usize, &f64)| {
        if *entry.1 > 0.0 { plain(entry).max(f64::MIN_POSITIVE) } else { 0.0 }
    };
    let fluctuation = fluctuation::measure(task)?;
    Ok(Diagnosis {
        class: bound.class(),
        method: by.map_or(Method::Exact, |by| by.method),
        cones: bound.cone_sizes(),
        variance_method,
        variance_samples: variances.samples,
        status: stationary::statuses(task, &variances, own)?,
        gradient_variance: variances.values.iter().enumerate().map(plain).collect(),
        gradient_variance_stderr: variances.stderr.iter().enumerate().map(error).collect(),
        log10_gradient_variance: variances.values.iter().enumerate().map(log10).collect(),
        gradient_mean_square: squares.iter().enumerate().map(plain).collect(),
        gradient_mean_square_stderr: squares_stderr.iter().enumerate().map(error).collect(),
        log10_gradient_mean_square: squares.iter().enumerate().map(log10).collect(),
        layers: layers::of_parameters(bound),
        fluctuation: fluctuation.map(|found| found.value),
        fluctuation_stderr: fluctuation.map(|found| found.stderr),
    })
}
