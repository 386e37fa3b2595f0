"""`next`: from a fit and the user's wishes to a table of questions."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from cobayes.compute import Floats, Ints
from cobayes.errors import InputError
from cobayes.inputs import Inputs
from cobayes.io.read import Source, names, read_numbers, read_table
from cobayes.io.read.formats import is_path, source_list
from cobayes.io.store.outputs import check_output
from cobayes.io.write import write_table
from cobayes.pipeline.analysis import Analysis
from cobayes.result.ask.advice import WORTH, Advice, advise, corrections, unchecked
from cobayes.result.ask.greedy import Batch
from cobayes.result.ask.information import offers_of_all
from cobayes.result.ask.planning import Staff, hope, plan, plan_for_stranger, repetition
from cobayes.result.ask.stakes import Stakes, stakes_of
from cobayes.result.ask.tasks import expert_sheet, tallies, write_tasks
from cobayes.result.audit import check_size
from cobayes.result.frames import Frame
from cobayes.result.labels.predictions import find, find_assessors


class Questions(Frame):
    """A frame of `item, assessor, gain`, the best for its cost first. The gain is in bits."""

    advice: Advice
    _items: pl.DataFrame
    _tallies: pl.DataFrame | None  # each item's votes, for an expert
    _layout: dict[str, Any]
    _inputs: tuple[object, ...]

    def save(self, path: str | os.PathLike[str], *, tool: str | None = None) -> None:
        """Write the table, or the tasks for a `tool` to import: "label-studio" or "mturk".

        An expert's table also has the items' columns, their `votes` and an empty `label`.
        """
        check_output(path, self._inputs)
        if _holds_answers(path):
            raise InputError(f"{path}: holds answers, which would be lost. Name a new file.")
        if tool is not None:
            write_tasks(self, self._beside(self._items), path, tool, self._layout)
        elif self._tallies is not None:
            items, votes = self._beside(self._items), self._beside(self._tallies)["votes"]
            write_table(expert_sheet(self, items, votes, self._layout), path)
        else:
            write_table(self, path)

    def _beside(self, table: pl.DataFrame) -> pl.DataFrame:
        return self.select("item").join(table, on="item", maintain_order="left")


def _holds_answers(path: str | os.PathLike[str]) -> bool:
    """Whether it is a table whose column `label` someone has begun to fill in."""
    with suppress(InputError):
        return bool(read_table(path, ["item", "label"])["label"].count())
    return False


def next_questions(
    analysis: Analysis,
    linked: pl.DataFrame,
    n: int,
    *,
    assessor: object = None,
    pairs: Source | None = None,
    capacity: int | None = None,
    expert: bool = False,
    worth: float | None = None,
) -> Questions:
    """The `n` questions with the most expected information for their cost; fewer if no more exist.

    The options are those of `Result.next`.
    `linked` has the `Stakes` of items that rules link, if any do.
    """
    check_wishes(n, assessor, pairs, capacity, expert, worth)

    dataset, beliefs = analysis.dataset, analysis.posterior.probabilities
    stakes = Stakes.of_table(linked) if len(linked) else stakes_of(beliefs, None)
    cost: Floats
    if expert or (analysis.inputs.anonymous and assessor is None and pairs is None):
        share = 1.0 if expert else _usual_share(analysis, stakes)
        batch = plan_for_stranger(int(n), stakes, share)
        asked, cost = pl.Series("assessor", [None], pl.String), np.ones(1)
        in_crowd = np.zeros(1, np.bool_)
    else:
        staff = staff_for(analysis, assessor, capacity)
        batch = plan(analysis, int(n), stakes, staff, pair_codes(analysis, pairs))
        asked, cost = dataset.assessors["assessor"], staff.cost
        in_crowd = ~analysis.fit.crowd.trusted

    by_class = np.ascontiguousarray(beliefs.T)
    error = 1 - by_class.max(axis=0)
    worth = WORTH * float(np.median(cost)) if worth is None else worth
    errors, per_item = float(error.sum()), analysis.shards.per_item
    so_far = per_item[batch.item]
    by_crowd = in_crowd[batch.assessor] & (so_far > 0)
    upside = repetition(analysis, so_far)
    upside[by_crowd] *= hope(analysis, batch.item[by_crowd], batch.assessor[by_crowd])
    corrected = corrections(beliefs[batch.item], batch.gain, by_crowd, upside)
    early = not expert and unchecked(per_item, dataset.known, by_class.sum(axis=1), errors)
    advice = advise(corrected, cost[batch.assessor], errors, worth, early)
    votes = None
    if expert:
        votes = tallies(analysis.shards.take(batch.item).votes.counts(), dataset.labels)
    return questions_of(analysis, batch, asked, advice, votes, pairs)


def questions_of(
    analysis: Analysis,
    batch: Batch,
    assessors: pl.Series,
    advice: Advice,
    votes: pl.Series | None,
    pairs: Source | None,
) -> Questions:
    """`votes` [question] are in words, for an expert. The file of `pairs` is an input."""
    items = analysis.dataset.items[batch.item]
    return Questions.of(
        items.select("item", assessor=assessors.gather(batch.assessor), gain=batch.gain),
        advice=advice,
        _items=items.unique("item"),
        _tallies=None if votes is None else items.select("item", votes=votes),
        _layout=analysis.inputs.layout,
        _inputs=tuple(filter(is_path, (*analysis.inputs.files, *source_list(pairs)))),
    )


def check_wishes(
    n: int, assessor: object, pairs: object, capacity: int | None, expert: bool, worth: float | None
) -> None:
    check_size(n)
    check_size(capacity, "capacity")
    if worth is not None and not 0 < worth < np.inf:
        raise InputError(f"worth is {worth}; give a number above 0")
    if expert and not (assessor is None and pairs is None and capacity is None):
        raise InputError("an expert is no assessor; leave out --assessor, --pairs and --capacity")


def _usual_share(analysis: Analysis, stakes: Stakes) -> float:
    """Of the doubt about an item, which one more vote without a name removes."""
    posterior = analysis.posterior
    offers = offers_of_all(
        analysis.fit.crowd, posterior.probabilities, posterior.profile, np.arange(1)
    )
    return float(np.average(offers.share[offers.kind], weights=stakes.bits + 1e-12))


def staff_for(analysis: Analysis, wanted: object, capacity: int | None) -> Staff:
    table = analysis.dataset.assessors
    if not len(table):
        raise InputError(
            "the result has no assessors to ask; add them with `cobayes update --assessors`, "
            "or use --expert"
        )
    return staff_of(table, analysis.inputs, partial(find_assessors, analysis), wanted, capacity)


def staff_of(
    table: pl.DataFrame,
    inputs: Inputs,
    rows_of: Callable[[pl.Series], Ints],
    wanted: object,
    capacity: int | None,
) -> Staff:
    """From the `table` of assessors, in which `rows_of` finds those that are `wanted`."""

    def numbers(name: str) -> Floats:
        for column in names.matching(table.columns, name):
            source = inputs.names.get("assessors", "assessors")
            return read_numbers(table[column], source, between=(0, 1e12)).to_numpy().copy()
        return np.full(len(table), np.nan)

    cost, room = numbers("cost"), np.floor(numbers("capacity"))
    usual = float(np.median(cost[cost > 0])) if (cost > 0).any() else 1.0
    cost = np.maximum(np.nan_to_num(cost, nan=usual), 1e-6 * usual)  # free votes come first
    if wanted is not None:
        ids = wanted if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]
        chosen = rows_of(pl.Series("assessor", [*ids], strict=False))
        room[~np.isin(np.arange(len(room)), chosen)] = 0
    if capacity is not None:
        room[np.isnan(room)] = capacity
    return Staff(cost, room)


def pair_codes(analysis: Analysis, pairs: Source | None) -> tuple[Ints, Ints] | None:
    """The distinct pairs of item and assessor, sorted."""
    if pairs is None:
        return None
    codebook, table = analysis.dataset.codebook, read_table(pairs, ["item", "assessor"])
    items = find(codebook.items, table["item"])
    assessors = find_assessors(analysis, table["assessor"])
    keys = np.unique(items.astype(np.int64) * len(codebook.assessors) + assessors)
    return keys // len(codebook.assessors), keys % len(codebook.assessors)
