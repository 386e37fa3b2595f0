"""Everything but the votes that bears on an item: priors, a classifier, claims and rules."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.classifier import Classifier
from cobayes.model.evidence import ANSWER, CERTAIN, Evidence, SetsBaseRate
from cobayes.model.logodds import log_odds, softmax
from cobayes.model.votes import UNKNOWN


@dataclass
class Context:
    known: Ints  # [item] a class, or UNKNOWN
    class_prior: Floats | None = None  # [class] the user's, in place of the learned one
    item_prior: Floats | None = None  # [item] of the true class; NaN where none was given
    true_class: int | None = None
    classifier: Classifier | None = None
    evidence: Sequence[Evidence] = ()
    terms: dict[str, Floats] = field(default_factory=dict)  # [item, class], as last updated

    @property
    def listens(self) -> bool:
        """Whether any term depends on the votes."""
        return bool(self.classifier or self.evidence)

    def prior(self, learned: Floats) -> Floats:
        """[item, class] log-probabilities, or one row for all."""
        prior = (learned if self.class_prior is None else self.class_prior)[None]
        if self.item_prior is not None:
            true = np.arange(prior.shape[1]) == self.true_class
            given = self.item_prior[:, None]
            rest = prior / max(prior[0, ~true].sum(), 1e-300) * (1 - given)
            prior = np.where(np.isnan(given), prior, np.where(true, given, rest))
        return np.log(np.maximum(prior, np.exp(-CERTAIN / 2)))

    def scores(self, prior: Floats) -> Floats:
        return sum(self.terms.values(), prior)

    def update(self, prior: Floats, votes: Floats) -> float:
        """Renew each term in turn, given the `votes`' term. Returns how far beliefs moved."""
        classes = np.arange(votes.shape[1])
        wrong = (self.known != UNKNOWN)[:, None] & (self.known[:, None] != classes)
        fixed = np.where(self.known[:, None] == UNKNOWN, votes, -CERTAIN * wrong)
        before = softmax(self.scores(prior) + fixed)

        def others(name: str, later: Sequence[Evidence] = ()) -> Floats:
            terms = {key: term for key, term in self.terms.items() if key != name}
            # What later evidence is not sure of is largely this term coming back.
            for key in terms.keys() & {evidence.name for evidence in later}:
                terms[key] = terms[key] * (abs(terms[key]) > ANSWER)
            return sum(terms.values(), fixed)

        if self.classifier:
            self.terms["classifier"] = self.classifier.update(prior, others("classifier"))
        lent = np.zeros(len(votes))  # the part of earlier terms that is a prior, and no evidence
        for place, evidence in enumerate(self.evidence):
            assert self.true_class is not None
            later = self.evidence[place + 1 :]
            odds = log_odds(prior + np.zeros_like(votes), self.true_class)
            rest = log_odds(prior + others(evidence.name, later), self.true_class) - odds
            term = evidence.update(odds + lent, rest - lent)
            if isinstance(evidence, SetsBaseRate) and later:
                lent += evidence.base_rate(len(votes))
            self.terms[evidence.name] = term[:, None] * (classes == self.true_class)
        moved = np.abs(softmax(self.scores(prior) + fixed) - before)
        return float(moved.sum() / (2 * len(moved)))
