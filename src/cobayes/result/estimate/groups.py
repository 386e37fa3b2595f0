"""The groups of items that an estimate has rows for, and its table."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from cobayes.compute import Ints
from cobayes.data.criteria import item_columns
from cobayes.data.ids.vocabulary import MISSING, Vocabulary
from cobayes.data.text import retype
from cobayes.errors import InputError
from cobayes.io.read import names
from cobayes.io.wording import listed
from cobayes.pipeline.analysis import Analysis
from cobayes.result.facets import as_fitted, facet_names
from cobayes.result.frames import Frame

SAMPLE = "The intervals that rest on the sample hold however biased the assessors may be."
MODEL = (
    "{} on the model, within what real crowds have shown. A bias that the assessors share can go "
    "beyond that unseen; to rule it out, settle a random sample with `cobayes audit`."
)


class Estimate(Frame):
    """A frame of `[groups,] label, share, low, high, items, known, basis`."""

    assumptions: tuple[str, ...]


def tabulated(levels: list[pl.Series], figures: pl.DataFrame, assumptions: list[str]) -> Estimate:
    shown = [cells.alias("by_" * (cells.name in figures) + cells.name) for cells in levels]
    return Estimate.of(pl.DataFrame([*shown, *figures]), assumptions=tuple(assumptions))


def with_facets(analysis: Analysis, by: str | Sequence[str] | None) -> list[str]:
    wanted = [by] if isinstance(by, str) else list(by or ())
    facets = facet_names(analysis.inputs.layout, as_fitted(analysis))
    return wanted + [name for name in facets if not names.matching(wanted, name)]


def cells_of(group: Ints, stratum: Ints) -> tuple[Ints, Ints]:
    """Each member's cell, which is the part of its group in one stratum, and each cell's group."""
    width = np.int64(stratum.max()) + 2
    keys = group * width + stratum + 1
    filled = np.flatnonzero(np.bincount(keys))
    return np.searchsorted(filled, keys), filled // width


def groups(analysis: Analysis, by: Sequence[str]) -> tuple[list[pl.Series], Ints, Ints]:
    """Each group's value in each column, and for each member of a group its item and the group."""
    dataset, claims = analysis.dataset, analysis.inputs.claims
    items, claimed = dataset.items, dataset.claimed
    item: Ints = np.arange(len(items))
    if by:
        columns = item_columns(analysis.inputs.layout, items)
        items = pl.DataFrame({"item": items["item"]} | columns)
    if claims is not None and claimed is not None and "source" in by and "source" not in items:
        pairs = claims.select("source").with_columns(code=claimed).unique(maintain_order=True)
        item = pairs["code"].to_numpy()
        items = items[item].with_columns(pairs["source"])
    levels: list[pl.Series] = []
    group = np.zeros(len(item), np.int64)
    for name in dict.fromkeys(by):
        found = names.matching(items.columns, name)
        if len(found) != 1:
            others = items.columns[1:] + ["source"] * (claims is not None)
            remedy = f"choose from {listed(others, 20)}" if others else "add one with --items"
            raise InputError(f"the items have no column {name!r}; {remedy}")
        vocabulary, (codes,), _ = Vocabulary().add([column := items[found[0]]])
        values = retype(vocabulary.ids, column.dtype).alias(column.name).extend_constant(None, 1)
        codes[codes == MISSING] = len(vocabulary)
        both, group = np.unique(group * len(values) + codes, return_inverse=True)
        levels = [
            *(each.gather(both // len(values)) for each in levels),
            values[both % len(values)],
        ]
    return levels, item, group
