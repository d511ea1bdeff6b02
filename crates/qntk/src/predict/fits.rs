//! The decomposed kernel of each [`LabelGroup`] of outputs with its labels, read as one. Matrices are
//! inputs × outputs.

use gp_mean::{Fit, LeaveOneOut, Process};

use super::groups::LabelGroup;
use crate::{Mat, MatRef, Result, Training};

#[derive(Debug)]
pub(crate) struct Fits<'a> {
    pub(super) groups: &'a [LabelGroup<'a>],
    /// One for each group.
    each: Vec<Fit<'a>>,
}

impl<'a> Fits<'a> {
    /// There is a process for each group.
    pub(crate) fn new(
        groups: &'a [LabelGroup<'a>],
        processes: impl IntoIterator<Item = &'a Process<'a>>,
        labels: MatRef<'_, f64>,
    ) -> Result<Self> {
        let fit = |(group, process): (&LabelGroup<'_>, &'a Process<'a>)| {
            Ok(process.fit(group.gather(labels).as_ref())?)
        };
        Ok(Self { groups, each: groups.iter().zip(processes).map(fit).collect::<Result<_>>()? })
    }

    /// The one fit of a kernel that has one output.
    pub(crate) fn single(&self) -> Option<&Fit<'a>> {
        LabelGroup::is_single(self.groups).then(|| &self.each[0])
    }

    /// As [`Fit::mean`].
    pub(crate) fn mean(&self, training: &Training) -> Result<Mat<f64>> {
        self.joined(|_, fit| Ok(fit.mean(training)?))
    }

    /// As [`Fit::trajectory`].
    pub(crate) fn trajectory(
        &self,
        initial: MatRef<'_, f64>,
        training: &Training,
    ) -> Result<Mat<f64>> {
        self.joined(|group, fit| Ok(fit.trajectory(group.gather(initial).as_ref(), training)?))
    }

    /// As [`Fit::best_ridge`], with one ridge for all outputs, of the ridges that are at `least` this share of the mean eigenvalue.
    pub(super) fn best_ridge_above(&self, least: f64) -> Result<LeaveOneOut> {
        let fits =
            Vec::from_iter(self.each.iter().zip(self.groups.iter().map(|group| group.coupled)));
        Ok(LeaveOneOut::best_of(&fits, least)?)
    }

    fn joined(
        &self,
        part: impl Fn(&LabelGroup<'a>, &Fit<'a>) -> Result<Mat<f64>>,
    ) -> Result<Mat<f64>> {
        let parts = self.groups.iter().zip(&self.each).map(|(group, fit)| part(group, fit));
        let parts = parts.collect::<Result<Vec<_>>>()?;
        Ok(LabelGroup::scatter(self.groups, parts.iter().map(Mat::as_ref)))
    }
}
