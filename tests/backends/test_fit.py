import os
import random
import signal
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cobayes
from cobayes.model import engine

connection = pytest.importorskip("cobayes.backends.dask.connection", exc_type=cobayes.InputError)
from cobayes.backends.dask import encoding, pieces, shards  # noqa: E402

SCHEMA = """
@prefix : <http://example.org/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
:partOf a owl:TransitiveProperty .
:bornIn a owl:FunctionalProperty .
"""


@pytest.fixture(autouse=True)
def few_shards(monkeypatch):
    monkeypatch.setattr(encoding, "_FEWEST_SHARDS", 3)


@pytest.fixture(scope="module")
def knowledge(spread, tmp_path_factory):
    """Statements with topics, known answers and rules; the votes spell terms in two ways."""
    crowd = cobayes.simulate(900, 24, 6, topics=3, topic_spread=2.5, copiers=0.15, seed=1)
    number = pl.row_index()
    group, place = number // 5, number % 5
    statements = crowd.items.with_columns(
        subject=pl.format("{}{}", pl.lit(pl.Series(list("abapp"))).gather(place), group),
        relation=pl.when(place < 3).then(pl.lit("partOf")).otherwise(pl.lit("bornIn")),
        object=pl.format("{}{}", pl.lit(pl.Series(list("bccab"))).gather(place), group),
    )
    truth = pl.col("label").replace_strict(crowd.truth["label"].unique().sort(), ["no", "yes"])

    def named(table):
        return table.join(statements, on="item", maintain_order="left").drop("item", "topic")

    schema = tmp_path_factory.mktemp("graph") / "schema.ttl"
    schema.write_text(SCHEMA)
    votes = named(crowd.votes.with_columns(truth)).with_columns(
        subject=pl.when(number % 7 == 0).then(":" + pl.col("subject")).otherwise("subject")
    )
    given = {
        "items": statements.drop("item"),
        "assessors": crowd.assessors.select("assessor", "kind"),
        "known": named(crowd.truth.select("item", truth).gather_every(12)),
        "graph": schema,
        "derive": True,
    }
    folder = spread(votes)
    expected = cobayes.fit(folder, **given)
    summary = expected.summary
    assert summary["rules"] and summary["known"] == 75 and "topic" in summary["item_columns"]
    assert len(expected.analysis.dataset.items) == 900
    return folder, given, expected


def kill_a_worker(client):
    """Kill the worker that holds the most, and return its address."""
    held = client.has_what()
    victim = max(held, key=lambda worker: len(held[worker]))
    assert held[victim]
    os.kill(client.run(os.getpid, workers=[victim])[victim], signal.SIGKILL)
    return victim


def test_features_known_answers_and_rules(client, knowledge, assert_same, tmp_path):
    folder, given, expected = knowledge
    result = cobayes.fit(folder, cluster=client, **given)
    assert_same(result, expected)
    assert_frame_equal(result.next(5), expected.next(5), rel_tol=0, abs_tol=1e-6)

    result.save(tmp_path)
    vote = {"subject": "http://example.org/a1", "relation": "partOf", "object": "b1"}
    vote = pl.DataFrame(vote | {"assessor": "new", "label": "yes"})
    assert_same(cobayes.update(tmp_path, vote), expected.update(vote))


def test_corrections_teach_no_worker(client, assert_same):
    crowd = cobayes.simulate(300, 6, 3)
    known = crowd.truth.select("item", "label").filter(
        crowd.truth["label"] != cobayes.fit(crowd.votes).items["label"]
    )
    expected = cobayes.fit(crowd.votes, known=known)
    assert "corrections" in expected.summary["notes"][0]
    assert_same(cobayes.fit(crowd.votes, known=known, cluster=client), expected)


def test_a_real_crowd(client, shared):
    data = shared / "data" / "crowd" / "dbpedia_crowd"
    given = {name: data / f"{name}.csv" for name in ("votes", "items", "known")}
    ours, theirs = cobayes.fit(cluster=client, **given), cobayes.fit(**given)
    assert_frame_equal(ours.items, theirs.items, rel_tol=0, abs_tol=1e-6)


def test_killed_workers_change_nothing(client, knowledge, assert_same, monkeypatch):
    folder, given, expected = knowledge
    killed, encode = [], encoding.encode

    def between_the_shuffles(*arguments, **options):
        killed.append(kill_a_worker(client))
        return encode(*arguments, **options)

    def between_checkpoints(stage, done, total):
        if (stage, done, len(killed)) == ("Weighing votes", 5, 1):
            killed.append(kill_a_worker(client))

    monkeypatch.setattr(encoding, "encode", between_the_shuffles)
    monkeypatch.setattr(shards, "SWEEPS_TO_CHECKPOINT", 3)
    result = cobayes.fit(folder, cluster=client, progress=between_checkpoints, **given)
    assert len(killed) == 2 and not set(killed) & set(client.nthreads())
    assert_same(result, expected)
    client.wait_for_workers(2)


def test_untidy_votes_are_counted_as_on_one_machine(client, spread, assert_same, monkeypatch):
    """Two-way shuffles in several rounds, and files that are cut into pieces."""
    draw, start = random.Random(0), datetime(2026, 1, 1)
    labels = ["cat", "Cat", "Cat", " CAT ", "dog", "dog", "Dog", "eel", "pass", "", None]
    rows = [
        (
            draw.choice([None, " 7", "x", *map(str, range(60))]),
            draw.choice([None, *range(12)]),
            draw.choice(labels),
            draw.choice([None, start, start + timedelta(1)]),
        )
        for _ in range(1500)
    ]
    folder = spread(pl.DataFrame(rows, ["item", "assessor", "label", "time"], orient="row"), 2)
    given = {
        "abstain": ["pass"],
        "items": pl.DataFrame({"item": ["unvoted"]}),
        "known": pl.DataFrame({"item": ["1", "2", "3"], "label": ["dog", "fox", None]}),
        "sweeps": 1,
    }
    expected = cobayes.fit(folder, **given)
    assert len(expected.summary["dropped"]) == 6 and expected.summary["notes"]

    monkeypatch.setattr(pieces, "PIECE_ROWS", 400)
    monkeypatch.setattr(connection, "FAN", 2)
    monkeypatch.setattr("cobayes.backends.dask.shuffle.FAN", 2)
    result = cobayes.fit(folder, cluster=client, **given)
    assert len(result.inputs.parts) == 4
    assert_same(result, expected)

    order = np.random.default_rng(0).permutation(len(expected.items))
    ours, theirs = (r.analysis.shards.take(order) for r in (result, expected))
    for name in ("starts", "assessor", "label"):
        assert np.array_equal(getattr(ours.votes, name), getattr(theirs.votes, name))


def test_a_tie_in_fewer_items_than_shards(client, spread, assert_same):
    votes = pl.DataFrame({"item": [1, 1], "assessor": ["ann", "bob"], "label": [True, False]})
    result = cobayes.fit(spread(votes, 2), cluster=client)
    assert result.items["tie"].all()
    assert_same(result, cobayes.fit(votes))


def test_multi_select_and_an_option_that_comes_later(client, spread, assert_same):
    random = np.random.default_rng(0)
    ticks = random.random((40, 1, 3)) + 0.5 * random.random((40, 3, 3)) > 0.8
    votes = pl.DataFrame(
        [
            (j, f"a{m}", np.array(["x", "y", "z"])[ticks[j, m]].tolist())
            for j, m in np.ndindex(40, 3)
        ],
        {"item": pl.Int64, "assessor": pl.String, "label": pl.List(pl.String)},
        orient="row",
    )
    given = {"known": pl.DataFrame({"item": [0], "label": [["x", "z"]]}), "sweeps": 2}
    folder, later = (
        spread(votes),
        spread(votes[:2].with_columns(assessor=pl.lit("b"), label=["w"])[:1], 1),
    )
    result, expected = (cobayes.fit(folder, cluster=where, **given) for where in (client, None))
    assert len(result.items) == 3 * 40
    assert_same(result, expected)
    assert_same(result.update(later), expected.update(later))


def test_echoes_among_items_with_one_vote(client, spread, assert_same):
    votes = cobayes.simulate(800, 8, 6, skill=-0.5, spammers=0).votes
    original = votes.filter(assessor=votes["assessor"].min())
    copy = original.with_columns(assessor=pl.lit("copy"))
    lone = copy.with_columns(item="lone " + pl.col("item"))
    folder = spread(pl.concat([votes, copy, lone]))
    expected = cobayes.fit(folder, sweeps=2)
    assert expected.summary["echo_groups"]
    assert_same(cobayes.fit(folder, cluster=client, sweeps=2), expected)


def test_no_process_holds_all_votes_and_lineage_is_bounded(client, spread, monkeypatch):
    votes = cobayes.simulate(4000, 30, 5).votes
    for bound in ("_DEPENDENCE_VOTES", "_MEETING_VOTES"):
        monkeypatch.setattr(f"cobayes.model.observe.classes.observation.{bound}", 1000)
    monkeypatch.setattr(engine.classes, "_COLUMN_VOTES", 1000)
    monkeypatch.setattr("cobayes.result.explanation.grounds.FEW_VOTES", 1000)
    monkeypatch.setattr("cobayes.backends.dask.backend._MOST_FETCHED", 1000)
    monkeypatch.setattr("cobayes.result.interrater.summary._MOST_VOTES", 1000)
    monkeypatch.setattr("cobayes.result.panel.dropping._CELLS", 2000)
    monkeypatch.setattr("cobayes.result.panel.rejudging._VOTES", 1000)
    monkeypatch.setattr(encoding, "_FEWEST_SHARDS", 8)
    monkeypatch.setattr(shards, "SWEEPS_TO_CHECKPOINT", 2)
    taken, take, tasks, most_held = [], shards.RemoteShards.take, [], []

    def counting(self, items):
        taken.append(take(self, items))
        return taken[-1]

    def votes_held(dask_worker):
        held = [value for value in dask_worker.data.values() if isinstance(value, tuple)]
        mine = [value[0].votes.label for value in held if hasattr(value[0], "votes")]
        return sum(len(labels) for labels in {id(labels): labels for labels in mine}.values())

    def watch(stage, done, total):
        if stage == "Weighing votes" and done % 2:
            tasks.append(sum(key.startswith("sweep") for key in client.cluster.scheduler.tasks))
            most_held.append(max(client.run(votes_held).values()))

    monkeypatch.setattr(shards.RemoteShards, "take", counting)
    result = cobayes.fit(spread(votes), cluster=client, sweeps=10, progress=watch)
    assert result.inputs.votes is None and not len(result.analysis.dataset.votes.label)
    assert 0 < max(len(shard.votes.label) for shard in taken) <= 1100
    assert 0 < min(most_held) < len(votes)  # Dask may move shards this small about freely
    assert 0 < tasks[-1] <= tasks[0] + 16  # without checkpoints, 64 more
    assert len(list(result.analysis.backend.cluster.scratch.glob("*.shard"))) == 8


def test_dask_frames_and_folders_named_by_key(client, tmp_path, assert_same):
    frames = pytest.importorskip("dask.dataframe")
    votes = cobayes.simulate(200, 5, 3).votes
    votes.write_parquet(tmp_path / "keyed", partition_by="assessor")
    for file in (tmp_path / "keyed").rglob("*.parquet"):
        pl.read_parquet(file).drop("assessor").write_parquet(file)
    expected = cobayes.fit(votes, sweeps=1)
    assert_same(cobayes.fit(tmp_path / "keyed", sweeps=1), expected)
    assert_same(cobayes.fit(tmp_path / "keyed", cluster=client, sweeps=1), expected)
    frame = frames.from_pandas(votes.to_pandas(), npartitions=2)
    with client.as_current():
        result = cobayes.fit(frames.concat([frame, frame[frame["item"] == ""]]), sweeps=1)
    assert result.analysis.backend.cluster.client is client and len(result.inputs.parts) == 2
    assert_same(result, expected)


@pytest.mark.parametrize("scale", ["ordinal", "numeric"])
def test_ratings_get_the_same_values(client, scale):
    random, item = np.random.default_rng(0), np.repeat(np.arange(150), 4)
    label = np.rint(random.normal(3, 1, 150)[item] + 0.6 * random.normal(size=600)).clip(1, 5)
    votes = pl.DataFrame({"item": item, "assessor": np.tile(list("abcd"), 150), "label": label})
    here, there = (cobayes.fit(votes, scale=scale, cluster=where) for where in (None, client))
    assert there.items["value"].to_numpy() == pytest.approx(here.items["value"].to_numpy(), 1e-4)
