use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use qntk::columns::Role;
use qntk::{Predictor, Provenance};

use crate::flags::{OutputFlags, TableFlags};
use crate::input::{self, Dataset, Schema};
use crate::job::{self, Patience, Watch};
use crate::output::Outputs;

#[derive(Args)]
pub(crate) struct Apply {
    /// The file that `qntk predict --save` wrote
    predictor: PathBuf,
    /// The rows to predict, with or without their labels
    #[arg(long, value_name = "CSV")]
    test: PathBuf,
    /// Give only the mean and its score, from the stored coefficients and with no new solve
    #[arg(long)]
    mean_only: bool,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Apply {
    pub(super) fn run(self) -> Result<()> {
        job::set_up(&self.output)?;
        let outputs = Outputs::new(&self.output, [self.predictor.as_path(), &self.test])?;
        let watch = Watch::new(Patience::Unsavable)?;
        let mut predictor =
            input::saved(&self.predictor, Predictor::from_bytes)?.with_progress(watch.callback());
        if let Some(bytes) = job::memory::named() {
            predictor = predictor.with_memory(bytes);
        }

        let Provenance { family, columns, .. } = predictor.provenance();
        let schema = Schema::of(predictor.estimator().model(), &family);
        let test = Dataset::read(
            &self.test,
            &self.table,
            schema,
            Role::Like(&columns),
            predictor.classes().is_some(),
        )?;
        let truth = test.labels();

        let (rows, names) = (test.inputs(), columns.label_names());
        let blame = |error| {
            let name = input::file::name(&self.predictor);
            input::blame(error, predictor.estimator().model(), &name, &[&test])
        };
        if self.mean_only {
            let report = watch.during(|| predictor.predict_mean(rows, truth.as_ref()))?;
            return outputs.deliver(report.map_err(blame)?.with_output_names(names), &[]);
        }
        let report = watch.during(|| predictor.predict(rows, truth.as_ref()))?;
        outputs.deliver(report.map_err(blame)?.with_output_names(names), &[])
    }
}
