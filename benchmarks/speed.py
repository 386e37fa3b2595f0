"""Time every call, command, format and route, each beside a peer or a floor.

python benchmarks/speed.py [crowdkit] [calls] [commands] [formats] [graphs] [routes]
    [--votes N] [--only PATTERN] [--rounds N] [--cpu]

`crowdkit` has the headline figures, at sizes of its own. The other parts run at --votes and at ten
times as many. --only keeps the rows whose names match, and --cpu counts processor time.
"""

import argparse
import asyncio
import compileall
import gzip
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import chdir
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import workloads
from serve import Client, serving

import cobayes
from cobayes.compute import always_compile
from cobayes.io.read import read_inputs
from cobayes.io.write import write_table

DAWID_SKENE = """
import sys, pandas
from crowdkit.aggregation import DawidSkene
votes = pandas.read_csv(sys.argv[1]).rename(columns={"item": "task", "assessor": "worker"})
DawidSkene().fit_predict_proba(votes).to_csv("theirs.csv")
"""
READING = "import sys, polars; polars.read_parquet(sys.argv[1])"


class Race(NamedTuple):
    name: str
    ours: Callable
    peer: str
    theirs: Callable
    before: Callable = lambda: None  # each run of ours, off the clock


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return partial(subprocess.run, command, check=True, capture_output=True, text=True, **options)


def command(line, **options):
    return python("-m", "cobayes", *line.split(), **options)


def crowd_kit(method, votes):
    from crowdkit import aggregation

    frame = cache(lambda: votes.rename({"item": "task", "assessor": "worker"}).to_pandas())
    return lambda: getattr(aggregation, method)().fit_predict(frame())


def fit(votes, **options):
    result = cobayes.fit(votes, **options)
    return result.items, result.assessors


def verdicts(result):
    return result.ranking if len(result.ranking) else result.items


def crowdkit(_):
    for classes in (2, 5):
        votes = cobayes.simulate(200_000, 2000, 5, classes=classes).votes
        name, ours = f"a million votes, {classes} classes", partial(fit, votes.to_pandas())
        for method in ("DawidSkene", "MajorityVote"):
            yield Race(f"{name}, from pandas", ours, method, crowd_kit(method, votes))
        votes.write_csv("votes.csv")
        script = python("-c", DAWID_SKENE, "votes.csv")
        yield Race(f"{name}, command", command("fit votes.csv -o out"), "a script", script)

    crowd, row = cobayes.simulate(200_000, 2000, 5, topics=8), pl.row_index()
    items = crowd.items.with_columns(source=row.hash(1) % 5, length=row.hash(2) % 1000 / 7)
    ours, theirs = partial(fit, crowd.votes, items=items), crowd_kit("DawidSkene", crowd.votes)
    yield Race("a million votes, three features", ours, "DawidSkene", theirs)

    cobayes.simulate(400, 20, 5).votes.write_csv("votes.csv")
    yield Race("2,000 votes, command", command("fit votes.csv -o small"), "a script", script)
    first = command("fit votes.csv -o small", env=os.environ | {"NUMBA_CACHE_DIR": "cache"})
    forget = partial(shutil.rmtree, "cache", ignore_errors=True)
    yield Race("2,000 votes, first run after installing", first, "a script", script, forget)
    importing = python("-c", "import crowdkit.aggregation")
    yield Race("--help", command("--help"), "importing crowd-kit", importing)


def prepared(kind, count):
    """Write the files of one kind of vote. `more` is its last 1%; `pairs` are to be predicted."""
    work = kind(count)
    cut = len(work.votes) * 99 // 100
    pairs = work.votes[:1000].drop("label", "winner", "confidence", strict=False)
    if "item" in pairs:
        pairs = pairs[: len(work.gold)].with_columns(work.gold[: len(pairs), 0].alias("item"))
        if len(pairs) and pairs["item"][0] in work.votes["item"]:  # some come only after the cut
            pairs = pairs.join(work.votes[:cut], on="item", how="semi")
    others = {"more": work.votes[cut:], "pairs": pairs, "gold": work.gold}
    given = {"votes": work.votes[:cut]} | work.tables
    for name, table in (given | others).items():
        table.write_parquet(f"{name}.parquet")
    return {name: f"{name}.parquet" for name, table in given.items() if len(table)}


def calls(count):
    for kind in workloads.KINDS:
        given = prepared(kind, count)
        floor = partial(pl.read_parquet, next(iter(given.values())))
        for name, job in calls_on(given).items():
            yield Race(f"{kind.__name__}: {name}", job, "reading the file", floor)


def calls_on(given):
    result, votes = cache(lambda: cobayes.fit(**given)), given.get("votes")
    items = {"items": given["items"]} if "items" in given else {}
    one = cache(lambda: pl.read_parquet("more.parquet")[:1])
    saved = cache(lambda: result().save("out", replace=True) or "out")
    return {
        "fit": lambda: verdicts(cobayes.fit(**given)),
        "fit and save": lambda: cobayes.fit(**given).save("new", replace=True),
        "load": lambda: verdicts(cobayes.load(saved())),
        "update by 1%": lambda: verdicts(result().update("more.parquet")),
        "apply": lambda: result().model.apply(votes or "more.parquet", **items),
        "apply to one item": lambda: result().model.apply(one()),
        "predict": lambda: result().predict("pairs.parquet"),
        "explain": lambda: str(result().explain(verdicts(result())["item"][0])),
        "report": lambda: result().report("report.html"),
        "next": lambda: result().next(100),
        "next for an expert": lambda: result().next(100, expert=True),
        "estimate": lambda: result().estimate(),
        "evaluate": lambda: cobayes.evaluate(result(), "gold.parquet"),
        "agreement": lambda: cobayes.agreement(result()).coefficients,
        "panel": lambda: result().panel().value,
        "confusion": lambda: result().confusion(),
        "export": lambda: cobayes.export(result()),
        "audit": lambda: result().audit(20),
    }


def commands(count):
    for kind in workloads.KINDS:
        given = prepared(kind, count)
        floor = python("-c", READING, next(iter(given.values())))
        for name, job, before in commands_on(given):
            yield Race(f"{kind.__name__}: {name}", job, "a script that reads", floor, before)
    yield Race("demo", command("demo -o demo"), "a script that reads", floor)


def commands_on(given):
    result = cache(lambda: cobayes.fit(**given))

    def afresh(update=False):
        for made in ("out", "new"):
            shutil.rmtree(made, ignore_errors=True)
        Path("asked.csv").unlink(missing_ok=True)
        result().save("out")
        if update:
            cobayes.update("out", "more.parquet")

    def explain():
        python("-m", "cobayes", "explain", "out", verdicts(result())["item"][0])()

    tables = " ".join(f"--{name} {file}" for name, file in given.items()).replace("--votes", "")
    items = "--items items.parquet" * ("items" in given)
    for line in (
        f"fit {tables} -o new", "update out more.parquet", "audit out -n 20 -o asked.csv",
        f"apply out more.parquet {items} -o table.csv", "predict out pairs.parquet -o table.csv",
        "next out -n 100", "estimate out", "evaluate out gold.parquet", "agreement out",
        "panel out", "report out", "export out -o table.csv",
    ):  # fmt: skip
        yield line.split()[0], command(line), afresh
    yield "explain", explain, afresh
    yield "undo", command("undo out"), partial(afresh, update=True)


def formats(count):
    votes = workloads.classes(count).votes
    plain = {
        "csv": partial(pl.read_csv, infer_schema=False),
        "tsv": partial(pl.read_csv, infer_schema=False, separator="\t"),
        "parquet": pl.read_parquet,
        "jsonl": pl.read_ndjson,
        "json": pl.read_json,
        "xlsx": pl.read_excel,
    }
    for suffix in plain:
        write_table(votes, f"votes.{suffix}")
    Path("votes.csv.gz").write_bytes(gzip.compress(Path("votes.csv").read_bytes(), 1))
    sources = {suffix: (f"votes.{suffix}", read) for suffix, read in plain.items()} | {
        "csv.gz": ("votes.csv.gz", plain["csv"]),
        "Arrow": (votes.to_arrow(), pl.DataFrame),
        "pandas": (votes.to_pandas(), pl.from_pandas),
        "pandas objects": (votes.to_pandas().astype(object), pl.from_pandas),
    }
    for name, (source, read) in sources.items():
        yield Race(f"read {name}", partial(read_inputs, source), "Polars", partial(read, source))
    write = cache(lambda: workloads.write_label_studio(votes[: count // 5], Path("studio.json")))
    ours, theirs = (partial(read, "studio.json") for read in (read_inputs, pl.read_json))
    yield Race("read Label Studio, a fifth as many", ours, "Polars", theirs, write)
    for name in ("xlsx", "parquet", "jsonl"):
        ours, theirs = (command(f"fit votes.csv -o out --format {each}") for each in (name, "csv"))
        yield Race(f"fit to {name}", ours, "fit to csv", theirs)


def graphs(count):
    """The peers of these stand in `graphs.py` and `relevance.py`, on real data."""
    graph = pl.concat([workloads.places(count // 5), workloads.SCHEMA])
    graph.write_parquet("graph.parquet")
    floor, script = (
        partial(pl.read_parquet, "graph.parquet"),
        python("-c", READING, "graph.parquet"),
    )
    for name, output in (("closure", "-o all.parquet"), ("check", "")):
        call = partial(getattr(cobayes, name), "graph.parquet")
        yield Race(f"{name}, call", call, "reading the file", floor)
        line = command(f"{name} graph.parquet {output}")
        yield Race(f"{name}, command", line, "a script that reads", script)
    types = workloads.classes(count).votes.select(subject="item", object="label").unique()
    types.write_parquet("types.parquet")
    types[:500].with_columns(score=pl.col("object").hash() % 8).write_parquet("train.parquet")
    call = partial(cobayes.score, "types.parquet", train="train.parquet", kb="types.parquet")
    yield Race("score, call", call, "reading the file", partial(pl.read_parquet, "types.parquet"))
    line = command("score types.parquet --train train.parquet --kb types.parquet -o scores.csv")
    yield Race("score, command", line, "a script that reads", script)


def routes(count):
    """On a server of its own, on loopback. The floor is a route that only lists some files."""
    for kind in (workloads.classes, workloads.ordinal, workloads.numeric, workloads.comparisons):
        work = kind(count)
        result = cobayes.fit(work.votes)
        result.save(kind.__name__)
        with serving(kind.__name__) as (_, port), asyncio.Runner() as runner:
            owner = Client(port)
            voter = runner.run(owner.invite("newcomer"))

            def call(client, *request, runner=runner):
                return lambda: runner.run(client.call(*request))

            floor, item = call(owner, "GET", "downloads"), verdicts(result)["item"][0]
            path, votes = item.replace(" ", "%20"), work.votes[:100].to_dicts()
            requests = [
                ("GET", f"items/{path}"), ("GET", f"explanations/{path}"), ("GET", "progress"),
                ("GET", "people"), ("POST", "next", {"n": 10, "assessor": "w0"}),
                ("POST", "votes", votes),
            ]  # fmt: skip
            if "label" in work.votes:
                requests += [
                    ("GET", "review"), ("GET", f"review/{path}"), ("GET", "audit"),
                    ("POST", "apply", {"votes": votes}),
                    ("POST", "items", [{"item": item, "note": "seen"}]),
                    ("POST", "answers", work.gold[:1].to_dicts()),
                ]  # fmt: skip
            asked = [(owner, *each) for each in requests]
            for client, *request in [*asked, (voter, "GET", "me"), (voter, "POST", "me/next")]:
                name = f"{kind.__name__}: {request[0]} {request[1].replace(path, '…')}"
                yield Race(name, call(client, *request), "GET downloads", floor)


def processor_time():
    """Of this process and of the children that have ended."""
    return time.process_time() + sum(os.times()[2:4])


def run(race, rounds, clock):
    """The median seconds of each side. They take turns, so that a busy spell slows them alike."""
    times = []
    for number in range(1 + rounds):  # the first compiles, and fills caches
        race.before()
        ends = [clock()]
        for side in (race.ours, race.theirs):
            side()
            ends.append(clock())
        times += [np.diff(ends)] * (number > 0)
    return np.median(times, axis=0)


def results(part, count, options):
    """Each race's times. What a kind of vote lacks, such as a ranking's panel, is left out."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for race in part(count):
            if not re.search(options.only, race.name):
                continue
            try:
                yield race, run(race, options.rounds, options.clock)
            except cobayes.InputError as error:
                print(f"left out {race.name}: {error}", file=sys.stderr)
            except subprocess.CalledProcessError as error:
                if not error.stderr.startswith("error:"):
                    raise
                print(f"left out {race.name}: {error.stderr.strip()}", file=sys.stderr)


def show(part, options):
    print(f"\n## {part.__name__}\n")
    if part is crowdkit:
        print("| Work | cobayes, s | Peer | Peer, s | Faster by |\n|---|---|---|---|---|")
        for race, (ours, theirs) in results(part, 0, options):
            print(
                f"| {race.name} | {ours:.3g} | {race.peer} | {theirs:.3g} | {theirs / ours:.1f}x |"
            )
        return
    small, large = options.votes, 10 * options.votes
    usual = {race.name: times for race, times in results(part, small, options)}
    print(f"| Work | Beside | {small:,}, s | Its s | {large:,}, s | Its s | Growth |")
    print("|---" * 7 + "|")
    for race, times in results(part, large, options):
        cells = " | ".join(f"{seconds:.3g}" for seconds in (*usual[race.name], *times))
        print(f"| {race.name} | {race.peer} | {cells} | {times[0] / usual[race.name][0]:.1f}x |")


def main():
    parts = {part.__name__: part for part in (crowdkit, calls, commands, formats, graphs, routes)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--votes", type=int, default=100_000)
    parser.add_argument("--only", default="")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--cpu", dest="clock", action="store_const", const=processor_time, default=time.perf_counter
    )
    options = parser.parse_args()
    compileall.compile_dir(cobayes.__path__[0], quiet=1)  # as pip does, and did for the peers
    always_compile()
    warnings.simplefilter("ignore", cobayes.DriftWarning)
    for name in options.parts:
        show(parts[name], options)


if __name__ == "__main__":
    main()
