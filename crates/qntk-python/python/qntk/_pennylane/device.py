"""What a QNode's transforms and its device add to its circuit: noise, shots, an order of wires."""

import numbers
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import pennylane as qml

from .._errors import Error, warn
from .._noise import write_readout

_EXACT = ("default.qubit", "default.mixed", "default.clifford", "reference.qubit", "lightning.")
# The devices that run a tape's `map_to_standard_wires()`.
_STANDARD_ORDER = ("default.qubit", "default.mixed", "default.clifford", "lightning.")
# PennyLane's compilation passes, which keep the value but may not take symbols.
_PASSES = "pennylane.transforms."
# Before PennyLane 0.43, those that add noise stand among them.
_NOISY = tuple(_PASSES + name for name in ("add_noise", "insert_ops", "mitigate"))


def is_transformed(device: Any) -> bool:
    # A transform wraps a device in a class of its own.
    return hasattr(device, "original_device")


def has_shots(qnode: Any) -> bool:
    # Before PennyLane 0.43, those of `set_shots` have no public name.
    return bool(getattr(qnode, "shots", getattr(qnode, "_shots", None)) or qnode.device.shots)


def final_level(qnode: Any) -> str | int:
    """The level of PennyLane's workflow after the last transform that may change the value."""
    if is_transformed(qnode.device):
        return "device"
    if hasattr(qnode, "compile_pipeline"):
        functions = [each.tape_transform for each in qnode.compile_pipeline]
    else:
        # Those are the names before PennyLane 0.45.
        functions = [each.transform for each in qnode.transform_program]
    modules = [getattr(function, "__module__", "") for function in functions]
    may_change = [not name.startswith(_PASSES) or name in _NOISY for name in modules]
    return max((at + 1 for at, may in enumerate(may_change) if may), default=0)


def all_wires(qnode: Any, tape: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """The wires of a measurement that names none, in the order that the device gives them."""
    device = qnode.device
    if device.wires:
        return device.wires
    # Transforms and decompositions may change which wire comes first, if they take these arguments.
    with suppress(Exception):
        tape = qml.workflow.construct_tape(qnode, level="device")(*args, **kwargs)
    wires = list(tape.wires)
    if set(wires) != set(range(len(wires))) or wires == sorted(wires):
        return wires
    if device.name.startswith(_STANDARD_ORDER):
        return sorted(wires)
    if device.name == "reference.qubit":
        return wires
    raise Error(f"the order of the wires on {device.name} is unknown; name them in qml.probs")


def write_device_readout(device: Any, qubits: Sequence[int]) -> list[str]:
    """The pragma for the `readout_prob` of `default.mixed`."""
    error = getattr(device, "readout_err", None)
    if not error:
        return []
    if not isinstance(error, numbers.Real):
        raise Error(f"the device's readout_prob is {error!r}; give one probability")
    return [write_readout(float(error), float(error), qubits)]


def warn_of_device(qnode: Any) -> None:
    """The model is the tape's exact expectation, with no shots and no noise of another's device."""
    device, left_out = qnode.device, []
    if has_shots(qnode):
        left_out.append("shots")
    if not device.name.startswith(_EXACT):
        left_out.append(f"any noise of the device {device.name}")
    if left_out:
        warn(
            "device",
            f"the model is the QNode's exact value, without {' or '.join(left_out)}; "
            "make the QNode on default.qubit or default.mixed without shots to mean just that",
        )
