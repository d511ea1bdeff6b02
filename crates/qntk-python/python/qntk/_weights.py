"""Weights in the forms in which people hold them."""

import numbers
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from . import _native, _tables
from ._errors import Error, warn
from ._naming import Naming
from ._reports import Floats, MinimizeReport, Report, TrainReport

# The heading of the names in a report's table, and how those of the weights begin.
_NAME_COLUMN, _STEM = "parameter", "theta"


class WeightTable(NamedTuple):
    """Each list of names is empty where there are none."""

    numbers: Floats
    row_names: list[str]
    column_names: list[str]


def table(name: str, value: Any, model: _native.Model, naming: Naming) -> WeightTable:
    """The table of a report, a frame, a Series, a dict or an array, once it is known to suit."""
    read = _read(name, value, model, naming)
    with _about(name):
        doubts = _native.check_weights(model, read)
    _warn(name, doubts)
    return read


def best(
    name: str, value: Any, model: _native.Model, naming: Naming, *, one_network: bool = False
) -> list[float]:
    """The only start or the best, in the order of the model."""
    read = _read(name, value, model, naming)
    with _about(name):
        weights, doubts = _native.best_weights(model, read, one_network)
    _warn(name, doubts)
    return weights


@contextmanager
def _about(name: str) -> Iterator[None]:
    """Begins an error with the name of its argument."""
    try:
        yield
    except Error as error:
        raise Error(f"{name}: {error}") from None


def _warn(name: str, doubts: list[str]) -> None:
    for doubt in doubts:
        warn("column-order", f"{name}: {doubt}")


def _read(name: str, value: Any, model: _native.Model, naming: Naming) -> WeightTable:
    is_nested = isinstance(value, Mapping) and any(isinstance(v, Mapping) for v in value.values())
    if not is_nested:
        numbers, rows, columns = _read_table(name, value, naming)
        return WeightTable(numbers, naming.to_standard(rows), naming.to_standard(columns))
    each = [np.array(best(f"{name}[{key!r}]", own, model, naming)) for key, own in value.items()]
    if len({len(own) for own in each}) > 1:
        raise Error(f"{name} holds networks of different sizes; give all the same weights")
    if naming.observables:
        return WeightTable(naming.joined(name, each)[:, None], [], [])
    return WeightTable(np.transpose(each), [], [f"{_STEM}_{key}" for key in value])


def _read_table(name: str, value: Any, naming: Naming) -> WeightTable:
    if isinstance(value, str | os.PathLike):
        raise Error(f"{name} is a path; give what it holds, by pandas.read_csv or numpy.load")
    if isinstance(value, TrainReport | MinimizeReport):
        value = value.table()
    keys = list(getattr(value, "keys", tuple)())
    if _NAME_COLUMN in keys and np.asarray(value[_NAME_COLUMN]).dtype.kind in "UO":
        keys.remove(_NAME_COLUMN)
        columns = _tables.numbers(name, [value[key] for key in keys])
        return WeightTable(np.atleast_2d(columns).T, _names(value[_NAME_COLUMN]), _names(keys))
    if isinstance(value, Mapping) and _names(keys):
        value = naming.entries(name, value)
        keys = list(value)
    array = _tables.numbers(name, list(value.values()) if isinstance(value, Mapping) else value)
    if array.ndim == 2 and hasattr(value, "columns"):
        return WeightTable(array, _names(value.index), _names(keys))
    # An array in the shape of a QNode's argument is one network's, and any other has a row a start.
    if array.ndim == 2 and array.size != len(naming.circuit):
        return WeightTable(array, [], [])
    return WeightTable(array.reshape(-1, 1), _names(keys), [])


def _names(keys: Iterable[Any]) -> list[str]:
    """Whole numbers only count the entries."""
    listed = list(keys)
    are_positions = all(isinstance(key, numbers.Integral) for key in listed)
    return [] if are_positions else [str(key) for key in listed]


def give_own_names(report: Report, naming: Naming, count: int) -> None:
    """Puts a QNode's names for its readout and its bias into the table of a report."""
    own = dict(zip(naming.standard_names(count), naming.own_names(count), strict=True))
    columns = report._view().table
    if _NAME_COLUMN in columns:
        columns[_NAME_COLUMN] = [own[name] for name in columns[_NAME_COLUMN]]
