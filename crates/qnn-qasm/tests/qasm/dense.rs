//! A plain simulator. Qubit 0 is the lowest bit of an index.

use num_complex::Complex64;
use pauli::{Letter, PauliSum, PauliWord};
use qnn_circuit::Token;
use qnn_circuit::{Circuit, Expr, Function, Operation, Operator};

/// Row by row.
pub(crate) type Matrix = Vec<Vec<Complex64>>;

pub(crate) fn matrix(size: usize, entry: impl Fn(usize, usize) -> Complex64) -> Matrix {
    (0..size).map(|i| (0..size).map(|j| entry(i, j)).collect()).collect()
}

pub(crate) fn identity(size: usize) -> Matrix {
    matrix(size, |i, j| f64::from(i == j).into())
}

pub(crate) fn product(a: &Matrix, b: &Matrix) -> Matrix {
    matrix(a.len(), |i, j| (0..a.len()).map(|k| a[i][k] * b[k][j]).sum())
}

pub(crate) fn adjoint(a: &Matrix) -> Matrix {
    matrix(a.len(), |i, j| a[j][i].conj())
}

/// The gate under a new first qubit, where that holds `on`.
pub(crate) fn controlled(gate: &Matrix, on: bool) -> Matrix {
    let active = |index: usize| index % 2 == usize::from(on);
    matrix(2 * gate.len(), |i, j| {
        if active(i) && active(j) { gate[i / 2][j / 2] } else { f64::from(i == j).into() }
    })
}

#[track_caller]
pub(crate) fn assert_same_up_to_phase(found: &Matrix, wanted: &Matrix, what: &str) {
    assert_eq!(found.len(), wanted.len(), "{what}");
    let pairs = || found.iter().flatten().zip(wanted.iter().flatten());
    let phase = Complex64::cis(pairs().map(|(a, b)| a * b.conj()).sum::<Complex64>().arg());
    assert!(
        pairs().all(|(a, b)| (a - phase * b).norm() < 1e-12),
        "{what}:\n{found:.3?}\n{wanted:.3?}"
    );
}

fn evaluate(expression: &Expr, x: &[f64]) -> f64 {
    let mut stack = Vec::new();
    for token in expression.tokens() {
        let value = match *token {
            Token::Constant(value) => value,
            Token::Input(column) | Token::Integer { column, .. } => x[column],
            Token::Bit(column) => {
                assert!(x[column] == 0.0 || x[column] == 1.0);
                x[column]
            }
            Token::Function(function) => apply(function, stack.pop().unwrap()),
            Token::Operator(operator) => {
                let right = stack.pop().unwrap();
                combine(stack.pop().unwrap(), operator, right)
            }
            _ => unreachable!(),
        };
        stack.push(value);
    }
    stack[0]
}

fn apply(function: Function, value: f64) -> f64 {
    Expr::from(value).apply(function).as_constant().unwrap()
}

fn combine(left: f64, operator: Operator, right: f64) -> f64 {
    Expr::from(left).combine(operator, right).as_constant().unwrap()
}

/// The angles of a circuit's rotations.
pub(crate) fn angles(circuit: &Circuit, theta: &[f64], x: &[f64]) -> Vec<f64> {
    let angles = circuit.instructions().iter().filter_map(|instruction| {
        let Operation::Rotation(_, angle) = &instruction.operation else { return None };
        let terms =
            angle.terms().iter().map(|(parameter, scale)| theta[*parameter] * evaluate(scale, x));
        Some(evaluate(angle.offset(), x) + terms.sum::<f64>())
    });
    angles.collect()
}

fn pauli_times(word: &PauliWord, state: &[Complex64]) -> Vec<Complex64> {
    word.iter().fold(state.to_vec(), |state, (qubit, letter)| {
        let amplitude = |index: usize| {
            let (flipped, sign) =
                (state[index ^ 1 << qubit], if index >> qubit & 1 == 1 { -1.0 } else { 1.0 });
            match letter {
                Letter::I => state[index],
                Letter::X => flipped,
                Letter::Y => -Complex64::I * sign * flipped,
                Letter::Z => sign * state[index],
            }
        };
        (0..state.len()).map(amplitude).collect()
    })
}

fn gate_times(gate: &Matrix, qubits: &[usize], state: &[Complex64]) -> Vec<Complex64> {
    let spread = |local: usize| {
        qubits.iter().enumerate().map(|(bit, qubit)| (local >> bit & 1) << qubit).sum::<usize>()
    };
    let mask = spread(gate.len() - 1);
    let amplitude = |index: usize| {
        let row = (0..gate.len()).find(|&row| spread(row) == index & mask).unwrap();
        (0..gate.len())
            .map(|column| gate[row][column] * state[index & !mask | spread(column)])
            .sum()
    };
    (0..state.len()).map(amplitude).collect()
}

fn run(circuit: &Circuit, theta: &[f64], x: &[f64], start: usize) -> Vec<Complex64> {
    let mut angles = angles(circuit, theta, x).into_iter();
    let state = (0..1 << circuit.qubits()).map(|index| f64::from(index == start).into()).collect();
    circuit.instructions().iter().fold(state, |state: Vec<_>, instruction| {
        match &instruction.operation {
            Operation::Gate(gate, qubits) => {
                gate_times(&gate.matrix(), &qubits[..gate.arity()], &state)
            }
            Operation::Rotation(axis, _) => {
                let (sin, cos) = (angles.next().unwrap() / 2.0).sin_cos();
                state
                    .iter()
                    .zip(pauli_times(axis, &state))
                    .map(|(a, b)| cos * a - Complex64::I * sin * b)
                    .collect()
            }
            _ => unreachable!(),
        }
    })
}

pub(crate) fn unitary(circuit: &Circuit, theta: &[f64], x: &[f64]) -> Matrix {
    let columns: Matrix =
        (0..1 << circuit.qubits()).map(|start| run(circuit, theta, x, start)).collect();
    matrix(columns.len(), |i, j| columns[j][i])
}

pub(crate) fn value(circuit: &Circuit, observable: &PauliSum, theta: &[f64], x: &[f64]) -> f64 {
    let state = run(circuit, theta, x, 0);
    let expectation = |word| {
        state.iter().zip(pauli_times(word, &state)).map(|(a, b)| (a.conj() * b).re).sum::<f64>()
    };
    observable.terms().iter().map(|(coefficient, word)| coefficient * expectation(word)).sum()
}
