//! A published table of classifiers, trained again by their own recipe.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use benches::Tool;
use clap::Args;
use serde::Deserialize;
use serde_json::json;

use crate::lab::Lab;
use crate::statistics::mean;
use crate::table::{Table, row};

/// A mean accuracy agrees with the paper's if it is this close, or within the range of the paper's runs.
const CLOSE: f64 = 0.06;

/// The study fails unless this share of them agrees.
const LEAST_AGREEING: f64 = 0.9;

/// The lines of a quick run.
const QUICK: usize = 6;

#[derive(Args, Debug)]
pub struct Published {
    /// The folder with results.csv, and NAME_train.csv and NAME_test.csv for each data set
    folder: PathBuf,
    /// An interpreter that has qntk, PennyLane and scikit-learn [default: they are installed under target/]
    #[arg(long, value_name = "FILE")]
    python: Option<PathBuf>,
}

/// A line of `results.csv`.
#[derive(Deserialize)]
struct Line {
    data: String,
    model: String,
    settings: String,
    test_accuracies: String,
}

/// What `train` of `peers/on_published.py` returns.
#[derive(Deserialize)]
struct Trained {
    seconds: f64,
    qubits: usize,
    steps: usize,
    accuracies: Vec<f64>,
}

impl Published {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, python: None }
    }

    pub fn run(self, lab: &Lab) -> Result<()> {
        let mut lines = self.lines()?;
        let Some(mut peer) = lab.peer_in(Tool::Published, self.python.as_deref())? else {
            return Ok(());
        };
        let names: HashMap<String, String> =
            peer.ask("names", json!({}))?.context("there are no models")?;
        lines.retain(|line| names.contains_key(&line.model));
        lines.truncate(lab.choose(None, usize::MAX, QUICK));

        let (mut table, mut agreeing) = (Table::default(), 0);
        for Line { data, model, settings, test_accuracies } in &lines {
            eprintln!("{model} on {data}");
            let theirs =
                test_accuracies.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>();
            let theirs = theirs.with_context(|| format!("the accuracies of {model} on {data}"))?;
            let request = json!({
                "folder": self.folder, "data": data, "model": model, "settings": settings, "starts": theirs.len(),
            });
            let Some(ours) = peer.ask::<Trained>("train", request)? else { continue };
            let [paper, own] = [&theirs, &ours.accuracies].map(|runs| mean(runs.iter().copied()));
            let (least, most) = range(&theirs);
            let agrees = (own - paper).abs() <= CLOSE || (least..=most).contains(&own);
            agreeing += usize::from(agrees);
            table.push(row![
                "data" => data.as_str(),
                "model" => names[model].as_str(),
                "qubits" => ours.qubits,
                "paper" => paper,
                "its runs" => describe(&theirs),
                "qntk" => own,
                "these runs" => describe(&ours.accuracies),
                "most steps" => ours.steps,
                "seconds" => ours.seconds,
                "agrees" => if agrees { "yes" } else { "no" },
            ]);
        }
        lab.table("published", &table)?;
        println!("{agreeing} of {} agree. Peer: {}.\n", lines.len(), peer.version);
        ensure!(
            agreeing as f64 >= LEAST_AGREEING * lines.len().max(1) as f64,
            "too few agree with the paper"
        );
        Ok(())
    }

    fn lines(&self) -> Result<Vec<Line>> {
        let path = self.folder.join("results.csv");
        let read = || csv::Reader::from_path(&path)?.deserialize().collect::<csv::Result<_>>();
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}

fn range(runs: &[f64]) -> (f64, f64) {
    runs.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), &run| {
        (least.min(run), most.max(run))
    })
}

fn describe(runs: &[f64]) -> String {
    let (least, most) = range(runs);
    format!("{least:.2} to {most:.2}")
}
