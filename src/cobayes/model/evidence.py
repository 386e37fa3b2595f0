"""How evidence other than votes joins the engine."""

from typing import Protocol, runtime_checkable

from cobayes.compute import Floats


class Evidence(Protocol):
    """Claims or rules: one more term in each item's log-odds of being true.

    The engine calls `update` once a sweep, and again after the votes are calibrated.
    """

    name: str
    echoes: bool  # whether its term is largely that of earlier evidence coming back

    def update(self, prior: Floats, others: Floats) -> Floats:
        """Learn from the rest of the model and return this term.

        All three arrays are (items,) finite natural log-odds, and an item's belief is their sum.
        `others` is the likelihood ratio of every other term; a known answer adds ±`CERTAIN`.
        Of later evidence that `echoes`, it holds only what is as sure as an `ANSWER`.
        """
        ...


@runtime_checkable
class SetsBaseRate(Protocol):
    """Evidence whose term holds a prior, which later evidence must not learn a second time."""

    def base_rate(self, n_items: int) -> Floats: ...


CERTAIN = 100.0
"""The log-odds of a known answer."""

ANSWER = 0.45 * CERTAIN
"""Evidence beyond these log-odds counts as a known answer."""
