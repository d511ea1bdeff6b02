"""Angles and conditions in OpenQASM, from the operations that Qiskit recorded for them."""

import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

from qiskit.circuit import ClassicalRegister, Clbit, Parameter, ParameterExpression
from qiskit.circuit.classical import expr, types

from .._errors import Error

# How tightly an expression binds. Brackets are left out where they can be, as nesting is limited.
_SUM, _PRODUCT, _ATOM = range(3)

_ARITHMETIC = {"ADD": "+", "SUB": "-", "MUL": "*", "DIV": "/", "POW": "**"}
_FUNCTIONS = {"SIN", "COS", "TAN", "ASIN", "ACOS", "ATAN", "EXP", "LOG", "SIGN", "ABS"}

# The operators of a condition, in OpenQASM and in Python.
_CONDITIONS: dict[str, tuple[str, Any]] = {
    "LOGIC_AND": ("&&", lambda a, b: bool(a and b)),
    "LOGIC_OR": ("||", lambda a, b: bool(a or b)),
    "BIT_AND": ("&", operator.and_),
    "BIT_OR": ("|", operator.or_),
    "BIT_XOR": ("^", operator.xor),
    "EQUAL": ("==", operator.eq),
    "NOT_EQUAL": ("!=", operator.ne),
    "LESS": ("<", operator.lt),
    "LESS_EQUAL": ("<=", operator.le),
    "GREATER": (">", operator.gt),
    "GREATER_EQUAL": (">=", operator.ge),
    "ADD": ("+", operator.add),
    "SUB": ("-", operator.sub),
    "MUL": ("*", operator.mul),
    "DIV": ("/", operator.truediv),
}


class _Formula(NamedTuple):
    text: str
    binding: int = _ATOM

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def write_angle(angle: Any, names: Mapping[Any, str]) -> str:
    """A number or a parameter expression. `names` has what to write for each parameter."""
    return _formula(angle, names).text


def _formula(angle: Any, names: Mapping[Any, str]) -> _Formula:
    if isinstance(angle, Parameter):
        if angle not in names:
            raise Error(f"a gate's definition uses {angle}; make it the gate's parameter")
        return _Formula(names[angle])
    if not (isinstance(angle, ParameterExpression) and angle.parameters):
        number = complex(angle)
        if number.imag:
            raise Error(f"an angle holds the complex number {number}; use real numbers")
        text = repr(number.real)
        return _Formula(text, _SUM if text.startswith("-") else _ATOM)

    # This is the list from which Qiskit saves an expression. No public way serves: its text drops
    # brackets, as in a/(-b*c). The list is wrong in Qiskit 2.2. An operand that is None is the
    # result of an earlier step.
    stack: list[_Formula] = []
    for step in angle._qpy_replay:
        stack += [_formula(side, names) for side in (step.lhs, step.rhs) if side is not None]
        code = getattr(step.op, "name", str(step.op)).rpartition(".")[2]
        if code in _FUNCTIONS:
            stack.append(_Formula(f"{code.lower()}({stack.pop().text})"))
        elif code.removeprefix("R") in _ARITHMETIC:
            right, left = stack.pop(), stack.pop()
            if code.startswith("R"):
                left, right = right, left
            stack.append(_combine(left, _ARITHMETIC[code.removeprefix("R")], right))
        elif code != "CONJ":
            raise Error(f"an angle uses the operation {code}; write it with arithmetic")
    return stack.pop()


def _combine(left: _Formula, sign: str, right: _Formula) -> _Formula:
    if sign == "**":
        return _Formula(f"{left.within(_ATOM)}**{right.within(_ATOM)}", _PRODUCT)
    binding = _SUM if sign in "+-" else _PRODUCT
    return _Formula(f"{left.within(binding)} {sign} {right.within(binding + 1)}", binding)


def write_type(kind: Any) -> str:
    """The type of a classical input."""
    if kind.kind is types.Uint:
        return f"uint[{kind.width}]"
    return "bool" if kind.kind is types.Bool else "float"


def _lifted(condition: Any) -> Any:
    """A condition may also be a bit or a register, with the value that it must have."""
    if not isinstance(condition, tuple):
        return condition
    target, value = condition
    return expr.equal(target, bool(value) if isinstance(target, Clbit) else int(value))


def write_condition(node: Any, names: Mapping[Any, str]) -> str:
    """A classical expression in the circuit's inputs and its bits, which all have `names`."""
    node = _lifted(node)
    match node:
        case expr.Var(var=Clbit() as bit):
            return names[bit]
        case expr.Var(var=ClassicalRegister() as register):
            return f"({' + '.join(f'{2**at} * {names[bit]}' for at, bit in enumerate(register))})"
        case expr.Index(
            target=expr.Var(var=ClassicalRegister() as register), index=expr.Value() as at
        ):
            return names[register[at.value]]
        case expr.Var() if node in names:
            return names[node]
        case expr.Value():
            return f"({node.value + 0!r})"
        case expr.Cast():
            return f"{write_type(node.type)}({write_condition(node.operand, names)})"
        case expr.Unary() if node.type.kind is types.Bool:
            return f"(!{write_condition(node.operand, names)})"
        case expr.Binary() if node.op.name in _CONDITIONS and node.type.kind is not types.Uint:
            left, right = (write_condition(side, names) for side in (node.left, node.right))
            return f"({left} {_CONDITIONS[node.op.name][0]} {right})"
    raise Error("a condition may only compare and combine inputs and bits; test single bits")


def bits_of(condition: Any) -> list[Any]:
    """The classical bits that a condition reads."""
    read = [each.var for each in expr.iter_vars(_lifted(condition)) if not each.standalone]
    return [bit for each in read for bit in ([each] if isinstance(each, Clbit) else each)]


def evaluate_condition(node: Any, values: Mapping[Any, Any]) -> Any:
    """The value of an expression that `write_condition` takes."""
    node = _lifted(node)
    match node:
        case expr.Var(var=Clbit() as bit):
            return values[bit]
        case expr.Var(var=ClassicalRegister() as register):
            return sum(values[bit] << at for at, bit in enumerate(register))
        case expr.Index():
            return evaluate_condition(node.target, values) >> node.index.value & 1
        case expr.Var():
            return values[node]
        case expr.Value():
            return node.value
        case expr.Cast():
            value = evaluate_condition(node.operand, values)
            if node.type.kind is types.Uint:
                return int(value) % 2**node.type.width
            return bool(value) if node.type.kind is types.Bool else value
        case expr.Unary():
            return not evaluate_condition(node.operand, values)
    sides = (evaluate_condition(side, values) for side in (node.left, node.right))
    return _CONDITIONS[node.op.name][1](*sides)
