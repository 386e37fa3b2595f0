"""Claims as integer codes, and the ways the model groups them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.maths.grouped import total


@dataclass(frozen=True)
class Grouping:
    """Things grouped by two codes: each thing's group, and each group's two codes."""

    of: Ints
    first: Ints
    second: Ints

    @classmethod
    def by(cls, first: Ints, second: Ints) -> "Grouping":
        width = int(second.max(initial=0)) + 1
        keys, group = np.unique(first.astype(np.int64) * width + second, return_inverse=True)
        return cls(group, keys // width, keys % width)

    def __len__(self) -> int:
        return len(self.first)


@dataclass(frozen=True)
class Nesting:
    """If candidate `specific` is true, then with this `chance` so is `general`, of its pair.

    A claim of `general` lends it this much `support`, even if the claim is a usual mistake for it.
    """

    specific: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    general: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    chance: Floats = field(default_factory=lambda: np.zeros(0))
    support: Floats = field(default_factory=lambda: np.zeros(0))


@dataclass(frozen=True)
class ClaimTable:
    """A *pair* is a subject and a relation with a claim; its statements are its *candidates*.

    Texts in different languages are in different pairs. Candidates are sorted by pair, and claims
    by candidate and then source, without repeats. All codes are int64.
    """

    n_items: int
    item: Ints  # (candidates,) the item that each is; `n_items` for one that only the graph holds
    pair: Ints  # (candidates,)
    value: Ints  # (candidates,) one code for each relation and object
    number: Floats  # (candidates,) the object as a number, or NaN
    relation: Ints  # (pairs,)
    functional: Bools  # (relations,) whether the logical model allows only one object
    many: Bools  # (relations,) whether objects are known to be no rivals
    nesting: Nesting  # as the graph has it
    uses: Floats  # (candidates,) the relations that have this object, or 1 for a number
    candidate: Ints  # (claims,)
    source: Ints  # (claims,)
    confidence: Floats  # (claims,) a probability, or NaN

    @property
    def n_candidates(self) -> int:
        return len(self.item)

    @property
    def n_pairs(self) -> int:
        return len(self.relation)

    @property
    def n_relations(self) -> int:
        return len(self.functional)

    @cached_property
    def n_sources(self) -> int:
        return int(self.source.max(initial=-1)) + 1

    @cached_property
    def starts(self) -> Ints:
        """Pair g has the candidates `starts[g]:starts[g + 1]`."""
        return np.searchsorted(self.pair, np.arange(self.n_pairs + 1))

    @cached_property
    def candidate_relation(self) -> Ints:
        return self.relation[self.pair]

    @cached_property
    def n_claims(self) -> Floats:
        """Of each candidate."""
        return total(self.candidate, None, self.n_candidates)

    @cached_property
    def claimed(self) -> Bools:
        """Whether any source claims each candidate."""
        return self.n_claims > 0

    @cached_property
    def reports(self) -> Grouping:
        """Claims by pair and source: a *report* is all that one source says of one pair."""
        return Grouping.by(self.pair[self.candidate], self.source)

    @cached_property
    def records(self) -> Grouping:
        """Reports by source and relation: a *record* is how one source does on one relation."""
        return Grouping.by(self.reports.second, self.relation[self.reports.first])

    @cached_property
    def record(self) -> Ints:
        """The record of each claim."""
        return self.records.of[self.reports.of]

    def of_items(self, values: Floats | Bools, trusted: float) -> Floats:
        """The items' `values` by candidate, and that of the `trusted` ones that are no items."""
        return np.append(values, trusted)[self.item]

    def by_item(self, values: Floats) -> Floats:
        """The candidates' `values` by item, and 0 for other items."""
        return total(self.item, values, self.n_items + 1)[:-1]

    def most(self, values: Floats) -> Floats:
        """The greatest of `values` in each candidate's pair, passing over NaN."""
        return np.fmax.reduceat(values, self.starts[:-1])[self.pair]
