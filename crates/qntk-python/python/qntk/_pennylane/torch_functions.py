"""Torch's functions on symbols, by NumPy's. Nothing here imports Torch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from .._errors import Error


def _norm(a: Any, p: Any = 2, axis: Any = None, keepdims: bool = False) -> Any:
    if p not in (2, "fro", None):
        raise Error(f"the QNode takes the {p}-norm of x or the weights; write that out")
    return np.sqrt(np.sum(a * a, axis=axis, keepdims=keepdims))


# These have the same name in both.
_SAME = """
    sin cos tan arcsin arccos arctan arctan2 tanh exp log log1p sqrt abs floor ceil square sign
    add subtract multiply divide negative maximum minimum matmul dot outer sum mean prod
    stack hstack reshape squeeze flip roll tile deg2rad
"""
_TORCH: dict[str, Callable[..., Any]] = {name: getattr(np, name) for name in _SAME.split()} | {
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "atan2": np.arctan2,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "neg": np.negative,
    "pow": np.power,
    "cat": np.concatenate,
    "flatten": np.ravel,
    "unsqueeze": np.expand_dims,
    "clamp": lambda a, min=None, max=None: np.clip(a, min, max),
    "clip": lambda a, min=None, max=None: np.clip(a, min, max),
    "norm": _norm,
    "normalize": lambda a, p=2, axis=1, **_: a / _norm(a, p, axis, keepdims=True),
    "relu": lambda a, inplace=False: np.maximum(0.0, a),
    "sigmoid": lambda a: (np.tanh(a / 2) + 1) / 2,
    "float": lambda a: a,
    "double": lambda a: a,
}
_KEYWORDS = {"dim": "axis", "dims": "axis", "keepdim": "keepdims"}

_torch_functions: ContextVar[list[str]] = ContextVar("torch_functions")


@contextmanager
def noting_torch() -> Iterator[list[str]]:
    """Lists the functions of Torch that get symbols meanwhile."""
    names: list[str] = []
    token = _torch_functions.set(names)
    try:
        yield names
    finally:
        _torch_functions.reset(token)


def call(name: str, *args: Any, **kwargs: Any) -> Any:
    if name not in _TORCH:
        raise Error(
            f"the QNode applies torch's {name} to x or the weights; apply it in front of the "
            "quantum layer, or write it by arithmetic and elementary functions"
        )
    _torch_functions.get([]).append(name)
    args = tuple(np.asarray(each) if hasattr(each, "requires_grad") else each for each in args)
    return _TORCH[name](*args, **{_KEYWORDS.get(key, key): value for key, value in kwargs.items()})


def method(array: Any, name: str) -> Any:
    if name not in _TORCH:
        raise AttributeError(f"x and the weights have no attribute {name!r} while they are read")
    return lambda *args, **kwargs: call(name, array, *args, **kwargs)


def with_dim(name: str) -> Any:
    """A method of NumPy's arrays that also takes the keywords of Torch's."""

    def method(array: Any, *args: Any, **kwargs: Any) -> Any:
        if kwargs.keys() & _KEYWORDS.keys():
            return call(name, array, *args, **kwargs)
        return getattr(np, name)(array, *args, **kwargs)

    return method
