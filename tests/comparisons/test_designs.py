"""Who meets whom must not bend the scores."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cobayes
from cobayes.model.ranking.pairs import Pairs


def wins(random, scores, left, right):
    return scores[left] - scores[right] > random.logistic(size=len(left))


def played(random, scores, first, second, won=None):
    """The votes, on sides drawn at random, and the scores of the items 0, 1..."""
    won = wins(random, scores, first, second) if won is None else won
    swap = random.random(len(won)) < 0.5
    votes = {
        "left": np.where(swap, second, first),
        "right": np.where(swap, first, second),
        "winner": np.where(won ^ swap, "left", "right"),
    }
    return pl.DataFrame(votes), scores - scores.mean()


def chain(random):
    first = random.integers(19, size=800)
    return played(random, 0.4 * np.arange(20), first, first + 1)


def leagues(random):
    first, promoted = random.integers(24, size=600), np.repeat([7, 15], 40)
    second = first // 8 * 8 + (first + random.integers(1, 8, size=600)) % 8
    scores = np.linspace(0, 1, 24) + np.arange(24) // 8
    return played(random, scores, np.r_[first, promoted], np.r_[second, promoted + 1])


def by_rating(random, size=60, rounds=20):
    """Neighbours in an Elo rating meet. It starts near the truth and follows the results."""
    scores, games = random.normal(0, 1.5, size), []
    rating = scores + random.normal(0, 0.3, size)
    for _ in range(rounds):
        first, second = np.argsort(rating + random.normal(0, 0.15, size)).reshape(-1, 2).T
        won = wins(random, scores, first, second)
        rating[first] += 0.3 * (won - 0.5)
        rating[second] -= 0.3 * (won - 0.5)
        games.append((first, second, won))
    return played(random, scores, *map(np.concatenate, zip(*games, strict=True)))


@pytest.mark.parametrize("design", [chain, leagues, by_rating])
def test_intervals_hold_where_items_meet_their_near_equals(design):
    held, widths = [], []
    for seed in range(20):
        votes, truth = design(np.random.default_rng(seed))
        ranking = cobayes.fit(votes).ranking.sort("item")
        held.append((ranking["score_low"] < truth) & (ranking["score_high"] > truth))
        widths.append((ranking["score_high"] - ranking["score"]).mean() / np.ptp(truth))
    assert np.mean(held) > 0.9
    assert np.mean(widths) < 0.35


def test_the_order_of_play_comes_from_the_times_or_else_the_rows():
    votes = by_rating(np.random.default_rng(0))[0]
    timed = votes.with_columns(time=pl.from_epoch(1_700_000_000 + pl.row_index()))
    timed = timed.sample(fraction=1, shuffle=True, seed=0)
    ranking = cobayes.fit(votes).ranking
    for same in votes.reverse(), timed:
        assert_frame_equal(cobayes.fit(same).ranking, ranking, abs_tol=1e-3)


def test_a_league_that_never_loses_stays_within_reach():
    votes = leagues(np.random.default_rng(0))[0].head(600).filter(pl.col("left") < 16)
    final = pl.DataFrame({"left": [15], "right": [0], "winner": "left"})
    ranking = cobayes.fit(pl.concat([votes, final])).ranking
    assert ranking["score"].max() < 3
    assert ranking["score_low"].max() < 0  # one game settles nothing


@pytest.mark.parametrize(("reach", "is_local"), [(10, True), (30, True), (100, False)])
def test_items_that_keep_to_their_circles_are_told_from_chance(reach, is_local):
    random = np.random.default_rng(0)
    first = random.integers(100, size=1000)
    ends = np.column_stack([first, (first + random.integers(1, reach, size=1000)) % 100])
    assert Pairs(np.unique(np.sort(ends), axis=0).astype(np.int32), 100).are_local(1000) == is_local
