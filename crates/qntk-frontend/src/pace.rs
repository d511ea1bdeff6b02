//! How long a job still takes, judged from its reports of progress.

use std::time::Instant;

use qntk::qntk_kernel::context::{Group, Progress, Stage};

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
    round: Option<Round>,
}

/// Groups of outputs that are taken in turn.
#[derive(Clone, Copy, Debug)]
struct Round {
    /// The group at work, and the first that was heard of.
    group: Group,
    first: usize,
    /// When each of those two began.
    group_began: Instant,
    began: Instant,
}

impl Round {
    /// The seconds that all groups still take, if the one at work is known to take `own` more.
    fn left(self, own: Option<f64>, now: Instant) -> Option<f64> {
        let Group { number, count, .. } = self.group;
        let (spent, before) =
            (seconds(self.group_began, now), seconds(self.began, self.group_began));
        let each = match number > self.first && before >= WARM_UP {
            true => before / (number - self.first) as f64,
            false => spent + own?,
        };
        Some(own.unwrap_or((each - spent).max(0.0)) + (count - number - 1) as f64 * each)
    }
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
    /// The seconds that this stage still takes for all groups of outputs, if they can be told.
    pub left: Option<f64>,
    /// Whether those follow from a measured rate, and not from a count of operations.
    pub is_measured: bool,
}

impl Pace {
    /// A job that `began` then.
    pub fn new(began: Instant) -> Self {
        Self { began, leg: None, round: None }
    }

    /// Takes a report that came `at` some time.
    pub fn note(&mut self, progress: Progress, at: Instant) {
        let last = Timed { progress, at };
        self.round = progress.group.map(|group| match self.round {
            Some(round) if round.group == group => round,
            Some(round) if round.group.number < group.number => {
                Round { group, group_began: at, ..round }
            }
            _ => Round { group, first: group.number, group_began: at, began: at },
        });
        let goes_on = |leg: &Leg| {
            let before = leg.last.progress;
            (before.stage, before.method, before.group)
                == (progress.stage, progress.method, progress.group)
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
        let own = self.of_one_group(now);
        let is_under_way = |round: &Round| round.group.number + 1 < round.group.count;
        let Some(round) = self.round.filter(is_under_way) else { return own };
        let progress = self.leg.map(|leg| leg.last.progress);
        Outlook { progress, left: round.left(own.left, now), ..own }
    }

    fn of_one_group(&self, now: Instant) -> Outlook {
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
        let Some(progress) = self.progress else { return 0.0 };
        let own = progress.done as f64 / total(&progress).max(1) as f64;
        progress.group.map_or(own, |group| (group.number as f64 + own) / group.count as f64)
    }

    /// The samples that the stage is to take, if it is a run of a sampler.
    pub fn samples(&self) -> Option<u64> {
        let progress = self.progress.filter(|progress| progress.stage == Stage::Kernel)?;
        (!self.may_end_sooner() && progress.group.is_none()).then(|| total(&progress))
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

fn seconds(from: Instant, to: Instant) -> f64 {
    to.duration_since(from).as_secs_f64()
}

fn total(progress: &Progress) -> u64 {
    progress.expected_total.unwrap_or(progress.total)
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;
    use std::sync::{Arc, Mutex};
    use std::time::Duration;

    use super::*;

    #[test]
    fn one_forecast_covers_all_groups_of_outputs() {
        let began = Instant::now();
        let (pace, at) = (Arc::new(Mutex::new(Pace::new(began))), move |seconds| {
            began + Duration::from_secs(seconds)
        });
        let report = |group, done, seconds| {
            let pace = Arc::clone(&pace);
            let context = qntk::Context::default().with_progress(move |progress| {
                pace.lock().unwrap().note(*progress, at(seconds));
                ControlFlow::Continue(())
            });
            context.for_group(group, 10).report(Progress::new(Stage::Kernel, done, 4)).unwrap();
        };
        let outlook = |seconds| pace.lock().unwrap().outlook(at(seconds));
        report(0, 0, 0);
        report(0, 1, 1);
        assert_eq!(outlook(1).left, Some(39.0));
        // The first group took 6 s in the end, and so will the others.
        report(1, 0, 6);
        assert_eq!((outlook(7).left, outlook(7).share()), (Some(53.0), 0.1));
    }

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
