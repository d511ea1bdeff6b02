use std::ops::Range;

use super::summary::SHOWN;
use super::{Report, Sheet, Summary, facts};
use crate::wording::value;
use crate::{KernelOutline, KernelReport, Mat, MatRef, Method};

/// With its largest entry in this range, a matrix reads well to four decimal places.
const PLAIN_SCALES: Range<f64> = 0.01..1e4;

impl Report for KernelReport {
    fn summary(&self) -> Summary {
        self.summary_with(self.ntk.shape(), self.ntk.as_ref(), self.stderr.norm_max())
    }

    fn sheet(&self) -> Sheet<'_> {
        Sheet::of_matrix(&self.ntk)
    }

    fn array(&self) -> Mat<f64> {
        self.ntk.clone()
    }
}

impl KernelOutline {
    /// As [`Report::summary`].
    pub fn summary(&self) -> Summary {
        self.report.summary_with(self.shape, self.corner.as_ref(), self.largest_stderr)
    }
}

impl KernelReport {
    /// The summary for matrices of so many rows and columns, of which K begins with `top_left`.
    fn summary_with(
        &self,
        (rows, columns): (usize, usize),
        top_left: MatRef<'_, f64>,
        largest_stderr: f64,
    ) -> Summary {
        let mut summary = facts::begin(&self.header);
        let error = match self.samples {
            0 if self.method == Method::Chain => {
                format!(", {}", facts::errors("estimated truncation errors", largest_stderr))
            }
            0 => String::new(),
            _ => format!(", {}", facts::errors("standard errors", largest_stderr)),
        };
        summary.fact("kernel", format!("{rows} × {columns}{error}"));
        if self.outputs > 1 {
            let outputs = self.outputs;
            summary.fact("outputs", format!("{outputs}, indexed by row × {outputs} + output"));
        }
        facts::add_guarantee(&mut summary, self.guarantee.as_ref());

        let corner = top_left.submatrix(0, 0, rows.min(SHOWN), columns.min(SHOWN));
        // One format for all entries keeps the decimal points in line.
        let scale = corner.norm_max();
        let entry = |&entry: &f64| match scale {
            0.0 => value(entry).to_string(),
            // Rounding first and adding zero keeps the minus sign off a tiny entry.
            _ if PLAIN_SCALES.contains(&scale) => {
                format!("{:.4}", (entry * 1e4).round() / 1e4 + 0.0)
            }
            _ => format!("{entry:.3e}"),
        };
        let part = (corner.shape() != (rows, columns)).then(|| "top left".into());
        summary.excerpt("K", part, corner.row_iter().map(|row| row.iter().map(entry).collect()));
        summary
    }
}
