"""Fill a batch one question at a time, always with the most gain for its cost.

A vote removes a share of what is left of its item's uncertainty, so gains only fall as the batch
grows, and an item needs a new look only when it reaches the top of the heap.
"""

from typing import NamedTuple

import numpy as np

from cobayes.ask.information import Offers
from cobayes.compute import Floats, Ints, kernel
from cobayes.model.echoes import Echoes
from cobayes.model.votes import Votes

_NONE = -1


class Batch(NamedTuple):
    """Each [question], the best for its cost first."""

    item: Ints
    assessor: Ints
    share: Floats  # of what is at stake on the item, after the questions before it


def fill(
    n: int,
    stake: Floats,
    offers: Offers,
    cost: Floats,
    capacity: Ints,
    votes: Votes,
    echoes: Echoes,
) -> Batch:
    """At most `n` questions on items with a `stake`, none of which repeats one of `votes`."""
    kinds = np.repeat(np.arange(len(offers.starts) - 1), np.diff(offers.starts))
    value = offers.share / cost[offers.assessor]
    order = np.argsort(kinds - value / (2 * value.max(initial=0) + 1e-300), kind="stable")
    assessor, share = offers.assessor[order].astype(np.int64), offers.share[order]

    first, end = offers.starts[offers.kind], offers.starts[offers.kind + 1]
    items = np.flatnonzero((stake > 0) & (first < end))
    bound = np.zeros(len(stake))
    bound[items] = stake[items] * value[order[first[items]]]
    heap = items[np.argsort(-bound[items], kind="stable")]  # a sorted array is a heap

    ours = np.concatenate([echoes.assessor, echoes.partner])
    by_assessor = np.argsort(ours, kind="stable")
    partners = np.concatenate([echoes.partner, echoes.assessor])[by_assessor].astype(np.int64)
    novelty = 1 - np.tile(echoes.strength, 2)[by_assessor]
    partner_starts = np.searchsorted(ours[by_assessor], np.arange(len(cost) + 1))

    batch = Batch(np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n))
    size = _fill(
        heap, bound, stake, offers.kind, offers.starts, assessor, share, cost, capacity.copy(),
        votes.starts, votes.assessor, partner_starts, partners, novelty, *batch,
    )  # fmt: skip
    return Batch(batch.item[:size], batch.assessor[:size], batch.share[:size])


@kernel
def _fill(
    heap: Ints,
    bound: Floats,
    stake: Floats,
    kind: Ints,
    starts: Ints,
    assessors: Ints,
    shares: Floats,
    cost: Floats,
    room: Ints,
    vote_starts: Ints,
    voters: Ints,
    partner_starts: Ints,
    partners: Ints,
    novelty: Floats,
    asked_item: Ints,
    asked_assessor: Ints,
    asked_share: Floats,
) -> int:
    """Write the `asked_` arrays and return their length. Uses up `heap`, `bound` and `room`.

    `bound` [item] is at least the item's best gain for the cost, and orders `heap`. A kind's
    offers come by falling share for the cost.
    """
    left = np.ones(len(stake))
    latest = np.full(len(stake), _NONE)  # with `earlier`, a linked list of an item's questions
    earlier = np.full(len(asked_item), _NONE)
    present = np.full(len(room), _NONE)  # the last item that an assessor was seen on
    first = starts.copy()
    size, n_items, vacancies = 0, len(heap), room.sum()
    while size < min(len(asked_item), vacancies) and n_items:
        j = heap[0]
        for v in range(vote_starts[j], vote_starts[j + 1]):
            present[voters[v]] = j
        question = latest[j]
        while question != _NONE:
            present[asked_assessor[question]] = j
            question = earlier[question]

        k, best, best_value, best_share = kind[j], _NONE, -1.0, 0.0
        for offer in range(first[k], starts[k + 1]):
            m, share = assessors[offer], shares[offer]
            if room[m] == 0:
                first[k] += offer == first[k]
            elif share / cost[m] <= best_value:
                break
            elif present[m] != j:
                new = 1.0
                for link in range(partner_starts[m], partner_starts[m + 1]):
                    if present[partners[link]] == j:
                        new = min(new, novelty[link])
                if share * new / cost[m] > best_value:
                    best, best_value, best_share = m, share * new / cost[m], share * new

        value = stake[j] * left[j] * best_value
        if best == _NONE:
            n_items -= 1
            j = heap[n_items]
        elif value < bound[j]:
            bound[j] = value
        else:
            asked_item[size], asked_assessor[size] = j, best
            asked_share[size] = left[j] * best_share
            earlier[size], latest[j] = latest[j], size
            left[j] *= 1.0 - best_share
            room[best] -= 1
            size += 1

        place = 0
        while 2 * place + 1 < n_items:
            child = 2 * place + 1
            child += child + 1 < n_items and bound[heap[child + 1]] > bound[heap[child]]
            if bound[heap[child]] <= bound[j]:
                break
            heap[place], place = heap[child], child
        heap[place] = j
    return size
