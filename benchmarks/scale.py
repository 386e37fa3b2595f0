"""How the time and peak memory of `cobayes fit` grow from one million votes to ten.

Run: python benchmarks/scale.py [--shapes plain ...] [--votes N N ...]
For a hundred million: python benchmarks/scale.py --shapes plain --votes 100000000
For a thousand classes: python benchmarks/scale.py --shapes wide --votes 200000
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PART = 2_000_000  # votes made at a time
SHAPES = {
    "plain": {},
    "assessors": {"assessors": 1_000_000},
    "classes": {"classes": 500, "panel": 100},  # memory goes by items × classes, not by votes
    "wide": {"classes": 1000},  # only if named: its table of probabilities is very large
    "crowded": {},  # one item has a tenth of the votes: a million of ten
}


def write_votes(path, count, shape):
    """By default five votes an item from 2,000 assessors. Ids are text, and each part shuffled."""
    import numpy as np
    import polars as pl

    size = {"assessors": 2000, "classes": 2, "panel": 5} | SHAPES[shape]
    assessors, classes, panel = size.values()
    random = np.random.default_rng(0)
    skill = random.beta(3, 2, assessors + count // 10)
    truth = random.integers(classes, size=count // panel)
    crowd = count // 10 if shape == "crowded" else 0
    stride = assessors // panel  # each seat on an item's panel has its own assessors
    for start in range(0, count, PART):
        vote = start + random.permutation(min(PART, count - start))
        seat, item = np.divmod(vote, count // panel)
        assessor = seat * stride + random.integers(stride, size=len(vote))
        on_one = vote < crowd
        item[on_one], assessor[on_one] = 0, assessors + vote[on_one]
        knows = random.random(len(vote)) < skill[assessor]
        label = np.where(knows, truth[item], random.integers(classes, size=len(vote)))
        codes = pl.DataFrame({"item": item, "assessor": assessor, "label": label})
        named = codes.select(
            pl.format(f"{name[0]}{{}}", name).alias(name) for name in codes.columns
        )
        named.write_parquet(path.with_suffix(f".{start:012}"))
    parts = sorted(path.parent.glob(f"{path.stem}.0*"))
    pl.scan_parquet(parts).sink_parquet(path)
    for part in parts:
        part.unlink()


def measure(count, shape):
    """Seconds on the clock and of the processors, and peak GB, of a fit in a new process."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "votes.parquet")
        # A child's peak starts at its parent's memory, so this process never holds the votes.
        writer = multiprocessing.Process(target=write_votes, args=(path, count, shape))
        writer.start()
        writer.join()
        command = [sys.executable, "-m", "cobayes", "fit", path, "-o", Path(scratch, "out")]
        start = time.perf_counter()
        fit = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(fit.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        sys.exit(f"the fit of {count:,} votes ({shape}) failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return seconds, usage.ru_utime + usage.ru_stime, peak / 1e9


def main(shapes, counts):
    measure(200_000, "plain")  # compiles the kernels
    print(f"{'shape':10} {'votes':>12} {'seconds':>8} {'CPU':>8} {'GB':>8}")
    for shape in shapes:
        figures = []
        for count in counts:
            figures.append(measure(count, shape))
            print(f"{shape:10} {count:12,}", *(f"{x:8.2f}" for x in figures[-1]), flush=True)
        if len(counts) > 1:
            growth = (last / first for first, last in zip(figures[0], figures[-1], strict=True))
            print(f"{shape:10} {'growth':>12}", *(f"{x:7.1f}x" for x in growth), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--shapes", nargs="+", choices=SHAPES, default=[s for s in SHAPES if s != "wide"]
    )
    parser.add_argument("--votes", nargs="+", type=int, default=[1_000_000, 10_000_000])
    arguments = parser.parse_args()
    main(arguments.shapes, arguments.votes)
