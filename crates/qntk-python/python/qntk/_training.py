"""Real networks: their training, and their outputs at given weights."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import _native, _settings, _tables
from ._model import as_model
from ._reports import EvaluateReport, TrainReport
from ._settings import Descent, Options, real, text, whole

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack


def train(
    circuit: Any,
    observable: Any,
    train: ArrayLike,
    labels: ArrayLike,
    test: ArrayLike | None = None,
    test_labels: ArrayLike | None = None,
    *,
    classify: bool = False,
    optimizer: str = "gd",
    steps: int = 200,
    learning_rate: float | None = None,
    ridge: float | str = 0.0,
    starts: int = 1,
    loss: str = "square",
    compare: bool = False,
    progress: Callable[[int, int], object] | None = None,
    **options: Unpack[Options],
) -> TrainReport:
    """Really trains the network, or one for each column of the labels or of three or more classes.

    A run that diverges gives a QntkWarning that names a stable rate.

    Args:
        optimizer: "gd", "adam" or "lbfgs". N steps of "gd" stand for `time=N` of `predict`.
        steps: The number of steps, each on all training rows.
        learning_rate: By default 1 for "gd" and 0.05 for "adam", or less if that is unstable.
        ridge: Adds ridge / 2 times the squared distance from the start to the loss.
        starts: How many times to train from new random parameters.
        loss: "square", or with `classify` also "cross-entropy". That takes outputs that are
            probabilities as such, and others by their softmax or the logistic function.
        compare: Also compute the kernel. Its prediction is `forecast`, and is in the plot.
        progress: Called now and then with the steps done and their total, over all networks.

    The other arguments and the errors are those of `predict`. `seed`, `init` and `centre` choose
    the starts.
    """
    settings = _settings.settings(options)
    descent = Descent(
        optimizer=text("optimizer", optimizer),
        loss=text("loss", loss),
        steps=whole("steps", steps),
        learning_rate=None if learning_rate is None else real("learning_rate", learning_rate),
        ridge=_settings.ridge_text(ridge),
        starts=whole("starts", starts, 1),
        compare=bool(compare),
    )
    if progress is not None and not callable(progress):
        raise TypeError(f"progress is {progress!r}, but it must be a function of (done, total)")
    model = as_model(circuit, observable, train, options)
    settings = model._started(settings)
    classes = _tables.Classes(labels) if classify else None
    tables = model._split(train, labels, test, test_labels, classes)
    with model._explaining():
        native, circuits = _native.train(model._native, settings, descent, tables, progress)
    report = TrainReport(native, model._warnings)
    report.circuits = circuits
    if classes:
        report.classes, report.predicted = map(classes.labels, (report.classes, report.predicted))
    return report


def evaluate(
    circuit: Any,
    observable: Any,
    weights: Any,
    X: ArrayLike | None = None,
    *,
    gradient: bool = False,
    data_gradient: bool = False,
    **options: Unpack[Options],
) -> EvaluateReport:
    """The outputs of the real network at given weights, at any width.

    Args:
        weights: The circuit's parameters, then any weights of a readout by output, and then any
            biases, as a row of `TrainReport.theta` has them. A dict, a Series or a frame is
            matched to `Model.parameter_names`.
        X: One row for each input. A circuit that takes no data needs none.
        gradient, data_gradient: Also give the derivatives by the weights, or by the data.

    The other arguments and the errors are those of `kernel`. `simulator`, `words` and `precision`
    choose how the network is simulated.
    """
    settings = _settings.settings(options)
    model = as_model(circuit, observable, X, options)
    numbers, rows = (
        model._in_order("weights", *_settings.named_vector("weights", weights)),
        model._rows("X", X),
    )
    with model._explaining():
        native = _native.evaluate(
            model._native, settings, rows, numbers, bool(gradient), bool(data_gradient)
        )
    return EvaluateReport(native, model._warnings)
