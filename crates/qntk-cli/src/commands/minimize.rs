use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use qntk::MinimizeOptions;

use crate::flags::{self, DescentFlags, EstimateFlags, ModelFlags, OutputFlags, SimulatorFlag};
use crate::input::Network;
use crate::job::{self, Job, Patience};
use crate::output::{Outputs, write_circuit};
use crate::usage::Usage;

#[derive(Args)]
#[command(
    mut_arg("optimizer", |flag| flag.help("How the parameters move [default: lbfgs, or adam with --learning-rate]")),
    mut_arg("patience", |flag| flag.help("Stop once N steps have not lowered the energy [default: never]")),
    mut_arg("weights", |flag| flag.help("Start from these weights, such as --output wrote")),
    mut_arg("save_circuit", |flag| flag.help("Write the best start with its parameters bound")),
    mut_arg("bias", |flag| flag.hide(true)),
    mut_arg("readout", |flag| flag.hide(true)),
    mut_arg("amplitudes", |flag| flag.hide(true))
)]
pub(crate) struct Minimize {
    #[command(flatten)]
    descent: DescentFlags,
    /// The seed of the starts [default: 0]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// The distribution of the parameters, or of one family: uniform, uniform:LOW:HIGH, normal:SIGMA or normal:MEAN:SIGMA; may be repeated [default: uniform]
    #[arg(long, value_name = "[FAMILY=]DISTRIBUTION", value_parser = flags::distribution)]
    init: Vec<String>,
    /// One number for each parameter, by name or in the order declared, that is added to its draw
    #[arg(long, value_name = "CSV")]
    centre: Option<PathBuf>,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    simulator: SimulatorFlag,
    /// The most Pauli words that propagation keeps [default: as many as the precision needs]
    #[arg(long, value_name = "N", value_parser = flags::at_least_one)]
    words: Option<usize>,
    /// Where propagation truncates, keep words until the error is R times the energy, or for up to about a minute [default: 0.01]
    #[arg(long, value_name = "R", value_parser = flags::probability, allow_negative_numbers = true)]
    precision: Option<f64>,
    #[command(flatten)]
    output: OutputFlags,
}

impl Minimize {
    pub(super) fn run(self) -> Result<()> {
        let mut options = self.options()?;
        let Self { descent, seed, init, centre, words, precision, .. } = self;
        let simulator = self.simulator.simulator.unwrap_or_default();
        let flags =
            EstimateFlags { seed, init, centre, words, precision, simulator, ..Default::default() };
        job::set_up(&self.output)?;
        let inputs = self.model.files().chain(flags.files()).chain(descent.weights.as_deref());
        let mut outputs = Outputs::new(&self.output, inputs)?;
        let checkpoint = outputs.reserve(descent.checkpoint.as_deref())?;
        let circuit = outputs.reserve(descent.save_circuit.as_deref())?;

        let network = Network::read(&self.model)?;
        options.weights =
            descent.weights.as_deref().map(|path| network.weights(path)).transpose()?;
        let job = Job::new(&network, [], &flags, Patience::Unsavable)?;
        let (report, ending) = job.train(checkpoint.as_ref(), |estimator, keeper| {
            qntk::minimize_resumably(estimator, &options, keeper)
        })?;
        let saved = circuit
            .map_or(Ok(()), |file| write_circuit(&report.circuit(&network.model)?, &file, ""));
        let warnings = report.warnings.clone();
        saved.and(outputs.deliver(report, &network.warnings)).and(ending.conclude(&warnings))
    }

    fn options(&self) -> Result<MinimizeOptions> {
        let (mut options, descent) = (MinimizeOptions::default(), &self.descent);
        (options.optimizer, options.learning_rate) = (descent.optimizer, descent.learning_rate);
        options.steps = descent.steps.unwrap_or(options.steps);
        options.starts = descent.starts.unwrap_or(options.starts);
        options.patience = descent.patience;
        options.check().map_err(|error| Usage(error.to_string()))?;
        Ok(options)
    }
}
