"""The report of comparisons shows the tables' own figures, whatever the names."""

import re
from html import unescape
from itertools import combinations

import numpy as np
import polars as pl
import pytest

import cobayes

TEXT = "</script><u>a_long_name_without_any_space" * 3


def votes(dress=""):
    """`keen` likes the left and long answers, and `odd` says the reverse."""
    random, rows = np.random.default_rng(0), []
    for prompt in range(60):
        for pair in combinations(range(3), 2):
            for judge, sharp in (("keen", 2), ("fair", 1.5), ("calm", 1), ("odd", -1.5)):
                a, b = random.permutation(pair)
                long = random.integers(100, 900, 2)
                lead = sharp * (a - b) + (judge == "keen") * (1.5 + np.log(long[0] / long[1]))
                winner = "left" if lead + random.logistic() > 0 else "right"
                named = (f"{name}{dress}" for name in (f"m{a}", f"m{b}", judge, prompt % 2))
                rows.append((*named, prompt, *long.tolist(), winner))
    columns = ["left", "right", "assessor", "topic", "prompt", "length_a", "length_b", "winner"]
    return pl.DataFrame(rows, columns, orient="row")


def rows_of(board, tmp_path, section):
    board.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    body = re.search(f'<section id="{section}">.*?<tbody.*?</tbody>', page, re.DOTALL)[0]
    rows = re.findall(r"<tr.*?</tr>", body.partition("<tbody")[2], re.DOTALL)
    return [" ".join(unescape(re.sub(r"<[^>]*>", " ", row)).split()) for row in rows]


@pytest.fixture(scope="module")
def board():
    return cobayes.fit(votes(), control="length", by="topic")


def test_the_ranking_and_who_beats_whom(board, tmp_path):
    best = board.ranking.row(0, named=True)
    margin = best["elo_high"] - best["elo"]
    assert rows_of(board, tmp_path, "ranking")[0].startswith(
        f"m2 1 1 {best['elo']:.0f} ± {margin:.0f} 480"
    )
    met = votes().filter(pl.col("left") != "m1", pl.col("right") != "m1")
    won = ((met["left"] == "m2") == (met["winner"] == "left")).mean()
    first, _, last = rows_of(board, tmp_path, "wins")
    assert first.endswith(f"{board.beats('m2', 'm0'):.0%} {won:.0%} of 240")
    assert last.startswith(f"3 m0 {board.beats('m0', 'm2'):.0%} {1 - won:.0%} of 240")


def test_the_judges_biases_and_the_topics(board, tmp_path):
    judges = {row.split()[0]: row.split() for row in rows_of(board, tmp_path, "judges")}
    assert judges["odd"][1] == "contrary"
    assert int(judges["keen"][3][:-1]) > 65 > 58 > int(judges["fair"][3][:-1])
    assert int(judges["keen"][-1]) > 2 * abs(int(judges["fair"][-1]))
    elo = board.topics.filter(item="m2").sort("topic")["elo"]
    assert re.findall(r"(\d+) ±", rows_of(board, tmp_path, "topics")[0]) == [
        f"{e:.0f}" for e in elo
    ]


def test_groups_and_votes_without_names(tmp_path):
    table = pl.DataFrame({"winner": ["a", "a", "x"], "loser": ["b", "c", "y"]})
    board = cobayes.fit(table, items=pl.DataFrame({"item": ["a", "idle"]}))
    assert len(rows_of(board, tmp_path, "ranking")) == 3
    page = (tmp_path / "page.html").read_text()
    assert "2 groups never met" in page and "<b>idle</b>" in page and 'id="judges"' not in page


def test_names_stay_text_and_fit_a_phone(browser, tmp_path):
    cobayes.fit(votes(TEXT), control="length", by="topic").save(tmp_path)
    page, faults = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.goto((tmp_path / "report.html").as_uri())
    assert not page.locator("u").count()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.click("text=1 judge >> nth=0")
    assert page.locator("#judges .rows > :visible").count() == 1 and not faults
