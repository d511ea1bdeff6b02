//! Networks that others have published, from Qiskit and PennyLane through the Python module.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use benches::Tool;
use clap::Args;

use serde::Deserialize;
use serde_json::json;

use crate::lab::Lab;
use crate::table::{Table, row};

/// The models of a quick run.
const QUICK: [&str; 2] = ["sim-14", "separable"];

/// The kinds of warning which say that a kernel is not well resolved.
const UNRESOLVED: [&str; 7] = [
    "precision-not-reached",
    "thinned-features",
    "unknown-error",
    "unseen-features",
    "noisy-spectrum",
    "ill-conditioned",
    "no-hits",
];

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

/// What `describe` of `peers/on_models.py` returns.
#[derive(Deserialize)]
struct Description {
    data: String,
    qubits: usize,
}

/// What its `predict` or its `train` returns. A job that is refused has only the first two.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Outcome {
    seconds: f64,
    refusal: Option<String>,
    accuracy: Option<f64>,
    method: Option<String>,
    regime: Option<String>,
    warnings: Vec<String>,
    rbf: Option<f64>,
    simulation_error: Option<f64>,
}

/// Why a model lacks a predicted accuracy or a really trained one, if it does.
fn failures(predicted: &Outcome, trained: &Outcome) -> Vec<String> {
    let of_prediction = match (&predicted.refusal, predicted.accuracy) {
        (Some(refusal), _) => Some(format!("no prediction: {refusal}")),
        (None, None) => Some("the kernel is below resolution".into()),
        (None, Some(_)) => None,
    };
    let of_training = match (&trained.refusal, trained.simulation_error) {
        (Some(refusal), _) => Some(format!("no training: {refusal}")),
        (None, None) => Some("the trained outputs do not settle".into()),
        (None, Some(_)) => None,
    };
    of_prediction.into_iter().chain(of_training).collect()
}

impl Models {
    pub fn run(self, lab: &Lab) -> Result<()> {
        let Some(mut peer) = lab.peer_in(Tool::Models, self.python.as_deref())? else {
            return Ok(());
        };
        let all: Vec<String> = peer.ask("names", json!({}))?.context("there are no models")?;
        let (mut table, mut failed, mut unresolved) = (Table::default(), Vec::new(), Vec::new());
        for name in lab.sizes(&self.only, &all, &QUICK.map(String::from)) {
            ensure!(all.contains(&name), "there is no model `{name}`; choose from {all:?}");
            eprintln!("{name}");
            let request = || json!({"name": name});
            let Description { data, qubits } =
                peer.ask("describe", request())?.context("no model")?;
            let predicted: Outcome = peer.ask("predict", request())?.context("no prediction")?;
            let trained: Outcome = peer.ask("train", request())?.context("no training")?;
            let failures = failures(&predicted, &trained);
            let mut doubts = predicted.warnings;
            doubts.retain(|kind| UNRESOLVED.contains(&kind.as_str()));
            table.push(row![
                "model" => &*name,
                "data" => data,
                "qubits" => qubits,
                "method" => predicted.method,
                "seconds to predict" => predicted.seconds,
                "to train" => trained.seconds,
                "verdict" => predicted.regime,
                "predicted" => predicted.accuracy,
                "trained" => trained.simulation_error.and(trained.accuracy),
                "RBF" => predicted.rbf,
                "warnings about the kernel" => doubts.join(", "),
                "failure" => failures.join("; "),
            ]);
            unresolved.extend((!doubts.is_empty()).then(|| name.clone()));
            failed.extend((!failures.is_empty()).then_some(name));
        }
        lab.table("models", &table)?;
        println!("Peer: {}.\n", peer.version);
        let names = |all: &[String]| if all.is_empty() { "none".into() } else { all.join(", ") };
        ensure!(
            failed.is_empty() && unresolved.is_empty(),
            "not both predicted and trained: {}; with a kernel that is not well resolved: {}",
            names(&failed),
            names(&unresolved)
        );
        Ok(())
    }
}
