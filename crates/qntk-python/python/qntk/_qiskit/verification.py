"""Holds a translation against Qiskit's own simulation at random points.

Qiskit binds the parameters and applies its own matrices. What is compared is a random sum of
Paulis, which sees more of the state than most observables. A wide circuit is compared on the light
cones of a few qubits, and on the value of every angle. A narrow one is also compared on the user's
own operators, or on the network's own forward pass.

Noise is then compared in the same way on density matrices, for which Aer applies the NoiseModel.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from qiskit.circuit import ParameterExpression
from qiskit.circuit.classical import types
from qiskit.circuit.library import PauliEvolutionGate
from qiskit.exceptions import QiskitError
from qiskit.quantum_info import DensityMatrix, Pauli, Statevector

from .. import _native
from .._errors import Error, warn
from .._noise import MAX_MIXED_QUBITS, is_readout, without_noise
from .circuit import Translation, in_paulis, is_standard, synthesise
from .noise import CHANNELS
from .unrolling import Gates, Parts, Unrolling

# The qubits to look at, and the qubits and the gates that can reach them.
_Cone = tuple[list[int], list[int], Gates]
_Point = dict[Any, float]
# Our value, Qiskit's, and how far apart they may be.
_Pairs = Iterator[tuple[float, float, float]]

_POINTS = 2
# The ranges from which parameters are drawn, until the angles are defined.
_RANGES = [(0.1, 0.9), (1.1, 9.9), (-0.9, -0.1), (10.0, 1000.0)]
# Up to this width a simulation takes about as long as Python needs to start it.
_MAX_QUBITS = 12
_CONES = 4
_TOLERANCE = 1e-9
# Aer rounds its Kraus operators, and a SamplerQNN's exact sampler its probabilities.
_ROUNDED_TOLERANCE = 1e-6
# How many standard errors a share of Aer's shots may be off.
_STANDARD_ERRORS = 6
# What the reader leaves out, where it does not refuse it.
_IDLE = ("barrier", "delay", "measure", "reset")
# A model needs a parameter, and a circuit of numbers has none.
_SPARE = "input float _spare_parameter_;"


def verify(
    translation: Translation, data: str, network: Any, measured: Sequence[tuple[str, Any]]
) -> None:
    """Raises an Error if the two differ, and warns if they cannot be compared.

    `measured` has the text of each of Qiskit's operators, or of each output of the `network`.
    """
    comparison, random = _Comparison(translation, data), np.random.default_rng(0)
    drawn = (
        {symbol: _draw(symbol, low, high, random) for symbol in translation.symbols.values()}
        for low, high in np.repeat(_RANGES, _POINTS, axis=0)
    )
    advice = (
        "look for a gate whose matrix differs from its definition, or transpile the circuit to "
        "standard gates"
    )
    points = _check(lambda at: comparison.clean(at, network, measured), drawn, "Qiskit", advice)
    model = translation.noise_model
    if points and (model is not None or translation.has_channels):
        simulator = "Qiskit" if model is None else "Aer"
        advice = "transpile the circuit to the NoiseModel's basis_gates, or give the noise as text"
        _check(comparison.noisy, points[:1], f"{simulator} with the noise", advice)
        if model is not None and "measure" in model.noise_instructions:
            _check(comparison.readout, points[:1], "Aer's readout", "give the noise as text")


def _check(
    compare: Callable[[_Point], _Pairs], points: Iterable[_Point], simulator: str, advice: str
) -> list[_Point]:
    """Compares at the first points that give values, and returns those."""
    checked = []
    for point in points:
        try:
            pairs = list(compare(point))
        except (Error, QiskitError, ArithmeticError, TypeError, RuntimeError) as error:
            cause = error
            continue
        for ours, theirs, tolerance in pairs:
            if not abs(ours - theirs) <= tolerance * max(1, abs(theirs)):
                raise Error(
                    f"{simulator} gives {theirs:.12g} at a random point, and the circuit's "
                    f"translation {ours:.12g}; {advice}"
                )
        checked.append(point)
        if len(checked) == _POINTS:
            break
    if not checked:
        warn(
            "unchecked-translation",
            f"the translation was not checked against {simulator}, as no point tried gave a value "
            f"({cause}); compare Model.value on one of your rows",
        )
    return checked


def _draw(symbol: Any, low: float, high: float, random: np.random.Generator) -> float:
    if isinstance(symbol, ParameterExpression) or symbol.type.kind not in (types.Bool, types.Uint):
        return random.uniform(low, high)
    return int(random.integers(2))


class _Comparison:
    def __init__(self, translation: Translation, data: str) -> None:
        self._translation, self._data = translation, data
        self._qubits: int = translation.circuit.num_qubits
        self._random = np.random.default_rng(0)
        # The qubits whose measurements control gates, on which only Z is left to compare.
        self._collapsed: set[int] = set()

    def clean(self, point: _Point, network: Any, measured: Sequence[tuple[str, Any]]) -> _Pairs:
        """The values without any noise."""
        translation, qasm = self._translation, without_noise(self._translation.qasm)
        cones = list(_cones(self._gates(point, _matrices), self._qubits, _MAX_QUBITS))
        states = [_evolved(Statevector, cone, gates) for _, cone, gates in cones]
        if cones:
            yield *self._on_paulis(qasm, point, cones, states), _TOLERANCE
        if self._qubits > _MAX_QUBITS:
            yield from self._angles(point)
        elif network is None:
            for text, operator in measured:
                paulis = in_paulis(operator)
                tolerance = _TOLERANCE * max(1.0, float(abs(paulis.coeffs).sum()))
                yield (
                    self._ours(qasm, text, point),
                    states[0].expectation_value(paulis).real,
                    tolerance,
                )
        elif not (translation.has_channels or translation.has_product_formula):
            from .networks import forward

            # Qiskit's state-vector primitives take no loops. Of two outcomes, we have the second.
            with suppress(QiskitError):
                outputs = forward(network, point)[-len(measured) :]
                for (text, _), theirs in zip(measured, outputs, strict=True):
                    yield self._ours(qasm, text, point), theirs, _ROUNDED_TOLERANCE

    def noisy(self, point: _Point) -> _Pairs:
        """The values with channels, and without the errors of measurements."""
        model, lines = self._translation.noise_model, self._translation.qasm.splitlines(True)
        gates = self._gates(point, lambda operation: _noisy_parts(operation, model))
        cones = list(_cones(gates, self._qubits, MAX_MIXED_QUBITS))
        if not cones:
            raise Error(f"each light cone tried has more than {MAX_MIXED_QUBITS} qubits")
        if model is None:
            states = [_evolved(DensityMatrix, cone, gates) for _, cone, gates in cones]
        else:
            from . import aer

            states = [aer.density_matrix(own, cone, self._qubits, model) for _, cone, own in cones]
        qasm = "".join(line for line in lines if not is_readout(line))
        yield *self._on_paulis(qasm, point, cones, states), _ROUNDED_TOLERANCE

    def readout(self, point: _Point) -> _Pairs:
        """The chance of reading 1 from each basis state, which Aer gives only by shots."""
        from . import aer

        translation, qubits = self._translation, self._qubits
        probed = _spread(qubits, MAX_MIXED_QUBITS)
        pragmas = "".join(filter(is_readout, translation.qasm.splitlines(True)))
        for bit, flip in enumerate(("", "x q;")):
            qasm = f"{translation.declarations}qubit[{qubits}] q;{flip}\n{pragmas}"
            shares = aer.measured_ones(probed, bit, qubits, translation.noise_model)
            for qubit, share in zip(probed, shares, strict=True):
                chance = self._ours(qasm, f"one{qubit}", point)
                variance = (chance * (1 - chance) + 1 / aer.SHOTS) / aer.SHOTS
                yield chance, share, _STANDARD_ERRORS * variance**0.5

    def _ours(self, qasm: str, observable: str, point: _Point) -> float:
        model = _native.Model(qasm + _SPARE, [observable], self._data, False, None)
        values = {name: point[symbol] for name, symbol in self._translation.symbols.items()}
        x = [values[name] for name in model.feature_names]
        return model.values(x, [values.get(name, 0.0) for name in model.parameter_names])[0]

    def _gates(self, point: _Point, parts: Parts) -> Gates:
        circuit = self._translation.circuit
        bound = circuit.assign_parameters({symbol: point[symbol] for symbol in circuit.parameters})
        unrolling = Unrolling(bound, point, parts)
        self._collapsed = unrolling.collapsed
        return unrolling.gates

    def _on_paulis(
        self, qasm: str, point: _Point, cones: list[_Cone], states: list[Any]
    ) -> tuple[float, float]:
        terms, theirs = [], 0.0
        for (probed, cone, _), state in zip(cones, states, strict=True):
            words = [[qubit] for qubit in probed for _ in range(3)] + [probed, probed[::2]]
            for index, qubits in enumerate(words):
                letters = ["XYZ"[(index + place) % 3] for place in range(len(qubits))]
                pairs = zip(letters, qubits, strict=True)
                letters = ["Z" if qubit in self._collapsed else letter for letter, qubit in pairs]
                weight, places = self._random.normal(), [cone.index(qubit) for qubit in qubits]
                pauli = Pauli("".join(letters[::-1]))
                theirs += weight * state.expectation_value(pauli, places).real
                terms.append(" ".join([repr(weight), *map("{}{}".format, letters, qubits)]))
        return self._ours(qasm, "\n".join(terms), point), theirs

    def _angles(self, point: _Point) -> _Pairs:
        # Within a loop an angle has no one value.
        formulas = {
            t: f for t, f in self._translation.formulas.items() if f.parameters <= point.keys()
        }
        if not formulas:
            return
        qasm = self._translation.declarations + "".join(f"ry({text}) $0;" for text in formulas)
        total = sum(float(f.bind({p: point[p] for p in f.parameters})) for f in formulas.values())
        # The sum may be large, so the two are compared as angles, relative to it.
        for observable, value in ("Z0", np.cos(total)), ("X0", np.sin(total)):
            yield self._ours(qasm, observable, point), value, _TOLERANCE * max(1.0, abs(total))


def _evolved(kind: Any, cone: list[int], gates: Gates) -> Any:
    state = kind.from_int(0, 2 ** len(cone))
    for gate, qubits in gates:
        state = state.evolve(gate, [cone.index(qubit) for qubit in qubits])
    return state


def _matrices(operation: Any) -> list[Any]:
    if operation.name in _IDLE + CHANNELS:
        return []
    return [operation if _has_own_matrix(operation) else operation.definition]


def _noisy_parts(operation: Any, noise_model: Any) -> list[Any]:
    if noise_model is None:
        return [operation] if operation.name in CHANNELS else _matrices(operation)
    from . import aer

    if operation.name == "measure":
        return []
    if aer.takes_whole(operation):
        return [operation]
    definition = getattr(operation, "definition", None)
    opened = synthesise(operation) if definition is None else definition
    return [opened, *aer.place_of_error(operation, noise_model)]


def _has_own_matrix(operation: Any) -> bool:
    # The matrix of an evolution is the exponential, but the model is its product formula.
    if isinstance(operation, PauliEvolutionGate):
        return False
    is_small = hasattr(operation, "__array__") and operation.num_qubits <= _MAX_QUBITS // 2
    return is_standard(operation) or is_small or getattr(operation, "definition", None) is None


def _spread(qubits: int, most: int) -> list[int]:
    return [int(place) for place in np.linspace(0, qubits - 1, min(qubits, most))]


def _cones(gates: Gates, qubits: int, widest: int) -> Iterator[_Cone]:
    if qubits <= widest:
        yield list(range(qubits)), list(range(qubits)), gates
        return
    for probed in _spread(qubits, _CONES):
        cone, kept = {probed}, []
        for gate, targets in reversed(gates):
            if gate.name != "barrier" and not cone.isdisjoint(targets):
                cone.update(targets)
                kept.append((gate, targets))
        if len(cone) <= widest:
            yield [probed], sorted(cone), kept[::-1]
