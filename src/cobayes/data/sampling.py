"""Which known answers are a random sample, and which items that sample speaks for.

Items belong to the *batch* that brought them: 0 for the fit, then one for each update. A draw
speaks for the batches that were there at the time, so items fall into strata, between one draw
and the next. Later items, and batches that a sample evidently skipped, are in none.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from cobayes.compute import Bools, Floats, Ints
from cobayes.data.dataset import Dataset
from cobayes.data.ids.vocabulary import Vocabulary
from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.inputs import BATCH, FILE, Inputs
from cobayes.io.read.cells.lists import stack
from cobayes.io.read.checks.summaries import summarising_assessor
from cobayes.model.engine import Posterior
from cobayes.model.maths.grouped import runs_of
from cobayes.model.maths.logodds import blocks, softmax
from cobayes.model.shard import Shards
from cobayes.model.shortlist import rows_of
from cobayes.model.trust.recalibration import MOST_ANSWERS
from cobayes.model.votes import UNKNOWN

UNSAMPLED = -1
"""The stratum of an item for which no sample speaks."""

_MOST_SKIPPED = 0.1  # of a draw; past that, those who answered chose what to answer
_MOST_DOUBTFUL = 0.15  # the mean rank by confidence, where a random sample has a half
_TIED = 1e-5  # confidences of items with the same votes differ by rounding
_ANSWERS = -1  # their code, as one more assessor
_MISSED = 3.0  # answers that a batch was due, if it is to count as skipped for having none


@dataclass(frozen=True)
class Sample:
    """Each [item]."""

    answered: Bools
    skipped: Bools  # drawn, and left without an answer
    audited: Bools  # drawn by `audit`, whatever became of it
    stratum: Ints
    set_aside: int = 0  # answers to a draw that count only as known, for too much of it is blank


def with_batch(inputs: Inputs, before: pl.Series, after: pl.Series, batch: int) -> Inputs:
    """`inputs`, remembering the items that are among those `after` an update and not `before`."""
    after = as_text(after)
    new = after.filter(~after.is_in(as_text(before).implode())) if len(before) else after
    if not len(new):
        return inputs
    table = new.alias("item").to_frame().with_columns(pl.lit(batch, pl.Int32).alias(BATCH))
    return replace(inputs, batches=pl.concat([t for t in (inputs.batches, table) if t is not None]))


def with_sample_known(inputs: Inputs, batch: int) -> Inputs:
    """`inputs` with its sample among the known answers, marked with the `batch` that gave it."""
    if inputs.sample is None:
        return inputs
    sample = inputs.sample.with_columns(pl.lit(batch, pl.Int32).alias(BATCH))
    known = sample if inputs.known is None else stack([inputs.known, sample])
    name = ", ".join(filter(None, map(inputs.names.get, ("known", "sample"))))
    return replace(inputs, known=known, sample=None, names=inputs.names | {"known": name})


def brings_sample(inputs: Inputs, batch: int) -> bool:
    return inputs.known is not None and BATCH in inputs.known and batch in inputs.known[BATCH]


def sample_of(inputs: Inputs, dataset: Dataset) -> Sample:
    items, known, rows = dataset.codebook.items, dataset.known, dataset.answered
    answered, (drawn, audited, unused) = known != UNKNOWN, np.zeros((3, len(known)), np.bool_)
    order: Ints = np.empty(0, np.int32)
    given, frames = order, set()
    if inputs.draws is not None:
        order = items.find(inputs.draws["item"])
        order, frames = order[order >= 0], set(inputs.draws[BATCH].unique())
        audited[order] = True
    if rows is not None and inputs.known is not None and BATCH in inputs.known:
        own = inputs.known[BATCH].is_not_null().to_numpy() & (rows >= 0) & ~audited[rows]
        given, frames = np.unique(rows[own]), frames | set(inputs.known[BATCH].filter(own))
    if not frames:
        return Sample(drawn, drawn, audited, np.full(len(known), UNSAMPLED, np.int8))

    batch = _batches(inputs, items)
    stratum = np.searchsorted(sorted(frames), batch)
    for place in range(len(frames)):
        # An audit is in random order, so any start of it is a sample too.
        audit, whole = order[stratum[order] == place], given[stratum[given] == place]
        blank = np.cumsum(~answered[audit]) / np.arange(1, len(audit) + 1)
        ends = np.flatnonzero((blank <= _MOST_SKIPPED) & answered[audit])
        drawn[audit[: ends.max(initial=-1) + 1]] = True
        drawn[whole] = np.count_nonzero(~answered[whole]) <= _MOST_SKIPPED * len(whole)
        unused[audit], unused[whole] = ~drawn[audit], ~drawn[whole]

    _, part = np.unique(batch * np.int64(1 << 20) + _files(inputs, items), return_inverse=True)
    hits, sizes = (np.bincount(stratum, w, len(frames) + 1) for w in (drawn, None))
    due = np.bincount(part, (hits / np.maximum(sizes, 1))[stratum])
    by_audit = np.bincount(stratum, drawn & audited, len(hits)) > 0
    missed = ((np.bincount(part, drawn) == 0) & (due >= _MISSED))[part] & ~by_audit[stratum]
    stratum[missed | (hits[stratum] == 0)] = UNSAMPLED
    set_aside = int(np.count_nonzero(unused & answered))
    return Sample(drawn & answered, drawn & ~answered, audited, stratum, set_aside)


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
    raise InputError(
        f"{name}: {fault}, so it is no random sample. Give picked answers with --known, and draw "
        "a sample with `cobayes audit`"
    )


def refuse_summary(
    sample: Sample, shards: Shards, answers: Ints | Floats, places: Floats | None, name: str
) -> None:
    """The votes' own majority or mean, which many data sets call gold, given as a sample.

    `answers` [item] are classes, or else numbers, as are the `places` [label] of ratings.
    """
    given = np.flatnonzero(sample.answered & ~sample.audited & (shards.per_item > 1))[:MOST_ANSWERS]
    if not len(given):
        return
    votes = shards.take(given).votes
    labels = votes.label if places is None else places[votes.label]
    cast = {"item": runs_of(votes.starts), "assessor": votes.assessor, "label": labels}
    own = {"item": range(len(given)), "assessor": _ANSWERS, "label": answers[given]}
    tables = [pl.DataFrame(table) for table in (cast, own)]
    if places is None:  # the codes of classes have no mean
        tables = [table.with_columns(label=pl.format("class {}", "label")) for table in tables]
    if summarising_assessor(tables) == str(_ANSWERS):
        raise InputError(
            f"{name}: its answers never differ from the votes' majority or mean, though several "
            "should. Answers that were worked out from the votes cannot measure their errors. "
            "Leave them out, and draw a sample with `cobayes audit`"
        )


def _batches(inputs: Inputs, items: Vocabulary) -> Ints:
    """[item]"""
    batch = np.zeros(len(items) + 1, np.int32)  # the last is for ids that are gone
    if inputs.batches is not None:
        batch[items.find(inputs.batches["item"])] = inputs.batches[BATCH].to_numpy()
    return batch[:-1]


def _files(inputs: Inputs, items: Vocabulary) -> Ints:
    """[item] the first of the files given at once that has a vote on it."""
    file, votes = np.zeros(len(items) + 1, np.int64), inputs.votes
    if votes is not None and FILE in votes and "item" in votes:
        first = votes.group_by("item").agg(pl.col(FILE).fill_null(0).first())
        file[items.find(first["item"])] = first[FILE].to_numpy()
    return file[:-1]
