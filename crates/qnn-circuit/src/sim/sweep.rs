//! Values and gradients at 512 Clifford points at once.
//!
//! Let G̃ be a rotation's axis and P̃ a term, both taken back to the start of the circuit, in the
//! Heisenberg picture. They are products of the inverse tableau's rows as it passes, and
//! ∂f = s Σ c·Re⟨i G̃ P̃⟩. So one sweep stands for the 2L simulations of the parameter-shift rule.

use clifford_sim::sliced::{InverseTableau, LANES, Lanes, Simd, SlicedPauli};
use pauli::PauliWord;

use crate::bind::clifford::{CliffordStep, CliffordView};
use crate::bind::column::Quarters;
use crate::{Bound, Error};

/// The most memory for one tableau, and for the terms taken back through it.
const MAX_BYTES: usize = 1 << 30;

/// The low and the high bit of a number of quarter turns, in each lane.
pub type Turns = [Lanes; 2];

/// The same number of quarter turns in every lane.
#[inline(always)]
pub(super) fn in_every_lane(quarters: u8) -> Turns {
    [Lanes::splat(quarters & 1 != 0), Lanes::splat(quarters & 2 != 0)]
}

/// Takes a parameter, its derivative in each lane, and the lanes where that may not be zero.
pub type Record<'a> = dyn FnMut(usize, &[f64; LANES], Lanes) + 'a;

#[derive(Debug)]
enum Amount {
    Fixed(u8),
    Data(Quarters),
    Trainable { parameter: usize, scale: f64, terms: Vec<usize> },
}

/// A circuit in the clifford or product class, as the turns that lie in some light cone.
#[derive(Debug)]
pub struct Sweep<'a> {
    bound: &'a Bound,
    simd: Simd,
    turns: Vec<(PauliWord, Amount)>,
}

impl<'a> Sweep<'a> {
    /// The sweep of a bound model without noise, on an instruction set.
    pub fn new(view: &CliffordView<'a>, simd: Simd) -> Self {
        let bound = view.bound();
        let mut seen_by = vec![Vec::new(); bound.steps().len()];
        for (term, cone) in bound.cones().iter().enumerate() {
            cone.steps().for_each(|index| seen_by[index].push(term));
        }
        let mut turns = Vec::new();
        for (index, step) in view.steps().filter(|&(index, _)| bound.seen()[index]) {
            match *step {
                CliffordStep::Fixed(clifford) => turns.extend(
                    clifford.turns().into_iter().map(|(axis, turns)| (axis, Amount::Fixed(turns))),
                ),
                CliffordStep::Noise(_) => unreachable!("the facts rule noise out"),
                CliffordStep::Data { axis, ref quarters } => {
                    turns.push((axis.clone(), Amount::Data(quarters.clone())));
                }
                CliffordStep::Trainable { axis, parameter, scale, .. } => {
                    let terms = std::mem::take(&mut seen_by[index]);
                    turns.push((axis.clone(), Amount::Trainable { parameter, scale, terms }));
                }
            }
        }
        Self { bound, simd, turns }
    }

    /// Records the derivatives by one sweep, and returns the values, in the lanes of `mask`.
    ///
    /// # Errors
    /// [`Error::Limit`].
    pub fn gradients(
        &self,
        points: &[Turns],
        row: usize,
        mask: Lanes,
        record: &mut Record<'_>,
    ) -> Result<[f64; LANES], Error> {
        let (state, terms) = (self.state(row), self.pulled_terms(points, row)?);
        let mut product = SlicedPauli::default();
        self.pass(points, row, &mut |parameter, scale, seen_by, axis| {
            let (mut derivatives, mut hits) = ([0.0; LANES], Lanes::NONE);
            self.simd.run(
                #[inline(always)]
                || {
                    for &term in seen_by {
                        product.assign(&terms[term]);
                        product.multiply_left(axis, Lanes::ALL);
                        product.rephase(Lanes::ALL, Lanes::NONE);
                        let weight = scale * self.bound.observable().terms()[term].0;
                        hits |= add_expectation(&product, &state, mask, weight, &mut derivatives);
                    }
                },
            );
            record(parameter, &derivatives, hits);
        })?;
        Ok(self.values(&terms, &state, mask))
    }

    /// The same by the parameter-shift rule (3.1), which simulates twice for each parameter.
    ///
    /// # Errors
    /// [`Error::Limit`].
    pub fn shifted_gradients(
        &self,
        points: &[Turns],
        row: usize,
        mask: Lanes,
        record: &mut Record<'_>,
    ) -> Result<[f64; LANES], Error> {
        let state = self.state(row);
        let mut shifted = points.to_vec();
        for (_, amount) in &self.turns {
            let &Amount::Trainable { parameter, scale, .. } = amount else { continue };
            let [low, high] = points[parameter];
            shifted[parameter] = [!low, high ^ low];
            let above = self.pulled_terms(&shifted, row)?;
            shifted[parameter] = [!low, high ^ !low];
            let below = self.pulled_terms(&shifted, row)?;
            shifted[parameter] = [low, high];
            // Term by term, or a large one that does not change would swallow the others.
            let mut derivatives = [0.0; LANES];
            let terms = above.iter().zip(&below).zip(self.bound.observable().terms());
            for ((above, below), (coefficient, _)) in terms.filter(|(pair, _)| pair.0 != pair.1) {
                let mut change = [0.0; LANES];
                add_expectation(above, &state, mask, *coefficient, &mut change);
                add_expectation(below, &state, mask, -coefficient, &mut change);
                for (sum, change) in derivatives.iter_mut().zip(change) {
                    *sum += scale * change / 2.0;
                }
            }
            record(parameter, &derivatives, Lanes::from_fn(|lane| derivatives[lane] != 0.0));
        }
        Ok(self.values(&self.pulled_terms(points, row)?, &state, mask))
    }

    fn state(&self, row: usize) -> Vec<[f64; 3]> {
        let vector = |qubit| self.bound.bloch(qubit).each_ref().map(|axis| axis.get(row));
        (0..self.bound.qubits()).map(vector).collect()
    }

    fn values(&self, terms: &[SlicedPauli], state: &[[f64; 3]], mask: Lanes) -> [f64; LANES] {
        let mut values = [0.0; LANES];
        for (term, (coefficient, _)) in terms.iter().zip(self.bound.observable().terms()) {
            add_expectation(term, state, mask, *coefficient, &mut values);
        }
        values
    }

    /// U†PU for each term P.
    fn pulled_terms(&self, points: &[Turns], row: usize) -> Result<Vec<SlicedPauli>, Error> {
        let tableau = self.pass(points, row, &mut |_, _, _, _| {})?;
        let mut bytes = 0;
        let pull = |(_, term): &(f64, PauliWord)| {
            let mut pulled = SlicedPauli::default();
            tableau.preimage(term, &mut pulled);
            bytes += pulled.window().len() * size_of::<Turns>();
            Error::check_limit("bytes of bit-sliced terms", bytes, MAX_BYTES).map(|()| pulled)
        };
        self.bound.observable().terms().iter().map(pull).collect()
    }

    /// Runs the circuit. `meet` gets each parameter with its scale, its terms and its axis G̃.
    #[expect(clippy::type_complexity, reason = "a name would only hide the arguments")]
    fn pass(
        &self,
        points: &[Turns],
        row: usize,
        meet: &mut dyn FnMut(usize, f64, &[usize], &SlicedPauli),
    ) -> Result<InverseTableau, Error> {
        let mut tableau = InverseTableau::identity(self.bound.qubits());
        let mut pulled = SlicedPauli::default();
        self.simd.run(
            #[inline(always)]
            || {
                for (axis, amount) in &self.turns {
                    tableau.preimage(axis, &mut pulled);
                    let turns = match amount {
                        Amount::Fixed(turns) => in_every_lane(*turns),
                        Amount::Data(quarters) => in_every_lane(quarters.get(row)),
                        Amount::Trainable { parameter, scale, terms } => {
                            meet(*parameter, *scale, terms, &pulled);
                            points[*parameter]
                        }
                    };
                    tableau.turn(axis, &pulled, turns);
                    Error::check_limit("bytes of bit-sliced tableau", tableau.bytes(), MAX_BYTES)?;
                }
                Ok(tableau)
            },
        )
    }
}

/// Adds `weight`·Re⟨P⟩ in a product state to the lanes of `mask`, and returns those it changed.
#[inline(always)]
fn add_expectation(
    pauli: &SlicedPauli,
    state: &[[f64; 3]],
    mut mask: Lanes,
    weight: f64,
    sums: &mut [f64; LANES],
) -> Lanes {
    let [mut delta, mut negative] = pauli.phase();
    let mut fractions = Vec::new();
    for qubit in pauli.window() {
        let [x, z] = pauli.bits(qubit);
        let y = x & z;
        negative ^= delta & y; // ZX = iY
        delta ^= y;
        for (lanes, value) in [x ^ y, y, z ^ y].into_iter().zip(state[qubit]) {
            if value == 0.0 {
                mask &= !lanes;
            } else if value == -1.0 {
                negative ^= lanes;
            } else if value != 1.0 {
                fractions.push((lanes, value));
            }
        }
        if !mask.any() {
            return mask;
        }
    }
    mask &= !delta;
    for lane in mask.ones() {
        let signed = if negative.get(lane) { -weight } else { weight };
        let factors = fractions.iter().filter(|(lanes, _)| lanes.get(lane));
        sums[lane] += factors.fold(signed, |product, (_, value)| product * value);
    }
    mask
}
