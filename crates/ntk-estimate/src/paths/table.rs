//! The sampled paths of one group, by key.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::expansion::Moments;
use super::feature::Key;
use super::route::MAX_PASSES;

/// A path's weight is counted in this many parts of 1.
const PARTS: u64 = 1 << MAX_PASSES;

/// Over the paths with one key: the sums of w, w², w·degree and (w·degree)², for their weights w.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Sums(u64, u64, u128, u128);

impl Sums {
    fn add(&mut self, other: Self) {
        *self = Self(
            self.0 + other.0,
            self.1 + other.1,
            self.2 + other.2,
            self.3.saturating_add(other.3),
        );
    }

    pub(super) fn moments(self, paths: f64) -> Moments {
        let (first, second) = (paths * PARTS as f64, paths * (PARTS * PARTS) as f64);
        Moments {
            share: self.0 as f64 / first,
            share_square: self.1 as f64 / second,
            degree: self.2 as f64 / first,
            degree_square: self.3 as f64 / second,
        }
    }

    /// Whether this many paths, of degrees up to `degree`, can have these sums.
    pub(super) fn is_valid(self, paths: u64, degree: u64) -> bool {
        let (weights, degree) = (u128::from(self.0), u128::from(degree));
        (1..=paths * PARTS).contains(&self.0)
            && (self.0..=self.0 * PARTS).contains(&self.1)
            && (weights..=weights * degree).contains(&self.2)
            && (self.2..=self.2.saturating_mul(degree * u128::from(PARTS))).contains(&self.3)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub(super) struct Table {
    pub(super) key_words: usize,
    /// Nearly all keys are one word, which is far quicker to look up.
    narrow: FxHashMap<u64, Sums>,
    wide: FxHashMap<Key, Sums>,
}

/// The words in a key, and the entries in the order of their keys.
#[derive(Serialize, Deserialize)]
struct Stored(usize, Vec<(Key, Sums)>);

impl From<Table> for Stored {
    fn from(table: Table) -> Self {
        Self(table.key_words, table.sorted())
    }
}

impl TryFrom<Stored> for Table {
    type Error = &'static str;

    fn try_from(Stored(key_words, entries): Stored) -> Result<Self, Self::Error> {
        if entries.iter().any(|(key, _)| key.len() != key_words)
            || !entries.is_sorted_by(|a, b| a.0 < b.0)
        {
            return Err("the keys are not distinct, in order and of one length");
        }
        let mut table = Self::new(key_words);
        entries.iter().for_each(|(key, sums)| table.count(key, *sums));
        Ok(table)
    }
}

impl Table {
    pub(super) fn new(key_words: usize) -> Self {
        Self { key_words, narrow: FxHashMap::default(), wide: FxHashMap::default() }
    }

    pub(super) fn len(&self) -> usize {
        self.narrow.len() + self.wide.len()
    }

    #[inline(always)]
    fn count(&mut self, key: &[u64], sums: Sums) {
        if let &[word] = key {
            return self.count_narrow(word, sums);
        }
        // `entry` would allocate a key for every hit.
        match self.wide.get_mut(key) {
            Some(known) => known.add(sums),
            None => _ = self.wide.insert(key.into(), sums),
        }
    }

    #[inline(always)]
    fn count_narrow(&mut self, key: u64, sums: Sums) {
        match self.narrow.get_mut(&key) {
            Some(known) => known.add(sums),
            None => _ = self.narrow.insert(key, sums),
        }
    }

    /// Counts the hits of a [walk](super::walker::Walker::walk) that began with these `passes`.
    pub(super) fn record(&mut self, hits: &[u64], passes: u32) {
        let sums = |tag: u64| {
            let weight = PARTS >> passes << (tag % 4);
            let degree = u128::from(weight * (tag / 4));
            Sums(weight, weight * weight, degree, degree * degree)
        };
        if self.key_words != 1 {
            let hits = hits.chunks_exact(1 + self.key_words);
            return hits.for_each(|hit| self.count(&hit[1..], sums(hit[0])));
        }
        for &[tag, key] in hits.as_chunks().0 {
            self.count_narrow(key, sums(tag));
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        other.iter().for_each(|(key, sums)| self.count(key, sums));
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&[u64], Sums)> {
        let narrow = self.narrow.iter().map(|(word, sums)| (std::slice::from_ref(word), *sums));
        narrow.chain(self.wide.iter().map(|(key, sums)| (&key[..], *sums)))
    }

    pub(super) fn sorted(&self) -> Vec<(Key, Sums)> {
        let mut narrow: Vec<_> = self.narrow.iter().map(|(word, sums)| (*word, sums)).collect();
        narrow.sort_unstable_by_key(|entry| entry.0);
        let mut wide: Vec<_> = self.wide.iter().map(|(key, sums)| (key.clone(), *sums)).collect();
        wide.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        narrow.into_iter().map(|(word, sums)| (Key::from_buf([word]), *sums)).chain(wide).collect()
    }
}
