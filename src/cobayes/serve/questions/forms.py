"""What a voter is asked for, and the check at the door on what they answer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from cobayes.data.labels.classes import Classes, numbers_of
from cobayes.inputs import JOINT
from cobayes.io.read.cells.ids import unrefined
from cobayes.io.read.cells.spelling import label_key
from cobayes.io.wording import listed
from cobayes.result.result import Result
from cobayes.serve import limits
from cobayes.serve.limits import Refusal

_MOST_BUTTONS = 11  # a listed numeric scale with more is typed in

Labels = list[tuple[str, str | None]]
"""Items, each with a label as the result spells it, or None for no vote."""


@dataclass(frozen=True)
class Form:
    """A question is about a *subject*: an item, or with tags the item behind `item#tag`."""

    kind: str  # class, tags, rating, number or preference
    options: list[str]
    range: list[float] | None = None
    abstain: frozenset[str] = frozenset()

    @staticmethod
    def of(result: Result, ends: list[float] | None) -> "Form":
        summary, layout = result.summary, result.inputs.layout
        scale, stated = result.options.scale or summary["scale"], layout.get("labels", [])
        abstain = frozenset(map(label_key, result.options.abstain))
        if "options" in layout:
            return Tags("tags", _in_order(layout["options"], stated))
        if scale == "numeric":
            if stated and (len(stated) <= _MOST_BUTTONS or numbers_of(stated) is None):
                return Form("rating", stated, None, abstain)
            words = list(result.model.schema.classes) if summary["votes"] else []
            if numbers_of(words) is None:
                return Form("rating", words, None, abstain)
            return Numbers("number", [], ends, abstain)
        options = summary.get("levels") or _in_order(summary["classes"], stated)
        return Form("rating" if scale == "ordinal" else "class", options, None, abstain)

    @property
    def of_one_item(self) -> "Form":
        """How a row of the result's items is answered."""
        return self

    def subjects(self, items: pl.Series) -> pl.Series:
        return items

    def items(self, subject: str) -> list[str]:
        return [subject]

    def alike(self, subject: str) -> list[str]:
        """The ways to put one question, of which a person gets only one."""
        return [subject]

    def named(self, subject: str) -> dict[str, str]:
        """For a program, in the columns of a vote."""
        return {"item": subject}

    def parts(self, item: str) -> tuple[str, str | None]:
        """Its subject, and its tag."""
        return item, None

    def labels(self, subject: str, answer: object) -> Labels:
        """What `answer` says; None says nothing. What a fit could not use is refused."""
        if answer is None or (self.abstain and label_key(answer) in self.abstain):
            return [(item, None) for item in self.items(subject)]
        return [(subject, self.label(answer))]

    def label(self, answer: object) -> str:
        if answer in self.options:
            return str(answer)
        code = self._classes.find(answer) if isinstance(answer, str | int | float) else None
        if code is None:
            raise Refusal(422, f"{answer!r:.80} is no label here; give one of {self._classes}.")
        return self.options[code]

    @cached_property
    def _classes(self) -> Classes:
        return Classes(tuple(self.options))

    def as_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "options": self.options, "range": self.range}

    def __str__(self) -> str:
        return f"one of {listed(self.options)}"


class Numbers(Form):
    def label(self, answer: object) -> str:
        low, high = self.range or (-limits.NUMBER, limits.NUMBER)
        try:
            number = float(str(answer))
        except ValueError:
            raise Refusal(422, f"{answer!r:.80} is no number.") from None
        if not low <= number <= high:
            raise Refusal(422, f"{answer!r:.80} is off the scale, which is {low:g} to {high:g}.")
        return repr(number + 0.0).removesuffix(".0")

    def __str__(self) -> str:
        return "a number"


class Tags(Form):
    @cached_property
    def of_one_item(self) -> Form:
        return Form("class", ["no", "yes"])

    def subjects(self, items: pl.Series) -> pl.Series:
        return unrefined(items, self.options)

    def items(self, subject: str) -> list[str]:
        return [f"{subject}{JOINT}{option}" for option in self.options]

    def parts(self, item: str) -> tuple[str, str | None]:
        tag = next((tag for tag in self.options if item.endswith(JOINT + tag)), None)
        return item.removesuffix(f"{JOINT}{tag}"), tag

    def labels(self, subject: str, answer: object) -> Labels:
        if self.parts(subject)[1]:
            return self.of_one_item.labels(subject, answer)
        if answer is None:
            return super().labels(subject, None)
        if not isinstance(answer, list):
            raise Refusal(422, f"Give a list of {self}, or an empty one.")
        ticked = set(map(self.label, answer))
        said = ("yes" if option in ticked else "no" for option in self.options)
        return list(zip(self.items(subject), said, strict=True))

    def __str__(self) -> str:
        return f"any of {listed(self.options)}"


def _in_order(names: list[str], stated: list[str]) -> list[str]:
    """As --labels lists them, and then the rest."""
    place = {label_key(name): n for n, name in enumerate(stated)}
    return sorted(names, key=lambda name: place.get(label_key(name), len(place)))
