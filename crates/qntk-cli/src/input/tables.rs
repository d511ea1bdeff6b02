//! The training and test tables of one command.

use std::path::Path;

use anyhow::{Context, Result};
use qntk::columns::{Columns, Role};
use qntk::{Labels, Mat, Split};

use super::dataset::Dataset;
use super::network::Network;
use crate::flags::{TableFlags, TrainFlags};

/// Training rows with their labels, and any test rows with theirs.
pub(crate) struct Tables {
    train: Dataset,
    labels: Labels,
    test: Option<Dataset>,
    truth: Option<Labels>,
    validation: Option<Dataset>,
}

impl Tables {
    pub(crate) fn read(
        network: &Network,
        flags: &TrainFlags,
        table: &TableFlags,
        test: Option<&Path>,
    ) -> Result<Self> {
        network.check_takes_data()?;
        let schema = network.schema();
        let (train, labels) = Dataset::training(flags, table, schema)?;
        let table = table.for_second_table();
        let like_train =
            |path| Dataset::read(path, &table, schema, Role::Like(train.columns()), flags.classify);
        let test = test.map(like_train).transpose()?;
        let truth = test.as_ref().and_then(Dataset::labels);
        Ok(Self { train, labels, test, truth, validation: None })
    }

    /// Reads the validation rows too, and gives them with their labels.
    pub(crate) fn read_validation(
        &mut self,
        network: &Network,
        flags: &TrainFlags,
        table: &TableFlags,
        path: &Path,
    ) -> Result<(Mat<f64>, Labels)> {
        let role = Role::Like(self.train.columns());
        let rows =
            Dataset::read(path, &table.for_second_table(), network.schema(), role, flags.classify)?;
        let labels = rows.labels().with_context(|| {
            format!(
                "{}: validation rows need their labels; give it the training table's columns",
                rows.source()
            )
        })?;
        Ok((self.validation.insert(rows).inputs().to_owned(), labels))
    }

    pub(crate) fn split(&self) -> Result<Split<'_>> {
        let train = self.train.inputs();
        let test = self.test.as_ref().map_or(train.subrows(0, 0), Dataset::inputs);
        let split = Split::new(train, &self.labels, test)?;
        Ok(self.truth.as_ref().map_or(Ok(split), |truth| split.with_test_labels(truth))?)
    }

    pub(crate) fn datasets(&self) -> impl Iterator<Item = &Dataset> {
        [&self.train].into_iter().chain(&self.validation).chain(&self.test)
    }

    pub(crate) fn labels(&self) -> (&Labels, Option<&Labels>) {
        (&self.labels, self.truth.as_ref())
    }

    /// How the training table was read.
    pub(crate) fn columns(&self) -> &Columns {
        self.train.columns()
    }
}
