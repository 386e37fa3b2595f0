"""Drawing a sample, and what its answers may speak for."""

import json

import numpy as np
import polars as pl
import pytest

import cobayes
from cobayes.result.audit import answers_needed

CROWD = cobayes.simulate(1500, 20, 3)
TRUTH = CROWD.truth.select("item", "label")
TEXT = CROWD.items.with_columns(text="About " + pl.col("item"), p_yes=0.5, gold=pl.lit("yes"))


def filled(audit, rows=slice(None)):
    table = audit.drop("label").join(TRUTH, on="item", maintain_order="left")
    is_done = np.isin(np.arange(len(table)), np.arange(len(table))[rows])
    return table.with_columns(pl.when(pl.Series(is_done)).then("label"))


def error_rate(result):
    return (result.items["label"] != TRUTH["label"][: len(result.items)]).mean()


def holds(result):
    return (
        result.summary["error_rate_low"] <= error_rate(result) <= result.summary["error_rate_high"]
    )


@pytest.fixture
def result():
    return cobayes.fit(CROWD.votes)


def test_the_command_draws_and_its_answers_count_however_they_come_back(cli, tmp_path):
    cobayes.fit(CROWD.votes, items=TEXT).save(out := tmp_path / "out")
    printed = cli("audit", out, "-n", 60, "-o", file := tmp_path / "audit.csv").stdout
    audit = pl.read_csv(file)
    assert audit.columns == ["item", "text", "label"] and audit["label"].null_count() == 60
    assert "--sample" in printed and "takes about" in printed
    filled(audit).write_csv(file)
    summary = json.loads(cli("update", out, "--known", file, "--json").stdout)
    assert (summary["sample"], summary["error_rate_basis"]) == (60, "sample")
    with pytest.raises(cobayes.InputError, match="may hold answers"):
        cobayes.audit(out, 5, file)


def test_the_range_holds_and_is_narrow(result):
    found = [result.update(sample=TRUTH.sample(100, seed=seed)) for seed in range(30)]
    assert np.mean(list(map(holds, found))) >= 0.9
    assert max(r.summary["error_rate_high"] - r.summary["error_rate_low"] for r in found) < 0.17
    assert found[0].summary["settled_error_rate_high"] < 0.3


def test_an_audit_may_stop_early_and_go_on(result):
    audit = result.audit(100, seed=0)
    half = result.update(sample=filled(audit, slice(50)))
    assert (half.summary["sample"], half.summary["error_rate_basis"]) == (50, "sample")
    assert half.audit(70)["item"][:50].equals(audit["item"][50:])
    other_half = half.update(known=filled(audit, slice(50, None)))  # its blanks erase nothing
    assert other_half.summary["sample"] == 100


def test_answering_only_some_rows_makes_no_sample(result):
    audit = result.audit(200, seed=0)
    wrong = result.items.join(TRUTH, on=["item", "label"], how="anti")["item"]
    after = result.update(sample=filled(audit, audit["item"].is_in(wrong.implode()).to_numpy()))
    assert after.summary["sample"] <= 1 and after.summary["known"] > 20
    assert error_rate(after) < error_rate(result) and holds(after)
    assert "Fill those in" in after.summary["notes"][-1]


def test_a_few_skipped_rows_may_hide_errors(result):
    audit = result.audit(100, seed=0)
    whole, skipping = (
        result.update(sample=filled(audit, rows))
        for rows in (slice(100), np.arange(100) % 20 != 10)
    )
    assert skipping.summary["sample"] == 95
    assert skipping.summary["error_rate_high"] > whole.summary["error_rate_high"] + 0.02


@pytest.fixture(scope="module")
def weeks():
    """In the second week all assessors say yes to half of the items."""
    old = pl.col("item") <= "item0750"
    fooled = pl.when(pl.col("item").str.contains("[0-4]$")).then(pl.lit("yes")).otherwise("label")
    return CROWD.votes.filter(old), CROWD.votes.filter(~old).with_columns(label=fooled)


@pytest.mark.parametrize("order", ["before", "after", "together"])
def test_last_weeks_sample_does_not_vouch_for_this_week(weeks, order):
    sample = TRUTH[:750].sample(100, seed=0)
    result = {
        "before": lambda: cobayes.fit(weeks[0], sample=sample).update(weeks[1]),
        "after": lambda: cobayes.fit(weeks[0]).update(weeks[1]).update(sample=sample),
        "together": lambda: cobayes.fit(list(weeks), sample=sample),
    }[order]()
    assert (result.summary["error_rate_basis"], result.summary["unsampled_items"]) == (
        "sample and crowds",
        750,
    )
    yes = result.estimate().row(1, named=True)
    assert yes["basis"] == "mixed" and yes["low"] < (TRUTH["label"] == "yes").mean() < yes["high"]


def test_the_next_audit_catches_up_on_new_items(weeks):
    result = cobayes.fit(weeks[0], sample=TRUTH[:750].sample(100, seed=0)).update(weeks[1])
    audit = result.audit(80, seed=0)
    assert (audit["item"] > "item0750").all()
    result = result.update(sample=filled(audit))
    assert result.summary["error_rate_basis"] == "sample" and holds(result)


def test_so_many_answers_establish_the_rate_four_times_in_five():
    from cobayes.model.maths.intervals import wilson

    n = answers_needed(0.02, 0.05, 10**7)
    seen = np.random.default_rng(0).binomial(n, 0.02, 4000) / n
    assert (wilson(seen, n)[1] <= 0.05).mean() == pytest.approx(0.8, abs=0.06)
    assert answers_needed(0.06, 0.05, 1000) is None
