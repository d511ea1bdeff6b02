"""Batches, validation, energies, weights that come back, and runs that are stopped."""

import os
import signal

import numpy as np
import pandas as pd
import pennylane as qml
import pytest
import qntk
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore::qntk.QntkWarning")
ADAM = {"optimizer": "adam", "learning_rate": 0.01, "batch": 4}


def test_a_qnode_reaches_its_ground_energy():
    hamiltonian = qml.X(0) @ qml.X(1) + 0.5 * qml.Z(0) - 0.3 * qml.Z(1)

    @qml.qnode(qml.device("default.qubit"))
    def ansatz(weights):
        qml.StronglyEntanglingLayers(weights, wires=[0, 1])
        return qml.expval(hamiltonian)

    report = qntk.minimize(ansatz, weight_shape=(2, 2, 3), starts=3)
    assert_allclose(report.energy, np.linalg.eigvalsh(qml.matrix(hamiltonian))[0], atol=1e-8)
    assert_allclose(ansatz(report.theta[report.best_start].reshape(2, 2, 3)), report.energy)
    assert report.energies.shape == (3,) and "OPENQASM" in report.circuit


def test_weights_come_back_in_every_form(small):
    circuit, X = small[0].qasm, small[1]
    model, y = qntk.Model(circuit, "each-z", readout=True, bias=True), np.sin(X[:, :2])
    report = qntk.train(model, None, X, y, X, y, steps=9, **ADAM)
    frame = report.to_frame()
    named = frame.set_index("parameter")["theta"].iloc[::-1]
    for weights in (
        report,
        report.theta,
        report.theta[0],
        frame,
        named,
        dict(named),
        pd.DataFrame(named).T,
    ):
        assert_allclose(qntk.evaluate(model, None, weights, X).values, report.mean, atol=1e-12)
        again = qntk.train(model, None, X, y, X, steps=0, weights=weights)
        assert_allclose(again.mean, report.mean, atol=1e-12)
    assert_allclose(model.value(X[0], report.theta[0]), report.mean[0], atol=1e-12)
    assert_allclose(qntk.kernel(model, X=X, weights=report).mean, report.mean.ravel(), atol=1e-10)
    with pytest.raises(qntk.Error, match="leave out init="):
        qntk.train(model, None, X, y, weights=report, init="uniform")


def test_validation_and_the_score_of_each_start(small):
    model, X = small
    y = np.where(X[:, 0] > 0, "right", "left")
    options = {"classify": True, "loss": "hinge", "starts": 2, "steps": 5000, "patience": 10}
    report = qntk.train(
        model, None, X[:16], y[:16], X, y, validation=(X[16:], y[16:]), **options, **ADAM
    )
    assert report.steps == max(report.validation["best_steps"]) + 10
    for theta, accuracy in zip(report.theta, report.accuracies, strict=True):
        assert accuracy == np.mean((model.value(X, theta) > 0) == (y == "right"))


@pytest.mark.parametrize(
    ("number", "exception"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)]
)
def test_a_signal_keeps_the_weights_so_far(small, tmp_path, number, exception):
    model, X = small
    job, file = (model, None, X, np.sin(X[:, 0])), tmp_path / "run"
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(exception) as stopped:
            qntk.train(
                *job,
                steps=10**7,
                checkpoint=file,
                progress=lambda *_: os.kill(os.getpid(), number),
                **ADAM,
            )
    finally:
        signal.signal(signal.SIGINT, handler)
    so_far = stopped.value.report
    assert so_far.warnings[0]["kind"] == "interrupted"
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    assert_array_equal(so_far.theta, qntk.train(*job, steps=so_far.steps, **ADAM).theta)
    resumed, whole = (
        qntk.train(*job, steps=so_far.steps + 9, checkpoint=at, **ADAM) for at in (file, None)
    )
    assert_array_equal(resumed.theta, whole.theta)


def test_predict_checks_itself_unless_it_gives_only_the_mean(small):
    model, X = small
    job = (model, None, X[:16], np.sin(X[:16, 0]), X[16:], np.sin(X[16:, 0]))
    assert len(qntk.predict(*job).check["rmses"]) == 8
    assert qntk.predict(*job, check=0).check is None
    assert qntk.predict(*job, mean_only=True).check is None
    assert qntk.NtkRegressor(model).fit(*job[2:4]).report_.check is None
    audit = qntk.audit(*job[:4], hide=[0], ridge="auto", time=3, check=2)
    assert (audit.time, audit.check["starts"]) == (3, 2) and audit.regime != "unknown"


def test_frames_of_labels_go_by_their_names(small):
    model, X = small[0], small[1]
    y = pd.DataFrame({"u": np.sin(X[:, 0]), "v": np.cos(X[:, 1])})
    plain, swapped = (
        qntk.train(model, None, X, y, X, again, validation=(X, again), steps=9)
        for again in (y, y[["v", "u"]])
    )
    assert plain.rmse == swapped.rmse
    assert_array_equal(plain.theta, swapped.theta)
