//! Circuits and observables, from text.

use std::sync::Arc;

use pyo3::prelude::*;
use qntk::ansatz::{Encoding, brickwork, hardware_efficient, real_amplitudes};
use qntk::columns::{Columns, Role, Wanted};
use qntk::qnn_circuit::{self, Network};
use qntk::qnn_qasm::{self, Options, Warning};
use qntk::qnn_sim::{self, Resources};
use qntk::{Error, Spelling};

use crate::worker::{exception, run};

/// A circuit and an observable.
#[pyclass(frozen, module = "qntk._native")]
pub(crate) struct Model(pub(crate) Arc<qntk::Model>, Vec<Warning>);

#[pymethods]
impl Model {
    #[new]
    #[pyo3(signature = (qasm, observables, data, train_rotations, amplitudes, keep_t_angles = false, noise = Vec::new()))]
    #[expect(clippy::too_many_arguments, reason = "they are the keywords of Python's model")]
    fn new(
        py: Python<'_>,
        qasm: String,
        observables: Vec<String>,
        data: String,
        train_rotations: bool,
        amplitudes: Option<String>,
        keep_t_angles: bool,
        noise: Vec<String>,
    ) -> PyResult<Self> {
        run(py, Some(1), move |_| {
            let mut options =
                Options::default().with_data(data).with_train_rotations(train_rotations);
            (options.amplitudes, options.noise) = (amplitudes, noise);
            let mut reading = options.with_keep_t_angles(keep_t_angles).read(&qasm)?;
            let mut measured = Vec::new();
            for (number, text) in observables.iter().enumerate() {
                let name = match observables.len() {
                    1 => "the observable".into(),
                    _ => format!("observable {number}"),
                };
                let named = |cause| Error::Data(format!("{name}: {cause}"));
                measured.extend(reading.observables(text).map_err(named)?);
            }
            Ok(Self(
                Arc::new(qntk::Model::measuring_each(reading.circuit, measured)?),
                reading.warnings,
            ))
        })
    }

    /// The same model with the user's names, which OpenQASM may not allow, and any readout and bias.
    fn completed(
        &self,
        parameters: Vec<String>,
        features: Vec<String>,
        readout: bool,
        bias: bool,
    ) -> PyResult<Self> {
        let mut circuit = self.0.circuit().clone();
        let model = circuit
            .rename(parameters, features)
            .and_then(|()| qntk::Model::measuring_each(circuit, self.0.observables().to_vec()));
        let model = model.map_err(|error| exception(Error::from(error)))?;
        Ok(Self(Arc::new(model.with_readout(readout).with_bias(bias)), self.1.clone()))
    }

    /// The kind and the message of each warning about the texts.
    #[getter]
    fn warnings(&self) -> Vec<(&str, String)> {
        self.1
            .iter()
            .map(|warning| (warning.kind.into(), Spelling::Keywords.apply(&warning.message)))
            .collect()
    }

    #[getter]
    fn qubits(&self) -> usize {
        self.0.qubits()
    }

    #[getter]
    fn parameter_names(&self) -> &[String] {
        self.0.circuit().parameter_names()
    }

    #[getter]
    fn feature_names(&self) -> &[String] {
        self.0.circuit().feature_names()
    }

    /// Whether its rows are complex amplitudes.
    #[getter]
    fn is_complex(&self) -> bool {
        self.0.circuit().amplitude_format().is_complex
    }

    #[getter]
    fn observables(&self) -> usize {
        self.0.observables().len()
    }

    /// The columns of a row, or `None` if it is only amplitudes and may have any length.
    #[getter]
    fn width(&self) -> Option<usize> {
        self.0.columns()
    }

    /// The column of each data symbol in a table of `width` columns, and any warnings.
    ///
    /// `first` is the header of an earlier table, and `chosen` are the data of the earliest. No name belongs to an empty `family`.
    fn columns(
        &self,
        family: &str,
        header: Option<Vec<String>>,
        width: usize,
        first: Option<Vec<String>>,
        chosen: Vec<String>,
    ) -> PyResult<(Vec<usize>, Vec<String>)> {
        let choose = |header, width, role, warnings: &mut _| {
            let wanted = Wanted::new(family, self.width().map(|_| self.feature_names()), role);
            let chosen = if matches!(role, Role::Inputs) { &chosen[..] } else { &[] };
            let wanted = wanted.with_columns(chosen).needing_like_names();
            Columns::choose(header, width, wanted, warnings).map_err(exception)
        };
        // The earlier table has had its own warnings.
        let earlier = first
            .as_deref()
            .map(|first| choose(Some(first), first.len(), Role::Inputs, &mut Vec::new()));
        let (earlier, mut warnings) = (earlier.transpose()?, Vec::new());
        let role = earlier.as_ref().map_or(Role::Inputs, Role::Like);
        let columns = choose(header.as_deref(), width, role, &mut warnings)?;
        Ok((columns.data().to_vec(), warnings))
    }

    /// Whether every angle is defined at this input and these parameters.
    fn takes(&self, py: Python<'_>, x: Vec<f64>, theta: Vec<f64>) -> PyResult<bool> {
        let model = Arc::clone(&self.0);
        run(py, self.threads(), move |_| {
            let value = model
                .bind(&[x])
                .and_then(Network::new)
                .and_then(|network| network.value(&theta, 0));
            // Light cones that are too wide are another matter, which `value` reports.
            Ok(matches!(value, Ok(_) | Err(qnn_circuit::Error::TooWide { .. })))
        })
    }

    /// f(θ, x) for each observable on one row, which checks a translation. It is an error if the
    /// simulator would have to truncate.
    fn values(&self, py: Python<'_>, x: Vec<f64>, theta: Vec<f64>) -> PyResult<Vec<f64>> {
        let model = Arc::clone(&self.0);
        let resources = Resources { gradients: 1.0, ..Resources::default() };
        run(py, self.threads(), move |_| {
            let value = |observable| {
                let simulator = qnn_sim::cheapest(
                    &model.select(&[observable]).bind(&[&x])?.into(),
                    &resources,
                )?;
                match simulator.is_exact() {
                    true => Ok(simulator.values(&theta, &[0])?[0]),
                    false => {
                        Err(Error::Data("the circuit is too wide to be simulated exactly".into()))
                    }
                }
            };
            (0..model.observables().len()).map(value).collect()
        })
    }

    /// The same circuit and observables, with no readout and no bias behind them.
    fn bare(&self) -> Self {
        Self(Arc::new(qntk::Model::clone(&self.0).with_readout(false).with_bias(false)), Vec::new())
    }

    /// The threads for one row: all cores only if a state can be large enough to repay starting them.
    fn threads(&self) -> Option<usize> {
        const FEW_QUBITS: usize = 16;
        (self.0.qubits() < FEW_QUBITS).then_some(1)
    }
}

/// The places of the columns that are `chosen` by name or by position.
#[pyfunction]
pub(crate) fn chosen_columns(
    header: Option<Vec<String>>,
    width: usize,
    chosen: Vec<String>,
) -> PyResult<Vec<usize>> {
    let wanted = Wanted::new("", None, Role::Inputs).with_columns(&chosen);
    let columns = Columns::choose(header.as_deref(), width, wanted, &mut Vec::new());
    Ok(columns.map_err(exception)?.data().to_vec())
}

/// The warning about class names that look like missing values, if there are any.
#[pyfunction]
pub(crate) fn missing_classes(names: Vec<String>) -> Option<String> {
    qntk::columns::missing_classes(&names)
}

/// A ready-made circuit in OpenQASM 3.
#[pyfunction]
pub(crate) fn ansatz(
    py: Python<'_>,
    name: &str,
    qubits: usize,
    depth: usize,
    encoding: Option<&str>,
    scale: Option<f64>,
) -> PyResult<String> {
    let refuse = |cause| Err(exception(Error::Data(cause)));
    let build = match name.replace('_', "-").as_str() {
        "brickwork" => brickwork,
        "hardware-efficient" => hardware_efficient,
        "real-amplitudes" => real_amplitudes,
        _ => {
            let names = "brickwork, hardware-efficient or real-amplitudes";
            return refuse(format!("`{name}` is no ansatz; choose {names}"));
        }
    };
    let encoding = match (encoding, scale) {
        (None | Some("basis"), None) => Encoding::Basis,
        (Some("angle"), None) => Encoding::Angle,
        (None | Some("angle"), Some(scale)) => Encoding::ScaledAngle(scale),
        (Some("reuploading"), scale) => Encoding::Reuploading(scale.unwrap_or(1.0)),
        (Some("zz"), scale) => Encoding::Zz(scale.unwrap_or(1.0)),
        (Some("basis"), Some(_)) => {
            return refuse("the basis encoding has no scale; choose the encoding `angle`".into());
        }
        (Some(other), _) => {
            return refuse(format!(
                "`{other}` is no encoding; choose basis, angle, reuploading or zz"
            ));
        }
    };
    run(py, Some(1), move |_| Ok(qnn_qasm::write_circuit(&build(qubits, depth, encoding)?)?))
}
