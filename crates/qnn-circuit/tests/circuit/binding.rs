use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use qnn_circuit::pauli::{PauliSum, PauliWord};
use qnn_circuit::{Angle, Bound, Circuit, Class, Error, Expr, Function, Gate, Grid, Model, ansatz};

/// Binds gates between two trainable RY layers on two qubits, for x = 0 and 1.
fn between(gates: impl Fn(&mut Circuit) -> &mut Circuit) -> Result<Bound, Error> {
    let mut circuit = Circuit::new(2, 1);
    circuit.trainable(PauliWord::y(0)).trainable(PauliWord::y(1));
    gates(&mut circuit).trainable(PauliWord::y(0)).trainable(PauliWord::y(1));
    Model::new(circuit, PauliSum::sum_z(2))?.bind(&[[0.0], [1.0]])
}

fn class(gates: impl Fn(&mut Circuit) -> &mut Circuit) -> Class {
    between(gates).unwrap().class()
}

fn zx() -> PauliWord {
    "Z0 X1".parse().unwrap()
}

#[test]
fn rotations_merge_when_axis_and_sign_agree_for_every_input() {
    assert_eq!(class(|c| c.rz(FRAC_PI_4, 0).ry(0.0, 0).rz(FRAC_PI_4, 0)), Class::Clifford);
    assert_eq!(class(|c| c.rotate(FRAC_PI_4, zx()).x(0).rotate(-FRAC_PI_4, zx())), Class::Clifford);
    assert_eq!(class(|c| c.rz(0.3, 0).h(0).cx(1, 0).rx(-0.3, 0)), Class::Clifford);
    assert_eq!(class(|c| c.ry(0.3, 0)), Class::Clifford);
    assert_eq!(class(|c| c.ry(PI * Expr::input(0) + 0.3, 0)), Class::Clifford);
    assert_eq!(
        class(|c| c.rz(FRAC_PI_4 * Expr::bit(0), 0).rz(FRAC_PI_4 * Expr::bit(0), 0)),
        Class::Clifford
    );
    let flip = |circuit: &mut Circuit| _ = circuit.gate_if(0, Gate::X, [0; 2]);
    let flipped = |times: usize| {
        class(|c| {
            c.rz(0.3, 0);
            (0..times).for_each(|_| flip(c));
            c.rz(-0.3, 0)
        })
    };
    assert_eq!([flipped(1), flipped(2)], [Class::General, Class::Clifford]);
}

#[test]
fn nothing_is_rounded_but_the_digits_of_an_exporter() {
    assert_eq!(class(|c| c.rz(FRAC_PI_2 + 5e-10, 0)), Class::Clifford);
    assert_eq!(class(|c| c.rz(FRAC_PI_2 + 5e-9, 0)), Class::General);
    // Every float this large is a whole multiple of the float nearest to π/2, but not of π/2.
    assert_eq!(class(|c| c.rz(FRAC_PI_2 * 2f64.powi(60), 0)), Class::General);
    let bound = between(|c| c.rz(1.57, 0)).unwrap();
    let message = Grid::new(&bound).unwrap_err().to_string();
    assert!(
        message.contains("`rz`") && message.contains("1.57") && message.contains("untranspiled"),
        "{message}"
    );
}

#[test]
fn parameters_decide_the_shared_class() {
    assert_eq!(class(|c| c.rx(Angle::parameter(0), 0)), Class::Shared);
    let scaled = |scale: Expr| {
        class(|c| {
            let angle = c.parameter() * scale.clone();
            c.rx(angle, 0)
        })
    };
    assert_eq!([-3.0, 0.5].map(|scale| scaled(scale.into())), [Class::Clifford, Class::Shared]);
    assert_eq!(scaled(Expr::input(0)), Class::Shared);
}

#[test]
fn a_gate_in_no_light_cone_leaves_the_class_alone() {
    let bind = |term: usize| {
        let mut circuit = Circuit::new(3, 0);
        circuit.trainable(PauliWord::y(0)).ry(0.3, 2).trainable(PauliWord::y(1));
        circuit.h(1).rz(FRAC_PI_4, 1).h(1).rx(Angle::parameter(0) * 0.5, 1);
        Model::new(circuit, PauliWord::z(term)).unwrap().bind(&[[0.0; 0]]).unwrap()
    };
    assert_eq!(
        [0, 1, 2].map(|term| bind(term).class()),
        [Class::Clifford, Class::Shared, Class::Product]
    );
    // The rotation that shares the first parameter has no say in its angle or its derivative.
    let bound = bind(0);
    let grid = Grid::new(&bound).unwrap();
    assert_eq!(grid.theta(&[1, 0]).unwrap(), [FRAC_PI_2, 0.0]);
    assert_eq!(grid.parameter_shift(&[1, 0], 0).unwrap(), [-1.0, 0.0]);
    assert_eq!(grid.gradient(&[1, 0], 0).unwrap(), [-1.0, 0.0]);
}

#[test]
fn light_cones_leave_out_what_commutes() {
    let circuit = ansatz::brickwork(20, 3, ansatz::Encoding::Angle).unwrap();
    let bound =
        Model::new(circuit, PauliSum::sum_z(20)).unwrap().bind(&[[0.1; 20], [0.2; 20]]).unwrap();
    assert_eq!(bound.class(), Class::Product);
    assert_eq!(bound.cones()[10].qubits(), [8, 9, 10, 11, 12, 13]);
    // The last RZ commutes with the term. Before it come layers of 2, 4 and 6 qubits. In the last two
    // of those, the lowest qubit holds only Z, which its RZ leaves alone.
    assert_eq!(bound.cones()[10].parameters().len(), 1 + 2 * (2 + 4 + 6) - 2);
}

#[test]
fn bad_models_and_inputs_are_named() {
    let message = |result: Result<Bound, Error>| result.unwrap_err().to_string();
    assert!(message(between(|c| c.cx(1, 1))).contains("qubit 1 twice"));
    assert!(message(between(|c| c.gate_if(0, Gate::Cz, [1, 1]))).contains("qubit 1 twice"));
    assert!(message(between(|c| c.h(2))).contains("qubit 2 does not exist"));
    assert!(message(between(|c| c.rx(Angle::parameter(9), 0))).contains("parameter 9"));
    assert!(message(between(|c| c.rx(Expr::input(1), 0))).contains("feature 1"));
    assert!(message(between(|c| c.rx(f64::NAN, 0))).contains("not a finite number"));
    assert!(message(between(|c| c.rx(Expr::input(0).apply(Function::Ln), 0))).contains("row 0"));
    let trainable = |_: &[f64], circuit: &mut Circuit| _ = circuit.trainable(PauliWord::x(0));
    assert!(message(between(|c| c.encode(trainable))).contains("plain angles"));

    let mut circuit = Circuit::new(2, 1);
    circuit.gate_if(0, Gate::X, [0; 2]);
    let model = |circuit: &Circuit, term| Model::new(circuit.clone(), PauliWord::z(term));
    assert!(model(&circuit, 0).unwrap_err().to_string().contains("`train_rotations`"));
    circuit.trainable(PauliWord::x(0));
    assert!(model(&circuit, 5).unwrap_err().to_string().contains("`Z5`"));
    let model = model(&circuit, 0).unwrap();
    assert!(message(model.bind(&[[0.0], [0.5]])).contains("`x[0]` is 0.5"));
    assert!(message(model.bind(&[[0.0, 1.0]])).contains("expected 1, found 2"));
    assert!(matches!(model.bind(&[[0.0]; 0]), Err(Error::NoInputs)));
    assert!(ansatz::brickwork(0, 1, ansatz::Encoding::Basis).is_err());
    assert!(ansatz::brickwork(10, usize::MAX, ansatz::Encoding::Basis).is_err());
}

#[test]
fn one_pass_gives_the_sizes_of_the_light_cones() {
    use crate::random::{Kind, model};

    let kinds = [Kind::Flips, Kind::Cliffords, Kind::Shared, Kind::Formulas, Kind::Amplitudes];
    let random =
        kinds.into_iter().flat_map(|kind| (0..20).map(move |seed| model(kind, seed, 7, 9)));
    let ladder = ansatz::hardware_efficient(40, 2, ansatz::Encoding::Angle).unwrap();
    let ladder = (Model::new(ladder, PauliSum::sum_z(40)).unwrap(), vec![vec![0.3; 40]]);
    for (model, inputs) in random.chain([ladder]) {
        let bound = model.bind(&inputs).unwrap();
        let sizes = bound.cones().iter().map(|cone| (cone.qubits().len(), cone.parameters().len()));
        let found = bound.cone_sizes().into_iter().map(|size| (size.qubits, size.parameters));
        assert_eq!(Vec::from_iter(found), Vec::from_iter(sizes));
    }
}
