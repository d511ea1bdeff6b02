"""PennyLane's lightning.qubit as a peer: adjoint gradients at continuous parameters."""

import math
from functools import partial
from typing import Any

import numpy as np
import pennylane as qml
from protocol import Model, Step, Vector, Word, angle, sample_kernel, serve

ROTATIONS = {"X": qml.RX, "Y": qml.RY, "Z": qml.RZ}
GATES = {
    "id": qml.Identity,
    "x": qml.X,
    "y": qml.Y,
    "z": qml.Z,
    "h": qml.Hadamard,
    "s": qml.S,
    "sdg": partial(qml.PhaseShift, -math.pi / 2),
    "sx": qml.SX,
    "sxdg": partial(qml.RX, -math.pi / 2),
    "cx": qml.CNOT,
    "cy": qml.CY,
    "cz": qml.CZ,
    "swap": qml.SWAP,
    "iswap": qml.ISWAP,
    "ecr": qml.ECR,
}


def version() -> str:
    return f"PennyLane {qml.__version__}"


def rotation(axis: Word, radians: float) -> list[Any]:
    """The rotation in gates that lightning differentiates. Only one has an angle."""
    wires = [qubit for qubit, _ in axis]
    if len(axis) == 1:
        return [ROTATIONS[axis[0][1]](radians, wires)]
    x, y = ([qubit for qubit, letter in axis if letter == wanted] for wanted in "XY")
    enter = [qml.Hadamard(q) for q in x] + [qml.SX(q) for q in y]
    leave = [qml.Hadamard(q) for q in x] + [gate(q) for q in y for gate in (qml.SX, qml.X)]
    return [*enter, qml.MultiRZ(radians, wires), *leave]


def operations(step: Step, row: int, theta: Vector) -> list[Any]:
    if step["gate"] is None:
        return rotation(step["axis"], angle(step, row, theta))
    if step["gate"] == "dcx":
        return [qml.CNOT(step["qubits"]), qml.CNOT(step["qubits"][::-1])]
    return [GATES[step["gate"]](wires=step["qubits"])]


def kernel(model: Model, seconds: float, least: int) -> dict[str, Any]:
    """Calls the device directly, which spares it the overhead of a QNode and of autograd."""
    device, rng = qml.device("lightning.qubit", wires=model["qubits"]), np.random.default_rng(0)
    words = [qml.pauli.PauliWord(dict(word)).operation([0]) for _, word in model["terms"]]
    measurement = qml.expval(qml.Hamiltonian([c for c, _ in model["terms"]], words))
    config = qml.devices.ExecutionConfig(gradient_method="adjoint")
    steps = [step for step in model["steps"] if step["gate"] or step["axis"]]

    def gradient(row: int, theta: Vector) -> Vector:
        gates: list[Any] = []
        trainable, angles = {}, 0
        for step in steps:
            new = operations(step, row, theta)
            if step["parameters"]:
                trainable[angles] = step["parameters"]
            gates += new
            angles += sum(gate.num_params for gate in new)
        tape = qml.tape.QuantumScript(gates, [measurement], trainable_params=list(trainable))
        slopes = np.ravel(device.compute_derivatives([tape], config)[0])
        result = np.zeros(len(theta))
        for slope, parameters in zip(slopes, trainable.values(), strict=True):
            for index, scale in parameters:
                result[index] += scale * slope
        return result

    def jacobian(theta: Vector) -> Vector:
        return np.array([gradient(row, theta) for row in range(model["rows"])])

    return sample_kernel(
        lambda: rng.uniform(0, 2 * math.pi, model["parameters"]), jacobian, seconds, least
    )


if __name__ == "__main__":
    serve(version, kernel)
