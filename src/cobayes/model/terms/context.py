"""Everything but the crowd's votes that bears on the items: priors, answers and terms."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.evidence import CERTAIN
from cobayes.model.maths.logodds import softmax
from cobayes.model.terms import Beliefs, Term
from cobayes.model.votes import UNKNOWN


@dataclass
class Context:
    known: Ints  # [item] a class, or UNKNOWN
    class_prior: Floats | None = None  # [class] the user's, in place of the learned one
    item_prior: Floats | None = None  # [item] of the true class; NaN where none was given
    true_class: int | None = None
    terms: Sequence[Term] = ()
    values: dict[str, Floats] = field(default_factory=dict)  # of the terms, as last updated

    @property
    def has_prior(self) -> bool:
        """Whether the prior rests on more than the votes."""
        given = self.class_prior is not None or self.item_prior is not None
        return given or any(term.sets_prior for term in self.terms)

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
        return sum((value for value in self.values.values() if value.any()), prior)

    def update(
        self, prior: Floats, likelihood: Floats, per_item: Ints, votes: Floats | None = None
    ) -> float:
        """Renew each term in turn, and say how far beliefs moved. Tempered `votes` end the fit."""
        final, is_open = votes is not None, self.known[:, None] == UNKNOWN
        answer = -CERTAIN * (self.known[:, None] != np.arange(likelihood.shape[1]))
        likelihood = np.where(is_open, likelihood, answer)
        votes = likelihood if votes is None else np.where(is_open, votes, answer)
        before = softmax(self.scores(prior) + votes)
        for term in self.terms:
            others = {name: value for name, value in self.values.items() if name != term.name}
            shown = Beliefs(prior, votes, others, likelihood, per_item, final, self.has_prior)
            value = term.update(shown)
            if value is not None:
                self.values[term.name] = value
        moved = np.abs(softmax(self.scores(prior) + votes) - before)
        return float(moved.sum() / (2 * len(moved)))
