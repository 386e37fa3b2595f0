"""The schedule for classes: sweep until settled, try the features, then conclude."""

from dataclasses import replace

import numpy as np

from cobayes.compute import Ints, Progress, silent
from cobayes.memory import release_memory
from cobayes.model.engine.conclusion import conclude, prior_doubt
from cobayes.model.engine.posterior import Fit, Posterior
from cobayes.model.engine.problem import Problem
from cobayes.model.engine.sweeps import Stage, is_large, settle, told
from cobayes.model.expertise.features import pool_rare, profiles
from cobayes.model.expertise.selection import choose_assessor_columns, choose_item_columns
from cobayes.model.observe.classes import ClassVotes
from cobayes.model.shard import sample_items
from cobayes.model.trust.pool import Trust

_HEAVY = 20_000_000  # votes times classes, from which sweeps leave much memory behind
_LEAST_GAIN = 0.002  # nats a vote, by which item columns must predict better to stay
_COLUMN_VOTES = 300_000  # on which they are chosen; a larger input lends an evenly spread sample


def infer(
    problem: Problem, *, sweeps: int | None = None, progress: Progress = silent
) -> tuple[Fit, Posterior]:
    """Fit the model. `sweeps` fixes the length of each stage, which otherwise ends once settled."""
    shards, settings, n_votes = problem.shards, problem.settings, problem.shards.cast.sum()
    progress("Looking for echoes", 0, 1)
    trusted = np.zeros(len(shards.cast), np.bool_) if problem.trusted is None else problem.trusted
    # A large fit ends early, so it starts where its first sweep would have led.
    ahead = bool(settings.extended and not sweeps and is_large(shards))
    crowd = ClassVotes.start(shards, settings, trusted, ahead)
    crowd = crowd if problem.honest is None else crowd.believing(problem.honest)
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
    return conclude(problem, replace(fit, prior_doubt=prior_doubt(problem, fit)), stage.profile)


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
    problem.shards.sweep(fit.crowd, told(problem.context, fit.crowd, profile))
    return conclude(replace(problem, sampled=None), fit, profile)


def _with_features(problem: Problem, plain: Stage[ClassVotes]) -> tuple[ClassVotes, Ints] | None:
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
