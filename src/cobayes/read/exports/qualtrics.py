"""Qualtrics responses: one row a response, one column a question, two or three header rows."""

from collections import defaultdict

import polars as pl

from cobayes.read import names, wide
from cobayes.read.exports.questions import filled, own_columns, says
from cobayes.read.layout import Layout, Options
from cobayes.read.sheet import Sheet, column, listed

_OWN = names.words(
    "startdate enddate status ipaddress progress durationinseconds finished recordeddate "
    "responseid recipientlastname recipientfirstname recipientemail externalreference "
    "locationlatitude locationlongitude distributionchannel userlanguage"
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


def layout(sheet: Sheet, options: Options) -> Layout | None:
    if not own_columns(sheet, ["ResponseId", "StartDate", "EndDate"], ["Status"]):
        return None
    wording, import_ids = _extra_headers(sheet)
    assessor = next(iter(names.select(sheet, "assessor", options.assessor)), None)
    assessor = assessor or names.find(sheet, "assessor", _vague_names(sheet)) or "ResponseId"
    questions = [
        name
        for name in sheet.frame.columns
        if names.key(name) not in _OWN
        and name != assessor
        and (not import_ids or _is_choice(import_ids[name]))
    ]
    answers = names.select(sheet, "label", options.label) or _items(sheet, questions, wording)
    # -99 is the usual code for a question that was seen but not answered.
    texts = [name for name in answers if sheet.frame[name].dtype == pl.String]
    sheet.dropped["skipped"] += sum(int((sheet.frame[name] == "-99").sum()) for name in texts)
    sheet.frame = sheet.frame.with_columns(column(name).replace("-99", None) for name in texts)
    if sheet.frame[assessor].has_nulls():
        sheet.frame = sheet.frame.with_columns(
            column(assessor).cast(pl.String).fill_null(pl.col("ResponseId"))
        )
    return Layout(
        sheet,
        "Qualtrics",
        answers,
        assessor=assessor,
        time=filled(sheet, "EndDate"),
        split="," if _has_joined_choices(sheet, texts) else None,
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


def _vague_names(sheet: Sheet) -> list[str]:
    return [name for name in sheet.frame.columns if names.is_vague(name, "assessor")]


def _is_choice(import_id: str) -> bool:
    """A question, and not its text entry, display order or page timing."""
    extras = ("_TEXT", "_DO", "_CLICK", "_PAGE_SUBMIT")
    return "QID" in import_id and not any(extra in import_id for extra in extras)


def _items(sheet: Sheet, questions: list[str], wording: dict[str, str]) -> list[str]:
    """The questions that are items, and not consent or age: those that begin alike.

    Answers exported as numbers share their labels whatever the question, so those cannot tell.
    """
    alike = defaultdict(list)
    for name in questions:
        alike[tuple(wording.get(name, name).casefold().split()[:3])].append(name)
    items = max(alike.values(), key=len, default=[])
    if not items:
        raise sheet.error(
            "the survey has no choice questions. Name the items' columns with --label."
        )
    run = questions[questions.index(items[0]) : questions.index(items[-1]) + 1]
    if run != items or 2 * len(items) <= len(questions):
        likely = questions if len(items) == 1 else run
        raise sheet.error(
            f"cannot tell which of the questions {listed(questions)} are the items. "
            f"Name them, as in --label {wide.spelled(sheet, likely)!r}."
        )
    if others := [name for name in questions if name not in items]:
        sheet.note(f"left out {listed(others)}, as worded unlike the items")
    return items


def _has_joined_choices(sheet: Sheet, answers: list[str]) -> bool:
    """Several choices are joined by a bare comma, while one within a choice precedes a blank."""
    cells = {cell for name in answers for cell in sheet.frame[name].drop_nulls().unique()}
    joined = [cell for cell in cells if "," in cell]
    return any(set(cell.split(",")) & cells for cell in joined) and not any(
        ", " in c for c in joined
    )
