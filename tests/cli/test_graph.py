import json

CHAIN = "A\tsubClassOf\tB\nB\tsubClassOf\tC\n"


def test_closure_writes_what_follows(cli, tmp_path):
    (tmp_path / "g.tsv").write_text(CHAIN)
    done = cli("closure", "g.tsv", "-o", "closed.csv", "--json", cwd=tmp_path)
    assert json.loads(done.stdout) == {"given": 2, "derived": 1, "total": 3}
    assert "A,subClassOf,C,true" in (tmp_path / "closed.csv").read_text()


def test_check_exits_with_0_1_or_2(cli, tmp_path):
    (tmp_path / "g.tsv").write_text(CHAIN)
    (tmp_path / "back.tsv").write_text("C\tsubClassOf\tA\n")
    fine = cli("check", "g.tsv", cwd=tmp_path)
    assert (fine.returncode, fine.stdout) == (0, "no conflicts\n")
    cyclic = cli("check", "g.tsv", "back.tsv", "--json", cwd=tmp_path)
    [conflict] = json.loads(cyclic.stdout)["conflicts"]
    assert (cyclic.returncode, conflict["kind"], len(conflict["because"])) == (1, "cycle", 3)
    missing = cli("check", "absent.ttl", cwd=tmp_path)
    assert missing.returncode == 2
    assert missing.stderr.startswith("error: absent.ttl")


def test_closure_does_not_write_over_its_input(cli, tmp_path):
    (tmp_path / "g.tsv").write_text(CHAIN)
    done = cli("closure", "g.tsv", "-o", "./g.tsv", cwd=tmp_path)
    assert (done.returncode, (tmp_path / "g.tsv").read_text()) == (2, CHAIN)


def test_check_prints_no_control_codes(cli, tmp_path):
    (tmp_path / "g.tsv").write_text(f"{CHAIN}C\tsubClassOf\tD\x1b[2J\nD\x1b[2J\tsubClassOf\tA\n")
    printed = cli("check", "g.tsv", cwd=tmp_path).stdout
    assert "D?[2J" in printed and "\x1b" not in printed
