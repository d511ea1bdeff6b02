//! The solution of each [`Group`] of outputs, read as one. Matrices are inputs × outputs.

use gp_mean::{Effort, LeaveOneOut, Solution, Task};
use qntk_kernel::solve::Meter;

use super::fits::Fits;
use super::groups::Group;
use crate::matrix::column;
use crate::{Mat, MatRef, PredictOptions, Result, Ridge, Solver, Training};

/// All that is asked of the groups.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub(super) groups: &'a [Group],
    /// The labels of each group, in the shape of its prior.
    pub(super) own_labels: &'a [Mat<f64>],
    pub(super) labels: MatRef<'a, f64>,
    pub(super) options: &'a PredictOptions,
    pub(super) wants_details: bool,
    pub(super) wants_coefficients: bool,
    pub(super) meter: &'a Meter,
}

/// As [`Solution`].
pub(super) struct Solved<'a> {
    request: Request<'a>,
    each: Vec<Solution<'a>>,
    /// That of the first group.
    pub(super) solver: Solver,
    pub(super) training: Training,
    pub(super) best_ridge: Option<LeaveOneOut>,
    pub(super) mean: Mat<f64>,
}

/// As [`gp_mean::Details`], with a variance for each output.
pub(super) struct Details<'a> {
    each: Vec<(&'a Group, &'a gp_mean::Details)>,
    pub(super) stderr: Mat<f64>,
    pub(super) variance: Mat<f64>,
    /// The first of each kind.
    pub(super) warnings: Vec<gp_mean::Warning>,
    /// The largest noise of a `noisy-spectrum` warning.
    pub(super) noise: Option<f64>,
    pub(super) rank: usize,
    pub(super) largest: f64,
    pub(super) smallest: f64,
}

impl<'a> Request<'a> {
    /// Solves one group after the other, as each may take all threads and all the memory.
    pub(super) fn solve(self) -> Result<Solved<'a>> {
        let (options, is_single) = (self.options, Group::is_single(self.groups));
        let (mut training, wants_best_ridge) = (options.training()?, options.ridge == Ridge::Auto);
        let common_ridge =
            (wants_best_ridge && !is_single).then(|| self.best_ridge()).transpose()?;
        if let Some(best) = common_ridge {
            training = training.with_ridge(best.ridge)?;
        }
        let solve = |task: Task<'a>| {
            let mut solution = task
                .with_best_ridge(wants_best_ridge && is_single)
                .with_solver(if options.needs_eigen() { Solver::Eigen } else { options.solver })
                .with_mean_only(!self.wants_details)
                .with_coefficients(self.wants_coefficients)
                .solve()?;
            solution.process.take_if(|_| !is_single && !options.needs_eigen());
            Ok(solution)
        };
        let each = self.tasks(training).map(solve).collect::<Result<Vec<_>>>()?;
        Ok(Solved {
            request: self,
            solver: each[0].solver,
            training: each[0].training,
            best_ridge: common_ridge.or(each[0].best_ridge),
            mean: Group::scatter(self.groups, each.iter().map(|solution| solution.mean.as_ref())),
            each,
        })
    }

    pub(super) fn tasks(self, training: Training) -> impl Iterator<Item = Task<'a>> {
        self.groups.iter().zip(self.own_labels).map(move |(group, labels)| {
            Task::new(&*group.prior, labels.as_ref(), training).with_meter(self.meter.clone())
        })
    }

    fn best_ridge(self) -> Result<LeaveOneOut> {
        let tasks = self.tasks(self.options.training()?);
        let decompose =
            |task: Task<'a>| Ok(task.with_mean_only(true).with_solver(Solver::Eigen).solve()?);
        let each = tasks.map(decompose).collect::<Result<Vec<_>>>()?;
        let processes = each.iter().filter_map(|solution| solution.process.as_ref());
        Fits::new(self.groups, processes, self.labels)?.best_ridge()
    }
}

impl Solved<'_> {
    /// They are there if they were asked for.
    pub(super) fn coefficients(&self) -> Option<Mat<f64>> {
        let each = self.each.iter().map(|solution| solution.coefficients.as_ref().map(Mat::as_ref));
        Some(Group::scatter(self.request.groups, each.collect::<Option<Vec<_>>>()?))
    }

    /// They are there if the kernels were decomposed.
    pub(super) fn fits(&self) -> Result<Option<Fits<'_>>> {
        let Request { groups, labels, .. } = self.request;
        let processes = self.each.iter().map(|solution| solution.process.as_ref());
        let processes: Option<Vec<_>> = processes.collect();
        processes.map(|processes| Fits::new(groups, processes, labels)).transpose()
    }

    /// The mean on the test rows before training.
    pub(super) fn initial_mean(&self) -> Mat<f64> {
        let groups = self.request.groups;
        let means = groups.iter().map(|group| column(&group.prior.mean()[group.prior.shape().0..]));
        Group::scatter(groups, means)
    }

    /// They are there unless only the mean was asked for.
    pub(super) fn details(&self) -> Option<Details<'_>> {
        let groups = self.request.groups;
        let each = self.each.iter().map(|solution| solution.details.as_ref());
        let each: Vec<&gp_mean::Details> = each.collect::<Option<_>>()?;
        let found = || each.iter().flat_map(|part| part.warnings.iter().copied());
        let mut warnings: Vec<gp_mean::Warning> = Vec::new();
        for warning in found() {
            if warnings.iter().all(|known| known.kind() != warning.kind()) {
                warnings.push(warning);
            }
        }
        let noise = found().filter_map(|warning| match warning {
            gp_mean::Warning::NoisySpectrum { noise, .. } => Some(noise),
            _ => None,
        });
        let smallest = each.iter().filter(|part| part.rank > 0).map(|part| part.smallest);
        Some(Details {
            stderr: Group::scatter(groups, each.iter().map(|part| part.stderr.as_ref())),
            variance: Group::scatter(groups, each.iter().map(|part| column(&part.variance))),
            warnings,
            noise: noise.reduce(f64::max),
            rank: each.iter().map(|part| part.rank).sum(),
            largest: each.iter().map(|part| part.largest).fold(0.0, f64::max),
            smallest: smallest.reduce(f64::min).unwrap_or(0.0),
            each: groups.iter().zip(each).collect(),
        })
    }
}

impl Details<'_> {
    /// Whether the kernel of some group has no more rank than biases would give it.
    pub(super) fn has_bare_group(&self) -> bool {
        self.each.iter().any(|(group, part)| part.rank <= group.coupled)
    }

    pub(super) fn loss(&self, times: &[f64]) -> Result<Vec<f64>> {
        let each = self.each.iter().map(|(_, part)| Ok(part.loss(times)?));
        let each = each.collect::<Result<Vec<_>>>()?;
        Ok((0..times.len()).map(|at| each.iter().map(|losses| losses[at]).sum()).collect())
    }

    /// The groups may share their probes, so their errors add up whole.
    pub(super) fn loss_stderr(&self) -> Option<f64> {
        self.each.iter().filter_map(|(_, part)| part.loss_stderr()).reduce(|a, b| a + b)
    }

    /// What training asks of the circuit of one network, to which all groups belong.
    ///
    /// A bias is linear at any size, so its move is left out. That is the sum of its output's
    /// coefficients, which are given if the model is `biased`.
    pub(super) fn effort(&self, biased: Option<&Mat<f64>>) -> Effort {
        let outputs = self.stderr.ncols() as f64;
        let mut efforts = self.each.iter().map(|(group, part)| {
            let mut effort = part.effort();
            effort.squared_change *= group.columns.len() as f64 / outputs;
            effort
        });
        let mut whole = efforts.next().expect("there is a group");
        for effort in efforts {
            whole.squared_move += effort.squared_move;
            whole.degrees_of_freedom += effort.degrees_of_freedom;
            whole.squared_change += effort.squared_change;
        }
        if let Some(coefficients) = biased {
            let biases: f64 = coefficients.col_iter().map(|output| output.sum().powi(2)).sum();
            let first = self.each[0].0;
            let networks = (first.columns.len() / first.coupled) as f64;
            whole.squared_move = (whole.squared_move - biases / networks).max(0.0);
        }
        whole
    }
}
