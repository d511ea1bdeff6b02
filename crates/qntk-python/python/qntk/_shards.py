"""A sampling run that is saved as it goes, or split over the workers of an executor."""

from concurrent.futures import as_completed
from typing import Any

import numpy as np

from . import _files, _native, _progress
from ._errors import Error, warn
from ._model import Model
from ._reports import Floats
from ._settings import RunInputs, Settings, whole

_DEFAULT_SHARDS = 16


def sample(
    executor: Any,
    shards: int | None,
    checkpoint: _files.PathLike | None,
    model: Model,
    settings: Settings,
    *tables: Floats | None,
    training: int | None = None,
) -> bytes | None:
    """The checkpoint of the job's first run on the stacked tables, with so many `training` rows.

    It is None if neither an executor nor a file was given, or the job needs no samples.
    """
    if executor is not None and checkpoint is not None:
        raise Error("an executor's shards are not saved; give executor= or checkpoint=, not both")
    if executor is None:
        if shards is not None:
            raise Error("shards are the tasks of an executor; give executor=, or leave them out")
        if checkpoint is None:
            return None
        return _resume(checkpoint, model, settings, _stack(tables, training))
    count = _DEFAULT_SHARDS if shards is None else whole("shards", shards, 1, 2**16)
    if hasattr(executor, "get_executor"):
        # A Dask client. Its scheduler sends a lost worker's shards to the others.
        executor = executor.get_executor(pure=False)
    if not hasattr(executor, "submit"):
        raise TypeError("executor must be a concurrent.futures.Executor or a Dask Client")

    inputs = _stack(tables, training)
    samples = _native.first_samples(model._native, settings, inputs)
    if samples is None:
        return None
    for_shards = settings._replace(threads=settings.threads or 1, quiet=True, precision=None)
    if settings.epsilon is None:
        for_shards = for_shards._replace(samples=samples)
    pending, merged = set(), None
    try:
        for index in range(count):
            pending.add(executor.submit(_shard, model, for_shards, inputs, index, count))
        for future in _progress.counted(as_completed(pending), count, settings.quiet):
            pending.remove(future)
            merged = _native.merge(merged, future.result()) if merged else future.result()
    finally:
        for future in pending:
            future.cancel()
    return merged


def _stack(tables: tuple[Floats | None, ...], training: int | None) -> RunInputs:
    return RunInputs(np.vstack([table for table in tables if table is not None]), training)


def _resume(
    path: _files.PathLike, model: Model, settings: Settings, inputs: RunInputs
) -> bytes | None:
    with _files.checkpoint(path) as (file, saved):
        run = _native.resume(model._native, settings, inputs, saved, file)
    if run is None:
        warn("no-effect", f"{path} is not used, as this job needs no samples")
    return run


def _shard(model: Model, settings: Settings, inputs: RunInputs, index: int, count: int) -> bytes:
    return _native.shard(model._native, settings, inputs, index, count)
