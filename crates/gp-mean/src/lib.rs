#![doc = include_str!("../README.md")]
//!
//! # Map
//!
//! | Item | Its job |
//! |---|---|
//! | [`Task`], [`Solver`] | One training by the cheapest solver, as a [`Solution`] with its [`Details`]. |
//! | [`Process`] | The decomposed kernel: spectrum, rank, and the covariance (2.21). |
//! | [`Fit`] | A process with labels: the mean (2.22), a trajectory (2.20), the loss, the ridge. |
//! | [`Training`], [`Ridge`] | The time, learning rate and ridge. |
//! | [`Prediction`], [`Warning`] | The mean with its two kinds of spread, and any warnings. |
//! | [`Effort`] | How far training must move the parameters. |
//! | [`MeanBound`] | Theorem 4, in both directions. |
//! | [`apply_coefficients`], [`Decomposition`] | The mean on new rows with no solve, and the details too. |
//! | `algorithm_2` | From a quantum network to its trained mean, with the feature `quantum`. |

#[cfg(feature = "quantum")]
mod algorithm;
mod bound;
mod coefficients;
mod decomposition;
mod dual;
mod error;
mod feature_space;
mod fit;
mod leave_one_out;
mod linearisation;
mod measure;
mod prediction;
mod process;
mod repeats;
mod solution;
mod solver;
mod space;
mod tally;
mod task;
mod training;
mod warning;

#[cfg(feature = "quantum")]
pub use algorithm::{TrainedMean, algorithm_2};
pub use bound::MeanBound;
pub use coefficients::apply_coefficients;
pub use decomposition::Decomposition;
pub use error::Error;
pub use fit::Fit;
pub use leave_one_out::LeaveOneOut;
pub use measure::Effort;
#[cfg(feature = "quantum")]
pub use ntk_estimate;
pub use prediction::Prediction;
pub use process::Process;
pub use qntk_kernel;
pub use repeats::{first_equal_rows, rows_without_copies};
pub use solution::{Details, Solution};
pub use solver::Solver;
pub use task::Task;
pub use training::{Ridge, Training};
pub use warning::{Warning, WarningKind};

type Result<T> = std::result::Result<T, Error>;
