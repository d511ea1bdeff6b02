use pauli::{Letter, PauliWord, Phase};

use crate::{Error, Gate};

/// One step of a Clifford circuit: a gate on its qubits, or quarter turns about a Pauli word.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Clifford(Kind);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Kind {
    /// A gate on one qubit holds that qubit twice.
    Gate(Gate, [usize; 2]),
    QuarterTurns {
        axis: PauliWord,
        quarters: u8,
    },
}

impl Clifford {
    /// A gate on these qubits.
    ///
    /// # Errors
    /// [`Error::Arity`] or [`Error::RepeatedQubit`].
    pub fn gate(gate: Gate, qubits: &[usize]) -> Result<Self, Error> {
        match (gate.arity(), qubits) {
            (1, &[qubit]) => Ok(Self(Kind::Gate(gate, [qubit; 2]))),
            (2, &[a, b]) if a == b => Err(Error::RepeatedQubit { gate, qubit: a }),
            (2, &[a, b]) => Ok(Self(Kind::Gate(gate, [a, b]))),
            _ => Err(Error::Arity { gate, found: qubits.len() }),
        }
    }

    /// The rotation exp(−iθP/2) about the word P, for θ = `quarters`·π/2, up to a global phase.
    pub fn turn(axis: PauliWord, quarters: i32) -> Self {
        Self(Kind::QuarterTurns { axis, quarters: quarters.rem_euclid(4) as u8 })
    }

    /// The gate and its qubits, unless this is a [`turn`](Self::turn).
    pub fn as_gate(&self) -> Option<(Gate, &[usize])> {
        match &self.0 {
            Kind::Gate(gate, qubits) => Some((*gate, &qubits[..gate.arity()])),
            Kind::QuarterTurns { .. } => None,
        }
    }

    /// The qubits on which it acts.
    pub fn qubits(&self) -> impl Iterator<Item = usize> + Clone {
        let (qubits, axis) = match &self.0 {
            Kind::Gate(gate, qubits) => (&qubits[..gate.arity()], None),
            Kind::QuarterTurns { axis, .. } => (&[][..], Some(axis)),
        };
        qubits.iter().copied().chain(axis.into_iter().flat_map(PauliWord::support))
    }

    /// The same step as axes and quarter turns from 0 to 3, earliest first, up to a global phase.
    pub fn turns(&self) -> Vec<(PauliWord, u8)> {
        match &self.0 {
            Kind::QuarterTurns { axis, quarters } => vec![(axis.clone(), *quarters)],
            Kind::Gate(gate, qubits) => {
                let place = |(letters, quarters): (&[Letter], i8)| {
                    let axis = qubits.iter().copied().zip(letters.iter().copied()).collect();
                    (axis, quarters.rem_euclid(4) as u8)
                };
                gate.turns().map(place).collect()
            }
        }
    }

    /// The letter on a qubit of all its [`turns`](Self::turns) that act there, if they agree. It
    /// commutes with any gate that has the same letter wherever they meet.
    pub fn only_letter(&self, qubit: usize) -> Option<Letter> {
        let letters = self.turns().into_iter().map(|(axis, _)| axis.letter(qubit));
        let mut letters = letters.filter(|&letter| letter != Letter::I);
        let first = letters.next()?;
        letters.all(|letter| letter == first).then_some(first)
    }

    /// Replaces P by the word of UPU†, and returns its sign.
    pub fn image(&self, word: &mut PauliWord) -> Phase {
        self.conjugate(word, false)
    }

    /// Replaces P by the word of U†PU, and returns its sign.
    pub fn preimage(&self, word: &mut PauliWord) -> Phase {
        self.conjugate(word, true)
    }

    fn conjugate(&self, word: &mut PauliWord, inverse: bool) -> Phase {
        match &self.0 {
            Kind::QuarterTurns { axis, quarters } => {
                turn_preimage(axis, if inverse { *quarters } else { 4 - quarters }, word)
            }
            Kind::Gate(gate, qubits) => {
                let (sign, letters) =
                    gate.conjugate(qubits.map(|qubit| word.letter(qubit)), inverse);
                (0..gate.arity()).for_each(|place| word.set(qubits[place], letters[place]));
                sign
            }
        }
    }
}

/// Lemma 2: e^(iθP/2) Q e^(−iθP/2) = cos θ·Q + i sin θ·PQ if P and Q anticommute, and Q otherwise.
///
/// Replaces `word` Q by the word of the result for the `axis` P and θ = `quarters`·π/2, and
/// returns its sign.
pub fn turn_preimage(axis: &PauliWord, quarters: u8, word: &mut PauliWord) -> Phase {
    let power = Phase::power(quarters.into());
    match quarters % 2 {
        _ if axis.commutes_with(word) => Phase::ONE,
        0 => power,
        _ => power * word.multiply_left(axis),
    }
}
