"""`next` for numeric votes: the questions that would take most from the values' variance."""

import heapq
from collections import defaultdict
from dataclasses import asdict, dataclass
from itertools import islice, pairwise

import numpy as np
import polars as pl

from cobayes.compute import Floats, Ints
from cobayes.data.text import as_text
from cobayes.io.read import Source
from cobayes.model.values import chance_var
from cobayes.pipeline.analysis import Analysis
from cobayes.result.ask.advice import WORTH, Advice, advise
from cobayes.result.ask.greedy import NO_QUESTIONS, Batch
from cobayes.result.ask.planning import Staff, at_fair_loads, unasked, votes_at_hand
from cobayes.result.ask.questions import (
    Questions,
    check_wishes,
    pair_codes,
    questions_of,
    staff_for,
)

_CHECKED, _AMPLE = 0.25, 1000  # items with two votes, as a share or a count, to judge assessors by
_CANDIDATES = 5  # of the most doubtful items, for each question


@dataclass(frozen=True)
class ValueAdvice(Advice):
    """`errors` and `corrected` are variances, where 1 is that of an item without votes."""

    narrowing: float  # of the intervals of the items asked about

    def __str__(self) -> str:
        if not self.questions or self.too_early:
            return super().__str__()
        effect = (
            f"should narrow the intervals of its items by about {self.narrowing:.0%}, "
            f"at a cost of {self.cost:,.4g}"
        )
        if self.worthwhile == self.questions:
            return f"Worth asking: this batch {effect}."
        return (
            f"{self.verdict}, if knowing an unrated item's value is worth {self.worth:g}. "
            f"The whole batch {effect}."
        )


def next_ratings(
    analysis: Analysis,
    n: int,
    *,
    assessor: object,
    pairs: Source | None,
    capacity: int | None,
    expert: bool,
    worth: float | None,
) -> Questions:
    """As `next_questions`, but `gain` is the share of the item's variance that would go."""
    check_wishes(n, assessor, pairs, capacity, expert, worth)
    (ratings, values), dataset = analysis.rated, analysis.dataset
    var: Floats = (values.sd / ratings.crowd.units.spread[values.criterion]) ** 2
    cost: Floats
    if expert:
        item: Ints = np.argsort(-var, kind="stable")[: min(int(n), np.count_nonzero(var))]
        batch, asked, cost = (
            Batch(item, 0 * item, var[item]),
            pl.Series([None], dtype=pl.String),
            np.ones(1),
        )
    else:
        staff = staff_for(analysis, assessor, capacity)
        batch = _plan(analysis, int(n), var, staff, pair_codes(analysis, pairs))
        asked, cost = dataset.assessors["assessor"], staff.cost

    item, who, gone = batch
    left = 1 - (np.bincount(item, gone, len(var)) / var.clip(1e-300))[np.unique(item)]
    narrowing = float(1 - np.sqrt(left.clip(0)).mean()) if len(item) else 0.0
    whole = ratings.crowd.var[values.criterion]
    checked = (analysis.shards.per_item > 1) | (values.sd == 0)
    early = not expert and checked.sum() < min(_CHECKED * len(var), _AMPLE)
    removed, worth = gone / whole[item], WORTH * float(np.median(cost)) if worth is None else worth
    plain = advise((removed, removed), cost[who], float((var / whole).sum()), worth, bool(early))
    advice = ValueAdvice(**asdict(plain), narrowing=narrowing)
    votes = _said(analysis, item) if expert else None
    return questions_of(analysis, Batch(item, who, gone / var[item]), asked, advice, votes, pairs)


def _said(analysis: Analysis, item: Ints) -> pl.Series:
    """Each item's votes in one cell, for an expert's sheet."""
    votes = analysis.shards.take(item).votes
    texts = as_text(analysis.dataset.labels.gather(votes.label))
    cells = ["; ".join(texts[start:end]) for start, end in pairwise(votes.starts.tolist())]
    return pl.Series(cells, dtype=pl.String)


def _plan(
    analysis: Analysis, n: int, var: Floats, staff: Staff, pairs: tuple[Ints, Ints] | None
) -> Batch:
    """Greedily, for the most variance removed at the cost. That variance is the `gain`."""
    (ratings, values), nameless = analysis.rated, analysis.inputs.anonymous
    open_to = np.full(len(staff.cost), n) if nameless else unasked(analysis, staff, pairs)
    if (n := min(n, int(open_to.sum()))) == 0:
        return NO_QUESTIONS
    crowd = ratings.crowd
    voice = np.where(crowd.trusted, 1, crowd.voices.mean) * (1 - crowd.guessing)
    sharp = voice * crowd.raters.range**2 / crowd.raters.noise
    votes, doubt = votes_at_hand(analysis, np.minimum(chance_var(ratings, values), var), n, pairs)
    items = np.flatnonzero(doubt) if pairs is None else np.unique(pairs[0])
    items = items[np.argsort(-doubt[items], kind="stable")]

    def ask(room: Ints) -> Batch:
        left, asked = doubt.copy(), defaultdict[int, list[int]](list)
        chosen: list[tuple[int, int, float]] = []

        def best(j: int) -> tuple[float, int, int, float]:
            gone = left[j] - left[j] / (1 + left[j] * sharp[values.criterion[j]])
            merit = gone / staff.cost * (room > 0)
            if pairs is not None:
                own = pairs[1][slice(*np.searchsorted(pairs[0], [j, j + 1]))]
                merit *= np.bincount(own, minlength=len(room))
            if not nameless:
                merit[votes.assessor[votes.starts[j] : votes.starts[j + 1]]] = 0
                merit[asked[j]] = 0
            m = int(merit.argmax())
            return -merit[m], j, m, gone[m]

        offers = (offer for offer in map(best, items) if offer[0] < 0)
        queue = sorted(islice(offers, _CANDIDATES * n))
        while queue and queue[0][0] < 0 and len(chosen) < n:
            _, j, m, gone = heapq.heappop(queue)
            if room[m] > 0:
                chosen.append((j, m, gone))
                asked[j].append(m)
                left[j] -= gone
                room[m] -= 1
            heapq.heappush(queue, best(j))
        return Batch(*map(np.array, zip(*chosen, strict=True))) if chosen else NO_QUESTIONS

    return at_fair_loads(n, staff, open_to, ask)
