use ntk_engines::{Purpose, stream};
use qnn_circuit::{Bound, Grid};
use qntk_kernel::{Mat, dense};
use rand::RngExt;

use crate::Result;

/// Algorithm 1 as the paper prints it, on all pairs of a circuit's inputs: the mean of the empirical
/// kernels at so many random Clifford points, with each derivative by the parameter-shift rule.
///
/// It is the specification. An [`Estimator`](crate::Estimator) finds the same mean far faster, and
/// with error bars.
///
/// # Errors
/// As [`Grid::new`], and if there are no samples or the matrix would be too large.
pub fn algorithm_1(bound: &Bound, samples: u64, seed: u64) -> Result<Mat<f64>> {
    qntk_kernel::setting::check_positive("number of samples", samples as f64)?;
    dense::check_size(bound.rows(), bound.rows())?;
    let (grid, mut sum) = (Grid::new(bound)?, Mat::zeros(bound.rows(), bound.rows()));
    for sample in 0..samples {
        let mut random = stream(seed, Purpose::Points, 0, sample);
        let point = Vec::from_iter((0..bound.parameters()).map(|_| random.random_range(0..4_u8)));
        let gradients = (0..bound.rows()).map(|row| grid.parameter_shift(&point, row));
        let gradients = gradients.collect::<Result<Vec<_>, _>>()?;
        let jacobian = Mat::from_fn(bound.rows(), point.len(), |row, at| gradients[row][at]);
        sum += dense::gram(jacobian.as_ref())?;
    }
    Ok(sum / samples as f64)
}
