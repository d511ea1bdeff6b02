//! A start with no spread. There is nothing to average: K is the empirical kernel of one network,
//! and K₀ is zero.

use std::ops::Range;
use std::sync::Arc;

use qntk_kernel::{Deviation, Mat, MatRef, dense};
use rayon::prelude::*;

use super::choice::{self, Solved};
use super::gradients::ranges::slope_ranges;
use super::statevector::{self, Statevector};
use super::sums::engine::SumsOfWords;
use super::{Cost, Engine, MeanSquares, Outcome, QUICK, Refusal, Role, Variances, sums};
use crate::estimate::solution::{Matrices, Mean, Solution};
use crate::problem::Problem;
use crate::{Error, Method};

/// A state vector leaves a derivative below this share of its range where the true one is zero.
const ROUNDING: f64 = 1e-14;

/// Progress is reported after this many rows.
const ROWS_AT_ONCE: usize = 64;

/// The engine. It is not in the list, since it stands in for several methods.
#[derive(Debug)]
struct OnePoint;

/// The exact result, if the start is one point and the method can evaluate the network there.
pub(crate) fn solve(problem: &Problem) -> Result<Option<Solved>, Error> {
    if OnePoint.suits(problem).is_err() {
        return Ok(None);
    }
    match jacobian(problem) {
        // A random part of the walks may still fit.
        Err(Error::SumBudget { .. }) => Ok(None),
        found => Ok(Some(Solved { engine: &OnePoint, solution: found? })),
    }
}

/// Whether [`solve`] gives the result. Only sums of words must try before they know.
pub(crate) fn is_solvable(problem: &Problem) -> Result<bool, Error> {
    Ok(OnePoint.suits(problem).is_ok() && allows(&Statevector, problem)
        || solve(problem)?.is_some())
}

impl Engine for OnePoint {
    fn method(&self) -> Method {
        Method::Exact
    }

    fn role(&self) -> Role {
        Role::Exact
    }

    fn suits(&self, problem: &Problem) -> Result<(), Refusal> {
        let suits = problem.starts_at_one_point()
            && (allows(&Statevector, problem) || allows(&SumsOfWords, problem));
        suits.then_some(()).ok_or(Refusal::LeftToAnother)
    }

    fn cost(&self, _: &Problem) -> Result<Cost, Error> {
        Ok(Cost::default())
    }

    fn begin(&self, problem: &Problem, _: Cost) -> Result<Outcome, Error> {
        Ok(Outcome::Solved(jacobian(problem)?))
    }

    fn gradient_variances(&self, problem: &Problem) -> Result<Variances, Error> {
        let slopes = &jacobian(problem)?.slopes;
        let squares = slopes.col_iter().map(|each| each.squared_norm_l2() / slopes.nrows() as f64);
        let mean_squares = Some(MeanSquares::exact(squares.collect()));
        Ok(Variances { mean_squares, ..Variances::exact(vec![0.0; slopes.ncols()]) })
    }
}

/// Whether the settings and the circuit let an engine evaluate the network.
fn allows(engine: &dyn Engine, problem: &Problem) -> bool {
    [Method::Auto, Method::Exact, engine.method()].contains(&problem.settings().method)
        && choice::suits(engine, problem).is_ok()
}

/// The value and the gradient of one network on each row.
#[derive(Debug)]
struct Jacobian {
    values: Mean,
    /// Rows × parameters.
    slopes: Mat<f64>,
}

fn jacobian(problem: &Problem) -> Result<Arc<Jacobian>, Error> {
    problem.compiled(|| {
        let (rows, parameters) = (problem.bound.rows(), problem.bound.parameters());
        let bytes = (rows * parameters * size_of::<f64>()) as u64;
        problem.memory().check("the gradients of this many rows", bytes)?;
        let mut slopes = Mat::zeros(rows, parameters);
        let has_states = allows(&Statevector, problem);
        let states_first = has_states
            && (!allows(&SumsOfWords, problem) || Statevector.cost(problem)?.operations <= QUICK);
        let by_sums = (!states_first).then(|| sums::point::evaluate(problem, &mut slopes));
        let values = match by_sums {
            None | Some(Err(Error::SumBudget { .. })) if has_states => {
                by_state_vectors(problem, &mut slopes)?
            }
            values => values.expect("one of the two engines suits the problem")?,
        };
        Ok(Jacobian { values: Mean::exact(values), slopes })
    })
}

/// Fills in the `slopes`, and gives the values.
fn by_state_vectors(problem: &Problem, slopes: &mut Mat<f64>) -> Result<Vec<f64>, Error> {
    let (network, theta) = (statevector::network(problem)?, problem.draw(0));
    let (all, mut values) = (Vec::from_iter(0..slopes.nrows()), Vec::new());
    for rows in all.chunks(ROWS_AT_ONCE) {
        problem.report(Method::Exact, rows[0] as u64, all.len() as u64)?;
        let each = rows.par_iter().map(|&row| network.value_and_gradient(&theta, row));
        let found = problem.memory().install(network.bytes(), || each.collect::<Vec<_>>())?;
        for (&row, found) in rows.iter().zip(found) {
            let (value, gradient) = found?;
            values.push(value);
            slopes.row_mut(row).iter_mut().zip(gradient).for_each(|(slope, own)| *slope = own);
        }
    }
    for (mut column, range) in slopes.col_iter_mut().zip(slope_ranges(problem)?) {
        if column.norm_max() <= ROUNDING * range {
            column.fill(0.0);
        }
    }
    Ok(values)
}

impl Solution for Jacobian {
    fn mean(&self) -> &Mean {
        &self.values
    }

    fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Matrices, Error> {
        let (zeros, is_symmetric) = (Matrices::zeros(rows.len(), columns.len())?, rows == columns);
        let [left, right] = [rows, columns].map(|rows| self.slopes.get(rows, ..));
        let mut ntk = dense::product(left, right.transpose())?;
        if is_symmetric {
            dense::mirror(ntk.as_mut());
        }
        Ok(Matrices { ntk, ..zeros })
    }

    fn bytes(&self) -> u64 {
        (self.slopes.nrows() * self.slopes.ncols() * size_of::<f64>()) as u64
    }

    fn deviations(&self, _: MatRef<'_, f64>) -> Result<Vec<Deviation>, Error> {
        Ok(Vec::new())
    }
}
