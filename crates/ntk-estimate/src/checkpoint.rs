use serde::{Deserialize, Serialize};

use crate::estimate::{Facts, Values};
use crate::gradients::{Batches, GradientTally};
use crate::guarantee::{Look, Spread};
use crate::paths::PathTally;
use crate::shard::Ledger;
use crate::{Error, Estimate, Settings};

const MAGIC: &[u8; 8] = b"QNTKEST\n";
const VERSION: u32 = 1;

/// The sums of a sampling run, finished or not. It needs no model to be merged or read out.
///
/// The bytes are the magic number, the format version (u32, little-endian), the contents in
/// postcard, and a CRC-32 (little-endian) of all that comes before.
#[derive(Clone, Debug)]
pub struct Checkpoint(pub(crate) Contents);

/// Format version 1. The order of fields and variants, here and below, is part of the format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Contents {
    /// SHA-256 of the bound model and of the settings that change a sample.
    pub(crate) fingerprint: [u8; 32],
    pub(crate) facts: Facts,
    /// The samples that the whole run is to have.
    pub(crate) goal: u64,
    /// δ, if the run samples until it has a guarantee.
    pub(crate) delta: Option<f64>,
    pub(crate) ledger: Ledger,
    pub(crate) tally: Tally,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Tally {
    /// With the exact mean of each row.
    Paths(PathTally, Vec<f64>),
    Gradients(GradientTally),
}

impl Checkpoint {
    /// The checkpoint as bytes. Equal sums give equal bytes.
    ///
    /// # Errors
    /// [`Error::Format`] if it cannot be encoded.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let header = [&MAGIC[..], &VERSION.to_le_bytes()].concat();
        let mut bytes = postcard::to_extend(&self.0, header)
            .map_err(|error| Error::Format(format!("the checkpoint cannot be encoded: {error}")))?;
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        Ok(bytes)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote, in this release or any earlier one.
    ///
    /// # Errors
    /// [`Error::Format`] for anything else, and for bytes that were cut short or altered.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let damaged = || {
            let cause = "the checkpoint was cut short or altered; copy it again, or delete it to start over";
            Error::Format(cause.into())
        };
        if bytes.is_empty() || !bytes.iter().zip(MAGIC).all(|(a, b)| a == b) {
            return Err(Error::Format(
                "this is no qntk checkpoint; name a file that --checkpoint wrote".into(),
            ));
        }
        let (checked, checksum) = bytes.split_last_chunk().ok_or_else(damaged)?;
        let rest = checked.strip_prefix(MAGIC).ok_or_else(damaged)?;
        let (version, encoded) = rest.split_first_chunk().ok_or_else(damaged)?;
        if crc32fast::hash(checked) != u32::from_le_bytes(*checksum) {
            return Err(damaged());
        }
        let version = u32::from_le_bytes(*version);
        if version != VERSION {
            return Err(Error::Format(format!(
                "the checkpoint has format version {version}, and this release reads version {VERSION}; upgrade qntk"
            )));
        }
        match postcard::take_from_bytes::<Contents>(encoded) {
            Ok((contents, [])) if contents.is_valid() => Ok(Self(contents)),
            _ => Err(damaged()),
        }
    }

    /// The samples that it holds.
    pub fn samples(&self) -> u64 {
        self.0.ledger.samples()
    }

    /// The shards of its run that are absent or unfinished. A run that was not split is shard 0.
    pub fn missing_shards(&self) -> Vec<usize> {
        self.0.ledger.missing(self.0.goal)
    }

    /// Whether it is of the same run as `other` and holds all its samples, so that it can replace it.
    pub fn contains(&self, other: &Self) -> bool {
        let (mine, theirs) = (&self.0.ledger, &other.0.ledger);
        let same_split = mine.reached.len() == theirs.reached.len();
        self.0.check_same_run(&other.0).is_ok()
            && theirs.present().all(|(shard, end)| match same_split {
                true => mine.holds(shard, end),
                false => mine.missing(end).is_empty(),
            })
    }

    /// Joins other shards of the same run. The order does not matter.
    ///
    /// # Errors
    /// [`Error::Mismatch`] for a shard that comes twice or from another run.
    pub fn merge(mut self, other: Self) -> Result<Self, Error> {
        let (mine, theirs) = (&mut self.0, other.0);
        mine.check_same_run(&theirs)?;
        let shards = [&*mine, &theirs].map(|contents| contents.ledger.reached.len());
        if shards[0] != shards[1] {
            return Err(Error::Mismatch(format!(
                "the shards are of a split into {} and of one into {}; merge the shards of one split",
                shards[0], shards[1]
            )));
        }
        for (shard, reached) in theirs.ledger.present() {
            if mine.ledger.reached[shard].replace(reached).is_some() {
                let shards = shards[0];
                return Err(Error::Mismatch(format!(
                    "shard {shard}/{shards} comes twice; name each shard once"
                )));
            }
        }
        mine.goal = mine.goal.max(theirs.goal);
        match (&mut mine.tally, theirs.tally) {
            (Tally::Paths(mine, _), Tally::Paths(theirs, _)) => mine.add(&theirs),
            (Tally::Gradients(mine), Tally::Gradients(theirs)) => mine.add(&theirs),
            _ => {}
        }
        Ok(self)
    }

    /// The estimate from the samples that it holds.
    ///
    /// # Errors
    /// [`Error::Mismatch`] if it holds none.
    pub fn estimate(self) -> Result<Estimate, Error> {
        let samples = self.samples();
        if samples == 0 {
            return Err(Error::Mismatch(
                "no sample has been taken: the run has not begun, or this shard's share is empty; \
                 merge it with the other shards, or take more samples"
                    .into(),
            ));
        }
        let guarantee = (self.0.look().zip(self.0.delta))
            .map(|(look, delta)| self.0.spread().guarantee(look, self.0.facts.rows, delta));
        let (values, mean, mean_stderr) = match self.0.tally {
            Tally::Paths(tally, mean) => {
                let certain = vec![0.0; mean.len()];
                (Values::Paths(tally.expansion(samples)), mean, certain)
            }
            Tally::Gradients(tally) => {
                let batches = Batches::new(tally);
                let (mean, stderr) = batches.mean();
                (Values::Batches(batches), mean, stderr)
            }
        };
        Ok(Estimate { facts: self.0.facts, samples, mean, mean_stderr, guarantee, values })
    }
}

impl Contents {
    fn is_valid(&self) -> bool {
        let (rows, Facts { weight, norm, .. }) = (self.facts.rows, &self.facts);
        self.ledger.is_valid()
            && rows > 0
            && self.goal <= Settings::MAX_SAMPLES
            && self.delta.is_none_or(|delta| delta > 0.0 && delta < 1.0)
            && [weight, norm].iter().all(|value| (0.0..f64::INFINITY).contains(value))
            && match &self.tally {
                Tally::Paths(tally, mean) => {
                    mean.len() == rows
                        && mean.iter().all(|mean| mean.is_finite())
                        && tally.is_valid(rows, self.ledger.samples())
                }
                Tally::Gradients(tally) => tally.is_valid(rows, self.ledger.samples()),
            }
    }

    pub(crate) fn check_same_run(&self, other: &Self) -> Result<(), Error> {
        let (mine, theirs) = (&self.facts, &other.facts);
        let same_shape = match (&self.tally, &other.tally) {
            (Tally::Paths(mine, _), Tally::Paths(theirs, _)) => mine.matches(theirs),
            (Tally::Gradients(mine), Tally::Gradients(theirs)) => mine.matches(theirs),
            _ => false,
        };
        let difference = if mine.method != theirs.method {
            format!("the method `{}`, not `{}`", theirs.method, mine.method)
        } else if mine.seed != theirs.seed {
            format!("the seed {}, not {}", theirs.seed, mine.seed)
        } else if self.fingerprint != other.fingerprint
            || (mine.rows, self.ledger.width) != (theirs.rows, other.ledger.width)
            || !same_shape
        {
            "another circuit, observable, inputs or initialisation".into()
        } else {
            return Ok(());
        };
        Err(Error::Mismatch(format!(
            "the checkpoint belongs to another run, with {difference}; repeat its command, or name another file"
        )))
    }

    /// The look at which the run stands, if it holds just the samples before one.
    pub(crate) fn look(&self) -> Option<Look> {
        let samples = self.ledger.samples();
        let look = Look::all(self.ledger.width).find(|look| look.samples >= samples as f64)?;
        (look.samples == samples as f64 && self.ledger.missing(samples).is_empty()).then_some(look)
    }

    pub(crate) fn spread(&self) -> Spread {
        match &self.tally {
            Tally::Paths(tally, _) => {
                let (range, factor) = tally.ranges();
                let diagonal = tally.expansion(self.ledger.samples()).largest_diagonal();
                Spread::SelfBounding { range, factor, diagonal }
            }
            Tally::Gradients(tally) => {
                let (range, mean_square) = tally.spread(self.ledger.samples());
                Spread::Empirical { range, mean_square }
            }
        }
    }
}
