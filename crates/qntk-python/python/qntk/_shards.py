"""A sampling run, split over the workers of an executor."""

from concurrent.futures import as_completed
from typing import Any

import numpy as np

from . import _native
from ._errors import Error
from ._model import Model
from ._reports import Floats
from ._settings import Settings, whole

_DEFAULT_SHARDS = 16


def sample(
    executor: Any, shards: int | None, model: Model, settings: Settings, *tables: Floats | None
) -> bytes | None:
    """The merged checkpoint of a run on the stacked tables, or None if there is no executor."""
    if executor is None:
        if shards is not None:
            raise Error("shards are the tasks of an executor; give executor=, or leave them out")
        return None
    count = _DEFAULT_SHARDS if shards is None else whole("shards", shards, 1, 2**16)
    if hasattr(executor, "get_executor"):
        # A Dask client. Its scheduler sends a lost worker's shards to the others.
        executor = executor.get_executor(pure=False)
    if not hasattr(executor, "submit"):
        raise TypeError("executor must be a concurrent.futures.Executor or a Dask Client")

    inputs = np.vstack([table for table in tables if table is not None])
    settings = settings._replace(threads=settings.threads or 1)
    pending, merged = set(), None
    try:
        for index in range(count):
            pending.add(executor.submit(_shard, model, settings, inputs, index, count))
        for future in as_completed(pending):
            pending.remove(future)
            merged = _native.merge(merged, future.result()) if merged else future.result()
    finally:
        for future in pending:
            future.cancel()
    return merged


def _shard(model: Model, settings: Settings, inputs: Floats, index: int, count: int) -> bytes:
    return _native.shard(model._native, settings, inputs, index, count)
