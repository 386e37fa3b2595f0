"""Criteria, and the options of multi-select answers, are not pooled."""

import numpy as np
import polars as pl
import pytest

import cobayes

ITEM = np.repeat(np.arange(300), 3)
WHO = pl.DataFrame({"item": ITEM, "assessor": np.tile(list("abc"), 300)})


@pytest.fixture(scope="module", params=["criterion", "option"])
def guessed(request):
    """Votes that know nothing but that cats are common and dogs rare, and gold in their form."""
    cat, dog = np.random.default_rng(0).random((2, 900)) < [[0.85], [0.15]]
    if request.param == "criterion":
        votes, reading = WHO.with_columns(cat=cat, dog=dog), {"label": "cat,dog"}
    else:
        label = np.array(["", "cat", "dog", "cat;dog"])[cat + 2 * dog]
        votes, reading = WHO.with_columns(label=label), {"split": ";"}
    return request.param, cobayes.fit(votes, **reading), votes.filter(assessor="a").drop("assessor")


def test_knowing_each_ones_rate_is_no_agreement(guessed):
    _, result, _ = guessed
    each = cobayes.agreement(result).by_criterion
    assert each["criterion"].to_list() == ["cat", "dog"] and each["alpha"].abs().max() < 0.1
    assert each["alpha"].min() <= result.summary["krippendorff_alpha"] <= each["alpha"].max()


def test_each_has_its_own_shares_and_scores(guessed):
    column, result, gold = guessed
    rates = result.estimate(mean=True)
    assert rates[column].to_list() == ["cat", "dog"] and rates["mean"][0] > rates["mean"][1]
    assert result.estimate(by=column).equals(result.estimate())
    assert list(cobayes.evaluate(result, gold)["criteria"]) == ["cat", "dog"]
