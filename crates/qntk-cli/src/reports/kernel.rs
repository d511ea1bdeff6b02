use std::io::{self, Write};

use qntk::{KernelReport, Mat, Warning};
use qntk_plot::{Figure, HeatMap};
use serde::Serialize;

use super::{largest, rough, value};
use crate::output::summary::{SHOWN, Summary};
use crate::output::{Report, sheet};

impl Report for KernelReport {
    fn json(&self) -> &impl Serialize {
        self
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn summary(&self) -> Summary {
        let (rows, columns) = self.ntk.shape();
        let mut summary = Summary::default();
        summary.fact("method", super::method(self.method, self.samples, self.seed));
        summary.fact("model", super::model(self.class, self.qubits, self.parameters));
        let error = match self.samples {
            0 => String::new(),
            _ => format!(", standard errors up to {}", rough(largest(self.stderr.as_ref()))),
        };
        summary.fact("kernel", format!("{rows} × {columns}{error}"));
        super::add_guarantee(&mut summary, self.guarantee.as_ref());

        let corner = self.ntk.submatrix(0, 0, rows.min(SHOWN), columns.min(SHOWN));
        // One format for all entries keeps the decimal points in line.
        let scale = corner.norm_max();
        let entry = |&entry: &f64| match scale {
            0.0 => value(entry).to_string(),
            0.01..1e4 => format!("{:.4}", (entry * 1e4).round() / 1e4 + 0.0),
            _ => format!("{entry:.3e}"),
        };
        let title = if corner.shape() == (rows, columns) {
            "K"
        } else {
            "K (top left; --output writes all)"
        };
        summary.table(title, corner.row_iter().map(|row| row.iter().map(entry).collect()));
        summary
    }

    fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        sheet::matrix_csv(out, self.ntk.as_ref())
    }

    fn array(&self) -> Mat<f64> {
        self.ntk.clone()
    }

    fn figure(&self) -> Figure {
        let map = |title, matrix: &Mat<f64>| {
            HeatMap::new(title, matrix.nrows(), matrix.ncols(), |i, j| matrix[(i, j)])
                .x_label("input x′")
                .y_label("input x")
        };
        let mut figure = Figure::new()
            .heat_map(map("Neural tangent kernel K(x, x′)", &self.ntk))
            .heat_map(map("Covariance before training", &self.covariance));
        if self.samples > 0 {
            figure = figure.heat_map(map("Standard error of K", &self.stderr));
        }
        let model = super::model(self.class, self.qubits, self.parameters);
        figure.footnote(format!(
            "{model}. Method: {}.",
            super::method(self.method, self.samples, self.seed)
        ))
    }
}
