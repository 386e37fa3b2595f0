import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

import cobayes
from cobayes.cli import app
from cobayes.result.panel.dropping import worth_table
from cobayes.result.panel.rejudging import Rejudging

START = np.datetime64("2024-01-01")
KNOW = {"ace": 0.9, "dear": 0.9, "fair": 0.7, "tired": 0.8, "idle": 0.0}


@pytest.fixture(scope="module")
def result():
    """`tired` guesses on the last quarter of the items, and `dear` costs twenty times the rest."""
    random, item = np.random.default_rng(0), np.arange(400)
    truth, parts = random.integers(0, 3, 400), []
    for name, know in KNOW.items():
        knows = random.random(400) < know * ((item < 300) | (name != "tired"))
        label = np.array(["a", "b", "c"])[np.where(knows, truth, random.integers(0, 3, 400))]
        parts.append(
            pl.DataFrame(
                {"item": item, "assessor": name, "label": label, "timestamp": START + item}
            )
        )
    costs = pl.DataFrame({"assessor": list(KNOW), "cost": [1, 20, 1, 1, 1]})
    return cobayes.fit(pl.concat(parts), assessors=costs)


def test_confusions_are_the_votes_weighed_by_the_truth(result):
    table = result.panel().confusions.filter(assessor="fair", truth="a", label="b")
    theirs = result.votes.filter(assessor="fair", label="b").join(result.items, on="item")
    assert table["votes"].item() == pytest.approx(theirs["p_a"].sum(), rel=1e-4)


def test_drift_names_who_changed_and_when(result):
    drifted = result.panel().drift.filter("drifted")
    assert set(drifted["assessor"]) == {"tired"} and 4 in drifted["period"]


def test_a_loss_is_what_applying_the_model_without_them_loses(result):
    votes = result.inputs.votes.drop("time")
    whole = result.model.apply(votes).select("p_a", "p_b", "p_c").to_numpy()
    part = result.model.apply(votes.filter(pl.col("assessor") != "ace"))
    chosen = part.select("p_a", "p_b", "p_c").to_numpy().argmax(axis=1)
    loss = result.panel().value.filter(assessor="ace")["loss"].item()
    assert loss == pytest.approx((whole.max(axis=1) - whole[np.arange(400), chosen]).mean())


def test_the_cheapest_panel_drops_the_idle_and_the_dear(result, tmp_path):
    result.save(tmp_path)
    ran = CliRunner().invoke(app, ["panel", str(tmp_path), "--tolerance", "0.04", "--json"])
    kept = {row["assessor"] for row in json.loads(ran.stdout)["value"] if row["keep"]}
    assert "ace" in kept and not kept & {"idle", "dear"}


def test_raters_of_numbers_are_reviewed_too():
    random, item = np.random.default_rng(0), np.repeat(np.arange(200), 4)
    noise = np.tile([0.3, 0.3, 0.3, 3.0], 200) * random.normal(size=800)
    label = random.normal(size=200)[item] + noise + (np.arange(800) % 4 == 1) * (item >= 150)
    votes = {
        "item": item,
        "assessor": np.tile(list("abcd"), 200),
        "label": label,
        "timestamp": START + item,
    }
    review = cobayes.fit(pl.DataFrame(votes)).panel()
    assert not review.value["keep"][3] and review.confusions.is_empty()
    assert review.drift.sort("surprise").row(-1, named=True)["assessor"] == "b"


def test_a_folder_has_the_panels_tables_and_its_report_shows_them(result, tmp_path):
    result.save(tmp_path)
    review, quick = result.panel(), pl.read_csv(tmp_path / "panel.csv")
    assert_frame_equal(quick, review.value)
    estimated = worth_table(result.analysis, result.model, 0.02, in_full=False)  # as for a crowd
    assert estimated["keep"].equals(result.panel(tolerance=0.02).value["keep"])
    assert estimated["loss"].rank().equals(quick["loss"].rank())
    assert estimated["loss"].to_numpy() == pytest.approx(quick["loss"].to_numpy(), abs=0.015)
    assert pl.read_csv(tmp_path / "confusions.csv")["votes"].sum() == pytest.approx(2000)
    assert pl.read_csv(tmp_path / "drift.csv")["drifted"].equals(review.drift["drifted"])
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "cheapest panel found" in page and "tired" in page[page.index("changed over time") :]


def test_the_cheapest_panel_loses_what_it_says(result):
    votes, kept = (
        result.inputs.votes.drop("time"),
        result.panel(tolerance=0.03).value.filter("keep"),
    )
    whole = result.model.apply(votes).select("^p_.*$").to_numpy()
    part = result.model.apply(votes.join(kept, on="assessor", how="semi")).sort("item")
    chosen = whole[np.arange(400), part.select("^p_.*$").to_numpy().argmax(axis=1)]
    assert len(kept) < 4 and (whole.max(axis=1) - chosen).mean() < 0.03


@pytest.mark.parametrize("name", ["CF", "rte"])
def test_the_written_panel_of_a_crowd_loses_no_more_than_it_says(shared, name):
    result = cobayes.fit(shared / "data" / "crowd" / name / "votes.csv")
    gone = (~result.table("panel")["keep"]).arg_true().to_list()
    again = Rejudging(result.analysis, result.model)
    assert len(gone) > 50 and again.without_all(gone) <= 0.01
    assert again.without_each(gone)[:5] == pytest.approx([again.without_all([m]) for m in gone[:5]])


def test_items_with_more_votes_than_are_judged_again_still_count(result, monkeypatch):
    monkeypatch.setattr("cobayes.result.panel.rejudging._VOTES", 3)
    assert result.panel().value["keep"].any()
