import html
import re
import shlex
from collections import Counter
from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest
from hypothesis import given as for_any
from hypothesis import strategies as st
from typer.testing import CliRunner

import cobayes
from cobayes.cli import app
from cobayes.result.report import assessors, items, render, verdict
from cobayes.result.report.names import apart

TRIPLE = ["subject", "relation", "object"]
MARKUP = "\"'></script></svg><u onclick=x>{{7*7}}"


class Page(HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.tags, self.attributes, self.sections, self.text = [], set(), [], ""
        self.feed(render(result))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= set(attributes)
        self.sections += [dict(attributes)["id"]] if tag == "section" else []

    def handle_data(self, data):
        self.text += data


def rival_claims(folder, text=""):
    """Two good sources each give Ada a year of birth, of which the schema allows one."""
    rows = [(s, f"p{n}", f"y{n}") for n in range(30) for s in "AB"]
    rows += [("A", "Ada", "1815"), ("B", "Ada", "1851")]
    claims = pl.DataFrame(rows, ["source", "subject", "object"], orient="row")
    claims = claims.with_columns(pl.all() + text, relation=pl.lit("http://e/born"))
    votes = claims.rename({"source": "assessor"}).with_columns(label=pl.lit("true"))
    schema = folder / "schema.ttl"
    schema.write_text("<http://e/born> a <http://www.w3.org/2002/07/owl#FunctionalProperty> .")
    return cobayes.fit(votes, claims=claims, graph=schema)


def test_every_section_in_order_and_nothing_from_outside(result):
    page = Page(result)
    expected = "verdict items assessors panel expertise map echoes agreement calibration about"
    assert page.sections == expected.split()
    assert f"{result.summary['settled']:,} of 2,000 items are settled" in page.text
    links = {value for name, value in page.attributes if name in ("href", "src")}
    assert links == {"data:,", "#to-check", "#guessing", "#echo-groups"} | {
        f"#{section}" for section in page.sections
    }
    assert not re.search(r"url\(|@import|https?:|\bnan\b|None", render(result))


def test_sources_and_conflicts(tmp_path):
    result = rival_claims(tmp_path)
    assert {"sources", "conflicts"} <= set(Page(result).sections)
    ((members, more),) = items.conflicts(result)["rows"]
    assert ({row["object"] for row in members}, more) == ({"1815", "1851"}, 0)
    assert str(tmp_path) not in render(result)


def test_users_text_stays_text(dressed, tmp_path):
    for result in (dressed(MARKUP), rival_claims(tmp_path, MARKUP)):
        page = Page(result)
        assert MARKUP in page.text
        assert "u" not in page.tags
        assert page.tags.count("script") == 1
        assert not [name for name, _ in page.attributes if name.startswith("on")]


def test_the_verdict_counts_every_item_and_error(result):
    data, errors = verdict.overview(result), (1 - result.items["confidence"]).sort(descending=True)
    assert sum(band["count"] for band in data["bands"]) == 2000
    assert data["bands"][0]["count"] == result.summary["settled"]
    assert sum(band["errors"] for band in data["bands"]) == pytest.approx(errors.sum())
    n = items.doubtful(result)["to_check"]
    assert errors[: n - 1].sum() < errors.sum() / 2 <= errors[:n].sum()
    assert dict(data["labels"]) == dict(result.items["label"].value_counts().rows())


def test_doubtful_items_come_first_and_their_bars_join_up(result):
    data = items.doubtful(result)
    rows = data["rows"][: data["explained"]]
    least = result.items["confidence"].sort()[: len(rows)]
    assert [row["confidence"] for row in rows] == least.to_list()
    for row in rows:
        weights = [step["log_odds"] for step, _ in row["steps"]]
        lengths = np.array([bar.end - bar.start for _, bar in row["steps"]])
        assert lengths / np.abs(lengths).sum() == pytest.approx(weights / np.abs(weights).sum())
        assert row["features"]["text"] == row["item"]
    assert f"The {len(data['rows'])} least sure of 2,000 items" in Page(result).text


def test_calibration_does_not_see_an_items_own_answer(crowd):
    """Answers drawn at random cannot be foretold, though each is certain in `items`."""
    labels = np.random.default_rng(0).choice(["yes", "no"], 300)
    result = cobayes.fit(
        crowd.votes, sample=crowd.items.select("item").head(300).with_columns(label=labels)
    )
    data = verdict.calibration(result)
    assert data["count"] == sum(band["count"] for band in data["bands"]) == 300
    assert data["low"] < data["right"] < data["high"] < 0.7
    assert "each judged without its answer" in Page(result).text


def test_assessors_lie_toward_the_topics_they_know(crowd, result):
    data = assessors.trait_map(result)
    people, topics = (
        pl.DataFrame(data[side]).select("name", pl.col("x", "y") - 0.5)
        for side in ("assessors", "topics")
    )
    pairs = people.join(topics, how="cross").join(
        crowd.expertise.filter(pl.col("skill").is_finite()),
        left_on=["name", "name_right"],
        right_on=["assessor", "topic"],
    )
    toward = pl.col("x") * pl.col("x_right") + pl.col("y") * pl.col("y_right")
    edge = pl.col("skill") - pl.col("skill").mean().over("name")
    assert pairs.select(pl.corr(toward, edge)).item() > 0.6


@pytest.mark.parametrize(
    "given",
    [
        {"votes": pl.DataFrame({"item": [1], "assessor": [1], "label": [True]})},
        {"items": pl.DataFrame({"item": ["x"], "prior": [0.3]})},
        {"claims": pl.DataFrame([(1, "s", "r", "o")], ["source", *TRIPLE], orient="row")},
        {"votes": cobayes.simulate(60, 6).votes, "model": "MB1"},
        {"votes": cobayes.simulate(60, 6).votes, "model": "MB2"},
        {"votes": cobayes.simulate(9, 5).votes, "known": cobayes.simulate(9, 5).truth},
    ],
)
def test_small_and_unusual_results(given):
    text = render(cobayes.fit(**given))
    assert "settled</h1>" in text
    assert not re.search(r"\bnan\b|None", text)


def test_size_is_bounded_whatever_the_text():
    crowd, bulk = cobayes.simulate(3000, 900, 11, copiers=0.1), '"' * 90

    def bulky(table):
        return table.with_columns(pl.col(pl.String) + bulk)

    texts = {f"{n}{bulk}": pl.lit(bulk * 12) for n in range(10)}
    result = cobayes.fit(bulky(crowd.votes), items=bulky(crowd.items).with_columns(**texts))
    assert len(render(result).encode()) < 4e6
    assert "The 500 busiest or flagged of 900 assessors" in Page(result).text


def test_the_command_rewrites_the_report_of_a_saved_result(result, tmp_path, cli):
    out, copy = tmp_path / "out", tmp_path / "copy.html"
    result.save(out)
    first = (out / "report.html").read_text("utf-8")
    (out / "report.html").unlink()
    loaded = cobayes.load(out)
    loaded.report(copy)
    assert copy.read_text("utf-8") == first
    assert "analysis" not in vars(loaded)
    assert cli("report", out).returncode == 0
    assert (out / "report.html").read_text("utf-8") == first
    assert cli("report", tmp_path / "nowhere").returncode == 2
    assert not (tmp_path / "nowhere").exists()


def test_the_items_to_check_are_those_that_its_command_gives(result, tmp_path):
    many = cobayes.fit(cobayes.simulate(6000, 20, 2, classes=4, seed=2).votes)
    for each in (result, many, rival_claims(tmp_path)):
        data = items.doubtful(each)
        listed = [row["item"] for row in data["rows"] if row["to_check"]]
        assert len(listed) == data["to_check"] > 0
        assert set(listed) == set(each.next(len(listed), expert=True)["item"])
        errors = 1 - each.items["confidence"]
        there = errors.filter(each.items["item"].is_in(listed)).sum()
        assert data["share"] == pytest.approx(there / errors.sum())


def test_commands_name_the_folder_from_anywhere(result, tmp_path, monkeypatch):
    def folders():
        page = (tmp_path / "my runs/it's/report.html").read_text("utf-8")
        commands = re.findall("<code>cobayes [a-z]+ (.*?)</code>", page)
        assert len(commands) >= 5
        return {shlex.split(html.unescape(command))[0] for command in commands}

    monkeypatch.chdir(tmp_path)
    result.save("my runs/it's")
    assert folders() == {str(tmp_path / "my runs/it's")}
    monkeypatch.setenv("HOME", str(tmp_path))
    result.save("my runs/it's")
    assert folders() == {"~/my runs/it's"}


@pytest.mark.parametrize("scale", ["classes", "numeric"])
def test_every_command_runs_as_it_is_pasted(scale, tmp_path, monkeypatch):
    votes = cobayes.simulate(60, 6, 3).votes.with_columns(
        item="-it's " + pl.col("item"), label=(pl.col("label") == "yes").cast(pl.Int8)
    )
    cobayes.fit(votes, scale=scale).save(tmp_path / "my out")
    page = (tmp_path / "my out/report.html").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    commands = re.findall("<code>cobayes (.*?)</code>", page)
    assert len(commands) >= 5
    for words in map(shlex.split, map(html.unescape, commands)):
        if words[0] == "update":
            pl.read_csv(words[-1]).head(5).with_columns(label=1).write_csv(words[-1])
        outcome = CliRunner().invoke(app, words, catch_exceptions=False)
        assert outcome.exit_code == 0, outcome.output


def test_nobody_is_ringed_for_a_topic_that_they_never_voted_on(crowd):
    topic = crowd.items["topic"][0]
    star = crowd.expertise.filter(topic=topic).sort("skill")["assessor"][-1]
    votes = crowd.votes.join(crowd.items, "item")
    votes = votes.filter((pl.col("assessor") != star) | (pl.col("topic") != topic))
    result = cobayes.fit(votes["item", "assessor", "label"], items=crowd.items)
    counts = Counter(votes["assessor", "topic"].rows())
    for name, cells in assessors.expertise(result)[0]["rows"]:
        assert [cell["votes"] for cell in cells] == [counts[name, cell["topic"]] for cell in cells]

    # However good the model thinks them.
    best = pl.when(votes=0).then(0.999).otherwise("knows_low")
    result._tables["expertise"] = result.expertise.with_columns(knows_low=best)
    cells = [cell for _, row in assessors.expertise(result)[0]["rows"] for cell in row]
    assert [cell["votes"] > 0 for cell in cells if cell["best"]] == [True] * 4
    assert " 0 votes" in Page(result).text


def test_a_faint_echo_is_not_called_a_loss(dressed):
    result = dressed("")
    assert re.search(r"count as [\d.]+ voices, not \d", Page(result).text)
    result._tables["assessors"] = result.assessors.with_columns(voice=0.999)
    assert "voices, not" not in Page(result).text
    assert "keep nearly all" in Page(result).text


@for_any(st.sets(st.tuples(st.integers(0, 30), st.integers(0, 2000)), min_size=2))
def test_long_ids_that_differ_in_the_middle_look_different(numbers):
    stem = "https://example.org/a/long/way/down/to/the/batch"
    ids = [f"{stem}/{a}/{stem}/{b}/{stem}/image.png" for a, b in numbers]
    for most in (24, 60):
        short = set(apart(ids, most).values())
        assert len(short) == len(ids)
        assert max(map(len, short)) <= 2 * most
