//! The part of a circuit that turns a row into a state.

use super::parts::qubits;
use crate::{Circuit, Expr, Instruction, Operation};

impl Circuit {
    /// Its encoding, without noise: any amplitudes, and the gates in front of the trainable ones.
    ///
    /// If each qubit gets its data by itself, the fixed gates that follow count as part of the
    /// ansatz. There is no encoding if data comes with a parameter or after one, as in re-uploading.
    ///
    /// ```
    /// use qnn_circuit::ansatz::{Encoding, brickwork};
    ///
    /// let encoding = brickwork(4, 2, Encoding::Angle)?.encoding();
    /// assert_eq!(encoding.map(|circuit| circuit.instructions().len()), Some(4));
    /// assert!(brickwork(4, 2, Encoding::Reuploading(1.0))?.encoding().is_none());
    /// # Ok::<(), qnn_circuit::Error>(())
    /// ```
    pub fn encoding(&self) -> Option<Self> {
        let acted_on = |instruction: &Instruction| {
            qubits(&instruction.operation).unwrap_or_else(|| (0..self.qubits()).collect())
        };
        let (mut front, mut has_ended) = (Vec::new(), vec![false; self.qubits()]);
        for instruction in self.instructions() {
            let (operation, own) = (&instruction.operation, acted_on(instruction));
            if matches!(operation, Operation::Noise(..)) {
                continue;
            }
            if !is_trainable(operation) && own.iter().all(|&qubit| !has_ended[qubit]) {
                front.push(instruction);
            } else if holds_data(operation) {
                return None;
            } else {
                own.iter().for_each(|&qubit| has_ended[qubit] = true);
            }
        }

        // The gates that hold data, with all that those wait for.
        let (mut needed, mut is_awaited) = (Vec::new(), vec![false; self.qubits()]);
        for &instruction in front.iter().rev() {
            let own = acted_on(instruction);
            if holds_data(&instruction.operation) || own.iter().any(|&qubit| is_awaited[qubit]) {
                own.iter().for_each(|&qubit| is_awaited[qubit] = true);
                needed.push(instruction);
            }
        }
        needed.reverse();
        let entangles = needed.iter().any(|instruction| acted_on(instruction).len() > 1);

        let mut encoding =
            Self::with_names(self.qubits(), Vec::new(), self.feature_names().to_vec());
        encoding
            .amplitudes(self.amplitude_qubits().iter().copied())
            .set_amplitude_format(self.amplitude_format());
        for Instruction { operation, origin } in if entangles { front } else { needed } {
            encoding.push(operation.clone(), origin.clone());
        }
        Some(encoding)
    }
}

fn is_trainable(operation: &Operation) -> bool {
    matches!(operation, Operation::Rotation(_, angle) if angle.parameters().next().is_some())
}

fn holds_data(operation: &Operation) -> bool {
    match operation {
        Operation::Rotation(_, angle) => angle.parts().flat_map(Expr::columns).next().is_some(),
        Operation::Encoding(_) => true,
        Operation::Gate(..) | Operation::Noise(..) => false,
    }
}
