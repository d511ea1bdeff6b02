//! Counts the work of a tensor train, so that it stops at the same point on every machine.

use super::site::Site;
use super::train::Core;
use crate::{Error, Problem, Result};

/// What one multiplication and addition costs in a matrix product, in a sparse sum, and in a
/// decomposition. The unit is about a nanosecond of one core.
pub(super) const DENSE: f64 = 0.06;
const SPARSE: f64 = 0.25;
pub(super) const DECOMPOSITION: f64 = 0.5;

/// What it costs to allocate, fill and rescale one value of an environment.
const VALUE: f64 = 0.6;

/// What it costs to look at one entry of a site, and at one site.
const ENTRY: f64 = 5.0;
const SITE: f64 = 500.0;

/// The work in one operation of a [`Cost`](crate::engine::Cost).
pub(super) const WORK_IN_AN_OPERATION: f64 = 10.0;

/// The progress callback hears of the work in steps of this size.
const REPORT: f64 = 2e8;

/// The cost of taking an environment of so many `lanes` past a core and its site.
pub(super) fn step(lanes: usize, core: &Core, site: &Site) -> f64 {
    let blocks = site.blocks[0].max(site.blocks[1]) as f64;
    let (entries, bond) = (site.entries.len() as f64, core.bonds[1] as f64);
    let values = blocks * bond * (core.slices + site.slices) as f64;
    let lane = DENSE * blocks * core.values.len() as f64 + SPARSE * entries * bond + VALUE * values;
    lanes as f64 * lane + ENTRY * entries + SITE
}

/// The work that is done and allowed.
#[derive(Debug)]
pub(super) struct TrainMeter<'a> {
    pub(super) spent: f64,
    pub(super) allowed: f64,
    pub(super) bytes: u64,
    problem: &'a Problem,
}

impl<'a> TrainMeter<'a> {
    /// A meter for so many `operations`, and for the problem's memory.
    pub(super) fn new(problem: &'a Problem, operations: f64) -> Self {
        Self {
            spent: 0.0,
            allowed: WORK_IN_AN_OPERATION * operations,
            bytes: problem.memory_limit(),
            problem,
        }
    }

    pub(super) fn left(&self) -> f64 {
        self.allowed - self.spent
    }

    /// Books work that is about to be done.
    pub(super) fn spend(&mut self, work: f64) -> Result<()> {
        if work > self.left() {
            return Err(Error::tensor_train_budget(None));
        }
        let reported = (self.spent / REPORT).ceil();
        self.spent += work;
        if self.spent / REPORT > reported {
            self.problem.report(reported as u64, (self.allowed / REPORT).ceil() as u64)?;
        }
        Ok(())
    }

    /// Checks that so many bytes may be held at once.
    pub(super) fn hold(&self, bytes: usize) -> Result<()> {
        if bytes as u64 > self.bytes {
            Err(Error::tensor_train_budget(Some(self.bytes)))
        } else {
            Ok(())
        }
    }
}
