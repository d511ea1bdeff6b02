//! The record of one optimiser's way, and whether that diverged.

use serde::{Deserialize, Serialize};

use crate::Point;

/// A run has diverged if it ends by giving back more than this share of the most that it gained.
const GIVEN_BACK: f64 = 0.1;

/// Or if more than this share of the steps in its second half overshoot. One that bounces across a
/// valley overshoots at least every other step, and one that recovers from a jump seldom does.
const OVERSHOOTS: f64 = 0.25;

/// A step overshoots if it gains less than this share of what the gradient promises. On a
/// parabola, that is so from 99% of the largest stable rate on.
const LEAST_GAIN: f64 = 0.01;

/// A change of less than this share of the cost's size may be rounding.
const ROUNDING: f64 = 1e-10;

/// The points that an optimiser has visited.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Path {
    pub(crate) last: Point,
    /// The loss at the start, and after each step.
    pub(crate) losses: Vec<f64>,
    first_cost: f64,
    least_cost: f64,
    /// For each step of gradient descent, whether it overshot.
    overshot: Vec<bool>,
    /// Whether it had to stop because a number was no longer finite.
    pub(crate) overflowed: bool,
}

impl Path {
    pub(crate) fn new(start: Point) -> Self {
        Self {
            losses: vec![start.loss],
            first_cost: start.cost,
            least_cost: start.cost,
            overshot: Vec::new(),
            overflowed: false,
            last: start,
        }
    }

    pub(crate) fn visit(&mut self, point: Point) {
        self.losses.push(point.loss);
        self.least_cost = self.least_cost.min(point.cost);
        self.last = point;
    }

    /// Visits the point that a step of gradient descent at this `rate` has led to.
    pub(crate) fn descend_to(&mut self, point: Point, rate: f64) {
        let (promised, gained) = (rate * self.last.steepness(), self.last.cost - point.cost);
        self.overshot.push(promised > self.rounding() && gained < LEAST_GAIN * promised);
        self.visit(point);
    }

    fn rounding(&self) -> f64 {
        ROUNDING * self.first_cost.abs().max(self.least_cost.abs())
    }

    /// The outputs of a circuit are bounded, so too large a rate seldom makes the loss infinite.
    /// It makes it jump about.
    pub(crate) fn has_diverged(&self) -> bool {
        let late = &self.overshot[self.overshot.len() / 2..];
        let overshoots = late.iter().filter(|&&overshot| overshot).count();
        let tolerated = GIVEN_BACK * (self.first_cost - self.least_cost) + self.rounding();
        self.overflowed
            || self.last.cost - self.least_cost > tolerated
            || overshoots as f64 > OVERSHOOTS * late.len() as f64
    }
}
