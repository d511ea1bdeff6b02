use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::flags::{EstimateFlags, ModelFlags, OutputFlags, PointFlag, TableFlags};
use crate::input::Network;
use crate::job::{self, Job, Patience};
use crate::output::Outputs;

#[derive(Args)]
#[command(mut_arg("epsilon", |flag| flag.help("The accuracy for which samples are counted [default: 0.01]")))]
pub(crate) struct Inspect {
    /// The inputs, one to a row, as CSV or .npy; not for a circuit that takes no data
    #[arg(long, value_name = "CSV")]
    inputs: Option<PathBuf>,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    estimate: EstimateFlags,
    #[command(flatten)]
    point: PointFlag,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Inspect {
    pub(super) fn run(mut self) -> Result<()> {
        self.estimate.point = self.point.weights.take();
        job::set_up(&self.output)?;
        let outputs = Outputs::new(
            &self.output,
            self.model.files().chain(self.estimate.files()).chain(self.inputs.as_deref()),
        )?;
        let network = Network::read(&self.model)?;
        let rows = network.inputs(self.inputs.as_deref(), &self.table)?;

        let job = Job::new(&network, [&rows], &self.estimate, Patience::Unsavable)?;
        let report = job.run(|estimator| qntk::inspect(estimator, rows.inputs()))?;
        // The gradient variances may be sampled beside an exact kernel.
        if report.variance_samples == 0 {
            self.estimate.warn_if_exact(report.method, &[]);
        }
        outputs.deliver(report, &network.warnings)
    }
}
