"""Real networks at any width."""

import numpy as np
import pandas as pd
import pytest
import qntk
from qiskit.circuit.library import real_amplitudes, z_feature_map
from qiskit_machine_learning.algorithms import VQC

TWO = """OPENQASM 3; input float x; input float a; input float b; qubit[2] q;
ry(x) q[0]; ry(a) q[0]; rx(b) q[1];"""
X = np.array([[0.5], [1.0], [1.5]])


def test_a_matrix_gives_an_axis_for_its_rows_and_several_observables_another():
    one, each = qntk.Model(TWO, "Z0", bias=True), qntk.Model(TWO, "each-z")
    assert one.value(X[0], [0.3, 0.2]) == pytest.approx(np.cos(0.8))
    assert one.value(X, {"b": 0.2, "a": 0.3}) == pytest.approx(np.cos(X[:, 0] + 0.3))
    assert one.gradient(X, [0.3, 0.2])[:, 0] == pytest.approx(-np.sin(X[:, 0] + 0.3))
    assert [one.value(X[:1], [0, 0]).shape, each.value(X[0], [0, 0]).shape] == [(1,), (2,)]
    gradients = each.gradient(pd.DataFrame({"x": X[:, 0]}), [0.3, 0.2], simulator="propagation")
    assert gradients.shape == (3, 2, 2)
    assert gradients[2] == pytest.approx(np.diag(-np.sin([1.8, 0.2])))


def test_evaluate_takes_what_train_gives_with_noise_at_width():
    circuit = qntk.ansatz("real-amplitudes", qubits=30, depth=1, encoding="angle")
    model = qntk.Model(circuit, "parity", noise="damping:0.01", bias=True)
    rows = np.random.default_rng(0).uniform(0, 0.3, (10, 30))
    trained = qntk.train(model, None, rows, rows[:, 0], rows, optimizer="lbfgs", init="normal:0.1")
    assert (trained.simulator, trained.simulation_error) == ("propagation", 0)
    assert trained.training_loss < 1e-4
    report = qntk.evaluate(model, None, trained.theta[0], rows, gradient=True, data_gradient=True)
    assert report.values == pytest.approx(trained.mean)
    assert report.gradients.shape == (10, 61) and (report.gradients[:, -1] == 1).all()
    # Each column and the first weight of its qubit turn about the same axis.
    assert report.data_gradients == pytest.approx(report.gradients[:, :30])
    assert list(report.table())[0] == "value" and "<svg" in report.svg()


def test_no_truncated_value_passes_as_exact():
    model = qntk.Model(qntk.ansatz("brickwork", qubits=14, depth=10, encoding="angle"), "sum-z")
    theta = np.random.default_rng(0).normal(0, 0.2, len(model.parameter_names))
    rows = np.random.default_rng(1).uniform(0, 0.5, (4, 14))
    with pytest.warns(qntk.QntkWarning, match="kept only 2048 words"):
        values = model.value(rows, theta, words=2048, precision=0.5)
    report = qntk.evaluate(model, None, theta, rows, words=2048, precision=0.5)
    distance = np.sqrt(np.mean((values - model.value(rows, theta)) ** 2))
    assert 0 < distance <= 2 * report.simulation_error and report.words == 2048


def test_a_wide_vqc_gets_its_kernel_from_its_own_start():
    vqc = VQC(feature_map=z_feature_map(30), ansatz=real_amplitudes(30))
    rows = np.random.default_rng(0).uniform(0, 1, (5, 30))
    chosen, named = (
        qntk.kernel(vqc, X=rows, precision=0.03, method=method)
        for method in ("auto", "propagation")
    )
    size = np.linalg.norm(named.ntk)
    assert max(np.linalg.norm(chosen.stderr), np.linalg.norm(named.stderr)) <= 0.033 * size
    assert np.linalg.norm(chosen.ntk - named.ntk) < 0.12 * size


def test_an_estimator_takes_the_words_that_a_refusal_asks_for():
    circuit = qntk.ansatz("brickwork", qubits=12, depth=8, encoding="angle")
    rows = np.random.default_rng(0).uniform(0, 0.5, (4, 12))
    estimator = qntk.NtkRegressor(
        circuit, "sum-z", method="propagation", init="normal:0.1", samples=8, ridge=0.01, words=8
    )
    with pytest.raises(qntk.Error, match="at least 64"):
        estimator.fit(rows, rows[:, 0])
