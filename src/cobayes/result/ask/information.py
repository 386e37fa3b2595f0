"""How much of an item's uncertainty one more vote is expected to remove."""

from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.maths.logodds import sigmoid
from cobayes.model.observe.classes import ClassVotes
from cobayes.model.observe.classes.prediction import knowing, vote_chance

_RIVALS = 5  # an item's likeliest classes, which alone are told apart
_TABLE_CELLS = 1 << 22  # to work out for all assessors; past that, alike items share an offer
_FEWEST_KINDS = 16
_CHUNK = 1 << 13  # pairs whose tables stay in the cache


class Offers(NamedTuple):
    """Who could answer each item: rows `starts[k]:starts[k + 1]` for an item of kind k."""

    kind: Ints  # [item]
    starts: Ints
    assessor: Ints
    share: Floats  # of the item's entropy that the vote removes


def entropy(probabilities: Floats) -> Floats:
    """In bits, along the first axis."""
    return np.asarray(-(probabilities * np.log2(np.maximum(probabilities, 1e-300))).sum(axis=0))


def share_removed(
    crowd: ClassVotes, beliefs: Floats, rows: Ints, assessors: Ints, profiles: Ints
) -> Floats:
    """[pair] I(truth; vote) / H(truth), where the truth follows `beliefs[rows]` [pair, class]."""
    rivals = np.argsort(-beliefs, axis=1, kind="stable")[:, :_RIVALS]
    beliefs = np.take_along_axis(beliefs, rivals, axis=1) + 1e-9
    beliefs /= beliefs.sum(axis=1, keepdims=True)
    shares = np.empty(len(rows))
    for start in range(0, len(rows), _CHUNK):
        part = slice(start, start + _CHUNK)
        who, classes, belief = assessors[part], rivals[rows[part]].T, beliefs[rows[part]].T
        know = knowing(crowd, who, profiles[part])
        table = vote_chance(crowd, know, who, classes[:, None], classes)  # [vote, truth, pair]
        if len(classes) < len(crowd.prior):
            table = np.concatenate([table, np.maximum(1 - table.sum(axis=0, keepdims=True), 0)])
        information = entropy((table * belief).sum(axis=1)) - (entropy(table) * belief).sum(axis=0)
        shares[part] = information / entropy(belief)
    return np.clip(shares, 0, 1)


def offers_of_pairs(
    crowd: ClassVotes, beliefs: Floats, profile: Ints, items: Ints, assessors: Ints
) -> Offers:
    """From pairs sorted by item."""
    kind = np.arange(len(beliefs))
    starts = np.searchsorted(items, np.arange(len(beliefs) + 1))
    return Offers(
        kind, starts, assessors, share_removed(crowd, beliefs, items, assessors, profile[items])
    )


def offers_of_all(crowd: ClassVotes, beliefs: Floats, profile: Ints, assessors: Ints) -> Offers:
    """Each of `assessors` for every item."""
    cells = len(assessors) * min(beliefs.shape[1], _RIVALS) ** 2
    topics = sigmoid(crowd.what.vectors.mean)[profile]
    kind = _kinds(np.hstack([np.sqrt(beliefs), topics]), max(_TABLE_CELLS // cells, _FEWEST_KINDS))
    sizes = np.bincount(kind)
    typical = np.column_stack([np.bincount(kind, column) / sizes for column in beliefs.T])
    example = np.empty(len(sizes), np.int64)
    example[kind] = np.arange(len(kind))
    rows, assessor = (
        np.repeat(np.arange(len(sizes)), len(assessors)),
        np.tile(assessors, len(sizes)),
    )
    share = share_removed(crowd, typical, rows, assessor, profile[example[rows]])
    return Offers(kind, np.arange(len(sizes) + 1) * len(assessors), assessor, share)


def _kinds(points: Floats, most: int) -> Ints:
    """Number the cells of the finest grid on [0, 1] in which `points` fill at most `most`."""
    if len(points) <= most:
        return np.arange(len(points))
    kind = np.zeros(len(points), np.int64)
    grid = np.minimum(points.T * 256, 255).astype(np.uint8, order="C")
    for bit in range(7, 2, -1):
        for axis in grid:
            finer = 2 * kind + (axis >> bit & 1)
            filled = np.cumsum(np.bincount(finer) > 0)
            if filled[-1] > most:
                return kind
            kind = filled[finer] - 1
    return kind
