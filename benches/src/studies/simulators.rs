//! Real networks at any width: one gradient by propagation beside other programs, whole trainings, and
//! how often the error of truncation covers the truth.

use std::f64::consts::FRAC_PI_2;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use benches::{Peer, Tool};
use clap::Args;
use qntk::qnn_sim::{Propagation, Resources, Simulator};
use qntk::{
    Estimator, Init, Labels, Mat, Model, Optimizer, Settings, SimulatorChoice, Split, TrainOptions,
    qnn_qasm,
};
use serde::Deserialize;
use serde_json::json;
use test_support::wide;

use super::flags::{at_least, seconds};
use crate::lab::Lab;
use crate::statistics::{differences, rms};
use crate::table::{Table, row};
use crate::workload::{ROWS, Workload, alternating_labels};
use crate::{meter, protocol};

#[derive(Args, Debug, Default)]
pub struct Simulators {
    /// How long qntk runs on each network, in seconds [default: 1]
    #[arg(long, value_parser = seconds)]
    seconds: Option<f64>,
    /// The least coefficient that monoprop keeps [default: 0.0001]
    #[arg(long)]
    threshold: Option<f64>,
    /// A Python script with another simulator, to be timed beside qntk on all rows
    #[arg(long, value_name = "FILE")]
    peer: Option<PathBuf>,
    /// The qubits of the ladders that are trained [default: 250,1000,4000]
    #[arg(long, value_delimiter = ',', value_parser = at_least(2))]
    qubits: Vec<usize>,
}

/// What a peer's script returns: the time for one row, and the results of the first.
#[derive(Deserialize)]
struct Timed {
    seconds: f64,
    value: f64,
    gradient: Option<Vec<f64>>,
}

/// What `qntk train --json` prints.
#[derive(Deserialize)]
struct TrainOutput {
    loss: Losses,
    simulation_error: Option<f64>,
}

#[derive(Deserialize)]
struct Losses {
    loss: Vec<f64>,
}

impl Simulators {
    pub fn run(self, lab: &Lab) -> Result<()> {
        self.gradients(lab)?;
        self.training(lab)?;
        coverage(lab)
    }

    fn gradients(&self, lab: &Lab) -> Result<()> {
        let [mut monoprop, mut aer] = [Tool::Monoprop, Tool::Aer].map(|tool| lab.peer(tool));
        let mut own_peer = self.peer.as_deref().map(Peer::start_own).transpose()?;
        let (patience, mut table) = (lab.choose(self.seconds, 1.0, 0.1), Table::default());
        let mut beside_own = Table::default();
        let networks = [
            ("ladder(64, 3)", wide::ladder(64, 3)),
            ("crx_rings(30, 2)", wide::crx_rings(30, 2)),
            ("brickwork(64, 6)", wide::brickwork(64, 6)),
            ("brickwork(100, 10)", wide::brickwork(100, 10)),
        ];
        for (name, model) in networks.into_iter().take(lab.choose(None, 4, 2)) {
            eprintln!("{name}");
            let workload = on_angles(name, model, FRAC_PI_2)?;
            let theta = Init::Normal(0.3).draw(workload.model.parameters(), 0, 0)?;
            let (bound, began) = (workload.model.bind(&workload.rows())?.into(), Instant::now());
            let simulator = Propagation::new(
                &bound,
                &Resources { uses_threads: false, ..Resources::default() },
            )?;
            let recording = began.elapsed().as_secs_f64();
            ensure!(simulator.is_exact(), "{name} has no exact tape");
            let rows = Vec::from_iter(0..ROWS);
            let (seconds, found) =
                meter::best_time(patience, || simulator.gradients(&theta, &rows))?;
            let (a_row, ours) = (seconds / ROWS as f64, &found[0]);
            let error = |theirs: &Timed| match &theirs.gradient {
                Some(gradient) => {
                    rms(differences(gradient, &ours.gradient)) / rms(ours.gradient.iter().copied())
                }
                None => (theirs.value / ours.value - 1.0).abs(),
            };
            if let Some(peer) = &mut own_peer {
                let request = json!({"model": protocol::model(&workload)?, "theta": theta, "seconds": patience});
                let theirs = peer.ask::<Timed>("all_rows", request)?;
                beside_own.push(row![
                    "network" => name,
                    "qntk, ms" => 1e3 * a_row,
                    "peer, ms" => theirs.as_ref().map(|theirs| 1e3 * theirs.seconds),
                    "ratio" => theirs.as_ref().map(|theirs| theirs.seconds / a_row),
                    "its error" => theirs.as_ref().map(error),
                ]);
            }

            let model = protocol::model(&workload.first_rows(1))?;
            let ask = |peer: &mut Option<Peer>, request| match peer {
                Some(peer) => peer.ask::<Timed>("first_row", request),
                None => Ok(None),
            };
            let by_words = ask(
                &mut monoprop,
                json!({"model": model, "theta": theta, "threshold": self.threshold.unwrap_or(1e-4)}),
            )?;
            let by_states = ask(&mut aer, json!({"model": model, "theta": theta}))?;
            ensure!(
                by_states.as_ref().is_none_or(|theirs| error(theirs) < 1e-3),
                "the value of {name} differs from Aer's"
            );
            table.push(row![
                "network" => name,
                "plan" => format!("{:?}", simulator.strategy()),
                "recording, s" => recording,
                "gradient, ms" => 1e3 * a_row,
                "monoprop's gradient, ms" => by_words.as_ref().map(|theirs| 1e3 * theirs.seconds),
                "its error" => by_words.as_ref().map(error),
                "Aer's value, ms" => by_states.as_ref().map(|theirs| 1e3 * theirs.seconds),
                "Aer's error" => by_states.as_ref().map(error),
            ]);
        }
        lab.table("simulators", &table)?;
        if own_peer.is_some() {
            lab.table("own-simulator", &beside_own)?;
        }
        [monoprop, aer, own_peer]
            .iter()
            .flatten()
            .for_each(|peer| println!("Peer: {}.\n", peer.version));
        Ok(())
    }

    /// The labels are the outputs of the same network at another draw of θ.
    fn training(&self, lab: &Lab) -> Result<()> {
        let mut networks = vec![
            ("brickwork(64, 6)".to_owned(), wide::brickwork(64, 6), 0.3),
            ("qcnn(64)".to_owned(), wide::qcnn(64, false), 0.3),
            ("grid(8, 8, 8)".to_owned(), wide::grid([8, 8], 8), 0.3),
        ];
        networks.truncate(lab.choose(None, 3, 1));
        // A parity stays off its plateau only while the squares of all angles add up to little.
        let ladder = |qubits: usize| {
            (
                format!("ladder({qubits}, 3)"),
                wide::ladder(qubits, 3),
                (qubits as f64).sqrt().recip(),
            )
        };
        networks
            .extend(lab.sizes(&self.qubits, &[250, 1000, 4000], &[100]).into_iter().map(ladder));
        let mut table = Table::default();
        for (name, model, spread) in networks {
            eprintln!("{name}: qntk train");
            let workload = on_angles(&name, model, FRAC_PI_2 * (spread / 0.3).min(1.0))?;
            let teacher = Init::Normal(spread).draw(workload.model.parameters(), 1, 0)?;
            let estimator = Estimator::new(workload.model.clone(), Settings::default());
            let labels = qntk::evaluate(
                &estimator,
                workload.inputs.as_ref(),
                &teacher,
                &Default::default(),
            )?
            .values;
            let line = |(row, label): (Vec<f64>, &f64)| {
                Vec::from_iter(row.iter().chain([label]).map(f64::to_string)).join(",") + "\n"
            };
            let rate = spread * spread / 4.0;
            let flags = format!(
                "--optimizer adam --learning-rate {rate} --init normal:{spread} --threads 1"
            );
            let mut command = lab.command("train", &workload, &flags)?;
            command.arg("--train").arg(lab.file(
                "train.csv",
                String::from_iter(
                    workload.rows().into_iter().zip(labels.col_as_slice(0)).map(line),
                ),
            )?);
            let reading = meter::measure(&command, lab.scratch())?;
            let TrainOutput { loss: Losses { loss }, simulation_error } =
                serde_json::from_str(&reading.output)?;
            table.push(row![
                "network" => name,
                "seconds" => reading.seconds,
                "MB" => reading.megabytes,
                "first loss" => loss[0],
                "last loss" => loss[loss.len() - 1],
                "simulation error" => simulation_error,
            ]);
        }
        lab.table("wide-training", &table)
    }
}

/// Truncated outputs against state vectors, at random parameters and after training.
fn coverage(lab: &Lab) -> Result<()> {
    const TRAINED_ROWS: usize = 8;
    let networks = [
        wide::qcnn(16, false),
        wide::qcnn(16, true),
        wide::grid([4, 4], 12),
        wide::brickwork(16, 12),
        wide::crx_rings(16, 3),
        wide::qcnn(20, false),
        wide::qcnn(20, true),
        wide::grid([4, 5], 8),
    ];
    // For random and for trained parameters: the true error over the reported one, unless that is unknown.
    let mut ratios = [Vec::new(), Vec::new()];
    for model in networks.into_iter().take(lab.choose(None, 8, 1)) {
        let workload = on_angles("coverage", model, FRAC_PI_2)?.first_rows(TRAINED_ROWS);
        let (inputs, labels) =
            (workload.inputs.as_ref(), Labels::values(&alternating_labels(TRAINED_ROWS)));
        let estimator = |settings| Estimator::new(workload.model.clone(), settings);
        for (seed, init) in (0..).zip([Init::Uniform, Init::Normal(0.3)].repeat(2)) {
            let settings = Settings::default().with_init(init).with_seed(seed).with_words(1024);
            for (ratios, steps) in ratios.iter_mut().zip([0, 60]) {
                let options = TrainOptions::default()
                    .with_optimizer(Optimizer::Adam)
                    .with_learning_rate(0.05)
                    .with_steps(steps);
                let trained = qntk::train(
                    &estimator(settings.clone()),
                    Split::new(inputs, &labels, inputs)?,
                    &options,
                )?;
                let theta = Vec::from_iter(trained.theta.row(0).iter().copied());
                let evaluate = |settings| {
                    qntk::evaluate(&estimator(settings), inputs, &theta, &Default::default())
                };
                let truth =
                    evaluate(Settings::default().with_simulator(SimulatorChoice::Statevector))?
                        .values;
                for words in [1024, 4096, 16384] {
                    let found = evaluate(Settings::default().with_words(words))?;
                    let error =
                        rms(differences(found.values.col_as_slice(0), truth.col_as_slice(0)));
                    ratios.extend(
                        found
                            .words
                            .map(|_| found.simulation_error.map(|reported| error / reported)),
                    );
                }
            }
        }
    }
    let mut table = Table::default();
    for (name, ratios) in ["random", "trained"].into_iter().zip(ratios) {
        let mut known = Vec::from_iter(ratios.iter().flatten().copied());
        known.sort_by(f64::total_cmp);
        table.push(row![
            "parameters" => name,
            "truncated cases" => ratios.len(),
            "with a known error" => known.len(),
            "within twice that" => known.iter().filter(|&&ratio| ratio <= 2.0).count(),
            "median true / reported" => known.get(known.len() / 2).copied(),
            "largest" => known.last().copied(),
        ]);
    }
    lab.table("truncation", &table)
}

/// A model on seeded rows of angles from 0 to the `largest`.
fn on_angles(name: &str, model: Model, largest: f64) -> Result<Workload> {
    let angles: Init = format!("uniform:0:{largest}").parse()?;
    let rows = (0..ROWS as u64)
        .map(|row| angles.draw(model.features(), 1, row))
        .collect::<Result<Vec<_>, _>>()?;
    Ok(Workload {
        name: name.into(),
        qasm: qnn_qasm::write_circuit(model.circuit())?,
        inputs: Mat::from_fn(ROWS, model.features(), |row, column| rows[row][column]),
        model,
    })
}
