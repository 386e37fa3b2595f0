import json

import pytest
from typer.testing import CliRunner

from cobayes import InputError
from cobayes.cli import app

CHAIN = "A\tsubClassOf\tB\nB\tsubClassOf\tC\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_closure_writes_what_follows(run, tmp_path):
    (tmp_path / "g.tsv").write_text(CHAIN)
    done = run("closure", "g.tsv", "-o", "closed.csv", "--json")
    assert json.loads(done.stdout) == {"given": 2, "derived": 1, "total": 3}
    assert "A,subClassOf,C,true" in (tmp_path / "closed.csv").read_text()


def test_check_exits_with_0_1_or_2(cli, tmp_path):
    (tmp_path / "g.tsv").write_text(CHAIN)
    (tmp_path / "back.tsv").write_text("C\tdisjointWith\tA\n")
    fine = cli("check", "g.tsv", cwd=tmp_path)
    assert (fine.returncode, fine.stdout) == (0, "no conflicts\n")
    cyclic = cli("check", "g.tsv", "back.tsv", "--json", cwd=tmp_path)
    [conflict] = json.loads(cyclic.stdout)["conflicts"]
    assert (cyclic.returncode, conflict["kind"], len(conflict["because"])) == (
        1,
        "unsatisfiable",
        3,
    )
    missing = cli("check", "absent.ttl", cwd=tmp_path)
    assert missing.returncode == 2
    assert missing.stderr.startswith("error: absent.ttl")


def test_closure_does_not_write_over_its_input(run, tmp_path):
    (tmp_path / "g.tsv").write_text(CHAIN)
    with pytest.raises(InputError, match="is an input"):
        run("closure", "g.tsv", "-o", "./g.tsv")
    assert (tmp_path / "g.tsv").read_text() == CHAIN


def test_check_prints_no_control_codes(run, tmp_path):
    (tmp_path / "g.tsv").write_text(f"{CHAIN}C\tsubClassOf\tD\x1b[2J\nD\x1b[2J\tdisjointWith\tA\n")
    printed = run("check", "g.tsv").stdout
    assert "D?[2J" in printed and "\x1b" not in printed


def test_check_names_what_it_ignored(run, tmp_path):
    (tmp_path / "g.tsv").write_text(f"{CHAIN}A\towl:hasKey\tB\n")
    done = run("check", "g.tsv")
    printed = done.stdout
    assert printed.startswith("no conflicts\nignored 1 axiom") and "1 owl:hasKey" in printed
    assert (done.exit_code, run("check", "g.tsv", "--partial").exit_code) == (3, 0)


def test_an_export_passes_the_check_and_spares_its_inputs(run, tmp_path):
    rows = [
        f"{source},Peru,capital,{city}"
        for source, city in zip("abc", ["Lima", "Lima", "Cusco"], strict=True)
    ]
    (tmp_path / "claims.csv").write_text(
        text := "\n".join(["source,subject,relation,object", *rows])
    )
    (tmp_path / "g.tsv").write_text("capital\ttype\tFunctionalProperty\n")
    run("fit", "--claims", "claims.csv", "--graph", "g.tsv", "-o", "out")
    options = "--base", "https://t.example/id/", "--min", "0", "--json"
    figures = json.loads(run("export", "out", "-o", "a.ttl", *options).stdout)
    assert (figures["statements"], figures["left_out_as_conflicts"]) == (1, 1)
    assert run("check", "g.tsv", "a.ttl").exit_code == 0
    for taken in "claims.csv", "out/items.csv", "out/cobayes-state/a.csv":
        with pytest.raises(InputError, match="Name a new file"):
            run("export", "out", "-o", taken)
    assert (tmp_path / "claims.csv").read_text() == text
