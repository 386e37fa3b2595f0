"""Coverage and width of `estimate`'s intervals, on every set with at least 1,000 gold items.

python benchmarks/intervals.py [--draws 1000] [--refits 20] [--data DATA]

The population is a set's gold items, of which each draw makes 100 known. Most draws share one fit
without known answers; the first `--refits` are also fitted with theirs, to show that this agrees.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

import cobayes
from cobayes.estimate.intervals import looks_random, modelled, powered
from cobayes.estimate.shares import blind_probabilities
from cobayes.model.votes import UNKNOWN

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SETS = ("crowd/*", "judges/*", "graphs/places-*")
KNOWN, FEWEST_GOLD, Z = 100, 1000, 1.96


def wilson_width(answers, n_classes, size):
    """From the known answers alone, with the same correction for a finite population."""
    share = np.bincount(answers, minlength=n_classes) / len(answers)
    n = len(answers) * (size - 1) / (size - len(answers))
    return 2 * Z * np.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)


def measure(folder, gold, draws, refits):
    votes = pl.read_csv(folder / "votes.csv", infer_schema=False)
    analysis = cobayes.fit(votes).analysis
    labels = analysis.dataset.labels.to_list()
    gold = gold.filter(pl.col("item").is_in(votes["item"].implode()), pl.col("label").is_in(labels))
    items = analysis.dataset.ledger.items.find(gold["item"])
    truth = np.array([labels.index(label) for label in gold["label"]])
    shares, group = np.bincount(truth, minlength=len(labels)) / len(truth), 0 * truth
    shared = blind_probabilities(analysis.posterior)[items]

    def scored(predicted, known):
        interval = powered if (sample := looks_random(predicted, known, group)) else modelled
        _, (low,), (high,) = interval(predicted, known, group)
        return (low <= shares) & (shares <= high), low, high, not sample

    random, plain, refitted, alone = np.random.default_rng(0), [], [], []
    for draw in range(draws):
        sample, known = random.choice(len(truth), KNOWN, replace=False), group + UNKNOWN
        known[sample] = truth[sample]
        plain.append(scored(shared, known))
        alone.append(wilson_width(truth[sample], len(labels), len(truth)))
        if draw < refits:
            posterior = cobayes.fit(votes, known=gold[sample]).analysis.posterior
            refitted.append(scored(blind_probabilities(posterior)[items], known))

    covered, low, high, refused = map(np.array, zip(*plain, strict=True))
    real_covered, real_low, real_high, _ = map(np.array, zip(*refitted, strict=True))
    _, (model_low,), (model_high,) = modelled(shared, group + UNKNOWN, group)
    return {
        "set": folder.name,
        "covered": covered.mean(),
        "worst class": covered.mean(axis=0).min(),
        "narrower": 1 - (high - low).mean() / np.mean(alone),
        "taken as not random": refused.mean(),
        "refit: covered": real_covered.mean(),
        "same draws": covered[:refits].mean(),
        "refit: width ratio": (real_high - real_low).mean() / (high - low)[:refits].mean(),
        "refit: ends moved": np.abs([real_low - low[:refits], real_high - high[:refits]]).mean(),
        "no known: covered": np.mean((model_low <= shares) & (shares <= model_high)),
        "no known: width": (model_high - model_low).mean(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--refits", type=int, default=20)
    given = parser.parse_args()
    scores = pl.DataFrame(
        measure(folder, gold, given.draws, max(given.refits, 1))
        for pattern in SETS
        for folder in sorted(given.data.glob(pattern))
        if len(gold := pl.read_csv(folder / "gold.csv", infer_schema=False)) >= FEWEST_GOLD
    )
    real = scores.filter(~pl.col("set").str.starts_with("places"))
    means = (s.mean().with_columns(set=pl.lit(n)) for n, s in (("real", real), ("all", scores)))
    pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=220, float_precision=3)
    pl.Config.set_tbl_formatting("ASCII_MARKDOWN").set_tbl_hide_column_data_types()
    print(pl.concat([scores, *means]))


if __name__ == "__main__":
    main()
