use std::sync::{Mutex, PoisonError};

use qntk_kernel::context::{Context, Progress, Stage};

use super::course::{Course, Schedule};
use crate::Result;

/// Tells the callback of the steps that all groups have taken.
pub(super) struct Counter<'a> {
    context: &'a Context,
    total: u64,
    /// The steps, and whether the callback has cancelled the work.
    state: Mutex<(u64, bool)>,
}

impl<'a> Counter<'a> {
    pub(super) fn new(
        context: &'a Context,
        schedule: Schedule,
        courses: &[Option<Course>],
    ) -> Self {
        let done: usize =
            courses.iter().flatten().map(|course| Self::steps_of(course, schedule)).sum();
        let total = (courses.len() * schedule.steps) as u64;
        Self { context, total, state: Mutex::new((done as u64, false)) }
    }

    /// One that has ended early counts with all its steps.
    pub(super) fn steps_of(course: &Course, schedule: Schedule) -> usize {
        if course.has_ended { schedule.steps } else { course.steps() }
    }

    pub(super) fn add(&self, steps: usize) {
        // The lock is held through the report, so that the callback never sees the count fall.
        let (done, is_cancelled) = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        *done += steps as u64;
        *is_cancelled |=
            self.context.report(Progress::new(Stage::Training, *done, self.total)).is_err();
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.state.lock().unwrap_or_else(PoisonError::into_inner).1
    }

    pub(super) fn outcome(&self) -> Result<()> {
        if self.is_cancelled() { Err(qntk_kernel::Error::Cancelled.into()) } else { Ok(()) }
    }
}
