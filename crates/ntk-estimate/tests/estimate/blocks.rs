//! The blocks that one estimator gives as a `Kernel`.

use ntk_estimate::{Estimator, Method, Settings};
use qnn_circuit::Model;
use qnn_circuit::ansatz::{Encoding, brickwork};
use qnn_circuit::pauli::{Observable, PauliSum, PauliWord};
use qntk_kernel::{Kernel, Mat, MatRef};

fn inputs(columns: usize) -> Mat<f64> {
    Mat::from_fn(12, columns, |i, j| (1.0 + (i * (j + 2)) as f64).sin())
}

fn model(qubits: usize, depth: usize, encoding: Encoding) -> Model {
    Model::new(brickwork(qubits, depth, encoding).unwrap(), PauliSum::sum_z(qubits)).unwrap()
}

#[track_caller]
fn assert_same(found: Mat<f64>, expected: MatRef<'_, f64>) {
    assert!((found - expected).norm_max() <= 1e-12 * expected.norm_max());
}

#[test]
fn blocks_among_known_rows_come_from_one_estimate() {
    let z = |qubit| Observable::from(PauliSum::from(PauliWord::z(qubit)));
    let one = model(8, 4, Encoding::Reuploading(1.0));
    let several = Model::measuring_each(one.circuit().clone(), [z(3), z(4)]).unwrap();
    for (model, outputs) in [(one, 1), (several, 2)] {
        let settings = Settings::default().with_method(Method::Sample).with_samples(16);
        let (estimator, inputs) = (Estimator::new(model, settings.clone()), inputs(8));
        let whole = estimator.gram(inputs.as_ref()).unwrap();
        let spent = estimator.context().work_spent();
        let (x, y) = (inputs.subrows(7, 4), inputs.subrows(1, 3).reverse_rows());
        let expected = Mat::from_fn(4 * outputs, 3 * outputs, |i, j| {
            whole[(7 * outputs + i, (3 - j / outputs) * outputs + j % outputs)]
        });
        assert_same(estimator.matrix(x, y).unwrap(), expected.as_ref());
        assert_same(
            estimator.clone().gram(x).unwrap(),
            whole.submatrix(7 * outputs, 7 * outputs, 4 * outputs, 4 * outputs),
        );
        assert!(spent > 0.0 && estimator.context().work_spent() == spent);
        assert_ne!(
            estimator.with_settings(settings.with_seed(1)).gram(inputs.as_ref()).unwrap(),
            whole
        );
    }
}

#[test]
fn new_rows_get_the_draws_of_the_first_estimate() {
    let cases = [
        (model(16, 8, Encoding::Angle), Method::Sample),
        (model(6, 8, Encoding::Reuploading(1.0)), Method::Auto),
        (model(4, 3, Encoding::Reuploading(1.0)), Method::Statevector),
    ];
    for (model, method) in cases {
        let inputs = inputs(model.features());
        let estimator =
            Estimator::new(model, Settings::default().with_method(method).with_precision(0.05));
        let (train, test) = inputs.split_at_row(3);
        assert_ne!(estimator.estimate(train).unwrap().samples(), 0, "{method}");
        let (gram, cross) =
            (estimator.gram(train).unwrap(), estimator.matrix(test, train).unwrap());
        let whole = estimator.gram(inputs.as_ref()).unwrap();
        assert_same(gram, whole.get(..3, ..3));
        assert_same(cross, whole.get(3.., ..3));
    }
}
