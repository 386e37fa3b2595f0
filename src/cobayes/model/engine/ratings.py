"""The schedule for ratings. On an ordinal scale, that for classes comes before `value`."""

from dataclasses import replace

import numpy as np

from cobayes.compute import Floats, Ints, Progress, silent
from cobayes.model.engine.posterior import Posterior
from cobayes.model.engine.problem import Problem
from cobayes.model.engine.sweeps import settle
from cobayes.model.observe import Items
from cobayes.model.observe.ratings import Evidence, RatedVotes
from cobayes.model.terms.context import Context
from cobayes.model.values import (
    Guess,
    Ratings,
    Values,
    by_crowd,
    conclude,
    expected,
    from_levels,
    item_shifts,
    on_levels,
    with_trusted,
)
from cobayes.model.votes import UNKNOWN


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
    stage = settle(bare, start, criterion, "Weighing ratings", sweeps, progress)
    for _ in range(2):  # at first, a group's own votes hide a part of its leniency
        if not (richer := stage.crowd.with_features(stage.statistics, problem.assessor_features)):
            break
        stage = settle(bare, richer, criterion, "Weighing ratings", sweeps, progress)
    evidence = Evidence(*shards.marked("evidence").T)
    shifts = item_shifts(stage.crowd, evidence, criterion, problem.item_features)
    ratings = Ratings(stage.crowd, *shifts, None, stage.sweeps)
    prior = expected(ratings, criterion, problem.item_features)
    return ratings, by_crowd(ratings, evidence, criterion, prior)


def rerate(problem: Problem, ratings: Ratings, criterion: Ints) -> Guess:
    """As `rate`, learning nothing. `ratings` is laid out for `problem`."""
    problem.shards.sweep(ratings.crowd, Items(criterion, np.ones((1, 1))))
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
