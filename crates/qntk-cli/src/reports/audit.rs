use std::io::{self, Write};

use qntk::{AuditReport, Mat, Warning};
use qntk_plot::{Chart, Figure, Series};
use serde::Serialize;

use super::{cells, descending, numbered, rough, value};
use crate::console::count;
use crate::output::Report;
use crate::output::sheet::Sheet;
use crate::output::summary::{SHOWN, Summary};

impl Report for AuditReport {
    fn json(&self) -> &impl Serialize {
        self
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn summary(&self) -> Summary {
        let rows = self.alignment.len();
        let mut summary = Summary::default();
        if let Some(method) = self.method {
            summary.fact("method", super::method(method, self.samples.unwrap_or(0), None));
        }
        summary.fact("training", format!("{}, ridge {}", count(rows, "row"), value(self.ridge)));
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
            summary
                .fact("sampling", format!("standard errors of alignments up to {}", rough(noise)));
        }
        summary.fact(
            "exposed",
            format!("{} that only training gives away", count(self.exposed.len(), "row")),
        );

        let sizes = Vec::from_iter(self.stability.iter().map(|stability| stability.abs()));
        let exposed = exposed(self);
        let row = |row: usize| {
            cells![row, value(self.stability[row]), value(self.alignment[row]), exposed[row]]
        };
        let table = descending(&sizes).into_iter().take(SHOWN).map(row);
        let header = cells!["row", "stability", "alignment", "exposed"];
        summary.table("Most memorised rows", [header].into_iter().chain(table));
        summary
    }

    fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut sheet = Sheet::default();
        sheet.numbers("alignment", self.alignment.iter().copied());
        sheet.numbers("stability", self.stability.iter().copied());
        sheet.numbers("alignment_stderr", self.alignment_stderr.iter().copied());
        sheet.numbers("stability_stderr", self.stability_stderr.iter().copied());
        sheet.text("exposed", exposed(self).iter().map(ToString::to_string));
        sheet.write_csv(out)
    }

    fn array(&self) -> Mat<f64> {
        let columns = [&self.alignment, &self.stability];
        Mat::from_fn(self.alignment.len(), columns.len(), |i, j| columns[j][i])
    }

    fn figure(&self) -> Figure {
        let sorted = descending(&self.alignment).into_iter().map(|row| self.alignment[row]);
        let mean = [0.0, self.alignment.len() as f64 - 1.0].map(|x| (x, self.mean_alignment));
        let alignment = Chart::new("What the visible columns keep of a row")
            .x_label("training rows, from the best aligned")
            .y_label("alignment of the query with its row")
            .include_y(0.0)
            .series(Series::points("a training row", numbered(sorted)))
            .series(Series::dashed("mean", mean));
        let exposed = exposed(self);
        let dots = |wanted| {
            let rows = (0..exposed.len()).filter(|&row| exposed[row] == wanted);
            Vec::from_iter(rows.map(|row| (self.stability[row], self.alignment[row])))
        };
        let exposure = Chart::new("Memorisation and exposure")
            .x_label("stability: the error on a row left out")
            .y_label("alignment")
            .include_y(0.0)
            .series(Series::points("not exposed", dots(false)))
            .series(Series::points("exposed", dots(true)));
        Figure::new().chart(alignment).chart(exposure).footnote(format!(
            "Training on a row shifts the answer to its query by alignment × stability. A row is exposed if \
             the answer is right only for that reason. Attack accuracy {:.4}, baseline {:.4}, ridge {}.",
            self.attack_accuracy,
            self.baseline_accuracy,
            value(self.ridge)
        ))
    }
}

/// For each training row, whether it is exposed.
fn exposed(report: &AuditReport) -> Vec<bool> {
    let mut exposed = vec![false; report.alignment.len()];
    report.exposed.iter().for_each(|&row| exposed[row] = true);
    exposed
}
