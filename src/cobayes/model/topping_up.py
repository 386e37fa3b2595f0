"""A few more votes from a large, well-known crowd: judge only the items that they touch."""

from dataclasses import replace

import numpy as np

from cobayes.compute import Bools, Ints, kernel
from cobayes.model.assessment import Verdicts
from cobayes.model.calibration import temperature
from cobayes.model.engine import Posterior, Problem, conclude, votes_term
from cobayes.model.logodds import softmax
from cobayes.model.shard import Shard

_FEWEST_VOTES = 100_000  # below that a fresh fit is quick
_MOST_NEWS = 0.06  # the share of a typical voter's votes that the parameters may not have seen


def top_up(old: Posterior, problem: Problem, items: Ints) -> Posterior | None:
    """The posterior of `problem`, an unswept one in which item j of `old` is `items[j]`.

    None where the parameters of `old` would not serve, and a fresh fit is due.
    """
    before, shard, context = old.problem.shards, problem.shards, problem.context
    parameters = old.fit.parameters
    if not (isinstance(before, Shard) and isinstance(shard, Shard)):
        return None
    if parameters.has_features or old.problem.context.listens or context.item_prior is not None:
        return None
    if shard.cast.shape != before.cast.shape or len(shard.votes.label) < _FEWEST_VOTES:
        return None
    n_votes = shard.cast.sum(axis=1)
    unseen = np.abs(n_votes - old.fit.learned_from)
    if unseen @ (unseen / np.maximum(n_votes, 1)) > _MOST_NEWS * unseen.sum():
        return None

    changed = np.ones(shard.votes.n_items, np.bool_)
    were, are = ((v.starts, v.assessor, v.label) for v in (before.votes, shard.votes))
    _carry_over(were, are, items, before.verdicts, shard.verdicts, changed)
    touched = np.flatnonzero(changed)
    if len(shard.votes.rows(touched)) > _MOST_NEWS * len(shard.votes.label):
        return None
    parameters = replace(parameters, cast=shard.cast, profile=np.zeros(len(changed), np.int32))
    part = shard.take(touched)
    part.sweep(parameters.shared(softmax(context.prior(parameters.prior))).on(touched))
    shard.put(touched, part)

    votes = np.zeros_like(shard.likelihood)
    for column, old_column in zip(votes.T, old.terms["votes"].T, strict=True):
        column[items] = old_column  # NumPy scatters columns much faster than short rows
    temperatures = temperature(shard, parameters)[touched]
    votes[touched] = votes_term(replace(problem, shards=part), parameters, temperatures)
    return conclude(problem, replace(old.fit, parameters=parameters), votes)


@kernel
def _carry_over(
    old_votes: tuple[Ints, Ints, Ints],
    new_votes: tuple[Ints, Ints, Ints],
    items: Ints,
    old: Verdicts,
    new: Verdicts,
    changed: Bools,
) -> None:
    """Copy into `new` the verdicts of each item with as many votes, and say if one `changed`."""
    old_starts, old_assessors, old_labels = old_votes
    starts, assessors, labels = new_votes
    old_likelihood, old_belief, old_knowers, old_knew, old_slope = old
    likelihood, belief, knowers, knew, slope = new
    for was in range(len(items)):
        j = items[was]
        shift = starts[j] - old_starts[was]
        if starts[j + 1] - old_starts[was + 1] != shift:
            continue
        differs = False
        for v in range(old_starts[was], old_starts[was + 1]):
            differs |= (old_assessors[v] != assessors[v + shift]) | (
                old_labels[v] != labels[v + shift]
            )
            knew[v + shift], slope[v + shift] = old_knew[v], old_slope[v]
        for t in range(belief.shape[1]):
            likelihood[j, t], belief[j, t] = old_likelihood[was, t], old_belief[was, t]
        knowers[j, 0], knowers[j, 1] = old_knowers[was, 0], old_knowers[was, 1]
        changed[j] = differs
