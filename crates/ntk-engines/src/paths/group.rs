//! The [groups](crate::groups) of terms as paths take them: each term as a shift from the first.

use clifford_sim::turn_preimage;
use pauli::{Letter, PauliWord, Phase};
use qnn_circuit::bound::{CliffordStep, CliffordView};
use rayon::prelude::*;

use crate::features::feature::{Feature, FlipSites, Member};
use crate::groups::TermGroups;

/// Terms that travel together, behind the first of them.
pub(super) struct PathGroup {
    pub(super) leader: usize,
    pub(super) members: Vec<Member>,
}

/// The path of a term that stays at every rotation.
struct Straight {
    sign: Phase,
    /// The factor that noise puts on it.
    share: f64,
    word: PauliWord,
}

/// The groups that anticommute with some rotation, and the sum of the other terms, which is the mean.
pub(super) fn groups(view: &CliffordView<'_>, flip_sites: &FlipSites) -> (Vec<PathGroup>, Feature) {
    let terms = view.bound().observable().terms();
    let paths: Vec<_> =
        (0..terms.len()).into_par_iter().map(|term| straight(view, flip_sites, term)).collect();

    let TermGroups { groups, constant } = TermGroups::new(view.bound(), terms);
    let member = |leader: &Straight, term: usize| {
        let mut shift = paths[term].word.clone();
        let phase = leader.sign * paths[term].sign * shift.multiply_left(&leader.word);
        Member::new(terms[term].0, phase, shift)
    };
    let group = |(_, terms): (_, Vec<usize>)| PathGroup {
        leader: terms[0],
        members: terms.iter().map(|&term| member(&paths[terms[0]], term)).collect(),
    };
    let of_mean = |term: usize| {
        let Straight { sign, share, word } = &paths[term];
        (terms[term].0 * sign.re() * share, word.clone())
    };
    (groups.into_iter().map(group).collect(), constant.into_iter().map(of_mean).collect())
}

/// Whether a term that meets noise travels with another. Noise scales the two differently along each
/// path, which a key does not record.
pub(super) fn share_noise(view: &CliffordView<'_>) -> bool {
    let is_noisy =
        |&term: &usize| view.cone(term).any(|(_, step)| matches!(step, CliffordStep::Noise(_)));
    let TermGroups { groups, .. } =
        TermGroups::new(view.bound(), view.bound().observable().terms());
    groups.iter().any(|(_, terms)| terms.len() > 1 && terms.iter().any(is_noisy))
}

fn straight(view: &CliffordView<'_>, flip_sites: &FlipSites, term: usize) -> Straight {
    let word = view.bound().observable().terms()[term].1.clone();
    let mut path = Straight { sign: Phase::ONE, share: 1.0, word };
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
            CliffordStep::Trainable { .. } => {}
        }
    }
    path
}
