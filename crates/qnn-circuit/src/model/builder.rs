//! The gates that a [`Circuit`] can append by name.

use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

use clifford_sim::{Clifford, Gate};
use pauli::PauliWord;

use crate::{Angle, Channel, Circuit, Encoder, Expr, Operation, Origin};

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

    /// Appends noise. A channel for one qubit acts on each of the `qubits` by itself.
    pub fn noise(
        &mut self,
        channel: &Channel,
        qubits: impl IntoIterator<Item = usize>,
    ) -> &mut Self {
        let qubits = Vec::from_iter(qubits);
        let together = if channel.qubits() == 1 { 1 } else { qubits.len().max(1) };
        for qubits in qubits.chunks(together) {
            let noise = Operation::Noise(channel.clone(), qubits.to_vec());
            self.push(noise, Origin::new(channel.name(), None));
        }
        self
    }

    /// Appends the gates that `encoding` chooses for each input.
    pub fn encode(&mut self, encoding: impl Encoder + 'static) -> &mut Self {
        self.push(Operation::Encoding(Arc::new(encoding)), Origin::new("encoding", None))
    }
}
