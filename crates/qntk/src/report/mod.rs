//! Each job's result for people and for files, the same in every front end.
//!
//! A report is a struct that serialises to the command line's JSON. [`Report`] gives its other
//! forms, and with the feature `plot`, `Plot` draws it.
//!
//! ```
//! use qntk::report::Report;
//!
//! let qasm = "OPENQASM 3; input float x; input float t; qubit q; ry(x) q; ry(t) q;";
//! let estimator = qntk::Estimator::new(qntk::read_model(qasm, "Z0")?, Default::default());
//! let report = qntk::kernel(&estimator, qntk::rows(&[0.0], 1)?, None)?;
//! assert!(report.summary().to_string().starts_with("method  exact"));
//!
//! let mut csv = Vec::new();
//! report.sheet().write_csv(&mut csv)?;
//! assert_eq!(csv, b"0.5\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod audit;
mod compare;
mod energy;
mod evaluation;
pub(crate) mod facts;
mod inspect;
mod kernel;
mod mean;
mod prediction;
mod sheet;
mod summary;
mod training;
mod weights;

use serde::Serialize;
pub use sheet::{Column, Sheet};
pub(crate) use summary::SHOWN;
pub use summary::Summary;

use crate::Mat;

/// The forms of a result, beside its JSON.
pub trait Report: Serialize {
    /// The main figures, for people. The wording may change between versions.
    fn summary(&self) -> Summary;

    /// The whole result as a table: what a `.csv` file holds.
    fn sheet(&self) -> Sheet<'_>;

    /// The main numbers as one matrix: what a `.npy` file holds.
    fn array(&self) -> Mat<f64>;
}
