"""The main job, from the command line."""

import json

import polars as pl
import pytest

import cobayes


@pytest.fixture(scope="module")
def demo(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "out"
    run = cli("demo", "-o", folder)
    assert (run.returncode, run.stderr) == (0, "")
    return folder, run.stdout


def test_the_demo_gains_from_each_kind_of_evidence(demo):
    folder, printed = demo
    majority, alone, everything = (
        float(line.split("%")[0]) for line in printed.splitlines() if line.startswith("  ")
    )
    assert majority < alone < everything
    assert "item column region" in printed
    assert "the rules" in printed
    assert (folder / "report.html").exists()


def test_the_command_gives_what_the_library_gives(demo, cli, tmp_path):
    example = demo[0] / "example"
    votes, items, schema, truth = (
        example / f"{n}.csv" for n in ("votes", "items", "schema", "truth")
    )
    run = cli("fit", votes, "--items", items, "--graph", schema, "-o", tmp_path, "--json")
    result = cobayes.fit(votes, items=items, graph=schema)
    assert json.loads(run.stdout) == result.summary | {"folder": str(tmp_path)}
    written = pl.read_csv(tmp_path / "items.csv")
    assert written.columns[:10] == [
        *("item", "subject", "relation", "object", "label"),
        *("confidence", "votes", "tie", "p_no", "p_yes"),
    ]
    assert written["p_yes"].to_list() == pytest.approx(result.items["p_yes"].to_list())
    figures = json.loads(cli("evaluate", tmp_path, truth, "--json").stdout)
    assert figures == cobayes.evaluate(result, truth)


def test_predict_writes_a_row_for_each_pair(demo, cli, tmp_path):
    (pairs := tmp_path / "pairs.csv").write_text("item,assessor\nitem0002,assessor01\n")
    assert cli("predict", demo[0], pairs, "-o", tmp_path / "votes.csv").returncode == 0
    expected = cobayes.load(demo[0]).predict(pairs)
    assert pl.read_csv(tmp_path / "votes.csv").rows() == expected.rows()


def test_the_summary_counts_what_was_dropped_and_prints_no_control_codes(cli, tmp_path):
    rows = ["item,assessor,label", "1,a,\x1b[2Jx", "1,a,\x1b[2Jx", "1,b,y", "2,a,y", "2,b,y"]
    printed = cli("fit", "-", "-o", tmp_path, input="\n".join(rows)).stdout
    assert "4 votes by 2 assessors on 2 items" in printed
    assert "1 repeated" in printed
    assert "\x1b" not in printed


def test_help_loads_no_heavy_library(cli, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    run = cli("fit", "--help")
    assert "--known" in run.stdout
    assert not {"numba", "polars", "numpy"} & {line.split()[-1] for line in run.stderr.splitlines()}
