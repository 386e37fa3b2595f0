"""Ratings whose raters do not all meet."""

import numpy as np
import polars as pl
import pytest

import cobayes


def rated(values, raters, per_item, noise, first=0):
    random = np.random.default_rng(first)
    who = random.random((len(values), raters)).argsort()[:, :per_item].ravel()
    item = np.arange(len(values)).repeat(per_item)
    label = (values[item] + random.normal(0, noise, len(item))).round(2)
    return pl.DataFrame({"item": item + first, "assessor": who + first, "label": label})


def values_of(votes):
    return cobayes.fit(votes, scale="numeric").items.sort("item")


@pytest.mark.parametrize("raters", [1, 2, 20])
def test_skewed_scores_with_one_vote_each_are_not_taken_for_noise(raters):
    truth = np.random.default_rng(0).exponential(10, 400)
    items = values_of(rated(truth, raters, 1, noise=3))
    assert items["value"].std() > 0.4 * truth.std()
    assert pl.Series(truth).is_between(items["value_low"], items["value_high"]).mean() > 0.9


@pytest.mark.parametrize("per_item", [1, 2, 3])
def test_a_better_batch_with_raters_of_its_own_stays_better(per_item):
    worse, better = np.random.default_rng(0).normal([[50], [60]], 10, (2, 300))
    votes = pl.concat([rated(worse, 3, per_item, 4), rated(better, 3, per_item, 4, first=1000)])
    value = values_of(votes)["value"]
    assert value[300:].mean() - value[:300].mean() > (4.5 if per_item == 1 else 8)
