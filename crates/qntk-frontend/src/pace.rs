//! How long a job still takes, judged from its reports of progress.

use std::time::Instant;

use qntk::qntk_kernel::context::{Progress, Stage};

/// A job of more seconds than this is worth a forecast.
pub const LONG: f64 = 10.0;

/// A job that has taken so many seconds counts as long, as later stages may follow.
const OVERDUE: f64 = 5.0;

/// A rate is measured for this many seconds before it is trusted.
const WARM_UP: f64 = 0.5;

/// A count of operations is believed after this many seconds in which no rate could be measured.
const COUNT_AFTER: f64 = 2.0;

/// The reports of a job, and when they came.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    began: Instant,
    leg: Option<Leg>,
}

/// Reports of one stage and method that count upwards. A resumed run does not start from zero.
#[derive(Clone, Copy, Debug)]
struct Leg {
    first: Timed,
    last: Timed,
}

#[derive(Clone, Copy, Debug)]
struct Timed {
    progress: Progress,
    at: Instant,
}

/// Where a job stands.
#[derive(Clone, Copy, Debug)]
pub struct Outlook {
    /// The seconds since it began.
    pub elapsed: f64,
    /// The latest report of a stage that is under way.
    pub progress: Option<Progress>,
    /// The seconds that this stage still takes, if they can be told.
    pub left: Option<f64>,
    /// Whether those follow from a measured rate, and not from a count of operations.
    pub is_measured: bool,
}

impl Pace {
    /// A job that `began` then.
    pub fn new(began: Instant) -> Self {
        Self { began, leg: None }
    }

    /// Takes a report that came `at` some time.
    pub fn note(&mut self, progress: Progress, at: Instant) {
        let last = Timed { progress, at };
        let goes_on = |leg: &Leg| {
            let before = leg.last.progress;
            (before.stage, before.method) == (progress.stage, progress.method)
                && before.done <= progress.done
        };
        self.leg = Some(match self.leg.filter(goes_on) {
            // The same count again must not make the step under way look new.
            Some(leg) if leg.last.progress == progress => leg,
            Some(leg) => Leg { last, ..leg },
            None => Leg { first: last, last },
        });
    }

    /// Where the job stands `now`.
    pub fn outlook(&self, now: Instant) -> Outlook {
        let seconds = |from: Instant, to: Instant| to.duration_since(from).as_secs_f64();
        let elapsed = seconds(self.began, now);
        let is_under_way = |leg: &Leg| leg.last.progress.done < total(&leg.last.progress);
        let Some(Leg { first, last }) = self.leg.filter(is_under_way) else {
            return Outlook { elapsed, progress: None, left: None, is_measured: false };
        };
        let Progress { done, expected_seconds, .. } = last.progress;
        let (gained, spent) = (done - first.progress.done, seconds(first.at, last.at));
        // A total that fills its integer stands for work without a limit.
        let is_measured = gained > 0 && spent >= WARM_UP && total(&last.progress) < u64::MAX;
        let left_then = match is_measured {
            true => Some((total(&last.progress) - done) as f64 * spent / gained as f64),
            false => expected_seconds.filter(|_| seconds(first.at, now) >= COUNT_AFTER),
        };
        let left = left_then.map(|left| left - seconds(last.at, now)).filter(|&left| left > 0.0);
        Outlook { elapsed, progress: Some(last.progress), left, is_measured }
    }
}

impl Outlook {
    /// Whether the job takes so long that its user should hear of it.
    pub fn is_long(&self) -> bool {
        self.elapsed > OVERDUE || self.elapsed + self.left.unwrap_or(0.0) > LONG
    }

    /// The share of the stage that is done.
    pub fn share(&self) -> f64 {
        self.progress.map_or(0.0, |progress| progress.done as f64 / total(&progress) as f64)
    }

    /// The samples that the stage is to take, if it is a run of a sampler.
    pub fn samples(&self) -> Option<u64> {
        let progress = self.progress.filter(|progress| progress.stage == Stage::Kernel)?;
        (!self.may_end_sooner()).then(|| total(&progress))
    }

    /// Whether the stage counts towards a limit, and ends once it has its result.
    pub fn may_end_sooner(&self) -> bool {
        self.progress.is_some_and(|progress| progress.may_end_sooner)
    }

    /// A word or two for the stage.
    pub fn name(&self) -> String {
        let Some(Progress { stage, method, .. }) = self.progress else { return "work".into() };
        match (stage, method) {
            (Stage::Kernel, Some(method)) => format!("{stage} by {method}"),
            _ => stage.to_string(),
        }
    }
}

fn total(progress: &Progress) -> u64 {
    progress.expected_total.unwrap_or(progress.total)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_count_stands_in_until_a_rate_is_measured() {
        let began = Instant::now();
        let (mut pace, at) = (Pace::new(began), |seconds| began + Duration::from_secs(seconds));
        let solve = |done| {
            let mut progress = Progress::new(Stage::Solve, done, 10);
            progress.expected_seconds = Some(100.0);
            progress
        };
        let seen = |pace: &Pace, seconds| {
            let outlook = pace.outlook(at(seconds));
            (outlook.left, outlook.is_measured, outlook.is_long())
        };
        pace.note(solve(0), at(0));
        assert_eq!(seen(&pace, 1), (None, false, false));
        assert_eq!(seen(&pace, 3), (Some(97.0), false, true));
        pace.note(solve(1), at(4));
        pace.note(solve(1), at(5));
        assert_eq!(seen(&pace, 6), (Some(34.0), true, true));
        assert_eq!(seen(&pace, 50), (None, true, true));

        // Another stage has a rate of its own.
        let matrices = |done| Progress::new(Stage::Matrices, done, 10);
        pace.note(matrices(2), at(50));
        assert_eq!(seen(&pace, 53).0, None);
        pace.note(matrices(6), at(54));
        assert_eq!((seen(&pace, 54).0, pace.outlook(at(54)).share()), (Some(4.0), 0.6));
    }
}
