from pathlib import Path

import numpy as np
import pytest
import qntk


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[3]


@pytest.fixture(scope="session")
def small():
    """A model with four real features, and 24 rows for it."""
    circuit = qntk.ansatz("brickwork", qubits=4, depth=2, encoding="angle")
    return qntk.Model(circuit, "sum-z"), np.random.default_rng(0).uniform(-2, 2, (24, 4))
