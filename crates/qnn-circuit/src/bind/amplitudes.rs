//! Rows that are the starting state of some qubits.

use num_complex::Complex64;

use crate::{AmplitudeFormat, Circuit, Error, Origin};

/// The most memory for the amplitudes of all rows.
const MAX_BYTES: usize = 1 << 31;

/// The state of a register, for each row.
#[derive(Clone, Debug)]
pub struct Amplitudes {
    qubits: Vec<usize>,
    format: AmplitudeFormat,
    columns: usize,
    /// Row after row: its columns and then its padding, all divided by its norm.
    values: Vec<f64>,
    norms: Vec<f64>,
}

/// The columns that one amplitude takes.
fn parts(format: AmplitudeFormat) -> usize {
    1 + usize::from(format.is_complex)
}

fn refusal(row: usize, cause: impl Into<String>) -> Error {
    Error::Input { origin: Origin::amplitudes(), row, cause: cause.into() }
}

impl Amplitudes {
    /// Checks that a row of so many `columns` fits on the circuit's register, if it has one.
    pub(super) fn check_length(circuit: &Circuit, row: usize, columns: usize) -> Result<(), Error> {
        let (qubits, parts) = (circuit.amplitude_qubits().len(), parts(circuit.amplitude_format()));
        let given = columns / parts;
        let needed = given.next_power_of_two().ilog2() as usize;
        let cause = match qubits {
            0 => return Ok(()),
            _ if !columns.is_multiple_of(parts) => format!(
                "it has {columns} numbers; give the real and the imaginary part of each amplitude"
            ),
            _ if needed > qubits => format!(
                "it has {given} amplitudes, and the qubits named hold {}; name at least {needed} qubits",
                1usize << qubits
            ),
            _ => return Ok(()),
        };
        Err(refusal(row, cause))
    }

    /// With no rows yet, if the circuit starts from amplitudes.
    pub(super) fn of(circuit: &Circuit, columns: usize) -> Option<Self> {
        let (qubits, format) = (circuit.amplitude_qubits().to_vec(), circuit.amplitude_format());
        (!qubits.is_empty()).then_some(Self {
            qubits,
            format,
            columns,
            values: vec![],
            norms: vec![],
        })
    }

    /// The same register with these `rows`, each normalised. A short one lacks some entries.
    pub(crate) fn filled(
        &self,
        rows: impl ExactSizeIterator<Item = usize>,
        entry: impl Fn(usize, usize) -> Option<f64>,
    ) -> Result<Self, Error> {
        let count = rows.len().saturating_mul(self.columns + 1);
        Error::check_limit(
            "bytes of amplitudes",
            count.saturating_mul(size_of::<f64>()),
            MAX_BYTES,
        )?;
        let padded = (self.qubits.len() as f64).exp2() - self.given() as f64;
        let padding = if padded > 0.0 { self.format.padding } else { 0.0 };
        let lacking = |column: usize| {
            if column.is_multiple_of(parts(self.format)) { self.format.padding } else { 0.0 }
        };
        let (mut values, mut norms) = (Vec::with_capacity(count), Vec::new());
        for row in rows {
            let entries = (0..self.columns)
                .map(|column| entry(row, column).unwrap_or_else(|| lacking(column)));
            if !entries.clone().all(f64::is_finite) {
                return Err(refusal(row, "it holds a value that is not finite"));
            }
            // Divided by the largest first, so that no square overflows or vanishes.
            let largest =
                entries.clone().fold(padding.abs(), |largest, value| value.abs().max(largest));
            if largest == 0.0 {
                let cause = "all its numbers are zero, so it is no state; drop the row, or add a column of ones";
                return Err(refusal(row, cause));
            }
            let (scaled, padding) = (entries.map(|value| value / largest), padding / largest);
            let of_padding = if padding == 0.0 { 0.0 } else { padded * padding * padding };
            let norm = (scaled.clone().map(|value| value * value).sum::<f64>() + of_padding).sqrt();
            values.extend(scaled.chain([padding]).map(|value| value / norm));
            norms.push(largest * norm);
        }
        Ok(Self { qubits: self.qubits.clone(), values, norms, ..*self })
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let of_row = |&row: &usize| &self.values[row * (self.columns + 1)..][..=self.columns];
        Self {
            qubits: self.qubits.clone(),
            values: rows.iter().flat_map(of_row).copied().collect(),
            norms: rows.iter().map(|&row| self.norms[row]).collect(),
            ..*self
        }
    }

    /// The register. The first qubit is the lowest bit of a basis state's number.
    pub fn qubits(&self) -> &[usize] {
        &self.qubits
    }

    /// The columns of a row after it has been normalised, followed by any padding that is not zero.
    pub fn row(&self, row: usize) -> &[f64] {
        let length = self.columns + usize::from(self.format.padding != 0.0);
        &self.values[row * (self.columns + 1)..][..length]
    }

    /// The amplitudes that a row gives. All others are its padding.
    pub(crate) fn given(&self) -> usize {
        self.columns / parts(self.format)
    }

    /// The amplitude of the basis state with this `number`.
    #[inline]
    pub(crate) fn get(&self, row: usize, number: usize) -> Complex64 {
        let values = &self.values[row * (self.columns + 1)..][..=self.columns];
        match self.format.is_complex {
            true if 2 * number < self.columns => {
                Complex64::new(values[2 * number], values[2 * number + 1])
            }
            true => values[self.columns].into(),
            false => values[number.min(self.columns)].into(),
        }
    }

    /// The derivatives by the columns of a row. `by_amplitude` has those by the real and the imaginary
    /// part of each given amplitude, and then their sum over the padding.
    pub(crate) fn pull_back(
        &self,
        row: usize,
        by_amplitude: impl Fn(usize) -> Complex64,
    ) -> impl Iterator<Item = f64> {
        // What only stretches the state is undone by the norm.
        let along = |number| (self.get(row, number).conj() * by_amplitude(number)).re;
        let stretch: f64 = (0..=self.given()).map(along).sum();
        (0..self.given()).flat_map(move |number| {
            let across = (by_amplitude(number) - stretch * self.get(row, number)) / self.norms[row];
            [across.re, across.im].into_iter().take(parts(self.format))
        })
    }

    pub(super) fn digest(&self, write: &mut impl FnMut(&[u8])) {
        let kind = if self.format.is_complex { "z" } else { "a" };
        write(format!("{kind}{:?}:{};", self.qubits, self.columns).as_bytes());
        let values = (0..self.norms.len()).flat_map(|row| self.row(row));
        values.for_each(|value| write(&(value + 0.0).to_le_bytes()));
    }
}
