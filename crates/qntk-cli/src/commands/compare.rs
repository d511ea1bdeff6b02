use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use qntk::{
    Candidate, CompareOptions, CompareReport, Estimator, Loss, Mat, Optimizer, Ridge, Settings,
    Spelling,
};

use crate::flags::{
    self, EstimateFlags, OutputFlags, ReadingFlags, SimulatorFlag, TableFlags, TrainFlags,
};
use crate::input::{Network, Tables, file};
use crate::job::{self, Patience, Watch};
use crate::output::Outputs;
use crate::usage::Usage;
use crate::with_causes;

#[derive(Args)]
pub(crate) struct Compare {
    /// The candidates, in OpenQASM 2 or 3
    #[arg(required = true, value_name = "CIRCUIT", help_heading = "Model")]
    circuits: Vec<PathBuf>,
    /// The training rows with their labels, as CSV or .npy; without them the gradients are compared
    #[arg(long, value_name = "CSV")]
    train: Option<PathBuf>,
    /// The column of labels, by name or by position from 0; repeat it for several outputs
    /// [default: the last]
    #[arg(long, value_name = "COLUMN", requires = "train")]
    label: Vec<String>,
    /// Take the labels as class names
    #[arg(long, requires = "train")]
    classify: bool,
    /// Rows with their labels, whose scores are reported and never chosen by
    #[arg(long, value_name = "CSV", requires = "train")]
    test: Option<PathBuf>,
    /// Rows with no labels, on which the gradients are compared; a narrower circuit takes the first columns
    #[arg(long, value_name = "CSV", conflicts_with = "train")]
    inputs: Option<PathBuf>,
    /// The work that the candidates share, in counted seconds of one core [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = flags::positive, allow_negative_numbers = true)]
    budget: Option<f64>,
    #[command(flatten)]
    recipe: RecipeFlags,
    #[command(flatten)]
    reading: ReadingFlags,
    #[command(flatten)]
    estimate: EstimateFlags,
    #[command(flatten)]
    simulator: SimulatorFlag,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    output: OutputFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Training")]
#[group(requires = "train")]
struct RecipeFlags {
    /// The parts of the training rows, each of which is held out in turn [default: 5]
    #[arg(long, value_name = "K")]
    folds: Option<usize>,
    /// The most starts of a candidate on each fold [default: 8]
    #[arg(long, value_name = "R", value_parser = flags::at_least_one)]
    starts: Option<usize>,
    /// How the parameters move [default: lbfgs, or adam with --learning-rate or --batch]
    #[arg(long, value_parser = flags::one_of::<Optimizer>(&["gd", "adam", "lbfgs"]))]
    optimizer: Option<Optimizer>,
    /// The most steps of one network [default: 200]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// The learning rate of gd or adam [default: as for train]
    #[arg(long, value_name = "ETA", value_parser = flags::positive, allow_negative_numbers = true)]
    learning_rate: Option<f64>,
    /// The rows of each step [default: all]
    #[arg(long, value_name = "N", value_parser = flags::at_least_one)]
    batch: Option<usize>,
    /// As for train; auto chooses one for each candidate [default: 0]
    #[arg(long, value_name = "R|auto", allow_negative_numbers = true)]
    ridge: Option<Ridge>,
    /// What training makes small, as for train [default: square]
    #[arg(long, value_parser = flags::one_of::<Loss>(&["square", "cross-entropy", "hinge", "linear"]))]
    loss: Option<Loss>,
}

/// The circuits as they were read, and what their estimators share.
struct Field<'a> {
    paths: &'a [PathBuf],
    networks: Vec<Result<Network>>,
    settings: Settings,
    centre: Option<&'a Path>,
    watch: Watch,
}

impl Compare {
    pub(super) fn run(mut self) -> Result<()> {
        self.estimate.simulator = self.simulator.simulator.unwrap_or_default();
        self.estimate.check_stopping_rule()?;
        self.estimate.check_delta_has_epsilon()?;
        let options = self.options()?;
        let (label, classify) = (self.label.clone(), self.classify);
        let training = self.train.clone().map(|train| TrainFlags { train, label, classify });
        training.iter().try_for_each(TrainFlags::check)?;
        job::set_up(&self.output)?;
        let tables = [&self.train, &self.test, &self.inputs].into_iter().flatten();
        let paths = self.circuits.iter().chain(tables).map(PathBuf::as_path);
        let outputs = Outputs::new(
            &self.output,
            paths.chain(self.reading.files()).chain(self.estimate.files()),
        )?;

        file::keep_pipes();
        let field = Field {
            paths: &self.circuits,
            settings: self.estimate.settings()?,
            networks: self
                .circuits
                .iter()
                .map(|path| Network::of_file(path, &self.reading))
                .collect(),
            centre: self.estimate.centre.as_deref(),
            watch: Watch::new(Patience::Unsavable)?,
        };
        let report = match &training {
            Some(training) => self.with_labels(&field, training, &options)?,
            None => self.without_labels(&field, &options)?,
        };
        let read = field.networks.iter().flatten();
        let shown =
            read.flat_map(|own| own.warnings.iter().map(|warning| warning.about(&own.source)));
        outputs.deliver(report.spelled(Spelling::Flags), &Vec::from_iter(shown))
    }

    fn options(&self) -> Result<CompareOptions> {
        let (mut options, recipe) = (CompareOptions::default(), &self.recipe);
        (options.optimizer, options.learning_rate) = (recipe.optimizer, recipe.learning_rate);
        (options.folds, options.batch) = (recipe.folds, recipe.batch);
        options.starts = recipe.starts.unwrap_or(options.starts);
        options.steps = recipe.steps.unwrap_or(options.steps);
        options.ridge = recipe.ridge.unwrap_or(options.ridge);
        options.loss = recipe.loss.unwrap_or(options.loss);
        options.budget = self.budget.unwrap_or(options.budget);
        options.check().map_err(|error| Usage(error.to_string()))?;
        Ok(options)
    }

    fn with_labels(
        &self,
        field: &Field<'_>,
        training: &TrainFlags,
        options: &CompareOptions,
    ) -> Result<CompareReport> {
        let read =
            |network: &Network| Tables::read(network, training, &self.table, self.test.as_deref());
        let (widest, tables) = field.read_for_widest(read)?;
        let candidates = field.candidates(|network| {
            if network.schema().symbols == widest.schema().symbols {
                return Ok(None);
            }
            let own = read(network)?;
            ensure!(
                own.labels() == tables.labels(),
                "it would take other columns as the labels than {} does; name them with --label",
                widest.source
            );
            Ok(Some(own.split()?.inputs()?))
        });
        let split = tables.split()?;
        Ok(field.watch.during(|| qntk::compare(&candidates, split, options))??)
    }

    fn without_labels(&self, field: &Field<'_>, options: &CompareOptions) -> Result<CompareReport> {
        let read = |network: &Network| network.inputs(self.inputs.as_deref(), &self.table);
        let (widest, rows) = field.read_for_widest(read)?;
        let candidates = field.candidates(|network| {
            let is_in_front = match (network.schema().symbols, widest.schema().symbols) {
                (Some(own), Some(all)) => all.starts_with(own),
                (own, all) => own == all,
            };
            (!is_in_front).then(|| Ok(read(network)?.inputs().to_owned())).transpose()
        });
        Ok(field
            .watch
            .during(|| qntk::compare_trainability(&candidates, rows.inputs(), options))??)
    }
}

impl Field<'_> {
    /// The table as the circuit with the most data symbols reads it, of those that can.
    fn read_for_widest<T>(&self, read: impl Fn(&Network) -> Result<T>) -> Result<(&Network, T)> {
        let mut networks = Vec::from_iter(self.networks.iter().flatten());
        networks.sort_by_key(|network| std::cmp::Reverse(network.model.features()));
        networks.dedup_by(|a, b| a.schema().symbols == b.schema().symbols);
        let mut first_error = None;
        for network in networks {
            match read(network) {
                Ok(table) => return Ok((network, table)),
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
        let unread = self.networks.iter().filter_map(|network| network.as_ref().err());
        let mut reasons = Vec::from_iter(unread.chain(&first_error).map(with_causes));
        reasons.dedup();
        anyhow::bail!(reasons.join("\n  "))
    }

    /// One for each circuit, with any `own_inputs` that it needs.
    fn candidates(
        &self,
        own_inputs: impl Fn(&Network) -> Result<Option<Mat<f64>>>,
    ) -> Vec<Candidate> {
        let candidate = |name: &str, network: &Network| {
            let mut settings = self.settings.clone();
            settings.centre = self.centre.map(|path| network.best_start(path)).transpose()?;
            let estimator = Estimator::new(network.model.clone(), settings);
            let candidate = Candidate::new(name, estimator.with_progress(self.watch.callback()));
            anyhow::Ok(own_inputs(network)?.into_iter().fold(candidate, Candidate::with_inputs))
        };
        let each = self.paths.iter().zip(&self.networks).map(|(path, network)| {
            let name = file::name(path);
            let refused = |error: &anyhow::Error| Candidate::refused(&name, with_causes(error));
            match network {
                Ok(network) => candidate(&name, network).unwrap_or_else(|error| refused(&error)),
                Err(error) => refused(error),
            }
        });
        each.collect()
    }
}
