"""Criteria on different scales, such as 1 to 5 beside yes and no, which are fitted apart."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from cobayes.data.criteria import CRITERION, criterion_among, item_columns
from cobayes.data.labels.scale import DECIDING_VOTES, UNORDERED, decide_scale
from cobayes.data.labels.strays import MOST_LEVELS
from cobayes.data.soft import encode_soft
from cobayes.data.text import as_numbers, as_text
from cobayes.errors import InputError
from cobayes.inputs import Inputs, Options
from cobayes.io.read.cells.spelling import label_key
from cobayes.io.store.parts import read_part
from cobayes.pipeline.scaling import MOST_CRITERIA, needs_classes

Groups = tuple[tuple[str, ...], ...]
"""The criteria on each scale."""

_BY_ITEM = "votes", "items", "known", "draws", "batches"
_SHARED = 0.9  # of a criterion's votes, which are on the labels of another with the same scale
_FEW_VOTES, _MANY_VOTES = 20, 1000  # that show where a scale ends, and its kind beyond chance
_RUBRIC = 20  # criteria at most; more are rather topics, whose whole numbers may well be codes


class _Use(NamedTuple):
    """What the votes on one criterion are like."""

    labels: Counter[str]
    kind: str | None  # "numeric", "ordinal" or "classes"; None for whole numbers that may be either
    top: float | None  # of levels that are numbers

    def takes(self, other: "_Use") -> bool:
        """Whether `other`, which has no more labels, is on this scale."""
        if "numeric" in (self.kind, other.kind) and len(other.labels) > 1:
            return self.kind == other.kind
        shared = sum(votes for label, votes in other.labels.items() if label in self.labels)
        if len(other.labels) == 1:  # it cannot be fitted alone
            return bool(shared) or (self.kind == "numeric" and other.top is not None)
        if shared < _SHARED * other.labels.total():
            return False
        if self.top is None or other.top is None or other.labels.total() < _FEW_VOTES:
            return True
        if {self.kind, other.kind} == {"ordinal", "classes"}:
            is_clear = min(self.labels.total(), other.labels.total()) >= _MANY_VOTES
            return not is_clear and self.top == other.top
        return self.kind == "classes" or other.top >= self.top - 1


def groups_of(inputs: Inputs, options: Options) -> Groups:
    """Empty if one scale serves all the criteria, or the user has stated one."""
    is_stated = options.scale or "labels" in inputs.layout or inputs.prior is not None
    if is_stated or needs_classes(inputs, options) or not _names_criteria(inputs):
        return ()
    votes = read_part(inputs.parts[0]) if inputs.parts else inputs.votes
    if votes is None or "item" not in votes or "subject" in votes:
        return ()
    votes = votes.filter(as_text(votes["label"]).is_not_null())
    of_vote = _criterion_of(votes["item"], inputs)
    if not 1 < of_vote.n_unique() <= MOST_CRITERIA:
        return ()
    tables = votes.with_columns(of_vote).partition_by(CRITERION, as_dict=True, include_key=False)
    uses = {name: _use(table, inputs, options) for (name,), table in tables.items()}
    if len(uses) > _RUBRIC:
        uses = {name: use._replace(kind=use.kind or "classes") for name, use in uses.items()}
    groups: dict[str, list[str]] = {}
    for name in sorted(uses, key=lambda name: (-len(uses[name].labels), name)):
        first = next((first for first in groups if uses[first].takes(uses[name])), name)
        groups.setdefault(first if uses[name].labels else next(iter(groups), name), []).append(name)
    return tuple(sorted(tuple(sorted(names)) for names in groups.values())) * (len(groups) > 1)


def split(inputs: Inputs, groups: Groups) -> list[Inputs]:
    """The inputs of each group. Items whose criterion has no vote go with the first."""
    place = {name: n for n, names in enumerate(groups) for name in names}
    parts: list[dict[str, pl.DataFrame | None]] = [{} for _ in groups]
    for role in _BY_ITEM:
        if (table := getattr(inputs, role)) is not None:
            group = _criterion_of(table["item"], inputs).replace_strict(place, default=0)
            for n, part in enumerate(parts):
                part[role] = rows if len(rows := table.filter(group == n)) else None
    return [replace(inputs, dropped={}, notes=(), **part) for part in parts]  # type: ignore[arg-type]


def criteria_in(inputs: Inputs) -> pl.Series:
    """Those that have votes."""
    assert inputs.votes is not None
    if not _names_criteria(inputs):
        raise InputError("the votes name no criterion; name each item's as the fit's votes did")
    return _criterion_of(inputs.votes["item"].unique(), inputs).unique()


def _names_criteria(inputs: Inputs) -> bool:
    items = pl.DataFrame(schema={"item": pl.String}) if inputs.items is None else inputs.items
    return "item" in items and bool(criterion_among(item_columns(inputs.layout, items.clear())))


def _criterion_of(ids: pl.Series, inputs: Inputs) -> pl.Series:
    """By a part of the id, or by a column of the items; "" where there is none."""
    ids = as_text(ids).alias("item")
    items = ids.unique().to_frame()
    if (given := inputs.items) is not None:
        given = given.with_columns(as_text(given["item"])).unique("item", keep="last")
        items = items.join(given, on="item", how="left")
    columns = item_columns(inputs.layout, items)
    names = as_text(columns[criterion_among(columns) or CRITERION]).fill_null("")
    return ids.replace_strict(items["item"], names, default="").alias(CRITERION)


def _use(votes: pl.DataFrame, inputs: Inputs, options: Options) -> _Use:
    if len(votes) > DECIDING_VOTES:
        votes = votes.filter(as_text(votes["item"]).hash() % (len(votes) // DECIDING_VOTES) == 0)
    no_votes = set(map(label_key, options.abstain))
    labels = Counter[str]()
    for text, count in as_text(votes["label"]).value_counts().rows():
        if (key := label_key(text)) not in no_votes:
            labels[key] += count
    if len(labels) < 2:
        return _Use(labels, None, as_numbers(pl.Series([*labels], dtype=pl.String)).max())  # type: ignore[arg-type]
    dataset = encode_soft(Inputs(votes, anonymous=inputs.anonymous, names=inputs.names), options)
    scale = decide_scale(dataset.labels, dataset.votes)
    numbers = as_numbers(dataset.labels).to_numpy()
    numbers = numbers if scale.places is None else np.where(np.isnan(numbers), np.nan, scale.places)
    top = None if np.isnan(numbers).all() else float(np.nanmax(numbers))
    if top is None or scale.kind != "classes" or scale.reason == UNORDERED:
        return _Use(labels, scale.kind, top)
    return _Use(labels, "numeric" if top > MOST_LEVELS else None, top)
