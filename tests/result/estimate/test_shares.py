import json

import polars as pl
import pytest
from typer.testing import CliRunner

import cobayes
from cobayes import InputError
from cobayes.cli import app
from cobayes.result.estimate.shares import blind_probabilities


@pytest.fixture(scope="module")
def crowd():
    return cobayes.simulate(3000, 30, 5, topics=3, skill=1)


@pytest.fixture(scope="module")
def truth(crowd):
    return crowd.truth.select("item", "label")


def yes(shares):
    return shares.filter(label="yes").row(0, named=True)


def test_without_known_answers_it_says_what_it_assumes(crowd, truth):
    shares = cobayes.fit(crowd.votes).estimate()
    assert shares.columns == ["label", "share", "low", "high", "items", "known", "basis"]
    assert yes(shares)["low"] < (truth["label"] == "yes").mean() < yes(shares)["high"]
    assert yes(shares)["basis"] == "model" and "rest on the model" in shares.assumptions[0]


def test_a_sample_undoes_a_bias_that_all_assessors_share(crowd, truth):
    fooling = pl.col("item").str.contains("[0-3]$")
    votes = crowd.votes.with_columns(label=pl.when(fooling).then(pl.lit("yes")).otherwise("label"))
    share = (truth["label"] == "yes").mean()
    assert yes(cobayes.fit(votes).estimate())["low"] > share
    row = yes(cobayes.fit(votes, sample=truth.sample(200, seed=0)).estimate())
    assert row["low"] < share < row["high"] < row["low"] + 0.125
    assert (row["basis"], row["known"]) == ("sample", 200)


def test_predictions_do_not_see_their_own_answer(crowd, truth):
    lies = truth.head(30).with_columns(pl.col("label").replace({"yes": "no", "no": "yes"}))
    honest, misled = (
        blind_probabilities(cobayes.fit(crowd.votes, known=known).analysis.posterior)
        for known in (truth.head(30), lies)
    )
    moved = abs(honest - misled)
    assert moved[:30].mean() < moved[30:].mean() + 0.02


def test_an_experts_answers_are_no_sample(crowd, truth):
    result = cobayes.fit(crowd.votes)
    result = result.update(known=truth.join(result.next(50, expert=True), on="item", how="semi"))
    shares = result.estimate()
    assert yes(shares)["basis"] == "model"
    assert shares.equals(result.estimate(sample=False))


def test_groups_with_all_some_and_no_known_answers(crowd, truth):
    place = pl.int_range(pl.len())
    part = pl.when(place < 10).then(10).when(place < 1000).then(9).when(place < 2000).then(2)
    result = cobayes.fit(
        crowd.votes, items=crowd.items.with_columns(part=part), sample=truth.head(100)
    )
    shares = result.estimate(by="Part")
    rows = shares.filter(label="yes")
    assert rows.select("part", "items", "known", "basis").rows() == [
        (2, 1000, 0, "model"),
        (9, 990, 90, "sample"),
        (10, 10, 10, "sample"),
        (None, 1000, 0, "model"),
    ]
    assert rows["share", "low", "high"].row(2) == ((truth["label"][:10] == "yes").mean(),) * 3
    assert len(shares.assumptions) == 2
    with pytest.raises(InputError, match=r"no column 'colour'.*topic"):
        result.estimate(by="colour")


def test_the_command_groups_statements_by_relation(tmp_path):
    votes = pl.DataFrame(
        {"subject": f"s{i}", "relation": r, "object": "o", "assessor": who, "label": r == "in"}
        for i in range(20)
        for r in ("in", "on\x1b")
        for who in "abc"
    )
    cobayes.fit(votes).save(tmp_path / "out")
    command = ["estimate", str(tmp_path / "out"), "--by", "relation"]
    printed = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    true = [row["share"] for row in printed["shares"] if row["label"]]
    assert true[0] > 0.8 and true[1] < 0.2 and printed["assumptions"]
    text = CliRunner().invoke(app, command).stdout
    assert text.split()[:3] == ["relation", "label", "share"] and "\x1b" not in text
