"""Whether a batch is worth its cost."""

from dataclasses import dataclass

import numpy as np

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.votes import UNKNOWN
from cobayes.result.ask.information import entropy
from cobayes.result.ask.stakes import reducible

WORTH = 50.0
"""By default, the number of ordinary answers that one corrected label is worth."""

_TO_JUDGE = 2, 0.25  # votes on an item, and the share of such items, to judge the assessors by
_TO_WRITE_OFF = 5, 0.5  # the same, to believe that they know next to nothing
_AMPLE_ITEMS = 1000  # are enough, whatever their share
_FUTILE = 0.75  # of the errors of always naming the commonest class


@dataclass(frozen=True)
class Advice:
    """The model's own expectations. `str` gives them as a sentence."""

    questions: int
    cost: float
    errors: float  # wrong labels now
    corrected: float  # of them, by the whole batch
    worth: float  # of one corrected label, in units of cost
    worthwhile: int  # the first so many questions pay for themselves
    too_early: bool  # to judge the assessors, so that every question counts as worthwhile
    at_best: float  # corrected, if the crowd proves good and independent; `worthwhile` goes by this

    @property
    def stop(self) -> bool:
        """Whether no question is worth asking any more."""
        return self.worthwhile == 0

    @property
    def verdict(self) -> str:
        """On a batch that is not all worth asking."""
        if self.stop:
            return "Stop: more answers are no longer worth buying"
        return f"Only the first {self.worthwhile:,} of {self.questions:,} are worth asking"

    def __str__(self) -> str:
        if not self.questions:
            return "Stop: the items are certain, or nobody with room is left to ask about them."
        if self.too_early:
            return "Worth asking: too few items have enough votes to tell how good assessors are."
        likely, best = _about(self.corrected), _about(self.at_best)
        labels = likely if likely == best else f"{likely}, at best {best},"
        effect = (
            f"should correct about {labels} of the {_about(self.errors)} labels "
            f"expected to be wrong, at a cost of {_about(self.cost)}"
        )
        if self.worthwhile == self.questions:
            return f"Worth asking: this batch {effect}."
        worth = f"if a corrected label is worth {self.worth:g}"
        return f"{self.verdict}, {worth}. The whole batch {effect}."


def corrections(
    beliefs: Floats, gain: Floats, by_crowd: Bools, upside: Floats
) -> tuple[Floats, Floats]:
    """[question] the labels that it should correct, and those that it may at best.

    A vote is taken to remove the same share of an item's errors as of its entropy. At best, the
    crowd can reach all doubt, and its votes tell `upside` times as much as expected.
    """
    reached = reducible(beliefs, by_crowd)
    share = gain / entropy(reached.T)
    best = np.where(by_crowd, np.minimum(share * upside, np.maximum(share, 1)), share) * (
        1 - beliefs.max(axis=1)
    )
    return share * (1 - reached.max(axis=1)), best


def advise(
    corrected: tuple[Floats, Floats], cost: Floats, errors: float, worth: float, too_early: bool
) -> Advice:
    """From each question's `corrections` and cost, in the batch's order.

    It goes by the best case, since stopping also ends the chance to learn that it was wrong.
    """
    profit = np.append(0, np.cumsum(worth * corrected[1] - cost))
    total, best = (min(float(labels.sum()), errors) for labels in corrected)
    worthwhile = len(cost) if too_early else int(profit.argmax())
    return Advice(len(cost), float(cost.sum()), errors, total, worth, worthwhile, too_early, best)


def unchecked(per_item: Ints, known: Ints, classes: Floats, errors: float) -> bool:
    """Whether too few votes meet others, or a known answer, to show what a vote is worth.

    `classes` has the expected items of each. On thin evidence a fit may take a fair crowd for
    guessers; stopping then would keep out the very votes that correct it.
    """
    futile = errors > _FUTILE * (classes.sum() - classes.max())
    votes, share = _TO_WRITE_OFF if futile else _TO_JUDGE
    checked = np.count_nonzero(per_item >= np.where(known == UNKNOWN, votes, 1))
    return bool(checked < min(share * len(known), _AMPLE_ITEMS))


def _about(number: float) -> str:
    return f"{number:,.0f}" if number >= 10 else f"{round(number, 2):g}"
