//! Goes from engine to engine until the kernel has a precision, or the budget ends.
//!
//! `auto` tries the exact method, and gives the chain a second, since that errs far less than it
//! is asked to. Then it looks at a short run of a sampler. If that would take long to finish, hits
//! are rare. It then tries the chain for longer, which is enough on most lines, then populations,
//! which suit grids, and then the chain with all that is left.

use std::sync::Arc;

use crate::engine::chain::{Chain, Kernel};
use crate::engine::choice::{self, Solved};
use crate::engine::population::{DEFAULT_WALKERS, Population};
use crate::engine::{Cost, Engine, QUICK, Role};
use crate::estimate::header::Header;
use crate::precision::{BUDGET, Standing};
use crate::problem::Problem;
use crate::{Error, Estimate, Guarantee, Method, Run};

/// A chain that is rounded takes at least this many operations for each qubit and squared row.
const READING: f64 = 15.0;

/// The operations of the chain's try ahead of the populations.
pub(crate) const BRIEF: f64 = 6e8;

/// From this relative error on, a sampler has seen next to nothing.
const BLIND: f64 = 0.5;

/// A sampler that stays blind gives up at this multiple of its first samples, and populations
/// that disagree at this multiple of their first walkers.
const PATIENCE: u64 = 16;

/// A sample that is not bit-sliced takes this many operations to be drawn and added, however small
/// its circuit.
const LEAST_SAMPLE: f64 = 200.0;

/// An estimate, and the engine that made it.
pub(crate) struct Finished {
    pub(crate) engine: &'static dyn Engine,
    pub(crate) estimate: Estimate,
    /// The operations of the budget that are gone.
    pub(crate) spent: f64,
}

impl Finished {
    pub(super) fn at_once(Solved { engine, solution }: Solved, problem: &Problem) -> Self {
        let settings = problem.settings();
        let certain = Guarantee { epsilon: 0.0, delta: settings.delta, operator_norm: 0.0 };
        let header = Header::new(&problem.bound, engine.method(), settings.seed);
        let guarantee = settings.epsilon.map(|_| certain);
        let estimate = Estimate::new(header, solution.samples(), guarantee, solution);
        Self { engine, estimate, spent: 0.0 }
    }
}

/// A sampler's run, and where it stands.
struct Sampling {
    run: Run,
    standing: Standing,
}

pub(super) struct Pursuit<'a> {
    problem: &'a Problem,
    target: f64,
    spent: f64,
    /// The result with the least error so far, and that error.
    best: Option<(Finished, f64)>,
    /// Why the last engine that gave up did so.
    failure: Option<Error>,
    /// A chain that has settled, but whose matrices seemed to take too long at the time.
    unread: Option<Arc<Kernel>>,
    /// The first samples, if they were taken elsewhere.
    begun: Option<Run>,
}

impl<'a> Pursuit<'a> {
    pub(super) fn new(problem: &'a Problem, target: f64, spent: f64) -> Self {
        Self { problem, target, spent, best: None, failure: None, unread: None, begun: None }
    }

    /// If it comes to sampling, it takes this run further, and begins none of its own.
    pub(super) fn going_on_from(self, begun: Option<Run>) -> Self {
        Self { begun, ..self }
    }

    pub(super) fn finish(mut self) -> Result<Finished, Error> {
        match self.problem.settings().method {
            Method::Auto => self.by_any_method()?,
            method => self.by(choice::serving(method, self.problem)?)?,
        }
        match self.best {
            Some((finished, _)) => Ok(Finished { spent: self.spent, ..finished }),
            None => Err(self.failure.unwrap_or(Error::ChainBudget { bytes: None })),
        }
    }

    fn by(&mut self, engine: &'static dyn Engine) -> Result<(), Error> {
        match engine.role() {
            Role::Exact => self.exact().map(drop),
            Role::Rounded => self.chain(BUDGET, f64::INFINITY).map(drop),
            Role::Resampled => self.populations(f64::INFINITY),
            Role::Sliced | Role::General | Role::Reference => {
                let sampling = self.begin_sampling(engine)?;
                self.sample_on(sampling)
            }
        }
    }

    /// Tries what `auto` tries before it samples, and says whether it ends with that.
    pub(super) fn needs_no_samples(&mut self) -> Result<bool, Error> {
        let problem = self.problem;
        let has_chain = choice::suits(&Chain, problem).is_ok();
        if has_chain && problem.bound.facts().projectors.is_some() {
            self.chain(BUDGET, f64::INFINITY)?;
            if self.best.is_some() || choice::sampler(problem).is_err() {
                return Ok(true);
            }
        }
        // Long cones cost the other engines the square of the qubits before they even start.
        let chain_first = has_chain && problem.bound.has_long_cones();
        if chain_first {
            self.chain(BUDGET / 2.0, BUDGET)?;
        }
        if self.is_done() || self.exact()? {
            return Ok(true);
        }

        let least_reading = READING * (problem.bound.rows().pow(2) * problem.bound.qubits()) as f64;
        if has_chain && !chain_first && least_reading < QUICK {
            // A chain that is cut short here may still settle in its longer try.
            if self.chain(QUICK, QUICK)? {
                return Ok(true);
            }
            self.best = None;
        }
        Ok(false)
    }

    fn by_any_method(&mut self) -> Result<(), Error> {
        if self.needs_no_samples()? {
            return Ok(());
        }
        let problem = self.problem;
        let has_chain = choice::suits(&Chain, problem).is_ok();
        let sampling = self.begin_sampling(choice::sampler(problem)?)?;
        let is_blind = sampling.standing.error >= BLIND;
        let needed = if is_blind { f64::INFINITY } else { sampling.standing.needed(self.target) };
        let rival = Cost { operations: needed.min(self.left()), ..self.budget() };
        if !self.is_done() && self.take_solved(choice::solve_within(problem, rival)?)? {
            return Ok(());
        }
        if has_chain && !self.is_done() && needed > QUICK {
            let reading = if is_blind { f64::INFINITY } else { needed.min(self.left()) };
            if !problem.bound.has_long_cones() {
                self.chain(needed.min(BRIEF), reading)?;
            }
            if !self.is_done() && needed > self.left() {
                self.populations(needed)?;
            }
            if !self.is_done() && is_blind {
                self.chain(BUDGET, reading)?;
            }
        }
        self.sample_on(sampling)
    }

    fn left(&self) -> f64 {
        (BUDGET - self.spent).max(0.0)
    }

    fn budget(&self) -> Cost {
        Cost { operations: self.left(), ..Cost::within(self.problem.memory().left()) }
    }

    fn error(&self) -> f64 {
        self.best.as_ref().map_or(f64::INFINITY, |best| best.1)
    }

    fn is_done(&self) -> bool {
        self.error() <= self.target
    }

    /// Keeps a result if it is the best so far, or has more samples of the same kind.
    fn offer(&mut self, finished: Finished, error: f64) {
        let is_more_of_the_same = self
            .best
            .as_ref()
            .is_some_and(|best| best.0.engine.method() == finished.engine.method());
        if error <= self.error() || is_more_of_the_same && finished.estimate.samples > 0 {
            self.best = Some((finished, error));
        }
    }

    /// Says whether the exact method has answered.
    fn exact(&mut self) -> Result<bool, Error> {
        self.take_solved(choice::solve(self.problem)?)
    }

    fn take_solved(&mut self, solved: Option<Solved>) -> Result<bool, Error> {
        let Some(solved) = solved else { return Ok(false) };
        let finished = Finished::at_once(solved, self.problem);
        let error = finished.estimate.precision()?;
        self.offer(finished, error);
        Ok(true)
    }

    /// Lets the chain settle for so many `operations`. Its result counts only if forming the
    /// matrices takes no more than `reading`. Says whether it has settled and counts.
    fn chain(&mut self, operations: f64, reading: f64) -> Result<bool, Error> {
        let (result, spent) = match self.unread.take() {
            Some(kernel) => (Ok(kernel), 0.0),
            None => Chain::run(self.problem, operations.min(self.left())),
        };
        self.spent += spent;
        let mut is_settled = false;
        match result {
            Ok(kernel) if kernel.reading() <= reading => {
                is_settled = Chain::has_settled(&kernel, self.problem);
                self.take_solved(Some(Solved { engine: &Chain, solution: kernel }))?;
            }
            Ok(kernel) => self.unread = Chain::has_settled(&kernel, self.problem).then_some(kernel),
            Err(error @ Error::ChainBudget { .. }) => self.failure = Some(error),
            Err(error) => return Err(error),
        }
        Ok(is_settled && self.is_done())
    }

    /// Runs larger and larger populations, unless they would take more operations than a `rival`.
    fn populations(&mut self, rival: f64) -> Result<(), Error> {
        let (problem, each) = (self.problem, Population.cost(self.problem)?);
        let mut walkers = DEFAULT_WALKERS;
        while self.best.is_none() || walkers as f64 * each.operations <= self.left() {
            self.spent += walkers as f64 * each.operations;
            let next = match Population::run(problem, walkers) {
                Ok(census) => {
                    let solved = Solved { engine: &Population, solution: census };
                    let finished = Finished::at_once(solved, problem);
                    let standing = Standing::new(&finished.estimate, walkers, each)?;
                    self.offer(finished, standing.error);
                    standing
                        .next(self.target, self.budget())
                        .filter(|_| standing.needed(self.target) < rival)
                }
                Err(
                    error @ (Error::BelowResolution { .. }
                    | Error::Kernel(qntk_kernel::Error::Memory { .. })),
                ) => {
                    self.failure = Some(error);
                    let more = PATIENCE * DEFAULT_WALKERS;
                    (walkers < more && more as f64 * each.operations < self.left() / 2.0)
                        .then_some(more)
                }
                Err(error) => return Err(error),
            };
            let Some(next) = next else { break };
            walkers = next;
        }
        Ok(())
    }

    fn begin_sampling(&mut self, engine: &'static dyn Engine) -> Result<Sampling, Error> {
        let mut run = self.begun.take().map_or_else(|| Run::by(engine, self.problem), Ok)?;
        run.begin_within(std::slice::from_ref(self.problem))?;
        let standing = self.look(&mut run)?;
        self.spent += standing.spent();
        Ok(Sampling { run, standing })
    }

    /// Takes a run to its goal.
    fn look(&mut self, run: &mut Run) -> Result<Standing, Error> {
        let engine = run.engine();
        while run.advance()? {}
        // There is no room for the last look's estimate beside the one that replaces it.
        self.best.take_if(|best| best.0.engine.method() == engine.method());
        let estimate = run.estimate()?;
        let mut each = engine.cost(self.problem)?;
        if engine.role() == Role::General {
            each.operations = each.operations.max(LEAST_SAMPLE);
        }
        let standing = Standing::new(&estimate, estimate.samples, each)?;
        self.offer(Finished { engine, estimate, spent: 0.0 }, standing.error);
        Ok(standing)
    }

    fn sample_on(&mut self, Sampling { mut run, mut standing }: Sampling) -> Result<(), Error> {
        let first = standing.samples;
        while !self.is_done()
            && (standing.error < BLIND
                || standing.awaits_rare_draws
                || standing.samples < PATIENCE * first)
        {
            // The samples so far are part of the longer run.
            let budget = Cost { operations: self.left() + standing.spent(), ..self.budget() };
            let Some(goal) = standing.next(self.target, budget) else { break };
            // It may not be able to catch up with another engine.
            if standing.error > self.error() && standing.needed(self.error()) > budget.operations {
                break;
            }
            run.set_goal(goal);
            let before = standing.spent();
            standing = match self.look(&mut run) {
                Err(Error::Kernel(qntk_kernel::Error::Memory { .. })) => break,
                standing => standing?,
            };
            self.spent += (standing.spent() - before).max(0.0);
        }
        Ok(())
    }
}
