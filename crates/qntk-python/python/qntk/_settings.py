"""Keywords, checked for their types. The native part checks what they mean."""

import numbers
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypedDict

from . import _native
from ._errors import Error
from ._reports import Floats
from ._weights import WeightTable


class Options(TypedDict, total=False):
    """The keywords that all jobs share. `kernel` describes them."""

    method: str
    precision: float | None
    samples: int | None
    epsilon: float | None
    delta: float
    seed: int
    init: str | Iterable[str] | Mapping[str, str] | None
    centre: Any
    simulator: str
    words: int | None
    max_features: int | None
    memory: int | str | None
    threads: int | None
    quiet: bool
    columns: str | Iterable[str | int] | None
    keep_t_angles: bool
    data: str
    train_rotations: bool
    amplitudes: str | Iterable[int] | None
    noise: Any
    bias: bool
    readout: bool
    weight_shape: Any


class Settings(NamedTuple):
    """How a kernel is estimated. None stands for the default."""

    method: str | None
    precision: float | None
    samples: int | None
    epsilon: float | None
    delta: float | None
    seed: int | None
    init: list[str] | None
    memory: int | None
    threads: int | None
    centre: list[float] | None = None
    quiet: bool = False
    # The centre as it was given. `Model._started` puts it into the order of the parameters.
    given_centre: Any = None
    simulator: str | None = None
    words: int | None = None
    max_features: int | None = None


class RunInputs(NamedTuple):
    """The rows of a run. Those of a prediction begin with so many training rows."""

    rows: Floats
    training: int | None


class Training(NamedTuple):
    time: float
    learning_rate: float
    ridge: str | None
    baselines: bool
    check: str
    solver: str


class Descent(NamedTuple):
    """What `train` and `minimize` share."""

    optimizer: str | None
    steps: int
    learning_rate: float | None
    starts: int
    patience: int | None
    weights: WeightTable | None


class Tables(NamedTuple):
    train: Floats
    labels: Floats | list[str]
    test: Floats
    test_labels: Floats | list[str] | None


class Fitting(NamedTuple):
    """What only `train` takes."""

    tables: Tables
    loss: str
    ridge: str
    batch: int | None
    validation: tuple[Floats, Floats | list[str]] | None
    compare: bool


class Predictions(NamedTuple):
    """One for each way of training, all from one kernel."""

    tables: Tables
    trainings: list[Training]
    mean_only: bool
    wants_predictor: bool


class Entry(NamedTuple):
    """A candidate, with its model and its settings or else the reason why it has none."""

    name: str
    size: float | None
    model: tuple[_native.Model, Settings] | None = None
    inputs: Floats | None = None
    refusal: str = ""


class Comparing(NamedTuple):
    optimizer: str | None
    loss: str
    steps: int
    learning_rate: float | None
    ridge: str
    batch: int | None
    folds: int | None
    starts: int
    budget: float


class Attack(NamedTuple):
    hide: str
    fill: str
    ridge: str
    time: float
    check: str


class Features(NamedTuple):
    family: str
    activation: str
    layer: Floats | int
    start: str | None


def whole(name: str, value: Any, least: int = 0, most: int = 2**64 - 1) -> int:
    """An integer, which may be written as 1e6."""
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if is_number and least <= value <= most and value == int(value):
        return int(value)
    raise Error(f"{name} is {value!r}, but it must be a whole number from {least} to {most}")


def real(name: str, value: Any) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} is {value!r}, but it must be a number")
    return float(value)


def text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} is {value!r}, but it must be a string")
    return value


def thread_count(name: str, value: Any) -> int:
    return whole(name, value, 1, 1024)


def numbered(name: str, value: str | Iterable[int]) -> str:
    """Whole numbers as the command line lists them."""
    return value if isinstance(value, str) else ",".join(str(whole(name, each)) for each in value)


def ridge_text(ridge: float | str) -> str:
    return ridge if isinstance(ridge, str) else repr(real("ridge", ridge))


def check_text(check: int | str | None) -> str:
    """None trains nothing."""
    return check if isinstance(check, str) else str(0 if check is None else whole("check", check))


def _size(name: str, value: Any) -> int:
    if not isinstance(value, str):
        return whole(name, value)
    if not (size := _native.byte_count(value)):
        raise Error(f"{name} is {value!r}; give the bytes, or a size with its unit such as '8G'")
    return size


def texts(name: str, value: Any) -> list[str]:
    """One text or several, as for a flag that may be repeated."""
    is_one = isinstance(value, str) or not isinstance(value, Iterable)
    return [text(name, each) for each in ([value] if is_one else value)]


def _distributions(name: str, value: Any) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{family}={text(name, each)}" for family, each in value.items()]
    return texts(name, value)


def settings(options: Options) -> Settings:
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {name!r}")

    def read(name: str, convert: Any) -> Any:
        value = options.get(name)
        return None if value is None else convert(name, value)

    return Settings(
        method=read("method", text),
        precision=read("precision", real),
        samples=read("samples", whole),
        epsilon=read("epsilon", real),
        delta=read("delta", real),
        seed=read("seed", whole),
        init=read("init", _distributions),
        given_centre=options.get("centre"),
        simulator=read("simulator", text),
        words=read("words", whole),
        max_features=read("max_features", whole),
        memory=read("memory", _size),
        threads=read("threads", thread_count),
        quiet=bool(options.get("quiet")),
    )


def training(
    time: float,
    learning_rate: float,
    ridge: float | str | None,
    baselines: bool,
    check: int | str | None = 0,
    *,
    solver: str,
) -> Training:
    return Training(
        time=real("time", time),
        learning_rate=real("learning_rate", learning_rate),
        ridge=None if ridge is None else ridge_text(ridge),
        baselines=bool(baselines),
        check=check_text(check),
        solver=str(solver),
    )
