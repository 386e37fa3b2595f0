"""Read votes as codes. Unlike a fit, agreement takes a single label, and numbers without limit."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from cobayes.compute import Ints
from cobayes.data import Dataset, encode
from cobayes.data.criteria import item_columns
from cobayes.data.ids.distinct import distinct
from cobayes.data.labels.classes import MAX_CLASSES
from cobayes.data.statements import name_items
from cobayes.data.tally import tally
from cobayes.data.text import as_numbers, as_text
from cobayes.errors import InputError
from cobayes.inputs import Inputs
from cobayes.io.read.cells.spelling import label_key
from cobayes.io.wording import listed
from cobayes.model.votes import Votes
from cobayes.result.facets import facets


def coded(inputs: Inputs, abstain: tuple[str, ...]) -> Dataset:
    """Only its `items`, `assessors`, `labels`, `votes`, `dropped` and `notes` are of use."""
    votes = inputs.votes
    if votes is None:
        raise InputError("there are no votes, and so no agreement to measure")
    inputs = replace(inputs, known=None, prior=None, claims=None)
    codes, rows = distinct(votes["label"])
    texts = as_text(votes["label"].gather(rows))
    keys = set(map(label_key, abstain))
    texts = texts.scatter(_among(texts, keys), None) if keys else texts
    given = texts.drop_nulls()
    if len(given) > MAX_CLASSES and as_numbers(given).is_finite().fill_null(False).all():
        values = as_numbers(texts)
        labels = values.drop_nulls().unique().sort()
    elif len(given) <= MAX_CLASSES and len(set(map(label_key, given))) == 1:
        labels, values = given.head(1), texts.replace(given.to_list(), given[0])
    else:
        return encode(inputs, abstain=abstain)

    # The encoder settles the ids, for which any label will do.
    label = (values.rank("dense").cast(pl.Int32) - 1).fill_null(-1).to_numpy()[codes]
    blank = votes.with_columns(label=pl.when(pl.Series(label >= 0)).then(True))
    dataset = encode(replace(inputs, votes=blank, layout={}))
    ids = dataset.codebook.items, dataset.codebook.assessors
    item = ids[0].find(name_items({"votes": votes}).items["votes"])
    sizes = len(ids[0]), len(ids[1]), len(labels)
    tallied, usable = tally(votes, (item, ids[1].find(votes["assessor"]), label), sizes)
    kept, conflicting = tallied.without_conflicts()
    repeated = usable - conflicting - len(kept.label)
    return replace(
        dataset,
        labels=labels.alias("label"),
        votes=Votes(kept.starts, kept.assessor, kept.label, *sizes[1:]),
        dropped=dataset.dropped | {"conflicting": conflicting, "repeated": repeated},
    )


@dataclass(frozen=True)
class Criterion:
    name: str | None  # None for all the votes, or for the items that `by` leaves blank
    items: Ints


def criteria(inputs: Inputs, items: pl.DataFrame, by: str | None) -> list[Criterion]:
    """The items by a column of theirs, or by a part of a joined id; by default, by their facets."""
    columns = item_columns(inputs.layout, items)
    if by and by not in columns:
        raise InputError(
            f"--by {by}: no such column. "
            + (f"Choose from {listed(columns)}, or name" if columns else "Name")
            + " one of --items, or one of several that --item joins"
        )
    if (names := as_text(columns[by]) if by else facets(inputs.layout, items)) is None:
        return [Criterion(None, np.arange(len(items)))]
    groups = names.alias("name").to_frame().with_row_index().group_by("name")
    rows = groups.agg("index").sort("name", nulls_last=True).rows()
    return [Criterion(name, np.array(index)) for name, index in rows]


def _among(texts: pl.Series, keys: set[str]) -> list[int]:
    return [row for row, text in enumerate(texts) if text is not None and label_key(text) in keys]
