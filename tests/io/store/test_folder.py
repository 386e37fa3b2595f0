import errno
import itertools
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from cobayes import InputError
from cobayes.inputs import Inputs
from cobayes.io import store


def save(folder, number, views=("a.csv", "b.csv")):
    def write_views(path):
        for name in views:
            (path / name).write_text(str(number))

    inputs = Inputs(votes=pl.DataFrame({"n": [number]}))
    store.save(folder, store.SavedState(inputs, {"n": number}), write_views)


def views(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}


def whole_number(folder):
    """The number of the saved state, which all of its parts must agree on."""
    state = store.load(folder)
    number = state.options["n"]
    assert state.inputs.votes["n"].to_list() == [number]
    assert views(folder) == {"a.csv": str(number), "b.csv": str(number)}
    return number


def test_everything_comes_back(tmp_path):
    votes = pl.DataFrame({"item": [7], "assessor": ["=a"], "label": [True]})
    remarks = {"names": {"votes": "v.csv"}, "dropped": {"skipped": 2}, "notes": ("é",)}
    state = store.SavedState(
        Inputs(votes=votes, **remarks), {"true": None}, {"skill": np.eye(2)}, {"items": votes}
    )
    store.save(tmp_path / "new [1]" / "a=b", state, lambda path: None)
    loaded = store.load(tmp_path / "new [1]" / "a=b")
    assert loaded.inputs.votes.equals(votes) and loaded.tables["items"].equals(votes)
    assert vars(loaded.inputs) | {"votes": None} == vars(Inputs(**remarks))
    assert (loaded.options, loaded.arrays["skill"].tolist()) == ({"true": None}, [[1, 0], [0, 1]])


def test_foreign_folders_and_files_are_refused_untouched(tmp_path):
    (tmp_path / "a.csv").write_text("mine")
    for target in (tmp_path, tmp_path / "a.csv", tmp_path / "a.csv" / "out"):
        with pytest.raises(InputError, match="new or empty folder"):
            save(target, 1)
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]
    assert views(tmp_path) == {"a.csv": "mine"}


def test_the_users_files_and_edits_survive_and_stale_views_go(tmp_path):
    save(tmp_path, 1, ["a.csv", "stale.csv", "edited.csv", "kept.csv"])
    for name in ("notes.txt", "b.csv", "edited.csv", "kept.csv"):
        (tmp_path / name).write_text("mine")
    save(tmp_path, 2, ["a.csv", "b.csv", "edited.csv"])
    mine = dict.fromkeys(["notes.txt", "b.yours-1.csv", "edited.yours-1.csv", "kept.csv"], "mine")
    assert views(tmp_path) == mine | dict.fromkeys(["a.csv", "b.csv", "edited.csv"], "2")
    assert sorted(os.listdir(tmp_path / "cobayes-state")) == ["2", "lock", "manifest.json"]  # noqa: PTH208


def test_the_current_folder_and_links_work(tmp_path, monkeypatch):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    monkeypatch.chdir(tmp_path / "real")
    save(".", 1)
    save(tmp_path / "link", 2)
    assert whole_number(Path()) == 2
    assert (tmp_path / "link").is_symlink()


def test_a_failed_first_run_leaves_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError):
        store.save(tmp_path / "a" / "b", store.SavedState(Inputs()), lambda path: 1 / 0)
    with pytest.raises(InputError, match="no saved result"), store.locked(tmp_path / "c"):
        store.load(tmp_path / "c")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("manifest.json", json.dumps({"format": 99}), "newer cobayes"),
        ("manifest.json", "{", "damaged"),
        ("manifest.json", '{"format": 1, "generation": 1, "views": {"../x": 0}}', "damaged"),
        ("1/inputs/votes.parquet", "", "votes.parquet is missing or changed"),
    ],
)
def test_newer_and_damaged_folders_are_named(tmp_path, name, content, message):
    save(tmp_path, 1)
    (tmp_path / "cobayes-state" / name).write_text(content)
    with pytest.raises(InputError, match=message):
        store.load(tmp_path)


def sabotage(step, fail, patch=setattr):
    """Call `fail` in place of the disk operation with number `step`."""
    steps = itertools.count()
    for name in ("fsync", "mkdir", "replace", "unlink", "rmdir"):
        real = getattr(os, name)
        patch(
            os,
            name,
            lambda *a, real=real, **k: (fail() if next(steps) == step else 0) or real(*a, **k),
        )


def test_a_full_disk_at_any_step_leaves_the_old_state_or_the_new(tmp_path, monkeypatch):
    failures, outcomes = [], []

    def fail():
        failures.append(True)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    save(tmp_path / "old", 1)
    while len(failures) == len(outcomes):
        folder = shutil.copytree(tmp_path / "old", tmp_path / str(len(outcomes)))
        with monkeypatch.context() as patch:
            sabotage(len(outcomes), fail, patch.setattr)
            try:
                save(folder, 2)
            except InputError as error:
                assert "No space left" in str(error)
        outcomes.append(whole_number(folder))
        save(folder, 3)
        assert whole_number(folder) == 3
    assert set(outcomes) == {1, 2}


def start(script, *arguments):
    prelude = f"import runpy, sys; globals().update(runpy.run_path({__file__!r}))\n"
    return subprocess.Popen([sys.executable, "-c", prelude + script, *map(str, arguments)])


def test_a_kill_at_any_step_leaves_the_old_state_or_the_new(tmp_path):
    # Every save stops at another step, in a thread of its own; then one kill ends them all.
    script = """
import signal, threading
stopped = threading.Semaphore(0)
def stop():
    stopped.release()
    threading.Event().wait()
def run(step):
    save(f"{sys.argv[1]}/{step}", 2)
    os.kill(os.getpid(), signal.SIGKILL)
os.fsync = lambda descriptor: None
original = dict(vars(os))
for step in itertools.count():
    vars(os).update(original)
    shutil.copytree(f"{sys.argv[1]}/old", f"{sys.argv[1]}/{step}")
    sabotage(step, stop)
    threading.Thread(target=run, args=[step], daemon=True).start()
    assert stopped.acquire(timeout=60)
"""
    save(tmp_path / "old", 1)
    assert start(script, tmp_path).wait() == -9
    folders = sorted(tmp_path.glob("[0-9]*"), key=lambda path: int(path.name))
    outcomes = [whole_number(folder) for folder in folders]
    assert outcomes == sorted(outcomes) and outcomes.count(1) > 5 and outcomes.count(2) > 5
    for folder in folders:
        save(folder, 3)
        assert whole_number(folder) == 3


def count_up(folder):
    for _ in range(10):
        with store.locked(folder):
            save(folder, store.load(folder).options["n"] + 1)


def test_simultaneous_updates_lose_nothing_and_readers_see_whole_states(tmp_path):
    save(tmp_path, 0)
    processes = [start("count_up(sys.argv[1])", tmp_path) for _ in range(2)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(count_up, [tmp_path] * 2))
    while any(process.poll() is None for process in processes):
        state = store.load(tmp_path)
        assert state.inputs.votes["n"].item() == state.options["n"]
    assert whole_number(tmp_path) == 40
