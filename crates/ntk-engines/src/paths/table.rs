//! The sampled paths of one group, by key.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::tag::{PARTS, Tag};
use crate::dense_table::Weights;
use crate::features::expansion::Moments;
use crate::features::feature::{Decoder, Key};

/// The keys in which the [inner paths](super::strata) of a group end.
pub(crate) type Endings = Vec<(Key, Weights)>;

/// Sums over the paths with one key, for their weights w in [`PARTS`].
// Checkpoints hold these fields, in this order.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct PathSums {
    /// Σ w.
    share: u64,
    /// Σ w².
    share_square: u64,
    /// Σ w·degree.
    degree: u128,
    /// Σ (w·degree)².
    degree_square: u128,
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
    fn is_valid(self, paths: u64, largest: u64) -> bool {
        let Self { share, share_square, degree, degree_square } = self;
        let (weights, largest) = (u128::from(share), u128::from(largest));
        (1..=paths * PARTS).contains(&share)
            && (share..=share * PARTS).contains(&share_square)
            && (weights..=weights * largest).contains(&degree)
            && (degree..=degree.saturating_mul(largest * u128::from(PARTS)))
                .contains(&degree_square)
    }
}

/// A [`Table`] in the order of its keys.
// Checkpoints hold these fields, in this order.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct SortedTable {
    key_limbs: usize,
    pub(super) entries: Vec<(Key, PathSums)>,
}

#[derive(Clone, Debug)]
pub(super) struct Table {
    pub(super) key_limbs: usize,
    /// Nearly all keys are one limb, which is far quicker to look up.
    short: FxHashMap<u64, PathSums>,
    long: FxHashMap<Key, PathSums>,
}

impl Table {
    pub(super) fn new(key_limbs: usize) -> Self {
        Self { key_limbs, short: FxHashMap::default(), long: FxHashMap::default() }
    }

    /// The table in a file, if a group that took so many `paths` can have given it.
    pub(super) fn restore(sorted: SortedTable, group: &Decoder, paths: u64) -> Option<Self> {
        let SortedTable { key_limbs, entries } = sorted;
        let fits = |(key, sums): &(Key, PathSums)| {
            key.len() == key_limbs && sums.is_valid(paths, group.degree)
        };
        let is_valid = key_limbs == group.key_limbs()
            && entries.is_sorted_by(|a, b| a.0 < b.0)
            && entries.iter().all(fits);
        let mut table = is_valid.then(|| Self::new(key_limbs))?;
        entries.into_iter().for_each(|(key, sums)| table.count(&key, sums));
        Some(table)
    }

    pub(super) fn len(&self) -> usize {
        self.short.len() + self.long.len()
    }

    #[inline(always)]
    pub(super) fn count(&mut self, key: &[u64], sums: PathSums) {
        if let &[limb] = key {
            return self.count_short(limb, sums);
        }
        // `entry` would allocate a key for every hit.
        match self.long.get_mut(key) {
            Some(known) => known.add(sums),
            None => _ = self.long.insert(key.into(), sums),
        }
    }

    #[inline(always)]
    fn count_short(&mut self, key: u64, sums: PathSums) {
        match self.short.get_mut(&key) {
            Some(known) => known.add(sums),
            None => _ = self.short.insert(key, sums),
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
            self.count_short(key, sums(tag));
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        other.iter().for_each(|(key, sums)| self.count(key, sums));
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&[u64], PathSums)> {
        let short = self.short.iter().map(|(limb, sums)| (std::slice::from_ref(limb), *sums));
        short.chain(self.long.iter().map(|(key, sums)| (&key[..], *sums)))
    }

    pub(super) fn sorted(&self) -> SortedTable {
        let mut entries =
            Vec::from_iter(self.iter().map(|(key, sums)| (Key::from_slice(key), sums)));
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        SortedTable { key_limbs: self.key_limbs, entries }
    }
}
