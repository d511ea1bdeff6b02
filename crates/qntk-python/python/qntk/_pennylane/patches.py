"""Changes to PennyLane that last while a QNode is called on symbols."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import numpy as np
import pennylane as qml

from .symbols import has_symbols

_PATCHED = threading.RLock()


@contextmanager
def in_place_of_qnodes(stand_in: Callable[..., Any]) -> Iterator[None]:
    """Sends this thread's calls of any QNode to `stand_in`."""
    with _PATCHED:
        original, thread = qml.QNode.__call__, threading.get_ident()

        def call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
            is_ours = threading.get_ident() == thread
            return (stand_in if is_ours else original)(self, *args, **kwargs)

        with patch.object(qml.QNode, "__call__", call):
            yield


@contextmanager
def taking_symbols() -> Iterator[None]:
    """Lets those take symbols that would look at their values."""
    with (
        _PATCHED,
        _dot(),
        _state(qml.BasisState, lambda size: np.zeros(size, dtype=int)),
        _state(qml.StatePrep, lambda size: np.eye(1, size)[0]),
        _state(qml.MottonenStatePreparation, lambda size: np.eye(1, size)[0]),
    ):
        yield


def _dot() -> Any:
    """`qml.dot` would compare its coefficients with 1."""
    original = qml.dot

    def dot(coeffs: Any, ops: Any, *args: Any, **kwargs: Any) -> Any:
        if has_symbols(coeffs):
            return qml.Hamiltonian(coeffs, ops)
        return original(coeffs, ops, *args, **kwargs)

    return patch.object(qml, "dot", dot)


def _state(kind: Any, stand_in: Callable[[int], Any]) -> Any:
    """The constructor of a state checks a stand-in of the same size, and then gets the symbols."""
    original = kind.__init__

    def construct(self: Any, *args: Any, **kwargs: Any) -> None:
        name = next((name for name in ("state", "state_vector") if name in kwargs), None)
        state = kwargs[name] if name else args[0] if args else ()
        if not has_symbols(state):
            original(self, *args, **kwargs)
            return
        symbols = np.asarray(state, dtype=object).ravel()
        others = {key: value for key, value in kwargs.items() if key != name}
        original(self, stand_in(len(symbols)), *args[0 if name else 1 :], **others)
        self.data = (symbols,)

    return patch.object(kind, "__init__", construct)
