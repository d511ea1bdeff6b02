"""The progress bars of long jobs."""

import warnings
from collections.abc import Iterable, Iterator
from typing import TypeVar

with warnings.catch_warnings():
    # It asks for ipywidgets in a notebook that lacks them, where its bar of text serves as well.
    warnings.simplefilter("ignore")
    from tqdm.auto import tqdm

_Shard = TypeVar("_Shard")

# The seconds after which a run in shards shows its bar.
_DELAY = 5.0


def counted(shards: Iterable[_Shard], count: int, quiet: bool) -> Iterator[_Shard]:
    """The shards as they finish, with a bar if that takes long."""
    if quiet:
        yield from shards
    else:
        yield from tqdm(shards, "shards", count, leave=False, unit="shard", delay=_DELAY)


class Bar:
    """A bar on standard error or in a notebook, which the native part moves and closes."""

    def __init__(self) -> None:
        self._bar = tqdm(total=1.0, leave=False, bar_format="{l_bar}{bar}|{postfix}")

    def show(self, stage: str, share: float, seconds_left: float | None, at_most: bool) -> None:
        if seconds_left is None:
            forecast = "no forecast yet"
        else:
            forecast = (
                f"{'up to' if at_most else 'about'} {tqdm.format_interval(seconds_left)} left"
            )
        self._bar.n = share
        self._bar.set_description_str(stage, refresh=False)
        self._bar.set_postfix_str(forecast)

    def close(self) -> None:
        self._bar.close()
