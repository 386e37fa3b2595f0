"""Content in what a result says and asks: explanations, disputed labels and questions."""

import json

import numpy as np
import polars as pl
import pytest

import cobayes


@pytest.fixture(scope="module")
def planted(reviews):
    """Every review has a word for its class, and the first one's votes are all wrong."""
    markers = pl.Series(["dreadful", "passable", "splendid"]).gather(reviews.truth)
    items = reviews.items.with_columns(pl.col("text") + " <b>" + markers)
    votes = reviews.votes(8, know=0.7)
    wrong = pl.lit(["fine", "good", "bad"][reviews.truth[0]])
    votes = votes.with_columns(label=pl.when(item="0-00000").then(wrong).otherwise("label"))
    return cobayes.fit(votes.filter(pl.col("item") < "0-00500"), items=items), markers


def test_an_explanation_names_the_words_and_adds_up(planted):
    result, markers = planted
    why = result.explain("0-00550")
    step = why.filter(kind="content").row(0, named=True)
    verdict = why.verdict
    assert step["why"].startswith(f'For {verdict["label"]}: "{markers[550]}"')
    odds = verdict["confidence"] / verdict["runner_up_probability"]
    assert why["log_odds"].sum() == pytest.approx(np.log(odds))


def test_a_shared_mistake_is_disputed_in_the_table_and_the_report(planted, reviews, tmp_path):
    result, markers = planted
    result.save(tmp_path)
    disputed = cobayes.load(tmp_path).disputed
    assert "0-00000" in disputed["item"]
    assert reviews.accuracy(disputed.select("item", label="content_label")) == 1
    assert len(pl.read_csv(tmp_path / "disputed.csv")) == len(disputed)
    section = (tmp_path / "report.html").read_text("utf-8").partition('id="disputed"')[2]
    assert f"&lt;b&gt;{markers[0]}" in section.partition("</table>")[0]


def test_vectors_are_explained_by_neighbours_and_kept_from_people(reviews, tmp_path):
    rng = np.random.default_rng(0)
    vectors = 2 * rng.normal(size=(3, 12))[reviews.truth] + rng.normal(size=(600, 12))
    items = reviews.items.select("item", vector=vectors)
    result = cobayes.fit(reviews.votes(3, know=0.8), items=items)
    why = result.explain("0-00007")
    said = why.filter(kind="content")["why"].item()
    assert said.count(f"({why.verdict['label']})") == 3
    assert "0-00007" not in said
    assert not why.verdict["features"]
    result.next(3).save(tmp_path / "tasks.json", tool="label-studio")
    assert "vector" not in json.loads((tmp_path / "tasks.json").read_bytes())[0]["data"]


def test_the_explanation_of_a_value_has_the_content_and_no_remainder(reviews):
    noise = np.random.default_rng(0).normal(0, 8, 1200)
    votes = reviews.votes(2).with_columns(label=np.tile(15.0 * reviews.truth, 2) + noise)
    result = cobayes.fit(votes, items=reviews.items)
    why = result.explain(reviews.items["item"][int(np.argmax(reviews.truth == 2))])
    assert why["kind"].to_list() == ["prior", "content", "vote", "vote"]
    assert why["change"][1] > 3
    assert why["why"][1].startswith("For more: ")


@pytest.mark.parametrize("voted", [0, 1])
def test_a_batch_takes_one_of_each_set_of_near_duplicates(corpus, voted):
    texts = corpus(100, telling=0.1)
    items, votes = (
        pl.concat(table.with_columns(pl.col("item") + f"/{n}") for n in range(3))
        for table in (texts.items, texts.votes(2))
    )
    items = items.with_columns(pl.col("text") + " " + pl.col("item").str.tail(1))
    assessors = votes.select("assessor").unique()
    result = cobayes.fit(
        votes if voted else None, items=items, assessors=assessors, labels="bad,fine,good"
    )
    asked = result.next(30)["item"].unique()
    assert asked.str.head(-2).n_unique() == len(asked)
