"""The fitted model of comparisons, which judges new ones and learns nothing from them."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from cobayes.backends.local import Local
from cobayes.compute import Ints
from cobayes.data.comparisons.controls import Control, offered
from cobayes.data.comparisons.matches import Matches, encode_matches
from cobayes.data.ids.names import NameIndex
from cobayes.data.text import as_text
from cobayes.errors import DriftWarning, InputError
from cobayes.inputs import Inputs
from cobayes.io import wording
from cobayes.io.read.formats import Sources, source_list
from cobayes.model.observe.comparisons.kernel import PULL, WEIGHT
from cobayes.model.ranking.ranking import Beliefs, Ranking
from cobayes.model.ranking.scores import Scores
from cobayes.model.saving import saved
from cobayes.pipeline.comparisons import Tournament
from cobayes.pipeline.given import read_given
from cobayes.result.applied import Applied, Saveable
from cobayes.result.comparisons.tables import verdicts_table

_MOVED = 4.0  # standard errors, by which a score must be off to be reported
_LEAST_MOVE = 0.3  # and log-odds


@saved
@dataclass(frozen=True, repr=False)
class RankingModel(Saveable):
    """It holds no vote: its parameters go by the names of items and judges."""

    items: tuple[str, ...]
    assessors: tuple[str, ...]  # the one name "" where votes have no names
    topics: tuple[str, ...]
    by: str | None
    controls: tuple[Control, ...]
    sided: bool
    ranking: Ranking
    layout: dict[str, Any]  # of the fit's votes

    @classmethod
    def of(cls, tournament: Tournament) -> "RankingModel":
        matches = tournament.matches
        ids = matches.items["item"], matches.assessors["assessor"], matches.topics
        items, assessors, topics = (tuple(as_text(each).fill_null("").to_list()) for each in ids)
        return cls(
            items, assessors, topics, tournament.by, tournament.controls,
            bool(matches.ballots.columns[:, 0].any()), tournament.ranking, tournament.inputs.layout,
        )  # fmt: skip

    @property
    def scores(self) -> Scores:
        return self.ranking.scores

    @cached_property
    def _indexes(self) -> dict[str, NameIndex]:
        return {}

    def rows(self, kind: str, ids: pl.Series) -> Ints:
        """Where `ids` are among the "items", "assessors" or "topics"; -1 for a new one."""
        if kind == "assessors" and self.assessors == ("",):
            return np.zeros(len(ids), np.int64)
        if kind not in self._indexes:
            self._indexes[kind] = NameIndex(getattr(self, kind))
        return self._indexes[kind].rows(ids)

    def apply(self, votes: Sources, *, items: Sources = None, assessors: Sources = None) -> Applied:
        """The verdict on each comparison in `votes`, from its own votes and the fitted scores.

        If the batch no longer looks like the fit's, `drift` says how, and so does a `DriftWarning`.
        """
        if source_list(items) or source_list(assessors):
            raise InputError("the model is of comparisons, which use no features; give only votes")
        if not source_list(votes):
            raise InputError("nothing to judge; give a table of comparisons")
        inputs = read_given(Local(), votes, {}, Inputs(layout=self.layout))
        if not inputs.are_comparisons:
            raise InputError("the model is of comparisons; give a table of left, right and winner")
        matches = encode_matches(inputs, self.controls, None, self.sided)
        rows = self.rows("items", matches.items["item"])
        judges = np.append(self.rows("assessors", matches.assessors["assessor"]), [-1, -1])
        beliefs = self.ranking.hear(matches.ballots, rows, judges)
        table = verdicts_table(matches, self.ranking.verdicts(beliefs, rows[matches.ballots.ends]))
        if remarks := tuple(self._drift(inputs, matches, rows, judges, beliefs)):
            warnings.warn(" ".join(remarks), DriftWarning, stacklevel=2)
        return Applied.of(table, drift=remarks, dropped=dict(matches.dropped))

    def _drift(
        self, inputs: Inputs, matches: Matches, rows: Ints, judges: Ints, beliefs: Beliefs
    ) -> Iterator[str]:
        assert inputs.votes is not None
        for control in self.controls:
            if control.name not in offered(inputs.votes):
                yield f"The votes lack the columns of {control.name}, which the fit controlled for."
        ids, panel, ends = as_text(matches.items["item"]), self.ranking.panel, matches.ballots.ends
        if (rows < 0).any():
            yield f"The model has no score for {wording.listed(ids.filter(rows < 0))}."
        if (new := (judges[matches.ballots.judge] < 0).mean()) > 0.5:
            yield f"{new:.0%} of the votes are by judges whom the model has not met."
        pull, weight = beliefs.panel.matches[:, [PULL, WEIGHT]].T
        first, second = (np.bincount(side, pull, len(rows)) for side in ends.T)
        precision = np.bincount(ends.ravel(), np.repeat(weight, 2), len(rows)) + 1e-9
        move = (first - second) / precision
        error = np.sqrt(1 / precision + panel.scores.variance[rows])
        off = (abs(move) > _MOVED * error) & (abs(move) * panel.unit > _LEAST_MOVE) & (rows >= 0)
        for how, moved in (("more", off & (move > 0)), ("less", off & (move < 0))):
            if moved.any():
                yield f"The votes favour {wording.listed(ids.filter(moved))} {how} than before."

    def __repr__(self) -> str:
        return f"<Model: comparisons of {len(self.items):,} items>"
