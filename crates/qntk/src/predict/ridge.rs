//! The ridge `auto` for all groups of outputs at once, and on some of the rows.

use std::ops::Range;

use gp_mean::{Fit, LeaveOneOut, Task};
use qntk_kernel::solve::{Cholesky, Meter, System};
use qntk_kernel::{Biased, Error, Features, Prior};

use super::fits::Fits;
use super::groups::LabelGroup;
use crate::matrix::select_rows;
use crate::{Context, Init, Mat, MatRef, Result, Solver, Training};

/// A part has so many rows of the kernel. Their eigendecomposition takes a fraction of a second.
const PART_ROWS: usize = 1024;

/// A matrix of up to so many rows is decomposed whole. That takes a few seconds.
pub(crate) const WHOLE_ROWS: usize = 2048;

/// The factor by which to stay above the least ridge that a Cholesky factor of all rows takes.
const MARGIN: f64 = 2.0;

/// The search for one ridge of least leave-one-out error. It is made on the `originals`, which are
/// the inputs that are no copies.
#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    pub(crate) groups: &'a [LabelGroup<'a>],
    pub(crate) labels: MatRef<'a, f64>,
    pub(crate) originals: &'a [usize],
    pub(crate) context: &'a Context,
    /// Whether to give the [`alignment`](Tuned::alignment) too.
    pub(crate) wants_alignment: bool,
}

/// What a search finds on the rows that it looks at.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuned {
    pub(crate) best: LeaveOneOut,
    /// That of a kernel of one output with the labels.
    pub(crate) alignment: Option<f64>,
}

impl Search<'_> {
    /// Ridges from this share of the mean eigenvalue on suit the solvers that cannot do without one.
    pub(super) fn least_to_factor(self) -> f64 {
        let rows: usize = self.groups.iter().map(|group| group.prior.shape().0).sum();
        MARGIN * Cholesky::LEAST_SHIFT * rows as f64
    }

    /// The inputs in [a part](Self::on_a_part).
    pub(crate) fn part_inputs(self) -> usize {
        let coupled = self.groups.iter().map(|group| group.coupled).max().unwrap_or(1);
        PART_ROWS.div_ceil(coupled).max(2)
    }

    /// Whether the kernels would take so long to decompose that a part must do.
    pub(crate) fn is_large(self) -> Result<bool> {
        let cube = |group: &LabelGroup<'_>| {
            Ok((System::new(group.prior, &Meter::default())?.size() as f64).powi(3))
        };
        let cubes = self.groups.iter().map(cube).sum::<Result<f64>>()?;
        Ok(self.labels.nrows() > self.part_inputs() && cubes > (WHOLE_ROWS as f64).powi(3))
    }

    /// On all originals. Ridges below `least` times the mean eigenvalue are not tried.
    pub(crate) fn on_originals(self, least: f64) -> Result<Tuned> {
        match self.originals.len() == self.labels.nrows() {
            true => self.choose(least),
            false => self.on_inputs(self.originals, least),
        }
    }

    /// On a part of them. The ridge stands for the labels' noise, and so serves all rows.
    ///
    /// A part may well be fitted exactly where the whole is not, and only an eigendecomposition could
    /// do that for the whole. So the smallest ridges are left out.
    pub(crate) fn on_a_part(self) -> Result<Tuned> {
        // One input from each of some equal stretches, at random, as labels may repeat with a period.
        let count = self.part_inputs().min(self.originals.len());
        let offsets = Init::Range { low: 0.0, high: 1.0 }.draw(count, 0, 0)?;
        let start = |stretch: usize| stretch * self.originals.len() / count;
        let pick = |at| start(at) + (offsets[at] * (start(at + 1) - start(at)) as f64) as usize;
        let chosen = Vec::from_iter((0..count).map(|at| self.originals[pick(at)]));
        self.on_inputs(&chosen, self.least_to_factor())
    }

    fn on_inputs(self, inputs: &[usize], least: f64) -> Result<Tuned> {
        let (mut parts, all) = (self.groups.to_vec(), self.labels);
        let priors = self.groups.iter().map(|group| part_of(group, inputs));
        let priors = priors.collect::<Result<Vec<_>>>()?;
        parts.iter_mut().zip(&priors).for_each(|(part, prior)| part.prior = &**prior);
        let labels = select_rows(all, inputs);
        let mut tuned = Search { groups: &parts, labels: labels.as_ref(), ..self }.choose(least)?;
        // A table that has each row k times needs k times the ridge for the same fit.
        tuned.best.ridge *= all.nrows() as f64 / self.originals.len() as f64;
        Ok(tuned)
    }

    fn choose(self, least: f64) -> Result<Tuned> {
        let Self { groups, labels, context, .. } = self;
        let own_labels = Vec::from_iter(groups.iter().map(|group| group.gather(labels)));
        let mut processes = Vec::new();
        for (group, labels) in groups.iter().zip(&own_labels) {
            let task = Task::new(group.prior, labels.as_ref(), Training::default());
            let task = task.with_mean_only(true).with_solver(Solver::Eigen).with_context(context);
            processes.extend(task.solve()?.process);
        }
        let fits = Fits::new(groups, &processes, labels)?;
        let alignment =
            fits.single().filter(|_| self.wants_alignment).map_or(Ok(None), Fit::alignment)?;
        Ok(Tuned { best: fits.best_ridge_above(least)?, alignment })
    }
}

fn part_of<'a>(group: &'a LabelGroup<'_>, inputs: &[usize]) -> Result<Box<dyn Prior + 'a>> {
    let (coupled, whole) = (group.coupled, group.prior.without_bias());
    let rows =
        Vec::from_iter(inputs.iter().flat_map(|input| input * coupled..(input + 1) * coupled));
    let mean = rows.iter().map(|&row| whole.mean()[row]).collect();
    let mut prior: Box<dyn Prior + 'a> = Box::new(Part { whole, rows, mean });
    if group.prior.bias().is_some() {
        prior = Box::new(Biased::new(prior, coupled)?);
    }
    Ok(prior)
}

/// Some training rows of a prior, with no test rows.
#[derive(Debug)]
struct Part<'a> {
    whole: &'a dyn Prior,
    rows: Vec<usize>,
    mean: Vec<f64>,
}

impl Part<'_> {
    fn all_features(&self) -> &dyn Features {
        self.whole.features().expect("only a prior with features is asked for them")
    }
}

impl Prior for Part<'_> {
    fn shape(&self) -> (usize, usize) {
        (self.rows.len(), 0)
    }

    fn train(&self) -> Result<Mat<f64>, Error> {
        let (all, rows) = (self.whole.train()?, &self.rows);
        Ok(Mat::from_fn(rows.len(), rows.len(), |i, j| all[(rows[i], rows[j])]))
    }

    fn cross(&self) -> Result<Mat<f64>, Error> {
        Ok(Mat::zeros(0, self.rows.len()))
    }

    fn mean(&self) -> &[f64] {
        &self.mean
    }

    fn features(&self) -> Option<&dyn Features> {
        self.whole.features().map(|_| self as _)
    }

    fn rounding(&self) -> f64 {
        self.whole.rounding()
    }
}

impl Features for Part<'_> {
    fn weights(&self) -> &[f64] {
        self.all_features().weights()
    }

    fn covariance_weights(&self) -> &[f64] {
        self.all_features().covariance_weights()
    }

    fn part(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Mat<f64>, Error> {
        self.all_features().scattered(&self.rows[rows], columns)
    }

    fn flops(&self) -> f64 {
        self.all_features().flops()
    }
}

/// The best ridge of kernels that are already decomposed. It is chosen on the `originals`.
pub(crate) fn of_fits(
    fits: &Fits<'_>,
    labels: MatRef<'_, f64>,
    originals: &[usize],
) -> Result<LeaveOneOut> {
    let search = Search {
        groups: fits.groups,
        labels,
        originals,
        context: &Context::default(),
        wants_alignment: false,
    };
    match originals.len() == labels.nrows() {
        true => fits.best_ridge_above(0.0),
        false => Ok(search.on_originals(0.0)?.best),
    }
}
