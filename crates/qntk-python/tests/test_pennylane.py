import functools
import itertools
import math

import numpy as np
import pennylane as qml
import pytest
import qntk
from numpy.testing import assert_allclose

WIRES = range(3)
X = np.random.default_rng(0).uniform(0.1, 0.9, (3, 3))
HAMILTONIAN = 0.5 * qml.Z(0) @ qml.X(1) - qml.Y(2) + 0.3 * qml.Z(1) + 0.1 * qml.I(0)


def qnode(body, observable=HAMILTONIAN):
    """The body between fixed layers, so that the value sees each of its gates."""

    def circuit(x, weights):
        for wire in WIRES:
            qml.Rot(0.3, 0.9 + wire, 0.5, wire)
        body(x, weights)
        qml.StronglyEntanglingLayers(np.arange(9.0).reshape(1, 3, 3), WIRES)
        return qml.expval(observable)

    return qml.QNode(circuit, qml.device("default.qubit"))


def check(circuit, shape, rows=X):
    model = qntk.Model(circuit, X=rows, weight_shape=shape)
    weights = np.random.default_rng(1).normal(size=shape)
    for x in rows:
        assert model.value(x, weights) == pytest.approx(circuit(x, weights), abs=1e-10)
    return model


def test_the_kernel_is_the_average_of_pennylanes_gradients():
    @qml.qnode(qml.device("default.qubit"))
    def circuit(x, weights):
        qml.AngleEmbedding(np.arctan(x), WIRES, rotation="Y")
        qml.BasicEntanglerLayers(weights, WIRES)
        return qml.expval(HAMILTONIAN)

    # Three points on the circle average any product of two first harmonics exactly.
    grid = itertools.product(np.arange(3) * 2 * np.pi / 3, repeat=3)
    gradient = qml.grad(circuit, 1)
    slopes = np.array([[gradient(x, qml.numpy.array([w]))[0] for x in X] for w in grid])
    result = qntk.kernel(circuit, X=X, weight_shape=(1, 3))
    assert (result.method, result.class_) == ("exact", "product")
    assert_allclose(result.ntk, np.einsum("wik,wjk->ij", slopes, slopes) / 27, atol=1e-12)


def block(weights, wires):
    qml.CRY(weights[0] - weights[1], wires)


BODIES = {
    "strongly entangling": ((2, 3, 3), lambda x, w: qml.StronglyEntanglingLayers(w, WIRES)),
    "basic entangler": ((2, 3), lambda x, w: qml.BasicEntanglerLayers(w, WIRES, qml.RY)),
    "two-design": ((2, 2, 2), lambda x, w: qml.SimplifiedTwoDesign(x, w, WIRES)),
    "random layers": ((2, 4), lambda x, w: qml.RandomLayers(w, WIRES, seed=3)),
    "iqp": ((), lambda x, w: (qml.IQPEmbedding(x, WIRES, n_repeats=2), qml.RX(w, 0))),
    "qaoa embedding": ((2, 6), lambda x, w: qml.QAOAEmbedding(x, w, WIRES)),
    "arbitrary unitary": (15, lambda x, w: qml.ArbitraryUnitary(w, [2, 0])),
    "arbitrary state": (6, lambda x, w: qml.ArbitraryStatePreparation(w, [1, 2])),
    "trotter": (1, lambda x, w: qml.ApproxTimeEvolution(HAMILTONIAN, w[0], 2)),
    "trotter product": (1, lambda x, w: qml.TrotterProduct(HAMILTONIAN, w[0], n=2, order=2)),
    "evolve": (1, lambda x, w: qml.evolve(qml.X(0) @ qml.Y(2) + 0.4 * qml.Z(1), w[0])),
    "mps": (
        (2, 2),
        lambda x, w: qml.MPS(WIRES, 2, block, 2, w),
    ),
    "gates": (
        9,
        lambda x, w: (
            qml.U3(*w[:3], 0),
            qml.CRot(w[3], x[0], 0.2, [0, 1]),
            qml.IsingXY(w[4], [1, 2]),
            qml.IsingYY(w[5], [0, 2]),
            qml.SingleExcitation(w[6], [2, 0]),
            qml.ControlledPhaseShift(w[7], [1, 0]),
            qml.PauliRot(w[8], "XIY", WIRES),
            [gate(1) for gate in (qml.S, qml.T, qml.SX, qml.H, qml.Y, qml.Barrier)],
            [gate([2, 1]) for gate in (qml.ISWAP, qml.ECR, qml.CY, qml.CH, qml.SWAP, qml.SISWAP)],
            [gate(wires=WIRES) for gate in (qml.Toffoli, qml.CSWAP, qml.QFT)],
            qml.QubitUnitary(qml.matrix(qml.CRX(0.4, [0, 1])), [1, 2]),
        ),
    ),
    "exponential": (1, lambda x, w: qml.exp(qml.X(0) @ qml.Y(1), -1j * w[0] * x[0] / 2)),
    "modifiers": (
        (1, 2, 3),
        lambda x, w: (
            qml.adjoint(qml.StronglyEntanglingLayers)(w, [0, 2]),
            qml.ctrl(qml.adjoint(qml.U3(*x, 1)), [2, 0], control_values=[0, 1]),
            qml.ctrl(qml.GlobalPhase(x[0]), 1),
            qml.ctrl(qml.adjoint(qml.QubitUnitary([[0.6j, 0.8], [-0.8j, 0.6]], 0)), [1, 2]),
            qml.pow(qml.RX(x[1], 0), 3),
            qml.prod(qml.RX(x[2], 2), qml.S(2)),
        ),
    ),
    "functions": (
        3,
        lambda x, w: (
            qml.AngleEmbedding(np.arcsin(x) * np.tanh(x - 0.5) / np.linalg.norm(x), WIRES),
            qml.RY((np.pi - x[0]) * (np.pi - x[1]) - -(x[2] ** 2) + 2 ** x[0] + w[0], 0),
            qml.RZ(qml.math.cos(x[0]) + qml.numpy.log1p(abs(-x[1])) + (-7 * x[2]) % 2, 1),
            qml.RX(np.mean(np.sqrt(x)) - (w[1] - np.float64(2) * x[0]) / -3 + x @ w, 2),
        ),
    ),
}


@pytest.mark.parametrize("name", BODIES)
def test_templates_gates_and_functions(name):
    shape, body = BODIES[name]
    check(qnode(body), shape)


def test_twelve_features_keep_their_order():
    @qml.qnode(qml.device("default.qubit"))
    def circuit(x, weights):
        qml.AngleEmbedding(x, range(12))
        for wire in reversed(range(12)):
            qml.RX(weights[wire], wire)
        return qml.expval(qml.dot(np.arange(1.0, 13), [qml.Z(wire) for wire in range(12)]))

    rows = np.random.default_rng(0).normal(size=(3, 12))
    expected = np.cos(rows[:, None] - rows[None]) @ np.arange(1, 13) ** 2 / 2
    assert_allclose(qntk.kernel(circuit, X=rows, weight_shape=12).ntk, expected)
    report = qntk.inspect(circuit, inputs=rows, weight_shape=12)
    assert report.parameter_names == [f"weights[{i}]" for i in range(12)]
    assert_allclose(report.gradient_variance, np.arange(1, 13) ** 2 / 2)


def test_basis_embedding_named_wires_and_named_weights():
    wires = ["b", "a", 7]

    @functools.partial(qml.set_shots, shots=10)
    @qml.qnode(qml.device("default.qubit", wires=wires))
    def circuit(bits, x, bias):
        qml.BasisEmbedding(bits, wires)
        qml.BasicEntanglerLayers(x, wires)
        qml.RY(bias, "a")
        return qml.expval(qml.Z("a") + qml.Projector([0, 1], ["b", 7]) + 2 * qml.Hadamard(7))

    constructor, bits = qml.BasisState.__init__, [[0, 1, 1], [1, 0, 0]]
    with pytest.warns(qntk.QntkWarning, match="without shots"):
        model = qntk.Model(circuit, X=bits, weight_shape={"x": (1, 3), "bias": ()})
    assert qml.BasisState.__init__ is constructor
    assert model.parameter_names == ["x[0, 0]", "x[0, 1]", "x[0, 2]", "bias"]
    expected = qml.set_shots(circuit, None)(bits[0], np.array([[1.0, 2, 3]]), 4.0)
    assert model.value(bits[0], [1, 2, 3, 4]) == pytest.approx(expected)
    assert qntk.kernel(model, X=bits).class_ == "clifford"
    with pytest.raises(qntk.Error, match="row 0"):
        qntk.kernel(model, X=X)


def test_bits_that_are_computed():
    @qml.qnode(qml.device("default.qubit"))
    def circuit(x, weights):
        qml.BasisState([1 - x[0], 1, x[1]], WIRES)
        qml.BasicEntanglerLayers(weights, WIRES)
        return qml.expval(HAMILTONIAN)

    model = check(circuit, (2, 3), np.array([[0, 0], [1, 0], [1, 1]]))
    with pytest.raises(qntk.Error, match="row 1"):
        qntk.kernel(model, X=[[0, 0], [0.5, 0]])


class Misdescribed(qml.operation.Operation):
    """A gate whose decomposition is not its matrix."""

    compute_matrix = staticmethod(qml.RX.compute_matrix)

    @staticmethod
    def compute_decomposition(angle, wires):
        return [qml.RX(-angle, wires)]


def wide(gate, reach):
    @qml.qnode(qml.device("default.qubit"))
    def circuit(weights):
        for wire in range(40):
            gate(weights[wire], wire)
        for wire in range(reach):
            qml.CNOT([wire, wire + 1])
        return qml.expval(qml.Y(reach) + qml.Y(39) + qml.I(0))

    return circuit


def test_a_wide_qnode_is_checked_on_light_cones():
    assert qntk.kernel(wide(qml.RX, 0), weight_shape=40).ntk[0, 0] == pytest.approx(1)
    assert qntk.Model(wide(qml.RX, 5), weight_shape=40).qubits == 40
    with pytest.raises(qntk.Error, match="at a random point"):
        qntk.Model(wide(Misdescribed, 5), weight_shape=40)
    with pytest.warns(qntk.QntkWarning, match="not checked"):
        qntk.Model(wide(qml.RX, 30), weight_shape=40)


def test_transforms_count():
    circuit = qnode(lambda x, w: (qml.RX(x[0], 0), qml.RX(w[0], 0)))
    check(qml.transforms.split_non_commuting(qml.transforms.merge_rotations(circuit)), 1)

    @qml.transform
    def doubled(tape):
        return [tape], lambda results: 2 * results[0]

    check(doubled(circuit), 1)

    @qml.transform
    def clipped(tape):
        return [tape], lambda results: max(results[0], 9.0)

    with pytest.raises(qntk.Error, match="at a random point"):
        check(clipped(circuit), 1)


def test_inputs_outside_the_unit_interval():
    check(qnode(lambda x, w: qml.RX(np.log(x[0] - 5) + w[0], 0)), 1, X + 5)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda x, w: qml.RX(w[0] if x[0] > 0.5 else 0, 0), r"decides on the value of `x\[0\]`"),
        (lambda x, w: qml.RX(math.sin(x[1]) + w[0], 0), r"plain number of `x\[1\]`"),
        (lambda x, w: qml.RX(np.floor(w[0]), 0), r"operation 3 \(RX\): .* not differentiable"),
        (lambda x, w: qml.RX(x, 0), "batch"),
        (lambda x, w: qml.RX(1j * w[0], 0), r"operation 3 \(RX\): the complex"),
        (lambda x, w: qml.RX(w[5], 0), "weight_shape"),
        (lambda x, w: qml.RX(w[0] + np.random.normal(), 0), "at a random point"),
        (lambda x, w: Misdescribed(w[0], 0), "at a random point"),
        (lambda x, w: qml.AmplitudeEmbedding(x[:2], 0, normalize=True), "QNode"),
        (lambda x, w: qml.BitFlip(w[0], 0), "BitFlip"),
        (lambda x, w: qml.measure(0, postselect=1), "postselects"),
        (lambda x, w: qml.evolve(qml.X(0) + qml.Z(0), w[0]), "do not commute"),
    ],
)
def test_refusals(body, message):
    with pytest.raises(qntk.Error, match=message):
        qntk.Model(qnode(body), X=X, weight_shape=1)


def test_a_qnode_gives_expectations_or_a_few_probabilities():
    for measure, message in [
        (lambda w: qml.probs(range(7)), "up to 6 wires"),
        (lambda w: [qml.expval(qml.Z(0)), qml.state()], "must return qml.expval"),
        (lambda w: qml.expval(qml.s_prod(w[0] * w[0], qml.Z(0))), "multiply one another"),
    ]:
        with pytest.raises(qntk.Error, match=message):
            qntk.Model(qml.QNode(measure, qml.device("default.qubit")), weight_shape=1)


def test_an_operator_as_the_observable_of_any_circuit():
    circuit = qntk.ansatz("brickwork", qubits=3, depth=1, encoding="angle")
    theirs = qntk.kernel(circuit, HAMILTONIAN, X)
    ours = qntk.kernel(circuit, "0.5 Z0 X1 - Y2 + 0.3 Z1 + 0.1", X)
    assert_allclose(theirs.ntk, ours.ntk)
    assert_allclose(theirs.mean, ours.mean)
    for observable, message in (qml.Z("a"), "wires with names"), (1j * qml.Z(0), "not Hermitian"):
        with pytest.raises(qntk.Error, match=message):
            qntk.Model(circuit, observable)


def test_a_projector_on_many_wires_stays_a_product():
    def circuit(measured):
        def body(weights):
            for wire in range(40):
                qml.RX(weights[wire], wire)
            return qml.expval(measured)

        return qml.QNode(body, qml.device("default.qubit"))

    with pytest.warns(UserWarning, match="not checked"):
        report = qntk.kernel(circuit(1 - qml.Projector([0] * 40, range(40))), weight_shape=40)
    assert report.ntk[0, 0] == pytest.approx(40 / 8 * (3 / 8) ** 39, rel=1e-9, abs=0)
    mixed = 2 * qml.Projector([1, 0], [3, 1]) @ qml.Y(2) + qml.Projector([1], 5)
    assert "one3" in qntk.Model(circuit(mixed), weight_shape=40).observable
