"""Several outputs, a bias, a readout and class probabilities."""

import json
import pickle
from pathlib import Path

import numpy as np
import pennylane as qml
import pytest
import qntk
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.quantum_info import SparsePauliOp
from qiskit_machine_learning.neural_networks import EstimatorQNN, SamplerQNN

pytestmark = pytest.mark.filterwarnings("ignore::qntk.QntkWarning")

CASE = Path(__file__).parents[3] / "cases/networks/outputs"
X = np.random.default_rng(0).uniform(0, 2, (9, 3))
CLASSES = np.array(["b", "c", "a"] * 3)
THETA = np.linspace(0.3, 2.0, 6)


def gates(x, weights):
    qml.AngleEmbedding(x, range(3), rotation="Y")
    qml.BasicEntanglerLayers(weights, range(3))


def qnode(measure, wires=3):
    @qml.qnode(qml.device("default.qubit", wires=wires))
    def circuit(x, weights, head=None):
        gates(x, weights)
        return measure(head)

    return circuit


each_z = qnode(lambda _: [qml.expval(qml.Z(wire)) for wire in range(3)])
first_z = qnode(lambda _: qml.expval(qml.Z(0)))


def read(function, **shapes):
    return qntk.Model(function, X=X, weight_shape={"weights": (2, 3), **shapes})


def test_a_list_of_files_gives_the_stored_blocks():
    observables = [CASE / f"observable{number}.txt" for number in ("", 1, 2)]
    inputs = np.loadtxt(CASE / "inputs.csv", delimiter=",", skiprows=1)
    report = qntk.kernel(CASE / "circuit.qasm", observables, inputs)
    expected = json.loads((CASE / "expected.json").read_text("utf-8"))
    assert report.outputs == 3
    np.testing.assert_allclose(report.ntk, expected["ntk"], atol=1e-12)
    biased = qntk.kernel(CASE / "circuit.qasm", observables, inputs, bias=True)
    np.testing.assert_allclose(biased.ntk - report.ntk, np.tile(np.eye(3), (3, 3)), atol=1e-12)


@pytest.mark.parametrize(
    "measure",
    [
        lambda _: [qml.expval(qml.Z(wire)) for wire in range(3)],
        lambda _: qml.probs([2, 0]),
        lambda _: qml.probs(),
        lambda _: (qml.expval(qml.X(0) @ qml.Z(1)), qml.probs(1)),
    ],
)
def test_a_qnode_keeps_the_order_of_its_outputs(measure):
    circuit = qnode(measure, wires=[1, 0, 2])
    model = pickle.loads(pickle.dumps(read(circuit)))
    expected = np.hstack(circuit(X[0], THETA.reshape(2, 3)))
    np.testing.assert_allclose(model.value(X[0], THETA), expected, atol=1e-12)
    assert model.gradient(X[0], THETA).shape == (len(expected), 6)


def test_probabilities_of_a_wide_qnode_are_checked_on_light_cones(recwarn):
    @qml.qnode(qml.device("default.qubit"))
    def circuit(weights):
        for wire in range(30):
            qml.RY(weights[wire], wire)
        return qml.probs([29, 3])

    assert qntk.kernel(circuit, weight_shape=30).outputs == 4
    assert not recwarn


Z = [qml.Z(wire) for wire in range(3)]


@pytest.mark.parametrize(
    ("function", "head", "observable", "layer"),
    [
        (qnode(lambda c: qml.expval(qml.Hamiltonian(c, Z))), 3, "each-z", ["readout"]),
        (qnode(lambda c: qml.expval(qml.dot(c, Z))), 3, "each-z", ["readout"]),
        (qnode(lambda c: qml.expval(c[0] * Z[0] + Z[1] * c[1])), 2, ["Z0", "Z1"], ["readout"]),
        (qnode(lambda b: qml.expval(Z[0] + b * qml.I(0))), (), "Z0", ["bias"]),
        (lambda x, weights, head: first_z(x, weights) + head, (), "Z0", ["bias"]),
        (lambda x, weights, head: (1 - first_z(x, weights)) / 2 + head, (), "one0", ["bias"]),
        (lambda x, weights, head: np.array(each_z(x, weights)) + head, 3, "each-z", ["bias"]),
        (
            lambda x, weights, head: head[:, :3] @ np.array(each_z(x, weights)) + head[:, 3],
            (2, 4),
            "each-z",
            ["readout", "bias"],
        ),
    ],
)
def test_trainable_coefficients_and_biases_are_read_as_such(function, head, observable, layer):
    model = read(function, head=head)
    assert len(model.parameter_names) == 6
    same = qntk.Model(read(first_z).qasm, observable, **dict.fromkeys(layer, True))
    found, expected = (qntk.kernel(each, None, X[:3]) for each in (model, same))
    np.testing.assert_allclose(found.ntk, expected.ntk, atol=1e-12)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x, weights, head: np.tanh(first_z(x, weights)) + head[0], "tanh"),
        (lambda x, weights, head: np.array(each_z(x, weights)) + head[0], "several outputs"),
        (lambda x, weights, head: np.array(each_z(x, weights)) * head, "same observables"),
        (lambda x, weights, head: first_z(x, weights) + weights[0, 0], "in a gate too"),
        (lambda x, weights, head: first_z(x, weights) + x[0], r"x\[0\]"),
        (lambda x, weights, head: first_z(x, weights) + first_z(x, weights), "2 times"),
        (qnode(lambda c: qml.expval(Z[0] + c[0] * Z[1])), "some have none"),
        (qnode(lambda _: qml.var(Z[0])), "must return"),
    ],
)
def test_other_ways_to_the_outputs_are_refused(function, cause):
    with pytest.raises(qntk.Error, match=cause):
        read(function, head=3)


def test_qiskit_operators_and_networks_have_an_output_each():
    x, weights, circuit = ParameterVector("x", 3), ParameterVector("w", 6), QuantumCircuit(3)
    for qubit in range(3):
        circuit.ry(x[qubit], qubit)
        circuit.rx(weights[qubit], qubit)
        circuit.cx(qubit, (qubit + 1) % 3)
        circuit.ry(weights[3 + qubit], qubit)
    operators = [SparsePauliOp("IIZ"), SparsePauliOp(["XZI", "IIZ"], [0.5, 2])]
    parts = {"circuit": circuit, "input_params": x, "weight_params": weights}
    estimator = EstimatorQNN(**parts, observables=operators, default_precision=0)
    for model in qntk.Model(circuit, operators), qntk.Model(estimator):
        expected = estimator.forward(X[0], THETA)[0]
        np.testing.assert_allclose(model.value(X[0], THETA), expected, atol=1e-12)
    sampler = SamplerQNN(**parts, interpret=lambda outcome: outcome % 3, output_shape=3)
    found = qntk.Model(sampler).value(X[0], THETA)
    np.testing.assert_allclose(found, sampler.forward(X[0], THETA)[0], atol=1e-9)
    with pytest.raises(qntk.Error, match="2 qubits and the circuit 3"):
        qntk.Model(circuit, [operators[0], SparsePauliOp("ZZ")])


def test_every_job_and_the_estimator_take_such_a_model(tmp_path):
    keywords = {"weight_shape": (2, 3), "bias": True, "ridge": 0.1}
    rows = (each_z, None, X, CLASSES)
    report = qntk.predict(*rows, X[:4], classify=True, save=tmp_path / "fit", **keywords)
    assert list(report.classes) == ["a", "b", "c"]
    assert report.output_variance.shape == (4, 3)
    np.testing.assert_allclose(report.probabilities.sum(axis=1), 1)
    np.testing.assert_allclose(qntk.load(tmp_path / "fit").predict(X[:4]).mean, report.mean)

    classifier = pickle.loads(pickle.dumps(qntk.NtkClassifier(each_z, **keywords).fit(X, CLASSES)))
    np.testing.assert_allclose(classifier.predict_proba(X[:4]), report.probabilities)
    assert qntk.train(*rows, classify=True, steps=2, **keywords).theta.shape == (1, 6 + 3)
    assert qntk.audit(*rows, classify=True, hide=[0], **keywords).alignment.shape == (9,)
    assert qntk.inspect(each_z, None, X, weight_shape=(2, 3)).eigenvalues.shape == (27,)
    with pytest.raises(qntk.Error, match="3 outputs.* 2 classes.*readout"):
        qntk.predict(each_z, None, X, CLASSES == "a", X, classify=True, **keywords)


def test_probabilities_follow_the_order_of_the_estimators_classes():
    classifier = qntk.NtkClassifier().fit(X, np.array(["9", "10", "100"] * 3))
    winners = classifier.classes_[classifier.predict_proba(X).argmax(axis=1)]
    assert list(winners) == ["9", "10", "100"] * 3
