use super::summary::{SHOWN, cells};
use super::{Column, Report, Sheet, Summary, facts};
use crate::wording::{count, list, rough, value};
use crate::{Labels, Mat, PredictReport, Regime, Warning};

impl Report for PredictReport {
    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn summary(&self) -> Summary {
        let rows = self.mean.nrows();
        let mut summary = Summary::default();
        summary.fact("method", facts::method(self.method, self.samples, self.seed));
        summary.fact("model", facts::model(self.class, self.qubits, self.parameters));
        self.add_training(&mut summary);
        if self.samples > 0 && rows > 0 {
            summary.fact("sampling", facts::errors("standard errors", self.stderr.norm_max()));
        }
        facts::add_guarantee(&mut summary, self.guarantee.as_ref());
        if let Some(bound) = &self.bound {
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
        if let Some(accuracy) = self.accuracy {
            summary.fact(
                "accuracy",
                format!("{accuracy:.4} ({} of {rows})", (accuracy * rows as f64).round()),
            );
        }
        if let Some(rmse) = self.rmse {
            summary.fact("rms error", format!("{} on {}", value(rmse), count(rows, "test row")));
        }
        self.add_regime(&mut summary);
        self.add_baselines(&mut summary);
        if rows > 0 {
            let table =
                [self.header()].into_iter().chain((0..rows.min(SHOWN)).map(|row| self.row(row)));
            let part = (rows > SHOWN).then(|| format!("first {SHOWN} of {rows}"));
            summary.excerpt("Predictions", part, table);
        }
        summary
    }

    fn sheet(&self) -> Sheet<'_> {
        let mut sheet = Sheet::default();
        if let Some(predicted) = &self.predicted {
            sheet.add("predicted", Column::Text(predicted.clone()));
        }
        for (quantity, matrix) in [("mean", &self.mean), ("stderr", &self.stderr)] {
            let alone = matrix.ncols() == 1 && self.classes.is_none();
            for (output, name) in self.names().iter().enumerate() {
                let name = if alone { quantity.into() } else { format!("{quantity}_{name}") };
                sheet.numbers(name, matrix.col_as_slice(output));
            }
        }
        sheet.numbers("variance", &self.variance);
        for (quantity, matrix) in
            [("variance", &self.output_variance), ("probability", &self.probabilities)]
        {
            let Some(matrix) = matrix else { continue };
            for (output, name) in self.names().iter().enumerate() {
                sheet.numbers(format!("{quantity}_{name}"), matrix.col_as_slice(output));
            }
        }
        sheet
    }

    fn array(&self) -> Mat<f64> {
        self.mean.clone()
    }
}

impl PredictReport {
    /// The name of each column of the mean.
    pub(crate) fn names(&self) -> &[String] {
        self.classes.as_ref().unwrap_or(&self.output_names)
    }

    fn add_training(&self, summary: &mut Summary) {
        let time = self.time.map_or("to convergence".into(), |time| {
            format!("for time {} at rate {}", value(time), value(self.learning_rate))
        });
        let rows = count(self.train_rows, "row");
        summary.fact("training", format!("{rows}, rank {}, {time}", self.rank));
        let choice = self
            .leave_one_out_error
            .map(|error| format!(", for the least leave-one-out error, {}", value(error)));
        summary.fact("ridge", format!("{}{}", value(self.ridge), choice.unwrap_or_default()));
        let error =
            self.training_loss_stderr.map(|error| format!(" ± {}, an estimate", rough(error)));
        summary.fact(
            "training loss",
            format!("{}{}", value(self.training_loss), error.unwrap_or_default()),
        );
        if let Some(classes) = &self.classes {
            summary.fact("classes", format!("{}: {}", classes.len(), list(classes)));
        }
    }

    fn add_regime(&self, summary: &mut Summary) {
        let meaning = match self.regime {
            Regime::Lazy => "real networks should follow this prediction",
            Regime::Doubtful => "real networks may not follow this prediction",
            Regime::Outside => "real networks are unlikely to follow this prediction",
        };
        summary.fact("regime", format!("{}: {meaning}", self.regime));
        let Some(check) = &self.check else { return };
        let (starts, steps) = (count(check.starts, "start"), count(check.steps, "step"));
        let mut real = format!(
            "{starts}, {steps} of {}, loss {}",
            check.optimizer,
            value(check.training_loss)
        );
        real.extend(check.accuracy.map(|accuracy| format!(", accuracy {accuracy:.4}")));
        real.extend(check.rmse.map(|rmse| format!(", rms error {}", value(rmse))));
        summary.fact("real training", real);
        let mut distance = format!("{} of the rms label", rough(check.distance));
        if let Some((gap, noise)) = check.gap.zip(check.gap_noise) {
            distance +=
                &format!("; {} ± {} without the chance of the starts", rough(gap), rough(noise));
        }
        summary.fact("distance", distance);
    }

    fn add_baselines(&self, summary: &mut Summary) {
        let Some(baselines) = &self.baselines else { return };
        let score = if self.classes.is_some() { "accuracy" } else { "rms error" };
        let or_dash =
            |number: Option<f64>| number.map_or("-".into(), |number| value(number).to_string());
        let rows = baselines.iter().map(|baseline| {
            let (ridge, error) = (rough(baseline.ridge), value(baseline.leave_one_out_error));
            cells![
                baseline.kernel,
                ridge,
                error,
                or_dash(baseline.label_alignment),
                or_dash(baseline.accuracy.or(baseline.rmse)),
                baseline.score_stderr.map_or("-".into(), |error| rough(error).to_string())
            ]
        });
        let header = cells!["kernel", "ridge", "leave-one-out", "alignment", score, "stderr"];
        summary.table("Baselines, each with its own best ridge", [header].into_iter().chain(rows));
    }

    fn header(&self) -> Vec<String> {
        let mut header = cells!["row"];
        match &self.classes {
            Some(_) => header.extend(cells!["predicted", "output"]),
            None => header.push(format!("mean of {}", self.output_names[0])),
        }
        header.extend(cells!["stderr", "network sd"]);
        header.extend(self.probabilities.is_some().then(|| "share of networks".into()));
        header.extend(self.test_labels.is_some().then(|| "label".into()));
        header
    }

    /// The winning class of a test row, or its first output.
    fn row(&self, row: usize) -> Vec<String> {
        let mut cells = cells![row];
        let output = self
            .predicted
            .as_ref()
            .and_then(|predicted| self.output_of(&predicted[row]))
            .unwrap_or(0);
        cells.extend(self.predicted.as_ref().map(|predicted| predicted[row].clone()));
        let (mean, stderr) = (self.mean[(row, output)], self.stderr[(row, output)]);
        let stderr = if stderr.is_finite() { rough(stderr).to_string() } else { "unknown".into() };
        cells.extend(cells![value(mean), stderr, rough(self.deviation(row, output))]);
        cells.extend(
            self.probabilities.iter().map(|shares| format!("{:.2}", shares[(row, output)])),
        );
        match &self.test_labels {
            Some(Labels::Classes(classes)) => cells.push(classes[row].clone()),
            Some(Labels::Values(values)) => cells.push(value(values[(row, 0)]).to_string()),
            _ => {}
        }
        cells
    }

    /// The standard deviation of one trained network.
    pub(crate) fn deviation(&self, row: usize, output: usize) -> f64 {
        self.output_variance.as_ref().map_or(self.variance[row], |each| each[(row, output)]).sqrt()
    }

    /// The column of the mean that belongs to a class.
    pub(crate) fn output_of(&self, name: &str) -> Option<usize> {
        self.names().iter().position(|class| class == name)
    }
}
