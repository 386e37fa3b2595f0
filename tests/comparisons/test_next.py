"""`next` for comparisons: its maths against brute force, and what it asks."""

import csv
import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import cobayes
from cobayes import InputError
from cobayes.model.ranking.planning.greedy import Track, plan
from cobayes.model.ranking.planning.order import Order
from cobayes.model.ranking.planning.panel import Question, information
from cobayes.model.ranking.scores import Scores
from cobayes.result.comparisons.asking import next_comparisons

SHARPNESS = {"keen": 2.0, "fair": 1.0, "dull": 0.7, "blind": 0.0}


def judged(pairs, spread=0.4, seed=0):
    """Item `mK` has the score K times `spread`."""
    random = np.random.default_rng(seed)
    left, right = (pairs[side].str.extract(r"(\d+)").cast(int) for side in ("left", "right"))
    sharpness = pairs["assessor"].replace_strict(SHARPNESS, default=1.0).to_numpy()
    lead = sharpness * spread * (left - right).to_numpy() + random.logistic(size=len(pairs))
    return pairs.with_columns(winner=np.where(lead > 0, "left", "right"))


def at_random(n, items=12, prompts=0, seed=0, **options):
    random = np.random.default_rng(seed)
    left = random.integers(items, size=n)
    right = (left + random.integers(1, items, n)) % items
    pairs = pl.DataFrame(
        {
            "left": [f"m{k}" for k in left],
            "right": [f"m{k}" for k in right],
            "assessor": random.choice(list(SHARPNESS), n),
        }
    )
    if prompts:
        pairs = pairs.with_columns(
            prompt=pl.Series([f"p{k}" for k in random.integers(prompts, size=n)])
        )
    return judged(pairs, **options)


def shown(questions):
    return pl.concat([questions["left"], questions["right"]])


@pytest.fixture(scope="module")
def board():
    items = pl.DataFrame({"item": [f"m{k}" for k in range(12)], "text": "a <b> & 'c'"})
    return cobayes.fit(at_random(800, prompts=40), items=items)


def some_scores(size=5):
    random = np.random.default_rng(0)
    root = random.normal(0, 0.2, (size, size))
    return Scores(
        random.normal(0, 0.5, size), root @ root.T + 0.05 * np.eye(size), np.zeros(size, int)
    )


def test_expected_errors_are_those_of_draws():
    scores, random = some_scores(), np.random.default_rng(1)
    order, truths = (
        Order.of(scores),
        random.multivariate_normal(scores.mean, scores.uncertainty, 40_000),
    )
    true = truths[:, order.first] - truths[:, order.second]
    assert len(order.first) == 10
    assert order.errors() == pytest.approx((true < 0).sum(1).mean(), rel=0.02)
    assert order.errors(by=0.3) == pytest.approx((true < -0.3).sum(1).mean(), rel=0.03)


def test_some_pairs_stand_for_all_among_many_items(monkeypatch):
    scores = Scores(
        np.random.default_rng(0).normal(size=600), np.full(600, 0.1), np.zeros(600, int)
    )
    exact = Order.of(scores).errors()
    monkeypatch.setattr("cobayes.model.ranking.planning.order._MOST_PAIRS", 12_000)
    assert len(Order.of(scores).first) < 12_000
    assert Order.of(scores).errors() == pytest.approx(exact, rel=0.05)


def test_information_is_that_of_the_three_verdicts():
    from cobayes.model.ranking.layer import outcomes

    votes = at_random(300).with_columns(winner=pl.Series(["left", "tie", "right"] * 100))
    layer, gap, step = cobayes.fit(votes).model.ranking.panel, np.array([0.0, 0.7, -2.0]), 1e-5
    layer.judges.mean[0, 0] = sharpness = 1.3
    band, luck = layer.judges.band[0], sharpness**2 * layer.luck
    low, high = (outcomes(sharpness * (gap + d), luck, band) for d in (-step, step))
    fisher = (((high - low) / (2 * step)) ** 2 / low).sum(axis=1)
    assert information(layer, gap, np.zeros(3, int)) == pytest.approx(fisher, rel=1e-3)


def test_a_plan_starts_with_the_best_pair_and_knows_its_exact_gain():
    class Even:
        has_judges = True

        def at_best(self, choices, gap):
            return np.full(len(gap), 0.25), 0 * choices.judge

        def offer(self, choices, gap):
            return [Question(*pair, 0, -1, 0.25) for pair in zip(*choices[:2], strict=True)]

        def has_room(self, judge):
            return True

        def ask(self, *_):
            pass

    def after(pairs):
        gaps = np.eye(5)[pairs[0]] - np.eye(5)[pairs[1]]
        return np.linalg.inv(np.linalg.inv(scores.uncertainty) + 0.25 * gaps.T @ gaps)

    def loss(pairs):
        left = Scores(scores.mean, after(np.array(pairs, int).reshape(2, -1)), scores.group)
        return order.stakes @ left.gap_variance(order.first, order.second)

    scores = some_scores()
    order = Order.of(scores)
    batch = plan(order, [Track(Even(), scores)], np.ones(1), 20, None)
    best = min(zip(*np.triu_indices(5, 1), strict=True), key=loss)
    assert (batch.asked.first[0], batch.asked.second[0]) == best
    assert batch.gain.sum() == pytest.approx(1 - loss(batch.asked[:2]) / loss([]))


def test_it_asks_sharp_judges_new_questions_about_close_items(board):
    questions = board.next(120)
    assert questions.columns == ["left", "right", "prompt", "assessor", "gain"]
    assert len(questions) == 120 and "Worth asking" in str(questions.advice)
    assert questions["gain"].sum() == pytest.approx(questions.advice.corrected)
    assert questions["assessor"].mode()[0] == "keen" and "blind" not in questions["assessor"]
    places = shown(questions).str.slice(1).cast(int).to_numpy().reshape(2, -1)
    assert abs(places[0] - places[1]).mean() < 3  # 4.3 at random

    both = pl.concat([board.votes, questions], how="diagonal_relaxed")
    pair = pl.concat_list("left", "right").list.sort()
    is_new = both.select(pl.struct(pair, "prompt", "assessor").is_first_distinct()).to_series()
    assert is_new.tail(120).all()


def test_a_match_is_asked_again_whatever_its_first_verdict_was(board):
    """Otherwise those with two votes would be no fair sample to learn the luck from."""
    fit = board.tournament
    heard = fit.beliefs.panel._replace(matches=fit.beliefs.panel.matches[::-1])
    other = replace(fit, beliefs=fit.beliefs._replace(panel=heard))
    pairs = board.items["left", "right", "prompt"]
    ours, theirs = (next_comparisons(each, board.model, 30, pairs=pairs) for each in (fit, other))
    assert ours.equals(theirs)


def test_top_leaves_the_rest_alone(board):
    questions = board.next(60, top=2)
    assert shown(questions).is_in(["m11", "m10", "m9", "m8"]).mean() > 0.8
    assert questions.advice.errors < board.next(60).advice.errors
    assert "the top 2" in str(questions.advice)


def test_judges_costs_and_capacities_are_kept_to(board):
    assert set(board.next(30, assessor="dull")["assessor"]) == {"dull"}
    assert board.next(100, capacity=5)["assessor"].value_counts()["count"].to_list() == [5] * 3
    dear = board.update(assessors=pl.DataFrame({"assessor": ["keen", "fair"], "cost": [50, 1]}))
    assert "keen" not in dear.next(30)["assessor"]
    assert board.next(5, expert=True)["assessor"].null_count() == 5
    for wishes in ({"assessor": "nobody"}, {"top": 0}, {"expert": True, "capacity": 1}):
        with pytest.raises(InputError):
            board.next(5, **wishes)


def test_the_filled_file_goes_back_through_update(board, tmp_path):
    questions, path = board.next(40), tmp_path / "next.csv"
    questions.save(path)
    sheet = pl.read_csv(path)
    assert sheet["text_left"][0] == "a <b> & 'c'" and sheet["winner"].null_count() == 40
    sheet.with_columns(winner=pl.when(pl.int_range(40) < 30).then("left")).write_csv(path)
    votes = board.update(path).votes.tail(30)
    assert votes[questions.columns[:4]].equals(questions.head(30).drop("gain"))
    assert set(votes["label"]) == {"left"}
    with pytest.raises(InputError, match="would be lost"):
        questions.save(path)


def test_tasks_come_back_from_both_tools(board, tmp_path):
    questions = board.next(12, assessor="keen")
    questions.save(tmp_path / "tasks.json", tool="label-studio")
    tasks = json.loads((tmp_path / "tasks.json").read_text())
    for number, task in enumerate(tasks):
        result = [{"from_name": "pick", "type": "pairwise", "value": {"selected": "right"}}]
        task |= {"id": number, "annotations": [{"completed_by": 7, "result": result}]}
    (tmp_path / "export.json").write_text(json.dumps(tasks))

    questions.save(tmp_path / "hits.csv", tool="mturk")
    with (tmp_path / "hits.csv").open() as file:
        hits = [{f"Input.{k}": v for k, v in row.items()} for row in csv.DictReader(file)]
    assert "<" not in hits[0]["Input.text_right"]
    own = {"HITId": pl.int_range(12), "WorkerId": pl.lit("keen"), "Answer.pick": pl.lit("B")}
    pl.DataFrame(hits).with_columns(**own).write_csv(tmp_path / "batch.csv")

    for name in ("export.json", "batch.csv"):
        votes = board.update(tmp_path / name).votes.tail(12)
        assert votes[questions.columns[:4]].equals(questions.drop("gain"))
        assert set(votes["label"]) == {"right"}


def test_only_listed_pairs_are_asked_and_their_columns_come_along(board, tmp_path):
    pairs = pl.DataFrame(
        {
            "question_id": "new",
            "model_a": ["m5", "m0"],
            "model_b": ["m4", "m11"],
            "answer_a": ["so", "no"],
        }
    )
    questions = board.next(50, pairs=pairs)
    assert len(questions) == 6 and questions.row(0)[:4] == ("m5", "m4", "new", "keen")
    questions.save(tmp_path / "next.csv")
    assert pl.read_csv(tmp_path / "next.csv")["answer_a"][0] == "so"


def test_it_stops_once_the_order_is_settled():
    board = cobayes.fit(at_random(60, items=5, spread=0.7))
    assert not board.next(100).advice.stop
    for round_ in range(20):
        if (questions := board.next(100)).advice.stop:
            break
        board = board.update(judged(questions.drop("gain"), 0.7, seed=round_))
    assert "is settled" in str(questions.advice)
    assert board.ranking["item"].to_list() == ["m4", "m3", "m2", "m1", "m0"]


def test_judges_of_mild_tastes_are_worth_asking_again():
    """They are far from telling all that they know, however much the choice avoids repeats."""
    votes, random = at_random(1200, items=20, spread=0.1), np.random.default_rng(0)
    judge, taste = random.integers(4, size=1200), random.normal(0, 0.45, (4, 20))
    left, right = (votes[side].str.slice(1).cast(int).to_numpy() for side in ("left", "right"))
    lead = 0.15 * (left - right) + taste[judge, left] - taste[judge, right]
    winner = np.where(lead > random.logistic(size=1200), "left", "right")
    board = cobayes.fit(votes.with_columns(assessor=judge, winner=winner))
    assert board.model.ranking.panel.tastes > 0.1 and not board.next(200).advice.stop


def test_a_few_ties_are_no_reason_to_stop():
    ties = pl.DataFrame({"left": ["a", "b", "a"], "right": ["b", "c", "c"], "winner": "tie"})
    assert not cobayes.fit(ties).next(5).advice.stop


def test_worth_prices_a_batch(board):
    assert board.next(100, worth=1).advice.stop
    assert board.next(100, worth=1e6).advice.worthwhile == 100


def test_a_newcomer_is_placed_and_separate_groups_stay_apart():
    ours = at_random(200, items=5)
    theirs = ours.with_columns(pl.col("left", "right").str.replace("m", "x"))
    board = cobayes.fit(pl.concat([ours, theirs]), items=pl.DataFrame({"item": ["m1", "new"]}))
    questions = board.next(60)
    assert "new" in questions.row(0) and "2 groups stay apart" in str(questions.advice)
    questions = questions.filter(pl.col("left") != "new", pl.col("right") != "new")
    assert questions["left"].str.head(1).equals(questions["right"].str.head(1))


def test_votes_without_names_and_very_many_items():
    board = cobayes.fit(at_random(3000, items=400, spread=0.01).drop("assessor"))
    questions = board.next(500)
    assert len(questions) == questions["assessor"].null_count() == 500
    assert 0 < questions.advice.corrected < questions.advice.errors / 4


def test_a_panels_bias_is_left_to_the_trusted():
    votes = at_random(2000, items=6, prompts=300)
    humans = at_random(30, items=6, prompts=300, seed=1).with_columns(assessor=pl.lit("ida"))
    trusted = pl.DataFrame({"assessor": ["ida"], "trusted": [True]})
    board = cobayes.fit(pl.concat([votes, humans]), assessors=trusted)
    assert board.next(20)["assessor"][0] == "ida"
    by_ida, by_panel = (board.next(100, assessor=who).advice for who in ("ida", "keen"))
    assert by_ida.corrected > 2 * by_panel.corrected
    assert by_panel.stop and "judges' bias" in str(by_panel) and not by_ida.stop
