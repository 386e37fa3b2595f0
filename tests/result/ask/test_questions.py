import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import cobayes
from cobayes import InputError
from cobayes.cli import app
from cobayes.result.ask.planning import hope
from cobayes.result.ask.questions import next_questions

PAIR = ["item", "assessor"]


@pytest.fixture(scope="module")
def crowd():
    return cobayes.simulate(600, 20, 3)


@pytest.fixture(scope="module")
def result(crowd):
    return cobayes.fit(crowd.votes)


def loads(questions):
    return dict(questions["assessor"].value_counts().rows())


def test_doubtful_items_go_to_able_assessors_who_have_not_voted(crowd, result):
    questions = result.next(100)
    assert questions.columns == ["item", "assessor", "gain"] and len(questions) == 100
    assert questions["gain"].is_sorted(descending=True) and questions["gain"].min() > 0
    assert not questions.select(PAIR).is_duplicated().any()
    assert questions.join(crowd.votes, on=PAIR).is_empty()
    assert questions.join(result.items, on="item")["confidence"].mean() < 0.7
    able = crowd.assessors["accuracy"].quantile(0.7)
    assert questions.join(crowd.assessors, on="assessor")["accuracy"].mean() > able
    assert max(loads(questions).values()) <= 20


def test_chosen_votes_correct_more_than_random_ones():
    crowd = cobayes.simulate(1500, 20, 20)
    seen = crowd.votes.filter(pl.int_range(pl.len()).over("item") < 3)
    result, hidden = cobayes.fit(seen), crowd.votes.join(seen, on=PAIR, how="anti")

    def errors(votes):
        return 1 - cobayes.evaluate(result.update(votes), crowd.truth)["accuracy"]

    chosen = hidden.join(result.next(1000), on=PAIR, how="semi")
    assert errors(chosen) < 0.7 * errors(hidden.sample(1000, seed=0))


def test_a_topic_goes_to_those_who_know_it():
    crowd = cobayes.simulate(2000, 12, 5, topics=3, skill_spread=0, topic_spread=2.5, spammers=0)
    asked = cobayes.fit(crowd.votes, items=crowd.items).next(200).join(crowd.items, on="item")
    usual = crowd.expertise.group_by("assessor").agg(usual=pl.mean("skill"))
    skills = asked.join(crowd.expertise, on=["assessor", "topic"]).join(usual, on="assessor")
    assert (skills["skill"] - skills["usual"]).mean() > 1


def test_copies_are_not_asked_beside_each_other():
    crowd = cobayes.simulate(3000, 10, 4, copiers=0.3, spammers=0, skill=1)
    copiers = crowd.assessors.drop_nulls("copies")
    choir = [*copiers["assessor"], copiers["copies"][0]]
    questions = cobayes.fit(crowd.votes).next(50, assessor=choir)
    heard = crowd.votes.filter(pl.col("assessor").is_in(choir))
    assert questions["item"].n_unique() == 50 and questions.join(heard, on="item").is_empty()


def test_one_assessor_can_take_the_whole_batch(crowd, result):
    assert loads(result.next(100, assessor="assessor03")) == {"assessor03": 100}
    everything = result.next(10**12, assessor=["assessor03", "assessor04"])
    voted = crowd.votes["assessor"].is_in(["assessor03", "assessor04"]).sum()
    assert len(everything) == 2 * 600 - voted


def test_only_the_given_pairs_are_asked(crowd, result):
    pairs = crowd.items.head(5).join(crowd.assessors.select("assessor").head(9), how="cross")
    questions = result.next(1000, pairs=pl.concat([pairs, pairs]))
    assert set(questions.select(PAIR).rows()) == set(pairs.rows()) - {*crowd.votes[PAIR].rows()}


def test_costs_and_capacities(crowd, result):
    best, second, third = list(dict.fromkeys(result.next(100)["assessor"]))[:3]
    staff = pl.DataFrame(
        {
            "assessor": [best, second, third, "newcomer"],
            "Cost": [50.0, 1.0, 1.0, 0.0],
            "capacity": [None, 2, 0, 7],
        }
    )
    load = loads(cobayes.fit(crowd.votes, assessors=staff).next(100, capacity=10))
    assert best not in load and third not in load
    assert (load[second], load["newcomer"], max(load.values())) == (2, 7, 10)


def test_an_expert_gets_each_doubtful_item_once_and_no_known_one(crowd):
    result = cobayes.fit(crowd.votes, known=crowd.truth.select("item", "label").head(100))
    questions = result.next(1000, expert=True)
    assert len(questions) == questions["item"].n_unique() == 500
    assert questions["assessor"].null_count() == 500
    p = questions.join(result.items, on="item", maintain_order="left")["confidence"].to_numpy()
    assert questions["gain"].to_numpy() == pytest.approx(-p * np.log2(p) - (1 - p) * np.log2(1 - p))


def test_it_says_when_to_stop(result):
    advice = result.next(50).advice
    assert advice.worthwhile == 50 and not advice.stop and 0 < advice.corrected < advice.errors
    assert 50 < result.next(5000).advice.worthwhile < 5000
    assert result.next(50, worth=1).advice.stop
    settled = cobayes.fit(cobayes.simulate(300, 40, 25, skill=2).votes)
    assert settled.next(50).advice.worthwhile <= 5
    assert str(settled.next(50, worth=10).advice).startswith("Stop")


def test_single_votes_are_no_ground_for_stopping():
    advice = cobayes.fit(cobayes.simulate(300, 10, 1).votes).next(50, worth=1).advice
    assert advice.worthwhile == 50 and "enough votes" in str(advice)


@pytest.mark.parametrize(("votes", "stop"), [(3, False), (6, True)])
def test_guessers_are_written_off_only_on_ample_votes(votes, stop):
    crowd, shares = cobayes.simulate(2000, 50, votes).votes, [0.6, 0.3, 0.1]
    guesses = crowd.with_columns(label=np.random.default_rng(0).choice(3, len(crowd), p=shares))
    assert cobayes.fit(guesses).next(200, worth=5).advice.stop == stop


def test_a_panel_that_saw_everything_has_nothing_left():
    questions = cobayes.fit(cobayes.simulate(50, 4, 4).votes).next(10)
    assert questions.shape == (0, 3) and questions.advice.stop


def test_ids_keep_their_type_and_unvoted_items_come_first():
    votes = pl.DataFrame({"item": [1, 1, 2, 2], "assessor": [7, 8, 7, 8], "label": [0, 0, 1, 1]})
    result = cobayes.fit(votes, items=pl.DataFrame({"item": [1, 2, 3]}))
    assert result.next(1, assessor=8).select(PAIR).rows() == [(3, 8)]


def test_votes_that_are_kept_elsewhere_give_the_same_batch(result):
    analysis, pairs = replace(result.analysis, at_hand=False), result.next(300)[::2]
    for options in ({}, {"pairs": pairs}):
        assert next_questions(analysis, pl.DataFrame(), 90, **options).equals(
            result.next(90, **options)
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 0}, "n is 0"),
        ({"n": 5, "capacity": -1}, "capacity is -1"),
        ({"n": 5, "worth": float("nan")}, "worth is nan"),
        ({"n": 5, "assessor": "nobody"}, "no assessor 'nobody'"),
        ({"n": 5, "assessor": "assessor01", "expert": True}, "an expert is no assessor"),
        ({"n": 5, "pairs": pl.DataFrame({"item": ["x"], "assessor": ["y"]})}, "no item 'x'"),
    ],
)
def test_bad_requests(result, options, message):
    with pytest.raises(InputError, match=message):
        result.next(**options)


def test_a_negative_cost_is_refused(crowd):
    staff = pl.DataFrame({"assessor": ["assessor01"], "cost": [-1]})
    with pytest.raises(InputError, match="cost"):
        cobayes.fit(crowd.votes, assessors=staff).next(5)


def test_the_command(cli, result, tmp_path):
    result.save(tmp_path / "out")
    command = ["next", str(tmp_path / "out"), "-n"]
    run = CliRunner().invoke(app, [*command, "7", "-o", str(tmp_path / "next.csv"), "--json"])
    printed, written = json.loads(run.stdout), pl.read_csv(tmp_path / "next.csv")
    assert printed["questions"] == written.to_dicts() and printed["advice"]["stop"] is False
    assert written[PAIR].equals(result.next(7)[PAIR])
    lines = CliRunner().invoke(app, [*command, "3", "--expert"]).stdout.splitlines()
    assert lines[0].split() == ["item", "gain"] and lines[4].startswith("Worth asking")
    run = cli("next", tmp_path / "out", "-n", 3, "--tool", "mturk")
    assert run.returncode == 2 and "-o" in run.stderr


def test_early_votes_meet_and_later_ones_spread(crowd, result):
    unasked = cobayes.fit(crowd.votes.head(1), items=crowd.items, assessors=crowd.assessors[:, :1])
    per_item = unasked.next(300)["item"].value_counts()["count"]
    assert 0.3 < per_item.filter(per_item > 1).sum() / 300 < 0.9
    new = pl.DataFrame({"item": [f"new{i}" for i in range(300)]})
    assert result.update(items=new).next(60)["item"].n_unique() == 60


def test_a_trusted_assessor_is_asked_as_far_as_the_price_allows(crowd):
    def batch(cost):
        staff = pl.DataFrame({"assessor": ["dr", "assessor01"], "cost": [cost, 1.0]})
        staff = staff.with_columns(trusted=pl.col("assessor") == "dr").vstack(
            pl.DataFrame({"assessor": ["assessor02"], "cost": [1.0], "trusted": [False]})
        )
        return cobayes.fit(crowd.votes, assessors=staff).next(100)

    cheap, dear = batch(1.2), batch(30.0)
    theirs = cheap.filter(assessor="dr")
    assert len(cheap) == len(dear) == 100 and len(theirs) == 20 and "dr" not in loads(dear)
    assert theirs["gain"].min() > 0.7 and len(cheap.join(theirs, on="item")) == 20


def test_the_advice_goes_by_the_best_case(result):
    advice = result.next(200).advice
    assert advice.corrected < advice.at_best < advice.errors and "at best" in str(advice)
    expert = result.next(20, expert=True)
    errors = 1 - expert.join(result.items, on="item")["confidence"]
    assert expert.advice.corrected == pytest.approx(errors.sum()) == expert.advice.at_best


def test_the_best_case_hopes_most_of_the_assessors_who_are_least_tested():
    votes = cobayes.simulate(300, 6, 4, seed=1).votes
    newcomer = pl.DataFrame({"assessor": ["newcomer"]})
    analysis = cobayes.fit(votes, assessors=newcomer).analysis
    upside = hope(analysis, np.zeros(7, int), np.arange(7))
    is_new = analysis.shards.cast.sum(axis=1) == 0
    assert upside[is_new] > upside[~is_new].min() * 1.5
    assert upside.min() >= 1
