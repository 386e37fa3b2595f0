"""Comparisons through the library and the command."""

import pickle

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

import cobayes
from cobayes import InputError
from cobayes.cli import app

CHANCES = ["p_left", "p_tie", "p_right"]


@pytest.fixture(scope="module")
def votes(arena):
    return arena(1500, prompts=100, luck=1, each=3, side=0.5, length=1)[0]


@pytest.fixture(scope="module")
def board(votes):
    return cobayes.fit(votes, control="length")


def rows(*verdicts):
    return pl.DataFrame([v.split() for v in verdicts], ["left", "right", "winner"], orient="row")


def run(*arguments):
    outcome = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return outcome.stdout


def test_every_vote_is_counted(votes, board):
    assert board.summary["votes"] == len(board.votes) == board.items["votes"].sum() == len(votes)
    assert board.votes["label"].equals(votes["winner"])
    won = votes.filter(pl.col("winner") != "tie").select(
        item=pl.when(pl.col("winner") == "left").then("left").otherwise("right")
    )
    assert dict(board.ranking["item", "wins"].rows()) == dict(won["item"].value_counts().rows())


def test_the_order_of_rows_changes_nothing(votes, board):
    shuffled = cobayes.fit(votes.sample(fraction=1, shuffle=True, seed=1), control="length")
    assert_frame_equal(shuffled.ranking, board.ranking, abs_tol=1e-4)


def test_a_saved_result_answers_as_before(votes, board, tmp_path):
    board.save(tmp_path)
    assert_frame_equal(pl.read_csv(tmp_path / "ranking.csv"), board.ranking)
    for again in cobayes.load(tmp_path), pickle.loads(pickle.dumps(board)):
        assert_frame_equal(again.predict(votes), board.predict(votes))
        assert str(again.explain("m1")) == str(board.explain("m1"))
        assert again.beats("m7", "m0") == board.beats("m7", "m0") > 0.8
    board.model.save(tmp_path / "model")
    assert_frame_equal(cobayes.apply(tmp_path / "model", votes), board.model.apply(votes))


def test_an_item_that_never_wins_has_a_finite_score():
    ranking = cobayes.fit(rows("a b left", "c b left", "b a right", "a c left")).ranking
    assert ranking["item"].to_list() == ["a", "c", "b"]
    assert ranking["score_low"].min() > -5


def test_groups_that_never_met_are_not_ranked_against_each_other():
    board = cobayes.fit(rows("a b left", "c b left", "b a right", "x y left", "y x right"))
    assert board.summary["groups"] == 2
    assert board.ranking["group", "rank"].rows() == [(1, 1), (1, 2), (1, 3), (2, 1), (2, 2)]
    assert board.predict(rows("a x tie", "a b tie"))["linked"].to_list() == [False, True]
    with pytest.raises(InputError, match="never compared"):
        board.beats("a", "x")


def test_predictions_mirror_without_a_judge_and_lean_with_one(board):
    pairs = pl.DataFrame({"left": ["m3", "m4"], "right": ["m4", "m3"]})
    plain = board.predict(pairs)[CHANCES].to_numpy()
    np.testing.assert_allclose(plain[0], plain[1, ::-1])
    np.testing.assert_allclose(plain.sum(axis=1), 1)
    leaning = board.predict(pairs.with_columns(assessor=pl.lit("j0")))
    assert leaning["p_left"].sum() > leaning["p_right"].sum() + 0.2


def test_apply_judges_each_comparison_alone_and_as_the_fit_did(votes, board):
    applied = board.model.apply(votes)
    assert not applied.drift
    np.testing.assert_allclose(applied[CHANCES], board.items[CHANCES], atol=0.05)
    some = board.model.apply(votes.filter(pl.col("prompt") == votes["prompt"][0]))
    np.testing.assert_allclose(some[CHANCES][0], applied[CHANCES][0], atol=1e-6)


def test_apply_notices_an_item_that_has_changed(votes, board):
    swapped = votes.with_columns(pl.col("left", "right").replace({"m0": "m7", "m7": "m0"}))
    with pytest.warns(cobayes.DriftWarning, match="favour 'm0' more"):
        board.model.apply(swapped)


def test_explanations_add_up(board):
    first = board.ranking.row(0, named=True)
    steps = board.explain(first["item"])
    assert steps.filter(pl.col("kind") == "opponent")["change"].sum() == pytest.approx(
        first["score"], abs=0.03
    )
    match = board.items.row(0, named=True)
    steps = board.explain(f"{match['left']} vs {match['right']} on {match['prompt']}")
    assert (steps["kind"] == "vote").sum() == match["votes"]
    assert steps.verdict["p_left"] == pytest.approx(match["p_left"])
    assert (steps["total"][-1] > 0) == (match["p_left"] > match["p_right"])
    assert board.explain(("m7", "m0")).verdict["p_better"] > 0.99


def test_an_update_is_a_fit_of_all_votes_and_can_be_repeated(arena):
    votes = arena(400, items=2, sharpness=[1])[0]  # so that every row of a batch is in the last
    first = cobayes.fit(votes[:150])
    updated = first.update(votes[150:])
    assert_frame_equal(updated.ranking, cobayes.fit(votes).ranking)
    assert updated.update(votes[150:]) is updated
    assert first.update(votes).summary["votes"] == len(votes)  # a file that grew


def test_a_known_answer_is_the_verdict_until_it_is_withdrawn(board):
    match = board.items.filter(pl.col("p_left") > 0.6).head(1)
    answer = match.select("prompt", left="right", right="left", winner=pl.lit("left"))
    known = board.update(known=answer)
    assert known.items.filter("known")["label", "confidence"].rows() == [("right", 1.0)]
    name = match["left", "right", "prompt"].row(0)
    assert_frame_equal(known.update(withdraw=[name]).ranking, board.ranking)


def test_the_commands_from_votes_to_an_audited_leaderboard(votes, tmp_path):
    out, sheet, gold = tmp_path / "out", tmp_path / "audit.csv", tmp_path / "gold.csv"
    votes.write_csv(tmp_path / "votes.csv")
    assert "--control length" in run("fit", tmp_path / "votes.csv", "-o", out)
    before = (out / "ranking.csv").read_text()
    run("audit", out, "-n", 40, "-o", sheet, "--seed", 0)
    better = pl.when(pl.col("left") > pl.col("right")).then(pl.lit("left"))
    pl.read_csv(sheet).with_columns(winner=better.otherwise(pl.lit("right"))).write_csv(sheet)
    assert cobayes.evaluate(out, sheet)["accuracy"] > 0.6
    assert "40 random answers" in run("update", out, "--sample", sheet)
    assert (out / "ranking.csv").read_text() != before
    run("undo", out)
    assert (out / "ranking.csv").read_text() == before
    gold.write_text("model,rank\n" + "".join(f"m{n},{8 - n}\n" for n in range(8)))
    assert cobayes.evaluate(out, gold) == cobayes.evaluate(out / "ranking.csv", gold)
    assert cobayes.evaluate(out, gold)["spearman"] > 0.9
    assert "against m0" in run("explain", out, "m7")


@pytest.mark.parametrize(
    "call",
    [
        lambda board: board.estimate(),
        lambda board: board.panel(),
        lambda board: board.confusion(),
        lambda board: board.audit(error_rate=0.1),
        cobayes.export,
        cobayes.agreement,
        lambda board: cobayes.fit(rows("a b left", "b a tie"), scale="numeric"),
        lambda board: cobayes.fit(cobayes.simulate().votes, control="length"),
        lambda board: board.update(cobayes.simulate().votes),
    ],
)
def test_what_is_not_for_comparisons_is_refused(board, call):
    with pytest.raises(InputError, match="compar"):
        call(board)
