"""Which library an object is from, found without importing any."""

from typing import Any


def is_a(value: Any, library: str, name: str) -> bool:
    """As isinstance, without importing the library."""
    kinds = type(value).__mro__
    return any((k.__module__.partition(".")[0], k.__name__) == (library, name) for k in kinds)


def is_network(value: Any) -> bool:
    """Whether it is a network of Qiskit Machine Learning, or holds one as a VQC does."""
    kinds = ("NeuralNetwork", "TrainableModel")
    return any(is_a(value, "qiskit_machine_learning", kind) for kind in kinds)
