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
from protocol import RefusalError, Vector, serve
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.preprocessing import MinMaxScaler, StandardScaler

TRAIN_ROWS, TEST_ROWS = 100, 50

# In place of a VQC's own start on [0, 1).
UNIFORM = {"init": "uniform"}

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


CASES: dict[str, Callable[[], Case]] = {
    "default-vqc": lambda: Case(qiskit_models.default_vqc(10), cancer(10).shares(), UNIFORM),
    "qcnn": lambda: Case(qiskit_models.qcnn(64), three_or_five().shares()),
    "z-map": lambda: Case(qiskit_models.z_map(30), cancer().shares()),
    "linear-zz-map": lambda: Case(qiskit_models.linear_zz_map(30), cancer().shares(), UNIFORM),
    "variational-classifier": lambda: of_qnode(
        pennylane_models.variational_classifier, three_or_five().bits(), (2, 64, 3), bias=True
    ),
    "strongly-entangling": lambda: of_qnode(
        pennylane_models.strongly_entangling, three_or_five().angles(), (2, 64, 3), bias=True
    ),
    "one-z-a-class": lambda: of_qnode(pennylane_models.one_z_a_class, digits().angles(), (6, 64)),
    "sim-14": lambda: of_qnode(pennylane_models.sim_14, cancer().angles(), (1, 2, 2, 30)),
    "sim-19": lambda: of_qnode(pennylane_models.sim_19, cancer().angles(), (2, 3, 30)),
    "reuploading": lambda: of_qnode(
        pennylane_models.reuploading,
        cancer().angles(),
        {"omegas": (5, 10, 3), "thetas": (5, 10, 3)},
        init="uniform:0:1",
    ),
    "iqp": lambda: of_qnode(pennylane_models.iqp, cancer(10).angles(), (10, 10, 3)),
    "dressed": lambda: of_qnode(
        pennylane_models.dressed,
        cancer().scaled(StandardScaler()),
        {"dense": (30, 30), "weights": (3, 30)},
        init=f"dense=normal:{1 / 30}",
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


def predict(name: str) -> dict[str, Any]:
    """The time runs from the network as its library made it to the finished prediction."""
    case = CASES[name]()
    start = time.perf_counter()
    try:
        report = call(qntk.predict, case, baselines=True, check=0)
    except qntk.Error as error:
        raise RefusalError(f"{name}: {error}") from error
    return {
        "seconds": time.perf_counter() - start,
        "data": case.data.name,
        "qubits": report.qubits,
        "method": report.method,
        "regime": report.regime,
        "warnings": [warning["kind"] for warning in report.warnings],
        "accuracy": report.accuracy,
        "rbf": next(each["accuracy"] for each in report.baselines if each["kernel"] == "rbf"),
    }


def train(name: str) -> float:
    """The accuracy of real networks, unless the error of their simulation is unknown."""
    try:
        report = call(qntk.train, CASES[name](), optimizer="lbfgs")
    except qntk.Error as error:
        raise RefusalError(f"training {name}: {error}") from error
    if report.simulation_error is None:
        raise RefusalError(f"training {name}: its truncated outputs do not settle")
    return float(report.accuracy)


if __name__ == "__main__":
    warnings.simplefilter("ignore", qntk.QntkWarning)
    logging.getLogger("qiskit_machine_learning").setLevel(logging.ERROR)
    serve(version, names, predict, train)
