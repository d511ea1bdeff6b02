"""Holds a translation against Qiskit's own simulation at random points.

Qiskit binds the parameters and applies its own matrices. What is compared is a random sum of
Paulis, which sees more of the state than most observables. A wide circuit is compared on the light
cones of a few qubits, and on the value of every angle. Both leave the noise out.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from qiskit.circuit import ControlFlowOp, ForLoopOp, IfElseOp, ParameterExpression
from qiskit.circuit.classical import types
from qiskit.circuit.library import PauliEvolutionGate
from qiskit.exceptions import QiskitError
from qiskit.quantum_info import Pauli, Statevector

from .. import _native
from .._errors import Error, warn
from .._noise import without_noise
from .circuit import Translation, is_standard, steps
from .expressions import evaluate_condition
from .noise import CHANNELS

_Gates = list[tuple[Any, list[int]]]

_POINTS = 2
# The ranges from which parameters are drawn, until the angles are defined.
_RANGES = [(0.1, 0.9), (1.1, 9.9), (-0.9, -0.1), (10.0, 1000.0)]
# Up to this width a simulation takes about as long as Python needs to start it.
_MAX_QUBITS = 12
_CONES = 4
_TOLERANCE = 1e-9
# What the reader leaves out, where it does not refuse it.
_IDLE = ("barrier", "delay", "measure", "reset")
# A model needs a parameter, and a circuit of numbers has none.
_SPARE = "input float _spare_parameter_;"


def verify(translation: Translation, data: str) -> None:
    """Raises an Error if the two differ, and warns if they cannot be compared."""
    random = np.random.default_rng(0)
    checked = 0
    for low, high in np.repeat(_RANGES, _POINTS, axis=0):
        point = {
            symbol: _draw(symbol, low, high, random) for symbol in translation.symbols.values()
        }
        try:
            pairs = list(_comparisons(translation, data, point, random))
        except (Error, QiskitError, ArithmeticError, TypeError, RuntimeError) as error:
            cause = error
            continue
        for ours, theirs in pairs:
            if not abs(ours - theirs) <= _TOLERANCE * max(1, abs(theirs)):
                raise Error(
                    f"Qiskit gives {theirs:.12g} at a random point, and the circuit's translation "
                    f"{ours:.12g}; look for a gate whose matrix differs from its definition, or "
                    "transpile the circuit to standard gates"
                )
        checked += 1
        if checked == _POINTS:
            break
    if not checked:
        warn(
            "unchecked-translation",
            f"the translation was not checked against Qiskit's value, as no point tried gave one "
            f"({cause}); compare Model.value on one of your rows",
        )


def _draw(symbol: Any, low: float, high: float, random: np.random.Generator) -> float:
    if isinstance(symbol, ParameterExpression) or symbol.type.kind not in (types.Bool, types.Uint):
        return random.uniform(low, high)
    return int(random.integers(2))


def _comparisons(
    translation: Translation, data: str, point: dict[Any, float], random: np.random.Generator
) -> Iterator[tuple[float, float]]:
    """Pairs of our value and Qiskit's."""

    def ours(qasm: str, observable: str) -> float:
        model = _native.Model(qasm + _SPARE, [observable], data, False, None)
        values = {name: point[symbol] for name, symbol in translation.symbols.items()}
        x = [values[name] for name in model.feature_names]
        return model.values(x, [values.get(name, 0.0) for name in model.parameter_names])[0]

    circuit = translation.circuit
    bound = circuit.assign_parameters({symbol: point[symbol] for symbol in circuit.parameters})
    gates = list(_gates(bound, list(range(circuit.num_qubits)), point))
    terms, theirs = [], 0.0
    for probed, cone, kept in _cones(gates, circuit.num_qubits):
        state = Statevector.from_int(0, 2 ** len(cone))
        for gate, qubits in kept:
            state = state.evolve(gate, [cone.index(qubit) for qubit in qubits])
        words = [[qubit] for qubit in probed for _ in range(3)] + [probed, probed[::2]]
        for index, qubits in enumerate(words):
            letters = ["XYZ"[(index + place) % 3] for place in range(len(qubits))]
            weight, places = random.normal(), [cone.index(qubit) for qubit in qubits]
            theirs += weight * state.expectation_value(Pauli("".join(letters[::-1])), places).real
            terms.append(" ".join([repr(weight), *map("{}{}".format, letters, qubits)]))
    if terms:
        yield ours(without_noise(translation.qasm), "\n".join(terms)), theirs

    # Within a loop an angle has no one value.
    formulas = {t: f for t, f in translation.formulas.items() if f.parameters <= point.keys()}
    if circuit.num_qubits > _MAX_QUBITS and formulas:
        turns = "".join(f"ry({text}) $0;" for text in formulas)
        total = sum(float(f.bind({p: point[p] for p in f.parameters})) for f in formulas.values())
        # The sum may be large, so the two are compared as angles, relative to it.
        size = max(1.0, abs(total))
        for observable, value in ("Z0", np.cos(total)), ("X0", np.sin(total)):
            yield ours(translation.declarations + turns, observable) / size, value / size


def _gates(circuit: Any, qubits: list[int], point: Mapping[Any, float]) -> Iterator[Any]:
    """The operations that Qiskit applies as matrices, with their qubits."""
    for operation, targets in steps(circuit, qubits):
        if operation.name in _IDLE + CHANNELS or not targets:
            continue
        if isinstance(operation, ForLoopOp):
            values, variable, body = operation.params
            for value in values:
                bound = (
                    body
                    if variable is None
                    else body.assign_parameters({variable: value}, strict=False)
                )
                yield from _gates(bound, targets, point)
        elif isinstance(operation, IfElseOp):
            taken = 0 if evaluate_condition(operation.condition, point) else 1
            for block in operation.blocks[taken : taken + 1]:
                yield from _gates(block, targets, point)
        elif isinstance(operation, ControlFlowOp):
            yield from _gates(operation.blocks[0], targets, point)
        elif _has_own_matrix(operation):
            yield operation, targets
        else:
            yield from _gates(operation.definition, targets, point)


def _has_own_matrix(operation: Any) -> bool:
    # The matrix of an evolution is the exponential, but the model is its product formula.
    if isinstance(operation, PauliEvolutionGate):
        return False
    is_small = hasattr(operation, "__array__") and operation.num_qubits <= _MAX_QUBITS // 2
    return is_standard(operation) or is_small or getattr(operation, "definition", None) is None


def _cones(gates: _Gates, qubits: int) -> Iterator[tuple[list[int], list[int], _Gates]]:
    """Qubits to look at, with the qubits and the gates that can reach them."""
    if qubits <= _MAX_QUBITS:
        yield list(range(qubits)), list(range(qubits)), gates
        return
    for probed in np.linspace(0, qubits - 1, _CONES).astype(int).tolist():
        cone, kept = {probed}, []
        for gate, targets in reversed(gates):
            if not cone.isdisjoint(targets):
                cone.update(targets)
                kept.append((gate, targets))
        if len(cone) <= _MAX_QUBITS:
            yield [probed], sorted(cone), kept[::-1]
