"""Annotation tools that a team runs itself: Prodigy, doccano and Potato."""

import re
from collections import defaultdict

import polars as pl

from cobayes.io.read.cells import profile
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.exports.export import ITEM, Export, gather_boxes, long, own_columns, says
from cobayes.io.read.layout import Layout
from cobayes.io.read.sheet import Sheet, column

_PRODIGY = ("answer", "accept", "options", "spans", "tokens", "relations", "config", "flagged")
_POTATO = re.compile(
    r"(?:labels\.|label_annotations\.)?(?!spans|links|span_|behavioral)(.+?)(?::::|\.)(?!_)(.+)"
)


def prodigy(sheet: Sheet) -> Export | None:
    """`answer` is the button that was pressed: the vote itself only where there are no options."""
    optional = ["_annotator_id", "_session_id", "_timestamp", "_view_id"]
    if "answer" not in sheet.frame or not own_columns(
        sheet, ["_input_hash", "_task_hash"], optional
    ):
        return None
    frame = sheet.frame
    is_choice = "accept" in frame
    person = pl.coalesce("_annotator_id", "_session_id").cast(pl.String)
    # A session that nobody named is called after the time when it began.
    person = pl.when(~person.str.contains(r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d$")).then(person)
    item = "_input_hash" if is_choice else "_task_hash"
    sheet.frame = frame.with_columns(person.alias("_annotator_id"), column(item).alias(ITEM))
    unusable = {"skipped": says("answer", "ignore")}
    if is_choice:
        unusable["rejected"] = says("answer", "reject")
    shown = [n for n in frame.columns if n[0] != "_" and n.partition(".")[0] not in _PRODIGY]
    is_manual = frame.select(
        says(
            "_view_id", "ner_manual", "spans_manual", "image_manual", "audio_manual", "relations"
        ).any()
    ).item()
    return Export(
        long(
            "prodigy",
            [ITEM],
            "_annotator_id" if sheet.frame["_annotator_id"].count() else None,
            "_timestamp",
        ),
        ["accept" if is_choice else "answer"],
        {name.removeprefix("meta."): name for name in shown},
        unusable=unusable,
        doubt=Doubt("the export holds spans or regions, which are not votes")
        if is_manual and not is_choice
        else None,
    )


def doccano(sheet: Sheet) -> Export | None:
    """A file for each member. It lists every example, so one without a label is not yet done."""
    frame = sheet.frame
    shown = [name for name in ("text", "filename") if name in frame]
    questions = [name for name in ("label", "cats") if name in frame]
    if not (shown and questions and frame.columns[0] == "id" and "Comments" in frame):
        return None
    if profile.repeats(frame, ["id"]):
        return None
    sheet.trim()
    labels = sheet.frame[questions[0]]
    is_spans = labels.dtype == pl.String and labels.str.starts_with("[[").any()
    is_empty = (
        column(labels.name).list.len() == 0 if labels.dtype == pl.List else says(labels.name, "[]")
    )
    sheet.frame = sheet.frame.with_columns(pl.col("id").alias(ITEM))
    return Export(
        long("doccano", [ITEM], None) | Layout(split="#"),
        questions[:1],
        {n: n for n in frame.columns if n not in ("id", "Comments", "entities", *questions)},
        shown,
        unusable={"skipped": is_empty | column(labels.name).is_null()},
        doubt=Doubt("the export holds spans, which are not votes") if is_spans else None,
    )


def potato(sheet: Sheet) -> Export | None:
    """A column for each option of each scheme, which is filled where it was chosen."""
    columns = sheet.frame.columns
    is_old = "displayed_text" in columns
    item = next((n for n in ("instance_id", "id")[: 1 + is_old] if n in columns), None)
    user = next((n for n in ("user_id", "user")[: 1 + is_old] if n in columns), None)
    schemes: dict[str, dict[str, str]] = defaultdict(dict)
    for name in columns:
        if found := _POTATO.fullmatch(name):
            schemes[found[1]][found[2]] = name
    if not (item and schemes and (user or is_old)) or "label" in columns:
        return None
    sheet.trim()
    questions = []
    for scheme, boxes in schemes.items():
        values = [
            profile.vocabulary(sheet.frame[name]).keys() - {"false", "0"} for name in boxes.values()
        ]
        if scheme in columns:  # the final answer, where several were stored
            questions.append(scheme)
        elif all(len(each) <= 1 for each in values):
            gather_boxes(sheet, scheme, boxes)
            questions.append(scheme)
        else:  # sliders, rows of a grid and texts
            questions += boxes.values()
    return Export(
        long("potato", [item], user), questions, {"text": "displayed_text"} if is_old else {}
    )
