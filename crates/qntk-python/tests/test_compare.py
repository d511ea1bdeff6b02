import pickle

import numpy as np
import pandas as pd
import pennylane as qml
import pytest
import qntk
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector

pytestmark = pytest.mark.filterwarnings("ignore::qntk.QntkWarning")
ROWS = np.random.default_rng(0).uniform(0, 2 * np.pi, (40, 2))
WAVE = np.cos(ROWS[:, 0] + 1)


def angle(qubits, scale=1.0):
    return qntk.ansatz("brickwork", qubits=qubits, depth=0, encoding="angle", scale=scale)


@qml.qnode(qml.device("default.qubit"))
def second_column(x, weights):
    qml.RY(x[0], 0)
    qml.RY(x[1], 1)
    qml.RY(weights[0], 1)
    return qml.expval(qml.Z(1))


def rotations(qubits):
    circuit = QuantumCircuit(qubits)
    for qubit, theta in enumerate(ParameterVector("t", qubits)):
        circuit.rx(theta, qubit)
    return circuit


def by_name(report):
    return {row["name"]: row for row in report.candidates}


def test_candidates_of_every_form_are_ranked_and_those_that_fail_say_why():
    candidates = {
        "text": angle(2, scale=2),
        "model": qntk.Model(angle(2), "Z0"),
        "pair": (angle(2), "Z1"),
        "qnode": {"circuit": second_column, "weight_shape": (1,)},
        "one column": {"circuit": angle(1), "columns": [0], "init": "normal:0.1"},
        "too wide": angle(3),
        "no file": "missing.qasm",
        "no keyword": {"circuit": angle(2), "depth": 3},
    }
    with pytest.warns(qntk.QntkWarning, match="no file: .*missing.qasm"):
        report = qntk.compare(candidates, "Z0", ROWS[:30], WAVE[:30], ROWS[30:], WAVE[30:])
    rows = by_name(report)
    assert {name for name, row in rows.items() if row["tied_with_best"]} == {"model", "one column"}
    assert rows["one column"]["test_score"] < 1e-3 < 0.5 < rows["qnode"]["score"]
    assert "columns=" in rows["too wide"]["error"]
    assert "'depth'" in rows["no keyword"]["error"]
    assert list(rows)[-3:] == ["too wide", "no file", "no keyword"]

    frame = pickle.loads(pickle.dumps(report)).to_frame()
    assert frame["score"].isna().tolist() == [False] * 5 + [True] * 3
    assert "rms error" in report.svg()


def test_classes_of_any_type_and_frames_give_the_same_scores():
    candidates = {scale: angle(2, scale) for scale in (1, 3)}
    plain = qntk.compare(candidates, "Z0", ROWS, WAVE > 0, classify=True)
    frame = pd.DataFrame(ROWS[:, ::-1], columns=["x1", "x0"])
    named = qntk.compare(candidates, "Z0", frame, np.where(WAVE > 0, "up", "down"), classify=True)
    assert plain.candidates == named.candidates
    assert (plain.metric, plain.candidates[0]["name"]) == ("accuracy", "1")
    assert plain.candidates[0]["score"] > 0.9


def test_a_function_of_the_size_finds_the_decays_of_a_global_and_a_local_cost():
    decay = qntk.compare(rotations, "all-zero", sizes=[2, 4, 8, 16]).decay
    assert (decay["kind"], decay["rate"]) == ("exponential", pytest.approx(3 / 8, abs=1e-3))

    def local(qubits):
        return rotations(qubits), " + ".join(f"{1 / qubits} zero{q}" for q in range(qubits))

    report = qntk.compare(local, sizes=range(2, 10, 2))
    assert (report.decay["kind"], report.decay["rate"]) == ("polynomial", pytest.approx(-2))
    assert by_name(report)["4"]["score"] == pytest.approx(1 / (8 * 4**2))


@pytest.mark.parametrize("inputs", [np.ones((2, 8)), lambda qubits: np.ones((2, qubits))])
def test_the_inputs_serve_every_size(inputs):
    report = qntk.compare(angle, "sum-z", inputs=inputs, sizes=[0, 2, 4, 8])
    assert report.decay["rate"] == pytest.approx(-1)
    assert "at least one qubit" in by_name(report)["0"]["error"]


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        (({}, "Z0"), {}, "give a candidate"),
        (({"a": angle(2)}, "Z0", ROWS, WAVE), {"inputs": ROWS}, "with no labels"),
        (({"a": angle(2)}, "Z0", ROWS), {"classify": True}, "need labels"),
        (({"a": angle(2)}, "Z0", ROWS, WAVE[1:]), {}, "one label for each row"),
        (({"a": angle(2)}, "Z0", ROWS, WAVE), {"budget": 0}, "budget"),
        (({"a": angle(2)}, "Z0", ROWS, WAVE), {"method": "guess"}, "guess"),
        (({"a": angle(2)}, "Z5", ROWS, WAVE), {}, "a: .*qubit"),
        ((rotations, "Z0"), {"sizes": [2, 2]}, "twice"),
        ((rotations, "Z0"), {"sizes": [2], "steps": 5}, "nothing is trained"),
    ],
)
def test_bad_arguments_are_named(arguments, keywords, message):
    with pytest.raises(qntk.Error, match=message):
        qntk.compare(*arguments, **keywords)
