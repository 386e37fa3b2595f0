"""What is lost without some assessors.

Each item's evidence is shared out among its votes, so that dropping an assessor is a subtraction.
That is quick enough to search with, but only an estimate: what it finds is judged again in full.
"""

from bisect import bisect
from typing import NamedTuple

import numpy as np
import polars as pl

from cobayes.compute import Floats, Ints
from cobayes.model.expertise.sides import sum_by
from cobayes.model.maths.grouped import runs_of
from cobayes.model.maths.logodds import softmax
from cobayes.model.observe.classes.prediction import knowing, vote_chance
from cobayes.model.shard import sample_items
from cobayes.model.shortlist import rows_of
from cobayes.model.values import standardised
from cobayes.model.votes import Votes
from cobayes.pipeline.analysis import Analysis
from cobayes.result.ask.questions import staff_for
from cobayes.result.labels.model import Model
from cobayes.result.panel.rejudging import Rejudging

_CELLS = 200_000  # votes times classes; a larger input lends an evenly spread sample
_MOST_TRIED = 100  # of the busiest assessors
_RETRIED = 3  # of the likeliest to go, after each one has gone


class _Evidence(NamedTuple):
    """For classes their scores, and for numbers a value's shift and precision."""

    whole: Floats  # [item, ·]
    parts: Floats  # [vote, ·]
    stake: Floats  # for classes [item, class] the loss of choosing it; else [item] 1 / variance

    def loss(self, item: Ints, left: Floats) -> Floats:
        """Of each `item`, if only this evidence is `left`."""
        if self.stake.ndim > 1:
            return np.asarray(self.stake[item, left.argmax(axis=1)])
        moved = left[:, 0] / left[:, 1] - self.whole[item, 0] / self.whole[item, 1]
        return np.asarray(moved**2 * self.stake[item])


def worth_table(analysis: Analysis, model: Model, tolerance: float, in_full: bool) -> pl.DataFrame:
    """The cheapest panel is always judged again; each of the busiest assessors, if `in_full`."""
    shards, dataset = analysis.shards, analysis.dataset
    crowd = (analysis.rated[0] if analysis.is_numeric else analysis.fit).crowd
    n_votes = (crowd.cast.sum(axis=0) if analysis.is_numeric else shards.cast.sum(1)).astype(int)
    cost = n_votes * staff_for(analysis, None, None).cost
    width = 2 if analysis.is_numeric else len(dataset.labels)
    items = sample_items(shards.per_item, _CELLS // width, fewest=1)
    votes = shards.take(items).votes
    item = runs_of(votes.starts)
    evidence = (_of_numbers if analysis.is_numeric else _of_classes)(analysis, items, votes, item)

    without = evidence.loss(item, evidence.whole[item] - evidence.parts)
    alone = np.bincount(votes.assessor, without, len(cost)) / max(len(items), 1)
    alone[(np.bincount(votes.assessor, minlength=len(cost)) == 0) | crowd.trusted] = np.nan
    busiest = np.argsort(-n_votes, kind="stable")[:_MOST_TRIED].tolist()
    again = Rejudging(analysis, model)
    if in_full:
        alone[busiest] = again.without_each(busiest)
    may_go = (alone <= tolerance) & (n_votes > 0) & ~crowd.trusted & bool(len(items))
    rates = {m: float(alone[m] / cost[m]) for m in busiest if may_go[m]}
    gone = _dropped(evidence, votes, rates, cost, tolerance)[: np.count_nonzero(n_votes) - 1]
    if gone and again.without_all(gone) > tolerance:
        starts = [gone[:n] for n in range(1, len(gone))]
        gone = gone[: bisect(starts, tolerance, key=again.without_all)]
    keep = (n_votes > 0) & ~np.isin(np.arange(len(cost)), gone)
    table = {"votes": n_votes, "cost": cost, "loss": alone, "keep": keep}
    return dataset.assessors.select("assessor").hstack(pl.DataFrame(table, nan_to_null=True))


def _dropped(
    evidence: _Evidence, votes: Votes, rates: dict[int, float], cost: Floats, tolerance: float
) -> list[int]:
    """Of those with `rates`, whoever loses least for their cost goes, while `tolerance` allows."""
    left, losses, gone = evidence.whole.copy(), np.zeros(votes.n_items), list[int]()
    item = runs_of(votes.starts)
    order = np.argsort(votes.assessor, kind="stable")
    ends = np.searchsorted(votes.assessor[order], np.arange(len(cost) + 1))

    def without(m: int) -> tuple[Ints, Floats, Floats]:
        rows = order[ends[m] : ends[m + 1]]
        rest = left[item[rows]] - evidence.parts[rows]
        return item[rows], rest, evidence.loss(item[rows], rest)

    def rate(m: int) -> float:
        return round(rates[m], 12)  # so that the order of a cluster's sums decides nothing

    while rates:
        tried = {m: without(m) for m in sorted(rates, key=rate)[:_RETRIED]}
        room = tolerance * votes.n_items - losses.sum()
        for m, (theirs, _, after) in tried.items():
            rates[m] = (more := float((after - losses[theirs]).sum())) / votes.n_items / cost[m]
            if more > room:
                del rates[m]
        if passing := [m for m in tried if m in rates]:
            gone.append(m := min(passing, key=rate))
            theirs, rest, after = tried[m]
            left[theirs], losses[theirs] = rest, after
            del rates[m]
    return gone


def _of_classes(analysis: Analysis, items: Ints, votes: Votes, item: Ints) -> _Evidence:
    """A vote's part is its log-likelihood, tempered, and its share of what that leaves over."""
    crowd, posterior, who = analysis.fit.crowd, analysis.posterior, votes.assessor
    classes, voice = np.arange(votes.n_classes), crowd.voices.mean[who, None]
    know = crowd.sureness.knowing(knowing(crowd, who, posterior.profile[items][item]), votes)
    chance = vote_chance(crowd, know[:, None], who[:, None], votes.label[:, None], classes)
    parts = voice * _centred(np.log(chance + 1e-12))
    terms = {name: rows_of(term, items) for name, term in posterior.terms.items()}
    whole = sum(terms.values(), np.zeros((len(items), len(classes))))
    said, summed = (
        _centred(terms["votes"] + terms.get("sample", 0)),
        sum_by(item, parts, len(items)),
    )
    beliefs = softmax(whole)
    along, length = (said * summed).sum(axis=1), (summed**2).sum(axis=1)
    usual = along.sum() / (length.sum() + 1e-12)
    power = ((along + usual) / (length + 1)).clip(usual / 2)[:, None]
    share = np.abs(parts).sum(axis=1) + 1e-12
    share /= np.bincount(item, share)[item]
    parts = power[item] * parts + share[:, None] * (said - power * summed)[item]
    return _Evidence(whole, parts, beliefs.max(axis=1, keepdims=True) - beliefs)


def _of_numbers(analysis: Analysis, items: Ints, votes: Votes, item: Ints) -> _Evidence:
    ratings, values = analysis.rated
    crowd, criterion, who = ratings.crowd, values.criterion[items], votes.assessor
    value = standardised(crowd, values.by_crowd[items], criterion)
    leniency, slope, noise = (part[criterion[item], who] for part in crowd.raters)
    said = standardised(crowd, crowd.places[votes.label], criterion[item]) - leniency
    sharp, tail = crowd.firmness(votes) / noise, crowd.tuning.tail
    sharp *= (
        crowd.voices.mean[who] * (tail + 1) / (tail + (said - slope * value[item]) ** 2 * sharp)
    )
    parts = (sharp * slope)[:, None] * np.column_stack([said, slope])
    precision = np.bincount(item, parts[:, 1], len(items)) + 1 / ratings.left[criterion]
    return _Evidence(
        np.column_stack([value * precision, precision]), parts, 1 / crowd.var[criterion]
    )


def _centred(scores: Floats) -> Floats:
    return np.asarray(scores - scores.mean(axis=1, keepdims=True))
