"""From a sheet to its votes: recall or detect the layout, extract the votes, and check them."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain

import polars as pl

from cobayes.inputs import FILE
from cobayes.io.read import checks, comparisons, exports, names
from cobayes.io.read.cells.nested import spread_records
from cobayes.io.read.cells.spelling import distinct_labels
from cobayes.io.read.checks import Reading, earlier
from cobayes.io.read.detect import detect_layout
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.exports import accounts, items
from cobayes.io.read.exports.export import ASKED_ITEM, ASSESSOR, Export, choose_question
from cobayes.io.read.extract import labels
from cobayes.io.read.extract.rows import extract_votes
from cobayes.io.read.formats.header import without_header
from cobayes.io.read.layout import COLUMNS, Layout
from cobayes.io.read.memory import Memory
from cobayes.io.read.sheet import Sheet
from cobayes.io.read.votes.messages import refusal
from cobayes.io.wording import listed

_LACKS_NAMES = "there is no 'assessor' column, while the earlier votes have names"
_SHAPE = ("tool", "form", "header", "count", "blank", "winner")  # of one kind of table


@dataclass
class Table:
    """A sheet that is being read as votes."""

    sheet: Sheet
    memory: Memory
    rater: str  # whose it is, if it turns out to be one assessor's
    is_alone: bool  # the only table that is given now
    beside: Sequence[pl.DataFrame] = ()  # the votes of the sheets before it
    export: Export | None = None
    whole: Sheet | None = None  # an export with its rejected rows
    is_understood: bool = False  # whether it holds votes, though their reading is in doubt

    def read(self, given: Layout) -> Reading:
        """`given` is what the user states now. A doubt that it does not overrule is a refusal."""
        stated = self._stated(given)
        try:
            return self._beside_earlier(self._attempt(stated), self.memory.stated | given)
        except Doubt as doubt:
            self.is_understood = bool(self.export or doubt.proposals or doubt.overrules)
            if self.export:
                stated |= Layout(self.export.layout.tool)
            elif stated.header is None and checks.looks_headerless(self.sheet):
                doubt = checks.no_header()
            raise refusal(
                doubt, self._sheet(stated), stated, lambda more: self._attempt(stated, more)
            ) from None

    def _beside_earlier(self, reading: Reading, said: Layout) -> Reading:
        """Only what the user `said` overrules these doubts, as a recalled layout is their cause."""
        if not (reading.layout.compares or reading.layout.tool):
            for doubt in (
                earlier.ids_name_the_same(reading, self.memory.texts),
                earlier.votes_replace_few(
                    reading, [*self.memory.votes, *self.beside], self.is_alone
                ),
            ):
                if doubt and not doubt.is_overruled(said):
                    raise doubt
        return reading

    def _stated(self, given: Layout) -> Layout:
        """What is said of this very table holds. What was said of others holds where it fits."""
        saved = self.memory.stated
        is_own = self.is_alone and bool(given.without("labels", "abstain").parts())
        stated = (Layout(labels=saved.labels, abstain=saved.abstain) if is_own else saved) | given
        if not is_own and _is_plain(self.sheet):
            stated = stated.without(*_SHAPE)
        self._open(stated if is_own else stated.without("tool", "form"))
        if self.export:
            is_kind = stated.compares or stated.form == "long"  # which the tool leaves open
            stated = (stated if is_kind else stated.without("form")).without(
                "header", "count", "blank"
            )
        else:
            stated = stated.without("tool")
            if stated.header is None and checks.looks_headerless(self.sheet, surely=True):
                stated |= Layout(header="no")
        columns = self._sheet(stated).frame.columns
        if is_own:
            check_columns(given, columns, self.sheet)
        return stated.on(columns) if is_own else self._recalled(stated.on(columns))

    def _open(self, stated: Layout) -> None:
        sheet = self.sheet
        self.export = exports.recognise(sheet, stated)
        if not self.export:
            spread_records(sheet)
            return
        items.match(sheet, self.export, self.memory)
        self.whole = replace(sheet)
        for reason, rows in self.export.unusable.items():
            sheet.drop(reason, rows)

    def _sheet(self, stated: Layout) -> Sheet:
        """A copy, which an attempt may mark."""
        sheet = without_header(self.sheet) if stated.header == "no" else self.sheet
        if stated.names_file and not names.matching(sheet.frame.columns, FILE):
            sheet = replace(sheet, frame=sheet.frame.with_columns(pl.lit(self.rater).alias(FILE)))
        return replace(sheet, dropped=Counter(sheet.dropped), notes=list(sheet.notes))

    def _recalled(self, stated: Layout) -> Layout:
        """With the layout of the same columns, or the form of a matrix that shares some."""
        sheet = self._sheet(stated)
        if layout := self.memory.layout_of(sheet):
            return layout | stated
        columns = set(sheet.frame.columns)
        for layout in self.memory.layouts() if not self.export and not _is_plain(sheet) else ():
            has_ids = {*(layout.item or ()), *(layout.assessor or ())} <= columns
            is_matrix = layout.form in ("wide", "survey", "counts") and not layout.tool
            if is_matrix and has_ids and columns & set(layout.label or ()):
                return layout.without("label", "time", "count") | stated
        return stated

    def _attempt(self, stated: Layout, more: Layout | None = None) -> Reading:
        """One reading. The trial of `more` options leaves no trace, and only they can overrule."""
        final = more is None
        if more:  # which may give a column another role
            moved = [p for p in COLUMNS if set(getattr(stated, p) or ()) & set(more.columns())]
            stated = stated.without(*moved) | more
        sheet, memory = self._sheet(stated), self.memory
        stated = stated.on(sheet.frame.columns)
        is_sole = self.is_alone and not memory.has_votes
        memory = memory if final else memory.copy()
        columns = comparisons.Columns.of(sheet, self.export)
        if compared := self._compared(columns, stated):
            if not stated.form or stated.compares:
                return self._comparisons(columns, compared, memory, is_sole)
            stated = comparisons.as_items(compared) | stated
        if self.export:
            layout = self._of_export(self.export, sheet, stated.without("form"), memory)
        else:
            layout = detect_layout(
                sheet, stated, one_of_several=not is_sole and not memory.anonymous
            )
        try:
            if len(set(used := layout.columns())) < len(used):
                raise Doubt("the options give one column two roles", advice="Name one for each.")
            reading = Reading(sheet, layout, extract_votes(sheet, layout, self.rater), is_sole)
            for doubt in chain(filter(None, [self._misfit(layout)]), checks.doubts(reading)):
                is_meant = not more or doubt.overrules in (more, Layout(form=more.form))
                if not (doubt.is_overruled(stated) and is_meant and (final or not doubt.needs_all)):
                    raise doubt
            reading.votes, reading.classes = labels.clean(
                reading.votes, sheet, layout, memory.classes
            )
        except Doubt as doubt:
            doubt.layout = layout
            raise
        return reading

    def _compared(self, columns: comparisons.Columns, stated: Layout) -> Layout | None:
        """The table's layout as comparisons, which must be of a kind with the earlier votes."""
        earlier, is_other = self.memory.compares, bool(stated.form and not stated.compares)
        if is_other and not earlier:
            is_open = stated.form == "long" and stated.item is None and not self.export
            found = comparisons.detect(columns, stated.without("form")) if is_open else None
            return found if found and found.sides else None
        if earlier is False and not stated.compares and _is_asked(columns.sheet):
            return None
        found = comparisons.detect(columns, stated.without("form") if is_other else stated)
        if earlier and not found and not is_other:
            with suppress(Doubt):
                found = comparisons.detect(columns, stated, is_expected=True)
        if earlier and (is_other or not found):
            raise columns.sheet.error(
                "holds votes on items, while the earlier votes are comparisons. "
                "Give it the columns left and right, or fit it on its own."
            )
        if earlier is False and found:
            raise columns.sheet.error(
                "holds comparisons, while the earlier votes are votes on items. "
                "Add --layout long if each pair is an item, or fit it on its own."
            )
        return found

    def _comparisons(
        self, columns: comparisons.Columns, layout: Layout, memory: Memory, is_sole: bool
    ) -> Reading:
        sheet = columns.sheet
        try:
            if layout.tool == "label-studio" and layout.assessor == (ASSESSOR,):
                accounts.name_accounts(sheet, memory, self.rater)
            votes, layout = comparisons.extract_votes(columns, layout)
            if "assessor" not in votes and not (is_sole or memory.anonymous):
                had_names = memory.has_votes and all(each.assessor for each in memory.layouts())
                if had_names and not layout.tool:
                    raise Doubt(
                        _LACKS_NAMES,
                        advice="Add one, or give human verdicts with --sample or --known.",
                    )
                votes = votes.with_columns(assessor=pl.lit(self.rater))
        except Doubt as doubt:
            doubt.layout = layout
            raise
        return Reading(sheet, layout, votes, is_sole, distinct_labels(votes["label"]))

    def _of_export(self, export: Export, sheet: Sheet, stated: Layout, memory: Memory) -> Layout:
        layout = export.layout | stated
        if layout.form == "long" and not (layout.item and layout.assessor):
            raise Doubt(
                "an export's votes need an item and an assessor", advice="Name both, or neither."
            )
        if layout.form == "files" and layout.assessor:
            layout = replace(layout, form="long")
        if stated.item is None and not memory.has_votes and layout.form != "survey":
            layout = replace(layout, item=items.own_ids(sheet, export, memory) or layout.item)
        if not layout.label:
            layout = replace(layout, label=choose_question(sheet, export, layout, memory))
        if layout.tool == "label-studio" and not stated.assessor:
            accounts.name_accounts(sheet, memory, self.rater)
        return layout

    def _misfit(self, layout: Layout) -> Doubt | None:
        """Why the table may not belong with the earlier ones."""
        memory = self.memory
        if layout.is_unnamed and memory.has_votes and not memory.anonymous:
            return Doubt(
                _LACKS_NAMES,
                advice="Add one, or name it with --assessor.",
            )
        if layout.form != "files" or layout.tool:
            return None
        if names.is_gold(self.rater) or names.is_summary(self.rater):
            return Doubt(
                "its name says that it holds true answers, not an assessor's votes",
                advice="Give it with --known, or rename it.",
            )
        if memory.has_votes and all(each.form != "files" for each in memory.layouts()):
            return Doubt(
                "there is no 'assessor' column, so it may hold true answers or one person's votes",
                overrules=Layout(form="files"),
                advice="Give true answers with --known, or with --sample if drawn at random.",
            )
        return None

    def to_remember(self, layout: Layout) -> Layout:
        """Without what a tool says anew in each export."""
        if not self.export:
            return layout
        own = self.export.layout
        same = [part for part in COLUMNS if getattr(layout, part) == getattr(own, part)]
        return layout.without(*same) if layout.compares else layout.without(*same, "form")


def check_columns(stated: Layout, columns: list[str], sheet: Sheet) -> None:
    found = stated.on(columns)
    for part in COLUMNS:
        if getattr(stated, part) and getattr(found, part) is None:
            option = (
                f"--{part}" if part in ("item", "assessor", "label") else f"{part}= of --layout"
            )
            remark = " The classes go in --labels." if part == "label" else ""
            raise sheet.error(
                f"{option} names {listed(getattr(stated, part))}, but there is no such column. "
                f"Choose from {listed((name for name in columns if name[0] != ' '), 40)}.{remark}"
            )


def _is_asked(sheet: Sheet) -> bool:
    """Whether these are answers about items that `cobayes next` named."""
    return ASKED_ITEM in sheet.frame or {"item", "gain"} <= set(sheet.frame.columns)


def _is_plain(sheet: Sheet) -> bool:
    """Whether the table has the standard columns, as one that `cobayes next` wrote does."""
    return {"assessor", "label"} <= set(map(names.key, sheet.frame.columns))
