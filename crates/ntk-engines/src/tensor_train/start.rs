//! The observable twice over, O ⊗ O, as the trains that the circuit starts from.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use pauli::{Factor, Letter, Product};

use super::pair::{Alphabet, Pair};
use super::train::{Core, Train, exponent_of};

/// At most this many couples of a train reach across any cut. The others get further trains,
/// whose cost adds up where that of a wider bond would be cubed.
const CHANNELS: usize = 16;

/// Couples share a train only if their coefficients differ by less than this many binary digits,
/// and if both or neither are local. Otherwise truncation could drop one that matters later.
const BAND: i64 = 6;

/// A couple on at most this many wires is local.
pub(super) const LOCAL: usize = 8;

/// A term of the observable for each of the two inputs.
#[derive(Clone, Debug)]
pub(super) struct Couple {
    coefficient: f64,
    /// The two factors on each wire that has any, lowest wire first.
    pub(super) factors: Vec<(usize, [Factor; 2])>,
}

impl Couple {
    pub(super) fn new(terms: [&(f64, Product); 2]) -> Self {
        let mut factors = BTreeMap::new();
        for (side, (_, product)) in terms.into_iter().enumerate() {
            for &(wire, factor) in product.factors() {
                factors.entry(wire).or_insert([Factor::Pauli(Letter::I); 2])[side] = factor;
            }
        }
        Self { coefficient: terms[0].0 * terms[1].0, factors: factors.into_iter().collect() }
    }
}

/// Two factors as a sum of pairs.
fn pairs([first, second]: [Factor; 2]) -> impl Iterator<Item = (f64, Pair)> {
    first
        .letters()
        .flat_map(move |(a, p)| second.letters().map(move |(b, q)| (a * b, Pair([p, q]))))
}

/// The pairs that the couples hold on each of so many wires.
pub(super) fn alphabets(couples: &[Couple], wires: usize) -> Vec<Alphabet> {
    let (mut alphabets, mut covering) = (vec![Alphabet::default(); wires], vec![0; wires]);
    for &(wire, factors) in couples.iter().flat_map(|couple| &couple.factors) {
        pairs(factors).for_each(|(_, pair)| alphabets[wire].insert(pair));
        covering[wire] += 1;
    }
    for (alphabet, _) in
        alphabets.iter_mut().zip(covering).filter(|(_, count)| *count < couples.len())
    {
        alphabet.insert(Pair::IDENTITY);
    }
    alphabets
}

/// A couple on the line.
struct Placed {
    coefficient: f64,
    factors: BTreeMap<usize, [Factor; 2]>,
    first: usize,
    last: usize,
}

/// The couples of one train.
#[derive(Default)]
struct Batch {
    /// By their first place.
    couples: Vec<Placed>,
    /// The last place of each that is still open.
    open: Vec<usize>,
}

/// Trains that add up to the couples, on a `line` whose places have these `alphabets`. Pairs
/// outside those are left out.
pub(super) fn trains(couples: &[Couple], line: &[usize], alphabets: &[Alphabet]) -> Vec<Train> {
    let places: BTreeMap<usize, usize> =
        line.iter().enumerate().map(|(place, &wire)| (wire, place)).collect();
    let place = |couple: &Couple| {
        let factors: BTreeMap<_, _> =
            couple.factors.iter().map(|(wire, factors)| (places[wire], *factors)).collect();
        let [first, last] = [factors.keys().next(), factors.keys().next_back()]
            .map(|end| end.map_or(0, |end| *end));
        Placed { coefficient: couple.coefficient, factors, first, last }
    };
    let mut placed: Vec<Placed> = couples.iter().map(place).collect();
    placed.sort_by_key(|couple| couple.first);

    let largest = placed.iter().map(|couple| exponent_of(couple.coefficient)).max().unwrap_or(0);
    let mut bands: BTreeMap<(i64, bool), Vec<Batch>> = BTreeMap::new();
    for couple in placed {
        let band =
            ((largest - exponent_of(couple.coefficient)) / BAND, couple.factors.len() <= LOCAL);
        let batches = bands.entry(band).or_default();
        let has_room = |batch: &mut Batch| {
            batch.open.retain(|&last| last > couple.first);
            batch.open.len() < CHANNELS
        };
        let index = batches.iter_mut().position(has_room).unwrap_or_else(|| {
            batches.push(Batch::default());
            batches.len() - 1
        });
        batches[index].open.push(couple.last);
        batches[index].couples.push(couple);
    }
    bands.values().flatten().map(|batch| train(&batch.couples, alphabets)).collect()
}

/// What a bond stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum State {
    /// The couple is still to begin.
    Before,
    /// This one has begun and not ended.
    Within(usize),
    After,
}

/// The sum of couples that are sorted by their first place.
fn train(couples: &[Placed], alphabets: &[Alphabet]) -> Train {
    let identity = [Factor::Pauli(Letter::I); 2];
    let (mut states, mut begun, mut cores) = (vec![State::Before], 0, Vec::new());
    for (place, alphabet) in alphabets.iter().enumerate() {
        let advance = |index: usize| {
            if couples[index].last == place { State::After } else { State::Within(index) }
        };
        let factors =
            |index: usize| couples[index].factors.get(&place).copied().unwrap_or(identity);
        let beginning = begun..couples.partition_point(|couple| couple.first <= place);
        begun = beginning.end;

        // From which bond to which state, with what coefficient and factors.
        let mut steps = Vec::new();
        for (left, &state) in states.iter().enumerate() {
            match state {
                State::Before => {
                    steps.extend((begun < couples.len()).then_some((left, state, 1.0, identity)));
                    let begin = |index: usize| {
                        (left, advance(index), couples[index].coefficient, factors(index))
                    };
                    steps.extend(beginning.clone().map(begin));
                }
                State::Within(index) => steps.push((left, advance(index), 1.0, factors(index))),
                State::After => steps.push((left, state, 1.0, identity)),
            }
        }
        let mut next = IndexSet::new();
        let rights: Vec<usize> = steps.iter().map(|step| next.insert_full(step.1).0).collect();
        let mut core = Core::zeros([states.len(), next.len()], alphabet.len());
        for ((left, _, coefficient, factors), right) in steps.into_iter().zip(rights) {
            for (share, pair) in pairs(factors).filter(|(_, pair)| alphabet.contains(*pair)) {
                let index = core.index(left, alphabet.place(pair), right);
                core.values[index] += coefficient * share;
            }
        }
        cores.push(core);
        states = next.into_iter().collect();
    }
    Train::new(cores)
}
