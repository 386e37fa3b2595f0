"""Qualtrics responses: one row a response, one column a question, two or three header rows."""

import re
from dataclasses import replace

import polars as pl

from cobayes.io.read import names
from cobayes.io.read.exports.export import ASSESSOR, Export, joins_by_commas, own_columns, says
from cobayes.io.read.exports.questions import survey
from cobayes.io.read.layout import Layout
from cobayes.io.read.sheet import Sheet, column

_OWN = names.words(
    "startdate enddate status ipaddress progress durationinseconds finished recordeddate "
    "responseid recipientlastname recipientfirstname recipientemail externalreference "
    "locationlatitude locationlongitude locationaccuracy distributionchannel userlanguage "
    "responseset name externaldatareference emailaddress"
)
# `Status`, as a word or as its number: previews, tests and spam are not responses.
_TRIALS = (
    *("1", "2", "17"),
    *("survey preview", "survey test", "offline survey preview", "offline preview"),
)
_SPAM = (
    *("8", "9", "12", "40"),
    *("spam", "survey preview spam", "preview spam", "imported spam", "ex spam"),
)


def export(sheet: Sheet) -> Export | None:
    if "V1" in sheet.frame and names.key(str(sheet.frame["V1"][0])) == "responseid":
        # The legacy format numbers its own columns, and names them in the row of wordings.
        own = [name for name in sheet.frame.columns if re.fullmatch(r"V([1-9]|10)", name)]
        sheet.frame = sheet.frame.rename({name: str(sheet.frame[name][0]) for name in own})
    if not own_columns(sheet, ["ResponseId", "StartDate", "EndDate"], ["Status"]):
        return None
    wording, import_ids = _extra_headers(sheet)
    theirs = [name for name in sheet.frame.columns if names.key(name) in _OWN]
    people = names.best((n for n in sheet.frame.columns if n not in theirs), "assessor")
    people = [name for name in people if not names.is_vague(name, "assessor")][:1]
    questions = [
        name
        for name in sheet.frame.columns
        if name not in (*theirs, *people) and (not import_ids or _is_choice(import_ids[name]))
    ]
    layout = Layout("qualtrics", "survey", item=(), assessor=(ASSESSOR,), time=("EndDate",))
    found = survey(sheet, layout, questions, wording)
    # -99 is the usual code for a question that was seen but not answered.
    texts = [c.name for c in sheet.frame if c.dtype == pl.String and c.name not in theirs]
    sheet.dropped["skipped"] += sum(
        int((sheet.frame[n] == "-99").sum()) for n in texts if n in found.questions
    )
    sheet.frame = sheet.frame.with_columns(
        *(column(name).replace("-99", None) for name in texts),
        pl.coalesce(column(name).cast(pl.String) for name in (*people, "ResponseId")).alias(
            ASSESSOR
        ),
    )
    return replace(
        found,
        layout=layout
        | Layout(split="," if joins_by_commas(sheet.frame[found.questions]) else None),
        wording=wording,
        unusable={"preview": says("Status", *_TRIALS), "rejected": says("Status", *_SPAM)},
    )


def _extra_headers(sheet: Sheet) -> tuple[dict[str, str], dict[str, str]]:
    """Take off the rows with each question's wording and, in CSV, its internal id."""
    wording: dict[str, str] = {}
    import_ids: dict[str, str] = {}
    for row in sheet.frame.head(2).rows(named=True):
        cells = {name: str(cell or "") for name, cell in row.items()}
        if "ImportId" in cells["ResponseId"]:
            import_ids = cells
        elif not any(letter.isdigit() for letter in cells["StartDate"]) and not wording:
            wording = cells
    sheet.frame = sheet.frame.slice(bool(wording) + bool(import_ids))
    return wording, import_ids


def _is_choice(import_id: str) -> bool:
    """A question, and not its text entry, display order or page timing."""
    extras = ("_TEXT", "_DO", "_CLICK", "_PAGE_SUBMIT")
    return "QID" in import_id and not any(extra in import_id for extra in extras)
