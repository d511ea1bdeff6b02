//! A dense state vector on the few qubits of a light cone.

use num_complex::Complex64;

/// A Pauli word as bit masks on a state's qubits.
#[derive(Clone, Copy, Debug)]
pub struct Mask {
    /// The qubits that hold X or Y.
    pub x: usize,
    /// Those that hold Z or Y.
    pub z: usize,
}

impl Mask {
    /// The phase in P = phase·Z^z X^x, as Y = −iZX.
    fn phase(self) -> Complex64 {
        (-Complex64::I).powu((self.x & self.z).count_ones())
    }

    #[inline]
    fn sign(self, index: usize) -> f64 {
        if (index & self.z).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 }
    }
}

/// The amplitudes of |0⟩ and |1⟩ in a qubit with this Bloch vector.
pub(crate) fn spinor([x, y, z]: [f64; 3]) -> [Complex64; 2] {
    let large = ((1.0 + z.abs()) / 2.0).sqrt();
    let small = Complex64::new(x, y) / (2.0 * large);
    if z >= 0.0 { [large.into(), small] } else { [small.conj(), large.into()] }
}

/// The number that the qubits of a `register` spell in the basis state with this `index`.
fn number_within(register: &[usize], index: usize) -> usize {
    register.iter().enumerate().map(|(bit, qubit)| (index >> qubit & 1) << bit).sum()
}

/// Amplitudes, with the first qubit as the lowest bit of an index.
#[derive(Clone, Debug)]
pub struct State(Vec<Complex64>);

impl State {
    /// The amplitude of each basis state.
    pub fn amplitudes(&self) -> &[Complex64] {
        &self.0
    }

    /// The product state of qubits with these amplitudes.
    pub(crate) fn product(spinors: impl ExactSizeIterator<Item = [Complex64; 2]>) -> Self {
        let mut amplitudes = Vec::with_capacity(1 << spinors.len());
        amplitudes.push(Complex64::ONE);
        for [zero, one] in spinors {
            let half = amplitudes.len();
            amplitudes.extend_from_within(..);
            amplitudes[..half].iter_mut().for_each(|amplitude| *amplitude *= zero);
            amplitudes[half..].iter_mut().for_each(|amplitude| *amplitude *= one);
        }
        Self(amplitudes)
    }

    /// Applies exp(−iθP/2), given the sine and cosine of θ/2.
    pub(crate) fn rotate(&mut self, axis: Mask, (sin, cos): (f64, f64)) {
        let mixing = -Complex64::I * axis.phase() * sin;
        if axis.x == 0 {
            for (index, amplitude) in self.0.iter_mut().enumerate() {
                *amplitude *= cos + mixing * axis.sign(index);
            }
            return;
        }
        let below = (1 << axis.x.ilog2()) - 1;
        for pair in 0..self.0.len() / 2 {
            let first = (pair & below) | (pair & !below) << 1;
            let second = first ^ axis.x;
            let (a, b) = (self.0[first], self.0[second]);
            self.0[first] = a * cos + mixing * b * axis.sign(first);
            self.0[second] = b * cos + mixing * a * axis.sign(second);
        }
    }

    /// Takes the qubits of `register` from |0⟩ to the state with these amplitudes. The first
    /// qubit is the lowest bit of their argument.
    pub(crate) fn encode(&mut self, register: &[usize], amplitude: impl Fn(usize) -> Complex64) {
        let inside: usize = register.iter().map(|qubit| 1 << qubit).sum();
        // Downwards, so that the amplitudes with the register at zero are overwritten last.
        for index in (0..self.0.len()).rev() {
            self.0[index] = self.0[index & !inside] * amplitude(number_within(register, index));
        }
    }

    /// With this as O|ψ⟩ at the start, adds the derivative of ⟨ψ|O|ψ⟩ by each amplitude that was
    /// [encoded](Self::encode) into the `product` state.
    pub(crate) fn by_amplitudes(
        &self,
        register: &[usize],
        product: &Self,
        mut add: impl FnMut(usize, Complex64),
    ) {
        let inside: usize = register.iter().map(|qubit| 1 << qubit).sum();
        for (index, amplitude) in self.0.iter().enumerate() {
            add(
                number_within(register, index),
                2.0 * product.0[index & !inside].conj() * amplitude,
            );
        }
    }

    /// O|ψ⟩ for a sum of Pauli words O.
    #[must_use]
    pub fn measured(&self, terms: &[(f64, Mask)]) -> Self {
        let mut sum = vec![Complex64::ZERO; self.0.len()];
        for &(coefficient, term) in terms {
            let factor = coefficient * term.phase();
            for (index, amplitude) in sum.iter_mut().enumerate() {
                *amplitude += factor * self.0[index ^ term.x] * term.sign(index);
            }
        }
        Self(sum)
    }

    /// Adds a multiple of another vector.
    pub(crate) fn add(&mut self, factor: f64, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(sum, amplitude)| *sum += factor * amplitude);
    }

    /// ⟨self|P|ket⟩.
    pub fn sandwich(&self, word: Mask, ket: &Self) -> Complex64 {
        let products = self.0.iter().enumerate();
        let products =
            products.map(|(index, bra)| bra.conj() * ket.0[index ^ word.x] * word.sign(index));
        word.phase() * products.sum::<Complex64>()
    }

    /// ±Re⟨self|P|ket⟩ for each word P with the X part `x`, in the order of their Z parts. The signs
    /// depend only on the words.
    ///
    /// These are a Walsh–Hadamard transform of the products of amplitudes: its real part where P has
    /// an even number of Y, and else its imaginary part. The first comes only from what the products
    /// have in common with their partners across `x`, and the second from their difference. So one
    /// real transform gives both.
    #[inline(always)]
    pub fn sandwiches(&self, x: usize, ket: &Self) -> Vec<f64> {
        let product = |index: usize| self.0[index].conj() * ket.0[index ^ x];
        let part = |index: usize| {
            let (own, partner) = (product(index), product(index ^ x));
            (own.re + partner.re + own.im - partner.im) / 2.0
        };
        let mut values: Vec<f64> = (0..self.0.len()).map(part).collect();
        // Each round takes the lowest bit of an index, and makes it the highest.
        let mut next = values.clone();
        for _ in 0..values.len().ilog2() {
            let (sums, differences) = next.split_at_mut(values.len() / 2);
            for ((sum, difference), [a, b]) in
                sums.iter_mut().zip(differences).zip(values.as_chunks().0)
            {
                (*sum, *difference) = (a + b, a - b);
            }
            std::mem::swap(&mut values, &mut next);
        }
        values
    }
}
