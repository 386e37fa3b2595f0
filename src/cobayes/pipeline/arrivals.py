"""Taking what has arrived through the server into a result's inputs, each arrival once."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Any

import polars as pl

from cobayes.backends import Backend
from cobayes.data.text import as_numbers, as_text
from cobayes.errors import InputError
from cobayes.inputs import CONFIDENCE, Inputs
from cobayes.pipeline.analysis import Analysis
from cobayes.pipeline.given import read_given

ARRIVAL = "arrival"
"""A column of the votes: the journal's number of each that came through the server."""

WAITING = "served but unusable"
"""Among the reasons to drop a row. It stays in the journal, and is tried again."""

_NOTE = "This includes what arrived through `cobayes serve`."
_KEY = "kind", "subject", "assessor"
_IS_TABLE = pl.col("kind").is_in(["items", "claims"])


def take_in(
    inputs: Inputs, arrivals: pl.DataFrame, backend: Backend, fit: Callable[[Inputs], Analysis]
) -> Analysis:
    """`fit` on `inputs` with the `arrivals`. Any that the fit refuses wait, and hold up no other.

    The server lets none such in, but a command may have changed the result since.
    """
    mark: dict[str, Any] = arrivals.select("seq", "time").row(-1, named=True)
    arrivals = arrivals.filter(_IS_TABLE | pl.struct(_KEY).is_last_distinct())

    def attempt(rows: pl.DataFrame) -> Analysis:
        waiting = arrivals.join(rows, on="seq", how="anti")["seq"].to_list()
        merged = added(inputs, rows, backend)
        dropped = {why: n for why, n in (merged.dropped | {WAITING: len(waiting)}).items() if n}
        notes, arrived = tuple(dict.fromkeys((*merged.notes, _NOTE))), mark | {"waiting": waiting}
        return fit(replace(merged, arrived=arrived, dropped=dropped, notes=notes))

    def usable(taken: pl.DataFrame, groups: list[pl.DataFrame]) -> pl.DataFrame:
        """`taken`, and those `groups` that fit in with it. All of them together do not."""
        for half in (groups[: len(groups) // 2], groups[len(groups) // 2 :]) * (len(groups) > 1):
            try:
                attempt(more := pl.concat([taken, *half]).sort("seq"))
                taken = more
            except InputError:
                taken = usable(taken, half)
        return taken

    with suppress(InputError):
        return attempt(arrivals)
    alike = arrivals.with_columns(table=pl.when(_IS_TABLE).then("seq"))
    groups = [rows.drop("table") for rows in alike.partition_by("kind", "label", "table")]
    return attempt(usable(arrivals.clear(), groups))


def added(inputs: Inputs, arrivals: pl.DataFrame, backend: Backend) -> Inputs:
    """`inputs` with `arrivals`, which have one word on each question."""
    tables = arrivals.filter(_IS_TABLE).select("kind", "details").iter_rows()
    parsed = ((kind, json.loads(details)) for kind, details in tables)
    for (kind, _), same in groupby(parsed, lambda table: (table[0], sorted(table[1][0]))):
        inputs = with_table(inputs, kind, [row for _, rows in same for row in rows], backend)
    if len(votes := arrivals.filter(kind="vote")):
        inputs = _with_votes(inputs, votes, backend)
    if len(answers := arrivals.filter(kind="answer")):
        inputs = _with_answers(inputs, answers, backend)
    return inputs


def with_table(inputs: Inputs, kind: str, rows: list[dict[str, Any]], backend: Backend) -> Inputs:
    """Items and claims are read as a file's would be. The cells of `rows` are text."""
    table = pl.DataFrame(rows, dict.fromkeys(rows[0], pl.String))
    if kind == "items" and "item" in table:
        table = table.unique("item", keep="last", maintain_order=True)
    return backend.merge(inputs, read_given(backend, None, {kind: table}, inputs))


def _with_votes(inputs: Inputs, arrivals: pl.DataFrame, backend: Backend) -> Inputs:
    new = arrivals.select(
        pl.col("subject").alias("item"),
        "assessor",
        "label",
        *[CONFIDENCE] * bool(arrivals[CONFIDENCE].count()),
        pl.col("seq").alias(ARRIVAL),
    )
    if (old := inputs.votes) is not None and ARRIVAL in old:
        ids = pl.DataFrame([as_text(old[name]) for name in ("item", "assessor")]).with_row_index()
        gone = ids.filter(old[ARRIVAL].is_not_null()).join(new, on=("item", "assessor"), how="semi")
        old = old.filter(~ids["index"].is_in(gone["index"].implode())) if len(gone) else old
        inputs = replace(inputs, votes=old if len(old) else None)
    new = new.drop_nulls("label")
    if old is not None and old.schema["label"].is_numeric():  # whole numbers may become fractions
        numbers = as_numbers(new["label"])
        new = new if numbers.has_nulls() else new.with_columns(numbers)
    return backend.merge(inputs, Inputs(votes=new)) if len(new) else inputs


def _with_answers(inputs: Inputs, arrivals: pl.DataFrame, backend: Backend) -> Inputs:
    new = arrivals.select("label", item="subject")
    if (old := inputs.known) is not None and "item" in old:
        gone = new.filter(pl.col("label").is_null())["item"].implode()
        old = old.filter(~as_text(old["item"]).is_in(gone).fill_null(False))
        inputs = replace(inputs, known=old if len(old) else None)
    new = new.drop_nulls("label").select("item", "label")
    return backend.merge(inputs, Inputs(known=new)) if len(new) else inputs
