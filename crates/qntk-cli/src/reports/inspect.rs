use std::collections::BTreeMap;
use std::io::{self, Write};

use qntk::ntk_estimate::Status;
use qntk::{InspectReport, Mat, Warning};
use qntk_plot::{Chart, Figure, Series};
use serde::Serialize;

use super::{cells, percent, rough, value};
use crate::console::{count, list};
use crate::output::Report;
use crate::output::sheet::Sheet;
use crate::output::summary::Summary;

/// Of a deeper circuit, the summary shows evenly spaced layers.
const LAYERS_SHOWN: usize = 24;

impl Report for InspectReport {
    fn json(&self) -> &impl Serialize {
        self
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        summary.fact("method", super::method(self.method, self.samples, self.seed));
        summary.fact("model", super::model(self.class, self.qubits, self.parameters));
        let qubits = self.cones.iter().map(|cone| cone.qubits).max().unwrap_or(0);
        let parameters = self.cones.iter().map(|cone| cone.parameters).max().unwrap_or(0);
        let (qubits, parameters) = (count(qubits, "qubit"), count(parameters, "parameter"));
        summary.fact(
            "light cones",
            format!("up to {qubits} and {parameters}, over {}", count(self.terms, "term")),
        );
        summary.fact("alive", count(names(self, Status::Alive).len(), "parameter"));
        for (label, status) in
            [("below resolution", Status::BelowResolution), ("dead", Status::Dead)]
        {
            let names = names(self, status);
            if !names.is_empty() {
                summary
                    .fact(label, format!("{}: {}", count(names.len(), "parameter"), list(&names)));
            }
        }
        add_spectrum(&mut summary, self);
        add_sample_counts(&mut summary, self);

        let layers = by_layer(self);
        let rows = layers.iter().step_by(layers.len().div_ceil(LAYERS_SHOWN).max(1)).map(
            |(layer, variances)| {
                let largest = variances.iter().copied().fold(0.0, f64::max);
                cells![layer, variances.len(), value(mean(variances)), value(largest)]
            },
        );
        let header = cells!["layer", "parameters", "mean", "largest"];
        summary.table("Gradient variance by layer", [header].into_iter().chain(rows));
        summary
    }

    fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let name = |status| serde_json::json!(status).as_str().unwrap_or_default().to_owned();
        let mut sheet = Sheet::default();
        sheet.text("parameter", self.parameter_names.iter().cloned());
        sheet.text("layer", self.layers.iter().map(ToString::to_string));
        sheet.numbers("gradient_variance", self.gradient_variance.iter().copied());
        sheet.numbers("gradient_variance_stderr", self.gradient_variance_stderr.iter().copied());
        sheet.text("status", self.status.iter().map(name));
        sheet.write_csv(out)
    }

    fn array(&self) -> Mat<f64> {
        let columns = [&self.gradient_variance, &self.gradient_variance_stderr];
        Mat::from_fn(self.parameters, columns.len(), |i, j| columns[j][i])
    }

    fn figure(&self) -> Figure {
        let eigenvalues = super::numbered(self.eigenvalues.iter().copied().take(self.rank));
        let spectrum =
            Chart::new(format!("Spectrum of the kernel: rank {} of {}", self.rank, self.rows))
                .x_label("position, from the largest")
                .y_label("eigenvalue")
                .log_y()
                .series(Series::points("", eigenvalues));

        let alive = (0..self.parameters).filter(|&i| self.status[i] == Status::Alive);
        let points = alive.map(|i| (self.layers[i] as f64, self.gradient_variance[i]));
        let means =
            by_layer(self).into_iter().map(|(layer, variances)| (layer as f64, mean(&variances)));
        let gradients = Chart::new("Gradient variance by layer")
            .x_label("layer")
            .y_label("variance of ∂f/∂θ")
            .log_y()
            .series(Series::points("a live parameter", points))
            .series(Series::line("mean of the layer", means.filter(|&(_, mean)| mean > 0.0)));

        Figure::new().chart(spectrum).chart(gradients).footnote(format!(
            "{}. Not drawn: {} dead and {} below resolution. Method: {}.",
            super::model(self.class, self.qubits, self.parameters),
            names(self, Status::Dead).len(),
            names(self, Status::BelowResolution).len(),
            super::method(self.method, self.samples, self.seed)
        ))
    }
}

fn names(report: &InspectReport, wanted: Status) -> Vec<&String> {
    let named = report.parameter_names.iter().zip(&report.status);
    named.filter(|(_, status)| **status == wanted).map(|(name, _)| name).collect()
}

fn by_layer(report: &InspectReport) -> BTreeMap<usize, Vec<f64>> {
    let mut layers = BTreeMap::<_, Vec<_>>::new();
    for (&layer, &variance) in report.layers.iter().zip(&report.gradient_variance) {
        layers.entry(layer).or_default().push(variance);
    }
    layers
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn add_spectrum(summary: &mut Summary, report: &InspectReport) {
    summary.fact("rank", format!("{} of {}", report.rank, report.rows));
    if let [largest, .., smallest] = report.eigenvalues[..report.rank] {
        let condition =
            report.condition_number.map(|number| format!(", condition number {}", value(number)));
        let condition = condition.unwrap_or_default();
        summary.fact(
            "eigenvalues",
            format!("{} down to {}{condition}", value(largest), value(smallest)),
        );
    }
    if let Some(rate) = report.max_learning_rate {
        summary.fact("learning rate", format!("stable below {}", value(rate)));
    }
    if let Some(fluctuation) = report.fluctuation {
        summary.fact(
            "fluctuation",
            format!("one network's kernel differs from K by {}", percent(fluctuation)),
        );
    }
}

fn add_sample_counts(summary: &mut Summary, report: &InspectReport) {
    let counts = &report.sample_counts;
    let target = format!(
        "{} with probability {}",
        counts.epsilon,
        crate::console::Digits(1.0 - counts.delta, 12)
    );
    for (label, samples, purpose) in [
        ("samples needed", counts.standard_error, format!("standard errors of {}", counts.epsilon)),
        ("samples, Theorem 3", counts.entry, format!("one entry within {target}")),
        ("samples, Theorem 5", counts.operator_norm, format!("the operator norm within {target}")),
    ] {
        if let Some(samples) = samples {
            summary.fact(label, format!("{} for {purpose}", rough(samples)));
        }
    }
}
