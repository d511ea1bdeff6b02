//! Draws paths, block by block, on all threads.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use clifford_sim::sliced::Simd;
use rayon::prelude::*;

use super::compiled::Paths;
use super::route::Route;
use super::strata::Strata;
use super::table::Endings;
use super::tally::PathTally;
use super::walker::Walker;
use crate::features::feature::Readout;
use crate::random::{Coins, Purpose, stream};
use crate::sampler::{SampleBlock, Sampler, Tally, of_kind_mut};
use crate::{Problem, Result};

/// This many groups share the random planes of a block. A seed's results depend on it.
const TEAM: usize = 16;

/// The hits of up to this many blocks are counted together, while their table is in the cache.
const BATCH: usize = 16;

/// A group's hits are counted sooner if they take this many limbs.
const BACKLOG: usize = 1 << 13;

/// The paths of each group in one sample. With inputs that are bits, about 16 are worth one sample
/// of Algorithm 1. With real-valued inputs far more paths are seen, and each costs a feature.
const REPEATS_FOR_BITS: u64 = 16;
const REPEATS_FOR_REALS: u64 = 4;

/// The blocks are cut into about this many tasks for each thread, so that none waits long.
const TASKS_A_THREAD: usize = 8;

/// Samples the paths of all groups.
#[derive(Debug)]
pub(super) struct PathSampler {
    routes: Vec<Route>,
    readout: Arc<Readout>,
    strata: Arc<[Endings]>,
    mean: Vec<f64>,
    repeats: u64,
    seed: u64,
    simd: Simd,
}

impl Sampler for PathSampler {
    fn tally(&self, _: &Problem) -> Result<Box<dyn Tally>> {
        let (readout, strata) = (Arc::clone(&self.readout), Arc::clone(&self.strata));
        Ok(Box::new(PathTally::new(readout, strata, self.repeats, self.mean.clone())))
    }

    fn sample(&self, blocks: &[SampleBlock], tally: &mut dyn Tally) -> Result<()> {
        // The planes that walk side by side must divide the repeats.
        match self.repeats % 8 {
            0 => self.sample_by::<8>(blocks, of_kind_mut(tally)?),
            _ => self.sample_by::<4>(blocks, of_kind_mut(tally)?),
        }
        Ok(())
    }
}

impl PathSampler {
    pub(super) fn new(paths: &Paths, strata: Strata, seed: u64, simd: Simd) -> Self {
        let bits = paths.readout.has_only_signs();
        let groups = paths.programs.par_iter().zip(&strata.supports);
        Self {
            routes: groups
                .map(|(program, support)| Route::new(program, support.as_ref(), bits))
                .collect(),
            strata: strata.endings.into(),
            readout: Arc::clone(&paths.readout),
            mean: paths.mean.clone(),
            repeats: if bits { REPEATS_FOR_BITS } else { REPEATS_FOR_REALS },
            seed,
            simd,
        }
    }

    fn sample_by<const W: usize>(&self, blocks: &[SampleBlock], tally: &mut PathTally) {
        let repeats = self.repeats as usize;
        let tables: Vec<_> = tally.tables.iter_mut().map(Mutex::new).collect();
        let teams = self.routes.len().div_ceil(TEAM);
        let batch = (teams * blocks.len() / (TASKS_A_THREAD * rayon::current_num_threads()))
            .clamp(1, BATCH);
        let batches: Vec<_> = blocks.chunks(batch).collect();
        // Single tasks keep every thread busy to the end. They pass their scratch memory on.
        let spare = Mutex::new(Vec::new());
        (0..teams * batches.len()).into_par_iter().with_max_len(1).for_each(|task| {
            let scratch = lock(&spare).pop();
            let (mut walker, mut hits) = scratch
                .unwrap_or_else(|| (Walker::<W>::new(self.simd), [const { Vec::new() }; TEAM]));
            let team = task / batches.len();
            let count = |hits: &mut [Vec<u64>], least: usize| {
                let members = self.routes.iter().zip(&tables).skip(team * TEAM);
                for (hits, (route, table)) in hits.iter_mut().zip(members) {
                    if hits.len() >= least {
                        lock(table).record(hits, route.passes);
                        hits.clear();
                    }
                }
            };
            for block in batches[task % batches.len()] {
                self.walk(&mut walker, team, block, repeats, &mut hits);
                count(&mut hits, BACKLOG);
            }
            count(&mut hits, 1);
            lock(&spare).push((walker, hits));
        });
    }

    /// Appends the hits of each member of a team in one block.
    fn walk<const W: usize>(
        &self,
        walker: &mut Walker<W>,
        team: usize,
        block: &SampleBlock,
        repeats: usize,
        hits: &mut [Vec<u64>],
    ) {
        let routes = &self.routes[team * TEAM..self.routes.len().min((team + 1) * TEAM)];
        let rotations = routes.iter().map(|route| route.rotations).max().unwrap_or(0);
        let mut random = stream(self.seed, Purpose::Paths, team, block.index);
        let mut coins = Coins::new(&mut random, rotations, routes.len() * repeats);
        let lanes = block.mask();
        for (member, (route, hits)) in routes.iter().zip(hits).enumerate() {
            self.simd.run(
                #[inline(always)]
                || {
                    for path in (member * repeats..(member + 1) * repeats).step_by(W) {
                        walker.walk(route, (&mut coins, path), lanes, &mut random, hits);
                    }
                },
            );
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
