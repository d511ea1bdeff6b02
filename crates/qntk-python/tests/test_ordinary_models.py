"""Models as people write them, against the values of their own library."""

import contextlib
import itertools
import math
import operator
import random
from pathlib import Path

import numpy as np
import pennylane as qml
import pytest
import qntk
from numpy.testing import assert_allclose
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
from qiskit.circuit import Parameter, ParameterVector
from qiskit.circuit.classical import expr
from qiskit.circuit.library import real_amplitudes
from qiskit.primitives import StatevectorSampler
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import SparsePauliOp, Statevector
from qiskit.transpiler import InstructionProperties
from qiskit_aer import AerSimulator
from qiskit_aer import noise as aer
from qiskit_machine_learning.circuit.library import raw_feature_vector
from qiskit_machine_learning.neural_networks import EstimatorQNN, SamplerQNN
from qntk import _versions

RANDOM = np.random.default_rng(0)
REALS, IMAGES = RANDOM.normal(size=(4, 3)), RANDOM.normal(size=(4, 2, 3))
STATES = RANDOM.normal(size=(4, 8)) + 1j * RANDOM.normal(size=(4, 8))
STATES /= np.linalg.norm(STATES, axis=1, keepdims=True)
WIRES = range(3)


def check(function, rows, shape=(3,), device="default.qubit", **options):
    """Holds the model's values to the QNode's, and gives it with its weights."""
    qnode = qml.QNode(function, qml.device(device), **options) if device else function
    model, weights = (
        qntk.Model(qnode, X=rows, weight_shape=shape),
        np.arange(1, 1 + math.prod(np.ravel(shape))) * 0.37,
    )
    expected = [np.ravel(qnode(x, weights.reshape(shape))) for x in rows]
    assert_allclose(np.reshape(model.value(rows, weights), (len(rows), -1)), expected, atol=1e-10)
    return model, weights


def finish(weights):
    qml.BasicEntanglerLayers(np.reshape(weights, (1, 3)), WIRES, qml.RY)
    return qml.expval(qml.Y(0) @ qml.Z(1) + 0.5 * qml.X(2) + qml.Z(0))


@pytest.mark.parametrize(
    ("embed", "rows"),
    [
        (lambda x: qml.AmplitudeEmbedding(x, WIRES, pad_with=0.5), REALS),
        (lambda x: qml.AmplitudeEmbedding(features=x, wires=WIRES, pad_with=0.5), STATES.real),
        (lambda x: qml.AmplitudeEmbedding(x, WIRES, pad_with=-2), STATES[:, :5]),
        (lambda x: qml.AmplitudeEmbedding(x.ravel(), WIRES, pad_with=0), IMAGES),
        (lambda x: qml.StatePrep(x, [2, 0, 1]), STATES),
        (lambda x: qml.MottonenStatePreparation(x, WIRES), STATES),
        (
            lambda x: qml.MottonenStatePreparation(state_vector=x / np.linalg.norm(x), wires=WIRES),
            STATES.real,
        ),
        (lambda x: qml.AngleEmbedding(x[0] - 2 * x[1, ::-1], WIRES), IMAGES),
        (lambda x: qml.AngleEmbedding(np.arcsin(np.clip(3 * x, -1, 1)), WIRES), REALS),
        (lambda x: qml.RX(np.clip(x[0], None, 0.1) + np.maximum(x[1], x[2]), 0), REALS),
        (lambda x: qml.AngleEmbedding(qml.numpy.clip(x, a_min=-0.2, a_max=np.inf), WIRES), REALS),
        (
            lambda x: qml.RY(np.arctan2(x[0], x[1]) / 3, 0),
            np.array([*itertools.product([-1.5, 0, 2], repeat=2)]),
        ),
        (lambda x: qml.AngleEmbedding(np.arctan2(0.5, x), WIRES), REALS),
    ],
)
@pytest.mark.filterwarnings("ignore::qntk.QntkWarning")
def test_rows(embed, rows, tmp_path):
    model, weights = check(lambda x, w: (embed(x), finish(w))[1], rows)
    assert model.value(rows[1], weights) == pytest.approx(model.value(rows, weights)[1])
    options = {"ridge": 0.1, "check": 0, "method": "statevector", "samples": 32}
    assert not model._warnings
    fit = qntk.predict(
        model, None, rows, np.arange(len(rows)) / 9, rows, save=tmp_path / "fit", **options
    )
    assert_allclose(qntk.load(tmp_path / "fit").predict(rows).mean, fit.mean, atol=1e-9)


def test_complex_rows_for_any_circuit_and_for_no_angle():
    circuit = real_amplitudes(3, reps=1)
    model = qntk.Model(circuit, "Y0 Z2", STATES, amplitudes=WIRES)
    bound = circuit.assign_parameters(np.arange(6.0))
    expected = [
        Statevector(x).evolve(bound).expectation_value(SparsePauliOp("ZIY")) for x in STATES
    ]
    assert_allclose(model.value(STATES, np.arange(6.0)), np.real(expected), atol=1e-12)
    real = qntk.Model(circuit, "Y0 Z2", amplitudes=WIRES)
    assert_allclose(
        model.value(STATES.real, np.arange(6.0)), real.value(STATES.real, np.arange(6.0))
    )
    with pytest.raises(qntk.Error, match="complex"):
        real.value(STATES[:, :4], np.arange(6.0))
    with pytest.raises(qntk.Error, match="only amplitudes"):
        check(lambda x, w: (qml.RX(x[0], 0), finish(w))[1], STATES)


def test_a_batch_and_a_weight_of_the_shape_one():
    def circuit(inputs, weights):
        qml.RX(inputs[:, 0], 0)
        qml.RY(weights * inputs[:, 1], 0)
        return qml.expval(qml.X(0))

    model = qntk.Model(qml.QNode(circuit, qml.device("default.qubit")), X=REALS, weight_shape=1)
    assert_allclose(model.value(REALS, [0.7]), np.cos(REALS[:, 0]) * np.sin(0.7 * REALS[:, 1]))


def test_a_weight_in_front_of_a_product_needs_no_brackets():
    def circuit(x, weights):
        qml.AngleEmbedding(x + weights[0], WIRES, "Y")
        return qml.expval(
            weights[1] * qml.Z(0) @ qml.Z(1) @ qml.X(2) + qml.X(0) @ (weights[2] * qml.Z(1))
        )

    assert check(circuit, REALS)[0].readout


@pytest.mark.parametrize("scale", [0, 1e-9, 1, 7])
def test_special_unitaries(scale):
    def circuit(x, weights):
        qml.AngleEmbedding(x, WIRES)
        qml.SpecialUnitary(weights, 0)
        commuting = [weights[0] if at == 4 else x[0] if at in (9, 14) else 0.0 for at in range(15)]
        qml.SpecialUnitary(qml.math.stack(commuting), [1, 0])
        return qml.expval(qml.X(0) + 0.3 * qml.Y(0) @ qml.Z(1))

    qnode = qml.QNode(circuit, qml.device("default.qubit"))
    model, weights = qntk.Model(qnode, X=REALS, weight_shape=3), scale * np.array([0.4, -1.1, 0.8])
    assert model.value(REALS[0], weights) == pytest.approx(qnode(REALS[0], weights), abs=1e-12)
    slopes = [
        (qnode(REALS[0], weights + by) - qnode(REALS[0], weights - by)) / 2e-5
        for by in 1e-5 * np.eye(3)
    ]
    assert_allclose(model.gradient(REALS[0], weights), slopes, atol=1e-8)
    with pytest.raises(qntk.Error, match="ArbitraryUnitary"):
        check(lambda x, w: (qml.SpecialUnitary(w, [0, 1]), qml.expval(qml.Z(0)))[1], REALS, 15)


def pooling(reuse):
    def circuit(x, weights):
        qml.AngleEmbedding(x, WIRES, "Y")
        qml.CRX(weights[0], [0, 1])
        first, second = qml.measure(1, reset=reuse == "reset"), qml.measure(2)
        qml.cond(first, qml.U3, qml.Rot)(*weights, wires=0)
        qml.cond(first + second == 1, qml.RY)(weights[1], 0)
        if reuse in ("gate", "reset"):
            qml.CRY(weights[2], [0, 1])
        return qml.expval(qml.X(0) + (qml.X(1) + qml.Z(1) if reuse else qml.Z(0)))

    return circuit


@pytest.mark.parametrize("reuse", [None, "observable", "gate", "reset"])
def test_pooling_in_pennylane(reuse):
    # This way follows each outcome, and defers nothing.
    model, weights = check(pooling(reuse), REALS, mcm_method="tree-traversal")
    deferred = qml.defer_measurements(qml.QNode(pooling(reuse), qml.device("default.qubit")))
    assert_allclose(
        check(deferred, REALS, device=None)[0].value(REALS, weights), model.value(REALS, weights)
    )


def test_errors_that_differ_from_one_measurement_to_the_next():
    def circuit(x, weights):
        qml.AngleEmbedding(x, WIRES, "Y")
        qml.BasicEntanglerLayers(weights, WIRES)
        return qml.expval(qml.Z(0)), qml.expval(qml.Y(0) @ qml.Z(1)), qml.expval(qml.X(2))

    def damp(measurement, **_):
        for wire in measurement.wires:
            qml.AmplitudeDamping(0.1 * len(measurement.wires), wire)

    is_read = qml.noise.meas_eq(qml.expval) & qml.noise.wires_in([0, 1])
    flip = {qml.noise.op_eq(qml.CNOT): lambda gate, **_: qml.BitFlip(0.05, gate.wires[0])}
    qnode = qml.QNode(circuit, qml.device("default.mixed", wires=3))
    check(qml.add_noise(qnode, qml.NoiseModel(flip, {is_read: damp})), REALS, (1, 3), device=None)


def test_pooling_in_qiskit():
    t, qubits, bits = Parameter("t"), QuantumRegister(3), ClassicalRegister(2)
    front = QuantumCircuit(qubits, bits)
    front.ry(0.9, 0), front.ry(t, 1), front.cx(0, 2), front.crx(1.3, 1, 2)
    circuit = front.copy()
    circuit.measure([0, 1], bits)
    with circuit.if_test((bits[0], 1)) as otherwise:
        circuit.rx(t, 2)
    with otherwise:
        circuit.h(2)
    with circuit.if_test((bits, 2)):
        circuit.ry(0.4, 2)
    with circuit.if_test(expr.bit_xor(bits[0], bits[1])):
        circuit.s(2)

    expected = 0
    for first, second in itertools.product((0, 1), repeat=2):
        state = Statevector(front.assign_parameters([0.7])).data.reshape(2, 2, 2)[:, second, first]
        gates = QuantumCircuit(1)
        gates.rx(0.7, 0) if first else gates.h(0)
        gates.ry(0.4 * (second > first), 0)
        gates.p(np.pi / 2 * (first != second), 0)
        expected += Statevector(state).evolve(gates).expectation_value(SparsePauliOp("Y")).real
    model = qntk.Model(circuit, SparsePauliOp("YII"))
    assert model.value([], [0.7]) == pytest.approx(expected, abs=1e-12)
    with pytest.raises(qntk.Error, match="only Z"):
        qntk.Model(circuit, SparsePauliOp("IIX"))
    circuit.x(0)
    with pytest.raises(qntk.Error, match=r"data\[\d+\] \(x\).*after its measurement"):
        qntk.Model(circuit, SparsePauliOp("YII"))


def test_the_methods_of_arrays_keep_numpys_meaning():
    def circuit(x, weights):
        qml.RY(x.mean() + x.std() * x.var(axis=1).sum() + x.transpose(1, 0).flatten()[1], 0)
        qml.Rot(*weights.repeat(2)[:3] * x.prod(0).squeeze() / x.size, 0)
        return qml.expval(qml.X(0))

    check(circuit, IMAGES)


def test_a_raw_feature_vector():
    features, ansatz, observable = (
        raw_feature_vector(8),
        real_amplitudes(3, reps=1),
        SparsePauliOp("XIZ"),
    )
    circuit, rows, weights = features.compose(ansatz), STATES.real, np.arange(6.0)
    symbols = {"input_params": features.parameters, "weight_params": ansatz.parameters}
    bound = ansatz.assign_parameters(weights)
    expected = [
        Statevector(x / np.linalg.norm(x)).evolve(bound).expectation_value(observable).real
        for x in rows
    ]
    network = EstimatorQNN(circuit=circuit, observables=observable, **symbols)
    for model in qntk.Model(circuit, observable), qntk.Model(network):
        assert_allclose(model.value(rows, weights), expected, atol=1e-12)
    expected = [Statevector(x).evolve(bound).expectation_value(observable).real for x in STATES]
    for model in qntk.Model(circuit, observable, STATES), qntk.Model(network, X=STATES):
        assert_allclose(model.value(STATES, weights), expected, atol=1e-12)
    symbols["input_params"] = features.parameters[::-1]
    with pytest.raises(qntk.Error, match="whole row"):
        qntk.Model(EstimatorQNN(circuit=circuit, observables=observable, **symbols))
    with pytest.raises(qntk.Error, match="before any other gate"):
        qntk.Model(ansatz.compose(features), observable)


@pytest.mark.parametrize("names", [("a", "b"), ("b", "meas")])
def test_a_sampler_with_two_registers(names):
    weights, registers = (
        ParameterVector("w", 3),
        [ClassicalRegister(n, name) for n, name in zip((1, 2), names, strict=True)],
    )
    circuit = QuantumCircuit(QuantumRegister(3), *registers)
    for qubit, weight in enumerate(weights):
        circuit.ry(weight, qubit)
    circuit.measure([2, 0, 1], [0, 1, 2])
    sampler = StatevectorSampler(default_shots=20_000, seed=0)
    network = SamplerQNN(circuit=circuit, weight_params=weights, sampler=sampler)
    found = qntk.Model(network).value([], [0.5, 1.3, 2.2])
    assert_allclose(found, network.forward(None, [0.5, 1.3, 2.2])[0], atol=0.015)


def noisy_value(circuit, observable, noise_model):
    bound = circuit.assign_parameters([0.7])
    bound.save_expectation_value(observable, range(2))
    simulator = AerSimulator(method="density_matrix", noise_model=noise_model)
    return simulator.run(bound).result().data()["expectation_value"]


def test_a_broken_coupler_and_a_narrow_error_on_a_labelled_gate():
    circuit, observable = QuantumCircuit(2), SparsePauliOp(["ZI", "IZ", "XY"], [1, 0.5, 0.3])
    circuit.sx(0), circuit.rz(Parameter("t"), 0), circuit.sx(0), circuit.cx(0, 1, label="link")
    labelled = aer.NoiseModel(["sx", "rz", "cx"])
    labelled.add_all_qubit_quantum_error(aer.amplitude_damping_error(0.3), "link")

    backend = GenericBackendV2(2, seed=0, noise_info=True)
    backend.target.update_instruction_properties("cx", (0, 1), InstructionProperties(5e-7, 1.0))
    broken = aer.NoiseModel.from_backend(backend, readout_error=False)
    plain = circuit.copy()
    plain.data.pop(), plain.cx(0, 1), plain.sx(1)
    for own, model in (circuit, labelled), (plain, broken):
        found = qntk.Model(own, observable, noise=model).value([], [0.7])
        assert found == pytest.approx(noisy_value(own, observable, model), abs=1e-7)


def test_any_expression_of_qiskits_parameters():
    symbols, dice = ParameterVector("w", 3), random.Random(0)
    values = dict(zip(symbols, [0.37, 1.21, 0.83], strict=True))

    def expression(depth):
        if depth == 0:
            return dice.choice(symbols.params)
        first = expression(depth - 1)
        if dice.random() < 0.3:
            return dice.choice([operator.neg, abs, type(first).sin, type(first).arctan])(first)
        second = dice.choice([expression(dice.randrange(depth)), first, 2, -1.5, math.pi])
        combine = dice.choice([operator.add, operator.sub, operator.mul, operator.truediv])
        return combine(*dice.sample([first, second], 2))

    circuit, total = QuantumCircuit(1), 0.0
    while len(circuit.data) < 300:
        with contextlib.suppress(ZeroDivisionError):
            angle = expression(4)
            value = float(angle.bind({symbol: values[symbol] for symbol in angle.parameters}))
            if abs(value) < 100:
                circuit.ry(angle, 0)
                total += value
    assert qntk.Model(circuit, "X0").value([], list(values.values())) == pytest.approx(
        math.sin(total)
    )


@pytest.mark.parametrize("library", _versions.OLDEST)
def test_an_older_library_is_named(library, monkeypatch):
    circuit = real_amplitudes(2, reps=1)
    read = {
        "pennylane": lambda: check(lambda x, w: finish(w), REALS),
        "qiskit": lambda: qntk.Model(circuit, "Z0"),
        "qiskit_aer": lambda: qntk.Model(circuit, "Z0", noise=aer.NoiseModel()),
        "qiskit_machine_learning": lambda: qntk.Model(
            EstimatorQNN(circuit=circuit, weight_params=circuit.parameters)
        ),
    }
    monkeypatch.setattr(f"{library}.__version__", "0.8.4")
    with pytest.raises(
        qntk.Error, match=rf"needs {library.replace('_', '-')} [\d.]+ or later, and 0.8.4"
    ):
        read[library]()


def test_the_checks_install_the_oldest_releases_that_are_allowed():
    pinned = (Path(__file__).parent / "requirements-oldest.txt").read_text().splitlines()
    for library, version in _versions.OLDEST.items():
        assert f"{library.replace('_', '-')}=={'.'.join(map(str, version))}" in pinned
