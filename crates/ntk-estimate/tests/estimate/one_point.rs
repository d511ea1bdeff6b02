//! Starts with no spread.

use approx::assert_abs_diff_eq;
use ntk_estimate::{Estimator, Method};
use qnn_circuit::ansatz::Encoding;
use qnn_circuit::{Init, Model};
use qntk_kernel::Mat;

use crate::random::{self, Kind};
use crate::{angles, brickwork, by, dense, matrix};

#[test]
fn one_point_takes_no_samples_and_equals_dense_simulation() {
    let kinds = [Kind::General, Kind::Shared, Kind::Formulas];
    for (kind, seed) in kinds.into_iter().flat_map(|kind| (0..6).map(move |seed| (kind, seed))) {
        let (model, inputs) = random::model(kind, seed, 3, 4);
        let centre = Vec::from_iter((0..model.parameters()).map(|at| 0.3 + 0.2 * at as f64));
        let values = Vec::from_iter(inputs.iter().map(|x| dense::value(&model, &centre, x)));
        let derivatives =
            matrix(&Vec::from_iter(inputs.iter().map(|x| dense::gradient(&model, &centre, x))));
        for method in [Method::Auto, Method::Exact, Method::Sample, Method::Statevector] {
            let settings = by(method).with_init(Init::Normal(0.0)).with_centre(centre.clone());
            let estimator = Estimator::new(model.clone(), settings);
            let (estimate, diagnosis) =
                estimator.estimate_and_diagnose(matrix(&inputs).as_ref()).unwrap();
            let (found, what) = (estimate.matrices().unwrap(), format!("{kind:?} {seed} {method}"));
            assert_eq!((estimate.method(), estimate.samples()), (Method::Exact, 0), "{what}");
            assert!(
                (&found.ntk - &derivatives * derivatives.transpose()).norm_max() < 1e-6,
                "{what}"
            );
            let zeros = [found.stderr, found.covariance, found.covariance_stderr];
            assert!(zeros.iter().all(|matrix| matrix.norm_max() == 0.0), "{what}");
            assert_abs_diff_eq!(estimate.mean(), &values[..], epsilon = 1e-9);
            for (found, derivatives) in
                diagnosis.gradient_mean_square.iter().zip(derivatives.col_iter())
            {
                assert_abs_diff_eq!(
                    *found,
                    derivatives.squared_norm_l2() / inputs.len() as f64,
                    epsilon = 1e-6
                );
            }
        }
    }
}

#[test]
fn one_point_is_exact_past_the_width_of_state_vectors() {
    let run = |model: &Model, inputs: &Mat<f64>, sigma| {
        let settings = by(Method::Sample).with_init(Init::Normal(sigma)).with_samples(32);
        Estimator::new(model.clone(), settings).estimate(inputs.as_ref()).unwrap()
    };
    let (model, inputs) = (brickwork(40, 14, Encoding::Angle), angles(2, 40));
    let (point, near) = (run(&model, &inputs, 0.0), run(&model, &inputs, 1e-6));
    assert_eq!((point.samples(), point.precision().unwrap()), (0, 0.0));
    let (point, near) = (point.matrices().unwrap(), near.matrices().unwrap());
    assert!(near.stderr.norm_max() < 0.05 * point.ntk.norm_max());
    assert!((&point.ntk - near.ntk).norm_max() < 4.0 * near.stderr.norm_max());
}
