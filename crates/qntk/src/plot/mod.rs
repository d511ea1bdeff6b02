//! Each job's result as a figure.

mod audit;
mod compare;
mod evaluation;
mod inspect;
mod kernel;
mod prediction;
mod training;

use qntk_plot::Figure;

/// A report that can be drawn.
///
/// ```
/// use qntk::Plot;
///
/// let qasm = "OPENQASM 3; input float x; input float t; qubit q; ry(x) q; ry(t) q;";
/// let estimator = qntk::Estimator::new(qntk::read_model(qasm, "Z0")?, Default::default());
/// let report = qntk::kernel(&estimator, qntk::rows(&[0.0, 1.0], 1)?, None)?;
/// assert!(report.figure().to_svg().contains("Neural tangent kernel"));
/// # Ok::<(), qntk::Error>(())
/// ```
pub trait Plot {
    /// The figure that the command line draws.
    fn figure(&self) -> Figure;
}

/// Points (0, v₀), (1, v₁), … for a chart.
fn numbered(values: impl IntoIterator<Item = f64>) -> impl Iterator<Item = (f64, f64)> {
    values.into_iter().enumerate().map(|(index, value)| (index as f64, value))
}
