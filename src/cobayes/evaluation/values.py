"""Scoring the values of ratings against gold numbers."""

import numpy as np
import polars as pl

from cobayes.compute import Floats
from cobayes.data.text import as_numbers
from cobayes.errors import InputError
from cobayes.evaluation.matching import Match
from cobayes.io.read import read_numbers

VALUES = "value", "value_low", "value_high"


def has_values(items: pl.DataFrame) -> bool:
    return set(VALUES) <= set(items.columns)


def evaluate_values(match: Match) -> dict[str, float | None]:
    numbers = read_numbers(match.labels, match.gold_name).to_numpy()
    usable = (match.answered >= 0) & ~np.isnan(numbers)
    item, numbers, truth = match.answered[usable], numbers[usable], np.full(len(match.ids), np.nan)
    truth[item] = numbers
    if len(twice := item[truth[item] != numbers]):
        first = match.ids[int(twice.min())]
        raise InputError(f"{match.gold_name}: item {first!r} has two answers; keep one")
    scored, counts = match.scored(~np.isnan(truth))
    value, low, high = (as_numbers(match.items[name]).to_numpy()[scored] for name in VALUES)
    return measure_values(value, low, high, truth[match.item[scored]]) | counts


def measure_values(
    value: Floats, low: Floats, high: Floats, gold: Floats
) -> dict[str, float | None]:
    """`nrmse` is the RMSE over the gold's standard deviation."""
    rmse = float(np.sqrt(np.mean((value - gold) ** 2)))
    varies = bool(np.ptp(gold))
    ranks = [pl.Series(each).rank().to_numpy() for each in (value, gold)]
    return {
        "rmse": rmse,
        "nrmse": rmse / float(gold.std()) if varies else None,
        "bias": float(np.mean(value - gold)),
        "spearman": float(np.corrcoef(ranks)[0, 1]) if varies and np.ptp(value) else None,
        "coverage": float(np.mean((low <= gold) & (gold <= high))),
    }
