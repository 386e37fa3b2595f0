"""The exports of annotation tools and the logs of evaluation tools."""

from collections.abc import Callable
from typing import Any

import polars as pl

from cobayes.io.read.exports import (
    argilla,
    evaluations,
    forms,
    jspsych,
    label_studio,
    marketplaces,
    qualtrics,
    workbenches,
)
from cobayes.io.read.exports.export import Export
from cobayes.io.read.formats import records
from cobayes.io.read.layout import TOOLS, Layout
from cobayes.io.read.sheet import Sheet

_READERS: dict[str, Callable[[Sheet], Export | None]] = {
    "mturk": marketplaces.mechanical_turk,
    "toloka": marketplaces.toloka,
    "crowdflower": marketplaces.crowdflower,
    "zooniverse": marketplaces.zooniverse,
    "label-studio": label_studio.export,
    "argilla": argilla.export,
    "qualtrics": qualtrics.export,
    "forms": forms.export,
    "jspsych": jspsych.export,
    "prodigy": workbenches.prodigy,
    "doccano": workbenches.doccano,
    "potato": workbenches.potato,
    "inspect": evaluations.inspect,
    "promptfoo": evaluations.promptfoo,
    "lm-eval": evaluations.harness,
}
_DOCUMENTS: dict[str, Callable[[Any, Sheet], bool]] = {
    "label-studio": label_studio.flatten,
    "inspect": evaluations.flatten_inspect,
    "promptfoo": evaluations.flatten_promptfoo,
    "lm-eval": evaluations.flatten_harness,
    "arena-hard": evaluations.flatten_arena_hard,  # whose rows are plain comparisons
}


def flatten(document: Any, sheet: Sheet) -> bool:
    """Make the sheet a row for each answer in a tool's nested document, if it is one."""
    try:
        sheet.tool = next(
            (tool for tool, read in _DOCUMENTS.items() if read(document, sheet)), None
        )
    except (AttributeError, KeyError, TypeError, ValueError):
        raise sheet.error(
            "starts like a tool's export, but not all its records are. Export it again."
        ) from None
    return sheet.tool is not None


def recognise(sheet: Sheet, stated: Layout) -> Export | None:
    """The tool that wrote a sheet, by its columns. A stated form rules out all but documents."""
    frame = sheet.frame
    if {"id", "annotations"} <= set(frame.columns) and records.holds_records(frame["annotations"]):
        flatten(label_studio.tasks(sheet), sheet)
    if stated.form and not (stated.tool or sheet.tool or stated.compares):
        return None
    wanted = stated.tool or sheet.tool
    found = (read(sheet) for tool, read in _READERS.items() if wanted in (None, tool))
    try:
        export = next(filter(None, found), None)
        for rows in export.unusable.values() if export else ():
            sheet.frame.remove(rows)
    except pl.exceptions.InvalidOperationError:
        raise sheet.error(
            "has the columns of a tool's export, but lists where the tool writes single values. "
            "Export it again."
        ) from None
    if stated.tool and not export:
        raise sheet.error(f"lacks the columns that {TOOLS[stated.tool]} writes. Check --layout.")
    return export
