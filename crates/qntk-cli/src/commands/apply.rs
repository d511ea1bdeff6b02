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
        let predictor =
            input::saved(&self.predictor, Predictor::from_bytes)?.with_progress(watch.callback());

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

        let report = watch.during(|| predictor.predict(test.inputs(), truth.as_ref()))?;
        let report = report.map_err(|error| {
            input::blame(
                error,
                predictor.estimator().model(),
                &input::file::name(&self.predictor),
                &[&test],
            )
        })?;
        outputs.deliver(&report.with_output_names(columns.label_names()))
    }
}
