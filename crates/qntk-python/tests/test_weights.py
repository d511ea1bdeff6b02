"""Trained weights go back into the user's own model, and from there into qntk."""

import pickle

import numpy as np
import pennylane as qml
import pytest
import qntk
from numpy.testing import assert_allclose
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import efficient_su2, z_feature_map
from qiskit.quantum_info import SparsePauliOp, Statevector

pytestmark = pytest.mark.filterwarnings("ignore::qntk.QntkWarning")
X = np.random.default_rng(0).uniform(0, 2, (9, 2))
Y, CLASSES = np.sin(X[:, 0] - X[:, 1]) / 2, np.array(["c", "a", "b"] * 3)


def body(x, params):
    qml.AngleEmbedding(x, [0, 1], rotation="Y")
    qml.StronglyEntanglingLayers(params, [0, 1])


@qml.qnode(qml.device("default.qubit"))
def single(params, x):
    body(x, params)
    return qml.expval(qml.Z(0))


@qml.qnode(qml.device("default.qubit"))
def both(x, params):
    body(x, params)
    return [qml.expval(qml.Z(0)), qml.expval(qml.X(1))]


def scored(b, W, x, params):
    """Its readout and bias come before the circuit's weights, and the readout is transposed."""
    return np.array(both(x, params)) @ W + b


def train(circuit, shapes, labels, **options):
    model = qntk.Model(circuit, X=X, weight_shape=shapes)
    report = qntk.train(model, None, X, labels, X, steps=3, **options)
    for weights in report.weights, report.to_frame():
        again = qntk.train(
            model, None, X, labels, steps=0, weights=weights, classify="classify" in options
        )
        assert_allclose(
            again.theta[again.best_start if len(again.theta) > 1 else 0],
            report.theta[report.best_start],
        )
    return model, report, qntk.evaluate(model, None, report.weights, X).values


def test_one_array_has_the_name_of_its_argument():
    model, report, values = train(single, (1, 2, 3), Y, starts=2)
    assert report.table()["parameter"][:2] == ["params[0, 0, 0]", "params[0, 0, 1]"]
    assert_allclose([single(x=x, **report.weights) for x in X], values[:, 0])
    assert_allclose(model.value(X, report.weights), values[:, 0])
    assert_allclose(report.weights["params"].ravel(), report.theta[report.best_start])


def test_a_readout_and_a_bias_keep_their_own_names_and_shapes():
    shapes = {"b": 3, "W": (2, 3), "params": (1, 2, 3)}
    model, report, values = train(scored, shapes, CLASSES, classify=True)
    assert {name: array.shape for name, array in report.weights.items()} == shapes | {"b": (3,)}
    assert_allclose([scored(x=x, **report.weights) for x in X], values)
    assert_allclose(values, report.mean)
    assert report.table()["parameter"][6:9] == ["W[0, 0]", "W[1, 0]", "W[0, 1]"]
    copy = pickle.loads(pickle.dumps(model))
    assert_allclose(copy.value(X, dict(reversed(report.weights.items()))), values)
    with pytest.raises(qntk.Error, match=r"shape \(3, 2\); give it as \(2, 3\)"):
        model.value(X, report.weights | {"W": report.weights["W"].T})


@pytest.mark.parametrize(
    ("circuit", "shapes"), [(single, (1, 2, 3)), (scored, {"b": (), "W": 2, "params": (1, 2, 3)})]
)
def test_a_qnode_of_one_output_has_weights_for_each_class(circuit, shapes):
    _, report, values = train(circuit, shapes, CLASSES, classify=True)
    assert list(report.weights) == ["a", "b", "c"]
    found = [[circuit(x=x, **weights) for weights in report.weights.values()] for x in X]
    assert_allclose(found, values)
    assert_allclose(values, report.mean)


def test_qiskit_assigns_them():
    encoding, observable = z_feature_map(2, reps=1), SparsePauliOp("ZX")
    circuit = encoding.compose(efficient_su2(2, reps=2))
    report = qntk.train(circuit, observable, X, Y, X, steps=3)
    assert set(report.weights) == set(circuit.parameters) - set(encoding.parameters)
    trained = circuit.assign_parameters(report.weights)
    found = [Statevector(trained.assign_parameters(x)).expectation_value(observable) for x in X]
    assert_allclose(found, report.mean[:, 0])
    whole_vector = {ParameterVector("θ", 12): report.theta[0]}
    for weights in report.weights, dict(reversed(report.weights.items())), whole_vector:
        assert_allclose(qntk.evaluate(circuit, observable, weights, X).values, report.mean)

    lowest = qntk.minimize(efficient_su2(2, reps=1), observable)
    state = Statevector(
        efficient_su2(2, reps=1).assign_parameters({p.name: v for p, v in lowest.weights.items()})
    )
    assert state.expectation_value(observable) == pytest.approx(lowest.energy)


def test_a_readout_and_a_bias_that_are_keywords_start_where_init_says():
    circuit = qntk.ansatz("brickwork", qubits=2, depth=1, encoding="angle")
    model = qntk.Model(circuit, "each-z", readout=True, bias=True)
    init = {"readout": "uniform:2:3", "bias": "normal:-1:0"}
    report = qntk.train(model, None, X, CLASSES, X, classify=True, steps=0, init=init)
    assert list(report.weights) == [*model.parameter_names, "readout", "bias"]
    assert report.weights["readout"].shape == (3, 2) and (report.weights["readout"] > 2).all()
    assert report.weights["bias"].tolist() == [-1, -1, -1]
    assert_allclose(model.value(X, report.weights), report.mean)


def test_the_arguments_of_a_qnodes_last_layer_are_families_too():
    model = qntk.Model(scored, X=X, weight_shape={"b": 3, "W": (2, 3), "params": (1, 2, 3)})
    init = {"W": "normal:0", "b": "normal:4:0", "params": "normal:1:0"}
    weights = qntk.train(model, None, X, CLASSES, classify=True, steps=0, init=init).weights
    assert [set(weights[name].flat) for name in init] == [{0}, {4}, {1}]
