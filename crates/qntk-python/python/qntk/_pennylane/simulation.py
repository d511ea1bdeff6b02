"""A QNode's exact value on PennyLane's own simulators, whatever its device, shots and width.

Nothing here knows how a QNode is translated.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pennylane as qml

from .._noise import MAX_MIXED_QUBITS
from .device import has_shots, is_transformed
from .tapes import deferred

_MAX_WIRES = 16
# The widest circuit that each exact simulator runs in a moment.
_REACH = {
    "default.qubit": _MAX_WIRES,
    "lightning.qubit": _MAX_WIRES,
    "default.mixed": MAX_MIXED_QUBITS,
    "reference.qubit": MAX_MIXED_QUBITS,
}
# Flipping each measured bit with p scales each Pauli as DepolarizingChannel(1.5 p) does.
_DEPOLARIZING_PER_FLIP = 1.5

_Gates = list[tuple[Any, set[Any]]]


class OutOfReach(Exception):
    """No simulation gives the value. The message says why."""


def can_call(qnode: Any, qubits: int) -> bool:
    """Whether a call is local, quick, exact and in double precision."""
    device = qnode.device
    return (
        max(qubits, len(device.wires or ())) <= _REACH.get(device.name, 0)
        and not has_shots(qnode)
        and qnode.interface in (None, "auto", "autograd", "numpy")
        and getattr(device, "c_dtype", np.complex128) == np.complex128
        # default.mixed fails on its own readout_prob, or ignores it for a sum.
        and not getattr(device, "readout_err", None)
    )


def simulate(noisy: bool, qnode: Any, /, *args: Any, **kwargs: Any) -> Any:
    """What the call would give without shots. Unless `noisy`, it has no channels either."""
    level = "device" if is_transformed(qnode.device) else "user"
    tapes, finish = qml.workflow.construct_batch(qnode, level=level)(*args, **kwargs)
    with qml.QueuingManager.stop_recording():
        (result,) = finish(tuple(_run(tape, qnode.device, noisy) for tape in tapes))
    return list(result) if isinstance(result, tuple) else result


def _run(tape: Any, device: Any, noisy: bool) -> Any:
    tape = deferred(tape)
    steps = list(tape.operations)
    if not noisy:
        steps = [gate for gate in _small_gates(steps) if not _is_channel(gate)]
    elif flip := getattr(device, "readout_err", None):
        if _DEPOLARIZING_PER_FLIP * flip > 1:
            raise OutOfReach(f"no channel stands for a readout_prob of {flip}")
        wires = device.wires or tape.wires
        steps += [qml.DepolarizingChannel(_DEPOLARIZING_PER_FLIP * flip, wire) for wire in wires]
    measurements = tape.measurements
    if device.wires:
        # Every device gives its own wires to a measurement that names none.
        measurements = [
            each if each.wires or each.obs is not None else qml.probs(device.wires)
            for each in measurements
        ]
    try:
        return _execute(steps, measurements)
    except OutOfReach:
        gates = [(gate, set(gate.wires)) for gate in _small_gates(steps)]
        values = tuple(_on_light_cones(gates, measurement) for measurement in measurements)
        return values[0] if len(values) == 1 else values


def _execute(steps: list[Any], measurements: list[Any]) -> Any:
    tape = qml.tape.QuantumScript(steps, measurements)
    name = "default.mixed" if any(map(_is_channel, _small_gates(steps))) else "default.qubit"
    if len(tape.wires) > _REACH[name]:
        raise OutOfReach(f"a light cone has more than {_REACH[name]} wires")
    return qml.execute([tape], qml.device(name))[0]


def _is_channel(operation: Any) -> bool:
    return isinstance(operation, qml.operation.Channel)


def _small_gates(steps: Iterable[Any]) -> Iterator[Any]:
    for step in steps:
        if (len(step.wires) > 2 or not step.has_matrix) and step.has_decomposition:
            yield from _small_gates(step.decomposition())
        else:
            yield step


def _on_light_cones(gates: _Gates, measurement: Any) -> Any:
    """A measurement, term by term, each after only those gates that can reach it."""
    if measurement.obs is None:
        return _execute(_light_cone(gates, measurement.wires), [measurement])
    return np.real(
        sum(
            weight * _execute(_light_cone(gates, term.wires), [qml.expval(term)])
            if term.wires
            else weight
            for weight, term in _terms(measurement.obs)
        )
    )


def _terms(observable: Any) -> list[tuple[Any, Any]]:
    """PennyLane's own terms, without the identities that would widen their cones."""
    if observable.pauli_rep is not None:
        return [(weight, word.operation()) for word, weight in observable.pauli_rep.items()]
    if isinstance(observable, qml.ops.Sum):
        return [term for operand in observable.operands for term in _terms(operand)]
    if isinstance(observable, qml.ops.SProd):
        return [(observable.scalar * weight, term) for weight, term in _terms(observable.base)]
    if isinstance(observable, qml.ops.Prod):
        return list(zip(*observable.terms(), strict=True))
    return [(1.0, observable)]


def _light_cone(gates: _Gates, measured: Any) -> list[Any]:
    cone, kept = set(measured), []
    for gate, wires in reversed(gates):
        if not cone.isdisjoint(wires):
            cone |= wires
            kept.append(gate)
    return kept[::-1]
