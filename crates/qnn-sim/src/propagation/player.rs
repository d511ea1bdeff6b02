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
}

#[derive(Clone, Copy)]
struct Replay<'a> {
    tape: &'a Tape,
    theta: &'a [f64],
    shared: &'a Shared,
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
        let parts = self.in_parts(tape, theta, rows, Gradients::None)?;
        Ok(parts.into_iter().flat_map(|part| part.values).collect())
    }

    pub(super) fn gradients(
        &self,
        tape: &Tape,
        theta: &[f64],
        rows: &[usize],
    ) -> Result<Vec<Evaluation>, Error> {
        let parts = self.in_parts(tape, theta, rows, Gradients::OfEachRow)?;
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
        let mut sum = WeightedGradient { values: Vec::new(), gradient: vec![0.0; theta.len()] };
        for Part { values, gradients } in
            self.in_parts(tape, theta, rows, Gradients::Weighted(weight))?
        {
            sum.values.extend(values);
            gradients.iter().for_each(|own| add(&mut sum.gradient, own));
        }
        Ok(sum)
    }

    /// The parts do not depend on the threads.
    fn in_parts(
        &self,
        tape: &Tape,
        theta: &[f64],
        rows: &[usize],
        wanted: Gradients<'_>,
    ) -> Result<Vec<Part>, Error> {
        self.plan.bound.check_point(theta, rows)?;
        let replay = Replay { tape, theta, shared: &Shared::new(&self.plan, theta)?, wanted };
        if rows.len() == 1 {
            return Ok(vec![self.part(&self.for_one_row, replay, 0, rows)?]);
        }
        let worthwhile = (LEAST_PART / tape.operations.max(1.0)) as usize;
        let length =
            rows.len().div_ceil(MAX_PARTS).max(worthwhile).max(1).next_multiple_of(tape.lanes());
        let part = |(number, rows): (usize, &[usize])| {
            let fills_pairs = rows.len().div_ceil(Block::WIDTH).is_multiple_of(2);
            match fills_pairs && tape.lanes() == DoubleBlock::WIDTH {
                true => self.part(&self.for_double_blocks, replay, number * length, rows),
                false => self.part(&self.for_blocks, replay, number * length, rows),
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

    /// `first` is the place of the first of these rows among all that were asked for.
    fn part<L: Lanes>(
        &self,
        machines: &Mutex<Vec<Machine<L>>>,
        Replay { tape, theta, shared, wanted }: Replay<'_>,
        first: usize,
        rows: &[usize],
    ) -> Result<Part, Error> {
        let machines = || machines.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut machine, plan) = (machines().pop().unwrap_or_default(), &*self.plan);
        let program = Program { plan, tape, shared, simd: self.resources.simd };
        let (mut part, has_gradients) = (Part::default(), !matches!(wanted, Gradients::None));
        machine.table.clear();
        machine.table.extend(shared.numbers.iter().map(|&number| L::splat(number)));
        machine.gradient.clear();
        machine.gradient.resize(theta.len(), L::ZERO);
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
                }
            }
        }
        if let Gradients::Weighted(_) = wanted {
            part.gradients.push(machine.gradient.iter().map(L::sum).collect());
        }
        machines().push(machine);
        Ok(part)
    }
}
