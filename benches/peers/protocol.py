"""What the studies ask of a peer: one JSON request a line, each with one JSON answer."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
Word = list[tuple[int, str]]


class RefusalError(Exception):
    """The peer cannot take this circuit."""


class Step(TypedDict):
    """A named Clifford gate on `qubits`, or with no name a rotation about `axis`.

    At input row r the angle is `offsets[r]`, plus scale × θ[index] for each pair of `parameters`.
    """

    gate: str | None
    qubits: list[int]
    axis: Word
    offsets: list[float]
    parameters: list[tuple[int, float]]


class Model(TypedDict):
    qubits: int
    parameters: int
    rows: int
    steps: list[Step]
    terms: list[tuple[float, Word]]


def angle(step: Step, row: int, theta: Vector) -> float:
    return float(step["offsets"][row] + sum(s * theta[index] for index, s in step["parameters"]))


def sample_kernel(
    draw: Callable[[], Vector], jacobian: Callable[[Vector], Vector], seconds: float, least: int
) -> dict[str, Any]:
    """Averages the empirical NTK over at least `least` draws, and for at least `seconds`.

    The first draw is a warm-up outside the clock. It is returned, to be checked against qntk.
    """
    theta = draw()
    first = jacobian(theta)
    kernels: list[Vector] = []
    start = time.perf_counter()
    while len(kernels) < least or time.perf_counter() - start < seconds:
        gradients = jacobian(draw())
        kernels.append(gradients @ gradients.T)
    return {
        "seconds": time.perf_counter() - start,
        "samples": len(kernels),
        "ntk": np.mean(kernels, axis=0).tolist(),
        "variance": float(np.var(kernels, axis=0, ddof=1).mean()),
        "theta": theta.tolist(),
        "gradients": first.tolist(),
    }


def serve(*tasks: Callable[..., Any]) -> None:
    by_name = {task.__name__: task for task in tasks}
    for line in sys.stdin:
        request = json.loads(line)
        try:
            answer = {"Ok": by_name[request.pop("task")](**request)}
        except RefusalError as error:
            answer = {"Err": str(error)}
        print(json.dumps(answer), flush=True)
