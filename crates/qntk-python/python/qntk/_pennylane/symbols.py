"""Stand-ins for numbers that record what is computed from them."""

import numbers
import re
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

import autoray
import numpy as np
import pennylane as qml

from .._errors import Error
from . import torch_functions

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
        result = Symbol(f"{left.within(binding)} {operator} {right.within(binding + 1)}", binding)
        if left.over_i is not None and right.over_i is None and binding == _PRODUCT:
            result.over_i = _binary(operator)(left.over_i, right)
        elif left.over_i is None and right.over_i is not None and operator == "*":
            result.over_i = left * right.over_i
        return result

    return apply


def _function(name: str) -> Any:
    return lambda self: Symbol(f"{name}({self.text})")


class _Dispatching:
    """Takes the functions of NumPy and of Torch that would compare or convert a symbol."""

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
        # This makes Python's numbers of NumPy's, whose arithmetic would lead here again.
        plain = [np.asarray(each).astype(object) for each in inputs]
        if "out" in kwargs:
            kwargs["out"] = tuple(map(np.asarray, kwargs["out"]))
        if own := _OWN_UFUNCS.get(ufunc.__name__):
            ufunc = np.frompyfunc(lambda *all: own(*map(Symbol.of, all)), ufunc.nin, 1)
        return _wrapped(getattr(ufunc, method)(*plain, **kwargs))

    def __array_function__(self, function: Any, _: Any, args: Any, kwargs: Any) -> Any:
        if function is np.clip:
            return _clip(*args, **kwargs)
        return _wrapped(function(*_unwrapped(args), **kwargs))

    @classmethod
    def __torch_function__(cls, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        return torch_functions.call(function.__name__.strip("_"), *args, **kwargs or {})


class Symbols(_Dispatching, np.ndarray[Any, Any]):
    """An array of them, which also has the usual methods of a tensor."""

    def __getattr__(self, name: str) -> Any:
        return torch_functions.method(self, name)

    sum, mean, prod, var, std = map(torch_functions.of_both, ("sum", "mean", "prod", "var", "std"))
    squeeze, flatten = map(torch_functions.of_both, ("squeeze", "flatten"))
    repeat, view, transpose = map(torch_functions.of_both, ("repeat", "view", "transpose"))
    size = property(torch_functions.Size.of)


class Symbol(_Dispatching):
    """An OpenQASM expression. NumPy's functions call the methods of the same names."""

    def __init__(self, text: str, binding: int = _ATOM) -> None:
        self.text, self.binding = text, binding
        # If it is a product with one imaginary factor, the real symbol that it is i times.
        self.over_i: Symbol | None = None

    @staticmethod
    def of(value: Any) -> "Symbol":
        """A symbol or a number, which may stand alone in an array."""
        array = np.asarray(value)
        if array.size != 1:
            raise Error("a gate is given a batch of angles; write the QNode for one input row")
        value = array.item()
        if isinstance(value, Symbol):
            return value
        if not np.isfinite(value):
            raise Error(f"an angle is computed from {value}; use finite numbers")
        if value.imag != 0:
            # `qml.evolve` forms -1j * t and leaves it unused. In an angle the reader refuses it.
            symbol = Symbol(f"({value.real!r} + {value.imag!r}im)")
            symbol.over_i = None if value.real else Symbol.of(value.imag)
            return symbol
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

    def is_below(self, other: "Symbol") -> "Symbol":
        """1 or 0. Only data may be compared."""
        return Symbol(f"float({self.text} < {other.text})")

    def has_weights(self) -> bool:
        return bool(re.search(r"\b_\w+_\b", self.text))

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
autoray.register_backend(Symbols, "numpy")


def symbols(names: Iterable[str]) -> Any:
    return _wrapped(np.array(list(map(Symbol, names)), dtype=object))


def _wrapped(result: Any) -> Any:
    is_symbolic = isinstance(result, np.ndarray) and result.dtype == object
    return result.view(Symbols) if is_symbolic else result


def _unwrapped(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(_unwrapped, value))
    return np.asarray(value) if isinstance(value, _Dispatching) else value


def _maximum(first: Any, second: Any) -> Any:
    if first.has_weights() or second.has_weights():
        return (first + second + abs(first - second)) / 2
    # This gives just one of the two, so that rounding takes no angle out of its domain.
    is_second = first.is_below(second)
    return first * (1 - is_second) + second * is_second


def _minimum(first: Any, second: Any) -> Any:
    return -_maximum(-first, -second)


def _arctan2(y: Any, x: Any) -> Any:
    length, zero = (x * x + y * y).sqrt(), Symbol.of(0)
    if x.has_weights() or y.has_weights():
        return 2 * (y / (length + x)).arctan()
    # The left half of the plane is the mirror image of the right, and the origin has the angle 0.
    is_left, is_origin = x.is_below(zero), 1 - zero.is_below(length)
    on_the_right = 2 * (y / (length + abs(x) + is_origin)).arctan()
    return (1 - 2 * is_left) * on_the_right + is_left * np.pi * (1 - 2 * y.is_below(zero))


def _clip(a: Any, a_min: Any = None, a_max: Any = None, min: Any = None, max: Any = None) -> Any:
    for limit, function in (
        (a_min, np.maximum),
        (min, np.maximum),
        (a_max, np.minimum),
        (max, np.minimum),
    ):
        if limit is not None and (has_symbols(limit) or not np.isinf(limit).all()):
            a = function(a, limit)
    return a


_OWN_UFUNCS: dict[str, Callable[..., Any]] = {
    "maximum": _maximum,
    "minimum": _minimum,
    "clip": lambda value, low, high: _minimum(_maximum(value, low), high),
    "arctan2": _arctan2,
    "hypot": lambda x, y: (x * x + y * y).sqrt(),
    "sign": lambda value: Symbol(f"sign({value.text})"),
}


def has_symbols(values: Any) -> bool:
    return any(isinstance(value, Symbol) for value in np.asarray(values, dtype=object).flat)
