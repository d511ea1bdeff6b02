"""A Qiskit circuit in OpenQASM 3, with all its loops and composite gates unrolled."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from qiskit import QuantumCircuit, transpile
from qiskit.circuit import ControlFlowOp, ForLoopOp, IfElseOp, ParameterExpression
from qiskit.circuit.library import PauliEvolutionGate, XGate, get_standard_gate_name_mapping
from qiskit.exceptions import QiskitError
from qiskit.quantum_info import PauliList, SparsePauliOp
from qiskit.synthesis import ProductFormula

from .._errors import Error, warn
from .._noise import is_channel
from .expressions import write_angle, write_condition, write_type
from .noise import CHANNELS, Errors, runs_whole, with_closed_controls, write_error

# The reader knows each of Qiskit's standard gates by its name, except these.
_STANDARD = {
    name: gate.base_class
    for name, gate in get_standard_gate_name_mapping().items()
    if name not in ("c3sx", "rcccx", "delay", "global_phase")
}


# The instruction in Qiskit Machine Learning's `raw_feature_vector`.
_RAW_AMPLITUDES = "ParameterizedInitialize"


class Step(NamedTuple):
    operation: Any
    qubits: list[int]
    bits: list[Any]


class Translation:
    """The text, and the way back from it to the user's circuit.

    Without `inputs` and `weights`, the parameters keep their names, by which the reader tells the
    data. With them, the inputs become the family `x`. The errors of an Aer `noise_model` follow
    their gates.

    Attributes:
        symbols: The parameter or classical input behind each `input` of the text.
        origins: The instruction behind each line, counted from 1.
        formulas: The text of each angle that is computed from parameters, with its expression.
        amplitudes: The symbols of a `raw_feature_vector`.
        has_channels: Whether channels stand in the circuit itself.
        has_product_formula: Whether one stands for an evolution whose terms do not commute.
    """

    def __init__(
        self,
        circuit: Any,
        inputs: Sequence[Any] | None = None,
        weights: Sequence[Any] = (),
        noise_model: Any = None,
    ) -> None:
        self.circuit, self.noise_model = circuit, noise_model
        self.symbols: dict[str, Any] = {}
        self.origins: dict[int, str] = {}
        self.formulas: dict[str, Any] = {}
        self.has_channels = self.has_product_formula = False
        self._errors = None if noise_model is None else Errors(noise_model)
        self.amplitudes: list[str] = []
        self._register: list[int] = []
        self._is_used: set[int] = set()
        if inputs is None:
            weights = [*circuit.parameters, *circuit.iter_input_vars()]
        else:
            self.symbols |= {f"_x_{place}_": symbol for place, symbol in enumerate(inputs)}
        for symbol in weights:
            name = "_" + re.sub(r"\W", "_", symbol.name).rstrip("_") + "_"
            if inputs is not None and name.lstrip("_").startswith("x"):
                name = "_w" + name
            while name in self.symbols:
                name += "_"
            self.symbols[name] = symbol

        lines = ["OPENQASM 3.0;"]
        for name, symbol in self.symbols.items():
            is_real = isinstance(symbol, ParameterExpression)
            lines.append(f"input {'float' if is_real else write_type(symbol.type)} {name};")
            self.origins[len(lines)] = f"the parameter {symbol.name}"
        self.declarations = "\n".join(lines)
        lines.append(f"qubit[{circuit.num_qubits}] q;")
        lines += [f"bit[{circuit.num_clbits}] c;"] if circuit.clbits else []
        names = {symbol: name for name, symbol in self.symbols.items()}
        names |= {bit: f"c[{place}]" for place, bit in enumerate(circuit.clbits)}
        for position, step in enumerate(steps(circuit, range(circuit.num_qubits))):
            self._origin = f"circuit.data[{position}] ({step.operation.name})"
            try:
                for statement in self._write(*step, names):
                    lines.append(statement)
                    self.origins[len(lines)] = self._origin
            except QiskitError as cause:
                message = f"Qiskit cannot unroll it: {cause}; use standard gates"
                raise Error(f"{self._origin}: {message}") from cause
            except Error as error:
                raise Error(f"{self._origin}: {error}") from None
        if self._errors is not None:
            lines += self._errors.finish(circuit.num_qubits)
        self.qasm = "\n".join(lines) + "\n"

    def check_amplitudes(self, data: Sequence[str]) -> None:
        """Checks that any parameters which are amplitudes are just the `data`, in their order."""
        if self.amplitudes not in ([], list(data)):
            raise Error(
                "the amplitudes of a raw_feature_vector must be the whole row, in its order; name "
                "their family with data=, or make them the network's input_params"
            )

    def with_complex_amplitudes(self, family: str) -> str:
        """The text with two columns of data for each amplitude, and its lines where they were."""
        qasm, columns = self.qasm, f"input array[float, {2 * len(self.amplitudes)}] {family};"
        for place, name in enumerate(self.amplitudes):
            qasm = qasm.replace(f"input float {name};", "" if place else columns)
        return re.sub("pragma qntk amplitudes .*", r"\g<0> complex", qasm)

    def _write(
        self, operation: Any, qubits: list[int], bits: list[Any], names: Mapping[Any, str]
    ) -> Iterator[str]:
        """The statements of an operation, and of the noise that follows it."""
        if operation.name in CHANNELS:
            self.has_channels = True
            yield from write_error(f"the channel `{operation.name}`", operation, qubits)
            return
        errors = self._errors
        if errors is not None:
            closed, places = with_closed_controls(operation)
            if places and (is_standard(closed) or runs_whole(closed)):
                # Aer puts an `x` on both sides of such a control, under the gate's label.
                flips = [(XGate(label=operation.label), [qubits[place]]) for place in places]
                for part, targets in *flips, (closed, qubits), *flips:
                    yield from self._write(part, targets, [], names)
                return
        self._errors = None if runs_whole(operation) else errors
        statements = list(self._write_gate(operation, qubits, bits, names))
        self._errors = errors
        if isinstance(operation, IfElseOp) and any(map(is_channel, statements)):
            raise Error(
                "noise within an `if_test` is not supported; put the input into an angle, "
                "or control the gate by the qubit"
            )
        yield from statements
        if errors is not None:
            yield from errors.after(operation, qubits)
            if is_standard(operation) or runs_whole(operation):
                errors.note(operation)

    def _write_gate(
        self, operation: Any, qubits: list[int], bits: list[Any], names: Mapping[Any, str]
    ) -> Iterator[str]:
        def block(circuit: Any, names: Mapping[Any, str] = names) -> Iterator[str]:
            own = {inner: names[bit] for inner, bit in zip(circuit.clbits, bits, strict=True)}
            for step in steps(circuit, qubits):
                yield from self._write(*step, {**names, **own} if own else names)

        name = operation.name
        if name == "measure" and is_standard(operation):
            self._is_used.update(qubits)
            yield f"{names[bits[0]]} = measure q[{qubits[0]}];"
        elif name == _RAW_AMPLITUDES:
            if self.amplitudes or self._is_used.intersection(qubits):
                raise Error("amplitudes may be set once, before any other gate on those qubits")
            self._register = qubits
            self.amplitudes = [write_angle(each, names) for each in operation.params]
            yield f"pragma qntk amplitudes {','.join(map(str, qubits))}"
        elif is_standard(operation):
            if name == "reset" and qubits[0] in self._register:
                raise Error("it resets a qubit of the amplitudes; leave that out")
            self._is_used.update(() if name == "reset" else qubits)
            angles = ", ".join(self._angle(angle, names) for angle in operation.params)
            operands = ", ".join(f"q[{qubit}]" for qubit in qubits)
            yield f"{name}({angles}) {operands};" if angles else f"{name} {operands};"
        elif isinstance(operation, ForLoopOp) and isinstance(operation.params[0], range | tuple):
            values, variable, body = operation.params
            for value in values:
                yield from block(body, {**names, variable: f"({float(value)!r})"})
        elif isinstance(operation, IfElseOp):
            yield f"if ({write_condition(operation.condition, names)}) {{"
            yield from block(operation.blocks[0])
            for otherwise in operation.blocks[1:]:
                yield "} else {"
                yield from block(otherwise)
            yield "}"
        elif isinstance(operation, ControlFlowOp) and name == "box":
            yield from block(operation.blocks[0])
        elif isinstance(operation, ControlFlowOp) or name in (
            "store",
            "break_loop",
            "continue_loop",
        ):
            raise Error(f"`{name}` is not supported; use `for_loop`, and `if_test`")
        elif getattr(operation, "definition", None) is not None:
            if isinstance(operation, PauliEvolutionGate):
                self._warn_of_product_formula(operation)
            yield from block(operation.definition)
        elif name not in ("barrier", "delay"):
            yield from block(synthesise(operation))

    def _angle(self, angle: Any, names: Mapping[Any, str]) -> str:
        text = write_angle(angle, names)
        if isinstance(angle, ParameterExpression) and text not in self.symbols:
            self.formulas[text] = angle
        return text

    def _warn_of_product_formula(self, gate: Any) -> None:
        if self.has_product_formula or not isinstance(gate.synthesis, ProductFormula):
            return
        parts = gate.operator if isinstance(gate.operator, list) else [gate.operator]
        terms = PauliList([pauli for part in parts for pauli in in_paulis(part).paulis])
        if not all(terms.commutes(term).all() for term in terms):
            self.has_product_formula = True
            warn(
                "product-formula",
                f"{self._origin}: the terms of an evolution do not commute, and the model is the "
                f"product formula that Qiskit would run, with {gate.synthesis.reps} as its reps, "
                "not the exact exponential; raise reps in its synthesis to come closer",
            )


def steps(circuit: Any, qubits: Sequence[int]) -> Iterator[Step]:
    """Each operation with the numbers of its qubits, where the circuit's own are `qubits`."""
    places = dict(zip(circuit.qubits, qubits, strict=True))
    for step in circuit.data:
        yield Step(step.operation, [places[qubit] for qubit in step.qubits], list(step.clbits))


def is_standard(operation: Any) -> bool:
    """Whether the reader knows it by its name."""
    return getattr(operation, "base_class", type(operation)) is _STANDARD.get(operation.name)


def synthesise(operation: Any) -> Any:
    """An operation without a definition, such as a `Clifford`, in standard gates."""
    circuit = QuantumCircuit(operation.num_qubits, operation.num_clbits)
    circuit.append(operation, circuit.qubits, circuit.clbits)
    if operation.name in _STANDARD:
        raise Error(f"the circuit has a gate `{operation.name}` of its own; give it a definition")
    return transpile(
        circuit, basis_gates=list(_STANDARD), optimization_level=0, qubits_initially_zero=False
    )


def in_paulis(operator: Any) -> Any:
    is_sparse = type(operator).__name__ == "SparseObservable"
    return SparsePauliOp.from_sparse_observable(operator) if is_sparse else SparsePauliOp(operator)


def warn_of_layout(circuit: Any) -> None:
    """An observable does not say whether it has the layout applied, so this always warns."""
    places = [] if circuit.layout is None else circuit.layout.final_index_layout()
    if places != list(range(len(places))):
        warn(
            "layout",
            f"the transpiler has moved the circuit's qubits to {places}, and the observable is "
            "read on those; unless you have, pass observable.apply_layout(circuit.layout)",
        )


def write_observable(observable: Any) -> str:
    """The list of labels and coefficients, as Qiskit prints it."""
    try:
        if type(observable).__name__ == "SparseObservable":
            terms = observable.to_sparse_list()
            return repr([(a, list(map(int, b)), complex(c)) for a, b, c in terms]) if terms else "0"
        return repr([(a, complex(c)) for a, c in SparsePauliOp(observable).to_list()])
    except TypeError as cause:
        raise Error("the observable has parameters in its coefficients; assign them") from cause
