"""The neural tangent kernel of quantum neural networks.

`kernel`, `predict`, `train`, `compare`, `minimize`, `evaluate`, `inspect`, `audit` and `ansatz`
mirror the command line. `Model` reads a circuit once for many calls. `NtkRegressor` and
`NtkClassifier` need scikit-learn, and `qntk.torch.Layer` needs PyTorch.
"""

import importlib
from typing import TYPE_CHECKING, Any

from ._compare import compare
from ._errors import Error, QntkWarning
from ._figure import Figure
from ._jobs import audit, inspect, kernel, predict
from ._model import Model, ansatz
from ._native import VERSION
from ._predictor import Predictor, load
from ._reports import (
    AuditReport,
    CompareReport,
    EvaluateReport,
    InspectReport,
    KernelReport,
    MinimizeReport,
    PredictReport,
    TrainReport,
)
from ._training import evaluate, minimize, train

if TYPE_CHECKING:
    from ._estimators import NtkClassifier as NtkClassifier
    from ._estimators import NtkRegressor as NtkRegressor

__version__: str = VERSION

# The estimators are left out, so that `from qntk import *` needs no scikit-learn.
__all__ = [
    "AuditReport",
    "CompareReport",
    "Error",
    "EvaluateReport",
    "Figure",
    "InspectReport",
    "KernelReport",
    "MinimizeReport",
    "Model",
    "PredictReport",
    "Predictor",
    "QntkWarning",
    "TrainReport",
    "ansatz",
    "audit",
    "compare",
    "evaluate",
    "inspect",
    "kernel",
    "load",
    "minimize",
    "predict",
    "train",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "torch":
            return importlib.import_module(".torch", __name__)
        if name not in ("NtkClassifier", "NtkRegressor"):
            raise AttributeError(f"module 'qntk' has no attribute {name!r}")
        try:
            from . import _estimators
        except ImportError as cause:
            raise ImportError(f"{name} needs scikit-learn 1.6 or later; install it") from cause
        return getattr(_estimators, name)
