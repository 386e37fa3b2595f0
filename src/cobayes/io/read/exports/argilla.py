"""Argilla's records: nested as `to_json` writes them, or flat as `to_datasets` does."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from cobayes.io.read.exports.export import Export, long, prefixed, says
from cobayes.io.read.formats import records
from cobayes.io.read.sheet import Sheet

_Response = tuple[int, str, dict[str, Any]]  # the record's row, the question, the response


def export(sheet: Sheet) -> Export | None:
    if "id" not in sheet.frame.columns:
        return None
    # One row for each record and user, with a column for each question.
    forms: dict[tuple[int, str], dict[str, Any]] = {}
    for row, question, response in (*_nested(sheet), *_flat(sheet)):
        if "user_id" in response and "value" in response:
            user = str(response["user_id"])
            form = forms.setdefault((row, user), {"user_id": user, "response status": None})
            form[question] = response["value"]
            form["response status"] = response.get("status") or form["response status"]
    if not forms:
        return None
    answers = records.to_frame(list(forms.values()), sheet)
    context = sheet.frame.drop(
        name for name in sheet.frame.columns if "responses" in name.split(".")
    )
    sheet.frame = context[[row for row, _ in forms]].with_columns(answers.drop("id", strict=False))
    own = ("id", "user_id", "response status")
    answered = (c for c in answers if records.are_ranked(c) or not records.holds_records(c))
    questions = [cells.name for cells in answered if cells.name not in own]
    theirs = ("id", "status", "_server_id", "inserted_at", "updated_at")
    fields = {name: name for name in context.columns if name not in theirs and "." not in name}
    return Export(
        long("argilla", ["id"], "user_id"),
        questions,
        prefixed(sheet, "fields.") or fields,
        unusable={"skipped": says("response status", "discarded", "draft")},
    )


def _nested(sheet: Sheet) -> Iterator[_Response]:
    for cells in sheet.frame:
        if cells.name.startswith("responses.") and records.holds_records(cells):
            for row, response in zip(*records.unnest(sheet, cells.name), strict=True):
                yield row, cells.name.removeprefix("responses."), response


def _flat(sheet: Sheet) -> Iterator[_Response]:
    frame = sheet.frame
    for name in frame.columns:
        if name.endswith(".responses") and f"{name}.users" in frame:
            statuses = frame.get_column(f"{name}.status", default=frame[name].clear(frame.height))
            columns = (frame[name], frame[f"{name}.users"], statuses)
            for row, cells in enumerate(zip(*(each.to_list() for each in columns), strict=True)):
                lists = (records.written_list(c) if isinstance(c, str) else c for c in cells)
                for value, user, state in zip_longest(
                    *(x if isinstance(x, list) else () for x in lists)
                ):
                    response = {"value": value, "user_id": user, "status": state}
                    yield row, name.removesuffix(".responses"), response
