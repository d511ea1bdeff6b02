//! Every random bit comes from the seed and the place where it is used, never from a thread.

use clifford_sim::sliced::Lanes;
use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};

/// What the bits are for. The numbers are part of what a seed means.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the names are the purposes")]
#[non_exhaustive]
pub enum Purpose {
    Points = 1,
    Paths = 2,
    Deviations = 3,
    Probes = 10,
    Sketches = 11,
    Populations = 12,
    PopulationVariances = 13,
    Walks = 8,
}

/// The generator for one `block` of samples. Each seed, purpose and `part` has its own key.
pub fn stream(seed: u64, purpose: Purpose, part: usize, block: u64) -> ChaCha8Rng {
    let mut key = [0; 32];
    for (bytes, word) in key.chunks_mut(8).zip([seed, purpose as u64, part as u64]) {
        bytes.copy_from_slice(&word.to_le_bytes());
    }
    let mut random = ChaCha8Rng::from_seed(key);
    random.set_stream(block);
    random
}

pub(crate) fn planes(random: &mut ChaCha8Rng, count: usize) -> Vec<Lanes> {
    (0..count).map(|_| Lanes(std::array::from_fn(|_| random.next_u64()))).collect()
}
