"""A few judges vote for one item whatever it meets."""

import numpy as np
import polars as pl
import pytest

import cobayes


def on(item):
    return (pl.col("left") == item) | (pl.col("right") == item)


def rigged(votes, judges, item, *, up=True):
    is_left = (pl.col("left") == item) == up
    verdict = pl.when(is_left).then(pl.lit("left")).otherwise(pl.lit("right"))
    pushing = on(item) & pl.col("assessor").is_in(judges)
    return votes.with_columns(winner=pl.when(pushing).then(verdict).otherwise("winner")), pushing


@pytest.mark.parametrize(
    ("n_judges", "n_fans", "item", "up", "is_devoted"),
    [(3, 1, "m2", True, False), (15, 5, "m5", True, True), (30, 10, "m6", False, False)],
)
def test_a_ring_is_named_and_moves_no_score(arena, n_judges, n_fans, item, up, is_devoted):
    fans = [f"j{n}" for n in range(n_fans)]
    votes, pushing = rigged(arena(2400, sharpness=[1] * n_judges)[0], fans, item, up=up)
    if is_devoted:
        votes = votes.filter(pushing | ~pl.col("assessor").is_in(fans))
    board, fair = cobayes.fit(votes), cobayes.fit(votes.filter(~pushing))
    way, count = "up" if up else "down", len(votes.filter(pushing))
    assert board.summary["pushed"] == [{"item": item, "way": way, "votes": count, "judges": fans}]
    assert dict(board.lines(None))["Pushed"].startswith(f"{item} is voted {way} by j0")
    assert fair.summary["pushed"] == []
    ours, theirs = (each.ranking.sort("item")["score", "score_low"] for each in (board, fair))
    np.testing.assert_allclose(ours, theirs, atol=0.05)


def test_a_saved_model_does_not_heed_a_fan_on_their_item(arena, tmp_path):
    cobayes.fit(rigged(arena(1200)[0], ["j0"], "m3")[0]).save(tmp_path)
    new = pl.DataFrame({"left": "m3", "right": "m4", "assessor": "j0", "winner": ["left"] * 30})
    board = cobayes.load(tmp_path)
    assert board.predict(new)["p_left"][0] > 0.95  # the vote to expect of them
    model = board.model
    assert model.apply(new)["p_left"][0] == pytest.approx(
        model.apply(new[:1])["p_left"][0], abs=0.01
    )


def test_one_of_two_judges_is_not_blamed(arena):
    votes = rigged(arena(1200, sharpness=[1, 1])[0], ["j0"], "m2")[0]
    assert cobayes.fit(votes).summary["pushed"] == []


def test_the_only_judge_of_a_topic_is_not_blamed_for_it(arena):
    chat = arena(1500, sharpness=[1] * 5)[0].with_columns(topic=pl.lit("chat"))
    code = arena(500, scores=[3, *np.linspace(-1.5, 1.5, 8)[1:]], seed=1)[0]
    votes = pl.concat([chat, code.with_columns(assessor=pl.lit("coder"), topic=pl.lit("code"))])
    board = cobayes.fit(votes, by="topic")
    assert board.summary["pushed"] == []
    assert board.topics.filter(topic="code")["item"][0] == "m0"
