//! The cross-entropy: −ln of the probability that a network gives to a row's class.

/// A smaller probability is rounding, and counts as this one so that the loss stays finite.
const LEAST_PROBABILITY: f64 = 1e-12;

/// How outputs become the probabilities of the classes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    /// One output for each class, by their softmax.
    Softmax,
    /// One output for each class, which is a probability already. It counts as its share of their sum.
    Shares,
    /// One output, by the logistic function of its distance from the threshold.
    Logistic {
        /// The output at which both classes are as likely. The second class lies above it.
        threshold: f64,
        /// The distance from there to the label of either class.
        margin: f64,
    },
    /// One output, which is the probability of the second class.
    Probability,
}

impl Link {
    /// The loss of one row with these `outputs` and `labels`, and its derivative by each output.
    pub(crate) fn loss(self, outputs: &[f64], labels: &[f64]) -> (f64, Vec<f64>) {
        match self {
            Self::Softmax => softmax(outputs, labels),
            Self::Shares => shares(outputs, labels),
            Self::Logistic { threshold, margin } => {
                let logit = (outputs[0] - threshold) / margin;
                let is_second = f64::from(labels[0] > threshold);
                let (loss, derivatives) = softmax(&[0.0, logit], &[1.0 - is_second, is_second]);
                (loss, vec![derivatives[1] / margin])
            }
            Self::Probability => {
                let both = |second: f64| [1.0 - second, second];
                let (loss, derivatives) = shares(&both(outputs[0]), &both(labels[0]));
                (loss, vec![derivatives[1] - derivatives[0]])
            }
        }
    }
}

fn softmax(outputs: &[f64], one_hot: &[f64]) -> (f64, Vec<f64>) {
    let largest = outputs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let log_sum = outputs.iter().map(|output| (output - largest).exp()).sum::<f64>().ln();
    let each = || outputs.iter().map(|output| output - largest - log_sum).zip(one_hot);
    let loss = each().map(|(log_probability, label)| -label * log_probability).sum();
    (loss, each().map(|(log_probability, label)| log_probability.exp() - label).collect())
}

fn shares(outputs: &[f64], one_hot: &[f64]) -> (f64, Vec<f64>) {
    let each = || outputs.iter().map(|output| output.max(LEAST_PROBABILITY)).zip(one_hot);
    let sum: f64 = each().map(|(probability, _)| probability).sum();
    let loss = each().map(|(probability, label)| -label * (probability / sum).ln()).sum();
    (loss, each().map(|(probability, label)| sum.recip() - label / probability).collect())
}
