"""The table of judges."""

import numpy as np
import polars as pl

from cobayes.compute import Bools, Floats, Ints
from cobayes.data.comparisons.matches import Matches
from cobayes.model.maths.intervals import Z
from cobayes.model.observe.comparisons.kernel import BIASES, SHARPNESS, flattened
from cobayes.model.observe.comparisons.votes import FIRST, SECOND, TIE
from cobayes.model.ranking.layer import Layer
from cobayes.pipeline.comparisons import Tournament

_STATUS = "unknown", "informative", "guessing", "contrary", "trusted"
_SURE, _CLEARED = 0.9, 0.05


def judges_table(tournament: Tournament) -> pl.DataFrame:
    matches, ranking = tournament.matches, tournament.ranking
    size, votes = len(matches.assessors), matches.votes
    names = ["side", *(f"bias_{control.name}" for control in tournament.controls)]
    learned = _learned(ranking.panel, names, size)
    if ranking.trusted:
        theirs, apart = _learned(ranking.trusted, names, size), ranking.is_trusted[:size]
        learned = {name: np.where(apart, theirs[name], ours) for name, ours in learned.items()}

    def count(rows: Bools | None = None) -> Ints:
        return np.bincount(votes.judge, rows, size)

    side = votes.columns[:, 0] * (votes.label != TIE)
    said_left = count(side * np.where(votes.label == FIRST, 1, -1) > 0)
    swapped, flipped = _swaps(matches)
    trusted = matches.trusted[:size]
    guessing, contrary = (chance[:size] * ~trusted for chance in ranking.panel.judges.standing)
    astray = guessing + contrary
    kinds = [trusted, (astray > _SURE) & (contrary > guessing), astray > _SURE, astray < _CLEARED]
    table = matches.assessors.select("assessor").with_columns(
        votes=count(),
        **learned,
        left_rate=_share(said_left, count(side != 0)),
        tie_rate=_share(count(votes.label == TIE), count()),
        swapped=swapped,
        flip_rate=_share(flipped, swapped),
        p_guessing=guessing,
        p_contrary=contrary,
        status=pl.Series(_STATUS).gather(np.select(kinds, [4, 3, 2, 1])),
        echo_group=pl.Series(ranking.echoes.groups(size)).replace(0, None),
    )
    if not votes.columns[:, 0].any():
        table = table.with_columns(pl.lit(None, pl.Float64).alias(n) for n in _ends("side"))
    return table


def _learned(layer: Layer, names: list[str], size: int) -> dict[str, Floats]:
    """Biases are in log-odds between equals on any prompt."""
    mean, margin = layer.judges.mean[:, :size], Z * np.sqrt(layer.judges.variance[:, :size])
    flat = flattened(mean[SHARPNESS] ** 2 * layer.luck)
    biases = {name: (k, flat) for k, name in enumerate(names, BIASES)}
    rows = {"sharpness": (SHARPNESS, np.ones(1))} | biases
    return {
        column: (mean[k] + sign * margin[k]) * unit
        for name, (k, unit) in rows.items()
        for column, sign in zip(_ends(name), (0, -1, 1), strict=True)
    }


def _ends(name: str) -> list[str]:
    return [name, f"{name}_low", f"{name}_high"]


def _swaps(matches: Matches) -> tuple[Ints, Ints]:
    """[judge] the matches that they saw in both orders, and on how many their verdict changed.

    Where they voted several times, it is the chance that one vote from each order differs.
    """
    votes, size = matches.votes, len(matches.assessors)
    votes = votes.take((votes.again | np.roll(votes.again, -1)) & votes.named)
    run, side = np.cumsum(~votes.again) - 1, votes.columns[:, 0]
    judge = votes.judge[~votes.again]
    first, second = (
        np.bincount(3 * run + votes.label, shown, 3 * len(judge)).reshape(-1, SECOND + 1)
        for shown in (side > 0, side < 0)
    )
    pairs = first.sum(axis=1) * second.sum(axis=1)
    both = pairs > 0
    differing = 1 - (first * second).sum(axis=1)[both] / pairs[both]
    return np.bincount(judge[both], minlength=size), np.bincount(judge[both], differing, size)


def _share(some: Ints, of: Ints) -> pl.Series:
    return pl.Series(some / np.where(of > 0, of, np.nan), nan_to_null=True)
