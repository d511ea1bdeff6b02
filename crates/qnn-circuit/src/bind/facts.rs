//! What the light cones of a bound circuit hold. The facts are independent of one another, and an
//! engine asks for just those that it depends on.

use pauli::Product;

use super::column::{Column, quarters};
use super::step::{Placed, Step};
use crate::{Class, Obstacle, Origin};

/// A larger scale does not count as whole, so that sums of squared scales fit in integers.
const MAX_WHOLE_SCALE: f64 = 4096.0;

/// A scale this close to an integer differs from it only by the rounding of an expression.
const SCALE_TOLERANCE: f64 = 1e-12;

/// A long term is named by this many factors.
const NAMED_FACTORS: usize = 3;

/// The facts of a bound circuit. Each that goes beyond the paper's class names its first gate.
#[derive(Clone, Debug)]
pub struct Facts {
    /// The state on which the steps act.
    pub state: StateInFront,
    /// The steps that hold no parameter.
    pub fixed_gates: FixedGates,
    /// How the parameters enter the rotations whose angles are affine.
    pub sharing: Sharing,
    /// Whether all angles are.
    pub angles: Angles,
    /// The noise, in the state in front too.
    pub channels: Channels,
    /// If the observable has [projectors](crate::Bound::projectors) beside its words, the first of
    /// them as a refusal names it.
    pub projectors: Option<String>,
}

/// The state that the gates in front prepare.
#[derive(Clone, Debug)]
pub enum StateInFront {
    /// Each qubit points along X, Y or Z for every input.
    Stabilizer,
    /// Each qubit has a state of its own.
    Product(Obstacle),
    /// Some start in the rows' [amplitudes](crate::Bound::amplitudes), which no Bloch vector
    /// describes. The others have states of their own.
    Amplitudes(Obstacle),
}

/// The gates without parameters that follow the state in front.
#[derive(Clone, Debug)]
pub enum FixedGates {
    /// They are Clifford, and the circuits of any two inputs differ only by Pauli gates.
    Flips,
    /// They are Clifford for each input.
    Cliffords,
    /// They turn by any angle.
    Any(Obstacle),
}

/// How the parameters enter their rotations.
#[derive(Clone, Debug)]
pub enum Sharing {
    /// Each stands in one rotation, with a whole scale.
    None,
    /// One stands in several, or has another scale.
    Shared(Obstacle),
}

/// How the angles depend on the parameters.
#[derive(Clone, Debug)]
pub enum Angles {
    /// Each is affine in them.
    Affine,
    /// One is a [`Step::Formula`].
    Formula(Obstacle),
}

/// The noise in the light cones.
#[derive(Clone, Debug)]
pub enum Channels {
    /// There is none.
    None,
    /// It only scales words, as Pauli errors do, or it acts on the product state in front.
    Scaling(Origin),
    /// It makes a sum of some word, as amplitude damping does.
    Mixing(Obstacle),
}

impl Channels {
    /// One of them, for a refusal to name.
    pub fn first(&self) -> Option<&Origin> {
        match self {
            Self::None => None,
            Self::Scaling(origin) => Some(origin),
            Self::Mixing(obstacle) => Some(obstacle.origin()),
        }
    }

    fn of<'a>(
        steps: impl Iterator<Item = (&'a Step, &'a Origin)> + Clone,
        in_front: impl Iterator<Item = &'a Placed>,
    ) -> Self {
        let mixes = |step: &Step| matches!(step, Step::Noise(noise) if noise.as_pauli().is_none());
        if let Some((_, origin)) = steps.clone().find(|(step, _)| mixes(step)) {
            let cause = "is no Pauli channel".into();
            return Self::Mixing(Obstacle::new(origin, Class::General, cause));
        }
        let mut all = steps.chain(in_front.map(|placed| (&placed.step, &placed.origin)));
        let first = all.find(|(step, _)| matches!(step, Step::Noise(_)));
        first.map_or(Self::None, |(_, origin)| Self::Scaling(origin.clone()))
    }
}

impl Facts {
    /// The facts of the `steps` that lie in some light cone, and of the preparation and the Bloch
    /// vector of each of the `qubits` that do. `sees_amplitudes` says whether some of those start so.
    pub(super) fn new<'a>(
        steps: impl Iterator<Item = (&'a Step, &'a Origin)> + Clone,
        mut qubits: impl Iterator<Item = (&'a [Placed], &'a [Column; 3])> + Clone,
        sees_amplitudes: bool,
        parameter_names: &[String],
        projector: Option<&Product>,
    ) -> Self {
        let channels = Channels::of(steps.clone(), qubits.clone().flat_map(|qubit| qubit.0));
        let is_tilted = |axis: &Column| axis.values().iter().any(|value| value.fract() != 0.0);
        let tilting = qubits.find_map(|(preparation, bloch)| {
            let gates = preparation.iter().map(|placed| (&placed.step, &placed.origin));
            bloch.iter().any(is_tilted).then(|| first_non_clifford(gates, Class::Product))?
        });
        let fixed_gates = match first_non_clifford(steps.clone(), Class::General) {
            Some(obstacle) => FixedGates::Any(obstacle),
            None if steps.clone().all(|(step, _)| at_most_flips(step)) => FixedGates::Flips,
            None => FixedGates::Cliffords,
        };
        let state = if sees_amplitudes {
            let cause = "makes each row an entangled state".into();
            StateInFront::Amplitudes(Obstacle::new(&Origin::amplitudes(), Class::General, cause))
        } else {
            tilting.map_or(StateInFront::Stabilizer, StateInFront::Product)
        };
        let formula = steps.clone().find(|(step, _)| matches!(step, Step::Formula { .. }));
        let angles = formula.map_or(Angles::Affine, |(_, origin)| {
            let cause = "has an angle that is not affine in the parameters".into();
            Angles::Formula(Obstacle::new(origin, Class::Shared, cause))
        });
        Self {
            state,
            angles,
            channels,
            projectors: projector.map(|product| {
                let first = product.factors().iter().take(NAMED_FACTORS);
                let name: String =
                    first.map(|(qubit, factor)| format!("{factor}{qubit} ")).collect();
                let count = product.projectors();
                format!(
                    "the {count} projectors of the term `{name}…`, which would be 2^{count} Pauli strings"
                )
            }),
            fixed_gates,
            sharing: first_shared(steps, parameter_names).map_or(Sharing::None, Sharing::Shared),
        }
    }

    /// The gate that needs the largest class, unless all fit the paper's.
    pub fn obstacle(&self) -> Option<&Obstacle> {
        self.clifford_obstacle().or(match &self.state {
            StateInFront::Stabilizer => None,
            StateInFront::Product(obstacle) | StateInFront::Amplitudes(obstacle) => Some(obstacle),
        })
    }

    /// The gate for which Clifford points would not give the average over θ, if there is one.
    pub fn clifford_obstacle(&self) -> Option<&Obstacle> {
        let Self { state, fixed_gates, sharing, angles, channels, projectors: _ } = self;
        match (angles, sharing, state, fixed_gates) {
            (Angles::Formula(obstacle), ..)
            | (_, Sharing::Shared(obstacle), ..)
            | (_, _, StateInFront::Amplitudes(obstacle), _)
            | (.., FixedGates::Any(obstacle)) => Some(obstacle),
            (
                Angles::Affine,
                Sharing::None,
                StateInFront::Stabilizer | StateInFront::Product(_),
                FixedGates::Flips | FixedGates::Cliffords,
            ) => match channels {
                Channels::Mixing(obstacle) => Some(obstacle),
                Channels::None | Channels::Scaling(_) => None,
            },
        }
    }
}

/// The scale as an integer, if it is the same one for every input.
pub(super) fn whole(scale: &Column) -> Option<i64> {
    let scale = scale.as_constant()?;
    let nearest = scale.round();
    let in_range = (1.0..=MAX_WHOLE_SCALE).contains(&nearest.abs());
    ((scale - nearest).abs() <= SCALE_TOLERANCE && in_range).then_some(nearest as i64)
}

/// Whether the gates that a step gives any two inputs differ by no more than a Pauli gate.
fn at_most_flips(step: &Step) -> bool {
    match step {
        Step::Rotation { angle, .. } => {
            let is_odd = |angle: f64| quarters(angle).map(|turns| turns % 2 == 1);
            angle.values().iter().all(|&value| is_odd(value) == is_odd(angle.get(0)))
        }
        Step::Clifford(_) | Step::Trainable { .. } | Step::Formula { .. } | Step::Noise(_) => true,
    }
}

/// The first rotation that shares its parameter with an earlier one, or has no whole scale.
fn first_shared<'a>(
    mut steps: impl Iterator<Item = (&'a Step, &'a Origin)>,
    parameter_names: &[String],
) -> Option<Obstacle> {
    let mut used = vec![false; parameter_names.len()];
    steps.find_map(|(step, origin)| {
        let (parameter, scale) = step.parameter()?;
        let name = &parameter_names[parameter];
        let cause = match scale.as_constant() {
            _ if std::mem::replace(&mut used[parameter], true) => {
                format!("puts `{name}` into more than one rotation")
            }
            None => format!("scales `{name}` by a factor that depends on the input"),
            Some(factor) if whole(scale).is_none() => {
                format!(
                    "scales `{name}` by {factor}, not by a whole number up to {MAX_WHOLE_SCALE}"
                )
            }
            Some(_) => return None,
        };
        Some(Obstacle::new(origin, Class::Shared, cause))
    })
}

/// The first rotation without a parameter that is not Clifford.
fn first_non_clifford<'a>(
    mut steps: impl Iterator<Item = (&'a Step, &'a Origin)>,
    class: Class,
) -> Option<Obstacle> {
    steps.find_map(|(step, origin)| {
        let angle = match step {
            Step::Rotation { angle, .. } => angle,
            Step::Clifford(_) | Step::Trainable { .. } | Step::Formula { .. } | Step::Noise(_) => {
                return None;
            }
        };
        let value = angle.values().iter().find(|&&value| quarters(value).is_none())?;
        let cause = match angle.as_constant() {
            // Transpilers write their angles as these gates.
            Some(_) if matches!(origin.name(), "rz" | "u" | "U" | "u3") => format!(
                "leaves a rotation by {value}, which is no multiple of π/2 (transpiling often \
                 leaves such angles: if it did, try the untranspiled circuit)"
            ),
            Some(_) => format!("leaves a rotation by {value}, which is no multiple of π/2"),
            None => format!("turns by {value} for one of the inputs, which is no multiple of π/2"),
        };
        Some(Obstacle::new(origin, class, cause))
    })
}
