import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import qntk
from numpy.testing import assert_allclose, assert_array_equal
from qiskit.circuit.library import real_amplitudes, z_feature_map
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.datasets import load_iris
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures
from sklearn.utils.estimator_checks import parametrize_with_checks


@pytest.mark.filterwarnings("ignore::qntk.QntkWarning")
@parametrize_with_checks([qntk.NtkRegressor(ridge=0.01), qntk.NtkClassifier(ridge=0.01)])
def test_scikit_learns_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("settings", [{}, {"method": "sample", "samples": 4096, "seed": 3}])
def test_the_regressor_is_predict(small, settings):
    model, X = small
    settings = settings | {"ridge": 0.1, "time": 5.0, "learning_rate": 0.5}
    y = np.sin(X[:16, :2])
    expected = qntk.predict(model, None, X[:16], y, X[16:], **settings)
    regressor = pickle.loads(pickle.dumps(qntk.NtkRegressor(model, **settings).fit(X[:16], y)))
    assert_allclose(regressor.predict(X[16:]), expected.mean, atol=1e-12)
    mean, deviation = regressor.fit(X[:16], y[:, 0]).predict(X[16:], return_std=True)
    assert_allclose(mean, expected.mean[:, 0], atol=1e-12)
    assert_allclose(deviation**2, expected.variance)


@pytest.mark.filterwarnings("ignore:the labels cannot be fitted exactly")
def test_grid_search_over_a_pipeline_with_a_qiskit_circuit():
    X, y = load_iris(return_X_y=True)
    y = np.array(["setosa", "versicolor", "virginica"])[y]
    circuit = z_feature_map(4, reps=1).compose(real_amplitudes(4, reps=2))
    pipeline = make_pipeline(MinMaxScaler(), qntk.NtkClassifier(circuit, "sum-z"))
    search = GridSearchCV(pipeline, {"ntkclassifier__ridge": [1e3, "auto"]}, cv=3).fit(X, y)
    assert search.best_params_ == {"ntkclassifier__ridge": "auto"}
    assert search.best_score_ > 0.9
    assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.filterwarnings("ignore:the labels run from 2 to 4")
def test_estimators_pickled_by_version_0_1_predict():
    """Never write the fixture again. Each is `ry(x0); ry(t)` with Z and ridge ½, fitted at x0 = 0
    and π/2 on a frame with the columns other and x0. The kernel is cos(x − x′)/2."""
    regressor, classifier = pickle.loads((Path(__file__).parent / "version-1.pickle").read_bytes())
    rows = pd.DataFrame({"other": [7.0, 7.0], "x0": [0.3, 1.4]})
    cos, sin = np.cos(rows.x0), np.sin(rows.x0)
    assert_allclose(regressor.predict(rows), cos + 2 * sin)
    assert_allclose(regressor.predict(rows, return_std=True)[1], np.sqrt([1 / 8, 1 / 8]))
    assert_array_equal(classifier.predict(rows), ["up", "side"])
    assert_allclose(classifier.decision_function(rows), (cos - sin) / 2)
    assert (regressor.report_.rank, regressor.model_.parameter_names) == (2, ["t"])
    with pytest.raises(qntk.Error, match="run the job again"):
        regressor.report_.summary()
    assert pickle.loads(pickle.dumps(regressor)).report_.ridge == 0.5
    assert_allclose(regressor.fit(rows, [0, 0]).predict(rows), 0)


def test_twelve_classes_and_named_columns():
    X = np.random.default_rng(0).normal(size=(24, 12))
    y = np.arange(24) % 12
    frame = pd.DataFrame(X, columns=[f"x{i}" for i in range(12)])
    frame = frame[sorted(frame)]
    named, plain = qntk.NtkClassifier().fit(frame, y), qntk.NtkClassifier().fit(X, y)
    assert_array_equal(named.predict(frame), y)
    assert_array_equal(named.decision_function(frame + 1), plain.decision_function(X + 1))


def test_only_the_mean_by_any_solver(tmp_path):
    X = np.random.default_rng(0).normal(size=(40, 3))
    y, circuit = np.sin(X[:, 0]) / 2, qntk.ansatz("brickwork", qubits=3, depth=2, encoding="angle")
    whole = qntk.predict(circuit, "sum-z", X[:30], y[:30], X[30:], ridge=0.1)
    for solver in "eigen", "cholesky", "cg":
        options = {"ridge": 0.1, "mean_only": True, "solver": solver}
        alone = qntk.predict(circuit, "sum-z", X[:30], y[:30], X[30:], **options)
        fitted = qntk.NtkRegressor(**options).fit(X[:30], y[:30])
        fitted.save(tmp_path / "fit.predictor")
        applied = qntk.load(tmp_path / "fit.predictor").predict(X[30:], mean_only=True)
        assert (alone.solver, fitted.report_.solver, applied.solver) == (solver, solver, None)
        assert alone.variance is None and list(alone.table()) == ["mean"]
        for mean in alone.mean[:, 0], fitted.predict(X[30:]), applied.mean[:, 0]:
            np.testing.assert_allclose(mean, whole.mean[:, 0], atol=1e-7)
    with pytest.raises(qntk.Error, match="mean_only= leaves out baselines="):
        qntk.predict(circuit, "sum-z", X, y, X, mean_only=True, baselines=True)


def test_an_unknown_error_is_infinite():
    X, circuit = np.eye(3), qntk.ansatz("brickwork", qubits=3, depth=1, encoding="angle")
    options = {"ridge": 0.1, "method": "statevector", "samples": 1}
    with pytest.warns(qntk.QntkWarning, match="unknown"):
        predicted = qntk.predict(circuit, "sum-z", X, [1, 0, -1], X, **options)
        audited = qntk.audit(circuit, "sum-z", X, [1, 0, -1], hide="0", **options)
    assert np.isposinf(predicted.stderr).all() and np.isposinf(audited.alignment_stderr).all()


REORDER = ColumnTransformer([("all", "passthrough", [2, 0, 1])], verbose_feature_names_out=False)


@pytest.mark.parametrize("is_ready_made", [True, False])
@pytest.mark.parametrize(
    ("step", "width"),
    [(REORDER, 3), (SelectKBest(f_regression, k=2), 2), (PolynomialFeatures((1, 1)), 4)],
)
def test_the_names_that_a_pipeline_makes_up_change_no_fit(step, width, is_ready_made, tmp_path):
    X = np.random.default_rng(0).uniform(0, 1, (20, 3))
    y = (X[:, 0] + X[:, 2]) / 4
    circuit = qntk.ansatz("brickwork", qubits=width, depth=2, encoding="angle")
    regressor = qntk.NtkRegressor(None if is_ready_made else circuit, "Z0", ridge=0.01)
    pipeline = make_pipeline(step, regressor)
    expected = clone(pipeline).fit(X, y).predict(X + 0.1)
    pipeline = clone(pipeline).set_output(transform="pandas").fit(X, y)
    assert_array_equal(pipeline.predict(X + 0.1), expected)

    pipeline[-1].save(tmp_path / "fit")
    frame = pipeline[:-1].transform(X + 0.1)
    for rows in frame, frame.to_numpy():
        assert_allclose(qntk.load(tmp_path / "fit").predict(rows).mean[:, 0], expected)


def test_a_pipeline_keeps_the_names_of_a_users_frame():
    X = np.random.default_rng(0).uniform(0, 1, (20, 3))
    frame, y = pd.DataFrame(X, columns=["x0", "x1", "x2"]), X[:, 0] / 2
    plain = make_pipeline(MinMaxScaler(), qntk.NtkRegressor(ridge=0.01))
    named, shuffled = clone(plain).set_output(transform="pandas"), frame[["x2", "x0", "x1"]]
    assert_allclose(named.fit(shuffled, y).predict(shuffled), plain.fit(X, y).predict(X))
