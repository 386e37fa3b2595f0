"""How far the sources' agreement can be believed.

Whether sources err together cannot be read from their claims. So a few numbers turn the model's
log-odds into a probability, with a prior from real collections that a sample and votes update.
"""

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.claims.reliability import Reliability
from cobayes.model.claims.table import ClaimTable
from cobayes.model.maths.correction import added, doubted, learn, sureness
from cobayes.model.maths.grouped import gather, runs_of, total
from cobayes.model.maths.logodds import sigmoid, softened
from cobayes.model.maths.regression import Effect
from cobayes.model.tuning import TUNING

SOURCE, RELATION, OBJECT, DETAIL = 0.5, 0.5, 0.5, 0.3
"""The spreads of the corrections that only a sample or votes can give."""

FEW = 4
"""With fewer independent sources on a pair, the doubt grows as their number falls."""

BINS = 16
"""A rated claim's surprise falls into one of this many bins, a unit of log-odds wide."""

MOST_RIVALS = 16


class Trust:
    """`weights` has an array for each effect, with sources and relations by their code."""

    def __init__(self, table: ClaimTable, reliability: Reliability) -> None:
        self._table, self._confidences = table, reliability.confidences
        self._voices = np.maximum(reliability.voices, 1)[table.pair]
        self._means = (
            TUNING.claims_level,
            TUNING.claims_scale,
            TUNING.claims_lists,
            TUNING.claims_uses,
        )
        self._spreads = TUNING.claims_level_doubt, TUNING.claims_scale_doubt
        n, reports = table.n_candidates, table.reports
        self._rated = total(table.candidate[self._confidences.claims], None, n) > 0
        self._plain = table.claimed & ~self._rated
        self._sources = np.bincount(reports.first)[table.pair]
        lengths = total(table.candidate, np.bincount(reports.of)[reports.of] * 1.0, n)
        self._length = lengths / np.maximum(table.n_claims, 1)
        self.weights: list[Floats] = []
        self.answers: Floats = np.zeros(n)  # how much of an answer each candidate's evidence is
        self._variances = np.square(self._spreads)

    def features(self, log_odds: Floats, several: Floats) -> tuple[Floats, Floats]:
        """An offset, and [feature, candidate]: a constant, the log-odds with long ones softened,
        the length of the lists that name it where few sources speak, and its object's relations.
        """
        table = self._table
        rivals = np.maximum(np.diff(table.starts) - 1, 1)
        # The log-odds at which a candidate is level with its rivals.
        even = -((1 - several) * np.log(rivals))[table.pair] * self._plain
        lead = softened(log_odds - even)
        # Confidences have a trust of their own, but a high one that nothing checks is doubted.
        lead = np.where(self._rated & ((self._sources > 1) | (log_odds < 0)), log_odds, lead)
        lists = np.log(np.maximum(self._length, 1)) / self._sources
        rows = np.array([np.ones(len(lead)), lead, lists, np.log(table.uses)]) * table.claimed
        return np.where(table.claimed, lead + even, log_odds), rows

    def learn(self, log_odds: Floats, several: Floats, evidence: Floats) -> None:
        """Update the prior by each candidate's log likelihood ratio from a sample or votes."""
        self.answers = sureness(evidence) * self._table.claimed
        self.weights, information = [], np.zeros(2)
        if self.answers.any():
            expected, rows = self._expected(log_odds, several)
            effects = self._effects(rows, log_odds, several)
            self.weights = learn(expected, evidence * self._table.claimed, effects)
            chance = sigmoid(expected + added(effects, self.weights, len(expected)))
            information = (self.answers * chance * (1 - chance) * rows[:2] ** 2).sum(axis=1)
        self._variances = 1 / (np.power(self._spreads, -2.0) + information)

    def apply(self, log_odds: Floats, several: Floats, *, taught: bool = True) -> Floats:
        """The log-odds to report; by the prior alone, unless `taught`."""
        expected, rows = self._expected(log_odds, several)
        if self.weights and taught:
            expected += added(self._effects(rows, log_odds, several), self.weights, len(expected))
        level, scale = self._variances if taught else np.square(self._spreads)
        variance = level * rows[0] + scale * (rows[1] * self._plain) ** 2
        variance *= np.maximum(FEW / self._voices * self._plain, 1)
        return doubted(expected, variance)

    def answers_behind(self, reliability: Floats) -> Floats:
        """By source, the number of answers that its `reliability` is as sure as."""
        table = self._table
        spread = np.hypot(self._spreads[0], SOURCE)
        unaided = 1 / (spread**2 * np.maximum(reliability * (1 - reliability), 0.05))
        answered = total(table.source, self.answers[table.candidate], table.n_sources)
        return np.asarray(
            unaided + answered / np.maximum(1 - answered / np.bincount(table.source), 1e-3)
        )

    def _expected(self, log_odds: Floats, several: Floats) -> tuple[Floats, Floats]:
        offset, rows = self.features(log_odds, several)
        return offset + np.einsum("f,fi->i", self._means, rows) * self._plain, rows

    def _effects(self, rows: Floats, log_odds: Floats, several: Floats) -> list[Effect]:
        table, rated = self._table, self._confidences.claims
        everyone, claimed = np.arange(table.n_candidates), rows[0]
        spreads = *self._spreads, DETAIL, DETAIL
        effects = [Effect.slope(row, spread) for row, spread in zip(rows, spreads, strict=True)]
        effects += [
            Effect(everyone, table.candidate_relation, claimed, table.n_relations, RELATION),
            Effect(everyone, table.value, claimed, int(table.value.max()) + 1, OBJECT),
        ]
        cell, claim, size = self._for_and_against(log_odds, several)
        effects += [
            Effect(cell, table.source[claim], size, table.n_sources, SOURCE),
            Effect(cell, table.record[claim], size, len(table.records), DETAIL),
        ]
        surprise, source = self._confidences.surprise, table.source[rated]
        band = source * BINS + np.clip(np.floor(surprise) + 4, 0, BINS - 1).astype(np.int64)
        return [
            *effects,
            Effect(table.candidate[rated], source, surprise, table.n_sources, DETAIL),
            Effect(table.candidate[rated], band, 1.0, table.n_sources * BINS, DETAIL),
        ]

    def _for_and_against(self, log_odds: Floats, several: Floats) -> tuple[Ints, Ints, Floats]:
        """Candidates, claims, and the slope of the one's log-odds in the weight of the other."""
        table = self._table
        size, claims = np.diff(table.starts), np.arange(len(table.candidate))
        pair = table.pair[table.candidate]
        contested = claims[((size <= MOST_RIVALS) & (several < 0.9))[pair]]
        starts, cell = gather(table.starts, pair[contested])
        claim = contested[runs_of(starts)]
        cell, claim = (each[cell != table.candidate[claim]] for each in (cell, claim))
        chance = sigmoid(softened(log_odds))
        rest = np.maximum(total(table.pair, chance, table.n_pairs), 1)[table.pair] - chance
        against = (1 - several[pair[claim]]) * chance[table.candidate[claim]] / (rest[cell] + 1e-9)
        return (
            np.concatenate([table.candidate, cell]),
            np.concatenate([claims, claim]),
            np.concatenate([np.ones(len(claims)), -against]),
        )
