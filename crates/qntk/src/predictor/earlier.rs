//! Predictors of the format versions 1 to 3, and their migration.
//!
//! They hold the circuit only as OpenQASM, in which the data is always the family `x`. So data of
//! another family lost its names, and so did parameters of the family `x`.

use ntk_estimate::envelope::{Fault, Opened};
use qnn_qasm::{Options, feature_number};
use serde::Deserialize;

use super::Provenance;
use super::record::{LabelRecord, Record, Table, damaged};
use crate::{Error, Result};

/// How the names begin that took the place of parameters of the family `x`.
const STAND_IN: &str = "_parameter_";

/// Version 1. In version 2 an optional centre follows it, and in version 3 a list of additions.
#[derive(Deserialize)]
struct First {
    circuit: String,
    observable: String,
    method: String,
    init: String,
    samples: Option<u64>,
    seed: u64,
    _memory: u64,
    time: f64,
    learning_rate: f64,
    ridge: f64,
    train: Table,
    labels: LabelRecord,
    coefficients: Table,
    metadata: String,
}

#[derive(Deserialize)]
enum Addition {
    Centre(Vec<f64>),
    /// A distribution as text, with any family in front. One without overrules that of the record.
    Init(String),
    /// One more observable, after that of the record.
    Observable(String),
    Readout,
    Bias,
}

pub(super) struct Earlier {
    first: First,
    additions: Vec<Addition>,
}

pub(super) fn read(opened: &Opened<'_>) -> Result<Earlier, Fault> {
    let (first, additions) = match opened.version {
        1 => (opened.record()?, Vec::new()),
        2 => opened.record().map(|(first, centre): (_, Option<_>)| {
            (first, Vec::from_iter(centre.map(Addition::Centre)))
        })?,
        _ => opened.record()?,
    };
    Ok(Earlier { first, additions })
}

impl Earlier {
    pub(super) fn migrate(self) -> Result<Record> {
        let Self { first, additions } = self;
        let circuit =
            qnn_qasm::read_circuit(&first.circuit, &Options::default()).map_err(damaged)?;
        let mut record = Record {
            circuit: first.circuit,
            parameter_names: circuit.parameter_names().to_vec(),
            feature_names: circuit.feature_names().to_vec(),
            observables: vec![first.observable],
            has_readout: false,
            has_bias: false,
            method: first.method,
            inits: vec![first.init],
            centre: None,
            samples: first.samples,
            precision: None,
            seed: first.seed,
            time: first.time,
            learning_rate: first.learning_rate,
            ridge: first.ridge,
            train: first.train,
            labels: first.labels,
            coefficients: first.coefficients,
            metadata: first.metadata,
        };
        for addition in additions {
            match addition {
                Addition::Centre(centre) => record.centre = Some(centre),
                Addition::Init(text) if text.contains('=') => record.inits.push(text),
                Addition::Init(text) => record.inits[0] = text,
                Addition::Observable(text) => record.observables.push(text),
                Addition::Readout => record.has_readout = true,
                Addition::Bias => record.has_bias = true,
            }
        }
        if record.has_bias {
            append_biases(&mut record.coefficients);
        }
        restore_features(&mut record);
        restore_parameters(&mut record)?;
        Ok(record)
    }
}

/// A bias is the sum of its output's coefficients.
fn append_biases(coefficients: &mut Table) {
    let Table { rows, columns, values } = coefficients;
    let sum = |column: usize| values.iter().skip(column).step_by(*columns).sum();
    let biases: Vec<f64> = (0..values.len().min(*columns)).map(sum).collect();
    values.extend(biases);
    *rows = rows.saturating_add(1);
}

/// The header of the training table still has the names, if it was matched by them.
fn restore_features(record: &mut Record) {
    let Ok(Provenance { family, columns }) = serde_json::from_str(&record.metadata) else { return };
    let are_members =
        |names: &[String]| names.iter().all(|name| feature_number(name, &family).is_some());
    let names = columns.data_names().filter(|names| names.len() == record.feature_names.len());
    if let Some(names) =
        names.filter(|names| are_members(names) && !are_members(&record.feature_names))
    {
        record.feature_names = names;
    }
}

/// All stand-ins were of the family `x`, but their numbers are lost.
fn restore_parameters(record: &mut Record) -> Result<()> {
    let family = Options::default().data;
    let named =
        record.inits.iter().filter_map(|text| Some(text.split_once('=')?.0.trim_matches('_')));
    let named =
        named.filter(|name| name.starts_with(&family) && feature_number(name, &family).is_some());
    let named = Vec::from_iter(named);
    for parameter in record.parameter_names.iter_mut().filter(|_| !named.is_empty()) {
        let Some(number) = parameter.strip_prefix(STAND_IN) else { continue };
        if let Some(member) = named.iter().find(|&&name| name != family) {
            return Err(Error::Predictor(format!(
                "this predictor gives the parameter `{member}` a start of its own, but qntk 0.1 \
                 did not save which parameter that is; fit it anew"
            )));
        }
        *parameter = format!("{family}_{number}");
    }
    Ok(())
}
