//! Puts the wires in a line with few links across each cut.
//!
//! The best line is NP-hard to find. This compares the given order with lines that grow from one
//! end of the graph, which suit rings, ladders, strips of a grid and trees under any numbering.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};

/// Neighbours exchange places for at most this many passes. Later ones seldom gain anything.
const PASSES: usize = 16;

/// For each wire, the bits that it exchanges with each neighbour.
#[derive(Debug)]
pub struct CouplingGraph(Vec<BTreeMap<usize, i64>>);

/// Which wire a growing line takes among those that are equally good.
#[derive(Clone, Copy)]
enum Tie {
    /// The one that has waited longest, which sweeps a strip row by row.
    Oldest,
    /// The one that was met last, which finishes a branch of a tree before it begins another.
    Newest,
    /// The same, but of several the one with the smallest branch, so that few wait for long.
    Smallest,
}

impl CouplingGraph {
    /// So many wires, with no links.
    pub fn new(wires: usize) -> Self {
        Self(vec![BTreeMap::new(); wires])
    }

    /// Joins two wires by a link with so many messages.
    pub fn join(&mut self, [a, b]: [usize; 2], messages: usize) {
        let bits = i64::from(messages.next_power_of_two().ilog2());
        *self.0[a].entry(b).or_default() += bits;
        *self.0[b].entry(a).or_default() += bits;
    }

    /// A line of the `wires`, which include all that have links.
    pub fn line(&self, wires: &[usize]) -> Vec<usize> {
        let mut best = wires.to_vec();
        for tie in [Tie::Oldest, Tie::Newest, Tie::Smallest] {
            let mut line = self.grow(wires, tie);
            self.polish(&mut line);
            if self.width(&line) < self.width(&best) {
                best = line;
            }
        }
        best
    }

    /// The bits across the widest cut, and across all cuts together.
    fn width(&self, line: &[usize]) -> (i64, i64) {
        let places = self.places(line);
        let cuts = line.iter().scan(0, |cut, &wire| {
            *cut += self.pull(wire, &places);
            Some(*cut)
        });
        cuts.fold((0, 0), |(widest, total), cut| (widest.max(cut), total + cut))
    }

    fn places(&self, line: &[usize]) -> Vec<usize> {
        let mut places = vec![0; self.0.len()];
        line.iter().enumerate().for_each(|(place, &wire)| places[wire] = place);
        places
    }

    /// The bits from a wire to the right, less those to the left.
    fn pull(&self, wire: usize, places: &[usize]) -> i64 {
        let signed = |(&other, &bits): (&usize, &i64)| {
            if places[other] > places[wire] { bits } else { -bits }
        };
        self.0[wire].iter().map(signed).sum()
    }

    /// Appends, again and again, the neighbour that widens the cut least.
    fn grow(&self, wires: &[usize], tie: Tie) -> Vec<usize> {
        let mut widening: Vec<i64> = self.0.iter().map(|links| links.values().sum()).collect();
        let (mut line, mut placed) = (Vec::new(), vec![false; self.0.len()]);
        let mut searched = vec![false; self.0.len()];
        let mut branches = vec![0; self.0.len()];
        for &seed in wires {
            if placed[seed] {
                continue;
            }
            let end = self.furthest(self.furthest(seed, &mut searched), &mut searched);
            self.count_branches(end, &mut branches);
            let mut waiting = BinaryHeap::from([Reverse((0, 0, end))]);
            while let Some(Reverse((.., wire))) = waiting.pop() {
                if std::mem::replace(&mut placed[wire], true) {
                    continue;
                }
                line.push(wire);
                for (&other, &bits) in self.0[wire].iter().filter(|link| !placed[*link.0]) {
                    widening[other] -= 2 * bits;
                    let rank = match tie {
                        Tie::Oldest => (widening[other], line.len() as i64),
                        Tie::Newest => (-(line.len() as i64), widening[other]),
                        Tie::Smallest => (-(line.len() as i64), branches[other]),
                    };
                    waiting.push(Reverse((rank.0, rank.1, other)));
                }
            }
        }
        line
    }

    /// For each wire that `root` reaches, counts the wires that a search from there reaches through
    /// it. Their counts must be zero before.
    fn count_branches(&self, root: usize, branches: &mut [i64]) {
        // Each wire in the order met, with the one that it was met from.
        let (mut met, mut next) = (vec![(root, root)], 0);
        branches[root] = 1;
        while let Some(&(wire, _)) = met.get(next) {
            for &other in self.0[wire].keys() {
                if branches[other] == 0 {
                    branches[other] = 1;
                    met.push((other, wire));
                }
            }
            next += 1;
        }
        met[1..].iter().rev().for_each(|&(wire, from)| branches[from] += branches[wire]);
    }

    /// A wire as far from `start` as any. `searched` is all false before and after.
    fn furthest(&self, start: usize, searched: &mut [bool]) -> usize {
        let (mut queue, mut met) = (VecDeque::from([start]), Vec::new());
        searched[start] = true;
        while let Some(wire) = queue.pop_front() {
            met.push(wire);
            let others = self.0[wire].keys().copied();
            queue.extend(others.filter(|&other| !std::mem::replace(&mut searched[other], true)));
        }
        met.iter().for_each(|&wire| searched[wire] = false);
        met[met.len() - 1]
    }

    /// Exchanges neighbours in the line wherever that narrows the cut between them.
    fn polish(&self, line: &mut [usize]) {
        let mut places = self.places(line);
        for _ in 0..PASSES {
            let mut changed = false;
            for place in 1..line.len() {
                let (left, right) = (line[place - 1], line[place]);
                let between = self.0[left].get(&right).copied().unwrap_or(0);
                if self.pull(right, &places) + 2 * between < self.pull(left, &places) {
                    line.swap(place - 1, place);
                    places.swap(left, right);
                    changed = true;
                }
            }
            if !changed {
                break;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The widest cut, in links, of the line found for a graph under a scrambled numbering.
    fn widest(wires: usize, links: impl IntoIterator<Item = [usize; 2]>) -> i64 {
        let mut graph = CouplingGraph::new(wires);
        links.into_iter().for_each(|link| graph.join(link.map(|wire| (37 * wire + 11) % wires), 2));
        let mut line = graph.line(&(0..wires).collect::<Vec<_>>());
        let widest = graph.width(&line).0;
        line.sort_unstable();
        assert!(line.into_iter().eq(0..wires));
        widest
    }

    #[test]
    fn finds_narrow_lines_under_any_numbering() {
        let strip = |across: usize| {
            let along = (across..120).map(move |wire| [wire - across, wire]);
            along.chain((0..120).filter(move |wire| wire % across > 0).map(|wire| [wire - 1, wire]))
        };
        assert_eq!(widest(120, strip(1)), 1);
        assert_eq!(widest(120, strip(2)), 3);
        assert_eq!(widest(120, strip(4)), 5);
        assert_eq!(widest(120, (0..120).map(|wire| [wire, (wire + 1) % 120])), 2);
        assert!(widest(127, (1..127).map(|wire| [(wire - 1) / 2, wire])) <= 6);
        assert!(widest(128, (1..128).map(|wire| [wire & (wire - 1), wire])) <= 7);
    }
}
