"""A result whose criteria have different scales, each of which is served as a result of its own."""

import numpy as np
import polars as pl

from cobayes.compute import Ints
from cobayes.data.text import as_text
from cobayes.io.read.cells import JOINT
from cobayes.result.ask.advice import Advice
from cobayes.result.criteria import Rubric
from cobayes.serve.forms import Form
from cobayes.serve.limits import Refusal
from cobayes.serve.snapshot import Items, Snapshot


class Mixed(Snapshot):
    """Codes run through one part after another. The parts take turns in `order`."""

    form = Form("mixed", [])

    def __init__(self, result: Rubric) -> None:
        super().__init__(result)
        self.parts = [Items(part, None) for part in result.parts]
        self._criteria = result.model.groups
        self._starts = np.cumsum([0, *(len(part.known) for part in self.parts)])
        self.ids = pl.concat([part.ids for part in self.parts])
        self.known = np.concatenate([part.known for part in self.parts])
        ranks = [np.argsort(part.order) / len(part.order) for part in self.parts]
        self.order: Ints = np.argsort(np.concatenate(ranks), kind="stable")
        codes = self.order[~self.known[self.order]]
        self.spares, self._places = self.ids.gather(codes), np.full(len(self.known), -1)
        self._places[codes] = np.arange(len(codes))

    def part(self, item: str) -> Items:
        """A new item is known by its criterion."""
        for part in self.parts:
            if part.code(item) is not None:
                return part
        for part, criteria in zip(self.parts, self._criteria, strict=True):
            if item.rpartition(JOINT)[2] in criteria:
                return part
        raise Refusal(404, f"The result has no item {item!r:.80}, and its id ends in no criterion.")

    def code(self, item: str) -> int | None:
        codes = zip(self._starts.tolist(), (part.code(item) for part in self.parts), strict=False)
        return next((start + code for start, code in codes if code is not None), None)

    def form_of(self, subject: str) -> Form:
        return self.part(subject).form

    def next(
        self, n: int, people: list[str] | None, each: int | None
    ) -> tuple[pl.DataFrame, Advice]:
        asked = self.result.next(n, assessor=people, capacity=each)
        subjects = as_text(asked["item"]).alias("subject")
        return pl.DataFrame([as_text(asked["assessor"]), subjects, asked["gain"]]), asked.advice

    def place(self, subject: str) -> int | None:
        code = self.code(subject)
        return None if code is None or self.known[code] else int(self._places[code])

    def cells(self, subject: str) -> dict[str, str]:
        return self.part(subject).cells(subject)

    def label_by(self, assessor: str, item: str, served: str | None) -> str | None:
        return self.part(item).label_by(assessor, item, served)

    def answer(self, item: str) -> str | None:
        return self.part(item).answer(item)
