"""Which argument of a QNode is the data, and which are the weights."""

import inspect
from collections.abc import Mapping
from typing import Any

from .._errors import Error, warn

_DATA = ("x", "inputs", "input", "features", "feature", "data", "sample", "xs", "row")
_WEIGHTS = ("weights", "weight", "w", "params", "parameters", "theta", "thetas", "θ")


class Arguments:
    """How to call a QNode's function.

    Args:
        data: The name of the argument that holds the data. "x" leaves it to be found.
        columns: The length of the data, or None if there is none.
        shapes: The shape of the one array of weights, or of each by the name of its argument.
    """

    def __init__(
        self,
        function: Any,
        data: str,
        columns: int | None,
        shapes: tuple[int, ...] | Mapping[str, tuple[int, ...]],
    ) -> None:
        self._signature = inspect.signature(function)
        parameters = self._signature.parameters.values()
        names = [p.name for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        if data != "x" and (data not in names or columns is None):
            raise Error(
                f"data={data!r} needs input rows, and must be an argument of the QNode: {names}"
            )
        # None stands for the next place, as in a function of *args.
        self._data: str | None = None
        self._weights: list[str | None]
        if isinstance(shapes, Mapping):
            self._weights = list(shapes)
            others = [name for name in names if name not in shapes]
            self._data = data if data in others else _named(others, _DATA) or _first(others)
        elif columns is None:
            self._weights = [_named(names, _WEIGHTS) or _first(names)]
        else:
            self._data = data if data in names else _named(names, _DATA)
            weights = _named([name for name in names if name != self._data], _WEIGHTS)
            if self._data is None and weights is None and len(names) > 1:
                _doubt_the_order(names, is_one_shape=shapes == (columns,))
            self._data = self._data or _first([name for name in names if name != weights])
            self._weights = [weights or _first([name for name in names if name != self._data])]
        self._has_data = columns is not None
        self.weight_names = ["weights" if name is None else name for name in self._weights]

    def call(self, function: Any, x: Any, weights: list[Any]) -> Any:
        """Calls a function that takes the QNode's arguments."""
        given = [(self._data, x)] if self._has_data else []
        given += zip(self._weights, weights, strict=True)
        named = {name: value for name, value in given if name is not None}
        in_order = []
        for name, parameter in self._signature.parameters.items():
            if name not in named or parameter.kind is parameter.KEYWORD_ONLY:
                break
            in_order.append(named.pop(name))
        return function(*in_order, *(value for name, value in given if name is None), **named)


def _named(names: list[str], usual: tuple[str, ...]) -> str | None:
    return _first([name for known in usual for name in names if name.lower() == known])


def _first(names: list[str]) -> str | None:
    return names[0] if names else None


def _doubt_the_order(names: list[str], is_one_shape: bool) -> None:
    way_out = f"say which is the data, as with data={names[0]!r}"
    if is_one_shape:
        raise Error(f"either of {names[0]} and {names[1]} may be the QNode's data; {way_out}")
    warn(
        "argument-order", f"{names[0]} is read as the data and {names[1]} as the weights; {way_out}"
    )
