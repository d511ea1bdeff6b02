//! The cases of the regime study. Each is drawn from its number.

use std::f64::consts::PI;

use anyhow::Result;
use qntk::qnn_circuit::Network;
use qntk::qnn_sim::cheapest;
use qntk::{Estimator, Init, Labels, Mat, MatRef, Method, PredictOptions, Settings, Split};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::family::{Design, Family, OUTPUTS};

/// Kernels that need state vectors take so many draws, whatever the defaults are.
const SAMPLES: u64 = 256;

/// Where cones are too wide for that, the method is chosen for this precision.
const WIDE_PRECISION: f64 = 0.02;

/// An operation of a tape takes as long as touching this many amplitudes.
const AN_OPERATION: f64 = 25.0;

const TEST_ROWS: usize = 24;

/// The amplitudes that the real training of one case may touch: a second or two.
const BUDGET: f64 = 1e10;
const LEAST_STARTS: usize = 12;
const MOST_STARTS: usize = 96;

/// The gradients that L-BFGS takes, about.
const CONVERGENCE_STEPS: f64 = 200.0;

/// A network, a task and a way to train.
#[derive(Debug)]
pub struct Case {
    pub circuit: String,
    pub observable: String,
    pub labels: String,
    pub training: String,
    pub estimator: Estimator,
    pub options: PredictOptions,
    /// How many real networks the budget allows.
    pub starts: usize,
    /// The steps that the budget expects of one start, over all its networks.
    pub steps_a_start: u64,
    train: Mat<f64>,
    targets: Labels,
    test: Mat<f64>,
}

/// How long a case trains, in units of the kernel's largest eigenvalue λ.
#[derive(Clone, Copy, Debug)]
enum Length {
    /// For this time over λ.
    Time(f64),
    /// To convergence, with this ridge times λ.
    Ridge(f64),
}

pub struct Dice(ChaCha8Rng);

impl Dice {
    pub fn chance(&mut self, probability: f64) -> bool {
        self.0.random_bool(probability)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.random_range(0..choices.len() as u32) as usize]
    }

    fn matrix(&mut self, rows: usize, columns: usize) -> Mat<f64> {
        Mat::from_fn(rows, columns, |_, _| self.0.random_range(-1.0..1.0))
    }
}

impl Case {
    pub fn new(family: Family, number: usize) -> Result<Self> {
        use Length::{Ridge, Time};

        let mut dice = Dice(ChaCha8Rng::seed_from_u64(number as u64));
        let design = family.design(number, &mut dice)?;
        let Design { model, init, .. } = &design;
        let (qubits, mut settings) = (model.qubits(), Settings::default().with_seed(number as u64));
        if family == Family::WideCones {
            settings = settings.with_precision(WIDE_PRECISION);
        } else if *init != Init::Uniform || design.circuit.starts_with("re-uploading") {
            settings = settings.with_method(Method::Statevector).with_samples(SAMPLES);
        }
        let estimator = Estimator::new(model.clone(), settings.clone().with_init(*init));

        let length = dice.pick(&[
            Time(1.0),
            Time(4.0),
            Time(15.0),
            Time(60.0),
            Ridge(0.3),
            Ridge(0.03),
            Ridge(0.003),
            Ridge(0.0),
        ]);
        let kind = dice.pick(&["smooth", "smooth", "signs", "signs", "random", "classes"]);
        let steps =
            if let Time(time) = length { (1.5 * time).max(40.0) } else { CONVERGENCE_STEPS };
        let columns = if kind == "classes" || family == Family::Outputs { OUTPUTS } else { 1 };
        let networks = if family == Family::Outputs { 1.0 } else { columns as f64 };
        let cost = |at: usize| {
            let bound = model.select(&[at]).bind(&[vec![0.3; qubits]])?;
            Ok(match family {
                Family::WideCones => {
                    AN_OPERATION * cheapest(&bound.into(), &Default::default())?.cost().operations
                }
                _ => Network::new(bound)?.plain_updates(),
            })
        };
        let one_row: f64 = (0..model.observables().len()).map(cost).sum::<Result<_>>()?;
        let affordable = (BUDGET / (one_row * steps * networks)) as usize;
        let rows = dice.pick(&[4, 8, 16, 32, 64, 128]).min(affordable / LEAST_STARTS).max(4);

        let (mut inputs, latent) = inputs(&mut dice, rows + TEST_ROWS, qubits);
        let scale = dice.pick(&[0.25, 0.5, 0.5, 1.0, 1.0, 3.0]);
        if design.takes_bits {
            inputs = Mat::from_fn(inputs.nrows(), qubits, |i, j| {
                PI * f64::from(inputs[(i, j)] > PI / 2.0)
            });
        }
        // A small kernel gets labels of its own size, or of a size that only its bias can reach.
        let is_large = family == Family::SmallKernel && dice.chance(0.5);
        let size = scale * if is_large { 1.0 } else { design.size };
        let offset = if model.has_bias() { dice.pick(&[0.0, 0.5]) } else { 0.0 };
        let latent = latent.subrows(0, rows);
        let targets = match (kind, family) {
            ("classes", Family::Outputs) => thirds(latent),
            ("classes", _) => {
                Labels::classes((0..rows).map(|row| (1.49 * wave(latent, row, 0)).round() as i32))
            }
            _ => Labels::Values(size * values(&mut dice, kind, latent, columns, offset)),
        };
        let (train, test) = inputs.split_at_row(rows);
        // The unit of the time and the ridge. Near a stationary point the kernel would give none, and
        // a small one beside a bias gives two.
        let unit = match family {
            Family::SmallAngles => Estimator::new(model.clone().with_bias(false), settings),
            Family::SmallKernel | Family::WideCones if matches!(length, Ridge(_)) => {
                Estimator::new(model.clone().with_bias(false), settings)
            }
            _ => estimator.clone(),
        };
        let largest = qntk::inspect(&unit, train)?.eigenvalues[0];
        let options = PredictOptions::default();
        let (options, training) = match length {
            Time(time) => (options.with_time(time / largest), format!("time {time}/λ")),
            Ridge(ridge) => (options.with_ridge(ridge * largest), format!("ridge {ridge}λ")),
        };
        Ok(Self {
            circuit: design.circuit.clone(),
            observable: design.observable.clone(),
            labels: if kind == "classes" { kind.into() } else { format!("{kind} × {size:.2e}") },
            training,
            estimator,
            options,
            starts: (affordable / rows).clamp(LEAST_STARTS, MOST_STARTS),
            steps_a_start: (steps * networks) as u64,
            train: train.to_owned(),
            targets,
            test: test.to_owned(),
        })
    }

    pub fn split(&self) -> Result<Split<'_>> {
        Ok(Split::new(self.train.as_ref(), &self.targets, self.test.as_ref())?)
    }
}

/// Angles that mix a few hidden coordinates, and those coordinates.
fn inputs(dice: &mut Dice, rows: usize, qubits: usize) -> (Mat<f64>, Mat<f64>) {
    let (dimensions, spread) = (dice.pick(&[2, 4, 8, 16]), dice.pick(&[0.5, 1.0, 2.0]));
    let (latent, mixing) = (dice.matrix(rows, dimensions), dice.matrix(dimensions, qubits));
    // Each product of two entries has the variance 1/9.
    let mixed = &latent * mixing * (3.0 * spread / (dimensions as f64).sqrt());
    (Mat::from_fn(rows, qubits, |row, qubit| PI / 2.0 + mixed[(row, qubit)]), latent)
}

/// A smooth function of the hidden coordinates, with another phase for each output.
fn wave(latent: MatRef<'_, f64>, row: usize, output: usize) -> f64 {
    (2.0 * latent[(row, 0)] + latent[(row, 1)] + 0.3 + 2.0 * output as f64).sin()
}

fn values(
    dice: &mut Dice,
    kind: &str,
    latent: MatRef<'_, f64>,
    columns: usize,
    offset: f64,
) -> Mat<f64> {
    Mat::from_fn(latent.nrows(), columns, |row, output| {
        let value = match kind {
            "smooth" => wave(latent, row, output),
            "signs" => wave(latent, row, output).signum(),
            _ => dice.pick(&[-1.0, 1.0]),
        };
        offset + value
    })
}

/// A class for each output, none of which is empty.
fn thirds(latent: MatRef<'_, f64>) -> Labels {
    let rows = 0..latent.nrows();
    let rank =
        |row| rows.clone().filter(|&other| wave(latent, other, 0) < wave(latent, row, 0)).count();
    Labels::classes(rows.clone().map(|row| OUTPUTS * rank(row) / rows.len()))
}
