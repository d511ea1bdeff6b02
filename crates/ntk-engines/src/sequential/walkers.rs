//! One population: paths that go back through the circuit side by side, and are resampled.
//!
//! A word with few letters is rare after a deep circuit, but it is the kind that the input state
//! can see. So after each stage the walkers are copied or dropped until each number of letters has
//! a set share of them, and their weights undo that. The estimate stays unbiased.

use clifford_sim::sliced::Simd;
use pauli::{Letter, PauliWord};
use qntk_kernel::dense::strips;
use rand::rngs::ChaCha8Rng;
use rand::{Rng, RngExt};

use super::course::Course;
use crate::turns::{Angle, Turn};

/// Walkers pass a stage this many at a time, which keeps them in the cache.
const TILE: usize = 4096;

/// What one more letter takes from a word's guiding function, once deep circuits have scrambled it.
const LETTER: f64 = 0.5;

/// This share of the walkers goes evenly to all numbers of letters, in case long words matter.
const EVEN: f64 = 0.25;

/// Where a path has ended.
pub(super) struct End {
    pub(super) group: usize,
    pub(super) word: PauliWord,
    pub(super) weight: f64,
    pub(super) degree: f64,
}

/// Which rotations split each path, for the gradient variances.
#[derive(Default)]
pub(super) struct History {
    stages: Vec<Stage>,
}

#[derive(Default)]
struct Stage {
    walkers: usize,
    splits: Vec<Split>,
    /// For each walker after the stage, the one that it is a copy of.
    parents: Vec<u32>,
}

/// A trainable rotation.
struct Split {
    parameter: usize,
    weight: f64,
    /// A 1 for each walker that it split.
    walkers: Vec<u8>,
}

impl History {
    /// For each parameter, the sum of the `values` of the ends whose paths it split, times s².
    pub(super) fn by_parameter(&self, mut values: Vec<f64>, parameters: usize) -> Vec<f64> {
        let mut sums = vec![0.0; parameters];
        for stage in self.stages.iter().rev() {
            let mut inherited = vec![0.0; stage.walkers];
            for (&parent, value) in stage.parents.iter().zip(values) {
                inherited[parent as usize] += value;
            }
            let ancestors: Vec<usize> =
                (0..inherited.len()).filter(|&walker| inherited[walker] != 0.0).collect();
            for Split { parameter, weight, walkers } in &stage.splits {
                let value = |&walker: &usize| f64::from(walkers[walker]) * inherited[walker];
                sums[*parameter] += weight * ancestors.iter().map(value).sum::<f64>();
            }
            values = inherited;
        }
        sums
    }
}

pub(super) struct Walkers<'a> {
    course: &'a Course,
    /// For each wire that can be reached, the code of each walker's letter.
    letters: Vec<Vec<u8>>,
    groups: Vec<u32>,
    degrees: Vec<f32>,
    weights: Vec<f64>,
    random: ChaCha8Rng,
    simd: Simd,
}

impl<'a> Walkers<'a> {
    /// So many walkers, shared among the groups by their sizes. There must be a group.
    pub(super) fn new(
        course: &'a Course,
        count: usize,
        mut random: ChaCha8Rng,
        simd: Simd,
    ) -> Self {
        let total: f64 = course.groups.iter().map(|group| group.size).sum();
        let even = EVEN * total / course.groups.len() as f64;
        let shares: Vec<f64> =
            course.groups.iter().map(|group| (1.0 - EVEN) * group.size + even).collect();
        let (groups, unit) = draw(&shares, count, &mut random);
        let mut letters = vec![Vec::new(); course.guide.len()];
        course.wires.iter().for_each(|&wire| letters[wire] = vec![0; groups.len()]);
        for (walker, &group) in groups.iter().enumerate() {
            for (wire, held) in course.groups[group as usize].leader.iter() {
                letters[wire][walker] = held.code();
            }
        }
        let weights = groups.iter().map(|&group| unit / shares[group as usize]).collect();
        Self { course, letters, degrees: vec![0.0; groups.len()], groups, weights, random, simd }
    }

    /// Takes the whole course. So many `ends` are drawn from the walkers that reach the front.
    pub(super) fn walk(mut self, ends: usize, mut history: Option<&mut History>) -> Vec<End> {
        let course = self.course;
        for (index, turns) in course.stages.iter().enumerate() {
            let mut stage = Stage { walkers: self.weights.len(), ..Stage::default() };
            self.pass(turns, history.is_some().then_some(&mut stage));
            let is_last = index + 1 == course.stages.len();
            let (shares, count) = if is_last {
                (self.by_guide(), ends)
            } else {
                (self.by_letters(), self.weights.len())
            };
            stage.parents = self.resample(&shares, count);
            if let Some(history) = &mut history {
                history.stages.push(stage);
            }
        }
        let (splits, walkers) = (self.pass_front(), self.weights.len());
        if let Some(history) = history {
            history.stages.push(Stage { walkers, splits, parents: (0..walkers as u32).collect() });
        }
        let end = |walker: usize| {
            let letter = |&wire: &usize| (wire, Letter::from_code(self.letters[wire][walker]));
            End {
                group: self.groups[walker] as usize,
                word: course.wires.iter().map(letter).collect(),
                weight: self.weights[walker],
                degree: self.degrees[walker].into(),
            }
        };
        (0..self.weights.len()).map(end).collect()
    }

    fn pass(&mut self, turns: &[Turn], mut record: Option<&mut Stage>) {
        let (mut clashes, mut coins) = ([0u8; TILE], [0u8; TILE]);
        for tile in strips(0..self.weights.len(), TILE) {
            let (clashes, coins) = (&mut clashes[..tile.len()], &mut coins[..tile.len()]);
            let mut tossed = 0;
            for turn in turns {
                let mut toss = None;
                if let Angle::Uniform { weight, .. } = turn.angle {
                    // A random byte holds the coins of eight rotations.
                    if tossed % 8 == 0 {
                        self.random.fill_bytes(coins);
                    }
                    toss = Some(Toss { coins, bit: 1 << (tossed % 8), weight: weight as f32 });
                    tossed += 1;
                }
                let degrees = &mut self.degrees[tile.clone()];
                let letters = &mut self.letters;
                self.simd.run(
                    #[inline(always)]
                    || rotate(&turn.axis, toss, letters, tile.start, degrees, clashes),
                );
                if let (Some(stage), Angle::Uniform { parameter, weight }) =
                    (&mut record, turn.angle)
                {
                    if tile.start == 0 {
                        let (weight, walkers) = (weight as f64, Vec::new());
                        stage.splits.push(Split { parameter, weight, walkers });
                    }
                    stage.splits[tossed - 1].walkers.extend(clashes.iter().map(|mask| mask & 1));
                }
            }
        }
    }

    /// Shares that favour words with few letters, and leave no length that occurs without walkers.
    fn by_letters(&self) -> Vec<f64> {
        let mut lengths = vec![0u32; self.weights.len()];
        self.simd.run(
            #[inline(always)]
            || {
                for letters in &self.letters {
                    for (length, &held) in lengths.iter_mut().zip(letters) {
                        *length += u32::from(held != 0);
                    }
                }
            },
        );
        let mut masses = vec![0.0; self.course.wires.len() + 1];
        for (&length, weight) in lengths.iter().zip(&self.weights) {
            masses[length as usize] += weight;
        }
        let shortest = masses.iter().position(|&mass| mass > 0.0).unwrap_or(0);
        let guide_value = |length: usize| LETTER.powi(length.saturating_sub(shortest) as i32);
        let promise: f64 =
            masses.iter().enumerate().map(|(length, mass)| mass * guide_value(length)).sum();
        let occupied = masses.iter().filter(|&&mass| mass > 0.0).count() as f64;
        let factor = |(length, &mass): (usize, &f64)| match mass > 0.0 {
            true => (1.0 - EVEN) * guide_value(length) / promise + EVEN / (occupied * mass),
            false => 0.0,
        };
        let factors: Vec<f64> = masses.iter().enumerate().map(factor).collect();
        let share = |(&length, weight): (&u32, &f64)| weight * factors[length as usize];
        lengths.iter().zip(&self.weights).map(share).collect()
    }

    /// Shares in proportion to what each walker will add to the mean of K₀(x, x).
    fn by_guide(&self) -> Vec<f64> {
        let size =
            |(weight, &group): (&f64, &u32)| weight * self.course.groups[group as usize].size;
        let mut shares: Vec<f64> = self.weights.iter().zip(&self.groups).map(size).collect();
        for (letters, guide) in self.letters.iter().zip(&self.course.guide) {
            for (share, &held) in shares.iter_mut().zip(letters) {
                *share *= guide[usize::from(held & 3)];
            }
        }
        shares
    }

    /// Replaces the walkers by `count` copies, and returns their parents.
    fn resample(&mut self, shares: &[f64], count: usize) -> Vec<u32> {
        fn copies<T: Copy>(values: &[T], parents: &[u32]) -> Vec<T> {
            parents.iter().map(|&parent| values[parent as usize]).collect()
        }
        let (parents, unit) = draw(shares, count, &mut self.random);
        for &wire in &self.course.wires {
            self.letters[wire] = copies(&self.letters[wire], &parents);
        }
        (self.groups, self.degrees) =
            (copies(&self.groups, &parents), copies(&self.degrees, &parents));
        let weight = |&parent: &u32| self.weights[parent as usize] / shares[parent as usize] * unit;
        self.weights = parents.iter().map(weight).collect();
        parents
    }

    /// Passes the rotations in front, where each way is taken in proportion to its prospect.
    fn pass_front(&mut self) -> Vec<Split> {
        let mut splits = Vec::new();
        for turn in &self.course.front {
            let ways = [0, 1, 2, 3].map(|held| turn.ways(held));
            let letters = &mut self.letters[turn.wire];
            if let Angle::Uniform { parameter, weight } = turn.angle {
                let split: Vec<u8> =
                    letters.iter().map(|&held| turn.clashes(held).into()).collect();
                for (degree, &split) in self.degrees.iter_mut().zip(&split) {
                    *degree += weight as f32 * f32::from(split);
                }
                splits.push(Split { parameter, weight: weight as f64, walkers: split });
            }
            for (held, weight) in letters.iter_mut().zip(&mut self.weights) {
                let [kept, turned] = ways[usize::from(*held)];
                if turned > 0.0 && self.random.random::<f64>() * (kept + turned) >= kept {
                    *held ^= turn.axis.code();
                }
                *weight *= (kept + turned) / turn.guide[usize::from(*held)];
            }
        }
        splits
    }
}

/// The coins of a trainable rotation: one `bit` of each byte.
#[derive(Clone, Copy)]
struct Toss<'a> {
    coins: &'a [u8],
    bit: u8,
    weight: f32,
}

/// Takes the walkers from `first` on back through a rotation. It leaves a byte of ones in
/// `clashes` for each that anticommutes with the axis.
#[inline(always)]
fn rotate(
    axis: &PauliWord,
    toss: Option<Toss<'_>>,
    letters: &mut [Vec<u8>],
    first: usize,
    degrees: &mut [f32],
    clashes: &mut [u8],
) {
    let mask = |condition: bool| 0u8.wrapping_sub(condition.into());
    clashes.fill(0);
    for (wire, axis) in axis.iter() {
        let axis = axis.code();
        for (clash, &held) in clashes.iter_mut().zip(&letters[wire][first..]) {
            *clash ^= mask((held != 0) & (held != axis));
        }
    }
    for (wire, axis) in axis.iter() {
        let (axis, walkers) = (axis.code(), letters[wire][first..].iter_mut().zip(&*clashes));
        match toss {
            None => walkers.for_each(|(held, clash)| *held ^= axis & clash),
            Some(Toss { coins, bit, .. }) => {
                for ((held, clash), coin) in walkers.zip(coins) {
                    *held ^= axis & clash & mask(coin & bit != 0);
                }
            }
        }
    }
    if let Some(Toss { weight, .. }) = toss {
        for (degree, &clash) in degrees.iter_mut().zip(&*clashes) {
            *degree += weight * f32::from(clash & 1);
        }
    }
}

/// Systematic resampling: `count` places at even steps through the `shares`, from a random start.
/// It also returns the step. If all shares are zero there are no places.
fn draw(shares: &[f64], count: usize, random: &mut ChaCha8Rng) -> (Vec<u32>, f64) {
    let step = shares.iter().sum::<f64>() / count as f64;
    let (mut places, mut reached) = (Vec::with_capacity(count), random.random::<f64>());
    for (place, share) in shares.iter().enumerate().filter(|_| step > 0.0) {
        reached += share / step;
        places.resize((reached as usize).min(count), place as u32);
    }
    (places, step)
}
