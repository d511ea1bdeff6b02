"""The gates that a simulator applies for a bound circuit, for `verification`."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import ControlFlowOp, ForLoopOp, IfElseOp
from qiskit.circuit.library import UnitaryGate
from qiskit.quantum_info import Operator

from .circuit import steps
from .expressions import bits_of, evaluate_condition

Gates = list[tuple[Any, list[int]]]
# What stands for an operation in a simulation: operations, and circuits that are to be unrolled.
Parts = Callable[[Any], list[Any]]


class Unrolling:
    """A gate under a measured bit becomes a matrix with a block for each outcome.

    Attributes:
        gates: The operations with their qubits.
        collapsed: The qubits whose outcomes were read.
    """

    def __init__(self, circuit: Any, inputs: Mapping[Any, float], parts: Parts) -> None:
        self._inputs, self._parts = inputs, parts
        # The qubit that was last measured into each of the circuit's bits.
        self._sources: dict[Any, int] = {}
        self.collapsed: set[int] = set()
        self.gates: Gates = list(
            self._block(circuit, range(circuit.num_qubits), circuit.clbits, {})
        )

    def _block(
        self, circuit: Any, qubits: Any, bits: list[Any], outcomes: Mapping[int, int]
    ) -> Iterator[tuple[Any, list[int]]]:
        outer = dict(zip(circuit.clbits, bits, strict=False))
        for operation, targets, own in steps(circuit, qubits):
            if not targets:
                continue
            own = [outer[bit] for bit in own]
            if operation.name == "measure":
                self._sources[own[0]] = targets[0]
            if isinstance(operation, ForLoopOp):
                values, variable, body = operation.params
                for value in values:
                    bound = {} if variable is None else {variable: value}
                    inner = body.assign_parameters(bound, strict=False)
                    yield from self._block(inner, targets, own, outcomes)
            elif isinstance(operation, IfElseOp):
                read = {bit: self._sources.get(outer[bit]) for bit in bits_of(operation.condition)}
                for assumed in self._each_outcome(read.values(), outcomes):
                    values = {bit: assumed.get(qubit, 0) for bit, qubit in read.items()}
                    is_met = evaluate_condition(operation.condition, {**self._inputs, **values})
                    for block in operation.blocks[0 if is_met else 1 :][:1]:
                        yield from self._block(block, targets, own, assumed)
            elif isinstance(operation, ControlFlowOp):
                yield from self._block(operation.blocks[0], targets, own, outcomes)
            else:
                for part in self._parts(operation):
                    if isinstance(part, QuantumCircuit):
                        yield from self._block(part, targets, own, outcomes)
                    else:
                        yield _for_outcomes(part, targets, outcomes)

    def _each_outcome(self, qubits: Any, known: Mapping[int, int]) -> Iterator[dict[Any, int]]:
        unknown = sorted(set(qubits) - {None, *known})
        self.collapsed.update(unknown)
        for outcome in itertools.product((0, 1), repeat=len(unknown)):
            yield {**known, **dict(zip(unknown, outcome, strict=True))}


def _for_outcomes(
    gate: Any, qubits: list[int], outcomes: Mapping[int, int]
) -> tuple[Any, list[int]]:
    if not outcomes:
        return gate, qubits
    size, matrix = 2 ** len(qubits), np.eye(2 ** (len(qubits) + len(outcomes)), dtype=complex)
    first = size * sum(bit << at for at, bit in enumerate(outcomes.values()))
    matrix[first : first + size, first : first + size] = Operator(gate).data
    return UnitaryGate(matrix, "qntk: free of noise"), [*qubits, *outcomes]
