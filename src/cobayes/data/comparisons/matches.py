"""Codes for items, judges and prompts, and the votes sorted into matches. Every vote is kept."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cobayes.compute import Bools, Floats, Ints
from cobayes.data import tables
from cobayes.data.comparisons.controls import Control
from cobayes.data.features import trusted
from cobayes.data.ids.distinct import distinct
from cobayes.data.ids.lookalikes import lookalikes_in_rows
from cobayes.data.ids.names import NameIndex
from cobayes.data.ids.vocabulary import MISSING, Vocabulary
from cobayes.data.tables import source
from cobayes.data.tally import moments
from cobayes.data.text import as_text, retype
from cobayes.errors import InputError
from cobayes.inputs import BATCH, FILE, Inputs
from cobayes.io.wording import listed
from cobayes.model.observe.comparisons.votes import FIRST, SECOND, TIE
from cobayes.model.ranking.ballots import Ballots
from cobayes.model.ranking.pairs import Pairs
from cobayes.model.ranking.ranking import KNOWN, SAMPLED

LABELS = "left", "tie", "right"
CODES = {"left": FIRST, "tie": TIE, "neither": TIE, "right": SECOND}
OWN = "left", "right", "assessor", "label", "prompt", "list", "time", "update", "arrival", FILE

_MOST_TOPIC_SCORES = 2_000_000
_FEWEST_ONE_SIDED = 20  # votes all for one side, from which the sides cannot be those shown


@dataclass(frozen=True)
class Matches:
    """A match is an unordered pair of items on one prompt. Its first item has the lower code."""

    items: pl.DataFrame  # item, then the columns of `--items`
    assessors: pl.DataFrame  # the same; two more judges stand for the sample and known answers
    prompts: pl.Series
    topics: pl.Series
    ballots: Ballots  # its rows are those of the votes, and then of the known answers
    mirrored: Bools  # [row] whether its left item is its match's second
    trusted: Bools  # [judge]
    dropped: dict[str, int]
    notes: tuple[str, ...]

    @property
    def prompt(self) -> Ints:
        return self.ballots.prompt

    @cached_property
    def votes(self) -> Ballots:
        """Without the sample and the known answers."""
        return self.ballots.take(self.ballots.judge < len(self.assessors))

    def answers(self, judge: int) -> Ballots:
        """Those of `SAMPLED` or `KNOWN`."""
        return self.ballots.take(self.ballots.judge == self.ballots.n_judges + judge)

    @cached_property
    def first_rows(self) -> Ints:
        """[match] the first of its rows."""
        return np.minimum.reduceat(self.ballots.row, self.ballots.starts[:-1])

    def names(self, matches: Ints, mirrored: Bools | bool = False) -> pl.DataFrame:
        """[prompt,] left, right"""
        (first, second), ids = self.ballots.ends[matches].T, self.items["item"]
        table = pl.DataFrame(
            {
                "left": ids.gather(np.where(mirrored, second, first)),
                "right": ids.gather(np.where(mirrored, first, second)),
            }
        )
        if len(self.prompts):
            prompt = pl.Series(self.prompt[matches]).replace(MISSING, None)
            table.insert_column(0, self.prompts.gather(prompt).alias("prompt"))
        return table

    def prompt_codes(self, names: pl.Series) -> Ints:
        """`MISSING` for one that the votes do not have."""
        return NameIndex(as_text(self.prompts).to_list()).rows(names)

    def find(self, ends: Ints, prompt: Ints) -> Ints:
        """The match of each of `ends` [row, 2], the lower first, on its prompt; or `MISSING`."""
        ours, theirs = (
            pl.DataFrame(np.column_stack(key).astype(np.int32))
            for key in ((self.ballots.ends, self.prompt), (ends, prompt))
        )
        codes, firsts = distinct(pl.concat([ours, theirs]))
        rows = firsts[codes[len(ours) :]].astype(np.int64)
        return np.where(rows < len(ours), rows, MISSING)


def encode_matches(
    inputs: Inputs, controls: Sequence[Control], by: str | None, sided: bool | None = None
) -> Matches:
    """`sided` says whether the sides can sway a judge, which is otherwise read from the votes."""
    votes, name = inputs.votes, source(inputs, "votes")
    assert votes is not None
    given = [votes] if inputs.known is None else [votes, inputs.known]
    notes = list(inputs.notes)

    def column(role: str) -> list[pl.Series]:
        return [t[role] if role in t else pl.repeat(None, len(t), eager=True) for t in given]

    items, (left, right), described = _ids(
        "item", [column("left"), column("right")], inputs.items, source(inputs, "items"), notes
    )
    prompts, prompt = _plain(column("prompt"))
    named = votes["assessor"] if "assessor" in votes and not inputs.anonymous else None
    named = pl.repeat(0, len(votes), eager=True) if named is None else named
    places = (left + right)[: len(votes)] + len(items) * 2 * prompt[: len(votes)].astype(np.int64)
    _, (judge,), assessors = _ids(
        "assessor", [[named]], inputs.assessors, source(inputs, "assessors"), notes, places
    )
    n_judges = len(assessors) + 2
    if inputs.known is not None:
        drawn = inputs.known[BATCH].is_not_null() if BATCH in inputs.known else False
        stand_in = n_judges + np.where(drawn, SAMPLED, KNOWN) * np.ones(len(inputs.known), int)
        judge = np.append(judge, stand_in).astype(np.int32)
    label = np.concatenate([_labels(cells) for cells in column("label")])

    faults = {
        "without a verdict": label < 0,
        "without an item": (left < 0) | (right < 0),
        "without an assessor": judge < 0,
        "of an item against itself": left == right,
    }
    dropped, unusable = Counter(inputs.dropped), np.zeros(len(label), np.bool_)
    for reason, rows in faults.items():
        dropped[reason] += int(np.count_nonzero((rows & ~unusable)[: len(votes)]))
        unusable |= rows
    if unusable[: len(votes)].all():
        reasons = ", ".join(f"{n:,} {why}" for why, n in (+dropped).items()) or "no rows"
        raise InputError(f"{name}: no usable comparisons ({reasons})")
    if inputs.known is not None:
        _check_answers(inputs, prompts, prompt, ~unusable)

    topics, topic = _topics(column, by, votes, prompt, len(items))
    lists = _plain(column("list"))[1]
    side = (lists < 0) & ~unusable
    side[len(votes) :] = False
    side &= _are_sided(left, right, label, side, notes) if sided is None else sided
    swaying = (np.concatenate([c.values(t, name) for t in given]) for c in controls)
    mirrored = left > right
    columns = np.stack([side, *swaying], axis=1, dtype=np.float32)
    columns *= (1 - 2 * mirrored.view(np.int8))[:, None]
    label += mirrored * (FIRST + SECOND - 2 * label)

    keys = np.minimum(left, right), np.maximum(left, right), prompt, topic
    order = _sorted([unusable - np.int8(1), *keys, judge])[: np.count_nonzero(~unusable)]
    first, second, prompt, topic, weight = (
        _in_order(each, order) for each in (*keys, _list_weights(lists, left, right))
    )
    new_pair = np.append(True, (first[1:] != first[:-1]) | (second[1:] != second[:-1]))
    new_match = new_pair.copy()
    new_match[1:] |= (prompt[1:] != prompt[:-1]) | (topic[1:] != topic[:-1])
    pairs, matches = np.flatnonzero(new_pair), np.flatnonzero(new_match)
    ballots = Ballots(
        Pairs(np.column_stack([first[pairs], second[pairs]]), len(items)),
        np.cumsum(new_pair[matches], dtype=np.int32) - 1,
        prompt[matches],
        topic[matches],
        n_judges,
        not inputs.anonymous,
        np.concatenate([moments(cells).to_numpy() for cells in column("time")]),
        np.cumsum(new_match, dtype=np.int32) - 1,
        _in_order(judge, order),
        label.take(order),
        columns.take(order, axis=0),
        weight,
        weight,
        np.zeros(len(order), np.bool_),
        order,
    )
    _lend_controls(ballots, ballots.row >= len(votes))
    anchors = np.append(trusted(assessors, source(inputs, "assessors")), [False, False])
    if inputs.anonymous:
        assessors = pl.Series("assessor", [None], pl.String).to_frame()
    dropped = Counter(dict(sorted((+dropped).items())))
    return Matches(
        described, assessors, prompts, topics, ballots, mirrored, anchors, dropped, tuple(notes)
    )


def _ids(
    kind: str,
    columns: list[list[pl.Series]],
    table: pl.DataFrame | None,
    name: str,
    notes: list[str],
    places: Ints | None = None,
) -> tuple[Vocabulary, list[Ints], pl.DataFrame]:
    """The ids, the codes of each column (which comes in pieces), and `table` in their order."""
    pieces = [piece for column in columns for piece in column]
    pieces += [] if table is None else [table[kind]]

    def coded(empty: Vocabulary) -> tuple[Vocabulary, list[Ints], Ints]:
        ids, codes, _ = empty.add(pieces)
        size = len(columns[0])
        return ids, [_joined(codes[n * size :][:size]) for n in range(len(columns))], codes[-1]

    ids, codes, rows = coded(Vocabulary())
    lookalikes = lookalikes_in_rows(ids, codes, places)
    notes += lookalikes.notes(kind)
    if lookalikes.aliases:
        ids, codes, rows = coded(Vocabulary(aliases=lookalikes.aliases))
    frame = retype(ids.ids, pieces[0].dtype).alias(kind).to_frame()
    if table is not None:
        if not any(np.isin(rows, each).any() for each in codes):
            raise InputError(
                f"{name}: none of its {kind}s ({listed(as_text(table[kind].head(3)))}) is in the "
                "comparisons; use the names that they use"
            )
        frame = frame.hstack(tables.aligned(table.drop(kind), rows, frame[kind], name))
    return ids, codes, frame


def _joined(codes: Sequence[Ints]) -> Ints:
    return codes[0] if len(codes) == 1 else np.concatenate(codes)


def _plain(pieces: list[pl.Series]) -> tuple[pl.Series, Ints]:
    """The distinct values of a column that comes in pieces, and each row's code."""
    if pieces[0].null_count() == len(pieces[0]):
        return pl.Series(dtype=pl.String), np.full(sum(map(len, pieces)), MISSING, np.int32)
    ids, codes, _ = Vocabulary().add(pieces)
    return retype(ids.ids, pieces[0].dtype), _joined(codes)


def _labels(cells: pl.Series) -> Ints:
    cells, codes = cells.cast(pl.String), np.full(len(cells), MISSING, np.int32)
    for verdict, code in CODES.items():
        codes += cells.eq_missing(verdict).to_numpy() * np.int32(code - MISSING)
    return codes


def _check_answers(inputs: Inputs, prompts: pl.Series, prompt: Ints, usable: Bools) -> None:
    assert inputs.votes is not None
    n_votes = len(inputs.votes)
    if len(prompts) and (prompt[:n_votes] >= 0).all() and (prompt < 0)[usable].any():
        raise InputError(
            f"{source(inputs, 'known')}: an answer lacks its prompt, and the votes have prompts; "
            "give the same columns as the votes"
        )


def _topics(
    column: Callable[[str], list[pl.Series]],
    by: str | None,
    votes: pl.DataFrame,
    prompt: Ints,
    n_items: int,
) -> tuple[pl.Series, Ints]:
    """An answer has the topic of its prompt's votes."""
    if by is None:
        return pl.Series(dtype=pl.String), np.full(len(prompt), MISSING, np.int32)
    topics, topic = _plain(column(by))
    if len(topics) * n_items > _MOST_TOPIC_SCORES:
        raise InputError(
            f"--by {by}: {len(topics):,} topics times {n_items:,} items is past the limit of "
            f"{_MOST_TOPIC_SCORES:,} scores; name a column with fewer values"
        )
    of_prompt, stated = np.full(prompt.max() + 2, MISSING, np.int32), (topic >= 0) & (prompt >= 0)
    of_prompt[prompt[stated]] = topic[stated]
    return topics, np.where(topic >= 0, topic, of_prompt[prompt])


def _are_sided(left: Ints, right: Ints, label: Ints, shown: Bools, notes: list[str]) -> bool:
    """Whether the votes that were `shown` as a pair can tell a favoured side from merit."""
    if not shown.all():
        left, right, label = left[shown], right[shown], label[shown]
    wins = sorted(np.count_nonzero(label == side) for side in (FIRST, SECOND))
    if len(left) and not any(np.isin(right[:n], left[:n]).any() for n in (1000, None)):
        notes.append(
            "No item was shown on both sides, so a judge's favoured side counts as merit. "
            "Swap the sides of some comparisons."
        )
    elif wins[0] == 0 and wins[1] >= _FEWEST_ONE_SIDED:
        notes.append("One side always wins, so the sides are taken to name winner and loser.")
    else:
        return bool(len(left))
    return False


def _lend_controls(ballots: Ballots, is_answer: Bools) -> None:
    """An answer without controls is about the same texts as the votes on its match."""
    if len(rows := np.flatnonzero(is_answer)) and ballots.columns.shape[1] > 1:
        own, lent = (ballots.columns[r, 1:] for r in (rows, ballots.starts[ballots.match[rows]]))
        ballots.columns[rows, 1:] = np.where(own == 0, lent, own)


def _list_weights(lists: Ints, left: Ints, right: Ints) -> Floats:
    """[row] an item's n pairs in a list vary (n + 2)/3 times as much as independent ones."""
    weight, rows = np.ones(len(lists), np.float32), np.flatnonzero(lists >= 0)
    if len(rows):
        both = np.tile(lists[rows], 2)
        members = distinct(pl.DataFrame({"list": both, "item": np.append(left[rows], right[rows])}))
        pairs = np.bincount(both) / np.maximum(np.bincount(both[members[1]]), 1)
        weight[rows] = (3 / (2 + pairs))[lists[rows]]
    return weight


def _sorted(keys: list[Ints]) -> Ints:
    """The order of the rows by `keys`, which are -1 or more. All that fit are one integer."""
    packed = np.arange(len(keys[0]))
    bits = len(packed).bit_length()
    rows = (1 << bits) - 1
    for place in reversed(range(len(keys))):
        size = int(keys[place].max() + 1).bit_length()
        if bits + size > 63:
            order = np.sort(packed) & rows
            return np.asarray(order[_sorted([key[order] for key in keys[: place + 1]])])
        if size:
            packed += np.multiply(keys[place], 1 << bits, dtype=np.int64)
            bits += size
    packed.sort()
    return packed & rows


def _in_order(values: NDArray[Any], order: Ints) -> NDArray[Any]:
    return values.take(order) if np.ptp(values) else values[: len(order)]
