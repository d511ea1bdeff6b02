use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use qntk::wording::count;
use qntk::{Loss, Model, Optimizer, Ridge, TrainOptions, TrainReport};
use qntk_frontend::Destination;

use crate::console;
use crate::flags::{
    self, EstimateFlags, ModelFlags, OutputFlags, SimulatorFlag, TableFlags, TrainFlags,
};
use crate::input::{Network, Tables};
use crate::job::{self, Job, Patience};
use crate::output::Outputs;
use crate::usage::Usage;

#[derive(Args)]
pub(crate) struct Train {
    #[command(flatten)]
    train: TrainFlags,
    /// Rows on which to run the trained networks, with or without their labels
    #[arg(long, value_name = "CSV")]
    test: Option<PathBuf>,
    /// How the parameters move; N steps of gd stand for --time N of predict [default: gd]
    #[arg(long, value_parser = flags::one_of::<Optimizer>(&["gd", "adam", "lbfgs"]))]
    optimizer: Option<Optimizer>,
    /// The steps, each on all training rows [default: 200]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// The learning rate of gd or adam [default: 1 for gd and 0.05 for adam, or less if unstable]
    #[arg(long, value_name = "ETA", value_parser = flags::positive, allow_negative_numbers = true)]
    learning_rate: Option<f64>,
    /// Add R/2 times the squared distance from the start to the loss; auto as for predict [default: 0]
    #[arg(long, value_name = "R|auto", allow_negative_numbers = true)]
    ridge: Option<Ridge>,
    /// How many times to train from new random parameters [default: 1]
    #[arg(long, value_name = "R", value_parser = flags::at_least_one)]
    starts: Option<usize>,
    /// What training makes small; cross-entropy needs --classify [default: square]
    #[arg(long, value_parser = flags::one_of::<Loss>(&["square", "cross-entropy"]))]
    loss: Option<Loss>,
    /// Also compute the kernel, and report what it predicts; --plot does so too
    #[arg(long)]
    compare: bool,
    /// Write the best start with its parameters bound; several networks go to FILE-0.qasm and so on
    #[arg(long, value_name = "FILE.qasm")]
    save_circuit: Option<PathBuf>,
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
        let options = self.options()?;
        self.estimate.check_stopping_rule()?;
        self.train.check()?;
        job::set_up(&self.output)?;
        let tables = [self.train.train.as_path()].into_iter().chain(self.test.as_deref());
        let inputs = self.model.files().chain(self.estimate.files()).chain(tables);
        let mut outputs = Outputs::new(&self.output, inputs)?;

        let network = Network::read(&self.model)?;
        let tables = Tables::read(&network, &self.train, &self.table, self.test.as_deref())?;
        let (split, mut circuits) = (tables.split()?, Vec::new());
        let networks = split.networks(&network.model)?;
        for path in self.save_circuit.iter().flat_map(|path| numbered(path, networks)) {
            circuits.extend(outputs.reserve(Some(&path))?);
        }
        self.warn_of_flags(&options);

        let job = Job::new(&network, tables.datasets(), &self.estimate, Patience::Unsavable)?;
        let report = job.run(|estimator| qntk::train(estimator, split, &options))?;
        let saved = save_circuits(&report, &network.model, &circuits);
        let report = report.with_output_names(tables.columns().label_names());
        saved.and(outputs.deliver(report, &network.warnings))
    }

    fn options(&self) -> Result<TrainOptions> {
        let mut options = TrainOptions::default();
        options.optimizer = self.optimizer.unwrap_or(options.optimizer);
        options.loss = self.loss.unwrap_or(options.loss);
        options.steps = self.steps.unwrap_or(options.steps);
        options.learning_rate = self.learning_rate;
        options.ridge = self.ridge.unwrap_or(options.ridge);
        options.starts = self.starts.unwrap_or(options.starts);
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
        file.write(|out| out.write_all(text.as_bytes()))?;
        let classes = report.classes.as_ref().filter(|classes| classes.len() == files.len());
        let class = classes.map(|classes| format!(", for the class {}", classes[network]));
        console::note(format!("wrote {}{}", file.path().display(), class.unwrap_or_default()));
        if let Some(obstacle) = qntk::qnn_qasm::qiskit_obstacle(text) {
            console::warn(format!("Qiskit will not load {}: {obstacle}", file.path().display()));
        }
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
