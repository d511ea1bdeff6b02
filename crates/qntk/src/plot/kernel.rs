use qntk_plot::{Figure, HeatMap};

use super::Plot;
use crate::{Describe, KernelOutline, KernelReport};

/// A matrix, as its entry in each row and column.
type Entries<'a> = &'a dyn Fn(usize, usize) -> f64;

impl Plot for KernelReport {
    fn figure(&self) -> Figure {
        let [ntk, covariance, stderr] = [&self.ntk, &self.covariance, &self.stderr]
            .map(|matrix| move |row, column| matrix[(row, column)]);
        self.figure_with(self.ntk.shape(), [&ntk, &covariance, &stderr])
    }
}

impl Plot for KernelOutline {
    fn figure(&self) -> Figure {
        let [ntk, covariance, stderr] = [&self.ntk, &self.covariance, &self.stderr]
            .map(|thumbnail| move |row, column| thumbnail.near(row, column));
        self.report.figure_with(self.shape, [&ntk, &covariance, &stderr])
    }
}

impl KernelReport {
    fn figure_with(
        &self,
        (rows, columns): (usize, usize),
        [ntk, covariance, stderr]: [Entries<'_>; 3],
    ) -> Figure {
        let map = |title, entries: Entries<'_>| {
            HeatMap::new(title, rows, columns, entries).x_label("input x′").y_label("input x")
        };
        let mut figure = Figure::new()
            .heat_map(map("Neural tangent kernel K(x, x′)", ntk))
            .heat_map(map("Covariance before training", covariance));
        if self.samples > 0 {
            figure = figure.heat_map(map("Standard error of K", stderr));
        }
        let model = self.header.describe_model();
        figure.footnote(format!("{model}. Method: {}.", self.header.describe_method()))
    }
}
