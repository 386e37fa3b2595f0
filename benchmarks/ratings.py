"""Fit the numbers of ratings in `tuning.json`, and score each family of sets without its own.

python benchmarks/ratings.py [DATA] [--write] [--speed] [--sureal PYTHON]
"""

import argparse
import json
import subprocess
import time
from dataclasses import asdict, replace
from functools import cache
from hashlib import sha1
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

import cobayes
from cobayes.model import tuning as home
from cobayes.model import values
from cobayes.model.engine import Problem, rate
from cobayes.model.terms.context import Context

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
FAMILIES = {"valence": "emotion", "truth6": "truth100"}  # sets that share items or workers
START = {"shared_noise": 1.0, "shared_range": 0.4, "breadth": 0.35}
SAMPLES = 12  # on which the priors of a sample's line are fitted
STAGES = {
    "nrmse": {"range_votes": (2, 5, 15), "noise_votes": (5, 20, 60), "tail": (8, 16)},
    "surprise": {
        "shared_noise": (0.6, 0.8, 1.0, 1.2, 1.4),
        "shared_range": (0.1, 0.2, 0.3, 0.4, 0.6),
    },
    "levels": {"breadth": (0.2, 0.25, 0.3, 0.35, 0.4, 0.5)},
    "sampled": {
        "line_offset": (0.08, 0.15, 0.3, 0.6),
        "line_slope": (0.1, 0.2, 0.4, 0.8),
        "line_gap": (0.2, 0.5, 1.0),
    },
}
SUREAL = """
import json, sys, time, types
from sureal.dataset_reader import RawDatasetReader
from sureal.subjective_model import SubjectMLEModelProjectionSolver as Model
items = json.load(sys.stdin)
videos = [dict(content_id=0, asset_id=n, path="", os=os) for n, os in enumerate(items)]
start = time.process_time()
dataset = types.SimpleNamespace(ref_videos=[dict(content_id=0, path="")], dis_videos=videos)
Model(RawDatasetReader(dataset)).run_modeling()
print("", time.process_time() - start)
"""


class Panel:
    """One set, which can be scored with other numbers without reading it again."""

    def __init__(self, name, votes, gold):
        self.name, self.family, self.votes = name, FAMILIES.get(name, name), votes
        hashes = [sha1(name.encode()).hexdigest() for name in gold["item"]]
        self.gold, self.n = gold[np.argsort(hashes)], min(100, len(gold) // 3)
        self.analysis = analysis = cobayes.fit(self.votes).analysis
        item = analysis.dataset.codebook.items.find(self.gold["item"])
        self.item, self.truth = item[item >= 0], self.gold["label"].to_numpy()[item >= 0]
        self.classes = None
        if not analysis.is_numeric:
            plain = cobayes.fit(self.votes, scale="classes").analysis
            sharp = plain.shards.marked("likelihood") * plain.fit.crowd.prior**home.TUNING.prior
            doubted = plain.posterior.probabilities
            self.classes = np.log(sharp[self.item]), np.log(doubted[self.item])

    @cache  # noqa: B019
    def rated(self, *votes):
        analysis, (ratings, found) = self.analysis, self.analysis.rated
        tuning = replace(home.TUNING, **dict(zip(STAGES["nrmse"], votes, strict=True)))
        problem = Problem(
            analysis.shards, Context(analysis.dataset.known),
            trusted=ratings.crowd.trusted, tuning=tuning,
        )  # fmt: skip
        ratings, guess = rate(problem, ratings.crowd.places, found.criterion)
        return ratings, guess.evidence._make(part[self.item] for part in guess.evidence)

    @cache  # noqa: B019
    def scores(self, tuning, sampling=False):
        ratings, evidence = self.rated(*(getattr(tuning, name) for name in STAGES["nrmse"]))
        crowd, criterion = replace(ratings.crowd, tuning=tuning), 0 * self.item
        ratings, truth = replace(ratings, crowd=crowd), self.truth
        guess = values.by_crowd(ratings, evidence, criterion, crowd.mean[criterion])
        gaps = values.standardised(crowd, truth, criterion) - guess.mean
        scores = {"surprise": np.mean(gaps**2 / guess.var + np.log(guess.var)), "bias": gaps.mean()}
        if self.classes is not None:
            levels = values.on_levels(guess, crowd, criterion)
            logs = values.blend(*self.classes, levels, self.analysis.fit.trust, tuning)
            nearest = np.abs(truth[:, None] - crowd.places).argmin(axis=1)
            scores["log_loss"] = -logs[np.arange(len(truth)), nearest].mean()
            guess = values.from_levels(guess, np.exp(logs), crowd, criterion)

        def nrmse(sampled):
            answers = np.where(sampled, truth, np.nan)
            found = values.conclude(ratings, guess, criterion, answers, sampled)[1].value
            return np.sqrt(np.mean((found - truth)[~sampled] ** 2)) / truth.std()

        draws = (np.random.default_rng(seed).permutation(len(truth)) for seed in range(SAMPLES))
        plain = nrmse(np.zeros(len(truth), bool))
        return scores | {
            "nrmse": plain,
            "levels": scores.get("log_loss", 0) + plain,  # an ordinal fit gives both
            "sampled": np.mean([nrmse(draw < self.n) for draw in draws]) if sampling else None,
        }


@cache
def simulated():
    """Crowds whose members rate few items and hardly differ, as no real set does."""
    random, made = np.random.default_rng(0), []
    for each, leniency in ((3, 0.0), (6, 0.3)):
        truth, item = random.normal(size=600), np.arange(1800) // 3
        who = random.permutation(np.arange(1800) // each)
        said = (
            truth[item] + leniency * random.normal(size=1800)[who] + 0.7 * random.normal(size=1800)
        )
        names = np.char.add("i", np.arange(600).astype(str))
        votes = pl.DataFrame({"item": names[item], "assessor": who, "label": said.round(2)})
        made.append(Panel("simulated", votes, pl.DataFrame({"item": names, "label": truth})))
    return made


def fitted(panels):
    tuning = replace(home.TUNING, **START)
    for score, grid in STAGES.items():
        trials = [
            replace(tuning, **dict(zip(grid, map(float, point), strict=True)))
            for point in product(*grid.values())
        ]
        judges = panels + simulated() * (score == "nrmse")  # they share no errors to learn from
        losses = [[p.scores(t, score == "sampled").get(score, 0) for p in judges] for t in trials]
        tuning = trials[np.sum(losses, axis=1).argmin()]
    bias = np.sqrt(np.mean([panel.scores(tuning)["bias"] ** 2 for panel in panels]))
    return replace(tuning, mean_margin=round(float(values.student(len(panels)) * bias), 2))


def spoiled(votes, random):
    """With 30% of the raters spamming, and with 1% of the votes ten times too large."""
    raters, label = votes["assessor"].unique().sort(), votes["label"].to_numpy()
    spams = votes["assessor"].is_in(raters.sample(fraction=0.3, seed=0).implode()).to_numpy()
    noise = random.choice(np.unique(label), len(label))
    yield votes.with_columns(label=np.where(spams, noise, label))
    yield votes.with_columns(label=np.where(random.random(len(label)) < 0.01, 10 * label, label))


def line(panel):
    """The nRMSE of the usual use of a sample."""
    means = panel.votes.group_by("item").agg(mean=pl.col("label").mean())
    both = panel.gold.join(means, on="item", maintain_order="left")
    x, y, n = both["mean"].to_numpy(), both["label"].to_numpy(), panel.n
    return np.sqrt(np.mean((np.polyval(np.polyfit(x[:n], y[:n], 1), x) - y)[n:] ** 2)) / y[n:].std()


def scored(panel):
    gold, result = panel.gold, cobayes.fit(panel.votes)
    plain = cobayes.evaluate(result, gold)
    sampled = cobayes.evaluate(cobayes.fit(panel.votes, sample=gold[: panel.n]), gold)
    spam, typos = (
        cobayes.evaluate(cobayes.fit(votes), gold)["nrmse"] - plain["nrmse"]
        for votes in spoiled(panel.votes, np.random.default_rng(0))
    )
    return {
        "set": panel.name,
        **{name: plain.get(name) for name in ("nrmse", "spearman", "coverage", "log_loss")},
        **{f"sample {name}": sampled[name] for name in ("nrmse", "coverage")},
        "line through the mean": line(panel),
        "lost to spam": spam,
        "lost to typos": typos,
    }


def scores(items, raters, each):
    """Simulated votes, `each` an item."""
    random, item = np.random.default_rng(0), np.arange(items * each) // each
    assessor = (random.integers(0, raters, items)[item] + np.arange(len(item)) % each) % raters
    said = random.normal(size=items)[item] + 0.6 * random.normal(size=len(item))
    return pl.DataFrame({"item": item, "assessor": assessor, "label": said})


def seconds(votes, scale):
    """Of the processor, with the tables of items and assessors."""
    start = time.process_time()
    result = cobayes.fit(votes, scale=scale)
    _ = result.items, result.assessors
    return time.process_time() - start


def speed():
    """A million votes, five an item. The scales take turns."""
    votes, said = scores(200_000, 2000, 5), pl.col("label")
    levels = votes.with_columns(said.round().clip(-2, 2).cast(int) + 3)
    given = {"classes": levels, "ordinal": levels, "numeric": votes.with_columns(said.round(1))}
    times = [[seconds(votes, scale) for scale, votes in given.items()] for _ in range(4)]
    for scale, least in zip(given, np.min(times, axis=0), strict=True):
        print(f"{scale}: {least:.2f} CPU seconds")


def against_sureal(python):
    """It keeps a table of all items by all raters, so a sparse crowd soon fills the memory."""
    for shape in ((20_000, 50, 50), (1_000, 500, 5)):
        votes = scores(*shape).with_columns(pl.col("label").round(1))
        by_item = votes.group_by("item").agg(pl.col("assessor").cast(str), "label").rows()
        given = json.dumps([dict(zip(*row[1:], strict=True)) for row in by_item])
        ran = subprocess.run(
            [python, "-c", SUREAL], input=given, text=True, capture_output=True, check=True
        )
        theirs = float(ran.stdout.split()[-1])
        ours = min(seconds(votes, None) for _ in range(3))
        print(f"{len(votes):,} votes by {shape[1]:,}: {ours:.2f} s, sureal {theirs:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=DATA)
    parser.add_argument("--write", action="store_true", help="save the numbers in the package")
    parser.add_argument("--speed", action="store_true", help="only time a million votes")
    parser.add_argument("--sureal", metavar="PYTHON", help="only time sureal, which that has")
    arguments = parser.parse_args()
    if arguments.sureal:
        return against_sureal(arguments.sureal)
    if arguments.speed:
        return speed()
    panels = [
        Panel(folder.name, pl.read_csv(folder / "votes.csv"), pl.read_csv(folder / "gold.csv"))
        for folder in sorted((arguments.data / "ratings").glob("*/"))
    ]
    tuning = asdict(fitted(panels))
    print({name: tuning[name] for grid in (*STAGES.values(), ["mean_margin"]) for name in grid})
    if arguments.write:
        text = json.dumps(tuning, indent=2) + "\n"
        Path(home.__file__).with_suffix(".json").write_text(text, encoding="utf-8")
    rows = []
    for panel in panels:
        left_out = fitted([other for other in panels if other.family != panel.family])
        with patch("cobayes.pipeline.fitting.TUNING", left_out):
            rows.append(scored(panel))
    table = pl.DataFrame(rows)
    with pl.Config(tbl_rows=-1, tbl_cols=-1, float_precision=3, tbl_width_chars=160):
        print(pl.concat([table, table.mean()], how="vertical_relaxed"))
    return None


if __name__ == "__main__":
    main()
