"""Exact inference within each pair, which has either one true object or any number of them."""

import math
from dataclasses import dataclass

import numpy as np

from cobayes.compute import Floats, Ints, kernel
from cobayes.model.claims.table import Nesting
from cobayes.model.maths.grouped import total
from cobayes.model.maths.logodds import logit, sigmoid

_SUREST = 20.0  # evidence on nested candidates is capped, since their sums are not in logarithms
_MOST_STEPS, _SLACK = 20, 1e-9  # of Newton's method, which aims just below the room


@dataclass(frozen=True)
class Odds:
    """What the claims alone say, in log-odds.

    With one object, P(i is true) = exp(single_i) / (1 + Σ_j exp(single_j)), where the 1 stands for
    an object that nobody named. With several, each is true with probability σ(free_i).
    """

    single: Floats  # (candidates,)
    free: Floats  # (candidates,)
    several: Floats  # (pairs,) of the second case against the first


@dataclass(frozen=True)
class Terms:
    """The parts that `Odds` are the sum of."""

    base: Floats  # (candidates,)
    claim: Floats  # (claims,)
    rivalry: Floats  # (candidates,) counts only where a pair has one object
    omitted: Floats  # (candidates,) counts only where it has several
    several: Floats  # (pairs,)

    def odds(self, candidate: Ints) -> Odds:
        """Add the parts up, given the candidate of each claim."""
        said = self.base + total(candidate, self.claim, len(self.base))
        return Odds(said + self.rivalry, said + self.omitted, self.several)


@dataclass(frozen=True)
class Posterior:
    """The belief about each pair once other evidence has joined the claims."""

    message: Floats  # (candidates,) log-odds, given everything but a candidate's own evidence
    single: Floats  # (candidates,) probability, if its pair has one object
    free: Floats  # (candidates,) probability, if its pair has several
    several: Floats  # (pairs,) probability


def posterior(starts: Ints, odds: Odds, others: Floats, nesting: Nesting) -> Posterior:
    """Combine `odds` with each candidate's log likelihood ratio from elsewhere.

    With nesting, the one object is the most specific that is true. It brings along those that
    contain it, and so gains from their claims and answers to their evidence.
    """
    specific, general, chance = nesting.specific, nesting.general, nesting.chance
    size, pair = len(others), np.searchsorted(starts, general, "right") - 1
    single, along = odds.single, others
    if len(general):
        is_nested = np.repeat(total(pair, None, len(odds.several)) > 0, np.diff(starts))
        others = np.where(is_nested, np.clip(others, -_SUREST, _SUREST), others)
        brought = chance * np.exp(others[general])
        single = single + total(specific, nesting.support * np.maximum(single[general], 0), size)
        along = others + total(specific, np.log(1 - chance + brought), size)
    found = Posterior(*(np.empty(n) for n in (size, size, size, len(odds.several))))
    _solve(starts, single, odds.free, odds.several, others, along, *vars(found).values())
    if len(general):
        held = total(general, found.single[specific] * brought / (1 - chance + brought), size)
        several = np.repeat(found.several, np.diff(starts))
        true = (1 - several) * (found.single + held) + several * found.free
        true = np.clip(true[is_nested], 1e-300, 1 - 1e-15)
        found.message[is_nested] = logit(true) - others[is_nested]
    return found


def surplus(pair: Ints, log_odds: Floats, room: Floats) -> Floats:
    """How far each candidate's `log_odds` must fall for a pair's chances to fit its `room`.

    Each gives way by its rivals' share of those chances, so a clear favourite loses little.
    """
    chance, size = sigmoid(log_odds), len(room)
    weight = 1 - chance / (total(pair, chance, size)[pair] + _SLACK)
    shift, rows = np.zeros(size), np.arange(len(pair))
    for _ in range(_MOST_STEPS):
        chance = sigmoid(log_odds[rows] - shift[pair[rows]] * weight[rows])
        excess = total(pair[rows], chance, size) - room
        if not (is_over := excess > 0).any():
            break
        slope = total(pair[rows], chance * (1 - chance) * weight[rows], size) + _SLACK
        shift += np.clip((excess + _SLACK) / slope, 0, 1) * is_over
        rows = rows[is_over[pair[rows]]]
    return np.asarray(shift[pair] * weight)


@kernel
def _add(a: float, b: float) -> float:
    """log(exp(a) + exp(b))."""
    gap = abs(a - b)
    return max(a, b) + (math.log1p(math.exp(-gap)) if gap < 40 else 0.0)


@kernel
def _solve(
    starts: Ints,
    single: Floats,
    free: Floats,
    several: Floats,
    others: Floats,
    along: Floats,
    message: Floats,
    p_single: Floats,
    p_free: Floats,
    p_several: Floats,
) -> None:
    """Write the last four arrays. `along` is the evidence on a candidate as the one object.

    Rivals are summed from both ends, so that nothing cancels.
    """
    for pair in range(len(several)):
        first, last = starts[pair], starts[pair + 1]
        # Log normalisers without and with `others`; the outputs hold partial sums meanwhile.
        before, after, gain = 0.0, 0.0, 0.0
        for i in range(first, last):
            message[i] = after
            before = _add(before, single[i])
            after = _add(after, single[i] + along[i])
            p_free[i] = _add(0.0, free[i] + others[i])
            gain += p_free[i] - _add(0.0, free[i])

        one = -_add(0.0, several[pair]) - before
        many = -_add(0.0, -several[pair]) + gain
        p_several[pair] = math.exp(many - _add(one + after, many))

        later = -math.inf
        for i in range(last - 1, first - 1, -1):
            rest = many - p_free[i]
            true = _add(one + single[i], rest + free[i])
            false = _add(one + _add(message[i], later), rest)
            message[i] = true - false
            later = _add(later, single[i] + along[i])
            p_single[i] = math.exp(single[i] + along[i] - after)
            p_free[i] = math.exp(free[i] + others[i] - p_free[i])
