"""A panel's verdict on one comparison must not be surer than it is right."""

import numpy as np
import polars as pl
import pytest

import cobayes


def test_verdicts_of_models_are_as_sure_as_they_are_right(shared):
    folder = shared / "data" / "judges" / "llm_judgebench"
    votes = pl.read_csv(folder / "votes.csv").select(
        "assessor",
        prompt="item",
        left=pl.lit("x"),
        right=pl.lit("y"),
        winner=pl.col("label").replace({"A": "left", "B": "right"}),
    )
    gold = pl.read_csv(folder / "gold.csv").select(prompt="item", is_left=pl.col("label") == "A")
    found = cobayes.fit(votes).items.join(gold, on="prompt")
    right = (found["label"] == "left") == found["is_left"]
    assert found["confidence"].mean() == pytest.approx(right.mean(), abs=0.05)


def test_a_prediction_for_nobody_on_a_judged_comparison_is_its_verdict(arena):
    board = cobayes.fit(arena(600, prompts=50, luck=1, each=3)[0])
    swapped = board.items.select("prompt", left="right", right="left")
    np.testing.assert_allclose(board.predict(swapped)["p_right"], board.items["p_left"])


def test_judges_who_seldom_tie_leave_room_for_a_tie_and_keep_their_verdict(arena):
    votes = arena(900, prompts=100, luck=1.5, band=0.05, each=3)[0]
    items = cobayes.fit(votes).items
    assert (votes["winner"] == "tie").mean() < 0.03
    assert items["p_tie"].mean() > 0.15 and "tie" not in items["label"]
