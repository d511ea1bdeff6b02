import pickle

import numpy as np
import pennylane as qml
import pytest
import qntk
from numpy.testing import assert_allclose
from qiskit import qasm3
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import efficient_su2, zz_feature_map
from qiskit.quantum_info import SparsePauliOp, Statevector

RANDOM = np.random.default_rng(0)


@qml.qnode(qml.device("default.qubit"))
def hybrid(x, weights):
    qml.AmplitudeEmbedding(x, wires=[2, 0, 1], pad_with=0.0, normalize=True)
    for wire in range(3):
        qml.RY(np.pi * qml.math.tanh(weights[wire] @ x), wire)
    qml.CNOT([0, 1])
    qml.CRX(weights[0, 0] * weights[1, 1], [1, 2])
    return qml.expval(qml.Z(2) + 0.5 * qml.X(0) @ qml.Z(1))


def test_amplitudes_formulas_and_steps_equal_pennylane():
    X, y = RANDOM.normal(size=(4, 5)), RANDOM.normal(size=4)
    start = qml.numpy.array(RANDOM.normal(0, 0.3, (3, 5)), requires_grad=True)
    model = qntk.Model(hybrid, X=X, weight_shape=(3, 5))
    slopes = qml.grad(lambda weights: hybrid(X[0], weights))(start)
    assert_allclose(model.gradient(X[0], start), slopes.ravel(), atol=1e-12)

    def loss(weights):
        return sum((hybrid(x, weights) - label) ** 2 for x, label in zip(X, y, strict=True)) / 2

    weights = start
    for _ in range(4):
        weights = weights - 0.002 * qml.grad(loss)(weights)
    result = qntk.train(
        model, None, X, y, steps=4, learning_rate=0.002, init="normal:0", centre=start
    )
    assert_allclose(result.theta, weights.reshape(1, -1), atol=1e-12)
    assert result.variance is None and result.mean.shape == (0, 1)


@pytest.mark.parametrize(
    ("embed", "cause"),
    [
        (lambda x: (qml.X(0), qml.AmplitudeEmbedding(x, [0, 1], normalize=True)), "before any"),
        (lambda x: qml.AmplitudeEmbedding(x, [0, 1, 2], pad_with=0.5j), "complex number"),
        (lambda x: qml.AmplitudeEmbedding(x[::-1], [0, 1], normalize=True), "whole row"),
        (lambda x: qml.StatePrep(x / np.linalg.norm(x), [1, 0]), None),
    ],
)
def test_other_embeddings_are_read_or_refused_by_name(embed, cause):
    @qml.qnode(qml.device("default.qubit"))
    def network(x, weights):
        embed(x)
        qml.RY(np.arcsin(weights[0]), 0)
        return qml.expval(qml.Z(0))

    x = np.array([1.0, 2.0, -3.0, 0.5])
    if cause is None:
        model = qntk.Model(network, X=[x], weight_shape=1)
        assert model.value(x, [0.3]) == pytest.approx(network(x, [0.3]))
    else:
        with pytest.raises(qntk.Error, match=cause):
            qntk.Model(network, X=[x], weight_shape=1)


def test_qiskit_loads_the_trained_circuit_and_gives_the_same_outputs():
    circuit = zz_feature_map(3, reps=1).compose(efficient_su2(3, reps=1))
    extra = ParameterVector("w", 2)
    circuit.rzz(extra[0] * circuit.parameters[0], 0, 2)
    circuit.cry(extra[1], 1, 0)
    observable = SparsePauliOp(["ZIX", "IZI"], [0.7, -1.0])
    X, y = RANDOM.uniform(0, 2, (6, 3)), RANDOM.normal(size=6)
    result = qntk.train(circuit, observable, X, y, X, optimizer="lbfgs", steps=10)
    loaded = qasm3.loads(result.circuits[0])
    outputs = [Statevector(loaded.assign_parameters(x)).expectation_value(observable) for x in X]
    assert_allclose(result.mean[:, 0], outputs, atol=1e-12)


def test_classes_progress_and_views(small):
    model, X = small
    y, seen = np.where(X[:, 0] > 0, 7, 3), []
    options = {"classify": True, "optimizer": "adam", "steps": 60, "starts": 2, "compare": True}
    result = qntk.train(
        model, None, X, y, X, y, progress=lambda *news: seen.append(news), **options
    )
    assert seen[-1] == (120, 120)
    assert (
        list(result.classes) == [3, 7] and result.accuracy == np.mean(result.predicted == y) > 0.9
    )
    assert result.theta.shape == (2, 24) and result.variance.shape == (24,)
    result = pickle.loads(pickle.dumps(result))
    assert "predicted" in result.svg() and "adam" in result.summary()
    assert list(result.table()) == ["parameter", "theta_start_0", "theta_start_1", "theta_best"]
    with pytest.raises(ZeroDivisionError):
        qntk.train(model, None, X, y, steps=10**6, progress=lambda done, total: 1 / 0)


def test_divergence_and_the_verdict_are_warnings(small):
    model, X = small
    y = np.sign(X[:, 0])
    with pytest.warns(qntk.QntkWarning, match="diverged.*learning_rate=0"):
        qntk.train(model, None, X, y, learning_rate=5)
    with pytest.warns(qntk.QntkWarning, match="real networks.*ridge="):
        result = qntk.predict(model, None, X[:16], 3 * y[:16], X[16:], check=4)
    assert result.regime == "outside" and result.check["distance"] > 0.3


def test_amplitudes_as_a_keyword_pickle_and_fit(root):
    circuit, X = root / "cases/networks/amplitudes/circuit.qasm", RANDOM.normal(size=(5, 6))
    model = pickle.loads(pickle.dumps(qntk.Model(circuit, "Z0", amplitudes=[2, 1, 0])))
    # The lowest bit of a column's number is now qubit 2, so columns 4 and 5 set qubit 0.
    assert model.value([0, 0, 0, 0, 1], np.zeros(18)) == pytest.approx(-1)
    fitted = qntk.NtkRegressor(circuit, "Z0", amplitudes="2-0", ridge=0).fit(X, X[:, 0] / 9)
    assert_allclose(fitted.predict(X), X[:, 0] / 9, atol=1e-9)
    with pytest.raises(qntk.Error, match="row 1 .*zero"):
        qntk.kernel(model, X=[[1, 2], [0, 0]])
