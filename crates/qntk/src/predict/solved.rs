//! The solution of each [`LabelGroup`] of outputs, read as one. Matrices are inputs × outputs.

use gp_mean::{Decomposition, Effort, LeaveOneOut, Solution, Task, rows_without_copies};
use qntk_kernel::Context;

use super::fits::Fits;
use super::groups::LabelGroup;
use super::mean::MeanReport;
use super::ridge;
use crate::labels::Targets;
use crate::matrix::column;
use crate::{Mat, MatRef, PredictOptions, Result, Ridge, Solver, Split, Training, Warning};

/// All that is asked of the groups.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub(super) groups: &'a [LabelGroup<'a>],
    /// The labels of each group, in the shape of its prior.
    pub(super) own_labels: &'a [Mat<f64>],
    pub(super) labels: MatRef<'a, f64>,
    pub(super) train: MatRef<'a, f64>,
    pub(super) options: &'a PredictOptions,
    pub(super) wants_details: bool,
    pub(super) wants_coefficients: bool,
    pub(super) wants_decompositions: bool,
    /// Those of an earlier fit with the same kernel, if it kept any.
    pub(super) earlier: &'a [Decomposition],
    pub(super) context: &'a Context,
}

/// As [`Solution`].
pub(super) struct Solved<'a> {
    pub(super) request: Request<'a>,
    /// There are none if stored coefficients gave the mean.
    each: Vec<Solution<'a>>,
    pub(super) training: Training,
    pub(super) best_ridge: Option<LeaveOneOut>,
    pub(super) mean: Mat<f64>,
}

/// As [`gp_mean::Details`], with a variance for each output.
pub(super) struct Details<'a> {
    groups: &'a [LabelGroup<'a>],
    each: Vec<(&'a LabelGroup<'a>, &'a gp_mean::Details)>,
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
    /// The whole solution on these training rows and their labels.
    pub(super) fn new(
        groups: &'a [LabelGroup<'a>],
        own_labels: &'a [Mat<f64>],
        (train, labels): (MatRef<'a, f64>, MatRef<'a, f64>),
        options: &'a PredictOptions,
        context: &'a Context,
    ) -> Self {
        Self {
            groups,
            own_labels,
            labels,
            train,
            options,
            wants_details: true,
            wants_coefficients: false,
            wants_decompositions: false,
            earlier: &[],
            context,
        }
    }

    /// Refuses a solve that would not fit, or that the solver cannot do.
    pub(super) fn check(self) -> Result<()> {
        let mut training = self.options.training()?;
        if self.options.ridge() == Ridge::Auto {
            // The ridge that will be chosen does not change the sizes.
            training = training.with_ridge(1.0)?;
        }
        Ok(self.tasks(training).try_for_each(|task| task.check())?)
    }

    /// Solves one group after the other, as each may take all threads and all the memory.
    pub(super) fn solve(self) -> Result<Solved<'a>> {
        let (options, is_single) = (self.options, LabelGroup::is_single(self.groups));
        let (mut training, is_auto) = (options.training()?, options.ridge() == Ridge::Auto);
        let common_ridge = if is_auto { self.ridge_beforehand()? } else { None };
        if let Some(best) = common_ridge {
            training = training.with_ridge(best.ridge)?;
        }
        let solve = |task: Task<'a>| {
            let mut solution = task
                .with_best_ridge(is_auto && common_ridge.is_none())
                .with_coefficients(self.wants_coefficients)
                .with_decomposition(self.wants_decompositions)
                .solve()?;
            solution
                .process
                .take_if(|_| !is_single && !options.baselines && !options.check.is_demanded());
            Ok(solution)
        };
        let each = self.tasks(training).map(solve).collect::<Result<Vec<_>>>()?;
        Ok(Solved {
            request: self,
            training: each[0].training,
            best_ridge: common_ridge.or(each[0].best_ridge),
            mean: LabelGroup::scatter(
                self.groups,
                each.iter().map(|solution| solution.mean.as_ref()),
            ),
            each,
        })
    }

    /// The mean by the `coefficients` of an earlier fit with the same kernel.
    pub(super) fn apply(self, coefficients: MatRef<'_, f64>) -> Result<Solved<'a>> {
        let training = self.options.training()?;
        let means = self
            .tasks(training)
            .zip(self.groups)
            .map(|(task, group)| task.apply(group.gather(coefficients).as_ref()));
        let means = means.collect::<Result<Vec<_>, _>>()?;
        let mean = LabelGroup::scatter(self.groups, means.iter().map(Mat::as_ref));
        Ok(Solved { request: self, each: Vec::new(), training, best_ridge: None, mean })
    }

    fn tasks(self, training: Training) -> impl Iterator<Item = Task<'a>> {
        let solver =
            if self.options.check.is_demanded() { Solver::Eigen } else { self.options.solver };
        self.groups.iter().zip(self.own_labels).enumerate().map(move |(number, (group, labels))| {
            Task::new(group.prior, labels.as_ref(), training)
                .with_context(&self.context.for_group(number, self.groups.len()))
                .with_solver(solver)
                .with_mean_only(!self.wants_details)
                .with_earlier(self.earlier.get(number))
        })
    }

    /// The ridge `auto`, unless the one eigendecomposition of the solve gives it.
    fn ridge_beforehand(self) -> Result<Option<LeaveOneOut>> {
        let Self { groups, labels, context, options, .. } = self;

        let originals = rows_without_copies(self.train, labels);
        let search = ridge::Search {
            groups,
            labels,
            originals: &originals,
            context,
            wants_alignment: false,
        };
        let wants_part = match options.solver {
            _ if options.check.is_demanded() => false,
            Solver::Auto if self.wants_details => search.is_large()?,
            named => named != Solver::Eigen && labels.nrows() > search.part_inputs(),
        };
        if wants_part {
            return Ok(Some(search.on_a_part()?.best));
        }
        let takes_zero = matches!(options.solver, Solver::Auto | Solver::Eigen);
        if takes_zero && LabelGroup::is_single(groups) && originals.len() == labels.nrows() {
            return Ok(None);
        }
        search
            .on_originals(if takes_zero { 0.0 } else { search.least_to_factor() })
            .map(|tuned| Some(tuned.best))
    }
}

impl Solved<'_> {
    /// The report of the mean. Its warnings are those `found` in the kernel, and then in the labels.
    pub(super) fn report<H>(
        &self,
        header: H,
        split: Split<'_>,
        targets: &Targets,
        found: Vec<Warning>,
    ) -> Result<MeanReport<H>> {
        let (Request { labels, options, .. }, outputs) = (self.request, self.mean.as_ref());
        let (score, mut warnings) = (targets.score(outputs, split.test_labels)?, found);
        warnings.extend(gp_mean::Warning::conflicting_rows(split.train, labels).map(Warning::from));
        warnings.extend(targets.unseen_classes(split.test_labels));
        Ok(MeanReport {
            header,
            train_rows: labels.nrows(),
            solver: self.solver(),
            ridge: self.training.ridge(),
            time: Some(options.time).filter(|time| time.is_finite()),
            learning_rate: options.learning_rate,
            mean: targets.reported(outputs),
            classes: targets.classes.clone(),
            predicted: targets.decide(outputs),
            accuracy: score.accuracy,
            rmse: score.rmse,
            leave_one_out_error: self.best_ridge.map(|best| best.error),
            guarantee: None,
            warnings,
            test_labels: split.test_labels.cloned(),
            output_names: (0..labels.ncols()).map(|output| output.to_string()).collect(),
        })
    }

    /// That of the first group, unless stored coefficients gave the mean.
    pub(super) fn solver(&self) -> Option<Solver> {
        self.each.first().map(|solution| solution.solver)
    }

    /// They are there if they were asked for. With a bias, their last row holds that.
    pub(super) fn coefficients(&self) -> Option<Mat<f64>> {
        self.solver()?;
        let each = self.each.iter().map(|solution| solution.coefficients.as_ref().map(Mat::as_ref));
        Some(LabelGroup::scatter(self.request.groups, each.collect::<Option<Vec<_>>>()?))
    }

    /// They are there if they were asked for, beside the details.
    pub(super) fn take_decompositions(&mut self) -> Vec<Decomposition> {
        self.each.iter_mut().filter_map(|solution| solution.decomposition.take()).collect()
    }

    /// They are there if the kernels were decomposed.
    pub(super) fn fits(&self) -> Result<Option<Fits<'_>>> {
        let Request { groups, labels, .. } = self.request;
        let processes = self.each.iter().map(|solution| solution.process.as_ref());
        let processes: Option<Vec<_>> = processes.collect();
        processes.map(|processes| Fits::new(groups, processes, labels)).transpose()
    }

    /// The mean on all rows before training.
    pub(super) fn initial_mean(&self) -> Mat<f64> {
        let groups = self.request.groups;
        let means = groups.iter().map(|group| column(group.prior.mean()));
        LabelGroup::scatter(groups, means)
    }

    /// They are there unless only the mean was asked for.
    pub(super) fn details(&self) -> Option<Details<'_>> {
        let groups = Some(self.request.groups).filter(|_| self.request.wants_details)?;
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
            groups,
            stderr: LabelGroup::scatter(groups, each.iter().map(|part| part.stderr.as_ref())),
            variance: LabelGroup::scatter(groups, each.iter().map(|part| column(&part.variance))),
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

    /// The weight α that training gives to each row's gradient. It is the `coefficients`, and what
    /// they leave out because the kernel has no part in it.
    pub(super) fn pull(&self, coefficients: MatRef<'_, f64>, training: &Training) -> Mat<f64> {
        /// Endless training with no ridge pulls without limit. This is far past any verdict.
        const ENDLESS: f64 = 1e4;
        let brake = training.ridge() + (training.learning_rate() * training.time()).recip();
        let gain = if brake > 0.0 { brake.recip() } else { ENDLESS };
        let own = |(group, part): &(&LabelGroup<'_>, &gp_mean::Details)| match &part.unfittable {
            Some(unfittable) => group.gather(coefficients) + gain * unfittable,
            None => group.gather(coefficients),
        };
        let parts = Vec::from_iter(self.each.iter().map(own));
        LabelGroup::scatter(self.groups, parts.iter().map(Mat::as_ref))
    }

    /// What training asks of the circuit of one network, to which all groups belong.
    ///
    /// A bias is linear at any size, so its move is left out. Any `biases` are where they end.
    pub(super) fn effort(&self, biases: Option<MatRef<'_, f64>>) -> Effort {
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
        if let Some(biases) = biases.map(|biases| biases.squared_norm_l2()) {
            let first = self.each[0].0;
            let networks = (first.columns.len() / first.coupled) as f64;
            whole.squared_move = (whole.squared_move - biases / networks).max(0.0);
        }
        whole
    }
}
