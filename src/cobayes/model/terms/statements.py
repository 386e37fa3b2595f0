"""Claims, rules and the graph, which speak only of whether a statement is true, as terms."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cobayes.compute import Floats
from cobayes.model.evidence import ANSWER, Evidence, SetsBaseRate
from cobayes.model.maths.logodds import log_odds
from cobayes.model.terms import Beliefs, Learned


@dataclass
class Statements:
    """The `Term` of `order[place]`."""

    order: Sequence[Evidence]
    place: int
    true_class: int
    sets_prior: bool = True
    learned: Learned = field(default_factory=dict)
    lesson: Floats | None = None

    @property
    def name(self) -> str:
        return self.order[self.place].name

    def update(self, beliefs: Beliefs) -> Floats:
        prior, (n_items, n_classes) = beliefs.prior, beliefs.votes.shape
        later = {evidence.name for evidence in self.order[self.place + 1 :] if evidence.echoes}
        terms = (t * (abs(t) > ANSWER) if n in later else t for n, t in beliefs.terms.items())
        odds = log_odds(prior + np.zeros((n_items, 1)), self.true_class)
        rest = log_odds(sum(terms, prior + beliefs.votes), self.true_class) - odds
        # The part of earlier terms that is a prior, and no evidence.
        earlier = self.order[: self.place]
        lent = sum(e.base_rate(n_items) for e in earlier if isinstance(e, SetsBaseRate))
        evidence, true = self.order[self.place], np.arange(n_classes) == self.true_class
        term = evidence.update(odds + lent, rest - lent)
        if beliefs.final and hasattr(evidence, "lesson"):
            fitted = evidence.lesson(n_items)
            self.lesson = fitted[:, None] * true if fitted.any() else None
        return np.asarray(term[:, None] * true)
