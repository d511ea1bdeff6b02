"""What Aer itself makes of instructions and a NoiseModel, for `verification`.

Aer finds and applies each error. Nothing here uses the translation's reading of the model.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit.library import Initialize, StatePreparation, UnitaryGate, XGate
from qiskit.quantum_info import Operator
from qiskit_aer import AerSimulator  # type: ignore[import-untyped]

from .circuit import is_standard
from .noise import CHANNELS

SHOTS = 2**14

_DENSITY = "density_matrix"


@cache
def _instructions(method: str) -> frozenset[str]:
    return frozenset(AerSimulator(method=method).configuration().basis_gates)


def _is_native(operation: Any, method: str) -> bool:
    """Whether Aer has an instruction for it. An open control ends a name, as in `cx_o0`."""
    is_qiskits = getattr(operation, "base_class", type(operation)).__module__.startswith("qiskit.")
    has_class = is_qiskits and type(operation).__name__ not in ("Gate", "Instruction")
    return has_class and operation.name.partition("_o")[0] in _instructions(method)


def takes_whole(operation: Any) -> bool:
    """Whether it goes to `density_matrix` as it is. A user would have to open any other."""
    if is_standard(operation) or operation.name in (*CHANNELS, "barrier"):
        return True
    # Where Aer has no density matrix for an open control, the definition has Aer's own `x` gates.
    has_open_control = "_o" in operation.name and not getattr(operation, "label", None)
    return _is_native(operation, _DENSITY if has_open_control else "automatic")


def place_of_error(operation: Any, noise_model: Any) -> list[Any]:
    """An identity that draws the error of an operation that was opened, if it has any."""
    label = getattr(operation, "label", None) or operation.name
    if label not in noise_model.noise_instructions or "_o" in operation.name:
        return []
    return [UnitaryGate(np.eye(2**operation.num_qubits), label)]


def density_matrix(
    gates: Sequence[tuple[Any, list[int]]], cone: list[int], qubits: int, noise_model: Any
) -> Any:
    """The state of the `cone`. Aer leaves out the other qubits, which are idle."""
    circuit = QuantumCircuit(qubits)
    for operation, targets in gates:
        circuit.append(_for_density_matrix(operation), targets)
    circuit.save_density_matrix(cone)
    return _run([circuit], noise_model, shots=1).data()[_DENSITY]


def _for_density_matrix(operation: Any) -> Any:
    """What only Aer's state vectors take becomes a matrix, which draws the same errors."""
    if isinstance(operation, Initialize):
        if len(operation.params) == 1 or isinstance(operation.params[0], str):
            return operation
        return UnitaryGate(Operator(StatePreparation(operation.params)), operation.name)
    if operation.name in (*CHANNELS, "barrier") or _is_native(operation, _DENSITY):
        return operation
    return UnitaryGate(Operator(operation), operation.label or operation.name)


def measured_ones(probed: Sequence[int], bit: int, qubits: int, noise_model: Any) -> list[float]:
    """The share of shots that read 1, for each of these qubits in the state `bit`."""
    circuits = [QuantumCircuit(qubits, 1) for _ in probed]
    for circuit, qubit in zip(circuits, probed, strict=True):
        if bit:
            circuit.append(XGate(label="qntk: free of noise"), [qubit])
        circuit.measure(qubit, 0)
    result = _run(circuits, noise_model, SHOTS)
    return [result.get_counts(at).get("1", 0) / SHOTS for at in range(len(probed))]


def _run(circuits: list[Any], noise_model: Any, shots: int) -> Any:
    simulator = AerSimulator(method=_DENSITY, noise_model=noise_model, seed_simulator=0)
    return simulator.run(circuits, shots=shots).result()
