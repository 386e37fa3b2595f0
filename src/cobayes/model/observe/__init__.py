"""The kinds of votes. Each is an `Observation`, with one fused kernel."""

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

import numpy as np

from cobayes.compute import Floats, Ints
from cobayes.model.expertise.sides import Messages
from cobayes.model.votes import Votes

if TYPE_CHECKING:
    from cobayes.model.shard import Shards

Marks = Any
"""A named tuple of what a sweep leaves behind: tables [item, ...] and vectors [vote]."""

_SILENT = Messages(np.zeros((0, 1)), np.zeros((0, 1)))


class Statistics(NamedTuple):
    """What a sweep returns. Every array adds up over shards."""

    counts: Any  # a named tuple of the observation's own, with `change`
    to_who: Messages = _SILENT  # of expertise, for the kinds of votes that have it
    to_what: Messages = _SILENT
    to_sureness: Messages = _SILENT


class Items(NamedTuple):
    """What a sweep is told of the items."""

    profile: Ints  # [item] which mix of features it has
    context: Floats  # [item, class], or one row for all: the belief before the votes

    def on(self, items: Ints | slice) -> "Items":
        context = self.context[items] if len(self.context) > 1 else self.context
        return Items(self.profile[items], context)


class Observation(Protocol):
    """How assessors give one kind of vote, with all that has been learned about them."""

    @property
    def marks(self) -> type:
        """The kind of `Marks` that it leaves."""

    @property
    def prior(self) -> Floats:
        """[class] as learned."""

    @property
    def size(self) -> int:
        """About how many numbers the `Statistics` hold."""

    @property
    def fewest_sweeps(self) -> int: ...

    def unmarked(self, votes: Votes) -> Marks:
        """The marks before any sweep, which take nothing out of the cavities."""

    def sweep(self, votes: Votes, known: Ints, items: Items, marks: Marks) -> Statistics:
        """Judge each item, rewriting `marks`."""

    def learn(self, statistics: Statistics, sweep: int, shards: "Shards", items: Items) -> Self:
        """The parameters after that sweep over those shards."""
