"""The inference schedule: sweep until settled, try the features, then calibrate."""

from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from cobayes.compute import Floats, Ints, Progress, silent
from cobayes.model.calibration import calibrate, feature_trust, temperature
from cobayes.model.context import Context
from cobayes.model.echoes import NO_ECHOES, Echoes, find_echoes
from cobayes.model.features import Feature
from cobayes.model.logodds import fill_rows, softmax
from cobayes.model.parameters import Parameters
from cobayes.model.recalibration import Correction, recalibrate
from cobayes.model.selection import choose_assessor_columns, choose_item_columns, pool_rare
from cobayes.model.settings import MODELS, Settings
from cobayes.model.shard import Shard, Shards, Statistics, sample_items
from cobayes.model.votes import UNKNOWN

# The mean change in probability at which a fit has settled. Looser where sweeps take time.
_TOLERANCE, _LARGE_TOLERANCE = 1e-3, 5e-3
_LARGE = 500_000  # votes
_MOST_SWEEPS = 40
_PROBED = 2, 4, 6, 8, 12, 16, 24, 32  # sweeps after which the dependence moves, as it soon settles
_LEAST_GAIN = 0.002  # nats a vote, by which item columns must predict better to stay
# The votes on which each choice is made; a larger input lends an evenly spread sample.
_DEPENDENCE_VOTES, _COLUMN_VOTES, _ECHO_VOTES = 50_000, 300_000, 4_000_000


@dataclass(frozen=True)
class Problem:
    shards: Shards
    context: Context
    settings: Settings = MODELS["default"]
    assessor_features: list[Feature] = field(default_factory=list)
    item_features: list[Feature] = field(default_factory=list)


@dataclass(frozen=True)
class Fit:
    """Where the sweeps stand."""

    parameters: Parameters  # those of the last sweep
    statistics: Statistics
    sweeps: int
    change: float  # in the last sweep: the mean over items, in probability
    learned_from: Ints  # [assessor] votes


@dataclass(frozen=True)
class Posterior:
    """`terms` add up to the logarithm of `probabilities`, but for a constant and known items."""

    probabilities: Floats  # [item, class]
    terms: dict[str, Floats]  # each [item, class], or one row for all
    correction: Correction | None
    fit: Fit
    problem: Problem


def infer(problem: Problem, *, sweeps: int | None = None, progress: Progress = silent) -> Posterior:
    """Fit the model. `sweeps` fixes the length of each stage, which otherwise ends once settled."""
    shards, settings, n_votes = problem.shards, problem.settings, problem.shards.cast.sum()
    progress("Looking for echoes", 0, 1)
    echoes = _echoes(shards) if settings.widened and n_votes else NO_ECHOES
    start = Parameters.start(shards.cast, len(shards.per_item), settings, echoes)
    fit = _settle(problem, start, "Weighing votes", sweeps, progress)
    fit = replace(fit, parameters=fit.parameters.with_echoes_reviewed())
    votes, plain = votes_term(problem, fit.parameters), fit
    if richer := _with_features(problem, plain):
        fit = _settle(problem, richer, "Learning who knows what", sweeps, progress)
        gain = fit.statistics.counts.fit[0] - plain.statistics.counts.fit[0]
        if settings.columns == "chosen" and richer.what.columns and gain < _LEAST_GAIN * n_votes:
            simpler = _with_features(replace(problem, item_features=[]), plain)
            fit = _settle(problem, simpler or plain.parameters, "Weighing votes", sweeps, progress)
        votes += feature_trust(fit.parameters) * (votes_term(problem, fit.parameters) - votes)
    return conclude(problem, fit, votes)


def _echoes(shards: Shards) -> Echoes:
    if shards.cast.sum() > _ECHO_VOTES:
        shards = shards.take(sample_items(shards.per_item, _ECHO_VOTES))
    elif not isinstance(shards, Shard):
        shards = shards.take(np.arange(len(shards.per_item)))
    return find_echoes(shards.votes)


def _settle(
    problem: Problem,
    parameters: Parameters,
    stage: str,
    sweeps: int | None,
    progress: Progress,
) -> Fit:
    shards, context = problem.shards, problem.context
    hurried = shards.cast.sum() >= _LARGE and not parameters.traits  # traits grow slowly at first
    tolerance = _LARGE_TOLERANCE if hurried else _TOLERANCE
    # New weights start at zero, so beliefs stand still at first.
    fewest = sweeps or 1 + 2 * parameters.has_features + parameters.traits
    most, probes = sweeps or _MOST_SWEEPS, None
    for sweep in range(1, most + 1):
        progress(stage, sweep - 1, most)
        prior = context.prior(parameters.prior)
        shared = parameters.shared(softmax(context.scores(prior)) + 1e-100)
        statistics = shards.sweep(shared)
        change = float(statistics.counts.change[0]) / len(shards.per_item)
        if context.listens:
            change = max(change, context.update(prior, np.log(shards.likelihood)))
        if sweep == most or (sweep >= fewest and change < tolerance):
            break
        if parameters.widened and not parameters.has_features and sweep in _PROBED:
            probes = sample_items(shards.per_item, _DEPENDENCE_VOTES) if probes is None else probes
            parameters = parameters.learn_dependence(shards.take(probes), shared.on(probes))
        parameters = parameters.learn(statistics)
    return Fit(parameters, statistics, sweep, change, shards.cast.sum(axis=1))


def _with_features(problem: Problem, fit: Fit) -> Parameters | None:
    """The parameters with the features that the settings ask for, or None if there are none."""
    settings, shards, parameters = problem.settings, problem.shards, fit.parameters
    assessors = problem.assessor_features if settings.assessor_columns else []
    items = problem.item_features if settings.item_columns else []
    traits = settings.traits
    if settings.columns == "chosen" and assessors:
        assessors = choose_assessor_columns(
            assessors, parameters.who.without_ids(fit.statistics.to_who)
        )
    if settings.columns == "chosen" and items:
        sample = sample_items(shards.per_item, _COLUMN_VOTES)
        items, differ = choose_item_columns(
            list(map(pool_rare, items)), shards.take(sample), sample
        )
        traits = min(traits, sum(len(feature.levels) - 1 for feature in items)) * differ
    if not (assessors or items or settings.item_id) or not shards.cast.any():
        return None
    traits *= bool(items or settings.item_id)
    return parameters.with_features(assessors, items, traits, item_id=settings.item_id)


def votes_term(
    problem: Problem, parameters: Parameters, temperatures: Floats | None = None
) -> Floats:
    """[item, class] what the votes add to the prior, calibrated unless the model is the paper's."""
    shards, context = problem.shards, problem.context
    likelihood = shards.likelihood
    if not parameters.widened:
        return np.log(likelihood)
    # A learned prior rests on the same votes, and is doubted with them.
    given = context.class_prior is not None or context.item_prior is not None
    doubted = 0.0 if given or context.evidence else np.log(parameters.prior)
    heat = temperature(shards, parameters) if temperatures is None else temperatures
    votes = shards.weigh(parameters.weight)

    def calibrated(rows: slice) -> Floats:
        return calibrate(np.log(likelihood[rows]) + doubted, votes[rows], heat[rows]) - doubted

    fill_rows(votes, calibrated)[shards.per_item == 0] = 0
    return votes


def conclude(problem: Problem, fit: Fit, votes: Floats) -> Posterior:
    """Let the other terms answer the `votes`' term, heed the known answers, and add it all up."""
    shards, context, parameters = problem.shards, problem.context, fit.parameters
    prior = context.prior(parameters.prior)
    terms, correction = {"prior": prior, "votes": votes}, None
    _answer(context, prior, votes)
    if parameters.widened and (context.known != UNKNOWN).any():
        features = list(map(pool_rare, problem.item_features))
        scores = context.scores(prior) + votes
        correction = recalibrate(scores, votes, context.known, shards, features)
    if correction:
        terms["known answers"] = correction.term(votes, shards)
        _answer(context, prior, votes + terms["known answers"])
    terms |= context.terms
    parts = [np.broadcast_to(term, votes.shape) for term in terms.values()]
    probabilities = fill_rows(
        np.empty_like(votes), lambda rows: softmax(reduce(np.add, (part[rows] for part in parts)))
    )
    known = np.flatnonzero(context.known != UNKNOWN)
    probabilities[known] = context.known[known, None] == np.arange(probabilities.shape[1])
    return Posterior(probabilities, terms, correction, fit, problem)


def _answer(context: Context, prior: Floats, votes: Floats) -> None:
    for _ in range(_MOST_SWEEPS * context.listens):
        if context.update(prior, votes) < _TOLERANCE / 10:
            break
