"""The scores' precision matrix: the Laplacian of who met whom, plus the prior.

It is never formed for many items, so time and memory are linear in the pairs.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cobayes.compute import Floats, Ints, kernel, unsigned
from cobayes.model.linking import lowest_linked

MOST_DENSE = 1500
"""Items, up to which the whole covariance is worked out."""

_DRAWS = 16  # that stand in for it beyond
_TOLERANCE = 0.02  # of a solution's residual; the next sweep corrects the rest
_MOST_ITERATIONS = 300


@dataclass(frozen=True)
class Pairs:
    ends: Ints  # [pair, 2] int32: its first and second item
    n_items: int

    @cached_property
    def group(self) -> Ints:
        """[item] items share a number if a chain of pairs links them. The largest group is 0."""
        leader = lowest_linked(self.ends[:, 0], self.ends[:, 1], self.n_items)
        sizes = np.bincount(leader, minlength=self.n_items)
        return np.argsort(np.argsort(-sizes, kind="stable"))[leader]

    def group_mean(self, values: Floats, weights: Floats) -> Floats:
        """[item] the weighted mean of its group."""
        sums, totals = (np.bincount(self.group, w) for w in (values * weights, weights))
        return np.asarray((sums / totals)[self.group])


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
    pairs: Pairs
    weight: Floats  # [pair]
    anchor: Floats  # [item]

    @cached_property
    def diagonal(self) -> Floats:
        total = self.anchor.copy()
        _add_to_ends(self.pairs.ends, self.weight, 1.0, total)
        return total

    def solve(self, target: Floats) -> Floats:
        """The scores that the matrix takes to `target`, by conjugate gradients."""
        solution, residual = np.zeros(len(target)), target.copy()
        direction = residual / self.diagonal
        size = residual @ direction
        enough = _TOLERANCE**2 * size
        for _ in range(_MOST_ITERATIONS):
            if size <= enough:
                break
            image = self.diagonal * direction - self._neighbours(direction)
            stride = size / (direction @ image)
            solution += stride * direction
            residual -= stride * image
            scaled = residual / self.diagonal
            size, before = residual @ scaled, size
            direction = scaled + size / before * direction
        return solution

    def moves(self, pulls: Floats) -> Floats:
        """Of the scores, in answer to a slope in each [pair]'s gap."""
        target = np.zeros(len(self.anchor))
        _add_to_ends(self.pairs.ends, pulls, -1.0, target)
        return self.solve(target)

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
        root, own = np.sqrt(self.weight), 1 / self.diagonal
        for count in range(1, _DRAWS + 1):
            noise = np.sqrt(self.anchor) * random.standard_normal(len(group))
            signs = 2 * random.integers(2, size=len(root), dtype=np.int8) - 1
            _add_to_ends(self.pairs.ends, root * signs, -1.0, noise)
            draw = self.solve(noise)
            squares += (self._neighbours(draw) * own - draw + centred(draw, group)) ** 2
            if count == 1 and (share := squares.sum() / own.sum()) < 0.05:
                return np.asarray(own * (1 + share))  # all have met so many that one draw does
        sizes = np.bincount(group)[group]
        return np.asarray(own * (1 - 1 / sizes) + squares / _DRAWS)

    @cached_property
    def _inverse(self) -> Floats:
        size, (first, second) = len(self.anchor), self.pairs.ends.T
        met = np.bincount(first * size + second, self.weight, size * size).reshape(size, size)
        return np.linalg.inv(np.diag(self.diagonal) - met - met.T)

    def _neighbours(self, values: Floats) -> Floats:
        sums = np.zeros(len(values))
        _gather(self.pairs.ends, self.weight, values, sums)
        return sums


def centred(values: Floats, group: Ints) -> Floats:
    """`values` [item, ...] less the mean of each group."""
    sizes = np.bincount(group)
    sums = np.zeros((len(sizes), *values.shape[1:]))
    np.add.at(sums, group, values)
    return np.asarray(values - (sums.T / np.maximum(sizes, 1)).T[group])


@kernel
def _add_to_ends(ends: Ints, values: Floats, sign: float, sums: Floats) -> None:
    for pair in range(len(ends)):
        sums[unsigned(ends[pair, 0])] += values[pair]
        sums[unsigned(ends[pair, 1])] += sign * values[pair]


@kernel
def _gather(ends: Ints, weight: Floats, values: Floats, sums: Floats) -> None:
    for pair in range(len(ends)):
        first, second = unsigned(ends[pair, 0]), unsigned(ends[pair, 1])
        sums[first] += weight[pair] * values[second]
        sums[second] += weight[pair] * values[first]
