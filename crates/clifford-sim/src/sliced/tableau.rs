use std::ops::Range;

use pauli::{Letter, PauliWord};

use super::{Lanes, plane_by_plane};

/// A Pauli string i^δ (−1)^ε Z^z X^x in each lane, stored only on a window of qubits.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SlicedPauli {
    start: usize,
    /// The X bits and the Z bits of each qubit from `start` on.
    bits: Vec<[Lanes; 2]>,
    delta: Lanes,
    epsilon: Lanes,
}

impl SlicedPauli {
    fn generator(qubit: usize, letter: Letter) -> Self {
        let bits = vec![[letter.has_x(), letter.has_z()].map(Lanes::splat)];
        Self { start: qubit, bits, ..Self::default() }
    }

    /// Outside this range it is the identity in every lane.
    #[inline(always)]
    pub fn window(&self) -> Range<usize> {
        self.start..self.start + self.bits.len()
    }

    /// The X bits and the Z bits of a qubit.
    #[inline(always)]
    pub fn bits(&self, qubit: usize) -> [Lanes; 2] {
        self.bits.get(qubit.wrapping_sub(self.start)).copied().unwrap_or_default()
    }

    /// The planes δ and ε.
    #[inline(always)]
    pub fn phase(&self) -> [Lanes; 2] {
        [self.delta, self.epsilon]
    }

    /// Becomes a copy of `other`, in the memory that it has.
    #[inline(always)]
    pub fn assign(&mut self, other: &Self) {
        self.bits.clone_from(&other.bits);
        (self.start, self.delta, self.epsilon) = (other.start, other.delta, other.epsilon);
    }

    /// Multiplies by i^δ (−1)^ε.
    #[inline(always)]
    pub fn rephase(&mut self, delta: Lanes, epsilon: Lanes) {
        self.epsilon ^= epsilon ^ (self.delta & delta);
        self.delta ^= delta;
    }

    /// Lemma 4: becomes `left`·`self` in the lanes of `mask`.
    #[inline(always)]
    pub fn multiply_left(&mut self, left: &Self, mask: Lanes) {
        self.widen(left.window());
        let mut sign = left.epsilon;
        let shared = self.bits.iter_mut().skip(left.start.saturating_sub(self.start));
        for ([x, z], &[left_x, left_z]) in shared.zip(&left.bits) {
            plane_by_plane();
            sign ^= left_x & *z;
            *x ^= left_x & mask;
            *z ^= left_z & mask;
        }
        self.rephase(left.delta & mask, sign & mask);
    }

    fn widen(&mut self, window: Range<usize>) {
        if window.is_empty() {
            return;
        }
        if self.bits.is_empty() {
            self.start = window.start;
        }
        if window.start < self.start {
            let padding = std::iter::repeat_n([Lanes::NONE; 2], self.start - window.start);
            self.bits.splice(0..0, padding);
            self.start = window.start;
        }
        if window.end > self.window().end {
            self.bits.resize(window.end - self.start, [Lanes::NONE; 2]);
        }
    }
}

/// For a circuit U in each lane, the preimages U†X_qU and U†Z_qU.
#[derive(Clone, Debug)]
pub struct InverseTableau {
    rows: Vec<[SlicedPauli; 2]>,
    size: usize,
}

impl InverseTableau {
    /// The tableau of the empty circuit.
    pub fn identity(qubits: usize) -> Self {
        let row =
            |qubit| [Letter::X, Letter::Z].map(|letter| SlicedPauli::generator(qubit, letter));
        Self { rows: (0..qubits).map(row).collect(), size: 2 * qubits }
    }

    /// The memory that the rows take.
    pub fn bytes(&self) -> usize {
        self.size * size_of::<[Lanes; 2]>()
    }

    /// Writes U†PU into `out`. The word must fit the register.
    #[inline(always)]
    pub fn preimage(&self, word: &PauliWord, out: &mut SlicedPauli) {
        out.assign(&SlicedPauli::default());
        for (qubit, letter) in word.iter() {
            let [x, z] = &self.rows[qubit];
            if letter.has_x() {
                out.multiply_left(x, Lanes::ALL);
            }
            if letter.has_z() {
                out.multiply_left(z, Lanes::ALL);
            }
            if letter == Letter::Y {
                out.rephase(Lanes::ALL, Lanes::ALL); // Y = −iZX
            }
        }
    }

    /// Appends a rotation about `axis` by `low` + 2·`high` quarter turns (Lemma 2).
    /// `pulled` is the axis's [`preimage`](Self::preimage).
    #[inline(always)]
    pub fn turn(&mut self, axis: &PauliWord, pulled: &SlicedPauli, [low, high]: [Lanes; 2]) {
        for (qubit, letter) in axis.iter() {
            for (row, anticommutes) in
                self.rows[qubit].iter_mut().zip([letter.has_z(), letter.has_x()])
            {
                if anticommutes {
                    self.size -= row.bits.len();
                    if low.any() {
                        row.multiply_left(pulled, low);
                    }
                    row.rephase(low, high);
                    self.size += row.bits.len();
                }
            }
        }
    }
}
