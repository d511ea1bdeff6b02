//! The sampled paths of one group, by key.

use rustc_hash::FxHashMap;

use super::tag::{PARTS, Tag};
use crate::features::expansion::Moments;
use crate::features::feature::Key;

/// Sums over the paths with one key, for their weights w in [`PARTS`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PathSums {
    /// Σ w.
    pub(super) share: u64,
    /// Σ w².
    pub(super) share_square: u64,
    /// Σ w·degree.
    pub(super) degree: u128,
    /// Σ (w·degree)².
    pub(super) degree_square: u128,
}

impl PathSums {
    /// The sums of one path that began with so many `passes`.
    #[inline(always)]
    fn of_path(tag: Tag, passes: u32) -> Self {
        let share = tag.weight(passes);
        let degree = u128::from(share * tag.degree());
        Self { share, share_square: share * share, degree, degree_square: degree * degree }
    }

    fn add(&mut self, other: Self) {
        self.share += other.share;
        self.share_square += other.share_square;
        self.degree += other.degree;
        self.degree_square = self.degree_square.saturating_add(other.degree_square);
    }

    pub(super) fn moments(self, paths: f64) -> Moments {
        let (first, second) = (paths * PARTS as f64, paths * (PARTS * PARTS) as f64);
        Moments {
            share: self.share as f64 / first,
            share_square: self.share_square as f64 / second,
            degree: self.degree as f64 / first,
            degree_square: self.degree_square as f64 / second,
        }
    }

    /// Whether this many paths, of degrees up to `largest`, can have these sums.
    pub(super) fn is_valid(self, paths: u64, largest: u64) -> bool {
        let Self { share, share_square, degree, degree_square } = self;
        let (weights, largest) = (u128::from(share), u128::from(largest));
        (1..=paths * PARTS).contains(&share)
            && (share..=share * PARTS).contains(&share_square)
            && (weights..=weights * largest).contains(&degree)
            && (degree..=degree.saturating_mul(largest * u128::from(PARTS)))
                .contains(&degree_square)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Table {
    pub(super) key_limbs: usize,
    /// Nearly all keys are one limb, which is far quicker to look up.
    strata: FxHashMap<u64, PathSums>,
    wide: FxHashMap<Key, PathSums>,
}

impl Table {
    pub(super) fn new(key_limbs: usize) -> Self {
        Self { key_limbs, strata: FxHashMap::default(), wide: FxHashMap::default() }
    }

    pub(super) fn len(&self) -> usize {
        self.strata.len() + self.wide.len()
    }

    #[inline(always)]
    pub(super) fn count(&mut self, key: &[u64], sums: PathSums) {
        if let &[limb] = key {
            return self.count_inner(limb, sums);
        }
        // `entry` would allocate a key for every hit.
        match self.wide.get_mut(key) {
            Some(known) => known.add(sums),
            None => _ = self.wide.insert(key.into(), sums),
        }
    }

    #[inline(always)]
    fn count_inner(&mut self, key: u64, sums: PathSums) {
        match self.strata.get_mut(&key) {
            Some(known) => known.add(sums),
            None => _ = self.strata.insert(key, sums),
        }
    }

    /// Counts the hits of a [walk](super::walker::Walker::walk) that began with these `passes`.
    pub(super) fn record(&mut self, hits: &[u64], passes: u32) {
        let sums = |tag: u64| PathSums::of_path(Tag(tag), passes);
        if self.key_limbs != 1 {
            let hits = hits.chunks_exact(1 + self.key_limbs);
            return hits.for_each(|hit| self.count(&hit[1..], sums(hit[0])));
        }
        for &[tag, key] in hits.as_chunks().0 {
            self.count_inner(key, sums(tag));
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        other.iter().for_each(|(key, sums)| self.count(key, sums));
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&[u64], PathSums)> {
        let strata = self.strata.iter().map(|(limb, sums)| (std::slice::from_ref(limb), *sums));
        strata.chain(self.wide.iter().map(|(key, sums)| (&key[..], *sums)))
    }

    pub(super) fn sorted(&self) -> Vec<(Key, PathSums)> {
        let mut strata: Vec<_> = self.strata.iter().map(|(limb, sums)| (*limb, sums)).collect();
        strata.sort_unstable_by_key(|entry| entry.0);
        let mut wide: Vec<_> = self.wide.iter().map(|(key, sums)| (key.clone(), *sums)).collect();
        wide.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        strata.into_iter().map(|(limb, sums)| (Key::from_buf([limb]), *sums)).chain(wide).collect()
    }
}
