//! The saved form: a record in the [envelope] that checkpoints have too.
//!
//! The record holds only numbers and text, so that no other type's layout is part of the format.

use ntk_estimate::FamilyInit;
use ntk_estimate::envelope::{self, Fault};
use qntk_kernel::dense::check_finite;
use serde::{Deserialize, Serialize};

use super::Predictor;
use crate::{
    Error, Estimator, Init, Labels, Mat, PredictOptions, Result, Settings, Split, read_model,
};

const MAGIC: &[u8; 8] = b"QNTKPRED";
const VERSION: u32 = 3;

/// Version 1. Any change to these fields or their order needs a new version.
#[derive(Serialize, Deserialize)]
struct Record {
    circuit: String,
    observable: String,
    method: String,
    init: String,
    samples: Option<u64>,
    seed: u64,
    memory: u64,
    time: f64,
    learning_rate: f64,
    ridge: f64,
    train: Table,
    labels: LabelRecord,
    coefficients: Table,
    metadata: String,
}

/// In version 3 a list of these follows the [`Record`]. New ones go last. Version 2 has only an
/// optional centre there, and a predictor gets the oldest version that holds it.
#[derive(Serialize, Deserialize)]
enum Addition {
    Centre(Vec<f64>),
    /// A distribution as text, with any family in front. It overrules that of the record.
    Init(String),
    /// One more observable, after that of the record.
    Observable(String),
    Readout,
    Bias,
}

#[derive(Serialize, Deserialize)]
enum LabelRecord {
    Values(Table),
    Classes(Vec<String>),
}

/// A matrix, row after row.
#[derive(Serialize, Deserialize)]
struct Table {
    rows: usize,
    columns: usize,
    values: Vec<f64>,
}

impl Predictor {
    /// The predictor as bytes, which every later release will read. They hold the training data.
    ///
    /// # Errors
    /// If the circuit has no form in OpenQASM, as with an encoding of your own.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let (model, settings) = (self.estimator.model(), self.estimator.settings());
        let record = Record {
            circuit: qnn_qasm::write_circuit(model.circuit())?,
            observable: model.measured().to_string(),
            method: settings.method.to_string(),
            init: settings.init.to_string(),
            samples: settings.samples,
            seed: settings.seed,
            memory: settings.memory,
            time: self.options.time,
            learning_rate: self.options.learning_rate,
            ridge: self.options.training()?.ridge(),
            train: Table::new(&self.train),
            labels: match &self.labels {
                Labels::Values(values) => LabelRecord::Values(Table::new(values)),
                Labels::Classes(names) => LabelRecord::Classes(names.clone()),
            },
            coefficients: Table::new(&self.coefficients),
            metadata: self.metadata.clone(),
        };
        let mut additions = Vec::from_iter(settings.centre.clone().map(Addition::Centre));
        if !matches!(settings.init, Init::Uniform | Init::Normal(_)) {
            additions.push(Addition::Init(settings.init.to_string()));
        }
        for FamilyInit { family, init, .. } in &settings.families {
            additions.push(Addition::Init(format!("{family}={init}")));
        }
        let others = model.observables()[1..].iter();
        additions.extend(others.map(|other| Addition::Observable(other.to_string())));
        additions.extend(model.has_readout().then_some(Addition::Readout));
        additions.extend(model.has_bias().then_some(Addition::Bias));
        let bytes = match &additions[..] {
            [] => envelope::seal(MAGIC, 1, &record),
            [Addition::Centre(centre)] => envelope::seal(MAGIC, 2, &(record, Some(centre))),
            _ => envelope::seal(MAGIC, VERSION, &(record, additions)),
        };
        bytes.map_err(|cause| Error::Predictor(format!("the predictor cannot be saved: {cause}")))
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    ///
    /// # Errors
    /// [`Error::Predictor`] if the bytes are something else, cut short, altered or too new.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let read = |opened: envelope::Opened<'_>| match opened.version {
            1 => Ok((opened.record::<Record>()?, Vec::new())),
            2 => opened.record().map(|(record, centre): (_, Option<_>)| {
                (record, Vec::from_iter(centre.map(Addition::Centre)))
            }),
            _ => opened.record(),
        };
        match envelope::open(MAGIC, VERSION, bytes).and_then(read) {
            Ok((record, additions)) => record.validate(additions).map_err(damaged),
            Err(Fault::Foreign) => {
                let cause = "this is no saved predictor: it does not start with QNTKPRED";
                Err(Error::Predictor(format!(
                    "{cause}; make one by predicting with the setting `save`"
                )))
            }
            Err(Fault::Newer(version)) => Err(Error::Predictor(format!(
                "the predictor has format version {version}, and this release reads up to version \
                 {VERSION}; use a newer qntk"
            ))),
            Err(Fault::Damaged(cause)) => Err(damaged(cause)),
        }
    }
}

impl Record {
    fn validate(
        self,
        additions: Vec<Addition>,
    ) -> std::result::Result<Predictor, Box<dyn std::error::Error>> {
        let model = read_model(&self.circuit, &self.observable)?;
        let mut settings = Settings::default();
        (settings.method, settings.init) = (self.method.parse()?, self.init.parse()?);
        (settings.samples, settings.seed, settings.memory) = (self.samples, self.seed, self.memory);
        let (mut observables, mut has_readout, mut has_bias) =
            (model.observables().to_vec(), false, false);
        for addition in additions {
            match addition {
                Addition::Observable(text) => observables
                    .push(qnn_qasm::read_observable_with_projectors(&text, model.qubits())?),
                Addition::Readout => has_readout = true,
                Addition::Bias => has_bias = true,
                Addition::Centre(centre) => settings.centre = Some(centre),
                Addition::Init(text) => settings = settings.with_inits(&[text])?,
            }
        }
        let model = crate::Model::measuring_each(model.circuit().clone(), observables)?;
        let model = model.with_readout(has_readout).with_bias(has_bias);
        settings.draw(model.circuit().parameter_names(), 0)?;
        let options = PredictOptions::default()
            .with_time(self.time)
            .with_learning_rate(self.learning_rate)
            .with_ridge(self.ridge);
        options.check()?;

        // Coefficients have at least one column, so the size of the file bounds their rows.
        let rows = self.coefficients.rows;
        if self.coefficients.columns == 0 || rows == 0 {
            return Err("it has no coefficients".into());
        }
        let outputs = self.coefficients.columns;
        if ![1, outputs].contains(&model.outputs()) {
            return Err("its observables and its outputs differ in number".into());
        }
        let coefficients = self.coefficients.into_matrix(rows, outputs)?;
        let columns = model.columns().unwrap_or(self.train.columns);
        let train = self.train.into_matrix(rows, columns)?;
        let labels = match self.labels {
            LabelRecord::Values(values) => Labels::Values(values.into_matrix(rows, outputs)?),
            LabelRecord::Classes(names) => Labels::Classes(names),
        };
        Split::new(train.as_ref(), &labels, train.subrows(0, 0))?;
        let predictor =
            Predictor::new(Estimator::new(model, settings), options, train, labels, coefficients);
        if predictor.classes().is_some_and(|classes| classes.len() != outputs) {
            return Err("its classes and its outputs differ in number".into());
        }
        Ok(predictor.with_metadata(self.metadata))
    }
}

impl Table {
    fn new(matrix: &Mat<f64>) -> Self {
        let values = matrix.row_iter().flat_map(|row| row.iter().copied()).collect();
        Self { rows: matrix.nrows(), columns: matrix.ncols(), values }
    }

    fn into_matrix(self, rows: usize, columns: usize) -> Result<Mat<f64>> {
        let filled = rows.checked_mul(columns) == Some(self.values.len());
        if !filled || (self.rows, self.columns) != (rows, columns) {
            return Err(Error::Predictor("its tables do not fit together".into()));
        }
        let matrix = Mat::from_fn(rows, columns, |i, j| self.values[i * columns + j]);
        check_finite("a table", matrix.as_ref())?;
        Ok(matrix)
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Predictor(format!(
        "the saved predictor is damaged: {cause}; copy it again or fit it anew"
    ))
}
