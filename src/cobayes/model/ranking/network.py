"""The scores' precision matrix: the Laplacian of who met whom, plus the prior.

It is never formed for many items, so time and memory are linear in the pairs.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.ranking.pairs import Pairs

MOST_DENSE = 1500
"""Items, up to which the whole covariance is worked out."""

_DRAWS = 16  # that stand in for it beyond
_TOLERANCE = 0.02  # of a solution's residual; the next sweep corrects the rest
_USUAL_ITERATIONS, _MOST_ITERATIONS = 4, 1000
_LINK = 0.05  # of an item's prior precision, which draws it and its rivals together


class Step(NamedTuple):
    """A Newton step for the scores and the biases that all judges share."""

    network: "Network"
    scores: Floats
    columns: Floats
    loading: Floats  # [item, column] how far its score falls when that bias rises by 1
    covariance: Floats  # [column, column]

    def turns_back(self, last: "Step") -> bool:
        along = (self.scores * self.network.diagonal) @ last.scores
        return bool(along + self.columns @ np.linalg.solve(self.covariance, last.columns) < 0)


@dataclass(frozen=True)
class Network:
    """The prior holds each score to a centre, or where items keep to their own circles, to its
    `Pairs.level`. One centre for all would flatten a ladder, which few votes hold up."""

    pairs: Pairs
    weight: Floats  # [pair]
    anchor: Floats  # [item] the precision of its prior
    is_local: bool = False

    @cached_property
    def diagonal(self) -> Floats:
        """If `is_local`, nearly."""
        return self.anchor + self._total

    def times(self, values: Floats) -> Floats:
        met = self._total * values - self.pairs.of_rivals(values, self._links)
        return met + self._shared(self.anchor * self.own(values))

    def own(self, values: Floats) -> Floats:
        """The part of `values` [item] that the prior holds down."""
        return values - self.pairs.level(values) if self.is_local else values

    def solve(self, target: Floats) -> Floats:
        """The scores that the matrix takes to `target`, by conjugate gradients."""
        solution, residual = np.zeros(len(target)), target.copy()
        direction = residual / self.diagonal
        size = residual @ direction
        enough = _TOLERANCE**2 * size
        for count in range(_MOST_ITERATIONS):
            # The longer it takes, the larger the error that a residual can hide.
            if size * max(count / _USUAL_ITERATIONS, 1) ** 2 <= enough:
                break
            image = self.times(direction)
            stride = size / (direction @ image)
            solution += stride * direction
            residual -= stride * image
            scaled = residual / self.diagonal
            size, before = residual @ scaled, size
            direction = scaled + size / before * direction
        return solution

    def moves(self, pulls: Floats) -> Floats:
        """Of the scores, in answer to a slope in each [pair]'s gap."""
        return self.solve(self.pairs.total(pulls, -1.0))

    def step(self, of_items: Floats, of_columns: Floats) -> Step:
        """The arguments are as in `Counts`. The columns are eliminated by a Schur complement."""
        if len(self.anchor) <= MOST_DENSE // 10:
            solved = self._inverse @ of_items
        else:
            solved = np.column_stack([self.solve(target) for target in of_items.T])
        reduced = of_columns - of_items[:, 1:].T @ solved
        covariance = np.linalg.inv(reduced[:, 1:])
        columns, loading = covariance @ reduced[:, 0], solved[:, 1:]
        return Step(self, solved[:, 0] - loading @ columns, columns, loading, covariance)

    def covariance(self, group: Ints) -> Floats:
        """Of the scores less the mean of their `group`: a matrix, or for many its diagonal."""
        if len(group) <= MOST_DENSE:
            return centred(centred(self._inverse, group).T, group)
        # A score varies by its own noise and with its neighbours' mean, which draws from the
        # posterior show (Sidén, Lindgren, Bolin and Villani 2018).
        random, squares = np.random.default_rng(0), np.zeros(len(group))
        root, own = np.sqrt(self._links), 1 / self.diagonal
        for count in range(1, _DRAWS + 1):
            noise = self._shared(np.sqrt(self.anchor) * random.standard_normal(len(group)))
            signs = 2 * random.integers(2, size=len(root), dtype=np.int8) - 1
            draw = self.solve(noise + self.pairs.total(root * signs, -1.0))
            squares += (centred(draw, group) - self.times(draw) * own) ** 2
            if count == 1 and not self.is_local and (share := squares.sum() / own.sum()) < 0.05:
                return np.asarray(own * (1 + share))  # all have met so many that one draw does
        sizes = np.bincount(group)[group]
        return np.asarray(own * (1 - 1 / sizes) + squares / _DRAWS)

    @cached_property
    def _links(self) -> Floats:
        """[pair] with the prior's share, which keeps a league that never loses within reach."""
        if not self.is_local:
            return self.weight
        shares = _LINK * self.anchor / self.pairs.n_rivals
        return np.asarray(self.weight + shares[self.pairs.ends].sum(axis=1))

    @cached_property
    def _total(self) -> Floats:
        return self.pairs.total(self._links)

    @cached_property
    def _inverse(self) -> Floats:
        prior, group = np.diag(self.anchor), self.pairs.group
        if self.is_local:  # nothing else would hold the mean of a group
            own = np.eye(len(group)) - self.pairs.level_matrix()
            prior = own.T * self.anchor @ own + (group[:, None] == group) / len(group)
        return np.linalg.inv(prior + np.diag(self._total) - self.pairs.matrix(self._links))

    def _shared(self, values: Floats) -> Floats:
        """The transpose of `own`."""
        if not self.is_local:
            return values
        return self.pairs.n_rivals * self.own(values / self.pairs.n_rivals)


def centred(values: Floats, group: Ints) -> Floats:
    """`values` [item, ...] less the mean of each group."""
    sizes = np.bincount(group)
    sums = np.zeros((len(sizes), *values.shape[1:]))
    np.add.at(sums, group, values)
    return np.asarray(values - (sums.T / np.maximum(sizes, 1)).T[group])
