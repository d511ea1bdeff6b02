"""A QNode as OpenQASM, from the tape that its function records on symbols."""

import functools
import math
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pennylane as qml

from .._errors import Error
from .._reports import Floats
from .._settings import whole
from .amplitudes import is_embedding, symbolic_amplitudes, write_embedding
from .arguments import Arguments
from .device import all_wires, final_level, write_device_readout
from .layer import Expectations, Layer, flat, observables_of
from .operators import is_number, write_operation
from .symbols import Symbol, has_symbols

_TRACING = threading.RLock()


class Translation:
    """A QNode of the data and the weights, or of the weights alone if there are no example rows.

    It may be called by a function of the same, which applies a linear layer to its result.

    Attributes:
        symbols: The name in `qasm` or in the `layer` of each weight.
        origins: The operation behind each line of `qasm`, counted from 1.
        unread: Why the QNode's transforms were left out, if they were.
    """

    def __init__(
        self, function: Any, examples: Floats | None, weight_shape: Any, data: str
    ) -> None:
        if weight_shape is None:
            raise Error("a QNode needs the shape of its weights; give it as weight_shape=")
        self._function, self.examples = function, examples
        self.columns = 0 if examples is None else examples.shape[1]
        by_name = isinstance(weight_shape, Mapping)
        shapes = weight_shape if by_name else {"weights": weight_shape}
        self._shapes = {
            name: tuple(whole("a size of the weights", n) for n in np.atleast_1d(shape).tolist())
            for name, shape in shapes.items()
        }
        columns = None if examples is None else self.columns
        self._arguments = Arguments(
            function.func if isinstance(function, qml.QNode) else function,
            data,
            columns,
            self._shapes if by_name else self._shapes["weights"],
        )
        self.origins: dict[int, str] = {}
        self.unread: str | None = None
        weights = [
            (name, index) for name, shape in self._shapes.items() for index in np.ndindex(shape)
        ]
        # The family `x` is the data, so no weight may be spelled as one of it.
        self.symbols = [
            "_".join(["_w" if name.strip("_").startswith("x") else "", name, *map(str, index), ""])
            for name, index in weights
        ]

        x = np.array([Symbol(f"x[{column}]") for column in range(self.columns)], dtype=object)
        with _TRACING, _symbolic_basis_states(), _symbolic_dot(), symbolic_amplitudes():
            expectations = Expectations()
            tape, outputs = self._trace(x, expectations)
            measured = (operator.wires for operator in expectations.operators.values())
            wires = qml.wires.Wires.all_wires([tape.wires, *measured])
            numbered = all(map(is_number, wires))
            qubits = {wire: int(wire) if numbered else i for i, wire in enumerate(wires)}
            with qml.QueuingManager.stop_recording():
                statements = [
                    [write_embedding(operation, tape.operations[:place], x, qubits)]
                    if is_embedding(operation)
                    else write_operation(operation, qubits)
                    for place, operation in enumerate(tape.operations)
                ]
                in_gates = set(re.findall(r"\w+", str(statements)))
                free = dict.fromkeys(name for name in self.symbols if name not in in_gates)
                self.layer = Layer(outputs, expectations, free, qubits)
        self.has_amplitudes = any(map(is_embedding, tape.operations))

        in_layer = self.layer.names()
        self.in_circuit = [at for at, name in enumerate(self.symbols) if name not in in_layer]
        spelled = [name + (str(list(i)) if i else "") for name, i in weights]
        self.spellings = dict(zip(self.symbols, spelled, strict=True))
        lines = ["OPENQASM 3.0;"]
        lines += [f"input array[float, {self.columns}] x;"] if self.columns else []
        lines += [f"input float {self.symbols[at]};" for at in self.in_circuit]
        lines.append(f"qubit[{max(qubits.values(), default=0) + 1}] q;")
        for place, (operation, own) in enumerate(zip(tape.operations, statements, strict=True)):
            origin = f"the QNode's operation {place} ({operation.name})"
            self.origins |= dict.fromkeys(range(len(lines) + 1, len(lines) + len(own) + 1), origin)
            lines += own
        lines += write_device_readout(self.qnode.device, sorted(qubits.values()))
        self.qasm = "\n".join(lines) + "\n"

    def call(self, stand_in: Callable[..., Any] | None, x: Any, theta: Any) -> list[Any]:
        """The outputs, with the weights cut from the flat `theta`.

        Any `stand_in` gets the QNode and its arguments, and gives the result in its place.
        """
        weights, start = [], 0
        for shape in self._shapes.values():
            end = start + math.prod(shape)
            weights.append(theta[start:end].reshape(shape)[()])
            start = end
        if stand_in is None:
            return flat(self._arguments.call(self._function, x, weights))
        if isinstance(self._function, qml.QNode):
            return flat(
                self._arguments.call(functools.partial(stand_in, self._function), x, weights)
            )
        with _TRACING, _in_place_of_qnodes(stand_in):
            return flat(self._arguments.call(self._function, x, weights))

    def _trace(self, x: Any, expectations: Expectations) -> tuple[Any, list[Any]]:
        """The tape and the outputs."""
        tapes = []

        def record(qnode: Any, /, *args: Any, **kwargs: Any) -> Any:
            def results(level: str | int) -> Any:
                batch, finish = qml.workflow.construct_batch(qnode, level=level)(*args, **kwargs)
                if len(batch) != 1:
                    raise Error(f"they make {len(batch)} circuits of it")
                values = []
                for measurement in batch[0].measurements:
                    wires = measurement.wires
                    if not wires and measurement.obs is None:
                        wires = all_wires(qnode, batch[0], args, kwargs)
                    own = list(map(expectations.of, observables_of(measurement, wires)))
                    values.append(own[0] if len(own) == 1 else np.array(own, dtype=object))
                (result,) = finish((values[0] if len(values) == 1 else tuple(values),))
                tapes.append(batch[0])
                return list(result) if isinstance(result, tuple) else result

            self.qnode = qnode
            if level := final_level(qnode):
                try:
                    return results(level)
                except Exception as cause:
                    # They may still keep the value, which the verification will tell.
                    self.unread = f"{type(cause).__name__}: {cause}"
                    expectations.operators.clear()
            return results(0)

        try:
            outputs = self.call(record, x, np.array(list(map(Symbol, self.symbols)), dtype=object))
            if len(tapes) != 1:
                raise Error(f"the function calls a QNode {len(tapes)} times; call one, once")
            return tapes[0], outputs
        except Error:
            raise
        except Exception as cause:
            given = "weights alone" if self.examples is None else f"{self.columns} features"
            raise Error(
                f"the QNode cannot be read on {given} and the shapes {self._shapes}: "
                f"{type(cause).__name__}: {cause}; check X and weight_shape, and compute the "
                "angles by arithmetic and NumPy's elementary functions"
            ) from cause


@contextmanager
def _in_place_of_qnodes(stand_in: Callable[..., Any]) -> Iterator[None]:
    """Sends this thread's calls of any QNode to `stand_in`."""
    original, thread = qml.QNode.__call__, threading.get_ident()

    def call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return (stand_in if threading.get_ident() == thread else original)(self, *args, **kwargs)

    qml.QNode.__call__ = call
    try:
        yield
    finally:
        qml.QNode.__call__ = original


@contextmanager
def _symbolic_dot() -> Iterator[None]:
    """Lets `qml.dot` take symbols as coefficients, which it would compare with 1."""
    original = qml.dot

    def dot(coeffs: Any, ops: Any, *args: Any, **kwargs: Any) -> Any:
        if has_symbols(coeffs):
            return qml.Hamiltonian(coeffs, ops)
        return original(coeffs, ops, *args, **kwargs)

    qml.dot = dot
    try:
        yield
    finally:
        qml.dot = original


@contextmanager
def _symbolic_basis_states() -> Iterator[None]:
    """Lets BasisState and BasisEmbedding hold symbols, which their constructor casts to int."""
    original = qml.BasisState.__init__

    def construct(self: Any, state: Any, *args: Any, **kwargs: Any) -> None:
        if has_symbols(state):
            original(self, np.zeros(np.size(state), dtype=int), *args, **kwargs)
            self.data = (np.asarray(state, dtype=object).ravel(),)
        else:
            original(self, state, *args, **kwargs)

    qml.BasisState.__init__ = construct
    try:
        yield
    finally:
        qml.BasisState.__init__ = original
