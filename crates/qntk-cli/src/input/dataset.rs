//! A table's inputs and labels.

use std::path::Path;

use anyhow::Result;
use qntk::columns::{Columns, Role, Wanted};
use qntk::wording::count;
use qntk::{Labels, MatRef, Model};

use super::file;
use crate::console;
use crate::flags::{TableFlags, TrainFlags};
use crate::table::{Cells, Table};

/// What a model takes as an input.
#[derive(Clone, Copy)]
pub(crate) struct Schema<'a> {
    /// The name that the data symbols share, such as `x`.
    pub(crate) family: &'a str,
    /// The circuit's data symbols. A classical model has none, and takes what the table has.
    pub(crate) symbols: Option<&'a [String]>,
}

impl<'a> Schema<'a> {
    /// Rows that are only amplitudes have no symbols either.
    pub(crate) fn of(model: &'a Model, family: &'a str) -> Self {
        Self { family, symbols: model.columns().map(|_| model.circuit().feature_names()) }
    }
}

pub(crate) struct Dataset {
    source: String,
    table: Table,
}

impl Dataset {
    /// Reads a table, and says what each column was taken for.
    pub(crate) fn read(
        path: &Path,
        flags: &TableFlags,
        schema: Schema<'_>,
        role: Role<'_>,
        classify: bool,
    ) -> Result<Self> {
        let wanted = Wanted::new(schema.family, schema.symbols, role).with_columns(&flags.columns);
        let table = super::read(path, file::DATA_LIMIT, |bytes, warnings| {
            Table::read(bytes, wanted, flags.dialect, classify, warnings)
        })?;
        let source = file::name(path);
        console::note(format!(
            "{source}: {}; {}",
            count(table.cells.rows, "row"),
            table.columns.describe()
        ));
        Ok(Self { source, table })
    }

    pub(crate) fn training(
        flags: &TrainFlags,
        table: &TableFlags,
        schema: Schema<'_>,
    ) -> Result<(Self, Labels)> {
        let dataset =
            Self::read(&flags.train, table, schema, Role::Training(&flags.label), flags.classify)?;
        let labels = dataset.label_columns();
        Ok((dataset, labels))
    }

    pub(super) fn one_empty_row() -> Self {
        let cells = Cells { rows: 1, ..Cells::default() };
        Self { source: String::new(), table: Table { columns: Columns::default(), cells } }
    }

    pub(super) fn source(&self) -> &str {
        &self.source
    }

    pub(crate) fn columns(&self) -> &Columns {
        &self.table.columns
    }

    fn numbers(&self) -> MatRef<'_, f64> {
        let Cells { rows, numbers, .. } = &self.table.cells;
        MatRef::from_row_major_slice(numbers, *rows, numbers.len() / rows)
    }

    pub(crate) fn inputs(&self) -> MatRef<'_, f64> {
        self.numbers().subcols(0, self.columns().data().len())
    }

    pub(crate) fn labels(&self) -> Option<Labels> {
        (!self.columns().labels().is_empty()).then(|| self.label_columns())
    }

    fn label_columns(&self) -> Labels {
        match &self.table.cells.classes[..] {
            [] => Labels::Values(
                self.numbers().split_at_col(self.columns().data().len()).1.to_owned(),
            ),
            classes => Labels::classes(classes),
        }
    }
}
