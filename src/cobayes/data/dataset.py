"""Encoded input: arrays for the model, and the frames that give the codes their names."""

from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from cobayes.compute import Bools, Floats, Ints
from cobayes.data.ids.vocabulary import Vocabulary
from cobayes.data.labels.classes import Classes
from cobayes.data.tally import Tally
from cobayes.data.text import as_text
from cobayes.model.votes import Votes


@dataclass(frozen=True)
class Codebook:
    """What `extend` must know of the votes so far. Its arrays are mostly those of `Votes`."""

    abstain: frozenset[str] = frozenset()  # as `label_key` gives them
    true: object = None
    rows: int = 0  # of `Inputs.votes`
    ways: frozenset[str] = frozenset()  # of naming items: see `Naming`
    items: Vocabulary = field(default_factory=Vocabulary)
    assessors: Vocabulary = field(default_factory=Vocabulary)
    spellings: Counter[str] = field(default_factory=Counter)  # label -> rows
    classes: Classes = field(default_factory=Classes)
    tally: Tally = field(default_factory=Tally)
    dropped: Counter[str] = field(default_factory=Counter)  # rows that were no vote at all
    described: tuple[pl.DataFrame, Ints] | None = None  # `Inputs.items`, and the item of each row


@dataclass(frozen=True)
class Dataset:
    """Row i of `items`, `assessors` and `labels` is code i. Codes do not depend on row order."""

    items: pl.DataFrame  # item[, subject, relation, object], then the columns of `--items`
    assessors: pl.DataFrame  # assessor, then the columns of `--assessors`
    labels: pl.Series  # the classes, as the user spelled and typed them
    votes: Votes
    known: Ints  # (items,) int32: a class, or UNKNOWN
    voted: Bools  # (items,) whether it has a vote, wherever the votes are
    sampled: Bools  # (items,) whether that answer was drawn at random; see `sampling`
    answered: Ints | None  # the item of each row of `Inputs.known`
    prior: Floats | None  # (classes,) probabilities, when the user gave them
    true_class: int | None  # the class that rules and claims read as true
    claimed: Ints | None  # (claims,) int32: the item of each row of `Inputs.claims`
    dropped: dict[str, int]  # reason -> rows, reading included
    notes: tuple[str, ...]
    codebook: Codebook = field(default_factory=Codebook, repr=False)
    samplers: tuple[str, ...] = ()  # the judges whose repeated votes are samples
    flagged: Bools | bool = False  # (items,) whether its votes only flag it; see `vetting`

    @property
    def probability_columns(self) -> list[str]:
        """`p_<label>` for each class, as `items` and the results spell it."""
        return [f"p_{name}" for name in as_text(self.labels)]
