//! Every built-in gate against a matrix written out from its textbook form.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4};

use clifford_sim::Gate;
use num_complex::Complex64;
use qnn_circuit::Operation;

use crate::dense::{
    Matrix, adjoint, assert_same_up_to_phase, controlled, identity, matrix, product, unitary,
};
use crate::read;

const O: Complex64 = Complex64::ZERO;
const L: Complex64 = Complex64::ONE;
const I: Complex64 = Complex64::I;

/// The angles that the calls below name `a`, `b`, `c` and `d`.
const ANGLES: [f64; 4] = [0.7, -2.1, 4.4, 1.3];

fn rows<const N: usize>(rows: [[Complex64; N]; N]) -> Matrix {
    rows.map(Vec::from).into()
}

fn scaled(factor: Complex64, gate: &Matrix) -> Matrix {
    matrix(gate.len(), |i, j| factor * gate[i][j])
}

fn pair(first: &Matrix, second: &Matrix) -> Matrix {
    matrix(4, |i, j| first[i % 2][j % 2] * second[i / 2][j / 2])
}

fn rotation(pauli: &Matrix, angle: f64) -> Matrix {
    let (sin, cos) = (angle / 2.0).sin_cos();
    matrix(pauli.len(), |i, j| cos * f64::from(i == j) - I * sin * pauli[i][j])
}

fn phase(angle: f64) -> Matrix {
    rows([[L, O], [O, Complex64::cis(angle)]])
}

/// Qiskit's U.
fn euler(theta: f64, phi: f64, lambda: f64) -> Matrix {
    let ((sin, cos), cis) = ((theta / 2.0).sin_cos(), Complex64::cis);
    rows([[cos * L, -sin * cis(lambda)], [sin * cis(phi), cos * cis(phi + lambda)]])
}

/// The identity on so many states, with `block` on two of them.
fn on_states(size: usize, states: [usize; 2], block: &Matrix) -> Matrix {
    let place = |index| states.iter().position(|&state| state == index);
    matrix(size, |i, j| {
        place(i).zip(place(j)).map_or(f64::from(i == j).into(), |(i, j)| block[i][j])
    })
}

fn controls(count: usize, gate: &Matrix) -> Matrix {
    (0..count).fold(gate.clone(), |gate, _| controlled(&gate, true))
}

fn table() -> Vec<(&'static str, Matrix)> {
    let ([a, b, c, d], cis) = (ANGLES, Complex64::cis);
    let (x, y, z) = (rows([[O, L], [L, O]]), rows([[O, -I], [I, O]]), rows([[L, O], [O, -L]]));
    let h = scaled(FRAC_1_SQRT_2.into(), &rows([[L, L], [L, -L]]));
    let sx = scaled(0.5.into(), &rows([[L + I, L - I], [L - I, L + I]]));
    let swap = on_states(4, [1, 2], &x);
    let r = |theta, phi: f64| rotation(&rows([[O, cis(-phi)], [cis(phi), O]]), theta);
    // OpenQASM 3 gives U a form whose period is 2π in θ.
    let (plus, minus) = ((L + cis(a)) / 2.0, (L - cis(a)) / 2.0);
    let specified = rows([[plus, -I * cis(c) * minus], [I * cis(b) * minus, cis(b + c) * plus]]);
    let ecr = rows([[O, L, O, I], [L, O, -I, O], [O, I, O, L], [-I, O, L, O]]);
    vec![
        ("id", identity(2)),
        ("u0(a)", identity(2)),
        ("gphase(a)", scaled(cis(a), &identity(2))),
        ("x", x.clone()),
        ("y", y.clone()),
        ("z", z.clone()),
        ("h", h.clone()),
        ("s", phase(FRAC_PI_2)),
        ("sdg", phase(-FRAC_PI_2)),
        ("t", phase(FRAC_PI_4)),
        ("tdg", phase(-FRAC_PI_4)),
        ("sx", sx.clone()),
        ("sxdg", adjoint(&sx)),
        ("p(a)", phase(a)),
        ("phase(a)", phase(a)),
        ("u1(a)", phase(a)),
        ("rx(a)", rotation(&x, a)),
        ("ry(a)", rotation(&y, a)),
        ("rz(a)", rotation(&z, a)),
        ("r(a, b)", r(a, b)),
        ("U(a, b, c)", specified),
        ("u(a, b, c)", euler(a, b, c)),
        ("u3(a, b, c)", scaled(cis(-(b + c) / 2.0), &euler(a, b, c))),
        ("u2(a, b)", scaled(cis(-(a + b) / 2.0), &euler(FRAC_PI_2, a, b))),
        ("cx", controls(1, &x)),
        ("CX", controls(1, &x)),
        ("cy", controls(1, &y)),
        ("cz", controls(1, &z)),
        ("ch", controls(1, &h)),
        ("cs", controls(1, &phase(FRAC_PI_2))),
        ("csdg", controls(1, &phase(-FRAC_PI_2))),
        ("csx", controls(1, &sx)),
        ("cp(a)", controls(1, &phase(a))),
        ("cphase(a)", controls(1, &phase(a))),
        ("cu1(a)", controls(1, &phase(a))),
        ("crx(a)", controls(1, &rotation(&x, a))),
        ("cry(a)", controls(1, &rotation(&y, a))),
        ("crz(a)", controls(1, &rotation(&z, a))),
        ("cu3(a, b, c)", controls(1, &euler(a, b, c))),
        ("cu(a, b, c, d)", controls(1, &scaled(cis(d), &euler(a, b, c)))),
        ("swap", swap.clone()),
        ("iswap", on_states(4, [1, 2], &scaled(I, &x))),
        ("ecr", scaled(FRAC_1_SQRT_2.into(), &ecr)),
        ("dcx", rows([[L, O, O, O], [O, O, O, L], [O, L, O, O], [O, O, L, O]])),
        ("rxx(a)", rotation(&pair(&x, &x), a)),
        ("ryy(a)", rotation(&pair(&y, &y), a)),
        ("rzz(a)", rotation(&pair(&z, &z), a)),
        ("rzx(a)", rotation(&pair(&z, &x), a)),
        ("xx_plus_yy(a, b)", on_states(4, [1, 2], &r(a, b))),
        ("xx_minus_yy(a, b)", on_states(4, [0, 3], &r(a, b))),
        ("ccx", controls(2, &x)),
        ("ccz", controls(2, &z)),
        ("cswap", controls(1, &swap)),
        ("c3x", controls(3, &x)),
        ("c3sqrtx", controls(3, &sx)),
        ("c4x", controls(4, &x)),
        ("rccx", product(&on_states(8, [1, 5], &z), &on_states(8, [3, 7], &y))),
        (
            "rc3x",
            product(
                &on_states(16, [3, 11], &scaled(I, &z)),
                &on_states(16, [7, 15], &scaled(I, &y)),
            ),
        ),
    ]
}

/// The unitary of a call on all the qubits of a matrix of this size, with trainable angles.
pub(crate) fn call_unitary(definitions: &str, call: &str, size: usize) -> Matrix {
    let qubits: Vec<_> = (0..size.ilog2()).map(|qubit| format!("${qubit}")).collect();
    let inputs = "input float a; input float b; input float c; input float d;";
    unitary(&read(&format!("{inputs} {definitions} {call} {};", qubits.join(", "))), &ANGLES, &[])
}

#[test]
fn every_gate_has_its_matrix_under_every_modifier() {
    for (call, gate) in table() {
        let cube = product(&gate, &product(&gate, &gate));
        let forms = [
            ("", gate.clone()),
            ("ctrl @", controlled(&gate, true)),
            ("negctrl @", controlled(&gate, false)),
            ("ctrl @ inv @", controlled(&adjoint(&gate), true)),
            ("ctrl @ pow(3) @", controlled(&cube, true)),
            ("pow(-3) @ negctrl @", controlled(&adjoint(&cube), false)),
            ("ctrl @ pow(0) @", identity(2 * gate.len())),
        ];
        for (modifiers, wanted) in forms {
            let call = format!("{modifiers} {call}");
            assert_same_up_to_phase(&call_unitary("", &call, wanted.len()), &wanted, &call);
        }
    }
}

#[test]
fn the_table_covers_every_built_in_gate() {
    let tested: Vec<_> = table().iter().map(|row| row.0.split('(').next().unwrap()).collect();
    let composite =
        include_str!("../../src/gates.qasm").lines().filter_map(|line| line.strip_prefix("gate "));
    let composite = composite.map(|line| line.split(['(', ' ']).next().unwrap());
    for name in composite.chain(Gate::ALL.iter().map(|gate| gate.name())) {
        assert!(tested.contains(&name), "{name}");
    }
}

#[test]
fn a_condition_applies_a_gate_or_nothing() {
    for (call, gate) in table() {
        for (bit, wanted) in [(false, identity(gate.len())), (true, gate.clone())] {
            let qubits: Vec<_> = (0..gate.len().ilog2()).map(|qubit| format!("${qubit}")).collect();
            let [a, b, c, d] = ANGLES;
            let text = format!(
                "input bit x; const float a = {a}; const float b = {b}; const float c = {c}; const float d = {d};
                 if (x) {call} {};",
                qubits.join(", ")
            );
            assert_same_up_to_phase(&unitary(&read(&text), &[], &[bit.into()]), &wanted, call);
        }
    }
}

#[test]
fn clifford_gates_stay_gates() {
    let mut calls =
        vec!["ctrl @ x $0, $1;".to_string(), "negctrl @ y $0, $1;".into(), "CX $0, $1;".into()];
    for gate in Gate::ALL {
        let qubits = ["$0", "$1"][..gate.arity()].join(", ");
        calls.extend(
            ["", "inv @", "pow(2) @"].map(|modifier| format!("{modifier} {gate} {qubits};")),
        );
    }
    for call in calls {
        let circuit = read(&call);
        assert!(!circuit.instructions().is_empty());
        assert!(
            circuit.instructions().iter().all(|step| matches!(step.operation, Operation::Gate(..))),
            "{call}"
        );
    }
}
