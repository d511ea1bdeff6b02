use super::weights::Trained;
use super::{Report, Sheet, Summary, facts};
use crate::wording::{count, precise, value};
use crate::{Mat, MinimizeReport};

impl Report for MinimizeReport {
    fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        summary.fact(
            "model",
            format!("{}, {}", count(self.qubits, "qubit"), count(self.parameters, "parameter")),
        );
        summary.fact("descent", facts::steps(self.steps, self.optimizer, self.learning_rate));
        summary.fact("starts", self.trained().describe_starts(self.seed));
        summary.fact(
            "simulator",
            facts::simulation(self.simulator, self.words, self.simulation_error),
        );
        summary
            .fact("energy", format!("{}, from {}", precise(self.energy), value(self.loss.loss[0])));
        if self.energies.len() > 1 {
            summary.fact("each start", facts::spread(&self.energies));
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

impl MinimizeReport {
    fn trained(&self) -> Trained<'_> {
        Trained {
            theta: &self.theta,
            best_start: self.best_start,
            names: &self.weight_names,
            networks: &[],
        }
    }
}
