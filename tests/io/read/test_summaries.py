"""An assessor who is worked out from the others is refused, and a real one is not."""

import numpy as np
import polars as pl
import pytest

import cobayes
from cobayes import InputError
from cobayes.io.read import read_inputs

PEOPLE = ["ida", "jon", "kim", "lou", "max", "ned"]


def panel(accuracies, items=600, seed=0):
    random = np.random.default_rng(seed)
    truth = random.integers(2, size=items)
    return truth, truth[:, None] ^ (random.random((items, len(accuracies))) > accuracies)


def long(said):
    items, people = said.shape
    ids = {"item": np.arange(items).repeat(people), "assessor": PEOPLE[:people] * items}
    return pl.DataFrame(ids | {"label": said.ravel()})


@pytest.mark.parametrize("items", [300, 20_000])
def test_the_majority_is_refused_unless_it_is_meant(items):
    _, said = panel([0.75] * 3, items)
    votes = long(np.c_[said, said.mean(axis=1).round().astype(int)])
    with pytest.raises(InputError, match=r"'lou' only sums up.*--layout 'long' --label 'label'"):
        read_inputs(votes)
    assert len(read_inputs(votes, layout="long label=label").votes) == 4 * items


def test_the_majority_is_refused_in_an_update_and_as_a_sample():
    truth, said = panel([0.75] * 3)
    votes, majority = long(said), pl.DataFrame({"item": range(600), "label": said.sum(axis=1) // 2})
    result = cobayes.fit(votes)
    with pytest.raises(InputError, match="'lou' only sums up"):
        result.update(majority.with_columns(assessor=pl.lit("lou")))
    with pytest.raises(InputError, match="never differ from the votes' majority"):
        result.update(sample=majority[:300])
    with pytest.raises(InputError, match="never differ from the votes' majority"):
        cobayes.fit(votes, sample=majority[:300])
    expert = majority.with_columns(label=truth)
    assert result.update(expert.with_columns(assessor=pl.lit("lou"))).summary["assessors"] == 4
    assert cobayes.fit(votes, sample=expert[:300]).summary["sample"] == 300


def test_an_assessor_who_was_let_in_is_not_refused_by_an_update():
    _, said = panel([0.75] * 3)
    votes = long(np.c_[said, said.sum(axis=1) // 2])
    result = cobayes.fit(votes[:40])
    for rows in votes[40:].partition_by("assessor")[::-1]:
        result = result.update(rows)
    assert result.summary["votes"] == len(votes)


def test_a_sample_that_was_let_in_is_not_refused_by_an_update():
    _, said = panel([0.75] * 3)
    votes, majority = long(said), pl.DataFrame({"item": range(600), "label": said.sum(axis=1) // 2})
    result = cobayes.fit(votes.filter(pl.col("assessor") != "kim"), sample=majority[:300])
    assert result.update(votes.filter(assessor="kim")).summary["sample"] == 300


@pytest.mark.parametrize("decimals", [0, 2])
def test_the_mean_is_refused_as_a_sample_and_the_truth_is_not(decimals):
    random = np.random.default_rng(0)
    truth = random.normal(3, 1, 200)
    said = (truth[:, None] + random.normal(0, 0.7, (200, 4))).round().clip(1, 5)
    mean, right = (
        pl.DataFrame({"item": range(100), "label": values[:100].round(decimals).clip(1, 5)})
        for values in (said.mean(axis=1), truth)
    )
    with pytest.raises(InputError, match="never differ from the votes' majority or mean"):
        cobayes.fit(long(said), sample=mean)
    assert cobayes.fit(long(said), sample=right).summary["sample"] == 100


def test_a_rounded_mean_in_a_file_of_its_own_is_refused():
    said = np.random.default_rng(0).integers(1, 6, size=(40, 3))
    files = long(np.c_[said, said.mean(axis=1).round(1)]).partition_by("assessor")
    with pytest.raises(InputError, match="'lou' only sums up"):
        read_inputs(files)


@pytest.mark.parametrize("others", [[0.95] * 5, [0.99, 0.99, 0.99, 0.6, 0.6], [0.7] * 3])
def test_one_who_never_errs_is_no_majority(others):
    for seed in range(3):
        truth, said = panel(others, 200, seed)
        assert read_inputs(long(np.c_[said, truth])).votes["assessor"].n_unique() > len(others)


def test_copies_are_no_majority():
    _, said = panel([0.7, 0.7])
    assert len(read_inputs(long(said[:, [0, 0, 0, 1]])).votes) == 2400


def test_one_who_breaks_ties_is_no_majority():
    truth, said = panel([0.7, 0.7])
    is_asked = np.c_[np.ones_like(said), said[:, 0] != said[:, 1]].ravel() > 0
    assert len(read_inputs(long(np.c_[said, truth]).filter(is_asked)).votes) == is_asked.sum()


def test_lists_of_votes_may_start_with_the_commonest_label():
    lists = [["b", "b", "b", "a"] if n % 2 else ["a", "a", "a", "b"] for n in range(100)]
    assert len(read_inputs(pl.DataFrame({"id": range(100), "labels": lists})).votes) == 400
