//! The layer against dense simulation, by its weights and by its inputs.

use approx::assert_abs_diff_eq;
use qnn_circuit::pauli::{Observable, PauliSum, PauliWord};
use qnn_circuit::{
    AmplitudeFormat, Channel, Circuit, Expr, Function, Init, Model, Operator, ansatz,
};
use qnn_sim::{Resources, SimulatorChoice};
use qnn_train::{Layer, Shape};
use qntk_kernel::{Mat, MatRef, rows};
use test_support::random::{self, Kind};
use test_support::{dense, density, wide};

fn table(rows: usize, columns: usize, seed: u64) -> Mat<f64> {
    let values = Init::Normal(0.8).draw(rows * columns, seed, 7).unwrap();
    Mat::from_fn(rows, columns, |row, column| values[row * columns + column])
}

fn each_z(circuit: &Circuit, qubits: impl IntoIterator<Item = usize>) -> Model {
    let z = |qubit| Observable::from(PauliSum::from(PauliWord::z(qubit)));
    Model::measuring_each(circuit.clone(), qubits.into_iter().map(z)).unwrap()
}

/// By dense simulation.
fn outputs(model: &Model, weights: &[f64], input: &[f64]) -> Vec<f64> {
    let shape = Shape::nearest(model, weights.len());
    let parts = shape.split(weights);
    let value = if model.circuit().is_noisy() { density::value } else { dense::value };
    let of_output = |output| {
        let whole = Model::new(model.circuit().clone(), parts.observable(model, output).unwrap());
        value(&whole.unwrap(), parts.circuit, input)
    };
    (0..shape.outputs).map(of_output).collect()
}

/// Holds the outputs to those, and both gradients to their differences along one direction each.
#[track_caller]
fn check(layer: &Layer, weights: &[f64], inputs: MatRef<'_, f64>) {
    let found = layer.forward(weights, inputs).unwrap();
    let by_outputs = table(found.nrows(), found.ncols(), 1);
    let [of_weights, of_inputs] =
        [table(weights.len(), 1, 2), table(inputs.nrows(), inputs.ncols(), 3)];
    let moved = |weights_by: f64, inputs_by: f64| {
        let weights = Vec::from_iter(
            (0..weights.len()).map(|at| weights[at] + weights_by * of_weights[(at, 0)]),
        );
        let inputs = inputs + inputs_by * &of_inputs;
        let all = inputs
            .row_iter()
            .map(|row| outputs(layer.model(), &weights, &Vec::from_iter(row.iter().copied())));
        let all = Vec::from_iter(all);
        Mat::from_fn(found.nrows(), found.ncols(), |row, output| all[row][output])
    };
    let dot = |a: &Mat<f64>, b: &Mat<f64>| {
        (0..a.ncols()).map(|at| a.col(at).transpose() * b.col(at)).sum::<f64>()
    };
    assert_abs_diff_eq!((moved(0.0, 0.0) - &found).norm_max(), 0.0, epsilon = 1e-12);

    const STEP: f64 = 1e-5;
    let slope = |a: f64, b: f64| dot(&(moved(a, b) - moved(-a, -b)), &by_outputs) / (2.0 * STEP);
    let gradients = layer.backward(weights, inputs, by_outputs.as_ref()).unwrap();
    let by_weights = rows(&gradients.by_weights, 1).unwrap().to_owned();
    assert_abs_diff_eq!(dot(&by_weights, &of_weights), slope(STEP, 0.0), epsilon = 1e-6);
    match gradients.by_inputs {
        Ok(by_inputs) => {
            assert_abs_diff_eq!(dot(&by_inputs, &of_inputs), slope(0.0, STEP), epsilon = 1e-6)
        }
        Err(_) => assert!(layer.model().check_data_are_continuous().is_err()),
    }
    assert_eq!(layer.truncation(), None);
}

fn weights(model: &Model, outputs: usize) -> Vec<f64> {
    Init::Normal(1.0).draw(Shape::new(model, outputs).parameters(), 5, 0).unwrap()
}

#[test]
fn every_simulator_gives_both_gradients_on_batch_after_batch() {
    let mut circuit = ansatz::brickwork(4, 2, ansatz::Encoding::Zz(0.7)).unwrap();
    let (weight, [x, y]) = (circuit.parameter(), [0, 3].map(Expr::input));
    let positive_part = x.clone() * x.clone().combine(Operator::Greater, 0.0);
    circuit.rx(weight * y.apply(Function::Tanh) + x, 1).ry(positive_part, 2).cx(1, 2);
    let several = each_z(&circuit, 0..4);
    let models = [
        several.select(&[2]),
        wide::noisy(&wide::brickwork(3, 2), &[Channel::Damping(0.1)]),
        several.clone().with_bias(true),
        several.clone().with_readout(true).with_bias(true),
        each_z(wide::ring(4, 3).circuit(), 0..4),
    ];
    for (model, &choice) in
        models.iter().flat_map(|model| SimulatorChoice::ALL.iter().map(move |it| (model, it)))
    {
        if choice != SimulatorChoice::Statevector || !model.circuit().is_noisy() {
            let (layer, columns) =
                (Layer::new(model.clone()).with_simulator(choice), model.features());
            // The first batch is Clifford, which must leave no trace in what is kept.
            layer.forward(&weights(model, 3), Mat::zeros(2, columns).as_ref()).unwrap();
            for count in [1, 5, 37] {
                check(&layer, &weights(model, 3), table(count, columns, count as u64).as_ref());
            }
        }
    }
}

#[test]
fn random_circuits_with_bits_among_their_data_have_gradients_by_the_weights() {
    for kind in
        [Kind::Flips, Kind::Product, Kind::General, Kind::Shared, Kind::Formulas, Kind::Amplitudes]
    {
        for seed in 0..6 {
            let (model, inputs) = random::model(kind, seed, 3, 6);
            let table = Mat::from_fn(inputs.len(), 3, |row, column| inputs[row][column]);
            check(&Layer::new(model.clone()), &weights(&model, 1), table.as_ref());
        }
    }
}

/// Eleven qubits are cut into tiles, and fewer keep a row in each lane.
#[test]
fn amplitudes_have_a_gradient_in_every_format() {
    let formats = [(false, 0.0, 8), (false, 0.5, 5), (true, 0.0, 16), (true, -0.3, 6)];
    for (qubits, (is_complex, padding, columns)) in
        [4, 11].into_iter().flat_map(|it| formats.map(|format| (it, format)))
    {
        let mut circuit = Circuit::new(qubits, 0);
        circuit.amplitudes([2, 0, 3]).set_amplitude_format(AmplitudeFormat { is_complex, padding });
        circuit.rx(0.4, 1).s(0).h(2);
        for qubit in (1..qubits).rev() {
            circuit.cx(qubit, qubit - 1).trainable(PauliWord::x(qubit - 1));
        }
        let (model, inputs) = (each_z(&circuit, [0, 1]), table(5, columns, 4));
        for model in [model.select(&[0]), model] {
            check(&Layer::new(model.clone()), &weights(&model, 1), inputs.as_ref());
        }
    }
}

#[test]
fn bad_input_is_named_and_a_steep_angle_costs_only_the_gradient_by_the_inputs() {
    let mut circuit = Circuit::new(1, 2);
    circuit.ry(Expr::input(0).apply(Function::Asin), 0).trainable(PauliWord::y(0));
    let layer = Layer::new(Model::new(circuit.clone(), PauliWord::z(0)).unwrap());
    let (edge, ones) = (rows(&[0.0, 0.0, 1.0, 0.0], 2).unwrap(), rows(&[1.0, 1.0], 1).unwrap());
    let gradients = layer.backward(&[0.3], edge, ones).unwrap();
    assert_abs_diff_eq!(gradients.by_weights[0], -0.3f64.sin() - 0.3f64.cos(), epsilon = 1e-12);
    assert!(gradients.by_inputs.unwrap_err().to_string().contains("column 0 of input row 1"));

    circuit.rx(Expr::bit(1), 0);
    let layer = Layer::new(Model::new(circuit, PauliWord::z(0)).unwrap());
    let cases: [(&[f64], &[f64], usize, &str); 6] = [
        (&[0.3], &[0.0, 1.0, 2.0, 1.0], 2, "row 1 (from 0): its angle comes to NaN; check the row"),
        (&[0.3], &[0.0, 0.5], 2, "read as a bit"),
        (&[0.3], &[f64::NAN, 1.0], 2, "the inputs"),
        (&[0.3], &[0.0], 1, "expected 2, found 1"),
        (&[0.3, 0.1], &[0.0, 1.0], 2, "weights"),
        (&[0.3], &[], 2, "input rows"),
    ];
    for (weights, inputs, columns, cause) in cases {
        let message =
            layer.forward(weights, rows(inputs, columns).unwrap()).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(layer.backward(&[0.3], edge, ones.subrows(0, 1)).is_err());
}

#[test]
fn a_truncated_layer_keeps_its_tape_for_like_rows_and_knows_its_error() {
    let model = wide::brickwork(10, 6);
    let weights = weights(&model, 1);
    let exact = Layer::new(model.clone()).with_simulator(SimulatorChoice::Statevector);
    let keeping = |words| {
        Layer::new(model.clone())
            .with_resources(Resources { words: Some(words), ..Resources::default() })
    };
    let error = |layer: &Layer, inputs: &Mat<f64>| {
        let [found, truth] =
            [layer, &exact].map(|layer| layer.forward(&weights, inputs.as_ref()).unwrap());
        (found - truth).norm_l2() / (inputs.nrows() as f64).sqrt()
    };

    let (layer, first) = (keeping(256), table(32, 10, 0));
    let true_error = error(&layer, &first);
    let truncation = layer.truncation().unwrap();
    assert!(true_error > 1e-3 && !truncation.is_precise);
    assert!(
        truncation.error.is_none_or(|error| error > true_error / 2.0),
        "{truncation:?} {true_error}"
    );

    // Only the same tape gives the same bits.
    let before = layer.forward(&weights, first.as_ref()).unwrap();
    (1..4).for_each(|seed| drop(layer.forward(&weights, table(32, 10, seed).as_ref()).unwrap()));
    assert_eq!(layer.forward(&weights, first.as_ref()).unwrap(), before);

    // A tape for rows of zeros would not serve these.
    let misled = keeping(256);
    misled.forward(&weights, Mat::zeros(32, 10).as_ref()).unwrap();
    assert!(error(&misled, &first) < 1.5 * true_error);
}

#[test]
fn the_error_is_measured_again_at_other_weights_and_at_inputs_of_another_scale() {
    let model = wide::brickwork(10, 6);
    let (wide_angles, inputs) = (weights(&model, 1), table(8, 10, 0));
    let small_angles = Vec::from_iter(wide_angles.iter().map(|angle| angle / 1000.0));
    let layer =
        Layer::new(model).with_resources(Resources { words: Some(256), ..Resources::default() });
    let after = |weights: &[f64], inputs: &Mat<f64>| {
        layer.forward(weights, inputs.as_ref()).unwrap();
        layer.truncation().unwrap()
    };
    // The calls from 9 to 15 are not measured by their number.
    (1..8).for_each(|_| _ = after(&small_angles, &inputs));
    let at_small_angles = after(&small_angles, &inputs);
    assert!(at_small_angles.is_precise);
    assert_eq!(after(&small_angles, &(1.1 * &inputs)), at_small_angles);
    let at_wide_angles = after(&wide_angles, &inputs);
    assert!(!at_wide_angles.is_precise);
    assert_ne!(after(&wide_angles, &(3.0 * &inputs)), at_wide_angles);
}
