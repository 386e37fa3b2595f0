"""Which labels are votes: markup, slips of the keys, the marks of a missing vote, `--labels`."""

import re
from collections.abc import Collection, Iterable

import polars as pl

from cobayes.io.read.cells import markup, profile
from cobayes.io.read.cells.numbers import GAPS
from cobayes.io.read.cells.spelling import OPPOSITE, distinct_labels, label_key
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.formats import records
from cobayes.io.read.layout import Layout
from cobayes.io.read.sheet import Sheet
from cobayes.io.wording import listed

# How R, pandas, databases and Excel write a missing value. Any of them may also be a class.
_MARKERS = {"NA", "<NA>", "NaN", "nan", "None", "NULL", "null", "\\N"} | {
    gap for gap in GAPS if gap[0] == "#" and gap.isupper()
}
# What a tool or a script writes where it got no answer. Among words, any may also be a class.
_FAILURE = re.compile(
    r"(?i)((api|judge|json|parse|parsing)[ _-]?)?(err(or)?|failed|failure)|error:.*|\[?invalid\]?"
    r"|unparse?able|time[ _-]?out|skip(ped)?|abstain(ed)?|no[ _-]?(answer|response)"
)
_COMMA, _SCORES = r"^(\s*[-+−]?[\d.]*),(\d)", 12
_FEW_CLASSES = 10
_AGREED = 0.2  # beyond chance


def clean(
    votes: pl.DataFrame, sheet: Sheet, layout: Layout, classes: Collection[str]
) -> tuple[pl.DataFrame, list[str]]:
    """The votes with plain labels and null for a gap, and their labels.

    `classes` are those of earlier votes.
    """
    found = distinct_labels(votes["label"])
    _check_repeated_header(found, sheet)
    given = {*(layout.labels or classes), *(layout.abstain or ())}
    if votes["label"].dtype in (pl.String, pl.Categorical) and _forms(votes, found, given):
        found = sorted(votes["label"].unique().drop_nulls())  # all, however many they are
        forms = _forms(votes, found, given)
        sheet.note(f"read {listed(forms, 3)} as {listed(forms.values(), 3)}")
        votes = markup.rewritten(votes, forms)
        found = distinct_labels(votes["label"])
    abstain = set(map(label_key, layout.abstain or ()))
    said = set(map(label_key, given))
    unsaid = [label for label in found if label_key(label) not in said]
    gaps = [label for label in unsaid if label.strip() in GAPS]
    failures = [label for label in unsaid if _FAILURE.fullmatch(label.strip())]
    kept = [label for label in found if label not in gaps and label_key(label) not in abstain]
    every = [label for label in (*kept, *classes) if label not in failures]
    is_numeric = bool(every) and all(profile.is_number(label_key(label)) for label in every)
    if layout.labels or (is_numeric and len(every) > 1):
        gaps, kept = gaps + failures, [label for label in kept if label not in failures]

    if layout.labels:
        _check_listed([label for label in unsaid if label not in gaps], sheet, layout)
    elif is_numeric:
        _check_minus_one(kept, unsaid, layout)
        _check_zero(votes, unsaid, layout)
    else:
        # A table with types has nulls, unless pandas made text of them.
        markers = [x for x in gaps if x.strip() in ({"nan"} if sheet.typed else _MARKERS)]
        vague = [x for x in (*gaps, *failures) if x not in markers and len(_classes(every)) > 1]
        markers += [x for x in vague if _is_stray(votes, x)]
        if markers:
            words = _classes(x for x in (*kept, *classes, *gaps) if x not in markers)
            raise Doubt(
                f"{listed(markers)} may be a class, or may mark a missing vote",
                [Layout(labels=words), Layout(labels=(*words, *markers))] * (len(words) < 30),
                advice="Name the classes with --labels.",
            )
        _check_shared(kept, classes, votes, layout)
        kept, gaps = kept + gaps, []

    if gaps:
        sheet.note(f"read {listed(gaps)} as a missing vote")
        votes = _without(votes, gaps)
    if layout.labels or layout.split or votes["label"].dtype == pl.List:
        return votes, kept
    numbers = [label for label in kept if profile.is_number(label_key(label))]
    has_scores = is_numeric or len(numbers) > _SCORES  # as beside a criterion of yes and no
    if has_scores and (unclear := _with_thousands(numbers)):
        raise Doubt(
            f"the comma of {listed(unclear, 1)} may mark decimals or thousands",
            advice="Write a decimal point, and nothing between thousands.",
        )
    if has_scores and _has_decimal_commas(numbers):
        points = votes["label"].cast(pl.String).str.replace(_COMMA, "${1}.${2}")
        return votes.with_columns(points), [re.sub(_COMMA, r"\1.\2", label) for label in kept]
    _check_unsplit(kept, unsaid)
    return votes, kept


def _forms(votes: pl.DataFrame, labels: list[str], classes: Collection[str]) -> dict[str, str]:
    """What to read in place of a label with markup, or of a rare slip of the keys."""
    forms, cells = markup.plain_forms(labels, classes), votes["label"]
    for slip, word in markup.slips({*labels, *classes}).items():
        is_new = slip in labels and slip not in classes
        is_rare = is_new and 5 * (cells == slip).sum() < (cells == word).sum()
        # With one vote an item, nothing shows whether `desert` is a slip for `dessert`.
        if is_rare and _is_stray(votes, slip) and votes["item"].is_duplicated().any():
            forms[slip] = word
    return forms


def _is_stray(votes: pl.DataFrame, label: str) -> bool:
    """Whether a label is rare, and not one that the votes on an item agree about."""
    if "item" not in votes or votes["label"].dtype == pl.List:
        return False
    theirs = votes["item"].filter(votes["label"] == label)
    if 5 * len(theirs) >= len(votes):
        return False
    some = profile.some_items(votes, ["item"], including=theirs)
    return not profile.agreement(some["item"], some["label"] == label) > _AGREED


def clean_answers(answers: pl.DataFrame, classes: Collection[str]) -> pl.DataFrame:
    """True answers, as votes of these `classes` would be read."""
    if answers["label"].dtype == pl.String:
        found = answers["label"].drop_nulls().unique().to_list()
        forms = markup.plain_forms(found, classes)
        if classes and all(map(profile.is_number, classes)) and _has_decimal_commas(found):
            forms = {label: re.sub(_COMMA, r"\1.\2", label) for label in found} | forms
        answers = markup.rewritten(answers, forms)
    return _without(answers, sorted(GAPS - set(classes)))


def _without(table: pl.DataFrame, gaps: list[str]) -> pl.DataFrame:
    """`table` with null for these labels; a list of nothing else is no answer, and goes."""
    label = pl.col("label")
    if table["label"].dtype != pl.List:
        return table.with_columns(pl.when(~label.cast(pl.String).is_in(gaps)).then(label))
    rest = label.list.eval(pl.element().filter(~pl.element().is_in(gaps)))
    return table.remove((rest.list.len() == 0) & (label.list.len() > 0)).with_columns(rest)


def _classes(labels: Iterable[str]) -> tuple[str, ...]:
    return tuple({label_key(label): label.strip() for label in labels}.values())


def _check_repeated_header(labels: list[str], sheet: Sheet) -> None:
    """`cat *.csv` may join files whose columns differ in order."""
    columns = sheet.frame.columns
    if len(columns) < 3 or set(labels).isdisjoint(columns):
        return
    rows = sheet.frame
    for name in columns:
        rows = rows.filter(profile.as_text(rows[name]).is_in(columns))
    for row in rows.head(profile.ROWS).rows():
        if set(row) == set(columns) and list(row) != columns:
            raise sheet.error(
                f"a later row repeats the header in another order, as {listed(row)}. "
                "Give the files one by one, and not joined."
            )


def _check_listed(others: list[str], sheet: Sheet, layout: Layout) -> None:
    """`others` are not in --labels. Where the classes are yes and no, 1 and true name yes."""
    classes = layout.labels or ()
    if all(label_key(label) in OPPOSITE for label in classes):
        others = [label for label in others if label_key(label) not in OPPOSITE]
    if others:
        raise Doubt(
            f"--labels does not list {listed(others)}",
            [Layout(abstain=(*(layout.abstain or ()), *others))] * (len(others) < 4),
            advice="Columns go in --label."
            if set(classes) <= set(sheet.frame.columns)
            else "List every class, and give --abstain for what is no vote.",
        )


def _check_minus_one(labels: list[str], unsaid: list[str], layout: Layout) -> None:
    keys = set(map(label_key, labels))
    others = keys - {"-1"}
    if "-1" not in map(label_key, unsaid) or not all(map(str.isdigit, others)):
        return
    if others - {"0", "1"} or (others == {"0", "1"} and layout.form == "wide" and not layout.tool):
        raise Doubt(
            "-1 may be a class, or may mark an abstention or a failed call",
            [Layout(abstain=(*(layout.abstain or ()), "-1"))]
            + [Layout(labels=tuple(sorted(keys, key=int)))] * (len(keys) < 30),
        )


def _check_zero(votes: pl.DataFrame, unsaid: list[str], layout: Layout) -> None:
    """A matrix may hold 0 where an assessor was not asked. Nobody agrees on that."""
    keys = set(map(label_key, unsaid))
    if layout.form != "wide" or "0" not in keys or not 2 < len(keys) < 30 or "item" not in votes:
        return
    some = profile.some_items(votes, ["item"]).drop_nulls("label")
    is_zero = profile.as_text(some["label"]).cast(pl.Float64, strict=False) == 0
    if 3 * is_zero.sum() < len(some) or not profile.agreement(some["item"], is_zero) < _AGREED / 4:
        return
    if profile.agreement(*some.filter(~is_zero)["item", "label"]) > _AGREED:
        raise Doubt(
            "0 may be a class, or may mark a missing vote",
            [
                Layout(abstain=(*(layout.abstain or ()), "0")),
                Layout(labels=tuple(sorted(keys))),
            ],
        )


def _check_shared(
    labels: list[str], classes: Collection[str], votes: pl.DataFrame, layout: Layout
) -> None:
    """`A, B` in one table and `model_a, model_b` in the next would be four classes."""
    is_one_question = len(layout.item or ()) < 2 and (
        layout.form == "wide" or len(layout.label or ()) == 1
    )
    if not is_one_question or votes["label"].dtype == pl.List:
        return
    new, old = set(map(label_key, labels)), set(map(label_key, classes))
    are_few = all(1 < len(each) <= _FEW_CLASSES for each in (new, old))
    if are_few and len(votes) >= 5 * len(new) and not (new & old or new | old <= OPPOSITE.keys()):
        raise Doubt(
            f"its labels {listed(labels, 4)} are none of the earlier ones, {listed(classes, 4)}",
            advice="Spell them alike, or list all the classes with --labels.",
        )


def _with_thousands(labels: list[str]) -> list[str]:
    """The numbers with a comma, if each may have it between thousands, as `1,200` may."""
    commas = [label for label in labels if "," in label]
    is_open = all(re.fullmatch(r"\s*[-+]?[1-9]\d{0,2},\d{3}\s*", label) for label in commas)
    return commas if is_open else []


def _has_decimal_commas(labels: list[str]) -> bool:
    """`2,5` is a number, unless it may list the options 2 and 5."""
    split = [label.strip().split(",") for label in labels if re.search(r"\d,\d", label)]
    listing = all(set(parts) <= set(labels) for parts in split)
    return (
        bool(split)
        and not _with_thousands(labels)
        and (not listing or {parts[-1] for parts in split} == {"5"})
    )


def _check_unsplit(labels: list[str], unsaid: list[str]) -> None:
    """A label that only lists other labels is a multi-select answer."""
    for mark in ";|,":
        lists = [label for label in unsaid if mark in label]
        keys = set(map(label_key, labels)) if lists else set()
        for label in lists:
            if set(map(label_key, records.written_list(label) or label.split(mark))) <= keys:
                raise Doubt(
                    f"the label {listed([label])} looks like several options in one cell",
                    [Layout(split=mark)] + [Layout(labels=_classes(labels))] * (len(labels) < 12),
                    advice="Give --split if they are, or name the classes with --labels.",
                )
