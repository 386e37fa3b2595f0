"""A sweep: a map over shards of items that returns additive statistics."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise
from operator import getitem
from typing import Any, NamedTuple, Protocol

import numpy as np

from cobayes.compute import Floats, Ints, thread_map
from cobayes.model.assessment import Counts, Verdicts, judge, no_counts, no_verdicts
from cobayes.model.echoes import Choirs, share_voices
from cobayes.model.expertise import Messages, Vectors, chance_of_knowing, send_messages
from cobayes.model.guessing import Guessing
from cobayes.model.votes import Votes

_SHARD_VOTES = 60_000  # a shard this long stays in the cache


class Shared(NamedTuple):
    """What every shard needs for a sweep."""

    who: Vectors
    what: Vectors
    guessing: Guessing
    choirs: Choirs
    profile: Ints  # [item] its row of `what`
    context: Floats  # [item, class], or one row for all: probabilities before the votes

    def on(self, items: Ints | slice) -> "Shared":
        context = self.context[items] if len(self.context) > 1 else self.context
        return self._replace(profile=self.profile[items], context=context)


class Statistics(NamedTuple):
    counts: Counts
    to_who: Messages
    to_what: Messages


def add_up(parts: Iterable[Statistics]) -> Statistics:
    """The sum, in the given order, left in the first part."""

    def add(total: Any, part: Any) -> Any:
        for ours, theirs in zip(total, part, strict=True):
            for array, more in zip(ours, theirs, strict=True):
                array += more
        return total

    return Statistics(*reduce(add, parts))


class Shards(Protocol):
    """Wherever the votes are kept: the engine reaches them through these calls alone."""

    @property
    def per_item(self) -> Ints:
        """[item] votes."""

    @property
    def cast(self) -> Ints:
        """[assessor, label] votes."""

    @property
    def likelihood(self) -> Floats:
        """[item, class] of each item's votes, as of the last sweep."""

    @property
    def knowers(self) -> Floats:
        """[item, 2] how many voters were expected to know, and how many did."""

    def sweep(self, shared: Shared) -> Statistics: ...

    def take(self, items: Ints) -> "Shard":
        """A copy of some items, for the choices that a sample can settle."""

    def weigh(self, weight: Floats) -> Floats:
        """[item, label] the sum of `weight` [assessor] over those who gave that label."""

    def credit(self, probabilities: Floats) -> Floats:
        """[2, assessor] the sums of p and p(1 − p), p being `probabilities` [item, their label]."""


@dataclass(frozen=True)
class Shard:
    """Votes in this process, with what the last sweep left on them. Implements `Shards`."""

    votes: Votes
    known: Ints
    verdicts: Verdicts

    @classmethod
    def start(cls, votes: Votes, known: Ints) -> "Shard":
        return cls(votes, known, no_verdicts(votes.n_items, len(votes.label), votes.n_classes))

    @cached_property
    def per_item(self) -> Ints:
        return self.votes.per_item

    @cached_property
    def cast(self) -> Ints:
        return self.votes.cast()

    @property
    def likelihood(self) -> Floats:
        return self.verdicts.likelihood

    @property
    def knowers(self) -> Floats:
        return self.verdicts.knowers

    def sweep(self, shared: Shared) -> Statistics:
        """Sweep on all cores. The parts are fixed and added in order, so threads change nothing."""
        starts = self.votes.starts
        shared_size = shared.guessing.table.size + shared.guessing.habit.size
        shared_size += 2 * (shared.who.mean.size + shared.what.mean.size)
        n_parts = max(1, starts[-1] // max(_SHARD_VOTES, shared_size // 2))
        cuts = np.searchsorted(starts, starts[-1] * np.arange(1, n_parts) // n_parts)
        parts = [slice(*ends) for ends in pairwise([0, *cuts, self.votes.n_items])]
        return add_up(thread_map(lambda part: self._view(part)._sweep(shared.on(part)), parts))

    def take(self, items: Ints) -> "Shard":
        places = _places(items, self.votes.rows(items))
        verdicts = (np.take(*pair, axis=0) for pair in zip(self.verdicts, places, strict=True))
        return Shard(self.votes.take(items), self.known[items], Verdicts(*verdicts))

    def put(self, items: Ints, part: "Shard") -> None:
        """Keep the verdicts of `part`, which was taken from `items`."""
        places = _places(items, self.votes.rows(items))
        for ours, theirs, where in zip(self.verdicts, part.verdicts, places, strict=True):
            ours[where] = theirs

    def weigh(self, weight: Floats) -> Floats:
        return self.votes.weigh(weight)

    def credit(self, probabilities: Floats) -> Floats:
        return self.votes.credit(probabilities)

    def _sweep(self, shared: Shared) -> Statistics:
        who, what, guessing, choirs, profile, context = shared
        votes, slope = self.votes, self.verdicts.slope
        links = votes.starts, votes.assessor, profile, slope
        know = chance_of_knowing(*links, who, what)
        voice, information = np.ones_like(know), np.empty_like(know)
        if choirs.member_of.any():
            share_voices(votes.starts, votes.assessor, choirs, voice)
        counts = no_counts(votes.n_assessors, len(guessing.table), votes.n_classes)
        judge(
            votes.starts, votes.assessor, votes.label, self.known,
            know, voice, context, guessing,
            self.verdicts, counts, information,
        )  # fmt: skip
        to_who, to_what = (Messages(*np.zeros((2, *side.mean.shape))) for side in (who, what))
        send_messages(*links, information, who, what, to_who, to_what)
        return Statistics(counts, to_who, to_what)

    def _view(self, items: slice) -> "Shard":
        starts = self.votes.starts[items.start : items.stop + 1]
        rows = slice(starts[0], starts[-1])
        votes = replace(
            self.votes,
            starts=starts - starts[0],
            assessor=self.votes.assessor[rows],
            label=self.votes.label[rows],
        )
        verdicts = map(getitem, self.verdicts, _places(items, rows))
        return Shard(votes, self.known[items], Verdicts(*verdicts))


def _places(items: Any, rows: Any) -> tuple[Any, ...]:
    """Where some items are in each array of `Verdicts`."""
    return items, items, items, rows, rows


def sample_items(per_item: Ints, most_votes: int) -> Ints:
    """Evenly spread items with two or more votes, which hold about `most_votes` at most."""
    items = np.flatnonzero((per_item > 1) & (per_item <= most_votes))
    stride = max(1, -(-per_item[items].sum() // most_votes))
    # One of each `stride`, at an irrational step that cannot lock on to a period in their order.
    places = np.arange(len(items) // stride)
    return np.take(items, places * stride + (places * 0.6180339887 % 1 * stride).astype(np.int64))
