import re

import numpy as np
import pytest
import qntk

PROMISE = re.compile(r"print\(.*\)  # (.*)")


@pytest.mark.filterwarnings("ignore:the labels cannot be fitted exactly")
@pytest.mark.parametrize(
    "page", ["docs/python.md", "docs/starts.md", "docs/outputs.md", "crates/qntk-python/README.md"]
)
def test_the_code_runs_and_prints_what_its_comments_say(root, page, monkeypatch, capsys):
    monkeypatch.chdir(root)
    blocks = re.findall(r"```python\n(.*?)```", (root / page).read_text("utf-8"), re.DOTALL)
    assert any(PROMISE.search(block) for block in blocks)
    namespace = {"__name__": "__main__"}
    for block in blocks:
        exec(block, namespace)
        printed = capsys.readouterr().out.splitlines()
        for promised in PROMISE.findall(block):
            assert promised in printed


def test_the_tutorial_writes_the_sample_files(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (root / "docs/tutorial.md").read_text("utf-8")
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0], {})
    ours = root / "data/iris"
    for name in ["train.csv", "test.csv"]:
        assert (tmp_path / name).read_text() == (ours / name).read_text()
    # Qiskit's text may change between its releases, so the models are compared by their kernels.
    rows = [[0.1, 0.2, 0.3, 0.4], [0.7, 0.5, 0.3, 0.1]]
    written, kept = (
        qntk.kernel(folder / "circuit.qasm", (folder / "observable.txt").read_text(), rows).ntk
        for folder in (tmp_path, ours)
    )
    np.testing.assert_allclose(written, kept, rtol=1e-12)
