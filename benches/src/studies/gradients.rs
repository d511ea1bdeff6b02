//! The time of one gradient by state vectors, against lightning's adjoint method.

use anyhow::{Context, Result, ensure};
use benches::{Peer, Tool};
use clap::Args;
use qntk::ansatz::{self, Encoding};
use qntk::pauli::{Letter, PauliSum, PauliWord};
use qntk::qnn_circuit::Network;
use qntk::qnn_circuit::simulation::Tuning;
use qntk::{Init, Mat, Model, qnn_qasm};
use serde::Deserialize;
use serde_json::json;

use super::flags::{at_least, seconds};
use crate::lab::Lab;
use crate::meter::{LEAST_RUNS, best_time};
use crate::protocol;
use crate::statistics::{differences, largest};
use crate::table::{Table, row};
use crate::workload::Workload;

#[derive(Args, Debug, Default)]
pub struct Gradients {
    /// [default: 12,16,20]
    #[arg(long, value_delimiter = ',', value_parser = at_least(1))]
    qubits: Vec<usize>,
    /// [default: 4]
    #[arg(long)]
    depth: Option<usize>,
    /// How long each program runs at each width, in seconds [default: 2]
    #[arg(long, value_parser = seconds)]
    seconds: Option<f64>,
}

/// What `adjoint` of `peers/on_lightning.py` returns.
#[derive(Deserialize)]
struct Timed {
    seconds: f64,
    gradient: Vec<f64>,
}

impl Gradients {
    pub fn run(self, lab: &Lab) -> Result<()> {
        let mut peer = lab.peer(Tool::Lightning);
        let patience = lab.choose(self.seconds, 2.0, 0.3);
        let mut table = Table::default();
        for qubits in lab.sizes(&self.qubits, &[12, 16, 20], &[12, 16]) {
            let workload = parity(qubits, self.depth.unwrap_or(4))?;
            eprintln!("{}", workload.name);
            let theta = Init::Uniform.draw(workload.model.parameters(), 0, 0)?;
            let network = Network::new(workload.model.bind(&workload.rows())?)?;
            let one_thread = Tuning { uses_threads: false, ..Tuning::default() };
            let tuned =
                time(&Network::tuned(network.bound().clone(), one_thread)?, &theta, patience)?;
            let threaded = time(&network, &theta, patience)?;
            let theirs = peer
                .as_mut()
                .map(|peer| time_peer(peer, &workload, &theta, patience))
                .transpose()?;
            if let Some(theirs) = &theirs {
                let gap = largest(differences(&tuned.gradient, &theirs.gradient));
                let size = largest(theirs.gradient.iter().copied());
                ensure!(gap < 1e-9 * size, "a derivative differs from lightning's by {gap}");
            }
            table.push(row![
                "qubits" => qubits,
                "qntk, ms" => 1e3 * tuned.seconds,
                "lightning, ms" => theirs.as_ref().map(|theirs| 1e3 * theirs.seconds),
                "ratio" => theirs.map(|theirs| theirs.seconds / tuned.seconds),
                "threads" => rayon::current_num_threads(),
                "gain from threads" => tuned.seconds / threaded.seconds,
            ]);
        }
        lab.table("gradients", &table)?;
        peer.inspect(|peer| println!("Peer: {}.\n", peer.version));
        Ok(())
    }
}

/// Brickwork behind `ry(x)`, with Z on all qubits at once, so that its light cone is the register.
fn parity(qubits: usize, depth: usize) -> Result<Workload> {
    let circuit = ansatz::brickwork(qubits, depth, Encoding::Angle)?;
    let mut word = PauliWord::identity();
    (0..qubits).for_each(|qubit| word.set(qubit, Letter::Z));
    let input = Init::Uniform.draw(qubits, 1, 0)?;
    Ok(Workload {
        name: format!("brickwork({qubits}, {depth}) with a parity"),
        qasm: qnn_qasm::write_circuit(&circuit)?,
        model: Model::new(circuit, PauliSum::from(word))?,
        inputs: Mat::from_fn(1, qubits, |_, qubit| input[qubit]),
    })
}

fn time(network: &Network, theta: &[f64], patience: f64) -> Result<Timed> {
    let (seconds, gradient) = best_time(patience, || network.gradient(theta, 0))?;
    Ok(Timed { seconds, gradient })
}

fn time_peer(peer: &mut Peer, workload: &Workload, theta: &[f64], patience: f64) -> Result<Timed> {
    let model = protocol::model(workload)?;
    let request = json!({"model": model, "theta": theta, "seconds": patience, "least": LEAST_RUNS});
    peer.ask("adjoint", request)?.context("lightning refuses the circuit")
}
