//! `train` and `minimize`, which are saved as they go and still report if they are stopped.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use qntk::{Estimator, Keeper, MinimizeOptions, NetworkWeights, TrainOptions};
use qntk_frontend::TrainingKeeper;

use crate::arrays::{Labels, Matrix};
use crate::files::{CheckpointFile, os_error};
use crate::jobs::Tables;
use crate::model::Model;
use crate::options::Settings;
use crate::report::Report;
use crate::worker::{Audience, exception, run_to_a_result};

/// Weights as Python has read them, with any names of their rows and columns.
#[derive(FromPyObject)]
pub(crate) struct WeightTable {
    numbers: Matrix,
    row_names: Vec<String>,
    column_names: Vec<String>,
}

impl WeightTable {
    fn read(
        &self,
        model: &qntk::Model,
        warnings: &mut Vec<String>,
    ) -> qntk::Result<NetworkWeights> {
        NetworkWeights::from_table(
            model,
            self.numbers.0.as_ref(),
            [&self.row_names, &self.column_names],
            warnings,
        )
    }
}

/// The warnings about reading a table of weights.
#[pyfunction]
pub(crate) fn check_weights(model: &Model, table: WeightTable) -> PyResult<Vec<String>> {
    let mut warnings = Vec::new();
    table.read(&model.0, &mut warnings).map(|_| warnings).map_err(exception)
}

/// The weights of its only start or of its best, which may have to be those of `one_network`, and the
/// same warnings.
#[pyfunction]
pub(crate) fn best_weights(
    model: &Model,
    table: WeightTable,
    one_network: bool,
) -> PyResult<(Vec<f64>, Vec<String>)> {
    let mut warnings = Vec::new();
    let weights = table.read(&model.0, &mut warnings).map_err(exception)?;
    let best = match one_network {
        true => weights.one_network(&model.0),
        false => weights.best().map(<[f64]>::to_vec),
    };
    Ok((best.map_err(exception)?, warnings))
}

/// What both jobs take.
#[derive(FromPyObject)]
pub(crate) struct Descent {
    optimizer: Option<String>,
    steps: usize,
    learning_rate: Option<f64>,
    starts: usize,
    patience: Option<usize>,
    weights: Option<WeightTable>,
}

/// What only `train` does.
#[derive(FromPyObject)]
pub(crate) struct Fitting {
    tables: Tables,
    loss: String,
    ridge: String,
    batch: Option<usize>,
    validation: Option<(Matrix, Labels)>,
    compare: bool,
}

/// Who follows a run: a function of its steps, and a checkpoint with what that holds.
#[derive(FromPyObject)]
pub(crate) struct Followers<'py> {
    progress: Option<Py<PyAny>>,
    file: Option<Bound<'py, CheckpointFile>>,
    saved: Option<PyBackedBytes>,
}

/// The report, the circuits of the best start, and the exception that has stopped the run, if one has.
type Ending = (Report, Vec<String>, Option<PyErr>);

impl Descent {
    fn options(&self, model: &qntk::Model) -> qntk::Result<MinimizeOptions> {
        let mut options =
            MinimizeOptions::default().with_steps(self.steps).with_starts(self.starts);
        options.optimizer = self.optimizer.as_deref().map(str::parse).transpose()?;
        (options.learning_rate, options.patience) = (self.learning_rate, self.patience);
        options.weights =
            self.weights.as_ref().map(|it| it.read(model, &mut Vec::new())).transpose()?;
        Ok(options)
    }
}

#[pyfunction]
pub(crate) fn train(
    model: &Bound<'_, Model>,
    settings: Settings,
    descent: Descent,
    fitting: Fitting,
    followers: Followers<'_>,
) -> PyResult<Ending> {
    follow(model, settings, followers, move |estimator, keeper| {
        let MinimizeOptions { optimizer, steps, learning_rate, starts, patience, weights, .. } =
            descent.options(estimator.model())?;
        let mut options = TrainOptions::default()
            .with_optimizer(optimizer.unwrap_or_default())
            .with_loss(fitting.loss.parse()?)
            .with_steps(steps)
            .with_starts(starts)
            .with_compare(fitting.compare);
        (options.learning_rate, options.patience, options.weights) =
            (learning_rate, patience, weights);
        (options.ridge, options.batch) = (fitting.ridge.parse()?, fitting.batch);
        options.validation = fitting.validation.map(|(rows, labels)| (rows.0, labels.into()));
        let report = fitting
            .tables
            .with_split(|split| qntk::train_resumably(estimator, split, &options, keeper))?;
        let circuits = report.circuits(estimator.model())?;
        Ok((Report::of_training(report)?, circuits))
    })
}

#[pyfunction]
pub(crate) fn minimize(
    model: &Bound<'_, Model>,
    settings: Settings,
    descent: Descent,
    followers: Followers<'_>,
) -> PyResult<Ending> {
    follow(model, settings, followers, move |estimator, keeper| {
        let report =
            qntk::minimize_resumably(estimator, &descent.options(estimator.model())?, keeper)?;
        Ok((Report::new(&report)?, vec![report.circuit(estimator.model())?]))
    })
}

fn follow(
    model: &Bound<'_, Model>,
    settings: Settings,
    Followers { progress, file, saved }: Followers<'_>,
    work: impl FnOnce(&Estimator, &dyn Keeper) -> qntk::Result<(Report, Vec<String>)> + Send + 'static,
) -> PyResult<Ending> {
    let (py, model) = (model.py(), Arc::clone(&model.get().0));
    let keeper = TrainingKeeper::new(
        file.map(|file| Arc::clone(&file.get().0)),
        saved.map(|it| it.to_vec()),
    );
    let audience = Audience::new(settings.quiet, progress.as_ref());
    let (((report, circuits), saves), raised) =
        run_to_a_result(py, settings.threads, audience, move |stop| {
            Ok((work(&settings.estimator(model, stop)?, &keeper)?, keeper.outcome()))
        })?;
    Ok((report, circuits, saves.err().map(os_error).or(raised)))
}
