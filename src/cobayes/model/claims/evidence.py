"""Claims as one term of each item's log-odds."""

from dataclasses import dataclass

import numpy as np

from cobayes.compute import Bools, Floats
from cobayes.model.claims.pairs import Terms, posterior
from cobayes.model.claims.reliability import Reliability
from cobayes.model.claims.table import ClaimTable, logit, sigmoid, total
from cobayes.model.claims.tuning import Tuning
from cobayes.model.evidence import CERTAIN

FIRST_SWEEPS = 12
"""The first call of `update` runs this many sweeps of EM, and each later one a single sweep."""

STRONGEST = 0.4 * CERTAIN
"""The term stays within these log-odds, and other evidence beyond them counts as an answer."""


@dataclass(frozen=True)
class Shares:
    """The parts of the term. A candidate's base, claims and rivals add up to it."""

    base: Floats  # (candidates,)
    claim: Floats  # (claims,)
    rivals: Floats  # (candidates,) rival objects, and sources that leave the candidate out


class Claims:
    """The `Evidence` of sources that only assert, with everything about them learned.

    The claims set the base rate of what they claim, in place of the engine's prior. Items marked
    in `given_prior` keep theirs, and the claims add only a likelihood ratio.

    >>> claims = Claims(table)
    >>> log_odds = claims.update(np.zeros(n_items), np.zeros(n_items))
    """

    name = "claims"

    def __init__(self, table: ClaimTable, given_prior: Bools | None = None) -> None:
        self.table = table
        self.reliability = Reliability(table)
        self._tuning = Tuning(table, self.reliability.confidences)
        self._functional = table.functional[table.candidate_relation]
        self._given = np.zeros(table.n_candidates, np.bool_)
        if given_prior is not None:
            self._given = given_prior[table.item]
        self._belief, self._several = self.reliability.first_belief()
        self._learned: Terms | None = None
        self._seen = np.zeros((2, 0))  # the prior and the other evidence of the last call
        self._term: Floats = np.zeros(table.n_candidates)
        self._replaced: Floats = np.zeros(table.n_candidates)

    def update(self, prior: Floats, others: Floats) -> Floats:
        """One step of `Evidence`. It costs nothing when its arguments have not changed."""
        seen = np.array([prior[self.table.item], others[self.table.item]], np.float64)
        if not np.array_equal(seen, self._seen):
            self._seen = seen
            self._step(*seen)
        term = np.zeros(len(prior))
        term[self.table.item] = self._term
        return term

    def shares(self) -> Shares:
        """The last term, split up."""
        table, claim = self.table, self._terms.claim
        base = self._terms.base * table.claimed - self._replaced
        said = total(table.candidate, claim, table.n_candidates)
        # Where the term was capped, its claims give way in proportion.
        scale: Floats = np.minimum(1, (STRONGEST + abs(base)) / np.maximum(abs(said), 1e-9))
        scale[abs(self._term) < STRONGEST] = 1
        return Shares(base, claim * scale[table.candidate], self._term - base - said * scale)

    def several(self) -> Floats:
        """By relation, the expected share of pairs with several true objects, of those with any."""
        table, last = self.table, self._posterior
        free = np.minimum(last.free, 1 - 1e-12)
        none = np.exp(total(table.pair, np.log1p(-free), table.n_pairs))
        one = none * total(table.pair, free / (1 - free), table.n_pairs)
        many = last.several * np.maximum(1 - none - one, 0)
        some = (1 - last.several) * total(table.pair, last.single, table.n_pairs)
        some += last.several * (1 - none)
        many, some = (total(table.relation, part, table.n_relations) for part in (many, some))
        return many / np.maximum(some, 1e-12)

    def _step(self, prior: Floats, others: Floats) -> None:
        table = self.table
        known = np.sign(others) * (abs(others) > STRONGEST)
        judged = np.tanh(table.most(abs(others))[table.starts[:-1]] / 2) ** 2
        if self._learned is None:
            self._replace(prior)
            # The logical model's rivals would count twice, until it has heard of the claims.
            outside = np.where(self._functional, CERTAIN * known, others + prior - self._replaced)
            for _ in range(FIRST_SWEEPS - 1):
                self._infer(self.reliability.learn(self._belief, self._several, judged), outside)
            self._replace(prior)
        else:
            self._replace(prior)
            self._infer(self._learned, others + prior - self._replaced)
            joint = sigmoid(prior + others + self._term)
            self._belief = np.where(self._functional, joint, self._belief)
        self._learned = self.reliability.learn(self._belief, self._several, judged)

        self._terms = self._tuning.apply(self.reliability.tempered(self._learned), known)
        odds = self._terms.odds(table.candidate)
        self._posterior = posterior(table.starts, odds, others + prior - self._replaced)
        message = np.where(self._functional, odds.single, self._posterior.message)
        self._term = np.clip(message - self._replaced, -STRONGEST, STRONGEST)

    def _infer(self, terms: Terms, outside: Floats) -> None:
        """The E-step."""
        table = self.table
        found = posterior(table.starts, terms.odds(table.candidate), outside)
        self._belief, self._several = sigmoid(found.message + outside), found.several

    def _replace(self, prior: Floats) -> None:
        """Find the base rate that the prior and the claims would otherwise both count."""
        claimed = self.table.claimed
        free = claimed & ~self._given
        own = logit(np.array((self._belief[claimed].sum() + 1) / (claimed.sum() + 2)))
        self._replaced = claimed * np.where(free, prior[free].sum() / max(free.sum(), 1), own)
