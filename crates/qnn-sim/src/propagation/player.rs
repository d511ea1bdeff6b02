//! Shares rows among threads and lanes, and replays a tape on them.

use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use super::lanes::{Block, DoubleBlock, Lanes};
use super::machine::{Machine, Program};
use super::plan::Plan;
use super::shared::Shared;
use super::tape::Tape;
use crate::simulator::add;
use crate::{Error, Evaluation, Resources, Weight, WeightedGradient};

/// Rows are shared among threads in at most this many parts, each with a gradient of its own.
const MAX_PARTS: usize = 64;

/// A part takes at least this many operations, so that it outweighs handing it to a thread.
const LEAST_PART: f64 = 3e4;

/// A plan, and the machines that have run its tapes. They are kept since fresh memory is slow.
#[derive(Debug)]
pub(super) struct Player {
    pub(super) plan: Arc<Plan>,
    pub(super) resources: Resources,
    for_double_blocks: Mutex<Vec<Machine<DoubleBlock>>>,
    for_blocks: Mutex<Vec<Machine<Block>>>,
    for_one_row: Mutex<Vec<Machine<f64>>>,
}

/// What a replay is to give beside the values.
#[derive(Clone, Copy)]
enum Gradients<'a> {
    None,
    OfEachRow,
    Weighted(&'a Weight<'a>),
}

/// The values of some rows, and their gradients or the weighted sum of those.
#[derive(Default)]
struct Part {
    values: Vec<f64>,
    gradients: Vec<Vec<f64>>,
    /// Beside that sum, the adjoints of what a head has handed on.
    handed_back: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Replay<'a> {
    program: Program<'a>,
    theta: &'a [f64],
    wanted: Gradients<'a>,
}

impl Player {
    pub(super) fn new(plan: Arc<Plan>, resources: Resources) -> Self {
        Self {
            plan,
            resources,
            for_double_blocks: Mutex::default(),
            for_blocks: Mutex::default(),
            for_one_row: Mutex::default(),
        }
    }

    pub(super) fn values(
        &self,
        tape: &Tape,
        theta: &[f64],
        rows: &[usize],
    ) -> Result<Vec<f64>, Error> {
        let parts = self.replay(tape, theta, rows, Gradients::None)?;
        Ok(parts.into_iter().flat_map(|part| part.values).collect())
    }

    pub(super) fn gradients(
        &self,
        tape: &Tape,
        theta: &[f64],
        rows: &[usize],
    ) -> Result<Vec<Evaluation>, Error> {
        let parts = self.replay(tape, theta, rows, Gradients::OfEachRow)?;
        let rows = parts.into_iter().flat_map(|part| part.values.into_iter().zip(part.gradients));
        Ok(rows.map(|(value, gradient)| Evaluation { value, gradient }).collect())
    }

    pub(super) fn weighted_gradient(
        &self,
        tape: &Tape,
        theta: &[f64],
        rows: &[usize],
        weight: &Weight<'_>,
    ) -> Result<WeightedGradient, Error> {
        let bound = &self.plan.bound;
        let mut sum = WeightedGradient { values: Vec::new(), gradient: vec![0.0; bound.weights()] };
        for Part { values, gradients, .. } in
            self.replay(tape, theta, rows, Gradients::Weighted(weight))?
        {
            sum.values.extend(values);
            gradients.iter().for_each(|own| bound.add_gradient(&mut sum.gradient, own));
        }
        Ok(sum)
    }

    /// Runs any [head](super::tape::Head) once for all rows, unless each needs a gradient of its own.
    fn replay(
        &self,
        tape: &Tape,
        theta: &[f64],
        rows: &[usize],
        wanted: Gradients<'_>,
    ) -> Result<Vec<Part>, Error> {
        let (plan, simd, end) = (&*self.plan, self.resources.simd, tape.stages.len());
        plan.bound.check_point(theta, rows)?;
        let shared = &Shared::new(plan, theta)?;
        let can_share = rows.len() > 1 && !matches!(wanted, Gradients::OfEachRow);
        let head = tape.head.as_ref().filter(|_| can_share);
        let cut = head.map_or(0, |head| head.stages);
        let segments = &tape.segments_of(&(cut..end));
        let rest = Program { plan, tape, shared, simd, segments, handed: &[] };
        let Some(head) = head else {
            return self.in_parts(Replay { program: rest, theta, wanted }, rows);
        };

        let of_head = Program { segments: &tape.segments_of(&(0..cut)), ..rest };
        let has_gradient = matches!(wanted, Gradients::Weighted(_));
        lend(&self.for_one_row, |machine| {
            machine.reset(shared, plan.bound.weights());
            let handed = &machine.forward_head(of_head, head, has_gradient);
            let mut parts =
                self.in_parts(Replay { program: Program { handed, ..rest }, theta, wanted }, rows)?;
            if has_gradient {
                let mut adjoints = vec![0.0; handed.len()];
                parts.iter().for_each(|part| add(&mut adjoints, &part.handed_back));
                machine.backward_head(of_head, head, &adjoints);
                parts.push(Part { gradients: vec![machine.gradient.clone()], ..Part::default() });
            }
            Ok(parts)
        })
    }

    /// The parts do not depend on the threads.
    fn in_parts(&self, replay: Replay<'_>, rows: &[usize]) -> Result<Vec<Part>, Error> {
        let tape = replay.program.tape;
        if rows.len() == 1 {
            return Ok(vec![lend(&self.for_one_row, |machine| replay.part(machine, 0, rows))?]);
        }
        let worthwhile = (LEAST_PART / tape.operations.max(1.0)) as usize;
        let length =
            rows.len().div_ceil(MAX_PARTS).max(worthwhile).max(1).next_multiple_of(tape.lanes());
        let part = |(number, rows): (usize, &[usize])| {
            let first = number * length;
            let fills_pairs = rows.len().div_ceil(Block::WIDTH).is_multiple_of(2);
            match fills_pairs && tape.lanes() == DoubleBlock::WIDTH {
                true => lend(&self.for_double_blocks, |it| replay.part(it, first, rows)),
                false => lend(&self.for_blocks, |it| replay.part(it, first, rows)),
            }
        };
        if !self.resources.uses_threads || rows.len() <= length {
            return rows.chunks(length).enumerate().map(part).collect();
        }
        // Collected first, so that the error of the earliest row is the one reported.
        let parts = || rows.par_chunks(length).enumerate().map(part).collect::<Vec<_>>();
        let memory = self.resources.context.memory().beside(tape.bytes());
        memory.install(tape.working_bytes(&self.plan), parts)?.into_iter().collect()
    }
}

/// Lends one of the idle `machines` to `work`.
fn lend<L, T>(machines: &Mutex<Vec<Machine<L>>>, work: impl FnOnce(&mut Machine<L>) -> T) -> T {
    let idle = || machines.lock().unwrap_or_else(PoisonError::into_inner);
    let mut machine = idle().pop().unwrap_or_default();
    let result = work(&mut machine);
    idle().push(machine);
    result
}

impl Replay<'_> {
    /// `first` is the place of the first of these rows among all that were asked for.
    fn part<L: Lanes>(
        self,
        machine: &mut Machine<L>,
        first: usize,
        rows: &[usize],
    ) -> Result<Part, Error> {
        let (Self { program, theta, wanted }, plan) = (self, self.program.plan);
        let (mut part, has_gradients) = (Part::default(), !matches!(wanted, Gradients::None));
        let mut handed_back = vec![L::ZERO; program.handed.len()];
        let (weights, mut by_inputs) = (plan.bound.weights(), Vec::new());
        machine.reset(program.shared, plan.bound.parameters());
        for rows in rows.chunks(L::WIDTH) {
            // Lanes that are left over repeat the last row.
            let filled = Vec::from_iter((0..L::WIDTH).map(|lane| rows[lane.min(rows.len() - 1)]));
            plan.numbers.load_rows(
                &plan.bound,
                theta,
                &filled,
                has_gradients,
                &mut machine.table,
            )?;
            let (values, place) =
                (machine.forward(program, has_gradients), first + part.values.len());
            part.values.extend((0..rows.len()).map(|lane| values.get(lane)));
            match wanted {
                Gradients::None => {}
                Gradients::OfEachRow => {
                    machine.backward(program, L::splat(1.0));
                    let of_lane =
                        |lane| machine.gradient.iter().map(|each| each.get(lane)).collect();
                    part.gradients.extend((0..rows.len()).map(of_lane));
                    machine.gradient.fill(L::ZERO);
                }
                Gradients::Weighted(weight) => {
                    let of_lane = |lane| match lane < rows.len() {
                        true => weight(place + lane, values.get(lane)),
                        false => 0.0,
                    };
                    machine.backward(program, L::from_fn(of_lane));
                    machine.add_handed_back(program, &mut handed_back);
                    let by_columns = &mut machine.gradient[weights..];
                    for lane in 0..rows.len() {
                        by_inputs.extend(by_columns.iter().map(|derivative| derivative.get(lane)));
                    }
                    by_columns.fill(L::ZERO);
                }
            }
        }
        if let Gradients::Weighted(_) = wanted {
            part.gradients
                .push(machine.gradient[..weights].iter().map(L::sum).chain(by_inputs).collect());
            part.handed_back = handed_back.iter().map(L::sum).collect();
        }
        Ok(part)
    }
}
