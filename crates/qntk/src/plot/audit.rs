use qntk_plot::{Chart, Figure, Series};

use super::{Plot, numbered};
use crate::AuditReport;
use crate::report::facts;
use crate::wording::value;

impl Plot for AuditReport {
    fn figure(&self) -> Figure {
        let sorted = facts::descending(&self.alignment).into_iter().map(|row| self.alignment[row]);
        let mean = [0.0, self.alignment.len() as f64 - 1.0].map(|x| (x, self.mean_alignment));
        let alignment = Chart::new("What the visible columns keep of a row")
            .x_label("training rows, from the best aligned")
            .y_label("alignment of the query with its row")
            .include_y(0.0)
            .series(Series::points("a training row", numbered(sorted)))
            .series(Series::dashed("mean", mean));
        let exposed = self.is_exposed();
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
        let real = self.check.as_ref().map_or(String::new(), |real| {
            format!(
                " On real networks: {:.4} and {:.4}.",
                real.attack_accuracy, real.baseline_accuracy
            )
        });
        let about = if self.time.is_some() { "about " } else { "" };
        Figure::new().chart(alignment).chart(exposure).footnote(format!(
            "Training on a row shifts the answer to its query by {about}alignment × stability. A row is exposed if \
             the answer is right only for that reason. Attack accuracy {:.4}, baseline {:.4}, ridge {}.{real}",
            self.attack_accuracy,
            self.baseline_accuracy,
            value(self.ridge)
        ))
    }
}
