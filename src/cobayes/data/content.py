"""Columns of the items as content: free text, many numbers, or a vector in each cell."""

import zlib
from typing import Any, Literal

import numpy as np
import polars as pl

from cobayes.compute import Floats, Ints
from cobayes.data.criteria import CRITERION, item_columns
from cobayes.data.features import MISSING_WORDS, is_reserved
from cobayes.data.statements import has_triples
from cobayes.data.text import as_numbers, as_text
from cobayes.errors import InputError
from cobayes.inputs import JOINT, TRIPLE
from cobayes.io.read import names
from cobayes.io.vectors import as_vectors, holds_vectors
from cobayes.model.content import Origin

FEWEST_ITEMS = 20
MOST_CHARACTERS = 20_000  # of a text; its start and its end are read
MOST_NUMBERS = 8192  # of an item

_FEWEST_NUMBERS = 8  # columns
_WIDE = 50
_LOOKED_AT = 1000  # cells, that tell what a column holds
_PROSE = r"\p{L}\s+\S|\S\s+\p{L}|[\p{L}--\p{ascii}]{2}|^\p{L}+$"
_SENTENCE = r"(\p{L}\S*\s+){3}\S|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{6}"
_DATE = r"^\W*(\p{L}{3,9}\W+){0,2}\d[\d\W]*(\p{L}{1,9}[\d\W]*){0,3}\d\d:\d\d.{0,20}$"


def origins_of(items: pl.DataFrame, layout: dict[str, Any]) -> list[Origin]:
    """Each text, each vector, and all columns of numbers together if there are many.

    `layout` is that of `Inputs`.
    """
    if len(items) < FEWEST_ITEMS:
        return []
    parts = list(item_columns(layout, items[:0, :1]))
    found, numbers, asked = [], [], sum(name in (CRITERION, "option") for name in parts[1:])
    for cells in items:
        if is_reserved(cells.name) or cells.name in TRIPLE or names.is_id(cells.name):
            continue
        if (kind := _kind(cells)) == "numbers":
            numbers.append(cells.name)
        elif kind:
            found.append(Origin(kind, (cells.name,), asked))
    if not found and _named_by_text(items):
        found.append(Origin("text", ("item",), asked))
    return found + [Origin("numbers", tuple(numbers), asked)] * (len(numbers) >= _FEWEST_NUMBERS)


def named(origin: Origin) -> str:
    first, last = origin.columns[0], origin.columns[-1]
    return {
        "text": f"the words in {first}",
        "embedded text": f"the embeddings of {first}",
        "vectors": f"the vectors in {first}",
        "numbers": f"the numbers in {first} to {last}",
    }[origin.kind]


def without_wide(items: pl.DataFrame, origins: list[Origin]) -> pl.DataFrame:
    """So many columns of numbers are a vector, of which no single one is a topic."""
    return items.drop(name for o in origins if len(o.columns) > _WIDE for name in o.columns)


def text_of(items: pl.DataFrame, origin: Origin) -> pl.Series:
    """[item] "" where there is none."""
    cells = _cells(items, origin, origin.columns[0])
    if cells.dtype.is_nested() or cells.dtype == pl.Object:
        raise InputError(f"the items' column {cells.name!r} must hold text, as it did in the fit")
    text, half = pl.lit(cells.cast(pl.String).fill_null("")), MOST_CHARACTERS // 2
    ends = pl.format("{} {}", text.str.head(half), text.str.tail(half))
    is_long = text.str.len_chars() > MOST_CHARACTERS
    return pl.select(pl.when(is_long).then(ends).otherwise(text)).to_series()


def questions_of(items: pl.DataFrame, origin: Origin) -> Ints:
    """[item] a hash of its question, where several are asked of one content; otherwise 0."""
    if not origin.asked:
        return np.zeros(len(items), np.int64)
    ends = as_text(items["item"]).str.split(JOINT).list.tail(origin.asked).list.join(JOINT)
    hashes = {end: zlib.crc32(end.encode()) for end in ends.unique()}
    return ends.replace_strict(hashes, return_dtype=pl.Int64).to_numpy(writable=True)


def lacking(items: pl.DataFrame, origin: Origin) -> str | None:
    """The first of its columns that `items` do not have."""
    return next((name for name in origin.columns if not _column(items, origin, name)), None)


def spaced(text: pl.Series) -> pl.Series:
    """In lower case, with a space around each word, sign, and Chinese or Japanese character."""
    words = pl.lit(text).str.normalize("NFKC").str.to_lowercase()
    words = words.str.replace_all(r"[^\w\s]|[\p{Han}\p{Hiragana}\p{Katakana}]", " $0 ")
    return pl.select(pl.format(" {} ", words).str.replace_all(r"\s{2,}|[^\S ]", " ")).to_series()


def numbers_of(items: pl.DataFrame, origin: Origin, width: int = 0) -> Floats:
    """[item, number] float32, with NaN for a gap. Vectors must have the `width` of the fit."""
    if origin.kind == "numbers":
        _check_width(len(origin.columns), "their columns")
        columns = (
            as_numbers(_cells(items, origin, name)).cast(pl.Float32) for name in origin.columns
        )
        return np.ascontiguousarray(pl.DataFrame(list(columns)).to_numpy())
    name = origin.columns[0]
    vectors = as_vectors(_cells(items, origin, name))
    sizes = vectors.list.len().fill_null(0).to_numpy()
    width = width or int(np.bincount(sizes[sizes > 0], minlength=1).argmax())
    _check_width(width, f"the column {name!r}")
    if len(odd := np.flatnonzero((sizes != width) & (sizes > 0))):
        raise InputError(
            f"the items' column {name!r} holds {sizes[odd[0]]:,} numbers for item "
            f"{items['item'][int(odd[0])]!r}, where {width:,} are due; give vectors of one model"
        )
    numbers = np.full((len(items), width), np.nan, np.float32)
    numbers[sizes > 0] = vectors.filter(sizes > 0).explode().to_numpy().reshape(-1, width)
    return numbers


def _kind(cells: pl.Series) -> Literal["text", "numbers", "vectors"] | None:
    if holds_vectors(cells):
        return "vectors"
    cells, dtype = cells.drop_nulls(), cells.dtype
    if not len(cells := cells.gather_every(1 + len(cells) // _LOOKED_AT)):
        return None
    if dtype.is_numeric() or dtype == pl.Boolean:
        return "numbers"
    if dtype not in (pl.String, pl.Categorical):
        return None
    cells = cells.cast(pl.String).str.strip_chars()
    cells = cells.filter(~cells.str.to_lowercase().is_in(["", *MISSING_WORDS]))
    if _mostly(as_numbers(cells).is_not_null()):
        return "numbers"
    is_prose = cells.str.contains(_PROSE) & ~cells.str.contains(_DATE)
    is_varied = cells.n_unique() >= max(FEWEST_ITEMS, len(cells) // 10)
    return "text" if is_varied and _mostly(is_prose, 0.5) else None


def _mostly(flags: pl.Series, share: float = 0.9) -> bool:
    return bool(flags.sum() > share * len(flags))


def _named_by_text(items: pl.DataFrame) -> bool:
    ids = items["item"].gather_every(1 + len(items) // _LOOKED_AT)
    is_text = ids.dtype in (pl.String, pl.Categorical) and not has_triples(items)
    return is_text and _mostly(ids.cast(pl.String).str.contains(_SENTENCE), 0.5)


def _column(items: pl.DataFrame, origin: Origin, name: str) -> str | None:
    """What later items call a column of the fit. A table of texts alone has them as its ids."""
    if name in items.columns:
        return name
    alike = (other for other in items.columns if names.key(other) == names.key(name))
    is_bare = items.width == 1 and origin.kind.endswith("text") and _named_by_text(items)
    return next(alike, "item" if is_bare else None)


def _cells(items: pl.DataFrame, origin: Origin, name: str) -> pl.Series:
    column = _column(items, origin, name)
    return items[column] if column else pl.Series(name, dtype=pl.String).clear(len(items))


def _check_width(width: int, where: str) -> None:
    if width > MOST_NUMBERS:
        raise InputError(
            f"the items have {width:,} numbers each in {where}, which is past the limit of "
            f"{MOST_NUMBERS:,}; give fewer, such as their principal components"
        )
