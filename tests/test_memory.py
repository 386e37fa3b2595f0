import subprocess
import sys

import polars as pl
import pytest

import cobayes
from cobayes import InputError, memory


@pytest.fixture
def cap(monkeypatch):
    """Give the process this many bytes."""

    def give(size):
        monkeypatch.setattr(memory, "_SMALL", 0)
        monkeypatch.setattr(memory, "memory_limit", lambda: size)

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
