import numpy as np
import polars as pl
import pytest

import cobayes


def judged(seed=0, items=1200):
    """Three judges who know 55% of the items, with the chance that they did as their confidence."""
    random = np.random.default_rng(seed)
    truth, item = random.integers(0, 2, items), np.repeat(np.arange(items), 3)
    chance = random.beta(0.9, 0.75, len(item))
    said = np.where(
        random.random(len(item)) < chance, truth[item], random.integers(0, 2, len(item))
    )
    votes = {"item": item, "assessor": np.tile(["a", "b", "c"], items), "label": said}
    gold = pl.DataFrame({"item": np.arange(items), "label": truth})
    return pl.DataFrame(votes), pl.Series((1 + chance) / 2), gold


def loss(votes, gold):
    return cobayes.evaluate(cobayes.fit(votes), gold)["log_loss"]


def test_a_fit_settles_where_confidence_all_but_says_who_knew():
    random, item = np.random.default_rng(0), np.repeat(np.arange(1500), 5)
    knew, truth = random.random(len(item)) < 0.75, random.integers(4, size=1500)
    votes = {
        "item": item,
        "assessor": np.tile(list("abcde"), 1500),
        "label": np.array(list("wxyz"))[np.where(knew, truth[item], random.integers(4, size=7500))],
        "confidence": random.beta(2 + 6 * knew, 2).round(2),
    }
    assert cobayes.fit(pl.DataFrame(votes)).summary["sweeps"] < 20


def test_informative_confidence_gains_and_noise_costs_nothing():
    votes, sure, gold = judged()
    plain = loss(votes, gold)
    assert loss(votes.with_columns(confidence=sure), gold) < 0.93 * plain
    assert loss(votes.with_columns(confidence=sure.shuffle(0)), gold) < 1.005 * plain


def test_a_judge_who_is_surer_of_one_label_tilts_nothing():
    votes, sure, gold = judged()
    by_label = votes.with_columns(confidence=0.6 + 0.35 * pl.col("label"))
    assert loss(by_label, gold) == pytest.approx(loss(votes, gold), rel=0.005)
    tilted = votes.with_columns(confidence=sure - 0.3 * pl.col("label"))
    assert loss(tilted, gold) < 0.93 * loss(votes, gold)


def test_a_rater_who_is_surer_of_middling_scores_draws_no_value_there():
    random, item = np.random.default_rng(0), np.arange(600).repeat(3)
    label = random.normal(size=600)[item] + random.normal(0, 0.8, len(item))
    votes = pl.DataFrame({"item": item, "assessor": list("abc") * 600, "label": label})
    plain, told = (
        cobayes.fit(each).items["value"].to_numpy()
        for each in (votes, votes.with_columns(confidence=(1 - abs(label) / 5).clip(0, 1)))
    )
    assert abs(told - plain).mean() < 0.05


def test_each_way_to_state_it_gives_the_same():
    votes, sure, _ = judged(items=300)
    of_one = pl.when(pl.col("label") == 1).then(sure).otherwise(1 - sure)
    ways = [{"confidence": sure}, {"confidence": 100 * sure}, {"logprob": sure.log()}]
    ways += [{"p_1": of_one, "p_0": 1 - of_one}, {"p_1": of_one}]
    first, *rest = (cobayes.fit(votes.with_columns(**way)).items["p_1"].to_numpy() for way in ways)
    assert first != pytest.approx(cobayes.fit(votes).items["p_1"].to_numpy(), abs=0.01)
    assert all(other == pytest.approx(first, abs=1e-4) for other in rest)


def test_a_boastful_judge_gains_no_weight():
    votes, _, _ = judged(items=300)
    boasting = votes.with_columns(confidence=pl.when(assessor="a").then(0.999).otherwise(0.6))
    plain, soft = (cobayes.fit(each).items["p_1"].to_numpy() for each in (votes, boasting))
    assert soft == pytest.approx(plain, abs=1e-3)


def test_apply_heeds_confidence_and_misses_it():
    votes, sure, _ = judged()
    result = cobayes.fit(soft := votes.with_columns(confidence=sure))
    applied = result.model.apply(soft)["p_1"].to_numpy()
    assert applied == pytest.approx(result.items["p_1"].to_numpy(), abs=0.03)
    with pytest.warns(cobayes.DriftWarning, match="how sure"):
        result.model.apply(votes)


def test_samples_of_a_judge_are_one_soft_vote():
    votes, sure, gold = judged(items=400)
    random = np.random.default_rng(1)
    samples = pl.concat(
        votes.with_columns(
            pl.col("label") ^ pl.Series(random.random(1200) > sure.to_numpy()).cast(pl.Int64)
        )
        for _ in range(5)
    )
    result = cobayes.fit(samples)
    assert (result.summary["votes"], result.summary["dropped"]) == (1200, {})
    modes = samples.group_by("item", "assessor").agg(pl.col("label").mode().first())
    assert cobayes.evaluate(result, gold)["log_loss"] < loss(modes, gold)
    assert result.model.apply(samples.filter(item=7))["votes"].item() == 3


def test_samples_of_a_score_give_their_mean():
    item = np.repeat(np.arange(40), 3)
    votes = pl.DataFrame(
        {"item": item, "assessor": "j", "label": item + np.tile([0.5, 2.5, 9], 40)}
    )
    assert cobayes.fit(votes).votes["label"].to_list() == [j + 4 for j in range(40)]


def test_a_changed_vote_is_still_a_change():
    votes, _, _ = judged(items=40)
    again = (
        votes.filter(assessor="a")
        .head(15)
        .with_columns(label=1 - pl.col("label"), timestamp=pl.date(2024, 5, 2))
    )
    result = cobayes.fit(
        pl.concat([votes.with_columns(timestamp=pl.date(2024, 5, 1)), again], how="diagonal")
    )
    assert result.votes.filter(assessor="a")["label"].head(15).equals(again["label"])
