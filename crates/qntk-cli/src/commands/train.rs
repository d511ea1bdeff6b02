use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use qntk::wording::count;
use qntk::{Loss, Model, Ridge, TrainOptions, TrainReport};
use qntk_frontend::Destination;

use crate::console;
use crate::flags::{
    self, DescentFlags, EstimateFlags, ModelFlags, OutputFlags, SimulatorFlag, TableFlags,
    TrainFlags,
};
use crate::input::{Network, Tables};
use crate::job::{self, Job, Patience};
use crate::output::{Outputs, write_circuit};
use crate::usage::Usage;

#[derive(Args)]
pub(crate) struct Train {
    #[command(flatten)]
    train: TrainFlags,
    /// Rows on which to run the trained networks, with or without their labels
    #[arg(long, value_name = "CSV")]
    test: Option<PathBuf>,
    #[command(flatten)]
    descent: DescentFlags,
    /// The rows of each step, which the seed draws [default: all]
    #[arg(long, value_name = "N", value_parser = flags::at_least_one)]
    batch: Option<usize>,
    /// Keep the weights of the step with the least loss on these rows, and stop once it no longer falls
    #[arg(long, value_name = "CSV")]
    validation: Option<PathBuf>,
    /// Add R/2 times the squared distance from the start to the loss; auto as for predict [default: 0]
    #[arg(long, value_name = "R|auto", allow_negative_numbers = true)]
    ridge: Option<Ridge>,
    /// What training makes small; cross-entropy needs --classify, and hinge and linear that or labels of ±1 [default: square]
    #[arg(long, value_parser = flags::one_of::<Loss>(&["square", "cross-entropy", "hinge", "linear"]))]
    loss: Option<Loss>,
    /// Also compute the kernel, and report what it predicts; --plot does so too
    #[arg(long)]
    compare: bool,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    estimate: EstimateFlags,
    #[command(flatten)]
    simulator: SimulatorFlag,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Train {
    pub(super) fn run(mut self) -> Result<()> {
        self.estimate.simulator = self.simulator.simulator.unwrap_or_default();
        let mut options = self.options()?;
        self.estimate.check_stopping_rule()?;
        self.train.check()?;
        job::set_up(&self.output)?;
        let others = [&self.test, &self.validation, &self.descent.weights].into_iter().flatten();
        let tables = [&self.train.train].into_iter().chain(others).map(PathBuf::as_path);
        let inputs = self.model.files().chain(self.estimate.files()).chain(tables);
        let mut outputs = Outputs::new(&self.output, inputs)?;
        let checkpoint = outputs.reserve(self.descent.checkpoint.as_deref())?;

        let network = Network::read(&self.model)?;
        let mut tables = Tables::read(&network, &self.train, &self.table, self.test.as_deref())?;
        let read = |path| tables.read_validation(&network, &self.train, &self.table, path);
        options.validation = self.validation.as_deref().map(read).transpose()?;
        let weights =
            self.descent.weights.as_deref().map(|path| network.weights(path)).transpose()?;
        options.weights =
            weights.map(|weights| weights.for_outputs(&tables.columns().label_names()));
        let (split, mut circuits) = (tables.split()?, Vec::new());
        let networks = split.networks(&network.model)?;
        for path in self.descent.save_circuit.iter().flat_map(|path| numbered(path, networks)) {
            circuits.extend(outputs.reserve(Some(&path))?);
        }
        self.warn_of_flags(&options);

        let job = Job::new(&network, tables.datasets(), &self.estimate, Patience::Unsavable)?;
        let (report, ending) = job.train(checkpoint.as_ref(), |estimator, keeper| {
            qntk::train_resumably(estimator, split, &options, keeper)
        })?;
        let saved = save_circuits(&report, &network.model, &circuits);
        let warnings = report.warnings.clone();
        let report = report.with_output_names(tables.columns().label_names());
        saved.and(outputs.deliver(report, &network.warnings)).and(ending.conclude(&warnings))
    }

    fn options(&self) -> Result<TrainOptions> {
        let (mut options, descent) = (TrainOptions::default(), &self.descent);
        options.optimizer = descent.optimizer.unwrap_or(options.optimizer);
        options.steps = descent.steps.unwrap_or(options.steps);
        options.starts = descent.starts.unwrap_or(options.starts);
        (options.learning_rate, options.patience) = (descent.learning_rate, descent.patience);
        options.loss = self.loss.unwrap_or(options.loss);
        options.ridge = self.ridge.unwrap_or(options.ridge);
        options.batch = self.batch;
        options.compare = self.compare || self.output.plot.is_some();
        options.check().map_err(|error| Usage(error.to_string()))?;
        Ok(options)
    }

    fn warn_of_flags(&self, options: &TrainOptions) {
        let compares = options.compare && options.loss == Loss::Square;
        if self.compare && !compares {
            console::warn("--compare has no effect, as only the square loss is predicted");
        }
        if !compares && options.ridge != Ridge::Auto {
            for flag in self.estimate.for_the_kernel_alone() {
                console::warn(format!("{flag} has no effect, as training needs no kernel"));
            }
        }
    }
}

/// The path itself for one network, and else a path for each with its number.
fn numbered(path: &Path, networks: usize) -> Vec<PathBuf> {
    if networks == 1 {
        return vec![path.to_owned()];
    }
    let name = |network: usize| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{network}"));
        path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
    };
    (0..networks).map(name).collect()
}

fn save_circuits(report: &TrainReport, model: &Model, files: &[Destination]) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    for (network, (text, file)) in report.circuits(model)?.iter().zip(files).enumerate() {
        let classes = report.classes.as_ref().filter(|classes| classes.len() == files.len());
        let class = classes.map(|classes| format!(", for the class {}", classes[network]));
        write_circuit(text, file, &class.unwrap_or_default())?;
    }
    if let qubits @ 1.. = model.circuit().amplitude_qubits().len() {
        let qubits = count(qubits, "qubit");
        console::warn(format!(
            "the saved circuit does not prepare the amplitudes; put each row on its {qubits} first, \
             as the comment in the file says"
        ));
    }
    Ok(())
}
