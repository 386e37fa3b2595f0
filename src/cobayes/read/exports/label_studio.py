"""Label Studio's JSON export, and its flat ones: CSV, TSV and JSON-MIN."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from cobayes.read import names
from cobayes.read.exports.questions import ASKED, choose, filled, own_columns, says
from cobayes.read.formats import records
from cobayes.read.layout import Layout, Options
from cobayes.read.sheet import Sheet, column, listed
from cobayes.read.table import read_ids

TOOL = "Label Studio"
_CONTENT = "task content"  # what the task shows, which unlike its id is the same in any project
_UPLOAD = r"^(?:https?://[^/]+)?/data/upload/\d+/[0-9a-f]{8}-"
_OWN = (
    "id",
    "annotator",
    "annotation_id",
    "created_at",
    "updated_at",
    "lead_time",
    "agreement",
    "history",
    ASKED,
    "cobayes_assessor",
)


def from_json(sheet: Sheet, options: Options) -> Layout | None:
    frame = sheet.frame
    if not {"id", "annotations"} <= set(frame.columns) or not records.holds_records(
        frame["annotations"]
    ):
        return None
    rows, annotations = records.unnest(sheet, "annotations")
    if not any("result" in annotation for annotation in annotations):
        return None
    results = [_answers(annotation, sheet) for annotation in annotations]
    answers = records.to_frame([found for found, _ in results], sheet)
    details = records.to_frame([_details(annotation) for annotation in annotations], sheet)
    data = [name for name in frame.columns if name.startswith("data.")]
    sheet.frame = frame[["id", *data]][rows].with_columns(*details, *answers.rename(_unlike_own))
    sheet.frame = sheet.frame.with_columns(
        column(name).alias(name[5:]) for name in data if name[5:] not in sheet.frame.columns
    )
    if regions := sum(count for _, count in results):
        sheet.note(f"left out {regions:,} spans, regions and texts, which are not votes")
    questions = [_unlike_own(name) for name in answers.columns]
    layout = _layout(sheet, choose(sheet, options, questions, ["id"]), data)
    usable = says("status", "skipped", "rejected").not_().fill_null(True)
    is_truth = says("ground_truth", "true") & usable
    layout.golden = {name: pl.when(is_truth).then(column(name)) for name in layout.answers}
    layout.unusable |= {reason: says("status", reason) for reason in ("skipped", "rejected")}
    return layout


def _unlike_own(name: str) -> str:
    return f"answer.{name}" if name in (*_OWN, "status", "ground_truth") else name


def _details(annotation: dict[str, Any]) -> dict[str, Any]:
    author = annotation.get("completed_by")
    details = {
        "annotation_id": annotation.get("id"),
        "annotator": author.get("email") or author.get("id")
        if isinstance(author, dict)
        else author,
        "updated_at": annotation.get("updated_at") or annotation.get("created_at"),
        "status": "skipped" if annotation.get("was_cancelled") else annotation.get("last_action"),
        "ground_truth": annotation.get("ground_truth"),
    }
    return {name: records.as_text(value) for name, value in details.items()}


def _answers(annotation: dict[str, Any], sheet: Sheet) -> tuple[dict[str, list[str]], int]:
    """An annotation's choices by question, and how many of its results are something else."""
    answers: dict[str, list[str]] = {}
    given = annotation.get("result")
    results = [each for each in given if isinstance(each, dict)] if isinstance(given, list) else []
    for result in results:
        if (chosen := _chosen(result.get("value"))) is not None:
            answers.setdefault(str(result.get("from_name")), []).extend(chosen)
    return answers, len(results) - len(answers)


def _chosen(value: Any) -> list[str] | None:
    """The labels of a result about the whole task. One about a region also says where that is."""
    given = {k: v for k, v in value.items() if v is not None} if isinstance(value, dict) else {}
    if len(given) != 1 or not given.keys() <= {
        "choices",
        "taxonomy",
        "rating",
        "number",
        "selected",
    }:
        return None
    (labels,) = given.values()
    labels = labels if isinstance(labels, list) else [labels]
    return [" > ".join(map(str, x)) if isinstance(x, list) else str(x) for x in labels]


def from_csv(sheet: Sheet, options: Options) -> Layout | None:
    if not own_columns(sheet, ["id", "annotator", "annotation_id", "lead_time"], ["updated_at"]):
        return None
    # Answers and the task's data are not marked as such. Data is the same throughout a task, and
    # its main column differs between any two tasks.
    frame = sheet.frame
    own = [name for name in frame.columns if name not in _OWN and not names.is_gold(name)]
    tasks = frame["id"].n_unique()
    pairs = {name: frame.select("id", column(name)).drop_nulls().n_unique() for name in own}
    varying = [
        name
        for name in own
        if pairs[name] > frame.filter(column(name).is_not_null())["id"].n_unique()
    ]
    steady = [name for name in own if name not in varying]
    content = [name for name in steady if frame[name].drop_nulls().n_unique() > 0.9 * tasks]
    regions = [name for name in own if _holds_regions(frame[name], sheet)]
    questions = [name for name in own if name not in content and name not in regions]
    if tasks < 3:  # too few to tell by
        questions = [
            name for name in own if not names.roles(name) & {"item"} and name not in regions
        ]
    if regions and not options.label and not set(questions) & set(varying):
        raise sheet.error(
            f"{listed(regions)} holds spans or regions, which are not votes. If another column "
            f"holds choices, name it with --label: one of {listed(own)}."
        )
    answers = choose(sheet, options, [n for n in questions if n in varying] or questions, ["id"])
    sheet.frame = frame.with_columns(_unpacked(frame[name], sheet) for name in answers)
    return _layout(
        sheet,
        answers,
        [name for name in content if name not in answers]
        or [n for n in steady if n not in answers],
    )


def _is_packed(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and bool(cells.str.contains(r'^\[?\{"').any())


def _holds_regions(cells: pl.Series, sheet: Sheet) -> bool:
    return _is_packed(cells) and not _unpacked(cells, sheet).list.len().sum()


def _unpacked(cells: pl.Series, sheet: Sheet) -> pl.Series:
    """One choice is written as it is; anything else as the JSON of its result."""
    if not _is_packed(cells):
        return cells

    def labels(cell: str) -> list[str]:
        if not cell.startswith(('{"', '[{"')):
            return [cell]
        value = records.parse(cell, sheet)[0]
        return [
            x
            for part in (value if isinstance(value, list) else [value])
            for x in _chosen(part) or ()
        ]

    return pl.Series(cells.name, [c and labels(c) for c in cells], dtype=pl.List(pl.String))


def _layout(sheet: Sheet, answers: list[str], data: Sequence[str]) -> Layout:
    """Tasks go by their id, or by their file's own name where each is an uploaded file."""
    frame = sheet.frame.with_columns(read_ids(sheet, sheet.frame["id"]))
    texts = [frame[name] for name in data if frame[name].dtype == pl.String]
    uploads = [cells for cells in texts if cells.str.contains(_UPLOAD).fill_null(False).all()]
    content = max(
        uploads or texts, key=lambda c: (c.n_unique(), c.str.len_bytes().sum()), default=frame["id"]
    )
    content = content.cast(pl.String).str.replace(_UPLOAD, "").alias(_CONTENT)
    by_name = bool(uploads) and content.n_unique() == frame["id"].n_unique()
    if ASKED in frame.columns:
        others = content if by_name else frame["id"].cast(pl.String)
        content, by_name = frame[ASKED].cast(pl.String).fill_null(others).alias(_CONTENT), True
    sheet.frame = frame.with_columns(content)
    annotation = pl.struct("id", "annotator", "annotation_id", "updated_at")
    return Layout(
        sheet,
        TOOL,
        answers,
        [_CONTENT if by_name else "id"],
        "annotator",
        time=filled(sheet, "updated_at"),
        unusable={
            "repeated": pl.col("annotation_id").is_not_null() & ~annotation.is_first_distinct()
        },
    )


def align(layouts: Sequence[Layout], raters: Sequence[str]) -> None:
    """Match the exports of separate projects, whose ids for tasks and annotators are their own."""
    exports = [
        (layout, rater)
        for layout, rater in zip(layouts, raters, strict=True)
        if layout.form == TOOL
    ]
    if len(exports) < 2:
        return
    rows = pl.concat(
        layout.sheet.frame.select(
            pl.col("id", "annotator", _CONTENT).cast(pl.String), file=pl.lit(rater)
        )
        for layout, rater in exports
    )

    def several(name: str, *within: str) -> pl.Expr:
        return pl.col(name).n_unique().over(within) > 1

    def anywhere(condition: pl.Expr) -> bool:
        return bool(rows.select(condition.any()).item())

    first = exports[0][0].sheet
    renumbered = (
        several("id", _CONTENT) & several("file", _CONTENT) & ~several("id", _CONTENT, "file")
    )
    if anywhere(several(_CONTENT, "id") | renumbered) or any(x.item != ["id"] for x, _ in exports):
        first.note("the files' tasks are matched by their content, as each project has its own ids")
        for layout, _ in exports:
            layout.item = [_CONTENT]
    # Who runs their own copy is annotator 1 in it; an email address is the same person anywhere.
    same_number = pl.col("annotator").str.contains(r"^\d+$") & several(
        "file", _CONTENT, "annotator"
    )
    if anywhere(same_number) and not anywhere(several("annotator", "file")):
        first.note("each file is taken as one assessor, as their annotators have the same number")
        for layout, rater in exports:
            layout.sheet.frame = layout.sheet.frame.with_columns(annotator=pl.lit(rater))
