"""Confidence that can be believed: on crowds that break the model, and with any true answers."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import cobayes
from cobayes.model.tuning import TUNING

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
import simulated


def draw(crowd, seed=0):
    truth, labels = crowd(np.random.default_rng(seed))
    return simulated.as_votes(labels), pl.DataFrame({"item": range(len(truth)), "label": truth})


def accuracy(result, truth):
    return cobayes.evaluate(result, truth)["accuracy"]


def test_a_reviewer_of_one_class_is_no_echo_of_the_experts():
    random = np.random.default_rng(0)
    truth = random.integers(2, size=2000)
    lured = truth ^ (random.random(2000) < 0.25)
    slips = random.random((2000, 9)) < np.repeat([0.08, 0.2], [3, 6])
    votes = simulated.as_votes(np.repeat(np.c_[truth, lured], [3, 6], axis=1) ^ slips)
    reviewed = pl.DataFrame({"item": np.flatnonzero(truth)[:200], "assessor": 99, "label": 1})
    before = cobayes.fit(votes).assessors["voice"].to_list()
    after = cobayes.fit(pl.concat([votes, reviewed], how="vertical_relaxed")).assessors
    assert (after["voice"].to_numpy() > np.append(before, 1) - 0.01).all()


def test_a_right_prior_does_not_make_a_rare_class_rarer_than_it_says(tmp_path):
    random = np.random.default_rng(0)
    truth = random.random(3000) < 0.12
    said = truth[:, None] ^ (random.random((3000, 3)) < 0.1)
    votes = pl.DataFrame(said, ["a", "b", "c"]).with_row_index("item")
    votes = votes.unpivot(index="item", variable_name="assessor", value_name="label")
    result = cobayes.fit(votes, prior={True: 0.12, False: 0.88})
    assert result.items["p_true"].mean() > 0.11
    assert (result.items["label"] == truth).mean() > 0.96
    result.save(tmp_path / "out")
    applied = cobayes.apply(tmp_path / "out", votes)
    assert applied["p_true"].to_numpy() == pytest.approx(result.items["p_true"], abs=0.01)


@pytest.mark.parametrize("name", simulated.CROWDS)
def test_no_crowd_is_worse_than_counting_or_confidently_wrong(name):
    score = simulated.score(*simulated.CROWDS[name](np.random.default_rng(0)))
    assert score["accuracy"] > score["majority"] - 0.02
    assert score["settled_wrong"] <= 0.05 * score["settled"] + 0.002


def test_constant_spammers_are_flagged_and_the_honest_are_not():
    votes, truth = draw(simulated.spammers(4, 0.6, 1))
    result = cobayes.fit(votes)
    assert (result.assessors["status"] == "guessing").to_list() == [True] * 18 + [False] * 12
    assert accuracy(result, truth) > 0.8


def test_rules_that_agree_give_their_label():
    votes, _ = draw(simulated.rules(6, 40))
    agreed = (
        votes.group_by("item").agg(pl.col("label").unique()).filter(pl.col("label").list.len() == 1)
    )
    result = cobayes.fit(votes)
    assert accuracy(result, agreed.explode("label")) > 0.995
    assert not (result.assessors["status"] == "guessing").any()


def test_a_lone_vote_is_never_overruled():
    votes, _ = draw(simulated.CROWDS["one vote, lopsided"])
    assert accuracy(cobayes.fit(votes), votes.drop("assessor")) == 1


def test_confidence_does_not_sink_with_the_number_of_classes():
    def unanimous(classes):
        votes, _ = draw(simulated.plain(classes, 3))
        agreed = votes.group_by("item").agg(pl.col("label").n_unique()).filter(label=1)
        return cobayes.fit(votes).items.join(agreed, on="item")["confidence"].mean()

    assert min(unanimous(20), unanimous(200)) > unanimous(2) > 0.88


def test_a_bloc_with_flips_counts_once_and_leaves_items_settled():
    result = cobayes.fit(draw(simulated.bloc(0.1, 3, 3))[0])
    assert result.summary["echo_groups"] == [["5", "6", "7"]]
    assert result.summary["settled"] > 200


def test_the_share_of_a_rare_class_is_within_its_interval():
    votes, truth = draw(simulated.plain(votes=3, accuracy=(0.7, 0.9), shares=[0.99, 0.01]))
    rare = cobayes.fit(votes).estimate().row(1, named=True)
    assert rare["low"] <= truth["label"].mean() <= rare["high"]


def fooled_panel(random):
    """Judges who all see each item through one shared misreading."""
    truth = random.integers(2, size=1500)
    seen = (2 * truth - 1 + random.normal(0, 1.3, 1500))[:, None] + random.normal(
        0, 0.8, (1500, 12)
    )
    return truth, 1 * (seen > 0)


def leaning_panel(random):
    """Judges whose thresholds differ widely, and who are all too lenient."""
    value = random.normal(size=1500)
    seen = value[:, None] + np.linspace(0.3, 2.1, 5) + random.normal(0, 0.5, (1500, 5))
    return 1 * (value > 0), 1 * (seen > 0)


@pytest.mark.parametrize(("panel", "symptom"), [(fooled_panel, "lure"), (leaning_panel, "lean")])
def test_each_symptom_of_shared_error_tempers_confidence(panel, symptom, monkeypatch):
    votes, truth = draw(panel)
    result = cobayes.fit(votes)
    monkeypatch.setattr("cobayes.pipeline.fitting.TUNING", replace(TUNING, **{symptom: 0}))
    loss, blind = (cobayes.evaluate(r, truth)["log_loss"] for r in (result, cobayes.fit(votes)))
    assert loss < 0.95 * blind


def test_no_label_is_certain_from_votes_alone():
    votes = pl.DataFrame(
        {"item": i, "assessor": a, "label": i % 2} for i in range(200) for a in range(30)
    )
    assert 0.95 < cobayes.fit(votes).items["confidence"].max() < 0.995


@pytest.fixture(scope="module")
def lopsided():
    votes, truth = draw(simulated.plain(votes=3, accuracy=(0.7, 0.95), shares=[0.85, 0.15]))
    result = cobayes.fit(votes)
    return votes, truth, result, result.items.join(truth, on="item", suffix="_true")


PICKS = {
    "corrections": lambda items: items.filter(pl.col("label") != pl.col("label_true")),
    "doubtful": lambda items: items.sort("confidence", "item"),
    "one class": lambda items: items.filter(label_true=1),
}


@pytest.mark.parametrize("n", [10, 50])
@pytest.mark.parametrize("way", PICKS)
def test_picked_answers_do_no_harm_and_back_nothing(lopsided, way, n):
    votes, truth, before, items = lopsided
    known = PICKS[way](items)[:n].select("item", label="label_true")
    after, rest = cobayes.fit(votes, known=known), truth.join(known, on="item", how="anti")
    assert accuracy(after, rest) > accuracy(before, rest) - 0.01
    assert after.items.filter("known")["label"].equals(known.sort("item")["label"])
    assert after.summary["error_rate_basis"] == "crowds" and after.table("checks").is_empty()
    assert set(after.estimate()["basis"]) == {"model"}


@pytest.mark.parametrize("way", ["corrections", "doubtful"])
def test_picked_answers_are_refused_as_a_sample(lopsided, way):
    votes, _, _, items = lopsided
    with pytest.raises(cobayes.InputError, match="no random sample"):
        cobayes.fit(votes, sample=PICKS[way](items)[:20].select("item", label="label_true"))


def test_an_answer_can_be_withdrawn(lopsided):
    _, truth, before, _ = lopsided
    told = before.update(known=truth[:2])
    blank = truth[:2].with_columns(label=pl.lit(None, pl.String))
    assert told.update(withdraw=[0, 1]).items.equals(before.items)
    assert told.update(known=blank).items.equals(before.items)
    assert told.update(withdraw=1).items["known"][:2].to_list() == [True, False]
    with pytest.raises(cobayes.InputError, match="no known answer"):
        told.update(withdraw=5)


def test_a_sample_corrects_a_lean_that_all_share():
    votes, truth = draw(leaning_panel)
    before, after = cobayes.fit(votes), cobayes.fit(votes, sample=truth[:150])
    assert accuracy(after, truth[150:]) > accuracy(before, truth[150:]) + 0.05


@pytest.mark.parametrize("crowd", ["ordinary", "two votes, 5 classes", "one vote, lopsided"])
def test_a_result_fed_back_as_a_classifier_adds_nothing(crowd):
    votes, _ = draw(simulated.CROWDS[crowd])
    result = cobayes.fit(votes)
    again = cobayes.fit(votes, items=result.items.select("item", "^p_.*$"))
    assert again.summary["classifier_power"] < 0.02
    assert (again.items["confidence"] - result.items["confidence"]).abs().max() < 0.02


@pytest.fixture(scope="module")
def experts():
    """Six judges who are one level too high on most items, and two experts who slip on 3%."""
    random = np.random.default_rng(0)
    truth = random.integers(4, size=600)
    seen = np.minimum(truth + (random.random(600) < 0.6), 3)
    judges = simulated.noisy(random, seen[:, None], np.full(6, 0.9), 4)
    labels = np.hstack([judges, simulated.noisy(random, truth[:, None], np.full(2, 0.97), 4)])
    labels[400:, 6:], labels[200:400, 7] = -1, -1
    staff = pl.DataFrame({"assessor": [6, 7], "trusted": "yes"})
    return labels, cobayes.fit(simulated.as_votes(labels), assessors=staff)


def test_trusted_assessors_are_not_overruled_nor_called_copiers(experts):
    labels, result = experts
    agreed = np.flatnonzero(
        (labels[:, 6] >= 0) & ((labels[:, 6] == labels[:, 7]) | (labels[:, 7] < 0))
    )
    assert (result.items["label"].to_numpy()[agreed] == labels[agreed, 6]).all()
    assert result.assessors["status", "echo_group"][6:].rows() == [("trusted", None)] * 2
    one, two = (result.items["confidence"][rows].mean() for rows in (slice(200, 400), slice(200)))
    assert 0.9 < one < two < 1
    assert "Is trusted" in str(result.explain(0))


def test_a_crowd_that_has_proved_itself_catches_a_trusted_slip():
    random = np.random.default_rng(1)
    truth = random.integers(2, size=800)
    labels = simulated.noisy(random, truth[:, None], np.repeat([0.85, 0.96], [11, 1]), 2)
    staff = pl.DataFrame({"assessor": [11], "trusted": [True]})
    items = cobayes.fit(simulated.as_votes(labels), assessors=staff).items
    slipped = labels[:, 11] != truth
    assert (
        items.filter(slipped)["confidence"].mean()
        < 0.8
        < 0.99
        < items.filter(~slipped)["confidence"].mean()
    )


def test_votes_without_names_are_pooled():
    votes, truth = draw(simulated.plain(3, 5, accuracy=(0.75, 0.75)))
    result = cobayes.fit(votes.group_by("item").agg(labels="label"))
    assert result.assessors.is_empty() and result.summary["votes"] == len(votes)
    assert accuracy(result, truth) > accuracy(cobayes.fit(votes), truth) - 0.02
    assert "someone" in str(result.explain(0)) and len(result.next(5)) == 5
