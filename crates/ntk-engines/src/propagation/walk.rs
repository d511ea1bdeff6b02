//! One sample: a random part of the tree of all walks.
//!
//! A branch has an *importance*: its squared norm over all inputs, scaled so that the starts
//! together have [`Density::walks`]. A branch of importance 1 or more is always followed. A lesser
//! one is followed with that probability, and weighted up. So the top of the tree is exact, walks
//! share their first steps, and a small tree is taken whole.

mod drawn;
mod survivors;

use std::f64::consts::FRAC_1_SQRT_2;

use pauli::packed::Word;
use rand::rngs::ChaCha8Rng;
use rand::{Rng, RngExt};

use self::survivors::Survivors;
use super::branches::{Branches, MARKED_SHARE};
use super::formulas::Evaluation;
use super::gates::Action;
use super::plan::{Departure, Start, WalkPlan};
use super::program::Operation;
use super::rows::{Angles, Block};
use super::sliced::planes::Planes;
use super::sum::Sum;
use super::walker::{Choice, Course, Hit, Mark, Trail, Walker};
use crate::Result;

/// Where a long word is far less likely to be seen than a short one, each letter that a word has
/// gained multiplies its importance by this.
const GUIDE_A_LETTER: f64 = 0.5;

/// No more letters count than this many. If the guide is wrong for a circuit, that bounds the
/// variance that it adds.
const GUIDED_LETTERS: usize = 7;

/// A sample is given up after this many operations, some seconds' worth.
const MAX_OPERATIONS: usize = 1 << 28;

/// An operation takes a word with this many blocks of values through a gate.
const BLOCKS_IN_AN_OPERATION: usize = 2;

/// A tail counts as one operation for so many of its gates times its blocks. That holds whether the word is
/// remembered or not, as most are, so that the count does not depend on what other threads have done.
const TAIL_GATES_IN_AN_OPERATION: usize = 5;

/// A sum of up to this many words goes through a tail word by word.
const WORDS_BY_THEMSELVES: usize = 4;

/// How much of the tree a sample takes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Density {
    /// About the number of walks.
    pub(super) walks: f64,
    /// A hit of less importance than this is kept only in that proportion, since each costs a
    /// product for every pair of inputs.
    pub(super) least_hit: f64,
    /// Whether the starts that have a [sliced](super::sliced) program take their walks by that.
    pub(super) is_sliced: bool,
}

impl Density {
    /// Every branch is followed, and each θ that is drawn is drawn once.
    pub(super) const WHOLE: Self = Self { walks: f64::INFINITY, least_hit: 0.0, is_sliced: false };
}

/// What a sample took.
#[derive(Clone, Copy, Debug)]
pub(super) struct Effort {
    pub(super) operations: usize,
    /// Those of them that only pass over the values of the inputs.
    pub(super) on_values: usize,
    /// Whether chance had any say. If not, the sample is the exact result.
    pub(super) is_random: bool,
}

/// Takes one sample, and calls `sink` with each hit. The trail is kept only if it is `wanted`.
pub(super) fn sample<W: Word>(
    plan: &WalkPlan<W>,
    density: Density,
    mut random: ChaCha8Rng,
    wants_trail: bool,
    sink: &mut dyn FnMut(Hit<'_>),
) -> Result<Effort> {
    let a_letter = if plan.hides_long_words { GUIDE_A_LETTER } else { 1.0 };
    let formulas = plan.circuit.formulas.evaluate(|| random.random())?;
    let effort = Effort { operations: 0, on_values: 0, is_random: false };
    let Some(start) = plan.starts.first() else { return Ok(effort) };
    let mut tree = Tree {
        plan,
        start,
        start_number: 0,
        formulas: &formulas,
        scale: density.walks / plan.norm,
        least_hit: density.least_hit,
        guide: std::array::from_fn(|letters| (0..letters).fold(1.0, |guide, _| guide * a_letter)),
        random,
        effort,
        waiting: Vec::new(),
        spare: Vec::new(),
        trail: Trail::default(),
        wants_trail,
        angles: Angles::default(),
        scratch: Sum::new(),
        feature: Vec::new(),
        product: Vec::new(),
        planes: Planes::default(),
        survivors: Survivors::default(),
    };
    for (number, start) in plan.starts.iter().enumerate() {
        (tree.start, tree.start_number) = (start, number);
        let mut walker = tree.spare.pop().unwrap_or_else(|| Box::new(Walker::new()));
        if let Some(sliced) = start.sliced.as_ref().filter(|_| density.is_sliced) {
            tree.walk_in_planes(sliced, &mut walker, sink)?;
            tree.spare.push(walker);
            continue;
        }
        walker.course = Course::START;
        walker.sum.assign(&start.sum);
        walker.draws.clear();
        tree.waiting.push(walker);
        while let Some(mut walker) = tree.next() {
            tree.walk(&mut walker, sink)?;
            tree.spare.push(walker);
        }
    }
    Ok(tree.effort)
}

#[expect(clippy::vec_box, reason = "walkers move between the lists all the time")]
struct Tree<'a, W> {
    plan: &'a WalkPlan<W>,
    /// Where the walks at hand began.
    start: &'a Start<W>,
    start_number: usize,
    formulas: &'a Evaluation,
    /// The importance of a squared norm of 1.
    scale: f64,
    least_hit: f64,
    /// The factor on the importance of a word, by the letters that it has gained.
    guide: [f64; GUIDED_LETTERS + 1],
    random: ChaCha8Rng,
    effort: Effort,
    waiting: Vec<Box<Walker<W>>>,
    /// Walkers that have ended, for their memory.
    spare: Vec<Box<Walker<W>>>,
    trail: Trail,
    wants_trail: bool,
    // Scratch memory.
    angles: Angles,
    scratch: Sum<W>,
    feature: Vec<Block>,
    product: Vec<Block>,
    planes: Planes,
    survivors: Survivors<W>,
}

/// Whether a walk goes on after an operation.
#[derive(PartialEq, Eq)]
enum Fate {
    Lives,
    Ends,
}

impl<W: Word> Tree<'_, W> {
    fn next(&mut self) -> Option<Box<Walker<W>>> {
        let mut walker = self.waiting.pop()?;
        if walker.course.copies > 1 {
            self.fork(&walker).course.copies -= 1;
            walker.course.copies = 1;
        }
        Some(walker)
    }

    /// Puts a copy of a walker on the waiting list.
    #[inline]
    fn fork(&mut self, walker: &Walker<W>) -> &mut Walker<W> {
        let mut copy = self.spare.pop().unwrap_or_else(|| Box::new(Walker::new()));
        copy.assign(walker);
        self.waiting.push_mut(copy)
    }

    /// A number in [0, 1).
    #[inline]
    fn chance(&mut self) -> f64 {
        f64::from(self.random.next_u32()) / (1u64 << 32) as f64
    }

    fn walk(&mut self, walker: &mut Walker<W>, sink: &mut dyn FnMut(Hit<'_>)) -> Result<()> {
        let (circuit, program) = (&self.plan.circuit, &self.start.program);
        let mut end = self.start.end_of_walks();
        loop {
            let footprint = walker.sum.footprint();
            let ahead = program.footprints.get(walker.course.position..end).unwrap_or_default();
            let skipped = ahead.iter().position(|slots| slots & footprint != 0);
            walker.course.position += skipped.unwrap_or(ahead.len());
            if let Mark::Carried { parameter, until } = walker.course.mark
                && walker.course.position > until
            {
                walker.sum.keep_derivative();
                walker.course.mark = Mark::Taken { parameter };
            }
            if skipped.is_none() {
                if end == program.operations.len()
                    || walker.sum.terms().len() <= WORDS_BY_THEMSELVES
                {
                    return self.hand_in(walker, end, sink);
                }
                end = program.operations.len();
                continue;
            }

            let operation = &program.operations[walker.course.position];
            walker.course.position += 1;
            let fate = match &operation.action {
                Action::Branching(branches)
                    if branches.degree > 0.0 && walker.sum.terms().len() == 1 =>
                {
                    self.toss(walker, operation, branches)
                }
                Action::Branching(branches) => self.branch(walker, operation, branches),
                Action::Drawn(drawn) => self.draw(walker, operation, drawn),
                &Action::Formula(place) => self.formula(walker, operation, place),
                Action::Clifford(_)
                | Action::Fixed { .. }
                | Action::Data(_)
                | Action::Noise(_)
                | Action::Finish(_) => {
                    operation.apply(&mut walker.sum, &circuit.rows);
                    Fate::Lives
                }
            };
            let words = walker.sum.terms().len();
            let on_values = walker.sum.blocks() / BLOCKS_IN_AN_OPERATION;
            self.effort.operations += words + on_values;
            self.effort.on_values += on_values;
            if words == 0 || fate == Fate::Ends {
                return Ok(());
            }
            walker.course.check_weight()?;
            if words > circuit.max_words || self.effort.operations > MAX_OPERATIONS {
                return Err(circuit.outgrown(program, walker.course.position, &walker.sum));
            }
        }
    }

    /// The importance of a squared norm of 1 on this course.
    #[inline]
    fn level(&self, course: &Course) -> f64 {
        let share = if course.mark == Mark::None { 1.0 } else { MARKED_SHARE };
        course.weight * self.scale * share * course.favour
    }

    #[inline]
    fn guide(&self, word: &W) -> f64 {
        self.guide[(word.weight().saturating_sub(self.start.letters) as usize).min(GUIDED_LETTERS)]
    }

    fn importance(&self, walker: &Walker<W>) -> f64 {
        let terms = walker.sum.terms().iter();
        let norm: f64 = terms.map(|term| term.norm() * self.guide(&term.word)).sum();
        self.level(&walker.course) * norm
    }

    /// What [`branch`](Self::branch) does to one word at a uniform rotation, which is most of the
    /// work. The word stays or is multiplied by the axis, and its sign cancels in φ(x)·φ(x′).
    #[inline(always)]
    fn toss(&mut self, walker: &mut Walker<W>, operation: &Operation, branches: &Branches) -> Fate {
        let (axis, level) = (&operation.axis, self.level(&walker.course));
        let Some(term) = walker.sum.only_term().filter(|term| axis.anticommutes(&term.word)) else {
            return Fate::Lives;
        };
        term.scale *= FRAC_1_SQRT_2;
        let probability = (level * term.norm() * self.guide(&term.word)).min(1.0);
        self.effort.is_random |= probability < 1.0;
        // The two ways lie opposite one another on a circle, so that mostly just one is taken.
        let chance = self.chance();
        let (is_multiplied, nearer) = (chance >= 0.5, chance - 0.5 * f64::from(chance >= 0.5));
        if nearer >= probability {
            return Fate::Ends;
        }
        axis.multiply_if(is_multiplied, &mut term.word);
        let before = walker.course;
        walker.course = self.after(before, branches, 1 + usize::from(is_multiplied), probability);
        if nearer + 0.5 < probability {
            let course = self.after(before, branches, 2 - usize::from(is_multiplied), probability);
            let other = self.fork(walker);
            other.course = course;
            if let Some(other) = other.sum.only_term() {
                axis.multiply_if(true, &mut other.word);
            }
        }
        Fate::Lives
    }

    /// Chooses among the branches of a rotation. The walker takes the last that is chosen.
    #[inline(never)]
    fn branch(
        &mut self,
        walker: &mut Walker<W>,
        operation: &Operation,
        branches: &Branches,
    ) -> Fate {
        if !walker.sum.anticommutes(&operation.axis) {
            return Fate::Lives;
        }
        let (course, mut commuting, mut rest) = (walker.course, 0.0, 0.0);
        for term in walker.sum.terms() {
            let importance = self.level(&course) * term.norm() * self.guide(&term.word);
            *if operation.axis.anticommutes(&term.word) { &mut rest } else { &mut commuting } +=
                importance;
        }

        // One number decides for all branches, so that about as many are taken as are due.
        let (mut left, mut chosen) = (self.chance(), None);
        for (number, branch) in branches.all.iter().enumerate() {
            let is_unmarked_mean = branch.is_mean && !branch.is_marked;
            if branch.is_marked && course.mark != Mark::None {
                break;
            }
            let importance = branch.commuting * commuting + branch.share * rest;
            let probability = match self.start.departure {
                _ if importance == 0.0 => continue,
                Departure::Side if is_unmarked_mean && course.position == 1 => continue,
                // K₀ is positive semidefinite only if no part of the mean is weighted up.
                Departure::Rest if is_unmarked_mean && course.holds_mean() => 1.0,
                Departure::Side | Departure::Rest => importance.min(1.0),
            };
            if probability < 1.0 {
                self.effort.is_random = true;
                left -= probability;
                if left >= 0.0 {
                    continue;
                }
                left += 1.0;
            }
            if let Some((earlier, probability)) = chosen.replace((number, probability)) {
                let (course, rows) =
                    (self.after(course, branches, earlier, probability), &self.plan.circuit.rows);
                let (copy, earlier) = (self.fork(walker), &branches.all[earlier]);
                copy.course = course;
                copy.sum.mix(&operation.axis, earlier.commuting, earlier.cos, earlier.sin, rows);
            }
        }
        let Some((number, probability)) = chosen else { return Fate::Ends };
        walker.course = self.after(course, branches, number, probability);
        let (rows, branch) = (&self.plan.circuit.rows, &branches.all[number]);
        walker.sum.mix(&operation.axis, branch.commuting, branch.cos, branch.sin, rows);
        Fate::Lives
    }

    /// A course after the branch with this `number`, which was taken with this probability.
    #[inline(always)]
    fn after(
        &mut self,
        mut course: Course,
        all: &Branches,
        number: usize,
        probability: f64,
    ) -> Course {
        let (&Branches { parameter, degree, .. }, branch) = (all, &all.all[number]);
        course.weight /= probability;
        course.favour *= branch.favour;
        course.is_on_mean &= branch.is_mean;
        if branch.is_marked {
            course.mark = Mark::Taken { parameter };
        } else if !branch.is_mean {
            course.degree += degree;
        }
        if number > 0 {
            self.note(&mut course, parameter, degree, Choice::Branch(number));
        }
        course
    }

    /// Enters a choice into the trail, if that is wanted.
    #[inline(always)]
    fn note(&mut self, course: &mut Course, parameter: usize, degree: f64, choice: Choice) {
        if self.wants_trail {
            self.trail.push(course, parameter, degree, choice);
        }
    }

    /// Ends a walk whose sum has come to the position `end`.
    #[inline(never)]
    fn hand_in(
        &mut self,
        walker: &mut Walker<W>,
        end: usize,
        sink: &mut dyn FnMut(Hit<'_>),
    ) -> Result<()> {
        let (rows, Walker { course, sum, .. }) = (&self.plan.circuit.rows, walker);
        let tail = self.start.program.operations.len() - end;
        let mut norm = sum.terms().first().map_or(0.0, |identity| identity.norm());
        if let Some(own) = self.start.tail.as_ref().filter(|_| tail > 0) {
            self.feature.clear();
            self.feature.resize(rows.blocks(), Block::default());
            norm = 0.0;
            for (place, term) in sum.terms().iter().enumerate() {
                let feature = self.plan.tails.feature(
                    &self.plan.circuit,
                    (&self.start.program, own),
                    &term.word,
                    &mut self.scratch,
                )?;
                self.effort.operations +=
                    (tail * rows.blocks()).div_ceil(TAIL_GATES_IN_AN_OPERATION);
                if !feature.is_empty() {
                    feature[..].clone_into(&mut self.product);
                    rows.multiply(&mut self.product, sum.values(place, rows));
                    norm = rows.combine(&mut self.feature, 1.0, &self.product, term.scale);
                }
            }
        }
        if norm == 0.0 {
            return Ok(());
        }
        let probability = self.level(course) * norm / self.least_hit;
        if probability < 1.0 && !course.holds_mean() {
            self.effort.is_random = true;
            if self.chance() >= probability {
                return Ok(());
            }
            course.weight /= probability;
        }
        let (scale, values) = match tail {
            0 => (sum.terms()[0].scale, sum.values(0, rows)),
            _ => (1.0, &self.feature[..]),
        };
        let (start, theta) = (self.start_number, self.formulas.theta.as_ref());
        sink(Hit { course, scale, values, norm, trail: &self.trail, start, theta });
        Ok(())
    }
}
