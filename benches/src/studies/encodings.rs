//! Sums of words on circuits beyond the paper's class: the time to a 1% kernel on one thread,
//! and the cost of more qubits.

use anyhow::Result;
use benches::Tool;
use clap::Args;
use qntk::ansatz::{self, Encoding};
use qntk::pauli::PauliSum;
use qntk::{Mat, Model, qnn_qasm};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::flags::at_least;
use super::peers::{self, target_variance};
use crate::lab::Lab;
use crate::statistics::mean_square;
use crate::table::{Table, row};
use crate::workload::Workload;

/// Folders of `cases/wide`, with their flags.
const CASES: [(&str, &str); 8] = [
    ("reupload-100x4", ""),
    ("reupload-100x12", ""),
    ("zz-100x4", ""),
    ("controlled-100x6", ""),
    ("scaled-100x4", ""),
    ("normal-100x4", "--init normal:0.3"),
    ("normal-100x12", "--init normal:0.1"),
    ("noisy-100x6", "--noise depolarizing:0.01 --noise damping:0.01"),
];

const ENCODINGS: [(&str, Encoding); 2] =
    [("reupload", Encoding::Reuploading(1.0)), ("zz", Encoding::Zz(1.0))];

/// The depth and the rows of the networks that are built here.
const DEPTH: usize = 4;
const ROWS: usize = 16;

/// Each row lies within this of one random point, in every column.
const SPREAD: f64 = 0.2;

/// lightning simulates the whole register, so it meets qntk at this width.
const NARROW: usize = 12;

/// State vectors are left out on cones wider than this, where one sample takes minutes.
const WIDEST_CONE: usize = 16;

/// The samples from which the times are scaled, by the square of the error.
const SUMS_SAMPLES: u64 = 256;
const STATE_SAMPLES: u64 = 32;

#[derive(Args, Debug, Default)]
pub struct Encodings {
    /// The widths at which time and memory are measured [default: 100,1000,10000]
    #[arg(long, value_delimiter = ',', value_parser = at_least(1))]
    qubits: Vec<usize>,
}

impl Encodings {
    pub fn run(self, lab: &Lab) -> Result<()> {
        lab.table("encodings", &race(lab)?)?;
        let mut table = Table::default();
        for (name, encoding) in ENCODINGS {
            for qubits in lab.sizes(&self.qubits, &[100, 1000, 10_000], &[100, 1000]) {
                let flags = format!("--method sample --samples {SUMS_SAMPLES} --threads 1");
                let (reading, kernel) = lab.kernel(&brickwork(name, qubits, encoding)?, &flags)?;
                let error =
                    (mean_square(kernel.stderr.concat()) / mean_square(kernel.ntk.concat())).sqrt();
                table.push(row![
                    "encoding" => name,
                    "qubits" => qubits,
                    "seconds" => reading.seconds,
                    "megabytes" => reading.megabytes,
                    "relative error" => error,
                ]);
            }
        }
        lab.table("encodings-scaling", &table)
    }
}

fn race(lab: &Lab) -> Result<Table> {
    let cases = CASES.iter().take(lab.choose(None, CASES.len(), 1));
    let wide = cases.map(|&(name, flags)| (Workload::case(&format!("wide/{name}")), flags));
    let narrow = ENCODINGS.iter().map(|&(name, encoding)| (brickwork(name, NARROW, encoding), ""));
    let (mut lightning, mut table) = (lab.peer(Tool::Lightning), Table::default());
    for (workload, own_flags) in wide.chain(narrow) {
        let workload = workload?;
        let to_precision = |method: &str, samples: u64| -> Result<_> {
            let flags = format!("--method {method} --samples {samples} --threads 1 {own_flags}");
            let (reading, kernel) = lab.kernel(&workload, &flags)?;
            let target = target_variance(&kernel);
            Ok((reading.seconds * mean_square(kernel.stderr.concat()) / target, target))
        };
        let (ours, target) = to_precision("sample", SUMS_SAMPLES)?;
        let bound = workload.model.bind(&workload.rows())?;
        let is_narrow = bound.cones().iter().all(|cone| cone.qubits().len() <= WIDEST_CONE);
        let takes_states = is_narrow && !own_flags.contains("--noise");
        let states =
            takes_states.then(|| to_precision("statevector", STATE_SAMPLES)).transpose()?;
        let theirs = match lightning.as_mut().filter(|_| workload.model.qubits() == NARROW) {
            Some(peer) => peers::sample(peer, &workload, lab.choose(None, 5.0, 1.5))?,
            None => None,
        };
        let theirs = theirs.map(|run| run.seconds / run.samples as f64 * run.variance / target);
        table.push(row![
            "network" => workload.name.as_str(),
            "sample, seconds" => ours,
            "statevector / sample" => states.map(|(seconds, _)| seconds / ours),
            "lightning / sample" => theirs.map(|seconds| seconds / ours),
        ]);
    }
    Ok(table)
}

fn brickwork(name: &str, qubits: usize, encoding: Encoding) -> Result<Workload> {
    let circuit = ansatz::brickwork(qubits, DEPTH, encoding)?;
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let point: Vec<f64> = (0..qubits).map(|_| random.random_range(0.0..3.0)).collect();
    Ok(Workload {
        name: format!("{name}-{qubits}x{DEPTH}"),
        qasm: qnn_qasm::write_circuit(&circuit)?,
        model: Model::new(circuit, PauliSum::sum_z(qubits))?,
        inputs: Mat::from_fn(ROWS, qubits, |_, column| {
            point[column] + random.random_range(-SPREAD..SPREAD)
        }),
    })
}
