"""Why an item has its score, why one leads another, and why a comparison got its verdict."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from cobayes.compute import Ints
from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.model.observe.comparisons.kernel import PULL, SHARPNESS, WEIGHT
from cobayes.model.observe.comparisons.votes import TIE
from cobayes.pipeline.comparisons import Tournament
from cobayes.result.comparisons.model import RankingModel
from cobayes.result.comparisons.tables import ELO_BASE, ELO_POINTS, pinned
from cobayes.result.explanation.explanation import Explanation
from cobayes.result.words import percent, printable

_MOST_STEPS = 20  # in print
_COLUMNS = {"kind": str, "name": str, "vote": str, "change": float, "why": str}
_MATCH = re.compile(r"(.+?) vs\.? (.+?)(?: on (.+))?", re.DOTALL)

Step = tuple[str, str, str | None, float, str]


class ScoreExplanation(Explanation):
    """A step a row: `kind, name, vote, change, total, why`. The changes are in score."""

    def _lines(self) -> Iterator[str]:
        yield from map(printable, self.verdict["headline"])
        yield "\nIn Elo points:"
        minor = pl.col("change").abs().rank("ordinal", descending=True) > _MOST_STEPS
        rows = self.filter(~minor).select("name", "vote", "change", "why").rows()
        if len(rest := self.filter(minor)):
            rows.append((f"{len(rest):,} more", None, rest["change"].sum(), ""))
        for name, vote, change, why in [*rows, ("total", None, self["change"].sum(), "")]:
            said = name if vote is None else f"{name}: {vote}"
            yield printable(f"{said:44} {change * ELO_POINTS:+z7.0f}  {why}".rstrip())


def parse_match(model: RankingModel, name: object) -> tuple[object, ...]:
    """An item, two items, or two items and a prompt; as a tuple, or as "A vs B on PROMPT"."""
    if isinstance(name, tuple):
        return name
    if _row(model, name) < 0 and (found := _MATCH.fullmatch(str(name))):
        return tuple(part for part in found.groups() if part)
    return (name,)


def find_items(model: RankingModel, names: Sequence[object]) -> list[int]:
    """Their rows, if the votes link them."""
    rows, group = [_row(model, name) for name in names], model.scores.group
    if -1 in rows:
        raise InputError(
            f"the result has no item {names[rows.index(-1)]!r}; give a name from its ranking, such "
            f"as {model.items[0]!r}, or a comparison as 'A vs B' or 'A vs B on PROMPT'"
        )
    if len(set(group[rows])) > 1:
        raise InputError(
            f"{names[0]!r} and {names[1]!r} were never compared, not even through other items; "
            "add a comparison between their groups"
        )
    return rows


def explain(
    tournament: Tournament, model: RankingModel, ranking: pl.DataFrame, name: object
) -> ScoreExplanation:
    parts = parse_match(model, name)
    rows = find_items(model, parts[:2])
    if len(parts) == 1:
        named = ranking.with_columns(as_text(ranking["item"]))
        verdict, steps = _of_item(tournament, model, named, rows[0])
    elif len(parts) == 2:
        verdict, steps = _of_pair(tournament, model, *rows)
    else:
        verdict, steps = _of_match(tournament, model, rows, parts[2])
    table = pl.DataFrame(steps, _COLUMNS, orient="row")
    table = table.insert_column(4, table["change"].cum_sum().alias("total"))
    return ScoreExplanation.of(table, verdict=verdict, _steps=len(table))


def _row(model: RankingModel, name: object) -> int:
    return int(model.rows("items", pl.Series([name]))[0])


def _record(labels: Ints) -> str:
    won, tied, lost = np.bincount(labels, minlength=3)
    return f"won {won:,}, " + f"tied {tied:,}, " * bool(tied) + f"lost {lost:,}"


def _of_item(
    tournament: Tournament, model: RankingModel, ranking: pl.DataFrame, item: int
) -> tuple[dict[str, Any], list[Step]]:
    """A score is the weighted mean of how the item did against each opponent."""
    row = ranking.row(by_predicate=pl.col("item") == model.items[item], named=True)
    if row["score"] is None:
        raise InputError(f"{row['item']!r} has no vote yet, and so no score")
    panel, ballots = tournament.ranking.panel, tournament.parts[0]
    ballots = ballots.take((ballots.ends == item).any(axis=1)[ballots.match])
    ends, heard = ballots.ends[ballots.played], tournament.beliefs.panel.matches[ballots.played]
    sign, score = np.where(ends[:, 0] == item, 1, -1), panel.scores.mean[item]
    rivals, rival = np.unique(ends.sum(axis=1) - item, return_inverse=True)
    weight = np.bincount(rival, heard[:, WEIGHT])
    showing = (score + np.bincount(rival, sign * heard[:, PULL]) / weight) * panel.unit
    shares = weight / (weight.sum() + 1 / panel.spread)
    of_vote = np.searchsorted(ballots.played, ballots.match)
    labels = TIE + sign[of_vote] * (ballots.label - TIE)
    order = np.argsort(rival[of_vote], kind="stable")
    records = np.split(labels[order], np.cumsum(np.bincount(rival[of_vote]))[:-1])
    steps: list[Step] = [
        (
            "opponent", f"against {model.items[other]}", _record(record), shown * share,
            f"Played like {ELO_BASE + ELO_POINTS * shown:.0f} Elo; "
            f"{percent(share)} of the evidence.",
        )
        for other, record, shown, share in zip(rivals, records, showing, shares, strict=False)
    ]  # fmt: skip
    steps.sort(key=lambda step: -step[3])
    rest = row["score"] - sum(step[3] for step in steps)
    if tournament.ranking.trusted:
        name = "trusted verdicts" if tournament.matches.trusted.any() else "the sample"
        steps.append(("trusted", name, None, rest, "How far they correct the panel."))
    else:
        why = "A score leans on its rivals', and no judge's taste counts many times over."
        steps.append(("rest", "the rest", None, rest, why))
    headline = (
        f"{row['item']}: rank {row['rank']:,} ({row['rank_low']:,} to {row['rank_high']:,}), "
        f"{row['elo']:.0f} Elo ({row['elo_low']:.0f} to {row['elo_high']:.0f})"
    )
    return row | {"headline": [headline]}, steps


def _of_pair(
    tournament: Tournament, model: RankingModel, left: int, right: int
) -> tuple[dict[str, Any], list[Step]]:
    scores, votes = model.scores, tournament.matches.votes
    a, b = model.items[left], model.items[right]
    met = (votes.ends == sorted((left, right))).all(axis=1)[votes.match]
    labels = votes.label[met] if left < right else 2 - votes.label[met]
    wins, better = scores.beats(left, right), scores.is_better(left, right)
    headline = [
        f"{a} is better than {b} with probability {percent(better)}.",
        f"It would win {percent(wins)} of their comparisons, a tie being half.",
        f"So far it {_record(labels)}.",
    ]
    steps: list[Step] = [
        ("score", a, None, scores.mean[left], "Its lead over the mean."),
        ("score", b, None, -scores.mean[right], "The same, taken away."),
    ]
    return {"left": a, "right": b, "p_beats": wins, "p_better": better, "headline": headline}, steps


def _of_match(
    tournament: Tournament, model: RankingModel, rows: list[int], prompt: object
) -> tuple[dict[str, Any], list[Step]]:
    matches, ranking, beliefs = tournament.matches, tournament.ranking, tournament.beliefs
    a, b = (model.items[row] for row in rows)
    code = matches.prompt_codes(pl.Series([prompt]))
    if code[0] < 0 or (match := int(matches.find(np.array([sorted(rows)]), code)[0])) < 0:
        raise InputError(
            f"{a!r} and {b!r} were not compared on the prompt {prompt!r}; "
            "give a row of the result's items"
        )
    sign = 1 if rows[0] < rows[1] else -1
    gap = model.scores.mean[rows[0]] - model.scores.mean[rows[1]]
    prior: Step = "prior", "before any vote", None, gap, f"The lead of {a} in the ranking."
    chances, known = pinned(matches, ranking.verdicts(beliefs, matches.ballots.ends))
    (left, tie, right), is_known = chances[match, ::sign].tolist(), bool(known[match])
    headline = f"{a} {percent(left)}, a tie {percent(tie)}, {b} {percent(right)}, on {prompt}"
    verdict = {
        "left": a, "right": b, "prompt": prompt, "p_left": left, "p_tie": tie, "p_right": right,
        "known": is_known, "headline": [headline + "; known" * is_known],
    }  # fmt: skip
    return verdict, [prior, *_votes_on(tournament, model, match, sign, a, b)]


def _votes_on(
    tournament: Tournament, model: RankingModel, match: int, sign: int, a: str, b: str
) -> Iterator[Step]:
    """What each vote adds to the lead of `a`. The `sign` is 1 if that is the match's first item."""
    panel, trusted = tournament.ranking.panel, tournament.ranking.trusted
    names = *model.assessors, "the sample", "known answer"
    units = (trusted.unit * trusted.judges.centre[-1], trusted.unit) if trusted else (panel.unit,)
    layers = zip((panel, trusted), tournament.parts, tournament.beliefs, units, strict=False)
    for layer, ballots, heard, unit in layers:
        assert layer and heard
        for vote in np.flatnonzero(ballots.match == match):
            judge, side = ballots.judge[vote], sign * ballots.columns[vote, 0]
            sharpness = f"Sharpness {layer.judges.mean[SHARPNESS, judge]:.1f}."
            why = sharpness if layer is panel else "Is trusted."
            why += f" Saw {a if side > 0 else b} on the left." * bool(side)
            why += " Shares a voice." * bool(ballots.joins[vote : vote + 2].any())
            said = (a, "a tie", b)[::sign][ballots.label[vote]]
            change = sign * unit * layer.luck * heard.pull[vote]
            yield "vote", names[judge] or "a vote", said, change, why
