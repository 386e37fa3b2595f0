"""What an item holds, read as evidence: ridge regressions from its text or numbers to its votes.

Here are only their types, so that a fit without content imports nothing else.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from cobayes.compute import Bools, Floats, Ints
from cobayes.model.saving import saved

CONTENT = "content"
"""The name of its term."""


@saved
class Origin(NamedTuple):
    """Where a block of content is in the table of items."""

    kind: Literal["text", "numbers", "vectors", "embedded text"]
    columns: tuple[str, ...]
    asked: int = 0  # how many of the last parts of an item's id name its question or option
    model: str = ""  # that embeds the text, with the checksum of its file
    checksum: int = 0


@saved
class Lexicon(NamedTuple):
    """The hashes of the words and runs of letters that several texts hold."""

    buckets: Ints  # the commonest first
    texts: Ints  # [bucket] how many hold it
    n_texts: int


@saved
class Spread(NamedTuple):
    """Of each column of numbers."""

    mean: Floats
    sd: Floats


@saved
@dataclass(frozen=True)
class Block:
    """One origin's regressions, each of which was fitted without one fold of the items."""

    origin: Origin
    coding: Lexicon | Spread
    weights: Floats  # [feature, fold, direction]
    sketches: Ints  # [item that taught, entry] by which it and its near-duplicates are known


@saved
@dataclass(frozen=True)
class Reader:
    blocks: tuple[Block, ...]
    directions: Floats  # [direction, target] those in which the targets vary most
    folds: Ints  # [item that taught]


class Scores(NamedTuple):
    """What the content foretells of the targets."""

    blocks: Floats  # [block, item, target] around 0
    read: Bools  # [item] whether it has any content


@saved
class Foretold(NamedTuple):
    """From a reader's scores to the values of rated items."""

    reader: Reader
    slopes: Floats  # [criterion, block]
    explained: Floats  # [criterion] the share of the values' variance
