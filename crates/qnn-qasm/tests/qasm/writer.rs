//! What is written reads back.

use clifford_sim::Gate;
use pauli::{Letter, PauliWord};
use qnn_circuit::{Angle, Circuit, Expr, Function, Operation, Operator, ansatz};
use qnn_qasm::{Error, write_circuit};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::cases::cases;
use crate::dense::{assert_same_up_to_phase, unitary};
use crate::read;

fn round_trip(circuit: &Circuit) -> Circuit {
    let back = read(&write_circuit(circuit).unwrap());
    let shape = |circuit: &Circuit| {
        (circuit.qubits(), circuit.parameter_names().len(), circuit.feature_names().len())
    };
    assert_eq!(shape(&back), shape(circuit));
    back
}

fn rotations(circuit: &Circuit) -> Vec<&Angle> {
    let angles =
        circuit.instructions().iter().filter_map(|instruction| match &instruction.operation {
            Operation::Rotation(_, angle) => Some(angle),
            _ => None,
        });
    angles.collect()
}

fn random_expression(rng: &mut ChaCha8Rng, depth: usize) -> Expr {
    use Function::{Abs, Atan, Ceil, Cos, Floor, Neg, Sin};
    use Operator::{
        Add, Div, Equal, Greater, GreaterEqual, Less, LessEqual, Mul, NotEqual, Pow, Rem, Sub,
    };
    let constant = |rng: &mut ChaCha8Rng| {
        *[-2.0, 1e-7, 0.1, 3.0, -std::f64::consts::FRAC_PI_3, std::f64::consts::PI]
            .choose(rng)
            .unwrap()
    };
    match rng.random_range(0..if depth == 0 { 2 } else { 7 }) {
        0 => Expr::input(rng.random_range(0..2)),
        1 => Expr::bit(rng.random_range(1..3)),
        2 => random_expression(rng, depth - 1)
            .apply(*[Neg, Neg, Abs, Floor, Ceil, Sin, Cos, Atan].choose(rng).unwrap()),
        shape => {
            let operators = [
                Add,
                Sub,
                Mul,
                Div,
                Rem,
                Pow,
                Equal,
                NotEqual,
                Less,
                LessEqual,
                Greater,
                GreaterEqual,
            ];
            let left =
                if shape == 3 { constant(rng).into() } else { random_expression(rng, depth - 1) };
            let right =
                if shape == 4 { constant(rng).into() } else { random_expression(rng, depth - 1) };
            left.combine(*operators.choose(rng).unwrap(), right)
        }
    }
}

#[test]
fn random_angles_come_back_token_for_token() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    for _ in 0..500 {
        let mut circuit = Circuit::new(1, 3);
        let (a, b) = (circuit.parameter(), circuit.parameter());
        let [offset, scale] = [0; 2].map(|_| random_expression(&mut rng, 4));
        circuit.rx(b.clone() * scale - a + offset.clone(), 0).ry(offset, 0).rz(b * 0.1, 0);
        assert_eq!(
            rotations(&round_trip(&circuit)),
            rotations(&circuit),
            "{}",
            write_circuit(&circuit).unwrap()
        );
    }
}

#[test]
fn every_gate_and_axis_comes_back_with_its_unitary() {
    let mut circuits = Vec::new();
    for &gate in Gate::ALL {
        circuits.push(Circuit::new(3, 1).gate(gate, [2, 0]).gate_if(0, gate, [0, 1]).clone());
    }
    for code in 0..64 {
        let letters = (0..3).map(|qubit| {
            (qubit, [Letter::I, Letter::X, Letter::Y, Letter::Z][code >> (2 * qubit) & 3])
        });
        circuits.push(Circuit::new(3, 1).trainable(PauliWord::new(letters).unwrap()).clone());
    }
    for circuit in circuits {
        let [back, wanted] =
            [&round_trip(&circuit), &circuit].map(|circuit| unitary(circuit, &[0.7], &[1.0]));
        assert_same_up_to_phase(&back, &wanted, &write_circuit(&circuit).unwrap());
    }
}

#[test]
fn cases_and_ansatzes_come_back_instruction_for_instruction() {
    let mut circuits: Vec<_> =
        cases("circuits").into_iter().chain(cases("wide")).map(|case| case.circuit).collect();
    circuits.push(ansatz::brickwork(12, 2, ansatz::Encoding::Basis).unwrap());
    for circuit in circuits {
        let (back, text) = (round_trip(&circuit), write_circuit(&circuit).unwrap());
        assert_eq!(rotations(&back), rotations(&circuit));
        if !text.contains("gate ") {
            assert_eq!(write_circuit(&back).unwrap(), text);
        }
    }
}

#[test]
fn a_rotation_about_a_long_word_comes_back() {
    let axis = PauliWord::new((0..300).map(|qubit| (qubit, Letter::Y))).unwrap();
    assert_eq!(
        rotations(&round_trip(Circuit::new(300, 0).trainable(axis))),
        [&Angle::parameter(0)]
    );
}

#[test]
fn awkward_names_keep_their_roles_and_order() {
    let names = |names: &[&str]| names.iter().map(|name| name.to_string()).collect::<Vec<_>>();
    let parameters = names(&["θ[3]", "t", "x1", "pi", "a", "a", "", "2 words", "q", "rxx", "if"]);
    for (features, wanted) in [
        (["age", "x0"], ["_x_0_", "_x_1_"]),
        (["x5", "x2"], ["_x_0_", "_x_1_"]),
        (["x", "x[7]"], ["_x_0_", "_x_7_"]),
        (["x1", "x_3"], ["x1", "x_3"]),
    ] {
        let mut circuit = Circuit::with_names(1, parameters.clone(), names(&features));
        for number in (0..parameters.len()).rev() {
            circuit.rx(Angle::parameter(number) + Expr::input(number % 2), 0);
        }
        let back = round_trip(&circuit);
        assert_eq!(back.feature_names(), wanted);
        assert_eq!(back.parameter_names()[..2], ["_θ_3_", "t_"]);
        assert_eq!(rotations(&back), rotations(&circuit));
    }
}

#[test]
fn what_has_no_text_is_refused() {
    let new = || Circuit::new(2, 1);
    for (circuit, words) in [
        (new().encode(|_: &[f64], _: &mut Circuit| ()), "in code"),
        (new().rx(f64::NAN, 0), "not finite"),
        (new().h(2), "qubit that does not exist"),
        (new().cx(1, 1), "twice"),
        (new().rx(Angle::parameter(0), 0), "parameter that does not exist"),
        (new().rx(Expr::bit(1), 0), "feature that does not exist"),
        (&mut Circuit::new(0, 0), "no qubits"),
    ] {
        let error = write_circuit(circuit).unwrap_err();
        assert!(
            matches!(error, Error::Unwritable { .. }) && error.to_string().contains(words),
            "{error}"
        );
    }
}
