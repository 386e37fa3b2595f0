"""A fitted result, laid out so that one question is quick to find."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from cobayes.compute import Ints
from cobayes.data.text import as_text
from cobayes.pipeline.arrivals import ARRIVAL
from cobayes.result.ask.advice import Advice
from cobayes.result.result import Result
from cobayes.serve.questions.forms import Form


class Snapshot(ABC):
    """It never changes. `spares` are subjects to ask about without a plan, the neediest first."""

    form: Form
    spares: pl.Series
    settled: int | None = None  # the items that need no more votes
    label_counts: Sequence[dict[str, Any]] = ()  # the items that have each label, or each tag

    def __init__(self, result: Result) -> None:
        self.result, votes = result, result.inputs.votes
        self.assessors: dict[str, dict[str, Any]] = {}  # on several scales, the figures of one
        names = as_text(result.assessors["assessor"]).fill_null("")
        for name, figures in zip(names, result.assessors.to_dicts(), strict=True):
            first = self.assessors.setdefault(name, figures)
            first["votes"] += figures["votes"] * (first is not figures)
        self.arrived = votes[ARRIVAL].count() if votes is not None and ARRIVAL in votes else 0

    @abstractmethod
    def next(
        self, n: int, people: list[str] | None, each: int | None
    ) -> tuple[pl.DataFrame, Advice]:
        """`Result.next`, as rows of assessor, subject and gain. `each` is the most for one."""

    @abstractmethod
    def place(self, subject: str) -> int | None:
        """Among the spares."""

    @abstractmethod
    def cells(self, subject: str) -> dict[str, str]:
        """What may be shown of it."""

    def form_of(self, subject: str) -> Form:
        return self.form

    def voted_by(self, assessor: str) -> Ints:
        """The places of those spares, as far as that is known."""
        return np.empty(0, np.int64)

    def label_by(self, assessor: str, item: str, served: str | None) -> str | None:
        """Their vote in the fit, where the last that came through the server was `served`."""
        return served

    def answer(self, item: str) -> str | None:
        return None
