"""Six classifiers of "Better than classical?" (Bowles, Ahmed and Schuld), with their recipes.

Each function takes the training rows and the paper's settings, and gives a `Recipe`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
import pennylane as qml
import pennylane_models
from protocol import Vector
from sklearn.preprocessing import MinMaxScaler, StandardScaler

# The separable model's logistic loss takes this multiple of its output.
SHARPNESS = 6


@dataclass
class Recipe:
    """The function of a QNode, what becomes of rows on their way to it, and how it is trained."""

    network: Callable[..., Any]
    prepare: Callable[[Vector], Vector]
    keywords: dict[str, Any] = field(default_factory=dict)
    # With several, each output is fitted to the label, and the sign of their mean is the class.
    voters: int = 1


def separable(train: Vector, encoding_layers: int) -> Recipe:
    def network(x: Any, weights: Any) -> Any:
        for wire, turns in enumerate(weights):
            for turn in turns[:-1]:
                qml.Rot(*turn, wires=wire)
                qml.RY(x[wire], wires=wire)
            qml.Rot(*turns[-1], wires=wire)
        return qml.expval(SHARPNESS / len(x) * qml.sum(*(qml.Z(wire) for wire in range(len(x)))))

    shape = (train.shape[1], encoding_layers + 1, 3)
    return Recipe(network, _angles(train), {"weight_shape": shape, "loss": "cross-entropy"})


def iqp(train: Vector, n_layers: int, repeats: int) -> Recipe:
    def network(x: Any, weights: Any) -> Any:
        qml.IQPEmbedding(x, wires=range(len(x)), n_repeats=repeats)
        qml.StronglyEntanglingLayers(weights, wires=range(len(x)), imprimitive=qml.CZ)
        return qml.expval(qml.Z(0) @ qml.Z(1))

    shape = (n_layers, train.shape[1], 3)
    return Recipe(network, _angles(train), {"weight_shape": shape, "loss": "linear"})


def circuit_centric(train: Vector, n_input_copies: int, n_layers: int) -> Recipe:
    qubits = _bits(train.shape[1])

    def prepare(rows: Vector) -> Vector:
        return np.array([reduce(np.kron, [row] * n_input_copies) for row in _padded(rows, qubits)])

    keywords = {"weight_shape": (n_layers, n_input_copies * qubits, 3), "bias": True}
    return Recipe(pennylane_models.circuit_centric, prepare, keywords)


def tree(train: Vector) -> Recipe:
    qubits = 2 ** _bits(_bits(train.shape[1]))
    keywords = {"weight_shape": (2 * qubits - 1,), "bias": True}
    return Recipe(pennylane_models.tree, lambda rows: _padded(rows, qubits), keywords)


def dressed(train: Vector, n_layers: int) -> Recipe:
    columns = train.shape[1]
    keywords = {
        "weight_shape": {"dense": (columns, columns), "weights": (n_layers, columns)},
        "init": f"dense=normal:{1 / columns}",
        "readout": True,
        "loss": "cross-entropy",
    }
    return Recipe(pennylane_models.dressed, StandardScaler().fit(train).transform, keywords)


def reuploading(train: Vector, n_layers: int, observable_type: str) -> Recipe:
    """The paper's loss has a trainable factor on each probability, which stays at 1 here."""
    qubits = math.ceil(train.shape[1] / 3)
    voters = {"single": 1, "half": max(1, qubits // 2), "full": qubits}[observable_type]
    scaled = _angles(train)

    def network(x: Any, omegas: Any, thetas: Any) -> Any:
        pennylane_models.upload_again_and_again(x, omegas, thetas)
        return [qml.expval(qml.Z(wire)) for wire in range(voters)]

    def prepare(rows: Vector) -> Vector:
        return np.pad(scaled(rows), ((0, 0), (0, 3 * qubits - rows.shape[1])))

    shapes = dict.fromkeys(("omegas", "thetas"), (n_layers + 1, qubits, 3))
    return Recipe(network, prepare, {"weight_shape": shapes, "init": "uniform:0:1"}, voters)


# By the names in the paper's table of results.
RECIPES: dict[str, tuple[str, Callable[..., Recipe]]] = {
    "CircuitCentricClassifier": ("circuit-centric", circuit_centric),
    "TreeTensorClassifier": ("tree", tree),
    "SeparableVariationalClassifier": ("separable", separable),
    "IQPVariationalClassifier": ("iqp", iqp),
    "DataReuploadingClassifier": ("reuploading", reuploading),
    "DressedQuantumCircuitClassifier": ("dressed", dressed),
}


def _angles(train: Vector) -> Callable[[Vector], Vector]:
    scaler = MinMaxScaler((-math.pi / 2, math.pi / 2)).fit(train)
    return lambda rows: np.asarray(scaler.transform(rows))


def _bits(count: int) -> int:
    return (count - 1).bit_length()


def _padded(rows: Vector, qubits: int) -> Vector:
    """qntk normalises amplitudes itself."""
    return np.pad(rows, ((0, 0), (0, 2**qubits - rows.shape[1])), constant_values=2.0**-qubits)
