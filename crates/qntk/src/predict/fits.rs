//! The decomposed kernel of each [`LabelGroup`] of outputs with its labels, read as one. Matrices are
//! inputs × outputs.

use gp_mean::{Fit, LeaveOneOut, Process};

use super::groups::LabelGroup;
use crate::{Mat, MatRef, Result, Training};

#[derive(Debug)]
pub(crate) struct Fits<'a> {
    pub(super) groups: &'a [LabelGroup<'a>],
    parts: Vec<Part<'a>>,
}

#[derive(Debug)]
struct Part<'a> {
    group: &'a LabelGroup<'a>,
    fit: Fit<'a>,
}

impl<'a> Fits<'a> {
    /// There is a process for each group.
    pub(crate) fn new(
        groups: &'a [LabelGroup<'a>],
        processes: impl IntoIterator<Item = &'a Process<'a>>,
        labels: MatRef<'_, f64>,
    ) -> Result<Self> {
        let part = |(group, process): (&'a LabelGroup<'a>, &'a Process<'a>)| {
            Ok(Part { group, fit: process.fit(group.gather(labels).as_ref())? })
        };
        let parts = groups.iter().zip(processes).map(part).collect::<Result<_>>()?;
        Ok(Self { groups, parts })
    }

    /// The one fit of a kernel that has one output.
    pub(crate) fn single(&self) -> Option<&Fit<'a>> {
        LabelGroup::is_single(self.groups).then(|| &self.parts[0].fit)
    }

    /// As [`Fit::mean`].
    pub(crate) fn mean(&self, training: &Training) -> Result<Mat<f64>> {
        self.joined(|part| Ok(part.fit.mean(training)?))
    }

    /// As [`Fit::trajectory`].
    pub(crate) fn trajectory(
        &self,
        initial: MatRef<'_, f64>,
        training: &Training,
    ) -> Result<Mat<f64>> {
        self.joined(|part| {
            Ok(part.fit.trajectory(part.group.gather(initial).as_ref(), training)?)
        })
    }

    /// As [`Fit::best_ridge`], with one ridge for all outputs, of the ridges that are at `least` this share of the mean eigenvalue.
    pub(super) fn best_ridge_above(&self, least: f64) -> Result<LeaveOneOut> {
        let fits = Vec::from_iter(self.parts.iter().map(|part| (&part.fit, part.group.coupled)));
        Ok(LeaveOneOut::best_of(&fits, least)?)
    }

    fn joined(&self, part: impl Fn(&Part<'a>) -> Result<Mat<f64>>) -> Result<Mat<f64>> {
        let parts = self.parts.iter().map(part).collect::<Result<Vec<_>>>()?;
        Ok(LabelGroup::scatter(self.groups, parts.iter().map(Mat::as_ref)))
    }
}
