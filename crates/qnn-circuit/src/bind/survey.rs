//! Which observables of a circuit have a kernel between them.
//!
//! The blocks of K and K₀ between two terms vanish for either of two reasons.
//!
//! 1. Their light cones share no parameter, so the two are independent.
//! 2. A symmetry of the initialisation changes the sign of just one. Half a turn more in a uniform
//!    rotation is a Pauli gate. It passes later Cliffords, Pauli noise and later uniform rotations, which it may
//!    reverse. If nothing else follows, it flips the terms that anticommute with it and no others.

use std::collections::HashMap;

use pauli::{Observable, PauliWord};

use super::bound::{Bound, FEW_PROJECTORS, Front};
use super::breadth::Breadth;
use super::column::quarters;
use super::facts::whole;
use super::lower::Lowered;
use super::step::Step;
use crate::{Error, Model, Rows};

/// The light cones of all observables of a model together.
#[derive(Clone, Debug)]
pub struct Survey {
    /// The circuit at the inputs, with every term of every observable once.
    pub bound: Bound,
    /// The observables, with their short projectors written out.
    observables: Vec<Observable>,
    has_readout: bool,
    has_bias: bool,
}

/// What two terms must have in common for a kernel between them.
#[derive(PartialEq, Eq, Hash)]
enum Link {
    /// The rotations whose half turns flip them, if there are any.
    Symmetry(Vec<usize>),
    /// Or else a parameter.
    Parameter(usize),
}

impl Survey {
    /// The cones of a model at these inputs.
    ///
    /// # Errors
    /// As [`Model::bind`].
    pub fn new(model: &Model, inputs: &(impl Rows + ?Sized)) -> Result<Self, Error> {
        let (lowered, observables) = Lowered::new(model, inputs)?;
        let written_out = observables.iter().map(|each| each.written_out(FEW_PROJECTORS));
        let observables = written_out.collect::<Result<Vec<_>, _>>().map_err(Error::of_terms)?;
        // Positive coefficients cannot cancel.
        let terms = observables.iter().flat_map(Observable::all_terms);
        let all = Observable::new(terms.map(|(coefficient, term)| (coefficient.abs(), term)));
        let all = all.map_err(Error::of_terms)?;
        let bound = Bound::new(model.circuit(), all, lowered, Front::Merged)?;
        let (has_readout, has_bias) = (model.has_readout(), model.has_bias());
        Ok(Self { bound, observables, has_readout, has_bias })
    }

    /// The observables by their numbers, in groups between which K and K₀ are zero for certain.
    /// `is_uniform` says of a parameter whether it is drawn uniformly from a full turn.
    pub fn groups(&self, is_uniform: impl Fn(usize) -> bool) -> Vec<Vec<usize>> {
        let (bound, count) = (&self.bound, self.observables.len());
        if count == 1 || bound.check_cones().is_err() || !bound.projectors().is_empty() {
            return vec![(0..count).collect()];
        }
        let tail = tail(bound, is_uniform);
        let words = bound.observable().terms().iter().map(|(_, word)| word);
        let places: HashMap<&PauliWord, usize> = words.zip(0..).collect();

        // Each observable's group, which is named by its first member.
        let mut leaders: Vec<usize> = (0..count).collect();
        let mut holders = HashMap::new();
        for (output, observable) in self.observables.iter().enumerate() {
            let terms = observable.words().terms().iter().map(|(_, word)| places[word]);
            for link in terms.flat_map(|term| links(bound, &tail, term)) {
                let [a, b] = [*holders.entry(link).or_insert(output), output].map(|at| leaders[at]);
                if a != b {
                    let joining = leaders.iter_mut().filter(|leader| **leader == a.max(b));
                    joining.for_each(|leader| *leader = a.min(b));
                }
            }
        }
        let mut groups = vec![Vec::new(); count];
        leaders.iter().enumerate().for_each(|(output, &leader)| groups[leader].push(output));
        groups.retain(|group| !group.is_empty());
        groups
    }

    /// The breadth of the whole circuit, with a range that holds that of each observable.
    ///
    /// Unless a readout mixes them, each output rests only on the light cones of its own terms,
    /// so the cones count as that much larger.
    pub fn breadth(&self) -> Breadth {
        let whole = Breadth { has_bias: self.has_bias, ..Breadth::of(&self.bound) };
        let count = self.observables.len() as f64;
        if self.has_readout {
            return Breadth { centre: 0.0, reach: f64::INFINITY, readout: Some(count), ..whole };
        }
        let (mut low, mut high, mut terms) = (f64::INFINITY, f64::NEG_INFINITY, 0.0);
        for observable in &self.observables {
            let centre = observable.words().identity_coefficient();
            let reach = observable.one_norm() - centre.abs();
            (low, high) = (low.min(centre - reach), high.max(centre + reach));
            terms += observable.terms() as f64 / count;
        }
        let dilution = self.bound.measured().terms() as f64 / terms;
        Breadth {
            centre: low.midpoint(high),
            reach: (high - low) / 2.0,
            cone: (whole.cone * dilution).min(whole.parameters.max(whole.cone)),
            ..whole
        }
    }
}

/// For each step, whether a Pauli gate in front of it can be taken to the end of the circuit.
fn tail(bound: &Bound, is_uniform: impl Fn(usize) -> bool) -> Vec<bool> {
    let seen = || bound.seen_steps();
    let mut uses = vec![0; bound.parameters()];
    seen().flat_map(|(_, step)| step.parameters()).for_each(|parameter| uses[parameter] += 1);
    let is_flip = |&angle: &f64| quarters(angle).is_some_and(|turns| turns % 2 == 0);

    let (mut tail, mut blocked) = (vec![false; bound.steps().len()], vec![false; bound.qubits()]);
    for (index, step) in seen().rev() {
        let lets_pass = match step {
            Step::Clifford(_) => true,
            Step::Rotation { angle, .. } => angle.values().iter().all(is_flip),
            Step::Trainable { parameter, scale, .. } => {
                uses[*parameter] == 1 && is_uniform(*parameter) && whole(scale).is_some()
            }
            Step::Noise(noise) => noise.as_pauli().is_some(),
            Step::Formula { .. } => false,
        };
        tail[index] = lets_pass && step.qubits().all(|qubit| !blocked[qubit]);
        step.qubits().for_each(|qubit| blocked[qubit] |= !tail[index]);
    }
    tail
}

fn links(bound: &Bound, tail: &[bool], term: usize) -> Vec<Link> {
    let (cone, mut word) = (&bound.cones()[term], bound.observable().terms()[term].1.clone());
    let mut flips = Vec::new();
    for index in cone.steps().filter(|&index| tail[index]) {
        match &bound.steps()[index] {
            Step::Clifford(clifford) => _ = clifford.preimage(&mut word),
            Step::Trainable { axis, .. } if !axis.commutes_with(&word) => flips.push(index),
            _ => {}
        }
    }
    match flips.is_empty() {
        true => cone.parameters().iter().copied().map(Link::Parameter).collect(),
        false => vec![Link::Symmetry(flips)],
    }
}
