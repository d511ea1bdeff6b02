"""Networks from PennyLane's demos, from Sim et al., and from "Better than classical?".

Each is the function of a QNode. It takes its sizes from the shapes of its weights.
"""

from typing import Any

import numpy as np
import pennylane as qml


def variational_classifier(x: Any, weights: Any) -> Any:
    """Bits, and layers of general rotations with a ring of CNOTs."""
    wires = range(len(x))
    qml.BasisState(x, wires=wires)
    qml.StronglyEntanglingLayers(weights, wires=wires, ranges=[1] * len(weights))
    return qml.expval(qml.Z(0))


def strongly_entangling(x: Any, weights: Any) -> Any:
    qml.AngleEmbedding(x, wires=range(len(x)))
    qml.StronglyEntanglingLayers(weights, wires=range(len(x)))
    return qml.expval(qml.Z(0))


def one_z_a_class(x: Any, weights: Any) -> Any:
    """The layer of the demo on Torch, with an output for each of the ten digits."""
    qml.AngleEmbedding(x, wires=range(len(x)))
    qml.BasicEntanglerLayers(weights, wires=range(len(x)))
    return [qml.expval(qml.Z(digit)) for digit in range(10)]


def sim_14(x: Any, weights: Any) -> Any:
    """RY and a ring of CRX, and then the same with the ring the other way round."""
    qubits = len(x)
    qml.AngleEmbedding(x, wires=range(qubits))
    down = [(control, (control + 1) % qubits) for control in reversed(range(qubits))]
    up = [(control % qubits, (control - 1) % qubits) for control in range(-1, qubits - 1)]
    for layer in weights:
        for ring, (turns, links) in zip((down, up), layer, strict=True):
            qml.AngleEmbedding(turns, wires=range(qubits), rotation="Y")
            for wires, angle in zip(ring, links, strict=True):
                qml.CRX(angle, wires=wires)
    return qml.expval(qml.Z(0))


def sim_19(x: Any, weights: Any) -> Any:
    """RX, RZ and one ring of CRX."""
    qubits = len(x)
    qml.AngleEmbedding(x, wires=range(qubits), rotation="Y")
    for about_x, about_z, links in weights:
        qml.AngleEmbedding(about_x, wires=range(qubits), rotation="X")
        qml.AngleEmbedding(about_z, wires=range(qubits), rotation="Z")
        for control in reversed(range(qubits)):
            qml.CRX(links[control], wires=[control, (control + 1) % qubits])
    return qml.expval(qml.Z(0))


def reuploading(x: Any, omegas: Any, thetas: Any) -> Any:
    upload_again_and_again(x, omegas, thetas)
    return qml.expval(qml.Z(0))


def upload_again_and_again(x: Any, omegas: Any, thetas: Any) -> None:
    """Three columns a qubit, scaled by weights and put in anew before every layer."""
    triples = np.reshape(x, (-1, 3))
    for layer, (scales, turns) in enumerate(zip(omegas[:-1], thetas[:-1], strict=True)):
        for wire, triple in enumerate(triples):
            qml.Rot(*(scales[wire] * triple), wires=wire)
            qml.Rot(*turns[wire], wires=wire)
        for wire in range(layer % 2, len(triples) - 1, 2):
            qml.CZ([wire, wire + 1])
    for wire, triple in enumerate(triples):
        qml.Rot(*(omegas[-1][wire] * triple + thetas[-1][wire]), wires=wire)


def iqp(x: Any, weights: Any) -> Any:
    qml.IQPEmbedding(x, wires=range(len(x)))
    qml.StronglyEntanglingLayers(weights, wires=range(len(x)), imprimitive=qml.CZ)
    return qml.expval(qml.Z(0) @ qml.Z(1))


def dressed(x: Any, dense: Any, weights: Any) -> Any:
    """A classical layer in front of the circuit. The one behind it is qntk's `readout`."""
    wires = range(len(x))
    for wire in wires:
        qml.Hadamard(wire)
    qml.AngleEmbedding(np.pi / 2 * np.tanh(dense @ x), wires=wires, rotation="Y")
    qml.BasicEntanglerLayers(weights, wires=wires, rotation=qml.RY)
    return [qml.expval(qml.Z(wire)) for wire in wires]


def circuit_centric(x: Any, weights: Any) -> Any:
    wires = range(weights.shape[1])
    qml.AmplitudeEmbedding(x, wires=wires, normalize=True)
    qml.StronglyEntanglingLayers(weights, wires=wires)
    return qml.expval(qml.Z(0))


def tree(x: Any, weights: Any) -> Any:
    """RY on the qubits that are left, and a CNOT from every second one to its neighbour."""
    kept, angles = list(range((len(x) - 1).bit_length())), iter(weights)
    qml.AmplitudeEmbedding(x, wires=kept, normalize=True)
    while len(kept) > 1:
        for wire in kept:
            qml.RY(next(angles), wires=wire)
        for target, control in zip(kept[0::2], kept[1::2], strict=False):
            qml.CNOT([control, target])
        kept = kept[0::2]
    qml.RY(next(angles), wires=0)
    return qml.expval(qml.Z(0))


def separable(x: Any, weights: Any) -> Any:
    """No qubit meets another, and the output is the mean of their Z."""
    for wire, (before, after) in enumerate(weights):
        qml.Rot(*before, wires=wire)
        qml.RY(x[wire], wires=wire)
        qml.Rot(*after, wires=wire)
    return qml.expval(qml.sum(*(qml.Z(wire) for wire in range(len(x)))) / len(x))
