//! Cuts the MPO into layers, between which the train is truncated.
//!
//! Cliffords only permute the words, and leave nothing small to drop. It is the trainable
//! rotations that make the train narrow again. So a layer ends after them wherever it can.

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::mpo::{Gate, Mpo};
use super::pair::Alphabet;
use super::site::{Degree, PlacedLeg, Site, SiteLayout, Strides};
use crate::turns::Angle;

/// A circuit with at most this many blocks at every cut and entries in every site is one layer,
/// and is never truncated. That takes ladders to depth 5, and brickwork to depth 7.
const EXACT_BLOCKS: f64 = 1024.0;
const EXACT_ENTRIES: usize = 1 << 16;

/// Rounds share a layer up to this many blocks. Past it, two truncations are cheaper than one.
const CHEAP_BLOCKS: f64 = 4.0;

/// A round with more blocks than this is cut up, as its environments would not fit in memory.
const MOST_BLOCKS: f64 = 4096.0;

/// A layer as a layout for each place in the line.
#[derive(Debug)]
pub(super) struct Layer {
    /// The different layouts, and which of them each place has.
    pub(super) layouts: Vec<SiteLayout>,
    pub(super) places: Vec<usize>,
    /// For each place, the parameters of the legs that split paths.
    pub(super) rotations: Vec<Vec<usize>>,
}

impl Layer {
    pub(super) fn layout(&self, place: usize) -> &SiteLayout {
        &self.layouts[self.places[place]]
    }

    /// The site of each place.
    pub(super) fn sites(&self, degree: Degree) -> Vec<Arc<Site>> {
        let sites: Vec<_> =
            self.layouts.par_iter().map(|layout| Arc::new(layout.site(degree))).collect();
        self.places.iter().map(|&layout| Arc::clone(&sites[layout])).collect()
    }
}

/// The layers of an MPO on a `line` of wires, latest first. There is at least one. With
/// `most_layers` or more there are none.
pub(super) fn layers(mpo: &Mpo, line: &[usize], most_layers: usize) -> Option<Vec<Layer>> {
    let mut places = vec![usize::MAX; mpo.alphabets.len()];
    line.iter().enumerate().for_each(|(place, &wire)| places[wire] = place);
    let mut alphabets: Vec<Alphabet> =
        line.iter().map(|&wire| mpo.alphabets[wire].or_identity()).collect();
    if Widths::new(line.len(), &places).add(&mpo.gates, EXACT_BLOCKS) {
        let whole = build(&Vec::from_iter(&mpo.gates), &places, &mut alphabets.clone());
        if whole.layouts.iter().all(|layout| layout.most_entries() <= EXACT_ENTRIES) {
            return Some(vec![whole]);
        }
    }
    let layer = |gates: Vec<&Gate>| build(&gates, &places, &mut alphabets);
    Some(partition(mpo, &places, line.len(), most_layers)?.into_iter().map(layer).collect())
}

/// The cuts between two wires. Cut c lies to the right of place c.
fn cuts(wires: [usize; 2], places: &[usize]) -> Range<usize> {
    let [a, b] = wires.map(|wire| places[wire]);
    a.min(b)..a.max(b)
}

/// The number of blocks at each cut.
#[derive(Clone)]
struct Widths<'a> {
    blocks: Vec<f64>,
    widest: f64,
    places: &'a [usize],
}

impl<'a> Widths<'a> {
    fn new(length: usize, places: &'a [usize]) -> Self {
        Self { blocks: vec![1.0; length], widest: 1.0, places }
    }

    /// Adds gates until a cut has more than `most` blocks, and says whether all of them fit.
    fn add<'g>(&mut self, gates: impl IntoIterator<Item = &'g Gate>, most: f64) -> bool {
        gates.into_iter().flat_map(Gate::links).all(|(wires, size)| {
            for blocks in &mut self.blocks[cuts(wires, self.places)] {
                *blocks *= size as f64;
                self.widest = self.widest.max(*blocks);
            }
            self.widest <= most
        })
    }
}

fn partition<'a>(
    mpo: &'a Mpo,
    places: &[usize],
    length: usize,
    most_layers: usize,
) -> Option<Vec<Vec<&'a Gate>>> {
    let empty = || Widths::new(length, places);
    let (mut layers, mut open, mut widths) = (Vec::new(), Vec::new(), empty());
    // A short line has narrow bonds wherever its rounds are cut.
    let most_in_a_round = MOST_BLOCKS.min((length as f64 / 2.0).exp2());
    for round in rounds(mpo) {
        let most = widths.widest.max(CHEAP_BLOCKS);
        if widths.add(round.iter().copied(), most) {
            open.extend(round);
            continue;
        }
        layers.extend((!open.is_empty()).then(|| std::mem::take(&mut open)));
        widths = empty();
        for gate in round {
            if !widths.add([gate], most_in_a_round) {
                layers.extend((!open.is_empty()).then(|| std::mem::take(&mut open)));
                widths = empty();
                (layers.len() < most_layers && widths.add([gate], MOST_BLOCKS)).then_some(())?;
            }
            open.push(gate);
        }
    }
    layers.push(open);
    (layers.len() < most_layers).then_some(layers)
}

/// Sorts the gates into rounds: gates with links, and then the trainable rotations behind them.
fn rounds(mpo: &Mpo) -> Vec<Vec<&Gate>> {
    #[derive(Clone, Copy, Default)]
    struct Reached {
        round: usize,
        rotated: bool,
    }
    let mut wires = vec![Reached::default(); mpo.alphabets.len()];
    let mut rounds: Vec<Vec<&Gate>> = Vec::new();
    for gate in &mpo.gates {
        let linked = gate.links().next().is_some();
        let earliest = |wire: Reached| wire.round + usize::from(linked && wire.rotated);
        let round = gate.legs.iter().map(|leg| earliest(wires[leg.wire])).max().unwrap_or(0);
        for leg in &gate.legs {
            let stays_rotated = wires[leg.wire].rotated && wires[leg.wire].round == round;
            let rotated = stays_rotated || matches!(gate.angle, Some(Angle::Uniform { .. }));
            wires[leg.wire] = Reached { round, rotated };
        }
        rounds.resize(rounds.len().max(round + 1), Vec::new());
        rounds[round].push(gate);
    }
    rounds
}

/// The layer of these gates. It takes the `alphabets` of the line through it.
fn build(gates: &[&Gate], places: &[usize], alphabets: &mut [Alphabet]) -> Layer {
    let blank =
        |&alphabet| SiteLayout { alphabet, blocks: [1, 1], legs: Vec::new(), passing: Vec::new() };
    let mut layouts: Vec<SiteLayout> = alphabets.iter().map(blank).collect();
    let mut rotations = vec![Vec::new(); alphabets.len()];
    for gate in gates {
        let mut received: Strides = [0, 0];
        for (index, leg) in gate.legs.iter().enumerate() {
            let place = places[leg.wire];
            let [sent, next_received] = match gate.legs.get(index + 1) {
                Some(next) if leg.link > 1 => {
                    lay_link(&mut layouts, [place, places[next.wire]], leg.link)
                }
                _ => [[0, 0]; 2],
            };
            let mut weight = 0;
            if let Some(Angle::Uniform { parameter, weight: square }) = gate.angle
                && leg.moves.iter().any(|step| step.splits)
            {
                rotations[place].push(parameter);
                weight = square;
            }
            let (moves, strides) = (leg.moves.clone(), [received, sent]);
            layouts[place].legs.push(PlacedLeg { moves, strides, weight });
            received = next_received;
        }
    }
    for (alphabet, layout) in alphabets.iter_mut().zip(&layouts) {
        *alphabet = layout.alphabet_after();
    }

    let mut different = IndexSet::with_hasher(FxBuildHasher);
    let places = layouts.into_iter().map(|layout| different.insert_full(layout).0).collect();
    Layer { layouts: different.into_iter().collect(), places, rotations }
}

/// Gives a link a digit in the blocks between its two `ends`, and returns its strides at those.
fn lay_link(layouts: &mut [SiteLayout], ends: [usize; 2], size: usize) -> [Strides; 2] {
    let (first, last) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
    let digit = |layout: &mut SiteLayout, side: usize| {
        let stride = layout.blocks[side] as u32;
        layout.blocks[side] *= size;
        stride
    };
    for layout in &mut layouts[first + 1..last] {
        let strides = [digit(layout, 0), digit(layout, 1)];
        layout.passing.push((size as u32, strides));
    }
    let (left, right) = ([0, digit(&mut layouts[first], 1)], [digit(&mut layouts[last], 0), 0]);
    if ends[0] == first { [left, right] } else { [right, left] }
}
