import re
import shutil

import numpy as np
import pytest
import qntk

PROMISE = re.compile(r"print\(.*\)  # (.*)")
PAGES = ["docs/python.md", "docs/inspect.md", "docs/compare.md", "crates/qntk-python/README.md"]
RELEASED = ["python", "starts", "outputs", "qntk-python", "tutorial", "notebook"]


def programs(page):
    return re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def test_no_page_with_a_program_is_left_out(root):
    pages = {page for page in (root / "docs").rglob("*.md") if programs(page)}
    assert pages <= {root / page for page in [*PAGES, "docs/tutorial.md"]}


@pytest.mark.filterwarnings("ignore::qntk.QntkWarning")
@pytest.mark.parametrize("page", PAGES)
def test_the_code_runs_and_prints_what_its_comments_say(root, page, monkeypatch, capsys):
    monkeypatch.chdir(root)
    blocks = programs(root / page)
    assert any(PROMISE.search(block) for block in blocks)
    run(blocks, capsys)


@pytest.mark.filterwarnings("ignore::qntk.QntkWarning")
@pytest.mark.parametrize("page", RELEASED)
def test_so_does_that_of_the_last_release(root, page, tmp_path, monkeypatch, capsys):
    for folder in "cases", "data":
        shutil.copytree(root / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    blocks = programs(root / f"compatibility/manual/{page}.md")
    assert blocks
    # A page that has not changed is run above.
    if blocks not in [programs(root / current) for current in PAGES]:
        run(blocks, capsys)


def run(blocks, capsys):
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
