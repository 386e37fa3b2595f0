"""Coefficients of agreement. Each is 1 − observed disagreement / disagreement by chance.

`places` [label] puts the labels on a line, where two votes differ by their squared distance.
With None they differ by 0 or 1. Time and memory are linear in the votes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.agreement.counts import Counts
from cobayes.model.agreement.statistic import Statistic
from cobayes.model.maths.intervals import student


class Coefficient(NamedTuple):
    """With a 95% interval for other items like these, by the same assessors."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


def alpha(counts: Counts, places: Floats | None = None) -> Coefficient:
    """Krippendorff's: every vote weighs the same, and chance draws without replacement."""
    if counts.fault:
        return Coefficient()
    observed, chance = disagreement(counts, places, counts.size)
    total = counts.size.sum()
    return _beyond(observed, chance * (total / (total - 1)), places is None)


def alpha_within(parts: Sequence[Counts], places: Floats | None = None) -> float | None:
    """Of several questions together, where chance draws from the votes on the same question."""
    observed = expected = 0.0
    for counts in (part for part in parts if not part.fault):
        (seen, chance), total = disagreement(counts, places, counts.size), counts.size.sum()
        observed += total * seen.value
        expected += total * chance.value * total / (total - 1)
    return float(1 - observed / expected) if expected > 0 else None


def fleiss_kappa(counts: Counts) -> Coefficient:
    """Every item weighs the same, however many votes it has."""
    return _beyond(*disagreement(counts, None, np.ones(len(counts.size))), True)


def gwet_ac1(counts: Counts, n_classes: int) -> Coefficient:
    """Chance agreement shrinks, and not grows, as one class takes over."""
    observed, mixed = disagreement(counts, None, np.ones(len(counts.size)))
    return _beyond(observed, 1 - mixed * (1 / (n_classes - 1)), True)


def cohen_kappa(first: Ints, second: Ints, places: Floats | None = None) -> Coefficient:
    """Of two assessors' labels [item], each with their own habits; `places` weigh quadratically."""
    if (first == first[0]).all() and (second == first[0]).all():
        return Coefficient()
    if places is None:
        size = max(first.max(), second.max()) + 1
        ours, theirs = (np.bincount(each, minlength=size) / len(each) for each in (first, second))
        apart, by_chance = (first != second) * 1.0, 1 - (theirs[first] + ours[second]) / 2
    else:
        x, y = places[first], places[second]
        apart = (x - y) ** 2
        by_chance = ((x - y.mean()) ** 2 + y.var() + (y - x.mean()) ** 2 + x.var()) / 2
    return _beyond(Statistic.mean(apart), _over_pairs(by_chance), places is None)


def one_way_icc(counts: Counts, places: Floats) -> dict[str, Coefficient]:
    """Shrout and Fleiss's ICC(1), for any numbers of votes: of one vote and of an item's mean."""
    size, n, total = counts.size, len(counts.size), counts.size.sum()
    means, variances = counts.moments(places)
    within = Statistic.mean(variances, size - 1)
    between = Statistic.mean(size * (means - np.average(means, weights=size)) ** 2) * (n / (n - 1))
    k = (total - (size**2).sum() / total) / (n - 1)
    return _iccs(1, within, (between - within) * (1 / k), k)


def two_way_icc(scores: Floats) -> dict[str, Coefficient]:
    """ICC(2), where leniency counts as error, and ICC(3), of a whole table [item, assessor]."""
    n, k = scores.shape
    rows, columns = scores.mean(axis=1) - scores.mean(), scores.mean(axis=0) - scores.mean()
    residuals = scores - scores.mean() - rows[:, None] - columns
    noise = Statistic.mean((residuals**2).sum(axis=1)) * (n / (n - 1) / (k - 1))
    items = Statistic.mean(rows**2) * (n / (n - 1)) - noise * (1 / k)
    leniency = _over_pairs((residuals + columns) @ columns / (k - 1)) - noise * (1 / n)
    return _iccs(2, noise + leniency, items, k) | _iccs(3, noise, items, k)


def disagreement(
    counts: Counts, places: Floats | None, weights: Floats
) -> tuple[Statistic, Statistic]:
    """Between two votes on one item, and between any two, with `weights` [item]."""
    apart: Floats
    if places is None:
        pooled = np.bincount(counts.label, counts.shares * weights[counts.item]) / weights.sum()
        apart = counts.mean(1 - counts.shares) * counts.size / (counts.size - 1)
        by_chance = counts.mean(1 - pooled[counts.label])
    else:
        means, variances = counts.moments(places)
        spread = (means - np.average(means, weights=weights)) ** 2
        spread += variances * (1 - 1 / counts.size)
        apart, by_chance = 2 * variances, spread + np.average(spread, weights=weights)
    return Statistic.mean(apart, weights), _over_pairs(by_chance, weights)


def _over_pairs(values: Floats, weights: Floats | None = None) -> Statistic:
    """The mean of what compares each item with all the others, so that each counts twice."""
    mean = Statistic.mean(values, weights)
    return Statistic(mean.value, 2 * mean.influence)


def _iccs(form: int, error: Statistic, signal: Statistic, k: float) -> dict[str, Coefficient]:
    """From the variances. Spearman and Brown's formula steps one vote up to the mean of k."""
    one = _beyond(error, signal + error, False)
    mean = (
        None if r is None or (step := 1 + (k - 1) * r) < 1e-9 else float(k * r / step) for r in one
    )
    return {f"ICC({form},1)": one, f"ICC({form},k)": Coefficient(*mean)}


def _beyond(observed: Statistic, chance: Statistic, is_share: bool) -> Coefficient:
    """A score interval, which takes the variance of the ratio to grow with it, as a count's does.

    So it leans away from 1, and a few items without a disagreement do not prove it perfect.
    """
    if not chance.value > 0:
        return Coefficient()
    ratio, n = observed / chance, len(observed.influence)
    value = float(1 - ratio.value)
    if ratio.value > 1e-12:
        dispersion = ratio.error**2 / ratio.value
    else:  # as if an item could disagree wholly, or on a line as far as by chance
        dispersion = 1 / n / (chance.value if is_share else 1)
    if n < 2 or dispersion < 1e-20:
        return Coefficient(value)
    shift = student(n - 1) ** 2 * dispersion / 2
    reach = np.sqrt(shift * (shift + 2 * max(ratio.value, 0)))
    low = max(value - shift - reach, min(value, -1.0))
    return Coefficient(value, float(low), float(min(value - shift + reach, 1)))
