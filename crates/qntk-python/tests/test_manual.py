import re

import pytest


@pytest.mark.filterwarnings("ignore:the labels cannot be fitted exactly")
@pytest.mark.parametrize("page", ["docs/python.md", "crates/qntk-python/README.md"])
def test_the_code_runs_and_prints_what_its_comments_say(root, page, monkeypatch, capsys):
    monkeypatch.chdir(root)
    blocks = re.findall(r"```python\n(.*?)```", (root / page).read_text("utf-8"), re.DOTALL)
    assert blocks
    namespace = {"__name__": "__main__"}
    for block in blocks:
        exec(block, namespace)
        printed = capsys.readouterr().out.splitlines()
        for promised in re.findall(r"print\(.*\)  # (.*)", block):
            assert promised in printed
