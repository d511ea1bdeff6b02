"""Fitted predictors, in the files that the command line saves and applies."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _files, _native, _settings, _tables
from ._errors import Error, warn
from ._reports import PredictReport

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Predictor:
    """A fitted network, from `load`. It pickles.

    Attributes:
        classes: The name of each output's class as text, or None if the labels were numbers.
    """

    __module__ = "qntk"

    def __init__(self, content: bytes) -> None:
        self._native = _native.Predictor(content)
        self.classes = self._native.classes

    def __getstate__(self) -> dict[str, Any]:
        return {"_content": self._native.to_bytes(), "classes": self.classes}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._native, self.classes = _native.Predictor(state["_content"]), state["classes"]

    def predict(
        self,
        test: ArrayLike,
        test_labels: ArrayLike | None = None,
        *,
        mean_only: bool = False,
        memory: int | str | None = None,
        threads: int | None = None,
    ) -> PredictReport:
        """What `qntk.predict` gives on these rows, whose columns match the training table's.

        It takes what the fit has solved. One of only the mean solves again, unless `mean_only`.
        """
        test = _tables.as_table("test", test, self._native.is_complex)
        header, width = _tables.header(test), _tables.width("test", test)
        columns, warnings = self._native.columns(header, width)
        for warning in warnings:
            warn("column-order", f"test: {warning}")
        settings = _settings.settings({"memory": memory, "threads": threads})
        rows = _tables.select("test", test, columns)
        return PredictReport(
            self._native.apply(rows, settings, self._labels(test_labels), bool(mean_only))
        )

    def save(self, path: _files.PathLike) -> None:
        """Writes the file that `load` and `qntk apply` read."""
        _native.write(path, self._native.to_bytes(), private=True)

    def _labels(self, labels: Any) -> Any:
        if labels is None or self.classes is None:
            return None if labels is None else _tables.values("test_labels", labels)
        # 1 and 1.0 are one class, however the file spells it.
        known = {_as_number(name): name for name in self.classes}
        names = _tables.Classes(labels).names("test_labels", labels)
        if np.asarray(labels).dtype.kind not in "iuf":
            return names
        return [known.get(_as_number(name), name) for name in names]


def _as_number(name: str) -> float | None:
    try:
        return float(name)
    except ValueError:
        return None


def load(path: _files.PathLike) -> Predictor:
    """Reads the file of `predict(save=...)`, an estimator's `save`, or `qntk predict --save`."""
    try:
        return Predictor(Path(path).read_bytes())
    except Error as error:
        raise Error(f"{os.fspath(path)}: {error}") from None
