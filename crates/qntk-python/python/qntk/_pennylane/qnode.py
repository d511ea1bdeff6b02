"""A QNode as OpenQASM, from the tape that its function records on symbols."""

import math
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pennylane as qml

from .._errors import Error
from .._reports import Floats
from .._settings import whole
from .amplitudes import is_embedding, symbolic_amplitudes, write_embedding
from .arguments import Arguments
from .device import noisy_level, write_device_readout
from .operators import is_number, write_observable, write_operation
from .symbols import Symbol, has_symbols

_TRACING = threading.RLock()


class Translation:
    """A QNode of the data and the weights, or of the weights alone if there are no example rows.

    Attributes:
        origins: The operation behind each line of `qasm`, counted from 1.
    """

    def __init__(self, qnode: Any, examples: Floats | None, weight_shape: Any, data: str) -> None:
        if weight_shape is None:
            raise Error("a QNode needs the shape of its weights; give it as weight_shape=")
        self.qnode, self.examples = qnode, examples
        self.columns = 0 if examples is None else examples.shape[1]
        by_name = isinstance(weight_shape, Mapping)
        shapes = weight_shape if by_name else {"weights": weight_shape}
        self._shapes = {
            name: tuple(whole("a size of the weights", n) for n in np.atleast_1d(shape).tolist())
            for name, shape in shapes.items()
        }
        columns = None if examples is None else self.columns
        self._arguments = Arguments(
            qnode.func, data, columns, self._shapes if by_name else self._shapes["weights"]
        )
        self.origins: dict[int, str] = {}
        weights = [
            (name, index) for name, shape in self._shapes.items() for index in np.ndindex(shape)
        ]
        self.parameter_names = [name + (str(list(i)) if i else "") for name, i in weights]
        # The family `x` is the data, so no weight may be spelled as one of it.
        inputs = [
            "_".join(["_w" if name.strip("_").startswith("x") else "", name, *map(str, index), ""])
            for name, index in weights
        ]

        x = np.array([Symbol(f"x[{column}]") for column in range(self.columns)], dtype=object)
        with _TRACING, _symbolic_basis_states(), symbolic_amplitudes():
            tape = self._trace(x, np.array(list(map(Symbol, inputs)), dtype=object))
            wires = tape.wires
            numbered = all(map(is_number, wires))
            qubits = {wire: int(wire) if numbered else i for i, wire in enumerate(wires)}
            lines = ["OPENQASM 3.0;"]
            lines += [f"input array[float, {self.columns}] x;"] if self.columns else []
            lines += [f"input float {name};" for name in inputs]
            lines.append(f"qubit[{max(qubits.values(), default=0) + 1}] q;")
            with qml.QueuingManager.stop_recording():
                for place, operation in enumerate(tape.operations):
                    first = len(lines) + 1
                    if is_embedding(operation):
                        lines.append(write_embedding(operation, tape.operations[:place], x, qubits))
                    else:
                        lines += write_operation(operation, qubits)
                    origin = f"the QNode's operation {place} ({operation.name})"
                    self.origins |= dict.fromkeys(range(first, len(lines) + 1), origin)
                lines += write_device_readout(qnode.device, sorted(qubits.values()))
                self.has_amplitudes = any(map(is_embedding, tape.operations))
                self.observable = write_observable(_observable(tape), qubits)
        self.qasm = "\n".join(lines) + "\n"

    def call(self, function: Any, x: Any, theta: Any) -> Any:
        """Calls a function of the QNode's arguments, with the weights cut from the flat `theta`."""
        weights, start = {}, 0
        for name, shape in self._shapes.items():
            end = start + math.prod(shape)
            weights[name], start = theta[start:end].reshape(shape)[()], end
        return self._arguments.call(function, x, list(weights.values()))

    def _trace(self, x: Any, theta: Any) -> Any:
        try:
            level = noisy_level(self.qnode) or "top"
            return self.call(qml.workflow.construct_tape(self.qnode, level=level), x, theta)
        except Error:
            raise
        except Exception as cause:
            given = "weights alone" if self.examples is None else f"{self.columns} features"
            raise Error(
                f"the QNode cannot be read on {given} and the shapes {self._shapes}: "
                f"{type(cause).__name__}: {cause}; check X and weight_shape, and compute the "
                "angles by arithmetic and NumPy's elementary functions"
            ) from cause


def _observable(tape: Any) -> Any:
    match tape.measurements:
        case [qml.measurements.ExpectationMP(obs=observable)] if observable is not None:
            return observable
    raise Error("the QNode must return one qml.expval; to weigh several, measure their sum")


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
