"""Qiskit Aer's matrix product states as a peer. They give values, and no gradients."""

import time
from typing import Any

import numpy as np
import qiskit_aer
from protocol import Model, RefusalError, angle, serve
from qiskit import QuantumCircuit
from qiskit.quantum_info import SparsePauliOp

RUNS = 3


def version() -> str:
    return f"Qiskit Aer {qiskit_aer.__version__}"


def _circuit(model: Model, theta: list[float]) -> Any:
    circuit = QuantumCircuit(model["qubits"])
    for step in model["steps"]:
        if step["gate"] is not None:
            getattr(circuit, step["gate"])(*step["qubits"])
            continue
        turned = [qubit for qubit, letter in step["axis"] if letter == "X"]
        wires, radians = [qubit for qubit, _ in step["axis"]], angle(step, 0, np.array(theta))
        if len(wires) == 1:
            getattr(circuit, "r" + step["axis"][0][1].lower())(radians, *wires)
        elif any(letter == "Y" for _, letter in step["axis"]) or len(wires) > 2:
            raise RefusalError(f"the script has no rotation about {step['axis']}")
        else:
            # Of the rotations about two letters, this method has ZZ but not ZX.
            circuit.h(turned)
            circuit.rzz(radians, *wires)
            circuit.h(turned)
    for number, (coefficient, word) in enumerate(model["terms"]):
        operator = SparsePauliOp("".join(letter for _, letter in reversed(word)), coefficient)
        circuit.save_expectation_value(operator, [qubit for qubit, _ in word], label=str(number))
    return circuit


def first_row(model: Model, theta: list[float]) -> dict[str, Any]:
    """The best time of one value. Building the circuit is outside the clock."""
    circuit, times = _circuit(model, theta), []
    simulator = qiskit_aer.AerSimulator(method="matrix_product_state", max_parallel_threads=1)
    for _ in range(RUNS):
        start = time.perf_counter()
        terms = simulator.run(circuit, shots=1).result().data()
        times.append(time.perf_counter() - start)
    return {"seconds": min(times), "value": float(sum(terms.values())), "gradient": None}


if __name__ == "__main__":
    serve(version, first_row)
