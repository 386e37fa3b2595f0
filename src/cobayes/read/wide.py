"""Wide tables: which columns hold votes, and whether they are assessors or items."""

import re
from collections import Counter
from collections.abc import Sequence

import polars as pl

from cobayes.read import names
from cobayes.read.layout import read_choices
from cobayes.read.sheet import Sheet, listed

# A column whose name ends in one of these is about the votes, and not a vote.
_ASIDES = names.words(
    "id index text comment comments note notes remark remarks reason rationale explanation "
    "confidence time timestamp date duration topic category batch split url email age gender "
    "country majority consensus agreement adjudicated final total sum count mean average median "
    "prior correct reference solution source"
)


def vote_columns(
    sheet: Sheet, candidates: Sequence[str], *, are_items: bool, split: str | None = None
) -> list[str]:
    """The candidates that hold votes, told by the labels that they share; none if under two do."""
    used = {
        name: labels
        for name in candidates
        if not _is_aside(name) and (labels := _labels(sheet.frame[name], split))
    }
    users = Counter(label for labels in used.values() for label in labels)
    shares = {
        name: sum(n for label, n in labels.items() if users[label] > 1) / labels.total()
        for name, labels in used.items()
    }
    stems = Counter(map(_stem, used))
    families = {_stem(name) for name in used if shares[name] >= 0.5}
    if not families:  # too few votes to share a label, but the names may be a series
        families = {stem for stem, size in stems.items() if size == len(used)}
    votes = [name for name in used if _stem(name) in families]
    if len(votes) < 2:
        return []

    unclear = [
        name
        for name, labels in used.items()
        if _stem(name) not in families
        and not _is_free_text(labels)
        and (
            are_items
            or shares[name]
            or labels.total() < min(sheet.frame.height, 500) * 0.9
            or labels.total() < 4
        )
    ]
    if unclear := unclear or _other_vocabulary({name: used[name] for name in votes}):
        clear = [name for name in votes if name not in unclear]
        raise sheet.error(
            f"cannot tell whether {listed(unclear)} hold votes, as their values differ from those "
            f"of {listed(clear, 3)}. Name the columns of votes, as in "
            f"--label {spelled(sheet, clear)!r}."
        )
    return votes


def spelled(sheet: Sheet, columns: Sequence[str]) -> str:
    """The shortest value of `--label` that names these columns."""
    every = sheet.frame.columns
    forms = [re.sub(r"\d+", "*", columns[0]), f"{columns[0]}..{columns[-1]}"]
    exact = [form for form in forms if set(names.matching(every, form)) == set(columns)]
    return min([",".join(columns), *exact], key=len)


def column_role(columns: Sequence[str]) -> str | None:
    """What the names of most of the columns say that they are: "assessor" or "item"."""
    hints = Counter(filter(None, map(names.suggests, columns)))
    return next(iter(hints)) if len(hints) == 1 and 3 * hints.total() >= len(columns) else None


def oddest_first(columns: Sequence[str]) -> list[str]:
    """The columns, led by those whose names belong to no series."""
    stems = Counter(map(_stem, columns))
    return sorted(columns, key=lambda name: stems[_stem(name)])


def _is_aside(name: str) -> bool:
    parts = names.words(name)
    is_flag = len(parts) > 1 and parts[0] in ("is", "has") and not names.suggests(name)
    is_about = "majority" in parts or (bool(parts) and parts[-1] in _ASIDES)
    return is_flag or is_about or names.is_gold(name)


def _stem(name: str) -> str:
    return re.sub(r"\d+", "0", name.casefold())


def _labels(cells: pl.Series, split: str | None) -> Counter[str]:
    """How often each label comes among the column's first cells."""
    first = read_choices((cells.drop_nulls() if cells.has_nulls() else cells).head(500), split)
    texts = (
        str(label) for label in (first.explode() if first.dtype == pl.List else first).to_list()
    )
    return Counter(filter(None, (text.strip().casefold().removesuffix(".0") for text in texts)))


def _is_free_text(labels: Counter[str]) -> bool:
    return len(labels) > max(3, labels.total() / 2) or max(map(len, labels)) > 60


def _other_vocabulary(used: dict[str, Counter[str]]) -> list[str]:
    """The columns that no chain of shared labels or like names ties to the first."""
    reached = {
        name: {_stem(name), *((label,) for label in labels)} for name, labels in used.items()
    }
    seen = reached.pop(next(iter(reached)))
    while tied := [name for name, marks in reached.items() if marks & seen]:
        seen = seen.union(*map(reached.pop, tied))
    return list(reached)
