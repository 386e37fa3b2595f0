"""Sources that depend on each other: copies, which count about once, and looser blocs."""

import numpy as np

from cobayes.compute import Floats, Ints, kernel
from cobayes.model.claims.table import ClaimTable, total

COMPARED = 256
"""Only this many of the largest sources are compared, which keeps the work linear."""

OVERLAP = 10.0
"""With this many pairs in common, two sources' similarity is believed by half."""


class Comparison:
    """Each two of the largest sources, side by side on the pairs that both report on."""

    def __init__(self, table: ClaimTable) -> None:
        self._table, reports = table, table.reports
        rank = np.argsort(np.argsort(-np.bincount(table.source), kind="stable"))
        self._n = n = min(table.n_sources, COMPARED)
        self._claims, self._reports = rank[table.source] < n, rank[reports.second] < n
        self._by_candidate = table.candidate[self._claims], rank[table.source[self._claims]]
        self._by_pair = reports.first[self._reports], rank[reports.second[self._reports]]

    def independence(self) -> Floats:
        """How much each claim counts: 1, or about 1/k when k copies of one source make it."""
        strength = np.nan_to_num(self._table.confidence, nan=1.0)
        shared, said = self._overlap(strength, 0.5)  # their ratio is Dice's coefficient
        met = np.zeros_like(shared)
        _meet(*self._by_pair, np.ones(self._reports.sum()), 0.0, met)
        echoes, weight = np.zeros(self._claims.sum()), np.ones(len(strength))
        _echo(*self._by_candidate, _similarity(1 - shared / np.maximum(said, 1e-9), met), echoes)
        weight[self._claims] = 1 / (1 + echoes)
        return weight

    def blocs(self, belief: Floats) -> float:
        """How unevenly errors are shared: near 0 unless some sources tend to err together.

        The standard deviation, beyond chance, of the rate at which two wrong sources agree.
        """
        shared, wrong = self._overlap(1 - belief[self._table.candidate], 0.0)
        shared, wrong = shared[wrong > 0], wrong[wrong > 0]
        rate = shared.sum() / (wrong.sum() + 1e-9)
        excess = ((shared - rate * wrong) ** 2 / wrong - rate * (1 - rate)).sum()
        return float(np.sqrt(max(excess, 0) / (wrong.sum() + 1e-9)))

    def _overlap(self, value: Floats, gap: float) -> tuple[Floats, Floats]:
        """`_meet` over the claims' `value`, and over its sum in each report."""
        reports = self._table.reports
        shared, whole = np.zeros((2, self._n, self._n))
        _meet(*self._by_candidate, value[self._claims], 0.0, shared)
        _meet(*self._by_pair, total(reports.of, value, len(reports))[self._reports], gap, whole)
        return shared, whole


def _similarity(disagreement: Floats, met: Floats) -> Floats:
    """How far two sources' disagreement falls below the usual, from 0 to 1.

    The fourth power spares good sources, which agree more than most without copying.
    """
    trust = met / (met + OVERLAP)
    usual = (trust * disagreement).sum() / max(trust.sum(), 1e-9)
    below = np.clip(usual - disagreement, 0, None) / max(usual, 1e-6)
    return np.asarray((trust * below) ** 4)


@kernel
def _meet(group: Ints, source: Ints, value: Floats, gap: float, sums: Floats) -> None:
    """For each two rows of a group, add to `sums` the lesser value plus `gap` of the difference."""
    first = 0
    for a in range(len(group)):
        if group[a] != group[first]:
            first = a
        for b in range(first, a):
            both = min(value[a], value[b]) + gap * abs(value[a] - value[b])
            sums[source[a], source[b]] += both
            sums[source[b], source[a]] += both


@kernel
def _echo(group: Ints, source: Ints, similarity: Floats, echoes: Floats) -> None:
    """Add to `echoes` each row's similarity to the other rows of its group."""
    first = 0
    for a in range(len(group)):
        if group[a] != group[first]:
            first = a
        for b in range(first, a):
            echoes[a] += similarity[source[a], source[b]]
            echoes[b] += similarity[source[a], source[b]]
