"""Adding new inputs to old ones."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from cobayes.encode.statements import NAMING, has_triples, name_items
from cobayes.encode.tally import UPDATE, moments
from cobayes.encode.text import as_text, retype
from cobayes.encode.vocabulary import distinct
from cobayes.inputs import Inputs


def merge(old: Inputs, new: Inputs) -> Inputs:
    """`old` with `new` added; adding the same tables again changes nothing.

    All votes are kept, the new ones after the old and with a higher `update`, so that they win.
    Rows of items, assessors and known answers add or replace, a prior replaces, the rest adds.
    """
    ids = _item_ids(old, new) if new.items is not None or new.known is not None else {}
    tables: dict[str, pl.DataFrame] = {}
    for name, added in vars(new).items():
        had = getattr(old, name)
        if not isinstance(added, pl.DataFrame):
            continue
        if had is None or name == "prior":
            tables[name] = added
        elif name == "votes":
            tables[name] = _add_votes(had, added)
        elif name == "assessors":
            tables[name] = _replace_rows(had, added, had["assessor"], added["assessor"])
        elif name in ("items", "known"):
            tables[name] = _replace_rows(had, added, ids[f"old {name}"], ids[f"new {name}"])
        else:
            both = _stack(had, added)
            codes, rows = distinct(both)
            tables[name] = both.filter(
                (rows[codes] >= len(had)) | (np.arange(len(both)) < len(had))
            )
    merged = replace(old, **tables, names=old.names | new.names)  # type: ignore[arg-type]
    if old.votes is not None and merged.votes is old.votes and new.votes is not None:
        return merged  # what reading dropped from these votes is counted already
    return replace(
        merged,
        dropped=dict(Counter(old.dropped) + Counter(new.dropped)),
        notes=tuple(dict.fromkeys(old.notes + new.notes)),
    )


def _stack(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """`new` below `old`. A column keeps its old type if the new cells fit it, else becomes text."""
    for name in set(old.columns) & set(new.columns):
        if old.schema[name] == new.schema[name]:
            continue
        if name == "time":
            old, new = (table.with_columns(moments(table[name])) for table in (old, new))
            continue
        new = new.with_columns(retype(as_text(new[name]), old.schema[name]).alias(name))
        if old.schema[name] != new.schema[name]:
            old = old.with_columns(as_text(old[name]))
    return pl.concat([old, new], how="diagonal")


def _add_votes(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """`old` itself if `new` is empty or one of its updates over again."""
    numbered = old if UPDATE in old else old.with_columns(pl.lit(0, pl.Int32).alias(UPDATE))
    last = numbered[UPDATE][-1] if len(old) else -1
    both = _stack(numbered, new.with_columns(pl.lit(last + 1, pl.Int32).alias(UPDATE)))
    starts = both[UPDATE].search_sorted(pl.Series(range(last + 2), dtype=pl.Int32)).to_numpy()
    for start in starts[:-1][np.diff(starts) == len(new)]:
        pair = pl.concat([both.slice(int(start), len(new)), both.slice(len(old))]).drop(UPDATE)
        earlier, later = np.sort(distinct(pair)[0].reshape(2, -1))
        if np.array_equal(earlier, later):
            return old
    return both if len(new) else old


def _item_ids(old: Inputs, new: Inputs) -> dict[str, pl.Series]:
    """The items of both sides' tables; votes matter only where they tie triples to ids."""
    tables = {
        f"{side} {name}": table
        for side, inputs in (("old", old), ("new", new))
        for name in ("votes", "items", "known", "claims")
        if (table := getattr(inputs, name)) is not None
        and (name in ("items", "known") or ("item" in table and has_triples(table)))
    }
    return name_items(tables).items


def _replace_rows(
    old: pl.DataFrame, new: pl.DataFrame, old_ids: pl.Series, new_ids: pl.Series
) -> pl.DataFrame:
    """The rows of `new` replace those with their ids, but keep the cells of columns they lack."""
    codes, rows = distinct(pl.concat([as_text(old_ids), as_text(new_ids)]))
    before, after = codes[: len(old)], codes[len(old) :]
    earlier = pl.Series(rows[after]).set(pl.Series(rows[after] >= len(old)), None)
    lacking = [name for name in old.columns if name not in new or name in NAMING]
    both = _stack(old, new)
    carried = both.slice(len(old)).with_columns(
        pl.col(name).fill_null(both[name].gather(earlier)) for name in lacking
    )
    return pl.concat([both.head(len(old)).filter(~np.isin(before, after)), carried])
