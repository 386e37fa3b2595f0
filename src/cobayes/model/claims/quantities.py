"""Objects that are quantities: near numbers support each other, and errors may lean one way."""

import numpy as np

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.claims.table import ClaimTable
from cobayes.model.maths.grouped import shrunk, total

NEAR = 0.3
"""The log-odds that a claim lends to a number right beside its own."""

NEIGHBOURS = 4
"""A number is supported by this many rivals on each side."""

DISPUTES = 20
"""The rival numbers that a relation needs before it is judged by itself."""


class Quantities:
    """The numbers of a table, less those of relations whose numbers are only codes."""

    def __init__(self, table: ClaimTable, support: Floats) -> None:
        """`support` is the weight of each candidate's claims."""
        self._table = table
        number = table.number / 2  # so that no sum of two overflows
        codes = self._are_codes(number, support)[table.candidate_relation]
        self.measured = np.isfinite(number) & ~codes
        self._near = NEAR * self._nearness(number, support)

        low, high = -table.most(-number), table.most(number)
        self._disputed = disputed = np.flatnonzero(self.measured & (low < high))
        self._side = np.where(number == low, 0, np.where(number == high, 2, 1))[disputed]

    def terms(self, belief: Floats) -> Floats:
        """Each candidate's log-odds from where it lies among its rivals."""
        table, disputed, side = self._table, self._disputed, self._side
        pair, found = table.pair[disputed], belief[disputed]
        even = total(pair, found, table.n_pairs)[pair] / total(pair, None, table.n_pairs)[pair]
        overall = np.tile(shrunk(side, found, even, np.ones(3), DISPUTES / 2), table.n_relations)
        group = 3 * table.candidate_relation[disputed] + side
        favour = np.log(shrunk(group, found, even, overall, DISPUTES / 2)).reshape(-1, 3)
        terms = self._near.copy()
        terms[disputed] += (favour - favour[:, ::-1]).ravel()[group] / 2
        return terms

    def _are_codes(self, number: Floats, support: Floats) -> Bools:
        """By relation, whether rivals lie no closer to their pair's favourite than to another's."""
        table = self._table
        favourite = table.most(np.where(support == table.most(support), number, np.nan))
        rivals = np.flatnonzero(abs(number - favourite) > 0)
        rivals = rivals[np.argsort(table.candidate_relation[rivals], kind="stable")]
        relation = table.candidate_relation[rivals]
        count = np.bincount(relation, minlength=table.n_relations)
        start = (np.cumsum(count) - count)[relation]
        place = np.arange(len(rivals)) - start
        unrelated = rivals[start + (place + count[relation] // 2) % count[relation]]
        within, between = (
            _medians(relation, abs(number[rivals] - favourite[other]), table.n_relations)
            for other in (rivals, unrelated)
        )
        return np.asarray((count >= DISPUTES) & (within > between / 2))

    def _nearness(self, number: Floats, support: Floats) -> Floats:
        """The support of the numbers near each candidate, less the most in its pair.

        Distance is relative, in units of the relation's median between neighbouring rivals.
        """
        table = self._table
        near, order = np.zeros(table.n_candidates), np.flatnonzero(self.measured)
        order = order[np.lexsort((number[order], table.pair[order]))]
        for step in range(1, NEIGHBOURS + 1):
            rivals = table.pair[order[:-step]] == table.pair[order[step:]]
            low, high = order[:-step][rivals], order[step:][rivals]
            relation = table.candidate_relation[low]
            size = abs(number[high]) + abs(number[low])
            distance = (number[high] - number[low]) / np.maximum(size, 1e-300)
            if step == 1:
                unit = np.maximum(_medians(relation, distance, table.n_relations), 1e-12)
            closeness = np.exp(-distance / unit[relation])
            near[low] += closeness * support[high]
            near[high] += closeness * support[low]
        return near - table.most(near)


def _medians(group: Ints, values: Floats, size: int) -> Floats:
    count = np.bincount(group, minlength=size)
    ranked = np.append(values[np.lexsort((values, group))], 0.0)
    return np.asarray(ranked[np.cumsum(count) - count + np.maximum(count - 1, 0) // 2])
