//! A bound circuit as the engines for Clifford circuits see it.

use clifford_sim::{Clifford, turn_preimage};
use pauli::{PauliWord, Phase};

use super::bound::Bound;
use super::column::Quarters;
use super::facts::whole;
use super::noise::PauliNoise;
use super::step::Step;
use crate::Obstacle;

/// A bound circuit whose light cones hold only Cliffords, Pauli noise, and rotations with a parameter of their
/// own and a whole scale. Its steps cannot express anything else.
#[derive(Clone, Debug)]
pub struct CliffordView<'a> {
    bound: &'a Bound,
    /// By their index in the bound circuit. Only a step that lies in no cone can be `None`.
    steps: Vec<Option<CliffordStep<'a>>>,
}

/// A step of a [`CliffordView`].
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum CliffordStep<'a> {
    /// The same Clifford for every input.
    Fixed(&'a Clifford),
    /// A turn about `axis` that depends on the input.
    Data { axis: &'a PauliWord, quarters: Quarters },
    /// A rotation by scale·θ and a constant, where `weight` is the whole number scale².
    Trainable { axis: &'a PauliWord, parameter: usize, scale: f64, weight: u64 },
    /// Pauli errors.
    Noise(PauliNoise<'a>),
}

impl<'a> CliffordView<'a> {
    /// The view of a circuit in the clifford or the product class.
    ///
    /// # Errors
    /// The gate that puts it in another.
    pub fn new(bound: &'a Bound) -> Result<Self, &'a Obstacle> {
        if let Some(obstacle) = bound.facts().clifford_obstacle() {
            return Err(obstacle);
        }
        let convert = |(step, &seen): (&'a Step, &bool)| match step {
            Step::Clifford(clifford) => Some(CliffordStep::Fixed(clifford)),
            Step::Rotation { axis, angle } => {
                Some(CliffordStep::Data { axis, quarters: Quarters::new(angle, bound.rows())? })
            }
            // It may share its parameter with the one rotation that counts.
            Step::Trainable { .. } if !seen => None,
            // The facts have ruled out one that lies in a cone.
            Step::Formula { .. } => None,
            Step::Noise(noise) => noise.as_pauli().map(CliffordStep::Noise),
            Step::Trainable { axis, parameter, scale, .. } => Some(CliffordStep::Trainable {
                axis,
                parameter: *parameter,
                scale: scale.get(0),
                weight: whole(scale)?.unsigned_abs().pow(2),
            }),
        };
        Ok(Self { bound, steps: bound.steps().iter().zip(bound.seen()).map(convert).collect() })
    }

    /// The circuit, for its sizes, its observable and its product state.
    pub fn bound(&self) -> &'a Bound {
        self.bound
    }

    /// The steps with their indices, earliest first. Some that lie in no cone are left out.
    pub fn steps(&self) -> impl DoubleEndedIterator<Item = (usize, &CliffordStep<'a>)> + Clone {
        self.at(0..self.steps.len())
    }

    /// The steps in the light cone of a term with their indices, latest first.
    pub fn cone(
        &self,
        term: usize,
    ) -> impl DoubleEndedIterator<Item = (usize, &CliffordStep<'a>)> + Clone {
        self.at(self.bound.cones()[term].steps())
    }

    /// The mean m(x) over uniform θ. A term that anticommutes with any trainable rotation
    /// averages to zero.
    pub fn mean(&self, row: usize) -> f64 {
        let terms = self.bound.observable().terms().iter().enumerate();
        terms.fold(0.0, |mean, (term, (coefficient, word))| {
            let mut word = word.clone();
            let sign = self.cone(term).try_fold(1.0, |sign, (_, step)| match step {
                CliffordStep::Trainable { axis, .. } => axis.commutes_with(&word).then_some(sign),
                CliffordStep::Fixed(_) | CliffordStep::Data { .. } => {
                    Some(sign * step.preimage(&mut word, row, |_| 0).re())
                }
                CliffordStep::Noise(noise) => Some(sign * noise.scale(&word)),
            });
            let value = |sign: f64| coefficient * sign * self.bound.expectation(&word, row);
            mean + sign.map_or(0.0, value)
        })
    }

    /// The steps at some indices that were taken from the cones.
    #[inline]
    pub fn at(
        &self,
        indices: impl DoubleEndedIterator<Item = usize> + Clone,
    ) -> impl DoubleEndedIterator<Item = (usize, &CliffordStep<'a>)> + Clone {
        indices.filter_map(|index| Some((index, self.steps[index].as_ref()?)))
    }
}

impl CliffordStep<'_> {
    /// Takes a word back through the step, in the Heisenberg picture, for the input in `row` and
    /// with the trainable rotations at the `point` of quarter turns. Returns its sign. Noise leaves
    /// both as they are.
    pub fn preimage(
        &self,
        word: &mut PauliWord,
        row: usize,
        point: impl FnOnce(usize) -> u8,
    ) -> Phase {
        match self {
            Self::Fixed(clifford) => clifford.preimage(word),
            Self::Data { axis, quarters } => turn_preimage(axis, quarters.get(row), word),
            Self::Trainable { axis, parameter, .. } => turn_preimage(axis, point(*parameter), word),
            Self::Noise(_) => Phase::ONE,
        }
    }
}
