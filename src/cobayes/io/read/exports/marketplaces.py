"""The reports of crowd marketplaces and of Zooniverse: one row an assignment."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.ids import read_ids
from cobayes.io.read.exports.export import (
    ASKED_ASSESSOR,
    ASKED_ITEM,
    ITEM,
    Export,
    gather_boxes,
    joins_by_commas,
    long,
    own_columns,
    prefixed,
    says,
)
from cobayes.io.read.formats import records
from cobayes.io.read.layout import Layout
from cobayes.io.read.sheet import Sheet, column


def _starting(sheet: Sheet, word: str) -> list[str]:
    return [
        n for n in sheet.frame.columns if names.words(n)[:1] == (word,) and len(names.words(n)) > 1
    ]


def mechanical_turk(sheet: Sheet) -> Export | None:
    if not _starting(sheet, "answer") or not own_columns(
        sheet, ["HITId", "WorkerId"], ["AssignmentStatus", "SubmitTime", "Reject"]
    ):
        return None
    _unpack_form(sheet)
    # "{}" stands for a field that was left empty.
    texts = [name for name in _starting(sheet, "answer") if sheet.frame[name].dtype == pl.String]
    sheet.frame = sheet.frame.with_columns(column(name).replace("{}", None) for name in texts)
    _gather_boxes(sheet)
    item, content = "HITId", prefixed(sheet, "Input.")
    if content.keys() & {ASKED_ITEM}:
        item = content[ASKED_ITEM]
        cells = (sheet.frame[name].cast(pl.String) for name in content.values())
        sheet.frame = sheet.frame.with_columns(
            pl.Series(each.name, map(_from_html, each), pl.String) for each in cells
        )
    content = {key: n for key, n in content.items() if key not in (ASKED_ITEM, ASKED_ASSESSOR)}
    return Export(
        long("mturk", [ITEM], "WorkerId", "SubmitTime") | Layout(split="|"),
        _starting(sheet, "answer"),
        content,
        _identify(sheet, item, content) * (item == "HITId"),
        unusable={
            "rejected": says("AssignmentStatus", "rejected") | pl.col("Reject").is_not_null()
        },
    )


def _identify(sheet: Sheet, task: str, content: dict[str, str]) -> list[str]:
    """Make `task` the item. Its inputs identify it in a later batch, if they do in this one."""
    sheet.frame = sheet.frame.with_columns(read_ids(sheet, sheet.frame[task]).alias(ITEM))
    is_distinct = content and profile.determines(sheet.frame, list(content.values()), ITEM)
    return list(content) if is_distinct and sheet.frame[ITEM].n_unique() > 1 else []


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
    boxes = [
        name
        for name in _starting(sheet, "answer")
        if name.count(".") > 1
        and not sheet.frame[name].dtype.is_nested()
        and sheet.frame[name].count()
        and sheet.frame.select(says(name, "true", "false").all()).item()
    ]
    parents = sorted({name.rpartition(".")[0] for name in boxes}, key=len)
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for name in boxes:  # an option may hold a period, as 0.5 does
        question = next(parent for parent in parents if name.startswith(f"{parent}."))
        groups[question][name[len(question) + 1 :]] = name
    # Buttons that exclude each other may each have a name of their own.
    lone = {q.partition(".")[2]: n for q, g in groups.items() if len(g) == 1 for n in g.values()}
    groups = {question: group for question, group in groups.items() if len(group) > 1}
    ticks = pl.sum_horizontal(0, *(says(name, "true") for name in lone.values()))
    if len(lone) > 1 and sheet.frame.select(ticks.max()).item() == 1:
        groups["Answer.choice"] = lone
    for question, group in groups.items():
        gather_boxes(sheet, question, group)


def toloka(sheet: Sheet) -> Export | None:
    task, status, verdict = "ASSIGNMENT:task_id", "ASSIGNMENT:status", "ACCEPT:verdict"
    times = ["ASSIGNMENT:submitted", "ASSIGNMENT:started"]
    if not own_columns(sheet, ["ASSIGNMENT:worker_id"], [task, status, verdict, *times]):
        return None
    frame, inputs, outputs = sheet.frame, _starting(sheet, "input"), _starting(sheet, "output")
    item = [task] if frame[task].count() else inputs
    if not item:
        raise names.missing(sheet, task, "Export the results again with the task ids.")
    goldens = {names.words(name)[1:]: column(name) for name in _starting(sheet, "golden")}
    unusable = {reason: says(status, reason) for reason in ("rejected", "expired", "skipped")}
    # A reviewer marks one row of an assignment, and that rejects them all.
    refused = says(verdict, "-").fill_null(False)
    if "ASSIGNMENT:assignment_id" in frame:
        refused = refused.any().over("ASSIGNMENT:assignment_id")
    unusable["rejected"] |= refused
    content = {name[len("INPUT:") :]: name for name in inputs}
    item, identity = ([ITEM], _identify(sheet, task, content)) if item == [task] else (item, [])
    layout = long("toloka", item, "ASSIGNMENT:worker_id", times[not frame[times[0]].count()])
    return Export(
        layout | Layout(split="," if joins_by_commas(frame[outputs]) else None),
        outputs,
        content,
        identity,
        golden={n: goldens[names.words(n)[1:]] for n in outputs if names.words(n)[1:] in goldens},
        unusable=unusable,
    )


def crowdflower(sheet: Sheet) -> Export | None:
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
    own = [name for name in own if not names.is_gold(name)]
    data = [n for n in own if n not in golds and profile.determines(sheet.frame, ["_unit_id"], n)]
    varying = [name for name in own if name in golds or name not in data]
    is_test = says("_golden", "true").fill_null(True)
    return Export(
        long("crowdflower", ["_unit_id"], "_worker_id", "_created_at") | Layout(split="\n"),
        list(golds) or varying or own,
        {name: name for name in data},
        golden={name: pl.when(is_test).then(column(gold)) for name, gold in golds.items()},
        unusable={"rejected": says("_tainted", "true")},
    )


def zooniverse(sheet: Sheet) -> Export | None:
    """Classifications. Guests have no `user_id`, but a `user_name` made from their address."""
    required = ["classification_id", "user_name", "annotations", "subject_ids"]
    optional = ["created_at", "gold_standard", "workflow_id", "subject_data"]
    if not own_columns(sheet, required, optional):
        return None
    frame = sheet.frame
    several = frame["workflow_id"].n_unique() > 1  # each has a task T0 of its own
    forms = [
        {
            f"{workflow}.{task}" if several else task: value
            for task, value in _answers(records.written_list(cell))
        }
        for workflow, cell in frame["workflow_id", "annotations"].rows()
    ]
    answers = records.to_frame(forms, sheet)
    written = frame["subject_data"].drop_nulls().unique()
    subjects = dict(zip(written, map(_subject, written), strict=True))
    shown = records.to_frame([subjects.get(cell, {}) for cell in frame["subject_data"]], sheet)
    sheet.frame = frame.with_columns(*answers, *shown.rename("subject_data.{}".format))
    is_gold = says("gold_standard", "true")
    return Export(
        long("zooniverse", ["subject_ids"], "user_name", "created_at"),
        answers.columns,
        prefixed(sheet, "subject_data."),
        golden={name: pl.when(is_gold).then(column(name)) for name in answers.columns},
    )


def _answers(annotations: list[Any] | None) -> Iterator[tuple[str, Any]]:
    """The answers to questions and surveys, also within a combo task; marks are no votes."""
    for each in annotations or ():
        value = each.get("value") if isinstance(each, dict) else None
        parts = (
            [part for part in value if isinstance(part, dict)] if isinstance(value, list) else []
        )
        if not parts and isinstance(value, str | list):
            yield str(each.get("task")), value
        elif parts and "choice" in parts[0]:
            yield str(each.get("task")), [part.get("choice") for part in parts]
        elif parts and "task" in parts[0]:
            yield from _answers(parts)


def _subject(cell: str) -> dict[str, str]:
    """A subject's metadata, less the fields that are hidden from volunteers."""
    subjects, *_ = records.written_list(f"[{cell}]") or [{}]
    fields = next(iter(subjects.values()), None) if isinstance(subjects, dict) else None
    shown = fields.items() if isinstance(fields, dict) else ()
    return {k: v for k, v in shown if isinstance(v, str) and not k.startswith(("#", "!", "//"))}
