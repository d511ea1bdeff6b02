"""One circuit with measurements only at its end, from the tapes that a QNode runs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pennylane as qml

from .._errors import Error
from .._noise import MAX_QUBITS, transfer_matrix
from .operators import pauli_terms
from .symbols import has_symbols

_LETTERS = "IXYZ"


def deferred(tape: Any) -> Any:
    """The tape with controlled gates in place of those that a measurement controls.

    A qubit that is used again after its measurement is first copied to a new one.
    """
    measurements = [each for each in tape.operations if each.name.startswith("MidMeasure")]
    if any(each.postselect is not None for each in measurements):
        raise Error("the QNode postselects a measurement, which no circuit does; leave that out")
    if not measurements:
        return tape
    with qml.QueuingManager.stop_recording():
        (whole,), _ = qml.defer_measurements(tape)
    return whole


def shared_operations(tapes: Sequence[Any]) -> list[Any]:
    """The operations with which all begin. The others may hold no symbols."""
    shared = []
    for first, *others in zip(*(tape.operations for tape in tapes), strict=False):
        if any(other is not first for other in others):
            break
        shared.append(first)
    own = (operation for tape in tapes for operation in tape.operations[len(shared) :])
    if any(has_symbols(values) for operation in own for values in operation.data):
        raise Error(f"they make {len(tapes)} circuits of it")
    return shared


def before(operations: Sequence[Any], observable: Any) -> Any:
    """What in front of some fixed gates and channels stands for `observable` behind them."""
    if not operations:
        return observable
    terms = pauli_terms(observable)
    for operation in reversed(operations):
        terms = _through(operation, terms)
    sentence = sum(
        (weight * qml.pauli.PauliWord(word) for weight, word in terms), qml.pauli.PauliSentence()
    )
    return sentence.operation(wire_order=observable.wires)


def _through(operation: Any, terms: list[tuple[float, dict[Any, str]]]) -> Any:
    # The first wire is the highest digit of a word's place.
    wires = list(operation.wires)[::-1]
    if len(wires) > MAX_QUBITS:
        raise Error(f"{operation.name} acts on more than {MAX_QUBITS} wires before a measurement")
    is_channel = isinstance(operation, qml.operation.Channel)
    matrix = transfer_matrix(operation.kraus_matrices() if is_channel else [operation.matrix()])
    images = []
    for weight, word in terms:
        place = sum(_LETTERS.index(word.get(wire, "I")) * 4**at for at, wire in enumerate(wires))
        for other in np.flatnonzero(matrix[place]):
            letters = {wire: _LETTERS[other // 4**at % 4] for at, wire in enumerate(wires)}
            images.append((weight * matrix[place, other], word | letters))
    return images
