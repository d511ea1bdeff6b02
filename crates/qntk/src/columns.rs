//! Which columns of a table hold the data, and which the labels.
//!
//! Columns that the user chooses come first. Otherwise a header that names the data symbols is matched by name, and so is one that repeats the names
//! of an earlier table. Anything else is matched by position. Files and data frames share these rules.
//!
//! ```
//! use qntk::columns::{Columns, Role, Wanted};
//!
//! let symbols = ["x0", "x1"].map(String::from);
//! let header = ["x1", "x0", "y"].map(String::from);
//! let wanted = Wanted::new("x", Some(&symbols), Role::Training(&[]));
//! let columns = Columns::choose(Some(&header), 3, wanted, &mut Vec::new())?;
//! assert_eq!((columns.data(), columns.labels()), (&[1, 0][..], &[2][..]));
//! # Ok::<(), qntk::Error>(())
//! ```

mod matching;
mod missing;

use std::collections::HashSet;

pub use missing::{marks_missing, missing_classes};
use qnn_qasm::feature_number;
use serde::{Deserialize, Serialize};

use crate::wording::{list, quote};

/// The columns that a job looks for.
#[derive(Clone, Copy, Debug, derive_setters::Setters)]
#[setters(generate = false)]
pub struct Wanted<'a> {
    family: &'a str,
    symbols: Option<&'a [String]>,
    role: Role<'a>,
    /// Takes these columns as the data, in the order of the symbols. Each is a name, a position from
    /// 0, or a range of positions such as `2-5`. An empty list chooses nothing.
    #[setters(generate, rename = "with_columns")]
    chosen: &'a [String],
    /// Leaves out the unnamed columns in front, where pandas and R write a file's row names.
    #[setters(generate, bool, rename = "skipping_index")]
    skips_index: bool,
    /// Refuses a header that has none of an earlier header's names, and so could match only by position.
    #[setters(generate, bool, rename = "needing_like_names")]
    needs_like_names: bool,
}

impl<'a> Wanted<'a> {
    /// A column for each of a circuit's data `symbols`, whose names share the `family`, such as `x`.
    /// A classical model has no symbols, and takes what the table has.
    pub fn new(family: &'a str, symbols: Option<&'a [String]>, role: Role<'a>) -> Self {
        Self { family, symbols, role, chosen: &[], skips_index: false, needs_like_names: false }
    }

    /// Whether a column of this name belongs to the family of the data symbols.
    pub fn names_data(&self, name: &str) -> bool {
        feature_number(name, self.family).is_some()
    }
}

/// What a table is for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Role<'a> {
    /// Rows with no labels.
    Inputs,
    /// Rows with labels: in the columns given by name or position, or else in the last.
    Training(&'a [String]),
    /// Rows like those of an earlier table, with or without its labels.
    Like(&'a Columns),
}

/// The part that each column plays. Positions do not count index columns.
// Saved predictors hold this as JSON, so its fields keep their names.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Columns {
    data: Vec<usize>,
    labels: Vec<usize>,
    index: usize,
    names: Option<Vec<String>>,
    width: usize,
    by_name: bool,
    /// Whether the user chose the data.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    chosen: bool,
}

impl Columns {
    /// The column of each data symbol.
    pub fn data(&self) -> &[usize] {
        &self.data
    }

    /// The columns of the labels.
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// How many index columns stand in front of position 0.
    pub fn index_columns(&self) -> usize {
        self.index
    }

    /// The columns of a table with no header: the data, and then the labels.
    pub fn in_order(data: usize, labels: usize) -> Self {
        let width = data + labels;
        Self {
            data: (0..data).collect(),
            labels: (data..width).collect(),
            width,
            ..Self::default()
        }
    }

    /// The columns of a table that is `width` wide and had its `labels` apart, as if they followed it.
    /// They are named `label`, `label1` and so on.
    pub fn beside_labels(
        mut names: Option<Vec<String>>,
        width: usize,
        data: Vec<usize>,
        labels: usize,
    ) -> Self {
        let name = |label| if label == 0 { "label".into() } else { format!("label{label}") };
        names.iter_mut().for_each(|names| names.extend((0..labels).map(name)));
        let (by_name, chosen) = (names.is_some(), !data.iter().copied().eq(0..width));
        Self { data, names, by_name, chosen, ..Self::in_order(width, labels) }
    }

    /// Whether columns from a saved file can be relied on, with so much data and so many labels.
    pub fn has_shape(&self, data: usize, labels: usize) -> bool {
        let distinct: HashSet<_> =
            self.data.iter().chain(&self.labels).filter(|&&i| i < self.width).collect();
        (self.data.len(), self.labels.len(), distinct.len()) == (data, labels, data + labels)
            && self.names.as_ref().is_none_or(|names| names.len() == self.width)
    }

    /// The name of each label column, or else its number among them.
    pub fn label_names(&self) -> Vec<String> {
        let name = |(i, &column): (usize, _)| {
            self.name(column).map_or_else(|| i.to_string(), String::from)
        };
        self.labels.iter().enumerate().map(name).collect()
    }

    /// The name of each data column, if the table had a header.
    pub(crate) fn data_names(&self) -> Option<Vec<String>> {
        self.data.iter().map(|&column| self.name(column).map(String::from)).collect()
    }

    /// The columns that are neither data nor labels.
    fn spare(&self) -> Vec<usize> {
        let taken: HashSet<_> = self.data.iter().chain(&self.labels).collect();
        (0..self.width).filter(|column| !taken.contains(column)).collect()
    }

    fn name(&self, column: usize) -> Option<&str> {
        self.names.as_ref()?.get(column).map(String::as_str)
    }

    /// Some columns by name, or by position from 0 where they have none.
    pub fn list(&self, columns: &[usize]) -> String {
        let shown = |&column: &usize| self.name(column).map_or_else(|| format!("#{column}"), quote);
        list(&Vec::from_iter(columns.iter().map(shown)))
    }

    /// What each column was read as, in a sentence.
    pub fn describe(&self) -> String {
        let how = if self.by_name { "name" } else { "position" };
        let mut text = format!("data in {} by {how}", self.list(&self.data));
        for (part, columns) in [("label", &self.labels), ("unused", &self.spare())] {
            if !columns.is_empty() {
                text += &format!("; {part} {}", self.list(columns));
            }
        }
        if self.index > 0 {
            text += "; index column left out";
        }
        text
    }
}
