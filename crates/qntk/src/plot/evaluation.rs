use qntk_plot::{Chart, Figure, Series};

use super::{Plot, numbered};
use crate::EvaluateReport;
use crate::report::{SHOWN, facts};
use crate::wording::count;

impl Plot for EvaluateReport {
    fn figure(&self) -> Figure {
        let (mut chart, outputs) =
            (Chart::new("Outputs").x_label("row").y_label("value"), self.values.ncols());
        for output in 0..outputs.min(SHOWN) {
            let values = self.values.col_as_slice(output).iter().copied();
            chart =
                chart.series(Series::points(self.with_output("value", output), numbered(values)));
        }
        let simulation = facts::simulation(self.simulator, self.words, self.simulation_error);
        let note = format!(
            "{} of {}. Simulator: {simulation}.",
            outputs.min(SHOWN),
            count(outputs, "output")
        );
        Figure::new().chart(chart).footnote(note)
    }
}
