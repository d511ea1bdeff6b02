use super::contents::Contents;
use crate::format::checkpoint::{MAGIC, VERSION, WITH_ADDITIONS};
use crate::format::envelope::{self, Fault};
use crate::{Error, Estimate, Result};

/// The sums of a sampling run, finished or not. It needs no model to be merged or read out.
///
/// The bytes are the magic number, the format version (u32, little-endian), the contents in
/// postcard, and a CRC-32 (little-endian) of all that comes before.
#[derive(Clone, Debug)]
pub struct Checkpoint(pub(crate) Contents);

impl Checkpoint {
    /// The checkpoint as bytes. Equal sums give equal bytes.
    ///
    /// # Errors
    /// [`Error::Format`] if it cannot be encoded.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.0.to_bytes()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote, in this release or any earlier one.
    ///
    /// # Errors
    /// [`Error::Format`] for anything else, and for bytes that were cut short or altered.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let contents = envelope::open(MAGIC, VERSION, bytes).and_then(|opened| {
            let (record, additions) = match opened.version {
                ..WITH_ADDITIONS => (opened.record()?, Vec::new()),
                _ => opened.record_and_list()?,
            };
            Contents::restore(record, &additions, opened.version)
                .ok_or(Fault::Damaged("its sums do not fit together"))
        });
        contents.map(Self).map_err(|fault| {
            Error::Format(match fault {
                Fault::Foreign => {
                    "this is no qntk checkpoint; name a file that the setting `checkpoint` wrote"
                        .into()
                }
                Fault::Newer(version) => format!(
                    "the checkpoint has format version {version}, and this release reads up to \
                     version {VERSION}; upgrade qntk"
                ),
                Fault::Damaged(_) => "the checkpoint was cut short or altered; copy it again, or \
                                      delete it to start over"
                    .into(),
            })
        })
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
    pub fn merge(mut self, other: Self) -> Result<Self> {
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
        mine.input_hash = mine.input_hash.or(theirs.input_hash);
        mine.rare_draw = mine.rare_draw.max(theirs.rare_draw);
        mine.goal = mine.goal.max(theirs.goal);
        mine.tally.add(&theirs.tally)?;
        Ok(self)
    }

    /// The estimate from the samples that it holds.
    ///
    /// # Errors
    /// [`Error::Mismatch`] if it holds none.
    pub fn estimate(self) -> Result<Estimate> {
        let (taken, guarantee) = self.0.samples_and_guarantee()?;
        Ok(Estimate::new(
            self.0.metadata,
            taken.samples,
            guarantee,
            self.0.tally.into_solution(taken),
        ))
    }
}
