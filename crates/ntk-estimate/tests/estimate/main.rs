//! Every method against dense simulation and against the others, and what runs promise.

mod anchored;
mod averaged;
mod blocks;
mod chain;
mod diagnosis;
mod error_bars;
mod features;
mod first_run;
mod formulas;
mod methods;
mod narrow;
mod noise;
mod one_point;
mod outputs;
mod parts;
mod population;
mod precision;
mod projectors;
mod rare_draws;
mod register;
mod runs;
mod stored;
mod sums;
mod taped;

use ntk_estimate::{Checkpoint, Estimator, Matrices, Method, Run, Settings};
use qnn_circuit::pauli::PauliSum;
use qnn_circuit::{Circuit, Expr, Model, ansatz};
use qntk_kernel::Mat;
use test_support::{dense, density, random};

fn matrix(rows: &[Vec<f64>]) -> Mat<f64> {
    Mat::from_fn(rows.len(), rows[0].len(), |row, column| rows[row][column])
}

fn by(method: Method) -> Settings {
    Settings::default().with_method(method)
}

fn matrices(model: &Model, settings: Settings, inputs: &Mat<f64>) -> Matrices {
    Estimator::new(model.clone(), settings).estimate(inputs.as_ref()).unwrap().matrices().unwrap()
}

/// The checkpoint of a finished run, by way of its bytes.
fn complete(mut run: Run) -> Checkpoint {
    while run.advance().unwrap() {}
    Checkpoint::from_bytes(&run.checkpoint().to_bytes().unwrap()).unwrap()
}

fn brickwork(qubits: usize, depth: usize, encoding: ansatz::Encoding) -> Model {
    Model::new(ansatz::brickwork(qubits, depth, encoding).unwrap(), PauliSum::sum_z(qubits))
        .unwrap()
}

/// ry(x) on each qubit, and then RY and RZ on each qubit before, between and after layers of CX.
fn layered<'a>(qubits: usize, layers: impl IntoIterator<Item = &'a Vec<[usize; 2]>>) -> Circuit {
    let mut circuit = Circuit::new(qubits, qubits);
    let rotate = |circuit: &mut Circuit| {
        for qubit in 0..qubits {
            let [first, second] = [(); 2].map(|()| circuit.parameter());
            circuit.ry(first, qubit).rz(second, qubit);
        }
    };
    for qubit in 0..qubits {
        circuit.ry(Expr::input(qubit), qubit);
    }
    rotate(&mut circuit);
    for layer in layers {
        for &[control, target] in layer {
            circuit.cx(control, target);
        }
        rotate(&mut circuit);
    }
    circuit
}

/// Rows of angles that lie within half a radian of one row.
fn angles(rows: usize, columns: usize) -> Mat<f64> {
    Mat::from_fn(rows, columns, |row, column| {
        (column as f64 * 1.7) % 3.0
            + 0.5 * ((row * (column + 3)) as f64 * (1.0 + column as f64).sqrt()).sin()
    })
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

/// Rows of bits that differ from one another in a few places.
fn bits(rows: usize, columns: usize) -> Mat<f64> {
    Mat::from_fn(rows, columns, |row, column| {
        f64::from((row * 7 + column * column + row * column) % 11 < 3)
    })
}

/// Each entry's distance from the truth in standard errors. A certain entry must be right.
fn scores(values: &Mat<f64>, stderr: &Mat<f64>, truth: &Mat<f64>) -> Vec<f64> {
    let entries = (0..truth.nrows()).flat_map(|row| (0..=row).map(move |column| (row, column)));
    entries.map(|at| (values[at] - truth[at]).abs() / (stderr[at] + 1e-9)).collect()
}

fn rms(scores: &[f64]) -> f64 {
    (scores.iter().map(|score| score * score).sum::<f64>() / scores.len() as f64).sqrt()
}
