"""Kernel ridge regression by scikit-learn."""

import time

import numpy as np
import sklearn
from protocol import serve
from sklearn.kernel_ridge import KernelRidge


def version() -> str:
    return f"scikit-learn {sklearn.__version__}"


def classify(train: str, test: str, ridge: float, runs: int) -> dict[str, float]:
    """Fits one-hot classes with an RBF kernel, and predicts. The classes are the last column.

    The time is the best of `runs`, without reading the files.
    """
    known, new = (np.loadtxt(path, delimiter=",") for path in (train, test))
    rows, classes = known[:, :-1], known[:, -1].astype(int)
    model = KernelRidge(kernel="rbf", alpha=ridge, gamma=1 / (rows.shape[1] * rows.var()))
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        outputs = model.fit(rows, np.eye(classes.max() + 1)[classes]).predict(new[:, :-1])
        times.append(time.perf_counter() - start)
    return {"seconds": min(times), "accuracy": float(np.mean(outputs.argmax(1) == new[:, -1]))}


if __name__ == "__main__":
    serve(version, classify)
