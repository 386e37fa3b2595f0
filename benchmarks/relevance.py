"""Speed and memory of the relevance scorer, and its bundled model.

python benchmarks/relevance.py speed DATA   the corpus pass against CountVectorizer
python benchmarks/relevance.py scale DATA   a corpus of the WSDM Cup's size (6 GB of scratch)
python benchmarks/relevance.py bundle DATA  refit the bundled model, and score relations left out

DATA holds the Cup's *.train and *.kb, wiki-sentences.gz, descriptions.parquet and
nationality.aliases.
"""

import argparse
import gzip
import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from cobayes.compute import silent, thread_count
from cobayes.relevance.default import DefaultScorer, bundled, regression
from cobayes.relevance.default.gather import Gathered
from cobayes.relevance.measures import measure
from cobayes.relevance.tables import read_pairs
from cobayes.relevance.task import Task

RELATIONS = ("profession", "nationality")


def bundle(data: Path) -> None:
    """It learns from the scores with all text, with each kind alone, and with no knowledge base."""
    sentences, descriptions = data / "wiki-sentences.gz", data / "descriptions.parquet"
    kb, runs = [data / f"{name}.kb" for name in RELATIONS], {}
    for name, given in {
        "both": (sentences, descriptions, kb),
        "sentences": (sentences, None, kb),
        "descriptions": (None, descriptions, kb),
        "no kb": (None, descriptions, None),
    }.items():
        task = Task(
            train=[data / f"{name}.train" for name in RELATIONS],
            **dict(zip(("sentences", "descriptions", "kb"), given, strict=True)),
            aliases=data / "nationality.aliases",
            progress=silent,
        )
        runs[name] = task.train, DefaultScorer(task.candidates, task.corpus, None)

    def fit(relations: list[str]) -> tuple[dict, list[str]]:
        parts = [(t.filter(pl.col("relation").is_in(relations)), m) for t, m in runs.values()]
        table = pl.concat(bundled.design(model.features[rows["row"]]) for rows, model in parts)
        scores = np.concatenate([rows["score"] for rows, _ in parts])
        names = sorted(table.columns)
        spread = np.where(np.isin(names, ["constant", "candidates"]), 1.0, 0.1)
        weights, left_out = regression.binomial_regression(table[names].to_numpy() * spread, scores)
        return {
            "linear": weights * spread,
            "calibration": regression.calibrate(left_out, scores),
        }, names

    def show(title: str, rows: pl.DataFrame, scores: pl.Series) -> None:
        rows = rows.with_columns(guess=scores).sort("relation", "subject_key")
        run = rows.select(pl.struct("relation", "subject_key")).to_series()
        figures = measure(run, rows["score"], rows["guess"])
        print(f"{title:40}", *(f"{key} {figures[key]:.3f}" for key in ("acc", "asd", "tau")))

    for name, (rows, model) in runs.items():
        for relation, other in (RELATIONS, RELATIONS[::-1]):
            own = rows.filter(relation=relation)
            show(
                f"{relation} left out, {name}",
                own,
                model.predict(fit([other])[0], own["row"].to_numpy())["score"],
            )
    for relations in (RELATIONS, RELATIONS[:1], RELATIONS[1:]):
        own = rows.filter(pl.col("relation").is_in(relations))
        show(f"always 5, {' and '.join(relations)}", own, pl.repeat(5, len(own), eager=True))
    fitted, names = fit(list(RELATIONS))
    saved = {
        "calibration": fitted["calibration"].round(3).tolist(),
        "weights": dict(zip(names, fitted["linear"].round(3).tolist(), strict=True)),
    }
    bundled.FILE.write_text(json.dumps(saved, indent=2) + "\n")


def speed(data: Path) -> None:
    """Both sides read the compressed file. Ours looks for every pair of the knowledge base."""
    from sklearn.feature_extraction.text import CountVectorizer

    corpus, kb = data / "wiki-sentences.gz", [data / f"{name}.kb" for name in RELATIONS]
    task = Task(
        pairs=pl.concat(map(read_pairs, kb)),
        train=[data / f"{name}.train" for name in RELATIONS],
        kb=kb,
        sentences=corpus,
        aliases=data / "nationality.aliases",
        progress=silent,
    )

    def vectorize() -> None:
        with gzip.open(corpus, "rt", encoding="utf-8") as lines:
            CountVectorizer().fit_transform(lines)

    rivals = {"cobayes": lambda: Gathered(task.candidates, task.corpus), "scikit-learn": vectorize}
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in rivals}
    for _ in range(3):
        for name, run in rivals.items():
            wall, cpu = time.perf_counter(), time.process_time()
            run()
            times[name].append((time.perf_counter() - wall, time.process_time() - cpu))
    ours, theirs = (np.min(runs, axis=0) for runs in times.values())
    for clock, our, their in zip(("wall", "CPU"), ours, theirs, strict=True):
        print(f"{clock:4}  cobayes {our:.2f} s  CountVectorizer {their:.2f} s  {their / our:.1f}x")
    print(f"best of 3, {thread_count()} threads")


def scale(data: Path, sentences: int, subjects: int, model: str) -> None:
    """Train on the real scores, and score every pair of a knowledge base of `subjects`."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        names = _write_corpus(data, folder / "sentences", sentences, subjects)
        pairs = pl.concat([_write_kb(data, folder, relation, names) for relation in RELATIONS])
        pairs.write_parquet(folder / "pairs.parquet")
        command = [sys.executable, "-m", "cobayes", "score", "pairs.parquet", "-o", "scores"]
        command += ["--sentences", "sentences", "--model", model]
        command += ["--aliases", str(data / "nationality.aliases")]
        for relation in RELATIONS:
            command += ["--train", str(data / f"{relation}.train"), "--kb", f"{relation}.parquet"]
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True)
        wall, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    print(f"{sentences:,} sentences, {len(names):,} subjects, {len(pairs):,} pairs")
    print(f"{wall:.0f} s wall, {used.ru_utime + used.ru_stime:.0f} s CPU, peak {peak:.2f} GB")


def _write_corpus(data: Path, path: Path, sentences: int, subjects: int) -> pl.DataFrame:
    """Repeat the corpus, each time linking to another numbered copy of its subjects."""
    text = gzip.decompress((data / "wiki-sentences.gz").read_bytes())
    linked = sorted({name.decode() for name in re.findall(rb"\[([^\[\]|]+)\|", text)})
    suffixes = ["", *(f" {copy}" for copy in range(1, -(-subjects // len(linked))))]
    lines = text.count(b"\n")
    with path.open("wb") as file:
        for copy, done in enumerate(range(0, sentences, lines)):
            part = text.replace(b"|", f"{suffixes[copy % len(suffixes)]}|".encode())
            file.writelines(part.splitlines(keepends=True)[: sentences - done])
    originals = pl.DataFrame({"original": linked}).select(pl.all().str.replace_all("_", " "))
    copies = pl.DataFrame({"suffix": suffixes}).join(originals, how="cross").head(subjects)
    return copies.select("original", subject=pl.col("original") + pl.col("suffix"))


def _write_kb(data: Path, folder: Path, relation: str, names: pl.DataFrame) -> pl.DataFrame:
    """Each copy has its original's types or a random one, and a fifth of them one more."""
    kb = read_pairs(data / f"{relation}.kb").select("subject", "object")

    def drawn(table: pl.DataFrame, seed: int) -> pl.DataFrame:
        objects = kb["object"].sample(len(table), with_replacement=True, seed=seed)
        return table.select("subject", objects)

    kept = names.join(kb, left_on="original", right_on="subject").select("subject", "object")
    untyped = names.join(kept, on="subject", how="anti")
    further = names.sample(fraction=0.2, seed=0)
    facts = pl.concat([kept, drawn(untyped, 1), drawn(further, 2)]).unique().sort("subject")
    facts.write_parquet(folder / f"{relation}.parquet")
    return facts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("benchmark", choices=["speed", "scale", "bundle"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--sentences", type=int, default=33_000_000)
    parser.add_argument("--subjects", type=int, default=385_000)
    parser.add_argument("--model", default="default")
    given = parser.parse_args()
    if given.benchmark == "speed":
        speed(given.data)
    elif given.benchmark == "bundle":
        bundle(given.data)
    else:
        scale(given.data.resolve(), given.sentences, given.subjects, given.model)
