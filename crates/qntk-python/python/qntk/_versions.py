"""The oldest releases of other libraries whose models qntk reads. The checks run on just these."""

import importlib
import re

from ._errors import Error

OLDEST = {
    "pennylane": (0, 42, 0),
    "qiskit": (2, 5, 2),
    "qiskit_aer": (0, 17, 0),
    "qiskit_machine_learning": (0, 9, 1),
}


def require(library: str) -> None:
    """Raises an Error if the release that is installed is older."""
    found = importlib.import_module(library).__version__
    if tuple(map(int, re.findall(r"\d+", found)[:3])) < OLDEST[library]:
        name, oldest = library.replace("_", "-"), ".".join(map(str, OLDEST[library]))
        raise Error(
            f"qntk needs {name} {oldest} or later, and {found} is installed; "
            f"run: pip install --upgrade {name}"
        )
