"""Adding new inputs to old ones."""

import zlib
from collections import Counter
from dataclasses import replace
from itertools import compress

import numpy as np
import polars as pl

from cobayes.compute import Bools
from cobayes.data.ids.distinct import distinct
from cobayes.data.statements import NAMING, has_triples, name_items
from cobayes.data.tally import UPDATE, moments
from cobayes.data.text import as_text, retype
from cobayes.inputs import BATCH, FILE, Inputs
from cobayes.io.vectors import as_vectors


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
        elif name == "items":
            tables[name] = _replace_rows(had, added, ids["old items"], ids["new items"])
        elif name == "known":
            tables[name] = _replace_answers(old, added, ids["old known"], ids["new known"])
        else:
            both = stacked(had, added)
            had, added = both.head(len(had)), both.slice(len(had))
            tables[name] = pl.concat([had, added.filter(~_among(added, had))])
    merged = replace(old, **tables, names=old.names | new.names)  # type: ignore[arg-type]
    merged = replace(
        merged,
        files=tuple(dict.fromkeys(old.files + new.files)),
        layout=new.layout or old.layout,
        anonymous=old.anonymous or new.anonymous,
    )
    if old.votes is not None and merged.votes is old.votes and new.votes is not None:
        return merged  # what reading dropped from these votes is counted already
    return replace(
        merged,
        dropped=dict(Counter(old.dropped) + Counter(new.dropped)),
        notes=tuple(dict.fromkeys(old.notes + new.notes)),
    )


def fingerprint(inputs: Inputs, more: object = None) -> str:
    """Names what an update brings, and is the same when the same tables are given again."""
    sums = [_content(table).hash_rows().sum() for table in inputs.tables.values()]
    digest = zlib.crc32(repr((sums, [part.rows for part in inputs.parts], more)).encode())
    return f"{'+'.join(inputs.tables)} {digest:08x}"


def stacked(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """`new` below `old`. A column keeps its old type if the new cells fit it.

    Otherwise it becomes text, or floats where whole numbers meet fractions.
    """
    for name in set(old.columns) & set(new.columns):
        if old.schema[name] == new.schema[name]:
            continue
        if old.schema[name].is_nested() or new.schema[name].is_nested():
            old, new = (table.with_columns(as_vectors(table[name])) for table in (old, new))
            continue
        if name == "time":
            old, new = (table.with_columns(moments(table[name])) for table in (old, new))
            continue
        if old.schema[name] == pl.Categorical:  # as text, a very large table may not fit
            new = new.with_columns(as_text(new[name]).cast(old.schema[name]).alias(name))
            continue
        cells = retype(as_text(new[name]), old.schema[name]).alias(name)
        if cells.dtype != old.schema[name]:
            had = as_text(old[name])
            if new.schema[name].is_float() and old.schema[name].is_integer():
                had = retype(had, new.schema[name])
                cells = new[name] if had.dtype.is_float() else cells
            old = old.with_columns(had)
        new = new.with_columns(cells)
    return pl.concat([old, new], how="diagonal")


def _add_votes(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """The votes of both, or `old` itself if `new` only repeats earlier updates that still stand."""
    numbered = old if UPDATE in old else old.with_columns(pl.lit(0, pl.Int32).alias(UPDATE))
    number = numbered[UPDATE][-1] + 1 if len(old) else 0
    both = stacked(numbered, new.with_columns(pl.lit(number, pl.Int32).alias(UPDATE)))
    starts = both[UPDATE].search_sorted(pl.Series(range(number + 1), dtype=pl.Int32)).to_list()
    added = both.slice(len(old))
    if FILE in both:
        fresh = added.filter(~_in_repeated_file(both)[len(old) :])
        if not len(fresh) and _stand(added, both.head(len(old))):
            return old
        added = fresh if len(fresh) or added[FILE].n_unique() > 1 else added

    # Files that grow, and `update batch*.csv`, repeat the last updates. Leaving those rows out
    # keeps their order, where repeating them all at once would make them contradict each other.
    seen, recent = np.zeros(len(added), bool), np.zeros(len(added), bool)
    unbroken, small = True, [n for n in range(number) if starts[n + 1] - starts[n] <= len(new)]
    first_rows = both[[starts[n] for n in small]]
    candidates = set(compress(small, _among(first_rows, added))) if small else set()
    for earlier in reversed(range(number)):
        update = both[starts[earlier] : starts[earlier + 1]]
        if earlier in candidates and _among(update, added).all():
            seen |= _among(added, update)
            recent = seen.copy() if unbroken else recent
        else:
            unbroken = False
    if recent.all() or (seen.all() and _stand(added, both.head(len(old)))):
        return old
    return pl.concat([both.head(len(old)), added.filter(~recent)])


def _stand(repeated: pl.DataFrame, old: pl.DataFrame) -> bool:
    """Whether the last word of `old` on each of the `repeated` votes is among them."""
    key = [name for name in (*NAMING, "assessor") if name in old]
    last = old.join(repeated.select(key), on=key, how="semi", nulls_equal=True)
    return bool(
        _among(last.filter(pl.col(UPDATE) == pl.col(UPDATE).max().over(key)), repeated).all()
    )


def _in_repeated_file(votes: pl.DataFrame) -> pl.Series:
    """Which rows are of a file that an earlier update held too, alone or among others."""
    rows = votes.select(UPDATE, FILE).with_columns(content=_content(votes).hash_rows())
    rows = rows.with_columns(pl.col("content").sum().over(UPDATE, FILE))
    return rows.select(pl.col(UPDATE) > pl.col(UPDATE).min().over("content")).to_series()


def _content(table: pl.DataFrame) -> pl.DataFrame:
    """What the rows say, wherever they came from and however they are typed."""
    columns = table.drop(UPDATE, FILE, strict=False)
    return pl.DataFrame([as_text(c) if c.dtype == pl.String else c for c in columns])


def _among(rows: pl.DataFrame, others: pl.DataFrame) -> Bools:
    """Which of `rows` are also in `others`."""
    codes, firsts = distinct(_content(pl.concat([others, rows])))
    return firsts[codes[len(others) :]] < len(others)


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


def _replace_answers(
    old: Inputs, new: pl.DataFrame, old_ids: pl.Series, new_ids: pl.Series
) -> pl.DataFrame:
    """An empty label withdraws an answer, but in a sample it is only a row left blank."""
    assert old.known is not None
    new_ids = as_text(new_ids)
    blank = new[BATCH].is_not_null() if BATCH in new else pl.repeat(False, len(new), eager=True)
    if old.draws is not None:
        blank |= new_ids.is_in(old.draws["item"].implode()).fill_null(False)
    blank &= new["label"].is_null() & new_ids.is_in(as_text(old_ids).implode()).fill_null(False)
    return _replace_rows(old.known, new.filter(~blank), old_ids, new_ids.filter(~blank))


def _replace_rows(
    old: pl.DataFrame, new: pl.DataFrame, old_ids: pl.Series, new_ids: pl.Series
) -> pl.DataFrame:
    """The rows of `new` replace those with their ids, but keep the cells of columns they lack."""
    codes, rows = distinct(pl.concat([as_text(old_ids), as_text(new_ids)]))
    before, after = codes[: len(old)], codes[len(old) :]
    earlier = pl.Series(rows[after]).set(pl.Series(rows[after] >= len(old)), None)
    lacking = [name for name in old.columns if name not in new or name in (*NAMING, BATCH)]
    both = stacked(old, new)
    carried = both.slice(len(old)).with_columns(
        pl.col(name).fill_null(both[name].gather(earlier)) for name in lacking
    )
    return pl.concat([both.head(len(old)).filter(~np.isin(before, after)), carried])
