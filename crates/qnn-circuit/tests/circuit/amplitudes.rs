//! Rows as the starting state.

use approx::assert_abs_diff_eq;
use qnn_circuit::pauli::PauliWord;
use qnn_circuit::simulation::Tuning;
use qnn_circuit::{AmplitudeFormat, Circuit, Class, Error, Grid, Model, Network};
use test_support::dense;

/// Three qubits with RY on each, and Z on one.
fn model(register: &[usize], measured: usize) -> Result<Model, Error> {
    let mut circuit = Circuit::new(3, 0);
    circuit.amplitudes(register.iter().copied());
    (0..3).for_each(|qubit| _ = circuit.trainable(PauliWord::y(qubit)));
    Model::new(circuit, PauliWord::z(measured))
}

#[test]
fn the_first_qubit_named_is_the_lowest_bit_and_short_rows_are_padded() {
    // Column 1 sets qubit 2, and column 2 sets qubit 0. No square may overflow or vanish.
    let rows = [vec![0.0, 5.0], vec![3e200, 0.0, -4e200], vec![0.0, 0.0, 0.0, 1e-300]];
    for (measured, expected) in [(2, [-1.0, 1.0, -1.0]), (0, [1.0, -0.28, -1.0]), (1, [1.0; 3])] {
        let network = Network::new(model(&[2, 0], measured).unwrap().bind(&rows).unwrap()).unwrap();
        assert_abs_diff_eq!(
            network.values(&[0.0; 3], &[0, 1, 2]).unwrap()[..],
            expected,
            epsilon = 1e-15
        );
    }
}

#[test]
fn a_bad_row_is_refused_with_its_number() {
    let model = model(&[0, 1], 0).unwrap();
    for (bad, cause) in [
        (vec![0.0; 3], "zero"),
        (vec![], "zero"),
        (vec![1.0; 5], "at least 3 qubits"),
        (vec![f64::NAN], "not finite"),
    ] {
        let message = model.bind(&[vec![1.0], vec![1.0, 2.0], bad]).unwrap_err().to_string();
        assert!(message.contains("row 2") && message.contains(cause), "{message}");
    }
}

#[test]
fn a_bad_register_is_refused() {
    assert!(model(&[0, 3], 0).unwrap_err().to_string().contains("qubit 3 does not exist"));
    assert!(model(&[1, 1], 0).unwrap_err().to_string().contains("named twice"));
}

#[test]
fn clifford_points_refuse_amplitudes_that_a_term_sees() {
    let bind = |measured| model(&[0, 1], measured).unwrap().bind(&[[1.0, 2.0]]).unwrap();
    let (seen, unseen) = (bind(0), bind(2));
    assert_eq!((seen.class(), seen.cones()[0].qubits()), (Class::General, &[0, 1][..]));
    assert!(Grid::new(&seen).unwrap_err().to_string().contains("`amplitudes`"));
    assert_eq!(unseen.class(), Class::Clifford);
}

#[test]
fn complex_and_padded_amplitudes_and_their_derivatives_agree_with_dense_simulation() {
    let (theta, row) = ([0.3, -0.8, 1.1], [0.5, -1.0, 0.25, 2.0, 0.7, 0.1]);
    for (is_complex, padding) in [(false, 0.5), (true, 0.0), (true, -2.0)] {
        let mut circuit = model(&[2, 0, 1], 0).unwrap().circuit().clone();
        circuit
            .set_amplitude_format(AmplitudeFormat { is_complex, padding })
            .cx(2, 0)
            .rx(0.9, 0)
            .cx(1, 0);
        let model = Model::new(circuit, PauliWord::z(0)).unwrap();
        let short = Network::new(model.bind(&[&row[..2], &row]).unwrap()).unwrap().value(&theta, 0);
        assert_abs_diff_eq!(
            short.unwrap(),
            dense::value(&model, &theta, &row[..2]),
            epsilon = 1e-12
        );

        let by_column = |column: usize| {
            let at = |by: f64| {
                let moved: [f64; 6] =
                    std::array::from_fn(|at| row[at] + by * f64::from(at == column));
                dense::value(&model, &theta, &moved)
            };
            (at(1e-5) - at(-1e-5)) / 2e-5
        };
        for tuning in [Tuning::default(), Tuning { tile_qubits: None, ..Tuning::default() }] {
            let network = Network::tuned(model.bind_open(row.len()).unwrap(), tuning).unwrap();
            let (value, gradient) =
                network.value_and_gradient(&[&theta[..], &row].concat(), 0).unwrap();
            assert_abs_diff_eq!(value, dense::value(&model, &theta, &row), epsilon = 1e-12);
            assert_abs_diff_eq!(
                gradient[3..],
                Vec::from_iter((0..6).map(by_column))[..],
                epsilon = 1e-8
            );
        }
        assert_eq!(model.bind(&[[1.0; 3]]).is_err(), is_complex);
    }
}
