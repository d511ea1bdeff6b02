//! The training and test tables of one command.

use std::path::Path;

use anyhow::Result;
use qntk::columns::{Columns, Role};
use qntk::{Labels, Split};

use super::dataset::Dataset;
use super::network::Network;
use crate::flags::{TableFlags, TrainFlags};

/// Training rows with their labels, and any test rows with theirs.
pub(crate) struct Tables {
    train: Dataset,
    labels: Labels,
    test: Option<Dataset>,
    truth: Option<Labels>,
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
        Ok(Self { train, labels, test, truth })
    }

    pub(crate) fn split(&self) -> Result<Split<'_>> {
        let train = self.train.inputs();
        let test = self.test.as_ref().map_or(train.subrows(0, 0), Dataset::inputs);
        let split = Split::new(train, &self.labels, test)?;
        Ok(self.truth.as_ref().map_or(Ok(split), |truth| split.with_test_labels(truth))?)
    }

    pub(crate) fn datasets(&self) -> impl Iterator<Item = &Dataset> {
        [&self.train].into_iter().chain(&self.test)
    }

    /// How the training table was read.
    pub(crate) fn columns(&self) -> &Columns {
        self.train.columns()
    }
}
