//! The time of a training step of Linear, quantum, Linear in Torch, against PennyLane's `TorchLayer`.

use anyhow::{Context, Result, ensure};
use benches::Tool;
use clap::Args;
use serde::Deserialize;
use serde_json::json;

use super::flags::{at_least, seconds};
use crate::lab::Lab;
use crate::meter::LEAST_RUNS;
use crate::table::{Table, row};

#[derive(Args, Debug, Default)]
pub struct Hybrid {
    /// [default: 4,8,12]
    #[arg(long, value_delimiter = ',', value_parser = at_least(2))]
    qubits: Vec<usize>,
    /// The strongly entangling layers [default: 3]
    #[arg(long, value_parser = at_least(1))]
    layers: Option<usize>,
    /// [default: 64]
    #[arg(long, value_parser = at_least(1))]
    rows: Option<usize>,
    /// How long each layer runs at each width, in seconds [default: 2]
    #[arg(long, value_parser = seconds)]
    seconds: Option<f64>,
}

/// What `training_step` of `peers/on_torch.py` returns.
#[derive(Deserialize)]
struct Timed {
    ours: f64,
    theirs: f64,
    gap: f64,
}

impl Hybrid {
    pub fn run(self, lab: &Lab) -> Result<()> {
        let Some(mut peer) = lab.peer(Tool::Torch) else { return Ok(()) };
        let (patience, mut table) = (lab.choose(self.seconds, 2.0, 0.3), Table::default());
        for qubits in lab.sizes(&self.qubits, &[4, 8, 12], &[4]) {
            eprintln!("a hybrid on {qubits} qubits");
            let request = json!({
                "qubits": qubits, "layers": self.layers.unwrap_or(3), "rows": self.rows.unwrap_or(64),
                "seconds": patience, "least": LEAST_RUNS,
            });
            let Timed { ours, theirs, gap } =
                peer.ask("training_step", request)?.context("the peer refuses the circuit")?;
            ensure!(gap < 1e-9, "the loss or a derivative differs from TorchLayer's by {gap}");
            table.push(row![
                "qubits" => qubits,
                "qntk, ms" => 1e3 * ours,
                "TorchLayer, ms" => 1e3 * theirs,
                "ratio" => theirs / ours,
            ]);
        }
        lab.table("hybrid", &table)?;
        println!("Peer: {}.\n", peer.version);
        Ok(())
    }
}
