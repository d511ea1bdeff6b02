//! The light cones of all terms.
//!
//! In a ladder each of n cones holds n gates. So where a few cones prove to be long, the others are
//! found only when somebody asks for them, and an engine that needs none keeps a cost in
//! proportion to the circuit.

use std::sync::OnceLock;

use pauli::{Observable, Product};
use rayon::prelude::*;

use crate::bind::step::Step;
use crate::bind::wires::Wires;
use crate::{Cone, Error};

/// The most steps in all light cones together, where each step counts once for every cone.
pub(super) const MAX_CONE_STEPS: usize = 1 << 27;

/// The cones of this many terms stand for all.
const TYPICAL: usize = 32;

/// A cone is long from this many qubits on.
const LONG: usize = 128;

/// What cones are found in.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub(super) steps: &'a [Step],
    pub(super) qubits: usize,
    /// The qubits that start entangled.
    pub(super) register: &'a [usize],
}

impl Scene<'_> {
    /// The cone of each term, words first.
    fn all(self, observable: &Observable) -> Vec<Cone> {
        let wires = Wires::new(self.qubits, self.steps);
        (0..observable.terms())
            .into_par_iter()
            .map(|index| self.cone(&[term(observable, index)], &wires))
            .collect()
    }

    fn cone(self, terms: &[Product], wires: &Wires) -> Cone {
        let mut cone = Cone::new(terms, self.steps, wires);
        cone.widen_to(self.register);
        cone
    }
}

/// A term by its index, with the words ahead of the products.
pub(super) fn term(observable: &Observable, index: usize) -> Product {
    let words = observable.words().terms();
    match words.get(index) {
        Some((_, word)) => word.into(),
        None => observable.products()[index - words.len()].1.clone(),
    }
}

#[derive(Clone, Debug)]
pub(super) struct Cones {
    all: OnceLock<Vec<Cone>>,
    /// If some cones are long: a few that are spread evenly, with the indices of their terms.
    typical: Vec<(usize, Cone)>,
    /// If not all were found at once: one cone that holds them all.
    joint: Option<Cone>,
    terms: usize,
}

impl Cones {
    pub(super) fn new(observable: &Observable, scene: Scene<'_>) -> Result<Self, Error> {
        let (wires, terms) = (Wires::new(scene.qubits, scene.steps), observable.terms());
        let cone = |index: usize| scene.cone(&[term(observable, index)], &wires);
        let count = terms.min(TYPICAL);
        let mut typical: Vec<_> = (0..count)
            .map(|place| place * terms / count)
            .map(|index| (index, cone(index)))
            .collect();
        if terms <= TYPICAL {
            let all =
                OnceLock::from(typical.iter().map(|(_, cone)| cone.clone()).collect::<Vec<_>>());
            typical.retain(|(_, cone)| cone.qubits().len() >= LONG);
            return Ok(Self { all, typical, joint: None, terms });
        }
        if typical.iter().any(|(_, cone)| cone.qubits().len() >= LONG) {
            let every: Vec<_> = (0..terms).map(|index| term(observable, index)).collect();
            return Ok(Self {
                all: OnceLock::new(),
                typical,
                joint: Some(scene.cone(&every, &wires)),
                terms,
            });
        }
        let mut total = 0;
        let counted = |index| {
            let cone = cone(index);
            total += cone.steps().len();
            check_steps(total).map(|()| cone)
        };
        let all = OnceLock::from((0..terms).map(counted).collect::<Result<Vec<_>, _>>()?);
        Ok(Self { all, typical: Vec::new(), joint: None, terms })
    }

    pub(super) fn are_long(&self) -> bool {
        !self.typical.is_empty()
    }

    /// Checks that all cones can be held.
    pub(super) fn check(&self) -> Result<(), Error> {
        let steps: usize = self.typical.iter().map(|(_, cone)| cone.steps().len()).sum();
        check_steps(if self.joint.is_some() { steps / TYPICAL * self.terms } else { 0 })
    }

    pub(super) fn all(&self, observable: &Observable, scene: Scene<'_>) -> &[Cone] {
        // Not within `get_or_init`: a thread that waits there for the pool could be asked again.
        if let Some(all) = self.all.get() {
            return all;
        }
        let all = scene.all(observable);
        self.all.get_or_init(|| all)
    }

    /// The cones that were found at once, with the indices of their terms.
    pub(super) fn at_hand(&self) -> impl Iterator<Item = (usize, &Cone)> {
        let all = self.all.get().filter(|_| self.joint.is_none()).into_iter().flatten().enumerate();
        all.chain(
            self.typical
                .iter()
                .filter(|_| self.joint.is_some())
                .map(|(index, cone)| (*index, cone)),
        )
    }

    /// Cones that hold every step and qubit of any term's cone.
    pub(super) fn covering(&self) -> impl Iterator<Item = &Cone> {
        self.at_hand().map(|(_, cone)| cone).chain(&self.joint)
    }
}

fn check_steps(total: usize) -> Result<(), Error> {
    Error::check_limit("gates in all light cones together", total, MAX_CONE_STEPS)
}
