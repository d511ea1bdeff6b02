//! The diagnoses of the groups as one. Gradient variances are averaged over the outputs.

use ntk_engines::{Listed, Method};

use super::task::diagnose;
use super::{Diagnosis, Status, layers};
use crate::Result;
use crate::job::Job;

/// The diagnosis of a job whose estimate has this `method`, and whose tasks had these `engines`.
pub(crate) fn of_job(job: &Job, engines: &[Option<Listed>], method: Method) -> Result<Diagnosis> {
    let Some(outputs) = &job.outputs else {
        return diagnose(engines[0], &job.tasks[0], job.tasks[0].bound().parameters());
    };
    let (bound, grouping) = (&outputs.survey.bound, &outputs.grouping);
    let count = bound.parameters();
    let mut whole = Diagnosis {
        class: bound.class(),
        method,
        cones: bound.cone_sizes(),
        variance_method: Method::Exact,
        variance_samples: 0,
        gradient_variance: vec![0.0; count],
        gradient_variance_stderr: vec![0.0; count],
        log10_gradient_variance: vec![None; count],
        gradient_mean_square: vec![0.0; count],
        gradient_mean_square_stderr: vec![0.0; count],
        log10_gradient_mean_square: vec![None; count],
        status: vec![Status::Dead; count],
        layers: layers::of_parameters(bound),
        fluctuation: None,
        fluctuation_stderr: None,
    };
    let mut fluctuations = Vec::new();
    for (((task, &by), group), parameters) in
        job.tasks.iter().zip(engines).zip(&grouping.groups).zip(&outputs.parameters)
    {
        let parameters = parameters.clone().unwrap_or_else(|| (0..count).collect());
        let part = diagnose(by, task, parameters.len())?;
        add(&mut whole, &part, &parameters, group.len() as f64 / grouping.outputs() as f64);
        fluctuations.push(part.fluctuation.zip(part.fluctuation_stderr));
    }
    // The weights that stand for a readout have its mean kernel, but not its fluctuation.
    if !outputs.has_readout {
        let known: Option<Vec<(f64, f64)>> = fluctuations.into_iter().collect();
        let largest = known.into_iter().flatten().max_by(|a, b| a.0.total_cmp(&b.0));
        (whole.fluctuation, whole.fluctuation_stderr) = largest.unzip();
    }
    Ok(whole)
}

/// Adds a group with these `parameters` and this `share` of the outputs. Errors add up whole, as groups may share draws.
fn add(whole: &mut Diagnosis, part: &Diagnosis, parameters: &[usize], share: f64) {
    // The whole is only as certain as its least certain part.
    if whole.variance_method == Method::Exact || whole.variance_samples < part.variance_samples {
        (whole.variance_method, whole.variance_samples) =
            (part.variance_method, part.variance_samples);
    }
    for (own, &at) in parameters.iter().enumerate() {
        whole.gradient_variance[at] += share * part.gradient_variance[own];
        whole.gradient_variance_stderr[at] += share * part.gradient_variance_stderr[own];
        whole.gradient_mean_square[at] += share * part.gradient_mean_square[own];
        whole.gradient_mean_square_stderr[at] += share * part.gradient_mean_square_stderr[own];
        for (sum, added) in [
            (&mut whole.log10_gradient_variance[at], part.log10_gradient_variance[own]),
            (&mut whole.log10_gradient_mean_square[at], part.log10_gradient_mean_square[own]),
        ] {
            let added = added.map(|log10| log10 + share.log10());
            *sum = (*sum).into_iter().chain(added).reduce(log10_of_sum);
        }
        if whole.status[at] == Status::Dead || part.status[own] == Status::Alive {
            whole.status[at] = part.status[own];
        }
    }
}

fn log10_of_sum(a: f64, b: f64) -> f64 {
    a.max(b) + (1.0 + 10f64.powf(-(a - b).abs())).log10()
}
