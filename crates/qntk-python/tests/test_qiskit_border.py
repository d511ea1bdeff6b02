"""The model is what Qiskit and Aer run, and the check notices when it is not."""

import pickle

import numpy as np
import pytest
import qntk
from numpy.testing import assert_allclose, assert_array_equal
from qiskit import QuantumCircuit, qasm3, transpile
from qiskit.circuit import Parameter, library
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import Kraus, SparsePauliOp, Statevector, random_unitary
from qiskit.transpiler import CouplingMap
from qiskit_aer import AerSimulator
from qiskit_aer import noise as aer
from qiskit_machine_learning.algorithms import VQC, VQR
from qiskit_machine_learning.neural_networks import SamplerQNN
from qiskit_machine_learning.optimizers import COBYLA
from qiskit_machine_learning.primitives import QMLSampler
from qntk._qiskit import circuit as translating
from qntk._qiskit import networks, noise
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.preprocessing import minmax_scale

pytestmark = pytest.mark.filterwarnings("ignore:the NoiseModel knows no")

ANGLE = 0.7
OBSERVABLE = SparsePauliOp(["IIIZ", "IIZX", "YZII", "ZIIZ"], [1.0, 0.6, -0.8, 0.5])
UNITARY = random_unitary(4, seed=1)


def around(operation, qubits=4):
    circuit = QuantumCircuit(qubits)
    if operation.name != "initialize":
        for qubit in range(4):
            circuit.r(1 + qubit / 2, 0.4, qubit)
    circuit.append(operation, [1, 0, 3, 2][: operation.num_qubits])
    circuit.ry(Parameter("t"), 0)
    return circuit


def noise_on(**widths):
    """Errors within any definition, and on these labels."""
    model = aer.NoiseModel()
    for label, width in ({"cx": 2, "x": 1, "u": 1, "rz": 1, "h": 1} | widths).items():
        damping = aer.amplitude_damping_error(0.2)
        error = (
            damping if width == 1 else aer.pauli_error([("I" * width, 0.7), ("XYZX"[:width], 0.3)])
        )
        model.add_all_qubit_quantum_error(error, label)
    return model


def on_aer(circuit, model, method="density_matrix", shots=1):
    bound = circuit.assign_parameters([ANGLE])
    bound.save_expectation_value(OBSERVABLE, range(4))
    simulator = AerSimulator(method=method, noise_model=model, seed_simulator=1)
    return simulator.run(bound, shots=shots).result().data()["expectation_value"]


def ours(circuit, model):
    return qntk.Model(circuit, OBSERVABLE, noise=model).value([], [ANGLE])


@pytest.mark.parametrize(
    ("operation", "widths"),
    [
        (library.UnitaryGate(UNITARY), {}),
        (library.UnitaryGate(UNITARY), {"unitary": 2}),
        (library.UnitaryGate(UNITARY), {"unitary": 1}),
        (library.UnitaryGate(UNITARY, label="mine"), {"mine": 2, "unitary": 1}),
        (library.PauliGate("XY"), {}),
        (library.PauliGate("XY"), {"pauli": 1, "XY": 2}),
        (library.DiagonalGate([1, 1j, -1, np.exp(0.3j)]), {}),
        (library.DiagonalGate([1, 1j, -1, np.exp(0.3j)]), {"diagonal": 2}),
        (library.Barrier(1), {"barrier": 1}),
        (library.Barrier(2, label="mine"), {"mine": 2}),
        (library.CXGate(ctrl_state=0), {"cx_o0": 2}),
        (library.CXGate(ctrl_state=0, label="mine"), {}),
        (library.CCXGate(ctrl_state=1), {"ccx": 3}),
        (library.Initialize("1+"), {"initialize": 1}),
    ],
    ids=lambda each: getattr(each, "name", None) or "+".join(each),
)
def test_instructions_have_the_errors_that_aer_gives_them(operation, widths):
    circuit, model = around(operation), noise_on(**widths)
    assert ours(circuit, model) == pytest.approx(on_aer(circuit, model), abs=1e-9)


@pytest.mark.parametrize(
    ("operation", "widths"),
    [
        (library.MCXGate(3), {"mcx": 4}),
        (library.MCXGate(3, ctrl_state=5), {}),
        (library.MCPhaseGate(2.0, 2), {}),
        (library.UCGate([random_unitary(2, seed=s).data for s in (1, 2)]), {"multiplexer": 2}),
        (library.Initialize([0.6, 0, 0, 0.8]), {"initialize": 2, "reset": 1}),
    ],
    ids=lambda each: getattr(each, "name", None) or "+".join(each),
)
def test_so_do_those_that_aer_runs_only_on_state_vectors(operation, widths):
    circuit, model, shots = around(operation), noise_on(**widths), 20_000
    expected = on_aer(circuit, model, "statevector", shots)
    assert ours(circuit, model) == pytest.approx(expected, abs=4 / shots**0.5)


def test_a_gate_that_aer_lacks_has_the_errors_of_its_definition():
    block = QuantumCircuit(2, name="block")
    block.cx(0, 1)
    block.unitary(UNITARY, [1, 0])
    circuit, model = around(block.to_gate()), noise_on()
    assert ours(circuit, model) == pytest.approx(on_aer(circuit.decompose("block"), model))
    assert ours(circuit, noise_on(block=2)) != pytest.approx(ours(circuit, model))


@pytest.mark.parametrize("qubits", [4, 40])
@pytest.mark.parametrize(
    ("module", "name", "wrong", "operation"),
    [
        (translating, "runs_whole", lambda _: False, library.UnitaryGate(UNITARY)),
        (noise, "_label", lambda operation: operation.name, library.PauliGate("XY")),
        (noise.Errors, "_find", lambda *_: None, library.CXGate()),
    ],
)
def test_the_check_catches_wrong_noise(monkeypatch, module, name, wrong, operation, qubits):
    circuit, model = around(operation, qubits), noise_on(XY=2)
    assert qntk.Model(circuit, "Z0", noise=model).qubits == qubits
    monkeypatch.setattr(module, name, wrong)
    with pytest.raises(qntk.Error, match="Aer with the noise gives"):
        qntk.Model(circuit, "Z0", noise=model)


def test_the_check_catches_wrong_errors_of_barriers_readout_and_channels(monkeypatch):
    readout = aer.NoiseModel()
    readout.add_readout_error([[0.99, 0.01], [0.03, 0.97]], [1])
    write, damping = noise.write_readout, Kraus(aer.amplitude_damping_error(0.2))
    for name, wrong, operation, model in [
        ("_label", lambda operation: operation.name, library.Barrier(1), noise_on(barrier=1)),
        ("write_readout", lambda p, q, qubits: write(q, p, qubits), library.XGate(), readout),
        ("write_channel", lambda *_: [], damping.to_instruction(), None),
    ]:
        ours(around(operation), model)
        with monkeypatch.context() as patch:
            patch.setattr(noise, name, wrong)
            with pytest.raises(qntk.Error, match="(with the noise|readout) gives"):
                ours(around(operation), model)


def test_the_noise_of_a_device_passes_the_check():
    backend = GenericBackendV2(5, coupling_map=CouplingMap.from_line(5), seed=1)
    circuit = transpile(
        around(library.CXGate()), backend, initial_layout=range(4), seed_transpiler=0
    )
    noisy, clean = (
        qntk.Model(circuit, "Z0", noise=each).value([], [ANGLE])
        for each in (aer.NoiseModel.from_backend(backend), None)
    )
    assert 0 < abs(noisy - clean) < 0.05


def test_noise_that_is_too_wide_to_check_is_told():
    circuit = library.real_amplitudes(10, reps=2, entanglement="full")
    with pytest.warns(qntk.QntkWarning, match="not checked against Aer"):
        qntk.Model(circuit, "Z0", noise=noise_on())


X = np.array([[0.3, 1.1], [0.9, 0.2], [1.7, 0.6], [0.1, 2.0]])
Y = np.array([0, 1, 1, 0])
POINT = np.array([0.3, 2.0, -1.0, 0.5])
MAP, ANSATZ = library.z_feature_map(2, reps=1), library.real_amplitudes(2, reps=1)


def holder(kind=VQC, **keywords):
    return kind(feature_map=MAP, ansatz=ANSATZ, **keywords)


def test_the_check_catches_a_wrong_observable(monkeypatch):
    monkeypatch.setattr(networks, "_readout", lambda _: "0.5 - 0.5 Z1")
    for module in networks, translating:
        monkeypatch.setattr(module, "write_observable", lambda _: "Z1")
    for arguments in [holder()], [holder(VQR)], [ANSATZ, SparsePauliOp("IZ")]:
        with pytest.raises(qntk.Error, match="Qiskit gives"):
            qntk.Model(*arguments)


@pytest.mark.parametrize("kind", [VQC, VQR])
def test_a_holder_brings_its_own_start(kind):
    def kernel(model, **keywords):
        return qntk.kernel(model, X=X, method="statevector", **keywords).ntk

    bare, pointed = holder(kind).neural_network, holder(kind, initial_point=POINT)
    assert_array_equal(kernel(holder(kind)), kernel(bare, init="uniform:0:1"))
    assert_array_equal(kernel(pointed, init="uniform"), kernel(bare))
    model = pickle.loads(pickle.dumps(qntk.Model(pointed)))
    for centre in None, np.ones(4):
        gradients = np.array([model.gradient(x, POINT + (centre is not None)) for x in X])
        assert_allclose(kernel(model, centre=centre), gradients @ gradients.T, atol=1e-12)


@pytest.mark.filterwarnings("ignore::qntk.QntkWarning")
def test_every_job_has_that_start():
    pointed = holder(VQR, initial_point=POINT)
    bare, start = pointed.neural_network, {"init": "normal:0", "centre": POINT}
    for job in [
        lambda model, **start: qntk.predict(model, None, X, Y, X + 1, ridge=0.1, **start).mean,
        lambda model, **start: qntk.inspect(model, None, X, **start).eigenvalues,
        lambda model, **start: qntk.audit(model, None, X, Y, hide=[0], **start).alignment,
        lambda model, **start: qntk.train(model, None, X, Y, steps=2, **start).theta,
        lambda model, **start: qntk.NtkRegressor(model, ridge=0.1, **start).fit(X, Y).predict(X),
    ]:
        assert_array_equal(job(pointed), job(bare, **start))


def test_a_warm_start_is_the_last_fit_and_a_bad_start_is_refused():
    fitted = holder(warm_start=True, optimizer=COBYLA(maxiter=8)).fit(X, Y)
    expected = fitted.neural_network.forward(X, fitted.weights)[:, 1]
    assert_allclose(qntk.kernel(fitted, X=X).mean, expected, atol=1e-6)
    with pytest.raises(qntk.Error, match="initial_point has 3 numbers"):
        qntk.Model(holder(initial_point=POINT[:3]))
    with pytest.raises(qntk.Error, match="only some families"):
        qntk.kernel(fitted, X=X, init={"θ": "uniform"})


@pytest.mark.filterwarnings("ignore::qntk.QntkWarning")
@pytest.mark.parametrize(
    "network",
    [
        holder(),
        holder(optimizer=COBYLA(maxiter=8), callback=lambda *_: None).fit(X, Y),
        SamplerQNN(
            circuit=MAP.compose(ANSATZ),
            input_params=MAP.parameters,
            weight_params=ANSATZ.parameters,
        ),
    ],
)
def test_an_estimator_with_a_network_pickles_and_clones(network):
    labels = Y if isinstance(network, VQC) else np.arange(4)
    fitted = qntk.NtkClassifier(network, ridge=0.1, samples=64).fit(X, labels)
    expected, twin = fitted.decision_function(X), pickle.loads(pickle.dumps(fitted))
    assert type(twin.circuit) is type(network)
    for each in twin, clone(twin).fit(X, labels), clone(fitted).fit(X, labels):
        assert_array_equal(each.decision_function(X), expected)


def trained(gates, **keywords):
    head = "input bool x0; input bool x1; input float a; qubit[2] q; ry(a) q[0];"
    rows = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    return rows, qntk.train(head + gates, "Z0", rows, Y / 2, rows, steps=2, **keywords)


@pytest.mark.parametrize(
    ("gates", "flip"),
    [
        ("if (x0) x q[0];", 0),
        ("if (x0 ^ x1) h q[0]; else if (x0 == 1) ry(a) q[0];", 0),
        ("if (x0 || x1) x q[1]; cx q[1], q[0];", 0.1),
    ],
)
def test_qiskit_loads_a_trained_circuit_with_conditions_or_readout(gates, flip):
    rows, result = trained(gates, noise=f"readout:{flip}" if flip else None)
    loaded = qasm3.loads(result.circuits[0])
    for (x0, x1), expected in zip(rows, result.mean[:, 0], strict=True):
        state = Statevector(loaded.assign_parameters({"x0": x0, "x1": x1}, strict=False))
        value = state.expectation_value(SparsePauliOp("IZ")).real
        assert (1 - 2 * flip) * value == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore::qntk.QntkWarning")
def test_a_binary_classifier_trains_the_one_network_that_qiskit_runs():
    classifier = VQC(num_qubits=4)
    rows, classes = load_iris(return_X_y=True)
    rows, classes = minmax_scale(rows)[50::5], classes[50::5]
    report = qntk.train(classifier, None, rows, classes, rows, classes, classify=True, steps=20)
    assert report.theta.shape == (1, 16)
    shares = chances(classifier, rows, report.theta[0])
    assert_allclose(report.mean, shares, atol=1e-6)
    assert report.accuracy == np.mean(shares.argmax(axis=1) + 1 == classes)


@pytest.mark.filterwarnings("ignore::qntk.QntkWarning")
def test_the_cross_entropy_of_a_classifier_is_that_of_its_probabilities():
    classifier = VQC(num_qubits=4, output_shape=3, interpret=lambda outcome: outcome % 3)
    rows, classes = load_iris(return_X_y=True)
    rows = minmax_scale(rows)
    options = {"classify": True, "loss": "cross-entropy", "optimizer": "lbfgs", "starts": 4}
    report = qntk.train(classifier, None, rows, classes, rows, classes, **options)
    shares = np.array([chances(classifier, rows, weights) for weights in report.theta])
    loss = -np.log(shares[:, range(150), classes]).sum(axis=1)
    assert report.training_loss == pytest.approx(loss.mean(), 1e-5)
    assert report.accuracy > 0.8


def chances(classifier, rows, weights):
    network = classifier.neural_network
    network.sampler = QMLSampler()
    return network.forward(rows, weights)
