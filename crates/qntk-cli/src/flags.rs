//! The flags that several commands share.

use std::f64::consts::PI;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use qntk::ntk_estimate::Shard;
use qntk::{Method, Optimizer, Settings, SimulatorChoice};

use crate::console;
use crate::job::memory;
use crate::table::Dialect;
use crate::usage::Usage;

pub(crate) const DEFAULT_FAMILY: &str = "x";
#[derive(Args)]
#[command(next_help_heading = "Model")]
pub(crate) struct ModelFlags {
    /// The circuit, in OpenQASM 2 or 3
    pub(crate) circuit: PathBuf,
    #[command(flatten)]
    pub(crate) reading: ReadingFlags,
}

/// What makes a model of a circuit.
#[derive(Args)]
#[command(next_help_heading = "Model")]
pub(crate) struct ReadingFlags {
    /// The observable, or a file that holds it: "0.5 Z0 X2 + Z1", "zero0 one1", sum-z for Σ Z / √n, mean-z, parity or all-zero. Repeat it for several outputs; each-z is one Z on each qubit
    #[arg(long, value_name = "OBS", allow_hyphen_values = true, required = true)]
    pub(crate) observable: Vec<String>,
    /// Add a trainable constant, from 0, to each output
    #[arg(long)]
    pub(crate) bias: bool,
    /// End in a trainable linear layer from the observables to the outputs
    #[arg(long)]
    pub(crate) readout: bool,
    /// The family of input symbols that holds data; all others are trainable [default: x]
    #[arg(long, value_name = "NAME")]
    pub(crate) data: Option<String>,
    /// Make a parameter of each rx, ry and rz whose angle is a number but no multiple of π/2
    #[arg(long)]
    pub(crate) train_rotations: bool,
    /// Keep the multiples of π/4 fixed too, as exports leave them of T, H and Toffoli gates
    #[arg(long, requires = "train_rotations")]
    pub(crate) keep_t_angles: bool,
    /// Start these qubits, such as 0-5, with each row as their amplitudes; the first is the lowest bit; "complex" or "pad=0.5" may follow
    #[arg(long, value_name = "QUBITS")]
    pub(crate) amplitudes: Option<String>,
    /// Noise after gates: depolarizing, dephasing, damping or readout; GATES is 2q (the default), 1q or names such as cx,ecr; may be repeated
    #[arg(long, value_name = "KIND:P[@GATES]", value_parser = noise)]
    pub(crate) noise: Vec<String>,
}

impl ModelFlags {
    /// The paths that may be read.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        [self.circuit.as_path()].into_iter().chain(self.reading.files())
    }
}

impl ReadingFlags {
    /// The paths that may be read.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        self.observable.iter().map(Path::new)
    }
}

#[derive(Args, Default)]
#[command(next_help_heading = "Estimate")]
pub(crate) struct EstimateFlags {
    /// How to compute the kernel [default: auto]
    #[arg(long, value_parser = one_of::<Method>(&Vec::from_iter(Method::all().into_iter().map(Method::name))))]
    pub(crate) method: Option<Method>,
    /// Work until the kernel's rms error is R times its rms entry, or for about half a minute [default for auto: 0.01]
    #[arg(long, value_name = "R", value_parser = probability, allow_negative_numbers = true, conflicts_with_all = ["samples", "epsilon"])]
    pub(crate) precision: Option<f64>,
    /// Take exactly N samples [default for a named method: 16384, or 256 where a sample is a real network or a propagated sum of Pauli strings]
    #[arg(long, value_name = "N", value_parser = sample_count)]
    pub(crate) samples: Option<u64>,
    /// Sample until every entry of the kernel is within E, with probability 1 − D
    #[arg(long, value_name = "E", value_parser = positive, allow_negative_numbers = true)]
    pub(crate) epsilon: Option<f64>,
    /// The chance that the bound of --epsilon fails [default: 0.05]
    #[arg(long, value_name = "D", value_parser = probability, allow_negative_numbers = true)]
    pub(crate) delta: Option<f64>,
    /// The seed of all random draws [default: 0]
    #[arg(long, value_name = "S")]
    pub(crate) seed: Option<u64>,
    /// The distribution of the parameters, or of one family: uniform, uniform:LOW:HIGH, normal:SIGMA or normal:MEAN:SIGMA; may be repeated [default: uniform]
    #[arg(long, value_name = "[FAMILY=]DISTRIBUTION", value_parser = distribution)]
    pub(crate) init: Vec<String>,
    /// One number for each parameter, by name or in the order declared, that is added to its draw; any readout and bias may follow, and start just there
    #[arg(long, value_name = "CSV")]
    pub(crate) centre: Option<PathBuf>,
    /// The most Pauli words that propagation keeps of a real network [default: as many as the precision needs]
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    pub(crate) words: Option<usize>,
    /// The most explicit features to which a sampled kernel is thinned [default: none up to 256 rows, and then what solves in about a minute]
    #[arg(long, value_name = "N", value_parser = |text: &str| sample_count(text).map(|count| count as usize))]
    pub(crate) max_features: Option<usize>,
    /// What the commands that train set from their [`SimulatorFlag`].
    #[arg(skip)]
    pub(crate) simulator: SimulatorChoice,
    /// What the commands that take a kernel set from their [`PointFlag`].
    #[arg(skip)]
    pub(crate) point: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Estimate")]
pub(crate) struct PointFlag {
    /// Take the kernel of the one network with these weights, such as `train --output` wrote
    #[arg(long, value_name = "CSV", conflicts_with_all = ["init", "centre"])]
    pub(crate) weights: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Estimate")]
pub(crate) struct SimulatorFlag {
    /// What gives the values and gradients of a real network; auto takes the cheapest that is exact, and else truncates [default: auto]
    #[arg(long, value_parser = one_of::<SimulatorChoice>(&["auto", "statevector", "propagation"]))]
    pub(crate) simulator: Option<SimulatorChoice>,
}

impl EstimateFlags {
    /// The settings, but for the centre, which is in a file.
    pub(crate) fn settings(&self) -> Result<Settings> {
        let settings = Settings::default().with_inits(&self.init);
        let mut settings = settings.map_err(|error| Usage(error.to_string()))?;
        settings.method = self.method.unwrap_or(settings.method);
        settings.precision = self.precision;
        settings.samples = self.samples;
        (settings.words, settings.simulator) = (self.words, self.simulator);
        settings.max_features = self.max_features;
        settings.epsilon = self.epsilon;
        settings.delta = self.delta.unwrap_or(settings.delta);
        settings.seed = self.seed.unwrap_or(settings.seed);
        settings.memory = memory::named().unwrap_or(settings.memory);
        Ok(settings)
    }

    /// The paths that may be read.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        self.centre.iter().chain(&self.point).map(PathBuf::as_path)
    }

    /// The flags that were given and say nothing of how the parameters are drawn.
    pub(crate) fn for_the_kernel_alone(&self) -> impl Iterator<Item = &'static str> {
        let flags = [
            ("--method", self.method.is_some()),
            ("--samples", self.samples.is_some()),
            ("--epsilon", self.epsilon.is_some()),
            ("--delta", self.delta.is_some()),
            ("--max-features", self.max_features.is_some()),
        ];
        flags.into_iter().filter_map(|(flag, given)| given.then_some(flag))
    }

    /// For the commands in which `--epsilon` decides when to stop.
    pub(crate) fn check_stopping_rule(&self) -> Result<()> {
        let both = "--samples and --epsilon both say when to stop; give one of them";
        ensure!(self.samples.is_none() || self.epsilon.is_none(), Usage(both.into()));
        Ok(())
    }

    /// For the commands that have no other use for `--delta`.
    pub(crate) fn check_delta_has_epsilon(&self) -> Result<()> {
        let alone = "--delta is the chance that --epsilon fails; add --epsilon, or drop --delta";
        ensure!(self.delta.is_none() || self.epsilon.is_some(), Usage(alone.into()));
        Ok(())
    }

    /// For a job that trains no network, and whose kernel came by this `method`.
    pub(crate) fn warn_of_words(&self, method: Method) {
        if self.words.is_some() && method != Method::Propagation {
            console::warn("--words has no effect, as the method is not propagation");
        }
    }

    /// Warns of the flags that only sampling uses, if the result turned out exact.
    pub(crate) fn warn_if_exact(&self, method: Method, also: &[(&str, bool)]) {
        let thins_in_vain = self.max_features.is_some() && method == Method::Exact;
        let flags = [("--samples", self.samples.is_some()), ("--max-features", thins_in_vain)];
        let cause = match method {
            Method::Exact => "the result is exact",
            Method::Chain => "the method chain takes no samples",
            _ => return,
        };
        // A method that samples is exact only from a start with no spread.
        let could_sample = [Method::Auto, method].contains(&self.method.unwrap_or_default());
        let advice = if could_sample { "; --method sample would sample" } else { "" };
        for (flag, _) in flags.iter().chain(also).filter(|(_, given)| *given) {
            console::warn(format!("{flag} has no effect, as {cause}{advice}"));
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Long runs")]
pub(crate) struct CheckpointFlags {
    /// Save the samples to FILE as they come, and resume from it if it exists
    #[arg(long, value_name = "FILE")]
    pub(crate) checkpoint: Option<PathBuf>,
    /// Take only part I (from 0) of N of the samples, for `qntk merge` to join
    #[arg(long, value_name = "I/N", requires = "checkpoint", conflicts_with_all = ["epsilon", "precision"])]
    pub(crate) shard: Option<Shard>,
}

/// What `train` and `minimize` share.
#[derive(Args)]
pub(crate) struct DescentFlags {
    /// How the parameters move; N steps of gd stand for --time N of predict [default: gd]
    #[arg(long, value_parser = one_of::<Optimizer>(&["gd", "adam", "lbfgs"]))]
    pub(crate) optimizer: Option<Optimizer>,
    /// The most steps [default: 200]
    #[arg(long, value_name = "N")]
    pub(crate) steps: Option<usize>,
    /// The learning rate of gd or adam [default: 1 for gd and 0.05 for adam, or less if unstable]
    #[arg(long, value_name = "ETA", value_parser = positive, allow_negative_numbers = true)]
    pub(crate) learning_rate: Option<f64>,
    /// How many times to start from new random parameters [default: 1]
    #[arg(long, value_name = "R", value_parser = at_least_one)]
    pub(crate) starts: Option<usize>,
    /// Stop once N steps have not lowered the loss [default: 50 or five passes with --validation, and else never]
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    pub(crate) patience: Option<usize>,
    /// Start from these weights, such as --output wrote, with any readout and bias
    #[arg(long, value_name = "CSV", conflicts_with_all = ["init", "centre"])]
    pub(crate) weights: Option<PathBuf>,
    /// Save the run to FILE every few seconds, and resume from it if it exists
    #[arg(long, value_name = "FILE")]
    pub(crate) checkpoint: Option<PathBuf>,
    /// Write the best start with its parameters bound; several networks go to FILE-0.qasm and so on
    #[arg(long, value_name = "FILE.qasm")]
    pub(crate) save_circuit: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct OutputFlags {
    /// Print one JSON object instead of the summary
    #[arg(long)]
    pub(crate) json: bool,
    /// Write the result as .csv, .npy or .json; may be repeated
    #[arg(long, value_name = "FILE")]
    pub(crate) output: Vec<PathBuf>,
    /// Draw the result as .svg or .png
    #[arg(long, value_name = "FILE")]
    pub(crate) plot: Option<PathBuf>,
    /// Show only warnings and errors on standard error
    #[arg(long, short)]
    pub(crate) quiet: bool,
    /// The memory that the whole process may use, such as 500M or 8G [default: 4G]
    #[arg(long, value_name = "SIZE", value_parser = byte_count, help_heading = "Estimate")]
    pub(crate) memory: Option<u64>,
    /// The number of threads, which never changes the result [default: all cores]
    #[arg(long, value_name = "T", value_parser = value_parser!(u16).range(1..=1024))]
    #[arg(help_heading = "Estimate")]
    pub(crate) threads: Option<u16>,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Tables")]
pub(crate) struct TableFlags {
    /// The columns of data in the order of the symbols, by name or by position from 0, such as
    /// mass,length or 2-5 [default: matched by the header]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub(crate) columns: Vec<String>,
    #[command(flatten)]
    pub(crate) dialect: Dialect,
}

impl TableFlags {
    /// A second table takes its columns from the first, so that it may order them otherwise.
    pub(crate) fn for_second_table(&self) -> Self {
        Self { columns: Vec::new(), dialect: self.dialect }
    }
}

#[derive(Args)]
pub(crate) struct TrainFlags {
    /// The training rows with their labels, as CSV or .npy
    #[arg(long, value_name = "CSV")]
    pub(crate) train: PathBuf,
    /// The column of labels, by name or by position from 0; repeat it for several outputs
    /// [default: the last]
    #[arg(long, value_name = "COLUMN")]
    pub(crate) label: Vec<String>,
    /// Take the labels as class names
    #[arg(long)]
    pub(crate) classify: bool,
}

impl TrainFlags {
    pub(crate) fn check(&self) -> Result<()> {
        let several = "--classify takes one column of class names; give --label once";
        ensure!(!self.classify || self.label.len() <= 1, Usage(several.into()));
        Ok(())
    }
}

/// Parses a library's enum, and lets the help and the completions list its names.
pub(crate) fn one_of<T>(names: &[&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err: Display> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse().map_err(|e: T::Err| e.to_string()))
}

fn number<T: FromStr + Copy>(
    text: &str,
    valid: impl Fn(T) -> bool,
    expected: &str,
) -> Result<T, String> {
    text.parse().ok().filter(|&value| valid(value)).ok_or_else(|| format!("expected {expected}"))
}

pub(crate) fn positive(text: &str) -> Result<f64, String> {
    number(text, |value: f64| value > 0.0 && value.is_finite(), "a number above 0")
}

pub(crate) fn at_least_one(text: &str) -> Result<usize, String> {
    number(text, |count| count > 0, "a whole number from 1 up")
}

pub(crate) fn time(text: &str) -> Result<f64, String> {
    number(text, |value: f64| value >= 0.0, "a number from 0 up, or inf")
}

pub(crate) fn probability(text: &str) -> Result<f64, String> {
    number(text, |value: f64| value > 0.0 && value < 1.0, "a number between 0 and 1")
}

fn sample_count(text: &str) -> Result<u64, String> {
    let whole =
        |value: f64| value.fract() == 0.0 && (1.0..=Settings::MAX_SAMPLES as f64).contains(&value);
    let count = number(
        &text.replace('_', ""),
        whole,
        "a whole number from 1 to 2^40, such as 4096 or 1e6",
    )?;
    Ok(count as u64)
}

/// `bytesize` would take a bare 8 for bytes, and refuses an exponent, so it reads only the unit.
fn byte_count(text: &str) -> Result<u64, String> {
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    match (positive(number.trim()), unit.parse::<bytesize::Unit>()) {
        (Ok(number), Ok(unit)) => Ok((number * unit) as u64),
        _ => Err("expected a size with its unit, such as 500M or 8G".into()),
    }
}

/// A product or quotient of numbers and π, such as `pi/32`.
pub(crate) fn scale(text: &str) -> Result<f64, String> {
    let factor = |text: &str| match text.trim() {
        "pi" | "π" => PI,
        "-pi" | "-π" => -PI,
        number => number.parse().unwrap_or(f64::NAN),
    };
    let quotient =
        |text: &str| text.split('/').map(factor).reduce(|a, b| a / b).unwrap_or(f64::NAN);
    let scale: f64 = text.split('*').map(quotient).product();
    if scale.is_normal() { Ok(scale) } else { Err("expected a factor such as 0.1 or pi/32".into()) }
}

fn noise(text: &str) -> Result<String, qntk::qnn_circuit::Error> {
    let channel = text.split_once('@').map_or(text, |(channel, _)| channel);
    channel.parse::<qntk::qnn_circuit::Channel>().map(|_| text.into())
}

pub(crate) fn distribution(text: &str) -> Result<String, qntk::ntk_estimate::Error> {
    Settings::default().with_inits(&[text]).map(|_| text.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_people_write_them() {
        assert_eq!(["1e6", "1_000_000"].map(sample_count), [Ok(1_000_000), Ok(1_000_000)]);
        assert_eq!(
            ["0.5g", "500 MB", "5e5k"].map(|text| byte_count(text).unwrap()),
            [500_000_000; 3]
        );
        assert_eq!(byte_count("512MiB"), Ok(1 << 29));
        assert_eq!(scale("3*pi/4/8"), Ok(3.0 * PI / 32.0));
        assert!(["0", "1.5", "nan", "1,000"].iter().all(|text| sample_count(text).is_err()));
        assert!(["8", "-1G", "G"].iter().all(|text| byte_count(text).is_err()));
        assert!(["", "pi/0", "2pi", "0"].iter().all(|text| scale(text).is_err()));
    }
}
