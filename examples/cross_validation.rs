//! linfa cross-validates what quantum networks of three depths would learn of Fisher's irises.
#![expect(clippy::print_stdout)]

use std::f64::consts::PI;

use anyhow::Result;
use linfa::prelude::*;
use qntk::ansatz::{Encoding, brickwork};
use qntk::learners::Classification;
use qntk::ndarray::{Array1, Array2, Ix1};
use qntk::pauli::PauliSum;
use qntk::{Estimator, Model, PredictOptions, Settings};

const MEASUREMENTS: usize = 4;
const DEPTHS: [usize; 3] = [0, 1, 2];
const FOLDS: usize = 5;

/// The flowers, with their species in turn, so that each fold has all three.
fn irises() -> Result<Dataset<f64, usize, Ix1>> {
    let lines = Vec::from_iter(include_str!("../data/iris/train.csv").lines().skip(1));
    let of_a_species = lines.len() / 3;
    let cells = |row: usize| lines[row % 3 * of_a_species + row / 3].split(',');
    let lengths = (0..lines.len()).flat_map(|row| cells(row).take(MEASUREMENTS)).map(str::parse);
    let records =
        Array2::from_shape_vec((lines.len(), MEASUREMENTS), lengths.collect::<Result<_, _>>()?)?;
    Ok(Dataset::new(records, Array1::from_iter((0..lines.len()).map(|row| row % 3))))
}

fn main() -> Result<()> {
    let candidate = |depth| {
        let circuit = brickwork(MEASUREMENTS, depth, Encoding::ScaledAngle(PI))?;
        let model = Model::new(circuit, PauliSum::sum_z(MEASUREMENTS))?;
        let estimator = Estimator::new(model, Settings::default());
        Ok(Classification { estimator, options: PredictOptions::default() })
    };
    let candidates = DEPTHS.map(candidate).into_iter().collect::<Result<Vec<_>>>()?;

    let accuracies = irises()?.cross_validate_single(FOLDS, &candidates, |predicted, truth| {
        Ok(predicted.confusion_matrix(truth)?.accuracy())
    })?;
    for (depth, accuracy) in DEPTHS.iter().zip(&accuracies) {
        println!("depth {depth}: accuracy {accuracy:.3}");
    }
    assert!(accuracies[2] > 0.9);
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    main()
}
