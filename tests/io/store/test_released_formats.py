"""Folders written by released versions must open, whole, in every later one. Never remake them."""

import math
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cobayes

HERE = Path(__file__).parent


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(HERE / "saved-1", tmp_path / "out")


def test_a_result_opens_with_its_tables_inputs_and_options(folder):
    result, shown = cobayes.load(folder), pl.read_csv(folder / "items.csv")
    assert result.items["p_yes"].to_list() == shown["p_yes"].to_list()
    assert [len(table) for table in (result.votes, result.assessors, result.sources)] == [
        150,
        30,
        2,
    ]
    given = result.inputs
    tables = given.votes, given.items, given.known, given.claims, given.graph
    assert [len(table) for table in tables] == [150, 30, 4, 13, 1]
    assert result.options.abstain == ("unsure",)


def test_a_result_is_explained_and_reported(folder, tmp_path):
    result = cobayes.load(folder)
    for item, confidence in result.items.filter(known=False).select("item", "confidence").rows():
        total = result.explain(item)["log_odds"].sum()
        assert 1 / (1 + math.exp(-total)) == pytest.approx(confidence, abs=1e-6)
    result.report(tmp_path / "report.html")
    assert "north_" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_result_is_updated(folder):
    votes = pl.DataFrame({"item": "new", "assessor": ["a", "b"], "label": ["yes", "unsure"]})
    cobayes.update(folder, votes)
    summary = cobayes.load(folder).summary
    assert (summary["votes"], summary["items"], summary["claims"]) == (151, 31, 13)
    assert summary["rules"]


def test_a_scorer_scores():
    pairs = pl.DataFrame({"subject": "a", "object": ["Poet", "Clerk"]})
    assert cobayes.score(pairs, load=HERE / "scorer-1").table["score"].to_list() == [6, 1]


def test_a_result_without_a_model_is_asked_audited_and_given_one(folder):
    before = cobayes.load(folder).items
    assert len(cobayes.load(folder).next(3)) == len(cobayes.audit(folder, 3)) == 3
    assert cobayes.load(folder).items.equals(before)
    with pytest.raises(cobayes.InputError, match="holds no model"):
        cobayes.Model.load(folder)
    assert cobayes.update(folder).summary["error_rate_high"] > 0
    assert cobayes.Model.load(folder).schema.classes == ("no", "yes")
    assert cobayes.undo(folder).items.equals(before)


@pytest.mark.parametrize("name", ["saved-2", "ratings-2"])
def test_a_saved_model_opens_and_judges_as_it_did(name, tmp_path, monkeypatch):
    folder = shutil.copytree(HERE / name, tmp_path / "out")
    result = cobayes.load(folder)
    votes = result.votes.select("item", "assessor", "label")[:15]
    with monkeypatch.context() as patched:
        patched.setattr("cobayes.pipeline.fitting.infer", None)
        applied = cobayes.apply(folder, votes, items=result.inputs.items)
        assert len(result.next(3, expert=True)) == 3 and "sample" in result.estimate()["basis"]
    for table, file in ((result.items, "items.csv"), (applied, "applied.csv")):
        assert_frame_equal(pl.DataFrame(table), pl.read_csv(folder / file), check_dtypes=False)
    updated = cobayes.update(folder, votes.with_columns(assessor=pl.lit("new")).unique("item"))
    assert updated.summary["sample"] == result.summary["sample"] >= 15
    assert cobayes.undo(folder).items.equals(result.items)


@pytest.mark.filterwarnings("ignore::cobayes.DriftWarning")
@pytest.mark.parametrize(
    "name", ["content-3", "ranking-3", "criteria-3", "ranking-4", "confidences-4", "confidences-5"]
)
def test_each_kind_of_result_opens_and_judges_as_it_did(name, tmp_path):
    folder = shutil.copytree(HERE / name, tmp_path / "out")
    result, applied = cobayes.load(folder), cobayes.apply(folder, folder / "new.csv")
    for table, file in ((result.items, "items.csv"), (applied, "applied.csv")):
        assert_frame_equal(pl.DataFrame(table), pl.read_csv(folder / file), check_dtypes=False)
    assert len(result.next(2, expert=True)) == 2
    more = pl.read_csv(folder / "new.csv")[:1].with_columns(assessor=pl.lit("new"))
    assert cobayes.update(folder, more).summary["votes"] > result.summary["votes"]
