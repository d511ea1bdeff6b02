"""A training step of a hybrid model, with PennyLane's TorchLayer and with qntk's layer."""

import time
from typing import Any

import pennylane as qml
import torch
from protocol import serve
from qntk.torch import Layer

CLASSES = 10
FEATURES = 16


def version() -> str:
    return f"PennyLane {qml.__version__} with Torch {torch.__version__}"


def training_step(
    qubits: int, layers: int, rows: int, seconds: float, least: int
) -> dict[str, Any]:
    """The best time of each, and the largest gap between their first losses and gradients."""

    def circuit(inputs: Any, weights: Any) -> Any:
        qml.AngleEmbedding(inputs, wires=range(qubits))
        qml.StronglyEntanglingLayers(weights, wires=range(qubits))
        return [qml.expval(qml.Z(wire)) for wire in range(qubits)]

    def timed(kind: Any, **options: Any) -> tuple[float, Any]:
        torch.manual_seed(0)
        qnode = qml.QNode(circuit, qml.device("default.qubit", wires=qubits))
        quantum = kind(qnode, {"weights": (layers, qubits, 3)}, **options)
        linear = torch.nn.Linear
        model = torch.nn.Sequential(linear(FEATURES, qubits), quantum, linear(qubits, CLASSES))
        inputs, labels = torch.randn(rows, FEATURES), torch.randint(CLASSES, (rows,))
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)

        def step() -> Any:
            optimizer.zero_grad()
            loss = torch.nn.functional.cross_entropy(model(inputs), labels)
            torch.autograd.backward(loss)
            optimizer.step()
            return loss.detach()

        loss = step()
        first = torch.cat(
            [
                loss[None],
                *(torch.ravel(each.grad) for each in model.parameters() if each.grad is not None),
            ]
        )
        times: list[float] = []
        while len(times) < least or sum(times) < seconds:
            start = time.perf_counter()
            step()
            times.append(time.perf_counter() - start)
        return min(times), first

    (theirs, expected), (ours, found) = timed(qml.qnn.TorchLayer), timed(Layer, threads=1)
    return {"ours": ours, "theirs": theirs, "gap": float((found - expected).abs().max())}


if __name__ == "__main__":
    torch.set_default_dtype(torch.float64)
    serve(version, training_step)
