use std::fmt::{self, Display};

use crate::wording::printable;

/// The most rows of a long table that a summary shows.
pub(crate) const SHOWN: usize = 8;

/// A row of a summary's table, from cells of any types.
macro_rules! cells {
    ($($cell:expr),*) => { vec![$($cell.to_string()),*] };
}
pub(crate) use cells;

/// Text for people: labelled lines, and then small tables. It is safe to print on a terminal.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    facts: Vec<Fact>,
    tables: Vec<Table>,
    remarks: Vec<String>,
    hint: Option<String>,
}

#[derive(Clone, Debug)]
struct Fact {
    label: &'static str,
    value: String,
}

#[derive(Clone, Debug)]
struct Table {
    title: String,
    /// Which part of a larger table this is, such as "first 8 of 75".
    part: Option<String>,
    rows: Vec<Vec<String>>,
}

impl Summary {
    /// Adds a labelled line.
    pub fn fact(&mut self, label: &'static str, value: impl Display) {
        self.facts.push(Fact { label, value: printable(&value.to_string()) });
    }

    /// Adds one before all others.
    pub(crate) fn lead(&mut self, label: &'static str, value: impl Display) {
        self.fact(label, value);
        self.facts.rotate_right(1);
    }

    /// Adds a line below the tables.
    pub(crate) fn remark(&mut self, text: impl Display) {
        self.remarks.push(printable(&text.to_string()));
    }

    /// Says, at each table that is cut short, how the reader gets the rest.
    #[must_use]
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// The same as a fragment of HTML, for a notebook.
    pub fn to_html(&self) -> String {
        let row = |cells: &[String]| {
            let cells = cells.iter().map(|cell| format!("<td>{}</td>", escape(cell)));
            format!("<tr>{}</tr>\n", String::from_iter(cells))
        };
        let mut html = String::from("<table>\n");
        for Fact { label, value } in &self.facts {
            let left = "style=\"text-align:left\"";
            html += &format!("<tr><th {left}>{label}</th><td {left}>{}</td></tr>\n", escape(value));
        }
        html += "</table>\n";
        for table in &self.tables {
            html += &format!("<table>\n<caption>{}</caption>\n", escape(&self.heading(table)));
            table.rows.iter().for_each(|cells| html += &row(cells));
            html += "</table>\n";
        }
        self.remarks.iter().for_each(|remark| html += &format!("<p>{}</p>\n", escape(remark)));
        html
    }

    fn heading(&self, Table { title, part, .. }: &Table) -> String {
        match (part, &self.hint) {
            (None, _) => title.clone(),
            (Some(part), None) => format!("{title} ({part})"),
            (Some(part), Some(hint)) => format!("{title} ({part}; {hint})"),
        }
    }

    /// Adds a table. A header is its first row.
    pub(crate) fn table(&mut self, title: &str, rows: impl IntoIterator<Item = Vec<String>>) {
        self.excerpt(title, None, rows);
    }

    /// Adds a table that may be only this `part` of the report's [`Sheet`](super::Sheet).
    pub(crate) fn excerpt(
        &mut self,
        title: &str,
        part: Option<String>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) {
        let shown = |cell: &String| printable(cell).replace('\n', "\\n");
        let rows = rows.into_iter().map(|row| row.iter().map(shown).collect()).collect();
        self.tables.push(Table { title: title.into(), part, rows });
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.facts.iter().map(|fact| fact.label.len()).max().unwrap_or(0);
        for Fact { label, value } in &self.facts {
            writeln!(f, "{label:width$}  {value}")?;
        }
        for table in &self.tables {
            writeln!(f, "\n{}", self.heading(table))?;
            for row in &table.rows {
                for (column, cell) in row.iter().enumerate() {
                    let padding = table.width(column) - cell.chars().count();
                    write!(f, "  {}{cell}", " ".repeat(padding))?;
                }
                writeln!(f)?;
            }
        }
        if !self.remarks.is_empty() {
            writeln!(f, "\n{}", self.remarks.join("\n"))?;
        }
        Ok(())
    }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

impl Table {
    fn width(&self, column: usize) -> usize {
        let cells = self.rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
    }
}
