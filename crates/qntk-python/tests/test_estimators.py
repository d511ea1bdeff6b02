import pickle

import numpy as np
import pandas as pd
import pytest
import qntk
from numpy.testing import assert_allclose, assert_array_equal
from qiskit.circuit.library import real_amplitudes, z_feature_map
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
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


def test_twelve_classes_and_named_columns():
    X = np.random.default_rng(0).normal(size=(24, 12))
    y = np.arange(24) % 12
    frame = pd.DataFrame(X, columns=[f"x{i}" for i in range(12)])
    frame = frame[sorted(frame)]
    named, plain = qntk.NtkClassifier().fit(frame, y), qntk.NtkClassifier().fit(X, y)
    assert_array_equal(named.predict(frame), y)
    assert_array_equal(named.decision_function(frame + 1), plain.decision_function(X + 1))
