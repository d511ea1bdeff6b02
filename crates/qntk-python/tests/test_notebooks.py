"""Plots, frames, files and sweeps, and the manual's notebook."""

import inspect
import re
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
import qntk
from nbclient import NotebookClient
from numpy.testing import assert_allclose, assert_array_equal
from qntk._settings import Options

ROOT = Path(__file__).parents[3]
CIRCUIT = qntk.ansatz("brickwork", qubits=2, depth=2, encoding="angle")
X = np.random.default_rng(0).uniform(0, 3, (12, 2))
CLASSES = np.where(X[:, 0] > 1.5, "<far>", "near")
FIT = CIRCUIT, "sum-z", X[:8], CLASSES[:8], X[8:], CLASSES[8:]


@pytest.mark.filterwarnings("ignore:no gradient reaches")
def test_every_report_has_a_plot_a_frame_and_html(tmp_path):
    for report in [
        qntk.kernel(CIRCUIT, "sum-z", X),
        qntk.inspect(CIRCUIT, "sum-z", X[:4]),
        qntk.audit(*FIT[:4], classify=True, hide=[0], ridge=0.1),
        qntk.train(*FIT, classify=True, steps=3),
        qntk.predict(*FIT, classify=True, ridge=0.1, baselines=True),
    ]:
        assert list(report.to_frame()) == list(report.table())
        assert report.plot(tmp_path / "a.svg")._repr_svg_() == (tmp_path / "a.svg").read_text(
            "utf-8"
        )
        assert report.summary().split()[0] in report._repr_html_()
    assert "&lt;far&gt;" in report.to_html() and "<far>" not in report.to_html()
    assert all(text in report.svg() for text in ("&lt;far&gt;", "near", "Baselines"))
    report.plot(tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(qntk.Error, match=r"\.svg or \.png"):
        report.plot(tmp_path / "a.pdf")


def test_a_baselines_error_is_that_of_the_test_rows():
    y = np.sin(X[:, 0])
    report = qntk.predict(*FIT[:3], y[:8], X[8:], y[8:], ridge="auto", baselines=True)
    squares = (report.mean[:, 0] - y[8:]) ** 2
    expected = squares.std(ddof=1) / np.sqrt(4) / (2 * report.rmse)
    assert report.baselines[0]["score_stderr"] == pytest.approx(expected)


def test_times_and_ridges_in_one_call():
    reports = qntk.predict(*FIT, classify=True, time=np.array([1, 10]), ridge=[0.1, 1.0, "auto"])
    assert [report.time for report in reports] == [1, 1, 1, 10, 10, 10]
    for report in reports:
        alone = qntk.predict(*FIT, classify=True, time=report.time, ridge=report.ridge)
        assert_allclose(report.mean, alone.mean, atol=1e-12)
    with pytest.raises(qntk.Error, match="at least one"):
        qntk.predict(*FIT, classify=True, time=[])


def test_a_saved_predictor_keeps_its_columns(tmp_path):
    path, frame = tmp_path / "fit", pd.DataFrame({"id": "a", "b": X[:, 1], "c": X[:, 0]})
    expected = qntk.predict(*FIT, classify=True, ridge=0.1)
    for table, later, columns in [
        (frame, frame[["c", "b"]], ["c", "b"]),
        (X[:, ::-1], X[:, ::-1], [1, 0]),
        (X, X, None),
    ]:
        settings = {"classify": True, "ridge": 0.1, "columns": columns}
        qntk.predict(CIRCUIT, "sum-z", table[:8], CLASSES[:8], None, save=path, **settings)
        report = qntk.load(path).predict(later[8:], CLASSES[8:])
        assert_allclose(report.mean, expected.mean, atol=1e-12)
        assert report.accuracy == expected.accuracy
    qntk.NtkClassifier(CIRCUIT, "sum-z", ridge=0.1).fit(X[:8], CLASSES[:8]).save(path)
    assert_array_equal(qntk.load(path).predict(X[8:]).predicted, expected.predicted)
    with pytest.raises(qntk.Error, match="README.md: this is no saved predictor"):
        qntk.load(ROOT / "README.md")
    with pytest.raises(OSError, match="cannot write"):
        qntk.predict(*FIT, classify=True, save=tmp_path / "absent" / "fit")


def test_columns_are_chosen_for_every_kind_of_model():
    frame = pd.DataFrame({"id": "a", "b": X[:, 1], "c": X[:, 0]})
    settings = {"features": "rf", "activation": "relu", "width": 50, "hide": [0], "ridge": 0.1}
    chosen = qntk.audit(train=frame, labels=X[:, 0], columns="c,b", **settings)
    assert_array_equal(chosen.alignment, qntk.audit(train=X, labels=X[:, 0], **settings).alignment)
    swapped = qntk.NtkRegressor(qntk.Model(CIRCUIT, "Z0", columns=[1, 0]), ridge=0.1)
    labels = np.cos(X[:, 0])
    expected = qntk.NtkRegressor(CIRCUIT, "Z0", ridge=0.1).fit(X, labels).predict(X)
    assert_allclose(swapped.fit(X[:, ::-1], labels).predict(X[:, ::-1]), expected)


def test_a_checkpoint_is_taken_further(tmp_path):
    path, settings = tmp_path / "run", {"method": "sample", "memory": "1G"}
    qntk.kernel(CIRCUIT, "sum-z", X, samples=4096, checkpoint=path, **settings)
    resumed = qntk.kernel(CIRCUIT, "sum-z", X, samples=16384, checkpoint=path, **settings)
    assert_array_equal(resumed.ntk, qntk.kernel(CIRCUIT, "sum-z", X, samples=16384, **settings).ntk)
    saved = path.read_bytes()
    with pytest.raises(qntk.Error):
        qntk.kernel(CIRCUIT, "Z0", X, checkpoint=path, **settings)
    assert path.read_bytes() == saved


def test_the_keywords_are_the_flags():
    # These are about files and terminals, where Python has arrays and methods.
    without = "json output plot quiet label header separator shard help save_circuit"
    arguments = {"kernel": {"inputs", "against"}}
    snapshot = (ROOT / "crates/qntk-cli/tests/cli/snapshots/flags.txt").read_text("utf-8")
    for job in "kernel", "predict", "inspect", "audit", "train":
        section = re.search(rf"^{job}\n(  .*\n)+", snapshot, re.MULTILINE)[0]
        flags = {f.replace("-", "_") for f in re.findall(r"--([\w-]+)", section)}
        keywords = {*inspect.signature(getattr(qntk, job)).parameters, *Options.__annotations__}
        assert len(flags) > 10
        assert flags - keywords - arguments.get(job, set()) <= set(without.split()), job


def test_the_notebook_runs(tmp_path):
    notebook = nbformat.read(ROOT / "docs/notebook.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    kinds = {kind for output in shown for kind in output.get("data", ())}
    assert {"text/html", "image/svg+xml"} <= kinds
    assert (tmp_path / "training.svg").stat().st_size > 0
