use super::summary::{SHOWN, cells};
use super::{Column, Report, Sheet, Summary, facts};
use crate::wording::{count, rough, value};
use crate::{AuditReport, Mat, Regime};

impl Report for AuditReport {
    fn summary(&self) -> Summary {
        let rows = self.alignment.len();
        let mut summary = Summary::default();
        if let Some(header) = self.header {
            summary.fact(
                "method",
                crate::header::describe_method(header.method, header.samples, None),
            );
        }
        let time = self.time.map(|time| format!(", for time {}", value(time))).unwrap_or_default();
        summary
            .fact("training", format!("{}, ridge {}{time}", count(rows, "row"), value(self.ridge)));
        let question =
            self.threshold.map(|threshold| format!("is the label above {}?", value(threshold)));
        summary.fact("question", question.as_deref().unwrap_or("which class is it?"));
        for (label, accuracy, meaning) in [
            ("attack accuracy", self.attack_accuracy, "from a training row's visible columns"),
            ("baseline", self.baseline_accuracy, "the same, had the model not seen that row"),
            ("chance", self.chance_accuracy, "always the commonest answer"),
            ("leave-one-out", self.leave_one_out_accuracy, "from a whole row that it has not seen"),
        ] {
            summary.fact(label, format!("{accuracy:.4}  {meaning}"));
        }
        summary.fact("mean alignment", value(self.mean_alignment));
        let noise = self.alignment_stderr.iter().copied().fold(0.0, f64::max);
        if noise > 0.0 {
            summary.fact("sampling", facts::errors("standard errors of alignments", noise));
        }
        summary.fact(
            "exposed",
            format!("{} that only training gives away", count(self.exposed.len(), "row")),
        );

        self.add_real_networks(&mut summary);

        let sizes = Vec::from_iter(self.stability.iter().map(|stability| stability.abs()));
        let exposed = self.is_exposed();
        let row = |row: usize| {
            cells![row, value(self.stability[row]), value(self.alignment[row]), exposed[row]]
        };
        let table = facts::descending(&sizes).into_iter().take(SHOWN).map(row);
        let header = cells!["row", "stability", "alignment", "exposed"];
        summary.table("Most memorised rows", [header].into_iter().chain(table));
        summary
    }

    fn sheet(&self) -> Sheet<'_> {
        let mut sheet = Sheet::default();
        sheet.numbers("alignment", &self.alignment);
        sheet.numbers("stability", &self.stability);
        sheet.numbers("alignment_stderr", &self.alignment_stderr);
        sheet.numbers("stability_stderr", &self.stability_stderr);
        sheet.add("exposed", Column::Truths(self.is_exposed()));
        sheet
    }

    fn array(&self) -> Mat<f64> {
        let columns = [&self.alignment, &self.stability];
        Mat::from_fn(self.alignment.len(), columns.len(), |i, j| columns[j][i])
    }
}

impl AuditReport {
    fn add_real_networks(&self, summary: &mut Summary) {
        if self.regime != Regime::Unknown {
            summary.fact("regime", self.regime.describe());
        }
        if let Some(unchecked) = &self.unchecked {
            summary.fact("real training", format!("none: {unchecked}"));
        }
        let Some(real) = &self.check else { return };
        let (starts, steps) =
            (count(real.starts, "start"), facts::steps(real.steps, real.optimizer, None));
        summary.fact(
            "real training",
            format!("{starts}, {steps}, each on three quarters of the rows"),
        );
        summary.fact(
            "simulator",
            facts::simulation(real.simulator, real.words, real.simulation_error),
        );
        summary.fact(
            "real attack",
            format!("{:.4}  on the rows that a network was trained on", real.attack_accuracy),
        );
        summary.fact(
            "real baseline",
            format!("{:.4}  on the rows that were held out", real.baseline_accuracy),
        );
        let error = real.leak_stderr.map_or("unknown".into(), |error| rough(error).to_string());
        summary.fact("real leak", format!("{:.4} ± {error}", real.leak));
    }

    /// For each training row, whether it is exposed.
    pub(crate) fn is_exposed(&self) -> Vec<bool> {
        let mut exposed = vec![false; self.alignment.len()];
        self.exposed.iter().for_each(|&row| exposed[row] = true);
        exposed
    }
}
