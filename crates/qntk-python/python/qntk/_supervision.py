"""A long run of training: its checkpoint, and the signals that stop it."""

import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple, NoReturn

from . import _files, _native
from ._errors import QntkWarning
from ._reports import Report

# Shells add the number of the signal to this.
_SIGNAL_STATUS = 128


class Followers(NamedTuple):
    progress: Callable[[int, int], object] | None
    file: _native.CheckpointFile | None
    saved: bytes | None


@contextmanager
def supervised(
    checkpoint: _files.PathLike | None, progress: Callable[[int, int], object] | None
) -> Iterator[Followers]:
    """Holds the checkpoint. Meanwhile SIGTERM is an exception, unless the program handles it."""
    if progress is not None and not callable(progress):
        raise TypeError(f"progress is {progress!r}, but it must be a function of (done, total)")
    with ExitStack() as stack:
        file, saved = None, None
        if checkpoint is not None:
            file, saved = stack.enter_context(_files.checkpoint(checkpoint))
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
            signal.signal(signal.SIGTERM, _exit)
            stack.callback(signal.signal, signal.SIGTERM, signal.SIG_DFL)
        yield Followers(progress, file, saved)


def _exit(number: int, _: object) -> NoReturn:
    raise SystemExit(_SIGNAL_STATUS + number)


@contextmanager
def calm(raised: BaseException | None) -> Iterator[None]:
    """Keeps a warning that is set to be an error from taking the place of what was `raised`."""
    with ExitStack() as stack:
        if raised is not None:
            stack.enter_context(warnings.catch_warnings())
            warnings.simplefilter("ignore", QntkWarning)
        yield


def conclude(report: Report, raised: BaseException | None) -> None:
    """Raises what has stopped a run, with the report so far as its attribute `report`."""
    if raised is not None:
        vars(raised)["report"] = report
        note = "qntk: the attribute `report` of this exception has the weights so far"
        vars(raised).setdefault("__notes__", []).append(note)
        raise raised
