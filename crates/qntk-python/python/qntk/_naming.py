"""The weights of a model in the names and the shapes that its own library has for them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _tables
from ._errors import Error
from ._reports import Floats

_READOUT, _BIAS = "readout", "bias"
# Qiskit's TorchConnector has all parameters in one array, and a second name for the same.
FLAT, FLAT_AGAIN = "weight", "_weights"


@dataclass(frozen=True)
class Naming:
    """A network's weights stand in a row: the circuit's, then any readout's, then any biases.

    Attributes:
        circuit: The names of the circuit's parameters.
        observables: How many a readout weighs, or 0 if there is none.
        has_bias: Whether each output has one.
        shapes: A QNode's arguments.
        own_readout, own_biases: The QNode's names for those, output after output, if it has them.
        parameters: Qiskit's objects for the names in the circuit.
    """

    circuit: Sequence[str]
    observables: int = 0
    has_bias: bool = False
    shapes: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    own_readout: Sequence[str] = ()
    own_biases: Sequence[str] = ()
    parameters: Mapping[str, Any] = field(default_factory=dict)

    def standard_names(self, count: int) -> list[str]:
        """Those that the command line has for a network of so many weights."""
        outputs, behind = self._outputs(count), []
        if self.observables:
            behind += [f"{_READOUT}[{a}][{b}]" for a, b in np.ndindex(outputs, self.observables)]
        if self.has_bias:
            behind += [f"{_BIAS}[{output}]" for output in range(outputs)]
        return [*self.circuit, *behind]

    def own_names(self, count: int) -> list[str]:
        """The same with the QNode's names, if it has as many outputs."""
        names, outputs = self.standard_names(count), self._outputs(count)
        if len(self.own_readout) == outputs * self.observables:
            names[len(self.circuit) : len(self.circuit) + len(self.own_readout)] = self.own_readout
        if len(self.own_biases) == outputs and self.has_bias:
            names[len(names) - outputs :] = self.own_biases
        return names

    def to_standard(self, names: Sequence[str]) -> list[str]:
        """The way back, for the names of one network in any order."""
        pairs = zip(self.own_names(len(names)), self.standard_names(len(names)), strict=True)
        standard = dict(pairs)
        return [standard.get(name, name) for name in names]

    def standard_init(self, init: str) -> str:
        """A QNode's argument that is all of its readout or its bias names that family."""
        named, _, distribution = init.partition("=")
        for family, own in (_READOUT, self.own_readout), (_BIAS, self.own_biases):
            if own and set(own) == set(element_names(named, self.shapes.get(named, (0,)))):
                return f"{family}={distribution}"
        return init

    def _outputs(self, count: int) -> int:
        return max(count - len(self.circuit), 0) // max(self.observables + self.has_bias, 1)

    def weights(self, numbers: Floats, networks: int, labels: Sequence[Any] | None) -> Any:
        """The dict of one start. Outputs that the QNode gives one at a time have one each."""
        parts = np.split(numbers, networks)
        outputs = self._outputs(len(parts[0]))
        if self.observables and len(self.own_readout) == self.observables and outputs > 1:
            circuit, readout, biases = self._split(numbers)
            parts = [np.r_[circuit, readout[at], biases[at : at + 1]] for at in range(outputs)]
        if len(parts) == 1:
            return self._of_network(parts[0])
        keys = range(len(parts)) if labels is None else labels
        return {key: self._of_network(part) for key, part in zip(keys, parts, strict=True)}

    def _split(self, numbers: Floats) -> tuple[Floats, Floats, Floats]:
        outputs, first = self._outputs(len(numbers)), len(self.circuit)
        circuit, readout, biases = np.split(numbers, [first, first + outputs * self.observables])
        return circuit, readout.reshape(outputs, self.observables), biases

    def _of_network(self, numbers: Floats) -> dict[Any, Any]:
        left = dict(zip(self.own_names(len(numbers)), numbers.tolist(), strict=True))
        weights: dict[Any, Any] = {}
        for argument, shape in self.shapes.items():
            names = list(element_names(argument, shape))
            if all(name in left for name in names):
                weights[argument] = np.reshape([left.pop(name) for name in names], shape)[()]
        for name in filter(left.__contains__, self.circuit):
            weights[self.parameters.get(name, name)] = left.pop(name)
        _, readout, biases = self._split(numbers)
        for family, array in (_READOUT, readout), (_BIAS, biases):
            if any(name.startswith(f"{family}[") for name in left):
                weights[self._key_of(family)] = array.copy()
        return weights

    def _key_of(self, family: str) -> str:
        """A name that the circuit has for something else gets an underscore."""
        is_taken = any(re.fullmatch(rf"{family}(\[.*)?", name) for name in self.circuit)
        return f"{family}_" if is_taken else family

    def entries(self, name: str, weights: Mapping[Any, Any]) -> dict[str, float]:
        """Each number in the dict of one network, by its name."""
        is_flat = weights.keys() - {FLAT_AGAIN} == {FLAT} and not self.shapes
        if is_flat and np.shape(weights[FLAT]) == (len(self.circuit),):
            weights = dict(zip(self.circuit, weights[FLAT], strict=True))
        found: dict[str, float] = {}
        for key, value in weights.items():
            array = _tables.numbers(name, value.detach() if hasattr(value, "detach") else value)
            stem = str(getattr(key, "name", key))
            shape = self.shapes.get(stem, array.shape)
            # One number may come with an axis or without.
            if array.shape != shape and (array.size, math.prod(shape)) != (1, 1):
                raise Error(f"{name}[{stem!r}] has the shape {array.shape}; give it as {shape}")
            if stem in self.circuit and array.size == 1:
                shape = ()
            found |= zip(element_names(stem, shape), array.ravel().tolist(), strict=True)
        return found

    def joined(self, name: str, outputs: list[Floats]) -> Floats:
        """One network with a readout, from what `weights` has made of its outputs."""
        circuits, readouts, biases = zip(*map(self._split, outputs), strict=True)
        if any(not np.array_equal(circuit, circuits[0]) for circuit in circuits):
            raise Error(
                f"{name}: behind a readout all outputs share one circuit; give it one value"
            )
        return np.concatenate([circuits[0], np.ravel(readouts), np.ravel(biases)])


def element_names(array: str, shape: tuple[int, ...]) -> Iterator[str]:
    return (array + (str(list(index)) if index else "") for index in np.ndindex(shape))
