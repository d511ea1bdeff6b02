"""The jobs of the command line."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from . import _files, _native, _settings, _shards, _tables
from ._errors import Error, warn
from ._model import as_model
from ._reports import AuditReport, InspectReport, KernelReport, PredictReport
from ._settings import Attack, Features, Options, Settings, real, text, whole

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack


def kernel(
    circuit: Any,
    observable: Any = None,
    X: ArrayLike | None = None,
    Y: ArrayLike | None = None,
    *,
    weights: Any = None,
    executor: Any = None,
    shards: int | None = None,
    checkpoint: _files.PathLike | None = None,
    **options: Unpack[Options],
) -> KernelReport:
    """The neural tangent kernel K(X, X), or K(X, Y), with the network's mean and covariance.

    Args:
        circuit, observable: Whatever `Model` takes, or a Model and None.
        X, Y: One row for each input. A circuit that takes no data needs neither.
        weights: Take the kernel of the one network with these weights, in any form that `evaluate`
            takes.
        executor: A concurrent.futures executor or a Dask client on which to sample. The result
            has the same bits as a local run. With samples, "auto" takes a method that samples.
        shards: The number of tasks for the executor, by default 16.
        checkpoint: A file that gets the samples as they come, and from which a run goes on.
        method: "auto" (the default), "sample", "exact", "statevector", "parameter-shift",
            "chain", "population" or "propagation".
        precision: Work until the rms error of the kernel is this share of its rms entry, or for
            about half a minute. Unless samples or epsilon is given, "auto" aims at 0.01.
        samples: The number of samples. A named method takes 16,384, or 256 real networks.
        epsilon, delta: Sample until every entry is within epsilon with probability 1 - delta.
        seed: Fixes the result, whatever the threads and shards. The default is 0.
        init: The distribution of the parameters: "uniform", "uniform:LOW:HIGH", "normal:SIGMA" or
            "normal:MEAN:SIGMA". A list may give families their own, as in ["w=normal:0.1"], and
            so may a dict. The default is a VQC's or a VQR's own start, and otherwise "uniform".
        centre: One number for each parameter, which is added to its draw. A dict, a Series or a
            frame is matched to `Model.parameter_names`. A readout and a bias may follow.
        simulator: For real networks: "auto" (the default), "statevector" or "propagation".
        words: The most Pauli words that propagation keeps of a real network. By default they
            grow until the result has its precision.
        max_features: The most features to which a sampled kernel on many rows is thinned. By
            default they are as many as a solve takes in under a minute.
        memory: The bytes that the job may use, or text such as "8G". The default is 4e9.
        quiet: Show no progress bar, which a job of more than about ten seconds otherwise gets.
        threads: By default all cores, or one for each shard.
        columns, data, train_rotations, keep_t_angles, amplitudes, noise, bias, readout,
            weight_shape: As for `Model`.

    Raises:
        Error: If an input is bad, or the method does not suit the circuit.
    """
    settings = _settings.settings(options)
    model = as_model(circuit, observable, X, options)
    settings = model._started(settings, weights)
    x, y = model._rows("X", X), None if Y is None else model._rows("Y", Y, like=X)
    with model._explaining():
        _native.check_kernel(model._native, settings, len(x), len(x if y is None else y))
        run = _shards.sample(executor, shards, checkpoint, model, settings, x, y)
        report = KernelReport(_native.kernel(model._native, settings, x, y, run), model._warnings)
    _warn_if_exact(report.method, settings)
    return report


def predict(
    circuit: Any,
    observable: Any,
    train: ArrayLike,
    labels: ArrayLike,
    test: ArrayLike,
    test_labels: ArrayLike | None = None,
    *,
    classify: bool = False,
    time: float | Iterable[float] = math.inf,
    learning_rate: float = 1.0,
    ridge: float | str | Iterable[float | str] | None = None,
    baselines: bool = False,
    check: int | str | None = "auto",
    weights: Any = None,
    mean_only: bool = False,
    solver: str = "auto",
    executor: Any = None,
    shards: int | None = None,
    checkpoint: _files.PathLike | None = None,
    save: _files.PathLike | None = None,
    **options: Unpack[Options],
) -> Any:
    """What the network would output on the test rows after training.

    Args:
        train, test: One row for each input.
        labels: For each training row a number, several numbers, or a class.
        test_labels: The same for the test rows, against which the prediction is scored.
        classify: Take the labels as classes. One observable tells two apart by itself, and
            otherwise each has an output.
        time, learning_rate: Those of the gradient flow.
        ridge: What is added to the kernel's diagonal, or "auto" to choose it by leave-one-out.
            The default is "auto" at infinite time, and 0 at a finite one.
        baselines: Also fit a linear and an RBF kernel.
        check: Also train so many real networks, and report their score and their distance from
            this. "auto" does so if it takes about two seconds, or fifteen where the verdict is
            not "lazy". 0 trains none.
        mean_only: Give only the mean and its score, which takes one linear solve and so far more
            rows. The report's other attributes are None.
        solver: "eigen", "cholesky" or "cg", in place of the one of least cost.
        save: A file for the fitted predictor, which `load` and `qntk apply` read. With it, `test`
            may be None.

    Returns:
        A PredictReport. With several times or ridges, a list of them from one kernel: for each
        time, one for each ridge.

    The other arguments and the errors are those of `kernel`.
    """
    settings = _settings.settings(options)
    pairs = list(itertools.product(_each(time), _each(ridge)))
    trainings = [
        _settings.training(t, learning_rate, r, baselines, check, solver=solver) for t, r in pairs
    ]
    is_sweep = _is_several(time) or _is_several(ridge)
    if not trainings or (is_sweep and save is not None):
        raise Error("give at least one time and one ridge, and with save= just one of each")
    if save is not None:
        _native.check_writable(save)
    model = as_model(circuit, observable, train, options)
    settings = model._started(settings, weights)
    classes = _tables.Classes(labels) if classify else None
    if test is None and save is None:
        # The one empty row of a circuit that takes no data, or else a refusal.
        test = model._rows("test", None)
    tables = model._split(train, labels, test, test_labels, classes)
    predictions = _settings.Predictions(tables, trainings, bool(mean_only), save is not None)
    with model._explaining():
        _native.check_prediction(model._native, settings, predictions)
        run = _shards.sample(
            executor,
            shards,
            checkpoint,
            model,
            settings,
            tables.train,
            tables.test,
            training=len(tables.train),
        )
        outcomes = _native.predict(model._native, settings, predictions, run)
        if save is not None and (predictor := outcomes[0][1]) is not None:
            _native.write(save, model._with_columns(predictor, train), private=True)
    reports = [PredictReport(native, model._warnings) for native, _ in outcomes]
    for report in reports:
        if classes:
            report.classes, report.predicted = map(
                classes.labels, (report.classes, report.predicted)
            )
    _warn_if_exact(reports[0].method, settings)
    return reports if is_sweep else reports[0]


def _is_several(value: Any) -> bool:
    return (
        isinstance(value, Iterable) and not isinstance(value, str) and getattr(value, "ndim", 1) > 0
    )


def _each(value: Any) -> list[Any]:
    return list(value) if _is_several(value) else [value]


def inspect(
    circuit: Any,
    observable: Any = None,
    inputs: ArrayLike | None = None,
    *,
    weights: Any = None,
    **options: Unpack[Options],
) -> InspectReport:
    """Whether the circuit will train on these inputs, and what its kernel costs.

    The arguments and errors are those of `kernel`. Here `epsilon` and `delta` only set the
    accuracy for which sample counts are reported.
    """
    settings = _settings.settings(options)
    model = as_model(circuit, observable, inputs, options)
    settings = model._started(settings, weights)
    rows = model._rows("inputs", inputs)
    with model._explaining():
        native = _native.inspect(model._native, settings, rows)
    return InspectReport(native, model._warnings)


def audit(
    circuit: Any = None,
    observable: Any = None,
    train: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    *,
    hide: str | Iterable[int],
    fill: str = "zero",
    ridge: float | str = 0.0,
    time: float = math.inf,
    check: int | str | None = 0,
    classify: bool = False,
    features: str | None = None,
    activation: str | None = None,
    width: int | None = None,
    weights: ArrayLike | None = None,
    start: str | None = None,
    **options: Unpack[Options],
) -> AuditReport:
    """Trains on the rows, and asks the model for each row's label with some columns hidden.

    Args:
        train, labels, classify: As for `predict`, with one label for each row.
        hide: The data columns that the attacker lacks, counted from 0, or text such as "0-31,40".
        fill: What the attacker puts in their place, "zero" or "resample".
        ridge, time: As for `predict`, but the default ridge is 0.
        check: Also train so many real networks, each on three quarters of the rows, and attack
            those. The rows that were held out are their baseline.
        features: "rf" or "ntk", to audit a classical model in place of a circuit.
        activation: Its activation: "relu", "tanh", or Hermite polynomials such as "h0+h3".
        width, weights: Its number of neurons, or else their weights, one row for each.
        start: Where the parameters of "ntk" start, "zero" or "weights".

    The other arguments and the errors are those of `kernel`.
    """
    settings = _settings.settings(options)
    if train is None or labels is None:
        raise TypeError("an audit needs train and labels")
    attack = Attack(
        _settings.numbered("a hidden column", hide),
        text("fill", fill),
        _settings.ridge_text(ridge),
        real("time", time),
        _settings.check_text(check),
    )
    targets = (_tables.Classes(labels).names if classify else _tables.values)("labels", labels)

    if features is None:
        if circuit is None or any(v is not None for v in (activation, width, weights, start)):
            raise Error("give either a circuit, or features with activation and width or weights")
        model = as_model(circuit, observable, train, options)
        settings = model._started(settings)
        rows = model._rows("train", train)
        with model._explaining():
            native = _native.audit_circuit(model._native, settings, attack, rows, targets)
        report = AuditReport(native, model._warnings)
        _warn_if_exact(report.method, settings)
        return report

    if (
        circuit is not None
        or observable is not None
        or options.keys() - {"seed", "threads", "columns"}
    ):
        raise Error("features stand in place of a circuit; leave it out, with its keywords")
    if activation is None or (width is None) == (weights is None):
        raise Error("features need an activation, and either a width or weights")
    layer = whole("width", width) if weights is None else _tables.rows("weights", weights)
    classical = Features(text("features", features), text("activation", activation), layer, start)
    rows = _tables.chosen("train", train, _tables.choice(options.get("columns")))
    return AuditReport(_native.audit_features(classical, settings, attack, rows, targets))


def _warn_if_exact(method: str | None, settings: Settings) -> None:
    if method == "exact" and settings.samples is not None:
        # A method that samples is exact only from a start with no spread.
        could_sample = settings.method in (None, "auto", "exact")
        advice = '; method="sample" would sample' if could_sample else ""
        warn("no-effect", f"samples has no effect, as the result is exact{advice}")
