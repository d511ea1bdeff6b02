//! Rotations whose angles are not affine in the parameters, such as those behind a classical layer.
//!
//! Evaluating a formula on all inputs costs far more than a walk does. So a sample draws the
//! parameters of all formulas once, and for its walks those rotations are data rotations. A marked
//! walk carries the derivative by one parameter through the *family* of rotations that are linked
//! to it by shared parameters.

use std::collections::BTreeMap;
use std::sync::Arc;

use qnn_circuit::bound::{Angles as Affinity, Step};
use qnn_circuit::{Bound, Distribution};

use super::rows::{Angles, blocks, sin_cos};
use super::steering::Blur;
use super::sum::Value;
use crate::gradients::ranges::{angle_derivatives, too_steep};
use crate::{Problem, Result};

/// One operation of a walk takes about as long as the derivatives by this many parameters do, for
/// one input.
const DERIVATIVES_IN_AN_OPERATION: usize = 2;

/// A derivative takes 8 bytes in each of the samples that are under way, which are taken to be eight.
const BYTES_A_DERIVATIVE: u64 = 64;

/// Where a rotation stands among the [`Formulas`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub(super) rotation: usize,
    /// The lowest parameter of its family.
    pub(super) family: usize,
}

#[derive(Clone, Debug)]
struct Rotation {
    step: usize,
    family: usize,
    /// Its parameters in order, each with what stands for the largest derivative by it.
    limits: Vec<(usize, f64)>,
}

/// The rotations that hold a formula, or a parameter of one.
#[derive(Debug)]
pub(super) struct Formulas {
    bound: Arc<Bound>,
    /// A row for each distinct input.
    rows: Vec<usize>,
    distributions: BTreeMap<usize, Distribution>,
    /// In the order of the steps.
    rotations: Vec<Rotation>,
    blur: Blur,
}

/// A rotation at one draw.
pub(super) struct Evaluated {
    pub(super) angles: Angles,
    /// The derivative of the angle by each of its parameters, in order.
    derivatives: Vec<(usize, Value)>,
}

/// All of them at one draw.
#[derive(Default)]
pub(super) struct Evaluation {
    /// The parameters, if there are any formulas.
    pub(super) theta: Option<Arc<[f64]>>,
    pub(super) rotations: Vec<Evaluated>,
    /// For each family and each of its parameters, the mean squares of the derivatives, added up.
    pub(super) steepness: BTreeMap<usize, BTreeMap<usize, f64>>,
}

impl Formulas {
    pub(super) fn new(problem: &Problem, rows: &[usize], blur: Blur) -> Result<Self> {
        let bound = Arc::clone(&problem.bound);
        let (mut distributions, mut rotations) = (BTreeMap::new(), Vec::new());
        if let Affinity::Formula(_) = bound.facts().angles {
            let families = families(&bound);
            for (step, limits) in angle_derivatives(problem)?.into_iter().enumerate() {
                let family = limits.first().and_then(|&(parameter, _)| families[parameter]);
                if let Some(family) = family.filter(|_| bound.seen()[step]) {
                    distributions.extend(
                        limits.iter().map(|&(number, _)| (number, problem.distributions[number])),
                    );
                    rotations.push(Rotation { step, family, limits });
                }
            }
        }
        let formulas = Self { bound, rows: rows.to_vec(), distributions, rotations, blur };
        let bytes = BYTES_A_DERIVATIVE * formulas.derivatives() as u64;
        problem.memory().check("the derivatives of the angles that are not affine", bytes)?;
        Ok(formulas)
    }

    /// The same rotations on some rows of another binding, where nothing limits their derivatives.
    pub(super) fn on(&self, bound: &Arc<Bound>, rows: &[usize]) -> Self {
        let mut rotations = self.rotations.clone();
        rotations
            .iter_mut()
            .flat_map(|rotation| &mut rotation.limits)
            .for_each(|limit| limit.1 = f64::INFINITY);
        Self {
            bound: Arc::clone(bound),
            rows: rows.to_vec(),
            distributions: self.distributions.clone(),
            rotations,
            blur: Blur::new(None),
        }
    }

    /// The derivatives of all angles on all inputs.
    fn derivatives(&self) -> usize {
        self.rows.len() * self.rotations.iter().map(|rotation| rotation.limits.len()).sum::<usize>()
    }

    /// The place of a step, and the sum of its squared limits, if it is one of these.
    pub(super) fn find(&self, step: usize) -> Option<(Place, f64)> {
        let rotation = self.rotations.binary_search_by_key(&step, |each| each.step).ok()?;
        let Rotation { family, ref limits, .. } = self.rotations[rotation];
        Some((Place { rotation, family }, limits.iter().map(|(_, limit)| limit * limit).sum()))
    }

    /// What an [evaluation](Self::evaluate) takes, in the operations of a walk.
    pub(super) fn operations(&self) -> usize {
        self.derivatives() / DERIVATIVES_IN_AN_OPERATION
    }

    /// Draws the parameters, from the numbers in [0, 1) that `unit` gives.
    pub(super) fn evaluate(&self, mut unit: impl FnMut() -> f64) -> Result<Evaluation> {
        let mut theta =
            vec![0.0; self.distributions.last_key_value().map_or(0, |(last, _)| last + 1)];
        self.distributions
            .iter()
            .for_each(|(&parameter, distribution)| theta[parameter] = distribution.draw(&mut unit));
        self.evaluate_at(&theta.into())
    }

    /// The rotations at some parameters.
    pub(super) fn evaluate_at(&self, theta: &Arc<[f64]>) -> Result<Evaluation> {
        let own = (!self.rotations.is_empty()).then(|| Arc::clone(theta));
        let (mut evaluation, mut blur) =
            (Evaluation { theta: own, ..Evaluation::default() }, self.blur);
        for rotation in &self.rotations {
            let (angles, derivatives) = self.at(rotation, theta)?;
            let (sin, cos): (Vec<f64>, Vec<f64>) = angles.into_iter().map(sin_cos).unzip();
            let angles = Angles { cos: blocks(blur.apply(cos)), sin: blocks(blur.apply(sin)) };
            let mut evaluated = Evaluated { angles, derivatives: Vec::new() };
            let steepness = evaluation.steepness.entry(rotation.family).or_default();
            for (&(parameter, limit), derivatives) in rotation.limits.iter().zip(derivatives) {
                if derivatives.iter().any(|derivative| derivative.abs() > limit) {
                    return Err(too_steep());
                }
                let squares: f64 =
                    derivatives.iter().map(|derivative| derivative * derivative).sum();
                *steepness.entry(parameter).or_default() += squares / derivatives.len() as f64;
                evaluated
                    .derivatives
                    .push((parameter, Value::Varying(blocks(blur.apply(derivatives)))));
            }
            evaluation.rotations.push(evaluated);
        }
        Ok(evaluation)
    }

    /// A rotation's angle for each input, and the same of its derivative by each parameter.
    fn at(&self, rotation: &Rotation, theta: &[f64]) -> Result<(Vec<f64>, Vec<Vec<f64>>)> {
        let Rotation { step, ref limits, .. } = *rotation;
        let (angles, parts) = self.bound.angles_and_derivatives(step, theta, &self.rows)?;
        let mut derivatives = vec![vec![0.0; self.rows.len()]; limits.len()];
        for (parameter, part) in
            self.bound.steps()[step].parameters().zip(parts.chunks(self.rows.len()))
        {
            let sums = &mut derivatives[limits.partition_point(|&(other, _)| other < parameter)];
            sums.iter_mut().zip(part).for_each(|(sum, derivative)| *sum += derivative);
        }
        Ok((angles, derivatives))
    }
}

impl Evaluated {
    /// The derivative of the angle by a parameter, if it holds that one.
    pub(super) fn derivative(&self, parameter: usize) -> Option<&Value> {
        let place =
            self.derivatives.binary_search_by_key(&parameter, |derivative| derivative.0).ok()?;
        Some(&self.derivatives[place].1)
    }
}

/// For each parameter of a formula in some light cone, the lowest one that it is linked to.
fn families(bound: &Bound) -> Vec<Option<usize>> {
    let mut lower: Vec<Option<usize>> = vec![None; bound.parameters()];
    let lowest = |lower: &[Option<usize>], parameter: usize| {
        let next = |&parameter: &usize| lower[parameter].filter(|&next| next < parameter);
        std::iter::successors(Some(parameter), next).last().unwrap_or(parameter)
    };
    for (_, step) in bound.seen_steps() {
        if let Step::Formula { angle, .. } = step {
            let heads: Vec<usize> = angle.parameters().map(|each| lowest(&lower, each)).collect();
            let head = heads.iter().copied().min();
            angle.parameters().chain(heads).for_each(|parameter| lower[parameter] = head);
        }
    }
    lower.iter().map(|next| next.map(|next| lowest(&lower, next))).collect()
}
