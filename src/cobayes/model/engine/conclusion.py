"""From the last sweep to the beliefs that users get."""

from dataclasses import replace
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.engine.posterior import Fit, Posterior
from cobayes.model.engine.problem import Problem
from cobayes.model.engine.sweeps import MOST_SWEEPS, TOLERANCE
from cobayes.model.expertise.features import pool_rare
from cobayes.model.maths.logodds import softmax
from cobayes.model.shard import sample_items
from cobayes.model.shortlist import by_class, rows_of, term_table, weighed
from cobayes.model.trust.pool import Readings
from cobayes.model.trust.recalibration import MOST_ANSWERS, Correction, recalibrate
from cobayes.model.values import blend
from cobayes.model.votes import UNKNOWN

_PRIOR_VOTES, _PRIOR_STEPS = 20_000, 10  # on which a given prior is tried, and in how many shares


def conclude(problem: Problem, fit: Fit, profile: Ints) -> tuple[Fit, Posterior]:
    """Temper the votes' term, let the other terms answer it, and heed the sample."""
    shards, context, ending = problem.shards, problem.context, _Ending(problem, fit)
    terms = {"prior": ending.prior, "votes": ending.votes}
    ending.answer(ending.votes)

    known = np.flatnonzero(context.known != UNKNOWN)
    sample, left_out = known[:0], None
    if fit.trust and problem.sampled is not None:
        sample = np.flatnonzero(problem.sampled & ending.voted)
        sample = sample[:: 1 + max(len(sample) - 1, 0) // MOST_ANSWERS]
    if len(sample):
        correction, left_out = ending.recalibrated(sample)
        fit = replace(fit, correction=correction)
    if fit.correction:
        terms["sample"] = ending.corrected(fit.correction)
        ending.answer(ending.votes, terms["sample"])

    terms |= context.values
    # What a term fitted to the sample moves to the sample's own, which `estimate` leaves out.
    for each in context.terms:
        if (lesson := each.lesson) is not None:
            terms[each.name] = terms[each.name] - lesson
            terms["sample"] = terms.get("sample", 0.0) + lesson
    blind = softmax(reduce(np.add, (term[known % len(term)] for term in terms.values())))
    if left_out is not None:
        blind[np.searchsorted(known, sample)] = left_out
    expected, found = shards.marked("knowers").T
    fit = replace(fit, terms={term.name: term.learned for term in context.terms})
    return fit, Posterior(terms, context.known, blind, profile, found - expected)


def prior_doubt(problem: Problem, fit: Fit) -> float:
    """How much of the user's prior to temper, lest it make common classes commoner than it says.

    At full strength it would, since the votes against it are tempered.
    """
    shares, rows = fit.class_prior, sample_items(problem.shards.per_item, _PRIOR_VOTES, fewest=1)
    if shares is None or not (fit.trust and len(rows)) or problem.context.item_prior is not None:
        return 0.0
    ending, commonness = _Ending(problem, fit), np.log(shares)
    stated = shares @ commonness
    chance = np.sqrt(shares @ (commonness - stated) ** 2 / len(rows))
    for doubt in np.linspace(0, 1, _PRIOR_STEPS + 1):
        ending.doubted = doubt * commonness
        beliefs = softmax(ending.tempered(rows) + (1 - doubt) * commonness)
        if beliefs.mean(axis=0) @ commonness <= stated + chance + 1e-9:
            break
    return float(doubt)


class _Ending:
    """The votes as the last sweep left them. Tables are [item, class], and made in runs of rows."""

    def __init__(self, problem: Problem, fit: Fit) -> None:
        shards, context, crowd = problem.shards, problem.context, fit.crowd
        self.problem, self.context = problem, context
        self.tuning, self.trust = fit.tuning, fit.trust
        self.prior, self.voted = context.prior(crowd.prior), shards.per_item > 0
        self.likelihood = by_class(shards.marked("likelihood"), len(crowd.prior))
        # A learned prior rests on the same votes, and is doubted with them.
        self.doubted = np.log(crowd.prior) * (not context.has_prior)
        if fit.prior_doubt and fit.class_prior is not None:
            self.doubted = fit.prior_doubt * np.log(fit.class_prior)
        if fit.trust:
            self.counts = weighed(shards, crowd.voices.mean * crowd.heard(fit.trust.usual_know))

    @cached_property
    def votes(self) -> Any:
        if not self.trust:
            return np.log(self.likelihood)
        others = partial(rows_of, self.context.scores(self.prior))
        return term_table(self.tempered, -self.doubted, self.voted, others)

    def answer(self, *parts: Floats) -> None:
        """Update the other terms, given the `parts` of the votes' own, until they stand still."""
        context, per_item = self.context, self.problem.shards.per_item
        for _ in range(MOST_SWEEPS * bool(context.terms)):
            votes = np.asarray(reduce(np.add, parts))
            moved = context.update(self.prior, np.log(self.likelihood), per_item, votes)
            if moved < TOLERANCE / 10:
                break

    def recalibrated(self, sample: Ints) -> tuple[Correction, Floats]:
        problem, votes = self.problem, self.votes[sample]
        features = [pool_rare(feature).on(sample) for feature in problem.item_features]
        return recalibrate(
            rows_of(self.context.scores(self.prior), sample) + votes, self.context.known[sample],
            votes + self.doubted, self._readings(sample), problem.shards.take(sample).votes,
            features, self.tuning,
        )  # fmt: skip

    def corrected(self, correction: Correction) -> Any:
        """The sample's term."""
        earned = weighed(self.problem.shards, correction.weight)
        before = self.context.scores(self.prior)

        def term(rows: slice) -> Floats:
            features = [feature.on(rows) for feature in self.problem.item_features]
            pooled = self.votes[rows] + self.doubted
            whole = correction.term(pooled, self._readings(rows), earned[rows], features)
            return whole - correction.offset

        def others(rows: slice) -> Floats:
            return np.asarray(rows_of(before, rows) + self.votes[rows])

        return term_table(term, correction.offset, self.voted, others)

    def _sharp(self, rows: slice | Ints) -> Floats:
        """The log-probabilities by the model alone."""
        return np.asarray(np.log(self.likelihood[rows]) + self.tuning.prior * self.doubted)

    def _readings(self, rows: slice | Ints) -> Readings:
        return Readings.of(self._sharp(rows), self.counts[rows])

    def tempered(self, rows: slice | Ints) -> Floats:
        assert self.trust
        pooled, levels = self.trust.pool(self._readings(rows), self.tuning), self.problem.levels
        if levels is None:
            return pooled
        return blend(self._sharp(rows), pooled, levels[rows], self.trust, self.tuning)
