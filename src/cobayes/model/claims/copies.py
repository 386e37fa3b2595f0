"""Sources that depend on each other: copies, which count about once, and looser blocs."""

import numpy as np

from cobayes.compute import Floats, Ints, kernel
from cobayes.model.claims.table import ClaimTable
from cobayes.model.maths.grouped import total

COMPARED = 256
"""What is usual is read from this many of the largest sources. On each pair, a source is compared
with this many others on either side of it. Both keep the work linear."""

OVERLAP = 10.0
"""With this many pairs in common, two sources' similarity is believed by half."""

Rows = tuple[Ints, Ints, Ints, Floats]
"""Of claims or reports: the start and end of each one's neighbours, its source and its value."""


class Comparison:
    """Sources side by side, on the pairs that both report on."""

    def __init__(self, table: ClaimTable) -> None:
        self._table, reports = table, table.reports
        rank = np.argsort(np.argsort(-np.bincount(table.source), kind="stable"))
        self._n = n = min(table.n_sources, COMPARED)
        self._claims, self._reports = rank[table.source] < n, rank[reports.second] < n
        self._by_candidate = table.candidate[self._claims], rank[table.source[self._claims]]
        self._by_pair = reports.first[self._reports], rank[reports.second[self._reports]]

    def independence(self) -> Floats:
        """How much each claim counts: 1, or about 1/k when k copies of one source make it."""
        table, reports = self._table, self._table.reports
        strength = np.nan_to_num(table.confidence, nan=1.0)
        shared, said = self._overlap(strength, 0.5)  # their ratio is Dice's coefficient
        met = np.zeros_like(shared)
        _meet(*self._by_pair, np.ones(self._reports.sum()), 0.0, met)
        trust = met / (met + OVERLAP)
        usual = (trust * (1 - shared / np.maximum(said, 1e-9))).sum() / max(trust.sum(), 1e-9)

        order = np.lexsort((reports.of, table.source))
        echoes = np.zeros(len(order))
        _echo(
            np.searchsorted(table.source[order], np.arange(table.n_sources + 1)),
            order,
            reports.of,
            (*_neighbours(table.candidate), table.source, strength),
            (
                *_neighbours(reports.first),
                reports.second,
                total(reports.of, strength, len(reports)),
            ),
            float(usual),
            echoes,
        )
        return 1 / (1 + echoes)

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


def _neighbours(group: Ints) -> tuple[Ints, Ints]:
    """For each row of sorted groups, the start and end of the rows that it is compared with."""
    row, sizes = np.arange(len(group)), np.bincount(group)
    end = np.cumsum(sizes)[group]
    return np.maximum(end - sizes[group], row - COMPARED), np.minimum(end, row + COMPARED + 1)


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
def _echo(
    starts: Ints,
    order: Ints,
    report_of: Ints,
    claims: Rows,
    reports: Rows,
    usual: float,
    echoes: Floats,
) -> None:
    """Add to `echoes` the similarity of each claim's source to the others that make that claim.

    Source a's claims are `order[starts[a]:starts[a + 1]]`, report by report. Similarity is how far
    two sources' disagreement falls below the `usual`. Its fourth power spares good sources, which
    agree more than most without copying.
    """
    first, end, source, strength = claims
    first_report, end_report, reporter, length = reports
    n = len(starts) - 1
    last_met, met, said, shared = np.full(n, -1), np.zeros(n), np.zeros(n), np.zeros(n)
    for a in range(n):
        report = -1
        for claim in order[starts[a] : starts[a + 1]]:
            if report_of[claim] != report:
                report = report_of[claim]
                for other in range(first_report[report], end_report[report]):
                    b = reporter[other]
                    if last_met[b] < 0 or reporter[last_met[b]] != a:
                        met[b], said[b], shared[b] = 0.0, 0.0, 0.0
                    last_met[b] = report
                    met[b] += 1
                    said[b] += (length[report] + length[other]) / 2
            for other in range(first[claim], end[claim]):
                if last_met[source[other]] == report:
                    shared[source[other]] += min(strength[claim], strength[other])
        for claim in order[starts[a] : starts[a + 1]]:
            for other in range(first[claim], end[claim]):
                b = source[other]
                if b != a and last_met[b] >= 0 and reporter[last_met[b]] == a:
                    below = max(usual - 1 + shared[b] / max(said[b], 1e-9), 0.0) / max(usual, 1e-6)
                    similarity = met[b] / (met[b] + OVERLAP) * below
                    echoes[claim] += (similarity * similarity) * (similarity * similarity)
