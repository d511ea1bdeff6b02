//! Each result as a summary, a table and a plot. Its JSON comes from the library.

mod audit;
mod inspect;
mod kernel;
mod prediction;

use std::path::Path;

use qntk::ntk_estimate::Checkpoint;
use qntk::{Class, GuaranteeReport, MatRef, Method};

use crate::console::{Digits, count, list};
use crate::output::summary::{SHOWN, Summary};
pub(crate) use prediction::Prediction;

/// What a saved run holds so far.
pub(crate) fn checkpoint(checkpoint: &Checkpoint, file: &Path) -> Summary {
    let mut summary = Summary::default();
    summary
        .fact("saved", format!("{} in {}", count(checkpoint.samples(), "sample"), file.display()));
    let missing = Vec::from_iter(checkpoint.missing_shards().iter().map(ToString::to_string));
    summary.fact("missing shards", list(&missing));
    summary
}

/// A result, to the digits that people read.
fn value(number: f64) -> Digits {
    Digits(number, 4)
}

/// An error or a count of samples, whose size is all that matters.
fn rough(number: f64) -> Digits {
    Digits(number, 2)
}

fn percent(share: f64) -> String {
    format!("{}%", value(100.0 * share))
}

fn largest(matrix: MatRef<'_, f64>) -> f64 {
    matrix
        .col_iter()
        .flat_map(|column| column.iter())
        .fold(0.0, |largest, &entry| entry.max(largest))
}

fn method(method: Method, samples: u64, seed: impl Into<Option<u64>>) -> String {
    match (samples, seed.into()) {
        (0, _) => method.to_string(),
        (_, None) => format!("{method}, {}", count(samples, "sample")),
        (_, Some(seed)) => format!("{method}, {}, seed {seed}", count(samples, "sample")),
    }
}

fn model(class: Class, qubits: usize, parameters: usize) -> String {
    format!("{}, {}, class {class}", count(qubits, "qubit"), count(parameters, "parameter"))
}

fn add_guarantee(summary: &mut Summary, guarantee: Option<&GuaranteeReport>) {
    let Some(guarantee) = guarantee else { return };
    summary.fact(
        "guarantee",
        format!(
            "every entry within {} and the matrix within {} in operator norm, with probability {}",
            value(guarantee.epsilon),
            value(guarantee.operator_norm),
            Digits(1.0 - guarantee.delta, 12)
        ),
    );
    if let Some(samples) = guarantee.paper_samples {
        summary.fact("Theorem 3", format!("would ask for {} samples", rough(samples)));
    }
}

/// A table's title, which says so if rows were left out.
fn first_rows(title: &str, rows: usize) -> String {
    if rows <= SHOWN {
        title.into()
    } else {
        format!("{title} (first {SHOWN} of {rows}; --output writes all)")
    }
}

/// Points (0, v₀), (1, v₁), … for a chart.
fn numbered(values: impl IntoIterator<Item = f64>) -> impl Iterator<Item = (f64, f64)> {
    values.into_iter().enumerate().map(|(index, value)| (index as f64, value))
}

/// The positions of the values, from the largest value down.
fn descending(values: &[f64]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..values.len());
    order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    order
}

/// A row of a summary's table, from cells of any types.
macro_rules! cells {
    ($($cell:expr),*) => { vec![$($cell.to_string()),*] };
}
use cells;
