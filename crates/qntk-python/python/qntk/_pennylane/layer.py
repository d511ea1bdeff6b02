"""What a QNode measures, and what is done with that: its observables, readout and bias.

Each expectation value stands as a symbol. The outputs must come to a fixed observable, or to a sum
of observables with a weight on each, and perhaps one more weight that is added.
"""

import ast
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np
import pennylane as qml

from .._errors import Error
from .._reports import Floats
from .operators import product_terms
from .symbols import Symbol, has_symbols

# `qml.probs` on n wires has 2^n outputs of 2^n Pauli words each.
_PROBABILITY_WIRES = 6

# The coefficient of each product of names, and of each product of factors such as "Z0".
_Polynomial: TypeAlias = dict[tuple[str, ...], float]
_Terms: TypeAlias = dict[tuple[str, ...], float]

_NO_LAYER = (
    "the outputs are no linear layer on the expectation values: {}; multiply each expectation "
    "value by a weight of its own or by none, and add a weight of its own to each output or to none"
)


def observables_of(measurement: Any, wires: Any) -> list[Any]:
    """The operators whose expectation values a measurement gives, in order."""
    match measurement:
        case qml.measurements.ExpectationMP(obs=observable) if observable is not None:
            return [observable]
        case qml.measurements.ProbabilityMP(obs=None, mv=None) if len(wires) <= _PROBABILITY_WIRES:
            return [qml.Projector(bits, wires) for bits in np.ndindex((2,) * len(wires))]
    raise Error(
        f"the QNode must return qml.expval, or qml.probs on up to {_PROBABILITY_WIRES} wires, or "
        "a list of those"
    )


def flat(result: Any) -> list[Any]:
    """The numbers or symbols in a result, however it is nested."""
    if isinstance(result, list | tuple) or np.ndim(result) > 0:
        return [value for part in result for value in flat(part)]
    return [np.asarray(result).item()]


class Expectations:
    """Symbols for the expectation values of fixed operators."""

    def __init__(self) -> None:
        self.operators: dict[str, Any] = {}

    def of(self, observable: Any) -> Any:
        """The expectation value of an observable whose coefficients may be symbols."""
        if not any(map(has_symbols, observable.data)):
            name = f"expectation_{len(self.operators)}"
            self.operators[name] = observable
            return Symbol(name)
        if isinstance(observable, qml.ops.SProd):
            return Symbol.of(observable.scalar) * self.of(observable.base)
        if isinstance(observable, qml.ops.Prod):
            scalars, factors = _taken_apart(observable)
            if not any(has_symbols(values) for factor in factors for values in factor.data):
                with qml.QueuingManager.stop_recording():
                    return math.prod(map(Symbol.of, scalars), start=self.of(qml.prod(*factors)))
        if isinstance(observable, qml.ops.Sum):
            first, *others = map(self.of, observable.operands)
            return sum(others, first)
        raise Error(_NO_LAYER.format(f"x or a weight stands inside {observable.name}"))


def _taken_apart(operator: Any) -> tuple[list[Any], list[Any]]:
    """The scalars and the operators of which it is a product."""
    if isinstance(operator, qml.ops.SProd):
        scalars, factors = _taken_apart(operator.base)
        return [operator.scalar, *scalars], factors
    if not isinstance(operator, qml.ops.Prod):
        return [], [operator]
    scalars, factors = zip(*map(_taken_apart, operator.operands), strict=True)
    return sum(scalars, []), sum(factors, [])


class Layer:
    """The outputs as observables, a readout and a bias.

    Args:
        outputs: Symbols that hold those of the `expectations`.
        free: The weights that no gate has.

    Attributes:
        observables: Their texts.
        weights: For each output, the readout's weight on each observable, or none at all.
        biases: The weight that is added to each output, or none at all.
    """

    def __init__(
        self,
        outputs: list[Any],
        expectations: Expectations,
        free: Collection[str],
        qubits: Mapping[Any, int],
    ) -> None:
        terms = {name: _terms(op, qubits) for name, op in expectations.operators.items()}
        forms = [_by_weight(Symbol.of(output), terms, free) for output in outputs]
        uses = Counter(weight for form in forms for weight in form if weight is not None)
        if shared := [weight for weight, count in uses.items() if count > 1]:
            raise Error(_NO_LAYER.format(f"{shared[0].strip('_')} is in several outputs"))

        biases = [[w for w, op in form.items() if w and op == {(): 1.0}] for form in forms]
        if {len(own) for own in biases} not in ({0}, {1}):
            raise Error(_NO_LAYER.format("they do not have one bias each"))
        self.biases = [weight for own in biases for weight in own]
        weighted = [
            sorted(((w, op) for w, op in form.items() if w and w not in own), key=_order(free))
            for form, own in zip(forms, biases, strict=True)
        ]
        observables = [form.get(None, {}) for form in forms]
        self.weights: list[list[str]] = []
        if any(weighted):
            if any(observables):
                raise Error(_NO_LAYER.format("some terms have a weight and some have none"))
            observables = [operator for _, operator in weighted[0]]
            if any([operator for _, operator in own] != observables for own in weighted):
                raise Error(_NO_LAYER.format("they do not all weigh the same observables"))
            self.weights = [[weight for weight, _ in own] for own in weighted]
        self.observables = [
            "\n".join(" ".join([repr(c), *word]) for word, c in operator.items()) or "0"
            for operator in observables
        ]
        self.norm = sum(abs(c) for operator in observables for c in operator.values())

    def names(self) -> set[str]:
        """All its weights."""
        return {*self.biases, *(weight for own in self.weights for weight in own)}

    def outputs(self, measured: list[float], values: Mapping[str, float]) -> Floats:
        """The outputs, from the expectation of each observable and the value of each weight."""
        outputs = np.array(measured)
        if self.weights:
            outputs = np.array([[values[w] for w in own] for own in self.weights]) @ outputs
        return np.asarray(outputs + ([values[bias] for bias in self.biases] or 0.0))


def _order(weights: Collection[str]) -> Callable[[tuple[str, _Terms]], int]:
    places = {weight: place for place, weight in enumerate(weights)}
    return lambda pair: places[pair[0]]


def _terms(operator: Any, qubits: Mapping[Any, int]) -> _Terms:
    terms: _Terms = defaultdict(float)
    for coefficient, word in product_terms(operator):
        terms[tuple(sorted(f"{name}{qubits[wire]}" for wire, name in word.items()))] += coefficient
    return terms


def _by_weight(
    output: Symbol, terms: Mapping[str, _Terms], free: Collection[str]
) -> dict[str | None, _Terms]:
    """The operator that each weight multiplies in an output. None has the fixed part."""
    form: dict[str | None, _Terms] = defaultdict(lambda: defaultdict(float))
    for names, factor in _polynomial(ast.parse(output.text, mode="eval").body).items():
        measured = [name for name in names if name in terms]
        weights = [name for name in names if name not in terms]
        if len(measured) > 1 or len(weights) > 1:
            raise Error(_NO_LAYER.format("weights or expectation values multiply one another"))
        if weights and weights[0] not in free:
            raise Error(_NO_LAYER.format(f"{weights[0].strip('_')} is in a gate too"))
        if factor != 0:
            for word, coefficient in (terms[measured[0]] if measured else {(): 1.0}).items():
                form[weights[0] if weights else None][word] += factor * coefficient
    return form


def _polynomial(node: ast.expr) -> _Polynomial:
    total: _Polynomial = defaultdict(float)
    for names, factor in _monomials(node):
        total[tuple(sorted(names))] += factor
    return total


def _monomials(node: ast.expr) -> Iterator[tuple[tuple[str, ...], float]]:
    # A long sum leans to the left, further than Python may recurse.
    summands = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        summands.append(node.right if isinstance(node.op, ast.Add) else _negative(node.right))
        node = node.left
    for summand in [node, *reversed(summands)]:
        match summand:
            case ast.Name(id=name):
                yield (name,), 1.0
            case ast.Constant(value=float(value)):
                yield (), value
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                yield from ((names, -factor) for names, factor in _monomials(operand))
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                yield from _monomials(summand)
            case ast.BinOp(left, ast.Mult(), right):
                others = list(_monomials(right))
                yield from ((a + b, p * q) for a, p in _monomials(left) for b, q in others)
            case ast.BinOp(left, ast.Div(), ast.Constant(value=float(divisor))) if divisor:
                yield from ((names, factor / divisor) for names, factor in _monomials(left))
            case _:
                raise Error(_NO_LAYER.format(f"they hold `{ast.unparse(summand)[:80]}`"))


def _negative(node: ast.expr) -> ast.expr:
    return ast.UnaryOp(ast.USub(), node)
