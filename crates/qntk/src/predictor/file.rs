//! The saved form: a record in the [envelope] that checkpoints have too.

use std::borrow::Cow;

use gp_mean::Decomposition;
use ntk_estimate::Draws;
use ntk_estimate::envelope::{self, Fault};
use qntk_kernel::dense::check_finite;

use super::record::{DrawsRecord, FitRecord, LabelRecord, Record, Table, damaged};
use super::{Predictor, earlier};
use crate::labels::Targets;
use crate::predict::earlier::EarlierFit;
use crate::{Error, Estimator, Labels, Mat, Model, Result, Settings, Split, Training};

const MAGIC: &[u8; 8] = b"QNTKPRED";
const VERSION: u32 = 5;

/// The version that holds the record alone.
const WITHOUT_FIT: u32 = 4;

/// Why a record is no predictor.
type Flaw = Box<dyn std::error::Error>;

impl Predictor {
    /// The predictor as bytes, which every later release will read. They hold the training data.
    ///
    /// # Errors
    /// If the circuit has no form in OpenQASM, as with an encoding of your own.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let (model, settings) = (self.estimator.model(), self.estimator.settings());
        let families =
            settings.families.iter().map(|each| format!("{}={}", each.family, each.init));
        let record = Record {
            circuit: qnn_qasm::write_circuit(model.circuit())?,
            parameter_names: model.circuit().parameter_names().to_vec(),
            feature_names: model.circuit().feature_names().to_vec(),
            observables: model.observables().iter().map(ToString::to_string).collect(),
            has_readout: model.has_readout(),
            has_bias: model.has_bias(),
            method: match settings.words {
                Some(words) => format!("{}:{words}", settings.method),
                None => settings.method.to_string(),
            },
            inits: [settings.init.to_string()].into_iter().chain(families).collect(),
            centre: settings.centre.clone(),
            samples: settings.samples,
            precision: settings.precision,
            seed: settings.seed,
            time: self.training.time(),
            learning_rate: self.training.learning_rate(),
            ridge: self.training.ridge(),
            train: Table::new(&self.train),
            labels: match &self.labels {
                Labels::Values(values) => LabelRecord::Values(Table::new(values)),
                Labels::Classes(names) => LabelRecord::Classes(names.clone()),
            },
            coefficients: Table::new(&self.fit.coefficients),
            metadata: self.metadata.clone(),
        };
        let draws =
            self.draws.iter().map(|&Draws { method, samples, words, precision, .. }| DrawsRecord {
                method: method.to_string(),
                samples,
                words,
                precision,
            });
        let fit = FitRecord {
            max_features: settings.max_features,
            draws: draws.collect(),
            signature: self.fit.signature.clone(),
            decompositions: Cow::Borrowed(&self.fit.decompositions),
            instability: self.fit.instability,
        };
        envelope::seal(MAGIC, VERSION, &(record, fit))
            .map_err(|cause| Error::Predictor(format!("the predictor cannot be saved: {cause}")))
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote, in this release or an earlier one. Its memory
    /// budget is the default.
    ///
    /// # Errors
    /// [`Error::Predictor`] if the bytes are something else, cut short, altered or too new.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let opened = envelope::open(MAGIC, VERSION, bytes).map_err(refusal)?;
        let (record, fit): (Record, _) = match opened.version {
            VERSION => opened.record().map_err(refusal)?,
            WITHOUT_FIT => (opened.record().map_err(refusal)?, FitRecord::default()),
            _ => (earlier::read(&opened).map_err(refusal)?.migrate()?, FitRecord::default()),
        };
        record.validate(fit).map_err(damaged)
    }
}

impl Record {
    fn validate(self, fit: FitRecord<'_>) -> Result<Predictor, Flaw> {
        let model = self.model()?;
        let mut settings = Settings::default().with_inits(&self.inits)?;
        let (method, words) = self
            .method
            .split_once(':')
            .map_or((&*self.method, None), |(method, words)| (method, Some(words)));
        let words = words.map(str::parse).transpose();
        settings.words = words.map_err(|_| {
            Error::Predictor("its number of words is damaged; save it again".into())
        })?;
        (settings.method, settings.centre) = (method.parse()?, self.centre);
        (settings.samples, settings.precision, settings.seed) =
            (self.samples, self.precision, self.seed);
        settings.draw(model.circuit().parameter_names(), 0)?;
        let training = Training::default().with_time(self.time)?.with_ridge(self.ridge)?;
        let training = training.with_learning_rate(self.learning_rate)?;

        // Coefficients have at least one column, so the size of the file bounds their rows.
        let (bias_rows, networks) = (usize::from(self.has_bias), self.coefficients.columns);
        let rows = self.coefficients.rows.saturating_sub(bias_rows);
        if networks == 0 || rows == 0 {
            return Err("it has no coefficients".into());
        }
        let coefficients = self.coefficients.into_matrix(rows + bias_rows, networks)?;
        let columns = model.columns().unwrap_or(self.train.columns);
        let train = self.train.into_matrix(rows, columns)?;
        let labels = match self.labels {
            LabelRecord::Values(values) => Labels::Values(values.into_matrix(rows, networks)?),
            LabelRecord::Classes(names) => Labels::Classes(names),
        };
        Split::new(train.as_ref(), &labels, train.subrows(0, 0))?;
        if Targets::as_fitted(&labels, &model, networks)?.matrix.ncols() != networks {
            return Err("its classes and its outputs differ in number".into());
        }
        let FitRecord { max_features, draws, signature, decompositions, instability } = fit;
        if !decompositions.iter().all(Decomposition::is_valid) {
            return Err("its factors do not fit together".into());
        }
        settings.max_features = max_features;
        let draws = draws.into_iter().map(|DrawsRecord { method, samples, words, precision }| {
            Ok(Draws::new(method.parse()?)
                .with_samples(samples)
                .with_words(words)
                .with_precision(precision))
        });
        let draws = draws.collect::<Result<_, Flaw>>()?;
        let fit = EarlierFit {
            coefficients,
            signature,
            decompositions: decompositions.into_owned(),
            instability,
        };
        let predictor =
            Predictor::new(Estimator::new(model, settings), draws, training, (train, labels), fit);
        Ok(Predictor { metadata: self.metadata, ..predictor })
    }

    fn model(&self) -> Result<Model, Flaw> {
        // Other gates for the same function would draw other samples.
        let mut circuit = qnn_qasm::read_circuit(
            &self.circuit,
            &qnn_qasm::Options::default().with_is_own_text(true),
        )?;
        circuit.rename(self.parameter_names.clone(), self.feature_names.clone())?;
        let observable = |text: &String| qnn_qasm::read_observable(text, circuit.qubits());
        let observables = self.observables.iter().map(observable).collect::<Result<Vec<_>, _>>()?;
        Ok(Model::measuring_each(circuit, observables)?
            .with_readout(self.has_readout)
            .with_bias(self.has_bias))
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

fn refusal(fault: Fault) -> Error {
    match fault {
        Fault::Foreign => Error::Predictor(
            "this is no saved predictor: it does not start with QNTKPRED; make one by predicting \
             with the setting `save`"
                .into(),
        ),
        Fault::Newer(version) => Error::Predictor(format!(
            "the predictor has format version {version}, and this release reads up to version \
             {VERSION}; use a newer qntk"
        )),
        Fault::Damaged(cause) => damaged(cause),
    }
}
