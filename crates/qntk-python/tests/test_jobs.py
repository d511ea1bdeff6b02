import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import qntk
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

CASES = Path(__file__).parents[3] / "cases"
FLIP = "input bit x; input float t; qubit q; ry(t) q; if (x) x q;"
BITS = [[0], [1]]


@pytest.mark.parametrize("case", sorted((CASES / "circuits").iterdir()), ids=lambda p: p.name)
def test_reference_cases(case, recwarn):
    expected = json.loads((case / "expected.json").read_text())
    inputs = pd.read_csv(case / "inputs.csv") if (case / "inputs.csv").exists() else None
    result = qntk.kernel(
        case / "circuit.qasm",
        str(case / "observable.txt"),
        inputs,
        train_rotations="--train-rotations" in expected.get("flags", ()),
    )
    assert (result.qubits, result.parameters) == (expected["qubits"], expected["parameters"])
    error = np.hypot(result.stderr, expected.get("stderr", 0))
    assert np.all(abs(result.ntk - expected["ntk"]) <= 5 * error + 1e-9)
    assert {w.message.kind for w in recwarn} <= {"constant-kernel"}


def test_digits(root):
    train, test = (
        np.loadtxt(root / f"data/digits/{name}.csv", delimiter=",", skiprows=1, dtype=int)
        for name in ("train", "test")
    )
    circuit = qntk.ansatz("brickwork", qubits=64, depth=3, scale=np.pi / 32)
    split = train[:, :-1], train[:, -1], test[:, :-1], test[:, -1]
    result = qntk.predict(circuit, "sum-z", *split, classify=True, ridge=0.01)
    assert result.accuracy == pytest.approx(0.9523, abs=5e-5)
    assert np.mean(result.predicted == test[:, -1]) == result.accuracy
    assert_array_equal(result.classes, range(10))


def test_any_layout_and_type_of_array(small):
    model, X = small
    X = np.rint(X)
    whole = qntk.kernel(model, X=X)
    unaligned = np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(X.shape)
    strided = np.repeat(X, 2, axis=1)[:, ::2]
    for same in X.astype(np.int8), X.astype(">f4"), X.T.copy().T, X.tolist(), strided, unaligned:
        assert_array_equal(qntk.kernel(model, X=same).ntk, whole.ntk)
    block = qntk.kernel(model, None, X[:5], X[5:])
    assert_allclose(block.ntk, whole.ntk[:5, 5:], atol=1e-14)
    assert_allclose(block.covariance, whole.covariance[:5, 5:], atol=1e-14)


def test_data_frames_match_by_name():
    circuit = qntk.ansatz("brickwork", qubits=12, depth=1, encoding="angle")
    X = np.random.default_rng(1).normal(size=(3, 12))
    expected = qntk.kernel(circuit, "Z2 + 3 Z10", X).ntk
    frame = pd.DataFrame(X, columns=[f"X{i}" for i in range(12)])
    shuffled = frame[sorted(frame)].assign(note="text")
    assert_array_equal(qntk.kernel(circuit, "Z2 + 3 Z10", shuffled).ntk, expected)
    with pytest.warns(qntk.QntkWarning, match="Y: .* match the data symbols by position"):
        qntk.kernel(circuit, "Z0", shuffled, X)
    with pytest.raises(qntk.Error, match="X: no column holds the data symbol"):
        qntk.kernel(circuit, "Z0", frame.rename(columns={"X0": "X12"}))

    frame.columns = list("abcdefghijkl")
    block = qntk.kernel(circuit, "Z2 + 3 Z10", frame, frame.iloc[:, ::-1])
    assert_allclose(block.ntk, expected, atol=1e-14)
    with pytest.raises(qntk.Error, match='Y: the header lacks "a"'):
        qntk.kernel(circuit, "Z0", frame, frame.rename(columns={"a": "z"}))


def test_settings_arrive(small):
    model, X = small
    first, second = (
        qntk.kernel(model, X=X, method="sample", samples=1e3, seed=7, threads=n) for n in (1, 3)
    )
    assert (first.method, first.samples, first.seed) == ("sample", 1000, 7)
    assert_array_equal(first.ntk, second.ntk)
    reached = qntk.kernel(model, X=X, method="sample", epsilon=0.1, delta=0.01).guarantee
    assert reached["epsilon"] <= 0.1 and reached["delta"] == 0.01

    offset = qntk.kernel("input float t; qubit q; rx(t + 1) q;", "Z0", init="normal:0.3")
    assert offset.ntk[0, 0] == pytest.approx((1 - np.exp(-0.18) * np.cos(2)) / 2, abs=1e-14)
    renamed = qntk.kernel("input float a; input float t; qubit q; ry(a+t) q;", "Z0", BITS, data="a")
    assert renamed.ntk[0, 1] == pytest.approx(np.cos(1) / 2)


@pytest.mark.filterwarnings("ignore:the labels cannot be fitted exactly")
def test_training():
    result = qntk.predict(FLIP, "Z0", BITS, [1, -1], BITS, [1, -1], time=2, learning_rate=0.5)
    assert_allclose(result.mean, (1 - np.exp(-1)) * np.array([[1], [-1]]))
    assert result.rmse == pytest.approx(np.exp(-1))
    assert (result.time, result.accuracy, result.predicted) == (2, None, None)
    empty = qntk.predict(FLIP, "Z0", BITS, ["a", "b"], np.empty((0, 1)), classify=True, ridge=1)
    assert empty.mean.shape == (0, 2) and empty.predicted.shape == (0,)
    with pytest.warns(qntk.QntkWarning, match="beyond the observable's range"):
        several = qntk.predict(FLIP, "Z0", BITS, [[1, 2], [-1, -2]], [[0]], ridge=1)
    assert_allclose(several.mean, [[0.5, 1]])


@pytest.mark.parametrize("names", [("no", "yes"), (10, 2), (0.5, 1.0), (False, True)])
def test_classes_keep_their_type(small, names):
    model, X = small
    labels = np.array(names)[(X[:, 0] > 0).astype(int)]
    truth = labels if labels.dtype.kind == "U" else labels.astype(float)
    result = qntk.predict(model, None, X, labels, X, truth, classify=True)
    assert result.accuracy == 1
    assert_array_equal(result.predicted, labels, strict=True)
    assert list(result.classes) == sorted(names)


def test_audit_against_retraining(small):
    model, X = small
    y = np.sign(X[:, 0])
    queries = X * [0, 1, 1, 0]
    result = qntk.audit(model, None, X, y, hide=[0, 3], ridge=0.1)
    without = qntk.predict(model, None, X[1:], y[1:], X[:1], ridge=0.1).mean[0, 0]
    outputs = qntk.predict(model, None, X, y, queries, ridge=0.1).mean[:, 0]
    assert result.stability[0] == pytest.approx(y[0] - without)
    assert result.attack_accuracy == np.mean(np.sign(outputs) == y)
    with pytest.raises(qntk.Error, match="a hidden column is False"):
        qntk.audit(model, None, X, y, hide=[False, True], ridge=0.1)
    assert_array_equal(qntk.audit(model, None, X, y, hide="0,3", ridge=0.1).exposed, result.exposed)


def test_classical_audit_against_retraining():
    random = np.random.default_rng(2)
    X, y, weights = random.normal(size=(8, 6)), random.normal(size=8), random.normal(size=(40, 6))
    result = qntk.audit(
        train=X, labels=y, hide=range(3), features="rf", activation="tanh", weights=weights
    )
    features = np.tanh(X @ weights.T)
    without = features[0] @ np.linalg.pinv(features[1:]) @ y[1:]
    assert result.stability[0] == pytest.approx(y[0] - without)
    assert result.method is None


def test_attributes_are_the_declared_keys_and_pickle(small):
    model, X = small
    y = X[:, 0] > 0
    prediction = qntk.predict(model, None, X, y, X, y, classify=True, ridge="auto", baselines=True)
    assert [row["kernel"] for row in prediction.baselines] == ["quantum", "linear", "rbf"]
    with pytest.warns(qntk.QntkWarning, match="no gradient reaches"):
        inspection = qntk.inspect(pickle.loads(pickle.dumps(model)), inputs=X)
    kernel = qntk.kernel(model, X=X)
    assert_allclose(inspection.eigenvalues, np.linalg.eigvalsh(kernel.ntk)[::-1], atol=1e-12)
    assert inspection.class_ == kernel.class_ == "product"
    audit = qntk.audit(train=X, labels=y, hide="0", features="ntk", activation="relu", width=50)
    for report in kernel, prediction, inspection, audit:
        assert vars(report).keys() == type(report).__annotations__.keys() | {"warnings"}
        assert_equal(vars(pickle.loads(pickle.dumps(report))), vars(report))
        assert repr(report).startswith(f"{type(report).__name__}(\n    ")


@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
def test_reports_have_the_command_lines_summary_table_and_plot(protocol):
    def restored(report):
        return pickle.loads(pickle.dumps(report, protocol))

    kernel = qntk.kernel(FLIP, "Z0", BITS, method="exact")
    assert kernel.summary().endswith("K\n   0.5000  -0.5000\n  -0.5000   0.5000\n")
    assert_array_equal(pd.DataFrame(kernel.table()), [[0.5, -0.5], [-0.5, 0.5]])
    assert "Neural tangent kernel" in kernel.svg() == restored(kernel).svg()

    fit = restored(qntk.predict(FLIP, "Z0", BITS, [1, -1], BITS, [1, -1], ridge=1, method="exact"))
    assert "\nrms error       0.5 on 2 test rows" in fit.summary()
    assert list(fit.table()) == ["mean", "stderr", "variance"]
    assert_allclose(fit.table()["mean"], [0.5, -0.5])
    assert "prediction = label" in fit.svg()

    table = qntk.inspect(FLIP, "Z0", [[0]], method="exact").table()
    assert (table["status"], table["layer"].dtype) == (["alive"], np.int64)
    audit = qntk.audit(FLIP, "Z0", BITS, [1, -1], hide="0", ridge=1)
    assert_array_equal(np.flatnonzero(audit.table()["exposed"]), audit.exposed)


def test_errors_spell_settings_as_keywords():
    with pytest.raises(qntk.Error, match='pass data="flag" if it is data'):
        qntk.Model("input bit flag; qubit q;", "Z0")
    with pytest.raises(qntk.Error, match="such as ridge=1e-6, or"):
        qntk.audit(FLIP, "Z0", BITS, [1, -1], hide="0", method="exact")


def test_warnings_point_at_the_caller():
    with pytest.warns(qntk.QntkWarning) as caught:
        result = qntk.predict(FLIP, "Z0", BITS, [1, 1], BITS)
    assert [(w.message.kind, w.filename) for w in caught] == [("unfittable-labels", __file__)]
    assert result.warnings == [{"kind": "unfittable-labels", "message": str(caught[0].message)}]
    with pytest.warns(qntk.QntkWarning, match="samples has no effect"):
        qntk.kernel(FLIP, "Z0", BITS, samples=10)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": None}, "give them as X"),
        ({"X": [0, 1]}, "rows × columns"),
        ({"X": [[0, 1]]}, "2 columns, but the circuit has 1"),
        ({"X": [[0], [1, 1]]}, "real numbers"),
        ({"X": [[1j]]}, "complex"),
        ({"X": [[np.nan]]}, r"X\[0, 0\] is nan"),
        ({"X": np.ma.masked_equal(BITS, 1)}, "masked"),
        ({"X": np.empty((0, 1))}, "no inputs"),
        ({"X": [[0.5]]}, "row 0"),
        ({"observable": "Z5"}, "the observable: .*Z5"),
        ({"method": "magic"}, "choose one of"),
        ({"samples": -1}, "whole number"),
        ({"samples": 1.5}, "whole number"),
        ({"samples": 10, "epsilon": 0.1}, "not both"),
        ({"threads": 0}, "from 1 to 1024"),
        ({"shards": 2}, "give executor="),
        ({"weight_shape": 2}, "for a PennyLane QNode"),
        ({"circuit": qntk.Model(FLIP, "Z0")}, "a Model has its observable"),
    ],
)
def test_bad_input(changes, message):
    with pytest.raises(qntk.Error, match=message):
        qntk.kernel(**{"circuit": FLIP, "observable": "Z0", "X": BITS} | changes)


def test_bad_labels_types_and_files(tmp_path):
    for missing in None, np.nan, pd.NA:
        with pytest.raises(qntk.Error, match=r"labels\[1\] is missing"):
            qntk.predict(FLIP, "Z0", BITS, [1, missing], BITS, classify=True)
    with pytest.raises(qntk.Error, match="classify=True"):
        qntk.predict(FLIP, "Z0", BITS, ["a", "b"], BITS)
    with pytest.raises(qntk.Error, match="is no ansatz"):
        qntk.ansatz("ladder", qubits=2, depth=1)
    with pytest.raises(TypeError, match="'sample'"):
        qntk.kernel(FLIP, "Z0", BITS, sample=10)
    with pytest.raises(TypeError, match="an observable is"):
        qntk.kernel(FLIP, X=BITS)
    with pytest.raises(FileNotFoundError):
        qntk.kernel(str(tmp_path / "absent.qasm"), "Z0")

    (tmp_path / "bad.qasm").write_text("qubit q;\nnonsense q;", encoding="utf-16")
    with pytest.raises(qntk.Error, match="bad.qasm: line 2: .*nonsense") as caught:
        qntk.kernel(tmp_path / "bad.qasm", "Z0")
    assert pickle.loads(pickle.dumps(caught.value)).line == 2


def test_only_numpy_is_imported():
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["qiskit", "pennylane", "sklearn", "typing_extensions"]))
from qntk import *
print(kernel({FLIP!r}, "Z0", {BITS}).ntk[0, 1])
from qntk import NtkRegressor
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert float(done.stdout) == pytest.approx(-0.5)
    assert "NtkRegressor needs scikit-learn" in done.stderr
