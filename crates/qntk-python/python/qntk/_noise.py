"""Channels as the reader's pragmas, from their Pauli transfer matrices.

Row a of such a matrix gives the expectation of the word a after the channel, as the factors on
those before it. A word's place has the letter of the k-th qubit as its k-th digit in base 4.
"""

import itertools
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from ._errors import Error
from ._reports import Floats

MAX_QUBITS = 4
# The widest density matrix on which a translation is checked.
MAX_MIXED_QUBITS = 8

_PRAGMA = "pragma qntk noise "
_PAULIS = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
# Whether two letters commute, as a sign.
_SIGNS = np.array([[1, 1, 1, 1], [1, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]])
# Smaller entries are the rounding of matrix products. PennyLane adds 1e-14 to each probability.
_ROUNDING = 1e-12


def is_channel(statement: str) -> bool:
    return statement.startswith(_PRAGMA)


def is_readout(statement: str) -> bool:
    return statement.startswith(_PRAGMA + "readout:")


def without_noise(qasm: str) -> str:
    """A translation with its channels turned into comments."""
    return qasm.replace(_PRAGMA, "// ")


def transfer_matrix(kraus: Sequence[Any]) -> Floats:
    """The matrix of Kraus operators whose lowest bit is the first qubit."""
    qubits = len(kraus[0]).bit_length() - 1
    words = np.array([reduce(np.kron, w) for w in itertools.product(_PAULIS, repeat=qubits)])
    images = sum(operator @ words @ np.conj(operator).T for operator in map(np.asarray, kraus))
    return np.array(np.einsum("aij,bji->ab", words, images).real / 2**qubits)


def write_readout(zero_as_one: float, one_as_zero: float, qubits: Sequence[int]) -> str:
    return _pragma(f"readout:{float(zero_as_one)!r}:{float(one_as_zero)!r}", qubits)


def write_channel(name: str, matrix: Floats, qubits: Sequence[int]) -> list[str]:
    """The pragmas of Pauli errors, of channels on one qubit each, or of those with depolarizing."""
    matrix = np.where(abs(matrix) < _ROUNDING, 0.0, matrix)
    if np.array_equal(matrix, np.diag(np.diag(matrix))):
        return _pauli(np.diag(matrix), qubits)
    if len(qubits) == 1:
        return [_pragma("bloch:" + ":".join(map(repr, matrix[1:].ravel().tolist())), qubits)]

    # A device's error is mostly depolarizing on all the qubits, before or after each one relaxes.
    kept = _kept_by_depolarizing(matrix, len(qubits))
    scales = np.where(np.arange(len(matrix)) == 0, 1.0, kept)
    joint = _pauli(scales, qubits)
    # Where depolarizing leaves nothing, only what follows it shows.
    divisors = scales if kept else np.ones(len(scales))
    for is_first, rest in (True, matrix / divisors), (False, matrix / divisors[:, None]):
        parts: list[Any] = [rest[:: 4**place, :: 4**place][:4, :4] for place in range(len(qubits))]
        if np.allclose(reduce(np.kron, parts[::-1]), rest, rtol=0, atol=_ROUNDING):
            pairs = zip(parts, qubits, strict=True)
            own = [line for part, qubit in pairs for line in write_channel(name, part, [qubit])]
            return joint + own if is_first else own + joint
    raise Error(
        f"{name} couples {len(qubits)} qubits and is no Pauli channel; twirl it into Pauli errors, "
        "or give each qubit a channel of its own"
    )


def _kept_by_depolarizing(matrix: Floats, qubits: int) -> float:
    """The factor λ of depolarizing, if the rest is a product. It scales ZZ once, as it does Z."""
    first, second = 3, 3 * 4 ** (qubits - 1)
    if not matrix[:, 1:].any():
        return 0.0
    both = matrix[first + second, first + second]
    kept = matrix[first, first] * matrix[second, second] / both if both else 1.0
    # The worst error of all, which a broken coupler gets, has a negative factor.
    return float(kept) if -1 / (4**qubits - 1) - _ROUNDING <= kept < 1 - _ROUNDING else 1.0


def _pauli(scales: Floats, qubits: Sequence[int]) -> list[str]:
    """The Pauli errors that scale each word so."""
    probabilities = reduce(np.kron, [_SIGNS] * len(qubits)) @ scales / len(scales)
    words = ["".join(word[::-1]) for word in itertools.product("IXYZ", repeat=len(qubits))]
    pairs = zip(words[1:], probabilities[1:].tolist(), strict=True)
    errors = [f"{word}={min(p, 1.0)!r}" for word, p in pairs if p > _ROUNDING]
    return [_pragma("pauli:" + ":".join(errors), qubits)] if errors else []


def _pragma(channel: str, qubits: Sequence[int]) -> str:
    return f"{_PRAGMA}{channel} {','.join(map(str, qubits))}"
