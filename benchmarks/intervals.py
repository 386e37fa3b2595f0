"""Coverage and width of `estimate`'s intervals, on every set with at least 1,000 gold items.

python benchmarks/intervals.py [--draws 40] [--data DATA]

The population is a set's gold items, 3,000 at most. Each draw fits them with a sample of 100.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
import trust_scores

import cobayes
from cobayes.model.maths.intervals import wilson

SAMPLE, FEWEST_GOLD, MOST_GOLD = 100, 1000, 3000


def measure(folder, gold, draws):
    votes = trust_scores.text_table(folder / "votes.csv").join(gold, on="item", how="semi")
    gold = gold.join(votes, on="item", how="semi")
    true = gold["label"].value_counts(normalize=True)

    def scored(sample):
        shares = cobayes.fit(votes, sample=sample).estimate().join(true, on="label")
        covered = shares["proportion"].is_between(shares["low"], shares["high"]).mean()
        return covered, (shares["high"] - shares["low"]).mean()

    covered, width = np.mean([scored(gold.sample(SAMPLE, seed=s)) for s in range(draws)], axis=0)
    alone = np.ptp(wilson(true["proportion"].to_numpy(), SAMPLE / (1 - SAMPLE / len(gold))), axis=0)
    figures = covered, 1 - width / alone.mean(), *scored(None)
    names = "covered", "narrower", "no sample: covered", "no sample: width"
    return {"set": folder.name} | dict(zip(names, figures, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=trust_scores.DATA)
    parser.add_argument("--draws", type=int, default=40)
    given = parser.parse_args()
    scores = pl.DataFrame(
        measure(folder, gold[:MOST_GOLD], given.draws)
        for folder in trust_scores.sets(given.data)
        if len(gold := trust_scores.gold(folder)) >= FEWEST_GOLD
    )
    pl.Config(tbl_rows=-1, float_precision=3, tbl_formatting="ASCII_MARKDOWN")
    print(pl.concat([scores, scores.mean().with_columns(set=pl.lit("mean"))]))


if __name__ == "__main__":
    main()
