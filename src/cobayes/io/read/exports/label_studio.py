"""Label Studio's JSON export, and its flat ones: CSV, TSV and JSON-MIN."""

import json
from collections import defaultdict
from typing import Any
from unicodedata import normalize

import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.ids import read_ids
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.exports.export import (
    ASKED_ASSESSOR,
    ASKED_ITEM,
    ASSESSOR,
    ITEM,
    Export,
    long,
    own_columns,
    prefixed,
    says,
)
from cobayes.io.read.formats import records
from cobayes.io.read.sheet import Sheet, column
from cobayes.io.wording import listed

UPLOAD = (
    r"^(?:https?://[^/]+)?/(?:data/upload|storage-data/uploaded/\?filepath=upload)/\d+/[0-9a-f]{8}-"
)
_DETAILS = ("id", "annotation_id", "annotator", "updated_at", "status", "ground_truth")
_OWN = (*_DETAILS, "created_at", "lead_time", "agreement", "history", ASKED_ITEM, ASKED_ASSESSOR)
_VOTES = {"choices", "taxonomy", "rating", "number", "selected"}


def tasks(sheet: Sheet) -> list[dict[str, Any]]:
    """The document that a data frame of tasks was made from."""
    data = prefixed(sheet, "data.")
    found = [
        {"id": row["id"], "data": {key: row[name] for key, name in data.items()}, "annotations": []}
        for row in sheet.frame.iter_rows(named=True)
    ]
    for row, annotation in zip(*records.unnest(sheet, "annotations"), strict=True):
        found[row]["annotations"].append(annotation)
    return found


def flatten(document: Any, sheet: Sheet) -> bool:
    """A row for each annotation, with a column for each question and for each key of the data."""
    document = [document] if isinstance(document, dict) else document
    annotated = (t for t in document if not isinstance(t, dict) or t.get("annotations") != [])
    first = next(annotated, None)
    if not (
        isinstance(first, dict) and "id" in first and isinstance(first.get("annotations"), list)
    ):
        return False
    if not (isinstance(first["annotations"][0], dict) and "result" in first["annotations"][0]):
        return False

    rows: list[int] = []
    details, regions = [], 0
    answers: dict[str, dict[int, str]] = defaultdict(dict)
    for row, task in enumerate(document):
        for each in task.get("annotations") or ():
            for result in each.get("result") or ():
                if (chosen := _chosen(result.get("value"))) is None:
                    regions += 1
                    continue
                given = answers[normalize("NFC", str(result.get("from_name")))]
                given[len(rows)] = f"{given[len(rows)]}\0{chosen}" if len(rows) in given else chosen
            author = each.get("completed_by")
            rows.append(row)
            details.append(
                (
                    each.get("id"),
                    author.get("email") or author.get("id") if isinstance(author, dict) else author,
                    each.get("updated_at") or each.get("created_at"),
                    "skipped" if each.get("was_cancelled") else each.get("last_action"),
                    "true" if each.get("ground_truth") else None,
                )
            )
    if regions:
        sheet.note(f"left out {regions:,} spans, regions and texts, which are not votes")

    data = [task.get("data") or {} for task in document]
    keys = list(dict.fromkeys(key for each in data for key in each))
    shown = [_text(f"data.{key}", [each.get(key) for each in data]) for key in keys]
    nested = [{k: v for k, v in each.items() if isinstance(v, dict)} for each in data]
    shown += records.to_frame(nested, sheet).rename("data.{}".format).get_columns()
    frame = pl.DataFrame([_text("id", [task["id"] for task in document]), *shown])[rows]
    frame = frame.hstack(list(map(_text, _DETAILS[1:], map(list, zip(*details, strict=True)))))
    for question, given in answers.items():
        name = f"answer.{question}" if question in _OWN else question
        cells = _text(name, [given.get(row) for row in range(len(rows))])
        frame = frame.with_columns(_listed(cells))
    sheet.frame = frame
    return True


def _text(name: str, cells: list[Any]) -> pl.Series:
    is_text = set(map(type, cells)) <= {str, type(None)}
    return records.to_series(
        name, cells if is_text else list(map(records.as_text, cells)), pl.String()
    )


def _listed(cells: pl.Series) -> pl.Series:
    return cells.str.split("\0") if cells.str.contains("\0", literal=True).any() else cells


def _chosen(value: Any) -> str | None:
    """The labels of a result about the whole task. One about a region also says where that is."""
    if not isinstance(value, dict):
        return None
    if len(value) > 1:
        value = {key: part for key, part in value.items() if part is not None}
    if isinstance(lists := value.get("ranker"), dict):
        return _ranked(*lists.values()) if len(lists) == 1 else None  # buckets have no order
    if len(value) != 1 or not value.keys() <= _VOTES:
        return None
    (labels,) = value.values()
    if not isinstance(labels, list):
        return records.as_text(labels)
    return "\0".join([_path(x) if isinstance(x, list) else str(x) for x in labels]) or None


def _ranked(ids: Any) -> str | None:
    ranked = enumerate(ids if isinstance(ids, list) else (), 1)
    return json.dumps([{"value": each, "rank": rank} for rank, each in ranked]) if ids else None


def _path(steps: list[Any]) -> str:
    return " > ".join(map(str, steps))


def export(sheet: Sheet) -> Export | None:
    doubt = None
    if sheet.tool == "label-studio":
        data = prefixed(sheet, "data.")
        questions = [n for n in sheet.frame.columns if n not in (*_DETAILS, *data.values())]
        aliases = {"completed_by": "annotator"} | data
        sheet.frame = sheet.frame.with_columns(
            column(name).alias(key) for key, name in aliases.items() if key not in sheet.frame
        )
        content = {
            k: n
            for k, n in data.items()
            if k.partition(".")[0] == k or k.partition(".")[0] not in data
        }
        content = {
            key: name for key, name in content.items() if key not in (ASKED_ITEM, ASKED_ASSESSOR)
        }
        tasks = sheet.frame["id"]
    elif own_columns(sheet, ["id", "annotator", "annotation_id", "lead_time"], _DETAILS[3:4]):
        tasks, questions, content, doubt = _flat(sheet)
    else:
        return None

    sheet.frame = sheet.frame.with_columns(_items(sheet, tasks, content).alias(ITEM))
    sheet.frame = sheet.frame.with_columns(pl.col("annotator").cast(pl.String).alias(ASSESSOR))
    annotation = pl.struct("id", "annotator", "annotation_id", "updated_at")
    unusable = {"repeated": pl.col("annotation_id").is_not_null() & ~annotation.is_first_distinct()}
    golden: dict[str, pl.Expr] = {}
    if sheet.tool:
        unusable |= {reason: says("status", reason) for reason in ("skipped", "rejected")}
        usable = says("status", "skipped", "rejected").not_().fill_null(True)
        is_truth = says("ground_truth", "true") & usable
        golden = {name: pl.when(is_truth).then(column(name)) for name in questions}
    elif sheet.frame["annotation_id"].has_nulls():  # a task that nobody has answered
        sheet.frame = sheet.frame.drop_nulls("annotation_id")
    return Export(
        long("label-studio", [ITEM], ASSESSOR, "updated_at"),
        questions,
        content,
        _identity(sheet.frame, content),
        golden=golden,
        unusable=unusable,
        doubt=doubt,
    )


def _items(sheet: Sheet, tasks: pl.Series, content: dict[str, str]) -> pl.Series:
    """Tasks go by the item that was asked about, their uploaded file's own name, or their id."""
    frame = sheet.frame
    asked = frame.get_column(ASKED_ITEM, default=tasks.clear(len(tasks)))
    asked, ids = asked.cast(pl.String).replace("", None), read_ids(sheet, tasks).cast(pl.String)
    own = frame.filter(asked.is_null())
    for name in content.values():
        if own[name].dtype == pl.String and own[name].head(1).str.contains(UPLOAD).any():
            files = frame[name].str.replace(UPLOAD, "")
            if files.filter(asked.is_null()).n_unique() == ids.filter(asked.is_null()).n_unique():
                return asked.fill_null(files)
    return asked.fill_null(ids)


def _identity(frame: pl.DataFrame, content: dict[str, str]) -> list[str]:
    """What a task shows, less the numbers and tags that a project may give it."""
    values = {key: profile.vocabulary(frame[name]) for key, name in content.items() if key != "id"}
    texts = [key for key in values if not all(map(profile.is_number, values[key]))]
    return [key for key in texts if len(values[key]) > 1 or " " in min(values[key])] or texts


def _flat(sheet: Sheet) -> tuple[pl.Series, list[str], dict[str, str], Doubt | None]:
    """The tasks, questions and data of a table that marks neither answers nor data as such."""
    for name in [name for name in sheet.frame.columns if name.rpartition(".")[2] in _VOTES]:
        if (
            name.rpartition(".")[0] not in ("", *sheet.frame.columns)
            and sheet.frame[name].dtype == pl.List
        ):
            packed = sheet.frame[name].cast(pl.List(pl.String)).list.join("\0")
            sheet.frame = sheet.frame.with_columns(packed).rename({name: name.rpartition(".")[0]})
    frame = sheet.frame
    own = [name for name in frame.columns if name not in _OWN or name in _DETAILS[4:]]
    own = [name for name in own if frame[name].count()]
    tasks = frame["id"]
    # In CSV, a key `id` of the data takes the place of the task's own.
    if profile.repeats(frame.unique("annotation_id"), ["id", "annotator"]) and own:
        widest = max(own, key=lambda name: profile.distinct(frame, [name]))
        if not profile.determines(frame, ["id"], widest) and not profile.repeats(
            frame, ["id", "annotator", widest]
        ):
            tasks = profile.as_text(frame[widest])
    frame = frame.with_columns(tasks.alias(ITEM))

    unpacked = {name: _unpacked(frame[name]) for name in own}
    regions = [name for name in own if not unpacked[name].count()]
    rest = [name for name in own if name not in regions]
    steady = [n for n in rest if profile.determines(frame, [ITEM], n)]
    data = [name for name in steady if _is_data(frame, name)]
    varying = [name for name in rest if name not in steady]
    questions = varying or [name for name in steady if name not in data]
    sheet.frame = frame.with_columns(unpacked[name] for name in rest if name not in data)
    doubt = None
    if spans := [
        name for name in regions if not profile.determines(frame, [ITEM], name) or not varying
    ]:
        doubt = Doubt(
            f"{listed(spans)} holds spans or regions, which are not votes, and this format does "
            "not say whether any choices are about them or about the whole task",
            advice="Export the project as JSON.",
        )
    return (
        tasks,
        questions,
        {name: name for name in (*steady, *regions) if name not in spans},
        doubt,
    )


def _is_data(frame: pl.DataFrame, name: str) -> bool:
    """Whether a column that is the same throughout each task is more than an agreed answer."""
    tasks = frame[ITEM].n_unique()
    if names.is_gold(name) or names.rank(name, "item") is not None:
        return True
    is_distinct = profile.distinct(frame.drop_nulls(name), [name]) > 0.9 * tasks
    return is_distinct and (
        tasks > 5
        or max(map(len, profile.vocabulary(frame[name]))) > 20
        or (tasks > 2 and not names.mentions(name, "label"))
    )


def _unpacked(cells: pl.Series) -> pl.Series:
    """One choice is written as it is, a nested one as its path, and anything else as JSON."""
    if cells.dtype == pl.List(pl.String):
        return cells.list.join(" > ")
    if cells.dtype != pl.String:
        return cells

    def labels(cell: str) -> str | None:
        value = records.written_list(f"[{cell}]") if cell.startswith(('{"', '["', '[{"')) else None
        if not value:
            return cell
        parts = value[0] if isinstance(value[0], list) else value
        if not isinstance(parts[0], dict):
            return _path(parts)
        return "\0".join(filter(None, map(_chosen, parts))) or None

    if cells.str.contains(r'^\[?[{"]').any():
        written = cells.drop_nulls().unique()
        cells = cells.replace_strict(written, list(map(labels, written)), return_dtype=pl.String)
    return _listed(cells)
