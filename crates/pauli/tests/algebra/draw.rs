//! Random operators, and the round trips that each kind must survive.

use std::fmt::Debug;

use pauli::{PauliString, PauliWord};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Lengths on both sides of the 64-bit words.
pub(crate) const LENGTHS: [usize; 11] = [0, 1, 2, 63, 64, 65, 127, 128, 129, 500, 1000];

pub(crate) fn seeded(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

pub(crate) fn letters(rng: &mut ChaCha8Rng, qubits: usize) -> String {
    (0..qubits).map(|_| ['I', 'X', 'Y', 'Z'][rng.random_range(0..4)]).collect()
}

pub(crate) fn string(rng: &mut ChaCha8Rng, qubits: usize) -> PauliString {
    let [z, x] = [(); 2].map(|()| (0..qubits).map(|_| rng.random::<bool>()).collect());
    PauliString::from_parts(rng.random(), rng.random(), &z, &x).unwrap()
}

pub(crate) fn word(rng: &mut ChaCha8Rng, qubits: usize) -> PauliWord {
    string(rng, qubits).word()
}

pub(crate) fn assert_serde_keeps<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: &T) {
    let json = serde_json::to_string(value).unwrap();
    assert_eq!(&serde_json::from_str::<T>(&json).unwrap(), value);
    let bytes = postcard::to_stdvec(value).unwrap();
    assert_eq!(&postcard::from_bytes::<T>(&bytes).unwrap(), value);
}
