//! Stacked modifiers, and powers that are no integers.

use qnn_circuit::Operation;

use crate::dense::{assert_same_up_to_phase, controlled, identity, matrix, product, unitary};
use crate::gates::call_unitary;
use crate::read;

const DEFINITIONS: &str = "
    gate flip q { U(π, 0, π) q; gphase(-π/2); }
    gate both(angle) q { rx(angle) q; h q; gphase(angle); t q; }
    gate undone(angle) q { gphase(-angle); tdg q; h q; rx(-angle) q; }
    gate root_h q { ry(-π/4) q; s q; ry(π/4) q; }
    gate root_swap q, r { cx r, q; csx q, r; cx r, q; }
    gate z_cubed q { z q; z q; z q; }";

#[test]
fn controls_take_the_first_qubits_in_order() {
    let gate = call_unitary(DEFINITIONS, "ctrl @ both(a)", 4);
    let gate = matrix(4, |i, j| gate[i][j] / gate[0][0]);
    let wanted = controlled(&controlled(&controlled(&gate, false), false), true);
    let found = call_unitary(DEFINITIONS, "ctrl @ negctrl(2) @ ctrl @ both(a)", 32);
    assert_same_up_to_phase(&found, &wanted, "stacked controls");
}

#[test]
fn modified_gates_equal_their_known_forms_with_the_phase() {
    for (call, same, size) in [
        ("inv @ both(a)", "undone(a)", 2),
        ("inv @ inv @ both(a)", "both(a)", 2),
        ("pow(0.5) @ z", "s", 2),
        ("pow(1/2) @ x", "sx", 2),
        ("pow(0.5) @ flip", "sx", 2),
        ("pow(-0.5) @ x", "sxdg", 2),
        ("inv @ pow(0.5) @ s", "tdg", 2),
        ("pow(0.5) @ inv @ z", "s", 2),
        ("pow(0.5) @ z_cubed", "s", 2),
        ("pow(0.5) @ h", "root_h", 2),
        ("pow(0.5) @ p(-π)", "s", 2),
        ("pow(0.5) @ p(4)", "p(2 - π)", 2),
        ("pow(0.25) @ rx(3 * π)", "rx(-π/4)", 2),
        ("pow(a) @ z", "p(π * a)", 2),
        ("pow(0.5) @ cx", "csx", 4),
        ("pow(0.5) @ swap", "root_swap", 4),
        ("pow(0.5) @ iswap", "xx_plus_yy(-π/2, 0)", 4),
        ("pow(0.5) @ c3x", "c3sqrtx", 16),
    ] {
        let under_control = |call| call_unitary(DEFINITIONS, &format!("ctrl @ {call}"), 2 * size);
        assert_same_up_to_phase(&under_control(call), &under_control(same), call);
    }
}

#[test]
fn a_cube_root_cubes_to_its_gate() {
    for gate in
        ["u3(0.3, 1.9, -2.6)", "U(5, 4, 3)", "both(2.5)", "u2(0, 0)", "r(π, 0.4)", "u3(0, 1, 1)"]
    {
        let root = call_unitary(DEFINITIONS, &format!("ctrl @ pow(1.0/3) @ {gate}"), 4);
        let wanted = call_unitary(DEFINITIONS, &format!("ctrl @ {gate}"), 4);
        assert_same_up_to_phase(&product(&root, &product(&root, &root)), &wanted, gate);
    }
}

#[test]
fn a_bit_as_the_exponent_switches_any_gate() {
    let circuit = read("input bit x; pow(x) @ ecr $0, $1;");
    assert_same_up_to_phase(&unitary(&circuit, &[], &[0.0]), &identity(4), "off");
    assert_same_up_to_phase(&unitary(&circuit, &[], &[1.0]), &call_unitary("", "ecr", 4), "on");
}

#[test]
fn a_power_of_a_rotation_keeps_its_parameter_in_one_place() {
    let circuit = read("input float t; pow(-3) @ rx(t) $0;");
    let [only] = circuit.instructions() else { panic!("{circuit:?}") };
    assert!(
        matches!(&only.operation, Operation::Rotation(_, angle) if angle.terms() == [(0, (-3.0).into())])
    );
}
