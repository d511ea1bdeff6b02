//! Draws paths, block by block, on all threads.

use std::sync::{Mutex, PoisonError};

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
        // One sample of Algorithm 1 is worth about 16 plain paths. With real-valued inputs far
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
        // Neighbouring tasks share their tables, which keeps those in one core's cache.
        (0..teams * stripes.len()).into_par_iter().for_each_init(
            || (Walker::<W>::new(), Vec::new()),
            |(walker, hits), task| {
                let (team, stripe) = (task / stripes.len(), &stripes[task % stripes.len()]);
                let groups = team * TEAM..self.routes.len().min((team + 1) * TEAM);
                let routes = &self.routes[groups.clone()];
                let turns = routes.iter().map(|route| route.turns).max().unwrap_or(0);
                let mut random = stream(self.seed, Purpose::Paths, team, stripe.index);
                let shared = planes(&mut random, turns);
                let sliding = planes(&mut random, turns + routes.len() * repeats);
                let lanes = stripe.mask();

                for (member, (route, table)) in routes.iter().zip(&tables[groups]).enumerate() {
                    hits.clear();
                    self.simd.run(
                        #[inline(always)]
                        || {
                            for path in (member * repeats..(member + 1) * repeats).step_by(W) {
                                walker.walk(route, [&shared, &sliding[path..]], lanes, hits);
                            }
                        },
                    );
                    table.lock().unwrap_or_else(PoisonError::into_inner).record(hits);
                }
            },
        );
    }
}
