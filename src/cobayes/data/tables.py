"""The tables beside the votes: known answers, class priors and features."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from cobayes.compute import Floats, Ints
from cobayes.data.ids.distinct import distinct
from cobayes.data.labels.classes import MAX_CLASSES, Classes, numbers_of, spellings
from cobayes.data.text import as_numbers, as_text
from cobayes.errors import InputError
from cobayes.inputs import Inputs
from cobayes.io.read.cells.spelling import label_key
from cobayes.io.wording import listed
from cobayes.model.votes import UNKNOWN

UNVOTED = "Nobody voted for"


def source(inputs: Inputs, table: str) -> str:
    """What messages call one of the tables."""
    return inputs.names.get(table, table)


def stated_classes(inputs: Inputs) -> list[str]:
    """What --labels listed, unless those are the options of multi-select answers."""
    layout = inputs.layout
    return [] if "options" in layout else list(layout.get("labels", layout.get("ends", ())))


def all_classes(
    voted: Classes, inputs: Inputs, abstain: frozenset[str], true: object
) -> tuple[Classes, list[str]]:
    """Add the classes that nobody voted for but the prior or a known answer names."""
    classes = voted.including(stated_classes(inputs))
    if inputs.prior is not None:
        classes = classes.including(spellings(inputs.prior["label"]))
    if true is not None and len(classes.names) == 1:
        classes = classes.including([str(true)])
    if inputs.known is not None:
        labels = [s for s in spellings(inputs.known["label"]) if label_key(s) not in abstain]
        strange = [label for label in labels if classes.find(label) is None]
        # One stray label among many classes is a rare class. Anything more is another vocabulary.
        foreign = len(strange) == len(labels) and len(classes.names) > 1
        crowded = len(classes.names) + len(strange) > MAX_CLASSES
        refused = classes.are_truth_values or ((foreign or crowded) and not _amid(strange, classes))
        if strange and refused:
            raise InputError(
                f"{source(inputs, 'known')}: nobody voted for {listed(strange)}; the classes are "
                f"{classes}. Spell the answers as the votes do and on their scale, or list every "
                "class with --labels"
            )
        classes = classes.including(strange)
    if len(classes.names) == 1:
        raise InputError(
            f"{source(inputs, 'votes')}: every vote is {classes}, so there is nothing to decide. "
            "Check the label column (--label), or list every class with --labels"
        )
    had = set(voted.names)
    added = [name for name in classes.names if name not in had]
    return classes, [f"{UNVOTED} {listed(added)}; kept as a class."] if added else []


def _amid(answers: list[str], classes: Classes) -> bool:
    """Whether the answers are numbers on the scale of the votes, which need not be among them."""
    given, voted = numbers_of(answers), numbers_of(classes.names)
    if given is None or voted is None or not len(given) or len(voted) < 3:
        return False
    return bool(abs(np.median(given) - (voted.min() + voted.max()) / 2) <= 0.6 * np.ptp(voted))


def known_answers(
    labels: pl.Series, item: Ints, ids: pl.Series, classes: Classes, name: str
) -> tuple[Ints, int]:
    """The class of each item or `UNKNOWN`, and the number of rows that give no answer."""
    label = class_codes(labels, classes)
    usable = (item >= 0) & (label >= 0)
    item, label = item[usable], label[usable]
    known = np.full(len(ids), UNKNOWN, np.int32)
    known[item] = label
    if len(clashes := item[known[item] != label]):
        first = int(clashes.min())
        answers = listed(classes.names[code] for code in np.unique(label[item == first]))
        raise InputError(f"{name}: item {ids[first]!r} has the answers {answers}; keep one")
    return known, len(usable) - len(item)


def class_codes(labels: pl.Series, classes: Classes) -> Ints:
    """The class that each label names, or `UNKNOWN`."""
    codes, rows = distinct(labels)
    found = (None if text is None else classes.find(text) for text in as_text(labels.gather(rows)))
    return np.array([UNKNOWN if code is None else code for code in found], np.int32)[codes]


def class_prior(table: pl.DataFrame, classes: Classes, name: str) -> Floats:
    """One probability a class, matched by name. Percentages will do."""
    table = table.filter(as_text(table["label"]).is_not_null())
    label = class_codes(table["label"], classes)
    shares = as_numbers(as_text(table["probability"]).str.strip_suffix("%")).to_numpy()
    rows = np.bincount(label, minlength=len(classes.names))
    for faulty, fault in (
        (np.flatnonzero(rows == 0), "no row"),
        (np.flatnonzero(rows > 1), "several rows"),
        (label[~(shares > 0)], "no positive number"),
    ):
        if len(faulty):
            raise InputError(
                f"{name}: {fault} for {listed(classes.names[code] for code in faulty)}; "
                "give each class one probability above 0"
            )
    total = shares.sum()
    if not (0.95 <= total <= 1.05 or 95 <= total <= 105):
        raise InputError(f"{name}: the probabilities add up to {total:g}; make them add up to 1")
    prior: Floats = shares[np.argsort(label)] / total
    return prior


def aligned(table: pl.DataFrame, codes: Ints, ids: pl.Series, name: str) -> pl.DataFrame:
    """`table` with row i describing id i: nulls where it has none, an error where it has two."""
    if not table.width:
        return table
    given = np.flatnonzero(codes >= 0)
    rows = np.full(len(ids), -1)
    rows[codes[given]] = given
    if len(repeats := given[rows[codes[given]] != given]):
        content, _ = distinct(table)
        clashes = repeats[content[repeats] != content[rows[codes[repeats]]]]
        if len(clashes):
            raise InputError(
                f"{name}: {ids.name} {ids[int(codes[clashes].min())]!r} has several rows "
                f"that differ; keep one row for each {ids.name}"
            )
    return table.select(pl.all().gather(pl.Series(rows).replace(-1, None)))


def with_probabilities(
    items: Iterable[pl.Series], classes: Classes, labels: pl.Series, name: str
) -> pl.DataFrame:
    """`items` with `prior` and `p_<label>` as floats, the latter spelled as their classes."""
    columns: dict[str, pl.Series] = {}
    for column in items:
        code = classes.find(column.name[2:]) if column.name[:2] in ("p_", "P_") else None
        if code is not None or column.name == "prior":
            numbers = as_numbers(column)
            valid = numbers.is_between(0, 1).fill_null(False) | as_text(column).is_null()
            if not valid.all():
                raise InputError(
                    f"{name}: column {column.name!r} holds {column.filter(~valid)[0]!r}; "
                    "give probabilities from 0 to 1, or rename the column"
                )
            column = numbers if code is None else numbers.alias(f"p_{as_text(labels)[code]}")
        if column.name in columns:
            raise InputError(f"{name}: two columns both mean {column.name!r}; keep one")
        columns[column.name] = column
    return pl.DataFrame(columns)
