//! Networks that others have published, from Qiskit and PennyLane through the Python module.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use benches::{Peer, Tool};
use clap::Args;
use serde::Deserialize;
use serde_json::json;

use crate::lab::Lab;
use crate::table::{Table, row};

/// The models of a quick run.
const QUICK: [&str; 2] = ["z-map", "separable"];

/// The kinds of warning which say that a kernel is not well resolved.
const UNRESOLVED: [&str; 4] =
    ["precision-not-reached", "noisy-spectrum", "ill-conditioned", "no-hits"];

#[derive(Args, Debug, Default)]
pub struct Models {
    /// Only these models, by their names in the table
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    only: Vec<String>,
    /// An interpreter that has qntk, Qiskit Machine Learning, PennyLane and scikit-learn
    /// [default: they are installed under target/]
    #[arg(long, value_name = "FILE")]
    python: Option<PathBuf>,
}

/// What `predict` of `peers/on_models.py` returns.
#[derive(Deserialize)]
struct Prediction {
    seconds: f64,
    data: String,
    qubits: usize,
    method: String,
    regime: String,
    warnings: Vec<String>,
    accuracy: f64,
    rbf: f64,
}

impl Models {
    pub fn run(self, lab: &Lab) -> Result<()> {
        let peer = match &self.python {
            Some(python) => Some(Peer::start_in(Tool::Models, python)?),
            None => lab.peer(Tool::Models),
        };
        let Some(mut peer) = peer else { return Ok(()) };
        let all: Vec<String> = peer.ask("names", json!({}))?.context("there are no models")?;
        let (mut table, mut failed) = (Table::default(), Vec::new());
        for name in lab.sizes(&self.only, &all, &QUICK.map(String::from)) {
            ensure!(all.contains(&name), "there is no model `{name}`; choose from {all:?}");
            eprintln!("{name}");
            let Some(found) = peer.ask::<Prediction>("predict", json!({"name": name}))? else {
                failed.push(name);
                continue;
            };
            let trained: Option<f64> = peer.ask("train", json!({"name": name}))?;
            let mut doubts = found.warnings;
            doubts.retain(|kind| UNRESOLVED.contains(&kind.as_str()));
            table.push(row![
                "model" => &*name,
                "data" => found.data,
                "qubits" => found.qubits,
                "method" => found.method,
                "seconds" => found.seconds,
                "verdict" => found.regime,
                "predicted" => found.accuracy,
                "trained" => trained,
                "RBF" => found.rbf,
                "warnings about the kernel" => doubts.join(", "),
            ]);
            failed.extend((!doubts.is_empty()).then_some(name));
        }
        lab.table("models", &table)?;
        println!("Peer: {}.\n", peer.version);
        ensure!(failed.is_empty(), "these have no well-resolved prediction: {}", failed.join(", "));
        Ok(())
    }
}
