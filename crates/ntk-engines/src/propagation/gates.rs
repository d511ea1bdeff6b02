//! The steps of a bound circuit in the form in which they act on a sum.

use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

use pauli::packed::{Axis, PairTable, Word};
use pauli::{Letter, PauliWord};
use qnn_circuit::Distribution;
use qnn_circuit::bound::{Column, Step, Transfer, sin_cos};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::branches::Branches;
use super::formulas::{Formulas, Place};
use super::rows::{self, Angles, Rows, blocks};
use super::steering::Blur;
use super::sum::{Sum, Value};
use crate::Problem;
use crate::features::visible::axis;

/// What a gate does. The larger parts are shared by all programs that hold the gate.
#[derive(Clone, Debug)]
pub(super) enum Action {
    /// A Clifford on at most two qubits.
    Clifford(Arc<PairTable>),
    /// A rotation by one angle for all inputs.
    Fixed { cos: f64, sin: f64 },
    /// A rotation by each input's own angle.
    Data(Arc<Angles>),
    /// The only rotation of a parameter, with one scale for all inputs.
    Branching(Arc<Branches>),
    /// A rotation with a parameter that stands in a formula.
    Formula(Place),
    /// Any other trainable rotation.
    Drawn(Arc<Drawn>),
    /// A channel.
    Noise(Arc<Transfer>),
    /// No gate, but the end of a qubit, with the expectation of each letter by its bits.
    Finish(Arc<[Value; 4]>),
}

impl Action {
    /// If its θ is drawn: its parameter, or the one that names its family.
    pub(super) fn drawn(&self) -> Option<usize> {
        match self {
            Self::Drawn(drawn) => Some(drawn.parameter),
            Self::Formula(place) => Some(place.family),
            _ => None,
        }
    }
}

/// A rotation by scale·θ + offset, for a θ that each walk draws.
#[derive(Debug)]
pub(super) struct Drawn {
    pub(super) parameter: usize,
    pub(super) distribution: Distribution,
    pub(super) scale: Value,
    pub(super) offset: f64,
}

impl Drawn {
    /// Applies it to a sum at this θ. `angles` is scratch memory.
    #[inline]
    pub(super) fn turn<W: Word>(
        &self,
        sum: &mut Sum<W>,
        axis: &Axis,
        theta: f64,
        rows: &Rows,
        angles: &mut Angles,
    ) {
        match &self.scale {
            Value::Constant(scale) => {
                let (sin, cos) = rows::sin_cos(scale * theta + self.offset);
                sum.mix(axis, 1.0, cos, sin, rows);
            }
            Value::Varying(scales) => {
                rows.angles(scales, theta, self.offset, angles);
                sum.rotate(axis, angles, rows);
            }
        }
    }
}

/// One qubit of a gate.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leg {
    pub(super) qubit: usize,
    /// The only letter that the gate is made of on this qubit, such as that of a rotation's axis.
    /// Two gates commute if they have the same one wherever they meet.
    pub(super) letter: Option<Letter>,
}

/// A step that lies in some light cone.
#[derive(Debug)]
pub(super) struct Gate {
    /// Its index in the bound circuit.
    pub(super) step: usize,
    pub(super) legs: SmallVec<[Leg; 2]>,
    pub(super) action: Action,
    /// Whether it can make two words of one.
    pub(super) can_grow: bool,
    /// The square of its parameter's largest scale, or 0 if it has no parameter.
    pub(super) weight: f64,
}

/// The gates of a problem on these `rows`, latest first.
pub(super) fn of_problem(
    problem: &Problem,
    formulas: &Formulas,
    rows: &[usize],
    blur: &mut Blur,
) -> Vec<Gate> {
    let bound = &problem.bound;
    let steps = bound.seen_steps();
    let mut rotations = vec![0; bound.parameters()];
    for (parameter, _) in steps.clone().filter_map(|(_, step)| step.parameter()) {
        rotations[parameter] += 1;
    }
    let most_met = bound.cones().iter().map(|cone| cone.parameters().len()).max().unwrap_or(0);
    let mut tables = FxHashMap::default();
    let gate = |(index, step): (usize, &Step)| {
        if let (Step::Trainable { axis, .. } | Step::Formula { axis, .. }, Some((place, weight))) =
            (step, formulas.find(index))
        {
            let action = Action::Formula(place);
            return Gate { step: index, legs: legs(axis), action, can_grow: true, weight };
        }
        let (legs, (action, can_grow)) = match step {
            Step::Clifford(clifford) => {
                let action = match clifford.as_gate() {
                    Some((gate, _)) => {
                        let new = || Arc::new(gate.preimages());
                        Action::Clifford(Arc::clone(tables.entry(gate).or_insert_with(new)))
                    }
                    None => {
                        let (sin, cos) = sin_cos(f64::from(clifford.turns()[0].1) * FRAC_PI_2);
                        Action::Fixed { cos, sin }
                    }
                };
                let leg = |qubit| Leg { qubit, letter: clifford.only_letter(qubit) };
                (clifford.qubits().map(leg).collect(), (action, false))
            }
            Step::Rotation { axis, angle } => (legs(axis), rotation(angle, rows, blur)),
            &Step::Trainable { ref axis, parameter, ref scale, offset } => {
                let distribution = problem.distributions[parameter];
                let action = match value(scale, rows, blur) {
                    Value::Constant(scale) if rotations[parameter] == 1 => {
                        let branches =
                            Branches::new(parameter, distribution, [scale, offset], most_met);
                        let can_grow = branches.can_grow();
                        (Action::Branching(Arc::new(branches)), can_grow)
                    }
                    scale => (
                        Action::Drawn(Arc::new(Drawn { parameter, distribution, scale, offset })),
                        true,
                    ),
                };
                (legs(axis), action)
            }
            Step::Noise(noise) => {
                let legs = noise.qubits().iter().map(|&qubit| Leg { qubit, letter: None });
                let action = Action::Noise(Arc::clone(noise.transfer()));
                (legs.collect(), (action, noise.as_pauli().is_none()))
            }
            Step::Formula { .. } => unreachable!("every formula in a light cone has a place"),
        };
        let weight = step.parameter().map_or(0.0, |(_, scale)| scale.largest().powi(2));
        Gate { step: index, legs, action, can_grow, weight }
    };
    steps.rev().map(gate).collect()
}

/// The expectation of each letter, by its bits, in the state in front of a qubit.
pub(super) fn expectations(bloch: &[Column; 3], rows: &[usize], blur: &mut Blur) -> [Value; 4] {
    [0, 1, 2, 3].map(Letter::from_code).map(|letter| match letter {
        Letter::I => Value::Constant(1.0),
        Letter::X | Letter::Y | Letter::Z => value(&bloch[axis(letter)], rows, blur),
    })
}

fn value(column: &Column, rows: &[usize], blur: &mut Blur) -> Value {
    let varying =
        || Value::Varying(blocks(blur.apply(rows.iter().map(|&row| column.get(row)).collect())));
    column.as_constant().map_or_else(varying, Value::Constant)
}

fn legs(axis: &PauliWord) -> SmallVec<[Leg; 2]> {
    axis.iter().map(|(qubit, letter)| Leg { qubit, letter: Some(letter) }).collect()
}

/// A rotation without a parameter, and whether it can grow a sum.
fn rotation(angle: &Column, rows: &[usize], blur: &mut Blur) -> (Action, bool) {
    let (sin, cos): (Vec<f64>, Vec<f64>) = rows.iter().map(|&row| sin_cos(angle.get(row))).unzip();
    let occurs = |part: fn((f64, f64)) -> f64| {
        angle.values().iter().any(|&angle| part(sin_cos(angle)) != 0.0)
    };
    let (has_sin, has_cos) = (occurs(|both| both.0), occurs(|both| both.1));
    let mut part =
        |values: Vec<f64>, occurs: bool| blocks(if occurs { blur.apply(values) } else { values });
    let action = match angle.as_constant() {
        Some(_) => Action::Fixed { cos: cos[0], sin: sin[0] },
        None => Action::Data(Arc::new(Angles { cos: part(cos, has_cos), sin: part(sin, has_sin) })),
    };
    (action, has_sin && has_cos)
}
