"""Which of several circuits to use."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from . import _native, _settings, _tables
from ._errors import Error
from ._kinds import is_network
from ._model import Model, as_model
from ._reports import CompareReport, Floats
from ._settings import Comparing, Entry, Options, Settings, Tables, real, text, whole

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

# They hold for the whole comparison.
_SHARED_KEYWORDS = ("threads", "quiet", "memory")

# The defaults of `compare`, but for the budget.
_NO_RECIPE = Comparing(None, "square", 200, None, "0.0", None, None, 8, 0)


class _Read(NamedTuple):
    """A candidate that could be read, with its training rows or inputs, and any test rows."""

    model: Model
    settings: Settings
    rows: Floats
    test: Floats


def compare(
    candidates: Mapping[Any, Any] | Callable[[Any], Any],
    observable: Any = None,
    train: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    test: ArrayLike | None = None,
    test_labels: ArrayLike | None = None,
    *,
    inputs: ArrayLike | Callable[[Any], ArrayLike] | None = None,
    sizes: Iterable[float] | None = None,
    classify: bool = False,
    folds: int | None = None,
    starts: int = 8,
    budget: float = 60.0,
    optimizer: str | None = None,
    steps: int = 200,
    learning_rate: float | None = None,
    ridge: float | str = 0.0,
    loss: str = "square",
    batch: int | None = None,
    **options: Unpack[Options],
) -> CompareReport:
    """Ranks circuits by what their real networks score, or with no labels by their gradients.

    The scores come from folds of the training rows. Those on the test rows are only reported.

    Args:
        candidates: A dict from names to circuits, or a function from each of `sizes` to one. A
            circuit is whatever `Model` takes, a Model, a pair (circuit, observable), or a dict
            with the key "circuit" and any keywords of its own, such as "init" or "weight_shape".
        observable: That of each candidate which has none of its own.
        inputs: Rows with no labels, or a function from the size to them. A circuit with fewer data
            symbols than they have columns takes the first ones.
        sizes: Those for which the function makes a candidate. The decay is fitted against them.
        folds: The parts of the training rows, each of which is held out in turn. The default is 5.
        starts: The most starts of a candidate on each fold.
        budget: The work that the candidates share, in counted seconds of one core.
        optimizer: The default is "lbfgs", or "adam" if there is a `learning_rate` or a `batch`.

    The other arguments are those of `train`.

    Raises:
        Error: If an argument is bad, or every candidate is refused. One that is refused among
            others gets its reason in the report, and a QntkWarning.
    """
    settings = _settings.settings(options)
    comparing = Comparing(
        optimizer=None if optimizer is None else text("optimizer", optimizer),
        loss=text("loss", loss),
        steps=whole("steps", steps),
        learning_rate=None if learning_rate is None else real("learning_rate", learning_rate),
        ridge=_settings.ridge_text(ridge),
        batch=None if batch is None else whole("batch", batch, 1),
        folds=None if folds is None else whole("folds", folds, 2),
        starts=whole("starts", starts, 1),
        budget=real("budget", budget),
    )
    if inputs is not None and (train is not None or labels is not None):
        raise Error("inputs are for a comparison with no labels; give them, or train and labels")
    if labels is None and (classify or test is not None or test_labels is not None):
        raise Error("classify and test rows need labels; give those, or leave these out")
    if labels is None and comparing._replace(budget=0) != _NO_RECIPE:
        raise Error("with no labels nothing is trained; leave out the keywords of training")
    if labels is not None and train is None:
        raise Error("the labels need their rows; give those as train")
    if callable(inputs) and sizes is None:
        raise Error("inputs is a function of the size; give sizes, or the rows themselves")

    entries, read = [], {}
    for name, size, make in _named(candidates, sizes):
        given = train if inputs is None else inputs(size) if callable(inputs) else inputs
        entries.append(Entry(name, None if size is None else real("a size", size)))
        try:
            read[name] = _read(make(), observable, (given, test), labels is not None, options)
        except (Error, TypeError, OSError) as error:
            entries[-1] = entries[-1]._replace(refusal=str(error))
    if not read:
        reasons = "".join(f"\n  {entry.name}: {entry.refusal}" for entry in entries)
        raise Error(f"no candidate can be read:{reasons}" if entries else "give a candidate")

    widest = max(read.values(), key=lambda own: own.rows.shape[1])
    for place, entry in enumerate(entries):
        if (own := read.get(entry.name)) is not None:
            is_alike = np.array_equal(own.rows, widest.rows) and np.array_equal(
                own.test, widest.test
            )
            entries[place] = entry._replace(
                model=(own.model._native, own.settings),
                inputs=None if is_alike else np.vstack([own.rows, own.test]),
            )
    rows: Tables | Floats = widest.rows
    if labels is not None:
        convert = _tables.Classes(labels).names if classify else _tables.values
        truth = _tables.in_order_of(labels, test_labels)
        truth = None if truth is None else convert("test_labels", truth)
        rows = Tables(widest.rows, convert("labels", labels), widest.test, truth)
    shown = [
        {"kind": warning["kind"], "message": f"{name}: {warning['message']}"}
        for name, own in read.items()
        for warning in own.model._warnings
    ]
    return CompareReport(_native.compare(entries, settings, rows, comparing), shown)


def _named(
    candidates: Any, sizes: Iterable[Any] | None
) -> list[tuple[str, Any, Callable[[], Any]]]:
    """The name and the size of each candidate, and what gives the candidate."""
    if isinstance(candidates, Mapping) and sizes is None:
        return [(str(name), None, partial(candidates.get, name)) for name in candidates]
    if callable(candidates) and sizes is not None:
        return [(str(size), size, partial(candidates, size)) for size in sizes]
    raise TypeError(
        "the candidates are a dict from names to circuits, or a function of the size with sizes="
    )


def _read(
    candidate: Any, observable: Any, tables: tuple[Any, Any], has_labels: bool, options: Options
) -> _Read:
    own = dict(candidate) if isinstance(candidate, Mapping) else {"circuit": candidate}
    if isinstance(candidate, tuple) and len(candidate) == 2:
        own = dict(zip(("circuit", "observable"), candidate, strict=True))
    if "circuit" not in own:
        raise Error('a candidate that is a dict needs the key "circuit"')
    for keyword in own.keys() & _SHARED_KEYWORDS:
        raise Error(f"{keyword} holds for all candidates; give it to compare()")
    circuit = own.pop("circuit")
    is_measured = isinstance(circuit, Model) or is_network(circuit) or callable(circuit)
    observable = own.pop("observable", None if is_measured else observable)
    options = cast(Options, {**options, **own})
    settings, (table, test) = _settings.settings(options), tables
    model = as_model(circuit, observable, table, options)

    if has_labels:
        rows = model._rows("train", table)
    else:
        rows = model._rows("inputs", _in_front(table, model))
    test = rows[:0] if test is None else model._rows("test", test, like=table)
    return _Read(model, model._started(settings), rows, test)


def _in_front(table: Any, model: Model) -> Any:
    """As many of the first columns as the model takes, unless names or `columns` choose."""
    width = model._native.width
    if width == 0:
        return None
    if table is None or width is None or model._chosen or _tables.header(table):
        return table
    return _tables.rows("inputs", _tables.as_table("inputs", table))[:, :width]
