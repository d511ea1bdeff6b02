use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use qntk::{EvaluateOptions, Settings};

use crate::flags::{self, ModelFlags, OutputFlags, SimulatorFlag, TableFlags};
use crate::input::Network;
use crate::job::{self, Job, Patience, memory};
use crate::output::Outputs;

#[derive(Args)]
pub(crate) struct Evaluate {
    /// All trainable numbers, with any readout and bias: what `train --output` wrote, of which the best start counts, or one column in the order declared
    #[arg(long, value_name = "CSV")]
    weights: PathBuf,
    /// The inputs, one to a row, as CSV or .npy; not for a circuit that takes no data
    #[arg(long, value_name = "CSV")]
    inputs: Option<PathBuf>,
    /// Also give the derivatives by the weights
    #[arg(long)]
    gradient: bool,
    /// Also give the derivatives by the data
    #[arg(long)]
    data_gradient: bool,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    simulator: SimulatorFlag,
    /// The most Pauli words that propagation keeps [default: as many as the precision needs]
    #[arg(long, value_name = "N", value_parser = flags::at_least_one)]
    words: Option<usize>,
    /// Where propagation truncates, keep words until the rms error is R times the rms output, or for up to about a minute [default: 0.01]
    #[arg(long, value_name = "R", value_parser = flags::probability, allow_negative_numbers = true)]
    precision: Option<f64>,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Evaluate {
    pub(super) fn run(self) -> Result<()> {
        job::set_up(&self.output)?;
        let files =
            self.model.files().chain([self.weights.as_path()]).chain(self.inputs.as_deref());
        let outputs = Outputs::new(&self.output, files)?;
        let network = Network::read(&self.model)?;
        let weights = network.best_start(&self.weights)?;
        let rows = network.inputs(self.inputs.as_deref(), &self.table)?;

        let mut settings =
            Settings::default().with_simulator(self.simulator.simulator.unwrap_or_default());
        (settings.words, settings.precision) = (self.words, self.precision);
        settings.memory = memory::named().unwrap_or(settings.memory);
        let options = EvaluateOptions::default()
            .with_gradient(self.gradient)
            .with_data_gradient(self.data_gradient);
        let job = Job::with_settings(&network, [&rows], settings, Patience::Unsavable)?;
        let report =
            job.run(|estimator| qntk::evaluate(estimator, rows.inputs(), &weights, &options))?;
        outputs.deliver(report, &network.warnings)
    }
}
