use std::time::{Duration, Instant};

use clifford_sim::sliced::Simd;

use crate::checkpoint::{Contents, Tally};
use crate::gradients::Engine;
use crate::guarantee::Look;
use crate::paths::Sampler;
use crate::progress::Monitor;
use crate::shard::{Ledger, Stripe};
use crate::{Checkpoint, Error, Estimate, Settings, Shard};

/// A call of [`Run::advance`] takes more stripes until it lasts this long. Results do not depend
/// on how the work is cut.
const BRISK: Duration = Duration::from_millis(150);

/// Each call brings the whole model through the cache once. To spread that over this many stripes,
/// a call on a large model may last four times as long.
const FEW: u64 = 8;

/// Where the samples come from.
#[derive(Debug)]
pub(crate) enum Source {
    Paths(Sampler),
    /// With a row for each of the inputs that differ.
    Gradients(Engine, Vec<usize>, Simd),
}

/// Sampling that can be split, saved, resumed and extended, with the same bits at the end.
///
/// ```
/// use ntk_estimate::qnn_circuit::{Model, ansatz, pauli::PauliSum};
/// use ntk_estimate::{Checkpoint, Estimator, Settings, Shard, qntk_kernel};
///
/// let circuit = ansatz::brickwork(4, 2, ansatz::Encoding::Basis)?;
/// let estimator = Estimator::new(Model::new(circuit, PauliSum::sum_z(4))?, Settings::default());
/// let inputs = qntk_kernel::rows(&[0.0, 1.0, 1.0, 0.0], 4)?;
///
/// let part = |index| {
///     let mut run = estimator.start(inputs)?.with_shard(Shard::new(index, 2)?)?;
///     while run.advance()? {}
///     Checkpoint::from_bytes(&run.checkpoint().to_bytes()?)
/// };
/// let merged = part(1)?.merge(part(0)?)?.estimate()?;
/// assert_eq!(merged.matrices()?, estimator.start(inputs)?.finish()?.matrices()?);
/// # Ok::<(), ntk_estimate::Error>(())
/// ```
#[derive(Debug)]
pub struct Run {
    source: Source,
    pub(crate) contents: Contents,
    settings: Settings,
    monitor: Monitor,
    shard: Option<Shard>,
    stripes: u64,
    /// The samples taken since the run was started or resumed, and the time that they took.
    pace: (u64, Duration),
    expected: Option<u64>,
    /// Whether the sums may lack samples that the ledger has, after an error.
    broken: bool,
}

impl Run {
    pub(crate) fn new(
        source: Source,
        contents: Contents,
        settings: Settings,
        monitor: Monitor,
    ) -> Self {
        let (stripes, pace) = (rayon::current_num_threads() as u64, (0, Duration::ZERO));
        Self {
            source,
            contents,
            settings,
            monitor,
            shard: None,
            stripes,
            pace,
            expected: None,
            broken: false,
        }
    }

    /// Takes only one shard's samples. Call it before [`resume`](Self::resume) and
    /// [`advance`](Self::advance).
    ///
    /// # Errors
    /// [`Error::Setting`] with an epsilon, or once the run holds samples.
    pub fn with_shard(mut self, shard: Shard) -> Result<Self, Error> {
        if self.settings.epsilon.is_some() {
            let cause =
                "a shard cannot tell when the whole run reaches epsilon; give a number of samples";
            return Err(Error::Setting(cause.into()));
        }
        if self.contents.ledger.samples() > 0 {
            return Err(Error::Setting(
                "the run already holds samples; choose the shard first".into(),
            ));
        }
        self.contents.ledger = Ledger::new(self.contents.ledger.width, shard);
        Ok(Self { shard: Some(shard), ..self })
    }

    /// Goes on from a checkpoint, in place of what the run holds. The settings may ask for more
    /// samples than before. A run that is no shard also takes the samples of missing shards.
    ///
    /// # Errors
    /// [`Error::Mismatch`] if the checkpoint is of another run or shard, or has too many samples.
    pub fn resume(mut self, checkpoint: Checkpoint) -> Result<Self, Error> {
        self.contents.check_same_run(&checkpoint.0)?;
        let Contents { mut ledger, tally, .. } = checkpoint.0;
        let furthest = ledger.present().map(|(_, end)| end).max().unwrap_or(0);
        match self.shard {
            Some(shard) => {
                let present = ledger.present().map(|(index, _)| index);
                if ledger.reached.len() != shard.count() || !present.eq([shard.index()]) {
                    let cause = format!(
                        "the checkpoint does not hold shard {shard}; give each shard its own file"
                    );
                    return Err(Error::Mismatch(cause));
                }
            }
            None => ledger.reached.iter_mut().for_each(|reached| *reached = reached.or(Some(0))),
        }
        if self.settings.epsilon.is_some() {
            self.contents.goal = look_from(ledger.width, furthest);
        }
        if furthest > self.contents.goal {
            return Err(Error::Mismatch(format!(
                "the checkpoint has come to sample {furthest}, past the {} asked for; ask for at least as many",
                self.contents.goal
            )));
        }
        (self.contents.ledger, self.contents.tally, self.broken) = (ledger, tally, false);
        Ok(self)
    }

    /// Samples for a moment, and says whether there is more to do.
    ///
    /// # Errors
    /// [`Error::Cancelled`], [`Error::Memory`] or [`Error::OutOfReach`], after any of which the
    /// [`checkpoint`](Self::checkpoint) is still whole.
    pub fn advance(&mut self) -> Result<bool, Error> {
        if self.broken {
            return Err(Error::Mismatch("the run has failed; start it again".into()));
        }
        if let Tally::Paths(tally, _) = &self.contents.tally
            && tally.bytes() > self.settings.memory
        {
            let what = "the different paths of this many samples";
            return Err(Error::Memory {
                what,
                needed: tally.bytes(),
                budget: self.settings.memory,
            });
        }
        let (before, began) = (self.contents.ledger.samples(), Instant::now());
        let mut ledger = self.contents.ledger.clone();
        let stripes = ledger.take(self.stripes, self.contents.goal);
        self.sample(&stripes).inspect_err(|_| self.broken = true)?;
        let (done, elapsed) = (ledger.samples(), began.elapsed());
        self.contents.ledger = ledger;
        self.pace = (self.pace.0 + done - before, self.pace.1 + elapsed);
        let patience = if self.stripes < FEW { 4 * BRISK } else { BRISK };
        if elapsed < patience && stripes.len() as u64 >= self.stripes {
            self.stripes = (2 * self.stripes).min(1 << 16);
        }

        let at_goal = self.contents.ledger.present().all(|(_, end)| end >= self.contents.goal);
        let more = !at_goal || self.extend()?;
        let total = self.expected.unwrap_or(self.contents.ledger.samples_at(self.contents.goal));
        self.monitor.report(self.contents.facts.method, done, total.max(done), self.expected)?;
        Ok(more)
    }

    fn sample(&mut self, stripes: &[Stripe]) -> Result<(), Error> {
        match (&self.source, &mut self.contents.tally) {
            (Source::Paths(sampler), Tally::Paths(tally, _)) => sampler.sample(stripes, tally),
            (Source::Gradients(engine, inputs, simd), Tally::Gradients(tally)) => {
                let Settings { seed, memory, .. } = self.settings;
                engine.within(memory, || engine.sample(stripes, inputs, (seed, *simd), tally))?;
            }
            _ => {}
        }
        Ok(())
    }

    /// At a look: moves the goal to the next one, unless the guarantee has been reached.
    fn extend(&mut self) -> Result<bool, Error> {
        let (Some(epsilon), Some(now)) = (self.settings.epsilon, self.contents.look()) else {
            return Ok(false);
        };
        let (spread, width) = (self.contents.spread(), self.contents.ledger.width);
        let enough = |look: &Look| {
            spread.guarantee(*look, self.contents.facts.rows, self.settings.delta).epsilon
                <= epsilon
        };
        let later = Look::all(width).skip_while(|look| look.samples < now.samples).find(enough);
        let samples = later.map_or(f64::MAX, |look| look.samples);
        if samples > Settings::MAX_SAMPLES as f64 && self.pace.0 > 0 {
            let seconds = samples * (self.pace.1.as_secs_f64() / self.pace.0 as f64);
            return Err(Error::OutOfReach { epsilon, samples, seconds });
        }
        self.expected = Some(samples as u64);
        if samples > now.samples {
            self.contents.goal = look_from(width, self.contents.goal + 1);
        }
        Ok(samples > now.samples)
    }

    /// A copy of the sums so far.
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint(self.contents.clone())
    }

    /// Takes the remaining samples, and gives the estimate.
    ///
    /// # Errors
    /// As [`advance`](Self::advance) and [`Checkpoint::estimate`].
    pub fn finish(mut self) -> Result<Estimate, Error> {
        while self.advance()? {}
        Checkpoint(self.contents).estimate()
    }
}

/// The first look with at least this many samples.
pub(crate) fn look_from(width: u64, samples: u64) -> u64 {
    Look::all(width)
        .map(|look| look.samples as u64)
        .find(|&look| look >= samples)
        .unwrap_or(samples)
}
