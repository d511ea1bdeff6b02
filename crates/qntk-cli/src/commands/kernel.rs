use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use qntk::columns::Role;

use crate::flags::{
    CheckpointFlags, EstimateFlags, ModelFlags, OutputFlags, PointFlag, TableFlags,
};
use crate::input::{Dataset, Network};
use crate::job::{self, Job, Patience, Sampled, Saving};
use crate::output::{Outputs, SpooledKernel};

#[derive(Args)]
pub(crate) struct Kernel {
    /// The inputs, one to a row, as CSV or .npy; not for a circuit that takes no data
    #[arg(long, value_name = "CSV")]
    inputs: Option<PathBuf>,
    /// A second set of inputs, for the columns of a rectangular kernel
    #[arg(long, value_name = "CSV", requires = "inputs")]
    against: Option<PathBuf>,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    estimate: EstimateFlags,
    #[command(flatten)]
    point: PointFlag,
    #[command(flatten)]
    checkpoint: CheckpointFlags,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Kernel {
    pub(super) fn run(mut self) -> Result<()> {
        self.estimate.point = self.point.weights.take();
        let flags = &self.estimate;
        flags.check_stopping_rule()?;
        flags.check_delta_has_epsilon()?;
        job::set_up(&self.output)?;
        let tables = self.inputs.iter().chain(&self.against).map(PathBuf::as_path);
        let mut outputs =
            Outputs::new(&self.output, self.model.files().chain(flags.files()).chain(tables))?;
        let saving = Saving::new(&self.checkpoint, flags, &mut outputs)?;

        let network = Network::read(&self.model)?;
        let rows = network.inputs(self.inputs.as_deref(), &self.table)?;
        let like_rows = |path: &Path| {
            Dataset::read(
                path,
                &self.table.for_second_table(),
                network.schema(),
                Role::Like(rows.columns()),
                false,
            )
        };
        let columns = self.against.as_deref().map(like_rows).transpose()?;
        let (x, y) = (rows.inputs(), columns.as_ref().map(Dataset::inputs));

        let job = Job::new(
            &network,
            [&rows].into_iter().chain(&columns),
            flags,
            Patience::new(saving.is_some()),
        )?;
        // A run that could not be reported must not be sampled first.
        SpooledKernel::check(x.nrows() * job.outputs(), y.unwrap_or(x).nrows() * job.outputs())?;
        let both = y.map(|y| qntk::stack(x, y)).transpose()?;
        let inputs = both.as_ref().map_or(x, |both| both.as_ref());
        let sampled = saving.map(|saving| job.sample(inputs, &saving, &outputs)).transpose()?;
        let estimate = match sampled.unwrap_or(Sampled::Whole(None)) {
            Sampled::Whole(saved) => job.run(|estimator| estimator.estimate_from(inputs, saved))?,
            Sampled::Shard(estimate) => estimate,
            Sampled::Reported => return Ok(()),
        };
        let mut kernel = SpooledKernel::new(&estimate, y.map(|_| x.nrows()), &outputs, &job.watch)?;
        job.run(|estimator| kernel.outline.report.add_warnings(&estimate, estimator.settings()))?;
        flags.warn_of_words(estimate.method());
        flags.warn_if_exact(
            estimate.method(),
            &[("--epsilon", flags.epsilon.is_some()), ("--seed", flags.seed.is_some())],
        );
        outputs.deliver(kernel, &network.warnings)
    }
}
