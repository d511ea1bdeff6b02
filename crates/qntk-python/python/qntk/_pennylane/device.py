"""The noise and the shots that a QNode's transforms and its device add to its circuit."""

import numbers
from collections.abc import Sequence
from typing import Any

from .._errors import Error, warn
from .._noise import write_readout

_EXACT = ("default.qubit", "default.mixed", "default.clifford", "reference.qubit", "lightning.")
_ADD_NOISE = ("add_noise", "insert")


def noisy_level(qnode: Any) -> str | None:
    """The level of PennyLane's workflow at which the tape has its noise, if transforms add any."""
    # A transform wraps a device in a class of its own.
    if hasattr(qnode.device, "original_device"):
        return "device"
    names = [getattr(each.tape_transform, "__name__", "") for each in qnode.compile_pipeline]
    return "user" if any(name in _ADD_NOISE for name in names) else None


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
    if getattr(qnode, "shots", None) or device.shots:
        left_out.append("shots")
    if not device.name.startswith(_EXACT):
        left_out.append(f"any noise of the device {device.name}")
    if left_out:
        warn(
            "device",
            f"the model is the QNode's exact value, without {' or '.join(left_out)}; "
            "make the QNode on default.qubit or default.mixed without shots to mean just that",
        )
