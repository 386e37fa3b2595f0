"""`next` for comparisons: from a fit and the user's wishes to a table of pairs to judge."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from cobayes.compute import Floats, Ints
from cobayes.data.comparisons.matches import Matches
from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.io.read import Source, read_pairs, read_table
from cobayes.io.read.comparisons.answers import shown_with
from cobayes.io.read.formats import is_path, source_list
from cobayes.io.store.outputs import check_output
from cobayes.io.write import write_table
from cobayes.model.ranking.pairs import Pairs
from cobayes.model.ranking.planning.greedy import Plan, Track, plan
from cobayes.model.ranking.planning.order import Order
from cobayes.model.ranking.planning.panel import ANY, Choices, Panel, Rota, are_nested, information
from cobayes.model.ranking.ranking import KNOWN
from cobayes.model.ranking.scores import Scores
from cobayes.pipeline.comparisons import Tournament
from cobayes.result.ask.advice import Advice
from cobayes.result.ask.questions import Questions, check_wishes, staff_of
from cobayes.result.ask.tasks import blind_columns, write_tasks
from cobayes.result.comparisons.model import RankingModel
from cobayes.result.comparisons.tables import ELO_POINTS

_CLOSE = 0.1  # in log-odds: a gap so small, 52.5% of the wins, may stay the wrong way round
_SETTLED, _PER_PLACE = 0.05, 0.02  # wider gaps that may be expected to: in all, or for each place
_STALE = 0.2  # of what as many votes like the earlier would settle, below which a batch is futile
_EARLY = 10  # votes for each item, before which the judges are too little known to say so
_BIASED = 0.4  # of the doubt; if no more is theirs to settle, the rest is the judges' bias
_LOAD, _LIGHT_LOAD = 3.0, 10  # times an even share, or so many questions, are a judge's fair load
_ABLE = 0.25  # of the best judge's worth for the cost, which those must have who share the load
_REASONS = {
    "settled": f"{{}} is settled, but for near ties of under {_CLOSE * ELO_POINTS:.0f} Elo",
    "exhausted": "{} is not settled, but nothing is left to ask these judges",
    "stale": "{} is not settled, but only new prompts or new judges would add much",
    "biased": "{} is not settled, but most of the doubt is the judges' bias, which their votes "
    "cannot show. Audit more comparisons, or ask a trusted judge",
}


@dataclass(frozen=True)
class OrderAdvice(Advice):
    """`errors` and `corrected` count pairs of items that are the wrong way round."""

    reason: str  # "settled", "exhausted", "stale" or "biased", which mean stop; or ""
    top: int | None
    is_audited: bool  # whether trusted verdicts have corrected the judges
    groups: int  # that are ranked apart

    def __str__(self) -> str:
        what = "the ranking" if self.top is None else f"the top {self.top:,}"
        if self.reason:
            blind = " Only an audit can show a bias that all the judges share."
            return f"Stop: {_REASONS[self.reason].format(what)}.{blind * (not self.is_audited)}"
        effect = (
            f"should put right about {_about(self.corrected)} of the {_about(self.errors)} pairs "
            f"that {what} is expected to have the wrong way round, at a cost of {_about(self.cost)}"
        )
        if self.worthwhile < self.questions:
            worth = f"if a pair put right is worth {self.worth:g}"
            return f"{self.verdict}, {worth}. The whole batch {effect}."
        apart = f" The {self.groups:,} groups stay apart, unless pairs across them are listed."
        return f"Worth asking: this batch {effect}.{apart * (self.groups > 1)}"


def _about(number: float) -> str:
    return (
        f"{number:,.0f}"
        if number >= 10
        else np.format_float_positional(number, 2, fractional=False, trim="-")
    )


class PairQuestions(Questions):
    """A frame of `left, right, [prompt,] assessor, gain`, the most telling first.

    The gain is in pairs of the ranking that would be put in the right order.
    """

    def save(self, path: str | os.PathLike[str], *, tool: str | None = None) -> None:
        """Write the table with an empty `winner`, or the tasks for "label-studio" or "mturk".

        Beside each pair stand its items' columns, and its row's in the table of allowed pairs.
        """
        check_output(path, self._inputs)
        if _holds_verdicts(path):
            raise InputError(f"{path}: holds answers, which would be lost. Name a new file.")
        keys = [name for name in self.columns if name != "gain"]
        table = self.join(self._items, keys, "left", nulls_equal=True, maintain_order="left")
        if tool is None:
            write_table(table.with_columns(winner=pl.lit(None, pl.String)), path)
        else:
            table = table.with_row_index("item", 1)
            write_tasks(table, table.drop("assessor", "gain"), path, tool)


def _holds_verdicts(path: str | os.PathLike[str]) -> bool:
    """Whether someone has begun to fill it in, however they spell their verdicts."""
    with suppress(InputError):
        return bool(read_table(path, ["left", "right", "winner"])["winner"].count())
    return False


def next_comparisons(
    tournament: Tournament,
    model: RankingModel,
    n: int,
    *,
    assessor: object = None,
    pairs: Source | None = None,
    capacity: int | None = None,
    expert: bool = False,
    worth: float | None = None,
    top: int | None = None,
) -> Questions:
    """The `n` comparisons that would put most pairs of the ranking right, for their cost.

    >>> questions = board.next(200, top=5)
    >>> print(questions.advice)

    With `top`, only the first so many places count. `pairs` is a table of the `left, right` that
    may be asked, with any `prompt` and `assessor`. `worth` is what a pair put right is worth, in
    units of cost. The rest is as in `next_questions`.
    """
    check_wishes(n, assessor, None, capacity, expert, worth)
    if top is not None and not (top >= 1 and top % 1 == 0):
        raise InputError(f"--top is {top}; give a whole number, 1 or more")
    matches, n = tournament.matches, int(n)
    given = None if pairs is None else read_pairs(pairs)
    allowed, prompts = _allowed(matches, model, given, expert)
    scores, apart = _linked(tournament, allowed)
    order = Order.of(scores, top and int(top))
    for load in (_LOAD, np.inf):  # a fair load gives way where the batch cannot be filled within it
        rota = _rota(tournament, model, n, assessor, capacity, expert, load)
        tracks = _tracks(tournament, scores, apart, rota)
        batch = plan(order, tracks, rota.cost, n, allowed)
        if len(batch.gain) == n:
            break

    first, second, judge, prompt = batch.asked
    if not allowed:
        first, second = _balanced(matches, first, second)
    ids, judges = matches.items["item"], matches.assessors["assessor"]
    # Errors fall with the standard deviations of the gaps, and the loss with their variances.
    gain = -order.errors() * np.diff(np.sqrt(np.clip(1 - np.cumsum(batch.gain), 0, 1)), prepend=1)
    table = pl.DataFrame({
        "left": ids.gather(first),
        "right": ids.gather(second),
        **({"prompt": prompts.gather(pl.Series(prompt).replace(-1, None))} if len(prompts) else {}),
        "assessor": judges.gather(pl.Series(judge).set(pl.Series(judge >= len(judges)), None)),
        "gain": gain,
    })  # fmt: skip
    reason = _reason(order, batch, len(matches.votes.label), top)
    reason = reason if worth is None or reason in ("settled", "exhausted") else ""
    cost, corrected = rota.cost[judge], float(gain.sum())
    paying = len(gain) if worth is None else np.r_[0, np.cumsum(worth * gain - cost)].argmax()
    advice = OrderAdvice(
        questions=len(gain), cost=float(cost.sum()), errors=order.errors(), corrected=corrected,
        at_best=corrected, worth=worth or 0.0, worthwhile=0 if reason else int(paying),
        too_early=False, reason=reason, top=top, is_audited=len(tracks) > 1,
        groups=int((np.bincount(scores.group) > 1).sum()),
    )  # fmt: skip
    listed_too = [] if pairs is None else [cells.gather(batch.row) for cells in shown_with(pairs)]
    return PairQuestions.of(
        table,
        advice=advice,
        _items=_shown(table, [*_of_items(matches, first, second), *listed_too]),
        _inputs=tuple(filter(is_path, (*tournament.inputs.files, *source_list(pairs)))),
    )


def _of_items(matches: Matches, left: Ints, right: Ints) -> Iterator[pl.Series]:
    for cells in blind_columns(matches.items, ()):
        yield cells.gather(left).alias(f"{cells.name}_left")
        yield cells.gather(right).alias(f"{cells.name}_right")


def _shown(table: pl.DataFrame, columns: list[pl.Series]) -> pl.DataFrame:
    """What stands beside each distinct question."""
    keys, named = table.drop("gain"), {cells.name: cells for cells in columns}
    own = (cells for name, cells in named.items() if name not in (*table.columns, "item", "winner"))
    return keys.with_columns(own).unique(keys.columns, keep="first")


def _reason(order: Order, batch: Plan, n_votes: int, top: int | None) -> str:
    """Why to stop, if at all."""
    places = np.minimum(np.bincount(order.scores.group) - 1, top or len(order.scores.mean))
    if order.errors(by=_CLOSE) <= max(_SETTLED, _PER_PLACE * places.clip(0).sum()):
        return "settled"
    if not (size := len(batch.gain)):
        return "exhausted"
    if batch.reach < _BIASED:
        return "biased"
    is_early = n_votes < _EARLY * len(order.scores.mean)
    return "" if is_early or batch.gain.sum() >= _STALE * size / (size + n_votes) else "stale"


def _rota(
    tournament: Tournament,
    model: RankingModel,
    n: int,
    wanted: object,
    capacity: int | None,
    expert: bool,
    load: float,
) -> Rota:
    """The last two judges stand for the sample and the known answers, which an expert gives."""
    table, inputs = tournament.matches.assessors, tournament.inputs
    if inputs.anonymous and wanted is not None:
        raise InputError(
            "the votes have no names, so there is nobody to choose; leave out --assessor"
        )
    cost, room = staff_of(table, inputs, partial(_rows, model, "assessors"), wanted, capacity)
    unstated, judges = np.isnan(room), np.arange(len(room))
    merit = information(tournament.ranking.panel, np.zeros(len(room)), judges) / cost * unstated
    able = np.count_nonzero(merit >= _ABLE * merit.max())
    room[unstated] = np.ceil(np.clip(load * n / able, min(_LIGHT_LOAD, n), n))
    cost, room = np.append(cost, [1, 1]), np.append(room * (not expert), [0, 0])
    room[KNOWN] = n * expert
    voice = tournament.ranking.voices.leader
    return Rota(cost, room, np.where(np.arange(len(voice)) < inputs.anonymous, -1, voice))


def _rows(model: RankingModel, kind: str, ids: pl.Series) -> Ints:
    if ((rows := model.rows(kind, ids)) < 0).any():
        raise InputError(
            f"the result has no {kind[:-1]} {ids[int(rows.argmin())]!r}; check the spelling, or "
            f"add it with `cobayes update --{kind}`"
        )
    return rows


def _allowed(
    matches: Matches, model: RankingModel, given: pl.DataFrame | None, expert: bool
) -> tuple[Choices | None, pl.Series]:
    """The choices, and the prompts with any new ones that they bring."""
    if given is None:
        return None, matches.prompts
    first, second = (_rows(model, "items", given[side]) for side in ("left", "right"))
    judge, prompt = np.full((2, len(given)), ANY)
    prompts = matches.prompts
    if "assessor" in given and not expert:
        named = given["assessor"].is_not_null()
        judge[named] = _rows(model, "assessors", given["assessor"].filter(named))
    if "prompt" in given:
        ours, theirs = as_text(prompts), as_text(given["prompt"])
        new = theirs.filter(~theirs.is_in(ours.implode())).unique(maintain_order=True)
        every = pl.concat([ours, new])
        prompt = theirs.replace_strict(every, range(len(every)), default=ANY).to_numpy()
        prompts = every if len(new) else prompts
    return Choices(first, second, judge, prompt), prompts


def _linked(tournament: Tournament, allowed: Choices | None) -> tuple[Scores, Floats]:
    """The scores in the groups that are to be ranked, and the uncertainty that joining adds.

    Groups whose own pairs form a circle, or that have their own prompts, were meant to be apart.
    The others, like an item without a vote, have only not met the largest yet.
    """
    scores, panel = tournament.ranking.scores, tournament.ranking.panel
    ballots = tournament.matches.ballots
    group, sizes = scores.group, np.bincount(scores.group)
    if allowed:
        ends = group[np.column_stack([allowed.first, allowed.second])]
        joined = Pairs(ends.astype(np.int32), len(sizes)).group
    else:
        own_pairs = np.bincount(group[ballots.pairs.ends[:, 0]], minlength=len(sizes))
        is_apart = (own_pairs >= sizes) | ((sizes > 1) & are_nested(ballots))
        joined = np.unique(np.arange(len(sizes)) * is_apart, return_inverse=True)[1]
    is_joining = (np.bincount(joined) > 1)[joined]
    offset = (is_joining * panel.spread * panel.unit**2 / sizes)[group]
    added = offset if scores.covariance is None else offset * (group[:, None] == group)
    return Scores(scores.mean, scores.uncertainty + added, joined[group]), added


def _tracks(tournament: Tournament, scores: Scores, joining: Floats, rota: Rota) -> list[Track]:
    """What a panel is off by, only the trusted can settle."""
    ranking, (ours, theirs) = tournament.ranking, tournament.parts
    crowd, trusted = (
        np.flatnonzero((ranking.is_trusted == each) & (rota.room > 0)) for each in (False, True)
    )
    if not (layer := ranking.trusted):
        return [Track(Panel(ranking.panel, ranking.panel.unit, ours, crowd, rota), scores)]
    bias = layer.scores.times(layer.unit).uncertainty
    unit = layer.unit * max(float(layer.judges.centre[-2]), 1e-3)
    noise = replace(scores, uncertainty=scores.uncertainty - bias)
    doubt = replace(scores, uncertainty=bias + joining)
    return [
        Track(Panel(ranking.panel, unit, ours, crowd, rota), noise),
        Track(Panel(layer, layer.unit, theirs, trusted, rota), doubt),
    ]


def _balanced(matches: Matches, first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """The left and the right, so that each item has been shown as often on either."""
    votes, size = matches.votes, len(matches.items)
    side, ends = votes.columns[:, 0], votes.ends[votes.match]
    lean = (np.bincount(ends[:, 0], side, size) - np.bincount(ends[:, 1], side, size)).tolist()
    sides = []
    for pair in zip(first.tolist(), second.tolist(), strict=True):
        left, right = sorted(pair, key=lean.__getitem__)
        lean[left] += 1
        lean[right] -= 1
        sides.append((left, right))
    return tuple(np.reshape(sides, (-1, 2)).astype(np.int64).T)
