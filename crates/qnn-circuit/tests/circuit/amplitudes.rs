//! Rows as the starting state.

use approx::assert_abs_diff_eq;
use qnn_circuit::pauli::PauliWord;
use qnn_circuit::{Circuit, Class, Error, Grid, Model, Network};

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
