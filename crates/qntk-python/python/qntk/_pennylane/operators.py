"""PennyLane's operations as OpenQASM statements, and its observables as sums of Paulis."""

import itertools
import math
import numbers
import re
from collections import ChainMap
from collections.abc import Mapping
from typing import Any

import numpy as np
import pennylane as qml

from .._errors import Error
from .._noise import MAX_QUBITS, transfer_matrix, write_channel
from .special_unitary import special_unitary
from .symbols import Symbol, has_symbols

_GATES = {
    qml.X: "x",
    qml.Y: "y",
    qml.Z: "z",
    qml.Hadamard: "h",
    qml.S: "s",
    qml.T: "t",
    qml.SX: "sx",
    qml.CNOT: "cx",
    qml.CY: "cy",
    qml.CZ: "cz",
    qml.SWAP: "swap",
    qml.ISWAP: "iswap",
    qml.RX: "rx",
    qml.RY: "ry",
    qml.RZ: "rz",
    qml.PhaseShift: "p",
    qml.IsingXX: "rxx",
    qml.IsingYY: "ryy",
    qml.IsingZZ: "rzz",
}
_IDLE = (qml.Identity, qml.Barrier, qml.WireCut, qml.Snapshot)

# The widest observable that is expanded in Paulis from its matrix.
_DENSE_WIRES = 8


def write_operation(
    operation: Any, qubits: Mapping[Any, int], modifiers: str = "", controls: tuple[Any, ...] = ()
) -> list[str]:
    """The statements for an operation, each under the modifiers that `controls` belong to."""

    def statement(gate: str, angles: Any, wires: Any) -> str:
        arguments = ", ".join(Symbol.of(angle).text for angle in angles)
        operands = ", ".join(f"q[{qubits[wire]}]" for wire in (*controls, *wires))
        return f"{modifiers}{gate}{f'({arguments})' if arguments else ''} {operands};"

    if type(operation) in _GATES:
        return [statement(_GATES[type(operation)], operation.data, operation.wires)]
    if isinstance(operation, qml.operation.Channel) and not modifiers:
        return _write_channel(operation, [qubits[wire] for wire in operation.wires])
    if isinstance(operation, _IDLE):
        return []
    if isinstance(operation, qml.GlobalPhase):
        return [statement("gphase", [-operation.data[0]], ())] if controls else []
    if isinstance(operation, qml.BasisState) and has_symbols(operation.data[0]):
        bits = zip(operation.data[0], operation.wires, strict=True)
        return [f"if ({_bit(Symbol.of(bit))}) {statement('x', (), [wire])}" for bit, wire in bits]
    if isinstance(operation, qml.ops.Adjoint):
        return write_operation(operation.base, qubits, modifiers + "inv @ ", controls)[::-1]
    if isinstance(operation, qml.ops.Pow) and type(operation.base) in _GATES and not operation.data:
        # PennyLane's own decompositions of a root may differ from its matrix.
        power = f"pow({Symbol.of(operation.z).text}) @ "
        return write_operation(operation.base, qubits, modifiers + power, controls)
    if isinstance(operation, qml.ops.Controlled):
        more = "".join("ctrl @ " if value else "negctrl @ " for value in operation.control_values)
        controls = (*controls, *operation.control_wires)
        return write_operation(operation.base, qubits, modifiers + more, controls)
    return [
        line
        for part in _decompose(operation)
        for line in write_operation(part, qubits, modifiers, controls)
    ]


def _write_channel(channel: Any, qubits: list[int]) -> list[str]:
    if any(map(has_symbols, channel.data)):
        raise Error(f"{channel.name} depends on x or the weights; give it a fixed strength")
    kraus = channel.kraus_matrices() if len(qubits) <= MAX_QUBITS else []
    if not kraus or len(kraus[0]) != 2 ** len(qubits):
        raise Error(f"{channel.name} is no channel on 1 to {MAX_QUBITS} qubits; use such channels")
    # PennyLane's first wire is the highest bit.
    return write_channel(channel.name, transfer_matrix(kraus), qubits[::-1])


def _bit(value: Symbol) -> str:
    """A condition that is an error unless it is 0 or 1, as the reader makes it for a column."""
    if re.fullmatch(r"x\[\d+\]", value.text):
        return value.text
    return str(value + (-abs(value * (value - 1))).sqrt())


def _decompose(operation: Any) -> Any:
    if isinstance(operation, qml.ops.Evolution) and has_symbols(operation.data[0]):
        return _evolution(operation.base, operation.data[0])
    if isinstance(operation, qml.ops.Exp) and has_symbols(operation.coeff):
        if (backwards := Symbol.of(operation.coeff).over_i) is None:
            raise Error("the factor in qml.exp is not plainly imaginary; use qml.evolve")
        return _evolution(operation.base, -backwards)
    if isinstance(operation, qml.SpecialUnitary) and has_symbols(operation.data[0]):
        return special_unitary(operation)
    is_matrix = type(operation) is qml.QubitUnitary and not has_symbols(operation.data[0])
    if is_matrix and np.shape(operation.data[0]) == (2, 2):
        return _euler_rotations(np.asarray(operation.data[0], complex), operation.wires)
    if not getattr(operation, "has_decomposition", False):
        raise Error(
            f"the QNode applies {getattr(operation, 'name', operation)}, which does not decompose "
            "into gates; leave it out, as any noise under adjoint, ctrl or cond"
        )
    try:
        return operation.decomposition()
    except Exception as cause:
        raise Error(
            f"{operation.name} cannot be decomposed for unknown x and weights ({cause}); "
            "build it from rotations whose angles are formulas"
        ) from cause


def _euler_rotations(matrix: Any, wires: Any) -> list[Any]:
    """PennyLane 0.42 loses half of the digits of a turn that is close to a flip."""
    phase = np.angle(np.linalg.det(matrix)) / 2
    below, diagonal = matrix[1] * np.exp(-1j * phase)
    return [
        qml.RZ(np.angle(diagonal) - np.angle(below), wires),
        qml.RY(2 * np.arctan2(abs(below), abs(diagonal)), wires),
        qml.RZ(np.angle(diagonal) + np.angle(below), wires),
        qml.GlobalPhase(-phase),
    ]


def _evolution(generator: Any, time: Any) -> list[Any]:
    """`qml.evolve(H, t)`, whose own decomposition looks at the value of t."""
    terms = pauli_terms(generator)
    words = [qml.pauli.PauliWord(word) for _, word in terms]
    if not all(a.commutes_with(b) for i, a in enumerate(words) for b in words[:i]):
        raise Error("the terms of an evolution do not commute; use qml.ApproxTimeEvolution")
    return [
        qml.PauliRot(2 * weight * time, "".join(word.values()), list(word))
        if word
        else qml.GlobalPhase(weight * time)
        for weight, word in terms
    ]


def pauli_terms(observable: Any) -> list[tuple[float, dict[Any, str]]]:
    """The coefficient of each Pauli word, and its letter on each wire."""
    if any(has_symbols(values) for values in observable.data):
        raise Error("the observable depends on x or the weights; give it fixed coefficients")
    sentence = _sentence(observable)
    largest = max((abs(weight) for weight in sentence.values()), default=0.0)
    if any(abs(complex(weight).imag) > 1e-12 * largest for weight in sentence.values()):
        raise Error("the observable is not Hermitian; give it real coefficients")
    return [(complex(weight).real, dict(word)) for word, weight in sentence.items()]


def product_terms(observable: Any) -> list[tuple[float, dict[Any, str]]]:
    """As `pauli_terms`, but a projector on a basis state stays a product of "zero" and "one"."""
    if any(has_symbols(values) for values in observable.data) or not _holds_projector(observable):
        return pauli_terms(observable)
    if isinstance(observable, qml.Projector):
        bits = zip(observable.wires, observable.data[0], strict=True)
        return [(1.0, {wire: "one" if bit else "zero" for wire, bit in bits})]
    if isinstance(observable, qml.ops.Sum):
        return [term for operand in observable.operands for term in product_terms(operand)]
    if isinstance(observable, qml.ops.SProd) and complex(observable.scalar).imag == 0:
        scalar = complex(observable.scalar).real
        return [(scalar * weight, word) for weight, word in product_terms(observable.base)]
    if isinstance(observable, qml.ops.Prod) and not observable.has_overlapping_wires:
        return [
            (math.prod(weight for weight, _ in terms), dict(ChainMap(*(w for _, w in terms))))
            for terms in itertools.product(*map(product_terms, observable.operands))
        ]
    return pauli_terms(observable)


def _holds_projector(observable: Any) -> bool:
    if isinstance(observable, qml.Projector):
        return len(observable.data[0]) == len(observable.wires)
    if isinstance(observable, qml.ops.SProd):
        return _holds_projector(observable.base)
    return any(map(_holds_projector, getattr(observable, "operands", ())))


def _sentence(observable: Any) -> Any:
    if observable.pauli_rep is not None:
        return observable.pauli_rep
    if isinstance(observable, qml.ops.Sum):
        return sum(map(_sentence, observable.operands), qml.pauli.PauliSentence())
    if len(observable.wires) > _DENSE_WIRES or not observable.has_matrix:
        raise Error(f"the observable {observable.name} is no sum of Paulis; write it as one")
    matrix, wires = qml.matrix(observable), observable.wires
    return qml.pauli_decompose(matrix, wire_order=wires, pauli=True, check_hermitian=False)


def is_number(wire: Any) -> bool:
    return isinstance(wire, numbers.Integral) and int(wire) >= 0


def write_observable(observable: Any, qubits: Mapping[Any, int] | None = None) -> str:
    """The plain form. Without `qubits`, each wire is the qubit of its number."""
    if qubits is None:
        if not all(map(is_number, observable.wires)):
            raise Error("the observable has wires with names; number them as the circuit's qubits")
        qubits = {wire: int(wire) for wire in observable.wires}
    lines = [
        " ".join([repr(weight), *(f"{letter}{qubits[wire]}" for wire, letter in word.items())])
        for weight, word in product_terms(observable)
    ]
    return "\n".join(lines) or "0"
