"""Claims as one term of each item's log-odds."""

from dataclasses import dataclass

import numpy as np

from cobayes.compute import Bools, Floats
from cobayes.model.claims.pairs import Posterior, Terms, posterior, surplus
from cobayes.model.claims.reliability import Reliability
from cobayes.model.claims.table import ClaimTable
from cobayes.model.claims.trust import Trust
from cobayes.model.evidence import ANSWER, CERTAIN
from cobayes.model.maths.correction import Teachers
from cobayes.model.maths.grouped import shrunk, total
from cobayes.model.maths.logodds import logit, sigmoid

FIRST_SWEEPS = 15
"""The first call of `update` runs up to this many sweeps of EM, and each later call one."""

SETTLED = 0.01
"""Beliefs have settled once a sweep moves them by less than this share of their variance."""

STRONGEST = 0.3 * CERTAIN
"""The term stays within these log-odds: it neither outweighs an answer nor passes for one."""

MULTI_VALUED = 0.05
"""A relation is multi-valued when this share of its subjects has several true objects."""

UNNAMED = 0.02
"""The least chance that the one true object is none of those named."""


@dataclass(frozen=True)
class Shares:
    """The parts of the term. A candidate's base, claims, rivals and trust add up to it,
    less its `lesson`."""

    base: Floats  # (candidates,)
    claim: Floats  # (claims,)
    rivals: Floats  # (candidates,) rival objects, and sources that leave the candidate out
    trust: Floats  # (candidates,)


class Claims:
    """The `Evidence` of sources that only assert, with everything about them learned.

    The claims set the base rate of what they claim, in place of the engine's prior. Items marked
    in `given_prior` keep theirs, and the claims add only a likelihood ratio.

    >>> claims = Claims(table, teachers)
    >>> log_odds = claims.update(np.zeros(n_items), np.zeros(n_items))
    """

    name, echoes = "claims", False

    def __init__(
        self, table: ClaimTable, teachers: Teachers, given_prior: Bools | None = None
    ) -> None:
        self.table, self._teachers = table, teachers
        self.reliability = Reliability(table)
        self.trust = Trust(table, self.reliability)
        is_exclusive = table.functional[table.relation] & (np.diff(table.starts) > 1)
        self._exclusive = is_exclusive[table.pair]
        self._given = np.zeros(table.n_candidates, np.bool_)
        if given_prior is not None:
            self._given = table.of_items(given_prior, 0) > 0
        self._belief, self._several = self.reliability.first_belief()
        self._learned: Terms | None = None
        self._seen: Floats = np.zeros((2, 0))  # the prior and the other evidence of the last call
        self._term: Floats = np.zeros(table.n_candidates)
        self._lesson: Floats = np.zeros(table.n_candidates)
        self._replaced: Floats = np.zeros(table.n_candidates)

    def update(self, prior: Floats, others: Floats) -> Floats:
        """One step of `Evidence`. It costs nothing when its arguments have not changed."""
        table = self.table
        seen = np.array([table.of_items(prior, 0), table.of_items(others, CERTAIN)])
        if not np.array_equal(seen, self._seen):
            self._seen = seen
            self._step(seen[0], seen[1], table.of_items(self._teachers.split(others)[0], 0))
        return table.by_item(self._term)

    def lesson(self, n_items: int) -> Floats:
        """The part of each item's last term that was fitted to the sample, and so cannot be
        tested on it."""
        return self.table.by_item(self._lesson)

    def base_rate(self, n_items: int) -> Floats:
        """The part of each item's last term that is a prior, and no evidence.

        A model that learns a prior of its own, as the logical one does, should get this much as
        prior: otherwise it finds the base rate in the evidence and counts it again.
        """
        table, n = self.table, 2 * self.table.n_relations
        # Rivals of which at most one is true need higher odds to hold as many truths.
        rivals = (np.diff(table.starts)[table.pair] - 1) * self._exclusive
        group = 2 * table.candidate_relation + self._exclusive
        truths, share = total(group, self._alone * table.claimed, n) + 0.5, np.full(n, 0.5)
        for _ in range(30 if rivals.any() else 1):
            blocked = 1 + rivals * share[group]
            share = np.minimum(truths / (total(group, table.claimed / blocked, n) + 1), 0.999)
        return table.by_item((logit(share)[group] - self._replaced) * table.claimed * ~self._given)

    def shares(self) -> Shares:
        """The last term, split up."""
        table, claim = self.table, self._terms.claim
        base = self._terms.base * table.claimed - self._replaced
        said = base + total(table.candidate, claim, table.n_candidates)
        whole = self._posterior.message - self._replaced
        # Among the objects of a functional relation, the rules weigh the rivals.
        whole = np.where(self._exclusive, said, whole)
        return Shares(base, claim, whole - said, self._term - self._lesson - whole)

    def several(self) -> Floats:
        """By relation, the expected share of pairs with several true objects, of those with any."""
        table, last, nesting = self.table, self._posterior, self.reliability.nesting
        free = np.minimum(last.free, 1 - 1e-12)
        none = np.exp(total(table.pair, np.log1p(-free), table.n_pairs))
        one = none * total(table.pair, free / (1 - free), table.n_pairs)
        brings = np.minimum(total(nesting.specific, nesting.chance, table.n_candidates), 1)
        many = last.several * np.maximum(1 - none - one, 0)
        many += (1 - last.several) * total(table.pair, last.single * brings, table.n_pairs)
        some = (1 - last.several) * total(table.pair, last.single, table.n_pairs)
        some += last.several * (1 - none)
        return shrunk(table.relation, many, some, np.zeros(table.n_relations), 1e-9)

    def _step(self, prior: Floats, others: Floats, teaching: Floats) -> None:
        table = self.table
        judged = np.tanh(table.most(abs(teaching))[table.starts[:-1]] / 2) ** 2
        self._replace(prior)
        self.reliability.check_nesting(self._belief, teaching, others)
        for _ in range(FIRST_SWEEPS if self._learned is None else 1):
            settled = self._learned and self._infer(self._learned, others + prior - self._replaced)
            self._learned = self.reliability.learn(self._belief, self._several, judged)
            self._replace(prior)
            if settled:
                break
        assert self._learned is not None

        self._terms = self.reliability.tempered(self._learned)
        given = prior - self._replaced
        self.unaided = unaided = self._solve(self._terms, given)  # of the claims alone
        self._posterior = self._solve(self._terms, others + given) if others.any() else unaided
        self.trust.learn(unaided.message, unaided.several, teaching)
        self._term, self._alone, trusted = self._trusted(given, others, taught=True)
        self.belief = sigmoid(trusted + given + others)  # (candidates,) before any later term
        if self._teachers.sampled.any():
            self._lesson = self._term - self._trusted(given, others, taught=False)[0]

    def _trusted(
        self, given: Floats, others: Floats, *, taught: bool
    ) -> tuple[Floats, Floats, Floats]:
        """The term, the probability by the claims alone, and the log-odds given the rivals."""
        table, unaided = self.table, self.unaided
        trusted = self.trust.apply(unaided.message, unaided.several, taught=taught)
        alone = sigmoid(trusted)
        if self._posterior is not unaided:
            trusted = self.trust.apply(self._posterior.message, unaided.several, taught=taught)
        trusted = trusted - self._surplus(trusted + given + others, abs(others) > ANSWER)
        # These are the odds from which the logical model's "at most one" leads back to `alone`.
        named = total(table.pair, alone, table.n_pairs)[table.pair]
        exclusive = np.log(np.maximum(alone, 1e-300) / np.maximum(1 - named, UNNAMED * named))
        term = np.where(self._exclusive, exclusive, trusted) - self._replaced
        return np.clip(term, -STRONGEST, STRONGEST), alone, trusted

    def _surplus(self, log_odds: Floats, answered: Bools) -> Floats:
        """Each candidate is calibrated alone, so rivals may come to share more than one truth."""
        table, last, nesting = self.table, self._posterior, self.reliability.nesting
        size, nested = table.n_pairs, table.pair[nesting.specific]
        room = 1 + total(nested, nesting.chance * last.single[nesting.specific], size)
        # An answer leaves its rivals the chance that the pair has several objects, however small.
        has_answer = total(table.pair, answered & (log_odds > 0), size) > 0
        more = last.several * np.maximum(total(table.pair, last.free, size) - 1, 0)
        room += more * (has_answer | (last.several > MULTI_VALUED))
        # Where containers are often guessed, many of those that seem rivals are unnoticed ones.
        guessed = np.bincount(table.relation, total(nested, nesting.support < 1, size) > 0)
        room[(guessed > MULTI_VALUED * np.bincount(table.relation))[table.relation]] = np.inf
        return np.asarray(surplus(table.pair, log_odds, room) * ~answered)

    def _solve(self, terms: Terms, outside: Floats) -> Posterior:
        odds = terms.odds(self.table.candidate)
        return posterior(self.table.starts, odds, outside, self.reliability.nesting)

    def _infer(self, terms: Terms, outside: Floats) -> bool:
        """The E-step. Tells whether the beliefs have settled."""
        before, found = self._belief, self._solve(terms, outside)
        self._belief, self._several = sigmoid(found.message + outside), found.several
        return bool(abs(self._belief - before).sum() < SETTLED * (before * (1 - before)).sum())

    def _replace(self, prior: Floats) -> None:
        """Find the base rate that the prior and the claims would otherwise both count."""
        claimed = self.table.claimed
        free = claimed & ~self._given
        own = logit(np.array((self._belief[claimed].sum() + 1) / (claimed.sum() + 2)))
        self._replaced = np.where(free, prior[free].sum() / max(free.sum(), 1), own * claimed)
