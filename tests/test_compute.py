import os

import numpy as np
import polars as pl
import pytest

import cobayes
from cobayes.compute import caches, kernels, thread_count
from cobayes.compute.interpreted import UNDONE, interpret
from cobayes.errors import InputError


@pytest.mark.parametrize("given", ["all", "0", "-1", "1.5"])
def test_a_bad_thread_count_is_refused(monkeypatch, given):
    monkeypatch.setenv("COBAYES_THREADS", given)
    with pytest.raises(InputError, match="COBAYES_THREADS"):
        thread_count()


@pytest.mark.parametrize("scale", ["classes", "ordinal"])
def test_a_small_first_run_needs_no_numba_and_writes_the_same_bytes(cli, tmp_path, scale):
    votes = cobayes.simulate(60, 8, 4, classes=3).votes
    votes = votes.with_columns(pl.col("label").rank("dense"))
    votes.write_csv(file := tmp_path / "votes.csv")
    fresh = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPROFILEIMPORTTIME": "1"}
    run = cli("fit", file, "-o", tmp_path / "out", "--scale", scale, env=os.environ | fresh)
    imported = {line.split()[-1] for line in run.stderr.splitlines() if line}
    assert "polars" in imported and "numba" not in imported
    cobayes.fit(file, scale=scale).save(tmp_path / "compiled")
    for name in ("items.csv", "assessors.csv", "votes.csv", "summary.json"):
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / "compiled" / name).read_bytes()


def test_a_long_run_in_python_has_later_runs_compile(monkeypatch, tmp_path):
    def new_run():
        for remembered in (caches.is_due, caches.mark, caches._is_marked):
            remembered.cache_clear()

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(kernels, "_LONG_BESIDE_NUMBA", -1)
    monkeypatch.setattr(kernels.Kernel, "spent_by_all", 0.0)
    new_run()
    first = kernels.Kernel(_invert)
    assert first._interpreted((np.ones(1),)) is None and first._interpreted((np.ones(1),)) is None
    new_run()
    assert kernels.Kernel(_invert)._interpreted((np.ones(1),)) is UNDONE
    new_run()


def _invert(values):
    for place in range(len(values)):
        values[place] = 1 / values[place]


def _count_for_ever(values):
    while True:
        for place in range(len(values)):
            values[place] += 1


def _sum_rows(values):
    values[0] = 7
    values[1] = values.sum()


@pytest.mark.parametrize("function", [_invert, _count_for_ever, _sum_rows])
def test_a_call_that_python_cannot_finish_is_taken_back(function):
    values = np.array([2.0, 0.0])
    assert interpret(function, (values,), 0.01) is UNDONE
    assert values.tolist() == [2, 0]


def _widen(small, bytes_):
    return small[0] << 40, bytes_[0] + 255, np.log(0.0)


def test_numbers_widen_as_they_do_when_compiled():
    arguments = np.ones(1, np.int32), np.ones(1, np.uint8)
    assert interpret(_widen, arguments, 1) == (2**40, 256, -np.inf)
