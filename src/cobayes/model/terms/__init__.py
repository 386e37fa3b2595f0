"""Evidence other than the crowd's votes. Each kind is a `Term` of the items' log-probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from cobayes.compute import Floats, Ints

Learned = Mapping[str, Any]


@dataclass(frozen=True)
class Beliefs:
    """What a term is shown. Arrays are [item, class] logarithms; `prior` may be one row."""

    prior: Floats
    votes: Floats  # their term, with certainty in its place where the answer is known
    terms: Mapping[str, Floats]  # the other terms so far
    likelihood: Floats  # as `votes`, but as the sweeps have it: not tempered by trust
    per_item: Ints  # [item] votes
    final: bool  # whether the sweeps are over, and `votes` tempered
    has_prior: bool = False  # see `Context`


class Term(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def sets_prior(self) -> bool:
        """Whether it holds a base rate, so that the votes' term must be a pure likelihood."""

    @property
    def learned(self) -> Learned:
        """What a saved model keeps, to build the term for other items with nothing left to fit."""

    @property
    def lesson(self) -> Floats | None:
        """The part of its last term that it fitted to the sample, if any."""

    def update(self, beliefs: Beliefs) -> Floats | None:
        """Learn from the rest of the model and return the term, or None to say nothing yet.

        The engine asks after each sweep, and then until the final beliefs stand still.
        """
