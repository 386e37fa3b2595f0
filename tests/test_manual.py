"""The manual's examples run, its links resolve, and its API reference is current."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from cobayes.cli import app

DOCS = Path(__file__).resolve().parents[1] / "docs"
PAGES = "apply claims evaluate exports fit graphs layouts outputs panel rdf rules trust update"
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


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_resolves_and_every_page_is_linked():
    pages = {*DOCS.rglob("*.md"), DOCS.parent / "README.md"}
    broken, reached = [], {DOCS.parent / "README.md"}
    for page in pages:
        prose = BLOCK.sub("", page.read_text("utf-8"))
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
            target = (page.parent / path).resolve() if path else page
            reached |= {target} - {page}
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken
    assert not pages - reached


def test_the_api_reference_is_current():
    made = runpy.run_path(DOCS / "api.py")["page"]()
    assert (DOCS / "api.md").read_text("utf-8") == made, "run `python docs/api.py`"
