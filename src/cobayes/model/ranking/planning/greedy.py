"""The comparisons that would best settle an order.

The loss is a sum over pairs of the variance of their gaps, each weighted by its stake in the
`Order`. Questions are chosen greedily, in rounds within which no item comes twice.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.ranking.planning.order import Order
from cobayes.model.ranking.planning.panel import ANY, Choices, Panel, Question
from cobayes.model.ranking.scores import Scores

_MOST_DENSE = 200  # items, up to which every pair is weighed, by the whole covariance
_NEAR_BEST = 0.6  # of a round's best merit, which its other questions must reach
_TRIED = 3  # choices for each question
_PATIENCE = 5  # rounds without a question, after which no more are drawn


class Plan(NamedTuple):
    """Each [question], in the order of choice."""

    asked: Choices
    row: Ints  # among the choices that were allowed
    gain: Floats  # the share of the loss that it takes off
    reach: float  # the share that these judges' votes without end would


@dataclass
class Track:
    """A panel, and the part of the scores' uncertainty that its votes reduce."""

    panel: Panel
    doubt: Scores


class _Offer(NamedTuple):
    merit: float
    gain: float
    track: int
    row: int
    question: Question


def plan(order: Order, tracks: list[Track], cost: Floats, n: int, allowed: Choices | None) -> Plan:
    scores, random = order.scores, np.random.default_rng(0)
    is_dense = scores.covariance is not None and len(scores.mean) <= _MOST_DENSE
    stakes = _stakes(order, is_dense)
    if not is_dense:
        tracks = [Track(t.panel, replace(t.doubt, uncertainty=t.doubt.variance)) for t in tracks]

    def loss(tracks: list[Track]) -> float:
        return sum(float((stakes * track.doubt.uncertainty).sum()) for track in tracks)

    fixed = allowed or (_every_pair(scores) if is_dense else None)
    left = np.ones((len(tracks), len(fixed.first) if fixed else 0))
    chosen: list[_Offer] = []
    removed, whole, idle = list[float](), loss(tracks) + 1e-300, 0
    reach = loss([track for track in tracks if track.panel.has_judges]) / whole
    while len(chosen) < n and idle < (np.inf if fixed else _PATIENCE):
        wanted = n - len(chosen)
        choices = fixed or _neighbours(scores, stakes, tracks, wanted, random)
        left = left if fixed else np.ones((len(tracks), len(choices.first)))
        gap = scores.mean[choices.first] - scores.mean[choices.second]
        if (offers := _offers(tracks, stakes, cost, choices, gap, left, wanted)) is None:
            break
        before, taken = loss(tracks), list(islice(_round(offers, tracks, choices, gap), wanted))
        for t, track in enumerate(tracks):
            track.doubt = _after(track.doubt, [each.question for each in taken if each.track == t])
        overlap = (before - loss(tracks)) / (sum(each.gain for each in taken) or 1)
        removed += [each.gain * overlap for each in taken]
        chosen += taken
        idle = 0 if taken else idle + 1

    *columns, rows = np.array([(*c.question[:4], c.row) for c in chosen], int).reshape(-1, 5).T
    return Plan(Choices(*columns), rows, np.maximum(removed, 0) / whole, reach)


def _round(
    offers: list[_Offer], tracks: list[Track], choices: Choices, gap: Floats
) -> Iterator[_Offer]:
    """Ask the best `offers`, with no item twice."""
    busy = set[int]()
    for merit, gain, t, row, offered in offers:
        if merit < _NEAR_BEST * offers[0].merit:
            break
        panel, asked = tracks[t].panel, offered if busy.isdisjoint(offered[:2]) else None
        if asked and not panel.has_room(asked.judge):  # the next best judge takes it
            (asked,) = panel.offer(choices.take(np.array([row])), gap[[row]])
        if asked:
            panel.ask(asked)
            busy.update(asked[:2])
            yield _Offer(merit, gain * asked.precision / offered.precision, t, row, asked)


def _offers(
    tracks: list[Track],
    stakes: Floats,
    cost: Floats,
    choices: Choices,
    gap: Floats,
    left: Floats,
    wanted: int,
) -> list[_Offer] | None:
    """Questions on the most promising choices, the best first; None if no choice is left.

    `left` [track, choice] is what trying a choice has left of its promise, and is updated.
    """
    value, variance, promise = np.zeros((3, *left.shape))
    for t, track in enumerate(tracks):
        value[t] = _value(track.doubt, stakes, choices)
        variance[t] = track.doubt.gap_variance(choices.first, choices.second)
        precision, judge = track.panel.at_best(choices, gap)
        promise[t] = precision * value[t] / (1 + precision * variance[t]) / cost[judge]
    most = _TRIED * min(wanted, len(stakes) // 2) + _TRIED**2
    if not (tried := _shortlist(promise * left, choices, most)):
        return None
    offers = []
    for t, track in enumerate(tracks):
        if not len(rows := np.array([row for each, row in tried if each == t])):
            continue
        left[t, rows] = 0
        for row, asked in zip(rows, track.panel.offer(choices.take(rows), gap[rows]), strict=True):
            if asked:
                gain = asked.precision * value[t, row] / (1 + asked.precision * variance[t, row])
                merit = gain * asked.caution / cost[asked.judge]
                offers.append(_Offer(merit, gain, t, row, asked))
                left[t, row] = merit / promise[t, row]
    return sorted(offers, key=lambda offer: -offer.merit)


def _shortlist(merit: Floats, choices: Choices, most: int) -> list[tuple[int, int]]:
    """The tracks and rows of the `most` best in `merit` [track, choice], and few on any item."""
    places = np.flatnonzero(merit > _NEAR_BEST**2 * merit.max(initial=0))
    places = places[np.argsort(-merit.ravel()[places], kind="stable")][: 50 * most]
    tracks, rows = np.unravel_index(places, merit.shape)
    columns = (each.tolist() for each in (tracks, rows, choices.first[rows], choices.second[rows]))
    kept, times = [], defaultdict[int, int](int)
    for track, row, first, second in zip(*columns, strict=True):
        if times[first] <= _TRIED and times[second] <= _TRIED:
            times[first] += 1
            times[second] += 1
            kept.append((track, row))
            if len(kept) == most:
                break
    return kept


def _stakes(order: Order, is_dense: bool) -> Floats:
    """The loss is this matrix times the covariance. For many items it is only the diagonal."""
    size, stakes = len(order.scores.mean), order.stakes
    own = np.bincount(order.first, stakes, size) + np.bincount(order.second, stakes, size) + 1e-9
    if not is_dense:
        return own
    between = np.bincount(order.first * size + order.second, stakes, size**2).reshape(size, size)
    return np.asarray(np.diag(own) - between - between.T)


def _value(doubt: Scores, stakes: Floats, choices: Choices) -> Floats:
    """[choice] how fast the loss falls with the precision of its gap."""
    spread = doubt.uncertainty
    reach = spread @ stakes @ spread if spread.ndim > 1 else stakes * spread**2
    return replace(doubt, uncertainty=reach).gap_variance(choices.first, choices.second)


def _after(doubt: Scores, asked: list[Question]) -> Scores:
    """A Kalman step for their answers. No item recurs."""
    first, second = np.array([each[:2] for each in asked], int).reshape(-1, 2).T
    noise = 1 / np.array([each.precision for each in asked])
    if doubt.covariance is None:
        variance, total = doubt.variance.copy(), doubt.gap_variance(first, second) + noise
        for side in (first, second):
            variance[side] -= variance[side] ** 2 / total
        return replace(doubt, uncertainty=variance)
    shared = doubt.covariance[first] - doubt.covariance[second]
    total = shared[:, first] - shared[:, second] + np.diag(noise)
    return replace(doubt, uncertainty=doubt.covariance - shared.T @ np.linalg.solve(total, shared))


def _every_pair(scores: Scores) -> Choices:
    return _open(*np.nonzero(np.triu(scores.group[:, None] == scores.group, 1)))


def _neighbours(
    scores: Scores, stakes: Floats, tracks: list[Track], wanted: int, random: np.random.Generator
) -> Choices:
    """Each of the neediest items with those next to it in a draw of the scores."""
    need = stakes * sum(track.doubt.variance**2 for track in tracks)
    draw = scores.mean + np.sqrt(scores.variance) * random.standard_normal(len(need))
    ranked = np.lexsort((draw, scores.group))
    needy = np.argsort(-need[ranked], kind="stable")[: 2 * wanted + 100]
    first, second = (
        np.repeat(needy, 2 * _TRIED),
        (needy[:, None] + np.r_[-_TRIED:0, 1 : _TRIED + 1]).ravel(),
    )
    first, second = ranked[first], ranked[second.clip(0, len(need) - 1)]
    meet = (first != second) & (scores.group[first] == scores.group[second])
    return _open(first[meet], second[meet])


def _open(first: Ints, second: Ints) -> Choices:
    return Choices(first, second, *np.full((2, len(first)), ANY))
