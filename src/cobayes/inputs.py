"""What the user gave, as tidy frames: the output of reading and the input of encoding."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

TRIPLE = ("subject", "relation", "object")

MIXED = "mixed"
"""A summary's `scale`, where criteria have different ones."""

CONFIDENCE = "confidence"
"""A column of the votes: how sure each is, from 0 to 1."""

COMPARISONS = "comparisons"
"""The scale of votes that have the columns `left` and `right`."""

BATCH = "batch"
"""A column: 0 stands for the fit, and 1, 2... for the updates and audits after it."""

FILE = "file"
"""A column of votes from several files, by which an update knows a file again."""

JOINT = "#"
"""Between the parts of an id, such as an item and its question or option."""

TIME = pl.Datetime("us")
"""The type of the votes' column `time`."""


@dataclass(frozen=True)
class Options:
    """The choices of a fit that are saved with it, and hold for its updates."""

    model: str = "default"
    sweeps: int | None = None
    abstain: tuple[str, ...] = ()
    true: str | None = None
    derive: bool = False
    format: str = "csv"
    scale: str | None = None  # left to the data
    content: bool = True
    embeddings: str | None = None  # a sentence model's name, or the full path of its folder
    control: tuple[str, ...] = ()  # these two are for comparisons
    by: str | None = None


@dataclass(frozen=True)
class Part:
    """A Parquet file with the columns of `Inputs.votes`."""

    path: Path
    rows: int
    update: int = 0  # a higher one's votes win
    checksum: int | None = None  # of a saved file, which is checked only once it is needed


@dataclass(frozen=True)
class Inputs:
    """Every table under its standard column names.

    `votes`, `items` and `known` name an item by `item`, by `subject, relation, object`, or by
    both. Ids and labels from text files are strings; from typed sources they keep their type.

    Votes that a cluster read stay on disk as `parts`. Any `votes` beside them were added later.
    """

    votes: pl.DataFrame | None = None  # item, assessor, label[, time][, confidence]
    items: pl.DataFrame | None = None  # item, features[, prior][, p_<label>...]
    assessors: pl.DataFrame | None = None  # assessor, features
    known: pl.DataFrame | None = None  # item, label[, batch, the latest when it was sampled]
    sample: pl.DataFrame | None = None  # item, label; as read, before it joins `known`
    draws: pl.DataFrame | None = None  # item, batch: what audits drew, in order, and from which
    batches: pl.DataFrame | None = None  # item, batch: for the items that updates brought
    prior: pl.DataFrame | None = None  # label, probability
    claims: pl.DataFrame | None = None  # source, subject, relation, object[, confidence]
    graph: pl.DataFrame | None = None  # trusted subject, relation, object
    rules: pl.DataFrame | None = None  # rule, confidence
    prefixes: pl.DataFrame | None = None  # prefix, iri
    embeddings: pl.DataFrame | None = None  # key, vector: of the texts that a fit has embedded
    parts: tuple[Part, ...] = ()  # by rising update
    statements: pl.DataFrame | None = None  # the parts' distinct [item,] subject, relation, object
    anonymous: bool = False  # whether `assessor` only numbers the votes on each item
    layout: dict[str, Any] = field(default_factory=dict)  # the reader's options, for updates
    names: dict[str, str] = field(default_factory=dict)  # a field above -> its file, for messages
    files: tuple[str, ...] = ()  # their full paths, so that nothing is written over them
    dropped: dict[str, int] = field(default_factory=dict)  # reason -> rows
    notes: tuple[str, ...] = ()  # sentences for the summary
    arrived: dict[str, Any] = field(default_factory=dict)  # a mark in the server's journal

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return {name: t for name, t in vars(self).items() if isinstance(t, pl.DataFrame)}

    @property
    def are_comparisons(self) -> bool:
        first = pl.scan_parquet(self.parts[0].path, glob=False) if self.parts else self.votes
        return first is not None and {"left", "right"} <= set(first.collect_schema())

    def holds_the_same(self, other: "Inputs") -> bool:
        ours, theirs = self.tables, other.tables
        return (self.parts, ours.keys()) == (other.parts, theirs.keys()) and all(
            table is theirs[name] or table.equals(theirs[name]) for name, table in ours.items()
        )
