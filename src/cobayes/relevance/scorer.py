"""What the scorers have in common."""

from importlib.util import find_spec
from typing import Any, Protocol

import polars as pl
from numpy.typing import NDArray

from cobayes.compute import Bools, Floats, Ints
from cobayes.errors import InputError

Tables = dict[str, pl.DataFrame]
Arrays = dict[str, NDArray[Any]]


class Scorer(Protocol):
    """Made from candidates, their corpus and, when loaded, what was `learned` before.

    Making one reads the text and sees no score. Scores enter through `fit` alone, which is what
    keeps cross-validation honest.
    """

    learned: Tables
    has_text: Bools  # (subjects,)

    def fit(self, rows: Ints, scores: Floats) -> Arrays: ...

    def predict(self, fitted: Arrays, rows: Ints) -> pl.DataFrame:
        """`score`, `expected` and whatever else the model can say of each of `rows`."""


def require(module: str, extra: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise InputError(f"{purpose} needs the extra {extra!r}: pip install 'cobayes[{extra}]'")
