//! Text for people: labelled lines, and then small tables.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::Result;

use crate::console::printable;

/// The most rows that a table shows.
pub(crate) const SHOWN: usize = 8;

#[derive(Default)]
pub(crate) struct Summary {
    facts: Vec<(&'static str, String)>,
    tables: Vec<(String, Vec<Vec<String>>)>,
}

impl Summary {
    pub(crate) fn fact(&mut self, label: &'static str, value: impl Display) {
        self.facts.push((label, value.to_string()));
    }

    /// Adds a table whose first row is its header.
    pub(crate) fn table(
        &mut self,
        title: impl Into<String>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) {
        let shown = |cell: &String| printable(cell).replace('\n', "\\n");
        let rows = rows.into_iter().map(|row| row.iter().map(shown).collect());
        self.tables.push((title.into(), rows.collect()));
    }

    pub(crate) fn print(&self) -> Result<()> {
        super::file::print(|out| {
            let width = self.facts.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
            for (label, value) in &self.facts {
                writeln!(out, "{label:width$}  {}", printable(value))?;
            }
            self.tables.iter().try_for_each(|(title, rows)| write_table(out, title, rows))
        })
    }
}

fn write_table(out: &mut dyn Write, title: &str, rows: &[Vec<String>]) -> io::Result<()> {
    writeln!(out, "\n{title}")?;
    let width = |column| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell: &String| cell.chars().count())
            .max()
    };
    for row in rows {
        for (column, cell) in row.iter().enumerate() {
            write!(out, "  {cell:>0$}", width(column).unwrap_or(0))?;
        }
        writeln!(out)?;
    }
    Ok(())
}
