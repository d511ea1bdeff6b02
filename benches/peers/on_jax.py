"""PennyLane under JAX's jit and vmap as a peer: the gradient of a loss on many rows."""

import os
import time
from typing import Any

# XLA sizes its pools by the cores that the process may use, and so must find this done.
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import jax
import numpy as np
import pennylane as qml
from protocol import serve


def version() -> str:
    return f"PennyLane {qml.__version__} under JAX {jax.__version__}"


def loss_gradient(
    rows: list[list[float]], labels: list[float], theta: list[float], seconds: float, least: int
) -> dict[str, Any]:
    """The best time of the square loss's gradient. The first call compiles, outside the clock."""
    wires = range(len(rows[0]))

    def circuit(weights: Any, row: Any) -> Any:
        qml.AngleEmbedding(row, wires=wires)
        qml.StronglyEntanglingLayers(weights, wires=wires)
        return qml.expval(qml.Z(0))

    qnode = qml.QNode(circuit, qml.device("default.qubit", wires=wires), interface="jax")

    def loss(weights: Any, inputs: Any, targets: Any) -> Any:
        return ((jax.vmap(qnode, in_axes=(None, 0))(weights, inputs) - targets) ** 2).sum() / 2

    gradient = jax.jit(jax.grad(loss))
    weights = np.reshape(theta, (-1, len(wires), 3))
    arguments = [jax.numpy.asarray(each) for each in (weights, rows, labels)]
    slopes = gradient(*arguments).block_until_ready()
    times: list[float] = []
    while len(times) < least or sum(times) < seconds:
        start = time.perf_counter()
        gradient(*arguments).block_until_ready()
        times.append(time.perf_counter() - start)
    return {"seconds": min(times), "gradient": np.ravel(slopes).tolist()}


if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)
    serve(version, loss_gradient)
