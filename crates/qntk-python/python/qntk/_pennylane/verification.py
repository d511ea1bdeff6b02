"""Holds a translation against the QNode's own value at random points, noise included.

A small QNode on one of PennyLane's simulators is called just as its user would call it. Any other
gives its tapes to `simulation`, so that no job goes to its own device.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, zip_longest

import numpy as np

from .. import _native
from .._errors import Error, warn
from .._noise import without_noise
from .._reports import Floats
from .qnode import Translation
from .simulation import OutOfReach, can_call, simulate

_POINTS = 2
_TOLERANCE, _SINGLE_TOLERANCE = 1e-9, 1e-5


def verify(translation: Translation, read: Callable[[str], _native.Model]) -> None:
    """Raises an Error if the two differ, and warns if they cannot be compared.

    `read` makes the model of a text, with the translation's observables.
    """
    clean = read(without_noise(translation.qasm))
    has_noise = without_noise(translation.qasm) != translation.qasm
    points = list(islice(_points(translation, clean), _POINTS))
    cause = _compare(translation, read(translation.qasm) if has_noise else clean, points, True)
    if cause is None:
        return
    if translation.unread:
        raise Error(f"the translation cannot be checked, as {cause}; {_advice(translation)}")
    has_gates_checked = has_noise and _compare(translation, clean, points, False) is None
    warn(
        "unchecked-translation",
        f"the translation{' of the noise' if has_gates_checked else ''} was not checked against "
        f"the QNode's value, as {cause}; try the same function on a smaller circuit",
    )


def _compare(
    translation: Translation, model: _native.Model, points: list[tuple[Floats, Floats]], noisy: bool
) -> str | None:
    """Raises an Error if the two differ. Gives the cause if they cannot be compared."""
    layer = translation.layer
    tolerance = _SINGLE_TOLERANCE if translation.has_single_precision else _TOLERANCE
    for x, theta in points:
        try:
            theirs = _qnode_outputs(translation, model.qubits, x, theta, noisy)
        except OutOfReach as cause:
            return str(cause)
        try:
            measured = model.values(_columns(x), list(theta[translation.in_circuit]))
        except Error as cause:
            return f"qntk gives no value ({cause})"
        ours = layer.outputs(measured, dict(zip(translation.symbols, theta, strict=True)))
        size = layer.norm + (np.abs(ours).max() if layer.names() else 0.0)
        for our, their in zip_longest(ours, theirs, fillvalue=np.nan):
            if not abs(our - their) <= tolerance * size:
                raise Error(
                    f"the QNode gives {their:.12g} at a random point, and its translation "
                    f"{our:.12g}; {_advice(translation)}"
                )
    return None if points else "its angles are undefined at each point tried"


def _advice(translation: Translation) -> str:
    if translation.unread is None:
        return (
            "make it a pure function of x and the weights, with no gate that differs from its "
            "decomposition, and name the wires of qml.probs"
        )
    return (
        "leave out the QNode's transforms, or put their gates and channels into its function: "
        f"they cannot be read for unknown x and weights ({translation.unread})"
    )


def _points(translation: Translation, model: _native.Model) -> Iterator[tuple[Floats, Floats]]:
    """Inputs that the circuit can take: random reals, random bits, or else the example rows."""
    random = np.random.default_rng(0)
    shape = (_POINTS, translation.columns)
    rows = [*random.uniform(0.1, 0.9, shape), *random.integers(2, size=shape).astype(float)]
    if translation.is_complex:
        rows = [row * np.exp(2j * np.pi * random.random(len(row))) for row in rows]
    if translation.examples is not None:
        rows += [row.ravel() for row in translation.examples[:_POINTS]]
    for x in rows:
        if translation.has_amplitudes and x.any():
            # The QNode may leave it to its caller to normalise.
            x = x / np.linalg.norm(x)
        # An angle such as arcsin(w) is defined only for small weights.
        for low, high in (0, 2 * np.pi), (0.1, 0.9):
            theta = random.uniform(low, high, len(translation.symbols))
            if model.takes(_columns(x), list(theta[translation.in_circuit])):
                yield x, theta
                break


def _columns(x: Floats) -> list[float]:
    """A complex entry has two."""
    return list(np.ascontiguousarray(x).view(np.float64))


def _qnode_outputs(
    translation: Translation, qubits: int, x: Floats, theta: Floats, noisy: bool
) -> list[float]:
    if noisy and can_call(translation.qnode, qubits):
        # Some QNodes do not run as they are, such as one with channels on default.qubit.
        with suppress(Exception):
            return list(map(float, translation.call(None, x.copy(), theta.copy())))
    try:
        return list(map(float, translation.call(partial(simulate, noisy), x.copy(), theta.copy())))
    except (Error, OutOfReach):
        raise
    except Exception as cause:
        raise Error(
            f"the QNode does not run on default.qubit or default.mixed ({type(cause).__name__}: "
            f"{cause}); leave out any transform that needs another device"
        ) from cause
