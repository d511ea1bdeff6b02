//! Charts of a table's columns.

use qntk_plot::{Chart, Series};

use crate::table::Table;

/// A chart with named axes, of which the vertical one is logarithmic.
pub fn chart(title: &str, x: &str, y: &str) -> Chart {
    Chart::new(title).x_label(x).y_label(y).log_y()
}

/// Adds a line with a dot at each point.
pub fn curve(chart: Chart, name: &str, points: Vec<(f64, f64)>, colour: usize) -> Chart {
    let dots = Series::points("", points.clone()).colour(colour);
    chart.series(Series::line(name, points).colour(colour)).series(dots)
}

/// Adds a dashed line in grey, for what theory expects.
pub fn guide(chart: Chart, name: &str, points: Vec<(f64, f64)>) -> Chart {
    chart.series(Series::dashed(name, points).colour(7))
}

/// The columns `seconds` and `MB` against the column `x`.
pub fn costs(table: &Table, x: &str) -> [Chart; 2] {
    [("Time", "seconds"), ("Peak memory", "MB")]
        .map(|(title, y)| curve(chart(title, x, y), "", table.points(x, y), 0))
}
