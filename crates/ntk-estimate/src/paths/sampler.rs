//! Draws paths, block by block, on all threads.

use std::sync::{Mutex, MutexGuard, PoisonError};

use clifford_sim::sliced::Simd;
use rayon::prelude::*;

use super::Paths;
use super::route::Route;
use super::tally::PathTally;
use super::walker::Walker;
use crate::random::{Purpose, planes, stream};
use crate::shard::Stripe;

/// This many groups share the random planes of a block. A seed's results depend on it.
const TEAM: usize = 16;

/// The hits of up to this many stripes are counted together, while their table is in the cache.
const BATCH: usize = 16;

/// A group's hits are counted sooner if they take this many words.
const BACKLOG: usize = 1 << 13;

/// Samples the paths of all groups.
///
/// The coin of path p at its n-th turn is `A[n] ^ B[p + n]`, for random planes A and B. Any two
/// paths are then independent, which is all that means and variances need, and lanes are wholly
/// independent of one another. Fresh planes for every turn would cost more than the walk itself.
#[derive(Debug)]
pub(crate) struct Sampler {
    routes: Vec<Route>,
    seed: u64,
    simd: Simd,
}

impl Sampler {
    /// The sampler and its empty tally.
    pub(crate) fn new(paths: Paths, seed: u64, simd: Simd) -> (Self, PathTally) {
        // One sample of Algorithm 1 is worth about 16 paths with no pass. With real-valued inputs far
        // more paths are seen, and each costs a feature.
        let bits = paths.readout.has_only_signs();
        let routes = paths.programs.par_iter().map(|program| Route::new(program, bits)).collect();
        (Self { routes, seed, simd }, PathTally::new(paths.readout, if bits { 16 } else { 4 }))
    }

    pub(crate) fn sample(&self, stripes: &[Stripe], tally: &mut PathTally) {
        match tally.repeats % 8 {
            0 => self.sample_by::<8>(stripes, tally),
            _ => self.sample_by::<4>(stripes, tally),
        }
    }

    fn sample_by<const W: usize>(&self, stripes: &[Stripe], tally: &mut PathTally) {
        let repeats = tally.repeats as usize;
        let tables: Vec<_> = tally.tables.iter_mut().map(Mutex::new).collect();
        let teams = self.routes.len().div_ceil(TEAM);
        let batch = (teams * stripes.len() / (8 * rayon::current_num_threads())).clamp(1, BATCH);
        let batches: Vec<_> = stripes.chunks(batch).collect();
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
            for stripe in batches[task % batches.len()] {
                self.walk(&mut walker, team, stripe, repeats, &mut hits);
                count(&mut hits, BACKLOG);
            }
            count(&mut hits, 1);
            lock(&spare).push((walker, hits));
        });
    }

    /// Appends the hits of each member of a team in one stripe.
    fn walk<const W: usize>(
        &self,
        walker: &mut Walker<W>,
        team: usize,
        stripe: &Stripe,
        repeats: usize,
        hits: &mut [Vec<u64>],
    ) {
        let routes = &self.routes[team * TEAM..self.routes.len().min((team + 1) * TEAM)];
        let turns = routes.iter().map(|route| route.turns).max().unwrap_or(0);
        let mut random = stream(self.seed, Purpose::Paths, team, stripe.index);
        let shared = planes(&mut random, turns);
        let sliding = planes(&mut random, turns + routes.len() * repeats);
        let lanes = stripe.mask();
        for (member, (route, hits)) in routes.iter().zip(hits).enumerate() {
            self.simd.run(
                #[inline(always)]
                || {
                    for path in (member * repeats..(member + 1) * repeats).step_by(W) {
                        walker.walk(route, [&shared, &sliding[path..]], lanes, hits);
                    }
                },
            );
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
