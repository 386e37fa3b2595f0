"""Known answers that go against the votes."""

import numpy as np
import polars as pl
import pytest

import cobayes

ITEMS = np.arange(1000)


def crowd(n_classes, know, swappers=0):
    """A panel with these chances of knowing, of whom the first few give the next class."""
    random, who = np.random.default_rng(0), np.arange(len(know))
    truth = random.integers(n_classes, size=len(ITEMS))
    meant = (truth[:, None] + (who < swappers)) % n_classes
    knows = random.random(meant.shape) < know
    labels = np.where(knows, meant, random.integers(n_classes, size=meant.shape)).ravel()
    votes = {"item": ITEMS.repeat(len(who)), "assessor": np.tile(who, len(ITEMS)), "label": labels}
    return pl.DataFrame(votes), truth


def fitted(votes, truth, answered):
    known = pl.DataFrame({"item": answered, "label": truth[answered]}) if len(answered) else None
    result = cobayes.fit(votes, known=known, scale="classes")
    return result.items["label"].to_numpy() == truth, "corrections" in str(result.summary["notes"])


@pytest.mark.parametrize(
    ("n_classes", "know", "swappers"),
    [(2, [0.4] * 3, 0), (5, [0.5, 0.3], 0), (2, [0.6, 0.4, 0.4, 0.4, 0.4], 1)],
)
def test_correcting_every_wrong_label_leaves_the_right_ones(n_classes, know, swappers):
    votes, truth = crowd(n_classes, know, swappers)
    before, _ = fitted(votes, truth, [])
    after, noted = fitted(votes, truth, np.flatnonzero(~before))
    assert before.mean() < 0.9
    assert after.all()
    assert noted


def test_a_trusted_reviewer_who_logs_only_corrections_leaves_the_right_labels():
    votes, truth = crowd(2, [0.4] * 3)
    wrong = np.flatnonzero(~fitted(votes, truth, [])[0])
    review = pl.DataFrame({"item": wrong, "assessor": 9, "label": truth[wrong]}, votes.schema)
    trusted = pl.DataFrame({"assessor": [9], "trusted": [True]})
    assert (cobayes.fit([votes, review], assessors=trusted).items["label"] == truth).all()


def test_test_questions_overturn_a_majority_that_swaps_labels():
    votes, truth = crowd(2, [0.75] * 5, swappers=3)
    assert fitted(votes, truth, [])[0].mean() < 0.1
    right, noted = fitted(votes, truth, ITEMS[:30])
    assert right.mean() > 0.95
    assert not noted


def test_random_answers_to_a_poor_crowd_are_no_corrections():
    votes, truth = crowd(5, [0.2, 0.2, 0.2])
    assert not fitted(votes, truth, ITEMS[:50])[1]


def test_correcting_the_worst_values_leaves_the_others():
    random = np.random.default_rng(0)
    truth = random.normal(size=len(ITEMS))
    labels = (truth[:, None] + random.normal(0, 0.8, (len(ITEMS), 2))).ravel()
    votes = pl.DataFrame(
        {"item": ITEMS.repeat(2), "assessor": [0, 1] * len(ITEMS), "label": labels}
    )
    before = cobayes.fit(votes).items["value"].to_numpy().copy()
    worst = np.argsort(-abs(before - truth))[:200]
    after = cobayes.fit(votes, known=pl.DataFrame({"item": worst, "label": truth[worst]}))
    before[worst] = truth[worst]
    assert after.items["value"].to_numpy() == pytest.approx(before, abs=0.01)
