"""Sweeping any kind of vote until the beliefs stand still."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from cobayes.compute import Ints, Progress
from cobayes.model.engine.problem import Problem
from cobayes.model.maths.logodds import softmax
from cobayes.model.observe import Items, Observation, Statistics
from cobayes.model.shard import Shards
from cobayes.model.shortlist import by_class
from cobayes.model.terms.context import Context

Crowd = TypeVar("Crowd", bound=Observation)

# The mean change in probability at which a fit has settled. Looser where sweeps take time.
TOLERANCE, _LOOSE_TOLERANCE = 1e-3, 5e-3
MOST_SWEEPS = 40
_LARGE_VOTES = 500_000


@dataclass(frozen=True)
class Stage(Generic[Crowd]):
    """Where the sweeps stand."""

    crowd: Crowd  # as in the last sweep
    profile: Ints
    statistics: Statistics
    sweeps: int
    change: float


def settle(
    problem: Problem,
    crowd: Crowd,
    profile: Ints,
    name: str,
    sweeps: int | None,
    progress: Progress,
    first: int = 1,
) -> Stage[Crowd]:
    """Sweep and learn in turn, for so many `sweeps` or until settled. `name` is for `progress`."""
    shards, context = problem.shards, problem.context
    fewest, most = sweeps or crowd.fewest_sweeps, sweeps or MOST_SWEEPS
    hurried = is_large(shards) and crowd.fewest_sweeps <= 3  # traits grow slowly
    tolerance = _LOOSE_TOLERANCE if hurried else TOLERANCE
    for sweep in range(first, most + 1):
        progress(name, sweep - 1, most)
        items = told(context, crowd, profile)
        statistics = shards.sweep(crowd, items)
        change = float(statistics.counts.change[0]) / len(shards.per_item)
        if context.terms:
            likelihood = np.log(by_class(shards.marked("likelihood"), len(crowd.prior)))
            moved = context.update(context.prior(crowd.prior), likelihood, shards.per_item)
            change = max(change, moved)
        if sweep == most or (sweep >= fewest and change < tolerance):
            break
        crowd = crowd.learn(statistics, sweep, shards, items)
    return Stage(crowd, profile, statistics, sweep, change)


def told(context: Context, crowd: Observation, profile: Ints) -> Items:
    """What the next sweep is told of the items."""
    return Items(profile, softmax(context.scores(context.prior(crowd.prior))) + 1e-100)


def is_large(shards: Shards) -> bool:
    return bool(shards.cast.sum() >= _LARGE_VOTES)
