"""monoprop as a peer: Pauli propagation on a recorded graph, truncated by the coefficients."""

import time
from importlib import metadata
from typing import Any

import monoprop
import numpy as np
from protocol import Model, RefusalError, Word, angle, serve
from qiskit.circuit.library import CXGate
from qiskit.quantum_info import Clifford, Pauli

RUNS = 3


def version() -> str:
    return f"monoprop {metadata.version('monoprop')}"


def _term(word: Word) -> Any:
    return monoprop.Pauli("".join(letter for _, letter in word), [qubit for qubit, _ in word])


def _generators(model: Model) -> list[Any]:
    """monoprop has no CX. So those move to the start, where they leave |0…0⟩ as it is."""
    qubits, generators = model["qubits"], []
    later = Clifford.from_label("I" * qubits)
    for step in reversed(model["steps"]):
        if step["gate"] == "cx":
            later = later.dot(CXGate(), step["qubits"])
        elif step["gate"] is not None:
            raise RefusalError(f"it has no gate {step['gate']}")
        else:
            letters = dict(step["axis"])
            axis = Pauli("".join(letters.get(qubit, "I") for qubit in reversed(range(qubits))))
            label = axis.evolve(later, frame="s").to_label()
            word = [(q, letter) for q, letter in enumerate(label[::-1]) if letter in "XYZ"]
            # Its gates are exp(+iθH).
            scale = 0.5 if label.startswith("-") else -0.5
            generators.append(monoprop.PauliOperator({_term(word): scale}, qubits))
    return generators[::-1]


def first_row(model: Model, theta: list[float], threshold: float) -> dict[str, Any]:
    """The best time of a value and its gradient. Recording is outside the clock."""
    qubits, rotations = model["qubits"], [step for step in model["steps"] if not step["gate"]]
    angles = [angle(step, 0, np.array(theta)) for step in rotations]
    circuit = monoprop.Circuit([monoprop.ExpGate(g) for g in _generators(model)], qubits, angles)
    observable = monoprop.PauliOperator({_term(word): c for c, word in model["terms"]}, qubits)
    propagator = monoprop.PauliPropagator(observable, [], cutoff=qubits, lower_atol=threshold)
    propagator.build_graph(circuit, seed_parameters=angles)
    replay, times = propagator.expectation_value_and_gradient_functional(), []
    for _ in range(RUNS):
        start = time.perf_counter()
        value, slopes = replay(angles)
        times.append(time.perf_counter() - start)
    gradient = np.zeros(len(theta))
    for slope, step in zip(slopes, rotations, strict=True):
        for index, scale in step["parameters"]:
            gradient[index] += scale * slope
    return {"seconds": min(times), "value": value, "gradient": gradient.tolist()}


if __name__ == "__main__":
    serve(version, first_row)
