"""Replay real crowds, revealing only the votes that `next` asks for; or time it beside a fit.

python benchmarks/replay.py [--sets 'crowd/*'] [--draws N] [--data DATA]
python benchmarks/replay.py --speed
"""

import argparse
import time
from pathlib import Path

import polars as pl

import cobayes

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
BUDGETS = (10, 15, 20, 25, 30, 35, 40, 50, 60)  # percent of the votes, after each batch
SCORED = (20, 25, 30, 40, 60)
DRAWS = 10  # each with other ids, whose order breaks ties
PAIR = ["item", "assessor"]


class Replay:
    """The fit knows who exists and which pairs can be asked. Gold serves only to score."""

    def __init__(self, folder, seed):
        def read(name):
            table = pl.read_csv(folder / f"{name}.csv", infer_schema=False)
            return table.with_columns(pl.col("^(item|assessor)$").hash(seed).cast(pl.String))

        self.votes, self.gold, self.seed = read("votes"), read("gold"), seed
        self.shuffled = self.votes.sample(fraction=1, shuffle=True, seed=seed)
        self.in_turn = self.shuffled.sort(pl.int_range(pl.len()).over("item"), "item")
        self.given = {f"{name}s": self.votes.select(name).unique() for name in PAIR}
        if folder.parent.name == "content":
            self.given["items"] = read("items")
        if (folder / "schema.ttl").exists():
            self.given |= {"items": read("items"), "graph": folder / "schema.ttl"}

    def fit(self, seen):
        return cobayes.fit(seen if len(seen) else None, **self.given)

    def accuracy(self, result):
        return cobayes.evaluate(result, self.gold)["accuracy"]

    def buy(self, result, seen, n, *, heed=False):
        """`seen`, and the real votes on the next `n` questions, or on those worth asking."""
        hidden = self.votes.join(seen, on=PAIR, how="anti")
        questions = result.next(n, pairs=hidden.select(PAIR))
        asked = questions.head(questions.advice.worthwhile if heed else n)
        return pl.concat([seen, hidden.join(asked, on=PAIR, how="semi")])

    def chosen(self):
        seen = self.votes.clear()
        result = self.fit(seen)
        for budget in BUDGETS:
            seen = self.buy(result, seen, len(self.votes) * budget // 100 - len(seen))
            result = self.fit(seen)
            if budget in SCORED:
                yield f"next {budget}", self.accuracy(result)

    def advised(self):
        """Batches of a tenth of the votes, until under a tenth of one is worth asking."""
        seen, batch = self.votes.clear(), len(self.votes) // 10
        result, bought = self.fit(seen), batch
        while bought >= batch / 10 and len(seen) < len(self.votes):
            before, seen = len(seen), self.buy(result, seen, batch, heed=True)
            result, bought = self.fit(seen), len(seen) - before
        yield "stopped at", len(seen) / len(self.votes)
        yield "then", self.accuracy(result)
        yield "all votes", self.accuracy(self.fit(self.votes))

    def checked(self):
        """After round-robin's 40% of the votes, an expert settles a tenth of the gold items."""
        result = self.fit(self.in_turn.head(len(self.votes) * 40 // 100))
        ranked = result.next(len(result.items), expert=True).select("item")
        gold, n = ranked.join(self.gold, on="item", maintain_order="left"), len(self.gold) // 10
        for name, known in (("chosen", gold.head(n)), ("random", gold.sample(n, seed=self.seed))):
            yield f"expert {name}", self.accuracy(result.update(known=known))

    def blind(self):
        """At random, and round-robin: a vote on each item in turn."""
        for name, votes in (("random", self.shuffled), ("round-robin", self.in_turn)):
            for budget in SCORED:
                seen = votes.head(len(votes) * budget // 100)
                yield f"{name} {budget}", self.accuracy(self.fit(seen))


def speed():
    """Best of five, in seconds, on a million votes."""

    def best(work):
        times = []
        for _ in range(5):
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
        return min(times)

    for assessors, classes, topics in ((1000, 2, 1), (20_000, 5, 1), (1000, 2, 10)):
        crowd = cobayes.simulate(200_000, assessors, 5, classes=classes, topics=topics)

        def fit(crowd=crowd, topics=topics):
            return cobayes.fit(crowd.votes, items=crowd.items if topics > 1 else None)

        result = fit()
        row = {"assessors": assessors, "classes": classes, "topics": topics, "fit": best(fit)}
        yield row | {f"next {n}": best(lambda n=n, r=result: r.next(n)) for n in (1000, 100_000)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--sets", default="crowd/*")
    parser.add_argument("--draws", type=int, default=DRAWS)
    parser.add_argument("--speed", action="store_true")
    given = parser.parse_args()
    pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=300, float_precision=3)
    pl.Config.set_tbl_formatting("ASCII_MARKDOWN").set_tbl_hide_column_data_types()
    if given.speed:
        print(pl.DataFrame(speed()))
        return
    folders = sorted(given.data.glob(given.sets))
    replays = ((f.name, Replay(f, seed)) for f in folders for seed in range(given.draws))
    scores = pl.DataFrame(
        dict([*r.chosen(), *r.blind(), *r.advised(), *r.checked()], set=name, draw=r.seed)
        for name, r in replays
    )
    draws = scores.drop("set").group_by("draw").mean()
    rows = [
        scores.group_by("set", maintain_order=True).mean(),
        draws.mean().with_columns(set=pl.lit("mean")),
        draws.min().with_columns(set=pl.lit("lowest mean of a draw")),
    ]
    print(pl.concat(rows, how="diagonal_relaxed").drop("draw"))


if __name__ == "__main__":
    main()
