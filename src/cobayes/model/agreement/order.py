"""Whether votes bear out an order of their labels.

On a scale, assessors agree better on how high an item is than on its very label. Spammers dilute
both agreements alike, so the verdict goes by their ratio.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.votes import Votes

_GRADES = 10  # into which more labels are pooled
_HABIT_VOTES = 10.0  # that it takes to tell an assessor's habit from the crowd's
_FEWEST_ITEMS = 5  # with two votes, below which a standard error means nothing
_SURE = 1.64  # standard errors
_LEAST_GAIN, _CLEAR_GAIN = 0.08, 0.45  # real scales have 0.25 or more; see `shows_order`
_APART = 1.5  # times the agreement on the order, from which a label is a class of its own
_WEAK = 0.4  # of the usual tie between neighbours
_MANY, _SHUFFLES, _LUCK = 6, 1000, 0.003  # so many labels have an order by luck so seldom


def shows_order(votes: Votes, places: Floats) -> bool | None:
    """For `places` [label], or None if the votes leave it open.

    The gain is what ordinal agreement adds to nominal, as a share of the former or, where that is
    high, of the disagreement.
    """
    votes = votes.take(np.flatnonzero(votes.per_item > 1))
    if votes.n_items < _FEWEST_ITEMS or not (grade := _grades(votes, places)).any():
        return None
    shares = np.bincount(grade) / len(grade)
    own = _beyond_habit(votes, grade, shares)
    weight = 1 / (votes.per_item - 1) / len(grade)
    sums = np.add.reduceat(own, votes.starts[:-1], axis=1)
    together = (sums * weight) @ sums.T - (own * np.repeat(weight, votes.per_item)) @ own.T

    def paired(of_items: Floats, of_votes: Floats) -> Floats:
        return np.asarray((of_items - np.add.reduceat(of_votes, votes.starts[:-1])) * weight)

    rank = _ranks(shares, np.arange(len(shares))[None])[0]
    ordinal = paired((rank @ sums) ** 2, (rank @ own) ** 2)
    nominal = paired((sums**2).sum(axis=0), (own**2).sum(axis=0)) / (1 - shares @ shares)
    gain, error = (ordinal - nominal).sum(), (ordinal - nominal).std() * np.sqrt(votes.n_items)
    room = max(min(ordinal.sum(), 1 - nominal.sum()), error, 1e-9)
    if gain <= max(_SURE * error, _LEAST_GAIN * room):
        return False if gain + _SURE * error < _CLEAR_GAIN * room else None
    by_label = np.diag(together) / (shares * (1 - shares))
    if by_label.max() > _APART * ordinal.sum() + _SURE * error:
        return False
    if len(shares) < _MANY:

        def jointly(one: Floats, other: Floats) -> Floats:
            return paired((one @ sums) * (other @ sums), (one @ own) * (other @ own))

        return None if _has_gap(shares, together, jointly) else True
    if gain > _CLEAR_GAIN * room:
        return True
    shuffled = _ranks(shares, np.random.default_rng(0).random((_SHUFFLES, len(shares))).argsort())
    return bool(np.mean((shuffled @ together * shuffled).sum(axis=1) > ordinal.sum()) < _LUCK)


def _has_gap(shares: Floats, together: Floats, jointly: Callable[[Floats, Floats], Floats]) -> bool:
    """Whether two neighbouring grades are no more alike than any others on their two sides.

    As dog and bird are, after cat and dog. `jointly` gives each item's part of `together`, between
    two sets of grades.
    """
    grade, lift = np.eye(len(shares)), np.diag(together) / shares**2
    ties, errors = np.empty((2, len(shares) - 1))
    for cut, (low, high) in enumerate(pairwise(grade)):
        below = grade[: cut + 1].sum(axis=0)
        near, by_chance = jointly(low, high), shares[cut] * shares[cut + 1]
        far = jointly(below, 1 - below) - near
        far /= (below @ shares) * (1 - below @ shares) - by_chance
        span = max(lift[cut : cut + 2].mean() - far.sum(), 1e-9)
        tie = (near / by_chance - far) / span
        ties[cut], errors[cut] = tie.sum(), tie.std() * np.sqrt(len(tie))
    usual = (ties.sum() - ties) / (len(ties) - 1)
    return bool(((ties < _SURE * errors) & (ties + errors < _WEAK * usual)).any())


def _grades(votes: Votes, places: Floats) -> Ints:
    """[vote] the rank of its place among those given, pooled if they are many."""
    level = np.unique(places, return_inverse=True)[1][votes.label]
    totals = np.bincount(level)
    if np.count_nonzero(totals) > _GRADES:
        level = ((np.cumsum(totals) - totals / 2) * _GRADES / len(level)).astype(np.int64)[level]
    return np.asarray(np.cumsum(np.bincount(level) > 0) - 1)[level]


def _beyond_habit(votes: Votes, grade: Ints, shares: Floats) -> Floats:
    """[grade, vote] whether it is that grade, less how often its assessor's other votes are."""
    said = np.arange(len(shares))[:, None] == grade
    habits = np.array([np.bincount(votes.assessor, row) for row in said])
    others = habits.sum(axis=0) - 1 + _HABIT_VOTES
    usual = (habits + _HABIT_VOTES * shares[:, None]) / others
    return np.asarray(said * (1 + 1 / others[votes.assessor]) - usual.take(votes.assessor, axis=1))


def _ranks(shares: Floats, orders: Ints) -> Floats:
    """[order, grade] standardised mid-ranks."""
    ranks = np.empty(orders.shape)
    np.put_along_axis(ranks, orders, shares[orders].cumsum(axis=1) - shares[orders] / 2 - 0.5, 1)
    return np.asarray(ranks / np.sqrt(ranks**2 @ shares)[:, None])
