"""Fit the numbers of content in `tuning.json`, and score each family of sets without its own.

python benchmarks/content.py [DATA] [--write] [--draws N] [--embeddings MODEL]
python benchmarks/content.py [DATA] --speed
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from trust_scores import DATA, family, text_table

import cobayes
from cobayes.data.tables import class_codes
from cobayes.io.sentences import SentenceModel
from cobayes.model import tuning as home
from cobayes.model.maths.logodds import softmax
from cobayes.model.terms.weighing import fading

CROWDS = "polarity", "music", "medical_cause", "medical_treat"
BUDGETS = "1", "2", "3", "all", "half"  # votes an item; "half" gives half the items three
GRID = list(product(np.arange(0.7, 1.8, 0.1).round(1), np.arange(0.1, 1.3, 0.1).round(1)))
GOOD = 0.9  # the chance that a simulated good judge knows an answer


@dataclass
class Case:
    name: str
    budget: str
    votes: pl.DataFrame
    items: pl.DataFrame
    gold: pl.DataFrame

    def scores(self, **options):
        figures = cobayes.evaluate(cobayes.fit(self.votes, **options), self.gold)
        return figures["accuracy"], figures["log_loss"]

    @cached_property
    def losses(self):
        """For each pair of numbers in `GRID`. They only scale the term on items with votes."""
        analysis = cobayes.fit(self.votes, items=self.items).analysis
        dataset, terms, tuning = analysis.dataset, dict(analysis.posterior.terms), home.TUNING
        answers = dataset.items.select("item").join(
            self.gold, "item", "left", maintain_order="left"
        )
        truth, votes = (
            class_codes(answers["label"], dataset.codebook.classes),
            dataset.votes.per_item,
        )
        rows = np.flatnonzero((truth >= 0) & (votes > 0))
        term = terms.pop("content", np.zeros((len(truth), 1)))[rows]
        rest, votes = sum(terms.values())[rows], votes[rows, None] - 1
        term = term / tuning.content_weight / fading(votes, tuning.content_decay)
        beliefs = (softmax(rest + weight * fading(votes, decay) * term) for weight, decay in GRID)
        return np.array([-np.log2(p[np.arange(len(rows)), truth[rows]]).mean() for p in beliefs])


def thinned(votes, budget, seed):
    votes = votes.sample(fraction=1, shuffle=True, seed=seed)
    if budget == "half":
        kept = votes["item"].unique().sort().sample(fraction=0.5, seed=seed)
        votes, budget = votes.filter(pl.col("item").is_in(kept.implode())), "3"
    return votes if budget == "all" else votes.group_by("item").head(int(budget))


def cases(data, draws):
    for folder in sorted(data.glob("content/*/")):
        votes, items, gold = (text_table(folder / f"{n}.csv") for n in ("votes", "items", "gold"))
        for budget in BUDGETS:
            for seed in range(1 if budget == "all" else draws):
                yield Case(folder.name, budget, thinned(votes, budget, seed), items, gold)


def good_judges(data):
    """Real content, with one vote an item by a simulated judge who is better than it."""
    for name, size in product(("polarity", "music", "rules_trec"), (300, 700, 5000)):
        items, gold = (text_table(data / "content" / name / f"{n}.csv") for n in ("items", "gold"))
        if size > 2 * len(gold):
            continue
        gold, random = gold.head(size), np.random.default_rng(size)
        guesses = gold["label"].unique().sort().sample(len(gold), with_replacement=True, seed=size)
        said = gold["label"].zip_with(pl.Series(random.random(len(gold)) < GOOD), guesses)
        votes = gold.with_columns(label=said, assessor=pl.lit("judge"))
        yield Case(
            f"good judge, {name}, {size}", "1", votes, items.join(gold, "item", "semi"), gold
        )


def fitted(some):
    weight, decay = GRID[np.argmin(sum(case.losses for case in some))]
    return replace(home.TUNING, content_weight=float(weight), content_decay=float(decay))


def remembering():
    """Let the sentence model embed each set once, and not again for each budget and draw."""
    once = cache(SentenceModel.embed)
    return patch.object(SentenceModel, "embed", lambda model, texts, _: once(model, tuple(texts)))


def speed(data):
    """By command: CPU seconds and peak memory, the best of three."""

    def cost(*arguments):
        command = [sys.executable, "-m", "cobayes", "fit", *map(str, arguments), "--replace"]
        runs = [
            os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0) for _ in "123"
        ]
        assert not any(status for _, status, _ in runs)
        seconds = min(usage.ru_utime + usage.ru_stime for *_, usage in runs)
        return {"seconds": seconds, "GB": min(usage.ru_maxrss for *_, usage in runs) / 2**20}

    real = text_table(data / "content/polarity/items.csv")
    real = real.join(text_table(data / "content/polarity/gold.csv"), on="item")
    with tempfile.TemporaryDirectory() as name:
        votes, items, out = (Path(name, file) for file in ("votes.csv", "items.csv", "out"))
        cobayes.simulate(200_000, 2000, 5).votes.write_csv(votes)
        yield {"input": "a million votes", **cost(votes, "-o", out)}
        for size in (25_000, 100_000, 400_000):
            crowd = cobayes.simulate(size, 2000, 3)
            crowd.votes.write_csv(votes)
            sentences(real, crowd.truth).write_csv(items)
            yield {"input": f"{size:,} sentences", **cost(votes, "--items", items, "-o", out)}


def sentences(real, truth):
    """For each item, 21 words drawn from the real sentences of one class."""
    pools = real.group_by("label").agg(pl.col("text").str.split(" ").explode())["text"]
    for pool, part in zip(pools, parts := truth.partition_by("label"), strict=True):
        words = pool.sample(21 * len(part), with_replacement=True, seed=0).reshape((-1, 21))
        part.replace_column(1, words.arr.join(" ").alias("text"))
    return pl.concat(parts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=DATA)
    parser.add_argument("--write", action="store_true", help="save the numbers in the package")
    parser.add_argument("--draws", type=int, default=3, help="of the votes that are kept")
    parser.add_argument("--embeddings", help="score the four crowds with this sentence model too")
    parser.add_argument("--speed", action="store_true", help="only time sentences beside votes")
    given = parser.parse_args()
    pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, float_precision=3, fmt_str_lengths=40)
    pl.Config.set_tbl_formatting("ASCII_MARKDOWN").set_tbl_hide_column_data_types()
    if given.speed:
        print(pl.DataFrame(speed(given.data)))
        return
    real = list(cases(given.data, given.draws))
    tuning = fitted(real)
    print(f"content_weight {tuning.content_weight}, content_decay {tuning.content_decay}")
    rows, memory = [], remembering()
    for case in [*real, *good_judges(given.data)]:
        ways = {"content": {"items": case.items}, "votes": {"items": case.items.select("item")}}
        if given.embeddings and case.name in CROWDS:
            embeddings = given.embeddings if "text" in case.items else None
            ways["embeddings"] = {"items": case.items, "embeddings": embeddings}
        left_out = fitted([other for other in real if family(other.name) != family(case.name)])
        with patch("cobayes.pipeline.fitting.TUNING", left_out), memory:
            rows += [(case.name, way, case.budget, *case.scores(**o)) for way, o in ways.items()]
    table = pl.DataFrame(rows, ["set", "with", "budget", "accuracy", "bits"], orient="row")
    table = table.group_by("set", "with", "budget", maintain_order=True).mean()
    crowds = table.filter(pl.col("set").is_in(CROWDS)).with_columns(set=pl.lit("the four crowds"))
    table = pl.concat([table, crowds.group_by("set", "with", "budget", maintain_order=True).mean()])
    cells = pl.format("{} / {}", pl.col("accuracy").round(3), pl.col("bits").round(3))
    print(table.with_columns(cells).pivot("budget", index=["set", "with"], values="accuracy"))
    if given.write:
        text = json.dumps(asdict(tuning), indent=2) + "\n"
        Path(home.__file__).with_suffix(".json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
