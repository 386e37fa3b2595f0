"""Judges who push one item up or down, alone or in a ring.

A *cell* is one judge's votes on one item, and on one topic if there are any. Either the judges'
leans are Gaussian, however widely they differ, or a few stand far to one side of the rest.
"""

from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.observe.comparisons.votes import TIE
from cobayes.model.ranking.ballots import Ballots
from cobayes.model.ranking.layer import Layer
from cobayes.model.saving import saved

_FEWEST_VOTES = 4  # of a cell. Smaller ones are pooled, and only say where the item stands
_LEANS = np.linspace(-7, 7, 57)  # in log-odds, by which a cell may favour its item
_PLACES = np.linspace(-2.5, 2.5, 21)  # the same of all fair judges
_TASTES = 0.3, 0.6, 1.2, 2.0  # the deviations that their leans may have about that
_FAR = 1.5  # the least lean of a push
# Each has a way and a share of the judges. The first is no ring.
_RINGS = (1, 0.0), *product((1, -1), (0.04, 0.25, 0.7))
_RARE, _RAREST = 0.003, 0.0005  # the prior of each ring, and the least of each taste
_DEVOTED = 0.5  # of a judge's votes on one item, beyond its share of all votes
_SEARCHED, _FEWEST_ITEMS = 150_000, 5  # votes, or a tenth of all if that is more; and items
_ROUNDS = 4  # of learning the tastes
_MUTED = 1e-3  # of a vote's weight


@saved
@dataclass(frozen=True)
class Pushes:
    """Each [push], by rising judge and item."""

    judge: Ints
    item: Ints
    lean: Floats  # for it, in log-odds beyond what was expected

    def leans(self, judge: Ints, ends: Ints) -> Floats:
        """[vote, 2] that of its `judge` for each of its `ends`; mostly 0."""
        keys = np.append(self.judge << 32 | self.item, np.iinfo(np.int64).max)
        wanted = judge[:, None].astype(np.int64) << 32 | ends
        place = np.searchsorted(keys, wanted)
        return np.asarray(np.append(self.lean, 0)[place] * (keys[place] == wanted))

    def mute(self, ballots: Ballots, rows: tuple[Ints, Ints] | None = None) -> Ballots:
        """If `ballots` have other codes, `rows` give those here of their judges and items."""
        if not len(self.item):
            return ballots
        judge, ends = ballots.judge, ballots.ends[ballots.match]
        leans = self.leans(rows[0][judge], rows[1][ends]) if rows else self.leans(judge, ends)
        weight = np.where(leans.any(axis=1), _MUTED * ballots.weight, ballots.weight)
        return replace(ballots, weight=weight)


NO_PUSHES = Pushes(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))


class _Cells(NamedTuple):
    """Each [cell], by rising `entry`."""

    entry: Ints  # its item on its topic, from 0
    item: Ints
    judge: Ints  # -1 for many
    n_judges: Floats
    votes: Floats
    won: Floats  # a tie being half
    expected: Floats


def find_pushes(ballots: Ballots, layer: Layer, oddness: Floats, free: Bools) -> Pushes:
    """On the items of most `oddness`, by the `free` [judge] who are not trusted."""
    odd = np.argsort(-oddness, kind="stable")[: np.count_nonzero(oddness)]
    if not len(odd):
        return NO_PUSHES
    n_votes = np.bincount(ballots.ends[ballots.match].ravel())[odd]
    within = np.cumsum(n_votes) <= max(_SEARCHED, len(ballots.match) / 10)
    within[:_FEWEST_ITEMS] = True
    cells = _cells(ballots, layer, np.isin(np.arange(len(oddness)), odd[within]), free)
    pushes = _are_pushes(cells, float((len(oddness) - len(odd)) * within.mean()))
    pushing, judges = (np.bincount(cells.entry, n) for n in (pushes, cells.n_judges))
    votes = cells.votes * pushes * (2 * pushing + 0.5 < judges)[cells.entry]
    # Whoever pushes one item seems to push its rivals the other way, with fewer votes.
    most = np.zeros(ballots.n_judges)
    np.maximum.at(most, cells.judge, votes)
    rows = np.flatnonzero(votes > 0.6 * most[cells.judge])
    rows = rows[np.unique(cells.judge[rows] << 32 | cells.item[rows], return_index=True)[1]]
    votes, won, expected = cells.votes[rows], cells.won[rows], cells.expected[rows]
    lean = np.log((won + 0.5) / (votes - won + 0.5) * (votes - expected + 0.5) / (expected + 0.5))
    return Pushes(cells.judge[rows], cells.item[rows], lean)


def _cells(ballots: Ballots, layer: Layer, suspect: Bools, free: Bools) -> _Cells:
    vote, side = np.nonzero(suspect[ballots.ends].take(ballots.match, axis=0))
    match, judge, sign = ballots.match[vote], ballots.judge[vote], 1 - 2 * side
    item, size = ballots.ends[match, side].astype(np.int64), ballots.n_judges + 1
    share = _repeats(item * size + judge) / np.bincount(ballots.judge)[judge]

    # What an item's votes have taught of their judge must not excuse them.
    gap = np.subtract(*layer.scores.mean[ballots.ends[match].T])
    theirs, usual = (
        layer.outcomes(gap, np.full(len(gap), layer.luck), who, ballots.columns[vote]) @ [1, 0, -1]
        for who in (judge, np.full(len(judge), -1))
    )
    expected = (1 + sign * (theirs + share * (usual - theirs))) / 2
    won = (1 + sign * (TIE - ballots.label[vote])) / 2

    # A judge who is devoted to one item says nothing of its rivals but that.
    devotion, most = share - np.bincount(item)[item] / len(ballots.match), np.zeros(size)
    np.maximum.at(most, judge, devotion)
    weight = ballots.weight[vote] * ((most[judge] < _DEVOTED) | (devotion == most[judge]))

    entry = (ballots.topic[match].astype(np.int64) + 1) * len(suspect) + item
    n_votes = _repeats(entry * size + judge)
    alone = (n_votes >= _FEWEST_VOTES) & free[judge]
    keys, cell = np.unique(entry * size + (judge + 1) * alone, return_inverse=True)
    entries, sums = keys // size, (1 / n_votes, weight, weight * won, weight * expected)
    return _Cells(
        np.unique(entries, return_inverse=True)[1],
        entries % len(suspect),
        keys % size - 1,
        *(np.bincount(cell, each).astype(float) for each in sums),
    )


def _are_pushes(cells: _Cells, n_clear: float) -> Bools:
    """[cell] by the likeliest account of its entry."""
    # As a binomial, which understates the evidence of votes whose chances differ.
    chance = (cells.expected / (cells.votes + 1e-9))[:, None]
    log = cells.won[:, None] * _LEANS - cells.votes[:, None] * np.log1p(chance * np.expm1(_LEANS))
    likelihood, apart = np.exp(log - log.max(axis=1, keepdims=True)), _LEANS[:, None] - _PLACES

    def given(density: Floats) -> Floats:
        """[cell, place] the likelihood, if leans have that `density` [lean, place]."""
        return np.asarray(likelihood @ (density / density.sum(axis=0)) + 1e-30, np.float32)

    is_one, starts = cells.judge >= 0, np.flatnonzero(np.diff(cells.entry, prepend=-1))
    fair = np.stack([given(np.exp(-((apart / taste) ** 2) / 2)) for taste in _TASTES])
    fair[:, ~is_one] = fair[0, ~is_one]
    far = {sign: given(1.0 * (sign * apart >= _FAR)) for sign in (1, -1)}

    def of_ring(sign: int, share: float) -> Floats:
        shares = (share * is_one[:, None]).astype(np.float32)
        each = np.log((1 - shares) * fair + shares * far[sign])
        return np.asarray(np.add.reduceat(each, starts, axis=1) + np.log(_RARE if share else 1))

    evidence = np.stack([of_ring(*ring) for ring in _RINGS])  # [ring, taste, entry, place]
    totals = np.logaddexp.reduce(evidence, axis=3)
    totals += np.log(_usual_tastes(np.logaddexp.reduce(totals), n_clear))
    ring, taste = np.divmod(totals.reshape(-1, len(starts)).argmax(axis=0), len(_TASTES))
    place = evidence[ring, taste, np.arange(len(starts))].argmax(axis=1)
    at, (sign, share) = (np.arange(len(is_one)), place[cells.entry]), np.array(_RINGS)[ring].T
    sign, share, taste = sign[cells.entry], share[cells.entry] * is_one, taste[cells.entry]
    unfair = share * np.where(sign > 0, far[1][at], far[-1][at])
    return np.asarray(unfair > (1 - share) * fair[taste, *at])


def _usual_tastes(evidence: Floats, n_clear: float) -> Floats:
    """[taste, entry] its share among the other entries, by EM. `n_clear` more have the least."""
    shares: Floats = 0.1 ** np.arange(len(_TASTES))[:, None]
    for _ in range(_ROUNDS):
        log = evidence + np.log(shares)
        own = np.exp(log - np.logaddexp.reduce(log))
        others = own.sum(axis=1, keepdims=True) - own
        others[0] += n_clear + 1e-9
        shares = others / others.sum(axis=0) + _RAREST
    return shares


def _repeats(keys: Ints) -> Ints:
    """How often each occurs."""
    _, rows, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[rows]
