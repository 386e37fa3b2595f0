"""A fitted result, laid out so that one item is quick to find."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from cobayes.compute import Floats, Ints
from cobayes.data.text import as_text
from cobayes.pipeline.arrivals import ARRIVAL
from cobayes.result.ask.tasks import blind_columns
from cobayes.result.result import Result
from cobayes.serve.content import for_people
from cobayes.serve.forms import Form

_STEP = 10_000  # ids at a time, so that other threads get their turn


class Vote(NamedTuple):
    label: str
    confidence: float | None = None


class Snapshot:
    """It never changes. Items go by their *code*, which is their row in the result's items."""

    def __init__(self, result: Result, ends: list[float] | None) -> None:
        self.result, self.form = result, Form.of(result, ends)
        self.dataset = dataset = result.analysis.dataset
        self.ids = as_text(result.items["item"])
        self.codes: dict[str, int] = {}
        for start in range(0, len(self.ids), _STEP):
            self.codes.update(zip(self.ids[start : start + _STEP], range(start, start + _STEP)))  # noqa: B905
        self.assessors = as_text(dataset.assessors["assessor"]).fill_null("").to_list()
        self.assessor_codes = {name: code for code, name in enumerate(self.assessors)}
        self.labels = as_text(dataset.labels).to_list()
        self.known = dataset.known >= 0
        self.order: Ints = np.argsort(-self._doubt(), kind="stable")  # the least sure first
        hints = [*result.summary["classes"], *self.form.options]
        self.shown = for_people(blind_columns(dataset.items, hints))
        votes = result.inputs.votes
        self.arrived = votes[ARRIVAL].count() if votes is not None and ARRIVAL in votes else 0

    def code(self, item: str) -> int | None:
        """Derived statements have none: they take no votes."""
        code = self.codes.get(self.dataset.codebook.items.aliases.get(item, item))
        return code if code is not None and code < len(self.known) else None

    def row(self, item: str) -> dict[str, Any]:
        code = self.codes.get(item, self.code(item))
        return {} if code is None else self.result.items.row(code, named=True)

    def votes(self, item: str) -> dict[str, Vote]:
        """By assessor. Votes without a name get one that no caller can have."""
        if (code := self.code(item)) is None:
            return {}
        votes = self.result.analysis.shards.take(np.array([code])).votes
        sure = (
            [np.nan] * len(votes.label) if votes.confidence is None else votes.confidence.tolist()
        )
        rows = zip(votes.assessor.tolist(), votes.label.tolist(), sure, strict=True)
        return {
            self.assessors[who] or f"\0{n}": Vote(self.labels[label], p if p == p else None)
            for n, (who, label, p) in enumerate(rows)
        }

    def label_by(self, assessor: str, item: str) -> str | None:
        code, who, votes = self.code(item), self.assessor_codes.get(assessor), self.dataset.votes
        if code is None or who is None:
            return None
        start, end = votes.starts[code : code + 2]
        voters = votes.assessor[start:end].tolist()
        return self.labels[votes.label[start + voters.index(who)]] if who in voters else None

    def voted_by(self, assessor: str) -> Ints:
        """The codes of those items."""
        votes = self.dataset.votes
        rows = np.flatnonzero(votes.assessor == self.assessor_codes.get(assessor, -1))
        return np.searchsorted(votes.starts, rows, "right") - 1

    def answer(self, item: str) -> str | None:
        code = self.code(item)
        known = code is not None and self.known[code]
        return self.labels[self.dataset.known[code]] if known else None

    def cells(self, subject: str) -> dict[str, str]:
        """What may be shown of a subject or an item: its own columns, and its id if need be."""
        whole, tag = self.form.parts(subject)
        code = self.code(self.form.items(whole)[0])
        row = self.shown.row(code, named=True) if code is not None and self.shown.width else {}
        cells = {name: str(cell) for name, cell in row.items() if cell is not None and cell == cell}
        return (cells or {"item": whole}) | ({"tag": tag} if tag else {})

    @cached_property
    def label_counts(self) -> list[dict[str, Any]]:
        items = self.result.items
        if "label" not in items:
            return []
        labels = as_text(items.filter(pl.col("known") | ~pl.col("tie"))["label"]).drop_nulls()
        return labels.value_counts(name="items").sort("label").to_dicts()

    def _doubt(self) -> Floats:
        items = self.result.items.head(len(self.known))
        if "confidence" in items:
            return (1 - items["confidence"]).to_numpy()
        return (items["value_high"] - items["value_low"]).to_numpy()
