"""Noisy models against default.mixed and Aer."""

import itertools
import pickle

import numpy as np
import pennylane as qml
import pytest
import qntk
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import CRXGate
from qiskit.quantum_info import SparsePauliOp
from qiskit_aer import noise as aer
from qiskit_aer.primitives import EstimatorV2, SamplerV2
from qiskit_machine_learning.neural_networks import EstimatorQNN

# It has moved in PennyLane 0.43.
insert = getattr(qml.noise, "insert", None) or qml.transforms.insert

ROWS = np.array([[0.3, 1.1], [0.9, -0.4]])
THETA = np.array([0.4, 2.0, -1.1])
MIXED = qml.device("default.mixed", wires=2)
OBSERVABLE = SparsePauliOp(["IZ", "XY", "ZX"], [1.0, 0.6, -0.8])


def layers(x, w, between=lambda: None):
    qml.AngleEmbedding(x, wires=[0, 1], rotation="Y")
    qml.RX(w[0], 0)
    between()
    qml.CNOT([0, 1])
    qml.RY(w[1], 1)
    qml.IsingXX(w[2], [0, 1])
    return qml.expval(qml.Z(0) + 0.6 * qml.Y(0) @ qml.X(1) - 0.8 * qml.Z(1))


def plain(x, w):
    return layers(x, w)


def with_channels(x, w):
    def channels():
        qml.DepolarizingChannel(0.1, 0)
        qml.AmplitudeDamping(0.2, 0)
        qml.PauliError("XZ", 0.1, [1, 0])
        qml.ThermalRelaxationError(0.1, 50, 70, 9, 0)
        qml.ResetError(0.1, 0.2, 1)
        qml.QubitChannel([0.8**0.5 * np.eye(2), 0.2**0.5 * qml.RY(1.0, 0).matrix()], 0)

    return layers(x, w, channels)


def kernel_of(function):
    """The exact average over uniform parameters, each of which stands in one rotation."""
    total = 0
    for point in itertools.product(2 * np.pi * np.arange(3) / 3, repeat=3):
        for shift in np.pi / 2 * np.eye(3):
            slopes = (function(point + shift) - function(point - shift)) / 2
            total += np.outer(slopes, slopes) / 27
    return total


AFTER_RY = qml.NoiseModel({qml.noise.op_eq("RY"): qml.noise.partial_wires(qml.PhaseDamping, 0.3)})


@pytest.mark.parametrize(
    "qnode",
    [
        qml.QNode(with_channels, MIXED),
        qml.QNode(plain, insert(MIXED, qml.AmplitudeDamping, 0.1)),
        qml.QNode(plain, qml.add_noise(MIXED, AFTER_RY)),
        insert(qml.QNode(plain, MIXED), qml.BitFlip, 0.1),
        qml.add_noise(qml.QNode(plain, MIXED), AFTER_RY),
    ],
)
def test_a_noisy_qnode_has_the_value_of_default_mixed(qnode):
    model = qntk.Model(qnode, X=ROWS, weight_shape=3)
    assert model.value(ROWS[0], THETA) == pytest.approx(qnode(ROWS[0], THETA), abs=1e-9)
    assert abs(model.value(ROWS[0], THETA) - qml.QNode(plain, MIXED)(ROWS[0], THETA)) > 1e-3


def test_the_kernel_of_a_noisy_qnode_is_that_of_default_mixed():
    qnode = qml.QNode(with_channels, MIXED)
    expected = kernel_of(lambda w: np.array([qnode(x, w) for x in ROWS]))
    model = pickle.loads(pickle.dumps(qntk.Model(qnode, X=ROWS, weight_shape=3)))
    assert qntk.kernel(model, None, ROWS).ntk == pytest.approx(expected, abs=1e-9)


def test_the_readout_of_a_device_flips_each_measured_bit():
    def parity(x, w):
        layers_without_result = qml.tape.make_qscript(plain)(x, w).operations
        for operation in layers_without_result:
            qml.apply(operation)
        return qml.expval(qml.Y(0) @ qml.X(1))

    device = qml.device("default.mixed", wires=2, readout_prob=0.1)
    model = qntk.Model(qml.QNode(parity, device), X=ROWS, weight_shape=3)
    expected = 0.8**2 * qml.QNode(parity, MIXED)(ROWS[0], THETA)
    assert model.value(ROWS[0], THETA) == pytest.approx(expected, abs=1e-9)


def circuit():
    x, w, built = ParameterVector("x", 2), ParameterVector("w", 3), QuantumCircuit(2)
    built.ry(x[0], 0)
    built.ry(x[1], 1)
    built.rx(w[0], 0)
    built.cx(0, 1)
    built.ry(w[1], 1)
    built.cx(1, 0)
    built.rx(w[2], 0)
    return built


def device_like():
    model = aer.NoiseModel()
    relax = aer.thermal_relaxation_error(50, 70, 5).expand(aer.thermal_relaxation_error(40, 30, 5))
    model.add_all_qubit_quantum_error(aer.depolarizing_error(0.1, 2).compose(relax), "cx")
    local = aer.pauli_error([("XZ", 0.2), ("IY", 0.1), ("II", 0.7)])
    model.add_quantum_error(local, "cx", [1, 0], warnings=False)
    model.add_all_qubit_quantum_error(aer.amplitude_damping_error(0.1, 0.2), "ry")
    model.add_quantum_error(aer.reset_error(0.1), "rx", [0])
    return model


def on_aer(model):
    options = {"noise_model": model, "method": "density_matrix"}
    return EstimatorV2(options={"backend_options": options})


def test_the_kernel_under_a_noise_model_is_that_of_aer():
    built, noise = circuit(), device_like()
    estimator = on_aer(noise)

    def values(w):
        points = [[*w, *x] for x in ROWS]
        return estimator.run([(built, OBSERVABLE, points)]).result()[0].data.evs

    report = qntk.kernel(built, OBSERVABLE, ROWS, noise=noise)
    assert report.ntk == pytest.approx(kernel_of(values), abs=1e-9)

    w, x = list(built.parameters[:3]), list(built.parameters[3:])
    network = EstimatorQNN(
        circuit=built, observables=OBSERVABLE, input_params=x, weight_params=w, estimator=estimator
    )
    assert qntk.kernel(network, None, ROWS).ntk == pytest.approx(report.ntk, abs=1e-12)


def test_an_error_within_a_circuit_and_errors_of_readout_are_those_of_aer():
    built, noise = circuit(), aer.NoiseModel(basis_gates=["rx", "ry", "cx"])
    built.append(aer.amplitude_damping_error(0.3), [1])
    noise.add_readout_error([[0.9, 0.1], [0.3, 0.7]], [1])
    noise.add_all_qubit_quantum_error(aer.amplitude_damping_error(0.25), "measure")
    ours = qntk.Model(built, "Z0 Z1", noise=noise).value(ROWS[0], THETA)

    shots, sampler = 100_000, SamplerV2(seed=1, options={"backend_options": {"noise_model": noise}})
    bound = built.assign_parameters([*THETA, *ROWS[0]]).measure_all(inplace=False)
    bits = sampler.run([bound], shots=shots).result()[0].data.meas
    assert ours == pytest.approx(bits.expectation_values("ZZ"), abs=4 / shots**0.5)


def test_noise_as_text_reaches_any_circuit_and_survives_a_pickle():
    noise = aer.NoiseModel(basis_gates=["rx", "ry"])
    each = aer.depolarizing_error(0.1, 1).compose(aer.amplitude_damping_error(0.2))
    noise.add_all_qubit_quantum_error(each.tensor(each), "cx")
    expected = qntk.kernel(circuit(), OBSERVABLE, ROWS, noise=noise).ntk
    model = qntk.Model(circuit(), OBSERVABLE, noise=["depolarizing:0.1", "damping:0.2"])
    again = pickle.loads(pickle.dumps(model))
    assert qntk.kernel(again, None, ROWS).ntk == pytest.approx(expected, abs=1e-12)


def test_other_noise_is_refused_by_name():
    coupled, correlated = aer.NoiseModel(), aer.NoiseModel(basis_gates=["rx", "ry", "cx"])
    coupled.add_all_qubit_quantum_error(aer.coherent_unitary_error(CRXGate(0.1).to_matrix()), "cx")
    correlated.add_readout_error(np.eye(4)[::-1], [0, 1])
    for noise, words in (coupled, "error on `cx` couples 2 qubits"), (correlated, "ReadoutError"):
        with pytest.raises(qntk.Error, match=words):
            qntk.Model(circuit(), OBSERVABLE, noise=noise)
    with pytest.raises(qntk.Error, match="needs a Qiskit circuit"):
        qntk.Model("input float t; qubit q; rx(t) q;", "Z0", noise=coupled)

    def swapping(x, w):
        swap = qml.SWAP([0, 1]).matrix()
        return layers(x, w, lambda: qml.QubitChannel([0.6 * np.eye(4), 0.8 * swap], [0, 1]))

    with pytest.raises(qntk.Error, match="QubitChannel couples 2 qubits"):
        qntk.Model(qml.QNode(swapping, MIXED), X=ROWS, weight_shape=3)


def test_gates_that_a_noise_model_lacks_are_told():
    noise = aer.NoiseModel()
    noise.add_all_qubit_quantum_error(aer.depolarizing_error(0.1, 2), "ecr")
    with pytest.warns(qntk.QntkWarning, match="knows no rx, ry"):
        qntk.Model(circuit(), OBSERVABLE, noise=noise)


def test_families_of_weights_have_their_own_starts():
    @qml.qnode(qml.device("default.qubit"))
    def qnode(a, b):
        qml.RX(a[0, 0], 0)
        qml.RX(b, 1)
        return qml.expval(qml.Z(0) + 2 * qml.Z(1))

    model = qntk.Model(qnode, weight_shape={"a": (1, 1), "b": ()})
    for init in ["a=normal:0.5", "uniform:0:pi/2"], {"a": "normal:0.5", "b": "uniform:0:pi/2"}:
        mean = qntk.kernel(model, None, init=init).mean
        assert mean == pytest.approx([np.exp(-0.125) + 4 / np.pi])
    with pytest.raises(qntk.Error, match="family `c`; choose from a, b"):
        qntk.kernel(model, None, init="c=uniform")
