"""Whether a batch still looks like the votes that a model was fitted to."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.data.schema import Schema
from cobayes.model.saving import saved
from cobayes.model.shard import Shards
from cobayes.model.votes import pair_agreement

FEWEST_ITEMS = 20
"""A smaller batch shows no drift, and nor does an assessor with fewer votes."""

SURE = 4.0  # standard errors, as many things are compared at once
_LARGE = 0.08  # a change in a share that is worth saying
MOST_NAMED = 5


@saved
@dataclass(frozen=True)
class Habits:
    """What some votes are like."""

    labels: Floats  # [class] items that have it as their label
    agreeing: float  # the mean over items of the share of their pairs of votes that agree
    paired: int  # items with two votes or more
    cast: Ints  # [assessor, label] votes
    right: Floats  # [assessor] the sum of the probabilities of their votes

    @classmethod
    def of(cls, shards: Shards, probabilities: Floats) -> "Habits":
        agreeing = shards.by_item(lambda votes: pair_agreement(votes.counts()))
        labels = np.bincount(probabilities.argmax(axis=1), shards.per_item > 0, len(shards.cast.T))
        mean = float(agreeing.sum() / max(len(agreeing), 1))
        return cls(
            labels.astype(float), mean, len(agreeing), shards.cast, shards.credit(probabilities)[0]
        )


def drift(then: Habits, now: Habits, rows: Ints, schema: Schema) -> Iterator[str]:
    """`rows` are the places in `then` of the assessors of `now`."""
    sizes = then.labels.sum(), now.labels.sum()
    before, after = then.labels / sizes[0], now.labels / sizes[1]
    if (moved := _change(before, after, *sizes)).any():
        t = int(moved.argmax())
        yield f"{after[t]:.0%} of the items are {schema.classes[t]!r}{_against(before[t])}"
    if _change(np.array(then.agreeing), np.array(now.agreeing), then.paired, now.paired):
        yield f"Two votes agree {now.agreeing:.0%} of the time{_against(then.agreeing)}"
    n_new, n_old = now.cast.sum(axis=1), then.cast.sum(axis=1)[rows] * (rows >= 0)
    yield from strangers(n_new, rows)

    # As far as they know the answers, an assessor's labels follow the classes.
    said = now.cast / np.maximum(n_new, 1)[:, None]
    usual = then.cast[rows] / np.maximum(n_old, 1)[:, None]
    shifted = usual + np.array([0, 1])[:, None, None] * (after - before)
    nearest = np.clip(np.clip(said, shifted.min(axis=0), shifted.max(axis=0)), 0, 1)
    leaning = _change(nearest, said, n_old[:, None], n_new[:, None])
    right = then.right[rows] / np.maximum(n_old, 1), now.right / np.maximum(n_new, 1)
    slipping = _change(*right, n_old, n_new)
    changed = np.maximum(leaning.max(axis=1), slipping) * (n_new >= FEWEST_ITEMS)
    for m in np.argsort(-changed, kind="stable")[: min(np.count_nonzero(changed), MOST_NAMED)]:
        t, name = int((leaning[m] * (1 + (said[m] > usual[m]))).argmax()), schema.assessors[rows[m]]
        if leaning[m, t]:
            says = f"says {schema.classes[t]!r} in {said[m, t]:.0%} of their votes"
            yield f"{name} {says}{_against(usual[m, t])}"
        else:
            yield f"{name} seems right {right[1][m]:.0%} of the time{_against(right[0][m])}"
    if (more := np.count_nonzero(changed) - MOST_NAMED) > 0:
        yield f"{more:,} more assessors have changed."


def strangers(n_votes: Ints, rows: Ints) -> Iterator[str]:
    if (unknown := n_votes[rows < 0].sum() / n_votes.sum()) > 2 * _LARGE:
        yield f"{unknown:.0%} of the votes are by assessors whom the model has not met."


def _against(share: float) -> str:
    return f", against {share:.0%} in the fit."


def _change(before: Floats, after: Floats, n_before: Ints | float, n_after: Ints | float) -> Floats:
    """The size of each change in a share that is large and no accident, and otherwise 0."""
    angles = np.arcsin(np.sqrt(np.clip([before, after], 0, 1)))
    error = np.sqrt(1 / (4 * n_before + 1e-9) + 1 / (4 * n_after + 1e-9))
    size = np.abs(after - before)
    return np.asarray(size * (size >= _LARGE) * (np.abs(angles[1] - angles[0]) > SURE * error))
