"""What the scorers have in common."""

from importlib.util import find_spec
from typing import Any, Protocol

import polars as pl
from numpy.typing import NDArray

from cobayes.compute import Bools, Floats, Ints
from cobayes.errors import InputError

Tables = dict[str, pl.DataFrame]
Arrays = dict[str, NDArray[Any]]

_MODULES = {"relevance": "sklearn", "plots": "matplotlib"}  # that each extra installs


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


def require(purpose: str, *extras: str) -> None:
    if not all(find_spec(_MODULES[extra]) for extra in extras):
        raise InputError(
            f"{purpose} needs more packages: pip install 'cobayes[{','.join(extras)}]'"
        )
