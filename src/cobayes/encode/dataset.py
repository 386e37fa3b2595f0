"""Encoded input: arrays for the model, and the frames that give the codes their names."""

from dataclasses import dataclass

import polars as pl

from cobayes.compute import Floats, Ints
from cobayes.model.votes import Votes


@dataclass(frozen=True)
class Dataset:
    """Row i of `items`, `assessors` and `labels` is code i. Codes do not depend on row order."""

    items: pl.DataFrame  # item[, subject, relation, object], then the columns of `--items`
    assessors: pl.DataFrame  # assessor, then the columns of `--assessors`
    labels: pl.Series  # the classes, as the user spelled and typed them
    votes: Votes
    known: Ints  # (items,) int32: a class, or UNKNOWN
    prior: Floats | None  # (classes,) probabilities, when the user gave them
    true_class: int | None  # the class that rules and claims read as true
    claimed: Ints | None  # (claims,) int32: the item of each row of `Inputs.claims`
    dropped: dict[str, int]  # reason -> rows, reading included
    notes: tuple[str, ...]
