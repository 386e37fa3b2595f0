"""The fitted model as a value: saved, loaded and applied, with nothing fitted again."""

import json
import pickle

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cobayes

pytestmark = pytest.mark.filterwarnings("error::cobayes.DriftWarning")

CROWD = cobayes.simulate(4000, 30, 6, classes=3, topics=3, copiers=0.1, spammers=0.3)
OLD = pl.col("item") <= "item3000"
NEW, TEAMS = CROWD.votes.filter(~OLD), CROWD.assessors.select("assessor", team="kind")
TRUSTED = CROWD.assessors.top_k(1, by="accuracy")["assessor"].item()


@pytest.fixture(scope="module")
def result():
    staff = TEAMS.with_columns(trusted=pl.col("assessor") == TRUSTED)
    given = {"items": CROWD.items.filter(OLD), "assessors": staff, "sample": CROWD.truth[:100]}
    return cobayes.fit(CROWD.votes.filter(OLD), **given)


def test_new_items_are_judged_as_well_as_by_a_fit(result):
    applied = result.model.apply(NEW, items=CROWD.items)
    assert applied.columns == result.items.columns and applied.drift == ()
    refitted = result.update(NEW, items=CROWD.items)
    ours, theirs = (cobayes.evaluate(r, CROWD.truth[3000:]) for r in (applied, refitted))
    assert ours["log_loss"] < 1.05 * theirs["log_loss"]


def test_an_item_does_not_depend_on_its_batch(result):
    whole = result.model.apply(NEW, items=CROWD.items)
    for item in whole["item"][:25]:
        alone = result.model.apply(NEW.filter(item=item), items=CROWD.items.filter(item=item))
        assert_frame_equal(pl.DataFrame(alone), pl.DataFrame(whole.filter(item=item)), abs_tol=1e-6)


def test_new_assessors_start_from_their_features(result):
    votes = pl.DataFrame({"item": "x", "assessor": ["n1", "n2"], "label": ["class1", "class2"]})
    topic = pl.DataFrame({"item": ["x"], "topic": ["never seen"]})
    for teams, label in (["honest", "spammer"], "class1"), (["spammer", "honest"], "class2"):
        staff = pl.DataFrame({"assessor": ["n1", "n2"], "team": teams})
        assert result.model.apply(votes, items=topic, assessors=staff)["label"].item() == label


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (
            lambda v: v.join(CROWD.truth.filter(label="class1"), on="item", how="semi"),
            "of the items are 'class1'",
        ),
        (lambda v: v.with_columns(pl.col("label").shuffle(0)), "Two votes agree"),
        (lambda v: v.with_columns(assessor=pl.col("assessor") + "x"), "has not met"),
        (
            lambda v: v.with_columns(
                label=pl.when(assessor=TRUSTED).then(pl.lit("class2")).otherwise("label")
            ),
            f"{TRUSTED} says 'class2' in 100%",
        ),
    ],
)
def test_drift_is_reported(result, change, said):
    with pytest.warns(cobayes.DriftWarning, match=said):
        result.model.apply(change(NEW), items=CROWD.items)


def test_what_the_batch_lacks_is_said(result):
    with pytest.warns(cobayes.DriftWarning, match="lack the column topic"):
        result.model.apply(NEW)
    with pytest.raises(cobayes.InputError, match="no class 'maybe'"):
        result.model.apply(NEW.with_columns(label=pl.lit("maybe")))


def test_a_loaded_result_answers_alike_and_fits_nothing(result, tmp_path, monkeypatch):
    result.save(tmp_path / "out")
    result.model.save(tmp_path / "model")
    monkeypatch.setattr("cobayes.pipeline.fitting.infer", None)
    pairs = result.next(20).select("item", "assessor")
    for other in (cobayes.load(tmp_path / "out"), pickle.loads(pickle.dumps(result))):
        assert other.next(20).equals(result.next(20))
        assert other.estimate(by="topic").equals(result.estimate(by="topic"))
        assert other.predict(pairs).equals(result.predict(pairs))
    expected = result.model.apply(NEW, items=CROWD.items)
    for folder in ("out", "model"):
        assert cobayes.apply(tmp_path / folder, NEW, items=CROWD.items).equals(expected)


def test_the_command_reads_any_layout(result, cli, tmp_path):
    result.save(tmp_path / "out")
    NEW.pivot("assessor", index="item").write_csv(tmp_path / "wide.csv")
    CROWD.items.write_csv(tmp_path / "items.csv")
    run = cli(
        "apply", "out", "wide.csv", "--items", "items.csv", "-o", "new.csv", "--json", cwd=tmp_path
    )
    assert json.loads(run.stdout)["drift"] == []
    expected = pl.DataFrame(result.model.apply(NEW, items=CROWD.items))
    assert_frame_equal(pl.read_csv(tmp_path / "new.csv"), expected, check_row_order=False)


def test_frames_keep_what_they_carry(result, tmp_path):
    questions = pickle.loads(pickle.dumps(result.next(5))).head(2)
    questions.save(tmp_path / "tasks.json", tool="label-studio")
    assert (
        len(json.loads((tmp_path / "tasks.json").read_text())) == 2
        and questions.advice.questions == 5
    )
    assert type(questions.select("item")) is pl.DataFrame
    assert result.estimate().filter(label="class1").assumptions
    assert "shape" in str(result.explain("item0200").head(2))
    assert "Settled" in result._repr_html_() and {"fit", "apply", "__version__"} <= set(
        dir(cobayes)
    )


@pytest.mark.parametrize("scale", ["classes", "numeric"])
def test_of_a_large_crowd_only_the_one_who_changed_is_named(scale):
    random, item = np.random.default_rng(0), np.repeat(np.arange(12_000), 5)
    who = (random.integers(1, 700, 12_000)[item] + np.arange(len(item)) % 5 * 140) % 700 + 1
    who[::100] = 0
    said = random.normal(size=12_000)[item] + random.normal(0, 0.5, 701)[who]
    said += random.lognormal(-0.5, 0.4, 701)[who] * random.normal(size=len(item))
    said += 1.5 * ((who == 0) & (item >= 2000))
    label = said.round(2) if scale == "numeric" else np.digitize(said, [-1, -0.3, 0.3, 1])
    votes = pl.DataFrame(
        {"item": item, "assessor": np.char.add("a", who.astype(str)), "label": label}
    )
    model = cobayes.fit(votes[:10_000], scale=scale).model
    with pytest.warns(cobayes.DriftWarning):
        remarks = model.apply(votes[10_000:]).drift
    assert [remark.split()[0] for remark in remarks] == ["a0"]

    timed = votes.with_columns(timestamp=np.datetime64("2024-01-01") + item)
    drifted = cobayes.fit(timed[:40_000], scale=scale).panel().drift.filter("drifted")
    assert set(drifted["assessor"]) <= {"a0"}
