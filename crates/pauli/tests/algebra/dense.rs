//! Pauli operators as complex matrices, from the paper's definitions alone.

use num_complex::Complex64 as C;
use pauli::{PauliString, Phase};

/// A square matrix. Its entries stay Gaussian integers, so equality is exact.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Matrix(pub(crate) Vec<Vec<C>>);

impl Matrix {
    fn from_fn(size: usize, entry: impl Fn(usize, usize) -> C) -> Self {
        Self((0..size).map(|i| (0..size).map(|j| entry(i, j)).collect()).collect())
    }

    /// The tensor product of one 2 × 2 matrix for each qubit.
    fn tensor(factors: &[[[C; 2]; 2]]) -> Self {
        Self::from_fn(1 << factors.len(), |i, j| {
            factors.iter().enumerate().map(|(q, m)| m[i >> q & 1][j >> q & 1]).product()
        })
    }

    /// The product of the named σ matrices.
    pub(crate) fn of_letters(letters: &str) -> Self {
        let (o, l, i) = (C::ZERO, C::ONE, C::I);
        let sigma = |letter| match letter {
            'I' => [[l, o], [o, l]],
            'X' => [[o, l], [l, o]],
            'Y' => [[o, -i], [i, o]],
            'Z' => [[l, o], [o, -l]],
            other => panic!("{other} is no letter"),
        };
        Self::tensor(&letters.chars().map(sigma).collect::<Vec<_>>())
    }

    /// i^δ (−1)^ε τ_a, with the τ of (4.23).
    pub(crate) fn of(string: &PauliString) -> Self {
        let (o, l) = (C::ZERO, C::ONE);
        let tau = |bits| match bits {
            (false, false) => [[l, o], [o, l]],
            (false, true) => [[o, l], [l, o]],
            (true, false) => [[l, o], [o, -l]],
            (true, true) => [[o, l], [-l, o]],
        };
        let factors: Vec<_> = string.z_bits().into_iter().zip(string.x_bits()).map(tau).collect();
        let exponent = usize::from(string.delta()) + 2 * usize::from(string.epsilon());
        Self::tensor(&factors).scaled(Phase::power(exponent))
    }

    pub(crate) fn scaled(&self, phase: Phase) -> Self {
        let factor = [C::ONE, C::I, -C::ONE, -C::I][phase.exponent()];
        Self::from_fn(self.0.len(), |i, j| factor * self.0[i][j])
    }

    pub(crate) fn times(&self, right: &Self) -> Self {
        let size = self.0.len();
        Self::from_fn(size, |i, j| (0..size).map(|k| self.0[i][k] * right.0[k][j]).sum())
    }

    pub(crate) fn adjoint(&self) -> Self {
        Self::from_fn(self.0.len(), |i, j| self.0[j][i].conj())
    }
}
