"""A published table of classifiers, trained again by the module qntk from their PennyLane form."""

import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pennylane as qml
import qntk
from protocol import RefusalError, Vector, serve
from published_models import RECIPES, Recipe

# The paper's recipe: it stops once the mean loss of so many steps no longer falls.
MOST_STEPS, PATIENCE = 10_000, 200


def version() -> str:
    return f"PennyLane {qml.__version__}"


def names() -> dict[str, str]:
    """The short name of each model that is written here."""
    return {model: name for model, (name, _) in RECIPES.items()}


def train(folder: str, data: str, model: str, settings: str, starts: int) -> dict[str, Any]:
    """The time runs from the QNode to the accuracies of all starts."""
    (rows, labels), (test, truth) = (_table(folder, data, part) for part in ("train", "test"))
    own = {key: _value(text) for key, text in (each.split("=") for each in settings.split())}
    descent = {"batch": own.pop("batch_size"), "learning_rate": own.pop("learning_rate")}
    recipe = RECIPES[model][1](rows, **own)
    rows, test = recipe.prepare(rows), recipe.prepare(test)
    descent |= {"optimizer": "adam", "steps": MOST_STEPS, "patience": PATIENCE, "starts": starts}
    descent["quiet"] = True
    began = time.perf_counter()
    try:
        report, accuracies = _fit(recipe, (rows, labels), (test, truth), descent)
    except qntk.Error as error:
        raise RefusalError(f"{model} on {data}: {error}") from error
    return {
        "seconds": time.perf_counter() - began,
        "qubits": report.qubits,
        "steps": report.steps,
        "accuracies": list(accuracies),
    }


def _fit(
    recipe: Recipe,
    train: tuple[Vector, Vector],
    test: tuple[Vector, Vector],
    descent: dict[str, Any],
) -> tuple[Any, Any]:
    qnode = qml.QNode(recipe.network, qml.device("default.qubit"))
    if recipe.voters == 1:
        keywords = recipe.keywords | descent
        report = qntk.train(
            qnode, None, train[0], train[1], test[0], test[1], classify=True, **keywords
        )
        return report, report.accuracies
    keywords = dict(recipe.keywords)
    model = qntk.Model(qnode, X=train[0], weight_shape=keywords.pop("weight_shape"))
    labels = np.repeat(train[1][:, None], recipe.voters, axis=1)
    report = qntk.train(model, None, train[0], labels, **keywords, **descent)
    votes = (model.value(test[0], theta).mean(axis=1) for theta in report.theta)
    return report, [np.mean(np.sign(vote) == test[1]) for vote in votes]


def _table(folder: str, data: str, part: str) -> tuple[Vector, Vector]:
    path = Path(folder) / f"{data}_{part}.csv"
    if not path.is_file():
        raise RefusalError(f"{path} is missing")
    table = np.loadtxt(path, delimiter=",")
    return table[:, :-1], table[:, -1]


def _value(text: str) -> int | float | str:
    """The table writes whole numbers as 32.0."""
    if text.isalpha():
        return text
    return int(float(text)) if float(text).is_integer() else float(text)


if __name__ == "__main__":
    warnings.simplefilter("ignore", qntk.QntkWarning)
    serve(version, names, train)
