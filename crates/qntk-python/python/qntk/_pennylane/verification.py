"""Holds a translation against the QNode's own value at random points.

The QNode's tapes, after its transforms, run on `default.qubit` without shots, so that no job goes
to its own device. A wide tape runs term by term, on each term's light cone. Both sides leave
their channels out.
"""

from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pennylane as qml

from .. import _native
from .._errors import Error, warn
from .._reports import Floats
from .device import noisy_level
from .layer import Layer, measured_wires, observables_of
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
            theirs = _qnode_outputs(translation, x, theta)
            measured = model.values(list(x), list(theta[translation.in_circuit]))
            values = dict(zip(translation.symbols, theta, strict=True))
            _compare(translation.layer, translation.layer.outputs(measured, values), theirs)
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


def _compare(layer: Layer, ours: Floats, theirs: list[float]) -> None:
    size = layer.norm + (np.abs(ours).max() if layer.names() else 0.0)
    for our, their in zip_longest(ours, theirs, fillvalue=np.nan):
        if not abs(our - their) <= _TOLERANCE * size:
            raise Error(
                f"the QNode gives {their:.12g} at a random point, and its translation "
                f"{our:.12g}; make it a pure function of x and the weights, with no transform "
                "that changes its value and no gate that differs from its decomposition"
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
            theta = random.uniform(low, high, len(translation.symbols))
            if model.takes(list(x), list(theta[translation.in_circuit])):
                yield x, theta
                break


def _qnode_outputs(translation: Translation, x: Floats, theta: Floats) -> list[float]:
    def with_wires(qnode: Any, tape: Any) -> Any:
        def named(measurement: Any) -> Any:
            if measurement.obs is not None:
                return measurement
            return qml.probs(measured_wires(measurement, qnode, tape))

        return tape.copy(measurements=list(map(named, tape.measurements)))

    def simulate(qnode: Any, /, *args: Any, **kwargs: Any) -> Any:
        level = noisy_level(qnode) or "user"
        tapes, combine = qml.workflow.construct_batch(qnode, level=level)(*args, **kwargs)
        with qml.QueuingManager.stop_recording():
            (result,) = combine(tuple(_run(with_wires(qnode, tape)) for tape in tapes))
        return list(result) if isinstance(result, tuple) else result

    try:
        return list(map(float, translation.call(simulate, x.copy(), theta.copy())))
    except (Error, _TooWide):
        raise
    except Exception as cause:
        raise Error(
            f"the QNode does not run on default.qubit ({type(cause).__name__}: {cause}); "
            "leave out any transform that needs another device"
        ) from cause


def _run(tape: Any) -> Any:
    """What the tape gives. Each of its measurements names its wires."""
    gates = [step for step in tape.operations if not isinstance(step, qml.operation.Channel)]
    tape = tape.copy(operations=gates)
    if len(tape.wires) <= _MAX_WIRES:
        return qml.execute([tape.copy(shots=None)], qml.device("default.qubit"))[0]
    gates = [(gate, set(gate.wires)) for step in tape.operations for gate in _small_gates(step)]
    values = []
    for measurement in tape.measurements:
        own = [
            sum(weight * _run(_light_cone(gates, word)) for weight, word in product_terms(operator))
            for operator in observables_of(measurement, measurement.wires)
        ]
        values.append(own[0] if len(own) == 1 else np.array(own))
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
