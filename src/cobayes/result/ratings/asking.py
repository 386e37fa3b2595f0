"""`next` for numeric votes: the questions that would take most from the values' variance."""

import heapq
from dataclasses import asdict, dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from cobayes.backends.sources import listed
from cobayes.compute import Floats, Ints
from cobayes.data.text import as_text
from cobayes.io.read import Source
from cobayes.io.read.formats import is_path
from cobayes.model.values import chance_var
from cobayes.pipeline.analysis import Analysis
from cobayes.result.ask.advice import WORTH, Advice, advise
from cobayes.result.ask.planning import Staff
from cobayes.result.ask.questions import Questions, _codes, _staff, check_wishes

_CHECKED, _AMPLE = 0.25, 1000  # items with two votes, as a share or a count, to judge assessors by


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
    ids: pl.Series = dataset.assessors["assessor"]
    cost: Floats
    if expert:
        item: Ints = np.argsort(-var, kind="stable")[: min(int(n), np.count_nonzero(var))]
        asked, gone = pl.repeat(None, len(item), dtype=pl.String, eager=True), var[item]
        cost, usual = np.ones(len(item)), 1.0
    else:
        staff = _staff(analysis, assessor, capacity)
        allowed = None if pairs is None else _codes(analysis, pairs)
        item, who, gone = _plan(analysis, int(n), var, staff, allowed)
        asked, cost, usual = ids.gather(who), staff.cost[who], float(np.median(staff.cost))

    left = 1 - (np.bincount(item, gone, len(var)) / var.clip(1e-300))[np.unique(item)]
    narrowing = float(1 - np.sqrt(left.clip(0)).mean()) if len(item) else 0.0
    whole = ratings.crowd.var[values.criterion]
    checked = (analysis.shards.per_item > 1) | (values.sd == 0)
    early = not expert and checked.sum() < min(_CHECKED * len(var), _AMPLE)
    removed, worth = gone / whole[item], WORTH * usual if worth is None else worth
    plain = advise((removed, removed), cost, float((var / whole).sum()), worth, bool(early))
    advice = ValueAdvice(**asdict(plain), narrowing=narrowing)
    items = dataset.items[item]
    table = pl.DataFrame({"item": items["item"], "assessor": asked, "gain": gone / var[item]})
    files = tuple(filter(is_path, (*analysis.inputs.files, *listed(pairs))))
    return Questions.of(
        table,
        advice=advice,
        _items=items.unique("item"),
        _tallies=_said(analysis, item) if expert else None,
        _layout=analysis.inputs.layout,
        _inputs=files,
    )


def _said(analysis: Analysis, item: Ints) -> pl.DataFrame:
    """Each item's votes in one cell, for an expert's sheet."""
    dataset, votes = analysis.dataset, analysis.shards.take(item).votes
    texts = as_text(dataset.labels.gather(votes.label))
    cells = ["; ".join(texts[start:end]) for start, end in pairwise(votes.starts.tolist())]
    return pl.DataFrame([dataset.items["item"].gather(item), pl.Series("votes", cells, pl.String)])


def _plan(
    analysis: Analysis, n: int, var: Floats, staff: Staff, allowed: tuple[Ints, Ints] | None
) -> tuple[Ints, Ints, Floats]:
    """Greedily: each question's item and assessor, and the variance that it removes."""
    ratings, values = analysis.rated
    crowd, nameless = ratings.crowd, analysis.inputs.anonymous
    sharp = (
        crowd.raters.range**2 / crowd.raters.noise * np.where(crowd.trusted, 1, crowd.voices.mean)
    )
    sharp *= 1 - crowd.guessing
    room = np.nan_to_num(staff.capacity, nan=np.inf)
    doubt = np.minimum(chance_var(ratings, values), var)
    items = np.flatnonzero(var) if allowed is None else np.unique(allowed[0])
    items = items[np.argsort(-doubt[items], kind="stable")][: 20 * n]
    votes = analysis.shards.take(items).votes
    done = [set(own.tolist()) for own in np.split(votes.assessor, votes.starts[1:-1])]

    def best(place: int) -> tuple[float, int, int, float]:
        j = items[place]
        gone = doubt[j] - doubt[j] / (1 + doubt[j] * sharp[values.criterion[j]])
        merit = gone / staff.cost * (room > 0)
        if allowed is not None:
            own = allowed[1][slice(*np.searchsorted(allowed[0], [j, j + 1]))]
            merit *= np.isin(np.arange(len(room)), own)
        merit[[] if nameless else list(done[place])] = 0
        m = int(merit.argmax())
        return -merit[m], place, m, gone[m]

    queue, chosen = sorted(map(best, range(len(items)))), list[tuple[int, int, float]]()
    while queue and queue[0][0] < 0 and len(chosen) < n:
        _, place, m, gone = heapq.heappop(queue)
        if room[m] > 0:
            chosen.append((items[place], m, gone))
            doubt[items[place]] -= gone
            room[m] -= 1
            done[place].add(m)
        heapq.heappush(queue, best(place))
    item, who, gains = np.reshape(chosen, (-1, 3)).T
    return item.astype(np.int64), who.astype(np.int64), gains
