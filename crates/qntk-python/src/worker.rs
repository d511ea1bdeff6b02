//! Work that leaves the GIL free and stops on Ctrl-C.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use qntk::qntk_kernel::context::{Progress, Stage};
use qntk_frontend::pace::Pace;
use rayon::ThreadPool;

pyo3::import_exception!(qntk._errors, Error);

/// How often Python gets to handle its signals.
const POLL: Duration = Duration::from_millis(50);

/// How often the progress bar is drawn. In a log, each time takes a line's worth of bytes.
const REDRAW: Duration = Duration::from_secs(1);

/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// The line between the work and the thread that waits for it.
#[derive(Clone)]
pub(crate) struct Stop {
    /// Set once the work is to end.
    is_abandoned: Arc<AtomicBool>,
    news: Arc<Mutex<News>>,
}

struct News {
    pace: Pace,
    /// The latest report of training that has not been passed on.
    steps: Option<Progress>,
}

impl Stop {
    fn new() -> Self {
        let news = News { pace: Pace::new(Instant::now()), steps: None };
        Self { is_abandoned: Arc::default(), news: Arc::new(Mutex::new(news)) }
    }

    fn news(&self) -> MutexGuard<'_, News> {
        self.news.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The progress callback that ends the work.
    pub(crate) fn callback(self) -> impl Fn(&Progress) -> ControlFlow<()> + Send + Sync {
        move |progress| {
            let mut news = self.news();
            news.pace.note(*progress, Instant::now());
            if progress.stage == Stage::Training && progress.total > 0 {
                news.steps = Some(*progress);
            }
            match self.is_abandoned.load(Ordering::Relaxed) {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        }
    }
}

/// Who hears how the work gets on. They are called on the thread that waits.
#[derive(Default)]
pub(crate) struct Audience<'a> {
    /// Whether a long job must show no progress bar.
    is_quiet: bool,
    /// It gets the steps of training that are done, and their total.
    of_steps: Option<&'a Py<PyAny>>,
    /// A `qntk._progress.Bar` once the job proves long, and when it is next drawn.
    bar: Option<(Py<PyAny>, Instant)>,
}

impl<'a> Audience<'a> {
    /// A caller who follows the steps needs no bar.
    pub(crate) fn new(is_quiet: bool, of_steps: Option<&'a Py<PyAny>>) -> Self {
        Self { is_quiet: is_quiet || of_steps.is_some(), of_steps, bar: None }
    }

    /// Passes on any news, and lets Python handle its signals.
    fn attend(&mut self, py: Python<'_>, stop: &Stop) -> PyResult<()> {
        let steps = stop.news().steps.take();
        if let (Some(watcher), Some(steps)) = (self.of_steps, steps) {
            watcher.call1(py, (steps.done, steps.total))?;
        }
        let now = Instant::now();
        let outlook = stop.news().pace.outlook(now);
        if self.bar.is_none() && outlook.is_long() && !self.is_quiet {
            self.bar = Some((py.import("qntk._progress")?.call_method0("Bar")?.unbind(), now));
        }
        if let Some((bar, due)) = self.bar.as_mut().filter(|(_, due)| *due <= now) {
            let state = (outlook.name(), outlook.share(), outlook.left, outlook.may_end_sooner());
            bar.call_method1(py, "show", state)?;
            *due = now + REDRAW;
        }
        py.check_signals()
    }
}

/// Runs `work` on so many threads, or on all cores, and waits for it without the GIL.
///
/// A signal's exception returns at once. The work then ends at its next progress report, and a
/// step that makes none is left to finish. Each call has its own pool, so such a step holds up no
/// later call, and a forked process inherits no pool whose threads are gone.
pub(crate) fn run<T: Send + 'static>(
    py: Python<'_>,
    threads: Option<usize>,
    work: impl FnOnce(Stop) -> qntk::Result<T> + Send + 'static,
) -> PyResult<T> {
    run_watched(py, threads, Audience::default(), work)
}

/// As [`run`], before an `audience`. An exception of theirs ends the work.
pub(crate) fn run_watched<T: Send + 'static>(
    py: Python<'_>,
    threads: Option<usize>,
    audience: Audience<'_>,
    work: impl FnOnce(Stop) -> qntk::Result<T> + Send + 'static,
) -> PyResult<T> {
    Ok(wait_for(py, &pool(threads)?, audience, false, work)?.0)
}

/// The same for work that has a result even if it is stopped. The first exception comes back beside
/// that, and only a second returns at once.
pub(crate) fn run_to_a_result<T: Send + 'static>(
    py: Python<'_>,
    threads: Option<usize>,
    audience: Audience<'_>,
    work: impl FnOnce(Stop) -> qntk::Result<T> + Send + 'static,
) -> PyResult<(T, Option<PyErr>)> {
    wait_for(py, &pool(threads)?, audience, true, work)
}

/// Threads for many short calls, each of which would take longer to start its own.
pub(crate) struct KeptThreads {
    threads: Option<usize>,
    /// With the process that has started them.
    pool: Mutex<Option<(u32, Arc<ThreadPool>)>>,
}

impl KeptThreads {
    pub(crate) fn new(threads: Option<usize>) -> Self {
        Self { threads, pool: Mutex::default() }
    }

    /// As [`run`].
    pub(crate) fn run<T: Send + 'static>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(Stop) -> qntk::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let mut kept = self.pool.lock().unwrap_or_else(PoisonError::into_inner);
        // A forked process has none of those threads, and may find their locks taken.
        std::mem::forget(kept.take_if(|(process, _)| *process != std::process::id()));
        let own =
            kept.take().map_or_else(|| pool(self.threads).map(Arc::new), |(_, pool)| Ok(pool))?;
        *kept = Some((std::process::id(), Arc::clone(&own)));
        drop(kept);
        Ok(wait_for(py, &own, Audience::default(), false, work)?.0)
    }
}

fn pool(threads: Option<usize>) -> PyResult<ThreadPool> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads.unwrap_or(0))
        .stack_size(STACK_BYTES)
        // Without a handler a panic would abort the interpreter. It drops the sender instead.
        .panic_handler(drop)
        .build()
        .map_err(|cause| PyRuntimeError::new_err(format!("cannot start threads: {cause}")))
}

fn wait_for<T: Send + 'static>(
    py: Python<'_>,
    pool: &ThreadPool,
    mut audience: Audience<'_>,
    outlasts_an_exception: bool,
    work: impl FnOnce(Stop) -> qntk::Result<T> + Send + 'static,
) -> PyResult<(T, Option<PyErr>)> {
    let (sender, receiver) = mpsc::channel();
    let stop = Stop::new();
    let signal = stop.clone();
    pool.spawn(move || drop(sender.send(work(signal))));

    let mut first = None;
    let mut attend = || match Python::attach(|py| {
        if first.is_none() { audience.attend(py, &stop) } else { py.check_signals() }
    }) {
        Err(raised) if outlasts_an_exception && first.is_none() => {
            stop.is_abandoned.store(true, Ordering::Relaxed);
            first = Some(raised);
            Ok(())
        }
        attended => attended,
    };
    let outcome = py.detach(move || {
        loop {
            match receiver.recv_timeout(POLL) {
                Ok(result) => return attend().map(|()| result),
                Err(RecvTimeoutError::Timeout) => attend()?,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(PyRuntimeError::new_err("qntk panicked; please report this"));
                }
            }
        }
    });
    stop.is_abandoned.store(true, Ordering::Relaxed);
    if let Some((bar, _)) = audience.bar {
        bar.call_method0(py, "close")?;
    }
    match outcome? {
        Ok(result) => Ok((result, first)),
        Err(error) => Err(first.unwrap_or_else(|| exception(error))),
    }
}

/// `qntk.Error`, with the same line, and with the message's settings as keywords.
pub(crate) fn exception(error: impl Into<qntk::Error>) -> PyErr {
    let error = error.into();
    Error::new_err((qntk::Spelling::Keywords.apply(&error.to_string()), error.line()))
}
