"""The vocabularies and bins of a fit, frozen so that any later input is encoded the same way."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from cobayes.compute import Floats, Ints
from cobayes.data import tables
from cobayes.data.encoding import NO_VOTES, no_usable_votes
from cobayes.data.features import Column
from cobayes.data.ids.distinct import distinct, distinct_texts
from cobayes.data.ids.names import NameIndex
from cobayes.data.ids.vocabulary import MISSING
from cobayes.data.labels.classes import Classes, numbers_of
from cobayes.data.labels.scale import Scale
from cobayes.data.labels.strays import level_codes
from cobayes.data.soft import as_one
from cobayes.data.statements import NAMING, has_triples, name_items
from cobayes.data.tally import tally, with_confidence
from cobayes.data.text import as_numbers, as_text, retype
from cobayes.errors import InputError
from cobayes.inputs import CONFIDENCE, TRIPLE, Inputs
from cobayes.io.read.cells.spelling import label_key
from cobayes.model.expertise.features import Feature
from cobayes.model.saving import saved
from cobayes.model.votes import Votes

LABEL_TYPES = {"text": pl.String, "truth": pl.Boolean, "whole": pl.Int64, "number": pl.Float64}

_ONE_ITEM = 200  # votes, up to which it is worth a look whether all are on one item
_NOBODY = pl.DataFrame()


class Batch(NamedTuple):
    """Votes to apply a model to. Items are in the order in which they appear."""

    items: pl.DataFrame  # item[, subject, relation, object], then the user's columns
    assessors: pl.DataFrame  # assessor, then the user's columns; empty if there are none
    rows: Ints  # [assessor] in the schema, or -1 for a newcomer
    votes: Votes
    dropped: Counter[str]
    places: Floats | None  # [label] of a rating


@saved
@dataclass(frozen=True)
class Schema:
    classes: tuple[str, ...]
    label_type: str  # a key of `LABEL_TYPES`
    true_class: int | None
    abstain: tuple[str, ...]
    assessors: tuple[str, ...]  # the one name "" where votes have no names
    item_columns: tuple[Column, ...]
    assessor_columns: tuple[Column, ...]
    scale: Scale
    criteria: tuple[str, ...]  # of ratings, if there are several
    samplers: tuple[str, ...]  # as in `Dataset`

    @cached_property
    def labels(self) -> pl.Series:
        return retype(pl.Series("label", self.classes), LABEL_TYPES[self.label_type]())

    @cached_property
    def _classes(self) -> Classes:
        return Classes(self.classes)

    @cached_property
    def _labels(self) -> dict[str | None, int]:
        """The spellings met so far."""
        return {None: MISSING}

    @cached_property
    def _assessors(self) -> NameIndex:
        return NameIndex(self.assessors)

    def features(self, columns: tuple[Column, ...], table: pl.DataFrame) -> list[Feature]:
        return [column.encode(table[column.name]) for column in columns if column.name in table]

    def encode(self, inputs: Inputs, *, unvoted: bool = False) -> Batch:
        """The votes and features of `inputs`; if `unvoted`, also of the items without a vote."""
        votes = NO_VOTES if inputs.votes is None else inputs.votes
        given, name = inputs.items, tables.source(inputs, "votes")
        if self.samplers:
            average = self.scale.kind == "numeric"
            votes = as_one(votes, self.samplers, self.abstain, average, self.classes)
        ids, triples = {"votes": votes, "items": given}, None
        if has_triples(votes) or (given is not None and has_triples(given)):
            naming = name_items({role: table for role, table in ids.items() if table is not None})
            named, triples = naming.items, naming.statements
        else:
            named = {role: table["item"] for role, table in ids.items() if table is not None}
        item, ids_ = _number_items(_in_turn(named) if unvoted else named["votes"])
        item = item[: len(votes)]
        # The urn of guesses is approximate, so votes must come in one order in any batch.
        assessor, spelled = distinct_texts(votes["assessor"])
        voters = sorted({(self._assessors.row(text), text) for text in spelled if text is not None})
        place = {text: code for code, (_, text) in enumerate(voters)}
        assessor = np.array([place.get(text or "", MISSING) for text in spelled], np.int32)[
            assessor
        ]
        label, spelled = distinct_texts(votes["label"])
        codes, places = self._codes(spelled, name)
        label = codes[label]

        sizes = len(ids_), len(voters), len(self.classes if places is None else places)
        tallied, usable = tally(votes, (item, assessor, label), sizes)
        standing, conflicting = tallied.without_conflicts()
        dropped = Counter(inputs.dropped)
        dropped.update({"empty or abstained": len(votes) - usable, "conflicting": conflicting})
        dropped.update(repeated=usable - conflicting - len(standing.label))
        if not len(ids_):
            raise no_usable_votes(dropped, name)

        items, assessors = ids_.to_frame("item"), _NOBODY
        if triples is not None:
            items = _beside(items, triples.select(TRIPLE), triples["item"], "statements")
        if given is not None:
            source = tables.source(inputs, "items")
            columns = [cells for cells in given.get_columns() if cells.name not in NAMING]
            table = tables.with_probabilities(columns, self._classes, self.labels, source)
            items = _beside(items, table, named["items"], source)
        if inputs.anonymous or self.assessors == ("",):
            standing.assessor[:], voters = 0, [(self._assessors.row(""), "")]
        elif inputs.assessors is not None:
            assessors = pl.DataFrame({"assessor": [text for _, text in voters]})
            table = inputs.assessors.drop("assessor")
            assessors = _beside(assessors, table, inputs.assessors["assessor"], "assessors")
        coded = Votes(standing.starts, standing.assessor, standing.label, len(voters), sizes[2])
        if CONFIDENCE in votes and len(voters) == sizes[1]:
            coded = with_confidence(coded, votes, (item, assessor, label))
        rows = np.array([row for row, _ in voters], np.int64)
        return Batch(items, assessors, rows, coded, +dropped, places)

    def _codes(self, labels: list[str | None], source: str) -> tuple[Ints, Floats | None]:
        """Each label's code, and the codes' places. A numeric scale takes any number."""
        places = self.scale.places
        numbers: Floats = np.full(len(labels), np.nan)
        if self.scale.kind == "numeric" and numbers_of(self.classes[:1]) is not None:
            given = as_numbers(pl.Series(labels, dtype=pl.String))
            no_vote = as_numbers(pl.Series(self.abstain, dtype=pl.String)).to_numpy()
            numbers = np.where(np.isin(given.to_numpy(), no_vote), np.nan, given.to_numpy())
        is_number, codes = np.isfinite(numbers), np.empty(len(labels), np.int32)
        codes[~is_number] = [self._label(labels[n], source) for n in np.flatnonzero(~is_number)]
        if is_number.any():
            places, codes[is_number] = np.unique(numbers[is_number], return_inverse=True)
        return codes, places

    def _label(self, label: str | None, source: str) -> int:
        if label not in self._labels:
            key, code = label_key(label), self._classes.find(label)
            is_vote = key not in ("", "nan", *map(label_key, self.abstain))
            if code is None and is_vote and self._is_between_levels(key):
                code = int(level_codes([key], self.classes, ())[0])
            if code is None and is_vote:
                takes = "numbers" if self.scale.kind == "numeric" else self._classes
                raise InputError(
                    f"{source}: the model has no class {label!r}, only {takes}; "
                    "respell or remove those votes, or fit again with them"
                )
            if code is None:
                return MISSING
            self._labels[label] = code
        return self._labels[label]

    def _is_between_levels(self, label: str) -> bool:
        numbers = numbers_of([label, *self.classes]) if self.scale.kind == "ordinal" else None
        return numbers is not None and numbers.min() < numbers[0] < numbers.max()


def _in_turn(ids: dict[str, pl.Series]) -> pl.Series:
    parts = [part for part in ids.values() if len(part)] or [ids["votes"]]
    return pl.concat(parts if parts[0].dtype == parts[-1].dtype else map(as_text, parts))


def _number_items(ids: pl.Series) -> tuple[Ints, pl.Series]:
    """Each row's code in the order of appearance, `MISSING` for a gap, and the distinct ids."""
    if len(ids) <= _ONE_ITEM and len(texts := distinct_texts(ids)[1]) == 1 and texts[0]:
        return np.zeros(len(ids), np.int32), ids.slice(0, 1)
    codes, firsts = distinct(ids)
    ids = ids.gather(firsts)
    text = as_text(ids)
    if not text.has_nulls() and (ids.dtype.is_integer() or text.equals(ids)):
        return codes, ids
    again, firsts = distinct(text)
    kept = text.gather(firsts).is_not_null().to_numpy()
    recoded = np.where(kept, np.cumsum(kept) - 1, MISSING).astype(np.int32)
    return recoded[again][codes], retype(text.gather(firsts[kept]), ids.dtype)


def _beside(frame: pl.DataFrame, table: pl.DataFrame, ids: pl.Series, name: str) -> pl.DataFrame:
    """`frame`, whose first column has ids, with the rows of `table` that have the same `ids`."""
    own = frame.to_series()
    if ids.equals(own):
        return frame.hstack(table.get_columns())
    codes = distinct(pl.concat([as_text(own), as_text(ids)]))[0][len(own) :]
    codes[codes >= len(own)] = MISSING
    return frame.hstack(tables.aligned(table, codes, own, name))
