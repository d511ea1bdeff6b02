//! The light cones of all terms.
//!
//! In a ladder each of n cones holds n gates. So where a few cones prove to be long, the others are
//! found only when somebody asks for them, and an engine that needs none keeps a cost in
//! proportion to the circuit.

use std::sync::OnceLock;

use pauli::{Observable, Product};
use rayon::prelude::*;

use crate::bind::cone::Scene;
use crate::bind::wires::Wires;
use crate::{Cone, Error};

/// The most steps in all light cones together, where each step counts once for every cone.
pub(super) const MAX_CONE_STEPS: usize = 1 << 27;

/// The cones of this many terms stand for all.
const TYPICAL: usize = 32;

/// A cone is long from this many qubits on.
const LONG: usize = 128;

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
    /// Whether some of the typical ones are long.
    pub(super) are_long: bool,
    /// If not all were found at once: a few that are spread evenly, with the indices of their terms.
    typical: Vec<(usize, Cone)>,
    /// And then one cone that holds them all.
    joint: Option<Cone>,
}

impl Cones {
    pub(super) fn new(observable: &Observable, scene: Scene<'_>) -> Result<Self, Error> {
        let (wires, terms) = (Wires::new(scene.qubits, scene.steps), observable.terms());
        let cone = |index: usize| Cone::new(&[term(observable, index)], scene, &wires);
        let count = terms.min(TYPICAL);
        let indices = (0..count).map(|place| place * terms / count);
        let typical = Vec::from_iter(indices.map(|index| (index, cone(index))));
        let are_long = typical.iter().any(|(_, cone)| cone.qubits().len() >= LONG);
        let all: Vec<Cone> = if terms <= TYPICAL {
            typical.into_iter().map(|(_, cone)| cone).collect()
        } else if are_long {
            let every = Vec::from_iter((0..terms).map(|index| term(observable, index)));
            let joint = Some(Cone::new(&every, scene, &wires));
            return Ok(Self { all: OnceLock::new(), are_long, typical, joint });
        } else {
            let mut total = 0;
            let counted = |cone: Cone| {
                total += cone.steps().len();
                check_steps(total).map(|()| cone)
            };
            (0..terms).map(cone).map(counted).collect::<Result<_, _>>()?
        };
        Ok(Self { all: all.into(), are_long, typical: Vec::new(), joint: None })
    }

    /// Checks that the cones of all `terms` can be held, if they are yet to be found.
    pub(super) fn check(&self, terms: usize) -> Result<(), Error> {
        let steps: usize = self.typical.iter().map(|(_, cone)| cone.steps().len()).sum();
        check_steps(steps / TYPICAL * terms)
    }

    /// The cone of each term, words first.
    pub(super) fn all(&self, observable: &Observable, scene: Scene<'_>) -> &[Cone] {
        // Not within `get_or_init`: a thread that waits there for the pool could be asked again.
        if let Some(all) = self.all.get() {
            return all;
        }
        let wires = Wires::new(scene.qubits, scene.steps);
        let cone = |index: usize| Cone::new(&[term(observable, index)], scene, &wires);
        let all = (0..observable.terms()).into_par_iter().map(cone).collect();
        self.all.get_or_init(|| all)
    }

    /// The cones that were found at once, with the indices of their terms.
    pub(super) fn at_hand(&self) -> impl Iterator<Item = (usize, &Cone)> {
        let all = self.all.get().filter(|_| self.joint.is_none()).into_iter().flatten().enumerate();
        all.chain(self.typical.iter().map(|(index, cone)| (*index, cone)))
    }

    /// Cones that hold every step and qubit of any term's cone.
    pub(super) fn covering(&self) -> impl Iterator<Item = &Cone> {
        self.at_hand().map(|(_, cone)| cone).chain(&self.joint)
    }
}

fn check_steps(total: usize) -> Result<(), Error> {
    Error::check_limit("gates in all light cones together", total, MAX_CONE_STEPS)
}
