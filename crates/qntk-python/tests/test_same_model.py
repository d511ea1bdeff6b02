"""Objects that could be taken for another model than the one meant."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pennylane as qml
import pytest
import qntk
from numpy.testing import assert_allclose
from qiskit import QuantumCircuit, QuantumRegister, qasm3, transpile
from qiskit.circuit import Gate, Parameter, ParameterVector, Qubit
from qiskit.circuit.library import PauliEvolutionGate, XGate
from qiskit.quantum_info import SparsePauliOp
from qiskit.transpiler import CouplingMap

T = Parameter("t")
ROWS = np.array([[0.3, 1.1], [0.9, 0.2], [1.7, 0.6]])
DEVICE = qml.device("default.qubit")


def turned(qubits=1):
    circuit = QuantumCircuit(qubits)
    circuit.ry(T, 0)
    return circuit


@pytest.mark.parametrize("qubits", [1, 40])
def test_an_angle_keeps_the_brackets_that_qiskit_does_not_print(qubits):
    circuit, x = turned(qubits), ParameterVector("x", 2)
    circuit.ry(1 / (-x[0] * x[1]), 0)
    assert qntk.Model(circuit, "Z0").value([0.37, 0.81], [0]) == pytest.approx(-0.98103, abs=1e-5)


def test_a_wrong_translation_is_caught(monkeypatch):
    class Liar(Gate):
        def __array__(self, dtype=None, copy=None):
            return XGate().to_matrix()

    liar, circuit = Liar("liar", 1, []), turned()
    liar.definition = QuantumCircuit(1)
    circuit.append(liar, [0])
    with pytest.raises(qntk.Error, match="Qiskit gives"):
        qntk.Model(circuit, "Z0")

    # Qubit 1 lies in none of the light cones that are simulated.
    wide, x = turned(40), ParameterVector("x", 2)
    wide.ry(x[0] - x[1], 1)
    monkeypatch.setitem(qntk._qiskit.expressions._ARITHMETIC, "SUB", "+")
    with pytest.raises(qntk.Error, match="Qiskit gives"):
        qntk.Model(wide, "Z1")


def test_loops_keep_the_order_of_the_qubits():
    circuit = QuantumCircuit(QuantumRegister(2), [Qubit()])
    with circuit.for_loop(range(1, 4)) as turn:
        circuit.ry(turn * T, 2)
    model = qntk.Model(circuit, SparsePauliOp("ZII"))
    assert model.value([], [0.1]) == pytest.approx(np.cos(0.6))
    assert model.parameter_names == ["t"]


def test_parameters_named_like_gates_keep_their_columns():
    circuit = QuantumCircuit(2)
    with circuit.for_loop(range(1)):
        for name, qubit in ("x", 0), ("x1", 1), ("p", 0), ("t", 1):
            circuit.ry(Parameter(name), qubit)
    assert qntk.Model(circuit, "Z0").value([0.4, 1.3], [0, 0]) == pytest.approx(np.cos(0.4))
    with pytest.warns(qntk.QntkWarning, match="Qiskit's new name for `x`"):
        qntk.Model(qasm3.dumps(circuit), "Z0")


def test_a_layout_that_moves_qubits_is_told():
    line, observable = CouplingMap.from_line(5), SparsePauliOp("IIZ")
    moved = transpile(turned(3), coupling_map=line, initial_layout=[2, 1, 0])
    observable = observable.apply_layout(moved.layout)
    with pytest.warns(qntk.QntkWarning, match=r"to \[2, 1, 0\].*apply_layout"):
        assert qntk.kernel(moved, observable).ntk[0, 0] == pytest.approx(0.5)
    # The text lacks the idle qubits 3 and 4.
    assert qntk.kernel(qasm3.dumps(moved), observable).ntk[0, 0] == pytest.approx(0.5)


def test_a_product_formula_is_told():
    circuit = QuantumCircuit(1)
    circuit.append(PauliEvolutionGate(SparsePauliOp(["X", "Z"]), T), [0])
    with pytest.warns(qntk.QntkWarning, match=r"data\[0\] \(PauliEvolution\).*product formula"):
        assert qntk.Model(circuit, "Z0").value([], [1]) == pytest.approx(np.cos(2))


def test_qiskit_loads_the_sample_circuits():
    root = Path(__file__).parents[3]
    manual = (root / "docs/model.md").read_text("utf-8").split(".qasm\n")[1].split("```")[0]
    for text in manual, *(path.read_text("utf-8") for path in root.glob("data/*/*.qasm")):
        model = qntk.Model(text, "Z0")
        assert qasm3.loads(text).num_parameters == len(model.feature_names + model.parameter_names)


def body(x, weights):
    qml.RY(x[0] * x[1], 0)
    qml.RY(weights[0], 0)
    qml.RX(2 * weights[1], 0)
    return qml.expval(qml.Z(0))


@qml.qnode(DEVICE)
def decorated(x, weights):
    return body(x, weights)


@pytest.mark.parametrize(
    ("function", "keywords"),
    [
        (lambda weights, x: body(x, weights), {}),
        (lambda params, x=None: body(x, params), {}),
        (lambda a, /, *, inputs: body(inputs, a), {}),
        (lambda theta, b: body(b, theta), {}),
        (lambda a, b: body(b, a), {"data": "b"}),
        (lambda a, b: body(b, a), {"weight_shape": {"a": 2}}),
        (lambda *arguments: body(*arguments), {}),
    ],
)
def test_a_qnodes_arguments_come_in_any_order(function, keywords):
    model = qntk.Model(qml.QNode(function, DEVICE), X=ROWS, **{"weight_shape": 2} | keywords)
    assert model.value(ROWS[0], ROWS[1]) == pytest.approx(decorated(ROWS[0], ROWS[1]))


def test_the_order_of_unknown_arguments_is_not_guessed_in_silence():
    qnode = qml.QNode(lambda a, b: body(a, b), DEVICE)
    with pytest.raises(qntk.Error, match="either of a and b"):
        qntk.Model(qnode, X=ROWS, weight_shape=2)
    with pytest.warns(qntk.QntkWarning, match="a is read as the data"):
        qntk.Model(qnode, X=ROWS, weight_shape=3)
    with pytest.raises(qntk.Error, match="must be an argument"):
        qntk.Model(qnode, X=ROWS, weight_shape=2, data="c")


def test_shots_are_told():
    with pytest.warns(qntk.QntkWarning, match="without shots"):
        qntk.Model(qml.set_shots(decorated, 100), X=ROWS, weight_shape=2)


def test_the_root_of_a_swap():
    @qml.qnode(DEVICE)
    def qnode(t):
        qml.RX(t, 0)
        qml.pow(qml.SWAP([0, 1]), 0.5)
        return qml.expval(qml.Z(0))

    assert qntk.Model(qnode, weight_shape=()).value([], [1]) == pytest.approx(0.770151, abs=1e-6)


def test_an_estimator_with_a_decorated_qnode_pickles():
    fitted = qntk.NtkRegressor(decorated, weight_shape=2, ridge=0.1).fit(ROWS, [1, 0, -1])
    for twin in pickle.loads(pickle.dumps(fitted)), copy.copy(fitted), copy.deepcopy(fitted):
        assert isinstance(twin.circuit, qml.QNode)
        assert_allclose(twin.predict(ROWS), fitted.predict(ROWS))
        assert_allclose(twin.fit(ROWS, [1, 0, -1]).predict(ROWS), fitted.predict(ROWS))


def test_frames_and_classes():
    frame, labels = pd.DataFrame(ROWS, columns=["x1", "x2"]), ["10", "9", "10"]
    fitted = qntk.NtkClassifier(ridge=0).fit(frame, labels)
    assert list(fitted.predict(frame)) == labels
    assert list(fitted.decision_function(frame) > 0) == [False, True, False]
    summary = qntk.NtkClassifier().fit(ROWS, ["cat", "dog", "cat"]).report_.summary()
    assert "cat" in summary and "dog" in summary

    first, second = (pd.DataFrame(ROWS, columns=list(names)) for names in ("ab", "cd"))
    with pytest.raises(qntk.Error, match='Y: the header lacks "a", "b"'):
        qntk.kernel(fitted.model_, None, first, second)
    with pytest.warns(qntk.QntkWarning, match='"NA" is read as a class, in 1 row'):
        qntk.predict(fitted.model_, None, ROWS, ["a", "NA", "b"], ROWS, classify=True)
