"""Writes exports.json: circuits as Qiskit and PennyLane export them, with their own values.

Run it in this folder, with both libraries installed.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pennylane as qml
import qiskit
from qiskit import QuantumCircuit, qasm2, qasm3, transpile
from qiskit.circuit import Gate, ParameterVector
from qiskit.circuit import library as lib
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import SparsePauliOp, Statevector, random_unitary

Export = dict[str, Any]
rng = np.random.default_rng(0)


def random_observable(qubits: int) -> SparsePauliOp:
    labels = ["".join(rng.choice(list("IXYZ"), qubits)) for _ in range(8)]
    return SparsePauliOp(labels, rng.normal(size=8).round(3))


def scrambled(qubits: int) -> QuantumCircuit:
    """A state on which no gate acts trivially."""
    circuit = QuantumCircuit(qubits)
    for qubit in range(qubits):
        circuit.u(*rng.uniform(0, 6, 3).round(2), qubit)
    return circuit


def standard_gates() -> QuantumCircuit:
    circuit, theta = scrambled(4), iter(ParameterVector("θ", 100))
    for gate in lib.get_standard_gate_name_mapping().values():
        if isinstance(gate, Gate) and gate.num_qubits > 0:
            instance = gate.base_class(*[next(theta) for _ in gate.params])
            circuit.append(instance, rng.permutation(4)[: gate.num_qubits].tolist())
    return circuit


def composite_gates() -> QuantumCircuit:
    circuit = scrambled(5)
    circuit.append(lib.QFTGate(4), [3, 0, 2, 1])
    circuit.mcx([0, 1, 2, 3], 4, ctrl_state="0110")
    circuit.append(lib.UGate(0.4, 0.5, 0.6).control(2, annotated=False), [4, 2, 0])
    circuit.append(lib.SXdgGate().control(annotated=False), [1, 3])
    circuit.unitary(random_unitary(4, seed=1), [1, 4])
    circuit.append(lib.PauliEvolutionGate(SparsePauliOp("XYZ"), 0.3), [0, 2, 3])
    return circuit


def functions_of_data() -> QuantumCircuit:
    circuit, x, theta = scrambled(2), ParameterVector("x", 12), ParameterVector("θ", 1)
    circuit.rx(x[0].sin() * x[11].cos() - x[2].tan() + (x[3] - 1).abs() * (x[4] - 1).sign(), 0)
    circuit.ry(x[5].arcsin() - x[6].arccos() / x[7].arctan() + x[8].exp() * x[9].log(), 1)
    circuit.rzx(theta[0] * x[10] / 3 - x[1] ** 2 + 2 ** -x[1], 0, 1)
    return circuit


def qiskit_circuits() -> Iterator[tuple[str, QuantumCircuit]]:
    yield "standard gates", standard_gates()
    yield "composite gates", composite_gates()
    yield "functions of data", functions_of_data()
    network = lib.zz_feature_map(3, reps=1).compose(lib.efficient_su2(3, reps=1))
    yield "zz_feature_map and efficient_su2", network
    yield "pauli_feature_map", lib.pauli_feature_map(3, reps=1, paulis=["Y", "XZ", "ZZY"])
    yield (
        "excitation_preserving",
        scrambled(3).compose(lib.excitation_preserving(3, "fsim", reps=1)),
    )
    yield "qaoa_ansatz", lib.qaoa_ansatz(SparsePauliOp(["ZZI", "IZZ"], [1, 0.5]), reps=2)
    for entangler in ["ecr", "cz"]:
        device = GenericBackendV2(5, ["id", "rz", "sx", "x", entangler], seed=1)
        yield (
            f"transpiled to {entangler}",
            transpile(network, device, initial_layout=[3, 0, 2], seed_transpiler=1),
        )


def qiskit_exports() -> Iterator[Export]:
    for name, circuit in qiskit_circuits():
        values = {symbol: round(rng.uniform(0.1, 0.9), 3) for symbol in circuit.parameters}
        bound = circuit.assign_parameters(values)
        observable = random_observable(circuit.num_qubits)
        if circuit.layout is not None:
            observable = random_observable(3).apply_layout(circuit.layout)
        value = Statevector(bound).expectation_value(observable).real
        source = f"Qiskit {qiskit.__version__}, {name}"
        is_data = {symbol: symbol.name.startswith("x") for symbol in values}
        yield {
            "source": f"{source}, OpenQASM 3",
            "circuit": qasm3.dumps(circuit),
            "observables": [repr(observable), repr(observable.to_sparse_list())],
            "theta": [values[symbol] for symbol in values if not is_data[symbol]],
            "x": [values[symbol] for symbol in values if is_data[symbol]],
            "value": value,
        }
        yield {
            "source": f"{source}, OpenQASM 2",
            "circuit": qasm2.dumps(bound),
            "observables": [repr(observable.to_list())],
            "theta": [],
            "x": [],
            "value": value,
        }


def pennylane_export() -> Export:
    wires, weights = range(3), rng.uniform(0, 6, (1, 3, 3)).round(2)
    observable = 0.5 * (qml.Z(0) - 2 * qml.X(1)) @ qml.Y(2) + qml.X(0) + 0.25 * qml.I(1)

    @qml.qnode(qml.device("default.qubit", wires=3))
    def network() -> Any:
        qml.IQPEmbedding([0.3, 0.9, 1.4], wires)
        qml.StronglyEntanglingLayers(weights, wires)
        qml.GlobalPhase(0.3)
        qml.SingleExcitation(0.7, [2, 0])
        qml.CRot(0.1, 0.2, 0.3, [1, 2])
        qml.CRX(1.1, [0, 1])
        qml.U2(0.4, 0.8, 0)
        qml.CSWAP([2, 0, 1])
        qml.Toffoli([1, 2, 0])
        qml.adjoint(qml.T(1))
        return qml.expval(observable)

    return {
        "source": f"PennyLane {qml.__version__}",
        "circuit": qml.to_openqasm(network, wires=list(wires), rotations=False)(),
        "observables": [str(observable), repr(observable.simplify()), str(observable.pauli_rep)],
        "theta": [],
        "x": [],
        "value": float(network()),
    }


if __name__ == "__main__":
    exports = [*qiskit_exports(), pennylane_export()]
    lines = ",\n".join(json.dumps(export, ensure_ascii=False) for export in exports)
    Path("exports.json").write_text(f"[\n{lines}\n]\n", encoding="utf-8")
