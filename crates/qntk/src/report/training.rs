use super::weights::Trained;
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
        let batches = self.batch.map_or(String::new(), |batch| format!(" in batches of {batch}"));
        let steps = facts::steps(self.steps, self.optimizer, self.learning_rate);
        let train_rows = count(self.train_rows, "row");
        summary
            .fact("training", format!("{train_rows}{batches}, {} loss, {steps}", self.objective));
        summary.fact("starts", self.trained().describe_starts(self.seed));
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
        if let Some(validation) = &self.validation {
            let (loss, step) =
                (validation.losses[self.best_start], validation.best_steps[self.best_start]);
            let rows = count(validation.rows, "row");
            summary.fact(
                "validation",
                format!(
                    "loss {} on {rows}, least at step {step}, whose weights are kept",
                    value(loss)
                ),
            );
        }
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
        if let Some(scores) =
            self.accuracies.as_ref().or(self.rmses.as_ref()).filter(|_| starts > 1)
        {
            summary.fact("each start", facts::spread(scores));
        }
        self.trained().add_to(&mut summary);
        summary
    }

    fn sheet(&self) -> Sheet<'_> {
        self.trained().sheet()
    }

    fn array(&self) -> Mat<f64> {
        self.theta.clone()
    }
}

impl TrainReport {
    fn trained(&self) -> Trained<'_> {
        let networks = if self.networks > 1 { self.names() } else { &[] };
        Trained {
            theta: &self.theta,
            best_start: self.best_start,
            names: &self.weight_names,
            networks,
        }
    }
}
