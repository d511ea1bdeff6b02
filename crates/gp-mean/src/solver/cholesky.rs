//! A task by one Cholesky factor of M + s.

use qntk_kernel::solve::{Cholesky, Cost};
use qntk_kernel::{Covariance, MatRef};

use super::flow::{self, Flow};
use super::job::{Job, Solve};
use super::quadrature::Operator;
use super::{quadrature, spread};
use crate::decomposition::{Kind, Spectrum};
use crate::linearisation::SamplingError;
use crate::measure::Measure;
use crate::prediction::Findings;
use crate::{Decomposition, Details, Result, Solution, Solver};

const NAME: Solver = Solver::Cholesky;

pub(super) struct Factorisation;

impl Solve for Factorisation {
    fn cost(&self, job: Job<'_, '_>) -> Result<Cost> {
        let Job { task, system, residuals } = job;
        flow::shift(task, NAME)?;
        let (size, (rows, outputs)) = (system.size() as f64, residuals.shape());
        let solves = flow::solves(&task.training) as f64;
        let mut cost = system.cost() + Cholesky::cost(system.size());
        cost.flops += system.pass(outputs) + 2.0 * solves * size * size * outputs as f64;
        cost.numbers += flow::VECTORS * (rows + task.prior.shape().1) as f64 * outputs as f64;
        if task.wants_details {
            let needs = "infinite time for the standard errors of a sampled kernel";
            NAME.needs(needs, task.training.time().is_infinite() || !system.is_sampled()?)?;
            cost.flops += Cholesky::cost(system.size()).flops;
            cost.numbers += f64::from(task.wants_decomposition) * size * size / 2.0;
            cost = cost + quadrature::cost(job).then(spread::cost(job)?);
        }
        Ok(cost)
    }

    fn solve<'a>(&self, job: Job<'_, 'a>, _: f64) -> Result<Solution<'a>> {
        let Job { task, system, residuals } = job;
        let shift = flow::shift(task, NAME)?;
        let matrix = system.matrix()?;
        let biases = if task.wants_details { matrix.bias_modes()? } else { None };
        let mut factor = Cholesky::new(matrix.entries, &task.meter);
        flow::factorise(&mut factor, matrix.trace, shift, NAME)?;

        let solve = |vectors: MatRef<'_, f64>| Ok(factor.solve(vectors)?);
        let flow = Flow { job, shift, solve: &solve };
        let labels = system.enter(residuals)?;
        let learnt = flow.gain(labels.as_ref())?;
        let solution = flow.solution(NAME, learnt.as_ref())?;
        if !task.wants_details {
            return Ok(solution);
        }

        let (training, covariance) = (task.training, spread::covariance(system)?);
        let operator = Operator { factor: &factor, biases: biases.as_ref() };
        let (mut measure, scale) =
            quadrature::measure(&flow, operator, labels.as_ref(), covariance.as_ref())?;
        let largest = biases.map_or(scale, |biases| biases.modes.values[0]);
        let spreads = Spreads::new(&flow, learnt.as_ref(), covariance.as_ref(), &measure)?;
        let gain = |vectors: MatRef<'_, f64>| flow.gain_on_rows(vectors);
        let misses_features = system.misses_features(training.effective_ridge(), gain)?;

        let packed = task.wants_decomposition.then(|| factor.packed());
        // This comes last, as it takes the place of the factor.
        let rank = factor.count_above(system.zero_share() * scale)?.unwrap_or(0);
        NAME.needs("a kernel of rank 2 or more", rank > 1)?;
        if rank == residuals.nrows() {
            measure.null_square = 0.0;
        }
        let spectrum = Spectrum { measure, rank, largest, scale, misses_features };
        let kept = |factor| {
            Decomposition::new(system, Kind::Cholesky { factor, spectrum: spectrum.clone() })
        };
        Ok(Solution { decomposition: packed.map(kept), ..spreads.added_to(solution, spectrum)? })
    }
}

/// What it takes to solve a job by the factor of an earlier one.
pub(super) fn cost_by_factor(job @ Job { task, system, residuals }: Job<'_, '_>) -> Result<Cost> {
    let own = Cost { flops: system.pass(residuals.ncols()), ..system.cost() };
    Ok(if task.wants_details { own + spread::cost(job)? } else { own })
}

/// The solution by such a `factor`, and by what was then found of the `spectrum`.
pub(super) fn by_factor<'a>(
    job @ Job { task, system, residuals }: Job<'_, 'a>,
    factor: &[f64],
    spectrum: &Spectrum,
) -> Result<Solution<'a>> {
    let factor = Cholesky::unpacked(system.size(), factor, &task.meter)?;
    let solve = |vectors: MatRef<'_, f64>| Ok(factor.solve(vectors)?);
    let flow = Flow { job, shift: flow::shift(task, NAME)?, solve: &solve };
    let learnt = flow.gain(system.enter(residuals)?.as_ref())?;
    let solution = flow.solution(NAME, learnt.as_ref())?;
    if !task.wants_details {
        return Ok(solution);
    }
    let spreads = Spreads::new(
        &flow,
        learnt.as_ref(),
        spread::covariance(system)?.as_ref(),
        &spectrum.measure,
    )?;
    spreads.added_to(solution, spectrum.clone())
}

/// The details that depend on the test rows.
struct Spreads {
    variance: Vec<f64>,
    sampling: Option<SamplingError>,
}

impl Spreads {
    fn new(
        flow: &Flow<'_, '_>,
        learnt: MatRef<'_, f64>,
        covariance: Option<&Covariance>,
        measure: &Measure,
    ) -> Result<Self> {
        let norm = measure.whitened_norm(&flow.job.task.training);
        Ok(Self {
            variance: spread::variance(flow, covariance)?,
            sampling: spread::sampling_error(flow, learnt, norm)?,
        })
    }

    fn added_to(self, solution: Solution<'_>, spectrum: Spectrum) -> Result<Solution<'_>> {
        let (Spectrum { measure, rank, largest, scale, misses_features }, training) =
            (spectrum, solution.training);
        let findings = Findings {
            variance: self.variance,
            constant_kernel: None,
            unfittable: measure.unfittable_share(),
            sampling: self.sampling,
            misses_features,
            condition: scale * training.gain(measure.smallest()),
        };
        let details = Details::new(&solution.mean, training, findings, measure, rank, largest)?;
        Ok(Solution { details: Some(details), ..solution })
    }
}
