use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

use clifford_sim::{Clifford, Gate};
use pauli::PauliWord;

use crate::{Angle, Encoder, Error, Expr, Instruction, Operation, Origin};

/// The circuit U(θ, x) of (2.3): Clifford gates, and rotations about Pauli words whose angles
/// hold trainable parameters and input features.
///
/// Appending never fails. [`Model::new`](crate::Model::new) checks the whole.
#[derive(Clone, Debug, Default)]
pub struct Circuit {
    qubits: usize,
    parameters: Vec<String>,
    features: Vec<String>,
    instructions: Vec<Instruction>,
}

macro_rules! one_qubit_gates {
    ($($name:ident $gate:ident),*) => {$(
        #[doc = concat!("Appends [`Gate::", stringify!($gate), "`].")]
        pub fn $name(&mut self, qubit: usize) -> &mut Self {
            self.gate(Gate::$gate, [qubit; 2])
        }
    )*};
}

macro_rules! two_qubit_gates {
    ($($name:ident $gate:ident),*) => {$(
        #[doc = concat!("Appends [`Gate::", stringify!($gate), "`].")]
        pub fn $name(&mut self, first: usize, second: usize) -> &mut Self {
            self.gate(Gate::$gate, [first, second])
        }
    )*};
}

macro_rules! rotations {
    ($($name:ident $axis:ident $letter:literal),*) => {$(
        #[doc = concat!("Appends exp(−i·angle·", $letter, "/2).")]
        pub fn $name(&mut self, angle: impl Into<Angle>, qubit: usize) -> &mut Self {
            let rotation = Operation::Rotation(PauliWord::$axis(qubit), angle.into());
            self.push(rotation, Origin::new(stringify!($name), None))
        }
    )*};
}

impl Circuit {
    /// The most qubits that a model may have.
    pub const MAX_QUBITS: usize = 1 << 20;

    /// An empty circuit that takes inputs with `features` columns, named `x[0]`, `x[1]` and so on.
    pub fn new(qubits: usize, features: usize) -> Self {
        let features = (0..features).map(|column| format!("x[{column}]")).collect();
        Self::with_names(qubits, Vec::new(), features)
    }

    /// An empty circuit with these parameters and input features.
    pub fn with_names(qubits: usize, parameters: Vec<String>, features: Vec<String>) -> Self {
        Self { qubits, parameters, features, instructions: Vec::new() }
    }

    /// The number of qubits.
    pub fn qubits(&self) -> usize {
        self.qubits
    }

    /// The trainable parameters, in declared order.
    pub fn parameter_names(&self) -> &[String] {
        &self.parameters
    }

    /// The input features, in the order of their columns.
    pub fn feature_names(&self) -> &[String] {
        &self.features
    }

    /// The instructions, earliest first.
    pub fn instructions(&self) -> &[Instruction] {
        &self.instructions
    }

    /// Declares a new trainable parameter, named `theta[0]`, `theta[1]` and so on.
    pub fn parameter(&mut self) -> Angle {
        self.named_parameter(format!("theta[{}]", self.parameters.len()))
    }

    /// Declares a new trainable parameter with a name.
    pub fn named_parameter(&mut self, name: impl Into<String>) -> Angle {
        self.parameters.push(name.into());
        Angle::parameter(self.parameters.len() - 1)
    }

    /// Appends any operation.
    pub fn push(&mut self, operation: Operation, origin: Origin) -> &mut Self {
        self.instructions.push(Instruction { operation, origin });
        self
    }

    /// Appends a gate. One that acts on a single qubit ignores the second.
    pub fn gate(&mut self, gate: Gate, qubits: [usize; 2]) -> &mut Self {
        self.push(Operation::Gate(gate, qubits), Origin::new(gate.name(), None))
    }

    one_qubit_gates!(x X, y Y, z Z, h H, s S);
    two_qubit_gates!(cx Cx, cz Cz, swap Swap);
    rotations!(rx x "X", ry y "Y", rz z "Z");

    /// Appends exp(−i·angle·P/2) for any Pauli word P.
    pub fn rotate(&mut self, angle: impl Into<Angle>, axis: PauliWord) -> &mut Self {
        let origin = Origin::new(format!("rotation about {axis}"), None);
        self.push(Operation::Rotation(axis, angle.into()), origin)
    }

    /// Appends a rotation about `axis` by a new trainable parameter.
    pub fn trainable(&mut self, axis: PauliWord) -> &mut Self {
        let angle = self.parameter();
        self.rotate(angle, axis)
    }

    /// Appends a gate for the inputs that hold 1 in `column`. The others must hold 0.
    pub fn gate_if(&mut self, column: usize, gate: Gate, qubits: [usize; 2]) -> &mut Self {
        let Ok(clifford) = Clifford::gate(gate, &qubits[..gate.arity()]) else {
            return self.gate(gate, qubits); // The model's check reports it.
        };
        for (axis, quarters) in clifford.turns() {
            let angle = f64::from(quarters) * FRAC_PI_2 * Expr::bit(column);
            self.push(Operation::Rotation(axis, angle.into()), Origin::new(gate.name(), None));
        }
        self
    }

    /// Appends the gates that `encoding` chooses for each input.
    pub fn encode(&mut self, encoding: impl Encoder + 'static) -> &mut Self {
        self.push(Operation::Encoding(Arc::new(encoding)), Origin::new("encoding", None))
    }

    /// Checks that every instruction names qubits, parameters and features that exist.
    pub(crate) fn check(&self) -> Result<(), Error> {
        Error::check_limit("qubits", self.qubits, Self::MAX_QUBITS)?;
        self.instructions.iter().try_for_each(|Instruction { operation, origin }| {
            self.check_operation(operation)
                .map_err(|cause| Error::Instruction { origin: origin.clone(), cause })
        })
    }

    fn check_operation(&self, operation: &Operation) -> Result<(), String> {
        let exists = |what: &str, count: usize, number: usize| {
            if number < count {
                return Ok(());
            }
            Err(format!("{what} {number} does not exist: there are {count}, counted from 0"))
        };
        match operation {
            Operation::Gate(gate, qubits) => Clifford::gate(*gate, &qubits[..gate.arity()])
                .map_err(|error| error.to_string())?
                .qubits()
                .try_for_each(|qubit| exists("qubit", self.qubits, qubit)),
            Operation::Rotation(axis, angle) => {
                axis.check_fits(self.qubits).map_err(|error| error.to_string())?;
                for (parameter, _) in angle.terms() {
                    exists("parameter", self.parameters.len(), *parameter)?;
                }
                let scales = angle.terms().iter().map(|term| &term.1);
                scales.chain([angle.offset()]).try_for_each(|part| {
                    if part.as_constant().is_some_and(|value| !value.is_finite()) {
                        return Err("its angle is not a finite number".into());
                    }
                    part.columns()
                        .try_for_each(|column| exists("feature", self.features.len(), column))
                })
            }
            Operation::Encoding(_) => Ok(()),
        }
    }
}
