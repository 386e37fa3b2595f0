"""Which spellings of a label are one label."""

import re
import unicodedata
from decimal import Decimal

import polars as pl

INVISIBLE = "[\0\u00ad\u200b\u200e\u200f\u2060\ufeff]"
"""A pattern for the characters that come along when text is pasted, and show nothing."""

OPPOSITE = {"true": "false", "yes": "no", "1": "0", "false": "true", "no": "yes", "0": "1"}
INITIALS = ({"y": "yes", "n": "no"}, {"t": "true", "f": "false"})

_FEW, _MOST_NUMBERS, _MOST_WORDS = 4, 2000, 20_000  # distinct labels
_TYPOGRAPHY = str.maketrans("‘’“”−–", "''\"\"--")


def label_key(label: object) -> str:
    """What is left of a label without its type and the accidents of typing."""
    text = re.sub(INVISIBLE, "", unicodedata.normalize("NFKC", str(label)))
    text = " ".join(text.casefold().translate(_TYPOGRAPHY).split())
    text = re.sub(r"(?<=\w)[.。]$", "", text)
    if re.fullmatch(r"[-+]?\d(\.\d+)?e[-+]\d\d", text):  # a spreadsheet's scientific format
        text = f"{Decimal(text).normalize():f}"
    return re.sub(r"^(?:\+|(-))?(\d+)(\.0+)?$", r"\1\2", text)


def distinct_labels(labels: pl.Series) -> list[str]:
    """Each label as it was written. Of very many numbers or texts, a part stands for all."""
    labels = labels.explode() if labels.dtype == pl.List else labels
    found = labels.head(1000).drop_nulls().unique()
    if len(labels) <= 1000:
        return sorted(filter(str.strip, found.cast(pl.String)))
    if len(found) > 900:  # numbers that hardly repeat need not be hashed
        labels = _thinned(labels)
    # Counting the votes for a few labels is quicker than hashing them all.
    counts = (labels.eq(found[n : n + 1]).sum() for n in range(len(found)))
    if len(found) > _FEW or sum(counts) < labels.count():
        found = labels.unique().drop_nulls()
    found = _thinned(found.cast(pl.String).sort())
    return list(filter(str.strip, found.gather_every(len(found) // _MOST_WORDS + 1)))


def _thinned(labels: pl.Series) -> pl.Series:
    """All the words, and some of the numbers if they are many."""
    if len(labels) <= _MOST_NUMBERS or labels.dtype not in (pl.String, pl.Float64):
        return labels
    is_word = labels.cast(pl.Float64, strict=False).is_null()
    some = labels.filter(~is_word).gather_every(len(labels) // _MOST_NUMBERS + 1)
    return pl.concat([some, labels.filter(is_word)])
