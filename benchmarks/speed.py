"""Time cobayes beside crowd-kit, in the same run and on the same input.

python benchmarks/speed.py [library] [features] [command] [glad] [update] [start]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from accuracy import DATA
from crowdkit.aggregation import GLAD, DawidSkene, MajorityVote

import cobayes

THEIRS = {"item": "task", "assessor": "worker"}
SCRIPT = """
import sys, pandas
from crowdkit.aggregation import DawidSkene
votes = pandas.read_csv(sys.argv[1]).rename(columns={"item": "task", "assessor": "worker"})
DawidSkene().fit_predict_proba(votes).to_csv(sys.argv[2])
"""


def seconds(work, repeats):
    """The quickest of a few runs, so that the first one's compiling does not count."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def show(task, ours, peer, theirs):
    print(f"| {task} | {ours:.3f} | {peer} | {theirs:.2f} | {theirs / ours:.1f}x |", flush=True)


def fit(votes, **options):
    result = cobayes.fit(votes, **options)
    return result.items, result.assessors


def million(**options):
    return cobayes.simulate(200_000, 2000, 5, **options)


def peer(method, votes, repeats=2):
    frame = votes.rename(THEIRS).to_pandas()
    return seconds(lambda: method().fit_predict(frame), repeats)


def run(*command, **options):
    subprocess.run([sys.executable, *map(str, command)], check=True, capture_output=True, **options)


def library(_):
    for classes in (2, 5):
        votes = million(classes=classes).votes
        frame, task = votes.to_pandas(), f"A million votes from pandas, {classes} classes"
        ours = seconds(lambda frame=frame: fit(frame), 6)
        show(task, ours, "Dawid-Skene", peer(DawidSkene, votes))
        show(task, ours, "majority vote", peer(MajorityVote, votes))


def features(_):
    crowd = million(topics=8)
    row = pl.int_range(pl.len())
    items = crowd.items.with_columns(source=row.hash(1) % 5, length=row.hash(2) % 1000 / 7)
    theirs = peer(DawidSkene, crowd.votes)
    for model in ("MB2", "default"):
        ours = seconds(lambda model=model: fit(crowd.votes, items=items, model=model), 3)
        show(f"A million votes, three features, {model}", ours, "Dawid-Skene", theirs)


def command(_):
    inputs = {
        "A million votes, 2 classes": million(),
        "A million votes, 5 classes": million(classes=5),
        "2,000 votes": cobayes.simulate(400, 20, 5),
    }
    for task, crowd in inputs.items():
        with tempfile.TemporaryDirectory() as name:
            crowd.votes.write_csv(file := Path(name, "votes.csv"))
            ours = "-m", "cobayes", "fit", file, "-o", Path(name, "out")
            theirs = "-c", SCRIPT, file, Path(name, "out.csv")
            ours, theirs = (seconds(lambda c=c: run(*c), 3) for c in (ours, theirs))
            show(f"{task}, whole command", ours, "a Dawid-Skene script", theirs)


def glad(data):
    votes = pl.read_csv(data / "crowd" / "web" / "votes.csv")
    show("crowd/web", seconds(lambda: fit(votes), 3), "GLAD", peer(GLAD, votes, 1))


def update(_):
    votes = cobayes.simulate(300_000, 2000, 5).votes.sort("item")
    old, batches = votes[:1_000_000], list(votes[1_000_000:].iter_slices(10_000))
    result = cobayes.fit(old.sample(fraction=1, shuffle=True, seed=0))
    both = pl.concat([result.inputs.votes, batches[0]])
    ours = seconds(lambda: result.update(batches[0]).items, 6)
    fresh = seconds(lambda: cobayes.fit(both).items, 4)
    show("Update a million votes by 1%", ours, "a fresh fit", fresh)
    for number, batch in enumerate(batches, 1):
        result = result.update(batch)
        if number in (1, 5, 18, 50):
            fresh = cobayes.fit(votes[: len(old) + number * len(batch)]).items
            gap = (result.items["p_yes"] - fresh["p_yes"]).abs().mean()
            print(f"After {number} updates, probabilities differ from a fresh fit's by {gap:.4f}")


def start(_):
    theirs = seconds(lambda: run("-c", "import crowdkit.aggregation"), 3)
    ours = seconds(lambda: run("-m", "cobayes", "--help"), 5)
    show("cobayes --help", ours, "importing crowd-kit", theirs)
    with tempfile.TemporaryDirectory() as name:
        cobayes.simulate(400, 20, 5).votes.write_csv(file := Path(name, "votes.csv"))
        cold = os.environ | {"NUMBA_CACHE_DIR": str(Path(name, "cache"))}
        ours = seconds(lambda: run("-m", "cobayes", "fit", file, "-o", f"{name}/out", env=cold), 1)
        theirs = seconds(lambda: run("-c", SCRIPT, file, f"{name}/out.csv"), 2)
    show("2,000 votes, first run after install", ours, "a Dawid-Skene script", theirs)


def main():
    parts = {part.__name__: part for part in (library, features, command, glad, update, start)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--data", type=Path, default=DATA)
    arguments = parser.parse_args()
    print("| Task | cobayes, s | Peer | Peer, s | Ratio |\n|---|---|---|---|---|")
    for name in arguments.parts:
        parts[name](arguments.data)


if __name__ == "__main__":
    main()
