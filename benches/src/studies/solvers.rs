//! The solvers on Fashion-MNIST in 8 × 8 grey levels, beside scikit-learn's kernel ridge regression.

use std::f64::consts::FRAC_PI_2;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use benches::Tool;
use clap::Args;
use qntk::ansatz::{self, Encoding};
use serde::Deserialize;
use serde_json::json;

use super::fashion::{SIDE, read_set};
use super::flags::at_least;
use crate::lab::Lab;
use crate::meter::{self, Reading};
use crate::table::{Table, row};
use crate::workload::Workload;

/// The side of a pooled image.
const POOLED: usize = 8;

/// That of the peer and of the audits. `predict` chooses its own.
const RIDGE: f64 = 0.01;

/// Where the data enter several times, each time turns by less.
const ENCODINGS: [(&str, Encoding); 3] = [
    ("angles", Encoding::ScaledAngle(FRAC_PI_2)),
    ("re-uploading", Encoding::Reuploading(FRAC_PI_2 / 4.0)),
    ("a linear ZZ map", Encoding::Zz(FRAC_PI_2 / 8.0)),
];

/// The solvers' means may differ by this much.
const AGREEMENT: f64 = 1e-6;

#[derive(Args, Debug)]
pub struct Solvers {
    /// The folder of the four IDX files, such as train-images-idx3-ubyte.gz
    #[arg(long, value_name = "FOLDER")]
    images: PathBuf,
    /// Training images beside scikit-learn. A fifth as many are predicted [default: 5000]
    #[arg(long, value_delimiter = ',', value_parser = at_least(6))]
    beside: Vec<usize>,
    /// Training images with --mean-only. A sixth as many are predicted [default: 6000,60000]
    #[arg(long, value_delimiter = ',', value_parser = at_least(6))]
    rows: Vec<usize>,
}

/// What `--json` prints, of the keys that a command has.
#[derive(Deserialize)]
struct Outcome {
    method: Option<String>,
    solver: Option<String>,
    accuracy: Option<f64>,
    #[serde(default)]
    mean: Vec<Vec<f64>>,
}

/// What `on_sklearn.py` answers.
#[derive(Deserialize)]
struct Peer {
    seconds: f64,
    accuracy: f64,
}

/// The model and its tables.
struct Bench<'a> {
    lab: &'a Lab,
    workload: Workload,
    train: PathBuf,
    test: PathBuf,
}

impl Solvers {
    pub fn new(images: PathBuf) -> Self {
        Self { images, beside: Vec::new(), rows: Vec::new() }
    }

    pub fn run(self, lab: &Lab) -> Result<()> {
        let mut table = Table::default();
        for rows in lab.sizes(&self.beside, &[5000], &[300]) {
            Bench::new(lab, ENCODINGS[0], &self.images, rows, rows / 5)?
                .beside_peer(rows, &mut table)?;
        }
        lab.table("solvers", &table)?;

        let mut table = Table::default();
        for (name, encoding) in ENCODINGS {
            for rows in lab.sizes(&self.rows, &[6000, 60_000], &[600]) {
                let bench = Bench::new(lab, (name, encoding), &self.images, rows, rows / 6)?;
                let (reading, outcome) = bench.run("predict", "--mean-only")?;
                table.push(row![
                    "encoding" => name,
                    "training rows" => rows,
                    "test rows" => rows / 6,
                    "method" => outcome.method,
                    "solver" => outcome.solver,
                    "accuracy" => outcome.accuracy,
                    "seconds" => reading.seconds,
                    "MB" => reading.megabytes,
                ]);
            }
        }
        lab.table("solvers-mean-only", &table)
    }
}

impl<'a> Bench<'a> {
    fn new(
        lab: &'a Lab,
        (name, encoding): (&str, Encoding),
        images: &Path,
        train: usize,
        test: usize,
    ) -> Result<Self> {
        let circuit = ansatz::brickwork(POOLED * POOLED, 3, encoding)?;
        Ok(Self {
            lab,
            workload: Workload::built_in(format!("brickwork(64, 3) on {name}"), circuit)?,
            train: lab.file("train.csv", csv(images, "train", train)?)?,
            test: lab.file("test.csv", csv(images, "t10k", test)?)?,
        })
    }

    fn beside_peer(&self, rows: usize, table: &mut Table) -> Result<()> {
        let request = json!({"train": self.train, "test": self.test, "ridge": RIDGE, "runs": 3});
        let peer =
            self.lab.peer(Tool::ScikitLearn).map(|mut peer| peer.ask::<Peer>("classify", request));
        let peer = peer.transpose()?.flatten();
        let mut add = |job: &str,
                       solver: Option<String>,
                       accuracy: Option<f64>,
                       seconds: f64,
                       megabytes: Option<f64>| {
            table.push(row![
                "training rows" => rows,
                "job" => job,
                "solver" => solver,
                "accuracy" => accuracy,
                "seconds" => seconds,
                "times KernelRidge" => peer.as_ref().map(|peer| seconds / peer.seconds),
                "MB" => megabytes,
            ]);
        };
        if let Some(peer) = &peer {
            add("KernelRidge", None, Some(peer.accuracy), peer.seconds, None);
        }
        let mut first_mean = Vec::new();
        for (verb, flags) in [
            ("predict", "--check 0"),
            ("apply", ""),
            ("predict", "--check 0 --baselines"),
            ("predict", "--mean-only"),
            ("predict", "--mean-only --solver cholesky"),
            ("apply", "--mean-only"),
            ("inspect", ""),
            ("audit", ""),
            ("predict", "--check 0 --method sample"),
            ("audit", "--method sample"),
        ] {
            let (reading, outcome) = self.run(verb, flags)?;
            if first_mean.is_empty() {
                first_mean = outcome.mean.concat();
            } else if !flags.contains("sample") {
                let agrees = |(found, first): (&f64, &f64)| (found - first).abs() <= AGREEMENT;
                ensure!(
                    outcome.mean.iter().flatten().zip(&first_mean).all(agrees),
                    "{verb} {flags} gives another mean"
                );
            }
            let job = format!("`{}`", format!("{verb} {flags}").trim());
            add(&job, outcome.solver, outcome.accuracy, reading.seconds, Some(reading.megabytes));
        }
        Ok(())
    }

    /// Measures a command. `apply` takes the predictor of the latest `predict`.
    fn run(&self, verb: &str, flags: &str) -> Result<(Reading, Outcome)> {
        let predictor = self.lab.scratch().join("fashion.predictor");
        let training = format!("--classify --ridge {RIDGE}");
        let mut command = self.lab.command(verb, &self.workload, "")?;
        match verb {
            "apply" => {
                command = Command::new(command.get_program());
                command.arg(verb).arg(predictor).args(["--json", "--test"]).arg(&self.test)
            }
            "inspect" => command.args(["--columns", "0-63", "--inputs"]).arg(&self.train),
            "audit" => command
                .args(training.split(' '))
                .args(["--hide", "0-31", "--train"])
                .arg(&self.train),
            _ => {
                command.args(["--classify", "--save"]).arg(predictor);
                command.arg("--train").arg(&self.train).arg("--test").arg(&self.test)
            }
        };
        eprintln!("{}: qntk {verb} {flags}", self.workload.name);
        let reading = meter::measure(command.args(flags.split_whitespace()), self.lab.scratch())?;
        let outcome = serde_json::from_str(&reading.output)?;
        Ok((reading, outcome))
    }
}

/// The first images of a set, pooled to grey levels from 0 to 1, each with its label last.
fn csv(folder: &Path, set: &str, rows: usize) -> Result<String> {
    /// A pooled pixel covers so many half pixels each way.
    const HALVES: usize = 2 * SIDE / POOLED;
    let (images, labels) = read_set(folder, set, rows)?;
    let mut text = String::new();
    for (image, label) in images.chunks(SIDE * SIDE).zip(labels) {
        let mut sums = [0.0; POOLED * POOLED];
        for (y, x) in (0..2 * SIDE).flat_map(|y| (0..2 * SIDE).map(move |x| (y, x))) {
            sums[y / HALVES * POOLED + x / HALVES] += f64::from(image[y / 2 * SIDE + x / 2]);
        }
        text.extend(sums.map(|sum| format!("{:.4},", sum / (255 * HALVES * HALVES) as f64)));
        text += &format!("{label}\n");
    }
    Ok(text)
}
