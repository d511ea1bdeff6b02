//! What the gates of one layer do to one core of the train, as a sparse tensor.
//!
//! The messages of all links across a cut are the digits of one number, the *block*.

use qntk_kernel::MatRef;

use super::mpo::Move;
use super::pair::{Alphabet, Pair};

/// An entry of a [`Site`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    /// The blocks on the left and on the right.
    pub(super) blocks: [u32; 2],
    /// The slices of the core that is read, and of the one that is written.
    pub(super) from: u8,
    pub(super) to: u8,
    pub(super) value: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Site {
    /// The number of blocks on the left and on the right.
    pub(super) blocks: [usize; 2],
    /// The number of slices that it writes.
    pub(super) slices: usize,
    pub(super) entries: Vec<Entry>,
}

impl Site {
    pub(super) const ENTRY_BYTES: usize = size_of::<Entry>();

    /// What an entry costs to make, in nanoseconds.
    pub(super) const ENTRY_WORK: f64 = 30.0;

    /// The site that changes nothing.
    pub(super) fn identity(slices: usize) -> Self {
        let entry = |slice| Entry { blocks: [0, 0], from: slice, to: slice, value: 1.0 };
        Self { blocks: [1, 1], slices, entries: (0..slices as u8).map(entry).collect() }
    }

    /// The site past the last wire, whose two slices are the weights in E[f f′] and in K. The
    /// degree that the layer adds turns the first into the second. It reads and writes the second
    /// slice in these `units` of degree.
    pub(super) fn tally([read, written]: [f64; 2]) -> Self {
        let entry = |marked, from, to, value| Entry { blocks: [marked, 0], from, to, value };
        let entries = vec![
            entry(0, 0, 0, 1.0),
            entry(0, 1, 1, read / written),
            entry(1, 0, 1, 1.0 / written),
        ];
        Self { blocks: [2, 1], slices: 2, entries }
    }

    /// The site whose slices are the combinations of these that the columns of `basis` give.
    pub(super) fn in_basis(&self, basis: MatRef<'_, f64>) -> Self {
        let spread = self.entries.iter().flat_map(|entry| {
            let shares = basis.row(entry.to.into()).iter().zip(0..);
            shares.map(move |(share, to)| Entry { to, value: share * entry.value, ..*entry })
        });
        Self { entries: spread.filter(|entry| entry.value != 0.0).collect(), ..*self }
    }

    /// The site that goes the other way in time, and writes so many slices.
    pub(super) fn transposed(&self, slices: usize) -> Self {
        let entries =
            self.entries.iter().map(|entry| Entry { from: entry.to, to: entry.from, ..*entry });
        Self { blocks: self.blocks, slices, entries: entries.collect() }
    }
}

/// What a site does about the degree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Degree {
    Ignored,
    /// One more digit of the block says whether a rotation further left has been marked, and the
    /// site may mark one of its own if not. So each path counts once for each of its rotations.
    Counted,
    /// Only the paths that this leg of the layout splits count, with its weight.
    Of(usize),
}

/// What one more message adds to the blocks on the left and on the right.
pub(super) type Strides = [u32; 2];

/// A leg within a layer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct PlacedLeg {
    pub(super) moves: Vec<Move>,
    /// Those of the link before it and of the link after it.
    pub(super) strides: [Strides; 2],
    /// The s² of a trainable rotation.
    pub(super) weight: u64,
}

/// All that a site is made from. The wires of a regular circuit share a few layouts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct SiteLayout {
    pub(super) alphabet: Alphabet,
    pub(super) blocks: [usize; 2],
    /// Latest first.
    pub(super) legs: Vec<PlacedLeg>,
    /// The sizes and strides of the links that pass over the wire.
    pub(super) passing: Vec<(u32, Strides)>,
}

/// The sum of the ways through the legs so far that have the same ends.
#[derive(Clone, Copy)]
struct Way {
    blocks: [u32; 2],
    from: Pair,
    to: Pair,
    weight: f64,
    /// The weight times the degree.
    marked: f64,
}

impl SiteLayout {
    /// The pairs that the wire can hold after the layer.
    pub(super) fn alphabet_after(&self) -> Alphabet {
        let through = |alphabet: Alphabet, leg: &PlacedLeg| {
            let moves = leg.moves.iter().filter(|step| alphabet.contains(step.from));
            moves.map(|step| step.to).collect()
        };
        self.legs.iter().fold(self.alphabet, through).or_identity()
    }

    /// About how many entries its site has at most.
    pub(super) fn most_entries(&self) -> usize {
        let passing: usize = self.passing.iter().map(|link| link.0 as usize).product();
        let by_ends = self.blocks[0] * self.blocks[1] / passing
            * self.alphabet.len()
            * self.alphabet_after().len();
        let branching = |leg: &PlacedLeg| {
            leg.moves.len() as f64
                / leg.moves.iter().map(|step| step.from).collect::<Alphabet>().or_identity().len()
                    as f64
        };
        let by_ways = (passing * self.alphabet.len()) as f64
            * self.legs.iter().map(branching).product::<f64>();
        by_ends.min(by_ways as usize)
    }

    pub(super) fn site(&self, degree: Degree) -> Site {
        let after = self.alphabet_after();
        let mut entries = Vec::new();
        let digit = if degree == Degree::Counted { 2 } else { 1 };
        let ways = self.ways(degree);
        for offsets in self.passing_offsets() {
            for way in &ways {
                let (from, to) = (self.alphabet.place(way.from) as u8, after.place(way.to) as u8);
                let mut push = |marks: [u32; 2], value: f64| {
                    let blocks =
                        [0, 1].map(|side| digit * (way.blocks[side] + offsets[side]) + marks[side]);
                    entries.extend((value != 0.0).then_some(Entry { blocks, from, to, value }));
                };
                match degree {
                    Degree::Ignored => push([0, 0], way.weight),
                    Degree::Of(_) => push([0, 0], way.marked),
                    Degree::Counted => {
                        push([0, 0], way.weight);
                        push([0, 1], way.marked);
                        push([1, 1], way.weight);
                    }
                }
            }
        }
        Site {
            blocks: self.blocks.map(|blocks| digit as usize * blocks),
            slices: after.len(),
            entries,
        }
    }

    fn ways(&self, degree: Degree) -> Vec<Way> {
        let start = |pair| Way { blocks: [0, 0], from: pair, to: pair, weight: 1.0, marked: 0.0 };
        let mut ways: Vec<Way> = self.alphabet.iter().map(start).collect();
        for (place, leg) in self.legs.iter().enumerate() {
            let counts = degree == Degree::Counted || degree == Degree::Of(place);
            let extend = |way: &Way, step: &Move| {
                let factor = if step.negative { -1.0 } else { 1.0 }
                    * if step.splits { 0.5 } else { 1.0 }
                    * step.share.get();
                let added = if step.splits && counts { leg.weight as f64 } else { 0.0 };
                let shift = |side: usize, link: usize| {
                    leg.strides[link][side] * u32::from(step.messages[link])
                };
                Way {
                    blocks: [0, 1].map(|side| way.blocks[side] + shift(side, 0) + shift(side, 1)),
                    from: way.from,
                    to: step.to,
                    weight: factor * way.weight,
                    marked: factor * (way.marked + added * way.weight),
                }
            };
            let onwards = ways.iter().flat_map(|way| {
                let moves = leg.moves.iter().filter(|step| step.from == way.to);
                moves.map(move |step| extend(way, step))
            });
            ways = onwards.collect();
            let ends = |way: &Way| (way.blocks[1], way.to, way.blocks[0], way.from);
            ways.sort_by_key(ends);
            ways.dedup_by(|way, kept| {
                let same = ends(way) == ends(kept);
                if same {
                    kept.weight += way.weight;
                    kept.marked += way.marked;
                }
                same
            });
        }
        ways
    }

    /// What the passing links add to the two blocks, for each of their messages.
    fn passing_offsets(&self) -> Vec<[u32; 2]> {
        self.passing.iter().fold(vec![[0, 0]], |offsets, &(size, strides)| {
            let shifted = |message: u32| {
                offsets
                    .iter()
                    .map(move |offset| [0, 1].map(|side| offset[side] + message * strides[side]))
            };
            (0..size).flat_map(shifted).collect()
        })
    }
}
