"""Time the reader beside the plainest way to get the same million votes into Polars.

Run: python benchmarks/reading.py
"""

import argparse
import gzip
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from cobayes.read import read_inputs


def make_votes(count):
    """Five votes an item from 2,000 assessors, with string ids and the rows shuffled."""
    rng = np.random.default_rng(0)
    codes = pl.DataFrame(
        {
            "task": rng.permutation(count) // 5,
            "worker": rng.integers(2000, size=count),
            "label": rng.integers(5, size=count),
        }
    )
    return codes.select(pl.format(f"{name}-{{}}", name).alias(name) for name in codes.columns)


def make_cases(votes, folder):
    """For each form of input: the source, and Polars' own way to read it."""
    csv, packed, parquet, lines = (folder / f"v.{e}" for e in ("csv", "csv.gz", "parquet", "jsonl"))
    votes.write_csv(csv)
    packed.write_bytes(gzip.compress(csv.read_bytes(), 1))
    votes.write_parquet(parquet)
    votes.write_ndjson(lines)
    return {
        "CSV": (csv, lambda path: pl.read_csv(path, infer_schema=False)),
        "CSV, gzipped": (packed, lambda path: pl.read_csv(path, infer_schema=False)),
        "Parquet": (parquet, pl.read_parquet),
        "JSON Lines": (lines, pl.read_ndjson),
        "Polars": (votes, pl.DataFrame),
        "Arrow": (votes.to_arrow(), pl.DataFrame),
        "pandas": (pd.DataFrame(votes.to_dict(as_series=False)), pl.from_pandas),
        "pandas, objects": (votes.to_pandas().astype(object), pl.from_pandas),
    }


def milliseconds(read, source):
    start = time.perf_counter()
    read(source)
    return 1000 * (time.perf_counter() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--votes", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    print("| Input | cobayes, ms | Polars alone, ms |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, (source, plain) in make_cases(make_votes(arguments.votes), Path(folder)).items():
            # Taking turns lets a busy moment slow both alike.
            runs = [
                (milliseconds(read_inputs, source), milliseconds(plain, source))
                for _ in range(arguments.repeats)
            ]
            ours, theirs = np.min(runs, axis=0)
            print(f"| {name} | {ours:.1f} | {theirs:.1f} |")


if __name__ == "__main__":
    main()
