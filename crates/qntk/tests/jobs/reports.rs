//! The summary and the sheet of a report, as a Rust program gets them.

use qntk::report::{Column, Report};
use qntk::{Labels, Method, PredictReport, Split};

use crate::models::{column, flip, method, unchecked};

/// Nine test rows that repeat the one training row.
fn prediction(labels: &Labels) -> PredictReport {
    let split = Split::new(column(&[0.0]), labels, column(&[0.0; 9])).unwrap();
    qntk::predict(&flip(method(Method::Exact)), split, &unchecked()).unwrap()
}

#[test]
fn outputs_keep_their_numbers_until_they_are_named() {
    let labels = Labels::Values(qntk::rows(&[2.0, -1.0], 2).unwrap().to_owned());
    let report = prediction(&labels).with_output_names(["height"]);
    let sheet = report.sheet();
    let (names, columns): (Vec<_>, Vec<_>) = sheet.columns().unzip();
    assert_eq!(names, ["mean_height", "mean_1", "stderr_height", "stderr_1", "variance"]);
    assert_eq!(*columns[1], Column::Numbers(report.mean.col_as_slice(1).into()));
    assert!(report.summary().to_string().contains("mean of height"));
}

#[test]
fn a_table_that_is_cut_short_says_so_in_the_callers_words() {
    let summary = prediction(&Labels::values(&[1.0])).summary();
    assert!(summary.to_string().contains("\nPredictions (first 8 of 9)\n"));
    let hinted = summary.with_hint("ask for more").to_string();
    assert!(hinted.contains("\nPredictions (first 8 of 9; ask for more)\n"));
}

#[test]
fn class_names_steer_neither_a_terminal_nor_a_spreadsheet() {
    let report = prediction(&Labels::classes(["=A1\x1b"]));
    let (summary, mut csv) = (report.summary().to_string(), Vec::new());
    assert!(summary.contains("=A1\\u{1b}") && !summary.contains('\x1b'));
    report.sheet().write_csv(&mut csv).unwrap();
    assert!(String::from_utf8(csv).unwrap().lines().nth(1).unwrap().starts_with("'=A1"));
}
