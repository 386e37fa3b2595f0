import numpy as np
import polars as pl
import pytest

import cobayes
from cobayes.result.estimate.biases import biases


def arena(panel, seed, systems=2, prompts=150, favour=10.0):
    """The judges favour the first system, which is in truth 4 worse than the second."""
    random = np.random.default_rng(seed)
    system, prompt = np.divmod(np.arange(systems * prompts), prompts)
    truth = 45 + 4 * system + 14 * random.normal(size=prompts)[prompt]
    truth += 4 * random.normal(size=len(truth))
    made = panel(seed, raters=3, truth=truth + favour * (system == 0))
    gold = made.gold.with_columns(label=truth)
    items = gold.select("item", system=np.char.add("m", system.astype(str)), prompt=prompt)
    votes = made.votes.with_columns(pl.col("label").clip(0))
    return votes, items, gold, truth.reshape(systems, -1).mean(axis=1)


def test_a_sample_makes_a_difference_hold_whatever_the_bias(panel):
    held = 0
    for seed in range(20):
        votes, items, gold, means = arena(panel, seed)
        result = cobayes.fit(votes, items=items, sample=gold.sample(70, seed=seed))
        row = result.estimate(by="system", compare="m0,m1", on="prompt").row(0, named=True)
        held += row["low"] <= means[0] - means[1] <= row["high"]
        assert (row["pairs"], row["basis"]) == (150, "sample") and row["high"] - row["low"] < 8
    assert held >= 17


def test_pairing_narrows_an_interval_about_similar_prompts(panel):
    votes, items, gold, means = arena(panel, 0)
    result = cobayes.fit(votes, items=items, known=gold)
    these = result.estimate(by="system", compare=("m1", "m0"), on="prompt")
    assert these.row(0)[:3] == pytest.approx([means[1] - means[0]] * 3)
    similar = result.estimate(by="system", compare=("m1", "m0"), on="prompt", over="similar")
    gaps = np.diff(gold["label"].to_numpy().reshape(2, -1), axis=0)
    margin = 1.976 * gaps.std(ddof=1) / np.sqrt(150)  # Student's paired interval
    assert similar["high"][0] - similar["difference"][0] == pytest.approx(margin, rel=1e-3)
    assert "these very" in these.assumptions[0] and "like these" in similar.assumptions[0]


def test_without_a_sample_the_interval_says_so(panel):
    votes, items, _, means = arena(panel, 0, favour=0)
    table = cobayes.fit(votes, items=items).estimate(by="system")
    assert table["mean"].to_numpy() == pytest.approx(means, abs=1.5)
    assert set(table["basis"]) == {"model"} and "audit" in table.assumptions[-1]


@pytest.mark.parametrize("between", [0.0, 0.5, 2.0])
def test_small_groups_borrow_strength_and_still_hold(between):
    random, held, widths = np.random.default_rng(0), [], []
    for _ in range(150):
        bias, group = 3 + between * random.normal(size=16), random.integers(0, 16, 30)
        found = biases(bias[group] + random.normal(size=30), group, 16, 1.0)
        margin = 1.96 * np.sqrt(found.own + found.common**2)
        held.append(np.abs(found.mean - bias) <= margin)
        widths.append(margin)
    assert np.mean(held) > 0.92
    assert between > 1 or np.mean(widths) < 1.96 / np.sqrt(30 / 16)


def test_the_parts_of_a_joined_id_are_columns(panel):
    votes, items, _, _ = arena(panel, 0)
    table = votes.join(items, on="item").drop("item")
    table = table.with_columns(pl.col("system").replace("m0", "m0, mini"))
    result = cobayes.fit(table, item="prompt,system")
    assert result.estimate(by="system")["items"].to_list() == [150, 150]
    assert result.estimate(by="system", compare="m0, mini,m1", on="prompt")["pairs"].item() == 150


def test_a_pass_rate_is_a_mean(panel):
    votes, items, gold, _ = arena(panel, 1, favour=0)
    votes, gold = (table.with_columns(pl.col("label") > 50) for table in (votes, gold))
    result = cobayes.fit(votes, items=items, sample=gold.sample(60, seed=0))
    rates, table = (
        gold["label"].to_numpy().reshape(2, -1).mean(1),
        result.estimate(by="system", mean=True),
    )
    assert ((table["low"] < rates) & (table["high"] > rates)).all()
    assert (table["high"] - table["low"]).max() < 0.3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "system", "compare": "m0,m1"}, "a paired difference needs"),
        ({"by": "system", "compare": "m0,m7", "on": "prompt"}, "choose from"),
        ({"by": "system", "compare": "m0,m1", "on": "item"}, "no value of it"),
        ({"over": "all"}, "these or similar"),
    ],
)
def test_a_bad_question_is_refused(panel, options, message):
    votes, items, _, _ = arena(panel, 0, prompts=20)
    with pytest.raises(cobayes.InputError, match=message):
        cobayes.fit(votes, items=items).estimate(**options)


def test_correcting_the_overrated_items_does_not_correct_the_mean_twice(panel):
    votes, items, gold, means = arena(panel, 0)
    result = cobayes.fit(votes, items=items, sample=gold.sample(70, seed=0))
    both = result.items.join(gold, on="item")
    overrated = both.top_k(80, by=pl.col("value") - pl.col("label")).select(gold.columns)
    row = result.update(known=overrated).estimate().row(0, named=True)
    assert row["low"] < means.mean() < row["high"] < row["low"] + 4


def test_a_later_batch_that_is_sampled_thinly_keeps_its_own_bias(panel):
    votes, _, gold, means = arena(panel, 0, systems=4, favour=-15)
    first = pl.col("item").is_in(gold["item"][:150].implode())
    result = cobayes.fit(votes.filter(first), sample=gold.filter(first).sample(60, seed=0))
    result = result.update(votes.filter(~first))
    drawn = result.audit(20, seed=0).select("item")
    row = result.update(sample=drawn.join(gold, on="item")).estimate().row(0, named=True)
    assert row["low"] < means.mean() < row["high"] and row["basis"] == "sample"


def test_a_sample_without_a_rare_answer_does_not_rule_it_out():
    item = np.repeat(np.arange(600), 3)
    votes = pl.DataFrame({"item": item, "assessor": np.tile(list("abc"), 600)})
    votes = votes.with_columns(
        label=(np.random.default_rng(0).random(1800) < 0.02) | (item % 40 == 0)
    )
    result = cobayes.fit(votes)
    sample = result.audit(30, seed=1).with_columns(label=False)
    assert result.update(sample=sample).estimate(mean=True)["high"].item() > 0.05
