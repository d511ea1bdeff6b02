"""Paths, and the text of a file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from . import _native
from ._errors import warn

PathLike: TypeAlias = str | os.PathLike[str]


def read_text(path: PathLike) -> str:
    """The text of a file, in any encoding that the command line takes."""
    text, warning = _native.decode(os.fspath(path), Path(path).read_bytes())
    if warning:
        warn("encoding", warning)
    return text


@contextmanager
def checkpoint(path: PathLike) -> Iterator[tuple[_native.CheckpointFile, bytes | None]]:
    """The locked file, and what it holds if it exists."""
    file = _native.CheckpointFile(path)
    try:
        if file.warning:
            warn("checkpoint-not-locked", file.warning)
        yield file, Path(path).read_bytes() if Path(path).exists() else None
    finally:
        # After Ctrl-C the work may end a step later, when another run may have the file.
        file.release()
