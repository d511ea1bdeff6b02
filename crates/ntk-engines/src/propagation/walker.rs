//! A walk under way, and what it hands in at its end.

use std::sync::Arc;

use pauli::packed::Word;
use smallvec::SmallVec;

use super::rows::Block;
use super::sum::Sum;
use crate::{Error, Result};

/// Each choice about doubles the weight of a walk and halves the square of its feature, which underflows soon after this.
const MOST_WEIGHT: f64 = 1e280;

/// The derivative that a walk has taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    None,
    /// It carries the derivative beside the sum, up to the operation at the position `until`.
    Carried {
        parameter: usize,
        until: usize,
    },
    Taken {
        parameter: usize,
    },
}

/// All of a walk but its sum and its θ.
#[derive(Clone, Copy, Debug)]
pub(super) struct Course {
    /// The next operation of the program.
    pub(super) position: usize,
    /// One over the expected number of walks that come this way.
    pub(super) weight: f64,
    /// The [favours](super::branches::Branch::favour) of its branches, multiplied.
    pub(super) favour: f64,
    pub(super) degree: f64,
    pub(super) mark: Mark,
    /// Whether it has taken only mean branches, or the derivative of one.
    pub(super) is_on_mean: bool,
    /// Whether it has drawn some θ.
    pub(super) has_drawn: bool,
    /// If this is not 0, it stands for so many walks, which each draw the next θ for themselves.
    pub(super) copies: u32,
    /// Its last entry in the [`Trail`], counted from 1.
    pub(super) trail: usize,
}

impl Course {
    pub(super) const START: Self = Self {
        position: 0,
        weight: 1.0,
        favour: 1.0,
        degree: 0.0,
        mark: Mark::None,
        is_on_mean: true,
        has_drawn: false,
        copies: 0,
        trail: 0,
    };

    /// Refuses a walk that has made too many choices.
    #[inline]
    pub(super) fn check_weight(&self) -> Result<()> {
        if self.weight <= MOST_WEIGHT {
            return Ok(());
        }
        let cause = "the method `sample` cannot follow a Pauli string through more than about 900 rotations \
             that change it; use the method `statevector` or `propagation`";
        Err(Error::Setting(cause.into()))
    }

    /// The weight of φ(x)·φ(x′) in K.
    pub(super) fn ntk_weight(&self) -> f64 {
        self.weight * if self.mark == Mark::None { self.degree } else { 1.0 }
    }

    /// Its weight in the mean product of two values of f.
    pub(super) fn product_weight(&self) -> f64 {
        if self.mark == Mark::None { self.weight } else { 0.0 }
    }

    /// Whether its feature is a part of the mean m.
    pub(super) fn holds_mean(&self) -> bool {
        self.is_on_mean && self.mark == Mark::None
    }
}

/// A θ that has been drawn, and is needed up to the operation at the position `until`. For a
/// family of formulas, whose θ the sample holds, it only says that the walk has met it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Draw {
    pub(super) parameter: usize,
    pub(super) theta: f64,
    pub(super) until: usize,
}

#[derive(Debug)]
pub(super) struct Walker<W> {
    pub(super) course: Course,
    pub(super) sum: Sum<W>,
    pub(super) draws: SmallVec<[Draw; 2]>,
}

impl<W: Word> Walker<W> {
    pub(super) fn new() -> Self {
        Self { course: Course::START, sum: Sum::new(), draws: SmallVec::new() }
    }

    /// Makes it a copy of another, in the memory that it has.
    #[inline]
    pub(super) fn assign(&mut self, other: &Self) {
        self.course = other.course;
        self.sum.assign(&other.sum);
        self.draws.clear();
        self.draws.extend_from_slice(&other.draws);
    }
}

/// The choices of walks, other than mean branches. Walks share the entries from before
/// they parted.
#[derive(Debug, Default)]
pub(super) struct Trail(Vec<Passage>);

#[derive(Clone, Copy, Debug)]
pub(super) struct Passage {
    pub(super) parameter: usize,
    /// What it adds to the degree.
    pub(super) degree: f64,
    /// That of the operation.
    pub(super) position: usize,
    pub(super) choice: Choice,
    /// The walk's entry before this one, counted from 1.
    pub(super) before: usize,
}

/// What a walk has done at a trainable rotation.
#[derive(Clone, Copy, Debug)]
pub(super) enum Choice {
    /// It took the branch with this number.
    Branch(usize),
    /// It drew this θ.
    Theta(f64),
    /// It began to carry the derivative by this parameter.
    Mark(usize),
}

/// All that it takes to repeat a walk on other rows.
#[derive(Clone, Debug)]
pub(super) struct Route {
    /// The number of its start.
    pub(super) start: usize,
    /// Its choices in order, with the positions of their operations.
    pub(super) choices: Box<[(usize, Choice)]>,
    /// The parameters of the formulas, if there are any.
    pub(super) theta: Option<Arc<[f64]>>,
}

impl Trail {
    /// Enters what a `course` chose at the operation that it has just come to.
    pub(super) fn push(
        &mut self,
        course: &mut Course,
        parameter: usize,
        degree: f64,
        choice: Choice,
    ) {
        self.0.push(Passage {
            parameter,
            degree,
            position: course.position - 1,
            choice,
            before: course.trail,
        });
        course.trail = self.0.len();
    }

    /// The entries of a walk, latest first.
    pub(super) fn of(&self, course: &Course) -> impl Iterator<Item = Passage> {
        let entry = |number: usize| number.checked_sub(1).map(|index| self.0[index]);
        std::iter::successors(entry(course.trail), move |passage| entry(passage.before))
    }
}

/// A walk that has ended in the feature `scale`·`values`, which is not zero.
pub(super) struct Hit<'a> {
    pub(super) course: &'a Course,
    pub(super) scale: f64,
    pub(super) values: &'a [Block],
    /// The mean square of the feature.
    pub(super) norm: f64,
    pub(super) trail: &'a Trail,
    /// As in its [`Route`].
    pub(super) start: usize,
    pub(super) theta: Option<&'a Arc<[f64]>>,
}

impl Hit<'_> {
    /// Its route, if the trail was kept.
    pub(super) fn route(&self) -> Route {
        let mut choices = Box::from_iter(
            self.trail.of(self.course).map(|passage| (passage.position, passage.choice)),
        );
        choices.reverse();
        Route { start: self.start, choices, theta: self.theta.cloned() }
    }
}
