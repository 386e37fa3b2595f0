"""Soft votes: the samples of one judge as one vote, and how sure each vote is."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from cobayes.compute import Floats, Ints
from cobayes.data.dataset import Dataset
from cobayes.data.encoding import encode
from cobayes.data.labels.classes import spellings
from cobayes.data.statements import NAMING, name_items
from cobayes.data.tables import class_codes
from cobayes.data.tally import UPDATE, with_confidence
from cobayes.data.text import as_numbers, as_text
from cobayes.errors import InputError
from cobayes.inputs import CONFIDENCE, FILE, Inputs, Options
from cobayes.io.read.cells.spelling import label_key
from cobayes.io.wording import listed

_FEWEST_ITEMS = 10  # with repeated votes, and half of all theirs, for a judge who is sampled
_ROW = "row"
_LEAST_SCATTER = 0.005  # of the scale
_PART_ROWS, _MOST_PARTS = 250_000, 32
_DIGITS = 6  # of a mean


def encode_soft(inputs: Inputs, options: Options) -> Dataset:
    """`encode`, heeding samples and confidences."""
    votes, encoded = inputs.votes, partial(encode, abstain=options.abstain, true=options.true)
    if votes is None or inputs.anonymous:
        return encoded(inputs)
    try:  # few inputs have samples, and the encoder is quickest to show that
        dataset = encoded(inputs)
        judges = samplers(_repeats_in_parts(votes)) if may_have_samples(dataset.dropped) else ()
    except InputError:  # perhaps no vote stands until they are merged
        if not (judges := samplers(_repeats_in_parts(votes))):
            raise
    if judges:
        votes = as_one(votes, judges, options.abstain, options.scale == "numeric")
        dataset = with_samplers(encoded(replace(inputs, votes=votes)), judges)
    if CONFIDENCE not in votes:
        return dataset
    tables = {role: getattr(inputs, role) for role in ("items", "known", "claims")}
    ids = name_items({"votes": votes} | {r: t for r, t in tables.items() if t is not None}).items
    codebook = dataset.codebook
    label: Ints = class_codes(votes["label"], codebook.classes)
    codes = codebook.items.find(ids["votes"]), codebook.assessors.find(votes["assessor"]), label
    return replace(dataset, votes=with_confidence(dataset.votes, votes, codes))


def may_have_samples(dropped: Mapping[str, int]) -> bool:
    return dropped.get("repeated", 0) + dropped.get("conflicting", 0) >= _FEWEST_ITEMS


def repeats(votes: pl.DataFrame) -> pl.DataFrame:
    """Each assessor's items: all, those answered several times, and those not always alike."""
    pairs = votes.group_by(_occasion(votes)).agg(pl.len(), varied=pl.col("label").n_unique() > 1)
    return pairs.group_by(as_text(pairs["assessor"]).alias("judge")).agg(
        pl.col("varied").sum(),
        items=pl.len(),
        repeated=(pl.col("len") >= (3 if "time" in votes else 2)).sum(),
    )


def _repeats_in_parts(votes: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Grouping all of many votes at once would take more memory than their fit."""
    count = min(len(votes) // _PART_ROWS + 1, _MOST_PARTS)
    key = votes["item" if "item" in votes else "subject"]
    part = (key.hash() % count).cast(pl.UInt8)
    return (repeats(votes.filter(part == number)) for number in range(count))


def samplers(parts: Iterable[pl.DataFrame]) -> tuple[str, ...]:
    """From the `repeats` on different items: those who answer most several times, not always alike.

    A person changes a few votes, or goes over them once more at a later time.
    """
    least = pl.max_horizontal(pl.col("items") / 2, _FEWEST_ITEMS)
    habits = pl.concat(parts).group_by("judge").sum()
    habits = habits.filter(pl.col("repeated") >= least, pl.col("varied") > 0)
    return tuple(habits["judge"].drop_nulls().sort())


def with_samplers(dataset: Dataset, judges: tuple[str, ...]) -> Dataset:
    note = f"The repeated votes of {listed(judges)} are read as samples: one soft vote an item."
    return replace(dataset, samplers=judges, notes=(*dataset.notes, note))


def as_one(
    votes: pl.DataFrame,
    judges: Sequence[str],
    abstain: Iterable[str],
    average: bool,
    labels: Iterable[str] | None = None,
) -> pl.DataFrame:
    """One vote for each of the `judges`' items. `labels` are all that occur, if `votes` are a part.

    It is their usual label, as sure as the share that gave it. Of levels that are equally usual it
    is the nearest to the mean, while words that tie still conflict. To `average` gives the
    mean, the surer the less the samples scatter.
    """
    no_votes = set(map(label_key, abstain))
    keys = {text: label_key(text) for text in spellings(votes["label"])}
    keys = {text: key for text, key in keys.items() if key not in no_votes}
    every = set(keys.values() if labels is None else map(label_key, labels)) - no_votes
    scale = as_numbers(pl.Series([*every], dtype=pl.String)).drop_nulls().to_numpy()
    key = as_text(votes["label"]).replace_strict(keys, default=None, return_dtype=pl.String)
    theirs = as_text(votes["assessor"]).is_in(list(judges)).fill_null(False) & key.is_not_null()
    occasion, number, votes = _occasion(votes), pl.col("number"), votes.with_row_index(_ROW)
    samples = votes.with_columns(key=key, number=as_numbers(key)).filter(theirs)
    samples = samples.with_columns(pl.col(_ROW).min().over(occasion))
    if "time" in votes:
        samples = samples.with_columns(pl.col("time").max().over(occasion))
    if average and len(scale) > 1:
        samples = _means(samples.drop_nulls("number"), occasion, scale)
    else:
        share = pl.len().over(*occasion, "key") / pl.len().over(occasion)
        gap = (number - number.mean().over(occasion)).abs().round(9)
        samples = samples.with_columns(share.alias(CONFIDENCE), gap=gap)
        samples = samples.filter(pl.col(CONFIDENCE) == pl.col(CONFIDENCE).max().over(occasion))
        if len(scale) == len(every) > 2:
            samples = samples.sort("gap", "number").unique(occasion, keep="first")
        samples = samples.unique([*occasion, "key"]).drop("gap")
    merged = [votes.filter(~theirs), samples.drop("key", "number")]
    return pl.concat(merged, how="diagonal_relaxed").sort(_ROW).drop(_ROW)


def _means(samples: pl.DataFrame, occasion: list[str], scale: Floats) -> pl.DataFrame:
    """A confidence counts by log(1 − confidence), so that rises with the log of the scatter."""
    number, least = pl.col("number"), _LEAST_SCATTER * float(np.ptp(np.quantile(scale, [0.1, 0.9])))
    doubt = 0.1 * (number.std().over(occasion) + least) ** 0.15  # under 1 in any usual unit
    typed = samples["label"].dtype
    samples = samples.with_columns(
        (1 - doubt).clip(0).alias(CONFIDENCE),
        label=number.mean().over(occasion).round_sig_figs(_DIGITS),
    )
    samples = samples.unique(occasion)
    return samples if typed.is_numeric() else samples.with_columns(as_text(samples["label"]))


def _occasion(votes: pl.DataFrame) -> list[str]:
    """The columns that one judge's samples of one item share."""
    return [name for name in (*NAMING, "assessor", UPDATE, FILE) if name in votes]
