"""What was made from the votes must not count beside them."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cobayes

ITEMS = np.arange(600)


def table(labels):
    n_assessors = labels.shape[1]
    who = np.tile(np.arange(n_assessors), len(labels))
    return pl.DataFrame(
        {"item": ITEMS.repeat(n_assessors), "assessor": who, "label": labels.ravel()}
    )


def with_column(votes, values, **options):
    return cobayes.fit(
        votes, items=pl.DataFrame({"item": range(len(values)), "x": values}), **options
    )


def is_refused(result):
    return any("follow from the votes: x" in note for note in result.summary["notes"])


@pytest.fixture(scope="module")
def crowd():
    random = np.random.default_rng(0)
    truth = random.integers(2, size=len(ITEMS))
    knows = random.random((len(ITEMS), 4)) < 0.55
    return truth, np.where(knows, truth[:, None], random.integers(2, size=knows.shape))


@pytest.fixture(scope="module")
def scores():
    random = np.random.default_rng(0)
    truth = random.normal(size=len(ITEMS))
    return truth, truth[:, None] + [-1, 0, 1] + random.normal(size=(len(ITEMS), 3)) * [0.3, 1, 2]


@pytest.mark.parametrize(
    "summary",
    [
        lambda yes: np.where(yes == 2, ITEMS % 2, yes > 2),  # a majority, with ties broken at will
        lambda yes: np.maximum(yes, 4 - yes) / 4,
        lambda yes: yes % 4 > 0,
        lambda yes: yes,
    ],
    ids=["majority", "agreement", "disputed", "count"],
)
def test_a_summary_of_the_labels_changes_nothing(crowd, summary):
    votes = table(crowd[1])
    result = with_column(votes, summary(crowd[1].sum(axis=1)))
    assert is_refused(result)
    assert_frame_equal(result.items, cobayes.fit(votes).items)


@pytest.mark.parametrize("summary", [np.mean, np.median, np.std])
def test_a_summary_of_the_ratings_changes_nothing(scores, summary):
    votes = table(scores[1])
    result = with_column(votes, summary(scores[1], axis=1))
    assert is_refused(result)
    assert_frame_equal(result.items, cobayes.fit(votes).items)


def test_a_results_own_items_change_nothing(scores):
    votes = table(scores[1])
    plain = cobayes.fit(votes).items
    assert_frame_equal(cobayes.fit(votes, items=plain).items, plain)


def test_a_column_that_knows_the_truth_is_kept(crowd, scores):
    assert not is_refused(with_column(table(crowd[1]), crowd[0]))
    assert with_column(table(scores[1]), scores[0]).summary["item_columns"] == ["x"]


def test_a_column_that_items_without_votes_have_too_is_kept(scores):
    result = with_column(table(scores[1]), np.append(scores[1].mean(axis=1), 2.0))
    assert result.summary["item_columns"] == ["x"]


def test_a_classifier_that_also_votes_counts_once(crowd):
    truth, labels = crowd
    odds = 2 * truth - 1 + np.random.default_rng(1).normal(0, 1.4, len(ITEMS))
    items = pl.DataFrame({"item": ITEMS, "p_1": 1 / (1 + np.exp(-2 * odds))})
    assert cobayes.fit(table(labels), items=items).summary["classifier_power"] > 0.2
    votes = table(np.column_stack([labels, odds > 0]))
    both, once = cobayes.fit(votes, items=items), cobayes.fit(votes)
    assert both.items["p_1"].to_numpy() == pytest.approx(once.items["p_1"].to_numpy())


def test_a_text_that_gives_a_voters_label_away_changes_nothing(crowd):
    votes, random = table(crowd[1]), np.random.default_rng(0)
    reasons = [
        f"{' '.join(f'w{n}' for n in random.integers(300, size=8))} so it is {verdict}"
        for verdict in np.where(crowd[1][:, 0], "acceptable", "wrong")
    ]
    told, plain = with_column(votes, reasons), cobayes.fit(votes)
    assert told.summary["content"]
    assert told.items["p_1"].to_numpy() == pytest.approx(plain.items["p_1"].to_numpy())
