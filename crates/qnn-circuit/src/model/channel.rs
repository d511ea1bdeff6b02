//! Noise, as its author describes it.

use std::fmt;
use std::str::FromStr;

use num_complex::Complex64;
use pauli::{Letter, PauliWord};

use crate::Error;

/// Probabilities may add up to this much more than 1, and a matrix may be this far from positive,
/// by the rounding of the program that exported them.
const ROUNDING: f64 = 1e-9;

/// Noise on one qubit, or Pauli errors on a few.
///
/// As text it is `depolarizing:P`, `dephasing:P`, `damping:P`, `readout:P`, `readout:P:Q`,
/// `pauli:XI=P:ZZ=Q` or `bloch:` and twelve numbers.
#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Channel {
    /// ρ becomes (1 − p)·ρ + p·I/2.
    Depolarizing(f64),
    /// Z with this probability.
    Dephasing(f64),
    /// Amplitude damping: |1⟩ decays to |0⟩ with this probability.
    Damping(f64),
    /// The measured bit flips, in whatever basis a term measures it. No gate may follow.
    Readout {
        /// The probability that 0 is read as 1.
        zero_as_one: f64,
        /// The probability that 1 is read as 0.
        one_as_zero: f64,
    },
    /// At most one of these errors, each with its probability and a letter for each of the qubits.
    Pauli(Vec<(f64, Vec<Letter>)>),
    /// Any channel on one qubit. Its rows give ⟨X⟩, ⟨Y⟩ and ⟨Z⟩ after it, as the factors on 1, ⟨X⟩,
    /// ⟨Y⟩ and ⟨Z⟩ before it.
    Bloch(Box<[[f64; 4]; 3]>),
}

/// What the adjoint of a channel makes of Pauli words.
#[derive(Clone, Debug, PartialEq)]
pub enum Transfer {
    /// It scales each. A word's place has the letter of the k-th qubit as its k-th digit in base 4.
    Scales(Vec<f64>),
    /// Row a holds the share of each letter in the image of the letter a.
    Mixes([[f64; 4]; 4]),
}

impl Channel {
    /// The most qubits of a channel of Pauli errors.
    pub const MAX_QUBITS: usize = 4;

    /// The number of qubits on which it acts.
    pub fn qubits(&self) -> usize {
        match self {
            Self::Pauli(errors) => errors.first().map_or(1, |error| error.1.len()),
            _ => 1,
        }
    }

    /// Its kind, as in its text.
    pub fn name(&self) -> &'static str {
        self.into()
    }

    /// Checks that it is a channel.
    pub(crate) fn check(&self) -> Result<(), String> {
        let probability = |p: f64| match (0.0..=1.0).contains(&p) {
            true => Ok(()),
            false => Err(format!("the probability {p} of `{}` must lie from 0 to 1", self.name())),
        };
        match self {
            &(Self::Depolarizing(p) | Self::Dephasing(p) | Self::Damping(p)) => probability(p),
            &Self::Readout { zero_as_one, one_as_zero } => {
                probability(zero_as_one).and(probability(one_as_zero))
            }
            Self::Pauli(errors) => {
                errors.iter().try_for_each(|error| probability(error.0))?;
                let total: f64 = errors.iter().map(|error| error.0).sum();
                if total > 1.0 + ROUNDING {
                    return Err(format!("the errors' probabilities add up to {total}; keep to 1"));
                }
                let are_alike = errors.iter().all(|error| error.1.len() == self.qubits());
                if !are_alike || !(1..=Self::MAX_QUBITS).contains(&self.qubits()) {
                    let most = Self::MAX_QUBITS;
                    return Err(format!("give all errors the same number of letters, 1 to {most}"));
                }
                Ok(())
            }
            Self::Bloch(rows) if is_completely_positive(&with_identity(**rows)) => Ok(()),
            Self::Bloch(_) => Err("the numbers of `bloch` are no channel, as the map is not \
                completely positive; check their order, which is that of 1, X, Y and Z"
                .into()),
        }
    }

    /// The adjoint of a channel that has been checked.
    pub(crate) fn transfer(&self) -> Transfer {
        let shrinks = |[x, y, z]: [f64; 3], [from_x, from_y, from_z]: [f64; 3]| {
            [[from_x, x, 0.0, 0.0], [from_y, 0.0, y, 0.0], [from_z, 0.0, 0.0, z]]
        };
        Transfer::of_one_qubit(with_identity(match *self {
            Self::Depolarizing(p) => shrinks([1.0 - p; 3], [0.0; 3]),
            Self::Dephasing(p) => shrinks([1.0 - 2.0 * p, 1.0 - 2.0 * p, 1.0], [0.0; 3]),
            Self::Damping(p) => {
                shrinks([(1.0 - p).sqrt(), (1.0 - p).sqrt(), 1.0 - p], [0.0, 0.0, p])
            }
            Self::Readout { zero_as_one, one_as_zero } => {
                shrinks([1.0 - zero_as_one - one_as_zero; 3], [one_as_zero - zero_as_one; 3])
            }
            Self::Bloch(ref rows) => **rows,
            Self::Pauli(ref errors) => {
                let qubits = Vec::from_iter(0..self.qubits());
                let scale = |word: PauliWord| {
                    let flips = |letters: &[Letter]| {
                        let clashes =
                            word.iter().filter(|&(at, own)| !own.commutes_with(letters[at]));
                        clashes.count() % 2 == 1
                    };
                    let flipping = errors.iter().filter(|error| flips(&error.1));
                    (1.0 - 2.0 * flipping.map(|error| error.0).sum::<f64>()).max(-1.0)
                };
                return Transfer::Scales(words_on(&qubits).map(scale).collect());
            }
        }))
    }
}

impl Transfer {
    pub(crate) fn of_one_qubit(rows: [[f64; 4]; 4]) -> Self {
        match (0..4).all(|row| (0..4).all(|column| row == column || rows[row][column] == 0.0)) {
            true => Self::Scales((0..4).map(|letter| rows[letter][letter]).collect()),
            false => Self::Mixes(rows),
        }
    }
}

/// All words on some qubits, in the order of [`Transfer::Scales`].
pub(crate) fn words_on(qubits: &[usize]) -> impl Iterator<Item = PauliWord> {
    (0..1 << (2 * qubits.len())).map(|place: usize| {
        let letters = (0..).map(|digit| Letter::ALL[(place >> (2 * digit)) % 4]);
        qubits.iter().copied().zip(letters).collect()
    })
}

fn with_identity([x, y, z]: [[f64; 4]; 3]) -> [[f64; 4]; 4] {
    [[1.0, 0.0, 0.0, 0.0], x, y, z]
}

/// Whether Gaussian elimination finds only positive pivots in the Choi matrix Σ Tₐᵦ·σₐ ⊗ σᵦᵀ.
fn is_completely_positive(rows: &[[f64; 4]; 4]) -> bool {
    let (zero, one, i) = (Complex64::ZERO, Complex64::ONE, Complex64::I);
    let paulis = [
        [[one, zero], [zero, one]],
        [[zero, one], [one, zero]],
        [[zero, -i], [i, zero]],
        [[one, zero], [zero, -one]],
    ];
    let entry = |row: usize, column: usize| {
        let part = |a: usize, b: usize| {
            rows[a][b] * paulis[a][row / 2][column / 2] * paulis[b][column % 2][row % 2]
        };
        let sum: Complex64 = (0..16).map(|pair| part(pair / 4, pair % 4)).sum();
        sum + if row == column { ROUNDING } else { 0.0 }
    };
    let mut choi = [0, 1, 2, 3].map(|row| [0, 1, 2, 3].map(|column| entry(row, column)));
    (0..4).all(|pivot| {
        let above = choi[pivot];
        for row in &mut choi[pivot + 1..] {
            let factor = row[pivot] / above[pivot];
            row.iter_mut().zip(above).for_each(|(entry, above)| *entry -= factor * above);
        }
        above[pivot].re > 0.0
    })
}

impl FromStr for Channel {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parts = Vec::from_iter(text.split(':').map(str::trim));
        let numbers: Option<Vec<f64>> = parts[1..].iter().map(|part| part.parse().ok()).collect();
        let channel = match (parts[0], numbers.as_deref()) {
            ("depolarizing", Some(&[p])) => Some(Self::Depolarizing(p)),
            ("dephasing", Some(&[p])) => Some(Self::Dephasing(p)),
            ("damping", Some(&[p])) => Some(Self::Damping(p)),
            ("readout", Some(&[p])) => Some(Self::Readout { zero_as_one: p, one_as_zero: p }),
            ("readout", Some(&[zero_as_one, one_as_zero])) => {
                Some(Self::Readout { zero_as_one, one_as_zero })
            }
            ("bloch", Some(numbers)) => match numbers.as_chunks() {
                (&[x, y, z], []) => Some(Self::Bloch(Box::new([x, y, z]))),
                _ => None,
            },
            ("pauli", None) => {
                parts[1..].iter().copied().map(pauli_error).collect::<Option<_>>().map(Self::Pauli)
            }
            _ => None,
        };
        let channel = channel.ok_or_else(|| {
            Error::Setting(format!(
                "`{text}` is no channel; write depolarizing, dephasing, damping or readout with a \
                 probability, as in depolarizing:0.01"
            ))
        })?;
        channel.check().map(|()| channel).map_err(Error::Setting)
    }
}

/// `XZ=0.01`.
fn pauli_error(text: &str) -> Option<(f64, Vec<Letter>)> {
    let (letters, probability) = text.split_once('=')?;
    let letters = letters.chars().map(|letter| "IXYZ".find(letter).map(|place| Letter::ALL[place]));
    Some((probability.parse().ok()?, letters.collect::<Option<_>>()?))
}

impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        match self {
            Self::Depolarizing(p) | Self::Dephasing(p) | Self::Damping(p) => write!(f, ":{p:?}"),
            Self::Readout { zero_as_one, one_as_zero } => {
                write!(f, ":{zero_as_one:?}:{one_as_zero:?}")
            }
            Self::Pauli(errors) if errors.is_empty() => f.write_str(":I=1"),
            Self::Pauli(errors) => errors.iter().try_for_each(|(probability, letters)| {
                let letters = String::from_iter(letters.iter().map(Letter::to_string));
                write!(f, ":{letters}={probability:?}")
            }),
            Self::Bloch(rows) => {
                rows.iter().flatten().try_for_each(|entry| write!(f, ":{entry:?}"))
            }
        }
    }
}
