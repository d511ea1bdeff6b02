//! The hits of an anchored problem as explicit features. Those that are the same function are merged.

use std::sync::Arc;

use indexmap::IndexMap;
use qntk_kernel::Mat;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::compiled::{Piloted, Use};
use super::walker::{Hit, Route};
use crate::features::explicit::terms::{Batching, ByBatch, Term, Terms};
use crate::features::explicit::{Basis, ExplicitKernel};
use crate::{Problem, Result, Solution};

/// The rows that are replayed side by side, and the routes that one task takes through them.
const STRIP: usize = 256;
const ROUTES_A_TASK: usize = 256;

/// The samples that are taken before their hits are merged.
const SAMPLES_AT_ONCE: u64 = 32;

/// The last rows, which are witnesses, tell functions apart.
const WITNESSES: usize = 8;

/// About the memory of a feature's route and of its key.
const BYTES_A_ROUTE: u64 = 500;

/// The values of a feature on the witnesses over the largest of them, in single precision. A feature that
/// holds a part of the mean stands alone, since its sign counts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Function([u32; WITNESSES]),
    Alone { sample: u64, hit: usize },
}

/// The hits that are multiples of one function.
struct Merged {
    route: Route,
    /// The largest value of the route's own feature on the witnesses, and its mean square on all rows.
    unit: f64,
    mean_square: f64,
    holds_mean: bool,
    /// The sums of their weights in K and in K₀, by batch. They are those of the function over its unit.
    ntk: ByBatch,
    covariance: ByBatch,
}

type Hits = IndexMap<Key, Merged, FxBuildHasher>;

fn add(sums: &mut ByBatch, batch: u8, weight: f64) {
    match sums.iter_mut().find(|(own, _)| *own == batch) {
        Some((_, sum)) => *sum += weight,
        None if weight > 0.0 => sums.push((batch, weight)),
        None => {}
    }
}

/// Enters a hit of a `sample`, which has values on so many `rows`.
fn enter(hits: &mut Hits, hit: &Hit<'_>, sample: u64, rows: usize) {
    let values = &hit.values.as_flattened()[rows - WITNESSES..rows];
    let largest = values
        .iter()
        .fold(0.0_f64, |largest, &value| if value.abs() > largest.abs() { value } else { largest });
    let (key, unit) = match hit.course.holds_mean() || largest == 0.0 {
        true => (Key::Alone { sample, hit: hits.len() }, 1.0),
        // Adding zero turns −0 into 0.
        false => (
            Key::Function(std::array::from_fn(|row| {
                ((values[row] / largest) as f32 + 0.0).to_bits()
            })),
            hit.scale * largest,
        ),
    };
    let new = || Merged {
        route: hit.route(),
        unit,
        mean_square: hit.norm,
        holds_mean: hit.course.holds_mean(),
        ntk: ByBatch::new(),
        covariance: ByBatch::new(),
    };
    let (merged, batch) = (hits.entry(key).or_insert_with(new), Batching::batch(sample));
    add(&mut merged.ntk, batch, unit * unit * hit.course.ntk_weight());
    add(&mut merged.covariance, batch, unit * unit * hit.course.product_weight());
}

/// The hits of so many `samples`, in the order in which they first came.
fn hits(problem: &Problem, Piloted { compiled, pilot }: &Piloted, samples: u64) -> Result<Hits> {
    let of_sample = |sample: u64| {
        let (mut hits, rows) = (Hits::default(), compiled.rows().count);
        let mut sink = |hit: Hit<'_>| enter(&mut hits, &hit, sample, rows);
        compiled.sample(pilot.density, problem.request.seed, Use::Routes, sample, &mut sink)?;
        Ok(hits)
    };
    let mut all = Hits::default();
    for first in (0..samples).step_by(SAMPLES_AT_ONCE as usize) {
        problem.report(first, samples)?;
        let numbers = first..samples.min(first + SAMPLES_AT_ONCE);
        let found = numbers.into_par_iter().map(of_sample).collect::<Result<Vec<Hits>>>()?;
        for (key, more) in found.into_iter().flatten() {
            let Some(known) = all.get_mut(&key) else {
                all.insert(key, more);
                continue;
            };
            more.ntk.iter().for_each(|&(batch, weight)| add(&mut known.ntk, batch, weight));
            more.covariance
                .iter()
                .for_each(|&(batch, weight)| add(&mut known.covariance, batch, weight));
        }
        Terms::check_memory(problem, all.len() as u64, BYTES_A_ROUTE)?;
    }
    Ok(all)
}

/// The kernel of so many `samples`, which was `found` on the tallied rows.
pub(super) fn kernel(
    problem: &Problem,
    piloted: Piloted,
    samples: u64,
    found: &dyn Solution,
) -> Result<Arc<dyn Solution>> {
    let samples = if piloted.pilot.is_exact { 1 } else { samples };
    let (hits, batching) = (hits(problem, &piloted, samples)?, Batching(samples));
    let shares = if piloted.pilot.is_exact { Vec::new() } else { batching.shares() };
    let mut terms = Terms { shares, ..Terms::default() };
    for (feature, merged) in hits.values().enumerate() {
        let total = |sums: &ByBatch| sums.iter().map(|(_, sum)| sum).sum::<f64>();
        let weight = |sums: &ByBatch| total(sums) / (merged.unit * merged.unit * samples as f64);
        let (list, sums) = match merged.ntk.is_empty() {
            false => (&mut terms.trained, &merged.ntk),
            true if merged.holds_mean => (&mut terms.of_mean, &merged.covariance),
            true => (&mut terms.untrained, &merged.covariance),
        };
        let (whole, sampled) = (total(sums), sums.iter().filter(|_| !piloted.pilot.is_exact));
        let noise = sampled.map(|&(batch, sum)| (batch, batching.noise(sum / whole))).collect();
        list.push(Term {
            feature,
            ntk: weight(&merged.ntk),
            covariance: weight(&merged.covariance),
            noise,
        });
    }
    terms.thin(problem, |feature| hits[feature].mean_square);

    let mut kept = Vec::from_iter(
        terms.trained.iter_mut().chain(&mut terms.untrained).chain(&mut terms.of_mean),
    );
    kept.sort_unstable_by_key(|term| term.feature);
    let routes = kept
        .into_iter()
        .enumerate()
        .map(|(place, term)| hits[std::mem::replace(&mut term.feature, place)].route.clone())
        .collect();
    drop(hits);
    let (joint, places) = problem.joint()?;
    let basis = Routes { piloted, routes, joint, places };
    let strips = basis
        .places
        .par_chunks(STRIP)
        .map(|rows| Ok(basis.piloted.compiled.replay(&basis.joint, rows)?.mean().to_vec()));
    let mean = strips.collect::<Result<Vec<_>>>()?.concat();
    Ok(Arc::new(ExplicitKernel::new(problem, Arc::new(basis), terms, mean, Some(found))?))
}

#[derive(Debug)]
struct Routes {
    piloted: Piloted,
    routes: Vec<Route>,
    joint: Problem,
    places: Arc<[usize]>,
}

impl Basis for Routes {
    fn values(&self, features: &[usize], rows: &[usize]) -> Result<Mat<f64>> {
        let mut values = Mat::zeros(rows.len(), features.len());
        values.as_mut().par_row_chunks_mut(STRIP).zip(rows.par_chunks(STRIP)).try_for_each(
            |(values, rows)| {
                let places = Vec::from_iter(rows.iter().map(|&row| self.places[row]));
                let replay = self.piloted.compiled.replay(&self.joint, &places)?;
                values
                    .par_col_chunks_mut(ROUTES_A_TASK)
                    .zip(features.par_chunks(ROUTES_A_TASK))
                    .try_for_each(|(values, features)| {
                        let mut columns = values.col_iter_mut();
                        replay.features(
                            &mut features.iter().map(|&feature| &self.routes[feature]),
                            &mut |scale, found| {
                                let column =
                                    columns.next().and_then(|column| column.try_as_col_major_mut());
                                let column = column
                                    .expect("each route has a column in one piece")
                                    .as_slice_mut();
                                column
                                    .iter_mut()
                                    .zip(found.as_flattened())
                                    .for_each(|(value, found)| *value = scale * found);
                            },
                        )
                    })
            },
        )?;
        Ok(values)
    }

    fn operations(&self) -> f64 {
        self.piloted.pilot.a_value
    }
}
