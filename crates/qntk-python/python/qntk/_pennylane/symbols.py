"""Stand-ins for numbers that record what is computed from them."""

import numbers
from typing import Any, NoReturn

import autoray
import numpy as np
import pennylane as qml

from .._errors import Error

# How tightly an expression binds. Brackets are left out where they can be, as nesting is limited.
_SUM, _PRODUCT, _ATOM = range(3)


def _binary(operator: str, reflected: bool = False) -> Any:
    def apply(self: "Symbol", other: Any) -> Any:
        if operator == "*" and isinstance(other, qml.operation.Operator):
            return qml.s_prod(self, other)
        if not isinstance(other, Symbol | numbers.Number | np.bool_):
            return NotImplemented
        left, right = (Symbol.of(other), self) if reflected else (self, Symbol.of(other))
        if operator == "**":
            return Symbol(f"{left.within(_ATOM)}**{right.within(_ATOM)}", _PRODUCT)
        if operator == "%":
            return left - right * (left / right).floor()
        binding = _SUM if operator in "+-" else _PRODUCT
        return Symbol(f"{left.within(binding)} {operator} {right.within(binding + 1)}", binding)

    return apply


def _function(name: str) -> Any:
    return lambda self: Symbol(f"{name}({self.text})")


class Symbol:
    """An OpenQASM expression. NumPy's functions call the methods of the same names."""

    def __init__(self, text: str, binding: int = _ATOM) -> None:
        self.text, self.binding = text, binding

    @staticmethod
    def of(value: Any) -> "Symbol":
        """A symbol or a number, which may stand in an array of no dimensions."""
        if np.ndim(value) != 0:
            raise Error("a gate is given a batch of angles; write the QNode for one input row")
        value = np.asarray(value).item()
        if isinstance(value, Symbol):
            return value
        if not np.isfinite(value):
            raise Error(f"an angle is computed from {value}; use finite numbers")
        if value.imag != 0:
            # `qml.evolve` forms -1j * t and leaves it unused. In an angle the reader refuses it.
            return Symbol(f"({value.real!r} + {value.imag!r}im)")
        return Symbol(repr(float(value.real)), _SUM if np.signbit(value.real) else _ATOM)

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"

    __add__, __radd__ = _binary("+"), _binary("+", reflected=True)
    __sub__, __rsub__ = _binary("-"), _binary("-", reflected=True)
    __mul__, __rmul__ = _binary("*"), _binary("*", reflected=True)
    __truediv__, __rtruediv__ = _binary("/"), _binary("/", reflected=True)
    __pow__, __rpow__ = _binary("**"), _binary("**", reflected=True)
    __mod__, __rmod__ = _binary("%"), _binary("%", reflected=True)

    sin, cos, tan = _function("sin"), _function("cos"), _function("tan")
    arcsin, arccos, arctan = _function("arcsin"), _function("arccos"), _function("arctan")
    exp, log, sqrt = _function("exp"), _function("log"), _function("sqrt")
    tanh = _function("tanh")
    __abs__ = fabs = _function("abs")
    __floor__ = floor = _function("floor")
    __ceil__ = ceil = _function("ceiling")
    # PennyLane rounds angles to hash a gate. In an angle the reader refuses it.
    rint = _function("rint")

    def __neg__(self) -> "Symbol":
        return Symbol(f"-{self.within(_ATOM)}", _SUM)

    def __pos__(self) -> "Symbol":
        return self

    conjugate = __pos__

    def log1p(self) -> Any:
        return (1 + self).log()

    def radians(self) -> Any:
        return self * (np.pi / 180)

    deg2rad = radians

    def _refuse_decision(self, *_: object) -> NoReturn:
        raise Error(
            f"the QNode, or a template in it, decides on the value of `{self.text[:80]}`, so it "
            "is no one circuit; use rotations whose angles are formulas, as RX(pi * x[0]) or "
            "qml.evolve, and AngleEmbedding, BasisEmbedding or AmplitudeEmbedding"
        )

    __bool__ = __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = _refuse_decision

    def _refuse_conversion(self) -> NoReturn:
        raise Error(
            f"the QNode makes a plain number of `{self.text[:80]}`, which hides what the angles "
            "depend on; use NumPy's functions in place of math's, and no float(), int() or astype()"
        )

    __float__ = __int__ = __index__ = __complex__ = _refuse_conversion

    def __repr__(self) -> str:
        return self.text


# This makes `qml.math` hand symbols to NumPy.
autoray.register_backend(Symbol, "numpy")


def has_symbols(values: Any) -> bool:
    return any(isinstance(value, Symbol) for value in np.asarray(values, dtype=object).flat)
