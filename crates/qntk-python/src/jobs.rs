//! The jobs of the crate `qntk`, and the shards of a run.
//!
//! A job that is given a `checkpoint` goes on from its samples.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use qntk::ntk_estimate::tiling::beside_whole;
use qntk::ntk_estimate::{Checkpoint, Shard};
use qntk::{Estimator, EvaluateOptions, Outcome, PredictJob, PredictOptions, Split};

use crate::arrays::{Labels, Matrix};
use crate::files::{CheckpointFile, os_error};
use crate::model::Model;
use crate::options::{Attack, Features, Settings, Training};
use crate::predictor::Predictor;
use crate::report::Report;
use crate::worker::{Audience, run, run_watched};

/// Runs `work` on the estimator of a model.
fn estimate<T: Send + 'static>(
    model: &Bound<'_, Model>,
    settings: Settings,
    work: impl FnOnce(&Estimator, &Settings) -> qntk::Result<T> + Send + 'static,
) -> PyResult<T> {
    let (py, model) = (model.py(), Arc::clone(&model.get().0));
    run_watched(py, settings.threads, Audience::new(settings.quiet, None), move |stop| {
        work(&settings.estimator(model, stop)?, &settings)
    })
}

fn read(checkpoint: Option<PyBackedBytes>) -> qntk::Result<Option<Checkpoint>> {
    Ok(checkpoint.map(|bytes| Checkpoint::from_bytes(&bytes)).transpose()?)
}

#[pyfunction]
pub(crate) fn kernel(
    model: &Bound<'_, Model>,
    settings: Settings,
    x: Matrix,
    y: Option<Matrix>,
    checkpoint: Option<PyBackedBytes>,
) -> PyResult<Report> {
    estimate(model, settings, move |estimator, _| {
        let (x, y) = (x.0.as_ref(), y.as_ref().map(|y| y.0.as_ref()));
        Report::of_kernel(qntk::kernel_from(estimator, x, y, read(checkpoint)?)?)
    })
}

/// Refuses matrices of this size, which `kernel` would refuse only once a saved run had ended.
#[pyfunction]
pub(crate) fn check_kernel(
    model: &Bound<'_, Model>,
    settings: Settings,
    rows: usize,
    columns: usize,
) -> PyResult<()> {
    estimate(model, settings, move |estimator, _| {
        let outputs = estimator.outputs();
        Ok(beside_whole(estimator.context(), outputs * rows, outputs * columns).map(drop)?)
    })
}

/// Training and test rows with their labels.
#[derive(FromPyObject)]
pub(crate) struct Tables {
    train: Matrix,
    labels: Labels,
    test: Matrix,
    test_labels: Option<Labels>,
}

impl Tables {
    pub(crate) fn with_split<T>(
        self,
        work: impl FnOnce(Split<'_>) -> qntk::Result<T>,
    ) -> qntk::Result<T> {
        let (labels, truth) = (self.labels.into(), self.test_labels.map(Into::into));
        let split = Split::new(self.train.0.as_ref(), &labels, self.test.0.as_ref())?;
        work(truth.as_ref().map_or(Ok(split), |truth| split.with_test_labels(truth))?)
    }
}

/// A prediction for each way of training, all from one kernel.
#[derive(FromPyObject)]
pub(crate) struct Predictions {
    tables: Tables,
    trainings: Vec<Training>,
    mean_only: bool,
    wants_predictor: bool,
}

impl Predictions {
    fn with_job<T>(
        self,
        estimator: &Estimator,
        settings: &Settings,
        work: impl FnOnce(PredictJob<'_>, &[PredictOptions]) -> qntk::Result<T>,
    ) -> qntk::Result<T> {
        let options = self.trainings.iter().map(|training| training.options(settings));
        let options = options.collect::<qntk::Result<Vec<_>>>()?;
        self.tables.with_split(|split| {
            let job = PredictJob::new(estimator, split).with_mean_only(self.mean_only);
            work(job.with_predictor(self.wants_predictor), &options)
        })
    }
}

/// Each report, with its predictor if that is wanted.
#[pyfunction]
pub(crate) fn predict(
    model: &Bound<'_, Model>,
    settings: Settings,
    predictions: Predictions,
    checkpoint: Option<PyBackedBytes>,
) -> PyResult<Vec<(Report, Option<Predictor>)>> {
    estimate(model, settings, move |estimator, settings| {
        let outcomes = predictions.with_job(estimator, settings, |job, options| {
            job.run_from(read(checkpoint)?, options)
        })?;
        let convert = |Outcome { prediction, predictor, .. }| {
            Ok((Report::of_prediction(prediction)?, predictor.map(Predictor)))
        };
        outcomes.into_iter().map(convert).collect()
    })
}

/// Refuses what `predict` would refuse only once a saved run had ended.
#[pyfunction]
pub(crate) fn check_prediction(
    model: &Bound<'_, Model>,
    settings: Settings,
    predictions: Predictions,
) -> PyResult<()> {
    estimate(model, settings, move |estimator, settings| {
        predictions.with_job(estimator, settings, |job, options| {
            options.iter().try_for_each(|options| job.check(options))
        })
    })
}

#[pyfunction]
pub(crate) fn evaluate(
    model: &Bound<'_, Model>,
    settings: Settings,
    inputs: Matrix,
    weights: Vec<f64>,
    gradient: bool,
    data_gradient: bool,
) -> PyResult<Report> {
    let options =
        EvaluateOptions::default().with_gradient(gradient).with_data_gradient(data_gradient);
    estimate(model, settings, move |estimator, _| {
        Report::of_evaluation(qntk::evaluate(estimator, inputs.0.as_ref(), &weights, &options)?)
    })
}

#[pyfunction]
pub(crate) fn inspect(
    model: &Bound<'_, Model>,
    settings: Settings,
    inputs: Matrix,
) -> PyResult<Report> {
    estimate(model, settings, move |estimator, _| {
        Report::new(&qntk::inspect(estimator, inputs.0.as_ref())?)
    })
}

#[pyfunction]
pub(crate) fn audit_circuit(
    model: &Bound<'_, Model>,
    settings: Settings,
    attack: Attack,
    train: Matrix,
    labels: Labels,
) -> PyResult<Report> {
    estimate(model, settings, move |estimator, settings| {
        let options = attack.options(train.0.ncols(), settings)?;
        Report::new(&qntk::audit_circuit(estimator, train.0.as_ref(), &labels.into(), &options)?)
    })
}

#[pyfunction]
pub(crate) fn audit_features(
    py: Python<'_>,
    features: Features,
    settings: Settings,
    attack: Attack,
    train: Matrix,
    labels: Labels,
) -> PyResult<Report> {
    run_watched(py, settings.threads, Audience::new(settings.quiet, None), move |stop| {
        let options = attack.options(train.0.ncols(), &settings)?;
        let kernel = features.kernel(train.0.ncols(), options.seed)?;
        Report::new(&qntk::audit_within(
            &*kernel,
            train.0.as_ref(),
            &labels.into(),
            &options,
            &settings.context(stop),
        )?)
    })
}

/// The inputs of a run. Those of a prediction begin with so many training rows.
#[derive(FromPyObject)]
pub(crate) struct RunInputs {
    rows: Matrix,
    training: Option<usize>,
}

impl RunInputs {
    /// The estimator that the job itself has on them.
    fn estimator(&self, plain: &Estimator) -> Estimator {
        match self.training {
            Some(training) => plain.clone().anchored_to(self.rows.0.subrows(0, training)),
            None => plain.clone(),
        }
    }
}

/// The samples that shards are to share, if the job has a use for any.
#[pyfunction]
pub(crate) fn first_samples(
    model: &Bound<'_, Model>,
    settings: Settings,
    inputs: RunInputs,
) -> PyResult<Option<u64>> {
    estimate(model, settings, move |estimator, _| {
        Ok(inputs.estimator(estimator).first_run(inputs.rows.0.as_ref())?.map(|run| run.goal()))
    })
}

/// The checkpoint of one finished shard.
#[pyfunction]
pub(crate) fn shard(
    model: &Bound<'_, Model>,
    settings: Settings,
    inputs: RunInputs,
    index: usize,
    count: usize,
) -> PyResult<Vec<u8>> {
    estimate(model, settings, move |estimator, _| {
        let mut run = inputs
            .estimator(estimator)
            .start(inputs.rows.0.as_ref())?
            .with_shard(Shard::new(index, count)?)?;
        while run.advance()? {}
        Ok(run.to_bytes()?)
    })
}

/// The checkpoint of a job's first run, if it has one. It goes on from any that was `saved`, and
/// is saved to the `file`.
#[pyfunction]
pub(crate) fn resume(
    model: &Bound<'_, Model>,
    settings: Settings,
    inputs: RunInputs,
    saved: Option<PyBackedBytes>,
    file: &CheckpointFile,
) -> PyResult<Option<Vec<u8>>> {
    let file = Arc::clone(&file.0);
    estimate(model, settings, move |estimator, _| {
        let Some(mut run) = inputs.estimator(estimator).first_run(inputs.rows.0.as_ref())? else {
            return Ok(Ok(None));
        };
        if let Some(saved) = read(saved)? {
            run = run.resume(saved)?;
        }
        match file
            .complete(run, || false)
            .map_err(anyhow::Error::downcast::<qntk::ntk_estimate::Error>)
        {
            Ok(checkpoint) => Ok(Ok(Some(checkpoint.to_bytes()?))),
            Err(Ok(of_run)) => Err(of_run.into()),
            Err(Err(of_file)) => Ok(Err(os_error(of_file))),
        }
    })?
}

#[pyfunction]
pub(crate) fn merge(
    py: Python<'_>,
    first: PyBackedBytes,
    second: PyBackedBytes,
) -> PyResult<Vec<u8>> {
    run(py, Some(1), move |_| {
        Ok(Checkpoint::from_bytes(&first)?.merge(Checkpoint::from_bytes(&second)?)?.to_bytes()?)
    })
}
