use serde::{Deserialize, Serialize};

const MEAN_DECAY: f64 = 0.9;
const SQUARE_DECAY: f64 = 0.999;
const EPSILON: f64 = 1e-8;

/// Adam's running averages of the gradient and of its square.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Moments {
    means: Vec<f64>,
    squares: Vec<f64>,
    steps: u64,
}

impl Moments {
    pub(crate) fn new(parameters: usize) -> Self {
        Self { means: vec![0.0; parameters], squares: vec![0.0; parameters], steps: 0 }
    }

    /// Takes in a gradient, and gives the change of θ at this learning `rate`.
    pub(crate) fn change(&mut self, gradient: &[f64], rate: f64) -> Vec<f64> {
        self.steps += 1;
        // Both averages start at zero, and so hold only these shares of their weight yet.
        let [mean_share, square_share] =
            [MEAN_DECAY, SQUARE_DECAY].map(|decay| 1.0 - decay.powf(self.steps as f64));
        let averages = self.means.iter_mut().zip(&mut self.squares).zip(gradient);
        let change = averages.map(|((mean, square), derivative)| {
            *mean = MEAN_DECAY * *mean + (1.0 - MEAN_DECAY) * derivative;
            *square = SQUARE_DECAY * *square + (1.0 - SQUARE_DECAY) * derivative * derivative;
            -rate * (*mean / mean_share) / ((*square / square_share).sqrt() + EPSILON)
        });
        change.collect()
    }
}
