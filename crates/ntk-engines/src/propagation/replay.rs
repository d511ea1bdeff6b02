//! Walks repeated on other rows, with no chance left in them.

use std::sync::Arc;

use pauli::packed::Word;
use smallvec::SmallVec;

use super::formulas::Evaluation;
use super::gates::Action;
use super::mean_observable::MeanObservable;
use super::plan::{Departure, Start, WalkPlan, sum_of};
use super::program::{Operation, ScheduledCircuit};
use super::rows::{Angles, Block, Rows};
use super::sum::Sum;
use super::walker::{Choice, Route};
use crate::{Problem, Result};

/// Takes a feature as a scale and the values that it multiplies. A feature that is zero has no values.
pub(super) type Sink<'s> = dyn FnMut(f64, &[Block]) + 's;

/// The starts of a plan on some rows, whatever the length of its words.
pub(super) trait Replay: std::fmt::Debug + Send + Sync {
    fn rows(&self) -> &Rows;

    /// The part of the mean that is known exactly.
    fn mean(&self) -> &[f64];

    /// Gives `sink` the feature of each route in turn.
    fn features(&self, routes: &mut dyn Iterator<Item = &Route>, sink: &mut Sink<'_>)
    -> Result<()>;
}

#[derive(Debug)]
pub(super) struct Replayer<W> {
    plan: Arc<WalkPlan<W>>,
    circuit: ScheduledCircuit,
    /// One for each start.
    sums: Vec<Sum<W>>,
    mean: Vec<f64>,
}

/// A replay under way, and its scratch memory.
struct State<W> {
    sum: Sum<W>,
    /// The θ that it has met, by their parameters.
    thetas: SmallVec<[(usize, f64); 4]>,
    /// The parameter whose derivative it carries, and the position up to which it does.
    carried: Option<(usize, usize)>,
    /// The formulas at the parameters of the latest route that had any.
    formulas: Evaluation,
    angles: Angles,
}

impl<W: Word> Replayer<W> {
    /// The `plan` on some `rows` of the `joint` problem.
    pub(super) fn new(plan: &Arc<WalkPlan<W>>, joint: &Problem, rows: &[usize]) -> Result<Self> {
        let circuit = plan.circuit.on(joint, rows);
        let rest = plan.starts.iter().find(|start| start.departure == Departure::Rest);
        let MeanObservable { mean, sides, rest } =
            MeanObservable::up_to(&circuit, rest.map(|start| start.rank))?;
        let sum = |start: &Start<W>| {
            let part = match start.departure {
                Departure::Side => sides.get(&start.rank),
                Departure::Rest => rest.as_ref().map(|(_, part)| part),
            };
            sum_of(part.map_or(&[], |part| &part.words), &start.program, &circuit)
        };
        Ok(Self {
            sums: plan.starts.iter().map(sum).collect(),
            plan: Arc::clone(plan),
            circuit,
            mean,
        })
    }

    /// Leaves the feature of a `route` in the sum, as the coefficient of the identity.
    fn follow(&self, route: &Route, state: &mut State<W>) -> Result<()> {
        if let Some(theta) = &route.theta
            && !state.formulas.theta.as_ref().is_some_and(|known| Arc::ptr_eq(known, theta))
        {
            state.formulas = self.circuit.formulas.evaluate_at(theta)?;
        }
        state.sum.assign(&self.sums[route.start]);
        (state.thetas, state.carried) = (SmallVec::new(), None);
        let (program, mut choices) =
            (&self.plan.starts[route.start].program, route.choices.iter().peekable());
        let mut footprint = state.sum.footprint();
        for (position, (operation, slots)) in
            program.operations.iter().zip(&program.footprints).enumerate()
        {
            let mut branch = None;
            while let Some(&(_, choice)) = choices.next_if(|(at, _)| *at == position) {
                match choice {
                    Choice::Branch(number) => branch = Some(number),
                    Choice::Theta(theta) => state
                        .thetas
                        .extend(operation.action.drawn().map(|parameter| (parameter, theta))),
                    Choice::Mark(parameter) => state.carried = Some((parameter, operation.until)),
                }
            }
            if slots & footprint != 0 || branch.is_some() {
                self.apply(&self.circuit.action(program, operation), operation, branch, state);
                footprint = state.sum.footprint();
                if state.sum.terms().len() > self.circuit.max_words {
                    return Err(self.circuit.outgrown(program, position + 1, &state.sum));
                }
            }
            if state.carried.take_if(|(_, until)| *until == position).is_some() {
                state.sum.keep_derivative();
                footprint = state.sum.footprint();
            }
        }
        Ok(())
    }

    /// Applies an operation by its `action` on these rows, and by any `branch` that was chosen there.
    fn apply(
        &self,
        action: &Action,
        operation: &Operation,
        branch: Option<usize>,
        state: &mut State<W>,
    ) {
        let (State { sum, thetas, carried, formulas, angles }, rows) = (state, &self.circuit.rows);
        let axis = &operation.axis;
        match (action, branch) {
            (Action::Branching(branches), Some(number)) => {
                let branch = &branches.all[number];
                sum.mix(axis, branch.commuting, branch.cos, branch.sin, rows);
            }
            (Action::Drawn(drawn), _) => {
                // The walk drew no θ where the rotation commuted with its sum.
                if let Some(&(_, theta)) =
                    thetas.iter().find(|(parameter, _)| *parameter == drawn.parameter)
                {
                    drawn.turn(sum, axis, theta, rows, angles);
                    if carried.is_some_and(|(parameter, _)| parameter == drawn.parameter) {
                        sum.differentiate(axis, &drawn.scale, rows);
                    }
                }
            }
            (Action::Formula(place), _) => {
                let rotation = &formulas.rotations[place.rotation];
                sum.rotate(axis, &rotation.angles, rows);
                if let Some(derivative) =
                    carried.and_then(|(parameter, _)| rotation.derivative(parameter))
                {
                    sum.differentiate(axis, derivative, rows);
                }
            }
            _ => operation.apply_as(action, sum, rows),
        }
    }
}

impl<W: Word> Replay for Replayer<W> {
    fn rows(&self) -> &Rows {
        &self.circuit.rows
    }

    fn mean(&self) -> &[f64] {
        &self.mean
    }

    fn features(
        &self,
        routes: &mut dyn Iterator<Item = &Route>,
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        let (formulas, angles) = (Evaluation::default(), Angles::default());
        let mut state =
            State { sum: Sum::new(), thetas: SmallVec::new(), carried: None, formulas, angles };
        for route in routes {
            self.follow(route, &mut state)?;
            match state.sum.terms().first() {
                Some(identity) => sink(identity.scale, state.sum.values(0, &self.circuit.rows)),
                None => sink(0.0, &[]),
            }
        }
        Ok(())
    }
}
