use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgGroup, Args};
use qntk::columns::Role;
use qntk::feature_ntk::{Family, Mask, Start, Weights};
use qntk::wording::count;
use qntk::{AuditOptions, CheckStarts, Fill, Kernel, Ridge};

use crate::console;
use crate::flags::{
    self, DEFAULT_FAMILY, EstimateFlags, OutputFlags, ReadingFlags, SimulatorFlag, TableFlags,
    TrainFlags, one_of,
};
use crate::input::{Dataset, Network, Schema};
use crate::job::{self, Job, Patience, Watch};
use crate::output::Outputs;
use crate::usage::Usage;

const USAGE: &str = "\
qntk audit <CIRCUIT> --observable <OBS> --train <CSV> --hide <COLUMNS> [OPTIONS]
       qntk audit --features <rf|ntk> --activation <NAME> <--width <K>|--weights <CSV>>
                  --train <CSV> --hide <COLUMNS> [OPTIONS]";

const QUANTUM_FLAGS: &[&str] = &[
    "circuit",
    "observable",
    "bias",
    "readout",
    "data",
    "train_rotations",
    "amplitudes",
    "method",
    "precision",
    "samples",
    "epsilon",
    "delta",
    "init",
    "centre",
    "noise",
    "check",
    "simulator",
    "words",
    "max_features",
];

#[derive(Args)]
#[command(
    override_usage = USAGE,
    mut_arg("observable", |flag| flag.required(false).required_unless_present("features")),
    group(ArgGroup::new("first_layer").args(["width", "weights"]).requires("features"))
)]
pub(crate) struct Audit {
    #[command(flatten)]
    train: TrainFlags,
    /// The data columns that the attacker lacks, by position from 0, such as 0-31,40
    #[arg(long, value_name = "COLUMNS", value_parser = positions)]
    hide: String,
    /// What the attacker puts in their place; resample draws each from a random other row
    /// [default: zero]
    #[arg(long, value_parser = one_of::<Fill>(&["zero", "resample"]))]
    fill: Option<Fill>,
    /// What is added to the kernel's diagonal; auto as for predict [default: 0]
    #[arg(long, value_name = "R|auto", allow_negative_numbers = true)]
    ridge: Option<Ridge>,
    /// How long the model trains, by gradient flow on the summed square loss [default: inf]
    #[arg(long, value_name = "T", value_parser = flags::time, allow_negative_numbers = true)]
    time: Option<f64>,
    /// Also train R real networks on three quarters of the rows each, and attack those; 4 if no number follows, and auto as for predict [default: 0]
    #[arg(long, value_name = "R|auto", num_args = 0..=1, default_missing_value = "4")]
    check: Option<CheckStarts>,
    /// The circuit, in OpenQASM 2 or 3
    #[arg(required_unless_present = "features", help_heading = "Model")]
    circuit: Option<PathBuf>,
    #[command(flatten)]
    reading: Option<ReadingFlags>,
    #[command(flatten)]
    classical: ClassicalFlags,
    #[command(flatten)]
    estimate: EstimateFlags,
    #[command(flatten)]
    simulator: SimulatorFlag,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    output: OutputFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Classical model, in place of a circuit")]
struct ClassicalFlags {
    /// Random features, or the NTK features of a two-layer network
    #[arg(
        long,
        value_parser = one_of::<Family>(&["rf", "ntk"]),
        requires_all = ["activation", "first_layer"],
        conflicts_with_all = QUANTUM_FLAGS
    )]
    features: Option<Family>,
    /// relu, tanh, or Hermite polynomials such as h0+h3, which are φ for rf and φ′ for ntk
    #[arg(
        long,
        value_name = "NAME",
        requires = "features",
        conflicts_with = "circuit",
        allow_hyphen_values = true
    )]
    activation: Option<String>,
    /// The number of neurons, with weights drawn from N(0, 1/d)
    #[arg(long, value_name = "K", conflicts_with = "circuit")]
    width: Option<usize>,
    /// The weights, one row for each neuron
    #[arg(long, value_name = "CSV", conflicts_with = "circuit")]
    weights: Option<PathBuf>,
    /// Where the parameters of ntk start [default: zero]
    #[arg(long, value_parser = one_of::<Start>(&["zero", "weights"]))]
    #[arg(requires = "features", conflicts_with = "circuit")]
    start: Option<Start>,
}

const ANY_COLUMNS: Schema<'_> = Schema { family: DEFAULT_FAMILY, symbols: None };

/// Whether the columns exist is known only once the table has been read.
fn positions(text: &str) -> Result<String, &'static str> {
    let is_list = text.chars().all(|sign| sign.is_ascii_digit() || " ,-".contains(sign));
    is_list.then(|| text.into()).ok_or("expected positions from 0, such as 0-31,40")
}

impl Audit {
    pub(super) fn run(mut self) -> Result<()> {
        self.estimate.simulator = self.simulator.simulator.unwrap_or_default();
        let flags = &self.estimate;
        flags.check_stopping_rule()?;
        flags.check_delta_has_epsilon()?;
        ensure!(
            self.train.label.len() <= 1,
            Usage("an audit takes one label; give --label once".into())
        );
        job::set_up(&self.output)?;
        let tables =
            [self.train.train.as_path()].into_iter().chain(self.classical.weights.as_deref());
        let model = self.circuit.as_deref().zip(self.reading.as_ref());
        let of_model =
            model.iter().flat_map(|(circuit, reading)| reading.files().chain([*circuit]));
        let outputs = Outputs::new(&self.output, of_model.chain(flags.files()).chain(tables))?;

        let network =
            model.map(|(circuit, reading)| Network::of_file(circuit, reading)).transpose()?;
        network.iter().try_for_each(Network::check_takes_data)?;
        let (train, labels) = Dataset::training(
            &self.train,
            &self.table,
            network.as_ref().map_or(ANY_COLUMNS, Network::schema),
        )?;
        let options = self.options(&train)?;
        let inputs = train.inputs();

        let report = match &network {
            Some(network) => Job::new(network, [&train], flags, Patience::Unsavable)?
                .run(|estimator| qntk::audit_circuit(estimator, inputs, &labels, &options))?,
            None => {
                let kernel = self.classical.kernel(inputs.ncols(), options.seed)?;
                let watch = Watch::new(Patience::Unsavable)?;
                let context = watch.context();
                watch.during(|| {
                    qntk::audit_within(&*kernel, inputs, &labels, &options, &context)
                })??
            }
        };
        let idle_seed =
            flags.seed.is_some() && options.fill == Fill::Zero && report.check.is_none();
        if self.simulator.simulator.is_some() && options.check == CheckStarts::NONE {
            console::warn("--simulator has no effect without --check; --method is for the kernel");
        }
        if let Some(qntk::Header { method, .. }) = report.header {
            flags.warn_if_exact(
                method,
                &[("--epsilon", flags.epsilon.is_some()), ("--seed", idle_seed)],
            );
        } else if idle_seed && self.classical.weights.is_some() {
            console::warn(
                "--seed has no effect, as --weights and --fill zero leave nothing to draw",
            );
        }
        outputs.deliver(report, network.as_ref().map_or(&[], |network| &network.warnings))
    }

    fn options(&self, train: &Dataset) -> Result<AuditOptions> {
        let columns = train.columns();
        let mask = Mask::parse(&self.hide, columns.data().len()).context("--hide")?;
        let hidden = Vec::from_iter(mask.hidden().iter().map(|&position| columns.data()[position]));
        console::note(format!(
            "  hidden ({} of {}): {}",
            hidden.len(),
            columns.data().len(),
            columns.list(&hidden)
        ));

        let mut options = AuditOptions::default();
        options.hide = mask.hidden().to_vec();
        options.fill = self.fill.unwrap_or(options.fill);
        options.ridge = self.ridge.unwrap_or(options.ridge);
        options.time = self.time.unwrap_or(options.time);
        options.check = self.check.unwrap_or(options.check);
        options.seed = self.estimate.seed.unwrap_or(options.seed);
        Ok(options)
    }
}

impl ClassicalFlags {
    fn kernel(&self, columns: usize, seed: u64) -> Result<Box<dyn Kernel + Send + Sync>> {
        let (Some(family), Some(activation)) = (self.features, &self.activation) else {
            bail!(Usage("an audit needs a circuit, or --features and --activation".into()));
        };
        let activation = family.activation(activation).context(Usage("--activation".into()))?;
        let weights = match &self.weights {
            None => Weights::gaussian(self.width.unwrap_or(0), columns, seed)
                .context(Usage("--width".into()))?,
            Some(path) => {
                let weights =
                    Dataset::read(path, &TableFlags::default(), ANY_COLUMNS, Role::Inputs, false)?;
                ensure!(
                    weights.inputs().ncols() == columns,
                    "{}: the weights have {}, but the training rows have {columns} beside their label; \
                     give each neuron a row with one weight for each column of data",
                    path.display(),
                    count(weights.inputs().ncols(), "column")
                );
                Weights::new(weights.inputs().to_owned())?
            }
        };
        Ok(family.kernel(weights, activation, self.start.unwrap_or_default())?)
    }
}
