"""The exception and the warning."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType


class Error(ValueError):
    """A bad or unsupported input. The message names the cause and the way out.

    Attributes:
        line: The line of the circuit's OpenQASM at which the trouble lies, or None.
    """

    __module__ = "qntk"

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class QntkWarning(UserWarning):
    """A reason to doubt a result.

    Attributes:
        kind: A name for scripts, such as "unfittable-labels".
    """

    __module__ = "qntk"

    def __init__(self, message: str, kind: str = "") -> None:
        super().__init__(message)
        self.kind = kind


_record: ContextVar[list[dict[str, str]] | None] = ContextVar("record", default=None)


@contextmanager
def recording() -> Iterator[list[dict[str, str]]]:
    """Keeps the `kind` and `message` of each warning that is given meanwhile."""
    record: list[dict[str, str]] = []
    token = _record.set(record)
    try:
        yield record
    finally:
        _record.reset(token)


def warn(kind: str, message: str) -> None:
    """Warns at the line that called into this package."""
    if (record := _record.get()) is not None:
        record.append({"kind": kind, "message": message})
    package = os.path.dirname(__file__)
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(package + os.sep):
        frame, level = frame.f_back, level + 1
    warnings.warn(QntkWarning(message, kind), stacklevel=level)
