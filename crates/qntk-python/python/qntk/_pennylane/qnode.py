"""A QNode as OpenQASM, from the tape that its function records on symbols."""

import functools
import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pennylane as qml

from .._errors import Error
from .._naming import element_names
from .._nesting import Nesting
from .._settings import whole
from .amplitudes import is_embedding, write_embedding
from .arguments import Arguments
from .device import all_wires, final_level, write_device_readout
from .layer import Expectations, Layer, flat, observables_of
from .operators import is_number, write_operation
from .patches import in_place_of_qnodes, taking_symbols
from .symbols import symbols
from .tapes import before, deferred, shared_operations
from .torch_functions import as_tensors, noting_torch


class Translation:
    """A QNode of the data and the weights, or of the weights alone if there are no example rows.

    It may be called by a function of the same, which applies a linear layer to its result. A row
    may have several axes, and complex amplitudes.

    Attributes:
        shapes: Those of the weights, by the names of their arguments.
        symbols: The name in `qasm` or in the `layer` of each weight.
        origins: The operation behind each line of `qasm`, counted from 1.
        has_single_precision: Whether a gate has constants of that type, which PennyLane keeps.
        unread: Why the QNode's transforms were left out, if they were.
        nesting, measurements: How it returns those, and how many if that is as a tuple.
    """

    def __init__(self, function: Any, examples: Any, weight_shape: Any, data: str) -> None:
        if weight_shape is None:
            raise Error("a QNode needs the shape of its weights; give it as weight_shape=")
        self._function, self.examples = function, examples
        self._row_shape: tuple[int, ...] = (0,) if examples is None else examples.shape[1:]
        self.columns, self.is_complex = math.prod(self._row_shape), np.iscomplexobj(examples)
        by_name = isinstance(weight_shape, Mapping)
        shapes = {
            name: tuple(whole("a size of the weights", n) for n in np.atleast_1d(shape).tolist())
            for name, shape in (weight_shape if by_name else {"weights": weight_shape}).items()
        }
        self._arguments = Arguments(
            function.func if isinstance(function, qml.QNode) else function,
            data,
            None if examples is None else self.columns,
            shapes if by_name else shapes["weights"],
        )
        self.shapes = dict(zip(self._arguments.weight_names, shapes.values(), strict=True))
        self.origins: dict[int, str] = {}
        self.unread: str | None = None
        self._takes_tensors = False
        weights = [
            (name, index) for name, shape in self.shapes.items() for index in np.ndindex(shape)
        ]
        # The family `x` is the data, so no weight may be spelled as one of it.
        self.symbols = [
            "_".join(["_w" if name.strip("_").startswith("x") else "", name, *map(str, index), ""])
            for name, index in weights
        ]
        spelled = [
            each for name, shape in self.shapes.items() for each in element_names(name, shape)
        ]
        self.spellings = dict(zip(self.symbols, spelled, strict=True))

        x = symbols(f"x[{column}]" for column in range(self.columns))
        with taking_symbols():
            operations, expectations, outputs = self._trace_row_or_batch(x)
            measured = (operator.wires for operator in expectations.operators.values())
            acted_on = (operation.wires for operation in operations)
            wires = qml.wires.Wires.all_wires([*acted_on, *measured])
            numbered = all(map(is_number, wires))
            qubits = {wire: int(wire) if numbered else i for i, wire in enumerate(wires)}
            with qml.QueuingManager.stop_recording():
                statements = [
                    [write_embedding(operation, operations[:place], x, qubits, self.is_complex)]
                    if is_embedding(operation)
                    else write_operation(operation, qubits)
                    for place, operation in enumerate(operations)
                ]
                in_gates = set(re.findall(r"\w+", str(statements)))
                free = dict.fromkeys(name for name in self.symbols if name not in in_gates)
                self.layer = Layer(outputs, expectations, free, qubits)
        types = {str(getattr(each, "dtype", "")) for op in operations for each in op.data}
        self.has_single_precision = any(each.endswith(("float32", "complex64")) for each in types)
        self.has_amplitudes = any(map(is_embedding, operations))
        if self.is_complex and ("x[" in str(statements) or not self.has_amplitudes):
            raise Error("the rows are complex, which only amplitudes can be; give real rows")
        in_layer = self.layer.names()
        self.in_circuit = [at for at, name in enumerate(self.symbols) if name not in in_layer]
        self._write(operations, statements, qubits)

    def _write(
        self, operations: list[Any], statements: list[list[str]], qubits: Mapping[Any, int]
    ) -> None:
        lines, columns = ["OPENQASM 3.0;"], self.columns * (2 if self.is_complex else 1)
        lines += [f"input array[float, {columns}] x;"] if columns else []
        lines += [f"input float {self.symbols[at]};" for at in self.in_circuit]
        lines.append(f"qubit[{max(qubits.values(), default=0) + 1}] q;")
        for place, (operation, own) in enumerate(zip(operations, statements, strict=True)):
            origin = f"the QNode's operation {place} ({operation.name})"
            self.origins |= dict.fromkeys(range(len(lines) + 1, len(lines) + len(own) + 1), origin)
            lines += own
        lines += write_device_readout(self.qnode.device, sorted(qubits.values()))
        self.qasm = "\n".join(lines) + "\n"

    def call(self, stand_in: Callable[..., Any] | None, x: Any, theta: Any) -> list[Any]:
        """The outputs on a flat row, with the weights cut from the flat `theta`.

        Any `stand_in` gets the QNode and its arguments, and gives the result in its place.
        """
        if self._takes_tensors:
            import torch

            x, theta = torch.from_numpy(x), torch.from_numpy(theta)
        x, weights, start = x.reshape(self._row_shape), [], 0
        for shape in self.shapes.values():
            end = start + math.prod(shape)
            weights.append(theta[start:end].reshape(shape)[()])
            start = end
        if stand_in is None:
            return flat(self._arguments.call(self._function, x, weights))
        if isinstance(self._function, qml.QNode):
            return flat(
                self._arguments.call(functools.partial(stand_in, self._function), x, weights)
            )
        with in_place_of_qnodes(stand_in):
            return flat(self._arguments.call(self._function, x, weights))

    def _trace_row_or_batch(self, x: Any) -> tuple[list[Any], Expectations, list[Any]]:
        """A QNode that takes no row by itself, as with `inputs[:, 0]`, gets a batch of one."""
        try:
            try:
                return self._trace(x)
            except (IndexError, ValueError, TypeError) as of_a_row:
                if self.examples is None or isinstance(of_a_row, Error):
                    raise
                self._row_shape = (1, *self._row_shape)
                if "too many indices" in str(of_a_row):
                    return self._trace(x)
                # What a batch meets says little about a QNode that was written for a row.
                with suppress(Exception):
                    return self._trace(x)
                raise
        except Error:
            raise
        except Exception as cause:
            rows = "weights alone" if self.examples is None else f"{self.columns} features"
            raise Error(
                f"the QNode cannot be read on {rows} and the shapes {self.shapes}: "
                f"{type(cause).__name__}: {cause}; check X and weight_shape, and compute the "
                "angles by arithmetic and elementary functions"
            ) from cause

    def _trace(self, x: Any) -> tuple[list[Any], Expectations, list[Any]]:
        """The operations, what is measured, and the outputs."""
        circuits, expectations = [], Expectations()

        def record(qnode: Any, /, *args: Any, **kwargs: Any) -> Any:
            def results(level: str | int) -> Any:
                batch, finish = qml.workflow.construct_batch(qnode, level=level)(*args, **kwargs)
                shared = shared_operations(batch)
                (result,) = finish(tuple(measure(tape, len(shared)) for tape in batch))
                circuits.append(shared)
                return list(result) if isinstance(result, tuple) else result

            def measure(tape: Any, shared: int) -> Any:
                values = []
                for measurement in tape.measurements:
                    wires = measurement.wires
                    if not wires and measurement.obs is None:
                        wires = all_wires(qnode, tape, args, kwargs)
                    own = [
                        expectations.of(before(tape.operations[shared:], observable))
                        for observable in observables_of(measurement, wires)
                    ]
                    values.append(own[0] if len(own) == 1 else np.array(own, dtype=object))
                return values[0] if len(values) == 1 else tuple(values)

            self.qnode, self.unread = qnode, None
            with qml.queuing.AnnotatedQueue():
                self._note_nesting(qnode.func(*args, **kwargs))
            if level := final_level(qnode):
                try:
                    return results(level)
                except Exception as cause:
                    # They may still keep the value, which the verification will tell.
                    self.unread = f"{type(cause).__name__}: {cause}"
                    expectations.operators.clear()
            return results(0)

        is_for_torch = isinstance(self._function, qml.QNode) and self._function.interface == "torch"
        with as_tensors(is_for_torch) as are_tensors, noting_torch() as torch_functions:
            outputs = self.call(record, x, symbols(self.symbols))
        self._takes_tensors = are_tensors or bool(torch_functions)
        if len(circuits) != 1:
            raise Error(f"the function calls a QNode {len(circuits)} times; call one, once")
        # The qubits that are observed count as used again.
        observed = [qml.expval(operator) for operator in expectations.operators.values()]
        tape = deferred(qml.tape.QuantumScript(circuits[0], observed))
        return tape.operations, expectations, outputs

    def _note_nesting(self, returned: Any) -> None:
        is_number = isinstance(returned, qml.measurements.ExpectationMP)
        self.nesting = Nesting.NUMBER if is_number else Nesting.ROW
        self.measurements = len(returned) if isinstance(returned, tuple) and returned[1:] else 0
