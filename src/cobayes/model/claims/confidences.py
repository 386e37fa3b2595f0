"""Stated confidences as likelihood ratios, and how far each source's can be trusted."""

import numpy as np

from cobayes.compute import Floats
from cobayes.model.claims.table import ClaimTable, Grouping
from cobayes.model.maths.grouped import total
from cobayes.model.maths.logodds import logit, sigmoid

HEDGE = 0.1
"""The chance that a confidence says nothing, which bounds the weight of a 0 or a 1."""

STRENGTH = 4.0
"""Pseudo-claims that hold an object's mean confidence to its source's, and the trust to 1."""


class Confidences:
    """A source that gives no confidence, or only ever 1, is not *rated*, nor are its claims."""

    def __init__(self, table: ClaimTable) -> None:
        self._table = table
        self.is_rated = total(table.source, table.confidence < 1, table.n_sources) > 0
        self.claims = np.flatnonzero(np.isfinite(table.confidence) & self.is_rated[table.source])
        self._source = source = table.source[self.claims]
        self._candidate = candidate = table.candidate[self.claims]
        self._report = table.reports.of[self.claims]
        stated = np.clip(table.confidence[self.claims], 1e-6, 1 - 1e-6)

        count = np.maximum(total(source, None, table.n_sources), 1)
        self.mean = np.where(self.is_rated, total(source, stated, table.n_sources) / count, 0.5)
        mean = self.mean[source]
        self.excess = total(self._report, stated - mean, len(table.reports))  # (reports,)

        # Every confidence holds its object's base rate, which must be counted only once.
        alike = Grouping.by(source, table.value[candidate]).of
        others = np.maximum(np.bincount(alike, stated)[alike] - stated, 0)
        usual = (others + STRENGTH * mean) / (np.bincount(alike)[alike] - 1 + STRENGTH)
        self._usual = logit(usual) - logit(mean)
        self.surprise = logit(stated + HEDGE * (usual - stated)) - logit(usual)  # for `claims`
        self._said = self._usual + self.surprise
        self.trust = np.ones(table.n_sources)

    def base(self) -> Floats:
        """How much likelier the sources find each candidate's object than their usual claim."""
        n = self._table.n_candidates
        usual = total(self._candidate, self._usual * self.trust[self._source], n)
        return usual / np.maximum(total(self._candidate, None, n), 1)

    def learn(self, belief: Floats, checked: Floats, precision: Floats) -> Floats:
        """Move `trust` by a Newton step of logistic regression; return the terms of `claims`.

        It stops at 1, since sources that err together would vouch for ever more.
        """
        source, said, n = self._source, self._said, self._table.n_sources
        expected = sigmoid(logit(precision)[source] + self.trust[source] * said)
        pull = checked[self._report] * said
        slope = total(source, pull * (belief[self._candidate] - expected), n)
        curvature = total(source, pull * said * expected * (1 - expected), n)
        step = (slope + STRENGTH * (1 - self.trust)) / (curvature + STRENGTH)
        self.trust = np.clip(self.trust + np.clip(step, -0.3, 0.3), 0, 1)
        return np.asarray(self.trust[source] * self.surprise)
