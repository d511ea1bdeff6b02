//! The progress bar, and the forecast of how long a run will take.

use std::io::IsTerminal;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use qntk::qntk_kernel::context::Progress;
use qntk::wording::rough;
use qntk_frontend::pace::{LONG, Outlook, Pace};

use crate::console;

/// How often the bar is drawn and the forecast is looked at, also within a step of the work.
const TICK: Duration = Duration::from_millis(100);
/// The steps of the bar.
const PERCENT: f64 = 100.0;
/// A forecast is corrected once it is off by this factor, but not twice within so many seconds.
const MISJUDGED: f64 = 2.0;
const BETWEEN_FORECASTS: f64 = 5.0;
/// A log gets a new line after so many seconds, or after this share of the time so far if that is more.
const BETWEEN_LOG_LINES: f64 = 30.0;
const LOG_GROWTH: f64 = 0.25;
/// A forecast of more seconds is shown even with `--quiet`.
const WORTH_A_WARNING: f64 = 3600.0;
/// Past this many seconds, an accuracy target is more likely a slip than a plan.
const TOO_LONG_UNSAVED: f64 = 4.0 * 3600.0;

/// What to do about an accuracy target that is many hours away.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Patience {
    /// Go on, as the run is being saved.
    Saved,
    /// Refuse, and offer `--checkpoint`.
    Unsaved,
    /// Refuse; the command has no `--checkpoint`.
    Unsavable,
}

impl Patience {
    pub(crate) fn new(saved: bool) -> Self {
        if saved { Self::Saved } else { Self::Unsaved }
    }
}

/// Shows how a job gets on, from a thread of its own.
pub(crate) struct Watch(Arc<Mutex<State>>);

struct State {
    patience: Patience,
    pace: Pace,
    /// Whether the work has paused, so that results can be printed.
    is_resting: bool,
    bar: Option<ProgressBar>,
    /// What the last line on standard error said.
    told: Option<Outlook>,
    refusal: Option<String>,
}

impl Watch {
    pub(crate) fn new(patience: Patience) -> Result<Self> {
        let pace = Pace::new(Instant::now());
        let state =
            State { patience, pace, is_resting: false, bar: None, told: None, refusal: None };
        let watch = Self(Arc::new(Mutex::new(state)));
        let watched = Arc::downgrade(&watch.0);
        let tick = move || {
            while let Some(state) = watched.upgrade() {
                Self(state).state().show();
                thread::sleep(TICK);
            }
        };
        thread::Builder::new()
            .spawn(tick)
            .context("cannot start the thread that shows progress")?;
        Ok(watch)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn callback(
        &self,
    ) -> impl Fn(&Progress) -> ControlFlow<()> + Send + Sync + 'static + use<> {
        let watch = Self(self.0.clone());
        move |progress| watch.state().update(*progress)
    }

    /// The memory of the process, for work that it shows.
    pub(crate) fn context(&self) -> qntk::Context {
        super::memory::context().with_progress(self.callback())
    }

    /// Shows `work` while it runs. Fails if it was stopped for taking too long.
    pub(crate) fn during<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        self.state().is_resting = false;
        let result = work();
        let mut state = self.state();
        state.is_resting = true;
        if let Some(bar) = state.bar.take() {
            bar.finish_and_clear();
        }
        match state.refusal.take() {
            Some(refusal) => bail!(refusal),
            None => Ok(result),
        }
    }
}

impl State {
    fn update(&mut self, progress: Progress) -> ControlFlow<()> {
        let now = Instant::now();
        self.pace.note(progress, now);
        let outlook = self.pace.outlook(now);
        let is_too_long = outlook.is_measured && outlook.left > Some(TOO_LONG_UNSAVED);
        let or = match self.patience {
            _ if !(has_target(&outlook) && is_too_long) => return ControlFlow::Continue(()),
            Patience::Saved => return ControlFlow::Continue(()),
            Patience::Unsaved => ", or add --checkpoint FILE to run it anyway",
            Patience::Unsavable => "",
        };
        let forecast = forecast(&outlook);
        self.refusal =
            Some(format!("{forecast}; twice the --epsilon takes about a quarter as long{or}"));
        ControlFlow::Break(())
    }

    fn show(&mut self) {
        if self.is_resting || self.refusal.is_some() {
            return;
        }
        let outlook = self.pace.outlook(Instant::now());
        if is_news(&outlook, self.told.as_ref(), !std::io::stderr().is_terminal()) {
            let is_first_warning =
                |told: Option<Outlook>| told.and_then(|told| told.left) <= Some(WORTH_A_WARNING);
            let warns = outlook.left > Some(WORTH_A_WARNING) && is_first_warning(self.told);
            let tell = || match warns {
                true => console::warn(forecast(&outlook)),
                false => console::note(forecast(&outlook)),
            };
            self.bar.as_ref().map_or_else(tell, |bar| bar.suspend(tell));
            self.told = Some(outlook);
        }
        if !console::is_quiet() && (outlook.is_measured || outlook.is_long() || self.bar.is_some())
        {
            let bar = self.bar.get_or_insert_with(new_bar);
            let up_to = if outlook.may_end_sooner() { "up to " } else { "" };
            bar.set_prefix(outlook.name());
            bar.set_position((PERCENT * outlook.share()) as u64);
            bar.set_message(match outlook.left {
                Some(left) => format!("{up_to}{} left", duration(left)),
                None => format!("{} so far", duration(outlook.elapsed)),
            });
        }
    }
}

/// Whether `--epsilon` decides how long the run is.
fn has_target(outlook: &Outlook) -> bool {
    outlook.progress.is_some_and(|progress| progress.expected_total.is_some())
}

/// Whether an outlook is worth a line, after what was `told` last. A log has no bar, and so gets more.
fn is_news(outlook: &Outlook, told: Option<&Outlook>, is_log: bool) -> bool {
    let Some(told) = told else {
        return outlook.is_long() || has_target(outlook) && outlook.left.is_some();
    };
    let since = outlook.elapsed - told.elapsed;
    let is_correction = match (outlook.left.filter(|&left| left > LONG), told.left) {
        (None, _) => false,
        (Some(_), None) => true,
        (Some(left), Some(before)) => {
            let ratio = (since + left) / before;
            outlook.name() != told.name()
                || since > BETWEEN_FORECASTS && ratio.max(ratio.recip()) > MISJUDGED
        }
    };
    is_correction || is_log && since > BETWEEN_LOG_LINES.max(LOG_GROWTH * outlook.elapsed)
}

fn forecast(outlook: &Outlook) -> String {
    let name = outlook.name();
    let Some(left) = outlook.left.map(duration) else {
        return format!("{name}: {} so far, and no forecast yet", duration(outlook.elapsed));
    };
    let basis = if outlook.is_measured { "on this machine" } else { "by a count of its work" };
    let done = format!("{:.0}% done", (PERCENT * outlook.share()).floor());
    match outlook.samples().map(|samples| rough(samples as f64)) {
        Some(samples) => {
            let subject = if has_target(outlook) { "--epsilon needs" } else { "the run takes" };
            format!("{subject} about {samples} samples and {left} more {basis} ({done})")
        }
        None if outlook.may_end_sooner() => format!("{name}: up to {left} more {basis} ({done})"),
        None => format!("{name}: about {left} more {basis} ({done})"),
    }
}

/// A bar on standard error, which `indicatif` hides unless that is a terminal.
fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {bar:40} {percent:>3}%  {msg}");
    ProgressBar::new(PERCENT as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

fn duration(seconds: f64) -> String {
    const YEAR: f64 = 365.25 * 86_400.0;
    /// From here on, only the size of the number matters.
    const CENTURY: f64 = 100.0 * YEAR;
    if seconds > CENTURY {
        format!("{} years", rough(seconds / YEAR))
    } else {
        HumanDuration(Duration::from_secs_f64(seconds.max(1.0))).to_string()
    }
}

#[cfg(test)]
mod tests {
    use qntk::qntk_kernel::context::Stage;

    use super::*;

    #[test]
    fn a_line_comes_for_a_long_job_a_correction_and_now_and_then_in_a_log() {
        let progress = Some(Progress::new(Stage::Solve, 1, 4));
        let at = |elapsed, left| Outlook { elapsed, progress, left, is_measured: true };
        assert!(!is_news(&at(1.0, Some(8.0)), None, true));
        assert!(is_news(&at(1.0, Some(10.0)), None, false));
        assert!(is_news(&at(6.0, None), None, false));

        let told = at(1.0, Some(100.0));
        assert_eq!(forecast(&told), "solve: about 2 minutes more on this machine (25% done)");
        for (outlook, on_a_terminal, in_a_log) in [
            (at(20.0, Some(100.0)), false, false),
            (at(20.0, Some(300.0)), true, true),
            (at(20.0, Some(20.0)), true, true),
            (at(40.0, Some(60.0)), false, true),
        ] {
            let news = [false, true].map(|is_log| is_news(&outlook, Some(&told), is_log));
            assert_eq!(news, [on_a_terminal, in_a_log], "{outlook:?}");
        }
    }
}
