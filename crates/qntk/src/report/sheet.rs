use std::borrow::Cow;
use std::fmt::Write as _;
use std::io;

use crate::Mat;

/// A result as named columns of equal length.
#[derive(Clone, Debug, Default)]
pub struct Sheet<'a> {
    columns: Vec<(String, Column<'a>)>,
    /// Whether the columns are only numbered, so that a file needs no header.
    is_matrix: bool,
}

/// The cells of one column of a [`Sheet`].
#[derive(Clone, Debug, PartialEq)]
pub enum Column<'a> {
    /// Real numbers.
    Numbers(Cow<'a, [f64]>),
    /// Numbers, some of which may be missing.
    Optional(Vec<Option<f64>>),
    /// Whole numbers.
    Counts(Vec<usize>),
    /// Yes or no.
    Truths(Vec<bool>),
    /// Names.
    Text(Vec<String>),
}

impl<'a> Sheet<'a> {
    pub(crate) fn of_matrix(matrix: &'a Mat<f64>) -> Self {
        let mut sheet = Self { is_matrix: true, ..Self::default() };
        (0..matrix.ncols()).for_each(|j| sheet.numbers(j.to_string(), matrix.col_as_slice(j)));
        sheet
    }

    pub(crate) fn add(&mut self, name: impl Into<String>, column: Column<'a>) {
        self.columns.push((name.into(), column));
    }

    pub(crate) fn numbers(&mut self, name: impl Into<String>, values: impl Into<Cow<'a, [f64]>>) {
        self.add(name, Column::Numbers(values.into()));
    }

    /// Each column with its name. Those of a matrix are named by their positions.
    pub fn columns(&self) -> impl Iterator<Item = (&str, &Column<'a>)> {
        self.columns.iter().map(|(name, column)| (name.as_str(), column))
    }

    /// Writes CSV, with a header unless the sheet is a matrix. Each number has the fewest digits
    /// that read back exactly, and text that a spreadsheet would run as a formula gets an apostrophe.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_csv(&self, out: impl io::Write) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(out);
        if !self.is_matrix {
            writer.write_record(self.columns().map(|(name, _)| inert(name).into_owned()))?;
        }
        let rows = self.columns().map(|(_, column)| column.len()).min().unwrap_or(0);
        let mut cell = String::new();
        for row in 0..rows {
            for (_, column) in self.columns() {
                cell.clear();
                column.write_cell(row, &mut cell).map_err(io::Error::other)?;
                writer.write_field(&cell)?;
            }
            // An empty record ends the line of the fields before it.
            writer.write_record(None::<&str>)?;
        }
        writer.flush()
    }
}

impl Column<'_> {
    /// The same cells, no longer borrowed from their report.
    pub fn into_owned(self) -> Column<'static> {
        match self {
            Self::Numbers(cells) => Column::Numbers(cells.into_owned().into()),
            Self::Optional(cells) => Column::Optional(cells),
            Self::Counts(cells) => Column::Counts(cells),
            Self::Truths(cells) => Column::Truths(cells),
            Self::Text(cells) => Column::Text(cells),
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Numbers(cells) => cells.len(),
            Self::Optional(cells) => cells.len(),
            Self::Counts(cells) => cells.len(),
            Self::Truths(cells) => cells.len(),
            Self::Text(cells) => cells.len(),
        }
    }

    fn write_cell(&self, row: usize, out: &mut String) -> std::fmt::Result {
        match self {
            Self::Numbers(cells) => write!(out, "{:?}", cells[row]),
            Self::Optional(cells) => cells[row].map_or(Ok(()), |cell| write!(out, "{cell:?}")),
            Self::Counts(cells) => write!(out, "{}", cells[row]),
            Self::Truths(cells) => write!(out, "{}", cells[row]),
            Self::Text(cells) => out.write_str(&inert(&cells[row])),
        }
    }
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula.
fn inert(text: &str) -> Cow<'_, str> {
    let formula = text.starts_with(['=', '+', '-', '@', '\t', '\r'])
        && text.len() > 1
        && !text.parse::<f64>().is_ok_and(f64::is_finite);
    if formula { format!("'{text}").into() } else { text.into() }
}
