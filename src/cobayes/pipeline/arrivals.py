"""Taking what has arrived through the server into a result's inputs, each arrival once."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import blake2b
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
import polars as pl

from cobayes.backends import Backend
from cobayes.data.comparisons.merging import among, merge_comparisons
from cobayes.data.labels.classes import Classes, spellings
from cobayes.data.text import as_numbers, as_text
from cobayes.errors import InputError
from cobayes.inputs import CONFIDENCE, TIME, Inputs
from cobayes.io.journal import Mark
from cobayes.pipeline.given import read_given, refuse_mixing

ARRIVAL = "arrival"
"""A column of the votes: of each that came through the server, a hash of who was asked what."""

WAITING = "served but unusable"
"""Among the reasons to drop a row. It stays in the journal, and is tried again."""

Fitted = TypeVar("Fitted")

NOTE = "This includes what arrived through `cobayes serve`."
_KEY = "kind", "subject", "assessor"
_IS_TABLE = pl.col("kind").is_in(["items", "claims"])


def take_in(
    inputs: Inputs,
    arrivals: pl.DataFrame,
    mark: Mark,
    backend: Backend,
    fit: Callable[[Inputs], Fitted],
) -> Fitted:
    """`fit` on `inputs` with the `arrivals`. Any that the fit refuses wait, and hold up no other.

    The server lets none such in, but a command may have changed the result since.
    """
    arrivals = arrivals.filter(_IS_TABLE | pl.struct(_KEY).is_last_distinct())

    def attempt(rows: pl.DataFrame) -> Fitted:
        waiting = arrivals.join(rows, on="seq", how="anti")["seq"].sort().to_list()
        merged = added(inputs, rows, backend)
        dropped = {why: n for why, n in (merged.dropped | {WAITING: len(waiting)}).items() if n}
        notes, arrived = tuple(dict.fromkeys((*merged.notes, NOTE))), mark | {"waiting": waiting}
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
    if len(comparisons := arrivals.filter(kind="comparison")):
        inputs = _with_comparisons(inputs, comparisons)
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
    inputs, arrivals = _standing(inputs, arrivals, are_comparisons=False)
    sure = [CONFIDENCE] * bool(arrivals[CONFIDENCE].count())
    new = arrivals.select(pl.col("subject").alias("item"), "assessor", "label", *sure, ARRIVAL)
    if inputs.votes is not None and inputs.votes.schema["label"].is_numeric():
        numbers = as_numbers(new["label"])  # whole numbers may become fractions, but not text
        new = new if numbers.has_nulls() else new.with_columns(numbers)
    return backend.merge(inputs, Inputs(votes=new)) if len(new) else inputs


def _with_comparisons(inputs: Inputs, arrivals: pl.DataFrame) -> Inputs:
    inputs, arrivals = _standing(inputs, arrivals, are_comparisons=True)
    if not len(arrivals):
        return inputs
    named = pl.col("subject").str.json_decode(pl.List(pl.String))
    new = arrivals.select(
        *(named.list.get(n).alias(name) for n, name in enumerate(("left", "right", "prompt"))),
        "assessor", "label", ARRIVAL,
        (pl.col("time") * 1e6).cast(pl.Int64).cast(TIME),  # so that none is taken for a repeat
    )  # fmt: skip
    if arrivals["details"].count():
        rows = map(json.loads, arrivals["details"].fill_null("{}"))
        new = new.hstack(pl.DataFrame(list(rows), infer_schema_length=None))
    new = new if new["prompt"].count() else new.drop("prompt")
    if inputs.votes is None:
        return replace(inputs, votes=new)
    return merge_comparisons(inputs, Inputs(votes=new))


def _standing(
    inputs: Inputs, arrivals: pl.DataFrame, *, are_comparisons: bool
) -> tuple[Inputs, pl.DataFrame]:
    """`inputs` without the served votes that `arrivals` replace, and those that say something."""
    if inputs.votes is not None or inputs.parts:
        refuse_mixing(inputs, are_comparisons)
    asked = arrivals.select(pl.concat_str("assessor", "subject", separator="\0")).to_series()
    hashes = b"".join(blake2b(each.encode(), digest_size=8).digest() for each in asked)
    keys = pl.Series(ARRIVAL, np.frombuffer(hashes, "<i8"))
    if (old := inputs.votes) is not None and ARRIVAL in old:
        old = old.filter(~old[ARRIVAL].is_in(keys.implode()).fill_null(False))
        inputs = replace(inputs, votes=old if len(old) else None)
    return inputs, arrivals.with_columns(keys).drop_nulls("label")


def check_kept(fitted: Inputs, classes: Sequence[str], now: Inputs, folder: object) -> None:
    """Refuse a new fit, with these `classes`, that does not suit the votes that a server took."""
    if now.votes is None or ARRIVAL not in now.votes:
        served = pl.DataFrame(schema={"label": pl.String})
    else:
        served = now.votes.filter(pl.col(ARRIVAL).is_not_null())
    has = Classes(tuple(classes))
    if now.arrived["waiting"] or (classes and None in map(has.find, spellings(served["label"]))):
        raise InputError(
            f"{folder}: holds votes that arrived through `cobayes serve`, and they do not suit "
            "this fit. List their classes too with --labels, or name another folder"
        )
    if now.are_comparisons and fitted.votes is not None and ARRIVAL not in fitted.votes:
        said = [name for name in ("left", "right", "assessor", "label") if name in fitted.votes]
        bare = served.filter(pl.col("prompt").is_null()) if "prompt" in served else served
        tables = (pl.DataFrame([as_text(each[n]) for n in said]) for each in (bare, fitted.votes))
        if len(bare) and among(*tables).all():
            raise InputError(
                f"{folder}: keeps the votes that arrived through `cobayes serve`, and this fit "
                "has them too, so they would count twice. Name another folder"
            )


def _with_answers(inputs: Inputs, arrivals: pl.DataFrame, backend: Backend) -> Inputs:
    new = arrivals.select("label", item="subject")
    if (old := inputs.known) is not None and "item" in old:
        gone = new.filter(pl.col("label").is_null())["item"].implode()
        old = old.filter(~as_text(old["item"]).is_in(gone).fill_null(False))
        inputs = replace(inputs, known=old if len(old) else None)
    new = new.drop_nulls("label").select("item", "label")
    return backend.merge(inputs, Inputs(known=new)) if len(new) else inputs
