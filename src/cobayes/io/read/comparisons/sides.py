"""Columns that come in twos, such as `model_a, model_b`, and the two that name the rivals."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from cobayes.io.read import names
from cobayes.io.read.cells import profile

MARKS = {  # of the left and the right column -> of those that would make the two part of a series
    ("left", "right"): ("middle", "center", "centre"),
    ("a", "b"): ("c",),
    ("1", "2"): ("0", "3"),
    ("0", "1"): ("2",),
    ("x", "y"): ("z",),
    ("i", "j"): ("k",),
    ("first", "second"): ("third",),
    ("home", "away"): (),
    ("white", "black"): (),
    ("winner", "loser"): (),
    ("chosen", "rejected"): (),
}
DECIDED = (("winner", "loser"), ("chosen", "rejected"))  # the left one has won

RIVALS = names.words("model generator system item player team candidate agent llm method algorithm")
OPPONENT = "opponent"
_GAMES = (("home", "away"), ("white", "black"))
_NAMING = ("name", "id")
_PREFIX = re.compile(r"(?i)^(input|data|fields|metadata|meta|answer|output)[.:](?=\D)")
_RUN_TOGETHER = re.compile(rf"({'|'.join(RIVALS)})(a|b)")


@dataclass(frozen=True)
class Sides:
    left: str
    right: str
    stem: tuple[str, ...] = ()  # the words that their names share
    marks: tuple[str, ...] = ()

    @property
    def rank(self) -> int:
        """How surely the names say that these are rivals: from 0, to 3 for not at all."""
        stem = [word for word in self.stem if word not in _NAMING]
        if not stem and self.marks in (("left", "right"), ("winner", "loser"), *_GAMES):
            return 0
        if len(stem) == 1 and stem[0] in RIVALS:
            return 1
        return 2 if len(stem) < len(self.stem) else 3

    @property
    def are_rivals(self) -> bool:
        return self.rank < 2

    def differ(self, frame: pl.DataFrame) -> bool:
        """Whether the cells nearly always do, unlike the labels of two assessors."""
        left, right = self._first(frame)
        return (left == right).sum() <= len(left) / 5

    def recur(self, frame: pl.DataFrame) -> bool:
        """Whether the same things meet several others, unlike two answers to each question."""
        rows = frame[[self.left, self.right]].head(50 * profile.ROWS).drop_nulls()
        left, right = (pl.lit(profile.as_text(cells).hash()) for cells in rows)
        pairs = pl.select(a=pl.min_horizontal(left, right), b=pl.max_horizontal(left, right))
        return pl.concat(pairs.get_columns()).n_unique() <= pairs.n_unique()

    def _first(self, frame: pl.DataFrame) -> list[pl.Series]:
        return [profile.as_text(frame[name].head(200)) for name in (self.left, self.right)]


def bare(name: str) -> str:
    """A column's name without what a tool put before it."""
    return _PREFIX.sub("", name)


def words(name: str) -> tuple[str, ...]:
    found = names.words(bare(name))
    joined = _RUN_TOGETHER.fullmatch("".join(found))
    return joined.groups() if joined else found


def in_twos(columns: Iterable[str]) -> list[Sides]:
    """The columns whose names differ only in the mark of a side, the likeliest rivals first."""
    named = {words(name): name for name in columns}
    found: dict[str, Sides] = {}
    for parts, name in named.items():
        for marks, series in MARKS.items():
            for place in (n for n, word in enumerate(parts) if word == marks[0]):
                before, after = parts[:place], parts[place + 1 :]
                other, *more = (named.get((*before, mark, *after)) for mark in (marks[1], *series))
                if other and not any(more):
                    found.setdefault(name, Sides(name, other, before + after, marks))
    if opponent := named.get((OPPONENT,)):
        own = (word for word in RIVALS if (word,) in named)
        found |= {named[word,]: Sides(named[word,], opponent, (word,)) for word in own}
    return sorted(found.values(), key=lambda sides: (sides.rank, "id" in sides.stem))


def of(left: str, right: str) -> Sides:
    """Two columns that were stated, which need not be named alike."""
    alike = (sides for sides in in_twos([left, right]) if sides.left == left)
    return next(alike, Sides(left, right))
