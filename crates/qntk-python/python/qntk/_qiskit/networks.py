"""Qiskit Machine Learning's networks, and the classifiers and regressors that hold one."""

import copy
import random
from contextlib import suppress
from typing import Any

import numpy as np
from qiskit.primitives import StatevectorEstimator
from qiskit_machine_learning.exceptions import QiskitMachineLearningError
from qiskit_machine_learning.neural_networks import EstimatorQNN, SamplerQNN
from qiskit_machine_learning.primitives import QMLSampler

from .. import _tables
from .._errors import Error, warn
from .._nesting import Nesting
from .circuit import Translation, steps, warn_of_layout, write_observable

# A readout is compared with a parity on all outcomes of so many bits, or on as many at random.
_TESTED_BITS = 16
# Any readout is taken on so many bits, where each output may have a word for every outcome.
_FEW_BITS = 6
# The modules of the primitives that simulate without noise.
_EXACT = ("qiskit.primitives.statevector_", "qiskit_machine_learning.primitives")


def read_network(model: Any, noise_model: Any) -> tuple[Translation, list[str], Nesting]:
    """The circuit, with the network's own split into inputs and weights, and the observables.

    Its noise is the `noise_model`, or else that of the Aer simulator on which it runs.
    """
    network = getattr(model, "neural_network", model)
    nesting = Nesting.ROW
    if isinstance(network, EstimatorQNN):
        warn_of_layout(network.circuit)
        primitive, observables = network.estimator, list(map(write_observable, network.observables))
    elif isinstance(network, SamplerQNN):
        is_binary = tuple(network.output_shape) == (2,)
        primitive, nesting = network.sampler, Nesting.COMPLEMENT if is_binary else nesting
        observables = [_readout(network)] if is_binary else _chances(network)
    else:
        raise Error(f"{type(network).__name__} is no circuit; give an EstimatorQNN or a SamplerQNN")
    is_aer = type(primitive).__module__.startswith("qiskit_aer.")
    if is_aer and noise_model is None:
        options = primitive.options
        noise_model = options.run_options.get("noise_model", primitive._backend.options.noise_model)
    if noise_model is None and not is_aer and not type(primitive).__module__.startswith(_EXACT):
        warn(
            "device",
            f"the network runs on {type(primitive).__name__}, and the model has none of its noise "
            "or shots; give an Aer NoiseModel as noise=, or use Qiskit's state-vector primitives",
        )
    symbols = network.input_params, network.weight_params
    return Translation(network.circuit, *symbols, noise_model=noise_model), observables, nesting


def read_start(model: Any) -> tuple[str, list[float] | None] | None:
    """The distribution and any centre from which `model.fit` starts. A bare network has none."""
    if not hasattr(model, "initial_point"):
        return None
    point = model.initial_point
    if model.warm_start:
        # It has no weights before its first fit.
        with suppress(QiskitMachineLearningError):
            point = model.weights
    if point is None:
        return "uniform:0:1", None
    point, count = _tables.numbers("initial_point", point).ravel(), model.neural_network.num_weights
    if len(point) != count:
        raise Error(f"initial_point has {len(point)} numbers; give one for each of {count} weights")
    return "normal:0", point.tolist()


class _ExactEstimator(StatevectorEstimator):  # type: ignore[misc]
    """Adds no random error, whatever precision a network asks for."""

    def run(self, pubs: Any, *, precision: float | None = None) -> Any:
        return super().run(pubs, precision=0.0)


def forward(model: Any, point: dict[Any, float]) -> list[float]:
    """The network's own forward pass, without shots or a simulator's noise."""
    network = copy.copy(getattr(model, "neural_network", model))
    network.estimator, network.sampler = _ExactEstimator(), QMLSampler()
    symbols = network.input_params, network.weight_params
    outputs = network.forward(*(np.array([point[each] for each in own]) for own in symbols))
    return list(np.ravel(outputs.todense() if network.sparse else outputs))


def _chances(network: Any) -> list[str]:
    """The chance of each output, as the sum of the projectors on its outcomes."""
    qubits, shape = _measured_qubits(network), tuple(network.output_shape)
    if len(qubits) > _FEW_BITS:
        raise Error(
            f"the SamplerQNN makes outputs of the shape {shape} from {len(qubits)} bits; measure "
            f"at most {_FEW_BITS}, or give it output_shape=2 and a parity as `interpret`"
        )
    terms: list[list[str]] = [[] for _ in np.ndindex(shape)]
    for outcome in range(2 ** len(qubits)):
        bits = [(qubit, outcome >> bit & 1) for bit, qubit in enumerate(qubits)]
        state = {qubit: bit for qubit, bit in bits if qubit is not None}
        # A bit that is not measured stays 0, and two bits of one qubit agree.
        if all(bit == (0 if qubit is None else state[qubit]) for qubit, bit in bits):
            output = np.ravel_multi_index(tuple(np.atleast_1d(network.interpret(outcome))), shape)
            factors = (f"{'one' if bit else 'zero'}{qubit}" for qubit, bit in state.items())
            terms[output].append(" ".join(["1", *factors]))
    return ["\n".join(lines) or "0" for lines in terms]


def _readout(network: Any) -> str:
    """The chance of the outcome 1, as (1 ∓ Z…Z)/2. That of the outcome 0 has the same kernel."""
    way_out = "give it output_shape=2, and an `interpret` that is one bit or a parity of bits"

    def read(outcome: int) -> int:
        value = network.interpret(outcome)
        return int(value[0] if isinstance(value, tuple) else value)

    qubits = _measured_qubits(network)
    mask = sum(1 << bit for bit in range(len(qubits)) if read(1 << bit) != read(0))
    draw = random.Random(0).getrandbits
    for index in range(2 ** min(len(qubits), _TESTED_BITS)):
        outcome = index if len(qubits) <= _TESTED_BITS else draw(len(qubits))
        if read(outcome) != (read(0) + (outcome & mask).bit_count()) % 2:
            raise Error(f"the SamplerQNN's readout is no parity of bits; {way_out}")
    word: set[int] = set()
    for bit, qubit in enumerate(qubits):
        if mask >> bit & 1 and qubit is not None:
            word ^= {qubit}
    return " ".join(["0.5", "+" if read(0) else "-", "0.5", *(f"Z{q}" for q in sorted(word))])


def _measured_qubits(network: Any) -> list[int | None]:
    """The qubit behind each bit that `interpret` gets. None is a bit that stays 0."""
    circuit = network.circuit
    sources: dict[int, int] = {} if circuit.clbits else {q: q for q in range(circuit.num_qubits)}
    for operation, qubits, measured in steps(circuit, range(circuit.num_qubits)):
        if operation.name == "measure":
            sources[circuit.find_bit(measured[0]).index] = qubits[0]
    bits = [sources.get(bit) for bit in _read_bits(circuit)]
    if circuit.layout is not None:
        return [bits[at] if at < len(bits) else None for at in circuit.layout.final_index_layout()]
    if any(qubit is not None for qubit in bits[circuit.num_qubits :]):
        raise Error(
            "the SamplerQNN reads more bits than it has qubits, and drops the shots in which the "
            "others are 1; measure each qubit once, into the first bits"
        )
    return bits[: circuit.num_qubits]


def _read_bits(circuit: Any) -> list[int]:
    """Those that a SamplerQNN reads: the register `meas` if there is one, and else all."""
    registers = [each for each in circuit.cregs if each.name == "meas"] or circuit.cregs
    bits = [circuit.find_bit(bit).index for register in registers for bit in register]
    return bits if circuit.clbits else list(range(circuit.num_qubits))
