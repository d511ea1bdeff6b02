//! The learners under linfa's traits, against the jobs that they stand for. They are tested here so that a
//! plain `cargo test` needs no linfa.

use linfa::prelude::*;
use qntk::ansatz::{Encoding, brickwork};
use qntk::learners::{Classification, FeatureExtraction, Regression};
use qntk::ndarray::{Array1, Array2};
use qntk::pauli::PauliSum;
use qntk::{Estimator, Kernel, Labels, Model, PredictOptions, Settings, Split, ToArray, ToMat};

fn estimator() -> Estimator {
    let model = Model::new(brickwork(3, 2, Encoding::Angle).unwrap(), PauliSum::sum_z(3));
    Estimator::new(model.unwrap(), Settings::default())
}

fn table(rows: usize, phase: f64) -> Array2<f64> {
    Array2::from_shape_fn((rows, 3), |(i, j)| 2.0 * (phase + (i * (j + 2)) as f64).sin())
}

fn expected(labels: &Labels) -> qntk::PredictReport {
    let (train, test) = (table(24, 0.0).to_mat(), table(9, 0.5).to_mat());
    let split = Split::new(train.as_ref(), labels, test.as_ref()).unwrap();
    qntk::predict(&estimator(), split, &PredictOptions::default().with_check(0)).unwrap()
}

#[test]
fn a_regressor_predicts_the_mean_in_the_shape_of_its_targets() {
    let regression = Regression { estimator: estimator(), options: PredictOptions::default() };
    let targets = table(24, 0.0).mapv(f64::cos);
    let several = regression.fit(&Dataset::new(table(24, 0.0), targets.clone())).unwrap();
    let mean = expected(&Labels::Values(targets.to_mat())).mean.to_array();
    assert!((several.predict(&table(9, 0.5)) - mean).iter().all(|gap| gap.abs() < 1e-9));

    let dataset = Dataset::new(table(24, 0.0), targets.column(1).to_owned());
    let (one, mean) = (
        regression.fit(&dataset).unwrap(),
        expected(&Labels::Values(dataset.targets().to_mat())).mean,
    );
    assert!(
        (one.predict(&table(9, 0.5)) - mean.to_array().column(0))
            .iter()
            .all(|gap| gap.abs() < 1e-9)
    );
    assert!(one.try_predict(&Array2::zeros((2, 4))).is_err());
    assert!(regression.fit(&dataset.with_weights(Array1::from_elem(24, 2.0))).is_err());
}

#[test]
fn a_classifier_gives_back_the_labels_that_it_was_given() {
    let classification =
        Classification { estimator: estimator(), options: PredictOptions::default() };
    for classes in [2, 12] {
        let labels = Array1::from_iter((0..24).map(|row| format!("class {}", row * 5 % classes)));
        let fitted = classification.fit(&Dataset::new(table(24, 0.0), labels.clone())).unwrap();
        assert_eq!(
            fitted.predict(&table(9, 0.5)).to_vec(),
            expected(&Labels::classes(labels)).predicted.unwrap()
        );
    }
}

#[test]
fn the_features_give_the_kernel() {
    let dataset = DatasetBase::from(table(6, 0.0));
    let features = FeatureExtraction { estimator: estimator() }
        .fit(&dataset)
        .unwrap()
        .transform(dataset)
        .unwrap();
    let gram = estimator().gram(table(6, 0.0).to_mat().as_ref()).unwrap().to_array();
    assert!(
        (features.records.dot(&features.records.t()) - gram).iter().all(|gap| gap.abs() < 1e-12)
    );
}

#[test]
fn arrays_of_any_layout_and_type_go_in_and_out() {
    let single = table(4, 0.0).mapv(|entry| entry as f32);
    assert_eq!(single.t().to_mat().transpose().to_array(), single.mapv(f64::from));
}
