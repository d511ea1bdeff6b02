//! The models and inputs that the studies run.

use std::f64::consts::PI;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use qntk::ansatz::{self, Encoding};
use qntk::pauli::{PauliSum, PauliWord};
use qntk::qnn_circuit::Expr;
use qntk::{Circuit, Mat, Model, qnn_qasm};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

/// The rows of a workload, unless a study varies them.
pub const ROWS: usize = 64;

#[derive(Clone, Debug)]
pub struct Workload {
    pub name: String,
    pub qasm: String,
    pub model: Model,
    pub inputs: Mat<f64>,
}

#[derive(Args, Debug, Default)]
#[command(next_help_heading = "Your own model, in place of the built-in ones")]
pub struct OwnModel {
    /// An OpenQASM file, whose data symbols are the family x
    #[arg(long, value_name = "FILE")]
    circuit: Option<PathBuf>,
    /// A file or the text itself [default: sum-z]
    #[arg(long, requires = "circuit")]
    observable: Option<String>,
    /// A CSV with one column for each data symbol, in order [default: 64 similar bit strings]
    #[arg(long, value_name = "FILE", requires = "circuit")]
    inputs: Option<PathBuf>,
}

impl OwnModel {
    pub fn load(&self) -> Result<Option<Workload>> {
        let Some(circuit) = &self.circuit else { return Ok(None) };
        let observable = match self.observable.as_deref() {
            Some(path) if Path::new(path).is_file() => read(Path::new(path))?,
            text => text.unwrap_or("sum-z").into(),
        };
        let name = circuit.display().to_string();
        Workload::read(name, circuit, &observable, self.inputs.as_deref()).map(Some)
    }
}

impl Workload {
    /// `brickwork(qubits, depth)` with the basis encoding, O = Σ Z / √n, and similar bit strings.
    pub fn brickwork(qubits: usize, depth: usize) -> Result<Self> {
        let circuit = ansatz::brickwork(qubits, depth, Encoding::Basis)?;
        Self::built_in(format!("brickwork({qubits}, {depth})"), circuit)
    }

    /// The same on a square grid, where the entangling layers go through four matchings: right
    /// from even columns, down from even rows, right from odd columns, down from odd rows.
    pub fn grid(side: usize, depth: usize) -> Result<Self> {
        let qubits = side * side;
        let mut circuit = Circuit::new(qubits, qubits);
        for qubit in 0..qubits {
            circuit.rx(PI * Expr::input(qubit), qubit);
        }
        for layer in 0..=depth {
            for qubit in 0..qubits {
                circuit.trainable(PauliWord::y(qubit)).trainable(PauliWord::z(qubit));
            }
            let stride = if layer % 2 == 0 { 1 } else { side };
            for qubit in (0..qubits).filter(|_| layer < depth) {
                let place = qubit / stride % side;
                if place % 2 == layer / 2 % 2 && place + 1 < side {
                    circuit.cx(qubit, qubit + stride);
                }
            }
        }
        Self::built_in(format!("{side} × {side} grid, depth {depth}"), circuit)
    }

    /// Qiskit's `real_amplitudes`, whose CX ladders make every light cone long.
    pub fn ladder(qubits: usize, depth: usize) -> Result<Self> {
        let circuit = ansatz::real_amplitudes(qubits, depth, Encoding::Basis)?;
        Self::built_in(format!("ladder({qubits}, {depth})"), circuit)
    }

    /// A folder of `cases/`.
    pub fn case(folder: &str) -> Result<Self> {
        let path = xtask::root().join("cases").join(folder);
        let name = folder.rsplit('/').next().unwrap_or(folder).into();
        let observable = read(&path.join("observable.txt"))?;
        Self::read(name, &path.join("circuit.qasm"), &observable, Some(&path.join("inputs.csv")))
    }

    pub fn built_in(name: String, circuit: Circuit) -> Result<Self> {
        let (qasm, qubits) = (qnn_qasm::write_circuit(&circuit)?, circuit.qubits());
        let model = Model::new(circuit, PauliSum::sum_z(qubits))?;
        Ok(Self { name, qasm, model, inputs: similar_bits(ROWS, qubits) })
    }

    fn read(name: String, circuit: &Path, observable: &str, inputs: Option<&Path>) -> Result<Self> {
        let qasm = read(circuit)?;
        let model = qntk::read_model(&qasm, observable).with_context(|| format!("in {name}"))?;
        let inputs = match (inputs, model.features()) {
            (Some(path), columns) => parse_inputs(&read(path)?, columns)
                .with_context(|| format!("in {}", path.display()))?,
            (None, 0) => Mat::zeros(1, 0),
            (None, columns) => similar_bits(ROWS, columns),
        };
        Ok(Self { name, qasm, model, inputs })
    }

    pub fn with_observable(mut self, observable: PauliSum) -> Result<Self> {
        self.model = Model::new(self.model.circuit().clone(), observable)?;
        Ok(self)
    }

    /// Keeps at most this many inputs.
    pub fn first_rows(mut self, rows: usize) -> Self {
        self.inputs = self.inputs.subrows(0, rows.min(self.inputs.nrows())).to_owned();
        self
    }

    /// Keeps the first of each set of equal inputs.
    pub fn distinct_rows(mut self) -> Self {
        let mut rows: Vec<Vec<f64>> = Vec::new();
        for row in self.rows() {
            if !rows.contains(&row) {
                rows.push(row);
            }
        }
        self.inputs = Mat::from_fn(rows.len(), self.inputs.ncols(), |i, j| rows[i][j]);
        self
    }

    pub fn rows(&self) -> Vec<Vec<f64>> {
        self.inputs.row_iter().map(|row| row.iter().copied().collect()).collect()
    }

    pub fn inputs_csv(&self) -> String {
        let line = |row: &Vec<f64>| row.iter().map(f64::to_string).collect::<Vec<_>>().join(",");
        self.rows().iter().map(|row| line(row) + "\n").collect()
    }
}

/// Copies of one random bit string, with each bit flipped with probability 0.1.
pub fn similar_bits(rows: usize, columns: usize) -> Mat<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let centre: Vec<bool> = (0..columns).map(|_| rng.random()).collect();
    let flips: Vec<bool> = (0..rows * columns).map(|_| rng.random_bool(0.1)).collect();
    Mat::from_fn(rows, columns, |i, j| f64::from(centre[j] ^ flips[i * columns + j]))
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Reads plain CSV. The first line is a header if none of its cells is a number.
fn parse_inputs(text: &str, columns: usize) -> Result<Mat<f64>> {
    let mut reader = csv::ReaderBuilder::new();
    let reader = reader.has_headers(false).trim(csv::Trim::All).from_reader(text.as_bytes());
    let mut rows: Vec<Vec<f64>> = Vec::new();
    for (place, record) in reader.into_records().enumerate() {
        let cells: Vec<Option<f64>> = record?.iter().map(|cell| cell.parse().ok()).collect();
        ensure!(
            cells.len() == columns,
            "{} columns do not fit {columns} data symbols",
            cells.len()
        );
        if place > 0 || cells.iter().any(Option::is_some) {
            let row = cells.into_iter().collect::<Option<_>>();
            rows.push(row.with_context(|| format!("row {} holds more than numbers", place + 1))?);
        }
    }
    ensure!(!rows.is_empty(), "there is no row of inputs");
    Ok(Mat::from_fn(rows.len(), columns, |i, j| rows[i][j]))
}

/// The labels 1, −1, 1 and so on.
pub fn alternating_labels(rows: usize) -> Vec<f64> {
    [1.0, -1.0].into_iter().cycle().take(rows).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use qntk::qnn_circuit::Operation;

    use super::*;

    #[test]
    fn four_layers_of_the_grid_use_each_edge_once() {
        let grid = Workload::grid(5, 4).unwrap();
        let edges =
            grid.model.circuit().instructions().iter().filter_map(|each| match each.operation {
                Operation::Gate(_, qubits) => Some(qubits),
                _ => None,
            });
        let edges: Vec<_> = edges.collect();
        assert!(edges.iter().all(|&[a, b]| b == a + 5 || (b == a + 1 && b % 5 != 0)));
        assert_eq!((edges.len(), BTreeSet::from_iter(edges).len()), (40, 40));
    }

    #[test]
    fn inputs_read_back_and_no_bad_row_is_skipped() {
        let workload = Workload::brickwork(3, 1).unwrap();
        assert_eq!(parse_inputs(&workload.inputs_csv(), 3).unwrap(), workload.inputs);
        assert_eq!(parse_inputs("x0,x1\n1, 0\n", 2).unwrap().nrows(), 1);
        for text in ["1,oops\n0,1\n", "0,1\na,b\n", "0,1,1\n", "x0,x1\n"] {
            assert!(parse_inputs(text, 2).is_err(), "{text}");
        }
    }
}
