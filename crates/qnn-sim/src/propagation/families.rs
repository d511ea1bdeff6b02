//! The words that one map mixes, gathered by all that it leaves alone.

use std::hash::{BuildHasher, Hash, Hasher};

use hashbrown::HashTable;
use pauli::packed::Word;
use rustc_hash::FxBuildHasher;

use super::automaton::Tail;
use super::writer::Members;

/// Letters on the slots, and those that are still to come.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Key<W> {
    pub(super) word: W,
    pub(super) tail: Tail,
}

impl<W: Word> Hash for Key<W> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.word.limbs().iter().for_each(|&limb| state.write_u64(limb));
        state.write_u32(self.tail.0);
    }
}

/// Up to four words that one map mixes.
#[derive(Debug)]
pub(super) struct Family<W> {
    pub(super) key: Key<W>,
    pub(super) members: Members,
}

/// The families of one map, in the order in which they were met.
pub(super) struct Families<W> {
    list: Vec<Family<W>>,
    /// It holds no keys, so that it stays in the cache.
    places: HashTable<u32>,
}

impl<W: Word> Families<W> {
    pub(super) fn new() -> Self {
        Self { list: Vec::new(), places: HashTable::new() }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Family<W>> {
        self.list.iter()
    }

    #[inline(always)]
    pub(super) fn contains(&self, key: &Key<W>) -> bool {
        let is_it = |&place: &u32| self.list[place as usize].key == *key;
        self.places.find(FxBuildHasher.hash_one(key), is_it).is_some()
    }

    /// The members that a key has so far.
    #[inline(always)]
    pub(super) fn members(&mut self, key: Key<W>) -> &mut Members {
        let (hash, Self { list, places }) = (FxBuildHasher.hash_one(&key), self);
        let known = places.find(hash, |&place| list[place as usize].key == key);
        let place = known.map_or(list.len(), |&place| place as usize);
        if place == list.len() {
            list.push(Family { key, members: Members::NONE });
            let hash_of = |&place: &u32| FxBuildHasher.hash_one(&list[place as usize].key);
            places.insert_unique(hash, place as u32, hash_of);
        }
        &mut list[place].members
    }

    pub(super) fn clear(&mut self) {
        self.list.clear();
        self.places.clear();
    }
}
