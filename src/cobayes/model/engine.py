"""The inference schedule: sweep until settled, try the features, then temper by trust."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from typing import Generic, TypeVar

import numpy as np

from cobayes.compute import Bools, Floats, Ints, Progress, release_memory, silent
from cobayes.model.features import Feature, pool_rare, profiles
from cobayes.model.logodds import fill_rows, softmax
from cobayes.model.observe import Items, Observation, Statistics
from cobayes.model.observe.classes import ClassVotes
from cobayes.model.observe.ratings import Evidence, RatedVotes
from cobayes.model.recalibration import MOST_ANSWERS, Correction, recalibrate
from cobayes.model.saving import saved
from cobayes.model.selection import choose_assessor_columns, choose_item_columns
from cobayes.model.settings import MODELS, Settings
from cobayes.model.shard import Shards, sample_items
from cobayes.model.shortlist import by_class, precision, rows_of, term_table, weighed
from cobayes.model.terms import Learned
from cobayes.model.terms.context import Context
from cobayes.model.trust import Readings, Trust
from cobayes.model.tuning import TUNING, Tuning
from cobayes.model.values import (
    Guess,
    Ratings,
    Values,
    blend,
    by_crowd,
    conclude,
    expected,
    from_levels,
    item_shifts,
    on_levels,
    with_trusted,
)
from cobayes.model.votes import UNKNOWN

Crowd = TypeVar("Crowd", bound=Observation)

# The mean change in probability at which a fit has settled. Looser where sweeps take time.
_TOLERANCE, _LARGE_TOLERANCE = 1e-3, 5e-3
_LARGE = 500_000  # votes
_HEAVY = 20_000_000  # votes times classes, from which sweeps leave much memory behind
_MOST_SWEEPS = 40
_LEAST_GAIN = 0.002  # nats a vote, by which item columns must predict better to stay
_COLUMN_VOTES = 300_000  # on which they are chosen; a larger input lends an evenly spread sample


@dataclass(frozen=True)
class Problem:
    shards: Shards
    context: Context
    settings: Settings = MODELS["default"]
    assessor_features: list[Feature] = field(default_factory=list)
    item_features: list[Feature] = field(default_factory=list)
    sampled: Bools | None = None  # [item] whether its known answer was drawn at random
    trusted: Bools | None = None  # [assessor]
    tuning: Tuning = TUNING
    levels: Floats | None = None  # [item, class] on an ordinal scale, by the model of ratings


@saved
@dataclass(frozen=True)
class Fit:
    """All that was learned. It can judge other items."""

    crowd: ClassVotes
    tuning: Tuning
    trust: Trust | None  # none in the paper's configurations
    correction: Correction | None
    class_prior: Floats | None  # the user's
    terms: dict[str, Learned]
    sweeps: int
    change: float  # in the last sweep: the mean over items, in probability


@saved
@dataclass(frozen=True)
class Posterior:
    """What is believed of the items."""

    terms: dict[str, Floats]  # each [item, class], or one row for all; they add up to the belief
    known: Ints
    blind: Floats  # [known item, class] the probabilities without its own answer
    profile: Ints  # [item] its entity on the items' side of the expertise model
    surplus: Floats  # [item] how many more of its voters knew than were expected to

    def scores(self, rows: slice) -> Floats:
        """[item, class] the sum of the terms for some items."""
        total = reduce(np.add, (rows_of(term, rows) for term in self.terms.values()))
        return np.broadcast_to(total, (len(self.known[rows]), self.blind.shape[1]))

    @cached_property
    def probabilities(self) -> Floats:
        """[item, class]"""
        shape = len(self.known), self.blind.shape[1]
        probabilities = np.empty(shape, precision(*shape))
        fill_rows(probabilities, lambda rows: softmax(self.scores(rows)))
        known = np.flatnonzero(self.known != UNKNOWN)
        probabilities[known] = self.known[known, None] == np.arange(shape[1])
        return probabilities

    @property
    def sharpened(self) -> Floats:
        """[item, class] about what would be believed if the crowd shared no errors."""
        squares = self.probabilities**2
        squares /= np.einsum("jt->j", squares)[:, None]
        return squares


@dataclass(frozen=True)
class _Stage(Generic[Crowd]):
    """Where the sweeps stand."""

    crowd: Crowd  # as in the last sweep
    profile: Ints
    statistics: Statistics
    sweeps: int
    change: float


def infer(
    problem: Problem, *, sweeps: int | None = None, progress: Progress = silent
) -> tuple[Fit, Posterior]:
    """Fit the model. `sweeps` fixes the length of each stage, which otherwise ends once settled."""
    shards, settings, n_votes = problem.shards, problem.settings, problem.shards.cast.sum()
    progress("Looking for echoes", 0, 1)
    trusted = np.zeros(len(shards.cast), np.bool_) if problem.trusted is None else problem.trusted
    # A large fit ends early, so it starts where its first sweep would have led.
    ahead = bool(settings.extended and not sweeps and n_votes >= _LARGE)
    crowd = ClassVotes.start(shards, settings, trusted, ahead)
    profile = np.zeros(len(shards.per_item), np.int32)
    stage = settle(problem, crowd, profile, "Weighing votes", sweeps, progress, first=1 + ahead)
    stage = plain = replace(stage, crowd=stage.crowd.reviewed())
    trust = None
    if plain.crowd.extended:
        trust = Trust.of(plain.crowd, int(np.count_nonzero(shards.per_item)))
    if richer := _with_features(problem, plain):
        stage = settle(problem, *richer, "Learning who knows what", sweeps, progress)
        gain = stage.statistics.counts.fit[0] - plain.statistics.counts.fit[0]
        if (
            settings.columns == "chosen"
            and stage.crowd.what.columns
            and gain < _LEAST_GAIN * n_votes
        ):
            simpler = _with_features(replace(problem, item_features=[]), plain)
            simpler = simpler or (plain.crowd, plain.profile)
            stage = settle(problem, *simpler, "Weighing votes", sweeps, progress)
    given = problem.context.class_prior
    fit = Fit(
        stage.crowd.reviewed(), problem.tuning, trust, None, given, {}, stage.sweeps, stage.change
    )
    if n_votes * len(fit.crowd.prior) > _HEAVY:
        release_memory()
    return _conclude(problem, fit, stage.profile)


def judge(problem: Problem, fit: Fit, assessors: Ints) -> tuple[Fit, Posterior]:
    """Judge each item on its own, learning nothing. Returns `fit` as laid out for `problem`.

    `assessors` are the rows in `fit` of those in `problem`, or -1 for a newcomer.
    """
    crowd, correction = (
        fit.crowd.for_assessors(assessors, problem.assessor_features),
        fit.correction,
    )
    if correction:
        correction = replace(correction, weight=correction.weight[assessors] * (assessors >= 0))
    used = {column.name for column in crowd.what.columns}
    features = [feature for feature in problem.item_features if feature.name in used]
    profile, mixes = profiles(features, len(problem.shards.per_item))
    what = crowd.what.described(mixes, np.full(profile.max() + 1, -1))
    fit = replace(fit, crowd=replace(crowd, what=what), correction=correction)
    problem.shards.sweep(fit.crowd, _items(problem.context, fit.crowd, profile))
    return _conclude(replace(problem, sampled=None), fit, profile)


def rate(
    problem: Problem,
    places: Floats,
    criterion: Ints,
    *,
    sweeps: int | None = None,
    progress: Progress = silent,
) -> tuple[Ratings, Guess]:
    """Fit the votes as the numbers `places` [label], each `criterion` [item] on its own scale."""
    shards, known = problem.shards, problem.context.known
    assert problem.trusted is not None
    start = RatedVotes.start(shards, places, criterion, problem.trusted, problem.tuning)
    bare = replace(problem, context=Context(known))
    # An assessor who had learned from a sampled answer would make its item look too easy.
    profile = start.profile(criterion, problem.sampled)
    stage = settle(bare, start, profile, "Weighing ratings", sweeps, progress)
    for _ in range(2):  # at first, a group's own votes hide a part of its leniency
        if not (richer := stage.crowd.with_features(stage.statistics, problem.assessor_features)):
            break
        stage = settle(bare, richer, profile, "Weighing ratings", sweeps, progress)
    evidence = Evidence(*shards.marked("evidence").T)
    shifts = item_shifts(stage.crowd, evidence, criterion, problem.item_features)
    ratings = Ratings(stage.crowd, *shifts, None, stage.sweeps)
    prior = expected(ratings, criterion, problem.item_features)
    return ratings, by_crowd(ratings, evidence, criterion, prior)


def rerate(problem: Problem, ratings: Ratings, criterion: Ints) -> Guess:
    """As `rate`, learning nothing. `ratings` is laid out for `problem`."""
    problem.shards.sweep(ratings.crowd, Items(RatedVotes.profile(criterion), np.ones((1, 1))))
    evidence = Evidence(*problem.shards.marked("evidence").T)
    prior = expected(ratings, criterion, problem.item_features)
    return by_crowd(ratings, evidence, criterion, prior)


def with_levels(problem: Problem, ratings: Ratings, guess: Guess, criterion: Ints) -> Problem:
    """For `infer` or `judge` on an ordinal scale."""
    return replace(problem, levels=on_levels(guess, ratings.crowd, criterion))


def value(
    problem: Problem,
    ratings: Ratings,
    guess: Guess,
    criterion: Ints,
    posterior: Posterior | None,
    answers: Floats | None = None,
) -> tuple[Ratings, Values]:
    """The last step for ratings. An ordinal scale has a `posterior` over its levels."""
    known = problem.context.known
    if posterior:
        beliefs = posterior.probabilities.copy()
        beliefs[known != UNKNOWN] = posterior.blind
        guess = from_levels(guess, beliefs, ratings.crowd, criterion)
    else:
        guess = with_trusted(guess, ratings.crowd, criterion)
    return conclude(ratings, guess, criterion, answers, problem.sampled)


def _items(context: Context, crowd: Observation, profile: Ints) -> Items:
    return Items(profile, softmax(context.scores(context.prior(crowd.prior))) + 1e-100)


def settle(
    problem: Problem,
    crowd: Crowd,
    profile: Ints,
    name: str,
    sweeps: int | None,
    progress: Progress,
    first: int = 1,
) -> _Stage[Crowd]:
    shards, context = problem.shards, problem.context
    fewest, most = sweeps or crowd.fewest_sweeps, sweeps or _MOST_SWEEPS
    hurried = shards.cast.sum() >= _LARGE and crowd.fewest_sweeps <= 3  # traits grow slowly
    tolerance = _LARGE_TOLERANCE if hurried else _TOLERANCE
    for sweep in range(first, most + 1):
        progress(name, sweep - 1, most)
        items = _items(context, crowd, profile)
        statistics = shards.sweep(crowd, items)
        change = float(statistics.counts.change[0]) / len(shards.per_item)
        if context.terms:
            likelihood = np.log(by_class(shards.marked("likelihood"), len(crowd.prior)))
            moved = context.update(context.prior(crowd.prior), likelihood, shards.per_item)
            change = max(change, moved)
        if sweep == most or (sweep >= fewest and change < tolerance):
            break
        crowd = crowd.learn(statistics, sweep, shards, items)
    return _Stage(crowd, profile, statistics, sweep, change)


def _with_features(problem: Problem, plain: _Stage[ClassVotes]) -> tuple[ClassVotes, Ints] | None:
    """The crowd with the features that the settings ask for, or None if there are none."""
    settings, shards, crowd = problem.settings, problem.shards, plain.crowd
    assessors = problem.assessor_features if settings.assessor_columns else []
    items = problem.item_features if settings.item_columns else []
    traits, points = settings.traits, None
    if settings.columns == "chosen" and assessors:
        messages = crowd.who.without_ids(plain.statistics.to_who)
        assessors = choose_assessor_columns(assessors, messages)
    if settings.columns == "chosen" and items:
        sample = sample_items(shards.per_item, _COLUMN_VOTES)
        items = list(map(pool_rare, items))
        items, points = choose_item_columns(items, shards.take(sample), sample, traits)
        traits = points.shape[1]
    if not (assessors or items or settings.item_id) or not shards.cast.any():
        return None
    traits *= bool(items or settings.item_id)
    return crowd.with_features(
        assessors, items, traits, len(plain.profile), settings.item_id, points
    )


def _conclude(problem: Problem, fit: Fit, profile: Ints) -> tuple[Fit, Posterior]:
    """Temper the votes' term, let the other terms answer it, and heed the sample."""
    shards, context, crowd, trust = problem.shards, problem.context, fit.crowd, fit.trust
    prior, voted = context.prior(crowd.prior), shards.per_item > 0
    likelihood = by_class(shards.marked("likelihood"), len(crowd.prior))
    # A learned prior rests on the same votes, and is doubted with them.
    doubted = np.log(crowd.prior) * (not context.has_prior)

    def readings(rows: slice | Ints) -> Readings:
        return Readings.of(np.log(likelihood[rows]) + fit.tuning.prior * doubted, counts[rows])

    def answer(*parts: Floats) -> None:
        for _ in range(_MOST_SWEEPS * bool(context.terms)):
            votes = np.asarray(reduce(np.add, parts))
            if context.update(prior, np.log(likelihood), shards.per_item, votes) < _TOLERANCE / 10:
                break

    def tempered(rows: slice) -> Floats:
        assert trust
        pooled = trust.pool(readings(rows), fit.tuning)
        if problem.levels is None:
            return pooled
        sharp = np.log(likelihood[rows]) + fit.tuning.prior * doubted
        return blend(sharp, pooled, problem.levels[rows], trust, fit.tuning)

    def corrected(rows: slice) -> Floats:
        assert fit.correction
        features = [replace(f, codes=f.codes[rows]) for f in problem.item_features]
        term = fit.correction.term(votes[rows] + doubted, readings(rows), earned[rows], features)
        return term - fit.correction.offset

    if trust:
        counts = weighed(shards, crowd.voices.mean * crowd.heard(trust.usual_know))
        votes = term_table(tempered, -doubted, voted, partial(rows_of, context.scores(prior)))
    else:
        votes = np.log(likelihood)
    terms, known = {"prior": prior, "votes": votes}, np.flatnonzero(context.known != UNKNOWN)
    answer(votes)

    sample, left_out = known[:0], None
    if trust and problem.sampled is not None:
        sample = np.flatnonzero(problem.sampled & voted)
        sample = sample[:: 1 + max(len(sample) - 1, 0) // MOST_ANSWERS]
    if len(sample):
        features = [
            replace(f, codes=f.codes[sample]) for f in map(pool_rare, problem.item_features)
        ]
        correction, left_out = recalibrate(
            rows_of(context.scores(prior), sample) + votes[sample], context.known[sample],
            votes[sample] + doubted,
            readings(sample), shards.take(sample).votes, features, fit.tuning,
        )  # fmt: skip
        fit = replace(fit, correction=correction)
    if fit.correction:
        earned, before = weighed(shards, fit.correction.weight), context.scores(prior)
        terms["sample"] = term_table(
            corrected,
            fit.correction.offset,
            voted,
            lambda rows: rows_of(before, rows) + votes[rows],
        )
        answer(votes, terms["sample"])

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
