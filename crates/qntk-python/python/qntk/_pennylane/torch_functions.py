"""Torch's functions on symbols, by NumPy's. Nothing here imports Torch."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from .._errors import Error


def _norm(a: Any, p: Any = 2, axis: Any = None, keepdims: bool = False, **rest: Any) -> Any:
    p = rest.get("ord", p)
    if p not in (2, "fro", None):
        raise Error(f"the QNode takes the {p}-norm of x or the weights; write that out")
    return np.sqrt(np.sum(a * a, axis=axis, keepdims=keepdims))


def _variance(a: Any, axis: Any = None, unbiased: bool = True, **rest: Any) -> Any:
    squares = np.square(a - np.mean(a, axis=axis, keepdims=True))
    total = np.sum(squares, axis=axis, keepdims=rest.get("keepdims", False))
    return total / (np.size(a) // np.size(total) - rest.get("correction", int(unbiased)))


def _flatten(a: Any, start_dim: int = 0, end_dim: int = -1) -> Any:
    before, after = a.shape[:start_dim], a.shape[end_dim:][1:]
    return np.reshape(a, (*before, -1, *after))


def _of_sizes(function: Callable[..., Any]) -> Callable[..., Any]:
    """A tensor takes sizes one by one, or as a tuple."""
    return lambda a, *sizes: function(a, np.ravel(sizes).tolist())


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
    "flatten": _flatten,
    "view": _of_sizes(np.reshape),
    "repeat": _of_sizes(np.tile),
    "permute": _of_sizes(np.transpose),
    "repeat_interleave": np.repeat,
    "t": np.transpose,
    "transpose": np.swapaxes,
    "dim": np.ndim,
    "numel": np.size,
    "var": _variance,
    "std": lambda *args, **kwargs: np.sqrt(_variance(*args, **kwargs)),
    "unsqueeze": np.expand_dims,
    "clamp": lambda a, min=None, max=None: np.clip(a, min, max),
    "clip": lambda a, min=None, max=None: np.clip(a, min, max),
    "norm": _norm,
    "linalg_norm": _norm,
    "linalg_vector_norm": _norm,
    "normalize": lambda a, p=2, axis=1, **_: a / _norm(a, p, axis, keepdims=True),
    "relu": lambda a, inplace=False: np.maximum(0.0, a),
    "sigmoid": lambda a: (np.tanh(a / 2) + 1) / 2,
    "float": lambda a: a,
    "double": lambda a: a,
    "clone": lambda a: a.copy(),
    "contiguous": lambda a: a,
}
_KEYWORDS = {"dim": "axis", "dims": "axis", "keepdim": "keepdims"}

_torch_functions: ContextVar[list[str]] = ContextVar("torch_functions")
_are_tensors = ContextVar("are_tensors", default=False)


@contextmanager
def _holding(variable: ContextVar[Any], value: Any) -> Iterator[Any]:
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


def noting_torch() -> AbstractContextManager[list[str]]:
    """Lists the functions of Torch that get symbols meanwhile."""
    return _holding(_torch_functions, [])


def as_tensors(is_wanted: bool = True) -> AbstractContextManager[bool]:
    """Meanwhile x and the weights stand for tensors, if that is wanted here or further out."""
    return _holding(_are_tensors, is_wanted or _are_tensors.get())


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


def of_both(name: str) -> Any:
    """A method that tensors have too, with other keywords or another meaning."""

    def method(array: Any, *args: Any, **kwargs: Any) -> Any:
        # NumPy itself asks for views of another type.
        is_numpys = name == "view" and not any(isinstance(each, int | tuple) for each in args)
        if not is_numpys and (_are_tensors.get() or kwargs.keys() & _KEYWORDS.keys()):
            return call(name, array, *args, **kwargs)
        return getattr(np.ndarray, name)(array, *args, **kwargs)

    return method


class Size(int):
    """The number of an array's entries, which a tensor has as a method that gives its shape."""

    _shape: tuple[int, ...]

    @classmethod
    def of(cls, array: Any) -> "Size":
        size = cls(math.prod(array.shape))
        size._shape = array.shape
        return size

    def __call__(self, dim: int | None = None) -> Any:
        return self._shape if dim is None else self._shape[dim]
