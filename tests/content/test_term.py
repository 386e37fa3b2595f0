"""Content in a fit, an update and a saved model."""

import subprocess
import sys
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cobayes
from cobayes.data.content import origins_of
from cobayes.pipeline import updating

P = pl.col("p_bad", "p_fine", "p_good")
SCRIPTS = {
    "Chinese": [chr(0x4E00 + n) for n in range(300)],
    "Thai": [chr(0x0E01 + n) for n in range(46)],
}


def test_text_mends_labels_and_labels_items_without_votes(reviews, fitted):
    alone = cobayes.fit(fitted.inputs.votes, items=reviews.items, content=False)
    unvoted = fitted.items.filter(votes=0)
    assert reviews.accuracy(fitted.items.head(500)) > reviews.accuracy(alone.items.head(500)) + 0.15
    assert reviews.accuracy(unvoted) > 0.85
    assert unvoted["confidence"].mean() == pytest.approx(reviews.accuracy(unvoted), abs=0.12)
    assert (fitted.summary["content"], alone.summary["content"]) == (["the words in text"], [])


@pytest.mark.parametrize("script", SCRIPTS)
def test_scripts_without_spaces(corpus, script):
    texts = corpus(400, letters=SCRIPTS[script], space="")
    result = cobayes.fit(texts.votes(know=0.8).head(300), items=texts.items)
    assert texts.accuracy(result.items.filter(votes=0)) > 0.8


def test_useless_text_changes_nothing_even_where_items_and_votes_are_copied(corpus):
    noise = corpus(150, telling=0)
    items, votes = (
        pl.concat(table.with_columns(pl.col("item") + f"/{n}") for n in range(4))
        for table in (noise.items, noise.votes(2))
    )
    items = items.with_columns(pl.col("text") + " no. " + pl.col("item").str.tail(1))
    result = cobayes.fit(votes, items=items)
    assert_frame_equal(result.items, cobayes.fit(votes).items)
    assert any("content" in note for note in result.summary["notes"])


def test_a_judge_who_is_a_function_of_the_text_gains_no_confidence(reviews):
    votes = reviews.votes()
    items = reviews.items.with_columns(
        text="judged " + (votes["label"] + " ").str.replace(".*", "$0$0") + pl.col("text")
    )
    votes = votes.head(500)
    with_text, alone = (cobayes.fit(votes, items=t).items for t in (items, items.select("item")))
    assert with_text["confidence"].max() < alone["confidence"].max() + 0.05


def test_weak_text_does_not_overrule_a_good_judge(corpus):
    texts = corpus(1500, telling=0.07)
    votes = texts.votes(know=0.95).with_columns(assessor=pl.lit("judge"))
    result = cobayes.fit(votes, items=texts.items)
    assert result.summary["content"]
    assert texts.accuracy(result.items) > texts.accuracy(votes) - 0.01


def test_content_never_overrules_a_trusted_assessor(reviews):
    wrong = reviews.items.head(30).select("item", assessor=99, label=pl.lit("bad"))
    votes = pl.concat([reviews.votes(2), wrong], how="vertical_relaxed")
    trusted = pl.DataFrame({"assessor": [99], "trusted": [True]})
    result = cobayes.fit(votes, items=reviews.items, assessors=trusted)
    assert set(result.items.head(30)["label"]) == {"bad"}


@pytest.mark.parametrize("form", ["columns", "lists", "text"])
def test_numbers_and_vectors(reviews, form):
    rng = np.random.default_rng(0)
    numbers = (rng.normal(size=(3, 12))[reviews.truth] + rng.normal(size=(600, 12))).round(3)
    columns = {
        "columns": pl.DataFrame(numbers).to_dict(),
        "lists": {"embedding": numbers.tolist()},
        "text": {"embedding": [str(row) for row in numbers.tolist()]},
    }
    items = pl.DataFrame({"item": reviews.items["item"], **columns[form]})
    result = cobayes.fit(reviews.votes(know=0.7).head(500), items=items)
    assert reviews.accuracy(result.items.filter(votes=0)) > 0.85
    if form == "lists":
        with pytest.raises(cobayes.InputError, match=r"holds 9 numbers .* where 12 are due"):
            result.model.apply(items=items.with_columns(pl.col("embedding").list.head(9)))


def test_ids_dates_links_and_categories_are_no_content():
    n = pl.int_range(100)
    times = [datetime(2024, 1, 1) + timedelta(hours=7 * n) for n in range(100)]
    items = pl.select(
        item=n,
        key=pl.format("a{}f-77", n),
        url=pl.format("https://example.org/{}.png", n),
        topic=pl.format("topic number {}", n % 5),
        when=pl.Series(times).dt.strftime("%a %b %d %H:%M:%S UTC %Y"),
        title=pl.format("Review number {}", n),
    )
    assert [origin.columns for origin in origins_of(items, {})] == [("title",)]


def test_a_saved_model_labels_new_texts_with_or_without_votes(fitted, corpus, tmp_path):
    fitted.model.save(tmp_path / "model")
    new = corpus(90, seed=5)
    bare = cobayes.apply(tmp_path / "model", items=new.items)
    some = cobayes.apply(tmp_path / "model", new.votes().head(10), items=new.items)
    assert new.accuracy(bare) > 0.85
    assert some["votes"].to_list() == [1] * 10 + [0] * 80
    assert_frame_equal(bare.slice(10).select(P), some.slice(10).select(P), abs_tol=1e-5)
    with pytest.warns(cobayes.DriftWarning, match="lack the column text"):
        fitted.model.apply(new.votes().head(10))


def test_applied_to_its_own_items_a_model_repeats_the_fit(fitted, reviews):
    again = fitted.model.apply(fitted.inputs.votes, items=reviews.items).sort("item")
    assert_frame_equal(again.select(P), fitted.items.select(P), abs_tol=0.02)


def test_a_top_up_reads_the_new_texts(fitted, corpus, monkeypatch):
    monkeypatch.setattr(updating, "_FEWEST_VOTES", 0)
    new = corpus(30, seed=6)
    topped = fitted.update(new.votes(know=0.3), items=new.items)
    assert topped.analysis.state.unseen.sum() == 30
    assert new.accuracy(topped.items) > 0.8 > new.accuracy(new.votes(know=0.3))


def test_ratings_gain_from_text_and_keep_honest_intervals(reviews, corpus):
    rng = np.random.default_rng(0)
    value = 50 + 15 * reviews.truth + rng.normal(0, 4, 600)
    votes = reviews.votes(2).with_columns(label=np.tile(value, 2) + rng.normal(0, 12, 1200))
    votes = votes.filter(pl.col("item") < "0-00500")
    result, alone = (cobayes.fit(votes, items=reviews.items, content=c) for c in (True, False))
    errors = [(r.items["value"].to_numpy() - value) ** 2 for r in (result, alone)]
    assert errors[0][:500].mean() < 0.8 * errors[1][:500].mean()
    assert errors[0][500:].mean() < 0.5 * errors[1][500:].mean()
    assert (
        (result.items["value_low"] < value) & (result.items["value_high"] > value)
    ).mean() > 0.93
    applied = result.model.apply(items=reviews.items.slice(500))
    assert applied["value"].to_numpy() == pytest.approx(result.items["value"][500:], abs=1e-3)


def test_a_fit_without_content_imports_none_of_it():
    code = (
        "import sys, cobayes, polars;"
        "votes = polars.DataFrame({'item': 1, 'assessor': [1, 2], 'label': ['a', 'b']});"
        "cobayes.fit(votes).summary;"
        "print([m for m in sys.modules if 'content.' in m or 'onnx' in m or 'sentences' in m])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_content_shows_who_is_good_where_no_votes_meet(corpus):
    texts = corpus(1200, telling=0.15)
    careless = pl.col("assessor") < 3
    votes = pl.concat(
        [texts.votes(know=0.8).remove(careless), texts.votes(know=0).filter(careless)]
    )
    accuracy = cobayes.fit(votes, items=texts.items).assessors.sort("assessor")["accuracy"]
    assert accuracy[:3].max() + 0.2 < accuracy[3:].min()


def test_texts_that_serve_as_ids_are_content(reviews, corpus):
    named = reviews._replace(items=reviews.items.select(item="text"))
    result, new = cobayes.fit(named.votes(2)), corpus(60, seed=5)
    applied = result.model.apply(items=new.items.select("text"))
    assert new._replace(items=new.items.select(item="text")).accuracy(applied) > 0.85


def test_later_texts_may_come_under_another_spelling_but_not_be_missing(fitted, corpus):
    new = corpus(60, seed=5)
    assert new.accuracy(fitted.model.apply(items=new.items.rename({"text": "Text"}))) > 0.85
    with pytest.raises(cobayes.InputError, match="lack the column 'text'"):
        fitted.model.apply(items=new.items.rename({"text": "body"}))


def test_each_option_of_a_multi_select_learns_from_the_text_on_its_own(reviews):
    votes = reviews.votes(2, know=0.8).filter(pl.col("item") < "0-00500")
    votes = votes.with_columns(pl.col("label").replace({"fine": "bad;good"}))
    result = cobayes.fit(votes, items=reviews.items, split=";")
    for option, absent in (("bad", 2), ("good", 0)):
        chosen = result.items.filter(pl.col("item").str.ends_with(option))["label"].cast(pl.String)
        assert (
            np.mean(
                chosen.is_in(["true", "yes"]).to_numpy()[:500] == (reviews.truth != absent)[:500]
            )
            > 0.95
        )
    assert len(set(result.analysis.copies)) == len(result.items)
