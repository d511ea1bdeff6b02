//! `compare`, on candidates that Python has read.

use std::sync::Arc;

use pyo3::prelude::*;
use qntk::{Candidate, CompareOptions, Spelling};

use crate::arrays::Matrix;
use crate::jobs::Tables;
use crate::model::Model;
use crate::options::Settings;
use crate::report::Report;
use crate::worker::{Audience, Stop, run_watched};

/// A candidate, with its model and its settings or else the reason why it has none.
#[derive(FromPyObject)]
pub(crate) struct Entry {
    name: String,
    size: Option<f64>,
    model: Option<(Py<Model>, Settings)>,
    inputs: Option<Matrix>,
    refusal: String,
}

#[derive(FromPyObject)]
pub(crate) enum Rows {
    Labelled(Tables),
    Unlabelled(Matrix),
}

#[derive(FromPyObject)]
pub(crate) struct Comparing {
    optimizer: Option<String>,
    loss: String,
    steps: usize,
    learning_rate: Option<f64>,
    ridge: String,
    batch: Option<usize>,
    folds: Option<usize>,
    starts: usize,
    budget: f64,
}

impl Entry {
    fn candidate(self, stop: &Stop) -> Candidate {
        let Some((model, settings)) = self.model else {
            return Candidate::refused(self.name, self.refusal);
        };
        let mut candidate = match settings.estimator(Arc::clone(&model.get().0), stop.clone()) {
            Ok(estimator) => Candidate::new(self.name, estimator),
            Err(error) => Candidate::refused(self.name, error.to_string()),
        };
        if let Some(inputs) = self.inputs {
            candidate = candidate.with_inputs(inputs.0);
        }
        self.size.into_iter().fold(candidate, Candidate::with_size)
    }
}

impl Comparing {
    fn options(&self) -> qntk::Result<CompareOptions> {
        let mut options = CompareOptions::default()
            .with_loss(self.loss.parse()?)
            .with_steps(self.steps)
            .with_starts(self.starts)
            .with_budget(self.budget);
        options.optimizer = self.optimizer.as_deref().map(str::parse).transpose()?;
        (options.learning_rate, options.ridge) = (self.learning_rate, self.ridge.parse()?);
        (options.batch, options.folds) = (self.batch, self.folds);
        Ok(options)
    }
}

/// Of the `settings`, only the threads and the quiet count.
#[pyfunction]
pub(crate) fn compare(
    py: Python<'_>,
    entries: Vec<Entry>,
    settings: Settings,
    rows: Rows,
    comparing: Comparing,
) -> PyResult<Report> {
    run_watched(py, settings.threads, Audience::new(settings.quiet, None), move |stop| {
        let options = &comparing.options()?;
        let candidates = &Vec::from_iter(entries.into_iter().map(|entry| entry.candidate(&stop)));
        let report = match rows {
            Rows::Labelled(tables) => {
                tables.with_split(|split| qntk::compare(candidates, split, options))
            }
            Rows::Unlabelled(inputs) => {
                qntk::compare_trainability(candidates, inputs.0.as_ref(), options)
            }
        }?;
        Report::new(&report.spelled(Spelling::Keywords))
    })
}
