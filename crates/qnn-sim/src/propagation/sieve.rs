//! Which words a truncated tape keeps.
//!
//! While it records, it carries each word's coefficient for a few *pilots*: some of the rows, at
//! angles that are blurred around the real ones. That keeps the words whose coefficient is zero at θ
//! and whose derivative is not, and lets a tape serve for a while as θ moves.
//!
//! A word's *score* is about the square of what it adds to the result: its pilots' mean square, times
//! a [fade](Ranking::fade) for each letter. But near a product state a long word may have an expectation
//! of 1, and then all tapes would miss it alike. So the words with the largest coefficients stay in any case.

use std::array::from_fn;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::automaton::Tail;
use super::lanes::{Block, Lanes};
use super::map::Matrix;
use super::numbers::Number;
use super::plan::{MapId, Plan};
use super::settling::rms;
use crate::Error;

const PILOTS: usize = Block::WIDTH;

/// A cull leaves this share of the words that are allowed, so that it need not come at every gate.
const LEFT_BY_A_CULL: f64 = 0.8;

/// This share of those stays for the size of its coefficients, whatever its letters.
const KEPT_FOR_SIZE: f64 = 0.125;

/// After each action that needs no cull, what a new word must reach falls by this factor.
const RELAXING: f64 = 0.9;

/// How far the data of the pilots are blurred, where they stand for other rows.
const DATA_BLUR: f64 = 0.1;

/// A coefficient for each pilot. They only rank words, so single precision is enough.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pilots([f32; PILOTS]);

impl Pilots {
    pub(super) const ZERO: Self = Self([0.0; PILOTS]);
    pub(super) const ONE: Self = Self([1.0; PILOTS]);

    #[inline]
    pub(super) fn negated_if(self, condition: bool) -> Self {
        let sign = u32::from(condition) << (u32::BITS - 1);
        Self(self.0.map(|value| f32::from_bits(value.to_bits() ^ sign)))
    }

    #[inline]
    fn sum_of_squares(self) -> f32 {
        let [a, b, c, d] = from_fn(|at| self.0[at].powi(2) + self.0[at + PILOTS / 2].powi(2));
        (a + c) + (b + d)
    }

    pub(super) fn rms(self) -> f64 {
        rms(self.0.iter().map(|&value| f64::from(value).powi(2)))
    }
}

/// How the words are ranked for one use of a tape.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ranking {
    /// The rms distance of a pilot's trainable angles from the real ones, in radians.
    blur: f64,
    /// About the mean square of the expectation of one letter. It is small at random angles. But
    /// training lines the qubits up, and an optimiser would hide in long words that ranked too low.
    fade: f64,
}

impl Ranking {
    pub(super) const FOR_VALUES: Self = Self { blur: 0.02, fade: 0.3 };
    pub(super) const FOR_GRADIENTS: Self = Self { blur: 0.05, fade: 0.3 };
    pub(super) const FOR_DRAWS: Self = Self { blur: 0.05, fade: 0.22 };
    pub(super) const FOR_TRAINING: Self = Self { blur: 0.1, fade: 0.6 };
    pub(super) const AFTER_TRAINING: Self = Self { blur: 0.02, fade: 0.4 };
}

/// The row with this `number` in a sequence that takes so many at a time. Unlike a stride, the golden
/// ratio keeps step with no order of the rows, such as classes that alternate.
pub(super) fn scattered(rows: &[usize], at_a_time: usize, number: usize) -> usize {
    if rows.len() <= at_a_time {
        return rows[number % rows.len()];
    }
    let share = (number as f64 * (5f64.sqrt() - 1.0) / 2.0).fract();
    rows[(share * rows.len() as f64) as usize]
}

/// Where the pilots stand.
#[derive(Clone, Copy, Debug)]
pub(super) struct Focus<'a> {
    pub(super) theta: &'a [f64],
    /// The rows that the tape is for. There is at least one.
    pub(super) rows: &'a [usize],
    pub(super) ranking: Ranking,
    /// Other seeds give other pilots.
    pub(super) seed: u64,
}

impl Focus<'_> {
    /// The row of each pilot.
    pub(super) fn pilot_rows(&self) -> [usize; PILOTS] {
        from_fn(|pilot| scattered(self.rows, PILOTS, self.seed as usize * PILOTS + pilot))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Sieve {
    /// The value of each number for each pilot.
    table: Vec<Block>,
    /// The map at hand, and its matrix.
    map: Option<MapId>,
    matrix: Matrix<Pilots>,
    /// The factor on a score for so many letters, and for each tail.
    fades: Vec<f64>,
    tail_fades: Vec<f64>,

    /// No new word has a lower score, unless its sum of squares is above `large`.
    floor: f64,
    large: f32,
    dropped: Option<f64>,
    scores: Vec<f64>,
    sizes: Vec<f32>,
}

impl Sieve {
    pub(super) fn new(plan: &Plan, focus: Focus<'_>) -> Result<Self, Error> {
        let (Plan { bound, numbers, .. }, rows) = (plan, focus.pilot_rows());
        let shared = numbers.shared(bound, focus.theta)?;
        let mut table = Vec::from_iter(shared.into_iter().map(Block::splat));
        numbers.load_rows(bound, focus.theta, &rows, false, &mut table)?;

        let mut random = ChaCha8Rng::seed_from_u64(focus.seed);
        let mut noise = |rms: f64| rms * 3f64.sqrt() * random.random_range(-1.0..1.0);
        let data_blur = if focus.rows.len() > PILOTS { DATA_BLUR } else { 0.0 };
        let trainable = numbers.trainable.iter().map(|each| (&each.angle, focus.ranking.blur));
        let encoded = numbers.encoded.iter().map(|angle| (angle, data_blur));
        for (angle, blur) in trainable.chain(encoded) {
            let [sin, cos] = [angle.sin, angle.cos].map(|number| table[number.0]);
            let turn = Block::from_fn(|_| noise(blur));
            let length = Block::from_fn(|pilot| (turn.get(pilot).powi(2) + 1.0).sqrt().recip());
            // A constant is shared with other gates, and its entries are known in any case.
            for (number, value) in [(angle.sin, sin + turn * cos), (angle.cos, cos - turn * sin)] {
                if !numbers.is_constant(number) {
                    table[number.0] = value * length;
                }
            }
        }
        for &Number(place) in &numbers.expectations {
            table[place] = table[place] + Block::from_fn(|_| noise(data_blur));
        }

        let fade =
            |letters: u32| focus.ranking.fade.powi(letters as i32).max(f64::MIN_POSITIVE.sqrt());

        let mut tail_fades = Vec::from_iter(plan.tail_lengths.iter().map(|&length| fade(length)));
        tail_fades[Tail::NOT_BEGUN.0 as usize] = f64::INFINITY;
        Ok(Self {
            table,
            map: None,
            matrix: [[Pilots::ZERO; 4]; 4],
            fades: (0..=plan.slots as u32).map(fade).collect(),
            tail_fades,

            floor: 0.0,
            large: f32::INFINITY,
            dropped: None,
            scores: Vec::new(),
            sizes: Vec::new(),
        })
    }

    /// The sum of the scores of the words that were dropped, if any were.
    pub(super) fn dropped(&self) -> Option<f64> {
        self.dropped.map(|dropped| dropped / PILOTS as f64)
    }

    /// Lets [`mix`](Self::mix) apply this map.
    pub(super) fn choose(&mut self, map: MapId, plan: &Plan) {
        if self.map.replace(map) != Some(map) {
            let mut matrix = [[Block::ZERO; 4]; 4];
            plan.maps[map as usize].matrix(&self.table, &mut matrix, None);
            let narrow = |entry: Block| Pilots(from_fn(|pilot| entry.get(pilot) as f32));
            self.matrix = matrix.map(|row| row.map(narrow));
        }
    }

    /// The pilots of the letter that comes `out`, from those of each that goes in.
    #[inline]
    pub(super) fn mix(&self, out: usize, inputs: [&Pilots; 4]) -> Pilots {
        let mut sum = Pilots::ZERO;
        for (share, input) in self.matrix[out].iter().zip(inputs) {
            (0..PILOTS).for_each(|pilot| sum.0[pilot] += share.0[pilot] * input.0[pilot]);
        }
        sum
    }

    #[inline]
    fn score(&self, size: f32, weight: u32, tail: Tail) -> f64 {
        f64::from(size) * self.fades[weight as usize] * self.tail_fades[tail.0 as usize]
    }

    fn drop_word(&mut self, score: f64) {
        *self.dropped.get_or_insert(0.0) += score;
    }

    /// Whether a new word with so many letters is kept.
    #[inline]
    pub(super) fn admits(&mut self, pilots: Pilots, weight: u32, tail: Tail) -> bool {
        let size = pilots.sum_of_squares();
        let score = self.score(size, weight, tail);
        let is_kept = score >= self.floor || size > self.large;
        if !is_kept {
            self.drop_word(score);
        }
        is_kept
    }

    /// If there are more `words` than `most`, keeps the best. `read` gives what a score is made of.
    pub(super) fn cull<T>(
        &mut self,
        words: &mut Vec<T>,
        most: usize,
        read: impl Fn(&T) -> (Pilots, u32, Tail),
    ) {
        if words.len() <= most {
            self.floor *= RELAXING;
            self.large *= RELAXING as f32;
            return;
        }
        let (mut scores, mut sizes) =
            (std::mem::take(&mut self.scores), std::mem::take(&mut self.sizes));
        scores.clear();
        sizes.clear();
        for (pilots, weight, tail) in words.iter().map(read) {
            let size = pilots.sum_of_squares();
            scores.push(self.score(size, weight, tail));
            sizes.push(size);
        }
        let left = (LEFT_BY_A_CULL * most as f64).ceil() as usize;
        self.large = largest_but(&sizes, (KEPT_FOR_SIZE * left as f64) as usize);
        for (score, _) in scores.iter_mut().zip(&sizes).filter(|(_, size)| **size > self.large) {
            *score = score.max(f64::MAX);
        }
        // Scores are not negative, so their bits have the same order.
        let mut ranked = Vec::from_iter(scores.iter().map(|score| score.to_bits()));
        let (_, least, above) = ranked.select_nth_unstable(words.len() - left);
        let mut ties_left = 1 + above.iter().filter(|&score| score == least).count();
        self.floor = f64::from_bits(*least);
        let mut each = scores.iter();
        words.retain(|_| {
            let score = each.next().copied().unwrap_or(0.0);
            let is_tie_kept = score == self.floor && ties_left > 0;
            ties_left -= usize::from(is_tie_kept);
            let is_kept = score > self.floor || is_tie_kept;
            if !is_kept {
                self.drop_word(score);
            }
            is_kept
        });
        self.floor = self.floor.min(f64::MAX);
        (self.scores, self.sizes) = (scores, sizes);
    }
}

/// The largest of some `sizes`, but for so many `others`.
fn largest_but(sizes: &[f32], others: usize) -> f32 {
    let mut ranked = Vec::from_iter(sizes.iter().map(|size| size.to_bits()));
    f32::from_bits(*ranked.select_nth_unstable(sizes.len() - 1 - others).1)
}
