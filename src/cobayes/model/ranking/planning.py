"""The comparisons that would best settle an order.

The loss is a sum over pairs of the variance of their gaps, each weighted by its stake in the
`Order`. Questions are chosen greedily, in rounds within which no item comes twice.
"""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.ranking.order import Order
from cobayes.model.ranking.panel import ANY, Panel, Question
from cobayes.model.ranking.scores import Scores

_MOST_DENSE = 200  # items, up to which every pair is weighed, by the whole covariance
_NEAR_BEST = 0.6  # of a round's best merit, which its other questions must reach
_TRIED = 3  # choices for each question
_PATIENCE = 5  # rounds without a question, after which no more are drawn


class Choices(NamedTuple):
    """Each [question]."""

    first: Ints
    second: Ints
    judge: Ints  # or `ANY`
    prompt: Ints  # or `ANY`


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
    chosen: list[tuple[int, ...]] = []
    removed, whole, idle = list[float](), loss(tracks) + 1e-300, 0
    reach = loss([track for track in tracks if track.panel.has_judges]) / whole
    while len(chosen) < n and idle < (np.inf if fixed else _PATIENCE):
        wanted = n - len(chosen)
        choices = fixed or _neighbours(scores, stakes, tracks, wanted, random)
        left = left if fixed else np.ones((len(tracks), len(choices.first)))
        if (offers := _offers(scores, stakes, tracks, cost, choices, left, wanted)) is None:
            break
        busy, told = set[int](), [list[tuple[int, int, float]]() for _ in tracks]
        gains, before = [], loss(tracks)
        for merit, gain, t, row, question in offers:
            pair = int(choices.first[row]), int(choices.second[row])
            if merit < _NEAR_BEST * offers[0].merit or len(chosen) == n:
                break
            panel, asked = tracks[t].panel, busy.isdisjoint(pair) and question
            if asked and not panel.has_room(asked.judge):  # the next best judge takes it
                gap = scores.mean[pair[0]] - scores.mean[pair[1]]
                asked = panel.offer(pair, gap, choices.judge[row], choices.prompt[row]) or False
            if asked:
                panel.ask(pair, asked)
                busy.update(pair)
                told[t].append((*pair, asked.precision))
                chosen.append((*pair, asked.judge, asked.prompt, row))
                gains.append(gain * asked.precision / question.precision)
        for track, each in zip(tracks, told, strict=True):
            track.doubt = _after(track.doubt, np.reshape(each, (-1, 3)))
        removed += [
            gain * (before - loss(tracks)) / (sum(gains) or 1) for gain in gains
        ]  # they overlap
        idle = 0 if busy else idle + 1

    *columns, rows = np.array(chosen, np.int64).reshape(-1, 5).T
    return Plan(Choices(*columns), rows, np.maximum(removed, 0) / whole, reach)


def _offers(
    scores: Scores,
    stakes: Floats,
    tracks: list[Track],
    cost: Floats,
    choices: Choices,
    left: Floats,
    wanted: int,
) -> list[_Offer] | None:
    """Questions on the most promising choices, the best first; None if no choice is left.

    `left` [track, choice] is what trying a choice has left of its promise, and is updated.
    """
    gap = scores.mean[choices.first] - scores.mean[choices.second]
    value = [_value(track.doubt, stakes, choices) for track in tracks]
    variance = [track.doubt.gap_variance(choices.first, choices.second) for track in tracks]
    promise = np.zeros(left.shape)
    for t, track in enumerate(tracks):
        precision, judge = track.panel.at_best(gap, choices.judge)
        promise[t] = precision * value[t] / (1 + precision * variance[t]) / cost[judge]
    merit = (promise * left).ravel()
    if not len(places := np.flatnonzero(merit > _NEAR_BEST**2 * merit.max(initial=0))):
        return None
    most = _TRIED * min(wanted, len(scores.mean) // 2) + _TRIED**2
    offers, tried, n_tried = [], Counter[int](), 0
    for place in places[np.argsort(-merit[places], kind="stable")][: 50 * most].tolist():
        t, row = divmod(place, len(gap))
        pair = int(choices.first[row]), int(choices.second[row])
        if max(tried[pair[0]], tried[pair[1]]) > _TRIED:
            continue
        question = tracks[t].panel.offer(pair, gap[row], choices.judge[row], choices.prompt[row])
        left[t, row] = 0
        if question:
            gain = question.precision * value[t][row] / (1 + question.precision * variance[t][row])
            offers.append(_Offer(gain / cost[question.judge], gain, t, row, question))
            left[t, row] = offers[-1].merit / promise[t, row]
            tried.update(pair)
            if (n_tried := n_tried + 1) == most:
                break
    return sorted(offers, key=lambda offer: -offer.merit)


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


def _after(doubt: Scores, told: Floats) -> Scores:
    """A Kalman step for rows of two items and the precision of a vote on them. No item recurs."""
    (first, second), noise = told[:, :2].T.astype(np.int64), 1 / told[:, 2]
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
