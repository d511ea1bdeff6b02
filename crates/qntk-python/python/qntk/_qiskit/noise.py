"""The errors of a Qiskit Aer NoiseModel, and those that stand in a circuit."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from qiskit.circuit import ControlledGate
from qiskit.quantum_info import PTM

from .. import _versions
from .._errors import Error, warn
from .._noise import MAX_QUBITS, write_channel, write_readout

# The instructions that are channels themselves.
CHANNELS = ("kraus", "quantum_channel")
# What needs no place among the basis gates.
_NO_GATES = ("measure", "reset", "barrier", "delay")
# Beside standard gates, Aer runs these as one instruction, whatever their definition.
_WHOLE = re.compile(
    r"unitary|diagonal|pauli|multiplexer|mc(p|phase|swap|sx|x_gray|r|r?[xyz]|u[123]?)"
)
_ROUNDING = 1e-12


def runs_whole(operation: Any) -> bool:
    """Whether Aer leaves the gates of its definition without noise."""
    if operation.name == "initialize":
        # Aer opens one that was given a label or a number, and not amplitudes.
        return len(operation.params) > 1 and isinstance(operation.params[0], complex)
    return bool(_WHOLE.fullmatch(operation.name))


def with_closed_controls(operation: Any) -> tuple[Any, list[int]]:
    """The gate with every control on 1, and the places of those that were on 0."""
    if not isinstance(operation, ControlledGate):
        return operation, []
    places = [at for at in range(operation.num_ctrl_qubits) if not operation.ctrl_state >> at & 1]
    if places:
        operation = operation.to_mutable()
        operation.ctrl_state = None
    return operation, places


def _label(operation: Any) -> str | None:
    """The name under which Aer looks for an instruction's error, if it looks."""
    match operation.name:
        case "barrier" | "measure" | "for_loop" | "if_else" | "box":
            return None
        case "initialize":
            return "initialize" if runs_whole(operation) else None
        case "reset":
            return "reset"
        case "pauli":
            return str(operation.params[0])
    return str(getattr(operation, "label", None) or operation.name)


def write_error(name: str, error: Any, qubits: Sequence[int]) -> list[str]:
    """The pragmas for one of Aer's errors, or for an instruction that holds one."""
    if len(qubits) > MAX_QUBITS:
        raise Error(f"{name} acts on {len(qubits)} qubits; split it into errors on {MAX_QUBITS}")
    return write_channel(name, _matrix(error), qubits)


def _matrix(error: Any) -> Any:
    channel = error.to_quantumchannel() if hasattr(error, "to_quantumchannel") else error
    return PTM(channel).data.real


class Errors:
    """Finds the errors of a model as Aer does: by an instruction's label or name, and its qubits.

    Aer has no public way to read a model but as JSON for its simulator.
    """

    def __init__(self, model: Any) -> None:
        _versions.require("qiskit_aer")
        self._model = model
        self._written: dict[tuple[str, tuple[int, ...]], list[str]] = {}
        self._foreign: set[str] = set()
        for custom in model._custom_noise_passes:
            if [kind.__name__ for kind in getattr(custom, "_ops", ())] != ["Delay"]:
                name = type(custom).__name__
                raise Error(f"the NoiseModel has a {name}; run that pass on the circuit yourself")

    def after(self, operation: Any, qubits: Sequence[int]) -> list[str]:
        """The pragmas that follow an operation. Errors of a measurement come with the readout."""
        if operation.name == "delay" and self._model._custom_noise_passes:
            raise Error("the NoiseModel relaxes delays by a pass; run that on the circuit yourself")
        if (label := _label(operation)) is None:
            return []
        key = (label, tuple(qubits))
        if key not in self._written:
            error, name = self._find(*key), f"the NoiseModel's error on `{label}`"
            if error is not None and error.num_qubits > len(qubits):
                raise Error(f"{name} is wider than that gate; give each width its own label")
            # Aer puts a narrower error on the first qubits.
            self._written[key] = (
                [] if error is None else write_error(name, error, qubits[: error.num_qubits])
            )
        return self._written[key]

    def note(self, operation: Any) -> None:
        """Notes a gate that is not opened for its noise."""
        is_known = operation.name in (*self._model.basis_gates, *_NO_GATES)
        if not is_known and _label(operation) not in self._model.noise_instructions:
            self._foreign.add(operation.name)

    def finish(self, qubits: int) -> Iterator[str]:
        """The errors of readout, and a warning if the circuit has gates that the model lacks."""
        model = self._model
        if self._foreign:
            warn(
                "device",
                f"the NoiseModel knows no {', '.join(sorted(self._foreign))}, so those gates have "
                "no noise; unless you mean that, transpile the circuit to its basis_gates",
            )
        errors = [*model._local_readout_errors.values(), model._default_readout_error]
        if any(error is not None and error.number_of_qubits > 1 for error in errors):
            raise Error("the NoiseModel has a ReadoutError on several qubits; give each its own")
        for qubit in range(qubits):
            if (error := self._find("measure", (qubit,))) is not None:
                shift, x, y, z = _matrix(error)[3]
                if np.hypot(x, y) > _ROUNDING:
                    raise Error("the NoiseModel's error on `measure` turns the qubit; twirl it")
                flips = np.clip([(1 - z - shift) / 2, (1 - z + shift) / 2], 0, 1)
                yield write_readout(flips[0], flips[1], [qubit])
            error = model._local_readout_errors.get((qubit,), model._default_readout_error)
            if error is not None:
                yield write_readout(error.probabilities[0][1], error.probabilities[1][0], [qubit])

    def _find(self, label: str, qubits: tuple[int, ...]) -> Any:
        local = self._model._local_quantum_errors.get(label, {})
        return local.get(qubits, self._model._default_quantum_errors.get(label))
