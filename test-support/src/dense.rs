//! A plain simulator on the whole register, which shares no code with the library: it reads a
//! model's instructions, and takes its gates from the textbook.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use num_complex::Complex64 as C;
use qnn_circuit::Token;
use qnn_circuit::pauli::{Letter, PauliWord};
use qnn_circuit::{Circuit, Expr, Function, Gate, Model, Operation, Operator};

type Matrix = [[C; 2]; 2];

const O: C = C::ZERO;
const L: C = C::ONE;
const I: C = C::I;

fn pauli(letter: Letter) -> Matrix {
    match letter {
        Letter::I => [[L, O], [O, L]],
        Letter::X => [[O, L], [L, O]],
        Letter::Y => [[O, -I], [I, O]],
        Letter::Z => [[L, O], [O, -L]],
    }
}

fn apply(state: &mut [C], matrix: Matrix, target: usize, control: Option<usize>) {
    for low in 0..state.len() {
        if low >> target & 1 == 0 && control.is_none_or(|control| low >> control & 1 == 1) {
            let high = low | 1 << target;
            [state[low], state[high]] =
                matrix.map(|row| row[0] * state[low] + row[1] * state[high]);
        }
    }
}

fn gate(state: &mut [C], name: Gate, [a, b]: [usize; 2]) {
    let (h, plus, minus) = (L * FRAC_1_SQRT_2, (L + I) / 2.0, (L - I) / 2.0);
    let mut sequence =
        |gates: &[(Gate, [usize; 2])]| gates.iter().for_each(|&(name, on)| gate(state, name, on));
    match name {
        Gate::Dcx => sequence(&[(Gate::Cx, [a, b]), (Gate::Cx, [b, a])]),
        Gate::Swap => sequence(&[(Gate::Dcx, [a, b]), (Gate::Cx, [a, b])]),
        Gate::ISwap => sequence(&[
            (Gate::S, [a, a]),
            (Gate::S, [b, b]),
            (Gate::Cz, [a, b]),
            (Gate::Swap, [a, b]),
        ]),
        Gate::Ecr => sequence(&[
            (Gate::S, [a, a]),
            (Gate::Sx, [b, b]),
            (Gate::Cx, [a, b]),
            (Gate::X, [a, a]),
        ]),
        Gate::I => {}
        Gate::X => apply(state, pauli(Letter::X), a, None),
        Gate::Y => apply(state, pauli(Letter::Y), a, None),
        Gate::Z => apply(state, pauli(Letter::Z), a, None),
        Gate::H => apply(state, [[h, h], [h, -h]], a, None),
        Gate::S => apply(state, [[L, O], [O, I]], a, None),
        Gate::Sdg => apply(state, [[L, O], [O, -I]], a, None),
        Gate::Sx => apply(state, [[plus, minus], [minus, plus]], a, None),
        Gate::Sxdg => apply(state, [[minus, plus], [plus, minus]], a, None),
        Gate::Cx => apply(state, pauli(Letter::X), b, Some(a)),
        Gate::Cy => apply(state, pauli(Letter::Y), b, Some(a)),
        Gate::Cz => apply(state, pauli(Letter::Z), b, Some(a)),
        other => panic!("no matrix for {other}"),
    }
}

fn times(word: &PauliWord, state: &[C]) -> Vec<C> {
    let mut state = state.to_vec();
    word.iter().for_each(|(qubit, letter)| apply(&mut state, pauli(letter), qubit, None));
    state
}

fn evaluate(expr: &Expr, theta: &[f64], input: &[f64]) -> f64 {
    let mut stack = Vec::new();
    for token in expr.tokens() {
        let mut pop = || stack.pop().unwrap();
        let value = match *token {
            Token::Constant(value) => value,
            Token::Input(column) | Token::Bit(column) => input[column],
            Token::Parameter(number) => theta[number],
            Token::Function(Function::Tanh) => f64::tanh(pop()),
            Token::Operator(Operator::Add) => pop() + pop(),
            Token::Operator(Operator::Mul) => pop() * pop(),
            // The right operand is on top.
            Token::Operator(Operator::Sub) => -pop() + pop(),
            Token::Operator(Operator::Greater) => f64::from(pop() < pop()),
            other => panic!("no rule for {other:?}"),
        };
        stack.push(value);
    }
    stack[0]
}

pub fn angle(angle: &qnn_circuit::Angle, theta: &[f64], input: &[f64]) -> f64 {
    let terms = angle.terms().iter();
    let terms = terms.map(|(number, scale)| theta[*number] * evaluate(scale, theta, input));
    evaluate(angle.offset(), theta, input) + terms.sum::<f64>()
}

fn run(state: &mut [C], circuit: &Circuit, theta: &[f64], input: &[f64]) {
    for instruction in circuit.instructions() {
        match &instruction.operation {
            Operation::Gate(name, qubits) => gate(state, *name, *qubits),
            Operation::Rotation(axis, angle) => {
                let (sin, cos) = (self::angle(angle, theta, input) / 2.0).sin_cos();
                let turned = times(axis, state);
                state.iter_mut().zip(turned).for_each(|(a, b)| *a = cos * *a - I * sin * b);
            }
            Operation::Encoding(encoding) => {
                let mut gates = Circuit::new(circuit.qubits(), 0);
                encoding.encode(input, &mut gates).unwrap();
                run(state, &gates, theta, input);
            }
            other => panic!("no rule for {other:?}"),
        }
    }
}

pub fn value(model: &Model, theta: &[f64], input: &[f64]) -> f64 {
    let mut state = vec![O; 1 << model.qubits()];
    let register = model.circuit().amplitude_qubits();
    let format = model.circuit().amplitude_format();
    let mut amplitudes = match (register, format.is_complex) {
        ([], _) => vec![L],
        (_, true) => Vec::from_iter(input.chunks(2).map(|pair| L * pair[0] + I * pair[1])),
        (_, false) => Vec::from_iter(input.iter().map(|value| L * value)),
    };
    amplitudes.resize(1 << register.len(), L * format.padding);
    let norm = amplitudes.iter().map(|value| value.norm_sqr()).sum::<f64>().sqrt();
    for (column, value) in amplitudes.iter().enumerate() {
        let bits = register.iter().enumerate().map(|(bit, qubit)| (column >> bit & 1) << qubit);
        state[bits.sum::<usize>()] = value / norm;
    }
    run(&mut state, model.circuit(), theta, input);
    let expectation =
        |word| state.iter().zip(times(word, &state)).map(|(a, b)| (a.conj() * b).re).sum::<f64>();
    model.observables()[0]
        .words()
        .terms()
        .iter()
        .map(|(coefficient, word)| coefficient * expectation(word))
        .sum()
}

/// By central differences of sixth order, which are good to about 1e-12.
pub fn gradient(model: &Model, theta: &[f64], input: &[f64]) -> Vec<f64> {
    const STEP: f64 = 2e-3;
    let slope = |parameter: usize| {
        let at = |steps: f64| {
            let mut theta = theta.to_vec();
            theta[parameter] += steps * STEP;
            value(model, &theta, input)
        };
        (45.0 * (at(1.0) - at(-1.0)) - 9.0 * (at(2.0) - at(-2.0)) + at(3.0) - at(-3.0))
            / (60.0 * STEP)
    };
    (0..theta.len()).map(slope).collect()
}

/// Averages over uniform θ.
#[derive(Debug)]
pub struct Truth {
    pub mean: Vec<f64>,
    pub ntk: Vec<Vec<f64>>,
    pub covariance: Vec<Vec<f64>>,
    pub gradient_variance: Vec<f64>,
}

/// Integrates on a grid of `points` angles for each parameter, none of them Clifford. That is
/// exact unless a multiple of `points` is among the frequencies of a product of two values.
pub fn truth(model: &Model, inputs: &[Vec<f64>], points: usize) -> Truth {
    let (rows, parameters) = (inputs.len(), model.parameters());
    let square = vec![vec![0.0; rows]; rows];
    let (mut mean, mut ntk, mut covariance) = (vec![0.0; rows], square.clone(), square);
    let mut gradient_variance = vec![0.0; parameters];
    let count = points.pow(parameters as u32);
    for point in 0..count {
        let angle = |parameter| {
            0.4 + TAU * (point / points.pow(parameter as u32) % points) as f64 / points as f64
        };
        let theta: Vec<f64> = (0..parameters).map(angle).collect();
        let values: Vec<_> = inputs.iter().map(|input| value(model, &theta, input)).collect();
        let slopes: Vec<_> = inputs.iter().map(|input| gradient(model, &theta, input)).collect();
        for i in 0..rows {
            mean[i] += values[i] / count as f64;
            for (variance, slope) in gradient_variance.iter_mut().zip(&slopes[i]) {
                *variance += slope * slope / (count * rows) as f64;
            }
            for j in 0..rows {
                covariance[i][j] += values[i] * values[j] / count as f64;
                ntk[i][j] += slopes[i].iter().zip(&slopes[j]).map(|(a, b)| a * b).sum::<f64>()
                    / count as f64;
            }
        }
    }
    for (row, a) in covariance.iter_mut().zip(&mean) {
        row.iter_mut().zip(&mean).for_each(|(entry, b)| *entry -= a * b);
    }
    Truth { mean, ntk, covariance, gradient_variance }
}
