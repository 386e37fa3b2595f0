"""The company that a circle of assessors keeps: the other voters on its items.

A file may join batches with different crowds. Experts among guessers agree with nobody, and so
would pass for copies if the guessers were taken to be as good as the other batches' voters.
"""

from typing import NamedTuple

import numpy as np

from cobayes.compute import Bools, Floats, Ints, kernel
from cobayes.model.votes import Votes

_NOISE = 1.0  # about two standard errors of the agreement beyond chance, from one vote
_ALL, _OUTSIDE, _INSIDE = range(3)  # the voters on an item: all, those not in a circle, the others


class Company(NamedTuple):
    """Each [circle]. Agreement is counted beyond that which habits give."""

    among: Floats  # the agreement among all who are not in the circle
    pairs: Floats  # of votes, on which that rests
    shift: Floats  # how much more it is on the circle's own items; 0 within the noise
    across: Floats  # the agreement of its members with the others
    outnumbered: Bools  # whether the members cast most of the votes on their items


def company_of(votes: Votes, habit: Floats, circle: Ints, wanted: Ints) -> Company:
    """Only the `wanted` circles get their figures."""
    sums, is_wanted = np.zeros((len(circle) + 1, 3, 3)), np.zeros(len(circle), np.bool_)
    is_wanted[wanted] = True
    _count(votes.starts, votes.assessor, votes.label, habit, circle, is_wanted, sums)
    everyone, outside, inside = sums[:-1].transpose(1, 2, 0)
    overall = sums[-1, _ALL, :, None] - everyone + outside

    def agreement(sums: Floats) -> Floats:
        return np.asarray(sums[2] / np.maximum(sums[1], 1))

    shift = agreement(outside) - agreement(overall)
    noise = _NOISE / np.sqrt(np.minimum(outside[0], outside[1] / 2) + 1e-9)
    shift *= (np.abs(shift) > noise) | (outside[1] == 0)  # who never meet have shown no agreement
    across = agreement(everyone - outside - inside)
    return Company(agreement(overall), overall[1] / 2, shift, across, inside[0] > outside[0])


@kernel
def _count(
    starts: Ints,
    assessors: Ints,
    labels: Ints,
    habit: Floats,
    circle: Ints,
    wanted: Bools,
    sums: Floats,
) -> None:
    """Add to `sums` [circle, voters] their votes, pairs and agreement on the circle's items.

    The last row is for all items.
    """
    n_classes = habit.shape[1]
    said, liked, own = np.zeros((3, n_classes)), np.zeros((3, n_classes)), np.zeros(3)
    latest, earlier = np.full(len(circle), -1), np.empty(len(labels), np.int64)
    for j in range(len(starts) - 1):
        first, end = starts[j], starts[j + 1]
        _clear(said, liked, own, _ALL)
        for v in range(first, end):
            _enter(assessors[v], labels[v], habit, said, liked, own, _ALL)
            earlier[v], latest[circle[assessors[v]]] = latest[circle[assessors[v]]], v
        _add(said, liked, own, _ALL, sums, len(circle))
        for v in range(first, end):
            c, member = circle[assessors[v]], v
            if wanted[c] and latest[c] == v:
                _clear(said, liked, own, _INSIDE)
                while member >= first:
                    _enter(assessors[member], labels[member], habit, said, liked, own, _INSIDE)
                    member = earlier[member]
                own[_OUTSIDE] = own[_ALL] - own[_INSIDE]
                for t in range(n_classes):
                    said[_OUTSIDE, t] = said[_ALL, t] - said[_INSIDE, t]
                    liked[_OUTSIDE, t] = liked[_ALL, t] - liked[_INSIDE, t]
                for voters in range(3):
                    _add(said, liked, own, voters, sums, c)


def _clear(said: Floats, liked: Floats, own: Floats, voters: int) -> None:
    own[voters] = 0.0
    for t in range(said.shape[1]):
        said[voters, t] = liked[voters, t] = 0.0


def _enter(
    m: int, a: int, habit: Floats, said: Floats, liked: Floats, own: Floats, voters: int
) -> None:
    """Count a vote, its assessor's habit, and its agreement with itself."""
    said[voters, a] += 1.0
    own[voters] += 1.0 - habit[m, a]
    for t in range(habit.shape[1]):
        liked[voters, t] += habit[m, t]


def _add(said: Floats, liked: Floats, own: Floats, voters: int, sums: Floats, c: int) -> None:
    size, agreement = 0.0, -own[voters]
    for t in range(said.shape[1]):
        size += said[voters, t]
        agreement += said[voters, t] * (said[voters, t] - liked[voters, t])
    sums[c, voters, 0] += size
    sums[c, voters, 1] += size * (size - 1)
    sums[c, voters, 2] += agreement
