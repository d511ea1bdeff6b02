//! The native part of the Python module `qntk`, whose source is in `python/qntk`.
//!
//! | Module | Its job |
//! |---|---|
//! | `model` | Circuits and observables, from text. |
//! | `jobs` | The jobs of the crate `qntk`, and the shards of a run. |
//! | `training` | `train` and `minimize`, and tables of weights. |
//! | `compare` | Candidates, and how they are compared. |
//! | `layer` | A network as a layer of Torch. |
//! | `files` | Atomic writes, the lock on a checkpoint, and text. |
//! | `predictor` | Fitted predictors. |
//! | `options` | Python's keywords as that crate's settings. |
//! | `arrays` | NumPy arrays to matrices, and back. |
//! | `report` | A job's result, with its summary, table and plot. |
//! | `worker` | Work that leaves the GIL free and stops on Ctrl-C. |

mod arrays;
mod compare;
mod files;
mod jobs;
mod layer;
mod model;
mod options;
mod predictor;
mod report;
mod training;
mod worker;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::compare::compare;
    #[pymodule_export]
    use crate::files::{CheckpointFile, check_writable, decode, write};
    #[pymodule_export]
    use crate::jobs::{
        audit_circuit, audit_features, check_kernel, check_prediction, evaluate, first_samples,
        inspect, kernel, merge, predict, resume, shard,
    };
    #[pymodule_export]
    use crate::layer::Layer;
    #[pymodule_export]
    use crate::model::{Model, ansatz, chosen_columns, missing_classes};
    #[pymodule_export]
    use crate::options::byte_count;
    #[pymodule_export]
    use crate::predictor::Predictor;
    #[pymodule_export]
    use crate::report::{png, spell};
    #[pymodule_export]
    use crate::training::{best_weights, check_weights, minimize, train};

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("VERSION", env!("CARGO_PKG_VERSION"))
    }
}
