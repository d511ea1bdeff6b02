use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use qntk::wording::value;
use qntk::{
    CheckStarts, MeanReport, Outcome, PredictJob, PredictOptions, PredictReport, Prediction,
    Predictor, Provenance, Ridge, Solver,
};

use crate::console;
use crate::flags::{
    self, CheckpointFlags, EstimateFlags, ModelFlags, OutputFlags, PointFlag, SimulatorFlag,
    TableFlags, TrainFlags,
};
use crate::input::{Network, Tables};
use crate::job::{self, Job, Patience, Sampled, Saving};
use crate::output::Outputs;
use crate::usage::Usage;

#[derive(Args)]
pub(crate) struct Predict {
    #[command(flatten)]
    train: TrainFlags,
    /// The rows to predict, with or without their labels
    #[arg(long, value_name = "CSV", required_unless_present = "save")]
    test: Option<PathBuf>,
    /// How long the network trains, by gradient flow on the summed square loss [default: inf]
    #[arg(long, value_name = "T", value_parser = flags::time, allow_negative_numbers = true)]
    time: Option<f64>,
    /// The learning rate, which multiplies the time [default: 1]
    #[arg(long, value_name = "ETA", value_parser = flags::positive, allow_negative_numbers = true)]
    learning_rate: Option<f64>,
    /// What is added to the kernel's diagonal; auto takes the least leave-one-out error [default: auto, or 0 with --time]
    #[arg(long, value_name = "R|auto", allow_negative_numbers = true)]
    ridge: Option<Ridge>,
    /// Give only the mean and its score, which takes one linear solve, and so far more rows
    #[arg(long, conflicts_with = "baselines")]
    mean_only: bool,
    /// How the training is solved [default: auto, the one of least cost]
    #[arg(long, value_name = "auto|eigen|cholesky|cg")]
    solver: Option<Solver>,
    /// Compare with linear and RBF kernels on the same rows
    #[arg(long)]
    baselines: bool,
    /// Also train R real networks, and report their score and their distance from the prediction; auto does so if it takes about 2 s, or 15 s where the verdict is not lazy [default: auto]
    #[arg(long, value_name = "R|auto")]
    check: Option<CheckStarts>,
    /// Save the fitted predictor, for `qntk apply`
    #[arg(long, value_name = "FILE", conflicts_with = "shard")]
    save: Option<PathBuf>,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    estimate: EstimateFlags,
    #[command(flatten)]
    point: PointFlag,
    #[command(flatten)]
    checkpoint: CheckpointFlags,
    #[command(flatten)]
    simulator: SimulatorFlag,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Predict {
    pub(super) fn run(mut self) -> Result<()> {
        self.estimate.simulator = self.simulator.simulator.unwrap_or_default();
        self.estimate.point = self.point.weights.take();
        let (flags, options) = (&self.estimate, self.options()?);
        flags.check_stopping_rule()?;
        self.train.check()?;
        job::set_up(&self.output)?;
        let tables = [self.train.train.as_path()].into_iter().chain(self.test.as_deref());
        let mut outputs =
            Outputs::new(&self.output, self.model.files().chain(flags.files()).chain(tables))?;
        let saving = Saving::new(&self.checkpoint, flags, &mut outputs)?;
        let save = outputs.reserve(self.save.as_deref())?;

        let network = Network::read(&self.model)?;
        let tables = Tables::read(&network, &self.train, &self.table, self.test.as_deref())?;
        let split = tables.split()?;

        let job = Job::new(&network, tables.datasets(), flags, Patience::new(saving.is_some()))?
            .of_fit(split);
        let (mean_only, mut checkpoint, mut estimate) = (self.mean_only, None, None);
        if let Some(saving) = saving {
            job.run(|estimator| {
                PredictJob::new(estimator, split).with_mean_only(mean_only).check(&options)
            })?;
            match job.sample(split.inputs()?.as_ref(), &saving, &outputs)? {
                Sampled::Whole(saved) => checkpoint = saved,
                Sampled::Shard(of_shard) => estimate = Some(of_shard),
                Sampled::Reported => return Ok(()),
            }
        }
        let keep = |predictor: Option<Predictor>| {
            predictor.zip(save).map_or(Ok(()), |(predictor, file)| {
                let provenance = Provenance::new(network.schema().family, tables.columns());
                let bytes = predictor.with_provenance(&provenance).to_bytes()?;
                file.write_privately(&bytes)?;
                console::note(format!("wrote {}", file.path().display()));
                anyhow::Ok(())
            })
        };
        let Outcome { prediction, predictor, .. } = job.run(|estimator| {
            let job = PredictJob::new(estimator, split).with_estimate(estimate);
            let job = job.with_mean_only(mean_only).with_predictor(self.save.is_some());
            job.run_from(checkpoint, &[options]).map(|mut outcomes| outcomes.swap_remove(0))
        })?;
        let (kept, names) = (keep(predictor), tables.columns().label_names());
        kept.and(match prediction {
            Prediction::Mean(report) => {
                self.warn_of_flags(&report, false, false);
                outputs.deliver(report.with_output_names(names), &network.warnings)
            }
            Prediction::Whole(report) => {
                self.warn_of_flags(
                    &MeanReport::from(&*report),
                    report.bound.is_some(),
                    report.check.is_some() || report.unchecked.is_some(),
                );
                self.warn_of_rate(&report);
                outputs.deliver(report.with_output_names(names), &network.warnings)
            }
        })
    }

    fn options(&self) -> Result<PredictOptions> {
        let mut options = PredictOptions::default();
        options.time = self.time.unwrap_or(options.time);
        options.learning_rate = self.learning_rate.unwrap_or(options.learning_rate);
        options.ridge = self.ridge;
        options.solver = self.solver.unwrap_or(options.solver);
        options.baselines = self.baselines;
        options.check = self.check.unwrap_or(options.check);
        options.epsilon = self.estimate.epsilon.unwrap_or(options.epsilon);
        options.delta = self.estimate.delta.unwrap_or(options.delta);
        options.check()?;
        if options.check.is_demanded() {
            let refuse = |cause: &str| Usage(format!("--check trains real networks, {cause}"));
            ensure!(!self.mean_only, refuse("which --mean-only leaves out; drop one of them"));
            ensure!(self.test.is_some(), refuse("and compares them on test rows; add --test"));
        }
        Ok(options)
    }

    /// `counted` is whether the report has the counts of Theorem 4, which use ε and δ, and
    /// `simulated` whether real networks were trained or costed.
    fn warn_of_flags(&self, report: &MeanReport, counted: bool, simulated: bool) {
        let flags = &self.estimate;
        flags.warn_if_exact(
            report.method,
            &[
                ("--epsilon", flags.epsilon.is_some() && !counted),
                ("--seed", flags.seed.is_some() && !simulated),
            ],
        );
        if !simulated {
            flags.warn_of_words(report.method);
            if self.simulator.simulator.is_some() {
                console::warn(
                    "--simulator has no effect without --check; --method is for the kernel",
                );
            }
        }
        if flags.delta.is_some() && flags.epsilon.is_none() && !counted {
            console::warn("--delta has no effect without --epsilon");
        }
        if self.learning_rate.is_some() && report.time.is_none() {
            console::warn(
                "--learning-rate does not change the predictions at infinite time; add --time",
            );
        }
    }

    fn warn_of_rate(&self, report: &PredictReport) {
        if let Some((rate, limit)) = self.learning_rate.zip(report.max_learning_rate)
            && rate >= limit
        {
            console::warn(format!(
                "the result is that of gradient flow; steps at --learning-rate {rate:?} would diverge, \
                 as they are stable only below {}",
                value(limit)
            ));
        }
    }
}
