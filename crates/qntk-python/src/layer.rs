//! A network as a layer of Torch.

use std::sync::Arc;

use pyo3::prelude::*;
use qntk::Context;

use crate::arrays::Matrix;
use crate::model::Model;
use crate::options::Settings;
use crate::worker::{KeptThreads, exception};

/// It keeps its simulators from one call to the next.
#[pyclass(frozen, module = "qntk._native")]
pub(crate) struct Layer {
    layer: Arc<qntk::Layer>,
    threads: KeptThreads,
}

#[pymethods]
impl Layer {
    #[new]
    fn new(model: &Model, settings: Settings) -> PyResult<Self> {
        let (context, own) = (
            Context::default().with_memory(settings.memory()),
            settings.read().map_err(exception)?,
        );
        let layer = qntk::Layer::new(Arc::clone(&model.0)).with_simulator(own.simulator);
        let layer = layer.with_resources(own.resources(&context).map_err(exception)?);
        Ok(Self { layer: layer.into(), threads: KeptThreads::new(settings.threads) })
    }

    fn forward(&self, py: Python<'_>, weights: Matrix, inputs: Matrix) -> PyResult<Matrix> {
        let layer = Arc::clone(&self.layer);
        self.threads.run(py, move |_| {
            Ok(Matrix(layer.forward(weights.0.col_as_slice(0), inputs.0.as_ref())?))
        })
    }

    /// The derivatives by the weights, which are one column, and by the inputs if those are wanted.
    fn backward(
        &self,
        py: Python<'_>,
        weights: Matrix,
        inputs: Matrix,
        by_outputs: Matrix,
        wants_by_inputs: bool,
    ) -> PyResult<(Matrix, Option<Matrix>)> {
        let layer = Arc::clone(&self.layer);
        self.threads.run(py, move |_| {
            let found = layer.backward(
                weights.0.col_as_slice(0),
                inputs.0.as_ref(),
                by_outputs.0.as_ref(),
            )?;
            let by_inputs = wants_by_inputs.then_some(found.by_inputs).transpose()?;
            Ok((Matrix(qntk::rows(&found.by_weights, 1)?.to_owned()), by_inputs.map(Matrix)))
        })
    }

    /// If it truncates: the error if that is known, the size of the values, and whether that is precise.
    fn truncation(&self, py: Python<'_>) -> Option<(Option<f64>, f64, bool)> {
        let truncation = py.detach(|| self.layer.truncation())?;
        Some((truncation.error, truncation.size, truncation.is_precise))
    }
}
