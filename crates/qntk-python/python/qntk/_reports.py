"""Results. Their attributes are the keys of the command line's JSON."""

import copy
import html
import json
import os
import textwrap
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import Error, warn
from ._figure import Figure

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]


class _Views(NamedTuple):
    """The other forms of a result, made by the code that makes the command line's."""

    summary: str
    table: dict[str, Any]
    drawing: object
    html: str


class Report:
    """Lists of numbers are arrays, nested objects are dicts, and absent keys are None.

    The key `class` is the attribute `class_`.
    """

    # A slot keeps the views out of vars(), which holds only the keys.
    __slots__ = ("__dict__", "__weakref__", "_views")

    warnings: list[dict[str, str]]
    """The `kind` and `message` of each QntkWarning about the model or the result."""

    def __init__(self, native: "_native._Report", given: Iterable[dict[str, str]] = ()) -> None:
        """`given` are the warnings that reading the model gave."""
        self._views = _Views(native["summary"], native["table"], native["drawing"], native["html"])
        types = type(self).__annotations__
        vars(self).update(dict.fromkeys(types))
        for key, value in (json.loads(native["json"]) | dict(native["matrices"])).items():
            if value is not None and types.get(key) in (Floats, Floats | None, Integers):
                value = np.asarray(value, np.int64 if types[key] == Integers else np.float64)
                if key.endswith("_stderr"):
                    # JSON gives an unknown error as null.
                    value[np.isnan(value)] = np.inf
            setattr(self, "class_" if key == "class" else key, value)
        for warning in self.warnings:
            warning["message"] = _native.spell(warning["message"])
            warn(warning["kind"], warning["message"])
        self.warnings[:0] = map(dict, given)

    def summary(self) -> str:
        """The text that the command line prints."""
        return self._view().summary

    def table(self) -> dict[str, Any]:
        """The columns that the command line writes as CSV, by name. `pandas.DataFrame` takes it."""
        return copy.deepcopy(self._view().table)

    def svg(self) -> str:
        """The plot that the command line draws, as an SVG document."""
        return str(self._view().drawing)

    def to_frame(self) -> Any:
        """`table()` as a pandas DataFrame."""
        import pandas

        return pandas.DataFrame(self.table())

    def plot(self, path: str | os.PathLike[str] | None = None) -> Figure:
        """The command line's plot, which a notebook shows. A path gets it as .svg or .png."""
        figure = Figure(self.svg())
        if path is not None:
            figure.save(path)
        return figure

    def to_html(self) -> str:
        """The warnings and the summary as a fragment of HTML."""
        warnings = (f"<p><b>Warning:</b> {html.escape(w['message'])}</p>\n" for w in self.warnings)
        return "".join(warnings) + self._view().html

    def _repr_html_(self) -> str | None:
        return self.to_html() if hasattr(self, "_views") else None

    def _view(self) -> _Views:
        if not hasattr(self, "_views"):
            raise Error(
                "this report was pickled without its summary, table and plot; run the job again"
            )
        return self._views

    def __getstate__(self) -> object:
        # Pickle's oldest protocols take slots only from a method of the class's own.
        return vars(self), {"_views": self._views} if hasattr(self, "_views") else {}

    def __repr__(self) -> str:
        def brief(value: Any) -> str:
            if isinstance(value, np.ndarray):
                return f"<array {value.shape}>"
            return textwrap.shorten(repr(value), 70, placeholder=" ...")

        shown = (f"    {k}={brief(v)},\n" for k, v in vars(self).items() if v is not None)
        return f"{type(self).__name__}(\n{''.join(shown)})"


class KernelReport(Report):
    """The network before training.

    Attributes:
        ntk, stderr: The kernel K and the standard error of each entry, which is infinite where it
            is unknown.
        outputs: With several, the matrices and the mean are indexed by row × outputs + output.
        mean, mean_stderr: The mean output for each row of X.
        covariance, covariance_stderr: The covariance of the output.
        method, samples: What ran. An exact result has 0 samples.
        guarantee: The bound that was reached, with `epsilon=`.
    """

    method: str
    class_: str
    samples: int
    seed: int
    qubits: int
    parameters: int
    outputs: int
    ntk: Floats
    stderr: Floats
    mean: Floats
    mean_stderr: Floats
    covariance: Floats
    covariance_stderr: Floats
    guarantee: dict[str, Any] | None

    def table(self) -> dict[str, Any]:
        """The columns of K, named by their positions."""
        return {str(position): column.copy() for position, column in enumerate(self.ntk.T)}


class PredictReport(Report):
    """The trained network on the test rows.

    Attributes:
        mean, stderr: The mean output and its sampling error, as test rows × outputs. An error
            that is unknown is infinite.
        variance: The variance of one trained network about that mean, for each test row.
        output_variance: The same as test rows × outputs, if each has an observable of its own.
        probabilities: With `classify`, the share of trained networks that would give each class.
        classes, predicted: With `classify`, the class of each output and of each test row.
        accuracy, rmse: The score, if the test rows have labels.
        time: The training time, or None if it is infinite.
        regime: Whether real networks should follow: "lazy", "doubtful" or "outside".
        signals: What that verdict rests on.
        check: Really trained networks: their `accuracies` or `rmses`, whether those disagree with
            the prediction, and their distance from it.
        unchecked: Why none were trained unasked, and what that would cost.
        solver, estimated: The solver, and the attributes that it only estimates.

    With `mean_only`, all that takes more than a linear solve is None.
    """

    method: str
    class_: str
    samples: int
    seed: int
    qubits: int
    parameters: int
    train_rows: int
    rank: int
    solver: str | None
    estimated: list[str] | None
    ridge: float
    time: float | None
    learning_rate: float
    max_learning_rate: float | None
    mean: Floats
    stderr: Floats
    variance: Floats
    output_variance: Floats | None
    probabilities: Floats | None
    classes: NDArray[Any] | None
    predicted: NDArray[Any] | None
    accuracy: float | None
    rmse: float | None
    training_loss: float
    training_loss_stderr: float | None
    loss: dict[str, list[float]]
    leave_one_out_error: float | None
    baselines: list[dict[str, Any]] | None
    guarantee: dict[str, Any] | None
    bound: dict[str, Any] | None
    regime: str
    signals: dict[str, float]
    check: dict[str, Any] | None
    unchecked: dict[str, Any] | None


class TrainReport(Report):
    """Networks that were really trained. Each start has one for each column of labels.

    So it has for each of three or more classes. A model with several observables or a readout is
    one network for all.

    Attributes:
        theta: The trained parameters, with a row for each start: one network after the other.
            Each has the circuit's, then any weights of a readout by output, and then any biases.
        weights: Those of `best_start`, as the QNode's keyword arguments, or by Qiskit's parameters,
            or by the names in the OpenQASM. Several networks have such a dict for each class or
            column. A readout and a bias that are keywords are the arrays "readout" and "bias".
        circuits: Each network of `best_start` in OpenQASM, with its parameters put in. A comment
            at the top says so if Qiskit will not load it.
        mean: The mean over the starts, as test rows × outputs.
        variance: The variance between the starts for each test row, or None for one start.
        accuracy, rmse: The score of that mean. `accuracies` and `rmses` have that of each start.
        validation: With such rows, the loss on them and the steps whose weights were kept.
        training_loss, loss: The loss at the end and after each step, averaged over the starts.
        forecast: With `compare`, what the kernel predicts.
        simulator, simulation_error, words: As in `EvaluateReport`.
    """

    optimizer: str
    objective: str
    steps: int
    batch: int | None
    learning_rate: float | None
    ridge: float
    seed: int
    qubits: int
    parameters: int
    networks: int
    train_rows: int
    theta: Floats
    weights: dict[Any, Any]
    best_start: int
    circuits: list[str]
    mean: Floats
    variance: Floats | None
    classes: NDArray[Any] | None
    predicted: NDArray[Any] | None
    accuracy: float | None
    accuracies: Floats | None
    rmse: float | None
    rmses: Floats | None
    training_loss: float
    loss: dict[str, list[float]]
    validation: dict[str, Any] | None
    simulator: str
    simulation_error: float | None
    words: int | None
    forecast: dict[str, Any] | None


class MinimizeReport(Report):
    """The energies that the starts have reached.

    Attributes:
        energy, energies: That of `best_start`, and that of each start.
        theta: The parameters, with a row for each start.
        weights: Those of the best start, as in `TrainReport`.
        circuit: The best start in OpenQASM, with its parameters put in.
        loss: Its energy at first and after each step.
        simulator, simulation_error, words: As in `EvaluateReport`.
    """

    energy: float
    energies: Floats
    best_start: int
    theta: Floats
    weights: dict[Any, Any]
    circuit: str
    loss: dict[str, list[float]]
    optimizer: str
    steps: int
    learning_rate: float | None
    seed: int
    qubits: int
    parameters: int
    simulator: str
    simulation_error: float | None
    words: int | None


class CompareReport(Report):
    """Several candidates, ranked.

    Attributes:
        metric: What the scores measure: "accuracy", "rmse", or with no labels "gradient".
        candidates: A dict for each, best first, with its `name`, `score`, `score_stderr`, `basis`,
            `tied_with_best`, `regime`, `test_score`, `parameters`, `two_qubit_gates`, `gradient`
            and `shots_per_step`. One that was refused has an `error` in place of a score.
        baselines: The same for linear, RBF, fidelity and projected kernels, by their `kernel`.
        decay: With no labels, for one ansatz at several sizes: its `kind`, which is "exponential",
            "polynomial", "none" or "unknown", with its `rate` and `rate_stderr`.
        core_seconds: The work that was counted, in the unit of `budget`.
    """

    metric: str
    candidates: list[dict[str, Any]]
    baselines: list[dict[str, Any]]
    decay: dict[str, Any] | None
    rows: int
    folds: int | None
    training: dict[str, Any] | None
    seed: int
    core_seconds: float


class EvaluateReport(Report):
    """One real network on some rows.

    Attributes:
        values: Rows × outputs.
        gradients, data_gradients: If they were asked for, a row for each row × outputs + output,
            and a column for each weight or each column of the data.
        simulation_error: An estimate of the rms error of the values. It is 0 if nothing was
            dropped, and None if it is unknown.
        gradient_error: The same for the length of the error of one row's derivatives.
        words: The most Pauli words that were kept, if any were dropped.
    """

    qubits: int
    parameters: int
    networks: int
    values: Floats
    gradients: Floats | None
    data_gradients: Floats | None
    simulator: str
    simulation_error: float | None
    gradient_error: float | None
    words: int | None


class InspectReport(Report):
    """Whether a circuit will train.

    Attributes:
        gradient_variance, status, layers: One entry for each of `parameter_names`.
        gradient_mean_square: The variance plus the squared mean, on which the status rests.
        log10_gradient_variance, log10_gradient_mean_square: The logarithms, also of values that
            underflow. None is zero.
        shots: For each parameter, the shots at which a parameter-shift estimate's noise equals the
            derivative's rms. None is unknown, or a dead parameter.
        shots_per_step: The shots of one gradient on all rows.
        eigenvalues: Those of the kernel, largest first.
        max_learning_rate: The rate below which gradient descent is stable.
        cones: The light cone of each term of the observable.
    """

    class_: str
    method: str
    samples: int
    seed: int
    qubits: int
    parameters: int
    outputs: int
    terms: int
    rows: int
    cones: list[dict[str, int]]
    parameter_names: list[str]
    gradient_variance: Floats
    gradient_variance_stderr: Floats
    log10_gradient_variance: list[float | None]
    gradient_mean_square: Floats
    gradient_mean_square_stderr: Floats
    log10_gradient_mean_square: list[float | None]
    status: list[str]
    layers: Integers
    shots: list[float | None]
    shots_per_step: float | None
    kernel_error: float | None
    variance_method: str
    variance_samples: int
    eigenvalues: Floats
    rank: int
    condition_number: float | None
    max_learning_rate: float | None
    fluctuation: float | None
    fluctuation_stderr: float | None
    sample_counts: dict[str, Any]


class AuditReport(Report):
    """What a trained model gives away about its training labels.

    Attributes:
        alignment, stability: For each training row, F(query, row) and the row's own stability.
        attack_accuracy: The share of rows whose masked query gets the label right.
        baseline_accuracy: The same for the model that was trained without the row.
        exposed: The rows whose label is given away only because they were trained on.
        regime, signals: The verdict on whether real networks behave like this, as for `predict`.
        check: The same attack on real networks, with `check=`.
    """

    method: str | None
    samples: int | None
    alignment: Floats
    alignment_stderr: Floats
    stability: Floats
    stability_stderr: Floats
    attack_accuracy: float
    baseline_accuracy: float
    chance_accuracy: float
    leave_one_out_accuracy: float
    exposed: Integers
    threshold: float | None
    mean_alignment: float
    leave_one_out_error: float
    covariance: float
    baseline_covariance: float
    covariance_bound: float
    smallest_eigenvalue: float
    ridge: float
    time: float | None
    regime: str
    signals: dict[str, float] | None
    check: dict[str, Any] | None
    unchecked: dict[str, Any] | None
