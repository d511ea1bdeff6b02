//! All of a chain that does not depend on how finely it is rounded.

use std::sync::Arc;

use super::layer::{self, Layer};
use super::meter::Meter;
use super::order::Graph;
use super::pair::{Alphabet, Pair};
use super::reading::Weights;
use super::rounding::Rounder;
use super::site::{Degree, Site};
use super::start::{self, Couple, LOCAL};
use super::train::{Core, Train};
use super::web::Web;
use crate::Error;
use crate::turns::Turns;

/// The least that one place of one layer costs to round, in the units of a [`Meter`].
const CHEAPEST_ROUNDING: f64 = 2e4;

/// What one place of one train costs to set up.
const PLACE: f64 = 1e3;

#[derive(Debug)]
pub(super) struct Plan {
    /// The wire at each place. Wires that never hold a letter are left out.
    pub(super) line: Vec<usize>,
    /// Latest first. The last is applied with the inputs, and never rounded.
    pub(super) layers: Vec<Layer>,
    /// Their sum is the observable twice over.
    pub(super) starts: Vec<Train>,
}

impl Plan {
    pub(super) fn new(
        turns: &Turns,
        couples: &[Couple],
        meter: &mut Meter<'_>,
    ) -> Result<Self, Error> {
        let held = start::alphabets(couples, turns.states.len());
        let web = Web::new(turns, &held);
        let line = line(&web, &held, couples);
        let most_layers = meter.left() / (CHEAPEST_ROUNDING * line.len() as f64);
        let layers = layer::layers(&web, &line, 2 + most_layers as usize)
            .ok_or(Error::ChainBudget { bytes: None })?;
        let alphabets: Vec<Alphabet> =
            (0..line.len()).map(|place| layers[0].recipe(place).alphabet).collect();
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
        (0..self.line.len()).map(|place| front.recipe(place).alphabet_after()).collect()
    }

    /// The sites of every layer.
    pub(super) fn sites(
        &self,
        degree: Degree,
        meter: &mut Meter<'_>,
    ) -> Result<Vec<Vec<Arc<Site>>>, Error> {
        let mut bytes = 0;
        let mut build = |layer: &Layer| {
            let entries: usize = layer.recipes.iter().map(|recipe| recipe.most_entries()).sum();
            bytes += entries * Site::ENTRY_BYTES;
            meter.hold(bytes)?;
            meter.spend(Site::ENTRY_WORK * entries as f64)?;
            Ok(layer.sites(degree))
        };
        self.layers.iter().map(&mut build).collect()
    }

    /// Takes the observable back through the `sites` of every layer. If those count the degree, it
    /// needs a `unit`: in the typical degree, rounding treats K and K₀ alike.
    pub(super) fn weights(
        &self,
        sites: &[Vec<Arc<Site>>],
        unit: Option<f64>,
        rounder: &mut Rounder,
        meter: &mut Meter<'_>,
    ) -> Result<Weights, Error> {
        let (rounded, front) = (&sites[..sites.len() - 1], &sites[sites.len() - 1]);
        let with_tally = |sites: &[Arc<Site>], units: Option<[f64; 2]>| {
            sites
                .iter()
                .cloned()
                .chain(units.map(|units| Arc::new(Site::tally(units))))
                .collect::<Vec<_>>()
        };
        let mut trains = self.starts.clone();
        for train in &mut trains {
            // No path has any degree yet.
            train.cores.extend(unit.map(|_| Core::vector(vec![1.0, 0.0])));
            for sites in rounded {
                *train =
                    rounder.apply(train, &with_tally(sites, unit.map(|unit| [unit; 2])), meter)?;
            }
        }
        let sites = with_tally(front, unit.map(|unit| [unit, 1.0]));
        Ok(Weights { trains, sites, line: self.line.clone(), alphabets: self.alphabets_in_front() })
    }
}

fn line(web: &Web, held: &[Alphabet], couples: &[Couple]) -> Vec<usize> {
    let mut used: Vec<bool> =
        held.iter().map(|held| held.iter().any(|pair| pair != Pair::IDENTITY)).collect();
    let mut graph = Graph::new(used.len());
    for gate in &web.gates {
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
