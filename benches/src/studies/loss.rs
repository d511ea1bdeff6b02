//! The time of a loss's gradient on many rows, against PennyLane under JAX.

use anyhow::{Context, Result, ensure};
use benches::Tool;
use clap::Args;
use qntk::pauli::PauliWord;
use qntk::qnn_circuit::Expr;
use qntk::qnn_sim::Resources;
use qntk::qnn_train::{Criterion, Learner, NetworkLoss, Objective};
use qntk::{Circuit, Init, Model};
use serde::Deserialize;
use serde_json::json;

use super::flags::{at_least, seconds};
use crate::lab::Lab;
use crate::meter::{LEAST_RUNS, best_time};
use crate::statistics::{differences, largest};
use crate::table::{Table, row};
use crate::workload::alternating_labels;

const LAYERS: usize = 4;

#[derive(Args, Debug, Default)]
pub struct Loss {
    /// [default: 4,8,12]
    #[arg(long, value_delimiter = ',', value_parser = at_least(2))]
    qubits: Vec<usize>,
    /// [default: 256]
    #[arg(long, value_parser = at_least(1))]
    rows: Option<usize>,
    /// How long each program runs at each width, in seconds [default: 2]
    #[arg(long, value_parser = seconds)]
    seconds: Option<f64>,
}

/// What `loss_gradient` of `peers/on_jax.py` returns.
#[derive(Deserialize)]
struct Timed {
    seconds: f64,
    gradient: Vec<f64>,
}

impl Loss {
    pub fn run(self, lab: &Lab) -> Result<()> {
        let (mut peer, mut table) = (lab.peer(Tool::Jax), Table::default());
        let (patience, rows) = (lab.choose(self.seconds, 2.0, 0.3), self.rows.unwrap_or(256));
        for qubits in lab.sizes(&self.qubits, &[4, 8, 12], &[4]) {
            eprintln!("{LAYERS} strongly entangling layers on {qubits} qubits");
            let (model, labels) = (strongly_entangling(qubits)?, alternating_labels(rows));
            let theta = Init::Uniform.draw(model.parameters(), 0, 0)?;
            let inputs = Init::Uniform.draw(rows * qubits, 1, 0)?;

            let resources =
                Resources { uses_threads: false, rows_at_once: rows, ..Resources::default() };
            let learner = Learner::new(
                &model,
                qntk::rows(&inputs, qubits)?,
                1,
                Default::default(),
                &resources,
            )?;
            let all = Vec::from_iter(0..rows);
            let loss = NetworkLoss::new(&learner, &all, Criterion::Square(qntk::rows(&labels, 1)?));
            let (ours, point) = best_time(patience, || loss.at(theta.clone()))?;

            let request = json!({
                "rows": Vec::from_iter(inputs.chunks(qubits)), "labels": labels, "theta": theta,
                "seconds": patience, "least": LEAST_RUNS,
            });
            let ask = |peer: &mut benches::Peer| {
                peer.ask("loss_gradient", request)?.context("JAX refuses the circuit")
            };
            let theirs: Option<Timed> = peer.as_mut().map(ask).transpose()?;
            if let Some(theirs) = &theirs {
                let gap = largest(differences(&point.gradient, &theirs.gradient));
                let size = largest(theirs.gradient.iter().copied());
                ensure!(gap < 1e-9 * size, "a derivative differs from JAX's by {gap}");
            }
            table.push(row![
                "qubits" => qubits,
                "simulator" => learner.simulator(),
                "qntk, ms" => 1e3 * ours,
                "JAX, ms" => theirs.as_ref().map(|theirs| 1e3 * theirs.seconds),
                "ratio" => theirs.map(|theirs| theirs.seconds / ours),
            ]);
        }
        lab.table("loss", &table)?;
        peer.inspect(|peer| println!("Peer: {}.\n", peer.version));
        Ok(())
    }
}

/// PennyLane's `AngleEmbedding` and `StronglyEntanglingLayers`, with Z on the first qubit.
fn strongly_entangling(qubits: usize) -> Result<Model> {
    let mut circuit = Circuit::new(qubits, qubits);
    for qubit in 0..qubits {
        circuit.rx(Expr::input(qubit), qubit);
    }
    for layer in 0..LAYERS {
        for qubit in 0..qubits {
            for axis in [PauliWord::z, PauliWord::y, PauliWord::z] {
                circuit.trainable(axis(qubit));
            }
        }
        for qubit in 0..qubits {
            circuit.cx(qubit, (qubit + layer % (qubits - 1) + 1) % qubits);
        }
    }
    Ok(Model::new(circuit, PauliWord::z(0))?)
}
