use qntk_kernel::Error;
use serde::{Deserialize, Serialize};

/// How a [`Task`](crate::Task) is solved. As text it is `auto`, `eigen`, `cholesky` or `cg`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case", parse_err_ty = Error, parse_err_fn = unknown)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Solver {
    /// The one that takes the fewest flops, of those that suit the task and fit in memory.
    #[default]
    Auto,
    /// An eigendecomposition. It suits every task.
    Eigen,
    /// A Cholesky factor, with Lanczos steps for the loss. It needs a ridge or a finite time.
    Cholesky,
    /// Preconditioned conjugate gradients on features that are never held whole. They need a ridge
    /// or a finite time, and give only the mean.
    Cg,
}

fn unknown(text: &str) -> Error {
    qntk_kernel::setting::unknown::<Solver>("solver", text)
}
