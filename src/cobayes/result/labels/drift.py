"""Whether a batch still looks like the votes that a model was fitted to."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from cobayes.compute import Bools, Floats, Ints
from cobayes.data.schema import Schema
from cobayes.io.wording import counted
from cobayes.model.saving import saved
from cobayes.model.shard import Shards
from cobayes.model.votes import pair_agreement

FEWEST_ITEMS = 20
"""A smaller batch shows no drift, and nor does an assessor with fewer votes."""

_FALSE_ALARMS = 0.002  # the chance that any of the comparisons of one kind raises one
_FEWEST_TESTS = 10  # that are allowed for, as several kinds are made at once
_LARGE = 0.08  # a change in a share that is worth saying
_MOST_NAMED = 5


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
    if (moved := change(before, after, *sizes)).any():
        t = int(moved.argmax())
        yield f"{after[t]:.0%} of the items are {schema.classes[t]!r}{_against(before[t])}"
    if change(np.array(then.agreeing), np.array(now.agreeing), then.paired, now.paired):
        yield f"Two votes agree {now.agreeing:.0%} of the time{_against(then.agreeing)}"
    n_new, n_old = now.cast.sum(axis=1), then.cast.sum(axis=1)[rows] * (rows >= 0)
    yield from strangers(n_new, rows)

    # As far as they know the answers, an assessor's labels follow the classes.
    said = now.cast / np.maximum(n_new, 1)[:, None]
    usual = then.cast[rows] / np.maximum(n_old, 1)[:, None]
    shifted = usual + (after - before)
    nearest = np.clip(said, np.minimum(usual, shifted), np.maximum(usual, shifted)).clip(0, 1)
    was_right, is_right = then.right[rows] / np.maximum(n_old, 1), now.right / np.maximum(n_new, 1)
    changes = change(
        np.column_stack([nearest, was_right]),
        np.column_stack([said, is_right]),
        n_old[:, None],
        (n_new * (n_new >= FEWEST_ITEMS))[:, None],
    )

    def sentence(m: int) -> str:
        name, leaning = schema.assessors[rows[m]], changes[m, :-1]
        if not leaning.any():
            return f"{name} seems right {is_right[m]:.0%} of the time{_against(was_right[m])}"
        t = int((leaning * (1 + (said[m] > usual[m]))).argmax())
        says = f"says {schema.classes[t]!r} in {said[m, t]:.0%} of their votes"
        return f"{name} {says}{_against(usual[m, t])}"

    yield from most_changed(changes.max(axis=1), sentence)


def most_changed(size: Floats, sentence: Callable[[int], str]) -> Iterator[str]:
    """Names the assessors with the largest `size` of change, and counts the others above 0."""
    changed = np.argsort(-size, kind="stable")[: np.count_nonzero(size)]
    yield from map(sentence, changed[:_MOST_NAMED].tolist())
    if more := len(changed[_MOST_NAMED:]):
        yield f"{counted(more, 'more assessor')} {'have' if more > 1 else 'has'} changed."


def strangers(n_votes: Ints, rows: Ints) -> Iterator[str]:
    if (unknown := n_votes[rows < 0].sum() / n_votes.sum()) > 2 * _LARGE:
        yield f"{unknown:.0%} of the votes are by assessors whom the model has not met."


def beyond_chance(compared: Bools) -> float:
    """The standard errors that none of those `compared` is likely to reach (Bonferroni)."""
    return -NormalDist().inv_cdf(_FALSE_ALARMS / 2 / max(int(compared.sum()), _FEWEST_TESTS))


def change(before: Floats, after: Floats, n_before: Ints | float, n_after: Ints | float) -> Floats:
    """The size of each change in a share that is large and no accident, and otherwise 0."""
    one, other = (  # Anscombe's transform, whose variance holds for few trials and rare events
        np.arcsin(np.sqrt((share.clip(0, 1) * n + 3 / 8) / (n + 3 / 4)))
        for share, n in ((before, n_before), (after, n_after))
    )
    error = np.sqrt(1 / (4 * n_before + 2) + 1 / (4 * n_after + 2))
    size = np.abs(after - before)
    compared = np.broadcast_to(np.minimum(n_before, n_after) > 0, size.shape)
    is_sure = np.abs(other - one) > beyond_chance(compared) * error
    return np.asarray(size * (compared & is_sure & (size >= _LARGE)))


def _against(share: float) -> str:
    return f", against {share:.0%} in the fit."
