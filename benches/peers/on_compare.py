"""Ten candidates on real data, ranked by `qntk.compare` and by long training apart from it."""

import math
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import qntk
import sklearn
from protocol import Vector, serve
from scipy.stats import spearmanr
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits
from sklearn.model_selection import KFold
from sklearn.preprocessing import MinMaxScaler

TRAIN_ROWS = 200
FOLDS = 5

# The seed of the long training, which `compare` is never given.
OTHER_SEED = 1000

# The ansatz, its depth, its encoding, the factor on the data, and the observable.
CANDIDATES = [
    ("brickwork", 0, "angle", 1.0, "sum-z"),
    ("brickwork", 1, "angle", 1.0, "sum-z"),
    ("brickwork", 3, "angle", 1.0, "sum-z"),
    ("brickwork", 2, "angle", 4.0, "sum-z"),
    ("brickwork", 2, "angle", 1.0, "Z0"),
    ("brickwork", 1, "reuploading", 0.5, "sum-z"),
    ("brickwork", 2, "reuploading", 2.0, "sum-z"),
    ("brickwork", 1, "zz", 1.0, "sum-z"),
    ("real-amplitudes", 1, "angle", 1.0, "sum-z"),
    ("hardware-efficient", 2, "angle", 0.5, "sum-z"),
]


def diabetes() -> tuple[Vector, Any]:
    """The first eight columns, and the progress of the disease in units of twice its spread."""
    rows, labels = load_diabetes(return_X_y=True)
    return rows[:, :8], (labels - labels.mean()) / (2 * labels.std())


def cancer() -> tuple[Vector, Any]:
    rows, classes = load_breast_cancer(return_X_y=True)
    return rows, classes


def odd_digits() -> tuple[Vector, Any]:
    rows, digits = load_digits(return_X_y=True)
    return rows, digits % 2


DATA: dict[str, Callable[[], tuple[Vector, Any]]] = {
    "diabetes": diabetes,
    "cancer": cancer,
    "odd digits": odd_digits,
}


def version() -> str:
    return f"scikit-learn {sklearn.__version__}"


def names() -> list[str]:
    return list(DATA)


def rank(name: str, seed: int, starts: int, steps: int) -> dict[str, Any]:
    """The long training has so many `starts` and `steps`, on folds of its own."""
    rows, labels = DATA[name]()
    order = np.random.default_rng(seed).permutation(len(rows))
    train, test = order[:TRAIN_ROWS], order[TRAIN_ROWS:]
    rows = MinMaxScaler((-math.pi / 2, math.pi / 2)).fit(rows[train]).transform(rows)
    qubits, has_classes = rows.shape[1], labels.dtype.kind == "i"
    models = {
        f"{ansatz} {depth}, {encoding} {scale}, {observable}": qntk.Model(
            qntk.ansatz(ansatz, qubits=qubits, depth=depth, encoding=encoding, scale=scale),
            observable,
        )
        for ansatz, depth, encoding, scale, observable in CANDIDATES
    }
    shared: dict[str, Any] = {"classify": has_classes, "quiet": True}

    began = time.perf_counter()
    report = qntk.compare(models, None, rows[train], labels[train], seed=seed, **shared)
    seconds = time.perf_counter() - began

    long = {"optimizer": "lbfgs", "starts": starts, "steps": steps, "seed": OTHER_SEED + seed}

    def score(model: qntk.Model, kept: Any, held_out: Any) -> float:
        tables = rows[kept], labels[kept], rows[held_out], labels[held_out]
        trained = qntk.train(model, None, *tables, **long, **shared)
        return float(np.mean(trained.accuracies if has_classes else trained.rmses))

    ranked = [models[row["name"]] for row in report.candidates]
    folds = list(KFold(FOLDS, shuffle=True, random_state=OTHER_SEED + seed).split(train))
    began = time.perf_counter()
    on_folds = [np.mean([score(model, train[a], train[b]) for a, b in folds]) for model in ranked]
    long_seconds = time.perf_counter() - began
    on_others = [score(model, train, test) for model in ranked]
    scores, best = (
        [row["score"] for row in report.candidates],
        (max if has_classes else min)(on_others),
    )
    return {
        "qubits": qubits,
        "seconds": seconds,
        "long_seconds": long_seconds,
        "correlation": spearmanr(scores, on_folds).statistic,
        "on_other_rows": spearmanr(scores, on_others).statistic,
        "of_long_training": spearmanr(on_folds, on_others).statistic,
        "regret": abs(on_others[0] - best),
        "has_the_winner": report.candidates[on_others.index(best)]["tied_with_best"],
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore", qntk.QntkWarning)
    serve(version, names, rank)
