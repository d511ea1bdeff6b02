"""AmplitudeEmbedding, StatePrep and MottonenStatePreparation on the input row."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pennylane as qml

from .._errors import Error
from .symbols import Symbol, has_symbols


def is_embedding(operation: Any) -> bool:
    is_state = isinstance(operation, qml.StatePrep | qml.MottonenStatePreparation)
    return is_state and has_symbols(operation.data[0])


def write_embedding(
    operation: Any, earlier: list[Any], x: Any, qubits: Mapping[Any, int], is_complex: bool
) -> str:
    """The pragma for an embedding of the row `x`, which the `earlier` operations precede."""
    acting = [other for other in earlier if not isinstance(other, qml.Barrier)]
    if any(is_embedding(other) or set(other.wires) & set(operation.wires) for other in acting):
        raise Error("the QNode may embed amplitudes once, before any other gate on those wires")
    given = len(operation.data[0])
    padding = operation.hyperparameters.get("pad_with") if given < 2 ** len(operation.wires) else 0
    if np.imag(padding or 0):
        raise Error("the QNode pads its amplitudes with a complex number; pad the rows instead")
    # Any padding would stand beside the row's own length.
    state, row = _texts(operation.data[0]), _texts(x)
    if state != row and (padding or not _is_divided(state, row)):
        raise Error("the QNode's amplitudes must be the whole row x; compute them beforehand")
    # PennyLane's first wire is the highest bit.
    words = [",".join(str(qubits[wire]) for wire in operation.wires[::-1])]
    words += ["complex"] * is_complex + [f"pad={float(np.real(padding or 0))!r}"] * bool(padding)
    return f"pragma qntk amplitudes {' '.join(words)}"


def _is_divided(state: list[str], row: list[str]) -> bool:
    """Whether the state is the row over one number, such as its length."""
    parts = [text.partition(" / ") for text in state]
    return [entry for entry, _, _ in parts] == row and len({by for _, _, by in parts}) == 1


def _texts(values: Any) -> list[str]:
    return [Symbol.of(value).text for value in np.ravel(values)]
