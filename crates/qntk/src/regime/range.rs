//! The values that a real network can give.

use qnn_circuit::bound::Breadth;

use crate::wording::value;
use crate::{Mat, MatRef, Warning, WarningKind};

/// Labels are far from the range from this multiple of its reach on.
const FAR: f64 = 1.5;

/// How far each value lies from the middle of the range, which a bias may move to any place.
pub(super) fn distances(breadth: &Breadth, values: MatRef<'_, f64>) -> Mat<f64> {
    let middle = |column: usize| match values.col(column).min().zip(values.col(column).max()) {
        Some((least, most)) if breadth.has_bias => least.midpoint(most),
        _ => breadth.centre,
    };
    let middles = Vec::from_iter((0..values.ncols()).map(middle));
    Mat::from_fn(values.nrows(), values.ncols(), |i, j| (values[(i, j)] - middles[j]).abs())
}

/// The range in words.
pub(super) fn describe(breadth: &Breadth) -> String {
    let (low, high) =
        (value(breadth.centre - breadth.reach), value(breadth.centre + breadth.reach));
    let shifted = if breadth.has_bias { "any shift of " } else { "" };
    format!("{shifted}the observable's range, {low} to {high}")
}

/// A warning if some labels lie far outside it.
pub(crate) fn advice(breadth: &Breadth, labels: MatRef<'_, f64>) -> Option<Warning> {
    if distances(breadth, labels).norm_max() <= FAR * breadth.reach {
        return None;
    }
    let shifted = Breadth { has_bias: true, ..*breadth };
    let remedy = match (breadth.has_bias, distances(&shifted, labels).norm_max() <= breadth.reach) {
        (false, true) => "add the setting `bias`",
        (false, false) => {
            "add the setting `bias` for their offset, and for their spread scale them down or add \
             the setting `readout`"
        }
        (true, _) => "scale them down, or add the setting `readout`",
    };
    let (least, most) = (value(labels.min()?), value(labels.max()?));
    let message = format!(
        "the labels run from {least} to {most}, far beyond {}; {remedy}",
        describe(breadth)
    );
    Some(Warning::new(WarningKind::LabelsOutOfRange, message))
}
