"""A matrix lies the right way, and its assessors are not classes, questions or summaries."""

from collections import Counter

import numpy as np
import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells import profile
from cobayes.io.read.cells.numbers import GAPS
from cobayes.io.read.checks.reading import ENOUGH, Reading
from cobayes.io.read.checks.summaries import summarising_assessor
from cobayes.io.read.detect.counts import competes
from cobayes.io.read.doubt import Doubt
from cobayes.io.read.layout import Layout
from cobayes.io.read.sheet import Sheet
from cobayes.io.wording import listed

_GOOD = 0.7  # the squared skill of an assessor who is right on 92% of yes/no items


def header_is_no_data(reading: Reading) -> Doubt | None:
    return no_header() if not reading.layout.header and looks_headerless(reading.sheet) else None


def no_header() -> Doubt:
    return Doubt(
        "its first row looks like votes", [Layout(header="no")], overrules=Layout(header="yes")
    )


def looks_headerless(sheet: Sheet, *, surely: bool = False) -> bool:
    """Whether the first row is like the rest: most of its cells come again below it.

    It `surely` is if it repeats a cell, or if each comes again in its own column.
    """
    if sheet.grid is None or sheet.grid.height < 3 or any(map(names.roles, sheet.frame.columns)):
        return False
    first = [cell.strip() for cell in sheet.grid.row(0) if cell and cell.strip()]
    numbers = [int(cell) for cell in first if cell.isdecimal()]
    is_numbering = len(numbers) > 2 and all(np.diff(numbers) == 1)
    if not first or is_numbering:
        return False
    if surely and len(set(first)) == len(first):
        columns = sheet.grid.head(profile.ROWS)
        is_odd = len(first) > 2 or (len(numbers) == 2 and numbers[0] > numbers[1])
        return is_odd and all(cells[0] in cells[1:] for cells in columns)
    below = {cell.strip() for row in sheet.grid.slice(1, 500).rows() for cell in row if cell}
    return sum(cell not in below for cell in first) <= (len(first) > 2)


def _numbers(reading: Reading) -> np.ndarray | None:
    """The rows that hold nothing but numbers, if most do."""
    numbers = profile.numbers(reading.rows, reading.label, words=0.2)
    if numbers is None:
        return None
    whole = numbers[~np.isnan(numbers).any(axis=1)]
    return whole if len(whole) >= max(4, len(numbers) / 2) and len(numbers) >= 5 else None


def rows_are_no_rankings(reading: Reading) -> Doubt | None:
    if (numbers := _numbers(reading)) is None or len(reading.label) < 3:
        return None
    if not (np.sort(numbers) == np.arange(len(reading.label)) + numbers.min()).all():
        return None
    return Doubt(
        f"each row ranks {listed(reading.label, 3)}, which are then no votes",
        [Layout(form="rankings", label=reading.layout.label)],
    )


def rows_are_not_the_columns(reading: Reading) -> Doubt | None:
    ids = reading.layout.item or reading.layout.assessor
    if not ids or len(reading.label) < 3 or reading.rows.height != len(reading.label):
        return None
    rows = set(profile.as_text(reading.rows[ids[0]]))
    if rows != set(reading.label) or all(map(profile.is_number, rows)):
        return None
    return Doubt(
        "its rows and columns name the same things, as in a table of wins or of agreement",
        overrules=reading.layout.in_full(),
        advice="Give wins as rows of winner, loser, count.",
    )


def columns_are_assessors(reading: Reading) -> Doubt | None:
    label, where = reading.label, listed(reading.label, 3)
    numbers = None if names.column_role(label) == "assessor" else _numbers(reading)
    if numbers is not None and (all(map(names.is_tally, label)) or competes(numbers)):
        return Doubt(
            f"the columns {where} look like counts or shares of each class",
            [Layout(form="counts", label=tuple(label))],
            overrules=reading.layout.in_full(),
        )
    if names.are_criteria(label) and not reading.layout.tool:
        return Doubt(
            f"the columns {where} look like questions, and not assessors",
            [Layout(form="files", label=(*label, *filter(names.is_criterion, reading.others)))],
            overrules=reading.layout.in_full(),
            advice="Give a file for each assessor.",
        )
    return None


def assessors_share_labels(reading: Reading) -> Doubt | None:
    values = {name: profile.vocabulary(reading.rows[name]) for name in reading.label[:200]}
    users = Counter(value for each in values.values() for value in each)
    for name, own in values.items():
        is_alone = len(own) > 1 and all(users[value] == 1 for value in own)
        if is_alone and own.total() >= ENOUGH and len(values) > 1 and "." not in min(own):
            rest = tuple(each for each in reading.label if each != name)
            return Doubt(
                f"the column {name!r} shares no label with the others",
                [Layout(label=rest)] * (len(rest) > 1),
                overrules=reading.layout.in_full(),
            )
    return None


def no_column_is_a_summary(reading: Reading) -> Doubt | None:
    label = reading.label
    if not 3 <= len(label) <= 200 or reading.rows.height < ENOUGH:
        return None
    stems = list(map(names.stem, label))
    odd = [n for n in label if stems.count(names.stem(n)) == 1 and not names.suggests(n)][:30]
    text = pl.DataFrame([profile.as_text(reading.rows[name].head(500)) for name in label if odd])
    numbers = profile.numbers(text, label) if odd else None
    summary = summarising_assessor([reading.votes]) if odd else None
    for name in odd:
        is_figure = numbers is not None and _is_figure(numbers, label.index(name))
        if is_figure or name == summary or (name == label[-1] and _never_errs(text)):
            return Doubt(
                f"the column {name!r} only sums up the others, or holds the true answers",
                [Layout(label=tuple(each for each in label if each != name))],
                overrules=reading.layout.in_full(),
            )
    return None


def _is_figure(numbers: np.ndarray, place: int) -> bool:
    """Whether one column is the sum, count or mean of the others."""
    own, rest = numbers[:, place], np.delete(numbers, place, axis=1)
    sums, counts = np.nansum(rest, axis=1), (~np.isnan(rest)).sum(axis=1)
    figures = (sums, counts, sums / counts.clip(1))
    return not np.isin(own, rest).all() and any(np.allclose(own, x, atol=0.06) for x in figures)


def _never_errs(text: pl.DataFrame) -> bool:
    """Agreement is the product of two skills, which may show the last column's to be about 1.

    The rows must also rule out a merely good assessor, which a few dozen seldom do.
    """
    name, others = text.columns[-1], text.columns[:-1][:8]
    is_kin = any(set(names.words(name)) & set(names.words(other)) for other in others)
    if is_kin or len(others) < 3 or text.height < 3 * ENOUGH:
        return False
    cells = pl.concat([text[each].str.to_lowercase().alias("") for each in (*others, name)])
    cells = cells.replace([*GAPS, ""], None)
    codes = cells.rank("dense").to_numpy().reshape(-1, text.height)
    chance = np.square(cells.drop_nulls().unique_counts().to_numpy() / cells.count()).sum()
    both = ~np.isnan(codes[:, None] + codes)  # [column, column, row]
    if chance == 1 or not both.any(axis=2).all():
        return False
    agrees = (
        ((codes[:, None] == codes) - chance) * both / both.mean(2, keepdims=True) / (1 - chance)
    )
    apart = ~np.eye(len(others), dtype=np.bool_)
    among, with_them = agrees[:-1, :-1][apart].mean(axis=0), agrees[-1, :-1]  # by row
    usual, own, noise = among.mean(), with_them.mean(axis=1), 0.5 / text.height**0.5
    if usual <= 0.1 or own.mean() <= usual + 2 * noise:
        return False
    square = np.outer(own, own)[apart].mean() / usual  # of the last column's skill
    influence = 2 * (own.sum() - own) @ with_them / apart.sum() - square * among
    error = influence.std() / usual / text.height**0.5
    return bool(square > max(1 - noise / usual, _GOOD + 2 * error))


def table_is_upright(reading: Reading) -> Doubt | None:
    layout = reading.layout
    is_wide = layout.form == "wide"
    if names.column_role(reading.label) == ("assessor" if is_wide else "item") or layout.tool:
        return None
    along, down = profile.agreements(reading.rows, reading.label)
    same_item, same_assessor = (along, down) if is_wide else (down, along)
    if not (same_assessor > 0.3 and same_item < 0.05 and reading.rows.height >= 3):
        return None
    turned = Layout(form="survey", assessor=layout.item)
    return Doubt(
        "the table looks to be on its side: one assessor's votes agree, and one item's do not",
        [turned if is_wide else Layout(form="wide", item=layout.assessor)],
        overrules=reading.layout.in_full(),
    )
