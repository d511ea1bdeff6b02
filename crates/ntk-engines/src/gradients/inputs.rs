use indexmap::IndexSet;

use qnn_circuit::Bound;
use qnn_circuit::bound::{Column, Step};
use sha2::{Digest, Sha256};

/// The inputs that differ. Rows that make the same circuit need sampling only once.
#[derive(Clone, Debug)]
pub(crate) struct DistinctInputs {
    /// One row for each circuit that the inputs make.
    pub(crate) rows: Vec<usize>,
    /// For each row, its place among those.
    pub(crate) places: Vec<usize>,
}

impl DistinctInputs {
    pub(crate) fn new(bound: &Bound) -> Self {
        let mut columns: Vec<&Column> = Vec::new();
        for step in bound.steps() {
            match step {
                Step::Rotation { angle: column, .. } | Step::Trainable { scale: column, .. } => {
                    columns.push(column);
                }
                Step::Formula { angle, .. } => columns.extend(angle.columns()),
                Step::Clifford(_) | Step::Noise(_) => {}
            }
        }
        columns.extend((0..bound.qubits()).flat_map(|qubit| bound.bloch(qubit)));
        columns.retain(|column| column.as_constant().is_none());

        let (mut rows, mut known) = (Vec::new(), IndexSet::new());
        let place = |row: usize| {
            let mut hasher = Sha256::new();
            let amplitudes =
                bound.amplitudes().into_iter().flat_map(|amplitudes| amplitudes.row(row));
            let values = columns.iter().map(|column| column.get(row)).chain(amplitudes.copied());
            // Adding zero turns −0 into 0.
            values.for_each(|value| hasher.update((value + 0.0).to_le_bytes()));
            let (place, is_new) = known.insert_full(hasher.finalize());
            rows.extend(is_new.then_some(row));
            place
        };
        let places = (0..bound.rows()).map(place).collect();
        Self { rows, places }
    }
}
