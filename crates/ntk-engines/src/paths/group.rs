//! Sorts the terms by the rotations that they anticommute with.
//!
//! Take two terms back through the fixed Cliffords alone. If they anticommute with the same axes,
//! their product commutes with every axis, and they move together along every path. Otherwise the
//! product of their features averages to zero.

use clifford_sim::turn_preimage;
use pauli::{Letter, PauliWord, Phase};
use qnn_circuit::bound::{CliffordStep, CliffordView};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::features::feature::{Feature, FlipSites, Member};

/// Terms that travel together, behind the first of them.
pub(super) struct Group {
    pub(super) leader: usize,
    pub(super) members: Vec<Member>,
}

/// The path of a term that stays at every rotation.
struct Straight {
    sign: Phase,
    /// The factor that noise puts on it.
    share: f64,
    word: PauliWord,
    /// The trainable steps that it anticommutes with.
    clashes: Vec<usize>,
}

/// The groups that anticommute with some rotation, and the sum of the other terms, which is the mean.
pub(super) fn groups(view: &CliffordView<'_>, flip_sites: &FlipSites) -> (Vec<Group>, Feature) {
    let terms = view.bound().observable().terms();
    let paths: Vec<_> =
        (0..terms.len()).into_par_iter().map(|term| straight(view, flip_sites, term)).collect();

    let (mut groups, mut constant) = (Vec::new(), Feature::new());
    let mut places = FxHashMap::default();
    for (term, (path, (coefficient, _))) in paths.iter().zip(terms).enumerate() {
        if path.clashes.is_empty() {
            constant.push((coefficient * path.sign.re() * path.share, path.word.clone()));
            continue;
        }
        let place = *places.entry(&path.clashes).or_insert_with(|| {
            groups.push(Group { leader: term, members: Vec::new() });
            groups.len() - 1
        });
        let leader = &paths[groups[place].leader];
        let mut shift = path.word.clone();
        let power = (leader.sign * path.sign * shift.multiply_left(&leader.word)).exponent();
        let coefficient = if power < 2 { *coefficient } else { -coefficient };
        groups[place].members.push(Member { coefficient, imaginary: power % 2 == 1, shift });
    }
    (groups, constant)
}

/// Whether a term that meets noise travels with another. Noise scales the two differently along each
/// path, which a key does not record.
pub(super) fn share_noise(view: &CliffordView<'_>, flip_sites: &FlipSites) -> bool {
    let mut is_noisy = FxHashMap::default();
    (0..view.bound().observable().terms().len()).any(|term| {
        let clashes = straight(view, flip_sites, term).clashes;
        let own = view.cone(term).any(|(_, step)| matches!(step, CliffordStep::Noise(_)));
        !clashes.is_empty() && is_noisy.insert(clashes, own).is_some_and(|other| other || own)
    })
}

fn straight(view: &CliffordView<'_>, flip_sites: &FlipSites, term: usize) -> Straight {
    let word = view.bound().observable().terms()[term].1.clone();
    let mut path = Straight { sign: Phase::ONE, share: 1.0, word, clashes: Vec::new() };
    for (index, step) in view.cone(term) {
        match step {
            CliffordStep::Fixed(clifford) => path.sign *= clifford.preimage(&mut path.word),
            CliffordStep::Data { axis, quarters } => {
                // It is a turn that all inputs share, or none, and then a flip.
                if !axis.commutes_with(&path.word) {
                    path.word.set(flip_sites[&index], Letter::Z);
                    path.sign *= turn_preimage(axis, quarters.get(0) % 2, &mut path.word);
                }
            }
            CliffordStep::Noise(noise) => path.share *= noise.scale(&path.word),
            CliffordStep::Trainable { axis, .. } => {
                path.clashes.extend((!axis.commutes_with(&path.word)).then_some(index));
            }
        }
    }
    path
}
