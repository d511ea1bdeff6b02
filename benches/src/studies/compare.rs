//! The ranking of `compare` against that of long training.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use benches::Tool;
use clap::Args;
use serde::Deserialize;
use serde_json::json;

use super::flags::at_least;
use crate::lab::Lab;
use crate::table::{Table, row};

#[derive(Args, Debug, Default)]
pub struct Compare {
    /// Each draws the training rows and the starts anew [default: 0,1,2]
    #[arg(long, value_delimiter = ',')]
    seeds: Vec<u64>,
    /// The starts of the long training [default: 8]
    #[arg(long, value_parser = at_least(1))]
    starts: Option<usize>,
    /// Its most steps [default: 1000]
    #[arg(long)]
    steps: Option<usize>,
    /// An interpreter that has qntk and scikit-learn [default: they are installed under target/]
    #[arg(long, value_name = "FILE")]
    python: Option<PathBuf>,
}

/// The least rank correlation that passes.
const CORRELATION: f64 = 0.85;

/// What `rank` of `peers/on_compare.py` returns.
#[derive(Deserialize)]
struct Ranking {
    qubits: usize,
    seconds: f64,
    long_seconds: f64,
    correlation: f64,
    on_other_rows: f64,
    of_long_training: f64,
    regret: f64,
    has_the_winner: bool,
}

impl Compare {
    pub fn run(self, lab: &Lab) -> Result<()> {
        let Some(mut peer) = lab.peer_in(Tool::Compare, self.python.as_deref())? else {
            return Ok(());
        };
        let all: Vec<String> = peer.ask("names", json!({}))?.context("there are no data sets")?;
        let (starts, steps) = (lab.choose(self.starts, 8, 2), lab.choose(self.steps, 1000, 200));
        let (mut table, mut failed) = (Table::default(), Vec::new());
        for name in lab.sizes(&[], &all, &all[1..2]) {
            for seed in lab.sizes(&self.seeds, &[0, 1, 2], &[0]) {
                eprintln!("{name}, seed {seed}");
                let request = json!({"name": name, "seed": seed, "starts": starts, "steps": steps});
                let found: Ranking = peer.ask("rank", request)?.context("there is no ranking")?;
                table.push(row![
                    "data" => &*name,
                    "qubits" => found.qubits,
                    "seed" => seed,
                    "rank correlation" => found.correlation,
                    "seconds" => found.seconds,
                    "of long training" => found.long_seconds,
                    "ratio" => found.seconds / found.long_seconds,
                    "correlation on other rows" => found.on_other_rows,
                    "that of long training" => found.of_long_training,
                    "lost by its choice" => found.regret,

                    "the winner there is tied" => if found.has_the_winner { "yes" } else { "no" },
                ]);
                failed.extend(
                    (found.correlation < CORRELATION).then(|| format!("{name}, seed {seed}")),
                );
            }
        }
        lab.table("compare", &table)?;
        ensure!(
            failed.is_empty(),
            "the correlation is below {CORRELATION} on {}",
            failed.join("; ")
        );
        Ok(())
    }
}
