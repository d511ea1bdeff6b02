//! The record of one optimiser's way, and whether that diverged.

use serde::{Deserialize, Serialize};

use crate::Point;

/// A run has diverged if it ends by giving back more than this share of the most that it gained.
const GIVEN_BACK: f64 = 0.1;

/// Adam trembles about a minimum, also if it started there. So this share of the cost's size is never too much.
const TREMBLE: f64 = 1e-6;

/// A run has also diverged if more than this share of the steps in its second half overshoot. One that bounces across a
/// valley overshoots at least every other step, and one that recovers from a jump seldom does.
const OVERSHOOTS: f64 = 0.25;

/// A step overshoots if it gains less than this share of what the gradient promises. On a
/// parabola, that is so from 99% of the largest stable rate on.
const LEAST_GAIN: f64 = 0.01;

/// A change of less than this share of the cost's size may be rounding.
const ROUNDING: f64 = 1e-10;

/// On mini-batches, a run has diverged if the gradients of its second half miss more than this share of
/// the change that they promise. Among random points they miss all of it, and at a stable rate at most half.
const UNEXPLAINED: f64 = 0.75;

/// What they miss must also be this share of the first cost, as even a good run may tremble at its end.
const MATERIAL: f64 = 0.05;

/// On mini-batches, each of the first steps is probed, and then one in so many. It takes a few to judge.
const ALWAYS_PROBED: usize = 32;
const PROBED_EVERY: usize = 8;
const LEAST_PROBES: usize = 3;

/// What a step did to the cost of the batch that it followed. No batch's noise enters that.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Probe {
    step: usize,
    /// The size of the change that the gradient promised, and of the error of that promise.
    promised: f64,
    missed: f64,
}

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
    /// There are some only if the steps took mini-batches.
    probes: Vec<Probe>,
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
            probes: Vec::new(),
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
        self.overshot.push(promised > ROUNDING * self.size() && gained < LEAST_GAIN * promised);
        self.visit(point);
    }

    /// Whether the next step on a mini-batch is to be probed.
    pub(crate) fn wants_probe(&self) -> bool {
        self.losses.len() <= ALWAYS_PROBED || self.losses.len().is_multiple_of(PROBED_EVERY)
    }

    /// Notes the `cost` that the last point's batch has at the next `theta`.
    pub(crate) fn probe(&mut self, theta: &[f64], cost: f64) {
        let moves = theta.iter().zip(&self.last.theta).map(|(after, before)| after - before);
        let promise: f64 = moves.zip(&self.last.gradient).map(|(by, slope)| by * slope).sum();
        let missed = (cost - self.last.cost - promise).abs();
        self.probes.push(Probe { step: self.losses.len(), promised: promise.abs(), missed });
    }

    fn size(&self) -> f64 {
        self.first_cost.abs().max(self.least_cost.abs())
    }

    /// The outputs of a circuit are bounded, so too large a rate seldom makes the loss infinite.
    /// It makes it jump about.
    pub(crate) fn has_diverged(&self) -> bool {
        self.overflowed
            || if self.probes.is_empty() {
                self.rises_or_bounces()
            } else {
                self.outruns_its_gradients()
            }
    }

    fn outruns_its_gradients(&self) -> bool {
        let late = Vec::from_iter(self.probes.iter().filter(|it| 2 * it.step > self.losses.len()));
        let mean =
            |of: fn(&Probe) -> f64| late.iter().map(|it| of(it)).sum::<f64>() / late.len() as f64;
        let tolerated =
            (UNEXPLAINED * mean(|it| it.promised)).max(MATERIAL * self.first_cost.abs());
        late.len() >= LEAST_PROBES && mean(|it| it.missed) > tolerated
    }

    fn rises_or_bounces(&self) -> bool {
        let late = &self.overshot[self.overshot.len() / 2..];
        let overshoots = late.iter().filter(|&&overshot| overshot).count();
        let tolerated = GIVEN_BACK * (self.first_cost - self.least_cost) + TREMBLE * self.size();
        self.last.cost - self.least_cost > tolerated
            || overshoots as f64 > OVERSHOOTS * late.len() as f64
    }
}
