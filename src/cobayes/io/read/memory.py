"""What earlier tables left behind. Each is read in the light of it, in a fit as in an update."""

import hashlib
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import polars as pl

from cobayes.inputs import TIME, Inputs
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.ids import unrefined
from cobayes.io.read.cells.lists import stack
from cobayes.io.read.cells.spelling import distinct_labels
from cobayes.io.read.layout import COMPARED, Layout
from cobayes.io.read.sheet import Sheet

_SAVED = ("tables", "classes", "options", "ends", "nested", "accounts", "owners", "batches")
_BALLOTS = {"item": pl.String(), "assessor": pl.String(), "time": TIME}


@dataclass
class Memory:
    stated: Layout = field(default_factory=Layout)  # by the user, for the first fit
    tables: list[dict[str, Any]] = field(default_factory=list)  # each header, and its layout
    classes: list[str] = field(default_factory=list)  # labels that are not in doubt
    options: list[str] = field(default_factory=list)  # of multi-select answers
    ends: list[str] = field(default_factory=list)  # of a numeric scale that began without votes
    nested: list[str] = field(default_factory=list)  # the items' columns that hold JSON
    accounts: dict[str, str] = field(default_factory=dict)  # Label Studio's -> an assessor
    owners: list[str] = field(default_factory=list)  # who run Label Studios of their own
    batches: list[dict[str, Any]] = field(default_factory=list)  # tables that lack some id
    anonymous: bool = False
    has_votes: bool = False
    compares: bool | None = None  # whether the votes are comparisons, if that is known
    texts: dict[str, dict[str, str]] = field(default_factory=dict)  # of some items; not saved
    votes: list[pl.DataFrame] = field(default_factory=list)
    items: list[pl.DataFrame] = field(default_factory=list)

    @classmethod
    def of(cls, earlier: Inputs | None) -> "Memory":
        if earlier is None:
            return cls()
        saved = deepcopy(earlier.layout)
        if "tables" not in saved and earlier.votes is not None:  # as the first release saved it
            saved["classes"] = distinct_labels(earlier.votes["label"])
        return cls(
            Layout.of({part: saved[part] for part in saved.keys() & vars(Layout()).keys()}),
            **{name: saved[name] for name in _SAVED if name in saved},
            anonymous=earlier.anonymous,
            has_votes=earlier.votes is not None or bool(earlier.parts),
            compares=_compares(earlier),
            votes=[table for table in [earlier.votes] if table is not None],
            items=[table for table in [earlier.items] if table is not None],
        )

    def copy(self) -> "Memory":
        """For an attempt that may name accounts."""
        return replace(self, owners=list(self.owners))

    def saved(self) -> dict[str, Any]:
        """As `Inputs.layout`."""
        return self.stated.parts() | {n: getattr(self, n) for n in _SAVED if getattr(self, n)}

    def layout_of(self, sheet: Sheet) -> Layout | None:
        """How a table with the same columns was read."""
        header = _header(sheet)
        return next((Layout.of(t["layout"]) for t in self.tables if t["columns"] == header), None)

    def layouts(self) -> list[Layout]:
        return [Layout.of(table["layout"]) for table in self.tables]

    def remember(self, sheet: Sheet, layout: Layout) -> None:
        if self.layout_of(sheet) is None:
            parts = layout.without("labels", "abstain").parts()
            self.tables.append({"columns": _header(sheet), "layout": parts})

    def ballots(self) -> pl.DataFrame:
        """The item, assessor and time of each earlier vote, by the ids that its table gave."""
        tables = [
            table.select(
                (pl.col(name) if name in table else pl.lit(None))
                .cast(dtype, strict=False)
                .alias(name)
                for name, dtype in _BALLOTS.items()
            )
            for table in self.votes
        ]
        ballots = pl.concat([pl.DataFrame(schema=_BALLOTS), *tables])
        return ballots.with_columns(unrefined(ballots["item"].str.strip_chars(), self.options))

    def people(self) -> set[str]:
        return {str(name) for table in self.votes for name in table["assessor"].unique()}

    def described(self, questions: list[str]) -> pl.DataFrame:
        """The earlier items' columns as text, by the ids of the items before they were divided."""
        tables = [pl.DataFrame(map(profile.as_text, t)) for t in self.items if "item" in t]
        items = stack(tables) if tables else pl.DataFrame(schema={"item": pl.String})
        return items.with_columns(unrefined(items["item"], [*self.options, *questions]))

    def batch(self, sheet: Sheet, layout: Layout, *, by_columns: bool) -> int:
        """The number of a table without ids, which it shares with one that it repeats or extends.

        With `by_columns`, only the tables that share a column of votes are counted.
        """
        rows = pl.DataFrame(
            [profile.as_text(sheet.frame[n]) for n in dict.fromkeys(layout.columns())]
        )

        @cache
        def digest(height: int) -> str:
            return hashlib.sha256(rows.head(height).write_csv().encode()).hexdigest()[:16]

        label = list(layout.label or ())
        kin = [b for b in self.batches if not by_columns or set(b["label"]) & set(label)]
        for number, batch in enumerate(kin):
            may_match = batch["rows"] == rows.height or 10 <= batch["rows"] < rows.height
            if may_match and batch["digest"] == digest(batch["rows"]):
                batch |= {"rows": rows.height, "digest": digest(rows.height)}
                sheet.note("starts with the rows of an earlier table, which count once")
                return number
        if kin:
            sheet.note("its rows have no ids to know them by, and are added as new")
        self.batches.append({"label": label, "rows": rows.height, "digest": digest(rows.height)})
        return len(kin)


def _compares(earlier: Inputs) -> bool | None:
    if earlier.votes is not None:
        return "left" in earlier.votes
    tables = earlier.layout.get("tables")
    return tables[0]["layout"].get("form") in COMPARED if tables else None


def _header(sheet: Sheet) -> list[str]:
    return sorted(cells.name for cells in sheet.frame if cells.count())
