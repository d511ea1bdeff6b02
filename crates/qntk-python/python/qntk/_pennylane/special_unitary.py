"""SpecialUnitary, exp(i Σ θₖ Pₖ), as Pauli rotations whose angles are formulas."""

import itertools
from typing import Any

import numpy as np
import pennylane as qml

from .._errors import Error
from .symbols import Symbol

# Added under a root, it keeps sin(r)/r defined at 0 and changes no other digit.
_TINY = 1e-200


def special_unitary(operation: Any) -> list[Any]:
    theta, wires = np.ravel(operation.data[0]), operation.wires
    if len(wires) == 1:
        return _on_one_wire(wires[0], *map(Symbol.of, theta))
    words = ["".join(word) for word in itertools.product("IXYZ", repeat=len(wires))][1:]
    terms = [
        (angle, word)
        for angle, word in zip(theta, words, strict=True)
        if isinstance(angle, Symbol) or angle != 0
    ]
    if not all(_commute(a, b) for (_, a), (_, b) in itertools.combinations(terms, 2)):
        raise Error(
            "a SpecialUnitary on several wires is no product of rotations by formulas, unless its "
            "Pauli words commute; use qml.ArbitraryUnitary, which takes the same number of weights"
        )
    return [qml.PauliRot(-2 * angle, word, wires) for angle, word in terms]


def _commute(first: str, second: str) -> bool:
    return sum(a != b and "I" not in (a, b) for a, b in zip(first, second, strict=True)) % 2 == 0


def _on_one_wire(wire: Any, a: Any, b: Any, c: Any) -> list[Any]:
    """By angles about three different axes, which unlike Euler's are smooth around the identity."""
    length = (a * a + b * b + c * c + _TINY).sqrt()
    w, (x, y, z) = length.cos(), (-part * (length.sin() / length) for part in (a, b, c))
    # The quaternion (w, x, y, z) gives the sum and the difference of the outer angles in halves.
    half_sum, half_difference = _half_angle(x + z, w - y), _half_angle(x - z, w + y)
    middle = 4 * (_length(w + y, x - z) / (_length(w - y, x + z) + 2**0.5)).arctan() - np.pi / 2
    return [
        qml.RX(2 * (half_sum + half_difference), wire),
        qml.RY(middle, wire),
        qml.RZ(2 * (half_sum - half_difference), wire),
    ]


def _length(first: Any, second: Any) -> Any:
    return (first * first + second * second).sqrt()


def _half_angle(sine: Any, cosine: Any) -> Any:
    """Half of arctan2, with no comparison."""
    return (sine / (_length(sine, cosine) + cosine)).arctan()
