"""The commands beside a server, and after a crash."""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import httpx
import polars as pl
import pytest

import cobayes
from cobayes.io import journal

MORE = pl.DataFrame({"item": ["i1"], "assessor": ["file"], "label": ["dog"]})


def by(folder, *names):
    """Their rows of votes, repeats included."""
    votes = cobayes.load(folder).inputs.votes.filter(pl.col("assessor").is_in(names))
    return sorted(votes.select("item", "assessor").rows())


@pytest.mark.parametrize("is_fitted", [False, True])
def test_no_command_loses_or_doubles_a_vote(served, saved, pets, is_fitted):
    owner, expected = served(saved), []
    stale = cobayes.load(saved)
    for step, command in enumerate(
        [
            lambda: stale.save(saved),
            lambda: cobayes.update(saved, MORE),
            lambda: cobayes.undo(saved),
            lambda: cobayes.audit(saved, 3),
            lambda: cobayes.fit(pets.inputs.votes).save(saved, replace=True),
            lambda: cobayes.undo(saved),
        ]
    ):
        owner.vote(f"i{step}", "gpt", "cat")
        expected.append((f"i{step}", "gpt"))
        if is_fitted:
            owner.server.settle()
        command()
        assert by(saved, "gpt") == expected
        assert len(by(saved, "file")) == (step == 1)
    owner.server.settle()
    assert owner.ok("GET", "progress")["votes"] == 96


def test_commands_and_the_server_see_each_other(served, saved):
    owner = served(saved)
    owner.vote("new", "gpt", "cat")
    assert cobayes.evaluate(saved, pl.DataFrame({"item": ["new"], "label": ["cat"]}))["items"] == 1
    assert cobayes.apply(saved, MORE).equals(cobayes.load(saved).model.apply(MORE))
    cobayes.update(saved, MORE)
    owner.server.settle()
    assert owner.ok("GET", "items/i1")["votes"] == 4


def test_a_fit_about_something_else_cannot_take_the_folder(served, saved):
    served(saved).vote("i0", "gpt", "cat")
    other = pl.DataFrame({"item": [1, 1], "assessor": ["a", "b"], "label": ["up", "down"]})
    with pytest.raises(cobayes.InputError, match="do not suit this fit"):
        cobayes.fit(other).save(saved, replace=True)


def test_an_arrival_that_no_longer_fits_waits_and_holds_up_no_other(served, saved):
    owner = served(saved)
    owner.vote("i0", "gpt", "cat")
    with closing(journal.connect(saved, "rw")) as db:  # as if the result had changed since
        db.execute(
            """INSERT INTO arrivals VALUES (NULL,1,'items','','',NULL,NULL,'[{"prior":"9"}]',0)"""
        )
    for n in (1, 2):
        owner.vote(f"i{n}", "gpt", "cat")
        owner.server.settle()
        summary = cobayes.load(saved).summary
        assert (summary["votes"], summary["dropped"]) == (91 + n, {"served but unusable": 1})


def test_a_full_disk_is_an_error(served, saved):
    owner = served(saved)
    writer = owner.server.campaign.database._writer
    writer.execute("PRAGMA max_page_count = 1")  # which means: no more than now
    votes = [{"item": f"n{n}", "assessor": "gpt", "label": "cat"} for n in range(600)]
    assert owner.status("POST", "votes", votes) == 507
    assert by(saved, "gpt") == []
    writer.execute("PRAGMA max_page_count = 100000")
    assert owner.ok("POST", "votes", votes)["accepted"] == 600


def test_a_deleted_folder_is_an_error(served, saved):
    owner = served(saved)
    shutil.rmtree(saved)
    assert owner.status("POST", "votes", MORE.to_dicts()) == 507


def test_the_command_keeps_a_vote_through_a_kill(saved, served):
    command = [sys.executable, "-m", "cobayes", "serve", str(saved), "--port", "0"]
    environment = os.environ | {"COBAYES_TOKEN": "a secret of some length"}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        try:
            printed = server.stdout.readline() + server.stdout.readline()
            url = re.search(r"http://127\.0\.0\.1:\d+/", printed)[0]
            with pytest.raises(cobayes.InputError, match="being served already"):
                served(saved)
            headers = {"Authorization": "Bearer a secret of some length"}
            with httpx.Client(headers=headers, trust_env=False) as client:
                client.post(f"{url}api/votes", json=MORE.to_dicts()).raise_for_status()
        finally:
            server.kill()
        assert "secret" not in printed + server.stdout.read()
    assert by(saved, "file") == [("i1", "file")]
    assert served(saved).ok("GET", "items/i1")["votes"] == 4


def test_a_journal_in_version_1_opens(served, saved):
    with closing(sqlite3.connect(journal.path_of(saved))) as db:
        db.executescript(Path(__file__).with_name("journal-1.sql").read_text("utf-8"))
    assert by(saved, "dee") == [("i0", "dee")]
    owner = served(saved)
    assert owner.using("dees-token").ok("GET", "me")["instructions"] == "Name the pet."
    assert owner.ok("GET", "review?show=decided")["items"][0]["label"] == "emu"


def test_a_newer_journal_is_refused(served, saved):
    served(saved).server.stop()
    with closing(sqlite3.connect(journal.path_of(saved))) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(cobayes.InputError, match="newer cobayes"):
        cobayes.load(saved)


def test_mistakes_at_the_start(served, saved, tmp_path):
    items, new = pl.DataFrame({"item": ["a"]}), tmp_path / "new"
    for folder, options, message in [
        (new, {}, "start a campaign there"),
        (new, {"items": items}, "two or more"),
        (new, {"items": items, "labels": "a,A"}, "two or more"),
        (new, {"items": items, "labels": "1,2,3", "scale": "numeric"}, "two ends"),
        (new, {"items": items, "labels": "a,b", "images": new}, "no such folder"),
        (saved, {"labels": "up,down"}, "already holds a campaign"),
    ]:
        with pytest.raises(cobayes.InputError, match=message):
            served(folder, **options)
    assert not new.exists()
    assert served(saved, items=items, labels="emu,cat,dog").ok("GET", "progress")["items"] == 31


def test_a_model_and_a_scorer_learn_from_votes_that_arrived_after_the_save(served, tmp_path):
    from cobayes.relevance.tables import read_training

    votes = pl.DataFrame({"subject": ["a", "b"], "relation": "job", "object": "poet"})
    cobayes.fit(votes.with_columns(assessor=pl.lit("ann"), label=pl.Series(["yes", "no"]))).save(
        folder := tmp_path / "jobs"
    )
    before = read_training(folder, None)
    served(folder).vote("b job poet", "bo", "yes")
    assert cobayes.Model.load(folder).schema.assessors == ("ann", "bo")
    after = read_training(folder, None)
    assert after.equals(read_training(cobayes.load(folder), None)) and not after.equals(before)
