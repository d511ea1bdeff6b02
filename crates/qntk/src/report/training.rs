use super::summary::{SHOWN, cells};
use super::{Report, Sheet, Summary, facts};
use crate::wording::{count, list, value};
use crate::{Mat, TrainReport};

impl Report for TrainReport {
    fn summary(&self) -> Summary {
        let (rows, starts) = (self.mean.nrows(), self.theta.nrows());
        let mut summary = Summary::default();
        let (qubits, parameters) =
            (count(self.qubits, "qubit"), count(self.parameters, "parameter"));
        summary.fact("model", format!("{qubits}, {parameters}"));
        if self.networks > 1 {
            let kind = if self.classes.is_some() { "class" } else { "output" };
            let names = list(self.names());
            summary.fact("networks", format!("{}, one for each {kind}: {names}", self.networks));
        }
        let shape = self.shape;
        if shape.outputs > 1 {
            summary.fact("outputs", format!("{}: {}", shape.outputs, list(self.names())));
        }
        if shape.parameters() > shape.circuit {
            let (circuit, weights, biases) = (shape.circuit, shape.weights, shape.biases);
            let order =
                format!("{circuit} in the circuit, {weights} in the readout, {biases} of bias");
            summary.fact("parameters", order);
        }
        let rate =
            self.learning_rate.map_or(String::new(), |rate| format!(" at rate {}", value(rate)));
        let (train_rows, steps) = (count(self.train_rows, "row"), count(self.steps, "step"));
        summary.fact(
            "training",
            format!("{train_rows}, {} loss, {steps} of {}{rate}", self.objective, self.optimizer),
        );
        let best = if starts > 1 {
            format!("; number {} is the best", self.best_start)
        } else {
            String::new()
        };
        summary.fact("starts", format!("{starts}, seed {}{best}", self.seed));
        summary.fact("ridge", value(self.ridge));
        summary.fact(
            "simulator",
            facts::simulation(self.simulator, self.words, self.simulation_error),
        );

        let forecast = self.forecast.as_ref();
        let beside = |predicted: Option<f64>| {
            predicted.map_or(String::new(), |number| format!("; predicted {}", value(number)))
        };
        let (first, last) = (value(self.loss.loss[0]), value(self.training_loss));
        let predicted = beside(forecast.map(|forecast| forecast.training_loss));
        summary.fact("training loss", format!("{last}, from {first}{predicted}"));
        if let Some(accuracy) = self.accuracy {
            let right = (accuracy * rows as f64).round();
            let predicted = beside(forecast.and_then(|forecast| forecast.accuracy));
            summary.fact("accuracy", format!("{accuracy:.4} ({right} of {rows}){predicted}"));
        }
        if let Some(rmse) = self.rmse {
            let predicted = beside(forecast.and_then(|forecast| forecast.rmse));
            summary.fact(
                "rms error",
                format!("{} on {}{predicted}", value(rmse), count(rows, "test row")),
            );
        }
        self.add_parameters(&mut summary);
        summary
    }

    /// A row for each parameter, and a column for each network of each start.
    fn sheet(&self) -> Sheet<'_> {
        let mut sheet = Sheet::default();
        for start in 0..self.theta.nrows() {
            for network in 0..self.networks {
                sheet.numbers(self.column_name(start, network), self.network(start, network));
            }
        }
        sheet
    }

    fn array(&self) -> Mat<f64> {
        self.theta.clone()
    }
}

impl TrainReport {
    /// `theta`, with the output's name and the start's number where there are several.
    fn column_name(&self, start: usize, network: usize) -> String {
        let mut name = "theta".to_owned();
        if self.networks > 1 {
            name += &format!("_{}", self.names()[network]);
        }
        if self.theta.nrows() > 1 {
            name += &format!("_start_{start}");
        }
        name
    }

    fn add_parameters(&self, summary: &mut Summary) {
        let header = cells!["parameter", self.column_name(self.best_start, 0)];
        let theta = self.network(self.best_start, 0);
        let shown = self.parameter_names.len().min(SHOWN);
        let named = self.parameter_names[..shown].iter().zip(theta.iter());
        let rows = named.map(|(name, angle)| cells![name, value(*angle)]);
        let total = self.theta.nrows() * self.theta.ncols();
        let part = (total > shown).then(|| format!("{shown} of {total}"));
        summary.excerpt("Trained parameters", part, [header].into_iter().chain(rows));
    }
}
