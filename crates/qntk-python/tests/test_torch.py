"""The layer against PennyLane's TorchLayer and Qiskit's TorchConnector."""

import copy
import io
import multiprocessing
import pickle
import subprocess
import sys

import numpy as np
import pennylane as qml
import pytest
import qntk
import torch
from qiskit.circuit.library import real_amplitudes, zz_feature_map
from qiskit.primitives import StatevectorEstimator
from qiskit.quantum_info import SparsePauliOp
from qiskit_machine_learning.connectors import TorchConnector
from qiskit_machine_learning.gradients import ParamShiftEstimatorGradient
from qiskit_machine_learning.neural_networks import EstimatorQNN, SamplerQNN
from qntk.torch import Layer
from torch.testing import assert_close

WIRES = range(3)
ENTANGLING = {"weights": (2, 3, 3)}


def angles(inputs, weights):
    qml.AngleEmbedding(inputs, WIRES)
    qml.StronglyEntanglingLayers(weights, WIRES)
    return [qml.expval(qml.Z(wire)) for wire in WIRES]


def amplitudes(inputs, weights):
    qml.AmplitudeEmbedding(inputs, WIRES, pad_with=0.25)
    qml.StronglyEntanglingLayers(weights, WIRES)
    return qml.probs([2, 0])


def by_columns(inputs, scale, shift, last):
    for wire in WIRES:
        qml.RY(scale[wire] * torch.tanh(inputs[:, wire]) + shift, wire)
        qml.CRZ(torch.atan2(inputs[:, wire], inputs[:, wire - 1] - 0.2), [wire, (wire + 1) % 3])
    qml.RX(torch.sigmoid(last[0]) * inputs.clamp(-0.4, 0.9).sum(dim=1), 1)
    qml.RX(torch.relu(inputs[:, 2]) * torch.tensor(2.0) + torch.nn.functional.relu(last[1]), 2)
    return qml.expval(qml.X(0)), qml.expval(qml.Y(1) @ qml.Z(2))


def by_methods(inputs, weights):
    """NumPy's arrays have methods of these names, with other meanings."""
    spread = inputs.std(-1, keepdim=True) + torch.norm(inputs, dim=-1, keepdim=True)
    twice = (inputs / spread).view(-1, inputs.size(-1)).repeat(1, 2)
    qml.AngleEmbedding(twice[:, 1:4] * inputs.var(1, unbiased=False).unsqueeze(1), WIRES)
    qml.Rot(*weights.repeat(2)[:3], 1)
    qml.RY(inputs.transpose(0, 1)[2], 0)
    qml.AngleEmbedding(twice.view(-1, 3, 2).permute(0, 2, 1).flatten(1)[:, :3], WIRES, "Y")
    return [qml.expval(qml.Z(wire)) for wire in WIRES]


def repeated(inputs, weights):
    """Nothing in it shows that it is written for tensors."""
    qml.AngleEmbedding(inputs, WIRES)
    qml.Rot(*weights.repeat(2)[:3], 1)
    return qml.expval(qml.X(1))


def pooled(inputs, weights):
    qml.AngleEmbedding(inputs, WIRES, rotation="Y")
    qml.StronglyEntanglingLayers(weights[:1], WIRES)
    qml.cond(qml.measure(1), qml.Rot)(*weights[1, 0], wires=0)
    return [qml.expval(qml.X(0)), qml.probs(2)]


def noisy(inputs, weights):
    qml.AngleEmbedding(inputs, WIRES, rotation="Y")
    qml.AmplitudeDamping(0.2, 0)
    qml.StronglyEntanglingLayers(weights, WIRES)
    return qml.expval(qml.Z(0) + 0.5 * qml.X(1))


def first_of(inputs, weights):
    qml.AngleEmbedding(inputs, WIRES)
    qml.StronglyEntanglingLayers(weights, WIRES)
    return qml.expval(qml.Y(1))


def qnode(function):
    return qml.QNode(
        function, qml.device("default.mixed" if function is noisy else "default.qubit")
    )


def rows(*shape, dtype=torch.float64):
    return torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(1))


def results(module, inputs):
    """Its outputs, and the gradients of a loss by its input and by each parameter."""
    inputs = inputs.clone().requires_grad_()
    outputs = module(inputs)
    loss = (outputs * rows(*outputs.shape, dtype=outputs.dtype)).sin().sum()
    return outputs, torch.autograd.grad(loss, [inputs, *module.parameters()])


CASES = [
    (angles, ENTANGLING, (5, 3)),
    (angles, ENTANGLING, (3,)),
    (angles, ENTANGLING, (2, 4, 2)),
    (first_of, ENTANGLING, (5, 3)),
    (first_of, ENTANGLING, (3,)),
    (amplitudes, ENTANGLING, (5, 6)),
    (by_columns, {"scale": 3, "shift": 1, "last": [2]}, (9, 3)),
    (by_methods, {"weights": 2}, (5, 3)),
    (repeated, {"weights": 2}, (5, 3)),
    (pooled, ENTANGLING, (5, 3)),
    (noisy, ENTANGLING, (5, 3)),
]


@pytest.mark.parametrize(("function", "shapes", "shape"), CASES)
def test_it_stands_in_for_a_torch_layer(function, shapes, shape):
    layers = []
    for kind in qml.qnn.TorchLayer, Layer:
        torch.manual_seed(0)
        layers.append(kind(qnode(function), shapes).double())
    theirs, ours = layers
    assert_close(ours.state_dict(), theirs.state_dict(), rtol=0, atol=0)
    inputs = rows(*shape)
    assert_close(results(ours, inputs), results(theirs, inputs), rtol=0, atol=1e-9)
    assert ours.simulation_error == 0


@pytest.mark.parametrize("simulator", ["statevector", "propagation"])
def test_gradcheck(simulator):
    layer = Layer(qnode(angles), weight_shape=(2, 3, 3), simulator=simulator).double()

    def call(inputs, weights):
        return torch.func.functional_call(layer, {"weights": weights}, inputs)

    assert torch.autograd.gradcheck(call, (rows(4, 3).requires_grad_(), layer.weights))


def test_complex_amplitudes():
    theirs, ours = (kind(qnode(amplitudes), ENTANGLING) for kind in (qml.qnn.TorchLayer, Layer))
    ours.load_state_dict(theirs.state_dict())
    ours(rows(3, 8))
    inputs = rows(3, 8, dtype=torch.complex128).requires_grad_()
    expected = theirs.qnode(inputs, theirs.weights.double())
    found = ours.double()(inputs)
    assert_close(found, expected, rtol=0, atol=1e-9)
    gradients = [torch.autograd.grad(each[:, 1].sum(), inputs) for each in (found, expected)]
    assert_close(*gradients, rtol=0, atol=1e-9)


def qiskit_circuit():
    encoding, ansatz = zz_feature_map(2, reps=1), real_amplitudes(2, reps=1)
    symbols = {"input_params": encoding.parameters, "weight_params": ansatz.parameters}
    return encoding.compose(ansatz), symbols


def test_it_stands_in_for_a_torch_connector():
    circuit, symbols = qiskit_circuit()
    observables, exact = [SparsePauliOp("ZI"), SparsePauliOp("XY")], StatevectorEstimator()
    estimator = EstimatorQNN(
        circuit=circuit,
        observables=observables,
        estimator=exact,
        gradient=ParamShiftEstimatorGradient(exact),
        default_precision=0.0,
        input_gradients=True,
        **symbols,
    )
    sampler = SamplerQNN(
        circuit=circuit, interpret=lambda x: x % 2, output_shape=2, input_gradients=True, **symbols
    )
    pairs = SamplerQNN(
        circuit=circuit,
        interpret=lambda x: (x % 2, x // 2),
        output_shape=(2, 2),
        input_gradients=True,
        **symbols,
    )
    inputs = rows(3, 2, dtype=torch.float32)
    assert_close(
        Layer(pairs, np.arange(4.0))(inputs), TorchConnector(pairs, np.arange(4.0))(inputs)
    )
    connector = TorchConnector(estimator)
    values = qntk.Model(estimator).value(inputs, connector.state_dict())
    assert_close(torch.tensor(values).float(), connector(inputs))
    for network, ours in (
        (estimator, Layer(estimator)),
        (estimator, Layer(circuit, observables)),
        (sampler, Layer(sampler)),
    ):
        theirs = TorchConnector(network)
        ours.load_state_dict(theirs.state_dict())
        assert_close(results(ours, inputs), results(theirs, inputs))


def test_types_shapes_and_starts():
    start = {"weights": torch.full((2, 3, 3), 0.25)}
    layer = Layer(qnode(angles), weight_shapes=ENTANGLING, init_method=start)
    assert_close(layer.qnode_weights, start)
    assert not Layer(qnode(angles), ENTANGLING, torch.nn.init.zeros_).weights.any()
    single, double = layer(rows(4, 3).float()), layer(rows(4, 3))
    assert (single.dtype, double.dtype) == (torch.float32, torch.float64)
    assert_close(single, double.float())
    assert_close(layer(rows(3, 4).T), layer(rows(3, 4).T.contiguous()))
    assert_close(layer(torch.ones(2, 3, dtype=torch.int64)), layer(torch.ones(2, 3)))
    outputs, (by_inputs, by_weights) = results(layer, rows(0, 3))
    assert (outputs.shape, by_inputs.shape, by_weights.any()) == ((0, 3), (0, 3), False)


class Hybrid(torch.nn.Module):
    """Its QNode refers to the module that holds it, as they often do."""

    def __init__(self):
        super().__init__()
        self.wires = WIRES

        @qml.qnode(qml.device("default.qubit"))
        def circuit(inputs, weights):
            qml.AngleEmbedding(inputs, self.wires)
            qml.BasicEntanglerLayers(weights, self.wires)
            return qml.expval(qml.Z(0))

        self.layer = Layer(circuit, {"weights": (2, 3)})

    def forward(self, inputs):
        return self.layer(inputs)


def test_it_is_copied_and_saved_before_and_after_its_first_call():
    def saved(module):
        torch.save(module, file := io.BytesIO())
        return torch.load(io.BytesIO(file.getvalue()), weights_only=False)

    hybrid, inputs = Hybrid(), rows(4, 3)
    ways = [copy.deepcopy, saved, lambda module: pickle.loads(pickle.dumps(module))]
    copies = [way(hybrid) for way in ways]
    expected = results(hybrid, inputs)
    for each in copies + [way(hybrid) for way in ways]:
        assert_close(results(each, inputs), expected, rtol=0, atol=0)
    assert b"pennylane" not in pickle.dumps(hybrid)


def test_a_hybrid_of_a_hundred_qubits_learns():
    torch.manual_seed(0)
    circuit = qntk.ansatz("brickwork", qubits=100, depth=2, encoding="angle")
    hybrid = torch.nn.Sequential(
        torch.nn.Linear(4, 100), Layer(circuit, "each-z"), torch.nn.Linear(100, 1)
    )
    inputs, losses = rows(16, 4, dtype=torch.float32), []
    optimizer = torch.optim.Adam(hybrid.parameters(), lr=0.02)
    for _ in range(40):
        optimizer.zero_grad()
        loss = (hybrid(inputs)[:, 0] - inputs[:, 0] * inputs[:, 1]).square().mean()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    assert losses[-1] < losses[0] / 20
    assert all(each.grad.abs().max() > 0 for each in hybrid.parameters())


def test_it_warns_where_truncation_matters():
    torch.manual_seed(0)
    circuit = qntk.ansatz("brickwork", qubits=10, depth=6, encoding="angle")
    exact, rough = Layer(circuit, "sum-z"), Layer(circuit, "sum-z", words=256)
    allowed = Layer(circuit, "sum-z", words=512, precision=0.9)
    for layer in rough, allowed:
        layer.load_state_dict(exact.state_dict())
    with pytest.warns(qntk.QntkWarning, match="drops Pauli words"):
        error = (rough(rows(8, 10)) - exact(rows(8, 10))).square().mean().sqrt()
    assert error > 1e-3
    assert rough.simulation_error is None or rough.simulation_error > error / 2
    error = (allowed(rows(8, 10)) - exact(rows(8, 10))).square().mean().sqrt()
    assert 0 < error / 2 < allowed.simulation_error


def test_a_loss_that_holds_a_gradient_is_refused():
    layer, inputs = Layer(qnode(angles), ENTANGLING), rows(2, 3).requires_grad_()
    outputs = layer(inputs)
    (slopes,) = torch.autograd.grad(outputs.sum(), inputs, create_graph=True)
    assert_close(slopes, torch.autograd.grad(layer(inputs).sum(), inputs)[0])
    with pytest.raises(qntk.Error, match="no second derivatives"):
        (slopes + outputs).square().sum().backward()


@pytest.mark.parametrize(
    "scale",
    [lambda x: x / x.abs().max(), lambda x: x - x.mean(dim=0), lambda x: x / len(x)],
)
def test_a_qnode_that_mixes_the_rows_of_a_batch_takes_only_single_rows(scale):
    def mixing(inputs, weights):
        return angles(scale(inputs), weights)

    theirs, ours = (kind(qnode(mixing), ENTANGLING) for kind in (qml.qnn.TorchLayer, Layer))
    ours.load_state_dict(theirs.state_dict())
    assert_close(ours(rows(3)), theirs(rows(3)))
    with pytest.raises(qntk.Error, match="other rows of its batch"):
        ours(rows(4, 3))


def test_a_qnode_for_one_row_takes_batches():
    def of_a_row(inputs, weights):
        qml.RX(inputs[0] * inputs[1] + weights, 0)
        return qml.expval(qml.Z(0))

    layer = Layer(qnode(of_a_row), {"weights": 1}).double()
    for inputs in rows(2, 2), rows(4, 3):
        assert_close(layer(inputs), torch.cos(inputs[:, 0] * inputs[:, 1] + layer.weights))


def test_it_follows_the_tensors_around_its_qnode():
    fixed = torch.tensor([0.3, 0.4, 0.9])

    def with_fixed(inputs, weights):
        qml.Rot(*fixed, 0)
        return angles(inputs, weights)

    theirs, ours = (kind(qnode(with_fixed), ENTANGLING) for kind in (qml.qnn.TorchLayer, Layer))
    ours.load_state_dict(theirs.state_dict())
    inputs = rows(2, 3, dtype=torch.float32)
    for _ in range(2):
        assert_close(ours(inputs), theirs(inputs))
        model = ours.model
        ours(inputs)
        assert ours.model is model
        fixed.mul_(2)
    fixed.requires_grad_()
    with pytest.raises(qntk.Error, match="trainable tensor from its surroundings"):
        ours(inputs)


def test_refusals():
    layer = Layer(qnode(angles), ENTANGLING)
    with pytest.raises(qntk.Error, match="not finite|finite"):
        layer(torch.full((2, 3), torch.nan))
    with pytest.raises(qntk.Error, match="cannot be read on 4 features"):
        layer(rows(2, 4))
    with pytest.raises(TypeError, match="bias"):
        Layer(qnode(angles), ENTANGLING, bias=True)
    with pytest.raises(qntk.Error, match="needs a weight"):
        Layer(qnode=qnode(angles), weight_shapes={})

    bits = Layer(qntk.ansatz("brickwork", qubits=2, depth=1), "Z0")
    with pytest.raises(qntk.Error, match="expected 2, found 3"):
        bits(rows(1, 3))
    with pytest.raises(qntk.Error, match="torch.nn.Linear"):
        Layer(qntk.Model(bits.model.qasm, "each-z", readout=True))

    def steep(inputs, weights):
        qml.RY(torch.asin(inputs[..., 0]) + weights, 0)
        return qml.expval(qml.Z(0))

    layer, edge = Layer(qnode(steep), {"weights": 1}), torch.ones(1, 1)
    layer(edge).backward()
    assert layer.weights.grad.item() == pytest.approx(-np.cos(layer.weights.item()), abs=1e-6)
    with pytest.raises(qntk.Error, match="column 0 of input row 0"):
        layer(edge.requires_grad_()).backward()


def test_torch_stays_optional():
    program = "import sys; sys.modules['torch'] = None; import qntk; qntk.Model; qntk.torch"
    stderr = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert stderr.endswith("qntk.torch needs PyTorch; run: pip install torch\n")


@pytest.mark.skipif(sys.platform != "linux", reason="only there does Python fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_has_threads_of_its_own():
    layer = Layer(qnode(angles), ENTANGLING)
    expected = layer(rows(2, 3))
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_close(layer(rows(2, 3)), expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0
