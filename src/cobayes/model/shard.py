"""A sweep: a map over shards of items that returns additive statistics."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from cobayes.compute import Floats, Ints, thread_map
from cobayes.model.maths.logodds import blocks
from cobayes.model.observe import Items, Marks, Observation, Statistics
from cobayes.model.votes import UNKNOWN, Votes

_SHARD_VOTES = 60_000  # a shard this long stays in the cache
_SHARD_CELLS = 10_000_000  # votes times classes, which are worth a thread whatever their votes


class Shards(Protocol):
    """Wherever a backend keeps the votes: the engine reaches them through these calls alone."""

    @property
    def per_item(self) -> Ints:
        """[item] votes."""

    @property
    def cast(self) -> Ints:
        """[assessor, label] votes."""

    def sweep(self, observation: Observation, items: Items) -> Statistics: ...

    def marked(self, name: str) -> Floats:
        """[item, ...] one of the marks of the last sweep."""

    def take(self, items: Ints) -> "Shard":
        """Some items, for the choices that a sample can settle."""

    def cast_by(self, group: Ints, n_groups: int) -> Ints:
        """[assessor, group] votes, given each item's `group` as int32."""

    def relabelled(self, codes: Ints) -> "Shards":
        """With the new `codes` [label], for votes and known answers. A negative one is no vote."""

    def knowing(self, known: Ints) -> "Shards":
        """With other `known` answers [item] to learn from."""

    def by_item(self, question: Callable[[Votes], NDArray[Any]]) -> NDArray[Any]:
        """The answers for runs of items, joined. A run's [item, class] table takes little room."""

    def weigh(self, weight: Floats) -> Floats:
        """[item, label] the sum of `weight` [assessor] over those who gave that label."""

    def credit(self, probabilities: Floats) -> Floats:
        """[2, assessor] the sums of p and p(1 − p), p being `probabilities` [item, their label]."""


@dataclass
class Shard:
    """Votes in this process, with what the last sweep left on them. Implements `Shards`."""

    votes: Votes
    known: Ints
    marks: Marks = None

    @cached_property
    def per_item(self) -> Ints:
        return self.votes.per_item

    @cached_property
    def cast(self) -> Ints:
        return self.votes.cast()

    def sweep(self, observation: Observation, items: Items) -> Statistics:
        """Sweep on all cores. The parts are fixed and added in order, so threads change nothing."""
        if type(self.marks) is not observation.marks:
            self.marks = observation.unmarked(self.votes)
        starts = self.votes.starts
        n_parts = starts[-1] // max(_SHARD_VOTES, observation.size // 2)
        n_parts = max(n_parts, min(4, starts[-1] * self.votes.n_classes // _SHARD_CELLS))
        if n_parts < 2:
            return observation.sweep(self.votes, self.known, items, self.marks)
        cuts = np.searchsorted(starts, starts[-1] * np.arange(1, n_parts) // n_parts)

        def sweep(part: slice) -> Statistics:
            votes, rows = self._run(part)
            return observation.sweep(votes, self.known[part], items.on(part), self._on(part, rows))

        parts = [slice(*ends) for ends in pairwise([0, *cuts, self.votes.n_items])]
        return add_up(thread_map(sweep, parts))

    def marked(self, name: str) -> Floats:
        mark: Floats = getattr(self.marks, name)
        return mark

    def take(self, items: Ints) -> "Shard":
        if len(items) == len(self.known) and (items[1:] > items[:-1]).all():
            return self
        marks = self.marks and self._on(items, self.votes.rows(items))
        return Shard(self.votes.take(items), self.known[items], marks)

    def cast_by(self, group: Ints, n_groups: int) -> Ints:
        return self.votes.cast_by(group, n_groups)

    def relabelled(self, codes: Ints) -> "Shard":
        known = np.append(codes, UNKNOWN).astype(np.int32)[self.known]
        return Shard(self.votes.relabelled(codes), known)

    def knowing(self, known: Ints) -> "Shard":
        return Shard(self.votes, known)

    def by_item(self, question: Callable[[Votes], NDArray[Any]]) -> NDArray[Any]:
        runs = blocks(self.votes.n_items, self.votes.n_classes)
        return np.concatenate(thread_map(lambda run: question(self._run(run)[0]), runs))

    def weigh(self, weight: Floats) -> Floats:
        return self.votes.weigh(weight)

    def credit(self, probabilities: Floats) -> Floats:
        return self.votes.credit(probabilities)

    def _run(self, items: slice) -> tuple[Votes, slice]:
        """The votes on consecutive `items`, and their rows."""
        ends = self.votes.starts[items.start : items.stop + 1]
        rows = slice(ends[0], ends[-1])
        return self.votes.part(ends - ends[0], rows), rows

    def _on(self, items: Any, rows: Any) -> Marks:
        if isinstance(items, slice):
            return self.marks._make(mark[items if mark.ndim > 1 else rows] for mark in self.marks)
        return self.marks._make(m.take(items if m.ndim > 1 else rows, axis=0) for m in self.marks)


def add_up(parts: Iterable[Statistics]) -> Statistics:
    """The sum, in the given order, left in the first part."""

    def add(total: Statistics, part: Statistics) -> Statistics:
        for ours, theirs in zip(total, part, strict=True):
            for array, more in zip(ours, theirs, strict=True):
                array += more
        return total

    return reduce(add, parts)


def sample_items(per_item: Ints, most_votes: int, fewest: int = 2) -> Ints:
    """Evenly spread items with `fewest` votes or more, which hold about `most_votes` at most."""
    items = np.flatnonzero((per_item >= fewest) & (per_item <= most_votes))
    stride = max(1, -(-per_item[items].sum() // most_votes))
    if stride == 1:
        return items
    # One of each `stride`, at an irrational step that cannot lock on to a period in their order.
    places = np.arange(len(items) // stride)
    return np.take(items, places * stride + (places * 0.6180339887 % 1 * stride).astype(np.int64))
