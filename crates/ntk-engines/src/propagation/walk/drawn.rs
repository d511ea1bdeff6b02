//! The rotations that have no branches, and whose parameters are drawn.

use pauli::packed::Word;

use super::{Fate, Tree};
use crate::propagation::branches::MARKED_SHARE;
use crate::propagation::formulas::Place;
use crate::propagation::gates::Drawn;
use crate::propagation::program::Operation;

use crate::propagation::walker::{Choice, Course, Draw, Mark, Walker};

impl<W: Word> Tree<'_, W> {
    /// Takes a walk through a rotation whose θ is drawn.
    #[inline(never)]
    pub(super) fn draw(
        &mut self,
        walker: &mut Walker<W>,
        operation: &Operation,
        drawn: &Drawn,
    ) -> Fate {
        let (Operation { axis, until, .. }, parameter) = (operation, drawn.parameter);
        if !walker.sum.anticommutes(axis) {
            return Fate::Lives;
        }
        let theta = match walker.draws.iter().find(|draw| draw.parameter == parameter) {
            Some(draw) => draw.theta,
            None => {
                if walker.course.copies == 0
                    && self.multiply(walker, operation, drawn) == Fate::Ends
                {
                    return Fate::Ends;
                }
                let theta = drawn.distribution.draw(|| self.chance());
                let position = walker.course.position;
                walker.draws.retain(|draw| draw.until >= position);
                walker.draws.push(Draw { parameter, theta, until: *until });
                (walker.course.copies, walker.course.has_drawn) = (0, true);
                self.note(&mut walker.course, parameter, 0.0, Choice::Theta(theta));
                theta
            }
        };
        let rows = &self.plan.circuit.rows;
        drawn.turn(&mut walker.sum, axis, theta, rows, &mut self.angles);
        if walker.course.mark == (Mark::Carried { parameter, until: *until }) {
            walker.sum.differentiate(axis, &drawn.scale, rows);
        }
        Fate::Lives
    }

    /// Before a θ is drawn: makes as many walks of one as it has importance, and marked ones too.
    fn multiply(&mut self, walker: &mut Walker<W>, operation: &Operation, drawn: &Drawn) -> Fate {
        self.effort.is_random = true;
        let course = walker.course;
        let importance = self.importance(walker);
        let is_whole = self.scale.is_infinite();
        let again = |course: Course, copies: u32, expected: f64| Course {
            position: course.position - 1,
            weight: course.weight / expected,
            copies,
            ..course
        };
        if course.mark == Mark::None {
            let expected = if is_whole { 1.0 } else { importance * MARKED_SHARE };
            let copies = (expected + self.chance()) as u32;
            if copies > 0 {
                let mark = Mark::Carried { parameter: drawn.parameter, until: operation.until };
                let mut marked = Course { mark, ..course };
                self.note(&mut marked, drawn.parameter, 0.0, Choice::Mark(drawn.parameter));
                self.fork(walker).course = again(marked, copies, expected);
            }
        }
        // K₀ is positive semidefinite only if no part of the mean is weighted up.
        let expected = match course.holds_mean() {
            _ if is_whole => 1.0,
            true => importance.round().max(1.0),
            false => importance,
        };
        let copies = (expected + self.chance()) as u32;
        if copies > 1 {
            self.fork(walker).course = again(course, copies - 1, expected);
        }
        walker.course.weight /= expected;
        if copies == 0 { Fate::Ends } else { Fate::Lives }
    }

    /// Takes a walk through a rotation of a formula. At the first of a family, marked walks part
    /// from it, each for one of the family's parameters.
    #[inline(never)]
    pub(super) fn formula(
        &mut self,
        walker: &mut Walker<W>,
        &Operation { ref axis, until, .. }: &Operation,
        Place { rotation, family }: Place,
    ) -> Fate {
        if !walker.sum.anticommutes(axis) {
            return Fate::Lives;
        }
        let (rows, formulas) = (&self.plan.circuit.rows, self.formulas);
        let rotation = &formulas.rotations[rotation];
        let differentiate = |walker: &mut Walker<W>| {
            if let Mark::Carried { parameter, .. } = walker.course.mark
                && let Some(derivative) = rotation.derivative(parameter)
            {
                walker.sum.differentiate(axis, derivative, rows);
            }
        };
        (self.effort.is_random, walker.course.has_drawn) = (true, true);
        walker.sum.rotate(axis, &rotation.angles, rows);
        differentiate(walker);
        if walker.course.mark != Mark::None
            || walker.draws.iter().any(|met| met.parameter == family)
        {
            return Fate::Lives;
        }
        let position = walker.course.position;
        walker.draws.retain(|draw| draw.until >= position);
        walker.draws.push(Draw { parameter: family, theta: 0.0, until });

        // One number decides for all parameters, so that about as many are taken as are due.
        let (importance, mut left) = (MARKED_SHARE * self.importance(walker), self.chance());
        for (&parameter, steepness) in &formulas.steepness[&family] {
            let probability = (importance * steepness).min(1.0);
            left -= probability;
            if left < 0.0 {
                left += 1.0;
                let mut course = Course {
                    mark: Mark::Carried { parameter, until },
                    weight: walker.course.weight / probability,
                    ..walker.course
                };
                self.note(&mut course, parameter, 0.0, Choice::Mark(parameter));
                let copy = self.fork(walker);
                copy.course = course;
                differentiate(copy);
            }
        }
        Fate::Lives
    }
}
