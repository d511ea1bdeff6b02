"""Networks from the tutorials of Qiskit Machine Learning, at the width of the data."""

import math

from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import real_amplitudes, z_feature_map, zz_feature_map
from qiskit.quantum_info import SparsePauliOp
from qiskit_machine_learning.algorithms import VQC
from qiskit_machine_learning.neural_networks import EstimatorQNN


def default_vqc(qubits: int) -> VQC:
    """A ZZ map on all pairs, twice, and then three ladders of real amplitudes."""
    return VQC(num_qubits=qubits)


def linear_zz_map(qubits: int) -> VQC:
    """The same with the ZZ map on neighbours only."""
    encoding = zz_feature_map(qubits, entanglement="linear")
    return VQC(feature_map=encoding, ansatz=real_amplitudes(qubits))


def z_map(qubits: int) -> EstimatorQNN:
    """A Z map and real amplitudes, with the default observable: Z on all qubits at once."""
    return _network(z_feature_map(qubits), real_amplitudes(qubits), None)


def qcnn(qubits: int, *, is_tied: bool = False) -> EstimatorQNN:
    """A ring of convolutions, and the lower half pooled into the upper, down to one qubit.

    If it is tied, the blocks of one layer share their three parameters.
    """
    ansatz, kept = QuantumCircuit(qubits), list(range(qubits))

    def blocks(count: int) -> list[ParameterVector]:
        first = ansatz.num_parameters // 3
        own = [ParameterVector(f"block{first + block}", 3) for block in range(count)]
        return own[:1] * count if is_tied else own

    while len(kept) > 1:
        ring = list(zip(kept, kept[1:] + kept[:1], strict=True))
        for (first, second), angles in zip(ring[0::2] + ring[1::2], blocks(len(ring)), strict=True):
            _pool(ansatz, first, second, angles)
            ansatz.cx(second, first)
            ansatz.rz(math.pi / 2, first)
        sources, kept = kept[: len(kept) // 2], kept[len(kept) // 2 :]
        for source, sink, angles in zip(sources, kept, blocks(len(kept)), strict=True):
            _pool(ansatz, source, sink, angles)
    observable = SparsePauliOp.from_sparse_list([("Z", kept, 1.0)], qubits)
    return _network(z_feature_map(qubits), ansatz, observable)


def _pool(circuit: QuantumCircuit, source: int, sink: int, angles: ParameterVector) -> None:
    """The block that pools, with which a convolution also begins."""
    a, b, c = angles
    circuit.rz(-math.pi / 2, sink)
    circuit.cx(sink, source)
    circuit.rz(a, source)
    circuit.ry(b, sink)
    circuit.cx(source, sink)
    circuit.ry(c, sink)


def _network(
    encoding: QuantumCircuit, ansatz: QuantumCircuit, observable: SparsePauliOp | None
) -> EstimatorQNN:
    return EstimatorQNN(
        circuit=encoding.compose(ansatz),
        observables=observable,
        input_params=encoding.parameters,
        weight_params=ansatz.parameters,
    )
