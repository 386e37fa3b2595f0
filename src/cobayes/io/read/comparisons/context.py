"""What stands beside a comparison: its judge, prompt and time, and possible topics and controls."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import polars as pl

from cobayes.inputs import BATCH, CONFIDENCE, FILE, TRIPLE
from cobayes.io.read import limits, names
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.ids import joined, read_ids
from cobayes.io.read.cells.lists import read_choices
from cobayes.io.read.cells.numbers import parse_numbers, whole
from cobayes.io.read.comparisons import sides
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.exports.export import Export
from cobayes.io.read.extract.rows import times_of
from cobayes.io.read.layout import Layout
from cobayes.io.read.sheet import Sheet
from cobayes.io.read.table import locate_triple
from cobayes.io.wording import listed

ROW = " row"  # of the sheet that a comparison comes from
LIST = "list"
SIDES = ("left", "right")

_RESERVED = {*SIDES, *TRIPLE, LIST, FILE, BATCH, CONFIDENCE}
_RESERVED |= {"item", "assessor", "label", "prompt", "time", "update"}
_ANSWERS = names.words("conversation response output answer completion text summary translation")
_OF_PEOPLE = ("hash", "index", "number", "no", "code")
_LONGEST_TOPIC = 60


@dataclass(frozen=True)
class Columns:
    """A sheet's columns: those that may say what was `shown`, and what was `said` of it."""

    sheet: Sheet
    shown: list[str]
    said: list[str]
    export: Export | None

    @classmethod
    def of(cls, sheet: Sheet, export: Export | None) -> "Columns":
        columns = sheet.frame.columns
        if not export:
            return cls(sheet, columns, columns, None)
        noted = [name for name in columns if name.startswith("metadata.")]
        return cls(
            sheet, list(dict.fromkeys([*export.content.values(), *noted])), export.questions, export
        )

    def best(self, role: str, taken: Collection[str]) -> tuple[str, ...]:
        """The filled columns whose names are most usual for `role`."""
        frame = self.sheet.frame
        free = {sides.bare(n): n for n in self.shown if n not in taken and frame[n].count()}
        return tuple(free[name] for name in names.best(free, role))

    def hold_one_pair(self, two: sides.Sides, item: Sequence[str] | None = None) -> bool:
        """Whether there are items, each of which is one pair in one order."""
        if self.export and not item:
            return True
        triple = list(locate_triple(self.sheet).values())
        item = item or triple or self.best("item", (two.left, two.right))[:1]
        frame = profile.some_items(self.sheet.frame, item)
        return bool(item) and all(profile.determines(frame, item, n) for n in (two.left, two.right))

    def completed(self, found: Layout) -> Layout:
        """With the columns for the parts that all comparisons have."""
        if self.export:
            found = self.export.layout.without("item", "form") | found
        if found.assessor is None:
            found = replace(found, assessor=self._assessor(found.columns()))
        if found.prompt is None:
            prompt = self.best("prompt", found.columns())[:1]
            found = replace(found, prompt=prompt + self.best("turn", found.columns()) * len(prompt))
        if found.time is None:
            found = replace(found, time=self.best("time", found.columns())[:1])
        if found.count is None:
            counts = self.best("count", found.columns())[:1]
            is_counted = profile.numbers(self.sheet.frame, counts) is not None
            found = replace(found, count=counts * is_counted)
        return found

    def _assessor(self, taken: Collection[str]) -> tuple[str, ...]:
        found = [n for n in self.best("assessor", taken) if names.key(n) != "source"] or [
            name
            for name in self.shown
            if len(words := names.words(name)) == 2
            and (words[1] in _OF_PEOPLE and names.mentions(name, "assessor"))
        ]
        if len(found) > 1:
            raise Doubt(
                f"the columns {listed(found)} could each be the assessor",
                [Layout(assessor=(name,)) for name in found],
                advice="Name the right one with --assessor.",
            )
        return tuple(found)


def context_of(columns: Columns, layout: Layout) -> pl.DataFrame:
    """For each row of the sheet, the columns of its comparisons other than sides and verdict."""
    sheet, frame = columns.sheet, columns.sheet.frame
    found = {ROW: pl.int_range(frame.height, dtype=pl.UInt32, eager=True)}
    if layout.assessor:
        found["assessor"] = joined([read_ids(sheet, _judge(frame[n])) for n in layout.assessor])
    if layout.prompt:
        found["prompt"] = joined([read_ids(sheet, _flat(frame[n])) for n in layout.prompt])
    if (times := times_of(frame, sheet, layout)) is not None:
        found["time"] = times
    if "weight" in frame and not layout.count:
        sheet.note("its column 'weight' is not used; for whole counts, add --layout count=weight")
    rest = [name for name in columns.shown if name not in layout.columns() and name[0] != " "]
    if "gain" in rest:  # filled in from `cobayes next`, whose own columns these are
        rest = rest[rest.index("gain") + 1 :]
    return pl.DataFrame(_further(frame, rest, sheet.name) | found)


def _judge(cells: pl.Series) -> pl.Series:
    """FastChat names a judge by its model and the template for the question's category."""
    cells = read_choices(cells) if cells.dtype == pl.String else cells
    return cells.list.first() if cells.dtype == pl.List else cells


def _flat(cells: pl.Series) -> pl.Series:
    return profile.as_text(cells) if cells.dtype.is_nested() else cells


def _further(frame: pl.DataFrame, columns: Sequence[str], name: str) -> dict[str, pl.Series]:
    """Numbers and short texts. Columns in twos end in their side, and answers give lengths."""
    twos = sides.in_twos(columns)
    found: dict[str, pl.Series] = {}
    for two in twos:
        both = [two.left, two.right]
        if two.are_rivals:
            continue
        values = [_value(frame[each], name) for each in both]
        is_number = all(each is not None and each.dtype.is_numeric() for each in values)
        stem = "_".join(two.stem)
        if (
            not is_number
            and two.stem[:1] in [(word,) for word in _ANSWERS]
            and two.stem[1:] in ((), ("content",), ("text",))
        ):
            stem, values = "length", [_length(frame, each) for each in both]
        for side, cells in zip(SIDES, values, strict=True):
            if stem and cells is not None and all(each is not None for each in values):
                found.setdefault(f"{stem}_{side}", cells)
    paired = {each for two in twos for each in (two.left, two.right)}
    for column in columns:
        own = sides.bare(column)
        if (
            column not in paired
            and names.key(own) != "id"
            and (cells := _value(frame[column], name)) is not None
        ):
            found.setdefault(f"{own} (column)" if own in _RESERVED - {"subject"} else own, cells)
    return found


def _value(cells: pl.Series, name: str) -> pl.Series | None:
    """The cells as numbers or as text; None for lists and prose."""
    if cells.dtype.is_nested() or not cells.count():
        return None
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells
    first = profile.as_text(cells.drop_nulls().head(200))
    if (first.unique().str.len_chars() > _LONGEST_TOPIC).sum() > len(first) // 20:
        return None
    if not parse_numbers(first.str.replace(",", "."), name)[1].any():
        numbers, wrong = parse_numbers(cells, name)
        if not wrong.any():
            return whole(numbers)
    return cells.cast(pl.String)


def _length(frame: pl.DataFrame, name: str) -> pl.Series:
    """In characters; of a conversation, those of the assistant."""
    cells, roles = frame[name], f"{name.rpartition('.')[0]}.role"
    if cells.dtype != pl.List:
        return _flat(cells).cast(pl.String).str.len_chars().cast(pl.Int64)
    turns = pl.DataFrame({"text": cells, "role": frame.get_column(roles, default=cells)})
    turns = turns.with_row_index(ROW).explode("text", "role")
    length = pl.lit(_flat(turns["text"]).cast(pl.String).str.len_chars().cast(pl.Int64))
    is_asking = _flat(turns["role"]).cast(pl.String).is_in(["user", "system"])
    turns = turns.with_columns(length=pl.when(~is_asking).then(length))
    return turns.group_by(ROW, maintain_order=True).agg(pl.col("length").sum())["length"]


def mirrored(table: pl.DataFrame) -> pl.DataFrame:
    """The same comparisons with the sides swapped."""
    other = dict(zip(SIDES, reversed(SIDES), strict=True))
    ends = {name: name.rpartition("_") for name in table.columns}
    swaps = {n: f"{s}{m}{other[end]}" for n, (s, m, end) in ends.items() if end in other}
    swaps = {name: twin for name, twin in swaps.items() if twin in table}
    return table.rename(swaps).with_columns(pl.col("label").replace(other)).select(table.columns)


def list_ids(sheet: Sheet, rows: pl.Series) -> pl.Series:
    """An id for each of the sheet's `rows` that no other sheet has, with room for its copies."""
    frame = sheet.frame
    some = pl.DataFrame(map(profile.as_text, frame.gather_every(frame.height // 200 + 1)))
    start = (int(some.hash_rows().sum()) + frame.height) % 2**62
    return (start + rows.cast(pl.Int64) * limits.COUNTED).alias(LIST)
