//! Results as rows, for Markdown and CSV.

use std::collections::HashSet;
use std::fmt;

use anyhow::Result;

/// One value of a [`Table`].
#[derive(Clone, Debug)]
pub enum Cell {
    Text(String),
    Count(u64),
    /// Markdown shows three digits of it, and CSV all.
    Number(f64),
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<u64> for Cell {
    fn from(count: u64) -> Self {
        Self::Count(count)
    }
}

impl From<usize> for Cell {
    fn from(count: usize) -> Self {
        Self::Count(count as u64)
    }
}

impl From<f64> for Cell {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or_else(|| "".into(), Into::into)
    }
}

impl Cell {
    fn number(&self) -> Option<f64> {
        match *self {
            Self::Text(_) => None,
            Self::Count(count) => Some(count as f64),
            Self::Number(number) => Some(number),
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Text(ref text) => f.write_str(&text.replace('|', "\\|")),
            Self::Count(count) => write!(f, "{count}"),
            Self::Number(0.0) => f.write_str("0"),
            Self::Number(number) if (1e-3..1e5).contains(&number.abs()) => {
                let decimals = (2.0 - number.abs().log10().floor()).max(0.0) as usize;
                write!(f, "{number:.decimals$}")
            }
            Self::Number(number) => write!(f, "{number:.2e}"),
        }
    }
}

/// A row of a [`Table`], as pairs of a column's name and its value.
macro_rules! row {
    ($($column:expr => $value:expr),+ $(,)?) => {
        vec![$(($column, $crate::table::Cell::from($value))),+]
    };
}
pub(crate) use row;

/// Rows that all have the same columns. It prints as Markdown.
#[derive(Debug, Default)]
pub struct Table {
    columns: Vec<&'static str>,
    rows: Vec<Vec<Cell>>,
}

impl Table {
    pub fn push(&mut self, row: Vec<(&'static str, Cell)>) {
        let (columns, cells) = row.into_iter().unzip();
        assert!(self.rows.is_empty() || self.columns == columns, "a row has other columns");
        self.columns = columns;
        self.rows.push(cells);
    }

    /// The rows whose value in `column` prints as `value`.
    pub fn only(&self, column: &str, value: impl ToString) -> Self {
        let value = value.to_string();
        let keep = |row: &&Vec<Cell>| row[self.place(column)].to_string() == value;
        Self {
            columns: self.columns.clone(),
            rows: self.rows.iter().filter(keep).cloned().collect(),
        }
    }

    /// The distinct values of a column as they print, in the order in which they come.
    pub fn values(&self, column: &str) -> Vec<String> {
        let mut seen = HashSet::new();
        let values = self.rows.iter().map(|row| row[self.place(column)].to_string());
        values.filter(|value| seen.insert(value.clone())).collect()
    }

    /// The pairs of two columns, from the rows that have a number in both.
    pub fn points(&self, x: &str, y: &str) -> Vec<(f64, f64)> {
        let point = |row: &Vec<Cell>| row[self.place(x)].number().zip(row[self.place(y)].number());
        self.rows.iter().filter_map(point).collect()
    }

    /// The table as CSV, with the same `extra` columns at the end of each row.
    pub fn to_csv(&self, extra: &[(&str, &str)]) -> Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(self.columns.iter().chain(extra.iter().map(|(name, _)| name)))?;
        for row in &self.rows {
            let cells = row.iter().map(|cell| match cell {
                Cell::Text(text) => text.clone(),
                Cell::Count(count) => count.to_string(),
                Cell::Number(number) => format!("{number:?}"),
            });
            writer.write_record(cells.chain(extra.iter().map(|(_, value)| value.to_string())))?;
        }
        Ok(writer.into_inner()?)
    }

    fn place(&self, column: &str) -> usize {
        let place = self.columns.iter().position(|name| *name == column);
        place.unwrap_or_else(|| panic!("no column `{column}`"))
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "| {} |", self.columns.join(" | "))?;
        writeln!(f, "|{}", "---|".repeat(self.columns.len()))?;
        self.rows.iter().try_for_each(|row| {
            row.iter().try_for_each(|cell| write!(f, "| {cell} "))?;
            writeln!(f, "|")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_rounds_and_csv_does_not() {
        let mut table = Table::default();
        table.push(row!["name" => "a, b", "n" => 3_usize, "t" => 0.012345]);
        table.push(row!["name" => "c|d", "n" => None::<u64>, "t" => 1.5e9]);
        let markdown =
            "| name | n | t |\n|---|---|---|\n| a, b | 3 | 0.0123 |\n| c\\|d |  | 1.50e9 |\n";
        assert_eq!(table.to_string(), markdown);
        let csv = "name,n,t,commit\n\"a, b\",3,0.012345,f00\nc|d,,1500000000.0,f00\n";
        assert_eq!(table.to_csv(&[("commit", "f00")]).unwrap(), csv.as_bytes());
        assert_eq!(table.points("n", "t"), [(3.0, 0.012345)]);
        assert_eq!(table.only("name", "a, b").points("t", "t").len(), 1);
    }
}
