//! All that a run has found so far, and its way to and from the record in a file.

use ntk_engines::{MAX_NTK, Method, Spread, Taken};
use qnn_circuit::Class;

use super::shard::Ledger;
use super::tallies::Tallies;
use crate::estimate::metadata::Metadata;
use crate::format::checkpoint::{Addition, MAGIC, Record, VERSION};
use crate::guarantee::Look;
use crate::{Error, Guarantee, Result, Settings, envelope};

/// The numbers that stand for methods and classes in a file. They never change.
const METHODS: [(u32, Method); 4] = [
    (1, Method::Sample),
    (3, Method::Statevector),
    (4, Method::ParameterShift),
    (5, Method::Propagation),
];
const CLASSES: [(u32, Class); 4] =
    [(0, Class::Clifford), (1, Class::Product), (2, Class::General), (3, Class::Shared)];

#[derive(Clone, Debug)]
pub(crate) struct Contents {
    /// SHA-256 of the bound model and of the settings that change a sample.
    pub(crate) fingerprint: [u8; 32],
    /// The run's [input hash](super::identity), if it needs one.
    pub(crate) input_hash: Option<[u8; 32]>,
    /// The format version in which it was read.
    pub(crate) version: u32,
    /// The model's [`rare_draw`](ntk_engines::rare_draw).
    pub(crate) rare_draw: f64,
    pub(crate) metadata: Metadata,
    /// The samples that the whole run is to have.
    pub(crate) goal: u64,
    /// δ, if the run samples until it has a guarantee.
    pub(crate) delta: Option<f64>,
    pub(crate) ledger: Ledger,
    pub(crate) tally: Tallies,
}

impl Contents {
    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        let record = self.record()?;
        let rare_draw = (self.rare_draw > 0.0).then_some(Addition::RareDraw(self.rare_draw));
        let of_bias = self.tally.grouping.as_ref().and_then(|grouping| grouping.bias_variance);
        let of_bias = of_bias.filter(|&variance| variance > 0.0).map(Addition::BiasVariance);
        let additions = [self.input_hash.map(Addition::InputHash), rare_draw, of_bias];
        let additions = Vec::from_iter(additions.into_iter().flatten());
        let sealed = match additions.is_empty() {
            true => envelope::seal(MAGIC, VERSION, &record),
            false => envelope::seal(MAGIC, VERSION, &(record, additions)),
        };
        sealed.map_err(|error| Error::Format(format!("the checkpoint cannot be encoded: {error}")))
    }

    fn record(&self) -> Result<Record<'_>> {
        let Metadata { method, class, seed, qubits, parameters, rows, weight, norm, .. } =
            self.metadata;
        let unnumbered = || Error::Format(format!("no file can hold a run of `{method}`"));
        Ok(Record {
            fingerprint: self.fingerprint,
            method: number_of(&METHODS, method).ok_or_else(unnumbered)?,
            class: number_of(&CLASSES, class).ok_or_else(unnumbered)?,
            seed,
            qubits,
            parameters,
            rows,
            weight,
            norm,
            goal: self.goal,
            delta: self.delta,
            width: self.ledger.width,
            reached: self.ledger.reached.clone(),
            tally: self.tally.record(),
        })
    }

    /// The contents of a file, unless no run can have written it.
    pub(crate) fn restore(
        record: Record<'_>,
        additions: &[Addition],
        version: u32,
    ) -> Option<Self> {
        let Record { seed, qubits, parameters, rows, weight, norm, goal, delta, .. } = record;
        let fingerprint = record.fingerprint;
        let ledger = Ledger { width: record.width, reached: record.reached };
        let is_valid = ledger.is_valid()
            && rows > 0
            && goal <= Settings::MAX_SAMPLES
            && delta.is_none_or(|delta| delta > 0.0 && delta < 1.0)
            && weight >= 0.0
            && (0.0..f64::INFINITY).contains(&norm);
        if !is_valid {
            return None;
        }
        let (method, class) =
            (numbered(&METHODS, record.method)?, numbered(&CLASSES, record.class)?);
        let metadata = Metadata {
            method,
            class,
            seed,
            qubits,
            parameters,
            rows,
            weight,
            norm,
            breadth: None,
            method_to_go_on: None,
            draws: Vec::new(),
        };
        let mut tally = Tallies::restore(record.tally, rows, ledger.samples())?;
        let (mut input_hash, mut rare_draw) = (None, 0.0);
        for addition in additions {
            match *addition {
                Addition::InputHash(stored) => input_hash = Some(stored),
                Addition::RareDraw(stored) => rare_draw = stored,
                Addition::BiasVariance(stored) => {
                    let variance = tally.grouping.as_mut()?.bias_variance.as_mut()?;
                    *variance = (0.0..f64::INFINITY).contains(&stored).then_some(stored)?;
                }
            }
        }
        let contents = Self {
            fingerprint,
            input_hash,
            version,
            rare_draw,
            metadata,
            goal,
            delta,
            ledger,
            tally,
        };
        (0.0..=MAX_NTK).contains(&rare_draw).then_some(contents)
    }

    pub(crate) fn check_same_run(&self, other: &Self) -> Result<()> {
        let (mine, theirs) = (&self.metadata, &other.metadata);
        let is_same_model = self.fingerprint == other.fingerprint
            || self.input_hash.is_some() && self.input_hash == other.input_hash;
        let difference = if mine.method != theirs.method {
            format!("the method `{}`, not `{}`", theirs.method, mine.method)
        } else if mine.seed != theirs.seed {
            format!("the seed {}, not {}", theirs.seed, mine.seed)
        } else if !is_same_model
            || (mine.rows, self.ledger.width) != (theirs.rows, other.ledger.width)
            || !self.tally.matches(&other.tally)
        {
            let or_earlier = match other.version < self.version {
                true => {
                    ", or an earlier release took its samples in another way, so that only `merge` reads them"
                }
                false => "",
            };
            format!("another circuit, observable, inputs or initialisation{or_earlier}")
        } else {
            return Ok(());
        };
        Err(Error::Mismatch(format!(
            "the checkpoint belongs to another run, with {difference}; repeat its command, or name another file"
        )))
    }

    /// Its samples, of which an estimate needs some, and any guarantee that they give.
    pub(crate) fn samples_and_guarantee(&self) -> Result<(Taken, Option<Guarantee>)> {
        let samples = self.ledger.samples();
        if samples == 0 {
            return Err(Error::Mismatch(
                "no sample has been taken: the run has not begun, or this shard's share is empty; \
                 merge it with the other shards, or take more samples"
                    .into(),
            ));
        }
        let guarantee = (self.look().zip(self.delta))
            .map(|(look, delta)| Guarantee::new(self.spread(), look, self.metadata.rows, delta));
        Ok((Taken { samples, seed: self.metadata.seed, rare_draw: self.rare_draw }, guarantee))
    }

    /// The look at which the run stands, if it holds just the samples before one.
    pub(crate) fn look(&self) -> Option<Look> {
        let samples = self.ledger.samples();
        let look = Look::all(self.ledger.width).find(|look| look.samples >= samples as f64)?;
        (look.samples == samples as f64 && self.ledger.missing(samples).is_empty()).then_some(look)
    }

    pub(crate) fn spread(&self) -> Spread {
        self.tally.spread(self.ledger.samples())
    }
}

fn number_of<T: PartialEq>(table: &[(u32, T)], value: T) -> Option<u32> {
    table.iter().find_map(|(number, known)| (*known == value).then_some(*number))
}

fn numbered<T: Copy>(table: &[(u32, T)], number: u32) -> Option<T> {
    table.iter().find_map(|&(known, value)| (known == number).then_some(value))
}
