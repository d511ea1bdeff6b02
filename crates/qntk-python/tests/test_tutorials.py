"""The models of PennyLane's demos and Qiskit Machine Learning's tutorials, from their descriptions.

Each is trained for a few steps, and must give the same outputs at home with the weights it got.
"""

import itertools

import networkx
import numpy as np
import pennylane as qml
import pytest
import qntk
from numpy.testing import assert_allclose
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, ParameterVector
from qiskit.circuit.library import efficient_su2, real_amplitudes, z_feature_map
from qiskit.quantum_info import SparsePauliOp
from qiskit_machine_learning.circuit.library import qnn_circuit, raw_feature_vector
from qiskit_machine_learning.neural_networks import EstimatorQNN, SamplerQNN

pytestmark = pytest.mark.filterwarnings("ignore::qntk.QntkWarning")
RANDOM = np.random.default_rng(0)


def on(wires, **options):
    return qml.qnode(qml.device("default.qubit", wires=wires), **options)


def trained(model, rows, outputs):
    assert not [each for each in model._warnings if each["kind"] != "argument-order"]
    labels = np.sin(np.arange(len(rows) * outputs)).reshape(-1, outputs) / 3 + 0.4
    return qntk.train(model, None, rows, labels, rows, steps=2, optimizer="adam")


def round_trip(function, rows, shapes, data, **others):
    model = qntk.Model(function, X=rows, weight_shape=shapes)
    report = trained(
        model, rows, np.size(model.value(rows[0], np.ones(len(model.parameter_names))))
    )
    at_home = [np.ravel(function(**{data: row}, **report.weights, **others)) for row in rows]
    assert_allclose(at_home, report.mean, atol=1e-9)


def test_the_convolutional_network_that_learns_from_few_digits(root):
    def convolve(weights, wires, is_first):
        for start in 0, 1:
            for left, right in zip(wires[start::2], wires[start + 1 :: 2], strict=False):
                if is_first and start == 0:
                    qml.U3(*weights[:3], wires=[left])
                    qml.U3(*weights[3:6], wires=[right])
                for gate, angle in zip(
                    (qml.IsingXX, qml.IsingYY, qml.IsingZZ), weights[6:9], strict=True
                ):
                    gate(angle, wires=[left, right])
                qml.U3(*weights[9:12], wires=[left])
                qml.U3(*weights[12:15], wires=[right])

    @on(6)
    def network(weights, last_layer_weights, features):
        wires = list(range(6))
        qml.AmplitudeEmbedding(features=features, wires=wires, pad_with=0.5)
        qml.Barrier(wires=wires, only_visual=True)
        for layer in range(weights.shape[1]):
            convolve(weights[:, layer], wires, layer == 0)
            for kept, measured in zip(wires[::2], wires[1::2], strict=False):
                qml.cond(qml.measure(measured), qml.U3)(*weights[15:, layer], wires=kept)
            wires = wires[::2]
            qml.Barrier(wires=wires, only_visual=True)
        assert last_layer_weights.size == 4 ** len(wires) - 1
        qml.ArbitraryUnitary(last_layer_weights, wires)
        return qml.probs(wires=0)

    digits = np.loadtxt(root / "data/digits/train.csv", delimiter=",", skiprows=1)
    digits = digits[digits[:, -1] < 2]
    images, labels = digits[:, :-1] / np.linalg.norm(digits[:, :-1], axis=1)[:, None], digits[:, -1]
    split = images[:20], labels[:20], images[20:60], labels[20:60]
    model = qntk.Model(
        network, X=images, weight_shape={"weights": (18, 2), "last_layer_weights": 15}
    )

    assert qntk.predict(model, None, *split, classify=True, check=0).accuracy > 0.9
    options = {"optimizer": "adam", "loss": "linear", "steps": 60, "init": "uniform:0:1"}
    report = qntk.train(model, None, *split, classify=True, **options)
    assert report.accuracy > 0.9
    at_home = [network(features=image, **report.weights) for image in split[2][:5]]
    assert_allclose(at_home, report.mean[:5], atol=1e-9)


def test_the_variational_classifier_of_parities():
    @on(4)
    def circuit(weights, x):
        qml.BasisState(x, wires=[0, 1, 2, 3])
        for layer in weights:
            for wire in range(4):
                qml.Rot(*layer[wire], wires=wire)
            for wires in [0, 1], [1, 2], [2, 3], [3, 0]:
                qml.CNOT(wires)
        return qml.expval(qml.PauliZ(0))

    def classifier(weights, bias, x):
        return circuit(weights, x) + bias

    bits = np.array([*itertools.product((0, 1), repeat=4)])[::3]
    model = qntk.Model(classifier, X=bits, weight_shape={"weights": (2, 4, 3), "bias": ()})
    report = trained(model, bits, 1)
    assert_allclose([classifier(x=x, **report.weights) for x in bits], report.mean[:, 0])


def test_the_data_reuploading_classifier():
    @on(1)
    def circuit(params, x, y=((1, 0), (0, 0))):
        for angles in params:
            qml.Rot(*x, wires=0)
            qml.Rot(*angles, wires=0)
        return qml.expval(qml.Hermitian(np.array(y), wires=[0]))

    round_trip(circuit, np.c_[RANDOM.uniform(-1, 1, (5, 2)), np.zeros(5)], (3, 3), "x")


def test_the_model_that_is_a_fourier_series():
    @on(1)
    def serial(weights, x):
        for theta in weights[:-1]:
            qml.Rot(theta[0], theta[1], theta[2], wires=0)
            qml.RX(2 * x, wires=0)
        qml.Rot(*weights[-1], wires=0)
        return qml.expval(qml.PauliZ(wires=0))

    round_trip(serial, np.linspace(-6, 6, 5)[:, None], (3, 3), "x")


def test_the_dressed_circuit_of_transfer_learning():
    @on(4)
    def circuit(q_input_features, q_weights_flat):
        weights = q_weights_flat.reshape(3, 4)
        for wire, feature in enumerate(q_input_features):
            qml.Hadamard(wires=wire)
            qml.RY(feature, wires=wire)
        for layer in weights:
            for wire in 0, 2, 1:
                qml.CNOT(wires=[wire, wire + 1])
            for wire, angle in enumerate(layer):
                qml.RY(angle, wires=wire)
        return tuple(qml.expval(qml.PauliZ(wire)) for wire in range(4))

    round_trip(circuit, RANDOM.uniform(-1, 1, (5, 4)), 12, "q_input_features")


def test_the_multiclass_margin_classifier():
    @on(2)
    def circuit(weights, feat=None):
        qml.AmplitudeEmbedding(feat, range(2), pad_with=0.0, normalize=True)
        for layer in weights:
            for wire in range(2):
                qml.Rot(layer[wire, 0], layer[wire, 1], layer[wire, 2], wires=wire)
            qml.CNOT(wires=[0, 1])
            qml.CNOT(wires=[1, 0])
        return qml.expval(qml.PauliZ(0))

    round_trip(circuit, RANDOM.uniform(0, 1, (5, 4)), (6, 2, 3), "feat")


def test_the_patch_generator():
    @on(5, diff_method="parameter-shift")
    def circuit(noise, weights):
        weights = weights.reshape(2, 5)
        for wire in range(5):
            qml.RY(noise[wire], wires=wire)
        for layer in range(2):
            for wire in range(5):
                qml.RY(weights[layer][wire], wires=wire)
            for wire in range(4):
                qml.CZ(wires=[wire, wire + 1])
        return qml.probs(wires=list(range(5)))

    round_trip(circuit, RANDOM.uniform(0, np.pi / 2, (3, 5)), 10, "noise")


def test_the_tree_tensor_network_on_bars_and_stripes():
    def block(weights, wires):
        qml.RY(weights[0], wires=wires[0])
        qml.RY(weights[1], wires=wires[1])
        qml.CNOT(wires=wires)

    @on(4)
    def circuit(image, template_weights):
        qml.BasisState(image, wires=range(4))
        qml.TTN(range(4), 2, block, n_params_block=2, template_weights=template_weights)
        return qml.expval(qml.PauliZ(wires=3))

    images = np.array([[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0], [0, 1, 0, 1]])
    round_trip(circuit, images, (3, 2), "image")


def test_the_equivariant_player_of_noughts_and_crosses():
    corners, edges, centre = [0, 2, 6, 8], [1, 3, 5, 7], 4

    @on(9)
    def circuit(x, p):
        for row, column in np.ndindex(3, 3):
            qml.RX(x[row, column] * 2 * np.pi / 3, wires=3 * row + column)
        for places, (first, second) in zip(
            (corners, edges, [centre]), p[:6].reshape(3, 2), strict=True
        ):
            for wire in places:
                qml.RX(first, wires=wire)
                qml.RY(second, wires=wire)
        for corner, edge in zip(corners, edges, strict=True):
            qml.CRY(p[6], wires=[corner, edge])
            qml.CRY(p[7], wires=[edge, centre])
            qml.CRY(p[8], wires=[centre, corner])
        means = [sum(qml.PauliZ(wire) for wire in places) * (1 / 4) for places in (corners, edges)]
        return [qml.expval(means[0]), qml.expval(qml.PauliZ(centre)), qml.expval(means[1])]

    round_trip(circuit, RANDOM.integers(-1, 2, (3, 3, 3)), 9, "x")


def lowest(function, shapes):
    report = qntk.minimize(function, weight_shape=shapes, starts=2)
    assert function(**report.weights) == pytest.approx(report.energy)
    return report.energy


def test_qaoa_for_a_vertex_cover():
    cost, mixer = qml.qaoa.min_vertex_cover(networkx.Graph([(0, 1), (1, 2), (2, 0), (2, 3)]), False)

    def layer(gamma, alpha):
        qml.qaoa.cost_layer(gamma, cost)
        qml.qaoa.mixer_layer(alpha, mixer)

    @on(4)
    def energy(params):
        for wire in range(4):
            qml.Hadamard(wires=wire)
        qml.layer(layer, 2, params[0], params[1])
        return qml.expval(cost)

    assert lowest(energy, (2, 2)) < -1


def test_vqe_by_a_double_excitation():
    hamiltonian = 0.2 * qml.Z(0) - 0.2 * qml.Z(2) + 0.3 * qml.Y(0) @ qml.X(1) @ qml.X(2) @ qml.Y(3)

    @on(4)
    def energy(param):
        qml.BasisState(qml.qchem.hf_state(2, 4), wires=range(4))
        qml.DoubleExcitation(param, wires=[0, 1, 2, 3])
        return qml.expval(hamiltonian)

    assert lowest(energy, ()) == pytest.approx(-0.5)


def network_round_trip(network, rows):
    is_binary = isinstance(network, SamplerQNN) and network.output_shape == (2,)
    report = trained(qntk.Model(network), rows, 1 if is_binary else network.output_shape[0])
    # Unless its register is called `meas`, a SamplerQNN pools the shots of all rows of one call.
    weights = [report.weights[each] for each in network.weight_params]
    at_home = np.array([network.forward(row, weights)[0] for row in rows])
    assert_allclose(at_home[:, 1:] if is_binary else at_home, report.mean, atol=1e-6)


def exact(circuit, inputs, weights, **options):
    symbols = {"input_params": inputs, "weight_params": weights}
    return EstimatorQNN(circuit=circuit, default_precision=0.0, **symbols, **options)


def test_qiskits_convolutional_network():
    def unit(params, is_pooling):
        pair = QuantumCircuit(2)
        pair.rz(-np.pi / 2, 1), pair.cx(1, 0), pair.rz(params[0], 0), pair.ry(params[1], 1)
        pair.cx(0, 1), pair.ry(params[2], 1)
        if not is_pooling:
            pair.cx(1, 0), pair.rz(np.pi / 2, 0)
        return pair

    def layer(pairs, qubits, prefix):
        circuit, params = QuantumCircuit(qubits), ParameterVector(prefix, 3 * len(pairs))
        for place, pair in enumerate(pairs):
            circuit.compose(unit(params[3 * place :], prefix[0] == "p"), pair, inplace=True)
            circuit.barrier()
        return circuit.to_instruction()

    ansatz, encoding = QuantumCircuit(4), z_feature_map(4)
    ansatz.append(layer([(0, 1), (2, 3), (1, 2), (3, 0)], 4, "c1"), range(4))
    ansatz.append(layer([(0, 2), (1, 3)], 4, "p1"), range(4))
    ansatz.append(layer([(0, 1)], 2, "c2"), [2, 3])
    ansatz.append(layer([(0, 1)], 2, "p2"), [2, 3])
    network = exact(
        encoding.compose(ansatz),
        encoding.parameters,
        ansatz.parameters,
        observables=SparsePauliOp("ZIII"),
    )
    network_round_trip(network, RANDOM.uniform(0, np.pi / 2, (4, 4)))


def test_qiskits_autoencoder():
    features, ansatz, circuit = (
        raw_feature_vector(8),
        real_amplitudes(3, reps=2),
        QuantumCircuit(5, 1),
    )
    circuit.compose(features, range(3), inplace=True)
    circuit.compose(ansatz, range(3), inplace=True)
    circuit.barrier(), circuit.h(4), circuit.cswap(4, 2, 3), circuit.h(4), circuit.measure(4, 0)
    symbols = {"input_params": features.parameters, "weight_params": ansatz.parameters}
    network = SamplerQNN(circuit=circuit, interpret=lambda x: x, output_shape=2, **symbols)
    network_round_trip(network, RANDOM.uniform(0, 1, (3, 8)))


def test_qiskits_regression_on_one_qubit():
    x, y, circuit = Parameter("x"), Parameter("y"), QuantumCircuit(1)
    circuit.ry(x, 0), circuit.ry(y, 0)
    network_round_trip(exact(circuit, [x], [y]), np.linspace(-np.pi, np.pi, 5)[:, None])


def test_qiskits_classifier_of_three_classes():
    circuit, inputs, weights = qnn_circuit(2)
    symbols = {"input_params": inputs, "weight_params": weights}
    network = SamplerQNN(circuit=circuit, interpret=lambda x: x % 3, output_shape=3, **symbols)
    network_round_trip(network, RANDOM.uniform(0, 1, (4, 2)))


def test_qiskits_generator_of_a_distribution():
    circuit = QuantumCircuit(4)
    circuit.h(circuit.qubits)
    circuit.compose(efficient_su2(4, reps=2), inplace=True)
    network = SamplerQNN(circuit=circuit, input_params=[], weight_params=circuit.parameters)
    target = np.exp(-(np.linspace(-2, 2, 16) ** 2))[None]
    report = qntk.train(network, None, None, target / target.sum(), optimizer="lbfgs", steps=60)
    assert_allclose(
        network.forward(None, [*report.weights.values()]), target / target.sum(), atol=5e-3
    )
