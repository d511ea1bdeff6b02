//! Sorts the terms by the rotations that they anticommute with.
//!
//! Take two terms back through the fixed Cliffords alone. If they anticommute with the same axes,
//! their product commutes with every axis, and they turn together along every path. Otherwise the
//! product of their features averages to zero.

use clifford_sim::turn_preimage;
use pauli::{Letter, PauliWord, Phase};
use qnn_circuit::Bound;
use qnn_circuit::internal::{Step, quarters};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::feature::{Feature, Member};

/// Terms that travel together, behind the first of them.
pub(super) struct Group {
    pub(super) leader: usize,
    pub(super) members: Vec<Member>,
}

/// The path of a term on which no rotation turns.
struct Straight {
    sign: Phase,
    word: PauliWord,
    /// The trainable steps that it anticommutes with.
    clashes: Vec<usize>,
}

/// The groups that some rotation turns, and the sum of the other terms, which is the mean.
pub(super) fn groups(bound: &Bound, flip_sites: &FxHashMap<usize, usize>) -> (Vec<Group>, Feature) {
    let terms = bound.observable().terms();
    let paths: Vec<_> =
        (0..terms.len()).into_par_iter().map(|term| straight(bound, flip_sites, term)).collect();

    let (mut groups, mut constant) = (Vec::new(), Feature::new());
    let mut places = FxHashMap::default();
    for (term, (path, (coefficient, _))) in paths.iter().zip(terms).enumerate() {
        if path.clashes.is_empty() {
            constant.push((coefficient * path.sign.re(), path.word.clone()));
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

fn straight(bound: &Bound, flip_sites: &FxHashMap<usize, usize>, term: usize) -> Straight {
    let word = bound.observable().terms()[term].1.clone();
    let mut path = Straight { sign: Phase::ONE, word, clashes: Vec::new() };
    for index in bound.cones()[term].steps() {
        match &bound.steps()[index] {
            Step::Clifford(clifford) => path.sign *= clifford.preimage(&mut path.word),
            Step::Rotation { axis, angle } if !axis.commutes_with(&path.word) => {
                path.word.set(flip_sites[&index], Letter::Z);
                let odd = quarters(angle.get(0)).unwrap_or(0) % 2;
                path.sign *= turn_preimage(axis, odd, &mut path.word);
            }
            Step::Trainable { axis, .. } if !axis.commutes_with(&path.word) => {
                path.clashes.push(index)
            }
            _ => {}
        }
    }
    path
}
