//! L-BFGS, by argmin.

use std::cell::{Cell, RefCell};

use argmin::core::{CostFunction, Gradient, IterState, Problem, Solver, State};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;

use super::objective::{Objective, Point, squared_length};
use super::path::Path;
use crate::{Error, Result};

/// The past steps from which the curvature is judged. They cost little beside a gradient.
const MEMORY: usize = 30;

/// A line search that has asked so often, twice for each point, is lost in rounding.
const MAX_CALLS: usize = 60;

/// Training has converged when a step gains less than this share of the first cost.
const CONVERGED: f64 = 1e-12;

/// A circuit whose output has a shorter gradient than this would be lost beside its bias.
const FAINT: f64 = 1.0 / 16.0;

/// The steps in which a bias settles by itself.
const BIAS_STEPS: usize = 5;

/// A faint circuit may gain strength, so its gradient is measured anew after so many steps.
const ROUND: usize = 2 * MEMORY;

/// Takes up to `steps` steps. `tick` is called after each.
///
/// Beside a faint circuit the bias takes the first steps, and is then counted in units of the
/// circuit's gradient. That leaves the minimum where it is, and makes both equally steep.
pub(super) fn lbfgs(
    objective: &Objective<'_>,
    path: &mut Path,
    steps: usize,
    tick: &dyn Fn() -> Result<()>,
) -> Result<()> {
    let mut left = steps;
    if bias_unit(objective, path)?.is_some() {
        left -= descend(objective, path, 1.0, left.min(BIAS_STEPS), tick)?;
        while let Some(unit) = bias_unit(objective, path)? {
            let taken = descend(objective, path, unit, left.min(ROUND), tick)?;
            if taken < ROUND {
                return Ok(());
            }
            left -= taken;
        }
    }
    descend(objective, path, 1.0, left, tick).map(drop)
}

/// If there is a bias and the circuit is faint, a power of two near the length of its gradient.
fn bias_unit(objective: &Objective<'_>, path: &Path) -> Result<Option<f64>> {
    if objective.learner.shape.biases == 0 {
        return Ok(None);
    }
    let strength = objective.strength(&path.last.theta)?;
    Ok((strength.is_normal() && strength < FAINT).then(|| strength.log2().round().exp2()))
}

/// One run of the solver, with the biases in this unit. It gives the steps that it took.
fn descend(
    objective: &Objective<'_>,
    path: &mut Path,
    bias_unit: f64,
    steps: usize,
    tick: &dyn Fn() -> Result<()>,
) -> Result<usize> {
    let (shape, before) = (objective.learner.shape, path.losses.len());
    let is_bias = |at: usize| at % shape.parameters() >= shape.circuit + shape.weights;
    let unit = |at: usize| if is_bias(at) { bias_unit } else { 1.0 };
    let units = Vec::from_iter((0..path.last.theta.len()).map(unit));
    let start = path.last.theta.iter().zip(&units).map(|(value, unit)| value / unit).collect();

    // argmin's first step is the whole gradient, which may be many turns long. Now it is 1 radian.
    let scale = squared_length(&times(&path.last.gradient, &units)).sqrt().recip();
    if !scale.is_normal() {
        return Ok(0);
    }
    let least_gain = CONVERGED * path.last.cost;
    let (latest, calls, failure) = (RefCell::new(path.last.clone()), Cell::new(0), Cell::new(None));
    let oracle = Oracle { objective, scale, units, latest, calls, failure };
    let mut problem = Problem::new(&oracle);
    let mut solver = LBFGS::new(MoreThuenteLineSearch::new(), MEMORY);

    let mut outcome = solver.init(&mut problem, IterState::new().param(start));
    for _ in 0..steps {
        let Ok((state, _)) = outcome else { break };
        oracle.calls.set(0);
        outcome = solver.next_iter(&mut problem, state);
        // Unless the objective itself has failed, a failed line search means no way further down.
        let Ok((state, _)) = &mut outcome else { break };
        let Some(variables) = state.get_param().filter(|_| !state.terminated()) else { break };
        let Some(point) = oracle.at(variables).ok().filter(|point| point.cost < path.last.cost)
        else {
            break;
        };
        let gain = path.last.cost - point.cost;
        path.visit(point);
        state.increment_iter();
        tick()?;
        if gain < least_gain {
            break;
        }
    }
    oracle.failure.take().map_or(Ok(path.losses.len() - before), Err)
}

fn times(values: &[f64], factors: &[f64]) -> Vec<f64> {
    values.iter().zip(factors).map(|(value, factor)| value * factor).collect()
}

/// The objective as argmin asks for it: the cost and the gradient of one point in separate calls.
struct Oracle<'a> {
    objective: &'a Objective<'a>,
    /// What the cost is multiplied by.
    scale: f64,
    /// What argmin's variables are multiplied by, to give θ.
    units: Vec<f64>,
    latest: RefCell<Point>,
    /// How often it has been asked in this step.
    calls: Cell<usize>,
    /// The objective's own error, of which argmin would keep only the text.
    failure: Cell<Option<Error>>,
}

impl Oracle<'_> {
    fn at(&self, variables: &[f64]) -> std::result::Result<Point, argmin::core::Error> {
        let theta = times(variables, &self.units);
        let give_up = || argmin::core::Error::msg("the line search has ended");
        self.calls.set(self.calls.get() + 1);
        if self.calls.get() > MAX_CALLS || !theta.iter().all(|value| value.is_finite()) {
            return Err(give_up());
        }
        if self.latest.borrow().theta != theta {
            let point = self.objective.at(theta).map_err(|error| {
                self.failure.set(Some(error));
                give_up()
            })?;
            self.latest.replace(point);
        }
        Some(self.latest.borrow().clone()).filter(Point::is_finite).ok_or_else(give_up)
    }
}

impl CostFunction for &Oracle<'_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, variables: &Vec<f64>) -> std::result::Result<f64, argmin::core::Error> {
        Ok(self.scale * self.at(variables)?.cost)
    }
}

impl Gradient for &Oracle<'_> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, variables: &Vec<f64>) -> std::result::Result<Vec<f64>, argmin::core::Error> {
        Ok(times(&self.at(variables)?.gradient, &self.units)
            .into_iter()
            .map(|slope| self.scale * slope)
            .collect())
    }
}
