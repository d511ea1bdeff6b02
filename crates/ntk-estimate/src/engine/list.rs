//! Every engine. `auto`, the refusals and the names of the methods all follow from this list.

use std::str::FromStr;

use super::Engine;
use super::chain::Chain;
use super::gradients::tally::GradientTally;
use super::pairs::Pairs;
use super::paths::engines::{ExactPaths, SampledPaths};
use super::paths::register::Register;
use super::paths::tally::PathTally;
use super::population::Population;
use super::statevector::Statevector;
use super::sums::engine::SumsOfWords;
use super::sums::tally::WalkTally;
use super::sweep::{OneSweep, ParameterShift};
use crate::format::checkpoint::TallyRecord;
use crate::outputs::tally::Tallies;
use crate::run::tally::Tally;
use crate::{Error, Method};

/// Within one method, the engines go from the fastest to the one that takes the most circuits.
pub(crate) const ENGINES: &[&dyn Engine] = &[
    &SampledPaths,
    &OneSweep,
    &SumsOfWords,
    &ExactPaths,
    &Register,
    &Pairs,
    &Statevector,
    &ParameterShift,
    &Chain,
    &Population,
];

/// The methods whose engines read [`Bound::projectors`](qnn_circuit::Bound::projectors). The others
/// are refused a problem that has any.
pub(crate) const TAKE_PROJECTORS: [Method; 2] = [Method::Statevector, Method::Chain];

/// The tally in a file, unless no run of so many `samples` on so many `rows` can have given it.
pub(crate) fn restore(
    record: TallyRecord<'_>,
    rows: usize,
    samples: u64,
) -> Option<Box<dyn Tally>> {
    Some(match record {
        TallyRecord::Paths(record) => Box::new(PathTally::restore(record, None, rows, samples)?),
        TallyRecord::FencedPaths(record, narrow) => {
            Box::new(PathTally::restore(record, Some(narrow), rows, samples)?)
        }
        TallyRecord::Gradients(record) => Box::new(GradientTally::restore(record, rows, samples)?),
        TallyRecord::Walks(record) => Box::new(WalkTally::restore(record, rows, samples)?),
        TallyRecord::Outputs(record) => Box::new(Tallies::restore(record, rows, samples)?),
    })
}

impl Method {
    /// Every method, with [`Auto`](Self::Auto) first.
    pub fn all() -> Vec<Self> {
        let mut methods = vec![Self::Auto];
        for engine in ENGINES {
            if !methods.contains(&engine.method()) {
                methods.push(engine.method());
            }
        }
        methods
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::all().into_iter().find(|method| method.name() == text).ok_or_else(|| {
            let names = Vec::from_iter(Self::all().into_iter().map(Self::name)).join(", ");
            Error::Setting(format!("`{text}` is no method; choose one of {names}"))
        })
    }
}
