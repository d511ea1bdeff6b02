//! Quantum features in another library: linfa's support vector machine tells threes from eights.
//!
//! linfa takes no precomputed kernel, but a linear kernel on features with ΦΦᵀ = K is the same.
#![expect(clippy::print_stdout)]

use anyhow::Result;
use linfa::Dataset;
use linfa::traits::{Fit, Predict};
use linfa_svm::Svm;
use ndarray::{Array1, Array2};
use qntk::{Estimator, Mat, Settings};

const CIRCUIT: &str = include_str!("../../data/digits/angle.qasm");

/// The threes and eights of a table, and which of them are eights.
fn read(table: &str) -> Result<(Mat<f64>, Array1<bool>)> {
    let lines = table.lines().filter(|line| line.ends_with(['3', '8']));
    let rows = lines.map(|line| line.split(',').map(str::parse).collect());
    let rows: Vec<Vec<f64>> = rows.collect::<Result<_, _>>()?;
    Ok((
        Mat::from_fn(rows.len(), 64, |i, j| rows[i][j]),
        rows.iter().map(|row| row[64] == 8.0).collect(),
    ))
}

fn main() -> Result<()> {
    let (train, labels) = read(include_str!("../../data/digits/train.csv"))?;
    let (test, truth) = read(include_str!("../../data/digits/test.csv"))?;

    let estimator = Estimator::new(qntk::read_model(CIRCUIT, "sum-z")?, Settings::default());
    let map = estimator.feature_map(qntk::stack(train.as_ref(), test.as_ref())?.as_ref())?;
    let features = |images: &Mat<f64>| -> Result<Array2<f64>> {
        let features = map.apply(images.as_ref())?;
        Ok(Array2::from_shape_fn(features.shape(), |place| features[place]))
    };

    let parameters = Svm::<_, bool>::params().pos_neg_weights(100.0, 100.0).linear_kernel();
    let machine = parameters.fit(&Dataset::new(features(&train)?, labels))?;
    let predicted = machine.predict(&features(&test)?);

    let right = predicted.iter().zip(&truth).filter(|(a, b)| a == b).count();
    println!("{right} of {} test images are right, on {} features.", truth.len(), map.len());
    assert!(10 * right > 8 * truth.len());
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    main()
}
