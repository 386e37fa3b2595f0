"""What works on classes works on numbers."""

import numpy as np
import polars as pl
import pytest

import cobayes


def rmse(result, gold):
    return cobayes.evaluate(result, gold)["rmse"]


def unsteady(seed=0, items=500, samples=1):
    """Three judges, whose noise varies from item to item, as their `confidence` tells."""
    random = np.random.default_rng(seed)
    truth, item = 50 + 15 * random.normal(size=items), np.arange(items).repeat(3 * samples)
    noise = random.choice([3.0, 15.0], 3 * items).repeat(samples)
    own = noise * random.normal(size=3 * items).repeat(samples)
    said = truth[item] + own + (samples > 1) * noise * random.normal(size=len(item))
    votes = pl.DataFrame(
        {
            "item": item,
            "assessor": np.tile(np.repeat(["a", "b", "c"], samples), items),
            "label": np.rint(said).astype(int),
            "confidence": np.where(noise < 5, 0.95, 0.6),
        }
    )
    return votes, pl.DataFrame({"item": np.arange(items), "label": truth})


def test_confidences_count_as_far_as_they_prove_informative():
    votes, gold = unsteady()
    plain, told = rmse(cobayes.fit(votes.drop("confidence")), gold), cobayes.fit(votes)
    assert rmse(told, gold) < 0.85 * plain
    assert told.assessors["confidence_weight"].min() > 0.5
    assert told.explain(3)["total"][-1] == pytest.approx(told.items["value"][3])
    applied = told.model.apply(votes)["value"].to_numpy()
    assert applied == pytest.approx(told.items["value"].to_numpy())
    noise = votes.with_columns(pl.col("confidence").shuffle(0))
    assert rmse(cobayes.fit(noise), gold) < 1.01 * plain


def test_samples_are_averaged_and_count_by_their_scatter(tmp_path):
    votes, gold = unsteady(samples=5)
    votes = votes.drop("confidence")
    means = votes.group_by("item", "assessor").mean().sort("item", "assessor")
    cobayes.fit(votes).save(tmp_path)
    result = cobayes.load(tmp_path)
    assert result.votes["label"].to_numpy() == pytest.approx(means["label"].to_numpy())
    assert rmse(result, gold) < 0.9 * rmse(cobayes.fit(means), gold)
    assert result.explain(3)["total"][-1] == pytest.approx(result.items["value"][3])
    applied = result.model.apply(votes)["value"].to_numpy()
    assert applied == pytest.approx(result.items["value"].to_numpy(), abs=1)


def test_a_column_of_the_assessors_tells_their_leniency():
    random, item = np.random.default_rng(0), np.arange(600).repeat(2)
    truth, who = random.normal(size=600), random.permutation(1200) // 3
    said = truth[item] + (who % 2 - 0.5) + 0.5 * random.normal(size=1200)
    votes = pl.DataFrame({"item": item, "assessor": who, "label": said.round(2)})
    people = pl.DataFrame({"assessor": np.arange(401), "school": np.arange(401) % 2})
    gold = pl.DataFrame({"item": np.arange(600), "label": truth})
    result = cobayes.fit(votes, assessors=people[:400])
    assert result.summary["assessor_columns"] == ["school"]
    assert rmse(result, gold) < 0.9 * rmse(cobayes.fit(votes), gold)
    newcomer = pl.DataFrame({"item": [0], "assessor": [400], "label": [0.0]})
    assert result.model.apply(newcomer, assessors=people)["value"].item() > 0.2


def test_predicted_votes_hold_those_left_out(panel):
    made = panel(shift=12)
    votes = made.votes.sample(fraction=1, shuffle=True, seed=0)
    result = cobayes.fit(votes[300:], sample=made.gold.head(40))
    table, said = result.predict(votes[:300].drop("label")), votes["label"][:300]
    assert 0.92 < ((table["value_low"] <= said) & (said <= table["value_high"])).mean() < 0.99
    assert abs((table["value"] - said).mean()) < 2  # the sample's correction is not theirs
    assert abs(result.votes["surprise"].mean()) < 0.1


def test_export_gives_the_values_beside_the_items_columns(panel):
    made = panel(items=30)
    result = cobayes.fit(made.votes, items=made.gold.select("item", note=pl.lit("x")))
    table = cobayes.export(result)
    assert table.columns == ["item", "note", "value", "value_low", "value_high"]
    assert table["value"].equals(result.items["value"])


def test_worth_says_when_to_stop(panel):
    result = cobayes.fit(panel().votes.sample(900, seed=0))
    counts = [result.next(300, worth=worth).advice.worthwhile for worth in (0.5, 8, 1000)]
    assert counts[0] == 0 < counts[1] < counts[2] == 300
    assert "worth 8" in str(result.next(300, worth=8).advice)


def test_ratings_are_asked_at_fair_loads_and_wherever_an_assessor_has_not_voted(panel):
    votes = panel(items=600, raters=12).votes
    number, rater = pl.int_range(pl.len()) // 12, pl.int_range(pl.len()) % 12
    alone = (number < 300) & (rater == 0)  # the most doubtful items
    result = cobayes.fit(votes.filter(alone | (number >= 300) & ((number + rater) % 3 == 0)))
    assert result.next(240)["assessor"].value_counts()["count"].max() <= 70
    assert len(result.next(5, assessor="r0")) == 5
