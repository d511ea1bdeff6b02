//! How every report on a kernel begins.

use std::fmt::{Debug, Display};

use serde::{Serialize, Serializer};

use crate::wording::count;
use crate::{Class, Estimate, Method};

/// The circuit, and how its kernel was found. A report shows these fields as its own.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Header {
    /// The method that gave the kernel.
    pub method: Method,
    /// The class of the circuit at these inputs.
    pub class: Class,
    /// The number of samples, or 0 if the method takes none.
    pub samples: u64,
    /// The seed.
    pub seed: u64,
    /// The number of qubits.
    pub qubits: usize,
    /// The number of trainable parameters.
    pub parameters: usize,
}

/// What stands in place of a [`Header`] for a [kernel from elsewhere](crate::GivenPrior).
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GivenHeader {
    /// The name that it was given.
    pub kernel: &'static str,
}

/// Either kind of header.
pub trait Describe: Copy + Serialize {
    /// What names the origin of the kernel.
    type Method: Copy + Debug + Display;

    /// A circuit's method, or the name of a given kernel.
    fn method(&self) -> Self::Method;

    /// How the kernel was found, in words.
    fn describe_method(&self) -> String;

    /// The header of a circuit, if it is one.
    fn of_circuit(&self) -> Option<&Header>;
}

impl Describe for Header {
    type Method = Method;

    fn method(&self) -> Method {
        self.method
    }

    fn describe_method(&self) -> String {
        describe_method(self.method, self.samples, self.seed)
    }

    fn of_circuit(&self) -> Option<&Header> {
        Some(self)
    }
}

impl Describe for GivenHeader {
    type Method = &'static str;

    fn method(&self) -> &'static str {
        self.kernel
    }

    fn describe_method(&self) -> String {
        format!("the kernel `{}`, as given", self.kernel)
    }

    fn of_circuit(&self) -> Option<&Header> {
        None
    }
}

impl Header {
    pub(crate) fn of(estimate: &Estimate) -> Self {
        Self {
            method: estimate.method(),
            class: estimate.class(),
            samples: estimate.samples(),
            seed: estimate.seed(),
            qubits: estimate.qubits(),
            parameters: estimate.parameters(),
        }
    }

    pub(crate) fn describe_model(&self) -> String {
        let (qubits, parameters) =
            (count(self.qubits, "qubit"), count(self.parameters, "parameter"));
        format!("{qubits}, {parameters}, class {}", self.class)
    }

    /// The JSON of `inspect` begins with the class.
    pub(crate) fn class_first<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { method, class, samples, seed, qubits, parameters } = self;
        let json = serde_json::json!({
            "class": class, "method": method, "samples": samples, "seed": seed, "qubits": qubits,
            "parameters": parameters,
        });
        json.serialize(serializer)
    }

    /// That of `audit` has only the method and its samples.
    pub(crate) fn brief<S: Serializer>(
        header: &Option<Self>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let json =
            header.map(|it| serde_json::json!({ "method": it.method, "samples": it.samples }));
        json.serialize(serializer)
    }
}

/// "sample, 16,384 samples, seed 0", or only the name if the result is exact.
pub(crate) fn describe_method(
    method: Method,
    samples: u64,
    seed: impl Into<Option<u64>>,
) -> String {
    match (samples, seed.into()) {
        (0, _) => method.to_string(),
        (_, None) => format!("{method}, {}", count(samples, "sample")),
        (_, Some(seed)) => format!("{method}, {}, seed {seed}", count(samples, "sample")),
    }
}
