//! Gates as textbook matrices, written out without the crate's table.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_4};

use clifford_sim::Gate;
use num_complex::Complex64 as C;
use pauli::{Letter, PauliString, PauliSum, PauliWord, Phase};

const O: C = C::ZERO;
const L: C = C::ONE;
const I: C = C::I;

/// An operator, row by row. Qubit 0 is the lowest bit of an index.
#[derive(Clone, Debug)]
pub(crate) struct Operator {
    size: usize,
    entries: Vec<C>,
}

impl Operator {
    pub(crate) fn new(entries: impl IntoIterator<Item = C>) -> Self {
        let entries: Vec<C> = entries.into_iter().collect();
        Self { size: entries.len().isqrt(), entries }
    }

    fn tabulate(size: usize, entry: impl Fn(usize, usize) -> C) -> Self {
        Self::new((0..size * size).map(|place| entry(place / size, place % size)))
    }

    pub(crate) fn identity(qubits: usize) -> Self {
        Self::tabulate(1 << qubits, |row, column| f64::from(row == column).into())
    }

    pub(crate) fn gate(gate: Gate) -> Self {
        let (p, m) = ((L + I) / 2.0, (L - I) / 2.0);
        match gate {
            Gate::I => Self::new([L, O, O, L]),
            Gate::X => Self::new([O, L, L, O]),
            Gate::Y => Self::new([O, -I, I, O]),
            Gate::Z => Self::new([L, O, O, -L]),
            Gate::H => Self::new([L, L, L, -L]).scaled(FRAC_1_SQRT_2),
            Gate::S => Self::new([L, O, O, I]),
            Gate::Sdg => Self::new([L, O, O, -I]),
            Gate::Sx => Self::new([p, m, m, p]),
            Gate::Sxdg => Self::new([m, p, p, m]),
            Gate::Cx => Self::new([L, O, O, O, O, O, O, L, O, O, L, O, O, L, O, O]),
            Gate::Cy => Self::new([L, O, O, O, O, O, O, -I, O, O, L, O, O, I, O, O]),
            Gate::Cz => Self::new([L, O, O, O, O, L, O, O, O, O, L, O, O, O, O, -L]),
            Gate::Swap => Self::new([L, O, O, O, O, O, L, O, O, L, O, O, O, O, O, L]),
            Gate::ISwap => Self::new([L, O, O, O, O, O, I, O, O, I, O, O, O, O, O, L]),
            Gate::Ecr => {
                Self::new([O, L, O, I, L, O, -I, O, O, I, O, L, -I, O, L, O]).scaled(FRAC_1_SQRT_2)
            }
            Gate::Dcx => Self::new([L, O, O, O, O, O, O, L, O, L, O, O, O, O, L, O]),
            other => panic!("write down the matrix of {other}"),
        }
    }

    /// This operator on the given `places` of a wider register.
    pub(crate) fn on(&self, places: &[usize], qubits: usize) -> Self {
        let mask: usize = places.iter().map(|place| 1 << place).sum();
        let inner =
            |index: usize| places.iter().rev().fold(0, |bits, q| 2 * bits + (index >> q & 1));
        Self::tabulate(1 << qubits, |row, column| {
            if (row ^ column) & !mask == 0 { self.at(inner(row), inner(column)) } else { O }
        })
    }

    pub(crate) fn word(word: &PauliWord, qubits: usize) -> Self {
        word.iter().fold(Self::identity(qubits), |product, (qubit, letter): (usize, Letter)| {
            let gate = [Gate::I, Gate::X, Gate::Y, Gate::Z][letter as usize];
            product.dot(&Self::gate(gate).on(&[qubit], qubits))
        })
    }

    pub(crate) fn signed(sign: Phase, word: &PauliWord, qubits: usize) -> Self {
        Self::word(word, qubits).scaled(I.powu(sign.exponent() as u32))
    }

    pub(crate) fn string(string: &PauliString) -> Self {
        Self::signed(string.sign(), &string.word(), string.qubits())
    }

    pub(crate) fn sum(sum: &PauliSum, qubits: usize) -> Self {
        let terms = sum.terms().iter().map(|(c, word)| Self::word(word, qubits).scaled(*c));
        terms.fold(Self::identity(qubits).scaled(0.0), |total, term| total.plus(&term))
    }

    /// exp(−iθP/2) for θ = `quarters`·π/2.
    pub(crate) fn turn(axis: &PauliWord, quarters: i32, qubits: usize) -> Self {
        let (sin, cos) = (f64::from(quarters) * FRAC_PI_4).sin_cos();
        Self::identity(qubits).scaled(cos).plus(&Self::word(axis, qubits).scaled(-I * sin))
    }

    pub(crate) fn at(&self, row: usize, column: usize) -> C {
        self.entries[row * self.size + column]
    }

    pub(crate) fn scaled(&self, factor: impl Into<C> + Copy) -> Self {
        Self::new(self.entries.iter().map(|entry| entry * factor.into()))
    }

    fn plus(&self, other: &Self) -> Self {
        Self::new(self.entries.iter().zip(&other.entries).map(|(a, b)| a + b))
    }

    pub(crate) fn dot(&self, right: &Self) -> Self {
        let entry =
            |row, column| (0..self.size).map(|k| self.at(row, k) * right.at(k, column)).sum();
        Self::tabulate(self.size, entry)
    }

    pub(crate) fn dagger(&self) -> Self {
        Self::tabulate(self.size, |row, column| self.at(column, row).conj())
    }

    /// UAU†, where `self` is U.
    pub(crate) fn conjugate(&self, inner: &Self) -> Self {
        self.dot(inner).dot(&self.dagger())
    }
}

impl PartialEq for Operator {
    fn eq(&self, other: &Self) -> bool {
        let close = |(a, b): (&C, &C)| (a - b).norm() < 1e-10;
        self.size == other.size && self.entries.iter().zip(&other.entries).all(close)
    }
}
