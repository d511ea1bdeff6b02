"""Messages and reports name the symbols as the user wrote them."""

import pickle

import numpy as np
import pandas as pd
import pennylane as qml
import pytest
import qntk
from qiskit.circuit.library import real_amplitudes, z_feature_map

pytestmark = pytest.mark.filterwarnings("ignore::qntk.QntkWarning")
ROWS = np.array([[0.1], [0.9]])


@qml.qnode(qml.device("default.qubit"))
def network(x, weights):
    qml.RY(x[0], 0)
    qml.RY(weights[0, 0], 0)
    qml.RX(weights[0, 0], 0)
    qml.RZ(weights[0, 1], 0)
    return qml.expval(qml.Z(0))


@pytest.mark.parametrize("copy", [lambda model: model, lambda m: pickle.loads(pickle.dumps(m))])
def test_the_weights_of_a_qnode(copy):
    model = copy(qntk.Model(network, X=ROWS, weight_shape=(1, 2)))
    report = qntk.inspect(model, None, ROWS)
    dead = next(each for each in report.warnings if each["kind"] == "dead-parameters")
    assert "(weights[0, 1])" in dead["message"]
    assert "weights[0, 1]" in qntk.train(model, None, ROWS, [1, 0], steps=1).summary()
    with pytest.raises(qntk.Error, match=r"puts `weights\[0, 0\]` into more than one"):
        qntk.kernel(model, X=ROWS, method="chain")


def test_the_data_of_a_qiskit_circuit():
    model = qntk.Model(z_feature_map(2, reps=1).compose(real_amplitudes(2, reps=1)), "Z0")
    with pytest.raises(qntk.Error, match=r"no column holds the data symbol x\[0\]"):
        qntk.kernel(model, X=pd.DataFrame({"x1": [0.1], "x2": [0.2]}))
    # These are for binding the inputs of a circuit that qntk has written.
    assert model.feature_names == ["_x_0_", "_x_1_"]
