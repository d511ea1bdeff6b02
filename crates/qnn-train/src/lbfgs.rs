//! L-BFGS, by argmin.

use std::cell::{Cell, RefCell};

use argmin::core::{CostFunction, Gradient, IterState, Problem, Solver, State};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;
use serde::{Deserialize, Serialize};

use crate::objective::squared_length;
use crate::{Error, Objective, Point, Result};

/// The past steps from which the curvature is judged. They cost little beside a gradient.
const MEMORY: usize = 30;

/// A line search that has asked so often, twice for each point, is lost in rounding.
const MAX_CALLS: usize = 60;

/// Training has converged when a step gains less than this share of the cost's size.
const CONVERGED: f64 = 1e-12;

/// The steps in which parameters that are far steeper than the rest settle by themselves.
const STEEP_STEPS: usize = 5;

/// The rest may grow steeper, so the [units](Objective::units) are measured anew after so many steps.
const RESCALED_STEPS: usize = 2 * MEMORY;

/// A step that leaves the domain of an angle is halved at most this often.
const MAX_BACK_OFFS: usize = 40;

/// The length of a round's first step, in radians, unless the last had to back off.
const FIRST_STEP: f64 = 1.0;

type Vector = Vec<f64>;

/// Where an objective has units, its steepest parameters take the first steps, and the solver then
/// works in those units. That leaves the minimum where it is, and makes all about equally steep.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Lbfgs {
    /// There is none before the first step.
    round: Option<Round>,
    /// The length of the last step, if that had to back off.
    shortened: Option<f64>,
    /// Whether it has ended since no such step gains anything.
    pub(crate) is_at_an_edge: bool,
}

/// What became of a step of the solver.
enum Outcome {
    Reached(Point),
    /// Its line search came to this θ, at which some angle has no value.
    Undefined(Vector),
    Ended,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Phase {
    SteepFirst,
    Rescaled,
    Plain,
}

/// One run of the solver, in fixed units.
#[derive(Clone, Serialize, Deserialize, derive_more::Debug)]
struct Round {
    phase: Phase,
    /// What argmin's variables are multiplied by, to give θ.
    units: Vector,
    /// What the cost is multiplied by.
    scale: f64,
    first_cost: f64,
    steps: usize,
    #[debug(skip)]
    solver: LBFGS<MoreThuenteLineSearch<Vector, Vector, f64>, Vector, Vector, f64>,
    /// There is none once the round can go no further.
    state: Option<IterState<Vector, Vector, (), (), (), f64>>,
}

impl Lbfgs {
    /// The point after the `last` one, unless there is no way further down.
    pub(crate) fn next(
        &mut self,
        objective: &dyn Objective,
        last: &Point,
    ) -> Result<Option<Point>> {
        loop {
            if let Some(round) = &mut self.round {
                match round.next(objective, last)? {
                    Outcome::Reached(point) => return Ok(Some(point)),
                    Outcome::Undefined(theta) => {
                        let least_gain = round.least_gain(last);
                        return self.back_off(objective, last, theta, least_gain);
                    }
                    Outcome::Ended => {}
                }
                let is_full = round.phase == Phase::Rescaled && round.steps == RESCALED_STEPS;
                if round.phase != Phase::SteepFirst && !is_full {
                    return Ok(None);
                }
            }
            let ones = vec![1.0; last.theta.len()];
            let (phase, units) = match objective.units(&last.theta)? {
                None => (Phase::Plain, ones),
                Some(_) if self.round.is_none() && self.shortened.is_none() => {
                    (Phase::SteepFirst, ones)
                }
                Some(units) => (Phase::Rescaled, units),
            };
            let length = self.shortened.take().unwrap_or(FIRST_STEP);
            self.round = Some(Round::new(phase, units, length, objective, last)?);
        }
    }

    /// Halves the way from the `last` point to `theta` until the cost is defined and lower. The solver
    /// cannot take in such a step, so a new round follows.
    fn back_off(
        &mut self,
        objective: &dyn Objective,
        last: &Point,
        mut theta: Vector,
        least_gain: f64,
    ) -> Result<Option<Point>> {
        for _ in 0..MAX_BACK_OFFS {
            theta.iter_mut().zip(&last.theta).for_each(|(far, near)| *far = far.midpoint(*near));
            match objective.at(theta.clone()) {
                Ok(point) if point.is_finite() && last.cost - point.cost > least_gain => {
                    let step = Vec::from_iter(theta.iter().zip(&last.theta).map(|(a, b)| a - b));
                    (self.round, self.shortened) = (None, Some(squared_length(&step).sqrt()));
                    return Ok(Some(point));
                }
                Err(error) if !error.is_undefined_angle() => return Err(error),
                _ => {}
            }
        }
        self.is_at_an_edge = true;
        Ok(None)
    }
}

impl Round {
    fn new(
        phase: Phase,
        units: Vector,
        first_step: f64,
        objective: &dyn Objective,
        last: &Point,
    ) -> Result<Self> {
        let start = last.theta.iter().zip(&units).map(|(value, unit)| value / unit).collect();
        // argmin's first step is the whole gradient, which may be many turns long.
        let scale = first_step * squared_length(&times(&last.gradient, &units)).sqrt().recip();
        let (mut solver, mut state) = (LBFGS::new(MoreThuenteLineSearch::new(), MEMORY), None);
        if scale.is_normal() {
            let oracle = Oracle::new(objective, scale, &units, last);
            let begun = solver.init(&mut Problem::new(&oracle), IterState::new().param(start));
            state = oracle.checked(begun.ok())?.map(|(state, _)| state);
        }
        Ok(Self { phase, units, scale, first_cost: last.cost, steps: 0, solver, state })
    }

    fn least_gain(&self, at: &Point) -> f64 {
        CONVERGED * self.first_cost.abs().max(at.cost.abs())
    }

    fn next(&mut self, objective: &dyn Objective, last: &Point) -> Result<Outcome> {
        let has_steps = match self.phase {
            Phase::SteepFirst => self.steps < STEEP_STEPS,
            Phase::Rescaled => self.steps < RESCALED_STEPS,
            Phase::Plain => true,
        };
        let Some(state) = self.state.take().filter(|_| has_steps) else {
            return Ok(Outcome::Ended);
        };
        let oracle = Oracle::new(objective, self.scale, &self.units, last);
        // Unless the objective itself has failed, a failed line search means no way further down.
        let stepped = self.solver.next_iter(&mut Problem::new(&oracle), state).ok();
        let reached = stepped.and_then(|(state, _)| {
            let point = oracle.at(state.get_param().filter(|_| !state.terminated())?).ok()?;
            (point.cost < last.cost).then_some((point, state))
        });
        let Some((point, mut state)) = oracle.checked(reached)? else {
            return Ok(oracle.undefined.take().map_or(Outcome::Ended, Outcome::Undefined));
        };
        state.increment_iter();
        self.state = (last.cost - point.cost >= self.least_gain(&point)).then_some(state);
        self.steps += 1;
        Ok(Outcome::Reached(point))
    }
}

fn times(values: &[f64], factors: &[f64]) -> Vec<f64> {
    values.iter().zip(factors).map(|(value, factor)| value * factor).collect()
}

/// The objective as argmin asks for it: the cost and the gradient of one point in separate calls.
struct Oracle<'a> {
    objective: &'a dyn Objective,
    scale: f64,
    units: &'a [f64],
    latest: RefCell<Point>,
    /// How often it has been asked in this step.
    calls: Cell<usize>,
    /// The objective's own error, of which argmin would keep only the text.
    failure: Cell<Option<Error>>,
    /// A θ at which some angle had no value.
    undefined: Cell<Option<Vector>>,
}

impl<'a> Oracle<'a> {
    fn new(objective: &'a dyn Objective, scale: f64, units: &'a [f64], last: &Point) -> Self {
        let (latest, failure, undefined) =
            (RefCell::new(last.clone()), Cell::new(None), Cell::new(None));
        Self { objective, scale, units, latest, calls: Cell::new(0), failure, undefined }
    }

    /// What argmin has `found`, unless the objective failed on the way.
    fn checked<T>(&self, found: T) -> Result<T> {
        self.failure.take().map_or(Ok(found), Err)
    }

    fn at(&self, variables: &[f64]) -> Result<Point, argmin::core::Error> {
        let theta = times(variables, self.units);
        let give_up = || argmin::core::Error::msg("the line search has ended");
        self.calls.set(self.calls.get() + 1);
        if self.calls.get() > MAX_CALLS || !theta.iter().all(|value| value.is_finite()) {
            return Err(give_up());
        }
        if self.latest.borrow().theta != theta {
            let point = self.objective.at(theta.clone()).map_err(|error| {
                match error.is_undefined_angle() {
                    true => self.undefined.set(Some(theta)),
                    false => self.failure.set(Some(error)),
                }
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

    fn cost(&self, variables: &Vec<f64>) -> Result<f64, argmin::core::Error> {
        Ok(self.scale * self.at(variables)?.cost)
    }
}

impl Gradient for &Oracle<'_> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, variables: &Vec<f64>) -> Result<Vec<f64>, argmin::core::Error> {
        let gradient = times(&self.at(variables)?.gradient, self.units);
        Ok(gradient.into_iter().map(|derivative| self.scale * derivative).collect())
    }
}
