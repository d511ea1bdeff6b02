//! All of a tensor train that does not depend on how finely it is truncated.

use std::sync::Arc;

use qnn_circuit::simulation::CouplingGraph;

use super::layer::{self, Layer};
use super::meter::TrainMeter;
use super::mpo::Mpo;

use super::pair::{Alphabet, Pair};
use super::reading::TrainWeights;
use super::site::{Degree, Site};
use super::start::{self, Couple, LOCAL};
use super::train::{Core, Train};
use super::truncation::Truncator;
use crate::turns::Turns;
use crate::{Error, Result};

/// The least that one place of one layer costs to truncate, in the units of a [`TrainMeter`].
const CHEAPEST_TRUNCATION: f64 = 2e4;

/// What one place of one train costs to set up.
const PLACE: f64 = 1e3;

#[derive(Debug)]
pub(super) struct LayerPlan {
    /// The wire at each place. Wires that never hold a letter are left out.
    pub(super) line: Vec<usize>,
    /// Latest first. The last is applied with the inputs, and never truncated.
    pub(super) layers: Vec<Layer>,
    /// Their sum is the observable twice over.
    pub(super) starts: Vec<Train>,
}

impl LayerPlan {
    pub(super) fn new(
        turns: &Turns,
        couples: &[Couple],
        meter: &mut TrainMeter<'_>,
    ) -> Result<Self> {
        let held = start::alphabets(couples, turns.states.len());
        let mpo = Mpo::new(turns, &held);
        let line = line(&mpo, &held, couples);
        let most_layers = meter.left() / (CHEAPEST_TRUNCATION * line.len() as f64);
        let layers = layer::layers(&mpo, &line, 2 + most_layers as usize)
            .ok_or(Error::tensor_train_budget(None))?;
        let alphabets: Vec<Alphabet> =
            (0..line.len()).map(|place| layers[0].layout(place).alphabet).collect();
        let starts = start::trains(couples, &line, &alphabets);
        meter.spend(PLACE * (starts.len() * line.len()) as f64)?;
        Ok(Self { line, layers, starts })
    }

    /// Whether there is nothing to round.
    pub(super) fn is_exact(&self) -> bool {
        self.layers.len() == 1
    }

    /// The pairs that each place can hold at the start of the circuit.
    pub(super) fn alphabets_in_front(&self) -> Vec<Alphabet> {
        let front = &self.layers[self.layers.len() - 1];
        (0..self.line.len()).map(|place| front.layout(place).alphabet_after()).collect()
    }

    /// The sites of every layer.
    pub(super) fn sites(
        &self,
        degree: Degree,
        meter: &mut TrainMeter<'_>,
    ) -> Result<Vec<Vec<Arc<Site>>>> {
        let mut bytes = 0;
        let mut build = |layer: &Layer| {
            let entries: usize = layer.layouts.iter().map(|layout| layout.most_entries()).sum();
            bytes += entries * Site::ENTRY_BYTES;
            meter.hold(bytes)?;
            meter.spend(Site::ENTRY_WORK * entries as f64)?;
            Ok(layer.sites(degree))
        };
        self.layers.iter().map(&mut build).collect()
    }

    /// Takes the observable back through the `sites` of every layer. If those count the degree, it
    /// needs a `unit`: in the typical degree, truncation treats K and K₀ alike.
    pub(super) fn weights(
        &self,
        sites: &[Vec<Arc<Site>>],
        unit: Option<f64>,
        truncator: &mut Truncator,
        meter: &mut TrainMeter<'_>,
    ) -> Result<TrainWeights> {
        let (truncated, front) = (&sites[..sites.len() - 1], &sites[sites.len() - 1]);
        let with_tally = |sites: &[Arc<Site>], units: Option<[f64; 2]>| {
            let tally = units.map(|units| Arc::new(Site::tally(units)));
            Vec::from_iter(sites.iter().cloned().chain(tally))
        };
        let mut trains = self.starts.clone();
        for train in &mut trains {
            // No path has any degree yet.
            train.cores.extend(unit.map(|_| Core::vector(vec![1.0, 0.0])));
            for sites in truncated {
                let sites = with_tally(sites, unit.map(|unit| [unit; 2]));
                *train = truncator.apply(train, &sites, meter)?;
            }
        }
        let sites = with_tally(front, unit.map(|unit| [unit, 1.0]));
        let (line, alphabets) = (self.line.clone(), self.alphabets_in_front());
        Ok(TrainWeights { trains, sites, line, alphabets })
    }
}

fn line(mpo: &Mpo, held: &[Alphabet], couples: &[Couple]) -> Vec<usize> {
    let mut used: Vec<bool> =
        held.iter().map(|held| held.iter().any(|pair| pair != Pair::IDENTITY)).collect();
    let mut graph = CouplingGraph::new(used.len());
    for gate in &mpo.gates {
        gate.legs.iter().for_each(|leg| used[leg.wire] = true);
        gate.links().for_each(|(wires, messages)| graph.join(wires, messages));
    }
    // In a sum, each term takes a bond between its wires.
    for couple in couples.iter().filter(|couple| couples.len() > 1 && couple.factors.len() <= LOCAL)
    {
        couple.factors.windows(2).for_each(|pair| graph.join([pair[0].0, pair[1].0], 2));
    }
    // The line is never empty.
    used[0] |= !used.contains(&true);
    graph.line(&(0..used.len()).filter(|&wire| used[wire]).collect::<Vec<_>>())
}
