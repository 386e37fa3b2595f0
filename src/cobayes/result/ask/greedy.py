"""Fill a batch one question at a time, always with the most gain for its cost.

A vote removes a share of what is left of its item's uncertainty, so gains only fall as the batch
grows. Items wait in buckets, each for values about 0.1% below the one before, and an item needs a
new look only when the buckets above it are empty.
"""

from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints, kernel
from cobayes.model.echoes.pairs import Voices
from cobayes.model.maths.grouped import runs_of
from cobayes.model.votes import Votes
from cobayes.result.ask.information import Offers
from cobayes.result.ask.stakes import Stakes

SLACK = 0.9
"""A question this close to the best will do; otherwise near-ties are looked at again and again."""

_NEAR = 100  # buckets that span the slack
_BUCKETS = 50_000  # the last is for all that is under 1e-23 of the best
_NONE = -1


class Batch(NamedTuple):
    """Each [question], the best for its cost first."""

    item: Ints
    assessor: Ints
    gain: Floats  # in bits, after the questions before it


NO_QUESTIONS = Batch(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))


def fill(
    n: int,
    stakes: Stakes,
    offers: Offers,
    cost: Floats,
    capacity: Ints,
    votes: Votes,
    voices: Voices,
) -> Batch:
    """At most `n` questions on items with something at stake, none of which repeats a vote."""
    kinds = runs_of(offers.starts)
    value = offers.share / cost[offers.assessor]
    order = np.argsort(kinds - value / (2 * value.max(initial=0) + 1e-300), kind="stable")
    assessor, share = offers.assessor[order].astype(np.int64), offers.share[order]

    first, end = offers.starts[offers.kind], offers.starts[offers.kind + 1]
    items = np.flatnonzero((stakes.bits > 0) & (first < end))
    bound = stakes.bits[items] * value[order[first[items]]]
    order = np.argsort(-bound, kind="stable")

    group, bond, _ = voices
    pooled = np.bincount(stakes.pool, stakes.own).astype(np.float64)
    item, who, gain = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n)
    size = _fill(
        items[order], bound[order], stakes.bits, stakes.pool, pooled,
        offers.kind, offers.starts, assessor, share, cost, capacity.copy(),
        votes.starts, votes.assessor, group, bond, item, who, gain,
    )  # fmt: skip
    return ranked([Batch(item[:size], who[:size], gain[:size])], cost, n)


def ranked(batches: list[Batch], cost: Floats, n: int) -> Batch:
    """The `n` questions with the most gain for their cost."""
    batch = Batch(*map(np.concatenate, zip(*batches, strict=True)))
    order = np.argsort(-batch.gain / cost[batch.assessor], kind="stable")[:n]
    return Batch(batch.item[order], batch.assessor[order], batch.gain[order])


def best_value(stakes: Stakes, offers: Offers, cost: Floats) -> Floats:
    """[item] the most gain for the cost that any offer promises."""
    best = np.zeros(len(offers.starts) - 1)
    kinds = runs_of(offers.starts)
    np.maximum.at(best, kinds, offers.share / cost[offers.assessor])
    return np.asarray(stakes.bits * best[offers.kind])


@kernel
def _bucket(value: float, best: float) -> int:
    steps = _NEAR * np.log((value + 1e-300) / (best + 1e-300)) / np.log(SLACK)
    return int(steps) if steps < _BUCKETS else _BUCKETS - 1


@kernel
def _fill(
    items: Ints,
    bound: Floats,
    stake: Floats,
    pool: Ints,
    pooled: Floats,
    kind: Ints,
    starts: Ints,
    assessors: Ints,
    shares: Floats,
    cost: Floats,
    room: Ints,
    vote_starts: Ints,
    voters: Ints,
    group: Ints,
    bond: Floats,
    asked_item: Ints,
    asked_assessor: Ints,
    asked_gain: Floats,
) -> int:
    """Write the `asked_` arrays and return their length. Uses up `room`.

    `items` come by falling `bound`, which is at least their best gain for the cost. `pooled` is
    each pool's entropy. A kind's offers come by falling share for the cost.
    """
    top = np.full(_BUCKETS, _NONE)  # with `below`, a stack of the items in each bucket
    below = np.full(len(stake), _NONE)
    for rank in range(len(items) - 1, -1, -1):
        j, place = items[rank], _bucket(bound[rank], bound[0])
        below[j], top[place] = top[place], j

    left, pool_left = np.copy(stake), np.copy(pooled)
    latest = np.full(len(stake), _NONE)  # with `earlier`, a linked list of an item's questions
    earlier = np.full(len(asked_item), _NONE)
    present = np.full(len(room), _NONE)  # the last item that an assessor was seen on
    heard = np.full(len(room) + 1, _NONE)  # the same for a group of echoes
    first = np.copy(starts)
    size = bucket = most = 0
    for free in room:
        most = min(most + free, len(asked_item))
    while size < most and bucket < _BUCKETS:
        j = top[bucket]
        if j == _NONE:
            bucket += 1
            continue
        top[bucket] = below[j]
        for v in range(vote_starts[j], vote_starts[j + 1]):
            present[voters[v]] = heard[group[voters[v]]] = j
        question = latest[j]
        while question != _NONE:
            present[asked_assessor[question]] = heard[group[asked_assessor[question]]] = j
            question = earlier[question]

        k, best, best_share, best_value = kind[j], _NONE, 0.0, -1.0
        for offer in range(first[k], starts[k + 1]):
            m, share = assessors[offer], shares[offer]
            if room[m] == 0:
                first[k] += offer == first[k]
            elif share / cost[m] <= best_value:
                break
            elif present[m] != j:
                if group[m] and heard[group[m]] == j:
                    share *= 1.0 - bond[m]
                if share / cost[m] > best_value:
                    best, best_share, best_value = m, share, share / cost[m]
        if best == _NONE:
            continue

        bits = min(left[j], stake[j] * pool_left[pool[j]] / pooled[pool[j]])
        place = _bucket(bits * best_value, bound[0])
        if place < bucket + _NEAR:
            asked_item[size], asked_assessor[size], asked_gain[size] = j, best, bits * best_share
            earlier[size], latest[j] = latest[j], size
            left[j] *= 1.0 - best_share
            pool_left[pool[j]] = max(pool_left[pool[j]] - bits * best_share, 0.0)
            place = _bucket(bits * best_value * (1.0 - best_share), bound[0])
            room[best] -= 1
            size += 1
        place = max(place, bucket)  # against rounding
        below[j], top[place] = top[place], j
    return size
