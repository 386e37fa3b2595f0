"""Measure `cobayes serve` on loopback. It starts its own server, and stops by itself.

python benchmarks/serve.py load [--votes 1000000] [--clients 100] [--seconds 30]
python benchmarks/serve.py kills [--kills 50]
python benchmarks/serve.py team [--teams 6]
"""

import argparse
import asyncio
import json
import os
import random
import re
import secrets
import subprocess
import sys
import tempfile
import time
from collections import Counter, deque
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import polars as pl

import cobayes

TOKEN = secrets.token_urlsafe(24)
REDUNDANCY = 7  # votes an item
SHARES = np.arange(1, 19) / 24
WAYS = "The server names who", "The owner pauses as advised", "Everybody at one pace"


class Client:
    """One connection. It does little, since it shares the cores with the server."""

    def __init__(self, port, token=TOKEN):
        self.port, self.token, self.streams = port, token, None

    async def call(self, method, path, body=None):
        self.streams = self.streams or await asyncio.open_connection("127.0.0.1", self.port)
        (reader, writer), data = self.streams, b"" if body is None else json.dumps(body).encode()
        head = (
            f"{method} /api/{path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(data)}\r\n"
        )
        writer.write(f"{head}Authorization: Bearer {self.token}\r\n\r\n".encode() + data)
        head = await reader.readuntil(b"\r\n\r\n")
        reply = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        if head[9:12] == b"429":
            await asyncio.sleep(0.05)
            return await self.call(method, path, body)
        assert head[9:10] == b"2", reply
        return json.loads(reply)

    async def invite(self, name):
        return Client(self.port, (await self.call("POST", "people", {"name": name}))["token"])


@contextmanager
def serving(folder):
    """The command's process, and the port that it says it has."""
    command = [sys.executable, "-m", "cobayes", "serve", str(folder), "--port", "0"]
    environment = os.environ | {"COBAYES_TOKEN": TOKEN}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            found = (re.search(r"127\.0\.0\.1:(\d+)", line) for line in server.stdout)
            yield server, int(next(filter(None, found))[1])
        finally:
            server.kill()


def cpu_seconds(server):
    """Its own, without the processes of its fits. Only Linux tells."""
    with suppress(OSError):
        fields = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return np.nan


async def load(folder, options):
    crowd = cobayes.simulate(options.votes // 5, 1000, 5)
    result = cobayes.fit(crowd.votes)
    result.save(folder)
    labels, items = result.summary["classes"], result.items["item"].to_list()
    names, acknowledged = result.assessors["assessor"].to_list()[: options.clients], set()

    async def post(client, name):
        vote = {"item": random.choice(items), "assessor": f"{name}-bot", "label": labels[0]}
        await client.call("POST", "votes", [vote])
        acknowledged.add((vote["item"], vote["assessor"]))

    async def answer(client, name):
        path = f"me/answers/{client.question['id']}"
        reply = await client.call("PUT", path, {"label": random.choice(labels)})
        acknowledged.add((client.question["id"], name))
        client.question = reply["question"]

    async def run(title, clients, step, rate=None):
        """Each client sends as fast as it is answered, or its share of `rate`."""
        start, cpu, waits, fitting = time.perf_counter(), cpu_seconds(server), [], [False]

        async def work(client, name):
            gap = len(clients) / rate if rate else 0
            due = start + gap * random.random()
            while (now := time.perf_counter()) < start + options.seconds:
                if due > now:
                    await asyncio.sleep(due - now)
                sent, due = time.perf_counter(), due + gap
                await step(client, name)
                waits.append((1000 * (time.perf_counter() - sent), fitting[-1]))

        async def watch():
            while time.perf_counter() < start + options.seconds:
                fitting.append((await owner.call("GET", "progress"))["fit"]["running"])
                await asyncio.sleep(0.5)

        await asyncio.gather(watch(), *map(work, clients, names))
        wait, in_fit = np.array(waits).T
        during = np.percentile(wait[in_fit > 0], 99) if in_fit.any() else np.nan
        print(
            f"{title:42}{len(wait) / (time.perf_counter() - start):8,.0f}{np.median(wait):8.1f}"
            f"{np.percentile(wait, 99):8.1f}{during:11.1f}{in_fit.mean():9.0%}"
            f"{1000 * (cpu_seconds(server) - cpu) / len(wait):8.2f}",
            flush=True,
        )

    with serving(folder) as (server, port):
        owner = Client(port)
        voters = [await owner.invite(name) for name in names]
        for voter in voters:
            voter.question = (await voter.call("POST", "me/next"))["question"]
        print(f"{options.clients} clients on {options.votes:,} votes; times in ms")
        print(
            f"{'':42}{'votes/s':>8}{'median':>8}{'99%':>8}{'in a refit':>11}{'of votes':>9}     CPU"
        )
        await run("Answer and get the next, 1,000 a second", voters, answer, 1000)
        await run("Answer and get the next, flat out", voters, answer)
        await run("POST /api/votes, one each, flat out", [Client(port) for _ in names], post)
    counted = cobayes.load(folder).summary["votes"] - result.summary["votes"]
    print(f"Acknowledged {len(acknowledged):,}; after a kill the folder has {counted:,} more")


async def kills(folder, options):
    """Kill the server at a random moment of voting and fitting, with commands between."""
    result = cobayes.fit(cobayes.simulate(500, 20, 3).votes)
    result.save(folder)
    labels, items = result.summary["classes"], result.items["item"].to_list()
    sent, acknowledged, lost = set(), set(), set()

    async def work(client, name):
        with suppress(OSError, asyncio.IncompleteReadError):
            for item in random.sample(items, len(items)):
                sent.add(vote := (item, name, random.choice(labels)))
                row = dict(zip(("item", "assessor", "label"), vote, strict=True))
                await client.call("POST", "votes", [row])
                acknowledged.add(vote)
                await asyncio.sleep(0.01)

    for kill in range(options.kills):
        with serving(folder) as (_, port):
            clients = asyncio.gather(*(work(Client(port), f"bot{kill}-{n}") for n in range(8)))
            await asyncio.sleep(random.uniform(0.1, 1.5))
        await clients
        if kill % 5 == 1:
            cobayes.update(folder, items=pl.DataFrame({"item": [f"new{kill}"]}))
        if kill % 10 == 2:
            cobayes.undo(folder)
        votes = cobayes.load(folder).inputs.votes.filter(pl.col("assessor").str.starts_with("bot"))
        held = Counter(votes.select("item", "assessor", "label").rows())
        assert held.keys() <= sent and max(held.values(), default=1) == 1
        lost |= acknowledged - held.keys()
    print(f"{options.kills} kills: {len(acknowledged):,} votes acknowledged, {len(lost)} lost")


async def team(folder, options):
    """Twenty people, two of them spammers, on 600 items. Truth serves only to score."""
    goals, curves = [], {way: [] for way in WAYS}
    for seed in range(100, 100 + options.teams):
        crowd = cobayes.simulate(600, 20, 20, classes=2 + seed % 3, seed=seed)
        votes = crowd.votes.select("item", "assessor", "label")
        draws = (votes.sample(fraction=1, shuffle=True, seed=draw) for draw in range(5))
        for fixed in (each.group_by("item").head(REDUNDANCY) for each in draws):
            fitted = cobayes.evaluate(cobayes.fit(fixed), crowd.truth)["accuracy"]
            goals.append((majority(fixed, crowd.truth), fitted))
        for way, each in curves.items():
            each.append(
                [a async for a in campaign(folder / f"{seed} {way}", votes, crowd.truth, way)]
            )
    goals = np.mean(goals, axis=0)
    print(
        f"{REDUNDANCY} votes an item give {goals[0]:.3f} by majority, and {goals[1]:.3f} by cobayes"
    )
    print(f"{'':28}{'With half of them':>18}{'Share to match majority':>25}{'cobayes':>9}")
    for way, each in curves.items():
        curve = np.mean(each, axis=0)
        shares = np.interp(goals, np.maximum.accumulate(curve), SHARES, right=np.nan)
        print(f"{way:28}{np.interp(0.5, SHARES, curve):18.3f}{shares[0]:25.0%}{shares[1]:9.0%}")


async def campaign(folder, votes, truth, way):
    """From no votes; yields the accuracy at each of the `SHARES` of fixed redundancy's votes."""
    said = {(item, who): label for item, who, label in votes.iter_rows()}
    items, labels = votes.select("item").unique(), votes["label"].unique().sort().to_list()
    with cobayes.serve(folder, items=items, labels=labels, port=0, wait=False) as server:
        owner, cast = Client(urlsplit(server.url).port, server.token), 0
        people = deque(
            [(who, await owner.invite(who)) for who in votes["assessor"].unique().sort()]
        )
        for budget in (SHARES * REDUNDANCY * len(items)).round().astype(int).tolist():
            if way == WAYS[0] and cast:
                asked = (await owner.call("POST", "next", {"n": budget - cast}))["questions"]
                rows = [{name: each[name] for name in ("item", "assessor")} for each in asked]
                rows = [row | {"label": said[row["item"], row["assessor"]]} for row in rows]
                cast += (await owner.call("POST", "votes", rows))["accepted"]
            while cast < budget:
                who, client = people.popleft()
                if question := (await client.call("POST", "me/next"))["question"]:
                    label = said[question["content"][0]["value"], who]
                    await client.call("PUT", f"me/answers/{question['id']}", {"label": label})
                    people.append((who, client))
                    cast += 1
            server.settle()
            yield cobayes.evaluate(folder, truth)["accuracy"]
            if way == WAYS[1]:
                for who in (await owner.call("GET", "progress"))["advice"]["pause"]:
                    await owner.call("PATCH", f"people/{who}", {"paused": True})


def majority(votes, truth):
    """Its accuracy, where a tie among k labels counts 1/k."""
    leaders = (
        votes.group_by("item", "label").len().filter(pl.col("len") == pl.max("len").over("item"))
    )
    right = (
        leaders.join(truth, on="item")
        .group_by("item")
        .agg((pl.col("label") == pl.col("label_right")).mean())
    )
    return right["label"].mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["load", "kills", "team"])
    for name, default in {
        "votes": 10**6,
        "clients": 100,
        "seconds": 30,
        "kills": 50,
        "teams": 6,
    }.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        measure = globals()[options.measure](Path(folder, "result"), options)
        asyncio.run(asyncio.wait_for(measure, timeout=1800))
