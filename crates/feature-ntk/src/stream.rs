//! Random streams. One seed serves every purpose, and their draws stay independent.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Purpose {
    Weights = 1,
    /// A quantum kernel is sampled with the same seed, from keys of this form with small numbers.
    Donors = 0x82,
    Teacher = 3,
    Inputs = 4,
    Frames = 5,
}

impl Purpose {
    /// The stream of one neuron, row or image.
    pub(crate) fn stream(self, seed: u64, index: usize) -> ChaCha8Rng {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        key[8] = self as u8;
        let mut stream = ChaCha8Rng::from_seed(key);
        stream.set_stream(index as u64);
        stream
    }
}
