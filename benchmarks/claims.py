"""Quality, trust, speed and memory of the claims model.

python benchmarks/claims.py quality DATA        six public sets, against counting sources
python benchmarks/claims.py trust DATA          score each set with a prior fitted without it
python benchmarks/claims.py picked DATA         what true answers cost when they are not random
python benchmarks/claims.py memory DATA         all of NELL with its schema, through the command
python benchmarks/claims.py psl DATA PYTHON     10,000 NELL subjects, against pslpython

DATA holds the folders birthplaces, population, weather, books, llm_triples and nell. PYTHON is an
interpreter that has pslpython, which needs Java.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

import cobayes
from cobayes.evaluation.claims import PAIR, evaluate_claims, labelled
from cobayes.inputs import TRIPLE
from cobayes.io.read.rdf import read_graph
from cobayes.model.claims import trust as trust_module
from cobayes.model.maths.logodds import sigmoid
from cobayes.model.maths.regression import minimise
from cobayes.model.tuning import TUNING

MEASURES = {
    "birthplaces": "top_claim",
    "population": "top_claim",
    "weather": "top_claim",
    "books": "f1",
    "llm_triples": "average_precision",
}

NUMBERS = [name for name in vars(TUNING) if name.startswith("claims_")]

PSL = """
import sys, time, pandas
from pslpython.model import Model
from pslpython.partition import Partition
from pslpython.predicate import Predicate
from pslpython.rule import Rule

folder, wall, cpu = sys.argv[1], time.perf_counter(), time.process_time()
model, tables = Model("nell"), {}
for name, size in dict(Source=1, Says=3, Sub=2, Disjoint=2, Listed=2, Type=2).items():
    model.add_predicate(tables.setdefault(name, Predicate(name, size=size)))
    partition = Partition.TARGETS if name == "Type" else Partition.OBSERVATIONS
    tables[name].add_data(partition, pandas.read_csv(f"{folder}/{name}.csv", header=None))
for rule in (
    "1: Says(W, S, C) & Listed(S, C) -> Type(S, C) ^2",
    "1: Source(W) & Listed(S, C) & !Says(W, S, C) -> !Type(S, C) ^2",
    "1: Sub(C, D) & Listed(S, C) & Listed(S, D) & Type(S, C) -> Type(S, D) ^2",
    "1: Disjoint(C, D) & Listed(S, C) & Listed(S, D) & Type(S, C) -> !Type(S, D) ^2",
):
    model.add_rule(Rule(rule))
model.infer()[tables["Type"]].to_csv(f"{folder}/out.csv", index=False)
open(f"{folder}/seconds", "w").write(f"{time.perf_counter() - wall} {time.process_time() - cpu}")
"""


def show(name: str, measure: str, figures: dict) -> None:
    print(
        f"{name:38} {measure:18} {figures[measure]:.3f}  log loss {figures['log_loss']:.3f}  "
        f"settled {figures['settled']:4.0%}, wrong {figures['wrong_among_settled'] or 0:5.1%}"
    )


def counted(claims: pl.DataFrame) -> pl.DataFrame:
    """The share of a pair's sources that make each claim, or their mean confidence."""
    if "confidence" in claims:
        return claims.group_by(TRIPLE).agg(probability=pl.col("confidence").mean())
    claims = claims.with_columns(probability=1 / pl.col("source").n_unique().over(PAIR))
    return claims.group_by(TRIPLE).agg(pl.col("probability").sum().round(9))


def read(data: Path, name: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    claims, gold = (
        pl.read_csv(data / name / f"{file}.csv", infer_schema=False) for file in ("claims", "gold")
    )
    return claims, gold


def drawn(items: pl.DataFrame, gold: pl.DataFrame, size: int, seed: int) -> pl.DataFrame:
    return labelled(items, gold).select(*TRIPLE, label="true").sample(size, seed=seed)


def quality(data: Path) -> None:
    for name, measure in MEASURES.items():
        claims, gold = read(data, name)
        show(f"{name}, counting", measure, evaluate_claims(counted(claims), gold))
        items = cobayes.fit(claims=claims).items
        show(name, measure, evaluate_claims(items, gold))
        samples = (drawn(items, gold, 100, seed) for seed in range(3))
        runs = [
            evaluate_claims(cobayes.fit(claims=claims, sample=s).items, gold, s) for s in samples
        ]
        show(f"{name}, a sample of 100", measure, pl.DataFrame(runs).mean().row(0, named=True))

    claims, gold, half = (
        pl.read_parquet(data / "nell" / f"{file}.parquet") for file in ("claims", "gold", "known")
    )
    show("nell, mean confidence", "average_precision", evaluate_claims(counted(claims), gold))
    for graph in None, data / "nell" / "schema.ttl":
        for known in None, half:
            items = cobayes.fit(claims=claims, graph=graph, sample=known).items
            name = (
                "nell" + ", schema" * (graph is not None) + ", half sampled" * (known is not None)
            )
            show(name, "average_precision", evaluate_claims(items, gold, known))


def fitted_prior(sets: list[dict]) -> dict[str, float]:
    """Shared weights, from whose first two each set departs. A set counts as 300 answers."""
    offset, rows, true = (np.concatenate([s[key] for s in sets], -1) for key in sets[0])
    which = np.repeat(np.arange(len(sets)), [len(s["true"]) for s in sets])
    share = 300 / np.bincount(which)[which]
    design = np.vstack([rows, *(rows[:2] * (which == place) for place in range(len(sets)))])
    spreads, found = np.ones(2), np.zeros(len(design))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds, ridge = (
            offset + weights @ design,
            np.append(np.ones(4), np.tile(spreads**-2, len(sets))),
        )
        value = share @ (np.logaddexp(0, odds) - true * odds) + ridge @ weights**2 / 2
        return value, design @ (share * (sigmoid(odds) - true)) + ridge * weights

    for _ in range(5):
        found = minimise(loss, found, 100.0)
        # A new set also departs from the estimate of the mean, hence the last factor.
        spreads = found[4:].reshape(-1, 2).std(axis=0, ddof=1) * np.sqrt(1 + 1 / len(sets))
    return dict(zip(NUMBERS, np.append(found[:4], spreads).round(2).tolist(), strict=True))


def lessons(data: Path) -> dict[str, dict]:
    """For each set, the features of its statements with gold, which no prior changes."""
    sets = {}
    for name in MEASURES:
        claims, gold = read(data, name)
        result = cobayes.fit(claims=claims)
        model = result.analysis.claims
        offset, rows = model.trust.features(model.unaided.message, model.unaided.several)
        items = result.items[model.table.item].with_row_index("candidate")
        known = labelled(items, gold)
        at = known["candidate"].to_numpy()
        sets[name] = {"offset": offset[at], "rows": rows[:, at], "true": known["true"].to_numpy()}
    return sets


def trust(data: Path) -> None:
    sets = lessons(data)
    print(fitted_prior(list(sets.values())))
    for name, measure in MEASURES.items():
        claims, gold = read(data, name)
        numbers = fitted_prior([lesson for other, lesson in sets.items() if other != name])
        with patch.object(trust_module, "TUNING", replace(TUNING, **numbers)):
            result = cobayes.fit(claims=claims)
        show(f"{name}, left out", measure, evaluate_claims(result.items, gold))


def picked(data: Path) -> None:
    """Points of accuracy on the other statements, gained from 10 and 50 known answers."""
    for name in MEASURES:
        claims, gold = read(data, name)
        before = labelled(cobayes.fit(claims=claims).items, gold).sample(
            fraction=1, shuffle=True, seed=0
        )
        right = (pl.col("p_true") > 0.5) == pl.col("true")
        ways = {
            "corrections": before.filter(~right),
            "doubtful": before.sort("confidence"),
            "true": before.filter("true"),
            "false": before.filter(~pl.col("true")),
        }
        gains = []
        for way, size in product(ways, (10, 50)):
            known = ways[way].head(size).select(*TRIPLE, label="true")
            after = labelled(cobayes.fit(claims=claims, known=known).items, gold)
            old, new = (
                t.join(known, on=TRIPLE, how="anti").select(right.mean()).item()
                for t in (before, after)
            )
            gains.append(f"{way} {size}: {100 * (new - old):+.1f}")
        print(f"{name:12}", ", ".join(gains))


def command(claims: Path, schema: Path, folder: Path) -> float:
    """The seconds that `cobayes fit` takes in a new process."""
    start = time.perf_counter()
    arguments = ["fit", "--claims", claims, "--graph", schema, "-o", folder]
    subprocess.run([sys.executable, "-m", "cobayes", *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def memory(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        seconds = command(
            data / "nell/claims.parquet", data / "nell/schema.ttl", Path(scratch, "out")
        )
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    print(f"{seconds:.1f} s, {peak:.2f} GB at the peak")


def psl(data: Path, python: str) -> None:
    """Both sides are timed from files to probabilities, after their imports; ours best of 3."""
    schema = data / "nell" / "schema.ttl"
    claims, gold = (pl.read_parquet(data / "nell" / f"{f}.parquet") for f in ("claims", "gold"))
    subjects = claims["subject"].unique().sort().sample(10_000, seed=0)
    claims = claims.filter(pl.col("subject").is_in(subjects.implode()))
    classes = claims["object"].unique().sort()
    # PSL gets integers, which spares it all trouble with quoting.
    subject, kind = (pl.Enum(names) for names in (subjects, classes))
    coded = claims.select(
        pl.col("source").rank("dense"),
        pl.col("subject").cast(subject).to_physical(),
        pl.col("object").cast(kind).to_physical(),
        "confidence",
    )
    axioms = read_graph(schema).statements

    def axiom(word: str) -> pl.DataFrame:
        rows = axioms.filter(pl.col("relation").str.contains(word))
        return rows.select(pl.col("subject", "object").cast(kind).to_physical())

    listed = coded.select("subject", "object").unique()
    tables = {
        "Source": coded.select("source").unique(),
        "Says": coded,
        "Listed": listed,
        "Type": listed,
    }
    tables |= {"Sub": axiom("subClassOf"), "Disjoint": axiom("disjointWith")}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, table in tables.items():
            table.write_csv(folder / f"{name}.csv", include_header=False)
        subprocess.run([python, "-c", PSL, scratch], check=True, capture_output=True)
        theirs, out = np.loadtxt(folder / "seconds"), pl.read_csv(folder / "out.csv")

        claims.write_parquet(file := folder / "claims.parquet")
        times = []
        for _ in range(3):
            wall, cpu = time.perf_counter(), time.process_time()
            items = cobayes.fit(claims=file, graph=schema).items
            times.append((time.perf_counter() - wall, time.process_time() - cpu))
        ours = np.min(times, axis=0)
        whole = command(file, schema, folder / "result")

    inferred = pl.DataFrame(
        {
            "subject": subjects.gather(out[:, 0]),
            "relation": claims["relation"][0],
            "object": classes.gather(out[:, 1]),
            "probability": out[:, 2],
        }
    )
    print(f"{len(listed):,} statements")
    for name, (wall, cpu), table in ("pslpython", theirs, inferred), ("cobayes", ours, items):
        score = evaluate_claims(table, gold)["average_precision"]
        print(f"{name:10} wall {wall:6.2f} s  CPU {cpu:6.2f} s  average precision {score:.3f}")
    print("{:.0f}x in wall time, {:.0f}x in CPU time".format(*theirs / ours))
    print(f"The command, with imports and saving, takes {whole:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=["quality", "trust", "picked", "memory", "psl"])
    parser.add_argument("data", type=Path)
    parser.add_argument("python", nargs="?", default=sys.executable)
    options = parser.parse_args()
    if options.part == "psl":
        psl(options.data, options.python)
    else:
        parts = {"quality": quality, "trust": trust, "picked": picked, "memory": memory}
        parts[options.part](options.data)
