use std::io::{self, Write};

use qntk::{Labels, Mat, PredictReport, Warning};
use qntk_plot::{Chart, Figure, HeatMap, Series};
use serde::Serialize;

use super::{cells, largest, numbered, rough, value};
use crate::console::{count, list};
use crate::output::Report;
use crate::output::sheet::Sheet;
use crate::output::summary::{SHOWN, Summary};

/// The most outputs in a plot, which is the number of colours.
const OUTPUTS_DRAWN: usize = 8;
/// The most class names in a plot's footnote.
const CLASSES_NAMED: usize = 40;

/// Predictions, with what the test file adds to them.
pub(crate) struct Prediction {
    pub(crate) report: PredictReport,
    pub(crate) truth: Option<Labels>,
    /// The names of the label columns.
    pub(crate) outputs: Vec<String>,
}

impl Report for Prediction {
    fn json(&self) -> &impl Serialize {
        &self.report
    }

    fn warnings(&self) -> &[Warning] {
        &self.report.warnings
    }

    fn summary(&self) -> Summary {
        let (report, rows) = (&self.report, self.report.mean.nrows());
        let mut summary = Summary::default();
        summary.fact("method", super::method(report.method, report.samples, report.seed));
        summary.fact("model", super::model(report.class, report.qubits, report.parameters));
        self.add_training(&mut summary);
        if report.samples > 0 && rows > 0 {
            summary.fact(
                "sampling",
                format!("standard errors up to {}", rough(largest(report.stderr.as_ref()))),
            );
        }
        super::add_guarantee(&mut summary, report.guarantee.as_ref());
        if let Some(bound) = &report.bound {
            let basis = if bound.estimated_kernel {
                ", taking the sampled kernel for the true one"
            } else {
                ""
            };
            let samples = rough(bound.uniform_samples);
            summary.fact(
                "Theorem 4",
                format!("{samples} samples for all predictions within {}{basis}", bound.epsilon),
            );
        }
        if let Some(accuracy) = report.accuracy {
            summary.fact(
                "accuracy",
                format!("{accuracy:.4} ({} of {rows})", (accuracy * rows as f64).round()),
            );
        }
        if let Some(rmse) = report.rmse {
            summary.fact("rms error", format!("{} on {}", value(rmse), count(rows, "test row")));
        }
        self.add_baselines(&mut summary);
        if rows > 0 {
            let table =
                [self.header()].into_iter().chain((0..rows.min(SHOWN)).map(|row| self.row(row)));
            summary.table(super::first_rows("Predictions", rows), table);
        }
        summary
    }

    fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let report = &self.report;
        let mut sheet = Sheet::default();
        if let Some(predicted) = &report.predicted {
            sheet.text("predicted", predicted.iter().cloned());
        }
        for (quantity, matrix) in [("mean", &report.mean), ("stderr", &report.stderr)] {
            for (name, column) in self.names().iter().zip(matrix.col_iter()) {
                let alone = matrix.ncols() == 1 && report.classes.is_none();
                let name = if alone { quantity.into() } else { format!("{quantity}_{name}") };
                sheet.numbers(name, column.iter().copied());
            }
        }
        sheet.numbers("variance", report.variance.iter().copied());
        sheet.write_csv(out)
    }

    fn array(&self) -> Mat<f64> {
        self.report.mean.clone()
    }

    fn figure(&self) -> Figure {
        let report = &self.report;
        let losses = report.loss.time.iter().copied().zip(report.loss.loss.iter().copied());
        let loss = Chart::new("Expected training loss")
            .x_label("time")
            .y_label("loss")
            .log_x()
            .include_y(0.0);
        let figure = Figure::new().chart(loss.series(Series::line("", losses)));
        let method = super::method(report.method, report.samples, report.seed);
        let (figure, note) = match &report.classes {
            _ if report.mean.nrows() == 0 => (figure, String::new()),
            None => (
                figure.chart(self.values_chart()),
                "Bars are one standard deviation of the trained network. ".into(),
            ),
            Some(classes) => {
                let more = if classes.len() > CLASSES_NAMED { ", …" } else { "" };
                let names = classes[..classes.len().min(CLASSES_NAMED)].join(", ");
                (self.add_class_panels(figure), format!("Classes, from 0: {names}{more}. "))
            }
        };
        figure.footnote(format!("{note}Ridge {}. Method: {method}.", value(report.ridge)))
    }
}

impl Prediction {
    /// The name of each column of the mean.
    fn names(&self) -> &[String] {
        self.report.classes.as_ref().unwrap_or(&self.outputs)
    }

    fn add_training(&self, summary: &mut Summary) {
        let report = &self.report;
        let time = report.time.map_or("to convergence".into(), |time| {
            format!("for time {} at rate {}", value(time), value(report.learning_rate))
        });
        let rows = count(report.train_rows, "row");
        summary.fact("training", format!("{rows}, rank {}, {time}", report.rank));
        let choice = report
            .leave_one_out_error
            .map(|error| format!(", for the least leave-one-out error, {}", value(error)));
        summary.fact("ridge", format!("{}{}", value(report.ridge), choice.unwrap_or_default()));
        summary.fact("training loss", value(report.training_loss));
        if let Some(classes) = &report.classes {
            summary.fact("classes", format!("{}: {}", classes.len(), list(classes)));
        }
    }

    fn add_baselines(&self, summary: &mut Summary) {
        let Some(baselines) = &self.report.baselines else { return };
        let score = if self.report.classes.is_some() { "accuracy" } else { "rms error" };
        let or_dash =
            |number: Option<f64>| number.map_or("-".into(), |number| value(number).to_string());
        let rows = baselines.iter().map(|baseline| {
            let (ridge, error) = (rough(baseline.ridge), value(baseline.leave_one_out_error));
            cells![
                baseline.kernel,
                ridge,
                error,
                or_dash(baseline.label_alignment),
                or_dash(baseline.accuracy.or(baseline.rmse))
            ]
        });
        let header = cells!["kernel", "ridge", "leave-one-out", "alignment", score];
        summary.table("Baselines, each with its own best ridge", [header].into_iter().chain(rows));
    }

    fn header(&self) -> Vec<String> {
        let mut header = cells!["row"];
        match &self.report.classes {
            Some(_) => header.extend(cells!["predicted", "output"]),
            None => header.push(format!("mean of {}", self.outputs[0])),
        }
        header.extend(cells!["stderr", "network sd"]);
        header.extend(self.truth.is_some().then(|| "label".into()));
        header
    }

    /// The winning class of a test row, or its first output.
    fn row(&self, row: usize) -> Vec<String> {
        let (report, mut cells) = (&self.report, cells![row]);
        let output = report
            .predicted
            .as_ref()
            .and_then(|predicted| self.class(&predicted[row]))
            .unwrap_or(0);
        cells.extend(report.predicted.as_ref().map(|predicted| predicted[row].clone()));
        let (mean, stderr) = (report.mean[(row, output)], report.stderr[(row, output)]);
        cells.extend(cells![value(mean), rough(stderr), rough(report.variance[row].sqrt())]);
        match &self.truth {
            Some(Labels::Classes(classes)) => cells.push(classes[row].clone()),
            Some(Labels::Values(values)) => cells.push(value(values[(row, 0)]).to_string()),
            _ => {}
        }
        cells
    }

    fn class(&self, name: &str) -> Option<usize> {
        self.names().iter().position(|class| class == name)
    }

    /// Predictions against the labels, or against the row if there are none.
    fn values_chart(&self) -> Chart {
        let (mean, variance) = (&self.report.mean, &self.report.variance);
        let mut chart = Chart::new("Predictions").x_label("test row").y_label("prediction");
        for (output, name) in self.outputs.iter().enumerate().take(OUTPUTS_DRAWN) {
            let means = mean.col(output).iter().copied();
            let series = match &self.truth {
                Some(Labels::Values(truth)) => {
                    Series::points(name, truth.col(output).iter().copied().zip(means))
                }
                _ => Series::points(name, numbered(means)),
            };
            chart = chart.series(series.errors(variance.iter().map(|variance| variance.sqrt())));
        }
        if let Some(Labels::Values(truth)) = &self.truth {
            let ends = [truth.as_ref().min(), truth.as_ref().max()]
                .into_iter()
                .flatten()
                .map(|end| (end, end));
            chart = chart.x_label("label").series(Series::dashed("prediction = label", ends));
        }
        chart
    }

    fn add_class_panels(&self, figure: Figure) -> Figure {
        let (mean, classes) = (&self.report.mean, self.names().len());
        let (Some(Labels::Classes(truth)), Some(predicted)) = (&self.truth, &self.report.predicted)
        else {
            let outputs = HeatMap::new("Outputs", mean.nrows(), classes, |i, j| mean[(i, j)]);
            return figure.heat_map(outputs.x_label("class").y_label("test row"));
        };
        let mut confusion = Mat::<f64>::zeros(classes, classes);
        for pair in truth
            .iter()
            .zip(predicted)
            .filter_map(|(truth, guess)| self.class(truth).zip(self.class(guess)))
        {
            confusion[pair] += 1.0;
        }
        let confusion =
            HeatMap::new("Test rows by class", classes, classes, |i, j| confusion[(i, j)]);

        let winning = Vec::from_iter(mean.row_iter().map(|row| row.max().unwrap_or(0.0)));
        let order = super::descending(&winning);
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
