"""The memory that each kind of work is charged before it starts, beside its real peak.

Run: python benchmarks/memory.py [CASE ...] [--scale X] [--lean] [--steps]

Each case is a fit and its saving in a new process. `--lean` leaves out the table of votes, as a
fit does that has no room for it, and `--steps` shows each charge. Linux only.
"""

import argparse
import multiprocessing
import re
import sys
import tempfile
from pathlib import Path

# The kind of vote, its format, and millions of votes.
CASES = {
    "csv": ("classes", "csv", 4),
    "parquet": ("classes", "parquet", 4),
    "frame": ("classes", "frame", 4),
    "json": ("classes", "json", 1.5),
    "jsonl": ("classes", "jsonl", 3),
    "titled-csv": ("classes", "titled", 2),
    "long-ids": ("long_ids", "csv", 2),
    "few-votes": ("few_votes", "parquet", 2),
    "30-classes": ("many_classes", "parquet", 2),
    "features": ("features", "parquet", 3),
    "confidences": ("confidences", "parquet", 3),
    "multi-select": ("multi_select", "parquet", 3),
    "ordinal": ("ordinal", "parquet", 3),
    "numeric": ("numeric", "parquet", 4),
    "comparisons": ("comparisons", "parquet", 3),
    "text": ("text", "parquet", 1.2),
    "vectors": ("vectors", "parquet", 0.5),
    "graph": ("trusted", "nt", 1.5),
    "claims": ("claims", "parquet", 1.2),
    "statements": ("statements", "parquet", 2),
    "closure": ("types", "parquet", 6),
}


def tables_of(kind, count):
    import numpy as np
    import polars as pl
    import workloads

    if kind == "types":  # each thing has twenty
        things, kinds = (
            workloads.named(*each) for each in (("x", np.arange(count // 20)), ("c", range(20)))
        )
        below = {"subject": kinds[:-1], "relation": "subClassOf", "object": kinds[1:]}
        typed = {"subject": things, "relation": "type", "object": "c0"}
        return {"graph": pl.concat(map(pl.DataFrame, (below, typed)))}
    if kind == "trusted":
        random = np.random.default_rng(0)
        sizes = {"subject": count // 8, "relation": 20, "object": count // 50}
        terms = {
            n: workloads.named(f"http://example.org/{n}/", random.integers(size, size=count))
            for n, size in sizes.items()
        }
        return {"items": pl.DataFrame(terms)[:10_000], "graph": pl.DataFrame(terms)[10_000:]}
    if kind == "vectors":
        crowd = workloads.Crowd(count)
        work = crowd.classes(
            embedding=crowd.random.normal(size=(crowd.size, 256)).astype(np.float32)
        )
        return work.tables | {"votes": work.votes}
    if kind == "many_classes":
        return {"votes": workloads.Crowd(count).classes(workloads.named("c", range(30))).votes}
    work = getattr(workloads, kind, workloads.classes)(count)
    changed = {
        "long_ids": ["https://example.org/" + "folder/" * 10 + pl.col("item", "assessor")],
        "few_votes": [pl.format("i{}", pl.int_range(pl.len()) * 2 // 3).alias("item")],
    }
    votes = work.votes.with_columns(
        each.name.keep() if kind == "long_ids" else each for each in changed.get(kind, [])
    )
    return work.tables | ({"votes": votes} if len(votes) else {})


def write(folder, kind, format, count):
    import polars as pl

    for role, table in tables_of(kind, count).items():
        suffix = {"frame": "parquet", "titled": "csv"}.get(format, format)
        with (folder / f"{role}.{suffix}").open("wb") as file:
            file.write(b"Votes\n" * (format == "titled"))
            file.flush()
            if format == "nt":
                lines = table.select(pl.format("<{}> <{}> <{}> .", *table.columns))
                lines.write_csv(file, include_header=False)
            else:
                getattr(table, f"write_{suffix.replace('jsonl', 'ndjson')}")(file)


def peak():
    """Since the last call."""
    found = re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
    Path("/proc/self/clear_refs").write_text("5")
    return int(found[1]) * 1024


def measure(case, folder, lean, steps):
    import polars as pl

    from cobayes import memory

    charges, peaks, asked = [], [], []

    def has_room(size):
        """Fails only where that leaves out the table of votes."""
        caller = sys._getframe(1).f_code.co_name
        if lean and caller == "with_room":
            return False
        if size > 20_000_000:
            peaks.append(peak())
            if size > memory.memory_held() / 3:  # as near the limit
                memory.settle()
            charges.append(memory.memory_held() + size)
            asked.append(sys._getframe(2 if caller == "require_memory" else 1).f_code.co_name)
        return True

    memory.has_room = has_room
    memory.has_room_now = lambda size: sys._getframe(1).f_code.co_name != "require_room_to_encode"
    import cobayes

    given = {path.stem: path for path in folder.iterdir()}
    if case == "frame":
        given["votes"] = pl.read_parquet(given["votes"])
    if case == "closure":
        cobayes.closure(given["graph"], output=folder / "closed.csv")
    else:
        cobayes.fit(**given).save(folder / "out")
    peaks.append(peak())
    charged, real = max(charges, default=0) / 1e9, max(peaks) / 1e9
    print(f"{case:14} {charged:8.2f} {real:8.2f} {charged / real:8.2f}", flush=True)
    for step in zip(asked, charges, peaks[1:], strict=True) if steps else ():
        print(f"  {step[0][:12]:12} {step[1] / 1e9:8.2f} {step[2] / 1e9:8.2f}", flush=True)


def apart(work, *arguments):
    process = multiprocessing.get_context("spawn").Process(target=work, args=arguments)
    process.start()
    process.join()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--scale", type=float, default=1.0, help="times the usual sizes")
    parser.add_argument("--lean", action="store_true")
    parser.add_argument("--steps", action="store_true")
    options = parser.parse_args()
    print(f"{'GB':14} {'charged':>8} {'peak':>8} {'ratio':>8}", flush=True)
    for case in options.cases or CASES:
        kind, format, millions = CASES[case]
        with tempfile.TemporaryDirectory() as scratch:
            apart(write, Path(scratch), kind, format, int(millions * options.scale * 1e6))
            apart(measure, case, Path(scratch), options.lean, options.steps)
