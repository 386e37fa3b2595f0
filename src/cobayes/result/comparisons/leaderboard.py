"""The `Result` of comparisons."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

import polars as pl

from cobayes.backends import Backend
from cobayes.compute import Floats, Progress, silent
from cobayes.data.comparisons.matches import Matches, encode_matches
from cobayes.data.comparisons.merging import match_keys, merge_comparisons, without_answers
from cobayes.errors import InputError
from cobayes.inputs import BATCH, Inputs, Options
from cobayes.io.read import Source, read_pairs, source_name
from cobayes.model.ranking.ranking import Beliefs
from cobayes.pipeline.comparisons import Tournament, run_tournament, whole
from cobayes.result.audit import Audit
from cobayes.result.comparisons import tables
from cobayes.result.comparisons.audit import draw
from cobayes.result.comparisons.explanation import (
    ScoreExplanation,
    explain,
    find_items,
    parse_match,
)
from cobayes.result.comparisons.judges import judges_table
from cobayes.result.comparisons.model import RankingModel
from cobayes.result.comparisons.predictions import predictions_table
from cobayes.result.comparisons.summary import summarise, summary_lines
from cobayes.result.labels.assessors import echo_pairs
from cobayes.result.result import Result

if TYPE_CHECKING:
    from cobayes.result.ask.questions import Questions

_TABLES: dict[str, Callable[["Leaderboard"], pl.DataFrame | None]] = {
    "ranking": lambda board: tables.ranking_table(board.tournament),
    "topics": lambda board: tables.topics_table(board.tournament),
    "items": lambda board: tables.verdicts_table(board.matches, board._verdicts),
    "votes": lambda board: tables.votes_table(board.matches, board._verdicts),
    "assessors": lambda board: judges_table(board.tournament).head(
        0 if board.inputs.anonymous else len(board.matches.assessors)
    ),
    "echoes": lambda board: echo_pairs(
        board.tournament.ranking.echoes, board.matches.assessors["assessor"]
    ),
}


class Leaderboard(Result):
    """`ranking` has the things that were compared, and `items` the verdict on each comparison."""

    _shown = tuple(_TABLES)
    _beliefs: Beliefs

    @classmethod
    def fitted(
        cls,
        inputs: Inputs,
        options: Options,
        backend: Backend,
        progress: Progress = silent,
        history: tuple[str, ...] = (),
        earlier: Result | None = None,
    ) -> "Leaderboard":
        tournament = run_tournament(inputs, options, backend, progress)
        board = cls(tournament.inputs, options, history)
        board.tournament, board._beliefs = tournament, tournament.beliefs
        return board

    @cached_property
    def tournament(self) -> Tournament:
        """The model beside its data."""
        model = self.model
        matches = encode_matches(self.inputs, model.controls, model.by, model.sided)
        return Tournament(
            self.inputs, matches, model.controls, model.by, model.ranking, self._beliefs
        )

    @property
    def matches(self) -> Matches:
        return self.tournament.matches

    @cached_property
    def model(self) -> RankingModel:  # type: ignore[override]
        """The fitted model, which can `apply` to new comparisons."""
        return RankingModel.of(self.tournament)

    @cached_property
    def analysis(self) -> NoReturn:
        raise InputError(_only_for_labels("this"))

    @cached_property
    def summary(self) -> dict[str, Any]:
        return summarise(self.tournament, self.ranking, self.assessors)

    def lines(self, folder: str | None) -> list[tuple[str, str]]:
        return summary_lines(self.summary, folder)

    def beats(self, item: object, other: object) -> float:
        """The share of their comparisons that `item` would win, a tie being half a win."""
        return self.model.scores.beats(*find_items(self.model, [item, other]))

    def is_better(self, item: object, other: object) -> float:
        """The probability that `item` has the higher score, were there votes without end."""
        return self.model.scores.is_better(*find_items(self.model, [item, other]))

    def predict(self, pairs: Source) -> pl.DataFrame:
        """The vote to expect for each row of `left, right`, and any assessor and prompt."""
        return predictions_table(self.tournament, self.model, read_pairs(pairs), source_name(pairs))

    def explain(self, item: object) -> ScoreExplanation:
        """Why an item has its score. Also takes `(a, b)`, `(a, b, prompt)` and "a vs b"."""
        return explain(self.tournament, self.model, self.ranking, item)

    def next(self, n: int, **wishes: Any) -> "Questions":
        """The `n` comparisons that would best settle the ranking: see `next_comparisons`."""
        from cobayes.result.comparisons.asking import next_comparisons

        return next_comparisons(self.tournament, self.model, n, **wishes)

    def confusion(self, assessor: object = None) -> NoReturn:
        raise InputError(_only_for_labels("confusion", "assessors"))

    def estimate(self, **options: Any) -> NoReturn:
        raise InputError(_only_for_labels("estimate") + ", and fit with --by for topics")

    def panel(self, **options: Any) -> NoReturn:
        raise InputError(_only_for_labels("panel", "assessors"))

    def _table(self, name: str) -> pl.DataFrame | None:
        return _TABLES[name](self) if name in _TABLES else None

    def _draw(
        self, n: int | None, error_rate: float | None, seed: int | None
    ) -> tuple[Audit, pl.DataFrame]:
        if error_rate is not None:
            raise InputError("--error-rate is for labels, and the votes are comparisons; give -n")
        return draw(self.inputs, self.matches, n, seed, len(self.history))

    @cached_property
    def _verdicts(self) -> Floats:
        return self.tournament.ranking.verdicts(self._beliefs, self.matches.ballots.ends)

    def _merged(self, new: Inputs, gone: list[object], backend: Backend) -> Inputs:
        new, old = whole(new), self.inputs
        if new.known is not None and BATCH in new.known and not new.known["label"].count():
            raise InputError(f"{new.names['sample']}: no row has a verdict; fill in its winners")
        if gone:
            named = [(*map(str, parse_match(self.model, name)), None, None)[:3] for name in gone]
            columns = dict.fromkeys(("left", "right", "prompt"), pl.String)
            old = without_answers(old, match_keys(pl.DataFrame(named, columns, orient="row")))
        return merge_comparisons(old, new)

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in super().__getstate__().items() if k != "tournament"}


def _only_for_labels(what: str, table: str = "ranking") -> str:
    return f"{what} is for labels and ratings, and the votes are comparisons; see the table {table}"
