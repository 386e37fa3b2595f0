import json

CHAIN = "A\tsubClassOf\tB\nB\tsubClassOf\tC\n"


def test_closure_writes_what_follows(cli, tmp_path):
    (tmp_path / "g.tsv").write_text(CHAIN)
    done = cli("closure", "g.tsv", "-o", "closed.csv", "--json", cwd=tmp_path)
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


def test_closure_does_not_write_over_its_input(cli, tmp_path):
    (tmp_path / "g.tsv").write_text(CHAIN)
    done = cli("closure", "g.tsv", "-o", "./g.tsv", cwd=tmp_path)
    assert (done.returncode, (tmp_path / "g.tsv").read_text()) == (2, CHAIN)


def test_check_prints_no_control_codes(cli, tmp_path):
    (tmp_path / "g.tsv").write_text(f"{CHAIN}C\tsubClassOf\tD\x1b[2J\nD\x1b[2J\tdisjointWith\tA\n")
    printed = cli("check", "g.tsv", cwd=tmp_path).stdout
    assert "D?[2J" in printed and "\x1b" not in printed


def test_check_names_what_it_ignored(cli, tmp_path):
    (tmp_path / "g.tsv").write_text(f"{CHAIN}A\towl:hasKey\tB\n")
    done = cli("check", "g.tsv", cwd=tmp_path)
    printed = done.stdout
    assert printed.startswith("no conflicts\nignored 1 axiom") and "1 owl:hasKey" in printed
    assert (done.returncode, cli("check", "g.tsv", "--partial", cwd=tmp_path).returncode) == (3, 0)


def test_an_export_passes_the_check_and_spares_its_inputs(cli, tmp_path):
    rows = [
        f"{source},Peru,capital,{city}"
        for source, city in zip("abc", ["Lima", "Lima", "Cusco"], strict=True)
    ]
    (tmp_path / "claims.csv").write_text(
        text := "\n".join(["source,subject,relation,object", *rows])
    )
    (tmp_path / "g.tsv").write_text("capital\ttype\tFunctionalProperty\n")
    cli("fit", "--claims", "claims.csv", "--graph", "g.tsv", "-o", "out", cwd=tmp_path)
    options = "--base", "https://t.example/id/", "--min", "0", "--json"
    figures = json.loads(cli("export", "out", "-o", "a.ttl", *options, cwd=tmp_path).stdout)
    assert (figures["statements"], figures["left_out_as_conflicts"]) == (1, 1)
    assert cli("check", "g.tsv", "a.ttl", cwd=tmp_path).returncode == 0
    for taken in "claims.csv", "out/items.csv", "out/cobayes-state/a.csv":
        assert cli("export", "out", "-o", taken, cwd=tmp_path).returncode == 2
    assert (tmp_path / "claims.csv").read_text() == text
