"""Fit a simulated crowd on worker processes and on one machine; count the bytes of each sweep.

Run: python benchmarks/cluster.py [--votes N] [--assessors N] [--workers N] [--classifier]

Bytes are those that the scheduler, the workers and the client write to their sockets, so a value
that passes through the scheduler counts twice. `--classifier` adds a term that, like rules, trades
an array of items with the votes in every sweep.
"""

import argparse
import logging
import os
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl
from distributed import Client, LocalCluster
from numpy.random import default_rng

import cobayes
from cobayes.backends.dask.shards import RemoteShards


def written():
    """The bytes that this process has written to sockets since the first call."""
    from distributed.comm.tcp import TCP

    if not hasattr(TCP, "written"):
        TCP.written, write = 0, TCP.write

        async def counting(self, *arguments, **options):
            size = await write(self, *arguments, **options)
            TCP.written += size
            return size

        TCP.write = counting
    return TCP.written


def peak_memory():
    """In MB. `ru_maxrss` would start from the parent's."""
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) // 1000


def write_crowd(options, folder):
    """Sixteen files in random order, so that each item's ten votes are scattered over them."""
    crowd = cobayes.simulate(options.votes // 10, options.assessors, 10)
    (folder / "votes").mkdir()
    for number, rows in enumerate(crowd.votes.iter_slices(options.votes // 16)):
        rows.write_parquet(folder / "votes" / f"{number:02}.parquet")
    guess = pl.Series(f"p_{crowd.truth['label'][0]}", default_rng(0).random(len(crowd.items)))
    crowd.items.with_columns(guess).write_parquet(folder / "items.parquet")


def main(options, folder):
    with ProcessPoolExecutor(1, get_context("spawn")) as apart:  # keeps the client's memory clean
        apart.submit(write_crowd, options, folder).result()
    given = {"sweeps": 12, "items": folder / "items.parquet" if options.classifier else None}
    folder /= "votes"

    with (
        LocalCluster(
            n_workers=options.workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
            env={"COBAYES_THREADS": "1", "POLARS_MAX_THREADS": "1"},
        ) as cluster,
        Client(cluster) as client,
    ):
        cobayes.fit(cobayes.simulate().votes, cluster=client, sweeps=2)  # imports and compiles
        idle = peak_memory()
        traffic, sweeps, sweep = Counter(), [], RemoteShards.sweep

        def clock():
            return np.array([written() + sum(client.run(written).values()), time.perf_counter()])

        def timed(shards, *shared):
            start = clock()
            traffic.setdefault("reading and encoding", (start - begun)[0])
            statistics = sweep(shards, *shared)
            if options.classifier:
                shards.marked("likelihood")  # the engine is about to ask
            sweeps.append(clock() - start)
            return statistics

        RemoteShards.sweep, begun = timed, clock()
        spread = cobayes.fit(folder, cluster=client, **given)
        traffic["whole fit"], seconds = clock() - begun
        memory = f"workers {sorted(client.run(peak_memory).values())}"
        memory += f", client with scheduler {peak_memory()} (before the fit {idle})"

    start = time.perf_counter()
    alone = cobayes.fit(folder, **given)
    alone._complete()  # as a fit on a cluster does, before its client can close
    seconds_alone = time.perf_counter() - start
    gap = np.abs(alone.items["confidence"].to_numpy() - spread.items["confidence"].to_numpy()).max()
    print(f"{options.votes:,} votes, {options.workers} workers, {os.cpu_count()} cores")
    print(f"seconds: {seconds:.1f} on the cluster, {seconds_alone:.1f} without")
    print(f"largest difference in confidence: {gap:.1e}")
    print(f"peak memory, MB: {memory}")
    size, duration = np.array(sweeps).T
    print(f"MB in each sweep: {np.round(size / 1e6, 2).tolist()}")
    print(f"median sweep: {np.median(size) / 1e6:.2f} MB, {np.median(duration):.2f} s")
    for stage, total in traffic.items():
        print(f"{stage}: {total / 1e6:.0f} MB, {total / options.votes:.0f} bytes a vote")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--votes", type=int, default=10_000_000)
    parser.add_argument("--assessors", type=int, default=1000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--classifier", action="store_true")
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
