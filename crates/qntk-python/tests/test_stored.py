"""What is saved: pickles of earlier releases, the settings of a fit, and who may read it."""

import os
import pickle

import numpy as np
import pytest
import qntk
from numpy.testing import assert_allclose


@pytest.mark.filterwarnings("ignore::qntk.QntkWarning")
@pytest.mark.parametrize(("release", "count"), [("22c450f", 2), ("05885ea", 4)])
def test_pickled_estimators_give_what_they_gave(root, release, count):
    folder = root / "compatibility/stored" / release
    stored = pickle.loads((folder / "estimators.pickle").read_bytes())
    assert len(stored) == count
    for each in stored:
        for estimator in each["estimator"], pickle.loads(pickle.dumps(each["estimator"])):
            for method, gave in each["gave"].items():
                found = getattr(estimator, method)(np.array(each["rows"]))
                if found.dtype.kind == "U":
                    assert list(found) == gave
                else:
                    assert_allclose(found, gave, atol=1e-9)


@pytest.mark.skipif(os.name != "posix", reason="other systems have no such modes")
def test_files_that_hold_training_rows_are_private(small, tmp_path):
    model, X = small
    fit, run, copy, own = files = [tmp_path / name for name in ("fit", "run", "copy", "own")]
    fit.touch(0o644)
    qntk.predict(model, None, X, X[:, 0] / 4, X, ridge=1, samples=4096, save=fit, checkpoint=run)
    qntk.load(fit).save(copy)
    qntk.NtkRegressor(ridge=1).fit(X, X[:, 0] / 4).save(own)
    assert [file.stat().st_mode & 0o777 for file in files] == [0o600] * 4


def test_a_predictor_has_the_callers_memory(small, tmp_path):
    model, X = small
    qntk.predict(model, None, X, X[:, 0] / 4, None, ridge=1, memory="40M", save=tmp_path / "fit")
    predictor, many = qntk.load(tmp_path / "fit"), np.tile(X, (2000, 1))
    assert predictor.predict(many).mean.shape == (len(many), 1)
    with pytest.raises(qntk.Error, match="memory"):
        predictor.predict(many, memory="40M")
