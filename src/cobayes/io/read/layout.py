"""A layout: where the votes are in a table, as one value that can be stated, checked and saved."""

import csv
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cobayes.errors import InputError
from cobayes.inputs import FILE
from cobayes.io.read import names
from cobayes.io.wording import listed

FORMS = {
    "long": "a row for each vote",
    "unnamed": "a row for each vote, by assessors who are not named",
    "files": "one assessor's own votes",
    "one-hot": "a row for each vote and a column for each class",
    "wide": "a row for each item and a column for each assessor",
    "survey": "a row for each assessor and a column for each item",
    "lists": "a list of votes in each row",
    "counts": "counts of votes for each class",
    "pairs": "comparisons",
    "rankings": "rankings",
    "best-worst": "best-worst choices",
}
COMPARED = ("pairs", "rankings", "best-worst")
TOOLS = {
    "label-studio": "Label Studio",
    "mturk": "Mechanical Turk",
    "toloka": "Toloka",
    "crowdflower": "CrowdFlower",
    "qualtrics": "Qualtrics",
    "forms": "an online form",
    "jspsych": "jsPsych",
    "argilla": "Argilla",
    "prodigy": "Prodigy",
    "doccano": "doccano",
    "potato": "Potato",
    "zooniverse": "Zooniverse",
    "inspect": "Inspect",
    "promptfoo": "promptfoo",
    "lm-eval": "lm-evaluation-harness",
}
COLUMNS = ("item", "assessor", "label", "time", "count", "left", "right", "prompt")
_LISTS = (*COLUMNS, "labels", "abstain", "winner")
_FLAGS = ("item", "assessor", "label", "split", "labels")

Columns = tuple[str, ...] | None


@dataclass(frozen=True)
class Layout:
    """None leaves a part to be guessed, and an empty tuple says that there is no such column.

    As a user states them, columns may be lists, ranges or patterns; `on` gives their names.
    """

    tool: str | None = None
    form: str | None = None
    sheet: str | None = None  # of a workbook, an archive or a JSON envelope
    header: str | None = None  # "no" if the first row is data
    item: Columns = None  # several are joined; with none, the row's number
    assessor: Columns = None
    label: Columns = None
    time: Columns = None
    count: Columns = None  # how many items or votes each row stands for
    split: str | None = None  # between the members of a list in one cell
    blank: str | None = None  # the label that an empty cell of a wide table stands for
    labels: tuple[str, ...] | None = None  # the classes
    abstain: tuple[str, ...] | None = None
    left: Columns = None  # of comparisons, as are the rest
    right: Columns = None
    prompt: Columns = None
    winner: tuple[str, ...] | None = None  # "item", "side", or the codes of the four verdicts

    @classmethod
    def of(cls, statement: str | Mapping[str, Any] | None = None, **options: Any) -> "Layout":
        """From `wide item=id label=a,b` or a mapping of the same parts; `options` overrule it."""
        parts = _parsed(statement) if isinstance(statement, str) else dict(statement or {})
        if strange := parts.keys() - vars(cls()).keys():
            raise InputError(
                f"--layout has no part {listed(sorted(strange))}. "
                f"Choose from {', '.join(vars(cls()))}."
            )
        parts |= {part: value for part, value in options.items() if value not in (None, "", [], ())}
        for part in ("labels", "winner"):
            if isinstance(written := parts.get(part), str):
                parts[part] = [name.strip() for name in next(csv.reader([written]), [])]
        layout = cls(**{part: _value(part, v) for part, v in parts.items() if v is not None})
        for part, known in (("form", FORMS), ("tool", TOOLS), ("header", ("yes", "no"))):
            if getattr(layout, part) not in (None, *known):
                raise InputError(
                    f"--layout has no {part} {getattr(layout, part)!r}. "
                    f"Choose from {', '.join(known)}."
                )
        return layout

    @property
    def is_unnamed(self) -> bool:
        return self.form in ("unnamed", "counts") or (
            self.form in ("lists", "one-hot") and not self.assessor
        )

    @property
    def compares(self) -> bool:
        return self.form in COMPARED

    @property
    def names_file(self) -> bool:
        """Whether an id has the part `file`, which is each table's name unless a column is."""
        return FILE in ",".join((*(self.item or ()), *(self.assessor or ()))).split(",")

    @property
    def sides(self) -> tuple[str, ...]:
        return (*(self.left or ())[:1], *(self.right or ())[:1])

    def parts(self) -> dict[str, Any]:
        """What is stated, in the types of JSON."""
        stated = {part: value for part, value in vars(self).items() if value is not None}
        return {part: list(v) if isinstance(v, tuple) else v for part, v in stated.items()}

    def __or__(self, other: "Layout") -> "Layout":
        return replace(self, **{part: getattr(other, part) for part in other.parts()})

    def without(self, *parts: str) -> "Layout":
        return replace(self, **dict.fromkeys(parts))

    def on(self, columns: Sequence[str]) -> "Layout":
        """With the names of the columns that it means, and without the parts that are not there."""
        found: dict[str, Any] = {}
        for part in COLUMNS:
            if wanted := getattr(self, part):
                chosen = names.select(columns, wanted)
                found[part] = chosen and tuple(chosen)
        if found.get("label") and any("*" in each for each in self.label or ()):
            ids = {name for part in found if part != "label" for name in found[part] or ()}
            ids |= {name for name in columns if names.roles(name) & {"item", "assessor"}}
            found["label"] = tuple(name for name in found["label"] if name not in ids)
        return replace(self, **found)

    def in_full(self) -> "Layout":
        """The statement by which a user insists on this layout."""
        return Layout(self.tool, None if self.tool else self.form, label=self.label)

    @property
    def is_in_full(self) -> bool:
        return bool(self.label and (self.form or self.tool))

    def columns(self) -> list[str]:
        return [name for part in COLUMNS for name in getattr(self, part) or ()]

    def flags(self, columns: Sequence[str]) -> str:
        """The options that state this layout of a table with these columns."""
        texts = self.parts()
        for part in texts.keys() & COLUMNS:
            texts[part] = names.spelled(columns, texts[part])
        for part in texts.keys() & {"labels", "winner"}:
            texts[part] = ",".join(f'"{x}"' if "," in x else x for x in texts[part])
        flags = [(part, texts.pop(part)) for part in _FLAGS if texts.get(part)]
        flags += [("abstain", label) for label in texts.pop("abstain", ())]
        words = [texts.pop(part) for part in ("tool", "form") if part in texts]
        words += [f'{part}="{v}"' if " " in v else f"{part}={v}" for part, v in texts.items()]
        flags = [("layout", " ".join(words))] * bool(words) + flags
        return " ".join(f"--{part} {_quoted(text)}" for part, text in flags)


def _parsed(statement: str) -> dict[str, Any]:
    try:
        words = [word.partition("=") for word in shlex.split(statement)]
    except ValueError:
        raise InputError(f"--layout {statement!r} has a quote that does not close.") from None
    return {
        part if is_set else "tool" if part in TOOLS else "form": value if is_set else part
        for part, is_set, value in words
    }


def _value(part: str, value: Any) -> Any:
    if part not in _LISTS:
        return {True: "yes", False: "no"}[value] if isinstance(value, bool) else str(value)
    return (
        tuple(map(str, value)) if isinstance(value, list | tuple) else (str(value),) * (value != "")
    )


def _quoted(text: str) -> str:
    return shlex.quote(text) if "'" in text else f"'{text}'"
