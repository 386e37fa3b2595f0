"""Each guide is followed from top to bottom, and what it says of the results must hold."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl

GUIDES = Path(__file__).parents[1] / "docs" / "guides"


def shape(line):
    """A line without its figures, which the tests bound for themselves."""
    return re.sub(r"\d[\d,.]*", "#", " ".join(line.split()))


def follow(name, folder, page=None):
    """Run the guide's code, check the output that it quotes, and return what each block printed."""
    shutil.copytree(GUIDES / name, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("out"))
    text = (page or GUIDES / f"{name}.md").read_text(encoding="utf-8")
    printed, last = {}, ""
    for language, code in re.findall(r"^```(\w+)\n(.*?)\n```", text, re.DOTALL | re.MULTILINE):
        if language == "text":
            assert set(map(shape, code.splitlines())) <= set(map(shape, last.splitlines()))
            continue
        arguments = ["-c", code] if language == "python" else ["-m", *shlex.split(code)]
        run = subprocess.run(
            [sys.executable, *arguments], cwd=folder, capture_output=True, text=True
        )
        assert (run.returncode, run.stderr) == (int("additions.ttl" in code), "")
        last = printed["python" if language == "python" else code] = run.stdout
    return printed


def interval(output, start):
    """`low, high` in the row of `estimate` that starts with these words."""
    row = next(line for line in output.splitlines() if line.split()[: len(start)] == start)
    return tuple(map(float, row.split()[len(start) + 1 :][:2]))


def test_readme(tmp_path):
    printed = follow("judges", tmp_path, GUIDES.parents[1] / "README.md")
    assert "p003" in printed["python"]
    assert len(pl.read_csv(tmp_path / "out/items.csv")) == 600


def test_crowd(tmp_path):
    printed = follow("crowd", tmp_path)
    assessors = pl.read_csv(tmp_path / "out/assessors.csv")
    assert assessors.filter(status="guessing")["assessor"].to_list() == ["WORKER7", "WORKER8"]
    assert "no better than guessing" in " ".join(
        re.sub(r"[|+]", "", printed["cobayes explain out r088"]).split()
    )
    tasks = pl.read_csv(tmp_path / "tasks.csv")
    assert len(tasks) == 80 and tasks["text"].str.starts_with("The ").all()
    assert "r088" in tasks["cobayes_item"]
    first, second = (
        float(found) for found in re.findall(r"% to ([\d.]+)% of the labels", str(printed))
    )
    assert second < first
    assert len(pl.read_csv(tmp_path / "out/items.csv")) == 150  # the second batch found its items
    low, high = interval(printed["cobayes estimate out"], ["Yes"])
    assert low < 0.4 < high < low + 0.4
    assert pl.read_csv(tmp_path / "audit.csv")["item", "text", "label"].null_count().row(0) == (
        0,
        0,
        40,
    )
    assert float(printed["cobayes evaluate out truth.csv"].split()[1]) > 0.93


def test_judges(tmp_path):
    printed = follow("judges", tmp_path)
    expertise = pl.read_csv(tmp_path / "out/expertise.csv")
    knows = {(who, topic): p for who, topic, p in expertise["assessor", "topic", "knows"].rows()}
    assert knows["coder", "code"] > 0.6 > 0.3 > knows["coder", "writing"]
    assert knows["stylist", "writing"] > 0.6 > 0.3 > knows["stylist", "code"]
    echoes = pl.read_csv(tmp_path / "out/echoes.csv")
    assert echoes["assessor", "partner"].rows() == [("small", "small-v2")]
    assert "Weaker" in printed["cobayes explain out p003"]

    truth = pl.read_csv(tmp_path / "truth.csv").join(
        pl.read_csv(tmp_path / "prompts.csv"), "prompt_id"
    )
    low, high = interval(printed["cobayes estimate out"], ["A"])
    assert low < (truth["label"] == "A").mean() < high < low + 0.15
    by_topic = printed["cobayes estimate out --by topic"]
    assert interval(by_topic, ["maths", "A"])[1] < 0.5 < interval(by_topic, ["code", "A"])[0]
    assert float(re.search(r"'accuracy': ([\d.]+)", printed["python"])[1]) > 0.93


def test_leaderboard(tmp_path):
    printed = follow("leaderboard", tmp_path)
    truth = pl.read_csv(tmp_path / "truth.csv")["item"].to_list()
    first, last = (pl.read_csv(tmp_path / name / "ranking.csv") for name in ("first", "out"))
    assert first["item"][0] == "ash" and last["item"].to_list() == truth
    assert all(
        low <= rank <= high
        for rank, (low, high) in enumerate(last["rank_low", "rank_high"].rows(), 1)
    )
    judges = pl.read_csv(tmp_path / "out/assessors.csv")
    assert judges.filter(status="guessing")["assessor"].to_list() == ["tiny"]
    assert judges.filter(pl.col("side_low") > 0.3)["assessor"].to_list() == ["medium", "tiny"]
    assert judges.filter(pl.col("bias_length") > 0.5)["assessor"].to_list() == ["medium", "small"]
    assert pl.read_csv(tmp_path / "out/topics.csv").filter(topic="code")["item"][0] == "elm"
    asked = pl.read_csv(tmp_path / "next.csv")
    assert len(asked) == 100 and "tiny" not in asked["assessor"]
    assert "the sample" in printed["cobayes explain out ash"]


def test_graph(tmp_path):
    printed = follow("graph", tmp_path)
    true = dict(pl.read_csv(tmp_path / "out/items.csv")["item", "p_true"].rows())
    assert true["Australia capital Canberra"] > 0.9 > 0.1 > true["Australia capital Sydney"]
    assert true["Brazil capital Amazon"] < 1e-9
    assert pl.read_csv(tmp_path / "out/sources.csv").sort("reliability")["source"][0] == "text"
    assert "Brazil capital Amazon" in pl.read_csv(tmp_path / "out/conflicts.csv")["item"]
    assert "Canberra" in printed["cobayes explain out Australia capital Sydney"]
    assert "Australia" in printed["cobayes explain out Canberra locatedIn Oceania"]
    accepted = (tmp_path / "accepted.nt").read_text().replace("http://example.org/", "")
    assert "<Canberra> <locatedIn> <Oceania>" in accepted
    assert "<capital> <Sydney>" not in accepted


def test_scores(tmp_path):
    printed = follow("scores", tmp_path)
    means = dict(pl.read_csv(tmp_path / "truth.csv").group_by("model").agg(pl.mean("score")).rows())
    plain, checked = (
        [float(figure) for figure in output.splitlines()[1].split()[:3]]
        for code, output in printed.items()
        if "--compare" in code
    )
    assert plain[0] < 0 < plain[2]  # the judges favour the worse model, and the interval doubts it
    assert 0 < checked[1] < means["brief"] - means["wordy"] < checked[2]
    leniency = pl.read_csv(tmp_path / "out/assessors.csv").sort("leniency")["assessor"]
    assert (leniency[0], leniency[-1]) == ("strict", "kind")
