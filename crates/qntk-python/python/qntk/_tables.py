"""Rows and labels, from arrays, lists and data frames."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import Error, warn
from ._reports import Floats


def numbers(name: str, values: Any) -> Floats:
    """A new array of floats. Nothing is dropped on the way, be it a mask or an imaginary part."""
    if np.ma.is_masked(values):
        raise Error(f"{name} has masked entries; fill them in or drop their rows")
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its type is {array.dtype}")
        return np.array(array, dtype=np.float64)
    except (TypeError, ValueError) as cause:
        raise Error(f"{name} must be a dense array of real numbers: {cause}") from cause


def rows(name: str, table: Any) -> Floats:
    """A matrix with one row for each input."""
    array = numbers(name, table)
    if array.ndim != 2:
        raise Error(
            f"{name} has the shape {array.shape}, but it must be rows × columns; "
            "reshape(1, -1) makes one row, and reshape(-1, 1) one column"
        )
    for row, column in np.argwhere(~np.isfinite(array))[:1]:
        raise Error(f"{name}[{row}, {column}] is {array[row, column]}; give finite numbers")
    return array


def as_table(name: str, rows: Any, is_complex: bool = False) -> Any:
    """Rows of several axes, such as images, made flat. A complex amplitude gets two columns."""
    if is_complex:
        amplitudes = np.array(rows, dtype=np.complex128, order="C", ndmin=1)
        rows = amplitudes.view(np.float64)
    elif len(getattr(rows, "shape", ())) <= 2 and not _is_nested(rows):
        return rows
    array = numbers(name, rows)
    return array.reshape(len(array), math.prod(array.shape[1:])) if array.ndim > 2 else array


def _is_nested(rows: Any) -> bool:
    return isinstance(rows, list | tuple) and len(rows) > 0 and np.ndim(rows[0]) > 1


def examples(name: str, table: Any, items: tuple[str, ...]) -> NDArray[Any]:
    """The rows that a QNode takes, in their own shape, and complex if they are."""
    is_complex = np.iscomplexobj(table)
    if is_complex and items:
        raise Error("complex amplitudes are the whole row; leave out columns=")
    flat = chosen(name, as_table(name, table, is_complex), items)
    return flat if items else (flat.view(complex) if is_complex else flat).reshape(np.shape(table))


def header(table: Any) -> list[str] | None:
    """The column names of a data frame."""
    names = list(getattr(table, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def in_order_of(first: Any, labels: Any) -> Any:
    """A frame of labels that has the columns of the `first`, with those in the same order."""
    wanted, names = header(first), header(labels)
    is_shuffled = wanted and names and names != wanted and sorted(names) == sorted(wanted)
    return labels[wanted] if is_shuffled else labels


def values(name: str, labels: Any) -> Floats:
    """Numeric labels, as rows × outputs."""
    try:
        array = numbers(name, labels)
    except Error as error:
        raise Error(f"{error}; for class names pass classify=True") from None
    return rows(name, array[:, None] if array.ndim == 1 else array)


def warn_of_missing_classes(names: list[str]) -> None:
    if message := _native.missing_classes(names):
        warn("missing-class", message)


def select(name: str, table: Any, columns: list[int]) -> Floats:
    """Some columns of a table, in their order. The others may hold anything."""
    names = header(table)
    if columns == list(range(width(name, table))):
        return rows(name, table)
    return rows(
        name, table[[names[c] for c in columns]] if names else np.asanyarray(table)[:, columns]
    )


def choice(columns: str | Iterable[str | int] | None) -> tuple[str, ...]:
    """The keyword `columns`, as the items of the command line's flag."""
    if columns is None:
        return ()
    return tuple(map(str, columns.split(",") if isinstance(columns, str) else columns))


def chosen(name: str, table: Any, items: tuple[str, ...]) -> Floats:
    """The columns that the user chose, or else all."""
    if not items:
        return rows(name, table)
    return select(name, table, _native.chosen_columns(header(table), width(name, table), [*items]))


def width(name: str, table: Any) -> int:
    shape: Any = getattr(table, "shape", ())
    return int(shape[1]) if len(shape) == 2 else rows(name, table).shape[1]


class Classes:
    """Class labels of any type, to the names that the native part takes and back."""

    def __init__(self, labels: Any) -> None:
        self._labels = self._column("labels", labels)
        self._names: dict[Any, str] = {}
        self._first_rows: dict[str, int] = {}
        for row, label in enumerate(self._labels):
            if label not in self._names:
                self._names[label] = str(label)
                if self._first_rows.setdefault(str(label), row) != row:
                    raise Error(f"two classes are both written {label}; give all labels one type")
        warn_of_missing_classes([self._names[label] for label in self._labels])

    def names(self, name: str, labels: Any) -> list[str]:
        """Equal labels get one name, as 1 and 1.0 do."""
        return [self._names.get(label, str(label)) for label in self._column(name, labels)]

    def labels(self, names: Any) -> NDArray[Any]:
        return self._labels.take([self._first_rows[name] for name in names])

    @staticmethod
    def _column(name: str, labels: Any) -> NDArray[Any]:
        array = np.asarray(labels)
        if array.ndim != 1 and array.shape[1:] != (1,):
            raise Error(f"{name} has the shape {array.shape}; give one class for each row")
        array = array.ravel()
        for row, label in enumerate(array):
            # NaN differs from itself, and pandas' NA gives no truth value at all.
            if label is None or str(label == label) != "True":
                raise Error(f"{name}[{row}] is missing; give every row a class")
        return array
