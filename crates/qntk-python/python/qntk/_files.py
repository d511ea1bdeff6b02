"""Files that are replaced whole or not at all."""

import os
import uuid
from pathlib import Path
from typing import TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]


def check_writable(path: PathLike) -> None:
    """Fails before the work begins, if its result could not be written."""
    folder = Path(path).resolve().parent
    if Path(path).is_dir() or not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise OSError(f"cannot write {os.fspath(path)}; name a file in a folder that is writable")


def replace(path: PathLike, content: bytes) -> None:
    """Writes a file that all may read whom the umask lets in."""
    _replace(path, content, 0o666)


def replace_privately(path: PathLike, content: bytes) -> None:
    """Writes a checkpoint or a predictor. They give the training rows away, so only their owner
    may read them."""
    _replace(path, content, 0o600)


def _replace(path: PathLike, content: bytes, mode: int) -> None:
    check_writable(path)
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
