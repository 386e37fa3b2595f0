"""The manual's examples run, and print what the pages say."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from cobayes.cli import app

DOCS = Path(__file__).parents[1] / "docs"
PAGES = (
    "agreement apply claims estimate evaluate exports fit graphs layouts outputs panel ratings rdf "
    "rules trust update"
)
BLOCK = re.compile(r"^```(\w*)\n(.*?)\n```", re.DOTALL | re.MULTILINE)


def shapes(text):
    """The lines without their figures, which other tests bound."""
    return {re.sub(r"\d[\d,.]*", "#", " ".join(line.split())) for line in text.splitlines()}


@pytest.mark.parametrize("page", PAGES.split())
def test_the_examples(page, tmp_path, monkeypatch, capsys):
    text = (DOCS / f"{page}.md").read_text(encoding="utf-8")
    shutil.copytree(DOCS / re.search(r"\((guides/\w+)\)", text)[1], tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in BLOCK.findall(text):
        if language == "text":
            assert shapes(code) <= shapes(capsys.readouterr().out)
        elif language == "python":
            exec(code, names)
        elif language == "sh":
            for line in code.splitlines():
                status = app(shlex.split(line)[1:], standalone_mode=False)
                assert bool(status) == ("additions.ttl" in line)
