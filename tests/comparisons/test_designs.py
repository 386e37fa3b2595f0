"""Who meets whom must not bend the scores."""

import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cobayes
from cobayes.model.ranking.pairs import Pairs

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from comparison_designs import by_rating, chain, far_ahead, holds_the_first, leagues, shuffled


@pytest.mark.parametrize("design", [chain, leagues, by_rating, shuffled])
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


def test_an_item_far_ahead_of_a_close_field_is_not_drawn_back_into_it(arena):
    scores = np.r_[4, np.linspace(-0.7, 0.7, 19)]
    for seed in range(3):
        votes, truth = arena(600, scores=scores, band=0, seed=seed)
        first = cobayes.fit(votes).ranking.row(0, named=True)
        assert first["score_low"] < truth["truth"][0] < first["score_high"]
        assert first["rank_high"] == 1


def test_the_interval_of_an_item_that_may_be_far_ahead_holds():
    seeds = range(1000, 1040)
    held = [holds_the_first(*far_ahead(np.random.default_rng(seed), 3, 30)) for seed in seeds]
    assert np.mean(held) > 0.89


def test_a_close_group_does_not_flatten_a_wide_one(arena):
    close = arena(800, scores=np.linspace(-0.3, 0.3, 40), band=0)[0]
    wide = arena(200, scores=np.linspace(-4, 4, 8), band=0)[0]
    wide = wide.with_columns(pl.col("left", "right") + " wide")
    together = cobayes.fit(pl.concat([close, wide])).ranking.filter(group=2)
    np.testing.assert_allclose(together["score"], cobayes.fit(wide).ranking["score"], atol=0.5)


def test_an_item_that_changes_over_time_is_named(arena):
    before, after = (np.r_[first, np.linspace(-1, 1, 7)] for first in (-0.75, 0.75))
    parts = (arena(1000, scores=s, band=0, seed=n)[0] for n, s in enumerate((before, after)))
    timed = pl.concat(parts).with_columns(time=pl.from_epoch(1_700_000_000 + pl.row_index()))
    assert cobayes.fit(timed).summary["notes"][-1].startswith("m0 (+2")
    steady = timed.with_columns(pl.col("time").shuffle(0))
    assert "changed" not in str(cobayes.fit(steady).summary["notes"])


@pytest.mark.parametrize(("items", "is_told"), [(2, True), (8, False)])
def test_a_missing_prompt_is_asked_for_where_the_votes_cannot_show_it(arena, items, is_told):
    notes = cobayes.fit(arena(100, items=items)[0]).summary["notes"]
    assert ("add a column prompt" in notes[-1]) == is_told
