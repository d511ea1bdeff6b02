//! A result as a table, for `.csv` and `.npy` files.

use std::borrow::Cow;
use std::io::{self, Write};

use npyz::WriterBuilder;
use qntk::MatRef;

/// Writes a matrix with no header, each number with the fewest digits that read back exactly.
pub(crate) fn matrix_csv(out: &mut dyn Write, matrix: MatRef<'_, f64>) -> io::Result<()> {
    for row in matrix.row_iter() {
        for (column, value) in row.iter().enumerate() {
            write!(out, "{}{value:?}", if column == 0 { "" } else { "," })?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// Writes a matrix of 64-bit floats in C order.
pub(crate) fn matrix_npy(out: &mut dyn Write, matrix: MatRef<'_, f64>) -> io::Result<()> {
    let shape = [matrix.nrows() as u64, matrix.ncols() as u64];
    let options = npyz::WriteOptions::<f64>::new().default_dtype().shape(&shape);
    let mut writer = options.writer(out).begin_nd()?;
    writer.extend(matrix.row_iter().flat_map(|row| row.iter().copied()))?;
    writer.finish()
}

/// Named columns of equal length.
#[derive(Default)]
pub(crate) struct Sheet(Vec<(String, Column)>);

enum Column {
    Numbers(Vec<f64>),
    Text(Vec<String>),
}

impl Sheet {
    pub(crate) fn numbers(
        &mut self,
        name: impl Into<String>,
        values: impl IntoIterator<Item = f64>,
    ) {
        self.0.push((name.into(), Column::Numbers(values.into_iter().collect())));
    }

    pub(crate) fn text(
        &mut self,
        name: impl Into<String>,
        values: impl IntoIterator<Item = String>,
    ) {
        self.0.push((name.into(), Column::Text(values.into_iter().collect())));
    }

    pub(crate) fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(self.0.iter().map(|(name, _)| inert(name).into_owned()))?;
        for row in 0.. {
            let cell = |(_, column): &(_, Column)| match column {
                Column::Numbers(values) => values.get(row).map(|value| format!("{value:?}")),
                Column::Text(values) => values.get(row).map(|text| inert(text).into_owned()),
            };
            let Some(cells) = self.0.iter().map(cell).collect::<Option<Vec<_>>>() else { break };
            writer.write_record(cells)?;
        }
        writer.flush()
    }
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula.
fn inert(text: &str) -> Cow<'_, str> {
    let formula = text.starts_with(['=', '+', '-', '@', '\t', '\r'])
        && text.len() > 1
        && !text.parse::<f64>().is_ok_and(f64::is_finite);
    if formula { format!("'{text}").into() } else { text.into() }
}
