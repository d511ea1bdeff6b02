"""Observables as text, from text, files, Qiskit or PennyLane."""

import os
from typing import Any

from . import _files, _versions
from ._errors import Error
from ._kinds import is_a


def is_qiskits(value: Any) -> bool:
    return any(is_a(value, "qiskit", k) for k in ("SparsePauliOp", "Pauli", "SparseObservable"))


def other_width(observable: Any, qubits: int) -> Error:
    return Error(
        f"the observable has {observable.num_qubits} qubits and the circuit {qubits}; "
        "after transpiling, pass observable.apply_layout(circuit.layout)"
    )


def listed(observable: Any) -> list[Any]:
    return list(observable) if isinstance(observable, list | tuple) else [observable]


def texts(observable: Any) -> list[str]:
    return [_observable_text(each) for each in listed(observable)]


def one_or_all(written: list[str]) -> str | list[str]:
    return written[0] if len(written) == 1 else written


def _observable_text(observable: Any) -> str:
    if isinstance(observable, str) and not os.path.isfile(observable):
        return observable
    if isinstance(observable, str | os.PathLike):
        return _files.read_text(observable)
    if is_qiskits(observable):
        _versions.require("qiskit")
        from ._qiskit import circuit

        return circuit.write_observable(observable)
    if is_a(observable, "pennylane", "Operator"):
        _versions.require("pennylane")
        from ._pennylane.operators import write_observable

        return write_observable(observable)
    raise TypeError(
        'an observable is text such as "Z0" or "sum-z", a path, a Qiskit SparsePauliOp or a '
        f"PennyLane operator, and this is {type(observable).__name__}"
    )
