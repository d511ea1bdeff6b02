//! Cells that stand for a missing value.

use crate::wording::{count, quote};

/// Whether a cell is one of the ways in which programs write that a value is missing.
pub fn marks_missing(cell: &str) -> bool {
    const MARKS: [&str; 6] = ["na", "n/a", "<na>", "null", "none", "?"];
    // No program spells it as sodium is spelled.
    cell != "Na" && MARKS.iter().any(|mark| cell.eq_ignore_ascii_case(mark))
}

/// The warning about class names that look like missing values, if there are any.
pub fn missing_classes(names: &[String]) -> Option<String> {
    let marks = Vec::from_iter(names.iter().filter(|name| marks_missing(name)));
    marks.first().map(|first| {
        format!(
            "a label such as {} is read as a class, in {}; remove the rows if their class is missing",
            quote(first),
            count(marks.len(), "row")
        )
    })
}
