//! Theorem 4 against its printed formula.

use approx::assert_relative_eq;
use gp_mean::{Error, MeanBound, Process};
use qntk_kernel::{Blocks, Mat};

use crate::network::column;

/// K = diag(2, `second`), Y = (6, 8), L = 3 and m = 2.
fn bound(second: f64) -> Result<MeanBound, Error> {
    let kernel = Mat::from_fn(2, 2, |i, j| if i == j { [2.0, second][i] } else { 0.0 });
    let prior = Blocks::new(kernel, Mat::zeros(0, 2))?;
    Process::new(&prior)?.fit(column(&[6.0, 8.0]))?.bound(12.0)
}

#[test]
fn the_counts_are_those_printed_and_invert() -> Result<(), Error> {
    let (epsilon, delta) = (1e-4_f64, 0.05);
    let r = 2.0 * 3.0 * 2_f64.sqrt() * 4.0 * 3_f64.hypot(16.0);
    let second = 2.0 * (1.0 + 2_f64.sqrt()).powi(4) * 81.0 * 8.0 * 256.0 * 16.0 * 100.0;
    for inputs in [1.0, 2_f64.powi(100)] {
        let printed = ((24.0 * r * r + 4.0 * r * epsilon) * (6.0 * inputs / delta).ln()
            + second * (8.0 * inputs / delta).ln())
            / (3.0 * epsilon * epsilon);
        let bound = bound(0.5)?.uniform(inputs)?;
        assert_relative_eq!(bound.samples(epsilon, delta)?, printed, max_relative = 1e-13);
        assert_relative_eq!(bound.accuracy(printed, delta)?, epsilon, max_relative = 1e-13);
    }
    Ok(())
}

#[test]
fn its_conditions_are_enforced() -> Result<(), Error> {
    assert!(matches!(bound(0.0), Err(Error::Singular { rank: 1, rows: 2, .. })));
    let bound = bound(0.5)?;
    assert_relative_eq!(bound.limit(), 1.5 * 2_f64.sqrt() * 4.0 * 10.0 * 2.0, epsilon = 1e-12);
    assert!(matches!(bound.samples(170.0, 0.05), Err(Error::Condition { .. })));
    assert!(matches!(bound.accuracy(100.0, 0.05), Err(Error::Condition { .. })));
    assert!(bound.samples(0.1, 1.0).is_err() && bound.samples(1e-200, 0.1).is_err());
    Ok(())
}
