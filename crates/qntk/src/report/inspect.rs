use std::collections::BTreeMap;

use ntk_estimate::Status;

use super::summary::cells;
use super::{Column, Report, Sheet, Summary, facts};
use crate::warning::some_of;
use crate::wording::{confidence, count, percent, power_of_ten, rough, value};
use crate::{InspectReport, Mat, Method, WarningKind};

/// Of a deeper circuit, the summary shows evenly spaced layers.
const LAYERS_SHOWN: usize = 24;

impl Report for InspectReport {
    fn summary(&self) -> Summary {
        let mut summary = facts::begin(&self.header);
        let qubits = self.cones.iter().map(|cone| cone.qubits).max().unwrap_or(0);
        let parameters = self.cones.iter().map(|cone| cone.parameters).max().unwrap_or(0);
        let (qubits, parameters) = (count(qubits, "qubit"), count(parameters, "parameter"));
        summary.fact(
            "light cones",
            format!("up to {qubits} and {parameters}, over {}", count(self.terms, "term")),
        );
        summary.fact("variances", self.variances_by());
        summary.fact("alive", count(self.names_with(Status::Alive).len(), "parameter"));
        for (label, status) in [
            ("below resolution", Status::BelowResolution),
            ("stationary", Status::Stationary),
            ("dead", Status::Dead),
        ] {
            let names = self.names_with(status);
            if !names.is_empty() {
                summary.fact(
                    label,
                    format!("{}: {}", count(names.len(), "parameter"), some_of(&names)),
                );
            }
        }
        if self.warnings.iter().any(|warning| warning.kind() == WarningKind::BarrenPlateau) {
            summary.fact("gradients", "all tiny: the network is on a barren plateau");
        } else if self.is_off_plateau {
            summary.fact("gradients", "not all tiny: no barren plateau at this size");
        }
        add_shots(&mut summary, self);
        add_spectrum(&mut summary, self);
        add_sample_counts(&mut summary, self);

        let (layers, size) =
            (self.by_layer(), |log10: Option<f64>| log10.map_or("0".into(), power_of_ten));
        let stride = layers.len().div_ceil(LAYERS_SHOWN).max(1);
        let rows = layers.iter().step_by(stride).map(|layer| {
            cells![
                layer.number,
                layer.parameters,
                size(layer.log10_mean),
                size(layer.log10_largest),
                rough(layer.largest_error)
            ]
        });
        let header = cells!["layer", "parameters", "mean", "largest", "errors up to"];
        let columns = header.len() - usize::from(self.variance_method == Method::Exact);
        let table = [header].into_iter().chain(rows).map(|row| row[..columns].to_vec());
        let part = (stride > 1).then(|| format!("one layer in {stride}"));
        summary.excerpt(self.layers_title(), part, table);
        summary
    }

    fn sheet(&self) -> Sheet<'_> {
        let name = |status| serde_json::json!(status).as_str().unwrap_or_default().to_owned();
        let mut sheet = Sheet::default();
        sheet.add("parameter", Column::Text(self.parameter_names.clone()));
        sheet.add("layer", Column::Counts(self.layers.clone()));
        sheet.numbers("gradient_variance", &self.gradient_variance);
        sheet.numbers("gradient_variance_stderr", &self.gradient_variance_stderr);
        sheet.add("status", Column::Text(self.status.iter().map(name).collect()));
        sheet
    }

    fn array(&self) -> Mat<f64> {
        let columns = [&self.gradient_variance, &self.gradient_variance_stderr];
        Mat::from_fn(self.parameters, columns.len(), |i, j| columns[j][i])
    }
}

/// The mean square gradients of one layer.
pub(crate) struct Layer {
    pub(crate) number: usize,
    parameters: usize,
    /// The logarithms of their mean and of the largest, unless all are zero.
    pub(crate) log10_mean: Option<f64>,
    log10_largest: Option<f64>,
    largest_error: f64,
}

impl InspectReport {
    /// The method of the gradient variances, in words.
    pub(crate) fn variances_by(&self) -> String {
        crate::header::describe_method(self.variance_method, self.variance_samples, self.seed)
    }

    /// Whether every mean derivative is zero, so that the mean squares are the variances.
    pub(crate) fn is_centred(&self) -> bool {
        self.gradient_mean_square == self.gradient_variance
    }

    pub(crate) fn layers_title(&self) -> &'static str {
        if self.is_centred() {
            "Gradient variance by layer"
        } else {
            "Mean square gradient by layer"
        }
    }

    pub(crate) fn names_with(&self, wanted: Status) -> Vec<&str> {
        let named = self.parameter_names.iter().zip(&self.status);
        named.filter(|(_, status)| **status == wanted).map(|(name, _)| name.as_str()).collect()
    }

    pub(crate) fn by_layer(&self) -> Vec<Layer> {
        let mut layers = BTreeMap::<_, Vec<_>>::new();
        for (parameter, &layer) in self.layers.iter().enumerate() {
            layers.entry(layer).or_default().push(parameter);
        }
        let layer = |(number, members): (_, Vec<usize>)| {
            let logarithms =
                Vec::from_iter(members.iter().map(|&at| self.log10_gradient_mean_square[at]));
            let errors = members.iter().map(|&at| self.gradient_mean_square_stderr[at]);
            let largest_error = errors.fold(0.0, f64::max);
            let log10_largest = logarithms.iter().flatten().copied().reduce(f64::max);
            let log10_mean = crate::matrix::log10_of_mean(&logarithms);
            Layer { number, parameters: logarithms.len(), log10_mean, log10_largest, largest_error }
        };
        layers.into_iter().map(layer).collect()
    }
}

fn add_shots(summary: &mut Summary, report: &InspectReport) {
    let mut known =
        Vec::from_iter(report.shots.iter().flatten().map(|shots| shots.ceil().max(1.0)));
    known.sort_by(f64::total_cmp);
    let Some(&most) = known.last() else { return };
    let (median, most) = (rough(known[known.len() / 2]), rough(most));
    let rest = match report.status.contains(&Status::BelowResolution) {
        true => "; those below resolution are not counted, and may need far more",
        false => "",
    };
    summary
        .fact("shots, one derivative", format!("{median} at the median, and up to {most}{rest}"));
    let a_step = match report.shots_per_step {
        Some(shots) => {
            format!("{} for all parameters on {}", rough(shots), count(report.rows, "row"))
        }
        None => "unknown, as some derivatives have no count".into(),
    };
    summary.fact("shots, one step", a_step);
}

fn add_spectrum(summary: &mut Summary, report: &InspectReport) {
    match report.kernel_error {
        Some(0.0) => {}
        Some(error) => {
            summary.fact("kernel error", format!("{}% of its rms entry", rough(100.0 * error)))
        }
        None => summary.fact("kernel error", "unknown"),
    }
    summary.fact("rank", format!("{} of {}", report.rank, report.eigenvalues.len()));
    if let [largest, .., smallest] = report.eigenvalues[..report.rank]
        && largest > 0.0
    {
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
    if let Some((fluctuation, stderr)) = report.fluctuation.zip(report.fluctuation_stderr) {
        summary.fact(
            "fluctuation",
            format!(
                "one network's kernel differs from K by {} ± {}%, by state vectors",
                percent(fluctuation),
                rough(100.0 * stderr)
            ),
        );
    }
}

fn add_sample_counts(summary: &mut Summary, report: &InspectReport) {
    let counts = &report.sample_counts;
    let target = format!("{} with probability {}", counts.epsilon, confidence(counts.delta));
    for (label, samples, purpose) in [
        (
            "samples needed",
            counts.standard_error,
            format!("absolute standard errors of {}", counts.epsilon),
        ),
        ("samples, Theorem 3", counts.entry, format!("one entry within {target}")),
        ("samples, Theorem 5", counts.operator_norm, format!("the operator norm within {target}")),
    ] {
        if let Some(samples) = samples {
            summary.fact(label, format!("{} for {purpose}", rough(samples)));
        }
    }
}
