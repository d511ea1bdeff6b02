use std::f64::consts::LN_10;

use ntk_estimate::Status;
use qntk_plot::{Chart, Figure, Series};

use super::{Plot, numbered};
use crate::{Describe, InspectReport};

/// The share of the gap between two layers over which the parameters of one are spread.
const LAYER_WIDTH: f64 = 0.6;

impl Plot for InspectReport {
    fn figure(&self) -> Figure {
        let eigenvalues = numbered(self.eigenvalues.iter().copied().take(self.rank));
        let spectrum = Chart::new(format!(
            "Spectrum of the kernel: rank {} of {}",
            self.rank,
            self.eigenvalues.len()
        ))
        .x_label("position, from the largest")
        .y_label("eigenvalue")
        .log_y()
        .series(Series::points("", eigenvalues));

        let alive = (0..self.parameters).filter(|&i| self.status[i] == Status::Alive);
        // What a double cannot hold is drawn as its logarithm.
        let underflows = alive.clone().any(|i| self.gradient_mean_square[i] < f64::MIN_POSITIVE);
        let point = |layer: usize, log10: Option<f64>| {
            log10.map(|log10| (layer as f64, if underflows { log10 } else { 10f64.powf(log10) }))
        };
        // The parameters of a layer stand side by side, so that their bars do not hide each other.
        let mut by_layer = Vec::from_iter(alive);
        by_layer.sort_by_key(|&i| self.layers[i]);
        let (mut points, mut errors) = (Vec::new(), Vec::new());
        for layer in by_layer.chunk_by(|&a, &b| self.layers[a] == self.layers[b]) {
            for (place, &i) in layer.iter().enumerate() {
                let Some((x, y)) = point(self.layers[i], self.log10_gradient_mean_square[i]) else {
                    continue;
                };
                points
                    .push((x + LAYER_WIDTH * ((place as f64 + 0.5) / layer.len() as f64 - 0.5), y));
                let error = self.gradient_mean_square_stderr[i];
                errors.push(if underflows {
                    error / self.gradient_mean_square[i] / LN_10
                } else {
                    error
                });
            }
        }
        let bars = if errors.iter().any(|&error| error > 0.0) {
            " Bars are one standard error."
        } else {
            ""
        };
        let means =
            self.by_layer().into_iter().filter_map(|layer| point(layer.number, layer.log10_mean));
        let gradients = Chart::new(self.layers_title()).x_label("layer").whole_x();
        let size = if self.is_centred() { "variance" } else { "mean square" };
        let gradients = match underflows {
            true => gradients.y_label(format!("log₁₀ of the {size} of ∂f/∂θ")),
            false => gradients.y_label(format!("{size} of ∂f/∂θ")).log_y(),
        };
        let gradients = gradients
            .series(Series::points("a live parameter", points).errors(errors))
            .series(Series::line("mean of the layer", means));

        let stationary = match self.names_with(Status::Stationary).len() {
            0 => String::new(),
            count => format!("{count} stationary, "),
        };
        Figure::new().chart(spectrum).chart(gradients).footnote(format!(
            "{}.{bars} Not drawn: {stationary}{} dead and {} below resolution. Kernel: {}. Variances: {}.",
            self.header.describe_model(),
            self.names_with(Status::Dead).len(),
            self.names_with(Status::BelowResolution).len(),
            self.header.describe_method(),
            self.variances_by()
        ))
    }
}
