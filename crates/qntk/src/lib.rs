#![doc = include_str!("../README.md")]
//!
//! # Map
//!
//! | Job | Its report |
//! |---|---|
//! | [`read_model`], [`Circuit`], [`ansatz`] | A [`Model`], which an [`Estimator`] turns into kernels. |
//! | [`kernel`] | [`KernelReport`]: the kernel, mean and covariance, with error bars. |
//! | [`predict_mean`] | [`MeanReport`]: only the mean of the next, for far more rows. |
//! | [`predict`] | [`PredictReport`]: the trained network on the test rows of a [`Split`], and its [`Regime`]. The kernel may also be a [`GivenPrior`]. |
//! | [`PredictJob`] | Either of those, also from a saved run or for several ways of training. |
//! | [`train`] | [`TrainReport`]: networks that are really trained, and their [`NetworkWeights`]. |
//! | [`minimize`] | [`MinimizeReport`]: the least energy that a circuit reaches. With a [`Keeper`], both can be saved and stopped. |
//! | [`Predictor`] | A prediction from a fit that was saved. |
//! | [`evaluate`] | [`EvaluateReport`]: the values and gradients of one real network. |
//! | [`inspect`] | [`InspectReport`]: whether the circuit will train. |
//! | [`compare`], [`compare_trainability`] | [`CompareReport`]: which [`Candidate`] learns best, or how the gradient falls with size. |
//! | [`audit`], [`audit_circuit`] | [`AuditReport`]: what a trained model gives away, for any [`Kernel`]. |
//!
//! | In other libraries | Its job |
//! |---|---|
//! | [`Layer`] | A real network with gradients by its weights and its inputs, for automatic differentiation. |
//! | `ToMat`, `ToArray` | With the feature `ndarray`: its arrays in and out. |
//! | `learners` | With the feature `linfa`: the predictor and the feature map under its traits. |
//!
//! | For front ends | Its job |
//! |---|---|
//! | [`report`] | Each report as a summary and as a table. With the feature `plot`, `Plot` draws it. |
//! | [`columns`] | Which columns of a table are data, and which are labels. |
//! | [`Spelling`] | The settings that a message names, as flags or as keywords. |
//!
//! Work runs on the current rayon pool, and no result depends on its size. A [`Context`] holds
//! the memory, the budget of work and the progress callback of one job or several.

mod audit;
mod baseline;
pub mod columns;
mod compare;
mod error;
mod evaluate;
mod header;
mod inspect;
mod kernel;
mod labels;
#[cfg(feature = "linfa")]
pub mod learners;
mod matrix;
mod minimize;
#[cfg(feature = "plot")]
mod plot;
mod predict;
mod predictor;
mod regime;
pub mod report;
mod spelling;
mod split;
mod train;
mod warning;
mod weights;
pub mod wording;

pub use audit::{AuditOptions, AuditReport, RealAttack, audit, audit_circuit, audit_within};
pub use baseline::Baseline;
pub use clifford_sim;
pub use compare::{
    BaselineScore, Basis, Candidate, CandidateScore, CompareOptions, CompareReport, Decay,
    DecayFit, DecayKind, Metric, Recipe, compare, compare_trainability,
};
pub use error::{Error, Result};
pub use evaluate::{EvaluateOptions, EvaluateReport, evaluate};
pub use feature_ntk::{self, Fill};
pub use gp_mean::{self, Ridge, Solver, Training};
pub use header::{Describe, GivenHeader, Header};
pub use inspect::{InspectReport, SampleCounts, inspect};
pub use kernel::{GuaranteeReport, KernelOutline, KernelReport, kernel, kernel_from};
pub use labels::Labels;
pub use matrix::stack;
pub use minimize::{MinimizeOptions, MinimizeReport, minimize, minimize_resumably};
pub use ntk_estimate::{self, Estimate, Estimator, Method, Settings};
pub use pauli;
#[cfg(feature = "plot")]
pub use plot::Plot;
pub use predict::{
    GivenPrior, LossCurve, MeanReport, Outcome, PredictJob, PredictOptions, PredictReport,
    Prediction, PredictionBound, Source, predict, predict_mean,
};
pub use predictor::{Predictor, Provenance};
pub use qnn_circuit::{self, Circuit, Class, Init, Model, ansatz};
pub use qnn_qasm;
pub use qnn_sim::{self, SimulatorChoice};
pub use qnn_train::{self, Layer, Optimizer};
pub use qntk_kernel::{self, Context, Kernel, Mat, MatRef, rows};
#[cfg(feature = "ndarray")]
pub use qntk_kernel::{ToArray, ToMat, ndarray};
#[cfg(feature = "plot")]
pub use qntk_plot;
pub use regime::budget::{CheckStarts, Unchecked};
pub use regime::check::Check;
pub use regime::signals::Signals;
pub use regime::verdict::Regime;
pub use spelling::Spelling;
pub use split::Split;
pub use train::{
    Forecast, Keeper, Loss, TrainOptions, TrainReport, Validated, train, train_resumably,
};
pub use warning::{Warning, WarningKind};
pub use weights::NetworkWeights;

/// Reads a model from OpenQASM and an observable such as `0.5 Z0 X2` or `sum-z`.
///
/// Inputs of the family `x` are data and all others are trainable. For other choices call
/// [`qnn_qasm::read_circuit`].
///
/// # Errors
/// If either text cannot be read, or nothing is trainable.
pub fn read_model(qasm: &str, observable: &str) -> Result<Model> {
    let circuit = qnn_qasm::read_circuit(qasm, &qnn_qasm::Options::default())?;
    let observable = qnn_qasm::read_observable(observable, circuit.qubits())?;
    Ok(Model::new(circuit, observable)?)
}
