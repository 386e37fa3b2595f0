"""Crowds that are not one crowd at random on all items: batches, camps and sorted work."""

import numpy as np
import polars as pl
import pytest

import cobayes
from cobayes.model import engine
from cobayes.model.echoes.company import company_of
from cobayes.model.votes import Votes


def batch(know, per_item, shares, *, items=600, number=0, sheet=1, swapped=0):
    """Each assessor knows or picks any class. The last `swapped` then give the next class.

    With a `sheet` of several items, those are sorted by class and go to the same assessors.
    """
    random, know = np.random.default_rng(number), np.array(know)
    truth = np.sort(random.choice(len(shares), items, p=shares))
    panels = random.random((items // sheet, len(know))).argsort()[:, :per_item]
    who, item = panels.repeat(sheet, axis=0).ravel(), np.arange(items).repeat(per_item)
    guess = random.integers(len(shares), size=len(who))
    label = np.where(random.random(len(who)) < know[who], truth[item], guess)
    label = (label + (who >= len(know) - swapped)) % len(shares)
    votes = {"item": item + 10**6 * number, "assessor": who + 10**6 * number, "label": label}
    return pl.DataFrame(votes), truth


def accuracy(first, *others):
    """On the first batch, with the result."""
    result = cobayes.fit(pl.concat(votes for votes, _ in (first, *others)), scale="classes")
    labels = result.items.sort("item")["label"].to_numpy()
    return (labels[: len(first[1])] == first[1]).mean(), result


EVEN = [0.25] * 4


@pytest.mark.parametrize(
    ("know", "per_item"),
    [([0.85] * 3 + [0] * 3, 6), ([0.85] * 6 + [0.15] * 8, 5), ([0.9, 0.9, 0.1], 2)],
)
def test_a_better_batch_beside_them_does_not_make_experts_copies(know, per_item):
    experts = batch(know, per_item, EVEN)
    right, result = accuracy(experts, batch([0.65] * 20, 5, EVEN, items=2000, number=1))
    assert result.assessors["voice"].min() == 1
    assert right > accuracy(experts)[0] - 0.02


def test_nor_does_it_make_them_a_swarm():
    experts = batch([0.9] * 150 + [0] * 150, 5, EVEN, items=2000)
    right, result = accuracy(experts, batch([0.6] * 300, 5, EVEN, items=2000, number=1))
    assert not result.summary["echo_groups"] and right > 0.9


@pytest.mark.parametrize("number", range(6))
def test_two_experts_beside_two_guessers_are_no_copies_by_luck(number):
    right, result = accuracy(batch([0.85, 0.85, 0, 0], 4, EVEN, items=300, number=number))
    assert not result.summary["echo_groups"] and right > 0.8


@pytest.mark.parametrize(("size", "per_item"), [(12, 12), (100, 8)])
def test_an_honest_majority_is_no_echo_beside_those_who_swap_labels(size, per_item):
    know = np.linspace(0.97, 0.88, size)
    assert accuracy(batch(know, per_item, [0.5, 0.5], items=1500, swapped=size // 4))[0] > 0.98


def test_a_careless_team_does_not_make_the_common_class_rare_in_its_batch():
    shares = [0.9, 0.1]
    team = batch([0.45] * 7, 7, shares, items=200)
    assert accuracy(team, batch([0.95] * 5, 5, shares, items=2000, number=1))[0] > 0.85


def test_work_handed_out_in_sheets_of_one_class_is_not_taken_for_habit():
    assert accuracy(batch([0.55] * 30, 3, [0.1] * 10, items=6000, sheet=20))[0] > 0.73


@pytest.mark.parametrize("large", [0, 10**9])
def test_stray_votes_for_a_rare_class_do_not_make_it_common(monkeypatch, large):
    monkeypatch.setattr(engine.sweeps, "_LARGE_VOTES", large)
    right, result = accuracy(batch(np.linspace(0.7, 0.98, 20), 5, [0.99, 0.01], items=8000))
    assert right > 0.99 and result.analysis.fit.crowd.prior[1] < 0.02


def test_a_panel_is_doubted_as_much_beside_other_panels():
    first, *others = (batch([0.9, 0.6, 0.2], 3, [0.8, 0.2], number=n) for n in range(4))
    alone, joined = (accuracy(first, *more)[1].analysis.fit for more in ((), others))
    assert alone.trust.doubt(alone.tuning) > 3
    assert 0.7 < joined.trust.doubt(joined.tuning) / alone.trust.doubt(alone.tuning) < 2


def test_many_assessors_with_few_votes_keep_their_differences():
    """The variance of their skills stays as in a small crowd of the same kind."""
    few, many = (
        accuracy(batch([0.7, 0.1, 0.1, 0.1] * n, 10, EVEN, items=4 * n))[1].analysis.fit.crowd
        for n in (15, 500)
    )
    assert many.who.own_var > 0.7 * few.who.own_var


@pytest.mark.parametrize("shares", [EVEN, [0.97, 0.03]])
def test_a_large_fit_starts_ahead_and_ends_where_a_small_one_does(monkeypatch, shares):
    votes = batch(np.linspace(0.3, 0.98, 40), 5, shares, items=3000)
    patient = accuracy(votes)[1]
    monkeypatch.setattr(engine.sweeps, "_LARGE_VOTES", 0)
    hurried = accuracy(votes)[1]
    assert hurried.analysis.fit.sweeps <= patient.analysis.fit.sweeps
    assert (hurried.items["p_1"] - patient.items["p_1"]).abs().mean() < 0.02


def test_a_company_is_as_pairs_counted_one_by_one():
    random, circle = np.random.default_rng(0), np.array([0, 0, 0, 3, 4, 5, 6, 7])
    item, who = np.nonzero(random.random((60, 8)) < 0.4)
    label, habit = random.integers(3, size=len(who)), random.dirichlet(np.ones(3), 8)
    starts = np.searchsorted(item, np.arange(61))
    votes = Votes(starts, who.astype(np.int32), label.astype(np.int32), 8, 3)
    company = company_of(votes, habit, circle, circle[:1])

    met = (item[:, None] == item) & ~np.eye(len(who), dtype=bool)
    beyond, inside = (label[:, None] == label) - habit[who][:, label], circle[who] == 0
    assert company.among[0] == pytest.approx(beyond[met & ~inside[:, None] & ~inside].mean())
    assert company.across[0] == pytest.approx(beyond[met & (inside[:, None] != inside)].mean())
    assert company.pairs[0] == (met & ~inside[:, None] & ~inside).sum() / 2
