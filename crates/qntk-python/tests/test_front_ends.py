"""The command line, Python, the estimators, checkpoints and executors give one result."""

import json
import subprocess
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import qntk
from numpy.testing import assert_allclose
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import Parameter
from qiskit.circuit.library import PauliEvolutionGate
from qiskit.quantum_info import SparsePauliOp
from qntk import _native

pytestmark = pytest.mark.filterwarnings("ignore::qntk.QntkWarning")

X = np.random.default_rng(0).uniform(0, 1.5, (30, 4))
Y = 0.4 * np.cos(2 * X[:, 0]) + np.random.default_rng(1).normal(0, 0.05, 30)
MANY = np.random.default_rng(2).uniform(0, 1.5, (4100, 4))
SIDES = np.where(MANY[:, 0] > 1, "far", "near")
BRICKS = qntk.ansatz("brickwork", qubits=4, depth=2, encoding="angle")
HEAD = "OPENQASM 3; input array[float, 4] x; input float t; qubit q;"
WAVE, PHASE = HEAD + "ry(x[0]) q; ry(t) q;", HEAD + "rz(x[0]) q; ry(t) q;"
STATES = {"method": "statevector", "samples": 64}
SAMPLED = {"method": "sample", "samples": 4096}


def case(kind, circuit=BRICKS, observable="sum-z", rows=X, labels=Y, truth=None, **options):
    return pytest.param(kind, circuit, observable, rows, labels, truth, options, id=kind)


def wide(qubits, depth):
    circuit = qntk.ansatz("real-amplitudes", qubits=qubits, depth=depth, encoding="angle")
    return {"circuit": circuit, "rows": np.resize(X, (6, qubits)), "labels": Y[:6]}


CASES = [
    case("not-lazy", **SAMPLED),
    case("unfittable-labels", WAVE, "Z0", ridge=0, **SAMPLED),
    case("conflicting-rows", rows=X[[0, 1, 2] * 10], **SAMPLED),
    case("constant-kernel", PHASE, "Z0", **SAMPLED),
    case("noisy-spectrum", method="sample", samples=64, ridge=0),
    case("ill-conditioned", rows=X[:8] / 300, labels=X[:8, 0] / 300, ridge=0, **SAMPLED),
    case("unseen-features", method="sample", samples=40, ridge=0),
    case("few-samples", method="statevector", samples=8, mean_only=True),
    case("no-hits", **wide(40, 6), observable="parity", method="sample", samples=40),
    case("labels-out-of-range", labels=100 + Y, time=0.5, **SAMPLED),
    case("unseen-class", labels=np.where(Y > 0, "a", "b"), truth=["a", "b", "c"], **SAMPLED),
    case("unknown-error", HEAD + "ry(pi*tanh(90*t*(1 + x[0]))) q;", "Z0", time=1, **STATES),
    case("baseline-skipped", WAVE, "Z0", MANY, np.cos(MANY[:, 0]), baselines=True, memory="300M"),
    case("probabilities-skipped", WAVE, ["Z0", "Z0 + X0"], MANY, SIDES, ridge=1, memory="300M"),
    case("no-effect", WAVE, "Z0", noise="damping:0.1", **SAMPLED),
    case("precision-not-reached", **wide(12, 2), observable="all-zero", precision=1e-30),
]


@pytest.fixture(scope="module")
def binary(root):
    build = (
        "cargo build --locked --package qntk-cli --package shared-features --message-format json"
    )
    done = subprocess.run(build.split(), cwd=root, capture_output=True, text=True, check=True)
    return [
        path for line in done.stdout.splitlines() if (path := json.loads(line).get("executable"))
    ][-1]


def command_line(binary, folder, circuit, observable, rows, labels, truth, options):
    (folder / "net.qasm").write_text(circuit)
    for name, inputs, outputs in ("train", rows, labels), ("test", rows[:3] + 0.1, truth):
        table = pd.DataFrame(inputs).add_prefix("x")
        (table if outputs is None else table.assign(y=outputs)).to_csv(
            folder / f"{name}.csv", index=False
        )
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in options.items()
    ]
    flags += [f"--observable={each}" for each in np.atleast_1d(observable)]
    line = [binary, "predict", "net.qasm", "--train=train.csv", "--test=test.csv", "--json"]
    done = subprocess.run([*line, *flags], cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    for warning in result["warnings"]:
        warning["message"] = _native.spell(warning["message"])
    return result


def as_json(report):
    def plain(value):
        value = np.asarray(value)
        return (
            np.where(np.isfinite(value), value, None) if value.dtype == float else value
        ).tolist()

    return json.loads(json.dumps(vars(report), default=plain))


def assert_same(report, expected, without=()):
    found = {key.rstrip("_"): value for key, value in as_json(report).items()}
    for key in (found.keys() | expected.keys()) - set(without):
        assert found.get(key) == expected.get(key), key


@pytest.mark.parametrize(
    ("kind", "circuit", "observable", "rows", "labels", "truth", "options"), CASES
)
def test_each_kind_of_warning_comes_from_all(
    binary, tmp_path, kind, circuit, observable, rows, labels, truth, options
):
    classify = {"classify": True} if labels.dtype.kind == "U" else {}
    tables = rows, labels, truth
    expected = command_line(binary, tmp_path, circuit, observable, *tables, options | classify)
    assert kind in [warning["kind"] for warning in expected["warnings"]]

    def predict(test=rows[:3] + 0.1, truth=truth, **more):
        return qntk.predict(
            circuit, observable, rows, labels, test, truth, **options, **classify, **more
        )

    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        assert_same(predict(), expected)
    assert [each.message.kind for each in raised] == [each["kind"] for each in expected["warnings"]]
    saved = options | classify | {"checkpoint": "first.run"}
    assert command_line(binary, tmp_path, circuit, observable, *tables, saved) == expected
    assert_same(predict(checkpoint=tmp_path / "second.run"), expected)
    with ThreadPoolExecutor(2) as executor:
        assert_same(predict(executor=executor, shards=3), expected)

    if "baselines" in options:
        return
    estimator = (qntk.NtkClassifier if classify else qntk.NtkRegressor)(
        circuit, observable, **options
    )
    alone = as_json(predict(None, None, save=tmp_path / "fit"))
    assert_same(estimator.fit(rows, labels).report_, alone | {"class": alone["class_"]}, ["class_"])


@pytest.mark.parametrize("options", [{}, {"bias": True}, {"precision": 0.03}])
def test_saved_and_split_runs_go_on_to_the_precision(binary, tmp_path, options):
    options = options | {"init": "uniform:0:3", "ridge": 0}
    # No exact method is quick on a parameter that stands in two gates.
    deep = qntk.ansatz("brickwork", qubits=4, depth=3, encoding="angle") + "rx(_theta_0_) q[1];"
    rows, labels = X[:12], Y[:12]

    def predict(**more):
        return qntk.predict(deep, "sum-z", rows, labels, rows[:3] + 0.1, **options, **more)

    def by_command(**more):
        return command_line(binary, tmp_path, deep, "sum-z", rows, labels, None, options | more)

    expected = by_command()
    assert expected["samples"] > 256
    for _ in "begun", "resumed":
        assert by_command(checkpoint="run") == expected
    assert_same(predict(checkpoint=tmp_path / "run"), expected)
    with ThreadPoolExecutor(2) as executor:
        assert_same(predict(executor=executor, shards=3), expected)


def test_one_point_is_evaluated_once_by_all(tmp_path):
    options = {"init": "normal:0", "centre": [0.4]}
    plain = qntk.kernel(WAVE, "Z0", X[:1], **options)
    assert_allclose(plain.ntk, np.sin(X[:1, :1] + 0.4) ** 2)
    assert (plain.samples, plain.stderr.max()) == (0, 0)
    with pytest.warns(qntk.QntkWarning, match="needs no samples"):
        saved = qntk.kernel(WAVE, "Z0", X[:1], checkpoint=tmp_path / "run", **options)
    assert as_json(saved) == as_json(plain)
    assert not list(tmp_path.iterdir())
    # It would refuse any task.
    executor = ThreadPoolExecutor()
    executor.shutdown()
    assert as_json(qntk.kernel(WAVE, "Z0", X[:1], executor=executor, **options)) == as_json(plain)


def test_noisy_labels_need_no_setting():
    rows = np.random.default_rng(2).uniform(0, 1.5, (120, 4))
    labels = 0.4 * np.cos(2 * rows[:, 0]) + np.random.default_rng(3).normal(0, 0.05, 120)
    for estimator in qntk.NtkRegressor(), qntk.NtkRegressor(mean_only=True):
        assert estimator.fit(rows[:55], labels[:55]).score(rows[55:], labels[55:]) > 0.9
    assert qntk.predict(BRICKS, "sum-z", X, Y, X, check=0).check is None


def test_the_warnings_about_a_model_are_in_each_result():
    evolved = QuantumCircuit(2)
    evolved.ry(Parameter("x0"), 0)
    evolved.append(PauliEvolutionGate(SparsePauliOp(["XI", "ZZ"]), Parameter("t")), [0, 1])
    mapped = transpile(
        evolved, coupling_map=[[0, 1]], basis_gates=["cx", "rz", "sx"], initial_layout=[1, 0]
    )
    rows = X[:4, :1]
    for circuit, kind in (evolved, "product-formula"), (mapped, "layout"):
        with pytest.warns(qntk.QntkWarning) as raised:
            model = qntk.Model(circuit, "Z0 + Z1")
        assert [each.message.kind for each in raised if each.category is qntk.QntkWarning] == [kind]
        for report in [
            qntk.kernel(circuit, "Z0 + Z1", rows),
            qntk.inspect(model, None, rows),
            qntk.predict(model, None, rows, Y[:4], rows),
            qntk.train(model, None, rows, Y[:4], steps=1),
            qntk.audit(model, None, rows, Y[:4], hide=[0], ridge=1),
            qntk.NtkRegressor(circuit, "Z0 + Z1").fit(rows, Y[:4]).report_,
        ]:
            assert [warning["kind"] for warning in report.warnings].count(kind) == 1


@pytest.mark.parametrize(
    "centre",
    [
        {"b": 0, "a": np.pi},
        pd.Series({"b": 0, "a": np.pi}),
        pd.DataFrame({"b": [0], "a": [np.pi]}),
        pd.DataFrame({"value": [0, np.pi]}, index=["b", "a"]),
        pd.Series([np.pi, 0]),
        np.array([[np.pi], [0]]),
    ],
)
def test_a_centre_goes_by_its_names(centre):
    qasm = "OPENQASM 3; input float a; input float b; qubit q; ry(a) q; rz(b) q;"
    assert_allclose(qntk.kernel(qasm, "Z0", init="normal:0", centre=centre).mean, [-1])
    with pytest.raises(qntk.Error, match=r"centre: .* but not b"):
        qntk.kernel(qasm, "Z0", centre={"a": 1, "c": 2})
