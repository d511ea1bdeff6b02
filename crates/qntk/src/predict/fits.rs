//! The decomposed kernel of each [`Group`] of outputs with its labels, read as one. Matrices are
//! inputs × outputs.

use gp_mean::{Fit, LeaveOneOut, Process};
use qntk_kernel::{Spectrum, dense};
use rayon::prelude::*;

use super::groups::Group;
use crate::{Mat, MatRef, Result, Training};

#[derive(Debug)]
pub(crate) struct Fits<'a> {
    groups: &'a [Group],
    parts: Vec<Part<'a>>,
    labels: MatRef<'a, f64>,
}

#[derive(Debug)]
struct Part<'a> {
    group: &'a Group,
    process: &'a Process<'a>,
    fit: Fit<'a>,
}

impl<'a> Fits<'a> {
    /// There is a process for each group.
    pub(crate) fn new(
        groups: &'a [Group],
        processes: impl IntoIterator<Item = &'a Process<'a>>,
        labels: MatRef<'a, f64>,
    ) -> Result<Self> {
        let part = |(group, process): (&'a Group, &'a Process<'a>)| {
            Ok(Part { group, process, fit: process.fit(group.gather(labels).as_ref())? })
        };
        let parts = groups.iter().zip(processes).map(part).collect::<Result<_>>()?;
        Ok(Self { groups, parts, labels })
    }

    /// The one fit of a kernel that has one output.
    pub(crate) fn single(&self) -> Option<&Fit<'a>> {
        Group::is_single(self.groups).then(|| &self.parts[0].fit)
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

    /// As [`Fit::best_ridge`], with one ridge for all outputs.
    pub(crate) fn best_ridge(&self) -> Result<LeaveOneOut> {
        if let Some(fit) = self.single() {
            return Ok(fit.best_ridge()?);
        }
        let entries = (self.labels.nrows() * self.labels.ncols()) as f64;
        let values = || self.parts.iter().flat_map(|part| part.process.eigenvalues()).copied();
        let (mean, largest) = (values().sum::<f64>() / entries, values().fold(0.0, f64::max));
        let ridges = LeaveOneOut::ridges(mean, largest);
        let squares = self.parts.iter().map(|part| part.squared_errors(self.labels, &ridges));
        let squares = squares.collect::<Result<Vec<_>>>()?;
        let error = |at: usize| squares.iter().map(|part| part[at]).sum::<f64>() / entries;
        let scores =
            ridges.iter().enumerate().map(|(at, &ridge)| LeaveOneOut::new(ridge, error(at)));
        let worst = LeaveOneOut::new(mean, f64::INFINITY);
        Ok(scores.fold(worst, |best, score| if score.error < best.error { score } else { best }))
    }

    fn joined(&self, part: impl Fn(&Part<'a>) -> Result<Mat<f64>>) -> Result<Mat<f64>> {
        let parts = self.parts.iter().map(part).collect::<Result<Vec<_>>>()?;
        Ok(Group::scatter(self.groups, parts.iter().map(Mat::as_ref)))
    }
}

impl Part<'_> {
    /// For each ridge, the sum of the squared errors.
    ///
    /// Coupled outputs of one input must be left out together, as one would give another away.
    /// With M = (K + r)⁻¹, they err by Mᵢᵢ⁻¹ [M(Y − m)]ᵢ, where Mᵢᵢ is their block.
    fn squared_errors(&self, labels: MatRef<'_, f64>, ridges: &[f64]) -> Result<Vec<f64>> {
        let (prior, coupled) = (&self.group.prior, self.group.coupled);
        if coupled == 1 {
            let scores = self.fit.leave_one_out(ridges)?.into_iter();
            return Ok(scores.map(|score| score.error * labels.nrows() as f64).collect());
        }
        let spectrum = Spectrum::of_rounded(prior.train()?.as_ref(), prior.rounding())?;
        let (labels, size) = (self.group.gather(labels), spectrum.values().len());
        let residuals = Mat::from_fn(size, 1, |row, _| labels[(row, 0)] - prior.mean()[row]);
        let at_ridge = |&ridge: &f64| {
            let coefficients = spectrum.solve(residuals.as_ref(), ridge)?;
            let roots =
                Vec::from_iter(spectrum.values().iter().map(|value| (value + ridge).sqrt()));
            let of_input = |first: usize| {
                let vectors = spectrum.vectors().subrows(first, coupled);
                let scaled = Mat::from_fn(coupled, size, |i, j| vectors[(i, j)] / roots[j]);
                let block = Spectrum::new(dense::gram(scaled.as_ref())?.as_ref())?;
                Ok(block.solve(coefficients.subrows(first, coupled), 0.0)?.squared_norm_l2())
            };
            (0..size).step_by(coupled).map(of_input).sum()
        };
        ridges.par_iter().map(at_ridge).collect()
    }
}
