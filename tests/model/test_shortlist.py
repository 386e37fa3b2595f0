"""With many classes, each item keeps only its likeliest."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cobayes
from cobayes.model import shortlist
from cobayes.model.shortlist import in_full, shortened

CLASSES = 140


def test_the_likeliest_stay_exact_and_the_rest_keep_their_mass():
    random = np.random.default_rng(0)
    rows, weights = random.random((2, 20, CLASSES)) ** 8
    back = in_full(shortened(rows, weights), CLASSES)
    likeliest = np.arange(20)[:, None], np.argsort(rows * weights)[:, -32:]
    assert (back[likeliest] == rows[likeliest]).all()
    np.testing.assert_allclose((back * weights).sum(axis=1), (rows * weights).sum(axis=1))


@pytest.fixture(scope="module")
def crowd():
    return cobayes.simulate(700, 15, 4, classes=CLASSES)


def fit(crowd):
    return cobayes.fit(crowd.votes, sample=crowd.truth[:20], known=crowd.truth[20:30])


@pytest.fixture(scope="module")
def result(crowd):
    return fit(crowd)


def test_a_fit_is_as_with_all_classes_kept(crowd, result, monkeypatch):
    ours, summary = result.items, result.summary
    assert isinstance(result.analysis.posterior.terms["votes"], shortlist.Shortlist)
    monkeypatch.setattr(shortlist, "_MANY", CLASSES)
    whole = fit(crowd)
    assert ours.columns == whole.items.columns and summary["sweeps"] == whole.summary["sweeps"]
    assert (ours["label"] == whole.items["label"]).mean() > 0.99
    chances = [table.select(pl.col("^p_.*$")).to_numpy() for table in (ours, whole.items)]
    truth = np.searchsorted(summary["classes"], crowd.truth.sort("item")["label"].to_list())
    losses = [-np.log2(each[np.arange(len(each)), truth]).mean() for each in chances]
    assert losses[0] == pytest.approx(losses[1], abs=0.01)
    assert (ours["confidence"] - whole.items["confidence"]).abs().mean() < 0.005
    np.testing.assert_allclose(chances[0].sum(axis=1), 1, atol=1e-5)


def test_a_saved_result_answers_every_question(crowd, result, tmp_path):
    result.save(tmp_path)
    loaded = cobayes.load(tmp_path)
    assert_frame_equal(loaded.items, result.items)
    assert (
        loaded.analysis.posterior.probabilities == result.analysis.posterior.probabilities
    ).all()
    assert result.items["label"][70] in str(loaded.explain(result.items["item"][70]))
    assert len(loaded.next(5)) == 5
    assert loaded.estimate()["share"].sum() == pytest.approx(1, abs=0.01)
    applied = loaded.model.apply(crowd.votes).sort("item")
    assert (applied["label"] == result.items["label"]).mean() > 0.95
