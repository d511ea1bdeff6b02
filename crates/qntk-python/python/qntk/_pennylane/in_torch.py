"""What a QNode may do as a layer of Torch, and a fixed circuit for one row would miss."""

import weakref
from contextlib import suppress
from typing import Any

import numpy as np
import pennylane as qml
import torch

from .._errors import Error
from .arguments import Arguments


class Constants(torch.overrides.TorchFunctionMode):
    """The tensors that a QNode takes from its surroundings while it is read, such as buffers."""

    def __init__(self) -> None:
        # Those that the QNode makes itself are soon gone.
        self._seen: weakref.WeakValueDictionary[int, torch.Tensor] = weakref.WeakValueDictionary()
        self._versions: dict[int, int] = {}

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        for argument in (*args, *(kwargs or {}).values()):
            for each in argument if isinstance(argument, list | tuple) else [argument]:
                if isinstance(each, torch.Tensor):
                    self._note(each)
        return function(*args, **kwargs or {})

    def _note(self, tensor: torch.Tensor) -> None:
        if tensor.requires_grad:
            raise Error(
                "the QNode takes a trainable tensor from its surroundings; make that one of its "
                "arguments, and give its shape"
            )
        if not tensor.is_inference():
            self._seen[id(tensor)], self._versions[id(tensor)] = tensor, tensor._version

    def have_changed(self) -> bool:
        return any(each._version != self._versions[key] for key, each in self._seen.items())


def mixes_rows(qnode: Any, data: str, columns: int, shapes: dict[str, tuple[int, ...]]) -> bool:
    """Whether the gates of a row in a batch differ from those of that row by itself."""
    arguments, random = Arguments(qnode.func, data, columns, shapes), np.random.default_rng(0)
    weights = [torch.tensor(random.uniform(0.1, 0.9, shape)) for shape in shapes.values()]
    # With more rows than columns, or fewer, the length of an axis tells which it is.
    batch = torch.tensor(random.uniform(0.1, 0.9, (3 if columns == 2 else 2, columns)))

    def numbers(inputs: torch.Tensor) -> list[Any]:
        with qml.queuing.AnnotatedQueue() as queue:
            arguments.call(qnode.func, inputs, weights)
        tape = qml.tape.QuantumScript.from_queue(queue)
        return [np.asarray(each) for each in tape.get_parameters(trainable_only=False)]

    def by_itself(row: torch.Tensor) -> list[Any]:
        with suppress(IndexError, ValueError, TypeError, RuntimeError):
            return numbers(row)
        return numbers(row[None])

    # A QNode that fails on a batch was written for one row, and is read so.
    with suppress(Exception):
        together = numbers(batch)
        for place, row in enumerate(batch):
            for own, of_all in zip(by_itself(row), together, strict=True):
                is_batched = of_all.size == len(batch) * own.size
                there = (of_all[place] if is_batched else of_all).reshape(own.shape)
                if not np.allclose(own, there, equal_nan=True):
                    return True
    return False
