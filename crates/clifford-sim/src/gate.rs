use std::f64::consts::FRAC_PI_4;
use std::fmt;
use std::sync::LazyLock;

use num_complex::Complex64;
use pauli::Letter::{self, I, X, Y, Z};
use pauli::Phase;
use pauli::packed::PairTable;
use serde::{Deserialize, Serialize};

/// A named Clifford gate, on one or two qubits. A control comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Gate {
    /// The identity.
    I,
    /// Pauli X.
    X,
    /// Pauli Y.
    Y,
    /// Pauli Z.
    Z,
    /// Hadamard.
    H,
    /// √Z.
    S,
    /// The inverse of √Z.
    Sdg,
    /// √X.
    Sx,
    /// The inverse of √X.
    Sxdg,
    /// Controlled X.
    Cx,
    /// Controlled Y.
    Cy,
    /// Controlled Z.
    Cz,
    /// The exchange of two qubits.
    Swap,
    /// The exchange, with a factor i on |01⟩ and |10⟩.
    ISwap,
    /// The echoed cross-resonance gate, (X₀ − Y₀X₁)/√2.
    Ecr,
    /// CX from the first qubit to the second, and then back.
    Dcx,
}

/// A Pauli axis on a gate's two qubits, and how many quarter turns are made about it.
type QuarterTurns = ([Letter; 2], i8);

#[derive(Clone, Copy)]
struct Row {
    gate: Gate,
    name: &'static str,
    arity: usize,
    /// The global phase, in units of π/4.
    phase: i8,
    /// Earliest first.
    turns: &'static [QuarterTurns],
}

const fn row(
    gate: Gate,
    name: &'static str,
    arity: usize,
    phase: i8,
    turns: &'static [QuarterTurns],
) -> Row {
    Row { gate, name, arity, phase, turns }
}

/// All that there is to know of each gate. Matrices and actions on Paulis follow from it.
#[rustfmt::skip]
const TABLE: [Row; 16] = [
    row(Gate::I,     "id",    1,  0, &[]),
    row(Gate::X,     "x",     1,  2, &[([X, I], 2)]),
    row(Gate::Y,     "y",     1,  2, &[([Y, I], 2)]),
    row(Gate::Z,     "z",     1,  2, &[([Z, I], 2)]),
    row(Gate::H,     "h",     1,  2, &[([Z, I], 2), ([Y, I], 1)]),
    row(Gate::S,     "s",     1,  1, &[([Z, I], 1)]),
    row(Gate::Sdg,   "sdg",   1, -1, &[([Z, I], -1)]),
    row(Gate::Sx,    "sx",    1,  1, &[([X, I], 1)]),
    row(Gate::Sxdg,  "sxdg",  1, -1, &[([X, I], -1)]),
    row(Gate::Cx,    "cx",    2,  1, &[([Z, I], 1), ([I, X], 1), ([Z, X], -1)]),
    row(Gate::Cy,    "cy",    2,  1, &[([Z, I], 1), ([I, Y], 1), ([Z, Y], -1)]),
    row(Gate::Cz,    "cz",    2,  1, &[([Z, I], 1), ([I, Z], 1), ([Z, Z], -1)]),
    row(Gate::Swap,  "swap",  2,  1, &[([X, X], 1), ([Y, Y], 1), ([Z, Z], 1)]),
    row(Gate::ISwap, "iswap", 2,  0, &[([X, X], -1), ([Y, Y], -1)]),
    row(Gate::Ecr,   "ecr",   2,  2, &[([Z, X], 1), ([X, I], 2)]),
    row(Gate::Dcx,   "dcx",   2,  2, &[([Z, I], 1), ([I, X], 1), ([Z, X], -1),
                                       ([I, Z], 1), ([X, I], 1), ([X, Z], -1)]),
];

/// What a gate makes of each pair of letters.
type Action = [[(Phase, [Letter; 2]); 4]; 4];

/// For each gate, its images and its preimages.
static ACTIONS: LazyLock<[[Action; 2]; TABLE.len()]> = LazyLock::new(|| {
    TABLE.map(|Row { turns, .. }| {
        let forwards = turns.iter().map(|&(axis, quarters)| (axis, -quarters));
        [action(forwards), action(turns.iter().rev().copied())]
    })
});

/// Applies Lemma 2 for each of `turns`.
fn action(turns: impl Iterator<Item = QuarterTurns> + Clone) -> Action {
    let pull = |(sign, letters): (Phase, [Letter; 2]), (axis, quarters): QuarterTurns| {
        let [(first, a), (second, b)] = [0, 1].map(|place| axis[place].times(letters[place]));
        let anticommute = (first * second).re() == 0.0;
        let power = Phase::power(quarters.rem_euclid(4) as usize);
        match (anticommute, quarters % 2 != 0) {
            (false, _) => (sign, letters),
            (true, false) => (sign * power, letters),
            (true, true) => (sign * power * first * second, [a, b]),
        }
    };
    [I, X, Y, Z].map(|a| [I, X, Y, Z].map(|b| turns.clone().fold((Phase::ONE, [a, b]), pull)))
}

impl Gate {
    /// Every gate.
    pub const ALL: &[Self] = &{
        let mut all = [Self::I; TABLE.len()];
        let mut place = 0;
        while place < all.len() {
            all[place] = TABLE[place].gate;
            place += 1;
        }
        all
    };

    /// Its name in OpenQASM.
    pub fn name(self) -> &'static str {
        TABLE[self as usize].name
    }

    /// The gate with this [`name`](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|gate| gate.name() == name)
    }

    /// The number of qubits on which it acts.
    pub fn arity(self) -> usize {
        TABLE[self as usize].arity
    }

    /// The gate as rotations exp(−i·q·(π/2)·P/2), earliest first: the letters of each P on the
    /// gate's qubits, and its number of quarter turns q.
    pub fn turns(self) -> impl DoubleEndedIterator<Item = (&'static [Letter], i8)> + Clone {
        let turns = TABLE[self as usize].turns;
        turns.iter().map(move |(axis, quarters)| (&axis[..self.arity()], *quarters))
    }

    /// The angle φ for which the gate is e^(iφ) times the product of its [`turns`](Self::turns).
    pub fn phase(self) -> f64 {
        f64::from(TABLE[self as usize].phase) * FRAC_PI_4
    }

    /// Its matrix, row by row. The gate's first qubit is the lowest bit of an index.
    pub fn matrix(self) -> Vec<Vec<Complex64>> {
        let size = 1 << self.arity();
        let phase = Complex64::cis(self.phase());
        let mut rows: Vec<Vec<_>> =
            (0..size).map(|i| (0..size).map(|j| phase * f64::from(i == j)).collect()).collect();
        for (axis, quarters) in self.turns() {
            let (sin, cos) = (f64::from(quarters) * FRAC_PI_4).sin_cos();
            let mask = |has: fn(Letter) -> bool| {
                axis.iter().rev().fold(0, |mask, &letter| 2 * mask + usize::from(has(letter)))
            };
            let (x, z) = (mask(Letter::has_x), mask(Letter::has_z));
            let turned = |i: usize, j: usize| {
                // −iP, with each Y as −iZX.
                let power = 3 + 3 * (x & z).count_ones() + 2 * (i & z).count_ones();
                cos * rows[i][j] + sin * Complex64::I.powu(power) * rows[i ^ x][j]
            };
            rows = (0..size).map(|i| (0..size).map(|j| turned(i, j)).collect()).collect();
        }
        rows
    }

    /// U†PU for packed words. A gate on one qubit leaves the second letter alone.
    pub fn preimages(self) -> PairTable {
        PairTable::new(|letters| {
            let (sign, preimage) = self.conjugate(letters, true);
            (sign.re(), preimage)
        })
    }

    /// UPU† or, with `inverse`, U†PU. A gate on one qubit leaves the second letter alone.
    pub(crate) fn conjugate(self, [a, b]: [Letter; 2], inverse: bool) -> (Phase, [Letter; 2]) {
        ACTIONS[self as usize][usize::from(inverse)][a as usize][b as usize]
    }
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
