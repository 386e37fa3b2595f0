"""The graph's findings as one term of each item's log-odds."""

import numpy as np

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.maths.correction import Teachers, added, doubted, learn, sureness
from cobayes.model.maths.grouped import shrunk, total
from cobayes.model.maths.logodds import sigmoid, softened
from cobayes.model.maths.regression import Effect
from cobayes.model.plausibility.patterns import Findings

LEVEL, SCALE, RELATION, FEATURE = 1.0, 0.3, 1.0, 0.25
"""Real mistakes are not random ones. These spreads say how far that may move the findings."""


class Plausibility:
    """The `Evidence` of the trusted graph on the statements `items`.

    Claims set the base rate of what they claim, so there the graph only tells them apart.
    """

    name, echoes = "graph", False

    def __init__(
        self, findings: Findings, items: Ints, relation: Ints, claimed: Bools, teachers: Teachers
    ) -> None:
        self.findings, self.items, self._teachers = findings, items, teachers
        heard, lead = findings.log_odds != 0, softened(findings.log_odds)
        n_relations, centred = int(relation.max()) + 1, claimed & heard
        usual = shrunk(relation, lead * centred, centred * 1.0, np.zeros(n_relations), 2.0)
        self._rows = np.array([heard, lead - usual[relation] * centred])
        self._effects = [
            Effect.slope(self._rows[0], LEVEL),
            Effect.slope(self._rows[1], SCALE),
            Effect(np.arange(len(items)), relation, self._rows[0], n_relations, RELATION),
            *(Effect.slope(column, FEATURE) for column in findings.features.T),
        ]
        self.weights: list[Floats] = []
        self._untaught = doubted(self._rows[1], LEVEL**2 + (SCALE * self._rows[1]) ** 2)
        self.term = self._untaught

    def lesson(self, n_items: int) -> Floats:
        """The part of each item's last term that was fitted to the sample."""
        return total(self.items, self.term - self._untaught, n_items) * self._teachers.sampled.any()

    def update(self, prior: Floats, others: Floats) -> Floats:
        """One step of `Evidence`: a sample and votes correct the findings."""
        evidence, beside = (part[self.items] for part in self._teachers.split(others))
        evidence, offset, lead = evidence * self._rows[0], prior[self.items] + beside, self._rows[1]
        self.weights = learn(offset + lead, evidence, self._effects)
        lead = lead + added(self._effects, self.weights, len(lead))
        chance = sigmoid(offset + lead)
        information = (sureness(evidence) * chance * (1 - chance) * self._rows**2).sum(axis=1)
        level, scale = 1 / (np.array([LEVEL, SCALE]) ** -2 + information)
        self.term = doubted(lead, level + scale * self._rows[1] ** 2)
        term = np.zeros(len(prior))
        term[self.items] = self.term
        return term
