"""Real networks: their training, their least energy, and their outputs at given weights."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import _files, _native, _settings, _tables, _weights
from ._errors import Error
from ._model import Model, as_model, check_has_no_start
from ._reports import EvaluateReport, MinimizeReport, TrainReport
from ._settings import Descent, Fitting, Options, Settings, real, text, whole
from ._supervision import calm, conclude, supervised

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
    batch: int | None = None,
    validation: tuple[ArrayLike, ArrayLike] | None = None,
    patience: int | None = None,
    weights: Any = None,
    checkpoint: _files.PathLike | None = None,
    compare: bool = False,
    progress: Callable[[int, int], object] | None = None,
    **options: Unpack[Options],
) -> TrainReport:
    """Really trains the network, or one for each column of the labels or of three or more classes.

    A run that diverges gives a QntkWarning that names a stable rate. Ctrl-C raises
    KeyboardInterrupt and SIGTERM raises SystemExit, once any checkpoint is saved. The attribute
    `report` of either has the weights so far.

    Args:
        optimizer: "gd", "adam" or "lbfgs". N steps of "gd" stand for `time=N` of `predict`.
        steps: The most steps.
        learning_rate: By default 1 for "gd" and 0.05 for "adam", or less if that is unstable.
        ridge: Adds ridge / 2 times the squared distance from the start to the loss.
        starts: How many times to train from new random parameters.
        loss: "square", or with `classify` also "cross-entropy". That takes outputs that are
            probabilities as such, and others by their softmax or the logistic function. "hinge" is
            max(0, 1 - y f) and "linear" is (1 - y f) / 2, for classes or labels of -1 and 1.
        batch: The rows of each step, which the seed draws. The default is all.
        validation: Rows and their labels. The weights of the step with the least loss on them are
            kept, and training stops once that no longer falls.
        patience: It stops after so many steps without a gain: by default 50, or five passes over
            the rows. With no validation rows, this compares the mean losses of so many steps.
        weights: Where training starts, in any form that `evaluate` takes. It goes on from each
            start that they hold.
        checkpoint: A file to which the run is saved every few seconds, and from which it goes on.
        compare: Also compute the kernel. Its prediction is `forecast`, and is in the plot.
        progress: Called now and then with the steps done and their total, over all networks.

    The other arguments and the errors are those of `predict`. `seed`, `init` and `centre` choose
    the starts.
    """
    settings = _settings.settings(options)
    model = as_model(circuit, observable, train, options)
    descent = _descent(model, settings, optimizer, steps, learning_rate, starts, patience, weights)
    settings = model._started(settings)
    classes = _tables.Classes(labels) if classify else None
    held_out = None
    if validation is not None:
        if not isinstance(validation, tuple | list) or len(validation) != 2:
            raise Error("validation is rows with their labels; give a pair (X, y)")
        read = classes.names if classes else _tables.values
        rows = model._rows("validation", validation[0], like=train)
        held_out = rows, read("the validation labels", _tables.in_order_of(labels, validation[1]))
    fitting = Fitting(
        tables=model._split(train, labels, test, test_labels, classes),
        loss=text("loss", loss),
        ridge=_settings.ridge_text(ridge),
        batch=None if batch is None else whole("batch", batch, 1),
        validation=held_out,
        compare=bool(compare),
    )
    with supervised(checkpoint, progress) as followers, model._explaining():
        native, circuits, raised = _native.train(
            model._native, settings, descent, fitting, followers
        )
    with calm(raised):
        report = TrainReport(native, model._warnings)
    report.circuits = circuits
    if classes:
        report.classes, report.predicted = map(classes.labels, (report.classes, report.predicted))
    _name_weights(report, model, report.networks, report.classes)
    conclude(report, raised)
    return report


def minimize(
    circuit: Any,
    observable: Any = None,
    *,
    optimizer: str | None = None,
    steps: int = 200,
    learning_rate: float | None = None,
    starts: int = 1,
    patience: int | None = None,
    weights: Any = None,
    checkpoint: _files.PathLike | None = None,
    progress: Callable[[int, int], object] | None = None,
    **options: Unpack[Options],
) -> MinimizeReport:
    """The least expectation of the observable that the circuit reaches, as in VQE and QAOA.

    The circuit takes no data. The default `optimizer` is "lbfgs", or "adam" if there is a
    `learning_rate`. The other arguments, the errors and Ctrl-C are as for `train`.
    """
    settings = _settings.settings(options)
    model = as_model(circuit, observable, None, options)
    descent = _descent(model, settings, optimizer, steps, learning_rate, starts, patience, weights)
    settings = model._started(settings)
    with supervised(checkpoint, progress) as followers, model._explaining():
        native, circuits, raised = _native.minimize(model._native, settings, descent, followers)
    with calm(raised):
        report = MinimizeReport(native, model._warnings)
    report.circuit = circuits[0]
    _name_weights(report, model, 1, None)
    conclude(report, raised)
    return report


def _name_weights(
    report: TrainReport | MinimizeReport, model: Model, networks: int, classes: Any
) -> None:
    best, labels = report.theta[report.best_start], None if classes is None else classes.tolist()
    report.weights = model._naming.weights(best, networks, labels)
    _weights.give_own_names(report, model._naming, len(best) // networks)


def _descent(
    model: Model,
    settings: Settings,
    optimizer: str | None,
    steps: int,
    learning_rate: float | None,
    starts: int,
    patience: int | None,
    weights: Any,
) -> Descent:
    if weights is not None:
        check_has_no_start(settings)
    return Descent(
        optimizer=None if optimizer is None else text("optimizer", optimizer),
        steps=whole("steps", steps),
        learning_rate=None if learning_rate is None else real("learning_rate", learning_rate),
        starts=whole("starts", starts, 1),
        patience=None if patience is None else whole("patience", patience, 1),
        weights=None
        if weights is None
        else _weights.table("weights", weights, model._native, model._naming),
    )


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
        weights: A report of `train` or `minimize`, its `weights`, or its table's best start.
            Or the circuit's parameters, then any weights of a readout by output, and then any
            biases, as a row of `TrainReport.theta` has them. A dict, a Series or a frame goes by
            its names: `Model.parameter_names`, "readout[0][1]" and "bias[0]".
        X: One row for each input. A circuit that takes no data needs none.
        gradient, data_gradient: Also give the derivatives by the weights, or by the data.

    The other arguments and the errors are those of `kernel`. `simulator`, `words` and `precision`
    choose how the network is simulated.
    """
    settings = _settings.settings(options)
    model = as_model(circuit, observable, X, options)
    numbers, rows = model._best("weights", weights), model._rows("X", X)
    with model._explaining():
        native = _native.evaluate(
            model._native, settings, rows, numbers, bool(gradient), bool(data_gradient)
        )
    return EvaluateReport(native, model._warnings)
