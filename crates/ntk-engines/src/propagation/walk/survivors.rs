//! The walks of a [sliced](crate::propagation::sliced) program, and the hits that its survivors make.

use std::array;
use std::f64::consts::FRAC_1_SQRT_2;

use clifford_sim::sliced::{LANES, Lanes};
use pauli::packed::{SlotLetter, Word};

use super::{BLOCKS_IN_AN_OPERATION, Tree};
use crate::Result;
use crate::propagation::gates::Action;
use crate::propagation::rows::Block;
use crate::propagation::sliced::{Event, STAYS, SlicedProgram, TURNS};
use crate::propagation::sum::Value;
use crate::propagation::walker::{Choice, Course, Hit, Walker};

/// An operation takes a plane through so many instructions.
const INSTRUCTIONS_IN_AN_OPERATION: usize = 2;

/// The walks of a plane that have reached the tail.
pub(super) struct Survivors<W> {
    each: Vec<Survivor<W>>,
    /// The blocks of each in turn.
    values: Vec<Block>,
}

struct Survivor<W> {
    course: Course,
    scale: f64,
    /// What it takes into the tail.
    word: W,
}

impl<W> Default for Survivors<W> {
    fn default() -> Self {
        Self { each: Vec::new(), values: Vec::new() }
    }
}

/// A factor of a feature: the `scale`, times any `values`.
#[derive(Clone, Copy)]
struct Factor<'a> {
    scale: f64,
    values: &'a [Block],
}

/// What an `action` multiplies a feature by, for each code. Signs cancel in φ(x)·φ(x′).
fn factors(action: Option<&Action>) -> [Factor<'_>; 4] {
    let constant = |scale: f64| Factor { scale, values: &[] };
    let varying = |values| Factor { scale: 1.0, values };
    let mut factors = [constant(1.0); 4];
    match action {
        Some(Action::Branching(_)) => factors = [constant(FRAC_1_SQRT_2); 4],
        Some(&Action::Fixed { cos, sin }) => {
            (factors[STAYS], factors[TURNS]) = (constant(cos), constant(sin))
        }
        Some(Action::Data(angles)) => {
            (factors[STAYS], factors[TURNS]) = (varying(&angles.cos), varying(&angles.sin))
        }
        Some(Action::Finish(expectations)) => {
            factors = expectations.each_ref().map(|expectation| match expectation {
                Value::Constant(scale) => constant(*scale),
                Value::Varying(values) => varying(values),
            });
        }
        _ => {}
    }
    factors
}

impl<W: Word> Tree<'_, W> {
    /// Takes from each word of the start at hand as many walks as it has importance.
    pub(super) fn walk_in_planes(
        &mut self,
        sliced: &SlicedProgram,
        walker: &mut Walker<W>,
        sink: &mut dyn FnMut(Hit<'_>),
    ) -> Result<()> {
        let (start, rows) = (self.start, &self.plan.circuit.rows);
        self.effort.is_random = true;
        for (place, term) in start.sum.terms().iter().enumerate() {
            let expected = self.scale * term.norm();
            let walks = (expected + self.chance()) as usize;
            let course = Course { weight: 1.0 / expected, is_on_mean: false, ..Course::START };
            for first in (0..walks).step_by(LANES) {
                let alive = self.planes.walk(
                    sliced,
                    &start.program.operations,
                    &term.word,
                    &mut self.random,
                    rows.simd,
                );
                let alive =
                    if walks - first < LANES { alive & Lanes::first(walks - first) } else { alive };
                self.effort.operations += sliced.len() / INSTRUCTIONS_IN_AN_OPERATION;

                let mut survivors = std::mem::take(&mut self.survivors);
                survivors.each.clear();
                survivors.values.clear();
                let mut places = [0; LANES];
                alive.ones().for_each(|lane| {
                    places[lane] = survivors.each.len() as u16;
                    let word = W::identity(start.program.slots());
                    survivors.each.push(Survivor { course, scale: term.scale, word });
                    survivors.values.extend_from_slice(start.sum.values(place, rows));
                });
                rows.simd.run(
                    #[inline(always)]
                    || self.retrace(&sliced.events, alive, &places, &mut survivors),
                );
                for (survivor, values) in
                    survivors.each.drain(..).zip(survivors.values.chunks(rows.blocks()))
                {
                    survivor.course.check_weight()?;
                    walker.course = survivor.course;
                    walker.sum.reset_to(survivor.word, survivor.scale, values, rows);
                    self.effort.operations += 1;
                    self.hand_in(walker, start.end_of_walks(), sink)?;
                }
                self.survivors = survivors;
            }
        }
        Ok(())
    }

    /// Gives the `survivors` what the `events` did to them. They have these `places` by their lanes.
    #[inline(always)]
    fn retrace(
        &mut self,
        events: &[Event],
        alive: Lanes,
        places: &[u16; LANES],
        survivors: &mut Survivors<W>,
    ) {
        let (operations, blocks) =
            (&self.start.program.operations, self.plan.circuit.rows.blocks());
        let mut multiplied = 0;
        for (event, &[low, high]) in events.iter().zip(&self.planes.codes) {
            let met = (low | high) & alive;
            if !met.any() {
                continue;
            }
            let action = event.position.map(|position| &operations[position].action);
            let factors = factors(action);
            for lane in met.ones() {
                let (place, code) = (
                    usize::from(places[lane]),
                    usize::from(low.get(lane)) + 2 * usize::from(high.get(lane)),
                );
                let (Survivor { course, scale, word }, factor) =
                    (&mut survivors.each[place], factors[code]);
                course.weight *= event.weights[code];
                *scale *= factor.scale;
                for (value, factor) in
                    survivors.values[place * blocks..].iter_mut().zip(factor.values)
                {
                    *value = array::from_fn(|row| value[row] * factor[row]);
                }
                multiplied += factor.values.len();
                match event.position.zip(action) {
                    None => word.toggle(SlotLetter { slot: event.slot, code: code as u8 }),
                    Some((position, Action::Branching(branches))) => {
                        course.degree += branches.degree;
                        if self.wants_trail {
                            // The branches of a uniform rotation have the numbers of the codes.
                            course.position = position + 1;
                            self.trail.push(
                                course,
                                branches.parameter,
                                branches.degree,
                                Choice::Branch(code),
                            );
                        }
                    }
                    Some(_) => {}
                }
            }
        }
        self.effort.operations += multiplied / BLOCKS_IN_AN_OPERATION;
        self.effort.on_values += multiplied / BLOCKS_IN_AN_OPERATION;
    }
}
