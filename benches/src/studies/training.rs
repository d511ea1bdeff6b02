//! The paper's claim itself: as networks widen, real training approaches what the kernel predicts.

use std::f64::consts::TAU;

use anyhow::{Result, ensure};
use clap::Args;
use qntk::qnn_circuit::Network;
use qntk::{
    Estimator, KernelReport, Labels, Mat, Method, PredictJob, PredictOptions, Prediction, Settings,
    Split,
};
use qntk_plot::Figure;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::flags::at_least;
use crate::lab::Lab;
use crate::panel::{chart, curve, guide};
use crate::statistics::{differences, exponent, mean, power_law, rms, variance};
use crate::table::{Table, row};
use crate::workload::{OwnModel, ROWS, Workload, alternating_labels, similar_bits};

#[derive(Args, Debug, Default)]
pub struct Training {
    /// [default: 8,16,32,64,128,256,512]
    #[arg(long, value_delimiter = ',', value_parser = at_least(1), conflicts_with = "circuit")]
    qubits: Vec<usize>,
    /// [default: 2]
    #[arg(long, conflicts_with = "circuit")]
    depth: Option<usize>,
    /// Distinct inputs. Half train, with labels ±1 in turn, and half are compared [default: 12]
    #[arg(long, value_parser = at_least(2))]
    rows: Option<usize>,
    /// Networks trained at each width [default: 100]
    #[arg(long, value_parser = at_least(2))]
    starts: Option<usize>,
    /// Steps of gradient descent, at the rate 1/λ_max [default: 60]
    #[arg(long, value_parser = at_least(1))]
    steps: Option<usize>,
    #[command(flatten)]
    own: OwnModel,
}

/// The outputs on the test rows after training from one start.
struct Outputs {
    real: Vec<f64>,
    linearised: Vec<f64>,
}

impl Training {
    pub fn run(self, lab: &Lab) -> Result<()> {
        let workloads = match self.own.load()? {
            Some(own) => vec![own],
            None => (lab
                .sizes(&self.qubits, &[8, 16, 32, 64, 128, 256, 512], &[8, 32, 128, 512])
                .into_iter())
            .map(|qubits| repeating(qubits, self.depth.unwrap_or(2)))
            .collect::<Result<_>>()?,
        };
        let (starts, steps) = (lab.choose(self.starts, 100, 24), self.steps.unwrap_or(60));
        let mut table = Table::default();
        for workload in workloads {
            let workload = workload.distinct_rows().first_rows(self.rows.unwrap_or(12));
            ensure!(workload.inputs.nrows() >= 2, "this study needs two distinct inputs or more");
            eprintln!("{}: training {starts} networks", workload.name);
            compare(&workload, starts, steps, &mut table)?;
        }
        lab.table("training", &table)?;
        let note = format!(
            "Root mean squares over test inputs, after {steps} steps from each of {starts} starts. \
             Paired distances use the linearised model from the same starts."
        );
        lab.figure("training", figure(&table), &note)
    }
}

/// Brickwork on inputs that repeat every eight bits, so that each width learns the same task.
fn repeating(qubits: usize, depth: usize) -> Result<Workload> {
    let pattern = similar_bits(ROWS, 8);
    let inputs = Mat::from_fn(ROWS, qubits, |row, qubit| pattern[(row, qubit % 8)]);
    Ok(Workload { inputs, ..Workload::brickwork(qubits, depth)? })
}

fn compare(workload: &Workload, starts: usize, steps: usize, table: &mut Table) -> Result<()> {
    let inputs = workload.inputs.as_ref();
    let (train, test) = inputs.split_at_row(inputs.nrows() / 2);
    let labels = alternating_labels(train.nrows());
    let estimator =
        Estimator::new(workload.model.clone(), Settings::default().with_method(Method::Auto));
    let estimate = estimator.estimate(inputs)?;
    let kernel = KernelReport::new(&estimate)?.ntk;
    let spectrum =
        qntk::qntk_kernel::Spectrum::new(kernel.submatrix(0, 0, labels.len(), labels.len()))?;
    ensure!(spectrum.rank() > 0, "the kernel of {} is zero", workload.name);
    let rate = 1.0 / spectrum.values().iter().copied().fold(0.0, f64::max);
    let options =
        PredictOptions::default().with_time(steps as f64).with_learning_rate(rate).with_check(0);
    let values = Labels::values(&labels);
    let job = PredictJob::new(&estimator, Split::new(train, &values, test)?)
        .with_estimate(Some(estimate));
    let Prediction::Whole(predicted) = job.run(&options)?.prediction else {
        anyhow::bail!("the prediction has no variance");
    };

    let network = Network::new(workload.model.bind(&workload.rows())?)?;
    let train = |start| train_one(&network, &kernel, &labels, rate, steps, start);
    let runs = (0..starts as u64).into_par_iter().map(train).collect::<Result<Vec<_>>>()?;
    let moments = |pick: fn(&Outputs) -> &[f64]| -> (Vec<f64>, Vec<f64>) {
        let column = |row| runs.iter().map(|run| pick(run)[row]).collect::<Vec<_>>();
        (0..test.nrows())
            .map(column)
            .map(|values| (mean(values.iter().copied()), variance(&values)))
            .unzip()
    };
    let (real, linearised) = (moments(|run| &run.real), moments(|run| &run.linearised));
    let count = starts as f64;
    table.push(row![
        "qubits" => workload.model.qubits(),
        "from linearised" => rms(runs.iter().flat_map(|run| differences(&run.real, &run.linearised))),
        "mean" => rms(differences(&real.0, predicted.mean.col_as_slice(0))),
        "mean: noise" => (mean(predicted.variance.iter().copied()) / count).sqrt(),
        "mean: paired" => rms(differences(&real.0, &linearised.0)),
        "variance" => rms(differences(&real.1, &predicted.variance)),
        "variance: noise" => rms(predicted.variance.iter().copied()) * (2.0 / (count - 1.0)).sqrt(),
        "variance: paired" => rms(differences(&real.1, &linearised.1)),
    ]);
    Ok(())
}

/// Trains the network, and from the same start its linearisation (2.18) with the analytic kernel.
fn train_one(
    network: &Network,
    kernel: &Mat<f64>,
    labels: &[f64],
    rate: f64,
    steps: usize,
    start: u64,
) -> Result<Outputs> {
    let mut rng = ChaCha8Rng::seed_from_u64(start);
    let mut theta: Vec<f64> =
        (0..network.bound().parameters()).map(|_| rng.random_range(0.0..TAU)).collect();
    let outputs = |theta: &[f64]| -> Result<Vec<f64>> {
        (0..kernel.nrows()).map(|row| Ok(network.value(theta, row)?)).collect()
    };
    let mut linearised = outputs(&theta)?;
    for _ in 0..steps {
        let residuals: Vec<f64> = differences(&linearised, labels).collect();
        for (row, output) in linearised.iter_mut().enumerate() {
            *output -=
                rate * residuals.iter().enumerate().map(|(j, r)| kernel[(row, j)] * r).sum::<f64>();
        }
    }
    let rows = Vec::from_iter(0..labels.len());
    for _ in 0..steps {
        let residual = |row: usize, value: f64| value - labels[row];
        let (_, gradient) = network.values_and_weighted_gradient(&theta, &rows, residual)?;
        theta.iter_mut().zip(gradient).for_each(|(value, derivative)| *value -= rate * derivative);
    }
    Ok(Outputs {
        real: outputs(&theta)?.split_off(labels.len()),
        linearised: linearised.split_off(labels.len()),
    })
}

fn figure(table: &Table) -> Figure {
    let column = |name: &str| table.points("qubits", name);
    let empty = |title: &str| chart(title, "qubits", "rms distance").log_x();
    let distance = column("from linearised");
    let fit = exponent(&distance).map_or(String::new(), |p| format!(", exponent {p:.2}"));
    let first = guide(empty("From the linearised model"), "1/√qubits", power_law(&distance, -0.5));
    let mut figure = Figure::new().chart(curve(first, &format!("measured{fit}"), distance, 0));
    for moment in ["mean", "variance"] {
        let mut chart =
            curve(empty(&format!("From the predicted {moment}")), "measured", column(moment), 0);
        chart = curve(chart, "paired", column(&format!("{moment}: paired")), 1);
        figure =
            figure.chart(guide(chart, "noise of the starts", column(&format!("{moment}: noise"))));
    }
    figure
}
