"""Paths, and the text of a file."""

import os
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
