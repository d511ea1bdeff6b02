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
    Thinning = 14,
    Witnesses = 15,
    Words = 16,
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

fn plane(random: &mut ChaCha8Rng) -> Lanes {
    Lanes(std::array::from_fn(|_| random.next_u64()))
}

pub(crate) fn planes(random: &mut ChaCha8Rng, count: usize) -> Vec<Lanes> {
    (0..count).map(|_| plane(random)).collect()
}

/// Planes are drawn so many ahead of those that are needed.
const PLANES_AHEAD: usize = 16;

/// The words of a generator that make one plane.
const WORDS_A_PLANE: usize = size_of::<Lanes>() / size_of::<u32>();

/// Fair coins for many planes of walks. The n-th of the p-th plane is `shared[n] ^ sliding[p + n]`.
///
/// Any two walks are then independent, which is all that means and variances need, and lanes are wholly
/// independent of one another. Fresh planes for every coin would cost more than the walks themselves.
#[derive(Debug)]
pub(crate) struct Coins {
    pub(crate) shared: Vec<Lanes>,
    pub(crate) sliding: Vec<Lanes>,
    generators: [ChaCha8Rng; 2],
}

impl Coins {
    /// Sets aside the bits of `random` for up to so many `coins` in each of so many `planes`. Only those are
    /// drawn that come to be needed.
    pub(crate) fn new(random: &mut ChaCha8Rng, coins: usize, planes: usize) -> Self {
        let generators = [coins, coins + planes].map(|count| {
            let mut own = ChaCha8Rng::from_seed(random.get_seed());
            own.set_stream(random.get_stream());
            own.set_word_pos(random.get_word_pos());
            random.set_word_pos(random.get_word_pos() + (count * WORDS_A_PLANE) as u128);
            own
        });
        Self { shared: Vec::new(), sliding: Vec::new(), generators }
    }

    /// Makes sure that so many `coins` are there for each of the first `planes`.
    #[inline(always)]
    pub(crate) fn reach(&mut self, coins: usize, planes: usize) {
        if self.shared.len() < coins || self.sliding.len() < coins + planes {
            self.draw([coins, coins + planes]);
        }
    }

    #[cold]
    fn draw(&mut self, counts: [usize; 2]) {
        let lists = [&mut self.shared, &mut self.sliding].into_iter().zip(&mut self.generators);
        for ((list, random), count) in
            lists.zip(counts).filter(|((list, _), count)| list.len() < *count)
        {
            let more = count + PLANES_AHEAD - list.len();
            list.extend(std::iter::repeat_with(|| plane(random)).take(more));
        }
    }
}
