"""What all exports share: finding a tool's columns, and choosing among its questions."""

import re
from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from cobayes.read import names, wide
from cobayes.read.layout import Options
from cobayes.read.sheet import Sheet, column, listed

ASKED = "cobayes_item"
"""In a task that `cobayes next` wrote, the item; the tool's own id for it is new."""


def own_columns(sheet: Sheet, required: Sequence[str], optional: Sequence[str] = ()) -> bool:
    """Whether the sheet has a tool's columns; if so, give them the tool's spelling again."""
    present = {names.key(name): name for name in reversed(sheet.frame.columns)}
    if not all(names.key(name) in present for name in required):
        return False
    wanted = [name for name in (*required, *optional) if name not in sheet.frame.columns]
    sheet.frame = sheet.frame.rename(
        {present[names.key(name)]: name for name in wanted if names.key(name) in present}
    )
    absent = [name for name in optional if name not in sheet.frame.columns]
    sheet.frame = sheet.frame.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
    sheet.trim()
    return True


def filled(sheet: Sheet, name: str) -> str | None:
    return name if sheet.frame[name].count() else None


def says(name: str, *values: str) -> pl.Expr:
    """Whether a cell is one of these lower-case values."""
    return column(name).cast(pl.String).str.to_lowercase().is_in(values)


def choose(
    sheet: Sheet, options: Options, candidates: Sequence[str], item: Sequence[str]
) -> list[str]:
    """The columns that `--label` names, or else the only question; several need the option."""
    if options.label:
        return names.select(sheet, "label", options.label)
    answered = [name for name in candidates if sheet.frame[name].count()]
    closed = [name for name in answered if not _is_remark(name)] or answered
    if len(closed) == 1:
        return closed
    if not closed:
        raise sheet.error(
            "the export holds no answers that are choices. Check that it is complete."
        )
    # The likeliest question comes first: assessors differ on it, over few labels.
    text = [pl.struct(column(name)) for name in closed]
    varies = sheet.frame.group_by(list(item)).agg(
        (c.n_unique() > 1).alias(f" {i}") for i, c in enumerate(text)
    )
    order = {
        n: (not varies[f" {i}"].any(), sheet.frame[n].n_unique()) for i, n in enumerate(closed)
    }
    series = defaultdict(list)
    for name in sorted(closed, key=order.__getitem__):
        series[re.sub(r"\d+$", "", name)].append(name)
    likeliest = max(series.values(), key=lambda group: len(group) if len(group) > 2 else 0)
    raise sheet.error(
        f"the export holds several questions: {listed(closed, 20)}. "
        f"Choose with --label, such as --label {wide.spelled(sheet, sorted(likeliest))!r}."
    )


def _is_remark(name: str) -> bool:
    return bool(
        {"comment", "comments", "feedback", "notes", "note", "reason", "remark", "remarks"}
        & set(names.words(name))
    )
