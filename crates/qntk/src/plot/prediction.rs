use qntk_plot::{Chart, Figure, HeatMap, Series};

use super::{Plot, numbered};
use crate::report::facts;
use crate::wording::value;
use crate::{Describe, Labels, Mat, MeanReport, PredictReport, Spelling};

/// The most outputs in a plot, which is the number of colours.
const OUTPUTS_DRAWN: usize = 8;
/// The most class names in a plot's footnote.
const CLASSES_NAMED: usize = 40;

impl<H: Describe> Plot for PredictReport<H> {
    fn figure(&self) -> Figure {
        let losses = self.loss.time.iter().copied().zip(self.loss.loss.iter().copied());
        let loss = Chart::new("Expected training loss")
            .x_label("time")
            .y_label("loss")
            .log_x()
            .include_y(0.0);
        let (first, later) = match self.scores_chart() {
            chart if self.disagrees() => (chart, None),
            chart => (None, chart),
        };
        let charts = first.into_iter().chain([loss.series(Series::line("", losses))]);
        let figure = charts.fold(Figure::new(), Figure::chart);
        let mean = MeanReport::from(self);
        let (figure, note) =
            mean.add_panels(figure, Some(&|row, output| self.deviation(row, output)));
        let (figure, note) = match self.baselines_chart() {
            Some(chart) => (
                figure.chart(chart),
                note + "A baseline's bar is one standard error over the test rows. ",
            ),
            None => (figure, note),
        };
        let real = match (self.real_score(), &self.unchecked) {
            (Some(score), _) => format!("The {} of real networks is {score}. ", self.score_name()),
            (None, Some(unchecked)) => {
                format!(
                    "No real network was trained: {}. ",
                    Spelling::Flags.apply(&unchecked.message)
                )
            }
            (None, None) => String::new(),
        };
        later.into_iter().fold(figure, Figure::chart).footnote(real + &note + &mean.footnote())
    }
}

impl<H: Describe> Plot for MeanReport<H> {
    fn figure(&self) -> Figure {
        let (figure, note) = self.add_panels(Figure::new(), None);
        figure.footnote(note + &self.footnote())
    }
}

impl<H: Describe> PredictReport<H> {
    fn score_name(&self) -> &'static str {
        if self.classes.is_some() { "test accuracy" } else { "rms test error" }
    }

    fn scores_chart(&self) -> Option<Chart> {
        let (real, predicted) = self.check.as_ref()?.scores().zip(self.accuracy.or(self.rmse))?;
        let ends = [0.0, (real.len() - 1).max(1) as f64].map(|start| (start, predicted));
        let chart = Chart::new("Real networks beside the prediction").x_label("start");
        let chart = chart.y_label(self.score_name()).include_y(0.0);
        let real = Series::points("a real network", numbered(real.iter().copied()));
        Some(chart.series(real).series(Series::dashed("predicted", ends)))
    }

    fn baselines_chart(&self) -> Option<Chart> {
        let baselines = self.baselines.as_ref()?;
        let scores: Option<Vec<_>> =
            baselines.iter().map(|each| each.accuracy.or(each.rmse)).collect();
        let errors = baselines.iter().map(|each| each.score_stderr.unwrap_or(f64::NAN));
        let chart = Chart::new("Baselines, each with its best ridge")
            .x_label("kernel")
            .x_names(baselines.iter().map(|each| each.kernel))
            .y_label(self.score_name());
        Some(chart.series(Series::points("", numbered(scores?)).errors(errors)))
    }
}

/// The standard deviation of one trained network, for a row and an output.
type Deviation<'a> = &'a dyn Fn(usize, usize) -> f64;

impl<H: Describe> MeanReport<H> {
    fn footnote(&self) -> String {
        let method = self.header.describe_method();
        format!("Ridge {}. Method: {method}.", value(self.ridge))
    }

    /// The figure with the predictions, and what its footnote says of them.
    fn add_panels(&self, figure: Figure, deviation: Option<Deviation<'_>>) -> (Figure, String) {
        match &self.classes {
            _ if self.mean.nrows() == 0 => (figure, String::new()),
            None => {
                let note = deviation
                    .map_or("", |_| "Bars are one standard deviation of the trained network. ");
                (figure.chart(self.values_chart(deviation)), note.into())
            }
            Some(classes) if classes.len() > HeatMap::MOST_NAMED => {
                let more = if classes.len() > CLASSES_NAMED { ", …" } else { "" };
                let names = classes[..classes.len().min(CLASSES_NAMED)].join(", ");
                (self.add_class_panels(figure), format!("Classes, from 0: {names}{more}. "))
            }
            Some(_) => (self.add_class_panels(figure), String::new()),
        }
    }

    /// Predictions against the labels, or against the row if there are none.
    fn values_chart(&self, deviation: Option<Deviation<'_>>) -> Chart {
        let mean = &self.mean;
        let mut chart = Chart::new("Predictions").x_label("test row").y_label("prediction");
        for (output, name) in self.output_names.iter().enumerate().take(OUTPUTS_DRAWN) {
            let means = mean.col(output).iter().copied();
            let series = match &self.test_labels {
                Some(Labels::Values(truth)) => {
                    Series::points(name, truth.col(output).iter().copied().zip(means))
                }
                _ => Series::points(name, numbered(means)),
            };
            chart = chart.series(match deviation {
                Some(deviation) => {
                    series.errors((0..mean.nrows()).map(|row| deviation(row, output)))
                }
                None => series,
            });
        }
        if let Some(Labels::Values(truth)) = &self.test_labels {
            let ends = [truth.as_ref().min(), truth.as_ref().max()]
                .into_iter()
                .flatten()
                .map(|end| (end, end));
            chart = chart.x_label("label").series(Series::dashed("prediction = label", ends));
        }
        chart
    }

    fn add_class_panels(&self, figure: Figure) -> Figure {
        let (mean, classes) = (&self.mean, self.names().len());
        let (Some(Labels::Classes(truth)), Some(predicted)) = (&self.test_labels, &self.predicted)
        else {
            let outputs = HeatMap::new("Outputs", mean.nrows(), classes, |i, j| mean[(i, j)]);
            return figure
                .heat_map(outputs.column_names(self.names()).x_label("class").y_label("test row"));
        };
        let mut confusion = Mat::<f64>::zeros(classes, classes);
        let outputs =
            |(truth, guess): (&String, &String)| self.output_of(truth).zip(self.output_of(guess));
        for pair in truth.iter().zip(predicted).filter_map(outputs) {
            confusion[pair] += 1.0;
        }
        let confusion =
            HeatMap::new("Test rows by class", classes, classes, |i, j| confusion[(i, j)])
                .row_names(self.names())
                .column_names(self.names())
                .with_counts();

        let winning = Vec::from_iter(mean.row_iter().map(|row| row.max().unwrap_or(0.0)));
        let order = facts::descending(&winning);
        let dots = |right: bool| {
            let ranked = numbered(order.iter().map(|&row| winning[row])).zip(&order);
            Vec::from_iter(
                ranked
                    .filter(|&(_, &row)| (truth[row] == predicted[row]) == right)
                    .map(|(dot, _)| dot),
            )
        };
        let outputs = Chart::new("Predictions")
            .x_label("test rows, from the largest output")
            .y_label("output of the predicted class")
            .series(Series::points("right", dots(true)))
            .series(Series::points("wrong", dots(false)));
        figure.chart(outputs).heat_map(confusion.x_label("predicted").y_label("label"))
    }
}
