"""One sweep of expectation propagation over the matches.

A match has a margin t ~ N(score of the first − score of the second, luck). A judge sees
x = sharpness·t + biases·columns, and prefers the first with probability σ(x − band) and the second
with σ(−x − band). Each vote keeps a Gaussian site on its x.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cobayes.compute import Bools, Floats, Ints, kernel, unsigned
from cobayes.model.observe.comparisons.votes import FIRST, SECOND, TIE, PairVotes

FLATTENING = math.pi / 8
"""The mean of σ(x) over N(m, v) is about σ(m / √(1 + FLATTENING·v))."""

SHARPNESS, BAND, BIASES = 0, 1, 2
"""The columns of a table of judges. There is a bias for each of the votes' columns."""

MARGIN, DOUBT, PULL, WEIGHT, _EXCESS = range(5)
"""Of a match: the mean and variance of t, and the slope and curvature that it gives the gap."""

BLAMED, NET = range(2)
"""Of an item's curvature: what is lost since a surprise may be its judge's fault, and what is
left when its rivals' scores are unsure too."""

_BLOCK = 20_000  # votes, which stay in the cache from one pass to the next
_FORETOLD, _OF_FIRST, _OF_SECOND = range(3)  # of a match, between passes
_MEAN, _VARIANCE, _BIAS, _X, _FLAT = range(5)  # of a vote, before it is heard
_SITE, _SHARPNESS, _SHIFT, _RAISED, _LINK = range(5)  # and after


class Marks(NamedTuple):
    matches: Floats  # [match, 5]
    precision: Floats  # [vote] of its site
    shift: Floats  # [vote] the site's precision times its mean
    surprise: Floats  # [vote] the slope of its log-probability in x, given all other voices


class Counts(NamedTuple):
    """Slopes and curvatures of the log-likelihood."""

    pairs: Floats  # [pair] the curvature in its gap
    items: Floats  # [item, 1 + column] the slope, then the curvature shared with each column
    columns: Floats  # [column, 1 + column] the same of the biases that all judges share
    judges: Floats  # [judge, parameter, 1 + parameter] the same. Both lack the upper triangle
    curves: Floats  # [item, 2]
    luck: Floats  # [2]
    change: Floats  # [1] in the probabilities of the votes, summed over matches


def sweep_matches(
    votes: PairVotes, ends: Ints, items: Floats, judges: Floats, luck: float, marks: Marks,
    counts: Counts,
) -> None:  # fmt: skip
    """Rewrites `marks` and adds to `counts`. Short passes are twice as fast as one long one.

    `ends` [pair, 2] are rows of `items`: a score, its precision, and the precision of its prior.
    `judges` [judge, parameter, 2] has means and variances.
    """
    width = votes.columns.shape[1] if votes.columns.shape[1] > 1 else None
    cuts = np.searchsorted(votes.starts, np.arange(0, votes.starts[-1], _BLOCK))
    for first, last in pairwise(np.unique([*cuts, votes.n_items])):
        starts = votes.starts[first : last + 1]
        rows = slice(starts[0], starts[-1])
        own, matches = votes.part(starts - starts[0], rows), marks.matches[first:last]
        sites = marks.precision[rows], marks.shift[rows]
        before, seen = np.empty((last - first, 3)), np.empty((len(own.label), 5))
        odds = np.empty((len(own.label), 2), np.float32)
        _foresee(
            own.starts, own.assessor, own.pair, own.columns, width, own.joins, ends, items, judges,
            luck, matches, *sites, before, seen,
        )  # fmt: skip
        _cut(own.assessor, own.columns, width, judges, marks.surprise[rows], seen, odds)
        told = np.empty((len(own.label), 5))
        moved = _hear(
            own.assessor, own.label, own.columns, width, own.weight, judges, seen, np.exp(odds),
            *sites, marks.surprise[rows], told, counts.judges, counts.columns,
        )  # fmt: skip
        counts.change[0] += moved / own.weight.sum(dtype=float) * len(matches)
        _conclude(
            own.starts, own.pair, own.columns, width, own.joins, ends, items, luck, before, told,
            matches, counts.pairs, counts.items, counts.columns, counts.curves, counts.luck,
        )  # fmt: skip


def _count(width: int | None) -> int:
    """Of the columns. None stands for the side alone, and so compiles without a loop."""
    if width is None:
        return 1
    return width


@kernel
def _foresee(
    starts: Ints, assessors: Ints, pairs: Ints, columns: Floats, width: int | None, joins: Bools,
    ends: Ints, items: Floats, judges: Floats, luck: float, matches: Floats, precisions: Floats,
    shifts: Floats, before: Floats, seen: Floats,
) -> None:  # fmt: skip
    """Each margin as the other matches foretell it, and as each voice finds it: the cavities."""
    for j in range(len(matches)):
        start, end = unsigned(starts[j]), unsigned(starts[j + 1])
        precision, shift = 0.0, -matches[j, _EXCESS]  # of all sites, on t
        for v in range(start, end):
            i, bias = unsigned(assessors[v]), 0.0
            for k in range(_count(width)):
                bias += judges[i, BIASES + k, 0] * columns[v, k]
            sharpness = judges[i, SHARPNESS, 0]
            own = precisions[v] * sharpness * sharpness
            own_shift = (shifts[v] - precisions[v] * bias) * sharpness
            precision, shift = precision + own, shift + own_shift
            seen[v, _BIAS], seen[v, _VARIANCE], seen[v, _MEAN] = bias, own, own_shift

        pair = unsigned(pairs[start])
        first, second = unsigned(ends[pair, 0]), unsigned(ends[pair, 1])
        gap = items[first, 0] - items[second, 0]
        of_first = 1 / max(items[first, 1] - matches[j, WEIGHT], items[first, 2])
        of_second = 1 / max(items[second, 1] - matches[j, WEIGHT], items[second, 2])
        foretold = gap - (of_first + of_second) * (shift - precision * gap) / (1 + luck * precision)
        spread = luck + of_first + of_second
        before[j, _FORETOLD] = foretold
        before[j, _OF_FIRST], before[j, _OF_SECOND] = of_first, of_second

        voice, rest, rest_shift = start, precision, shift
        for v in range(start, end):
            rest, rest_shift = rest - seen[v, _VARIANCE], rest_shift - seen[v, _MEAN]
            after = v + unsigned(1)
            if after == end or not joins[after]:
                variance = spread / (1 + spread * rest)
                mean = foretold + variance * (rest_shift - rest * foretold)
                for u in range(voice, after):
                    seen[u, _MEAN], seen[u, _VARIANCE] = mean, variance
                voice, rest, rest_shift = after, precision, shift


@kernel
def _cut(
    assessors: Ints, columns: Floats, width: int | None, judges: Floats, surprises: Floats,
    seen: Floats, odds: Floats,
) -> None:  # fmt: skip
    """The log-odds against a vote for the first, and against one for the second."""
    for v in range(len(assessors)):
        i, mean = unsigned(assessors[v]), seen[v, _MEAN]
        sharpness, band = judges[i, SHARPNESS, 0], judges[i, BAND, 0]
        of_judge = judges[i, SHARPNESS, 1] * mean * mean
        for k in range(_count(width)):
            of_judge += judges[i, BIASES + k, 1] * columns[v, k] * columns[v, k]
        flat = 1 / math.sqrt(
            1 + FLATTENING * (sharpness * sharpness * seen[v, _VARIANCE] + of_judge)
        )
        # Without what this vote has taught of its judge.
        x = sharpness * mean + seen[v, _BIAS] - of_judge * surprises[v]
        seen[v, _X], seen[v, _FLAT] = x, flat
        odds[v, 0], odds[v, 1] = min(flat * (band - x), 80.0), min(flat * (band + x), 80.0)


@kernel
def _hear(
    assessors: Ints, labels: Ints, columns: Floats, width: int | None, weights: Floats,
    judges: Floats, seen: Floats, odds: Floats, precisions: Floats, shifts: Floats,
    surprises: Floats, told: Floats, of_judges: Floats, of_columns: Floats,
) -> float:  # fmt: skip
    """Each vote's new site, what it says of its judge, and in `told` what it tells its match.

    Returns how far the votes' probabilities have moved.
    """
    moved = 0.0
    for v in range(len(labels)):
        i, label, weight = unsigned(assessors[v]), labels[v], np.float64(weights[v])
        sharpness, pliable = judges[i, SHARPNESS, 0], judges[i, SHARPNESS, 1]
        mean, variance = seen[v, _MEAN], seen[v, _VARIANCE]
        band, bias, flat = judges[i, BAND, 0], seen[v, _BIAS], seen[v, _FLAT]
        not_first, not_second = np.float64(odds[v, 0]), np.float64(odds[v, 1])

        # A win is above one cut, and a tie below both. Their slopes and curvatures in log-odds:
        first, second = (label != SECOND) / (1 + not_first), (label != FIRST) / (1 + not_second)
        up, down = (label == FIRST) - first, (label == SECOND) - second
        up_curve, down_curve = first * (1 - first), second * (1 - second)
        # The same in x, and in the log of the band.
        slope, curve = flat * (up - down), flat * flat * (up_curve + down_curve)
        wins, tie = flat * band * (up + down), label == TIE
        by_band = tie * 2 * flat * band / max(not_first * not_second - 1, 1e-6) - wins
        tilt = flat * flat * band * (down_curve - up_curve)
        band_curve = curve * band * band + (not tie) * wins
        # A sharper judge sees more of the margin, but also of its doubt, which narrows the band.
        drag = FLATTENING * sharpness * variance * flat * flat
        lever = mean - drag * seen[v, _X]

        # No vote has a curvature above 1/2, though a tie on a very unsure margin would seem to.
        widened = weight / max(1 - curve * sharpness * sharpness * variance, 2 * curve)
        site = curve * widened
        shift = (slope + curve * sharpness * mean) * widened  # on x less the bias
        link = weight * (slope - sharpness * curve * mean)
        told[v, _SITE], told[v, _SHARPNESS] = site * sharpness, sharpness
        told[v, _SHIFT], told[v, _RAISED] = shift * sharpness, weight * curve * mean * pliable
        told[v, _LINK] = link * link * pliable
        moved += abs(weight * slope - surprises[v])
        precisions[v], shifts[v], surprises[v] = site, shift + site * bias, weight * slope

        slope, curve, tilt = weight * slope, weight * curve, weight * tilt
        by_band, band_curve = weight * by_band, weight * band_curve
        with_x, with_band = curve * lever - tilt * drag, tilt * lever - band_curve * drag
        of_judges[i, SHARPNESS, 0] += slope * lever - by_band * drag
        of_judges[i, SHARPNESS, 1 + SHARPNESS] += with_x * lever - with_band * drag
        of_judges[i, BAND, 0] += by_band
        of_judges[i, BAND, 1 + SHARPNESS] += with_band
        of_judges[i, BAND, 1 + BAND] += band_curve
        for k in range(_count(width)):
            z = np.float64(columns[v, k])
            of_judges[i, BIASES + k, 0] += slope * z
            of_judges[i, BIASES + k, 1 + SHARPNESS] += with_x * z
            of_judges[i, BIASES + k, 1 + BAND] += tilt * z
            of_columns[k, 0] += shift * z
            for other in range(k + 1):
                both = z * columns[v, other]
                of_columns[k, 1 + other] += site * both
                of_judges[i, BIASES + k, 1 + BIASES + other] += curve * both
    return moved


@kernel
def _conclude(
    starts: Ints, pairs: Ints, columns: Floats, width: int | None, joins: Bools, ends: Ints,
    items: Floats, luck: float, before: Floats, told: Floats, matches: Floats, of_pairs: Floats,
    of_items: Floats, of_columns: Floats, curves: Floats, of_luck: Floats,
) -> None:  # fmt: skip
    """What each match tells the scores, with its luck integrated out."""
    shared = np.zeros(columns.shape[1])
    for j in range(len(matches)):
        start, end = unsigned(starts[j]), unsigned(starts[j + 1])
        precision = shift = excess = blamed = 0.0
        voices = 0
        for v in range(start, end):
            precision += told[v, _SITE] * told[v, _SHARPNESS]
            shift += told[v, _SHIFT]
            excess += told[v, _RAISED]
            blamed += told[v, _LINK]
            voices += not joins[v]
        shift -= excess  # a judge's sharpness was raised by the very votes that agree

        pair = unsigned(pairs[start])
        first, second = unsigned(ends[pair, 0]), unsigned(ends[pair, 1])
        gap, kept = items[first, 0] - items[second, 0], 1 / (1 + luck * precision)
        pull, weight = (shift - precision * gap) * kept, precision * kept
        margin = gap + luck * pull
        of_pairs[pair] += weight
        of_items[first, 0] += pull
        of_items[second, 0] -= pull
        curves[first, BLAMED] += blamed * kept * kept
        curves[second, BLAMED] += blamed * kept * kept
        curves[first, NET] += weight / (1 + weight * before[j, _OF_SECOND])
        curves[second, NET] += weight / (1 + weight * before[j, _OF_FIRST])
        for k in range(_count(width)):
            total = 0.0
            for v in range(start, end):
                total += told[v, _SITE] * columns[v, k]
            shared[k] = total
            of_items[first, 1 + k] += total * kept
            of_items[second, 1 + k] -= total * kept
            of_columns[k, 0] -= total * margin
            for other in range(k + 1):
                of_columns[k, 1 + other] -= luck * kept * total * shared[other]

        spread = luck + before[j, _OF_FIRST] + before[j, _OF_SECOND]
        left = 1 / (1 + spread * precision)
        if voices > 1:  # one voice cannot tell luck from noise
            slope, curve = (shift - precision * before[j, _FORETOLD]) * left, precision * left
            of_luck[0] += slope * slope - curve
            of_luck[1] += curve * curve
        matches[j, MARGIN], matches[j, DOUBT] = margin, spread * left
        matches[j, PULL], matches[j, WEIGHT], matches[j, _EXCESS] = pull, weight, excess


def flattened(variance: Floats | float) -> Floats:
    """What log-odds are multiplied by when so much of them is unknown."""
    return np.asarray(1 / np.sqrt(1 + FLATTENING * variance))
