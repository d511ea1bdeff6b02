//! The gradient variance of every parameter.
//!
//! It is the weight of the paths that the parameter's rotation splits. So each layer is put
//! between two trains: the observable, taken back to it, and one input's state, taken forwards.

use std::sync::Arc;

use rayon::prelude::*;

use super::convergence::FLOAT_ERROR;
use super::environment::{Environment, Heading};
use super::meter::{self, TrainMeter};
use super::pair::{Alphabet, Pair};
use super::plan::LayerPlan;
use super::reading::Inputs;
use super::site::{Degree, Site, SiteLayout};
use super::train::{Core, Scaled, Train};
use super::truncation::{Level, Truncator};
use crate::features::visible::expectation;
use crate::{Result, Variances};

/// Each input takes a pass of its own. They go on until this much work is done, and the inputs
/// that are left out then count as an error of sampling.
const WORK: f64 = 5e9;

/// That error needs a few inputs. More than a few hundred add nothing that a reader would notice.
const ROWS: std::ops::RangeInclusive<usize> = 4..=256;

/// A variance of exactly zero counts as proof, unless others are so small that it may be an
/// underflow. This is their logarithm.
const NEAR_UNDERFLOW: f64 = -200.0;

/// The variances at the level with this place in [`Level::ALL`]. An error is zero only if its value is.
pub(super) fn variances(
    plan: &LayerPlan,
    level: usize,
    interfere: bool,
    inputs: &Inputs,
    parameters: usize,
    meter: &mut TrainMeter<'_>,
) -> Result<Variances> {
    let sites = Sites::new(plan, meter)?;
    let prepare = |level: usize, meter: &mut TrainMeter<'_>| {
        Passes::new(plan, &sites, Level::ALL[level], inputs, meter)
    };
    let order = spread(inputs.rows);
    let coarse = (!plan.is_exact())
        .then(|| prepare(level - 1, meter)?.row(order[0], parameters, meter))
        .transpose()?;
    let (mut passes, began) = (prepare(level, meter)?, meter.spent);
    let mut rows = Vec::new();
    for &row in order.iter().take(*ROWS.end()) {
        if rows.len() >= *ROWS.start() && meter.spent - began > WORK {
            break;
        }
        rows.push(passes.row(row, parameters, meter)?);
    }

    let all = rows.iter().flatten().copied();
    let is_proof = plan.is_exact()
        && rows.len() == inputs.rows
        && all.clone().filter_map(Scaled::log10).all(|log| log > NEAR_UNDERFLOW);
    let largest = Scaled::largest(all);
    // Without truncation or signs, each variance is a sum of positive terms and has its own scale.
    let floor = match (plan.is_exact(), interfere) {
        (true, false) => 0.0,
        (true, true) => FLOAT_ERROR,
        (false, _) => Level::ALL[level].tolerance,
    };
    let mut variances = Variances::exact(vec![0.0; parameters]);
    (variances.exponents, variances.is_exact) = (vec![0; parameters], false);
    for &parameter in plan.layers.iter().flat_map(|layer| layer.rotations.iter().flatten()) {
        let own = Scaled::largest(rows.iter().map(|row| row[parameter]));
        let exponent =
            own.magnitude().filter(|_| floor == 0.0).or(largest.magnitude()).unwrap_or(0);
        let values: Vec<f64> = rows.iter().map(|row| row[parameter].in_units(exponent)).collect();
        let (mean, sampling) = average(&values, inputs.rows);
        let change = coarse
            .as_ref()
            .map_or(0.0, |coarse| (coarse[parameter].in_units(exponent) - values[0]).abs());
        let error = match own.magnitude() {
            None if is_proof => 0.0,
            None => floor.max(FLOAT_ERROR),
            Some(_) => {
                sampling
                    + change.max(floor * largest.in_units(exponent)).max(FLOAT_ERROR * mean.abs())
            }
        };
        (variances.values[parameter], variances.stderr[parameter]) = (mean.max(0.0), error);
        variances.exponents[parameter] = exponent;
    }
    Ok(variances)
}

/// The mean of some of so many `rows`, and its standard error.
fn average(values: &[f64], rows: usize) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let spread =
        values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0).max(1.0);
    (mean, (spread / count * (1.0 - count / rows as f64)).sqrt())
}

/// All rows, in an order whose every beginning is spread evenly.
fn spread(rows: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..rows).collect();
    order.sort_by_key(|&row| (row as u64).wrapping_mul(GOLDEN_RATIO));
    order
}

/// The fractional part of the golden ratio, in 64 bits.
const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;

/// The sites of each layer.
struct Sites {
    backwards: Vec<Vec<Arc<Site>>>,
    forwards: Vec<Vec<Arc<Site>>>,
    /// For each layout and each of its legs that splits paths, the site of just those paths.
    marked: Vec<Vec<Vec<Site>>>,
}

impl Sites {
    fn new(plan: &LayerPlan, meter: &mut TrainMeter<'_>) -> Result<Self> {
        let backwards = plan.sites(Degree::Ignored, meter)?;
        let (mut forwards, mut marked, mut bytes) = (Vec::new(), Vec::new(), 0);
        for (index, layer) in plan.layers.iter().enumerate() {
            let legs = |layout: &SiteLayout| {
                Vec::from_iter((0..layout.legs.len()).filter(|&leg| layout.legs[leg].weight > 0))
            };
            let entries: usize =
                layer.layouts.iter().map(|layout| layout.most_entries() * legs(layout).len()).sum();
            bytes += entries * Site::ENTRY_BYTES;
            meter.hold(bytes)?;
            meter.spend(Site::ENTRY_WORK * entries as f64)?;
            let of_legs =
                |layout| legs(layout).into_iter().map(|leg| layout.site(Degree::Of(leg))).collect();
            marked.push(layer.layouts.par_iter().map(of_legs).collect());
            let transposed = |(place, site): (usize, &Arc<Site>)| {
                Arc::new(site.transposed(layer.layout(place).alphabet.len()))
            };
            forwards.push(
                backwards[index].iter().enumerate().filter(|_| index > 0).map(transposed).collect(),
            );
        }
        Ok(Self { backwards, forwards, marked })
    }
}

/// The passes of all inputs at one level.
struct Passes<'a> {
    plan: &'a LayerPlan,
    sites: &'a Sites,
    inputs: &'a Inputs,
    truncator: Truncator,
    /// For each layer, the trains of the observable as they reach it.
    observable: Vec<Vec<Train>>,
}

impl<'a> Passes<'a> {
    fn new(
        plan: &'a LayerPlan,
        sites: &'a Sites,
        level: Level,
        inputs: &'a Inputs,
        meter: &mut TrainMeter<'_>,
    ) -> Result<Self> {
        let (mut truncator, mut observable) =
            (Truncator::new(level, inputs.simd), vec![plan.starts.clone()]);
        for (index, sites) in sites.backwards.iter().take(plan.layers.len() - 1).enumerate() {
            let trains = observable[index].iter().map(|train| truncator.apply(train, sites, meter));
            observable.push(trains.collect::<Result<_, _>>()?);
            meter.hold(observable.iter().flatten().map(Train::bytes).sum())?;
        }
        Ok(Self { plan, sites, inputs, truncator, observable })
    }

    /// The variances at one input.
    fn row(
        &mut self,
        row: usize,
        parameters: usize,
        meter: &mut TrainMeter<'_>,
    ) -> Result<Vec<Scaled>> {
        let core = |(&wire, alphabet): (&usize, Alphabet)| {
            let of_letter = |letter| expectation(&self.inputs.states[wire], letter, row);
            let of_pair = |pair: Pair| pair.0.map(of_letter).iter().product();
            Core::vector(alphabet.iter().map(of_pair).collect())
        };
        let places = self.plan.line.iter().zip(self.plan.alphabets_in_front());
        let mut state = Train::new(places.map(core).collect());
        let mut variances = vec![Scaled::default(); parameters];
        for layer in (0..self.plan.layers.len()).rev() {
            for observable in &self.observable[layer] {
                self.add_layer(layer, [&state, observable], &mut variances, meter)?;
            }
            if layer > 0 {
                state = self.truncator.apply(&state, &self.sites.forwards[layer], meter)?;
            }
        }
        Ok(variances)
    }

    /// Adds the variances of the rotations in one layer.
    fn add_layer(
        &self,
        index: usize,
        [state, observable]: [&Train; 2],
        variances: &mut [Scaled],
        meter: &mut TrainMeter<'_>,
    ) -> Result<()> {
        let (layer, sites, simd) =
            (&self.plan.layers[index], &self.sites.backwards[index], self.inputs.simd);
        // The environment on the right of each place, the first place last.
        let mut rights = vec![Environment::start(1, 1)];
        for place in (1..sites.len()).rev() {
            let (right, core) = (&rights[rights.len() - 1], observable.cores[place].mirrored());
            let passes = 3 + layer.rotations[place].len();
            meter.spend(passes as f64 * meter::step(right.lanes, &core, &sites[place]))?;
            let passed = right.through(&core).across(&sites[place], Heading::Left, simd);
            rights.push(passed.project(state.cores[place].mirrored().tall()));
        }
        let mut left = Environment::start(1, 1);
        for (place, right) in rights.iter().rev().enumerate() {
            let (halfway, right) =
                (left.through(&observable.cores[place]), right.open(&state.cores[place]));
            for (site, &parameter) in
                self.sites.marked[index][layer.places[place]].iter().zip(&layer.rotations[place])
            {
                let Scaled { value, exponent } =
                    halfway.across(site, Heading::Right, simd).close(&right);
                variances[parameter] +=
                    Scaled { value, exponent: exponent + state.exponent + observable.exponent };
            }
            left = halfway
                .across(&sites[place], Heading::Right, simd)
                .project(state.cores[place].tall());
        }
        Ok(())
    }
}
