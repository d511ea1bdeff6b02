//! What the summaries and plots of several jobs say in the same words.

use super::Summary;
use crate::matrix::{column, mean};
use crate::wording::{confidence, count, rough, value};
use crate::{Describe, GuaranteeReport, Optimizer};

/// A summary that begins with the method and the model.
pub(crate) fn begin(header: &impl Describe) -> Summary {
    let mut summary = Summary::default();
    summary.fact("method", header.describe_method());
    if let Some(header) = header.of_circuit() {
        summary.fact("model", header.describe_model());
    }
    summary
}

pub(crate) fn add_guarantee(summary: &mut Summary, guarantee: Option<&GuaranteeReport>) {
    let Some(guarantee) = guarantee else { return };
    summary.fact(
        "guarantee",
        format!(
            "every entry within {} and the matrix within {} in operator norm, with probability {}",
            value(guarantee.epsilon),
            value(guarantee.operator_norm),
            confidence(guarantee.delta)
        ),
    );
}

/// "standard errors up to 0.01" for these `errors`, whose `largest` is infinite if they are unknown.
pub(crate) fn errors(errors: &str, largest: f64) -> String {
    match largest.is_finite() {
        true => format!("{errors} up to {}", rough(largest)),
        false => format!("{errors} unknown"),
    }
}

/// The positions of the values, from the largest value down.
pub(crate) fn descending(values: &[f64]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..values.len());
    order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    order
}

/// A simulator, and what it dropped.
pub(crate) fn simulation(simulator: &str, words: Option<usize>, error: Option<f64>) -> String {
    let to_words = match (words, error) {
        (None, Some(_)) => return format!("{simulator}, exact"),
        (None, None) => String::new(),
        (Some(words), _) => format!(" to {}", count(words, "word")),
    };
    let error = error.map_or("unknown".into(), |error| format!("about {}", rough(error)));
    format!("{simulator}, truncated{to_words}; rms error {error}")
}

/// "200 steps of adam at rate 0.05".
pub(crate) fn steps(steps: usize, optimizer: Optimizer, rate: Option<f64>) -> String {
    let rate = rate.map_or(String::new(), |rate| format!(" at rate {}", value(rate)));
    format!("{} of {optimizer}{rate}", count(steps, "step"))
}

/// "0.8 on average, from 0.7 to 0.9".
pub(crate) fn spread(scores: &[f64]) -> String {
    let (least, most) = (column(scores).min().unwrap_or(0.0), column(scores).max().unwrap_or(0.0));
    format!("{} on average, from {} to {}", value(mean(scores)), value(least), value(most))
}
