"""A fitted result, laid out so that one question is quick to find."""

from abc import ABC, abstractmethod
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from cobayes.compute import Bools, Ints
from cobayes.data.criteria import criterion_among, item_columns
from cobayes.data.text import as_text
from cobayes.pipeline.arrivals import ARRIVAL
from cobayes.result.ask.advice import Advice
from cobayes.result.ask.tasks import blind_columns
from cobayes.result.error_rate import SETTLED
from cobayes.result.result import Result
from cobayes.serve.content import as_cells, for_people, names_image
from cobayes.serve.forms import Form

_STEP = 10_000  # ids at a time, so that other threads get their turn


class Vote(NamedTuple):
    label: str
    confidence: float | None = None


class Snapshot(ABC):
    """It never changes. `spares` are subjects to ask about without a plan, the neediest first."""

    form: Form
    spares: pl.Series

    def __init__(self, result: Result) -> None:
        self.result, votes = result, result.inputs.votes
        self.assessors: dict[str, dict[str, Any]] = {}  # on several scales, the figures of one
        names = as_text(result.assessors["assessor"]).fill_null("")
        for name, figures in zip(names, result.assessors.to_dicts(), strict=True):
            first = self.assessors.setdefault(name, figures)
            first["votes"] += figures["votes"] * (first is not figures)
        self.arrived = votes[ARRIVAL].count() if votes is not None and ARRIVAL in votes else 0

    @abstractmethod
    def next(
        self, n: int, people: list[str] | None, each: int | None
    ) -> tuple[pl.DataFrame, Advice]:
        """`Result.next`, as rows of assessor, subject and gain. `each` is the most for one."""

    @abstractmethod
    def place(self, subject: str) -> int | None:
        """Among the spares."""

    @abstractmethod
    def cells(self, subject: str) -> dict[str, str]:
        """What may be shown of it."""

    def form_of(self, subject: str) -> Form:
        return self.form

    def voted_by(self, assessor: str) -> Ints:
        """The places of those spares, as far as that is known."""
        return np.empty(0, np.int64)

    def label_by(self, assessor: str, item: str, served: str | None) -> str | None:
        """Their vote in the fit, where the last that came through the server was `served`."""
        return served

    def answer(self, item: str) -> str | None:
        return None

    def settled(self) -> int | None:
        """The items that need no more votes."""
        return None

    def label_counts(self) -> list[dict[str, Any]]:
        return []


class Items(Snapshot):
    """Of labels or ratings. Items go by their *code*, which is their row in the result's items."""

    def __init__(self, result: Result, ends: list[float] | None) -> None:
        super().__init__(result)
        self.form, self.dataset = Form.of(result, ends), result.analysis.dataset
        self.ids, self.labels = (
            as_text(result.items["item"]),
            as_text(self.dataset.labels).to_list(),
        )
        self._codes: dict[str, int] = {}
        for start in range(0, len(self.ids), _STEP):
            self._codes.update(zip(self.ids[start : start + _STEP], count(start)))
        self._names = as_text(self.dataset.assessors["assessor"]).fill_null("").to_list()
        self._assessors = {name: code for code, name in enumerate(self._names)}
        hints = [*result.summary["classes"], *self.form.options]
        self.shown = for_people(blind_columns(self.dataset.items, hints))
        some = self.shown.head(_STEP)
        self._is_told = some.width and 2 * some.n_unique() * len(self.form.items("")) >= len(some)
        columns = item_columns(result.inputs.layout, self.dataset.items)
        if criterion := criterion_among(columns):
            self.shown = pl.DataFrame(self.shown.to_dict() | {criterion: columns[criterion]})

        self.known = self.dataset.known >= 0
        items = result.items.head(len(self.known))
        doubt = (
            -items["confidence"]
            if "confidence" in items
            else items["value_high"] - items["value_low"]
        )
        self.order: Ints = np.argsort(-doubt.to_numpy(), kind="stable")  # the least sure first
        codes = self.order[~self.known[self.order]]
        subjects = self.form.subjects(self.ids.gather(codes))
        self.spares = subjects.unique(maintain_order=True)
        self._places = np.full(len(self.known), -1)  # [item] of its subject
        places = np.arange(len(self.spares))
        is_each = len(places) == len(codes)
        self._places[codes] = places if is_each else subjects.replace_strict(self.spares, places)

    def next(
        self, n: int, people: list[str] | None, each: int | None
    ) -> tuple[pl.DataFrame, Advice]:
        size = len(self.form.items(""))
        asked = self.result.next(n * size, assessor=people, capacity=each and each * size)
        subjects = self.form.subjects(as_text(asked["item"])).alias("subject")
        return pl.DataFrame([as_text(asked["assessor"]), subjects, asked["gain"]]), asked.advice

    @property
    def parts(self) -> list["Items"]:
        """One for each scale."""
        return [self]

    def part(self, item: str) -> "Items":
        return self

    def having(self, text: str) -> Bools:
        """[item] whether its id or a column has this text, in any letter case."""
        cells = (cells for cells in self.shown if cells.dtype == pl.String)
        hits = [
            each.str.to_lowercase().str.contains(text.lower(), literal=True).fill_null(False)
            for each in (self.ids.head(len(self.known)), *cells)
        ]
        return np.asarray(np.any(hits, axis=0))

    def code(self, item: str) -> int | None:
        """Derived statements have none: they take no votes."""
        code = self._codes.get(self.dataset.codebook.items.aliases.get(item, item))
        return code if code is not None and code < len(self.known) else None

    def place(self, subject: str) -> int | None:
        codes = (code for code in map(self.code, self.form.items(subject)) if code is not None)
        return next((int(self._places[code]) for code in codes if not self.known[code]), None)

    def row(self, item: str) -> dict[str, Any]:
        code = self._codes.get(item, self.code(item))
        return {} if code is None else self.result.items.row(code, named=True)

    def votes(self, item: str) -> dict[str, Vote]:
        """By assessor. Votes without a name get one that no caller can have."""
        if (code := self.code(item)) is None:
            return {}
        votes = self.result.analysis.shards.take(np.array([code])).votes
        sure = np.full(len(votes.label), np.nan) if votes.confidence is None else votes.confidence
        rows = zip(votes.assessor.tolist(), votes.label.tolist(), sure.tolist(), strict=True)
        return {
            self._names[who] or f"\0{n}": Vote(self.labels[label], None if np.isnan(p) else p)
            for n, (who, label, p) in enumerate(rows)
        }

    def label_by(self, assessor: str, item: str, served: str | None) -> str | None:
        code, who, votes = self.code(item), self._assessors.get(assessor), self.dataset.votes
        if code is None or who is None or not len(votes.label):
            return served
        start, end = votes.starts[code : code + 2]
        voters = votes.assessor[start:end].tolist()
        return self.labels[votes.label[start + voters.index(who)]] if who in voters else served

    def voted_by(self, assessor: str) -> Ints:
        votes = self.dataset.votes
        rows = np.flatnonzero(votes.assessor == self._assessors.get(assessor, -1))
        places = self._places[np.searchsorted(votes.starts, rows, "right") - 1]
        return places[places >= 0]

    def answer(self, item: str) -> str | None:
        code = self.code(item)
        known = code is not None and self.known[code]
        return self.labels[self.dataset.known[code]] if known else None

    def cells(self, subject: str) -> dict[str, str]:
        """Also of one tag's item. The id is shown only where the columns do not tell the item."""
        whole, tag = self.form.parts(subject)
        cells = as_cells(self.shown, self.code(self.form.items(whole)[0]))
        needs_id = not (cells and self._is_told) or names_image(whole)
        named = {"item": whole} if needs_id and whole not in cells.values() else {}
        return named | cells | ({"tag": tag} if tag else {})

    def settled(self) -> int | None:
        if self.form.kind == "number" or "confidence" not in self.result.items:
            return None
        is_sure = self.result.items["confidence"].head(len(self.known)) >= SETTLED
        unsure = self.form.subjects(self.ids.head(len(self.known)).filter(~is_sure))
        each = len(self.form.items(""))
        return len(is_sure) // each - (unsure.n_unique() if each > 1 else len(unsure))

    def label_counts(self) -> list[dict[str, Any]]:
        """The items that have each label, or each tag."""
        if "label" not in (items := self.result.items):
            return []
        items = items.filter(pl.col("known") | ~pl.col("tie"))
        labels = as_text(items["label"])
        if self.form.kind == "tags":
            ids = as_text(items["item"]).filter(labels.is_in(["yes", "true"]))
            return [
                {"label": tag, "items": ids.str.ends_with(ending).sum()}
                for tag, ending in zip(self.form.options, self.form.items(""), strict=True)
            ]
        return labels.drop_nulls().value_counts(name="items").sort("label").to_dicts()
