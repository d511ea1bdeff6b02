//! Density matrices on three qubits, with every channel given by its Kraus operators.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use num_complex::Complex64;
use qnn_circuit::pauli::{Letter, PauliWord};
use qnn_circuit::{Channel, Gate, Model, Operation};

use crate::dense::Truth;

const SIZE: usize = 8;

#[derive(Clone, Copy)]
struct Matrix([[Complex64; SIZE]; SIZE]);

impl Matrix {
    fn from_fn(entry: impl Fn(usize, usize) -> Complex64) -> Self {
        Self(std::array::from_fn(|row| std::array::from_fn(|column| entry(row, column))))
    }

    /// A sum of words, each with a letter for each of the `qubits`.
    fn of(qubits: &[usize], terms: &[(Complex64, &[Letter])]) -> Self {
        let factor = |letter, row: usize, column: usize| match (letter, row, column) {
            (Letter::I, 0, 0) | (Letter::I, 1, 1) | (Letter::Z, 0, 0) => Complex64::ONE,
            (Letter::X, 0, 1) | (Letter::X, 1, 0) => Complex64::ONE,
            (Letter::Z, 1, 1) => -Complex64::ONE,
            (Letter::Y, 0, 1) => -Complex64::I,
            (Letter::Y, 1, 0) => Complex64::I,
            _ => Complex64::ZERO,
        };
        Self::from_fn(|row, column| {
            let entry = |letters: &[Letter]| -> Complex64 {
                let letter =
                    |qubit| qubits.iter().position(|&at| at == qubit).map(|at| letters[at]);
                let on =
                    |at| factor(letter(at).unwrap_or_default(), row >> at & 1, column >> at & 1);
                (0..3).map(on).product()
            };
            terms.iter().map(|(coefficient, letters)| coefficient * entry(letters)).sum()
        })
    }

    fn times(&self, other: &Self) -> Self {
        Self::from_fn(|row, column| (0..SIZE).map(|at| self.0[row][at] * other.0[at][column]).sum())
    }

    fn after(&self, kraus: &[Self]) -> Self {
        let adjoint = |matrix: &Self| Self::from_fn(|row, column| matrix.0[column][row].conj());
        let parts = Vec::from_iter(kraus.iter().map(|k| k.times(self).times(&adjoint(k))));
        Self::from_fn(|row, column| parts.iter().map(|part| part.0[row][column]).sum())
    }

    fn trace(&self) -> f64 {
        (0..SIZE).map(|at| self.0[at][at].re).sum()
    }
}

fn real(value: f64) -> Complex64 {
    value.into()
}

fn rotation(axis: &PauliWord, angle: f64) -> Matrix {
    let (qubits, letters): (Vec<_>, Vec<_>) = axis.iter().unzip();
    let (sin, cos) = (angle / 2.0).sin_cos();
    Matrix::of(&qubits, &[(real(cos), &[Letter::I; 3]), (-Complex64::I * sin, &letters)])
}

fn damping(qubits: &[usize], p: f64) -> Vec<Matrix> {
    use Letter::{I, X, Y, Z};
    let (kept, lost) = ((1.0 - p).sqrt(), p.sqrt() / 2.0);
    vec![
        Matrix::of(qubits, &[(real((1.0 + kept) / 2.0), &[I]), (real((1.0 - kept) / 2.0), &[Z])]),
        Matrix::of(qubits, &[(real(lost), &[X]), (Complex64::I * lost, &[Y])]),
    ]
}

const TILT: f64 = 0.4;
const TILTED_DAMPING: f64 = 0.2;

/// Damping and then a rotation about Y. It is the only [`Channel::Bloch`] that is simulated here.
pub fn tilted_damping() -> Channel {
    let ((sin, cos), p) = (TILT.sin_cos(), TILTED_DAMPING);
    let root = (1.0 - p).sqrt();
    Channel::Bloch(Box::new([
        [sin * p, cos * root, 0.0, sin * (1.0 - p)],
        [0.0, 0.0, root, 0.0],
        [cos * p, -sin * root, 0.0, cos * (1.0 - p)],
    ]))
}

fn kraus(channel: &Channel, qubits: &[usize]) -> Vec<Matrix> {
    use Letter::{I, X, Y, Z};
    let errors = match *channel {
        Channel::Depolarizing(p) => [X, Y, Z].map(|letter| (p / 4.0, vec![letter])).to_vec(),
        Channel::Dephasing(p) => vec![(p, vec![Z])],
        Channel::Pauli(ref errors) => errors.clone(),
        Channel::Damping(p) => return damping(qubits, p),
        _ => {
            assert_eq!(*channel, tilted_damping());
            let tilt = rotation(&PauliWord::y(qubits[0]), TILT);
            return damping(qubits, TILTED_DAMPING).iter().map(|k| tilt.times(k)).collect();
        }
    };
    let none = (1.0 - errors.iter().map(|error| error.0).sum::<f64>(), vec![I; qubits.len()]);
    let operator = |(p, letters): &(f64, Vec<_>)| Matrix::of(qubits, &[(real(p.sqrt()), letters)]);
    errors.iter().chain([&none]).map(operator).collect()
}

/// f(θ, x), for a circuit of H, CX, rotations and noise.
pub fn value(model: &Model, theta: &[f64], input: &[f64]) -> f64 {
    use Letter::{I, X, Z};
    let mut state = Matrix::from_fn(|row, column| real(f64::from(row + column == 0)));
    let mut flips = [[0.0; 2]; 3];
    for instruction in model.circuit().instructions() {
        let (half, root) = (real(0.5), real(FRAC_1_SQRT_2));
        state = state.after(&match &instruction.operation {
            Operation::Gate(Gate::H, qubits) => {
                vec![Matrix::of(&qubits[..1], &[(root, &[X]), (root, &[Z])])]
            }
            Operation::Gate(Gate::Cx, qubits) => {
                let terms =
                    [(half, &[I, I][..]), (half, &[Z, I]), (half, &[I, X]), (-half, &[Z, X])];
                vec![Matrix::of(qubits, &terms)]
            }
            Operation::Rotation(axis, angle) => {
                vec![rotation(axis, crate::dense::angle(angle, theta, input))]
            }
            &Operation::Noise(Channel::Readout { zero_as_one, one_as_zero }, ref qubits) => {
                flips[qubits[0]] = [zero_as_one, one_as_zero];
                continue;
            }
            Operation::Noise(channel, qubits) => kraus(channel, qubits),
            other => panic!("{other:?}"),
        });
    }
    // Each letter is read as ±1 on its two eigenstates, but for the flips.
    let read = |(qubit, letter): (usize, Letter)| {
        let [on_zero, on_one] = [1.0 - 2.0 * flips[qubit][0], 2.0 * flips[qubit][1] - 1.0];
        let [even, odd] = [on_zero + on_one, on_zero - on_one].map(|sum| real(sum / 2.0));
        Matrix::of(&[qubit], &[(even, &[I]), (odd, &[letter])])
    };
    let term = |(coefficient, word): &(f64, PauliWord)| {
        coefficient * word.iter().map(read).fold(state, |all, next| all.times(&next)).trace()
    };
    let observable = model.observables()[0].written_out(3).unwrap();
    observable.words().terms().iter().map(term).sum()
}

/// The averages over parameters that are uniform from `low` to `high`, if each stands in one rotation.
///
/// f is then a + b·cos θ + c·sin θ in each, so its values at three angles give all of it.
pub fn truth(model: &Model, inputs: &[Vec<f64>], [low, high]: [f64; 2]) -> Truth {
    const STEPS: usize = 20_000;
    let (count, node) = (model.parameters(), |number: usize| TAU * number as f64 / 3.0);
    let digits =
        |point: usize| Vec::from_iter((0..count).map(|at| point / 3usize.pow(at as u32) % 3));
    let points = Vec::from_iter((0..3usize.pow(count as u32)).map(digits));
    let values = Vec::from_iter(inputs.iter().map(|input| {
        let at = |point: &Vec<usize>| {
            value(model, &Vec::from_iter(point.iter().map(|&k| node(k))), input)
        };
        Vec::from_iter(points.iter().map(at))
    }));
    // The function that is 1 at one node and 0 at the others, or its derivative.
    let basis = |derived: bool, k: usize, theta: f64| match derived {
        false => (1.0 + 2.0 * (theta - node(k)).cos()) / 3.0,
        true => -2.0 * (theta - node(k)).sin() / 3.0,
    };
    let average = |function: &dyn Fn(f64) -> f64| {
        let angles = (0..STEPS).map(|step| low + (high - low) * (step as f64 + 0.5) / STEPS as f64);
        angles.map(function).sum::<f64>() / STEPS as f64
    };
    let means = [false, true].map(|d| [0, 1, 2].map(|k| average(&|theta| basis(d, k, theta))));
    let products = [false, true].map(|d| {
        [0, 1, 2]
            .map(|k| [0, 1, 2].map(|l| average(&|theta| basis(d, k, theta) * basis(d, l, theta))))
    });
    // These differentiate by the parameter `by`, unless there is no such.
    let mean = |row: usize, by: usize| -> f64 {
        let weight = |point: &[usize]| {
            (0..count).map(|at| means[usize::from(at == by)][point[at]]).product::<f64>()
        };
        points.iter().zip(&values[row]).map(|(point, value)| value * weight(point)).sum()
    };
    let product = |row: usize, column: usize, by: usize| {
        let mut sum = 0.0;
        for (first, a) in points.iter().zip(&values[row]) {
            for (second, b) in points.iter().zip(&values[column]) {
                let weights =
                    (0..count).map(|at| products[usize::from(at == by)][first[at]][second[at]]);
                sum += a * b * weights.product::<f64>();
            }
        }
        sum
    };
    let rows = inputs.len();
    let square = |entry: &dyn Fn(usize, usize) -> f64| {
        Vec::from_iter(
            (0..rows).map(|row| Vec::from_iter((0..rows).map(|column| entry(row, column)))),
        )
    };
    let variance =
        |by| (0..rows).map(|row| product(row, row, by) - mean(row, by).powi(2)).sum::<f64>();
    Truth {
        mean: (0..rows).map(|row| mean(row, count)).collect(),
        ntk: square(&|row, column| (0..count).map(|by| product(row, column, by)).sum()),
        covariance: square(&|row, column| {
            product(row, column, count) - mean(row, count) * mean(column, count)
        }),
        gradient_variance: (0..count).map(|by| variance(by) / rows as f64).collect(),
    }
}
