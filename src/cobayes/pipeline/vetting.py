"""Answers that would pass for a sample, and cannot have been drawn at random.

The votes or claims show it, since on a random sample they look as they do on the other items.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from cobayes.compute import Bools, Floats, Ints
from cobayes.data import Dataset
from cobayes.data.criteria import criterion_among, item_columns
from cobayes.data.ids.distinct import distinct
from cobayes.data.labels.scale import Scale
from cobayes.data.sampling import UNSAMPLED, Sample, as_known, judged, not_random, sample_of
from cobayes.data.tables import source
from cobayes.errors import InputError
from cobayes.inputs import BATCH, Inputs
from cobayes.io.read.checks.summaries import summarising_assessor
from cobayes.model.engine import Posterior
from cobayes.model.expertise.sides import sum_by
from cobayes.model.maths.grouped import runs_of
from cobayes.model.maths.logodds import blocks, softmax
from cobayes.model.shard import Shards, sample_items
from cobayes.model.shortlist import rows_of
from cobayes.model.trust.recalibration import MOST_ANSWERS
from cobayes.model.votes import UNKNOWN, Votes

Agreement = Callable[[Ints | Floats], Floats]

_NOTE = (
    "The answers in {} count only as known: {}, so they are no random sample. "
    "Draw one with `cobayes audit`."
)
_UNRELATED = (
    "The answers in {} agree with the votes no more than chance could. Check that each stands "
    "beside its own item, and answers the question that the assessors had."
)
_FEWEST, _OTHERS_VOTES = 5, 20_000  # items on either side; votes that stand for the other items
_FALSE_ALARMS = 1e-4  # at most, among random samples
_EVIDENT, _SUSPECT = 4.0, 2.0  # standard errors; the second will do where all answers are alike
_TO_PLACE, _TO_RELATE = 25, 50  # answers, to tell their row, and their agreement from chance
_SHUFFLES = 20
_HABIT = 20  # votes, from which it shows that an assessor gives only one label
_STRAYS = 0.05  # of the statements drawn, which may be misspelt
_MOST_DOUBTFUL = 0.15  # the mean rank by confidence, where a random sample has a half
_TIED = 1e-5  # confidences of items with the same votes differ by rounding
_ANSWERS = -1  # their code, as one more assessor


def vetted(
    inputs: Inputs,
    dataset: Dataset,
    shards: Shards,
    sample: Sample,
    scale: Scale,
    answers: Floats | None,
    batch: int,
) -> tuple[Inputs, Dataset, Sample]:
    """With the sample that this `batch` brings among the known answers, if it was picked.

    `answers` [item] are the exact ones to ratings.
    """
    if inputs.known is None or BATCH not in inputs.known or dataset.answered is None:
        return inputs, dataset, sample
    rows = inputs.known[BATCH].eq_missing(batch).to_numpy() & (dataset.answered >= 0)
    rows &= ~sample.audited[dataset.answered]
    given = pl.Series(dataset.answered[rows]).unique(maintain_order=True).to_numpy()
    given, name = given[dataset.known[given] != UNKNOWN], source(inputs, "sample")
    listed = given[dataset.voted[given]]
    voted, listed = _spread(listed), listed[:MOST_ANSWERS]
    is_open = (sample.stratum != UNSAMPLED) & ~sample.answered
    said, bias = dataset.known if answers is None else answers, None
    if len(listed) >= _TO_PLACE and np.ptp(said[listed]):
        agreement = partial(_agreement, shards.take(listed).votes, scale.places)
        _refuse_slipped(agreement, said[listed], name)
        if len(listed) >= _TO_RELATE and _is_unrelated(agreement, said[listed]):
            dataset = replace(dataset, notes=(*dataset.notes, _UNRELATED.format(name)))
    if len(voted) >= _FEWEST:
        items = np.append(voted, sample_items(shards.per_item * is_open, _OTHERS_VOTES, fewest=1))
        votes = shards.take(items).votes
        _refuse_summary(votes.take(np.arange(len(voted))), said[voted], scale.places, name)
        group = _groups(inputs, dataset.items[items], sample.stratum[items])
        bias = _bias_in_votes(votes, group, dataset.known[voted], scale)
    if not bias and dataset.claimed is not None and len(given) >= _FEWEST:
        bias = _bias_in_claims(dataset, given, is_open)
    if not bias:
        return inputs, dataset, sample
    inputs, notes = as_known(inputs, rows), (*dataset.notes, _NOTE.format(name, bias))
    return inputs, replace(dataset, notes=notes), sample_of(inputs, dataset)


def flagged(shards: Shards) -> Bools:
    """[item] whether all its voters have only one label, as when curators report what is wrong.

    They pick their items by the answer, so their votes say nothing of how common it is.
    """
    cast = shards.cast
    is_mixed = np.count_nonzero(cast.sum(axis=0)) > 1
    judges = (np.count_nonzero(cast, axis=1) > 1) | (is_mixed & (cast.sum(axis=1) < _HABIT))
    return np.asarray(shards.weigh(judges * 1.0).sum(axis=1) == 0)


def refuse_picked(sample: Sample, posterior: Posterior, name: str) -> None:
    """Corrections, or answers to the most doubtful items, that were given as a sample."""
    given = np.flatnonzero(sample.answered & ~sample.audited)
    if len(given) < 5 or not np.ptp(posterior.terms["votes"][given], axis=1).any():
        return
    votes, prior = posterior.terms["votes"], posterior.terms["prior"]
    beliefs = softmax(votes[given] + rows_of(prior, given))
    agreed = np.count_nonzero(beliefs.argmax(axis=1) == posterior.known[given])
    runs = (softmax(votes[rows] + rows_of(prior, rows)) for rows in blocks(*votes.shape))
    sure = np.concatenate([run.max(axis=1) for run in runs])
    others = np.sort(sure[sample.stratum != UNSAMPLED])
    ranks = [np.searchsorted(others, sure[given] + side * _TIED) for side in (-1, 1)]
    if agreed <= (len(given) - 2) / 2 / beliefs.shape[1]:
        fault = f"{len(given) - agreed} of its {len(given)} answers contradict the votes"
    elif len(given) >= 10 and np.mean(ranks) < _MOST_DOUBTFUL * len(others):
        fault = "its items are the most doubtful ones"
    else:
        return
    raise not_random(name, fault)


def _refuse_summary(votes: Votes, answers: Ints | Floats, places: Floats | None, name: str) -> None:
    """The votes' own majority or mean, which many data sets call gold."""
    labels = votes.label if places is None else places[votes.label]
    cast = {"item": runs_of(votes.starts), "assessor": votes.assessor, "label": labels}
    own = {"item": range(len(answers)), "assessor": _ANSWERS, "label": answers}
    tables = [pl.DataFrame(table) for table in (cast, own)]
    if places is None:  # the codes of classes have no mean
        tables = [table.with_columns(label=pl.format("class {}", "label")) for table in tables]
    if summarising_assessor(tables) == str(_ANSWERS):
        raise InputError(
            f"{name}: its answers never differ from the votes' majority or mean, though several "
            "should. Answers that were worked out from the votes cannot measure their errors. "
            "Leave them out, and draw a sample with `cobayes audit`"
        )


def _refuse_slipped(agreement: Agreement, answers: Ints | Floats, name: str) -> None:
    """A column of answers that was pasted one row too high or too low."""
    own, above, below = (agreement(np.roll(answers, rows)) for rows in (0, 1, -1))
    for where, fit, opposite in (("above", above, below), ("below", below, above)):
        if min(_lead(fit, own), _lead(fit, opposite)) > _EVIDENT:
            raise InputError(
                f"{name}: the votes on each item agree with the answer one row {where} it, and not "
                "with its own. Move the column of answers back beside its items"
            )


def _is_unrelated(agreement: Agreement, answers: Ints | Floats) -> bool:
    random = np.random.default_rng(0)
    by_chance = np.mean([agreement(random.permutation(answers)) for _ in range(_SHUFFLES)], axis=0)
    return abs(_lead(agreement(answers), by_chance)) < _SUSPECT


def _agreement(votes: Votes, places: Floats | None, answers: Ints | Floats) -> Floats:
    """[item] how near its votes are to its answer."""
    answer = answers.repeat(votes.per_item)
    near = votes.label == answer if places is None else -abs(places[votes.label] - answer)
    return _item_means(votes, near * 1.0)


def _item_means(votes: Votes, values: Floats) -> Floats:
    """[item] of `values` [vote]. Every item has a vote."""
    return np.asarray(np.add.reduceat(values, votes.starts[:-1]) / votes.per_item)


def _lead(first: Floats, second: Floats) -> float:
    """In standard errors, over pairs."""
    gaps = first - second
    return float(gaps.mean() / np.sqrt(gaps.var() / len(gaps) + 1e-12))


def _groups(inputs: Inputs, items: pl.DataFrame, stratum: Ints) -> Ints:
    """[item] Each draw, criterion and option may be sampled at a rate of its own."""
    columns = item_columns(inputs.layout, items)
    own = [columns[name] for name in (criterion_among(columns), "option") if name in columns]
    return distinct(pl.DataFrame([pl.Series("stratum", stratum), *own]))[0]


def _spread(items: Ints) -> Ints:
    return items[:: 1 + len(items) // MOST_ANSWERS]


def _bias_in_votes(votes: Votes, group: Ints, known: Ints, scale: Scale) -> str | None:
    """How the first items, whose answers are `known`, differ from the others of their `group`."""
    n = len(known)
    if scale.places is not None:
        means = _item_means(votes, scale.places[votes.label])
        if abs(_standard_errors(_ranks(means), group, n)) > _EVIDENT:
            return "their items are rated unlike the others"
    if scale.kind == "numeric":
        return None
    shares = votes.counts() / votes.per_item[:, None]
    if not np.ptp(known) and _standard_errors(shares[:, known[0]], group, n) > _SUSPECT:
        return "they are all alike, and their items got more votes for that than the others"
    if _is_evident(shares, group, n):
        return "their items got other labels than the rest"
    if _is_evident(_ranks(shares.max(axis=1))[:, None], group, n):
        return "their items are the easier ones"
    return None


def _bias_in_claims(dataset: Dataset, given: Ints, is_open: Bools) -> str | None:
    """Whether the answers are only a list of true statements, or of false ones."""
    assert dataset.claimed is not None
    if np.ptp(dataset.known[given]):
        return None
    is_judged = judged(dataset)
    if np.mean(is_judged[given]) < 1 - _STRAYS:
        return "they are all alike, and nobody claims some of their statements"
    count = pl.col("count")
    claims = np.bincount(dataset.claimed, minlength=len(dataset.items))
    pairs = dataset.items.select("subject", "relation", count=claims)
    share = count / count.sum().over("subject", "relation").clip(1)
    items = np.append(given, _spread(np.flatnonzero(is_open & is_judged)))
    support = pairs.select(count.rank() / pl.len() + share).to_series().to_numpy()[items]
    if abs(_standard_errors(support, 0 * items, len(given))) > _SUSPECT:
        return "they are all alike, and the sources back their statements unlike the others"
    return None


def _standard_errors(sign: Floats, group: Ints, n: int) -> float:
    """By how many the first `n` items have more of a `sign`."""
    gap, variance, weight = _contrast(sign[:, None], group, n)
    return float(gap[0] / np.sqrt(variance[0] * weight + 1e-12))


def _is_evident(signs: Floats, group: Ints, n: int) -> bool:
    """Whether they surely have more of one of these `signs` [item, sign], each from 0 to 1."""
    gap, variance, weight = _contrast(signs, group, n)
    # Bernstein's bound holds for rare classes too, where the normal one would not.
    surprise = gap.clip(0) ** 2 / (2 * weight * (variance + abs(gap) / 3) + 1e-12)
    return bool(surprise.max() > np.log(len(gap) / _FALSE_ALARMS))


def _contrast(table: Floats, group: Ints, n: int) -> tuple[Floats, Floats, float]:
    """The first `n` rows less the others of their groups: the mean, and the variance of one row.

    The last number turns that into the variance of the mean.
    """
    sizes = np.bincount(group[n:], minlength=group.max() + 1)
    sums = sum_by(group[n:], table[n:], len(sizes))
    gaps = table - (sums / np.maximum(sizes, 1)[:, None])[group]
    ours = np.flatnonzero(sizes[group[:n]] >= _FEWEST)
    if len(ours) < _FEWEST:
        return np.zeros(table.shape[1]), np.ones(table.shape[1]), 1.0
    theirs = n + np.flatnonzero(np.isin(group[n:], group[ours]))
    rate = np.bincount(group[ours])[group[ours]] / sizes[group[ours]]
    weight = (1 + rate.mean()) / len(ours)
    return gaps[ours].mean(axis=0), gaps[np.append(ours, theirs)].var(axis=0), float(weight)


def _ranks(values: Floats) -> Floats:
    return np.asarray(pl.Series(values.round(9)).rank() / len(values))
