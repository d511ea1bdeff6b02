use qntk_plot::{Chart, Figure, Series};

use super::Plot;
use crate::report::facts;
use crate::wording::{count, precise, value};
use crate::{LossCurve, MinimizeReport, Optimizer, TrainReport};

/// A longer curve is thinned to about this many points.
const POINTS_DRAWN: usize = 2000;

impl Plot for TrainReport {
    fn figure(&self) -> Figure {
        let mut chart = Chart::new("Training loss").x_label("step").y_label("loss").include_y(0.0);
        chart = chart.series(Series::line("real", points(&self.loss)));
        if let Some(validation) = &self.validation {
            let scale = self.train_rows as f64 / validation.rows as f64;
            let scaled = points(&validation.loss).map(|(step, loss)| (step, scale * loss));
            chart = chart.series(Series::line("validation, scaled to as many rows", scaled));
        }
        if let Some(forecast) = &self.forecast {
            let end = (self.steps as f64, forecast.training_loss);
            chart = chart.series(match self.optimizer {
                Optimizer::Gd => Series::dashed("predicted", points(&forecast.loss).chain([end])),
                _ => Series::dashed("predicted at convergence", [(0.0, end.1), end]),
            });
        }
        let rate =
            self.learning_rate.map_or(String::new(), |rate| format!(" at rate {}", value(rate)));
        let (starts, ridge) = (count(self.theta.nrows(), "start"), value(self.ridge));
        let (loss, optimizer) = (self.objective, self.optimizer);
        let note = format!(
            "The {loss} loss, averaged over {starts}, by {optimizer}{rate}. Ridge {ridge}."
        );
        Figure::new().chart(chart).footnote(note)
    }
}

impl Plot for MinimizeReport {
    fn figure(&self) -> Figure {
        let chart = Chart::new("Energy").x_label("step").y_label("energy");
        Figure::new().chart(chart.series(Series::line("", points(&self.loss)))).footnote(format!(
            "The best of {} ends at {}, after {}.",
            count(self.energies.len(), "start"),
            precise(self.energy),
            facts::steps(self.steps, self.optimizer, self.learning_rate)
        ))
    }
}

fn points(curve: &LossCurve) -> impl Iterator<Item = (f64, f64)> {
    // An odd stride, so that a loss that alternates between two values still shows both.
    let stride = (curve.time.len() / POINTS_DRAWN) | 1;
    curve.time.iter().copied().zip(curve.loss.iter().copied()).step_by(stride)
}
