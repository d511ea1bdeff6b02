//! What small angles and noise do to the gradients of a wide network.

use anyhow::Result;
use clap::Args;
use qntk::ansatz::{self, Encoding};
use qntk::pauli::PauliWord;
use qntk::qnn_qasm::{self, Options};
use qntk::{Estimator, Init, Mat, Model, Settings};
use qntk_plot::{Figure, Series};

use super::flags::at_least;
use crate::lab::Lab;
use crate::panel::chart;
use crate::table::{Table, row};

const STARTS: [Init; 3] = [Init::Uniform, Init::Normal(0.1), Init::Normal(0.05)];

/// The samples for small angles. Uniform ones take whatever method suits them.
const SAMPLES: u64 = 256;

const CHANNELS: [&str; 3] = ["depolarizing", "dephasing", "damping"];
const RATES: [f64; 6] = [0.0, 0.01, 0.02, 0.05, 0.1, 0.2];
const NOISY_DEPTH: usize = 6;

#[derive(Args, Debug, Default)]
pub struct Starts {
    /// [default: 100]
    #[arg(long, value_parser = at_least(1))]
    qubits: Option<usize>,
    /// [default: 1,2,4,8,12,16,20]
    #[arg(long, value_delimiter = ',', value_parser = at_least(1))]
    depths: Vec<usize>,
}

/// The mean of some gradient variances, and the mean of their errors, which bounds its own.
struct Mean {
    value: f64,
    error: f64,
}

impl Starts {
    pub fn run(self, lab: &Lab) -> Result<()> {
        let qubits = lab.choose(self.qubits, 100, 20);
        let note =
            format!("Brickwork on {qubits} qubits at zero input, with Z on the middle qubit.");

        let mut table = Table::default();
        for depth in lab.sizes(&self.depths, &[1, 2, 4, 8, 12, 16, 20], &[1, 4, 8]) {
            for init in STARTS {
                eprintln!("starts: depth {depth}, {init}");
                let Mean { value, error } = first_layer(qubits, depth, init, Options::default())?;
                table.push(row![
                    "depth" => depth,
                    "start" => init.to_string().as_str(),
                    "variance" => value,
                    "± variance" => error,
                ]);
            }
        }
        lab.table("starts", &table)?;
        lab.figure("starts", figure(&table, "start", "depth"), &note)?;

        let mut table = Table::default();
        for channel in CHANNELS {
            for rate in RATES {
                let options = Options::default().with_noise(format!("{channel}:{rate}"));
                let Mean { value, error } =
                    first_layer(qubits, NOISY_DEPTH, Init::Uniform, options)?;
                table.push(row![
                    "noise rate" => rate,
                    "channel" => channel,
                    "variance" => value,
                    "± variance" => error,
                ]);
            }
        }
        lab.table("noise", &table)?;
        let note = format!("{note} Depth {NOISY_DEPTH}, with the channel after each CX.");
        lab.figure("noise", figure(&table, "channel", "noise rate"), &note)
    }
}

/// Of the rotations about Y in the first layer, over those that reach the measured qubit.
fn first_layer(qubits: usize, depth: usize, init: Init, options: Options) -> Result<Mean> {
    let text = qnn_qasm::write_circuit(&ansatz::brickwork(qubits, depth, Encoding::Angle)?)?;
    let model = Model::new(options.read(&text)?.circuit, PauliWord::z(qubits / 2))?;
    let inputs = Mat::zeros(1, qubits);
    let cone = model.bind(&[vec![0.0; qubits]])?.cones()[0].parameters().to_vec();
    let mut settings = Settings::default().with_init(init);
    settings.samples = (init != Init::Uniform).then_some(SAMPLES);
    let found = Estimator::new(model, settings).diagnose(inputs.as_ref())?;
    // A layer has a rotation about Y and then one about Z for each qubit.
    let first = Vec::from_iter(cone.into_iter().filter(|at| *at < 2 * qubits && at % 2 == 0));
    let mean = |all: &[f64]| first.iter().map(|&at| all[at]).sum::<f64>() / first.len() as f64;
    Ok(Mean { value: mean(&found.gradient_variance), error: mean(&found.gradient_variance_stderr) })
}

/// The variance against the column `x`, with a line for each value of the column `family`.
fn figure(table: &Table, family: &str, x: &str) -> Figure {
    let mut chart =
        chart(&format!("The first layer's gradients against {x}"), x, "gradient variance");
    for value in table.values(family) {
        let rows = table.only(family, &value);
        let errors = rows.points(x, "± variance").into_iter().map(|point| point.1);
        chart = chart
            .series(Series::line(value.to_string(), rows.points(x, "variance")).errors(errors));
    }
    Figure::new().chart(chart)
}
