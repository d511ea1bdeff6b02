//! Pauli noise on a path.
//!
//! It scales the path's word by some λ, and so its weight by λ². A table takes that factor. A sampled
//! path ends with the probability 1 − λ², so that paths are still counted in integers.

use clifford_sim::sliced::Lanes;
use pauli::Letter;
use qnn_circuit::bound::Transfer;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

/// A channel of Pauli errors within a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Decay {
    qubits: Vec<usize>,
    /// The bits of λ² for each word on the qubits, so that equal programs can be found.
    survivals: Vec<u64>,
}

impl Decay {
    pub(super) fn new(qubits: impl Iterator<Item = usize>, scales: &[f64]) -> Self {
        let survivals = scales.iter().map(|scale| (scale * scale).to_bits()).collect();
        Self { qubits: qubits.collect(), survivals }
    }

    /// The same channel on the qubits that `number` makes of its own.
    pub(super) fn renumbered(&self, number: impl Fn(usize) -> usize) -> Self {
        Self {
            qubits: self.qubits.iter().copied().map(number).collect(),
            survivals: self.survivals.clone(),
        }
    }

    pub(super) fn qubits(&self) -> &[usize] {
        &self.qubits
    }

    /// What is left of the weight of a path, which holds this `letter` on each qubit.
    pub(super) fn survival(&self, letter: impl Fn(usize) -> Letter) -> f64 {
        f64::from_bits(self.survivals[Transfer::place(self.qubits.iter().map(|&at| letter(at)))])
    }

    /// Ends some of the paths that are `alive`. `bits` gives the X and the Z bits of a qubit in a plane.
    ///
    /// Most paths go on, so it does not toss a coin for each. Among those that hold a letter here, it
    /// draws the gaps between the ones that the worst word's loss would end, and looks only at these.
    #[inline(always)]
    pub(super) fn thin(
        &self,
        alive: &mut [Lanes],
        bits: impl Fn(usize, usize) -> [Lanes; 2],
        random: &mut ChaCha8Rng,
    ) {
        let least = self.survivals.iter().copied().map(f64::from_bits).fold(1.0, f64::min);
        let rate = -least.ln();
        let draw_gap =
            |random: &mut ChaCha8Rng| (-(1.0 - random.random::<f64>()).ln() / rate) as u64;
        let mut gap = if least < 1.0 { draw_gap(random) } else { return };
        for (plane, alive) in alive.iter_mut().enumerate() {
            let mut exposed = Lanes::NONE;
            for &qubit in &self.qubits {
                let [x, z] = bits(qubit, plane);
                exposed |= (x | z) & *alive;
            }
            for (limb, mut lanes) in exposed.0.into_iter().enumerate() {
                while gap < u64::from(lanes.count_ones()) {
                    (0..gap).for_each(|_| lanes &= lanes - 1);
                    let lane = 1 << lanes.trailing_zeros();
                    let survival = self.survival(|qubit| {
                        let [x, z] = bits(qubit, plane).map(|bits| bits.0[limb] & lane != 0);
                        Letter::from_bits(x, z)
                    });
                    if survival == least || random.random::<f64>() * (1.0 - least) < 1.0 - survival
                    {
                        alive.0[limb] ^= lane;
                    }
                    (lanes, gap) = (lanes ^ lane, draw_gap(random));
                }
                gap -= u64::from(lanes.count_ones());
            }
        }
    }
}
