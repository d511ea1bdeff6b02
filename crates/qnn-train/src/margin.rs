//! Losses of y·f, where the label y is −1 or 1 and f is an output.

/// A loss of y·f.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Margin {
    /// max(0, 1 − y·f).
    Hinge,
    /// (1 − y·f)/2.
    Linear,
}

/// The outputs that count as f = −1 and as f = 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Poles {
    /// That of the label −1.
    pub negative: f64,
    /// That of the label 1.
    pub positive: f64,
}

impl Margin {
    /// The loss of one output, and its derivative by that. A `label` above 0 counts as 1, and any other as −1.
    pub(crate) fn loss(self, poles: Poles, output: f64, label: f64) -> (f64, f64) {
        let sign = if label > 0.0 { 1.0 } else { -1.0 };
        let slope = 2.0 * sign / (poles.positive - poles.negative);
        let shortfall = 1.0 - slope * (output - poles.negative.midpoint(poles.positive));
        match self {
            Self::Hinge if shortfall <= 0.0 => (0.0, 0.0),
            Self::Hinge => (shortfall, -slope),
            Self::Linear => (shortfall / 2.0, -slope / 2.0),
        }
    }
}
