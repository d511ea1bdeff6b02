"""A QNode's model is what its user gets by calling it, and the check notices when it is not."""

import numpy as np
import pennylane as qml
import pytest
import qntk
from numpy.testing import assert_allclose
from qntk._pennylane import operators
from qntk._pennylane import qnode as tracing

WEIGHTS = np.array([2.5, 0.2, 1.0])


def turns(wires, device="default.qubit", **keywords):
    @qml.qnode(qml.device(device, **keywords))
    def circuit(weights):
        for weight, wire in zip(weights, wires, strict=False):
            qml.RY(weight, wire)
        return qml.probs()

    return circuit


def value(qnode, weights=WEIGHTS):
    return qntk.Model(qnode, weight_shape=len(weights)).value([], weights)


def test_probabilities_on_a_device_without_wires():
    assert_allclose(value(turns([1, 0])), [0.098, 0.892, 0.001, 0.009], atol=1e-3)


@pytest.mark.parametrize("wires", [[2, 0, 1], [2, 0], ["b", "a"]])
@pytest.mark.parametrize(
    "device", ["default.qubit", "default.mixed", "lightning.qubit", "reference.qubit"]
)
def test_each_device_has_its_order_of_wires(device, wires):
    assert_allclose(value(turns(wires, device)), turns(wires, device)(WEIGHTS), atol=1e-12)


def test_a_decomposition_decides_which_wire_comes_first():
    @qml.qnode(qml.device("default.qubit"))
    def circuit(weights):
        qml.SimplifiedTwoDesign(weights[:2], np.zeros((0, 1, 2)), ["a", "b"])
        qml.adjoint(qml.AngleEmbedding)(weights[1:], ["c", "d"])
        return qml.probs()

    assert_allclose(value(circuit), circuit(WEIGHTS), atol=1e-12)


def appending(operation):
    @qml.transform
    def transform(tape):
        return [tape.copy(operations=[*tape.operations, operation])], lambda results: results[0]

    return transform


def chain(qubits=1, device="default.mixed", entangled=0, **keywords):
    @qml.qnode(qml.device(device, **keywords))
    def circuit(weights):
        for wire in range(qubits):
            qml.RY(weights[0], wire)
        for wire in reversed(range(entangled)):
            qml.CNOT([wire + 1, wire])
        return qml.expval(qml.Z(0))

    return circuit


DEPOLARIZED = appending(qml.DepolarizingChannel(0.3, 0))


@pytest.mark.parametrize("qubits", [1, 30])
def test_a_users_transform_adds_its_channel(qubits):
    assert value(DEPOLARIZED(chain(qubits)), [1.0]) == pytest.approx(0.6 * np.cos(1))


@pytest.mark.parametrize(
    "qnode",
    [
        qml.transforms.split_non_commuting(appending(qml.AmplitudeDamping(0.2, 0))(chain())),
        qml.transforms.merge_rotations(DEPOLARIZED(chain())),
        appending(qml.RX(0.3, 0))(chain(device="default.qubit")),
        qml.QNode(chain().func, DEPOLARIZED(qml.device("default.mixed"))),
    ],
)
def test_other_transforms_that_change_the_value(qnode):
    assert value(qnode, [1.0]) == pytest.approx(qnode([1.0]))
    assert abs(qnode([1.0]) - np.cos(1)) > 0.01


def test_a_transform_that_needs_numbers_must_keep_the_value():
    def looking(channels):
        @qml.transform
        def transform(tape):
            more = channels if tape.operations[0].data[0] > -9 else []
            return [tape.copy(operations=[*tape.operations, *more])], lambda results: results[0]

        return transform

    assert value(looking([])(chain()), [1.0]) == pytest.approx(np.cos(1))
    for qnode in chain(), chain(30, entangled=29):
        with pytest.raises(qntk.Error, match="leave out the QNode's transforms"):
            value(looking([qml.BitFlip(0.1, 0)])(qnode), [1.0])


@pytest.mark.filterwarnings("ignore:the model is the QNode's exact value")
@pytest.mark.parametrize("shots", [None, 10])
def test_the_check_catches_a_wrong_order_of_wires(monkeypatch, shots):
    qnode = qml.set_shots(turns([1, 0]), shots)
    assert_allclose(value(qnode), turns([1, 0])(WEIGHTS))
    monkeypatch.setattr(tracing, "all_wires", lambda qnode, tape, *_: tape.wires)
    with pytest.raises(qntk.Error, match="at a random point"):
        value(qnode)


@pytest.mark.parametrize(
    ("module", "name", "wrong", "qnode"),
    [
        (tracing, "final_level", 0, DEPOLARIZED(chain())),
        (operators, "write_channel", [], DEPOLARIZED(chain())),
        (operators, "write_channel", [], DEPOLARIZED(chain(30, entangled=3))),
        (operators, "write_channel", [], DEPOLARIZED(chain(device="default.qubit"))),
        (tracing, "write_device_readout", [], chain(readout_prob=0.1)),
    ],
)
def test_the_check_catches_lost_noise(monkeypatch, module, name, wrong, qnode):
    assert abs(value(qnode, [1.0])) < 0.81 * np.cos(1)
    monkeypatch.setattr(module, name, lambda *_: wrong)
    with pytest.raises(qntk.Error, match="at a random point"):
        value(qnode, [1.0])


def test_gates_are_checked_where_the_noise_is_too_wide(monkeypatch):
    qnode = DEPOLARIZED(chain(12, entangled=11))
    with pytest.warns(qntk.QntkWarning, match="of the noise was not checked"):
        qntk.Model(qnode, weight_shape=1)
    monkeypatch.setitem(operators._GATES, qml.CNOT, "cz")
    with pytest.raises(qntk.Error, match="at a random point"):
        qntk.Model(qnode, weight_shape=1)


def test_a_wide_observable_is_checked_term_by_term():
    paulis = qml.Hamiltonian([1, 2], [qml.I(range(40)), qml.Z(1) @ qml.I(range(2, 40))])
    observable = paulis + 3 * qml.Projector([0], 8) @ qml.Z(9)

    @qml.qnode(qml.device("default.qubit"))
    def circuit(weights):
        qml.AngleEmbedding([weights[0]] * 40, range(40))
        return qml.expval(observable)

    expected = 1 + 2 * np.cos(1) + 3 * np.cos(0.5) ** 2 * np.cos(1)
    assert value(circuit, [1.0]) == pytest.approx(expected)
