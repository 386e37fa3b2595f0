"""Which known answers are a random sample, and which items that sample speaks for.

Items belong to the *batch* that brought them: 0 for the fit, then one for each update. A draw
speaks for the batches that were there at the time, so items fall into strata, between one draw
and the next. Later items, and batches that a sample evidently skipped, are in none.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from cobayes.compute import Bools, Ints
from cobayes.data.dataset import Dataset
from cobayes.data.ids.vocabulary import Vocabulary
from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.inputs import BATCH, FILE, Inputs
from cobayes.io.read.cells.lists import stack
from cobayes.model.votes import UNKNOWN

UNSAMPLED = -1
"""The stratum of an item for which no sample speaks."""

_MOST_SKIPPED = 0.1  # of a draw; past that, those who answered chose what to answer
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


def as_known(inputs: Inputs, rows: Bools) -> Inputs:
    """`inputs` with these `rows` of its known answers taken out of the sample."""
    assert inputs.known is not None
    batch = inputs.known[BATCH].set(pl.Series(rows), None)
    return replace(inputs, known=inputs.known.with_columns(batch))


def sample_of(inputs: Inputs, dataset: Dataset) -> Sample:
    items, known, rows = dataset.codebook.items, dataset.known, dataset.answered
    answered, (drawn, audited, unused) = known != UNKNOWN, np.zeros((3, len(known)), np.bool_)
    order: Ints = np.empty(0, np.int32)
    given, frames, is_judged = order, set(), judged(dataset)
    if inputs.draws is not None:
        order = items.find(inputs.draws["item"])
        order, frames = order[order >= 0], set(inputs.draws[BATCH].unique())
        audited[order] = True
    if rows is not None and inputs.known is not None and BATCH in inputs.known:
        own = inputs.known[BATCH].is_not_null().to_numpy() & (rows >= 0) & ~audited[rows]
        own &= is_judged[rows]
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
    stratum[missed | (hits[stratum] == 0) | (answered & ~is_judged)] = UNSAMPLED
    set_aside = int(np.count_nonzero(unused & answered))
    return Sample(drawn & answered, drawn & ~answered, audited, stratum, set_aside)


def judged(dataset: Dataset) -> Bools:
    """[item] whether anything but an answer names it. Other answers test nothing."""
    named, described = np.append(dataset.voted, False), dataset.codebook.described
    for items in (dataset.claimed, described[1] if described else None):
        if items is not None:
            named[items] = True
    return named[:-1]


def not_random(name: str, fault: str) -> InputError:
    """The refusal of a sample, of any kind of vote, that was picked."""
    return InputError(
        f"{name}: {fault}, so it is no random sample. Give picked answers with --known, and draw "
        "a sample with `cobayes audit`"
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
