//! A task by one Cholesky factor of M + s.

use qntk_kernel::MatRef;
use qntk_kernel::solve::{Cholesky, Cost};

use super::flow::{self, Flow};
use super::job::{Job, Solve};
use super::quadrature::Operator;
use super::{quadrature, spread};
use crate::prediction::Findings;
use crate::{Details, Result, Solution, Solver};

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
        let variance = spread::variance(&flow, covariance.as_ref())?;
        let sampling =
            spread::sampling_error(&flow, learnt.as_ref(), measure.whitened_norm(&training))?;
        let gain = |vectors: MatRef<'_, f64>| flow.gain_on_rows(vectors);
        let misses_features = system.misses_features(training.effective_ridge(), gain)?;

        // This comes last, as it takes the place of the factor.
        let rank = factor.count_above(system.zero_share() * scale)?.unwrap_or(0);
        NAME.needs("a kernel of rank 2 or more", rank > 1)?;
        if rank == residuals.nrows() {
            measure.null_square = 0.0;
        }
        let findings = Findings {
            variance,
            constant_kernel: None,
            unfittable: measure.unfittable_share(),
            sampling,
            misses_features,
            condition: scale * training.gain(measure.smallest()),
        };
        let details = Details::new(&solution.mean, training, findings, measure, rank, largest)?;
        Ok(Solution { details: Some(details), ..solution })
    }
}
