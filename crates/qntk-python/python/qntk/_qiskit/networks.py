"""Qiskit Machine Learning's networks, and the classifiers and regressors that hold one."""

import random
from typing import Any

from qiskit_machine_learning.neural_networks import EstimatorQNN, SamplerQNN

from .._errors import Error, warn
from .circuit import Translation, steps, warn_of_layout, write_observable

# A readout is compared with a parity on all outcomes of so many bits, or on as many at random.
_TESTED_BITS = 16
# The modules of the primitives that simulate without noise.
_EXACT = ("qiskit.primitives.statevector_", "qiskit_machine_learning.primitives")


def read_network(model: Any, noise_model: Any) -> tuple[Translation, str]:
    """The circuit, with the network's own split into inputs and weights, and the observable.

    Its noise is the `noise_model`, or else that of the Aer simulator on which it runs.
    """
    network = getattr(model, "neural_network", model)
    if isinstance(network, EstimatorQNN):
        primitive, observable = network.estimator, _one_observable(network)
    elif isinstance(network, SamplerQNN):
        primitive, observable = network.sampler, _readout(network)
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
    return Translation(network.circuit, *symbols, noise_model=noise_model), observable


def _one_observable(network: Any) -> str:
    if len(network.observables) != 1:
        raise Error(
            f"the EstimatorQNN has {len(network.observables)} observables, and a model has one "
            "output; make a network for each, or measure their sum"
        )
    warn_of_layout(network.circuit)
    return write_observable(network.observables[0])


def _readout(network: Any) -> str:
    """The chance of the outcome 1, as (1 ∓ Z…Z)/2. That of the outcome 0 has the same kernel."""
    way_out = "give it output_shape=2, and an `interpret` that is one bit or a parity of bits"
    if tuple(network.output_shape) != (2,):
        shape = network.output_shape
        raise Error(
            f"the SamplerQNN has outputs of the shape {shape}, and a model has one; {way_out}"
        )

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
    for step, (operation, qubits) in zip(
        circuit.data, steps(circuit, range(circuit.num_qubits)), strict=True
    ):
        if operation.name == "measure":
            sources[circuit.find_bit(step.clbits[0]).index] = qubits[0]
    if len(circuit.cregs) > 1 or circuit.num_clbits > circuit.num_qubits:
        raise Error("the SamplerQNN has spare classical bits; measure into one register")
    if circuit.layout is None:
        return [sources.get(bit) for bit in range(circuit.num_clbits or circuit.num_qubits)]
    return [sources.get(bit) for bit in circuit.layout.final_index_layout()]
