//! The circuit and the observable.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use qntk::columns::Role;
use qntk::pauli::Observable;
use qntk::qnn_qasm::{Options, Reading};
use qntk::wording::{count, list};
use qntk::{Model, NetworkWeights, Warning, ntk_estimate, qnn_circuit};

use super::{Dataset, Schema, file};
use crate::console;
use crate::flags::{DEFAULT_FAMILY, ModelFlags, ReadingFlags, TableFlags};
use crate::table::weights;

/// A model, and what messages need to know of its source.
pub(crate) struct Network {
    pub(crate) model: Model,
    family: String,
    pub(crate) source: String,
    /// The warnings about the files, which have been shown.
    pub(crate) warnings: Vec<Warning>,
}

impl Network {
    /// Reads the model, and lists what is data and what is trainable.
    pub(crate) fn read(flags: &ModelFlags) -> Result<Self> {
        Self::of_file(&flags.circuit, &flags.reading)
    }

    /// The same for the circuit at this `path`.
    pub(crate) fn of_file(path: &Path, flags: &ReadingFlags) -> Result<Self> {
        let source = file::name(path);
        let mut reading = super::read(path, file::SOURCE_LIMIT, |bytes, warnings| {
            circuit(&file::decode(bytes, warnings)?, flags, warnings)
        })?;
        let mut measured = Vec::new();
        for argument in &flags.observable {
            measured.extend(observables(argument, &mut reading)?);
        }
        reading.warnings.dedup_by(|a, b| a.message == b.message);
        for warning in &reading.warnings {
            console::warn(format!("{source}: {}", warning.message));
        }
        let model =
            Model::measuring_each(reading.circuit, measured).with_context(|| source.clone())?;
        let model = model.with_readout(flags.readout).with_bias(flags.bias);

        let (data, trainable) =
            (model.circuit().feature_names(), model.circuit().parameter_names());
        let terms = count(model.observables().iter().map(Observable::terms).sum::<usize>(), "term");
        let observables = match model.observables().len() {
            1 => "observable".into(),
            several => count(several, "observable"),
        };
        console::note(format!(
            "{source}: {}, {observables} of {terms}",
            count(model.qubits(), "qubit")
        ));
        let register =
            Vec::from_iter(model.circuit().amplitude_qubits().iter().map(usize::to_string));
        if !register.is_empty() {
            console::note(format!("  amplitudes on the qubits {}", list(&register)));
        }
        if model.columns().is_some() {
            console::note(format!("  data ({}): {}", data.len(), list(data)));
        }
        console::note(format!("  trainable ({}): {}", trainable.len(), list(trainable)));
        let family = flags.data.as_deref().unwrap_or(DEFAULT_FAMILY).into();
        let warnings = reading.warnings.into_iter().map(Warning::from).collect();
        Ok(Self { model, family, source, warnings })
    }

    pub(crate) fn schema(&self) -> Schema<'_> {
        Schema::of(&self.model, &self.family)
    }

    /// The weights that a file holds.
    pub(crate) fn weights(&self, path: &Path) -> Result<NetworkWeights> {
        super::read(path, file::DATA_LIMIT, |bytes, warnings| {
            weights::read(bytes, &self.model, warnings)
        })
    }

    /// Those of its only start, or of its best.
    pub(crate) fn best_start(&self, path: &Path) -> Result<Vec<f64>> {
        Ok(self.weights(path)?.best().with_context(|| file::name(path))?.to_vec())
    }

    /// The same, if they are those of one whole network.
    pub(crate) fn one_network(&self, path: &Path) -> Result<Vec<f64>> {
        self.weights(path)?.one_network(&self.model).with_context(|| file::name(path))
    }

    /// Refuses a table for a circuit that takes no data.
    pub(crate) fn check_takes_data(&self) -> Result<()> {
        ensure!(
            self.model.columns() != Some(0),
            "{}: no input symbol is of the family {}, so the circuit takes no data; \
             name its family with --data, or, if the file holds only numbers, declare the data \
             as in `input float {}0;` and use it in an angle",
            self.source,
            self.family,
            self.family
        );
        Ok(())
    }

    /// The rows of `--inputs`, or the one empty row of a circuit that takes no data.
    pub(crate) fn inputs(&self, path: Option<&Path>, flags: &TableFlags) -> Result<Dataset> {
        match path {
            Some(path) => {
                self.check_takes_data()?;
                Dataset::read(path, flags, self.schema(), Role::Inputs, false)
            }
            None if self.model.columns() == Some(0) => Ok(Dataset::one_empty_row()),
            None if self.model.columns().is_none() => {
                bail!(
                    "{}: the circuit starts from amplitudes; give their rows with --inputs",
                    self.source
                )
            }
            None => bail!(
                "{}: the circuit takes data ({}); give its values with --inputs",
                self.source,
                list(self.model.circuit().feature_names())
            ),
        }
    }
}

/// Names the files behind an error that points at a row, or at a line of the circuit, which came from `source`.
pub(crate) fn blame(
    error: qntk::Error,
    model: &Model,
    source: &str,
    datasets: &[&Dataset],
) -> anyhow::Error {
    // Amplitudes are no gate, and so have no line.
    let is_of_a_row = matches!(
        error,
        qntk::Error::Circuit(qnn_circuit::Error::Input { .. })
            | qntk::Error::Estimate(ntk_estimate::Error::Circuit(qnn_circuit::Error::Input { .. }))
    );
    if error.line().is_none() && !is_of_a_row {
        return error.into();
    }
    let model = model.select(&[0]);
    // The library counts rows through all tables at once, so try each table alone.
    for dataset in datasets.iter().filter(|_| model.columns() != Some(0)) {
        let inputs = dataset.inputs();
        let bound = model.bind(&inputs);
        if let Err(error @ qnn_circuit::Error::Input { .. }) = bound {
            return anyhow::Error::new(error)
                .context(format!("{source} on the rows of {}", dataset.source()));
        }
    }
    anyhow::Error::new(error).context(source.to_owned())
}

fn circuit(text: &str, flags: &ReadingFlags, warnings: &mut Vec<String>) -> Result<Reading> {
    let mut options = Options::default()
        .with_data(flags.data.as_deref().unwrap_or(DEFAULT_FAMILY))
        .with_train_rotations(flags.train_rotations)
        .with_keep_t_angles(flags.keep_t_angles);
    options.amplitudes.clone_from(&flags.amplitudes);
    options.noise.clone_from(&flags.noise);
    let reading = options.read(text)?;
    if let Some(family) = flags.data.as_ref().filter(|_| reading.circuit.feature_names().is_empty())
    {
        warnings.push(format!("--data {family} matches no input symbol, so all are trainable"));
    }
    Ok(reading)
}

/// `argument` is the name of a file if there is one, and otherwise the observable itself.
fn observables(argument: &str, reading: &mut Reading) -> Result<Vec<Observable>> {
    let path = Path::new(argument);
    if file::is_stdin(path) || path.exists() {
        return super::read(path, file::SOURCE_LIMIT, |bytes, warnings| {
            Ok(reading.observables(&file::decode(bytes, warnings)?)?)
        });
    }
    let is_word = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphabetic());
    let names_a_file =
        path.extension().and_then(|extension| extension.to_str()).is_some_and(is_word);
    match reading.observables(argument) {
        Err(_) if names_a_file => bail!("cannot read {argument}: there is no such file"),
        result => result.context("--observable"),
    }
}
