"""What a voter sees of an item: its texts and images, and nothing that hints at the answer."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs

from cobayes.inputs import TRIPLE

IMAGE_TYPES = {
    ".avif": "image/avif", ".bmp": "image/bmp", ".gif": "image/gif", ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg", ".png": "image/png", ".webp": "image/webp",
}  # fmt: skip
"""No SVG, which can hold scripts."""

_MOST_NUMBERS = 12  # columns
_ADDRESS = re.compile(r"https?://[^\s?#]+(?=[?#]\S*$|$)", re.IGNORECASE)
_PICTURED = re.compile(r"image|img|photo|picture|thumbnail", re.IGNORECASE)
_ANSWER = r"(?:answer|response|output|completion|summary|translation|text|image|sentence|option)"
_SIDE = re.compile(rf"{_ANSWER}[ _-]?([ab12])|(?:.+[ _-])?(left|right)(?:[ _-].+)?", re.IGNORECASE)
_MAKER = re.compile(r"(?:model|system)[ _-]?(?:[ab12]|left|right)", re.IGNORECASE)

Part = dict[str, str]


def for_people(columns: list[pl.Series]) -> pl.DataFrame:
    """Without the numbers that only a model can read, such as embeddings."""
    numbers = [cells.name for cells in columns if cells.dtype.is_numeric()]
    table = pl.DataFrame(columns).drop(numbers if len(numbers) > _MOST_NUMBERS else ())
    return table.drop(cs.list(cs.numeric()), cs.array())


def as_cells(table: pl.DataFrame, row: int | None) -> dict[str, str]:
    """Those that are filled, as text."""
    cells = table.row(row, named=True) if row is not None and table.width else {}
    return {name: str(cell) for name, cell in cells.items() if cell is not None and cell == cell}


def names_image(text: str) -> bool:
    return text[text.rfind(".") :].lower() in IMAGE_TYPES


def is_lost_image(folder: Path | None, text: str) -> bool:
    return names_image(text) and not (_ADDRESS.match(text) or image_file(folder, text))


def image_file(folder: Path | None, name: str) -> Path | None:
    """The image of that name, if it lies within `folder`, wherever links may lead."""
    if folder is None or not names_image(name):
        return None
    try:
        # A table may name its images from the folder's parent, as in photos/1.jpg.
        paths = [(start / name.replace("\\", "/")).resolve() for start in (folder, folder.parent)]
        return next((p for p in paths if p.is_relative_to(folder) and p.is_file()), None)
    except (OSError, ValueError, RuntimeError):  # too long, a null byte, a loop of links
        return None


def shown(
    cells: dict[str, str], images: Path | None, address: Callable[[int], str]
) -> dict[str, Any]:
    """The `content`, `statement` and `sides` of a task. `address` gives the n-th cell's image."""
    parts = []
    for place, (name, value) in enumerate(cells.items()):
        kind, found = "text", _ADDRESS.match(value)
        if found and (names_image(found[0]) or _PICTURED.search(name)):
            kind = "image"
        elif image_file(images, value):
            kind, value = "file", address(place)
        parts.append({"name": name, "type": kind, "value": value})

    statement = {name: cells[name] for name in TRIPLE} if cells.keys() >= set(TRIPLE) else None
    parts = [part for part in parts if not (statement and part["name"] in TRIPLE)]
    sides = [[part for part in parts if _side(part["name"]) == side] for side in (0, 1)]
    if not all(sides):
        return {"content": parts, "statement": statement, "sides": None}
    rest = [p for p in parts if _side(p["name"]) is None and not _MAKER.fullmatch(p["name"])]
    return {"content": rest, "statement": statement, "sides": sides}


def _side(name: str) -> int | None:
    if _MAKER.fullmatch(name) or not (found := _SIDE.fullmatch(name)):
        return None
    return int((found[1] or found[2]).lower() in ("b", "2", "right"))
