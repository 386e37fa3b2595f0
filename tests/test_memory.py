import subprocess
import sys
import threading
from unittest.mock import Mock

import polars as pl
import pytest

import cobayes
from cobayes import InputError, cli, memory
from cobayes.backends import room
from cobayes.inputs import Inputs


@pytest.fixture
def cap(monkeypatch):
    """Give the process this many bytes, of which it holds none unless told."""

    def give(size, held=0):
        monkeypatch.setattr(memory, "_SMALL", 0)
        monkeypatch.setattr(memory, "memory_limit", lambda: size)
        monkeypatch.setattr(memory, "memory_held", lambda: held)
        monkeypatch.setattr(memory, "_DECAY", 0)
        monkeypatch.setattr(room, "_START", 0)

    return give


@pytest.mark.parametrize(
    ("membership", "caps"),
    [
        ("0::/", {"memory.max": 5000}),
        ("0::/jobs/7", {"jobs/memory.max": 5000, "jobs/7/memory.max": "max"}),
        ("5:cpu:/a\n4:memory:/docker/7\n0::/", {"memory/memory.limit_in_bytes": 5000}),
    ],
)
def test_a_container_caps_the_memory(tmp_path, monkeypatch, membership, caps):
    for name, text in {"membership": membership, **caps}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "membership")
    assert memory.memory_limit() == 5000


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces it")
@pytest.mark.parametrize("kind", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_a_ulimit_caps_the_memory(kind):
    code = f"import resource as r, cobayes.memory as m; r.setrlimit(r.{kind}, (10**9, 10**9))"
    printed = subprocess.check_output([sys.executable, "-c", code + "; print(m.memory_limit())"])
    assert 0.8e9 < int(printed) < 1.1e9


def test_a_fit_is_refused_only_if_its_classes_do_not_fit(cap):
    votes = cobayes.simulate(200, 10, classes=50).votes
    cap(100_000)
    with pytest.raises(InputError, match=r"200 items .* classes needs about .*`cobayes apply`"):
        cobayes.fit(votes)
    cap(10_000_000)
    assert len(cobayes.fit(votes).items) == 200


@pytest.mark.parametrize(("name", "work"), [("v.csv", "reading it"), ("v.parquet", "1,000 votes")])
def test_a_file_that_cannot_fit_is_not_read(tmp_path, cap, name, work):
    votes = cobayes.simulate(200, 10, votes_per_item=5).votes
    (votes.write_csv if name == "v.csv" else votes.write_parquet)(tmp_path / name)
    cap(10_000)
    with pytest.raises(InputError, match=f"{name}.*{work} needs about .*more memory"):
        cobayes.fit(tmp_path / name)


def test_a_closure_that_cannot_fit_names_its_rule(cap):
    chain = pl.DataFrame({"subject": range(300), "relation": "subClassOf", "object": range(1, 301)})
    cap(1_000_000)
    with pytest.raises(InputError, match=r"'transitivity' .* needs about .*split the graph"):
        cobayes.closure(chain)


def test_many_classes_are_charged_for_their_shortlists(cap):
    votes = cobayes.simulate(1000, 10, classes=200, skill=3).votes
    cap(1000 * 200 * 20)
    assert len(cobayes.fit(votes).items) == 1000
    with pytest.raises(InputError, match="needs about"):
        cobayes.fit(votes, assessors=votes[:1].select("assessor", trusted=True))


def test_a_small_table_that_stands_for_many_votes_is_refused(cap):
    cap(100_000)
    answers = [(i, who, f"o{i};o{i + 1}") for i in range(50) for who in "ab"]
    answers = pl.DataFrame(answers, ["item", "assessor", "label"], orient="row")
    with pytest.raises(InputError, match="each of 51 options: a fit of 5,100 votes needs"):
        cobayes.fit(answers, split=";")
    counts = pl.DataFrame({"item": ["a", "b"], "cat": [5000, 20], "dog": [10, 4000]})
    with pytest.raises(InputError, match=r"counts: a fit of .* votes needs"):
        cobayes.fit(counts, layout="counts")


def test_what_the_process_holds_counts(cap):
    votes = cobayes.simulate(200, 10).votes
    cap(10**9, held=10**9 - 1000)
    with pytest.raises(InputError, match=r"needs about 1.00 GB"):
        cobayes.fit(votes)


def test_the_table_of_votes_gives_way_before_a_fit_is_refused(cap, tmp_path):
    votes = cobayes.simulate(200, 10, votes_per_item=10).votes
    whole = cobayes.fit(votes)
    cap(150_000)
    lean = cobayes.fit(votes)
    lean.save(tmp_path / "out")
    assert lean.items.equals(whole.items) and lean.votes.is_empty() and len(whole.votes) == 2000
    assert "no table of votes" in lean.summary["notes"][-1]


@pytest.mark.parametrize(
    ("role", "row", "way_out"),
    [
        ("votes", {"left": "a", "right": "b", "winner": "left"}, "share of the comparisons"),
        ("claims", {"source": "a", "subject": "x", "relation": "p", "object": "y"}, "by subject"),
    ],
)
def test_each_kind_of_work_has_a_way_out_of_its_own(cap, role, row, way_out):
    cap(50)
    with pytest.raises(InputError, match=way_out):
        cobayes.fit(**{role: pl.DataFrame([row])})


def test_memory_that_runs_out_all_the_same_is_noticed(cap, monkeypatch):
    monkeypatch.setattr(memory, "_FIRST_LOOK", 0)
    cap(1000, held=900)
    with memory.watching((stopped := threading.Event()).set):
        assert not stopped.wait(0.05)
        cap(1000, held=990)
        assert stopped.wait(30)


def test_running_out_while_saving_leaves_the_earlier_result(tmp_path, monkeypatch, capsys):
    def fail(*_):
        raise MemoryError

    votes = cobayes.simulate(20, 5).votes
    cobayes.fit(votes[1:]).save(out := tmp_path / "out")
    votes[:1].write_csv(tmp_path / "more.csv")
    monkeypatch.setattr("cobayes.result.result.write_views", fail)
    monkeypatch.setattr(sys, "argv", ["cobayes", "update", str(out), str(tmp_path / "more.csv")])
    monkeypatch.setattr(InputError, "names_flags", False)
    monkeypatch.setattr(cli, "gc", Mock())
    with pytest.raises(SystemExit, match="2"):
        cli.main()
    assert "error: out of memory" in capsys.readouterr().err
    assert cobayes.load(out).summary["votes"] == len(votes) - 1


def test_a_hundred_million_plain_votes_have_room_in_8_gb(cap):
    cap(8 * 10**9, held=2 * 10**9)  # twice what 52 million hold once they are encoded, or so
    memory.require_room_for_votes(10**8, "votes")
    items, assessors = (pl.select(id=pl.repeat(0, n, dtype=pl.UInt8)) for n in (2 * 10**7, 2000))
    dataset = Mock(items=items, assessors=assessors, labels="ab", votes=Mock(label=range(10**8)))
    assert room.with_room(Inputs(), dataset, False, "classes") == (dataset, False)
    cap(6 * 10**9, held=2 * 10**9)
    with pytest.raises(InputError, match="20,000,000 items"):
        room.with_room(Inputs(), dataset, False, "classes")
