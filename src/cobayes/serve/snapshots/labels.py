"""A result of labels or ratings. It has a part for each scale, and most have just one."""

from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from cobayes.compute import Bools, Floats, Ints
from cobayes.data.criteria import criterion_among, item_columns
from cobayes.data.text import as_text
from cobayes.inputs import JOINT
from cobayes.result.ask.advice import Advice
from cobayes.result.ask.tasks import blind_columns
from cobayes.result.criteria import Rubric
from cobayes.result.labels.error_rate import SETTLED
from cobayes.result.result import Result
from cobayes.serve.limits import Refusal
from cobayes.serve.questions.content import as_cells, for_people, names_image
from cobayes.serve.questions.forms import Form
from cobayes.serve.snapshots import Snapshot

_STEP = 10_000  # ids at a time, so that other threads get their turn


class Vote(NamedTuple):
    label: str
    confidence: float | None = None


class Part:
    """The items on one scale. Each goes by its *code*, which is its row in the result's items."""

    def __init__(self, result: Result, ends: list[float] | None, last: Sequence["Part"]) -> None:
        """The `last` fit's parts spare it an index of the ids, if it has the same."""
        self.result, self.dataset = result, result.analysis.dataset
        self.form = Form.of(result, ends)
        self.ids = as_text(result.items["item"])
        self.labels = as_text(self.dataset.labels).to_list()
        same = [part._codes for part in last if part.ids.equals(self.ids)]
        self._codes: dict[str, int] = same[0] if same else _index(self.ids)
        self._aliases = self.dataset.codebook.items.aliases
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

    def doubt(self) -> Floats:
        """[item] on no scale in particular."""
        items = self.result.items.head(len(self.known))
        if "confidence" in items:
            return -items["confidence"].to_numpy()
        return (items["value_high"] - items["value_low"]).to_numpy()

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
        code = self._codes.get(self._aliases.get(item, item))
        return code if code is not None and code < len(self.known) else None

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
        return np.searchsorted(votes.starts, rows, "right") - 1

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


class Items(Snapshot):
    """Codes run through one part after another. In `order`, the least sure of each take turns."""

    parts: list[Part]

    def __init__(self, result: Result, ends: list[float] | None, last: Snapshot | None) -> None:
        super().__init__(result)
        earlier = last.parts if isinstance(last, Items) else []
        if isinstance(result, Rubric):
            self.parts = [Part(each, None, earlier) for each in result.parts]
            self.form, self._criteria = Form("mixed", []), result.model.groups
        else:
            self.parts = [part := Part(result, ends, earlier)]
            self.form, self.settled = part.form, part.settled()
            self.label_counts = part.label_counts()
        self._starts = np.cumsum([0, *(len(part.known) for part in self.parts)])[:-1].tolist()
        self.ids = pl.concat([part.ids.head(len(part.known)) for part in self.parts])
        self.known = np.concatenate([part.known for part in self.parts])
        parts = zip(self._starts, self.parts, strict=True)
        orders = [start + np.argsort(-part.doubt(), kind="stable") for start, part in parts]
        turns = np.concatenate([np.linspace(0, 1, len(each), endpoint=False) for each in orders])
        self.order: Ints = np.concatenate(orders)[np.argsort(turns, kind="stable")]

        codes = self.order[~self.known[self.order]]
        subjects = self.form.subjects(self.ids.gather(codes))
        self.spares = subjects.unique(maintain_order=True)
        self._places = np.full(len(self.known), -1)  # [item] of its subject
        places = np.arange(len(self.spares))
        is_each = len(places) == len(codes)
        self._places[codes] = places if is_each else subjects.replace_strict(self.spares, places)

    def part(self, item: str) -> Part:
        """A new item is known by its criterion."""
        for part in self.parts:
            if len(self.parts) == 1 or part.code(item) is not None:
                return part
        for part, criteria in zip(self.parts, self._criteria, strict=True):
            if item.rpartition(JOINT)[2] in criteria:
                return part
        raise Refusal(404, f"The result has no item {item!r:.80}, and its id ends in no criterion.")

    def code(self, item: str) -> int | None:
        for start, part in zip(self._starts, self.parts, strict=True):
            if (code := part.code(item)) is not None:
                return int(start + code)
        return None

    def next(
        self, n: int, people: list[str] | None, each: int | None
    ) -> tuple[pl.DataFrame, Advice]:
        size = len(self.form.items(""))
        asked = self.result.next(n * size, assessor=people, capacity=each and each * size)
        subjects = self.form.subjects(as_text(asked["item"])).alias("subject")
        return pl.DataFrame([as_text(asked["assessor"]), subjects, asked["gain"]]), asked.advice

    def place(self, subject: str) -> int | None:
        codes = (code for code in map(self.code, self.form.items(subject)) if code is not None)
        return next((int(self._places[code]) for code in codes if not self.known[code]), None)

    def voted_by(self, assessor: str) -> Ints:
        parts = zip(self._starts, self.parts, strict=True)
        places = self._places[np.concatenate([n + part.voted_by(assessor) for n, part in parts])]
        return np.asarray(places[places >= 0])

    def form_of(self, subject: str) -> Form:
        return self.part(subject).form

    def cells(self, subject: str) -> dict[str, str]:
        return self.part(subject).cells(subject)

    def label_by(self, assessor: str, item: str, served: str | None) -> str | None:
        return self.part(item).label_by(assessor, item, served)

    def answer(self, item: str) -> str | None:
        return self.part(item).answer(item)


def _index(ids: pl.Series) -> dict[str, int]:
    codes: dict[str, int] = {}
    for start in range(0, len(ids), _STEP):
        codes.update(zip(ids[start : start + _STEP].to_list(), count(start)))
    return codes
