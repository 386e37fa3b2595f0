"""One sweep of expectation propagation over the matches.

A match has a margin t ~ N(score of the first − score of the second, luck). A judge sees
x = sharpness·t + biases·columns, and prefers the first with probability σ(x − band) and the second
with σ(−x − band). Each vote keeps a Gaussian site on its x.
"""

import math
from typing import NamedTuple

import numpy as np

from cobayes.compute import Bools, Floats, Ints, kernel
from cobayes.model.observe.comparisons.votes import FIRST, TIE

FLATTENING = math.pi / 8
"""The mean of σ(x) over N(m, v) is about σ(m / √(1 + FLATTENING·v))."""

SHARPNESS, BAND, BIASES = 0, 1, 2
"""The columns of a table of judges. There is a bias for each of the votes' columns."""

MARGIN, DOUBT, PULL, WEIGHT, _EXCESS = range(5)
"""Of a match: the mean and variance of t, and the slope and curvature that it gives the gap."""

BLAMED, NET = range(2)
"""Of an item's curvature: what is lost since a surprise may be its judge's fault, and what is
left when its rivals' scores are unsure too."""


class Marks(NamedTuple):
    matches: Floats  # [match, 5]
    precision: Floats  # [vote] of its site
    shift: Floats  # [vote] the site's precision times its mean
    surprise: Floats  # [vote] the slope of its log-probability in x, given all other voices


class Counts(NamedTuple):
    """Slopes and curvatures of the log-likelihood."""

    pairs: Floats  # [pair] the curvature in its gap
    items: Floats  # [item, 1 + column] the slope, then the curvature shared with each column
    columns: Floats  # [column, 1 + column] the same of the bias that all judges share
    judges: Floats  # [judge, parameter, 1 + parameter] the same, without the upper triangle
    curves: Floats  # [item, 2]
    luck: Floats  # [2]
    change: Floats  # [1] in the probabilities of the votes, summed over matches


@kernel
def sweep_matches(
    starts: Ints,
    assessors: Ints,
    labels: Ints,
    pairs: Ints,
    columns: Floats,
    weights: Floats,
    joins: Bools,
    ends: Ints,
    items: Floats,
    judges: Floats,
    luck: float,
    marks: Marks,
    counts: Counts,
) -> None:
    """Rewrites `marks` and adds to `counts`.

    `ends` [pair, 2] are rows of `items`: a score, its precision, and the precision of its prior.
    `judges` [judge, parameter, 2] has means and variances.
    """
    matches, precisions, shifts, surprises = marks
    of_pairs, of_items, of_columns, of_judges, curves, of_luck, change = counts
    n_columns = columns.shape[1]
    shared = np.zeros(n_columns)
    longest = 0
    for j in range(len(matches)):
        longest = max(longest, starts[j + 1] - starts[j])
    biases = np.empty(longest)

    for j in range(len(matches)):
        start, end = starts[j], starts[j + 1]
        pair = pairs[start]
        first, second = ends[pair, 0], ends[pair, 1]
        gap = items[first, 0] - items[second, 0]

        precision, shift = 0.0, -matches[j, _EXCESS]  # of all sites, on t
        for v in range(start, end):
            i, bias = assessors[v], 0.0
            for k in range(n_columns):
                bias += judges[i, BIASES + k, 0] * columns[v, k]
            biases[v - start], sharpness = bias, judges[i, SHARPNESS, 0]
            precision += precisions[v] * sharpness * sharpness
            shift += (shifts[v] - precisions[v] * bias) * sharpness

        # The margin as the other matches foretell it.
        own = matches[j, WEIGHT]
        of_first = 1 / max(items[first, 1] - own, items[first, 2])
        of_second = 1 / max(items[second, 1] - own, items[second, 2])
        unsure = of_first + of_second
        foretold = gap - unsure * (shift - precision * gap) / (1 + luck * precision)
        spread = luck + unsure

        new_precision = new_shift = excess = blamed = moved = 0.0
        voices, v = 0, start
        while v < end:
            stop, rest_precision, rest_shift = v, precision, shift
            while stop < end and (stop == v or joins[stop]):
                sharpness = judges[assessors[stop], SHARPNESS, 0]
                rest_precision -= precisions[stop] * sharpness * sharpness
                rest_shift -= (shifts[stop] - precisions[stop] * biases[stop - start]) * sharpness
                stop += 1
            variance = spread / (1 + spread * rest_precision)
            mean = foretold + variance * (rest_shift - rest_precision * foretold)
            voices += 1

            for u in range(v, stop):
                i, weight, bias = assessors[u], np.float64(weights[u]), biases[u - start]
                sharpness, band = judges[i, SHARPNESS, 0], judges[i, BAND, 0]
                of_judge = judges[i, SHARPNESS, 1] * mean * mean
                for k in range(n_columns):
                    of_judge += judges[i, BIASES + k, 1] * columns[u, k] * columns[u, k]
                of_margin = sharpness * sharpness * variance
                flat = 1 / math.sqrt(1 + FLATTENING * (of_margin + of_judge))
                centre = sharpness * mean + bias
                x = centre - of_judge * surprises[u]  # without what this vote taught of its judge
                drag = FLATTENING * sharpness * variance * flat

                # The log-probability's slope and curvature in x and in the log of the band.
                if labels[u] != TIE:
                    sign = 1.0 if labels[u] == FIRST else -1.0
                    cut = flat * (sign * x - band)
                    miss = 1 / (1 + math.exp(cut))
                    slope, curve = sign * flat * miss, flat * flat * miss * (1 - miss)
                    lever = mean - drag * sign * cut
                    by_band, tilt = -flat * miss * band, -sign * curve * band
                    band_curve = curve * band * band - by_band
                else:
                    above = 1 / (1 + math.exp(flat * (band - x)))
                    below = 1 / (1 + math.exp(flat * (band + x)))
                    slope = flat * (below - above)
                    curve = flat * flat * (above * (1 - above) + below * (1 - below))
                    lever = mean - drag * flat * x
                    by_band = flat * band * (above + below + 2 / math.expm1(2 * flat * band))
                    tilt = flat * flat * band * (below * (1 - below) - above * (1 - above))
                    band_curve = curve * band * band
                    of_judges[i, SHARPNESS, 0] -= weight * drag * flat * by_band
                of_judges[i, SHARPNESS, 0] += weight * slope * lever
                of_judges[i, SHARPNESS, 1 + SHARPNESS] += weight * curve * lever * lever
                of_judges[i, BAND, 0] += weight * by_band
                of_judges[i, BAND, 1 + SHARPNESS] += weight * tilt * lever
                of_judges[i, BAND, 1 + BAND] += weight * band_curve
                excess += weight * curve * mean * judges[i, SHARPNESS, 1]
                link = weight * (slope - sharpness * curve * mean)
                blamed += link * link * judges[i, SHARPNESS, 1]

                widened = weight / (1 - curve * of_margin)
                site, site_shift = curve * widened, (slope + curve * centre) * widened
                moved += abs(slope - surprises[u] / weight)
                precisions[u], shifts[u], surprises[u] = site, site_shift, weight * slope
                new_precision += site * sharpness * sharpness
                new_shift += (site_shift - site * bias) * sharpness
                for k in range(n_columns):
                    z = np.float64(columns[u, k])
                    of_judges[i, BIASES + k, 0] += weight * slope * z
                    of_judges[i, BIASES + k, 1 + SHARPNESS] += weight * curve * z * lever
                    of_judges[i, BIASES + k, 1 + BAND] += weight * tilt * z
                    shared[k] += site * sharpness * z
                    of_columns[k, 0] += (site_shift - site * bias) * z
                    for other in range(n_columns):
                        both = z * columns[u, other]
                        of_columns[k, 1 + other] += site * both
                        of_judges[i, BIASES + k, 1 + BIASES + other] += weight * curve * both
            v = stop

        # What the match tells the scores, with its luck integrated out.
        new_shift -= excess  # a judge's sharpness was raised by the very votes that agree
        matches[j, _EXCESS] = excess
        kept = 1 / (1 + luck * new_precision)
        pull = (new_shift - new_precision * gap) * kept
        margin, weight = gap + luck * pull, new_precision * kept
        of_pairs[pair] += weight
        of_items[first, 0] += pull
        of_items[second, 0] -= pull
        curves[first, BLAMED] += blamed * kept * kept
        curves[second, BLAMED] += blamed * kept * kept
        curves[first, NET] += weight / (1 + weight * of_second)
        curves[second, NET] += weight / (1 + weight * of_first)
        for k in range(n_columns):
            of_items[first, 1 + k] += shared[k] * kept
            of_items[second, 1 + k] -= shared[k] * kept
            of_columns[k, 0] -= shared[k] * margin
            for other in range(n_columns):
                of_columns[k, 1 + other] -= luck * kept * shared[k] * shared[other]
        for k in range(n_columns):
            shared[k] = 0.0

        left = 1 / (1 + spread * new_precision)
        if voices > 1:  # one voice cannot tell luck from noise
            slope, curve = (new_shift - new_precision * foretold) * left, new_precision * left
            of_luck[0] += slope * slope - curve
            of_luck[1] += curve * curve
        change[0] += moved / (end - start)
        matches[j, MARGIN], matches[j, DOUBT] = margin, spread * left
        matches[j, PULL], matches[j, WEIGHT] = pull, weight


def flattened(variance: Floats | float) -> Floats:
    """What log-odds are multiplied by when so much of them is unknown."""
    return np.asarray(1 / np.sqrt(1 + FLATTENING * variance))
