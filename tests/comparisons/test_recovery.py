"""Simulated tournaments, each with a trap that a plain Bradley-Terry fit falls into."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cobayes

SWAP = {"left": "right", "right": "left"}


def errors(ranking, truth, *, rescale=False):
    """In standard errors. Luck and ties shrink all scores alike, which `rescale` forgives."""
    both = ranking.join(truth, on="item")
    score, true = both["score"].to_numpy(), both["truth"].to_numpy()
    true = true * (score @ true / (true @ true) if rescale else 1)
    return (score - true) / ((both["score_high"].to_numpy() - score) / 1.96)


def width(board):
    return (board.ranking["score_high"] - board.ranking["score_low"]).mean()


def swapped(votes):
    return votes.with_columns(pl.col("winner").replace(SWAP), left="right", right="left")


@pytest.mark.parametrize(
    "design",
    [
        {"sharpness": [1] * 3},
        {"sharpness": [1] * 1500},  # most vote once or twice
        {"sharpness": [1] * 120 + [0] * 40 + [-1] * 40},
        {"prompts": 25, "luck": 1, "each": 3, "side": [0, 1, -0.5]},
    ],
)
def test_intervals_hold_and_are_no_wider_than_they_must_be(arena, design):
    runs = (arena(2000, items=15, band=0, seed=seed, **design) for seed in range(5))
    found = [errors(cobayes.fit(v).ranking, truth, rescale="luck" in design) for v, truth in runs]
    assert 0.7 < np.sqrt(np.mean(np.square(found))) < 1.25


def test_judges_are_learned(arena):
    sharpness, side = [1, 1, 1, 2, 0, -1], [0, 1, -1, 0, 0, 0]
    judges = cobayes.fit(arena(6000, sharpness=sharpness, side=side)[0]).assessors
    assert judges["status"].to_list() == ["informative"] * 4 + ["guessing", "contrary"]
    np.testing.assert_allclose(judges["sharpness"] / judges["sharpness"][0], sharpness, atol=0.25)
    np.testing.assert_allclose(judges["side"], side, atol=0.25)


def test_a_pair_in_both_orders_is_one_pair(arena):
    votes = arena(600, prompts=10**5, sharpness=[1])[0]
    stubborn = swapped(votes).with_columns(winner=pl.lit("left"))
    twice, flipping = (cobayes.fit(pl.concat([votes, more])) for more in (swapped(votes), stubborn))
    assert width(twice) == pytest.approx(width(cobayes.fit(votes)), rel=0.1)
    assert twice.assessors["swapped", "flip_rate"].row(0) == (len(twice.items), 0)
    assert flipping.assessors["flip_rate"][0] == pytest.approx((votes["winner"] != "right").mean())


def test_copies_of_a_judge_are_found_and_add_little(arena):
    votes = arena(2400, prompts=10**5, sharpness=[1] * 4, each=4)[0]
    copies = [votes.filter(assessor="j0").with_columns(assessor=pl.lit(name)) for name in "xy"]
    board = cobayes.fit(pl.concat([votes, *copies]))
    assert board.summary["echo_groups"] == [["j0", "x", "y"]]
    assert width(board) == pytest.approx(width(cobayes.fit(votes)), rel=0.1)


def test_a_busy_fan_does_not_lift_an_item(arena):
    votes = arena(3000, sharpness=[1] * 100)[0]
    fan = votes.filter((pl.col("left") == "m0") | (pl.col("right") == "m0")).with_columns(
        assessor=pl.lit("fan"),
        winner=pl.when(pl.col("left") == "m0").then(pl.lit("left")).otherwise(pl.lit("right")),
    )
    fair, swayed = (cobayes.fit(v).ranking.sort("item") for v in (votes, pl.concat([votes, fan])))
    np.testing.assert_allclose(swayed["score"], fair["score"], atol=0.25)


def test_the_pairs_of_a_ranking_are_not_independent():
    random, scores, rows = np.random.default_rng(0), np.linspace(-1, 1, 40), []
    for number in range(200):
        some = random.permutation(40)[:10]
        order = some[np.argsort(-scores[some] - random.gumbel(size=10))]
        rows.append((f"j{number % 2}", " > ".join(f"m{item}" for item in order)))
    ranking = cobayes.fit(pl.DataFrame(rows, ["judge", "ranking"], orient="row")).ranking
    truth = pl.DataFrame({"item": [f"m{item}" for item in range(40)], "truth": scores})
    assert 0.7 < errors(ranking, truth).std() < 1.25


def test_a_control_takes_the_length_out_even_of_a_sample(arena):
    votes, truth = arena(3000, prompts=10**5, length=2, band=0)
    assert abs(errors(cobayes.fit(votes).ranking, truth)).max() > 6
    assert abs(errors(cobayes.fit(votes, control="length").ranking, truth)).max() < 3
    # People like length as much, and the audit's sheet has none.
    panel = votes.with_columns(winner=pl.col("winner").shuffle(0), assessor=pl.lit("coin"))
    sample = votes["prompt", "left", "right", "winner"]
    board = cobayes.fit(panel, sample=sample, control="length")
    assert abs(errors(board.ranking, truth)).max() < 3


def test_topics_share_strength_and_keep_their_differences(arena):
    scores = np.linspace(-1.5, 1.5, 8)
    topics = {"chat": (2000, scores), "rare": (30, scores), "code": (800, [0.5, *scores[1:]])}
    parts = {t: arena(n, scores=s, band=0, seed=n) for t, (n, s) in topics.items()}
    votes = pl.concat(v.with_columns(category=pl.lit(t)) for t, (v, _) in parts.items())
    board = cobayes.fit(votes, by="category")
    for topic, (_, truth) in parts.items():
        assert abs(errors(board.topics.filter(topic=topic), truth)).max() < 3.5
    rare = board.topics.filter(topic="rare")
    assert (rare["score_high"] - rare["score_low"]).mean() < width(cobayes.fit(parts["rare"][0]))
    pairs = pl.DataFrame({"left": "m0", "right": "m3", "category": ["chat", "code"]})
    assert board.predict(pairs)["label"].to_list() == ["right", "left"]


@pytest.mark.parametrize("given", ["sample", "trusted"])
def test_people_correct_a_panel_that_overrates_one_item(arena, given):
    people, truth = arena(400, sharpness=[1, 1], band=0)
    panel = arena(4000, scores=[1, *truth["truth"][1:]], band=0, seed=1)[0]
    assert abs(errors(cobayes.fit(panel).ranking, truth)).max() > 10
    if given == "sample":
        board = cobayes.fit(panel, sample=people.drop("assessor"))
    else:
        votes = pl.concat([panel, people.with_columns(assessor="human " + pl.col("assessor"))])
        trusted = pl.DataFrame({"assessor": ["human j0", "human j1"], "trusted": True})
        board = cobayes.fit(votes, assessors=trusted)
    assert abs(errors(board.ranking, truth)).max() < 3
    assert width(board) < width(cobayes.fit(people))


def test_trusted_judges_turn_a_contrary_majority_round(arena):
    votes = arena(2000, sharpness=[1, -1, -1, -1])[0]
    board = cobayes.fit(votes, assessors=pl.DataFrame({"assessor": ["j0"], "trusted": [True]}))
    assert board.assessors["status"].to_list() == ["trusted"] + ["contrary"] * 3
    assert board.ranking["item"][-1] == "m0"


def test_a_trusted_judge_may_not_only_correct_and_may_face_a_contrary_panel(arena):
    trusted = pl.DataFrame({"assessor": ["j0"], "trusted": [True]})
    votes = arena(3000, sharpness=[1, -1, -1], prompts=10**5, each=3)[0]
    assert cobayes.fit(votes, assessors=trusted).ranking["item"][-1] == "m0"
    panel = arena(1000, prompts=10**5)[0].with_columns(assessor=pl.lit("model"))
    fixes = panel.head(60).with_columns(pl.col("winner").replace(SWAP), assessor=pl.lit("j0"))
    with pytest.raises(cobayes.InputError, match="56 of 56 trusted votes contradict"):
        cobayes.fit(pl.concat([panel, fixes]), assessors=trusted)
    assert cobayes.fit(panel, known=fixes.drop("assessor")).ranking["item"][-1] == "m0"


def test_corrections_are_no_sample(arena):
    votes = arena(300, prompts=10**5)[0]
    with pytest.raises(cobayes.InputError, match="no random sample"):
        cobayes.fit(votes, sample=votes.head(30).with_columns(pl.col("winner").replace(SWAP)))


def test_a_cluster_gives_the_same_ranking(arena, tmp_path):
    distributed = pytest.importorskip("distributed")
    votes = arena(900, prompts=40, luck=1, each=3)[0]
    votes.write_parquet(tmp_path / "votes.parquet")
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        board = cobayes.fit(tmp_path / "votes.parquet", cluster=client)
    assert_frame_equal(board.ranking, cobayes.fit(votes).ranking)


def test_few_votes_with_many_ties_settle(arena):
    """A judge who often ties must not seem to be of any sharpness at all."""
    for seed in range(4):
        votes = arena(400, items=50, sharpness=[1] * 50, band=1.2, prompts=13, luck=1, seed=seed)[0]
        panel = cobayes.fit(votes, sweeps=4).model.ranking.panel
        assert panel.judges.spread.max() < 1
