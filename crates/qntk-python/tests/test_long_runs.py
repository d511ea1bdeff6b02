import threading
import time

import numpy as np
import pytest
import qntk
from qntk import _native, _progress

CIRCUIT = "OPENQASM 3; input float x; input float t; qubit q; ry(x) q; ry(t) q;"


class Seen(Exception):
    """Ends an endless job."""


def test_a_long_job_shows_a_bar_with_a_forecast(monkeypatch, capsys):
    show = _progress.Bar.show

    def show_once(bar, *state):
        show(bar, *state)
        raise Seen

    monkeypatch.setattr(_progress.Bar, "show", show_once)
    with pytest.raises(Seen):
        qntk.kernel(CIRCUIT, "Z0", [[0.3]], method="sample", samples=2**40, threads=1)
    shown = capsys.readouterr().err
    assert "kernel by sample" in shown and " left" in shown


def test_a_short_job_shows_nothing(capsys):
    qntk.kernel(CIRCUIT, "Z0", [[0.3]])
    assert capsys.readouterr().err == ""


def test_a_checkpoint_in_use_is_refused_and_then_free_again(tmp_path):
    path = tmp_path / "run"
    settings = {"method": "sample", "samples": 512, "checkpoint": path}
    lock = _native.CheckpointFile(path)
    with pytest.raises(qntk.Error, match="another run is using"):
        qntk.kernel(CIRCUIT, "Z0", [[0.3]], **settings)
    assert not path.exists()

    # A holder that soon lets go is waited for.
    holder = threading.Thread(target=lambda: (time.sleep(0.1), lock.release()))
    holder.start()
    assert qntk.kernel(CIRCUIT, "Z0", [[0.3]], **settings).samples == 512
    holder.join()
    assert [file.name for file in tmp_path.iterdir()] == ["run"]


def test_matrices_past_the_budget_are_refused_before_the_samples(tmp_path):
    X = np.linspace(0, 1, 2000)[:, None]
    for saving in {}, {"checkpoint": tmp_path / "run"}:
        with pytest.raises(qntk.Error, match='pass memory="150M"'):
            qntk.kernel(CIRCUIT, "Z0", X, method="sample", samples=2**40, memory="100M", **saving)
