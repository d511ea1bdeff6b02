//! From the weights of all words to the kernel between two inputs.

use std::sync::Arc;

use clifford_sim::sliced::Simd;
use pauli::Letter;
use qnn_circuit::bound::Column;
use qntk_kernel::Mat;
use qntk_kernel::faer::linalg::triangular_solve::solve_upper_triangular_in_place;
use qntk_kernel::faer::{MatMut, Par, Side};
use rayon::prelude::*;

use super::environment::{Environment, Heading};
use super::meter::{self, TrainMeter};
use super::pair::Alphabet;
use super::site::Site;
use super::train::{Scaled, Train};
use super::truncation::Truncator;
use crate::Result;
use crate::features::visible::expectation;

/// An environment holds about this many values, so that it stays in the cache.
const ENVIRONMENT_VALUES: usize = 1 << 13;

/// It has at least a few SIMD words of lanes, and few enough to share the work among threads.
const LANES: std::ops::RangeInclusive<usize> = 64..=256;

/// Added to the mean squares of the letters, which are singular where the inputs are alike.
const RIDGE: f64 = 1e-10;

/// Two rows.
pub(super) type Rows = [usize; 2];

/// The product states of all rows.
#[derive(Clone, Debug)]
pub(super) struct Inputs {
    pub(super) states: Vec<[Column; 3]>,
    pub(super) rows: usize,
    pub(super) simd: Simd,
}

/// What the weights give for two rows.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reading {
    /// E[f f′].
    pub(super) moment: Scaled,
    /// K, or zero if the degree was not counted.
    pub(super) ntk: Scaled,
}

/// The weight of every pair of words at the start of the circuit: the sum of some trains, with
/// one layer of sites still to be applied. It does not depend on the inputs.
#[derive(Clone, Debug)]
pub(super) struct TrainWeights {
    pub(super) trains: Vec<Train>,
    /// One for each place, and perhaps the tally of the degree.
    pub(super) sites: Vec<Arc<Site>>,
    pub(super) line: Vec<usize>,
    pub(super) alphabets: Vec<Alphabet>,
}

impl TrainWeights {
    /// The work of reading so many pairs of rows.
    pub(super) fn cost(&self, pairs: usize) -> f64 {
        let lanes = self.lanes().min(pairs).max(1);
        let steps = self.trains.iter().flat_map(|train| train.cores.iter().zip(&self.sites));
        steps.map(|(core, site)| meter::step(lanes, core, site)).sum::<f64>()
            * pairs.div_ceil(lanes) as f64
    }

    pub(super) fn widest_bond(&self) -> usize {
        let blocks = self.sites.iter().map(|site| site.blocks[1]).max().unwrap_or(1);
        blocks * self.trains.iter().map(Train::widest_bond).max().unwrap_or(1)
    }

    fn lanes(&self) -> usize {
        (ENVIRONMENT_VALUES / self.widest_bond())
            .next_power_of_two()
            .clamp(*LANES.start(), *LANES.end())
    }

    pub(super) fn read(&self, inputs: &Inputs, pairs: &[Rows]) -> Vec<Reading> {
        self.read_trains(&self.trains, inputs, pairs)
    }

    /// The readings of some of its trains.
    pub(super) fn read_trains(
        &self,
        trains: &[Train],
        inputs: &Inputs,
        pairs: &[Rows],
    ) -> Vec<Reading> {
        pairs
            .par_chunks(self.lanes())
            .flat_map_iter(|pairs| self.read_lanes(trains, inputs, pairs))
            .collect()
    }

    fn read_lanes(&self, trains: &[Train], inputs: &Inputs, pairs: &[Rows]) -> Vec<Reading> {
        let mut readings = vec![Reading::default(); pairs.len()];
        for train in trains {
            let mut environment = Environment::start(pairs.len(), self.sites[0].blocks[0]);
            for (place, (core, site)) in train.cores.iter().zip(&self.sites).enumerate() {
                environment = environment.through(core).across(site, Heading::Right, inputs.simd);
                if place < self.line.len() {
                    let weights = self.expectations(inputs, place, pairs);
                    environment = environment.weigh(pairs.len(), &weights, inputs.simd);
                }
            }
            let end = |lane: usize| {
                let end = environment.end(lane);
                Scaled { exponent: end.exponent + train.exponent, ..end }
            };
            for (lane, reading) in readings.iter_mut().enumerate() {
                reading.moment += end(lane);
                reading.ntk += end(pairs.len() + lane);
            }
        }
        readings
    }

    /// For each letter of a place and each pair of rows, the product of the two expectations.
    fn expectations(&self, inputs: &Inputs, place: usize, pairs: &[Rows]) -> Vec<f64> {
        let state = &inputs.states[self.line[place]];
        let mut products = Vec::with_capacity(self.alphabets[place].len() * pairs.len());
        for pair in self.alphabets[place].iter() {
            let side = |side: usize, rows: &Rows| expectation(state, pair.0[side], rows[side]);
            products.extend(pairs.iter().map(|rows| side(0, rows) * side(1, rows)));
        }
        products
    }

    /// Narrower weights that give nearly the same readings on these inputs.
    ///
    /// Most of a bond tells words apart that the inputs do not. So this truncates in a basis of the
    /// letters in which the norm of a train is the mean square of its readings, if each wire took
    /// its two rows at random.
    pub(super) fn narrowed(
        &self,
        inputs: &Inputs,
        truncator: &mut Truncator,
        meter: &mut TrainMeter<'_>,
    ) -> Result<Self> {
        let roots = (0..self.line.len())
            .map(|place| self.root(inputs, place))
            .collect::<Result<Vec<_>, _>>()?;
        let entries: usize = self.sites.iter().map(|site| site.entries.len() * site.slices).sum();
        meter.hold(entries * Site::ENTRY_BYTES)?;
        let mut sites = self.sites.clone();
        for (site, root) in sites.iter_mut().zip(&roots) {
            *site = Arc::new(site.in_basis(root.as_ref()));
        }
        let mut trains = Vec::new();
        for train in &self.trains {
            let mut train = truncator.apply(train, &sites, meter)?;
            for (core, root) in train.cores.iter_mut().zip(&roots) {
                for values in core.values.chunks_exact_mut(core.bonds[0] * core.slices) {
                    let by_letter =
                        MatMut::from_row_major_slice_mut(values, core.slices, core.bonds[0]);
                    solve_upper_triangular_in_place(root.transpose(), by_letter, Par::Seq);
                }
            }
            trains.push(train);
        }
        let sites = self.sites.iter().map(|site| Arc::new(Site::identity(site.slices))).collect();
        Ok(Self { trains, sites, line: self.line.clone(), alphabets: self.alphabets.clone() })
    }

    /// The Cholesky factor of the mean products of a place's expectations, over all pairs of rows.
    fn root(&self, inputs: &Inputs, place: usize) -> Result<Mat<f64>> {
        let state = &inputs.states[self.line[place]];
        let single = Letter::ALL.map(|a| {
            Letter::ALL.map(|b| {
                let product = |row| expectation(state, a, row) * expectation(state, b, row);
                (0..inputs.rows).map(product).sum::<f64>() / inputs.rows as f64
            })
        });
        let letters: Vec<_> =
            self.alphabets[place].iter().map(|pair| pair.0.map(|letter| letter as usize)).collect();
        let mean = |i: usize, j: usize| {
            (0..2).map(|side| single[letters[i][side]][letters[j][side]]).product::<f64>()
        };
        let entry = |i, j| if i == j { mean(i, i) + RIDGE } else { mean(i, j) };
        // It has at most 16 rows, which faer factorises on one thread.
        let factors = Mat::from_fn(letters.len(), letters.len(), entry).llt(Side::Lower);
        Ok(factors.map_err(|_| qntk_kernel::Error::NoConvergence)?.L().to_owned())
    }
}
