"""What votes share because they have one prompt, or one judge.

An item does better on some prompts, and some judges like it more. The variance of such quirks
shows in products of residuals within a cluster, and it widens the item's interval by as much as
its votes are crowded into few clusters.
"""

from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints, kernel, prefetch, unsigned
from cobayes.model.ranking.network import Network
from cobayes.model.ranking.pairs import Pairs

_DOUBT = 10.0  # pairs of votes, each of precision 1, that are imagined to show no quirk
_SHOWS = 2.0  # standard errors, from which an item's quirks stand out
_AHEAD = 16  # rows
_APART = 0.01  # the least that items are expected to differ in their quirks' variance, squared


class Residuals(NamedTuple):
    """Pieces of evidence that would be independent but for their cluster."""

    cluster: Ints  # -1 for none
    ends: Ints  # [piece, 2]
    pull: Floats  # the slope that it gives the gap
    curve: Floats  # how much of a quirk shows in that slope
    weight: Floats  # its share in the scores' precision
    gain: Floats  # [cluster] the gap that a quirk of 1 looks like
    share: Floats  # below 1 in a list, whose pairs are related and weigh less for it


class Quirks(NamedTuple):
    variance: float  # over all items
    inflation: Floats  # [item] what they add to its score's variance, as a multiple of that
    say: Floats  # [cluster] what each of its votes is worth beside the others in it, at most 1
    oddness: Floats  # [item] above 0 if its quirks show, or could hide in a cluster devoted to it


def find_quirks(residuals: Residuals, precision: Floats) -> Quirks:
    """`precision` [item] is the sum of its weights and its prior's."""
    if residuals.cluster.max() < 0:
        return Quirks(0.0, np.zeros(len(precision)), np.ones(0), np.zeros(len(precision)))
    starts, order = group_rows(residuals.cluster)
    sums = np.zeros((len(precision), 8))
    crowded = np.zeros(len(residuals.gain))
    pull, curve, weight = map(np.ascontiguousarray, residuals[2:5])
    _sum_cells(
        starts, order, residuals.ends, pull, curve, weight, residuals.gain, precision, sums, crowded
    )
    products, pairs, heavy, crowding, squares, curves, pair_squares, devoted = sums.T
    if len(listed := np.flatnonzero((residuals.share < 1) & (residuals.cluster >= 0))):
        related = np.repeat(curve[listed] * (1 - residuals.share[listed]), 2)
        products = products - np.bincount(residuals.ends[listed].ravel(), related, len(products))
    # The fitted score takes up a part of each cluster's quirk, and all of it if there is just one.
    shown = np.maximum(pairs * (1 + squares / precision**2) - 2 * heavy, 0) + 1e-9
    clusters = pairs**2 / (pair_squares + 1e-30)
    several = clusters > 1.001
    products, shown = products * several, shown * several + 1e-9
    share = 1 / (1 + shown / (clusters + 1))  # items count by their clusters, not by their votes
    pooled = max(float(share @ products / (share @ shown + _DOUBT)), 0.0)
    noise = 2 * (curves + pooled * pairs) ** 2 / (clusters + 1e-9) / shown**2
    trust = 1 / (1 + noise / (pooled**2 + _APART))
    own = np.maximum(pooled + trust * (products / shown - pooled), pooled / 2)
    few = 1 + 2.5 / np.maximum(clusters, 2)  # about the square of Student's t over the normal's
    chance = np.sqrt(2 / (clusters + 1e-9)) * curves + 1e-9
    oddness = np.maximum(products / chance - _SHOWS, 0) + devoted / chance
    say = 1 / (1 + pooled * crowded)
    return Quirks(pooled, few * own * crowding / precision, say, oddness * several)


def fit_quirks(residuals: Residuals, variance: float, n_items: int) -> tuple[Ints, Floats]:
    """The sorted cells, as cluster·`n_items` + item, and the quirk of each."""
    rows = residuals.cluster >= 0
    keys = residuals.cluster[rows, None].astype(np.int64) * n_items + residuals.ends[rows]
    cells, ends = np.unique(keys, return_inverse=True)
    pairs = Pairs(ends.reshape(-1, 2).astype(np.int32), len(cells))
    gain = residuals.gain[residuals.cluster[rows]]
    network = Network(
        pairs, residuals.curve[rows] * gain**2, np.full(len(cells), 1 / (variance + 1e-9))
    )
    return cells, network.moves(residuals.pull[rows] * gain)


def group_rows(codes: Ints) -> tuple[Ints, Ints]:
    """A stable counting sort: code c has the rows `order[starts[c]:starts[c + 1]]`; -1 is last."""
    starts = np.zeros(codes.max(initial=-1) + 3, np.int64)
    order = np.empty(len(codes), np.int32)
    _count_and_place(np.ascontiguousarray(codes, np.int32), starts, order)
    return np.append(0, starts[:-2]), order


@kernel
def _count_and_place(codes: Ints, ends: Ints, order: Ints) -> None:
    last = len(ends) - 2
    for code in codes:
        ends[(code if code >= 0 else last) + 1] += 1
    for code in range(1, len(ends)):
        ends[code] += ends[code - 1]
    for row in range(len(codes)):
        code = codes[row] if codes[row] >= 0 else last
        order[ends[code]] = row
        ends[code] += 1


@kernel
def _sum_cells(
    starts: Ints, order: Ints, ends: Ints, pull: Floats, curve: Floats, weight: Floats,
    gain: Floats, precision: Floats, sums: Floats, crowded: Floats,
) -> None:  # fmt: skip
    """Add to `sums` [item] over the cells of an item and a cluster: see `find_quirks`.

    Write to `crowded` [cluster] the curvature that a piece shares its cell with, on average.
    """
    cell = np.zeros((len(sums), 6))
    met = np.empty(len(sums) + 1, np.int64)
    for cluster in range(len(starts) - 1):
        n_met, total = 0, 0.0
        for place in range(starts[cluster], starts[cluster + 1]):
            row, ahead = unsigned(order[place]), order[min(place + _AHEAD, len(order) - 1)]
            prefetch(ends, 2 * ahead)
            prefetch(pull, ahead)
            prefetch(curve, ahead)
            prefetch(weight, ahead)
            g, c, w = pull[row], curve[row], weight[row] + 1e-12
            total += w
            for side in range(2):
                item = unsigned(ends[row, side])
                met[n_met] = item
                n_met += cell[item, 2] == 0
                cell[item, 3] += 2 * g * cell[item, 0]
                cell[item, 4] += 2 * c * cell[item, 1]
                cell[item, 5] += 2 * w * cell[item, 2]
                cell[item, 0] += g
                cell[item, 1] += c
                cell[item, 2] += w
                g = -g
        all_pairs, all_curves, squared = 0.0, 0.0, gain[cluster] * gain[cluster]
        for place in range(n_met):
            item = unsigned(met[place])
            sums[item, 0] += cell[item, 3]
            pairs = cell[item, 4] * squared
            sums[item, 0] += cell[item, 4] / precision[item]  # what fitting the score took away
            sums[item, 1] += pairs
            sums[item, 2] += pairs * cell[item, 2] / precision[item]
            sums[item, 3] += cell[item, 5] * squared
            sums[item, 4] += cell[item, 2] * cell[item, 2]
            sums[item, 5] += cell[item, 1]
            sums[item, 6] += pairs * pairs
            sums[item, 7] += pairs * (cell[item, 2] > total / 2)
            all_pairs, all_curves = all_pairs + pairs, all_curves + cell[item, 1]
            for k in range(6):
                cell[item, k] = 0.0
        crowded[cluster] = all_pairs / (all_curves + 1e-12)
