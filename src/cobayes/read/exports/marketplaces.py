"""The crowd marketplaces' reports: one row an assignment."""

import re

import polars as pl

from cobayes.read import names
from cobayes.read.exports.questions import ASKED, choose, filled, own_columns, says
from cobayes.read.formats import records
from cobayes.read.layout import Layout, Options
from cobayes.read.sheet import Sheet, column


def _starting(sheet: Sheet, word: str) -> list[str]:
    return [
        n for n in sheet.frame.columns if names.words(n)[:1] == (word,) and len(names.words(n)) > 1
    ]


def mechanical_turk(sheet: Sheet, options: Options) -> Layout | None:
    if not _starting(sheet, "answer") or not own_columns(
        sheet, ["HITId", "WorkerId"], ["AssignmentStatus", "SubmitTime", "Reject"]
    ):
        return None
    _unpack_form(sheet)
    # "{}" stands for a field that was left empty.
    texts = [name for name in _starting(sheet, "answer") if sheet.frame[name].dtype == pl.String]
    sheet.frame = sheet.frame.with_columns(column(name).replace("{}", None) for name in texts)
    _gather_boxes(sheet)
    item = "HITId"
    if own_columns(sheet, [f"Input.{ASKED}"]):
        item = f"Input.{ASKED}"
        ids = map(_from_html, sheet.frame[item].cast(pl.String))
        sheet.frame = sheet.frame.with_columns(pl.Series(item, ids, pl.String))
    return Layout(
        sheet,
        "Mechanical Turk",
        choose(sheet, options, _starting(sheet, "answer"), ["HITId"]),
        [item],
        "WorkerId",
        time=filled(sheet, "SubmitTime"),
        month_first=True,
        split="|",
        unusable={
            "rejected": says("AssignmentStatus", "rejected") | pl.col("Reject").is_not_null()
        },
    )


def _from_html(cell: str | None) -> str | None:
    """Undo the numeric references that `cobayes next` wrote."""
    return cell and re.sub(r"&#(\d{1,6});", lambda found: chr(int(found[1])), cell)


def _unpack_form(sheet: Sheet) -> None:
    """A crowd-form may send all its answers as one cell of JSON."""
    packed = "Answer.taskAnswers"
    if packed in sheet.frame.columns and records.holds_records(sheet.frame[packed]):
        forms = dict(zip(*records.unnest(sheet, packed), strict=True))
        answers = [forms.get(row) for row in range(sheet.frame.height)]
        sheet.frame = sheet.frame.drop(packed).with_columns(
            records.to_columns("Answer", answers, sheet)
        )


def _gather_boxes(sheet: Sheet) -> None:
    """Radio buttons and checkboxes come as `Answer.question.option`, each true or false."""
    groups: dict[str, list[str]] = {}
    for name in _starting(sheet, "answer"):
        is_box = name.count(".") > 1 and not sheet.frame[name].dtype.is_nested()
        if is_box and sheet.frame.select(says(name, "true", "false").all()).item():
            groups.setdefault(name.rpartition(".")[0], []).append(name)
    for question, boxes in groups.items():
        if len(boxes) > 1:
            ticked = [
                pl.when(says(box, "true")).then(pl.lit(box.rpartition(".")[2])) for box in boxes
            ]
            chosen = pl.concat_list(ticked).list.drop_nulls().alias(question)
            sheet.frame = sheet.frame.with_columns(chosen).drop(boxes)


def toloka(sheet: Sheet, options: Options) -> Layout | None:
    task, status = "ASSIGNMENT:task_id", "ASSIGNMENT:status"
    times = ["ASSIGNMENT:submitted", "ASSIGNMENT:started"]
    if not own_columns(sheet, ["ASSIGNMENT:worker_id"], [task, status, *times]):
        return None
    item = [task] if filled(sheet, task) else _starting(sheet, "input")
    if not item:
        raise names.missing(sheet, task, "Export the results again with the task ids.")
    outputs = _starting(sheet, "output")
    goldens = {names.words(name)[1:]: column(name) for name in _starting(sheet, "golden")}
    return Layout(
        sheet,
        "Toloka",
        choose(sheet, options, outputs, item),
        item,
        "ASSIGNMENT:worker_id",
        time=filled(sheet, times[0]) or filled(sheet, times[1]),
        golden={n: goldens[names.words(n)[1:]] for n in outputs if names.words(n)[1:] in goldens},
        unusable={reason: says(status, reason) for reason in ("rejected", "expired", "skipped")},
    )


def crowdflower(sheet: Sheet, options: Options) -> Layout | None:
    """The full report of CrowdFlower, later Figure Eight and Appen."""
    columns = {names.key(name): name for name in sheet.frame.columns}
    is_report = "_unit_id" in sheet.frame.columns or {"trust", "channel"} <= columns.keys()
    if not is_report or not own_columns(
        sheet, ["_unit_id", "_worker_id"], ["_created_at", "_tainted", "_golden"]
    ):
        return None
    # Answers and uploaded data are not marked as such, but only a question has a gold column.
    own = [name for name in sheet.frame.columns if not name.startswith("_")]
    golds = {n: columns[f"{names.key(n)}gold"] for n in own if f"{names.key(n)}gold" in columns}
    is_test = says("_golden", "true").fill_null(True)
    return Layout(
        sheet,
        "CrowdFlower",
        choose(sheet, options, list(golds) or own, ["_unit_id"]),
        ["_unit_id"],
        "_worker_id",
        time=filled(sheet, "_created_at"),
        month_first=True,
        split="\n",
        golden={name: pl.when(is_test).then(column(gold)) for name, gold in golds.items()},
        unusable={"rejected": says("_tainted", "true")},
    )
