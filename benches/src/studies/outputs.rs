//! One circuit with several outputs: its cost on the digits, and how real training approaches its
//! prediction as it widens.

use std::fs;
use std::process::Command;

use anyhow::Result;
use clap::Args;
use qntk::pauli::{PauliSum, PauliWord};
use qntk::{Estimator, Labels, Mat, Model, PredictOptions, Settings, Split, ansatz};
use qntk_plot::Figure;
use serde::Deserialize;

use super::flags::at_least;
use crate::lab::Lab;
use crate::meter;
use crate::panel::{chart, curve, guide};
use crate::statistics::power_law;
use crate::table::{Table, row};
use crate::workload::Workload;

const DIGITS: usize = 10;

/// A prediction's time is the least of so many runs.
const REPEATS: usize = 5;

/// The widening networks have so many classes, and learn rows that repeat after so many bits.
const CLASSES: usize = 3;
const PERIOD: usize = 8;

/// A row holds the lowest bits of this multiple of its number.
const STRIDE: usize = 37;

/// Half of the rows train, for this time.
const ROWS: usize = 12;
const TIME: f64 = 2.0;

#[derive(Args, Debug, Default)]
pub struct Outputs {
    /// Multiples of 8 [default: 8,16,32,64,128,256,512]
    #[arg(long, value_delimiter = ',', value_parser = at_least(PERIOD as u64))]
    qubits: Vec<usize>,
    /// Networks trained at each width [default: 100]
    #[arg(long, value_parser = at_least(2))]
    starts: Option<usize>,
    /// Steps of L-BFGS on the digits [default: 200]
    #[arg(long)]
    steps: Option<usize>,
}

#[derive(Deserialize)]
struct Score {
    accuracy: f64,
}

impl Outputs {
    pub fn run(self, lab: &Lab) -> Result<()> {
        lab.table("outputs-digits", &digits(lab, lab.choose(self.steps, 200, 5))?)?;

        lab.table("outputs-each-z", &each_z(lab)?)?;

        let starts = lab.choose(self.starts, 100, 12);
        let mut table = Table::default();
        for qubits in lab.sizes(&self.qubits, &[8, 16, 32, 64, 128, 256, 512], &[8, 32, 128]) {
            eprintln!("{qubits} qubits: training {starts} networks");
            let [apart, coupled] = [false, true].map(|is_coupled| gap(qubits, is_coupled, starts));
            let ((apart, apart_noise), (coupled, coupled_noise)) = (apart?, coupled?);
            table.push(row![
                "qubits" => qubits,
                "apart" => apart,
                "apart: noise" => apart_noise,
                "coupled" => coupled,
                "coupled: noise" => coupled_noise,
            ]);
        }
        lab.table("outputs-widths", &table)?;
        let [apart, coupled] = ["apart", "coupled"].map(|name| table.points("qubits", name));
        let empty = chart("Real networks against the prediction", "qubits", "gap").log_x();
        let guided = guide(empty, "1/√qubits", power_law(&apart, -0.5));
        let chart = curve(curve(guided, "apart", apart, 0), "coupled", coupled, 1);
        let note = format!("Three outputs with a bias, and {starts} starts.");
        lab.figure("outputs", Figure::new().chart(chart), &note)
    }
}

/// Σ Z / √n over some qubits.
fn mean_z(qubits: impl Iterator<Item = usize> + Clone) -> Result<PauliSum> {
    let coefficient = (qubits.clone().count() as f64).sqrt().recip();
    Ok(PauliSum::new(qubits.map(|qubit| (coefficient, PauliWord::z(qubit))))?)
}

/// The cost of one output for each qubit, on four rows.
fn each_z(lab: &Lab) -> Result<Table> {
    let mut table = Table::default();
    for qubits in lab.sizes(&[], &[100, 300, 1000, 3000], &[100]) {
        let workload = Workload::brickwork(qubits, 2)?.first_rows(4);
        let mut command = Command::new(lab.command("inspect", &workload, "")?.get_program());
        command.arg("inspect").arg(lab.file("circuit.qasm", &workload.qasm)?);
        command
            .args(["--observable", "each-z", "--inputs"])
            .arg(lab.file("inputs.csv", workload.inputs_csv())?);
        let reading = meter::measure(&command, lab.scratch())?;
        table.push(
            row!["qubits" => qubits, "seconds" => reading.seconds, "MB" => reading.megabytes],
        );
    }
    Ok(table)
}

fn digits(lab: &Lab, steps: usize) -> Result<Table> {
    let folder = xtask::root().join("data/digits");
    let qasm = fs::read_to_string(folder.join("angle.qasm"))?;
    let model = qntk::read_model(&qasm, "sum-z")?;
    let each_digit = (0..DIGITS).map(|digit| mean_z((digit..model.qubits()).step_by(DIGITS)));
    let cases = [
        ("one, with a network for each digit", vec![model.observables()[0].words().clone()]),
        ("one for each digit", each_digit.collect::<Result<_>>()?),
    ];
    let whole = Workload { name: "digits".into(), qasm, model, inputs: Mat::new() };

    let (mut table, mut first_time) = (Table::default(), None);
    for (name, observables) in cases {
        let workload = whole.clone().with_observable(observables[0].clone())?;
        let run = |verb: &str, flags: &str| -> Result<(f64, f64)> {
            eprintln!("{name}: qntk {verb}");
            let flags = format!("--classify --bias --ridge 0.01 {flags}");
            let mut command = lab.command(verb, &workload, &flags)?;
            command.args(observables[1..].iter().map(|other| format!("--observable={other}")));
            command.arg("--train").arg(folder.join("train.csv"));
            command.arg("--test").arg(folder.join("test.csv"));
            let reading = meter::measure(&command, lab.scratch())?;
            Ok((reading.seconds, serde_json::from_str::<Score>(&reading.output)?.accuracy))
        };
        let predictions = (0..lab.choose(None, REPEATS, 1)).map(|_| run("predict", "--check 0"));
        let predictions = predictions.collect::<Result<Vec<_>>>()?;
        let seconds = predictions.iter().map(|run| run.0).fold(f64::INFINITY, f64::min);
        let (training_seconds, trained) =
            run("train", &format!("--optimizer lbfgs --steps {steps}"))?;
        table.push(row![
            "observables" => name,
            "predicted accuracy" => predictions[0].1,
            "seconds" => seconds,
            "ratio" => seconds / *first_time.get_or_insert(seconds),
            "trained accuracy" => trained,
            "seconds to train" => training_seconds,
        ]);
    }
    Ok(table)
}

/// The gap between real networks and their prediction, and its noise. Each output has two qubits of
/// every eight to itself, and coupled ones share the last two.
fn gap(qubits: usize, is_coupled: bool, starts: usize) -> Result<(Option<f64>, Option<f64>)> {
    let observable = |class: usize| {
        let owners = [class, if is_coupled { CLASSES } else { class }];
        Ok(mean_z((0..qubits).filter(|qubit| owners.contains(&(qubit % PERIOD / 2))))?.into())
    };
    let observables = (0..CLASSES).map(observable).collect::<Result<Vec<_>>>()?;
    let circuit = ansatz::brickwork(qubits, 2, ansatz::Encoding::Basis)?;
    let model = Model::measuring_each(circuit, observables)?.with_bias(true);

    let bit = |row: usize, qubit: usize| ((STRIDE * row) >> (qubit % PERIOD) & 1) as f64;
    let inputs = Mat::from_fn(ROWS, qubits, bit);
    let (train, test) = inputs.split_at_row(ROWS / 2);
    let labels = Labels::classes((0..train.nrows()).map(|row| row % CLASSES));
    let options = PredictOptions::default().with_time(TIME).with_check(starts);
    let estimator = Estimator::new(model, Settings::default());
    let check = qntk::predict(&estimator, Split::new(train, &labels, test)?, &options)?.check;
    Ok(check.map_or((None, None), |check| (check.gap, check.gap_noise)))
}
