//! The order in which an observable meets the wires and the joints, which decides how many words
//! it holds at once.
//!
//! A wire is *awake* from its first joint until its last, after which it is finished.

use qnn_circuit::simulation::CouplingGraph;

use super::wiring::{Leg, Wiring};

/// The values of the bond that a cut gate leaves.
const BOND_VALUES: usize = 4;

/// The greedy search gives up once it has looked at every leg this many times on average.
const MOST_LOOKS: usize = 2000;

/// More awake wires than this all count as hopeless alike.
const MOST_COUNTED: i32 = 400;

/// The wires with joints, in a line across which few gates lie.
pub(super) fn line(wiring: &Wiring) -> Vec<usize> {
    let mut graph = CouplingGraph::new(wiring.wires.len());
    for pair in wiring.joints.iter().flat_map(|joint| joint.legs.windows(2)) {
        graph.join([pair[0].wire, pair[1].wire], BOND_VALUES);
    }
    graph.line(&joined(wiring))
}

fn joined(wiring: &Wiring) -> Vec<usize> {
    wiring.used.iter().copied().filter(|&wire| !wiring.wires[wire].stretches.is_empty()).collect()
}

/// Orders of the joints that finish wires early. The first is likely to hold the fewest words.
pub(super) fn finishing(wiring: &Wiring) -> Vec<Vec<usize>> {
    let line = line(wiring);
    let along = |wires: &mut dyn Iterator<Item = &usize>| {
        let mut search = Search::new(wiring);
        wires.for_each(|&wire| search.finish(wire));
        search
    };
    let mut searches = Vec::from_iter(Search::new(wiring).greedy());
    searches.extend([along(&mut line.iter()), along(&mut line.iter().rev())]);
    searches.sort_by(|a, b| a.most_words.total_cmp(&b.most_words));
    let mut orders = Vec::from_iter(searches.into_iter().map(|search| search.order));
    orders.dedup();
    orders
}

/// What must happen before a wire can finish.
#[derive(Debug, Default)]
struct Needs {
    joints: Vec<usize>,
    /// How many wires that wakes.
    woken: usize,
}

struct Search<'a> {
    wiring: &'a Wiring,
    order: Vec<usize>,
    is_done: Vec<bool>,
    /// For each wire: its joints that are not done, and a stretch before which all are.
    joints_left: Vec<usize>,
    fronts: Vec<usize>,
    awake: Vec<usize>,
    is_awake: Vec<bool>,
    /// The sum over the joints so far of 4 to the power of the wires awake.
    most_words: f64,
    /// Within one call of `needs`: how far each wire has been followed.
    followed: Vec<Option<usize>>,
    looks: usize,
}

impl<'a> Search<'a> {
    fn new(wiring: &'a Wiring) -> Self {
        let wires = wiring.wires.len();
        Self {
            wiring,
            order: Vec::new(),
            is_done: vec![false; wiring.joints.len()],
            joints_left: wiring.joints_by_wire(),
            fronts: vec![0; wires],
            awake: Vec::new(),
            is_awake: vec![false; wires],
            most_words: 0.0,
            followed: vec![None; wires],
            looks: 0,
        }
    }

    /// Always finishes next the wire that wakes the fewest others.
    fn greedy(mut self) -> Option<Self> {
        let most_looks = MOST_LOOKS * self.joints_left.iter().sum::<usize>();
        let mut is_met = vec![false; self.fronts.len()];
        for seed in joined(self.wiring) {
            while self.joints_left[seed] > 0 || !self.awake.is_empty() {
                let wires = match &self.awake[..] {
                    [] => self.connected_with(seed, &mut is_met),
                    awake => awake.to_vec(),
                };
                let next = self.cheapest(&wires);
                self.finish(next);
                if self.looks > most_looks {
                    return None;
                }
            }
        }
        Some(self)
    }

    /// The wires that joints lead to from a `seed`, of which none has been met.
    fn connected_with(&self, seed: usize, is_met: &mut [bool]) -> Vec<usize> {
        let (mut found, mut waiting) = (Vec::new(), vec![seed]);
        while let Some(wire) = waiting.pop() {
            if !std::mem::replace(&mut is_met[wire], true) {
                found.push(wire);
                let joints = self.wiring.wires[wire].stretches.iter().flat_map(|it| &it.joints);
                let legs = joints.flat_map(|&joint| &self.wiring.joints[joint].legs);
                waiting.extend(legs.map(|leg| leg.wire));
            }
        }
        found
    }

    /// Of some wires, the one that wakes the fewest, and then needs the fewest joints. The limit
    /// doubles, so that no long cone is followed to its end while there is a short one.
    fn cheapest(&mut self, wires: &[usize]) -> usize {
        let mut limit = 0;
        loop {
            let mut best = None;
            for &wire in wires {
                if let Some(Needs { joints, woken }) = self.needs(wire, limit) {
                    let rank = (woken, joints.len(), wire);
                    (best, limit) = (Some(best.map_or(rank, |best| rank.min(best))), woken);
                }
            }
            match best {
                Some((.., wire)) => return wire,
                None => limit = 2 * limit + 1,
            }
        }
    }

    /// What a wire needs, unless that wakes more wires than the `limit`.
    fn needs(&mut self, wire: usize, limit: usize) -> Option<Needs> {
        let Wiring { wires, joints, .. } = self.wiring;
        let (mut needs, mut met) = (Needs::default(), Vec::new());
        let mut waiting = vec![(wire, wires[wire].stretches.len())];
        while let Some((wire, end)) = waiting.pop().filter(|_| needs.woken <= limit) {
            self.looks += 1;
            let start = self.followed[wire].unwrap_or_else(|| {
                met.push(wire);
                needs.woken += usize::from(!self.is_awake[wire]);
                self.fronts[wire]
            });
            self.followed[wire] = Some(start.max(end));
            let stretches = wires[wire].stretches.get(start..end).unwrap_or_default();
            for &joint in stretches.iter().flat_map(|stretch| &stretch.joints) {
                if !std::mem::replace(&mut self.is_done[joint], true) {
                    needs.joints.push(joint);
                    waiting.extend(joints[joint].legs.iter().map(|leg| (leg.wire, leg.stretch)));
                }
            }
        }
        met.iter().for_each(|&wire| self.followed[wire] = None);
        needs.joints.iter().for_each(|&joint| self.is_done[joint] = false);
        (needs.woken <= limit).then_some(needs)
    }

    /// Takes all joints that a wire needs.
    fn finish(&mut self, wire: usize) {
        let mut joints = self.needs(wire, usize::MAX).unwrap_or_default().joints;
        joints.sort_unstable();
        for &joint in &joints {
            self.is_done[joint] = true;
            for &Leg { wire, stretch, .. } in &self.wiring.joints[joint].legs {
                if !std::mem::replace(&mut self.is_awake[wire], true) {
                    self.awake.push(wire);
                }
                self.fronts[wire] = stretch;
                self.joints_left[wire] -= 1;
            }
            self.most_words += 4f64.powi(MOST_COUNTED.min(self.awake.len() as i32));
            if self.wiring.joints[joint].legs.iter().any(|leg| self.joints_left[leg.wire] == 0) {
                self.awake.retain(|&wire| self.joints_left[wire] > 0);
            }
        }
        self.order.extend(joints);
    }
}
