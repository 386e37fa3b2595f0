"""The leaderboard, overall and by topic, and the verdicts."""

import numpy as np
import polars as pl

from cobayes.compute import Bools, Floats, Ints
from cobayes.data.comparisons.matches import LABELS, Matches
from cobayes.model.maths.intervals import Z
from cobayes.model.observe.comparisons.votes import FIRST, SECOND
from cobayes.model.ranking.ranking import KNOWN, SAMPLED
from cobayes.model.ranking.scores import Scores
from cobayes.pipeline.comparisons import Tournament

ELO_BASE, ELO_POINTS = 1000.0, 400 / np.log(10)


def ranking_table(tournament: Tournament) -> pl.DataFrame:
    matches, scores = tournament.matches, tournament.ranking.scores
    table = _board(matches.items["item"], scores, scores.group, _records(matches, None))
    table = table.hstack(matches.items.drop(table.columns, strict=False))
    return table[np.lexsort((-scores.mean, scores.group))]


def topics_table(tournament: Tournament) -> pl.DataFrame | None:
    """Every item on every topic. One without a vote there has its overall score, less surely."""
    matches, ranking = tournament.matches, tournament.ranking
    if not (scores := ranking.topics):
        return None
    topic, item = np.divmod(np.arange(len(scores.mean)), len(matches.items))
    records = _records(matches, matches.ballots.topic)
    table = _board(matches.items["item"].gather(item), scores, ranking.scores.group[item], records)
    table.insert_column(0, matches.topics.gather(topic).alias("topic"))
    return table[np.lexsort((-scores.mean, scores.group))]


def _board(ids: pl.Series, scores: Scores, group: Ints, records: Ints) -> pl.DataFrame:
    """An item that was never compared has no score."""
    margin, ends = Z * np.sqrt(scores.variance), ("", "_low", "_high")
    values = scores.mean, scores.mean - margin, scores.mean + margin
    table = pl.DataFrame(
        {f"score{end}": value for end, value in zip(ends, values, strict=True)}
        | {f"rank{end}": rank for end, rank in zip(ends, scores.ranks(), strict=True)}
        | {f"elo{e}": ELO_BASE + ELO_POINTS * v for e, v in zip(ends, values, strict=True)}
        | {"group": group + 1}
    )
    if (alone := np.bincount(scores.group)[scores.group] == 1).any():
        table = table.select(pl.when(pl.Series(~alone)).then(pl.all()).name.keep())
    counts = dict(zip(("wins", "ties", "losses"), records.T, strict=True))
    return table.insert_column(0, ids).with_columns(votes=records.sum(axis=1), **counts)


def _records(matches: Matches, topic: Ints | None) -> Ints:
    """[item, or topic·items + item; wins, ties and losses]"""
    votes, size = matches.votes, len(matches.items)
    ends, label = votes.ends, votes.label
    if topic is not None:
        ends = np.where(topic < 0, len(matches.topics), topic)[:, None] * size + ends
        size *= len(matches.topics)
    first, second = (
        np.bincount(3 * side[votes.match] + label, minlength=3 * size)[: 3 * size].reshape(-1, 3)
        for side in ends.T
    )
    return np.asarray(first + second[:, ::-1])


def pinned(matches: Matches, chances: Floats) -> tuple[Floats, Bools]:
    """`chances` [match, label] with the answers in place of the beliefs, and where those are."""
    chances, known = chances.copy(), np.zeros(len(chances), np.bool_)
    for answers in map(matches.answers, (SAMPLED, KNOWN)):
        counts = np.zeros((len(answers.played), 3))
        np.add.at(counts, (np.searchsorted(answers.played, answers.match), answers.label), 1)
        chances[answers.played] = counts / counts.sum(axis=1, keepdims=True)
        known[answers.played] = True
    return chances, known


def verdicts_table(matches: Matches, chances: Floats) -> pl.DataFrame:
    """A row for each match, in the order and with the sides of its first vote."""
    chances, known = pinned(matches, chances)
    order = np.argsort(matches.first_rows)
    mirrored = matches.mirrored[matches.first_rows[order]]
    chances = as_shown(chances[order], mirrored)
    label = chances.argmax(axis=1)
    side = pl.col("label")
    return (
        matches.names(order, mirrored)
        .with_columns(
            label=pl.Series(LABELS).gather(label),
            confidence=chances[np.arange(len(label)), label],
            **chance_columns(chances),
            votes=np.bincount(matches.votes.match, minlength=len(order))[order],
            known=known[order],
        )
        .with_columns(
            winner=pl.when(side == "left").then("left").when(side == "right").then("right")
        )
    )


def votes_table(matches: Matches, chances: Floats) -> pl.DataFrame:
    """Each vote as it was shown, with the probability that it is the right verdict."""
    votes = matches.votes.take(np.argsort(matches.votes.row))
    mirrored = matches.mirrored[votes.row]
    shown = np.where(mirrored, FIRST + SECOND - votes.label, votes.label)
    return matches.names(votes.match, mirrored).with_columns(
        matches.assessors["assessor"].gather(votes.judge),
        label=pl.Series(LABELS).gather(shown),
        p_correct=pinned(matches, chances)[0][votes.match, votes.label],
    )


def as_shown(chances: Floats, mirrored: Bools) -> Floats:
    return np.where(mirrored[:, None], chances[:, ::-1], chances)


def chance_columns(chances: Floats) -> dict[str, Floats]:
    return {f"p_{label}": column for label, column in zip(LABELS, chances.T, strict=True)}
