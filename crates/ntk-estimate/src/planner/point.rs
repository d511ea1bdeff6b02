//! A start with no spread. There is nothing to average: K is the empirical kernel of one network,
//! and K₀ is zero.

use std::ops::Range;
use std::sync::Arc;

use ntk_engines::{Error, Listed, Matrices, Mean, Method, Role, Solution, Variances};
use qntk_kernel::{Deviation, Factored, Mat, MatRef, Prior, dense};

use super::choice::{self, QUICK};
use crate::task::Task;

/// The exact result, if the start is one point and an engine that the settings allow can evaluate
/// the network there.
pub(super) fn solve(task: &Task) -> Result<Option<Arc<Jacobian>>, Error> {
    if !task.problem.starts_at_one_point() {
        return Ok(None);
    }
    let found = task.problem.compiled(|| Ok(jacobian(task)?.map(Arc::new)))?;
    Ok(Option::clone(&found))
}

/// Whether [`solve`] gives the result. Only a branching engine must try before it knows.
pub(super) fn is_solvable(task: &Task) -> Result<bool, crate::Error> {
    let is_certain = task.problem.starts_at_one_point() && exact_simulator(task)?.is_some();
    Ok(is_certain || solve(task)?.is_some())
}

fn allowed(role: Role, task: &Task) -> impl Iterator<Item = Listed> {
    choice::all().filter(move |&listed| {
        listed.engine.role() == role
            && [Method::Auto, Method::Exact, listed.method].contains(&task.settings().method)
            && choice::accepts(listed, task)
    })
}

/// The cheapest engine that simulates the network, unless it would have to truncate.
fn exact_simulator(task: &Task) -> Result<Option<Listed>, Error> {
    let cheapest = choice::least_effort(allowed(Role::Simulating, task), task)?;
    Ok(cheapest.filter(|(_, effort)| effort.is_finite()).map(|(listed, _)| listed))
}

/// The value and the gradient of one network on each row.
#[derive(Debug)]
pub(super) struct Jacobian {
    values: Mean,
    /// Rows × parameters.
    derivatives: Mat<f64>,
}

fn jacobian(task: &Task) -> Result<Option<Jacobian>, Error> {
    let mut engines = [allowed(Role::Branching, task).next(), exact_simulator(task)?];
    if let [_, Some(simulating)] = engines
        && simulating.engine.cost(&task.problem)?.operations <= QUICK
    {
        engines.reverse();
    }
    let (rows, parameters) = (task.bound().rows(), task.bound().parameters());
    for listed in engines.into_iter().flatten() {
        let bytes = (rows * parameters * size_of::<f64>()) as u64;
        task.problem.memory().check("the gradients of this many rows", bytes)?;
        let mut derivatives = Mat::zeros(rows, parameters);
        match listed.one_network(&task.problem, &mut derivatives) {
            Ok(Some(values)) => {
                return Ok(Some(Jacobian { values: Mean::exact(values), derivatives }));
            }
            // If no other engine can, a random part of the walks may still fit.
            Ok(None) | Err(Error::SumBudget { .. }) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(None)
}

impl Jacobian {
    pub(super) fn variances(&self) -> Variances {
        let (rows, parameters) = self.derivatives.shape();
        let squares = self.derivatives.col_iter().map(|each| each.squared_norm_l2() / rows as f64);
        let mean_squares = Some(Mean::exact(squares.collect()));
        Variances { mean_squares, ..Variances::exact(vec![0.0; parameters]) }
    }
}

impl Solution for Jacobian {
    fn mean(&self) -> &Mean {
        &self.values
    }

    fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Matrices, Error> {
        let (mut block, is_symmetric) =
            (Matrices::zeros(rows.len(), columns.len())?, rows == columns);
        let [left, right] = [rows, columns].map(|rows| self.derivatives.get(rows, ..));
        block.ntk = dense::product(left, right.transpose())?;
        if is_symmetric {
            dense::mirror(block.ntk.as_mut());
        }
        Ok(block)
    }

    fn feature_prior(&self, train_rows: usize) -> Option<Box<dyn Prior>> {
        let features = (train_rows > self.derivatives.ncols()).then(|| self.derivatives.clone())?;
        Some(Box::new(
            Factored::new(features, train_rows).ok()?.with_mean(self.values.values.clone()).ok()?,
        ))
    }

    fn bytes(&self) -> u64 {
        (self.derivatives.nrows() * self.derivatives.ncols() * size_of::<f64>()) as u64
    }

    fn deviations(&self, _: MatRef<'_, f64>) -> Result<Vec<Deviation>, Error> {
        Ok(Vec::new())
    }
}
