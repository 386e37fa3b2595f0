"""Rows that hold several votes, each with its own assessor, become a row for each vote."""

from cobayes.read import names
from cobayes.read.formats import records
from cobayes.read.layout import stack
from cobayes.read.sheet import Sheet


def unfold(sheet: Sheet) -> None:
    if "assessor" not in sheet.frame.columns:
        _unfold_records(sheet)
        _unfold_slots(sheet)


def _unfold_records(sheet: Sheet) -> None:
    """`{"item": 1, "votes": [{"judge": "ann", "vote": "cat"}]}`"""
    frame = sheet.frame
    for cells in filter(records.holds_records, frame):
        rows, nested = records.unnest(sheet, cells.name)
        inner = records.to_frame(nested, sheet)
        roles = {role for name in inner.columns for role in names.roles(name)}
        if "label" in roles and roles & {"assessor", "item"}:
            if "id" in frame.columns:  # the inner one numbers the votes
                inner = inner.drop("id", strict=False)
            sheet.frame = frame.drop(cells.name, *inner.columns, strict=False)[rows].hstack(inner)
            return


def _unfold_slots(sheet: Sheet) -> None:
    """`item, rater_1, label_1, rater_2, label_2`"""
    slots: dict[str, dict[str, str]] = {}  # "2" -> {"rater_2": "assessor", "label_2": "label"}
    for name in sheet.frame.columns:
        *stem, number = names.words(name) or ("",)
        for role in ("assessor", "label"):
            if number.isdigit() and names.rank("".join(stem), role) is not None:
                slots.setdefault(number, {})[name] = role
    if len(slots) > 1 and all(sorted(s.values()) == ["assessor", "label"] for s in slots.values()):
        rest = sheet.frame.drop(
            "label", *(n for slot in slots.values() for n in slot), strict=False
        )
        parts = [rest.hstack(sheet.frame[list(slot)].rename(slot)) for slot in slots.values()]
        sheet.frame = stack([part.drop_nulls("assessor") for part in parts])
