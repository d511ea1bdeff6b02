"""Published networks on real data, as a user of the module qntk would run them."""

import logging
import math
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pennylane as qml
import pennylane_models
import qiskit
import qiskit_machine_learning
import qiskit_models
import qntk
from numpy.typing import NDArray
from protocol import Vector, serve
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.preprocessing import MinMaxScaler, StandardScaler

TRAIN_ROWS, TEST_ROWS = 100, 50

# Where Qiskit's classifiers start, and so do the demo on kernel-based training and re-uploading.
UNIT_INTERVAL = "uniform:0:1"

# The grey level from which a pixel is a 1.
INK = 8


@dataclass
class Data:
    """The training rows, and then the test rows."""

    name: str
    rows: Vector
    classes: NDArray[np.int64]

    def scaled(self, scaler: Any) -> "Data":
        return Data(
            self.name, scaler.fit(self.rows[:TRAIN_ROWS]).transform(self.rows), self.classes
        )

    def angles(self) -> "Data":
        return self.scaled(MinMaxScaler((-math.pi / 2, math.pi / 2)))

    def shares(self) -> "Data":
        return self.scaled(MinMaxScaler())

    def bits(self) -> "Data":
        return Data(self.name, (self.rows >= INK).astype(float), self.classes)


def chosen(name: str, rows: Vector, classes: NDArray[np.int64]) -> Data:
    order = np.random.default_rng(0).permutation(len(rows))[: TRAIN_ROWS + TEST_ROWS]
    return Data(name, rows[order], classes[order])


def cancer(columns: int = 30) -> Data:
    """The first ten columns are the means of what the others give errors and extremes of."""
    rows, classes = load_breast_cancer(return_X_y=True)
    return chosen("cancer", rows[:, :columns], classes)


def digits() -> Data:
    return chosen("digits", *load_digits(return_X_y=True))


def three_or_five() -> Data:
    rows, classes = load_digits(return_X_y=True)
    kept = np.isin(classes, (3, 5))
    return chosen("3 or 5", rows[kept], (classes[kept] == 5).astype(np.int64))


@dataclass
class Case:
    """A network, its data, and the keywords that are part of its description."""

    network: Any
    data: Data
    keywords: dict[str, Any] = field(default_factory=dict)


def of_qnode(function: Callable[..., Any], data: Data, shape: Any, **keywords: Any) -> Case:
    qnode = qml.QNode(function, qml.device("default.qubit"))
    return Case(qnode, data, {"weight_shape": shape, **keywords})


def strongly_entangling(layers: int) -> Case:
    network, shape = pennylane_models.strongly_entangling, (layers, 64, 3)
    return of_qnode(network, three_or_five().angles(), shape, bias=True, init=UNIT_INTERVAL)


def of_estimator(network: Any, data: Data) -> Case:
    return Case(network, data, {"init": UNIT_INTERVAL})


CASES: dict[str, Callable[[], Case]] = {
    "default-vqc": lambda: Case(qiskit_models.default_vqc(10), cancer(10).shares()),
    "qcnn": lambda: of_estimator(qiskit_models.qcnn(64), three_or_five().shares()),
    "tied-qcnn": lambda: of_estimator(
        qiskit_models.qcnn(64, is_tied=True), three_or_five().shares()
    ),
    "z-map": lambda: of_estimator(qiskit_models.z_map(30), cancer().shares()),
    "linear-zz-map": lambda: Case(qiskit_models.linear_zz_map(30), cancer().shares()),
    "variational-classifier": lambda: of_qnode(
        pennylane_models.variational_classifier,
        three_or_five().bits(),
        (2, 64, 3),
        bias=True,
        init="normal:0.01",
    ),
    "strongly-entangling": lambda: strongly_entangling(2),
    "strongly-entangling-4": lambda: strongly_entangling(4),
    "one-z-a-class": lambda: of_qnode(pennylane_models.one_z_a_class, digits().angles(), (6, 64)),
    "sim-14": lambda: of_qnode(pennylane_models.sim_14, cancer().angles(), (1, 2, 2, 30)),
    "sim-19": lambda: of_qnode(pennylane_models.sim_19, cancer().angles(), (2, 3, 30)),
    "reuploading": lambda: of_qnode(
        pennylane_models.reuploading,
        cancer().angles(),
        {"omegas": (5, 10, 3), "thetas": (5, 10, 3)},
        init=UNIT_INTERVAL,
    ),
    "iqp": lambda: of_qnode(pennylane_models.iqp, cancer(10).angles(), (10, 10, 3)),
    "dressed": lambda: of_qnode(
        pennylane_models.dressed,
        cancer().scaled(StandardScaler()),
        {"dense": (30, 30), "weights": (3, 30)},
        init=dict.fromkeys(("dense", "readout"), f"normal:{1 / 30}"),
        readout=True,
    ),
    "circuit-centric": lambda: of_qnode(
        pennylane_models.circuit_centric, three_or_five(), (4, 6, 3), bias=True
    ),
    "tree": lambda: of_qnode(pennylane_models.tree, three_or_five(), (12,), bias=True),
    "separable": lambda: of_qnode(pennylane_models.separable, three_or_five().angles(), (64, 2, 3)),
}


def version() -> str:
    return (
        f"Qiskit {qiskit.__version__}, its Machine Learning {qiskit_machine_learning.__version__} "
        f"and PennyLane {qml.__version__}"
    )


def names() -> list[str]:
    return list(CASES)


def call(job: Callable[..., Any], case: Case, **options: Any) -> Any:
    rows, classes = case.data.rows, case.data.classes
    split = rows[:TRAIN_ROWS], classes[:TRAIN_ROWS], rows[TRAIN_ROWS:], classes[TRAIN_ROWS:]
    return job(case.network, None, *split, classify=True, **case.keywords, **options)


def timed(job: Callable[..., Any], name: str, **options: Any) -> tuple[Any, dict[str, Any]]:
    """Its report unless it is refused, and the time from the network as its library made it."""
    case, start = CASES[name](), time.perf_counter()
    try:
        report, refusal = call(job, case, quiet=True, **options), None
    except qntk.Error as error:
        report, refusal = None, str(error)
    return report, {"seconds": time.perf_counter() - start, "refusal": refusal}


def describe(name: str) -> dict[str, Any]:
    case = CASES[name]()
    reading = {key: value for key, value in case.keywords.items() if key != "init"}
    model = qntk.Model(case.network, X=case.data.rows, **reading)
    return {"data": case.data.name, "qubits": model.qubits}


def predict(name: str) -> dict[str, Any]:
    report, outcome = timed(qntk.predict, name, baselines=True, check=0)
    if report is None:
        return outcome
    return outcome | {
        "accuracy": report.accuracy,
        "method": report.method,
        "regime": report.regime,
        "warnings": [warning["kind"] for warning in report.warnings],
        "rbf": next(each["accuracy"] for each in report.baselines if each["kernel"] == "rbf"),
    }


def train(name: str) -> dict[str, Any]:
    report, outcome = timed(qntk.train, name, optimizer="lbfgs")
    if report is None:
        return outcome
    return outcome | {"accuracy": report.accuracy, "simulation_error": report.simulation_error}


if __name__ == "__main__":
    warnings.simplefilter("ignore", qntk.QntkWarning)
    logging.getLogger("qiskit_machine_learning").setLevel(logging.ERROR)
    serve(version, names, describe, predict, train)
