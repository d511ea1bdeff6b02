"""The trained network as a scikit-learn estimator."""

from __future__ import annotations

import math
import re
import traceback
from typing import TYPE_CHECKING, Any, cast

import joblib
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _files, _native, _settings, _tables
from ._errors import Error
from ._kinds import is_network
from ._model import ansatz, as_model
from ._reports import Floats, PredictReport
from ._settings import Options

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


# What scikit-learn calls the columns of an array.
_AUTOMATIC_NAME = re.compile(r"x\d+")


def _is_selection(header: list[str]) -> bool:
    """Whether these are some of scikit-learn's automatic names, in their order."""
    numbers = [int(name[1:]) for name in header if _AUTOMATIC_NAME.fullmatch(name)]
    return 0 < len(numbers) == len(header) and numbers == sorted(numbers)


def _is_in_pipeline_on_array() -> bool:
    """Whether the caller is a pipeline whose own input has no names, so that it made up any here.

    Under `set_output(transform="pandas")` nothing in a frame tells such names from a user's.
    """
    callers = (frame for frame, _ in traceback.walk_stack(None))
    for names in (frame.f_locals for frame in callers if frame.f_code.co_name == "fit"):
        if isinstance(names.get("self"), Pipeline) and _tables.header(names.get("X")) is None:
            return True
    return False


class _NtkEstimator(BaseEstimator):
    # For pickles that were made without them.
    precision: float | None = None
    words: int | None = None
    max_features: int | None = None
    centre: Any = None
    amplitudes: Any = None
    noise: Any = None
    keep_t_angles: bool = False
    mean_only: bool = False
    solver: str = "auto"
    bias: bool = False
    readout: bool = False
    _outputs: Any = slice(None)
    _is_by_position = False

    def __init__(
        self,
        circuit: Any = None,
        observable: Any = None,
        *,
        ridge: float | str | None = None,
        time: float = math.inf,
        learning_rate: float = 1.0,
        mean_only: bool = False,
        solver: str = "auto",
        method: str = "auto",
        precision: float | None = None,
        samples: int | None = None,
        words: int | None = None,
        max_features: int | None = None,
        epsilon: float | None = None,
        delta: float = 0.05,
        seed: int = 0,
        init: Any = None,
        centre: Any = None,
        memory: int | str | None = None,
        threads: int | None = None,
        data: str = "x",
        train_rotations: bool = False,
        keep_t_angles: bool = False,
        amplitudes: Any = None,
        noise: Any = None,
        bias: bool = False,
        readout: bool = False,
        weight_shape: Any = None,
    ) -> None:
        self.circuit = circuit
        self.observable = observable
        self.ridge = ridge
        self.time = time
        self.learning_rate = learning_rate
        self.mean_only = mean_only
        self.solver = solver
        self.method = method
        self.precision = precision
        self.samples = samples
        self.words = words
        self.max_features = max_features
        self.epsilon = epsilon
        self.delta = delta
        self.seed = seed
        self.init = init
        self.centre = centre
        self.memory = memory
        self.threads = threads
        self.data = data
        self.train_rotations = train_rotations
        self.keep_t_angles = keep_t_angles
        self.amplitudes = amplitudes
        self.noise = noise
        self.bias = bias
        self.readout = readout
        self.weight_shape = weight_shape

    def _options(self) -> Options:
        # In scikit-learn, a ColumnTransformer chooses the columns.
        names = Options.__annotations__.keys() - {"columns", "quiet", "simulator"}
        return cast(Options, {name: getattr(self, name) for name in names})

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if callable(self.circuit) or is_network(self.circuit):
            # Pickle finds a function by its name. A decorator has given that to the QNode, and a
            # network's `interpret` has none.
            state["circuit"] = joblib.wrap_non_picklable_objects(self.circuit, keep_wrapper=False)
        if "_predictor" in state:
            state["_predictor"] = self._predictor.to_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_predictor" in state:
            state = state | {"_predictor": _native.Predictor(state["_predictor"])}
        # A shallow copy gets the state as it is, with the wrapper.
        super().__setstate__(
            state | {"circuit": getattr(state["circuit"], "_obj", state["circuit"])}
        )

    def save(self, path: _files.PathLike) -> None:
        """Writes the fit for `qntk.load` and `qntk apply`, which need no scikit-learn."""
        check_is_fitted(self)
        header = list(getattr(self, "feature_names_in_", ())) or None
        family = "" if self.circuit is None or self._is_by_position else self.model_._family
        predictor = self._predictor.with_columns(family, header, self.n_features_in_, self._columns)
        _native.write(path, predictor.to_bytes(), private=True)

    def _fit(self, X: Floats, labels: Floats | list[str]) -> None:
        settings = _settings.settings(self._options())
        training = _settings.training(
            self.time,
            self.learning_rate,
            self.ridge,
            baselines=False,
            solver=self.solver,
        )
        circuit, observable = self.circuit, self.observable
        if circuit is None:
            circuit = ansatz("brickwork", qubits=X.shape[1], depth=2, encoding="angle")
            observable = "sum-z" if observable is None else observable
        model = as_model(circuit, observable, X, self._options())
        settings = model._started(settings)
        header = list(getattr(self, "feature_names_in_", ()))
        is_by_position = bool(header) and _is_in_pipeline_on_array()
        try:
            columns = model._columns("X", None if is_by_position else header or None, X.shape[1])
        except Error:
            # The names of the ready-made circuit's symbols are no concern of the caller's, and
            # a selection of features leaves gaps in the numbers.
            if self.circuit is not None and not _is_selection(header):
                raise
            columns, is_by_position = model._columns("X", None, X.shape[1]), True
        rows = _tables.rows("X", X[:, columns])
        tables = _settings.Tables(rows, labels, rows[:0], None)
        fit = _settings.Predictions(tables, [training], bool(self.mean_only), wants_predictor=True)
        with model._explaining():
            ((native, predictor),) = _native.predict(model._native, settings, fit, None)
        self.report_ = PredictReport(native, model._warnings)
        self.model_, self._columns = model, columns
        self._predictor = cast(_native.Predictor, predictor)
        self._is_by_position = is_by_position

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_predictor")

    def _apply(self, job: Any, X: ArrayLike) -> Any:
        check_is_fitted(self)
        rows = _tables.rows("X", validate_data(self, X, reset=False)[:, self._columns])
        return job(self._predictor, rows, _settings.settings(self._options()))


class NtkRegressor(MultiOutputMixin, RegressorMixin, _NtkEstimator):
    """The mean of a wide quantum neural network that is trained by gradient flow.

    The parameters are those of `qntk.predict`. Without a circuit it uses the brickwork ansatz of
    depth 2, with ry(x) on one qubit for each column, and the observable "sum-z".

    Attributes:
        model_: The `Model` that was fitted.
        report_: The `PredictReport` of the fit, with its method, rank and ridge.
    """

    __module__ = "qntk"

    def fit(self, X: ArrayLike, y: ArrayLike) -> NtkRegressor:
        """Fits one number, or several, for each row."""
        rows, targets = validate_data(self, X, y, multi_output=True, y_numeric=True)
        self._fit(rows, _tables.values("y", targets))
        self._is_flat = targets.ndim == 1
        return self

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """The mean output, and if asked the standard deviation of one trained network about it.

        For the sampling error of the mean itself, see `stderr` of `qntk.predict`.
        """
        if not return_std:
            return self._shaped(self._apply(_native.Predictor.mean, X))
        report = PredictReport(self._apply(_native.Predictor.apply, X))
        variance = report.output_variance
        if variance is None:
            variance = report.variance[:, None].repeat(report.mean.shape[1], axis=1)
        return self._shaped(report.mean), self._shaped(np.sqrt(variance))

    def _shaped(self, outputs: Floats) -> Floats:
        return outputs[:, 0] if self._is_flat else outputs


class NtkClassifier(ClassifierMixin, _NtkEstimator):
    """As `NtkRegressor`, on classes. A row gets the class of its largest output.

    One observable tells two classes apart by itself. Otherwise they are fitted one-hot.

    Attributes:
        classes_: The classes, sorted.
        model_, report_: As for `NtkRegressor`.
    """

    __module__ = "qntk"

    def fit(self, X: ArrayLike, y: ArrayLike) -> NtkClassifier:
        """Fits one class for each row."""
        rows, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        classes, outputs = np.unique(labels, return_inverse=True)
        names = [str(label) for label in classes]
        row_names = [names[output] for output in outputs]
        _tables.warn_of_missing_classes(row_names)
        self._fit(rows, row_names)
        # The fit puts the class "9" before "10", and scikit-learn after it.
        fitted = self._predictor.classes or []
        self._outputs = [fitted.index(name) for name in names]
        self.classes_ = self.report_.classes = classes
        self.report_.predicted = classes[:0]
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """The output for each class or, for two classes, the second less the first."""
        outputs: Floats = self._apply(_native.Predictor.mean, X)[:, self._outputs]
        return outputs[:, 1] - outputs[:, 0] if len(self.classes_) == 2 else outputs

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The share of trained networks that would give each class, over their random starts.

        It is no calibrated chance of being right. For that, use `CalibratedClassifierCV`.
        """
        report = PredictReport(self._apply(_native.Predictor.apply, X))
        if report.probabilities is None:
            raise Error("these rows are too many for coupled outputs; pass fewer at a time")
        return report.probabilities[:, self._outputs]

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class of each row."""
        largest = self._apply(_native.Predictor.mean, X)[:, self._outputs].argmax(axis=1)
        return np.asarray(self.classes_[largest])
