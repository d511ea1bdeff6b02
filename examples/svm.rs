//! Quantum features in another library: linfa's support vector machine tells threes from eights.
//!
//! linfa takes no precomputed kernel, but a linear kernel on features with ΦΦᵀ = K is the same.
#![expect(clippy::print_stdout)]

use anyhow::Result;
use linfa::Dataset;
use linfa::traits::{Fit, Predict, Transformer};
use linfa_svm::Svm;
use qntk::learners::FeatureExtraction;
use qntk::ndarray::{Array1, Array2, Ix1};
use qntk::{Estimator, Settings};

const CIRCUIT: &str = include_str!("../data/digits/angle.qasm");

/// The threes and eights of a table, and which of them are eights.
fn read(table: &str) -> Result<Dataset<f64, bool, Ix1>> {
    let lines = table.lines().filter(|line| line.ends_with(['3', '8']));
    let rows = lines.map(|line| line.split(',').map(str::parse).collect());
    let rows: Vec<Vec<f64>> = rows.collect::<Result<_, _>>()?;
    let images = Array2::from_shape_fn((rows.len(), 64), |(i, j)| rows[i][j]);
    Ok(Dataset::new(images, Array1::from_iter(rows.iter().map(|row| row[64] == 8.0))))
}

fn main() -> Result<()> {
    let train = read(include_str!("../data/digits/train.csv"))?;
    let test = read(include_str!("../data/digits/test.csv"))?;

    let estimator = Estimator::new(qntk::read_model(CIRCUIT, "sum-z")?, Settings::default());
    let map = FeatureExtraction { estimator }.fit(&train)?;
    let (train, test) = (map.transform(train)?, map.transform(test)?);

    let parameters = Svm::<_, bool>::params().pos_neg_weights(100.0, 100.0).linear_kernel();
    let (predicted, truth) = (parameters.fit(&train)?.predict(&test), test.targets());

    let right = predicted.iter().zip(truth).filter(|(a, b)| a == b).count();
    println!("{right} of {} test images are right, on {} features.", truth.len(), map.0.len());
    assert!(10 * right > 8 * truth.len());
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    main()
}
