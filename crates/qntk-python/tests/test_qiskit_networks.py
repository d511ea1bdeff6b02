"""Qiskit Machine Learning's models, against their own forward passes."""

import numpy as np
import pandas as pd
import pytest
import qntk
from qiskit import QuantumCircuit, transpile
from qiskit.circuit.library import real_amplitudes, zz_feature_map
from qiskit.primitives import BackendEstimatorV2
from qiskit.providers.basic_provider import BasicSimulator
from qiskit.quantum_info import SparsePauliOp
from qiskit.transpiler import CouplingMap
from qiskit_machine_learning.algorithms import VQC, VQR
from qiskit_machine_learning.neural_networks import EstimatorQNN, SamplerQNN

# The names say the opposite of the split, and each list is out of order.
MAP, ANSATZ = zz_feature_map(3, parameter_prefix="t"), real_amplitudes(3, parameter_prefix="x")
SPLIT = {
    "circuit": MAP.compose(ANSATZ),
    "input_params": list(MAP.parameters)[::-1],
    "weight_params": list(ANSATZ.parameters)[::-1],
}
X, THETA = np.random.default_rng(0).uniform(0, 2, 3), np.random.default_rng(1).normal(size=12)


def check(holder, output):
    network = getattr(holder, "neural_network", holder)
    model = qntk.Model(holder)
    assert model.parameter_names == [weight.name for weight in network.weight_params]
    expected = network.forward(X, THETA)[0, output]
    assert model.value(X, THETA) == pytest.approx(expected, abs=1e-7)


def sampler(interpret, **changes):
    return SamplerQNN(**SPLIT | changes, interpret=interpret, output_shape=2)


def parity(outcome):
    return outcome.bit_count() % 2


@pytest.mark.parametrize("observable", [None, SparsePauliOp(["XIZ", "IYY"], [0.5, 2])])
def test_estimators(observable):
    check(EstimatorQNN(**SPLIT, observables=observable, default_precision=0), 0)


@pytest.mark.parametrize("interpret", [parity, lambda k: k >> 2 & 1, lambda k: 1 - parity(k & 3)])
def test_samplers(interpret):
    check(sampler(interpret), 1)


def test_a_sampler_follows_its_measurements_and_its_layout():
    circuit = QuantumCircuit(3, 2).compose(SPLIT["circuit"])
    circuit.measure([2, 0], [0, 1])
    check(sampler(lambda k: k & 1, circuit=circuit), 1)
    line = CouplingMap.from_line(3)
    moved = transpile(
        SPLIT["circuit"], coupling_map=line, initial_layout=[2, 0, 1], seed_transpiler=0
    )
    check(sampler(lambda k: k & 1, circuit=moved), 1)


def test_classifiers_and_regressors():
    check(VQC(feature_map=MAP, ansatz=ANSATZ), 1)
    regressor = VQR(feature_map=MAP, ansatz=ANSATZ)
    regressor.neural_network._default_precision = 0
    check(regressor, 0)
    rows = np.random.default_rng(2).uniform(size=(4, 3))
    by_position = qntk.kernel(regressor, X=pd.DataFrame(rows, columns=["x2", "x1", "x0"]))
    np.testing.assert_array_equal(by_position.ntk, qntk.kernel(regressor, X=rows).ntk)


def test_what_is_no_exact_output_is_named():
    wide = real_amplitudes(7)
    for network, words in [
        (SamplerQNN(circuit=wide, weight_params=wide.parameters), r"the shape \(128,\) from 7"),
        (sampler(lambda k: int(k == 7)), "no parity"),
    ]:
        with pytest.raises(qntk.Error, match=words):
            qntk.Model(network)
    with pytest.raises(qntk.Error, match="leave out observable"):
        qntk.Model(sampler(parity), "Z0")
    with pytest.warns(qntk.QntkWarning, match="BackendEstimatorV2"):
        qntk.Model(EstimatorQNN(**SPLIT, estimator=BackendEstimatorV2(backend=BasicSimulator())))
