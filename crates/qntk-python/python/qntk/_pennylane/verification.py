"""Holds a translation against the QNode's own value at random points.

The QNode's tapes, after its transforms, run on `default.qubit` without shots, so that no job goes
to its own device. A wide tape runs term by term, on each term's light cone. Both sides leave
their channels out.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pennylane as qml

from .. import _native
from .._errors import Error, warn
from .._reports import Floats
from .device import noisy_level
from .operators import product_terms
from .qnode import Translation

_POINTS = 2
_MAX_WIRES = 16
_TOLERANCE = 1e-9


class _TooWide(Exception):
    pass


def verify(translation: Translation, model: _native.Model) -> None:
    """Raises an Error if the two differ, and warns if they cannot be compared."""
    checked = False
    try:
        for x, theta in islice(_points(translation, model), _POINTS):
            theirs, norm = _qnode_value(translation, x, theta)
            ours = model.value(list(x), list(theta))
            if not abs(ours - theirs) <= _TOLERANCE * norm:
                raise Error(
                    f"the QNode gives {theirs:.12g} at a random point, and its translation "
                    f"{ours:.12g}; make it a pure function of x and the weights, with no transform "
                    "that changes its value and no gate that differs from its decomposition"
                )
            checked = True
    except _TooWide:
        cause = f"a light cone has more than {_MAX_WIRES} wires"
    else:
        cause = "its angles are undefined at each point tried"
    if not checked:
        warn(
            "unchecked-translation",
            f"the translation was not checked against the QNode's value, as {cause}; "
            "try the same function on a smaller circuit",
        )


def _points(translation: Translation, model: _native.Model) -> Iterator[tuple[Floats, Floats]]:
    """Inputs that the circuit can take: random reals, random bits, or else the example rows."""
    random = np.random.default_rng(0)
    shape = (_POINTS, translation.columns)
    rows = [*random.uniform(0.1, 0.9, shape), *random.integers(2, size=shape).astype(float)]
    rows += [] if translation.examples is None else list(translation.examples[:_POINTS])
    for x in rows:
        if translation.has_amplitudes and x.any():
            # The QNode may leave it to its caller to normalise.
            x = x / np.linalg.norm(x)
        # An angle such as arcsin(w) is defined only for small weights.
        for low, high in (0, 2 * np.pi), (0.1, 0.9):
            theta = random.uniform(low, high, len(translation.parameter_names))
            if model.takes(list(x), list(theta)):
                yield x, theta
                break


def _qnode_value(translation: Translation, x: Floats, theta: Floats) -> tuple[float, float]:
    """The value, and a bound on its size."""
    try:
        level = noisy_level(translation.qnode) or "user"
        batch = qml.workflow.construct_batch(translation.qnode, level=level)
        tapes, combine = translation.call(batch, x.copy(), theta.copy())
        with qml.QueuingManager.stop_recording():
            (value,) = combine(tuple(_run(tape) for tape in tapes))
            measured = (m.obs for tape in tapes for m in tape.measurements)
            norm = sum(abs(weight) for term in measured for weight, _ in product_terms(term))
        return float(value), norm
    except (Error, _TooWide):
        raise
    except Exception as cause:
        raise Error(
            f"the QNode does not run on default.qubit ({type(cause).__name__}: {cause}); "
            "leave out any transform that needs another device"
        ) from cause


def _run(tape: Any) -> Any:
    gates = [step for step in tape.operations if not isinstance(step, qml.operation.Channel)]
    tape = tape.copy(operations=gates)
    if len(tape.wires) <= _MAX_WIRES:
        return qml.execute([tape.copy(shots=None)], qml.device("default.qubit"))[0]
    gates = [(gate, set(gate.wires)) for step in tape.operations for gate in _small_gates(step)]
    values = []
    for measurement in tape.measurements:
        terms = product_terms(measurement.obs)
        cones = [_light_cone(gates, word) for _, word in terms]
        values.append(sum(t[0] * _run(cone) for t, cone in zip(terms, cones, strict=True)))
    return values[0] if len(values) == 1 else tuple(values)


def _small_gates(operation: Any) -> list[Any]:
    if (len(operation.wires) > 2 or not operation.has_matrix) and operation.has_decomposition:
        return [gate for part in operation.decomposition() for gate in _small_gates(part)]
    return [operation]


def _light_cone(gates: list[tuple[Any, set[Any]]], word: dict[Any, str]) -> Any:
    """The tape that measures one term after only those gates that can reach it."""
    cone, kept = set(word), []
    for gate, wires in reversed(gates):
        if not cone.isdisjoint(wires):
            cone |= wires
            kept.append(gate)
    if len(cone) > _MAX_WIRES:
        raise _TooWide
    bits = {"zero": 0, "one": 1}
    letters = {wire: name for wire, name in word.items() if name not in bits}
    factors = [qml.Projector([bits[name]], wire) for wire, name in word.items() if name in bits]
    if letters or not factors:
        factors.append(qml.pauli.PauliWord(letters).operation(wire_order=[*letters] or [0]))
    observable = qml.prod(*factors)
    return qml.tape.QuantumScript(kept[::-1], [qml.expval(observable)])
